"""A lexer for pycparser that asks the stock one about each distinct word only once."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn

from pycparser.c_lexer import CLexer, Token
from pycparser.c_parser import ParseError

#: No test may use these words, though pycparser takes some of them for names.
REFUSED = frozenset(
    {"asm", "__asm", "__asm__", "typeof", "__typeof", "__typeof__", "__auto_type"}
    | {"_Generic", "_Pragma", "__attribute__"}
)
#: No token that a test can use spans two of these pieces.
_PIECE = re.compile(
    r"""(?<!\\)\w*+(?:"(?>(?:\\.|[^"\\])*)"|'(?>(?:\\.|[^'\\])*)')"""
    r"""|\.?\d(?:[eEpP][-+]|[\w.$])*|[\w.$]+|[-+*/%&|^<>=!]+|[^ \t\f\v]"""
)


def _refuse(message: str, line: int, column: int) -> NoReturn:
    raise ParseError(message)


@lru_cache(maxsize=8192)
def _lex(piece: str) -> tuple[tuple[str, str], ...]:
    lexer = CLexer(error_func=_refuse)
    lexer.input(piece)
    return tuple((token.type, token.value) for token in iter(lexer.token, None))


@lru_cache(maxsize=2048)
def tokens_of(line: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Their kinds, and their texts."""
    tokens = [token for piece in _PIECE.findall(line) for token in _lex(piece)]
    kinds, texts = zip(*tokens, strict=True) if tokens else ((), ())
    return kinds, texts


class WordLexer(CLexer):  # type: ignore[misc]
    """Its tokens have no column, and its errors no line."""

    line_reached = 0

    def input(self, text: str, filename: str = "") -> None:
        super().input(text, filename)
        self._tokens: Iterator[Token] = iter(
            [
                Token(kind, value, number, 0, filename)
                for number, line in enumerate(text.split("\n"), 1)
                if line
                for kind, value in zip(*tokens_of(line), strict=True)
            ]
        )

    def token(self) -> Token | None:
        if token := next(self._tokens, None):
            self.line_reached = token.lineno
        return token
