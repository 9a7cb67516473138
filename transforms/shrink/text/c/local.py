"""Edits of C and C++ that each change one place."""

from collections.abc import Iterator
from itertools import pairwise

from transforms.shrink.text.brackets import CLOSERS, Span, between, each_element, without
from transforms.shrink.text.c.outline import Form, Item, Outline
from transforms.shrink.text.c.tokens import (
    ANNOTATIONS,
    KEYWORDS,
    SECOND_ANGLE,
    TAGS,
    TYPES,
    ends_operand,
    is_name,
    words,
)
from transforms.shrink.text.search import Edit, Splice

_ASSIGNMENTS = words("= += -= *= /= %= &= |= ^= <<= >>=")
#: The loosest first.
_OPERATORS = (
    words(";"),
    words(","),
    _ASSIGNMENTS,
    words("? :"),
    words("|| &&"),
    words("== != < > <= >="),
    words("| ^ & << + - * / %"),
)
_INFIX = frozenset().union(*_OPERATORS[1:]) | words(". ->")
_PREFIX = words("* & && + -")
_CONDITIONAL = words("if for while switch")
_LONGEST_RUN = 3


def delete_bodies(code: Outline) -> Iterator[Edit]:
    for item in reversed(code.items):
        if item.form is Form.FUNCTION and not item.is_local:
            initialisers = (at for at in code.outer(item.start, item.body) if code.words[at] == ":")
            is_member_outside = any(code.word(at - 1) == "::" for at in item.names)
            start = item.start if is_member_outside else next(initialisers, item.body)
            yield [Splice(start, item.end, "" if is_member_outside else ";")]


def delete_statements(code: Outline) -> Iterator[Edit]:
    """The outer ones first. Of those, a use goes before what it uses."""
    return _deletions([item for item in code.items if item.is_local])


def delete_unused(code: Outline) -> Iterator[Edit]:
    """Declarations that others may stand in for, or that have no use outside themselves."""

    def is_spare(item: Item) -> bool:
        return all(
            len(code.declarations[name]) > 1
            or item.start <= code.places[name][0] <= code.places[name][-1] < item.end
            for name in filter(str.isidentifier, (code.words[at] for at in item.names))
        )

    return _deletions([item for item in code.items if not item.is_local and is_spare(item)])


def delete_items(code: Outline) -> Iterator[Edit]:
    return _deletions(code.items)


def _deletions(items: list[Item]) -> Iterator[Edit]:
    for item in sorted(items, key=lambda item: (item.depth, -item.end, item.start)):
        yield [Splice(item.start, item.end)]


def unwrap(code: Outline) -> Iterator[Edit]:
    """A block takes the place of its statement, and a class loses its bases or its members."""
    for item in code.items:
        first = code.words[item.start]
        if item.form is Form.NAMESPACE or (item.form is Form.FUNCTION and item.is_local):
            yield [Splice(item.start, item.body + 1), Splice(item.end - 1, item.end)]
        if first in _CONDITIONAL:
            yield [Splice(item.start, item.end + 1)] if code.word(item.end) == "else" else []
            yield [Splice(item.start, code.after(item.start + 1))]
        elif first == "do" and code.word(item.start + 1) == "{":
            yield [Splice(item.start, item.start + 2), Splice(code.after(item.start + 1) - 1, item.end)]
        elif item.form is Form.CLASS:
            bases = next((at for at in code.outer(item.start, item.body) if code.words[at] == ":"), item.body)
            yield [Splice(bases, code.after(item.body))]
            yield [Splice(bases, item.body)]
        if item.form is Form.FUNCTION and code.word(item.body + 2) != "}":
            inner = [at for at in code.outer(item.body + 1, item.end - 1) if code.words[at] in (";", "{")]
            if item.is_local and len(inner) == 1:
                yield [Splice(item.body, item.body + 1), Splice(item.end - 1, item.end)]


def delete_initialisers(code: Outline) -> Iterator[Edit]:
    for item in reversed(code.items):
        if item.names and item.form is not Form.FUNCTION and "using" not in code.head(item):
            marks = [at for at in code.outer(item.start, item.end) if code.words[at] in ("=", ",", ";")]
            yield [Splice(at, end) for at, end in pairwise(marks) if code.words[at] == "="]


def delete_elements(code: Outline) -> Iterator[Edit]:
    """Of initialisers and enumerations, which may be long."""
    for start, end in code.pairs.items():
        if code.words[start] == "{" and code.words[end - 1] != ";":
            yield from each_element(code, start)


def simplify_expressions(code: Outline) -> Iterator[Edit]:
    """From the outside in: an operand goes with its operator, or becomes a constant."""
    spans = [(item.start, item.end - 1, False) for item in code.items if item.form is Form.PLAIN]
    spans += [(start + 1, end, True) for start, end in code.pairs.items() if code.words[start] in "(["]
    for start, end, is_value in sorted(spans, key=lambda span: span[0] - span[1]):
        is_returned = code.word(start) == "return"
        if code.word(start - 2) not in ANNOTATIONS or not is_value:
            yield from _simplified(code, (start + is_returned, end), is_value or is_returned, 0)
    for start in code.pairs:
        if code.words[start] == "<" and code.words[start - 1] != "template":
            yield from ([Splice(*span, "int")] for span in code.elements(start))
        if code.words[start] == "<":
            yield from each_element(code, start)


def _simplified(code: Outline, span: Span, is_value: bool, level: int) -> Iterator[Edit]:
    outer = list(code.outer(*span))
    said = [code.words[at] for at in outer]
    is_declaration = not TYPES.isdisjoint(said) or any(is_name(a) and is_name(b) for a, b in pairwise(said))
    if is_value and not is_declaration and not {",", ";"} & set(said) and said != ["0"]:
        yield [Splice(*span, "0")]
    for tighter, operators in enumerate(_OPERATORS[level:], level + 1):
        cuts = [
            at
            for at in outer
            if code.words[at] in operators
            and at not in code.pairs
            and (tighter <= 3 or (at > span[0] and ends_operand(code.words[at - 1])))
        ]
        if cuts:
            parts = between(span[0], cuts, span[1])
            if "?" in operators:
                yield from ([Splice(*span, code.text(*part))] for part in parts)
            elif ";" in operators:
                yield from ([Splice(*part)] for part in parts)
            else:
                yield from ([without(parts, index)] for index in reversed(range(len(parts))))
            for index, part in enumerate(parts):
                has_value = bool(index) if operators is _ASSIGNMENTS else is_value or tighter > 3
                yield from _simplified(code, part, has_value, tighter)
            return


def open_brackets(code: Outline) -> Iterator[Edit]:
    """A bracketed part goes, with the word before it or without, or loses its brackets."""
    for start, end in code.pairs.items():
        opener, before = code.words[start], code.word(start - 1)
        if before in _CONDITIONAL and opener == "(":
            continue
        if opener in "(<" and (is_name(before) or before in KEYWORDS - TYPES):
            yield [Splice(start - 1, end + 1)]
            if len(code.elements(start)) == 1 and opener == "(":
                yield [Splice(start - 1, start + 1), Splice(end, end + 1)]
        if opener != "[" and not (is_name(before) and opener in "(<"):
            yield [Splice(start, start + 1), Splice(end, end + 1)]
        yield [Splice(start, end + 1, ";" if opener == "{" and code.word(end + 1) != ";" else "")]
        if opener != "{":
            yield [Splice(start + 1, end)]


def simplify_words(code: Outline) -> Iterator[Edit]:
    """Types become ``int``, strings empty and numbers small."""
    for at, word in enumerate(code.words):
        if word in TYPES and code.word(at - 1) not in TYPES:
            end = next(end for end in range(at + 1, len(code.words) + 1) if code.word(end) not in TYPES)
            yield [Splice(at, end, "int")] if word != "void" else []
        elif word in TAGS and is_name(code.word(at + 1)) and code.word(at + 2) not in ("{", ";", ":"):
            yield [Splice(at, at + 2, "int")]
        elif word[0] == '"' and len(word) > 2:
            yield [Splice(at, at + 1, '""')]
        elif word[0].isdigit() and len(word) > 1:
            yield [Splice(at, at + 1, "1")]


def delete_tokens(code: Outline) -> Iterator[Edit]:
    """Short runs whose neighbours could then stand side by side."""
    for start in reversed(range(len(code.words))):
        ends = [code.after(at) for at in code.outer(start, min(start + _LONGEST_RUN, len(code.words)))]
        for end in reversed(ends):
            closes = (code.words[at] in (*CLOSERS.values(), SECOND_ANGLE) for at in code.outer(start, end))
            if not any(closes) and _may_meet(code.word(start - 1), code.word(end)):
                yield [Splice(start, end)]
    for at, word in enumerate(code.words):
        if word in (*CLOSERS.values(), SECOND_ANGLE) and at not in code.openers:
            yield [Splice(at, at + 1)]


def _may_meet(left: str, right: str) -> bool:
    wants_operand = left in _INFIX and left not in ("*", "&", "&&", ">", ":")
    if wants_operand or left in ("(", "[", "{", ";", ""):
        if right in _INFIX and right not in _PREFIX:
            return False
        return not (wants_operand and right in (")", "]", ";", ""))
    if left[0].isdigit():
        return not (right[:1].isalnum() or right in ("(", "{"))
    return not (right[:1].isdigit() and (is_name(left) or left in TYPES))
