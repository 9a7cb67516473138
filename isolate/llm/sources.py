"""What a language model is shown of the compiler's source. Nothing outside its root is read."""

import re
from collections.abc import Collection
from pathlib import Path

from isolate.definitions import definitions, same_function
from isolate.llm.excerpts import MARK
from targets.toolchains.record import SourceFunction

_MAX_BYTES = 4 << 20
_COMMENT = re.compile(r"/\*.*?\*/|(?:^[ \t]*(?://|;;).*?\n)+", re.DOTALL | re.MULTILINE)
_LEGAL = re.compile(r"copyright|licen[sc]e|warranty|this file is part of|contributed by", re.IGNORECASE)
_DEFINED = re.compile(r'^(?:\(define_\w+ "([^"\n]+)"|(?:\w[^(\n]*?[ *&])?([\w:]{3,}) ?\()', re.MULTILINE)


def read_source(root: str, file: str) -> str:
    """Empty if there is no such file, or if ``..`` or a link leads out of the root."""
    try:
        path = Path(root, file).resolve()
        if not (root and path.is_relative_to(Path(root).resolve()) and path.is_file()):
            return ""
        with path.open("rb") as stream:
            return stream.read(_MAX_BYTES).decode(errors="replace")
    except (OSError, ValueError, RuntimeError):
        return ""


def function_source(text: str, function: SourceFunction, to_read: Collection[int]) -> str:
    """With a mark on each of the lines to read."""
    first, last = function.first_line, function.last_line
    if not 0 < first <= last:
        alike = (each for each in definitions(text) if same_function(each.name, function.name))
        if not (found := max(alike, key=lambda each: each.end - each.start, default=None)):
            return ""
        first, last = (text.count("\n", 0, at) + 1 for at in (found.start, found.end))
    lines = text.split("\n")[first - 1 : last]  # not splitlines, which also splits at GCC's form feeds
    return "\n".join(MARK + line if at in to_read else line for at, line in enumerate(lines, first))


def comments(text: str) -> list[str]:
    """The paragraphs of a file's comments, less the legal ones."""
    found = []
    for comment in _COMMENT.findall(text):
        bare = re.sub(r"^[ \t]*(/\*+|/+|;+|\*(?!/))|\*/|[-=*]{3,}/*", "", comment, flags=re.MULTILINE)
        for paragraph in re.split(r"\n\s*\n", bare):
            kept = paragraph
            if legal := _LEGAL.search(paragraph):
                # GCC's title stands in one paragraph with its copyright.
                kept = paragraph[: legal.start()] if legal[0] == "Copyright" else ""
            found.append(" ".join(kept.split()))
    return [each for each in found if len(each) > 10]


def outline(text: str, size: int) -> str:
    """What a file's documentation page would hold: its comments, and the names that it defines."""
    names = ", ".join(dict.fromkeys(pattern or name for pattern, name in _DEFINED.findall(text)))[: size // 3]
    return "\n".join(comments(text))[: size - len(names)] + (f"\nIt defines: {names}" if names else "")
