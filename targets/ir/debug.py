"""Where in the source an instruction comes from."""

import posixpath
import re
from collections.abc import Mapping

from targets.code.code import Line
from targets.ir.parser import unescaped

_FIELD = re.compile(r'(\w+): (?:"([^"]*)"|!?(\w+))')
#: Damaged metadata may lead in a circle.
_DEEPEST = 256


def source_lines(metadata: Mapping[str, str], location: str | None) -> tuple[Line, ...]:
    """That of a ``DILocation``, and then each that it was inlined at. Code of no line gives none."""

    def fields(node: str | None) -> dict[str, str]:
        return {name: text or word for name, text, word in _FIELD.findall(metadata.get(node or "", ""))}

    lines = []
    for _ in range(_DEEPEST):
        if not (here := fields(location)):
            break
        file = fields(here.get("file") or fields(here.get("scope")).get("file"))
        if here.get("line", "").isdigit() and int(here["line"]) and "filename" in file:
            name = unescaped(file["filename"]).decode(errors="replace")
            lines.append(Line(posixpath.normpath(name), int(here["line"])))
        location = here.get("inlinedAt")
    return tuple(lines)
