"""Split source text into runs of one colour. The template escapes them, like any other text."""

import re
from functools import cache
from itertools import groupby
from pathlib import PurePath
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

from c4py.report.text import excerpt, visible

#: Stands for the file of a listing in which ``!`` marks a line.
MARKED = "marked"
_LEXERS = {".c": "c", ".cpp": "cpp", ".litmus": "c", ".s": "gas"}
_STYLES = ((Comment, "c"), (String, "c"), (Keyword, "k"), (Number, "n"), (Name.Function, "k"))
_ATOMIC = re.compile(r"(_*atomic|memory_order|__sync|__ATOMIC)_\w+")


def runs(text: str, file: str) -> list[tuple[str, str]]:
    """Each is a CSS class, or none, and its text."""
    text, language = visible(excerpt(text)), _LEXERS.get(PurePath(file).suffix)
    if file == MARKED:
        return [("m" if line.startswith("!") else "", line) for line in text.splitlines(keepends=True)]
    if not language:
        return [("", text)]
    styled = [
        ("a" if _ATOMIC.fullmatch(word) else _style(token), word)
        for token, word in _lexer(language).get_tokens(text)
    ]
    return [(css, "".join(word for _, word in run)) for css, run in groupby(styled, lambda pair: pair[0])]


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False, ensurenl=False)


@cache
def _style(token: Any) -> str:
    return next((css for kind, css in _STYLES if token in kind), "")
