"""Finds functions and anchors in C++ text, whatever its layout and comments."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""", re.DOTALL)
_BODY = re.compile(r"\s*(?:(?:const|override|final|noexcept)\s*)*\{")
_QUALIFIER = re.compile(r"(?:\w+::)*$")


def code_only(text: str) -> str:
    """The text with blanks for its comments and literals, so that offsets and lines stay the same."""
    return _NOT_CODE.sub(lambda found: blank(found[0]), text)


def blank(text: str) -> str:
    return re.sub(".", " ", text)


def bodies(code: str, function: str) -> Iterator[Span]:
    """The body of each overload. A definition may leave out any leading part of the qualified name."""
    name = function.rpartition("::")[2]
    for found in re.finditer(rf"{re.escape(name)}\s*\(", code):
        before = code[max(0, found.start() - 200) : found.start()]
        qualifier = _QUALIFIER.search(before)
        if re.match(r"\w", before[-1:]) or not qualifier:
            continue
        if not f"::{function}".endswith(f"::{qualifier[0]}{name}"):
            continue
        if body := _BODY.match(code, closed(code, found.end() - 1, "()")):
            yield body.end() - 1, closed(code, body.end() - 1, "{}")


def marked(code: str, body: Span, anchor: str) -> list[Span]:
    """The marked part of each match of an anchor."""
    return [found.span(1) for found in _pattern(anchor).finditer(code, *body)]


def _pattern(anchor: str) -> re.Pattern[str]:
    """An anchor is tokens with any space between them. `...` skips code, and two `@` mark a part."""
    before, part, after = map(_tokens, anchor.split("@") if "@" in anchor else ("", anchor, ""))
    return re.compile(r"\s*".join(filter(None, (before, f"({part})", after))), re.DOTALL)


def _tokens(text: str) -> str:
    return r"\s*".join(
        ".*?" if token == "..." else rf"\b{token}\b" if re.match(r"\w", token) else re.escape(token)
        for token in re.findall(r"\.\.\.|\w+|\S", text)
    )


def closed(code: str, start: int, pair: str) -> int:
    """The offset just after the bracket that closes the one at `start`."""
    depth = 0
    for found in re.compile(f"[{re.escape(pair)}]").finditer(code, start):
        depth += 1 if found[0] == pair[0] else -1
        if not depth:
            return found.end()
    return len(code)


def opened(code: str, end: int, pair: str) -> int:
    """The offset of the bracket that the one just before `end` closes."""
    depth = 0
    for at in reversed(range(end)):
        depth += (code[at] == pair[1]) - (code[at] == pair[0])
        if not depth:
            return at
    return 0
