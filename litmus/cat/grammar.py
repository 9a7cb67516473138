"""From the text of a cat file to a syntax tree."""

import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from litmus.cache import cache_dir
from litmus.errors import InputError

Node = Tree[Token]

# Binary operators, loosest first, are | ++ ; \ & * as in herd.
_GRAMMAR = r"""
start: _title? block
_title: NAME | NAME NAME | NAME STRING | STRING
block: _statement*
_statement: let | let_rec | check | show | include | procedure | call | variant_block
    | enum | forall | with_from | match_block

let: _LET bindings _IN?
let_rec: _LET _REC bindings [_WHEN check] _IN?
bindings: binding (_AND binding)*
binding: pattern+ "=" expression
pattern: _formal | "(" (_formal ("," _formal)*)? ")"
_formal: NAME | UNIVERSE
check: [UNDEFINED_UNLESS | FLAG | ASSERT] [NEGATION] (ACYCLIC | IRREFLEXIVE | EMPTY) expression [_AS NAME]
show: (_SHOW | _UNSHOW | _DEBUG) tuple (_AS NAME)?
include: _INCLUDE STRING
procedure: _PROCEDURE NAME pattern "=" block _END
call: _CALL NAME atom [_AS NAME]
variant_block: _IF variant block [_ELSE block] _END
?variant: all_on ("||" all_on)*
?all_on: one_on ("&&" one_on)*
?one_on: _VARIANT? STRING -> named | _NOT one_on -> off | "(" variant ")"
enum: _ENUM NAME "=" "||"? TAG ("||" TAG)*
forall: _FORALL NAME _IN expression _DO block _END
with_from: _WITH NAME _FROM expression
match_block: _MATCH expression _WITH "||"? case "->" block ("||" case "->" block)* _END
case: TAG | UNIVERSE | LBRACE "}" | _formal "++" _formal

?expression: tuple
    | _LET bindings _IN expression -> let_in
    | _LET _REC bindings _IN expression -> let_rec_in
    | _FUN pattern "->" expression -> fun
    | _TRY expression _WITH expression -> attempt
    | _IF variant _THEN expression _ELSE expression -> choice
    | _MATCH expression _WITH "||"? case "->" expression ("||" case "->" expression)* _END -> match_block
?tuple: union ("," union)*
?union: addition ("|" addition)*
?addition: sequence ("++" addition)?
?sequence: difference (";" difference)*
?difference: intersection ("\\" intersection)*
?intersection: product ("&" product)*
?product: prefix (_TIMES prefix)?
?prefix: postfix | TILDE prefix -> complement
?postfix: application | postfix (STAR | PLUS | OPTION | INVERSE) -> suffixed
?application: atom | application atom -> apply
?atom: NAME -> name
    | UNIVERSE -> name
    | ZERO -> no_pairs
    | TAG -> tag
    | LBRACE (union ("," union)*)? "}" -> listed
    | LPAR ")" -> unit
    | LPAR expression ")" -> group
    | _BEGIN expression _END
    | LSQB expression "]" -> identity

NAME: /_?[A-Za-z][A-Za-z0-9_.]*(-(?!>)[A-Za-z0-9_.]*)*'?/
STRING: /"[^"]*"/
INVERSE: /\^\s*-1/
UNIVERSE: "_"
ZERO: "0"
STAR: "*"
PLUS: "+"
OPTION: "?"
TILDE: "~"
LPAR: "("
LSQB: "["
LBRACE: "{"
TAG: /'[A-Za-z][A-Za-z0-9_.]*(-(?!>)[A-Za-z0-9_.]*)*/
%declare _LET _REC _AND _IN _AS _SHOW _UNSHOW _INCLUDE _PROCEDURE _CALL _BEGIN _END _FUN _TRY _WITH
%declare _IF _THEN _ELSE _VARIANT _NOT _TIMES NEGATION UNDEFINED_UNLESS FLAG ACYCLIC IRREFLEXIVE EMPTY
%declare _ENUM _FORALL _DO _FROM _MATCH _WHEN _DEBUG ASSERT
%ignore /\s+/
"""

_KEYWORDS = {
    name.lstrip("_").lower(): name
    for line in re.findall("%declare (.*)", _GRAMMAR)
    for name in line.split()
    if name not in ("_TIMES", "NEGATION")
}
_UNSUPPORTED = frozenset({"instructions", "default", "subset"})
_STARTS_OPERAND = frozenset({"NAME", "UNIVERSE", "ZERO", "LBRACE", "LPAR", "LSQB", "TILDE", "_BEGIN"})
_DEMANDS = frozenset({"ACYCLIC", "IRREFLEXIVE", "EMPTY"})


class _Classifier(PostLex):
    """Tells keywords from names, and the two uses each of ``*`` and ``~`` apart by the token that follows."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        tokens = [token for token in stream if token != "catdep"]  # a herd option, on dependencies
        following = ""
        for token in reversed(tokens):
            if token.type == "NAME":
                foreign = token in _UNSUPPORTED
                token.type = "FOREIGN" if foreign else _KEYWORDS.get(token, "NAME")
            elif token.type == "STAR" and following in _STARTS_OPERAND:
                token.type = "_TIMES"
            elif token.type == "TILDE" and following in _DEMANDS:
                token.type = "NEGATION"
            following = token.type
        return iter(tokens)


@cache
def _parser() -> Lark:
    # Building the tables takes 0.1 s. lark checks the stored ones, and rebuilds any that are stale or torn.
    tables = str(cache_dir("cat") / "parser-tables")
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", postlex=_Classifier(), cache=tables)


_OUTSIDE_COMMENT = re.compile(r'"[^"]*"|(?://|#)[^\n]*|\(\*')
_INSIDE_COMMENT = re.compile(r"\(\*|\*\)")


def _without_comments(text: str, file: str) -> str:
    """Comments nest. Their line ends stay, so that lines keep their numbers."""
    parts = []
    at = 0
    while found := _OUTSIDE_COMMENT.search(text, at):
        parts.append(text[at : found.start()])
        at = found.end()
        if found[0] == "(*":
            depth = 1
            while depth:
                mark = _INSIDE_COMMENT.search(text, at)
                if not mark:
                    raise InputError("this comment never ends", file, text.count("\n", 0, found.start()) + 1)
                depth += 1 if mark[0] == "(*" else -1
                at = mark.end()
            parts.append(" " + "\n" * text.count("\n", found.start(), at))
        elif found[0].startswith('"'):
            parts.append(found[0])
    return "".join(parts) + text[at:]


def _complaint(error: UnexpectedToken) -> str:
    token = error.token
    if token.type == "$END":
        return "the model ends in the middle of a statement"
    if token.type == "FOREIGN":
        return f"unsupported construct: `{token}`"
    if "_VARIANT" in error.expected:
        return "unsupported construct: `if` on anything but a variant"
    if token.type == "_REC" and error.expected == {"NAME"}:
        return "unsupported construct: `procedure rec`"
    return f"syntax error at `{token[:40]}`"


def parse(text: str, file: str) -> Node:
    """The block of the file's statements."""
    try:
        block = _parser().parse(_without_comments(text, file)).children[-1]
    except UnexpectedCharacters as error:
        raise InputError(f"unexpected character {error.char!r}", file, error.line) from None
    except UnexpectedToken as error:
        raise InputError(_complaint(error), file, error.token.line) from None
    assert isinstance(block, Tree)
    return block


def line_of(node: Node) -> int | None:
    """The line of the first token in the tree."""
    pending: list[Node | Token | None] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, Token):
            return item.line
        if item is not None:
            pending.extend(reversed(item.children))
    return None
