"""Trace the code that GCC generates back to ``match.pd`` and the machine description."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from targets.toolchains.record import SourceFunction

DESCRIPTIONS = (".md", ".pd")
#: A function of generated code, with a file and line as the notes give them.
Mention = tuple[str, str, int]
Place = tuple[str, int]

_GENERATED = re.compile(r"(gimple|generic)-match(-\d+)?|insn-[\w-]+")
#: These hold the C of a pattern. The others only test its conditions.
_QUOTING = ("insn-emit", "insn-output", "insn-preds")
_DIRECTIVE = re.compile(r'#line (\d+) "(.*)"')
_DEFINITION = re.compile(r"(\w+) \(")
_COMMENT = re.compile(r"^ */\* (\S+):(\d+) \*/$", re.MULTILINE)
_APPLIED = re.compile(r'"match\.pd", (\d+)')
_RECOGNISED = re.compile(r"return (\d+); /\*")
_FORM = re.compile(r'\((\w+)(?: +"([^"]+)")?')


def generated_source(notes: Path) -> Path | None:
    found = (notes.with_suffix(suffix) for suffix in (".cc", ".c") if _GENERATED.fullmatch(notes.stem))
    return next((path for path in found if path.is_file()), None)


def origins(generated: Path, source: Path) -> dict[Mention, Place]:
    """Where each line comes from that shows a pattern in use. The search for a pattern belongs to none.

    The generators never end a ``#line``, so the notes put whatever follows one in the wrong place.
    """
    patterns = _patterns(generated.parent) if "recog" in generated.name else []
    found: dict[Mention, Place] = {}
    doubtful: set[Mention] = set()  # lines that the notes cannot tell from others
    function, file, number, quoting = "", str(generated), 0, False
    heading: Place | None = None
    for text in generated.read_text(errors="replace").split("\n"):
        number += 1
        origin = None
        if directive := _DIRECTIVE.match(text):
            file, number, quoting = _absolute(generated.parent, directive[2]), int(directive[1]) - 1, True
        elif definition := _DEFINITION.match(text):
            function, quoting = definition[1], False
        elif comment := _COMMENT.match(text):
            heading = _absolute(generated.parent, comment[1]), int(comment[2])
        elif applied := _APPLIED.search(text):
            origin = str(source / "gcc/match.pd"), int(applied[1])
        elif "recog" in generated.name:
            if (code := _RECOGNISED.search(text)) and int(code[1]) < len(patterns):
                origin = patterns[int(code[1])]
        elif quoting and generated.name.startswith(_QUOTING):
            origin, quoting = (file, number), not text.startswith(("}", "#undef"))
        elif function.startswith("gen_"):
            origin = heading
        if origin and found.setdefault((function, file, number), origin) != origin:
            doubtful.add((function, file, number))
        if patterns and not (origin or directive):
            doubtful.add((function, file, number))
    return {mention: origin for mention, origin in found.items() if mention not in doubtful}


def _absolute(folder: Path, name: str) -> str:
    return os.path.normpath(folder / name)


def _patterns(folder: Path) -> list[Place]:
    """The place of each instruction pattern, by its number."""
    tables = (path.read_text(errors="replace") for path in folder.glob("insn-output.c*"))
    table = next(tables, "").partition("insn_data[] =")[2]
    return [(_absolute(folder, file), int(line)) for file, line in _COMMENT.findall(table)]


def forms(source: Path, file: str) -> Iterator[SourceFunction]:
    """The outermost forms of a description, which stand for its functions, named as in a ChangeLog."""
    try:
        lines = (source / file).read_text(errors="replace").split("\n")
    except OSError:
        return
    starts = [(number, form) for number, text in enumerate(lines, 1) if (form := _FORM.match(text))]
    ends = [number - 1 for number, _ in starts[1:]]
    for (first, form), last in zip(starts, [*ends, len(lines)], strict=False):
        yield SourceFunction(file, form[2] or f"{form[1]} at line {first}", first, last)
