"""Parse the end of a litmus file: ``locations``, ``filter`` and the condition."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from litmus import reals
from litmus.condition import (
    FALSE,
    TRUE,
    Condition,
    Equals,
    Not,
    Proposition,
    Quantifier,
    Same,
    Value,
    all_of,
    any_of,
)
from litmus.errors import InputError

if TYPE_CHECKING:
    from lark import Lark

_PATH = r"[A-Za-z_%$]\w*(?:\[\d{1,9}\]|\.\w+){0,32}"
VARIABLE = rf"(?:P?\d{{1,9}}\s*:\s*{_PATH}|\[\s*{_PATH}\s*\]|{_PATH})"
_REAL = rf"[-+]?\s*(?:{reals.CONSTANT}[fFlL]?(?![\w.])|inf\b)"
VALUE = rf"(?:{_REAL}|[-+]?\s*(?:0[xX][0-9a-fA-F]{{1,40}}|\d{{1,40}})[uUlL]{{0,3}}\b|&?\s*{_PATH})"
_NOT = r"(?:~\s*|!\s*|not\b\s*)"
#: On the right a bare name is a location's address, and ``[x]`` or ``*x`` is what it holds.
_OTHER = rf"(?:P?\d{{1,9}}\s*:\s*{_PATH}|\[\s*{_PATH}\s*\]|\*\s*{_PATH})"
_COMPARISON = rf"{VARIABLE}\s*(?:==?|!=|<>)\s*(?:{_OTHER}|{VALUE})"
_ATOM = rf"(?>{_NOT}*){_COMPARISON}"
_ATOM_PARTS = re.compile(rf"({_NOT}*)({VARIABLE})\s*(==?|!=|<>)\s*(?:({_OTHER})|({VALUE}))", re.ASCII)

# A whole run of comparisons joined by /\ is one token, since a forall may list thousands of them.
# herd7 binds => more tightly than /\, so a run stops short of a comparison that => follows.
_GRAMMAR = rf"""
start: [locations] [filter] [condition] ";"? _KINDS?
locations: "locations" "[" (NAME "*"? | ";" | ",")* "]"
filter: "filter" any
condition: QUANTIFIER any
any: all ("\\/" all)*
all: implies ("/\\" implies)*
?implies: term ("=>" term)*
?term: RUN -> run
    | closed
    | NOT closed -> negation
?closed: "(" any ")"
    | "true" -> true
    | "false" -> false

QUANTIFIER: /forall|exists|final|(~|not\b)\s*exists/
_KINDS: /with(\s+[\w.-]+\s*:\s*(forall|~?\s*exists)\s*;?)+/
RUN.2: /{_ATOM}(?:\s*\/\\\s*(?>{_ATOM})(?!\s*=>))*/
NOT: /{_NOT}+/
NAME: /{VARIABLE}/
%ignore /\s+/
"""


def variable_name(text: str) -> str:
    """``x`` for ``[x]``, and ``0:r0`` for ``P0 : r0``."""
    name = "".join(text.split())
    thread, colon, register = name.partition(":")
    if colon:
        return f"{int(thread.lstrip('P'))}:{register}"
    return name[1:-1] if name[0] == "[" else name


def value_of(text: str) -> Value:
    """The integer that a match of ``VALUE`` spells, or its text. As in herd7, a leading 0 is not octal."""
    text = "".join(text.split())
    if reals.number_of(text) is not None:
        return text
    if text[0] not in "+-0123456789":
        return text.lstrip("&")
    return int(text.rstrip("uUlL"), 16 if "x" in text.lower() else 10)


def _negates(prefix: str) -> bool:
    return len(re.findall("[~!]|not", prefix)) % 2 == 1


@lru_cache(maxsize=4096)
def _comparison(text: str) -> tuple[Proposition, tuple[Equals, ...]]:
    """The proposition, and an atom for each of its variables."""
    match = _ATOM_PARTS.fullmatch(text.strip())
    if not match:
        raise InputError(f"cannot read the comparison {text.strip()[:60]!r}")
    if match[4]:
        atoms = tuple(Equals(variable_name(side.lstrip("*")), 0) for side in (match[2], match[4]))
    else:
        atoms = (Equals(variable_name(match[2]), value_of(match[5])),)
    equal = Same(atoms) if match[4] else atoms[0]
    return Not(equal) if _negates(match[1]) != (match[3] in ("!=", "<>")) else equal, atoms


class _Build:
    """Called at each reduction. A term is a list of the propositions that it joins with /\\."""

    def run(self, parts: list[Any]) -> list[Proposition]:
        return [_comparison(text)[0] for text in parts[0].split("/\\")]

    def true(self, _: list[Any]) -> list[Proposition]:
        return [TRUE]

    def false(self, _: list[Any]) -> list[Proposition]:
        return [FALSE]

    def negation(self, parts: list[Any]) -> list[Proposition]:
        return [Not(parts[1][0]) if _negates(parts[0]) else parts[1][0]]

    def implies(self, parts: list[Any]) -> list[Proposition]:
        *premises, (conclusion, *rest) = parts
        if any(len(premise) > 1 for premise in premises):
            raise InputError("put parentheses around each =>")
        return [any_of([*(Not(premise[0]) for premise in premises), conclusion]), *rest]

    def all(self, parts: list[Any]) -> Proposition:
        return all_of([part for term in parts for part in term])

    def any(self, parts: list[Any]) -> list[Proposition]:
        return [any_of(parts)]

    def filter(self, parts: list[Any]) -> Any:
        return parts[0][0]

    def locations(self, parts: list[Any]) -> list[Any]:
        return parts

    def condition(self, parts: list[Any]) -> tuple[Quantifier, Proposition]:
        word = "".join(parts[0].split()).replace("not", "~").replace("final", "exists")
        return Quantifier(word), parts[1][0]

    def start(self, parts: list[Any]) -> Condition:
        shown, keep, condition = parts
        quantifier, proposition = condition or (Quantifier.FORALL, TRUE)
        return Condition(quantifier, proposition, tuple(map(variable_name, shown or ())), keep)


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", transformer=_Build(), g_regex_flags=re.ASCII)


_ANY_ATOM = re.compile(rf"(?:(?<!\w)|(?=\[)){_COMPARISON}", re.ASCII)
_WHOLE_ARRAY = re.compile(r"\b(\w++)(\s*+)(==?|!=|<>)(\s*+)\{([^{}]*)\}", re.ASCII)


def _elements(match: re.Match[str]) -> str:
    """``a={1,2}`` as ``(a[0]=1 /\\ a[1]=2)``, on as many lines."""
    each = " /\\ ".join(f"{match[1]}[{index}]={value}" for index, value in enumerate(match[5].split(",")))
    return f"{'' if match[3][0] == '=' else '~'}({match[2]}{match[4]}{each})"


def parse_condition(text: str, file: str, line: int) -> tuple[Condition, dict[Equals, int]]:
    """The condition, and the first line of each of its comparisons. ``text`` starts at ``line``."""
    if not text:
        return Condition(), {}
    from lark import UnexpectedInput

    # herd7 skips what stands between << and >>: notes for its older tools.
    code, mark, notes = text.partition("<<")
    if mark and notes.rstrip().endswith(">>"):
        text = code
    text = text.replace("&&", "/\\").replace("||", "\\/")
    if "{" in text:
        text = _WHOLE_ARRAY.sub(_elements, text)
    try:
        condition: Any = _parser().parse(text)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = text[error.pos_in_stream :].partition("\n")[0][:30]
        cause = "the condition ends too soon" if ended else f"cannot read the condition at {rest!r}"
        raise InputError(cause, file, line + max(error.line, 1) - 1) from None
    except InputError as error:
        raise InputError(error.cause, file, line) from None
    atoms = dict.fromkeys((Equals(name, 0) for name in condition.locations), line)
    at = 0
    for spelling in dict.fromkeys(_ANY_ATOM.findall(text)):
        before, at = at, text.find(spelling, at)
        line += text.count("\n", before, at)
        for atom in _comparison(spelling)[1]:
            atoms.setdefault(atom, line)
    return condition, atoms
