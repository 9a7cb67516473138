"""Find the source lines of machine code that was compiled with no debug information."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from harness.programs.build import Build
from harness.programs.text import line_at
from litmus.errors import EnvironmentFailure
from targets.code.code import Line
from targets.compilers.compiler import IR_SOURCE, PROBE_SECONDS, Compiler
from targets.objects import identity, read_object
from targets.objects.elf import ElfFile
from targets.objects.file import ObjectFormat

#: Older binutils misread the version 5 of a newer compiler.
_DEBUG = ("-g", "-gdwarf-4")


class Place(NamedTuple):
    function: str
    offset: int


def lines_of(places: Collection[Place], build: Build) -> dict[Place, list[Line]]:
    """Each has its line, and then those of the calls that it was inlined at. Some or all may be missing.

    The program is compiled again with ``-g``, which is believed only for sections that come out the same.
    """
    compiler, code = build.compiler, build.compiled.output
    debug = code if compiler.source == IR_SOURCE else build.with_flags(_DEBUG).compiled.output
    if not (found := identity(debug)) or found.format is not ObjectFormat.ELF:
        return {}
    file, names = read_object(debug), ElfFile(debug).names
    same = {section.data for section in read_object(code).sections.values()}
    symbols = {each.name: each for each in file.symbols if each.is_object and each.section in file.sections}
    sections: defaultdict[str, dict[int, Place]] = defaultdict(dict)
    for place in places:
        if (symbol := symbols.get(place.function)) and file.sections[symbol.section].data in same:
            start = symbol.value & ~1 if compiler.arch.isa.odd_functions else symbol.value
            sections[names[symbol.section]][start + place.offset] = place
    return {
        offsets[offset]: lines
        for section, offsets in sections.items()
        for offset, lines in _ask(compiler, debug, section, offsets).items()
    }


def _ask(compiler: Compiler, debug: bytes, section: str, offsets: Collection[int]) -> dict[int, list[Line]]:
    arguments = ["--addresses", "--inlines", "-j", section, "-e", "test.o", *map(hex, offsets)]
    for tool in (f"{compiler.arch.triple}-addr2line", "addr2line"):
        with suppress(EnvironmentFailure):
            done = compiler.host.run([tool, *arguments], b"", PROBE_SECONDS, {"test.o": debug})
            answers = re.split(r"(?m)^0x[0-9a-f]+\n", done.stdout.decode(errors="replace"))[1:]
            if done.ok and len(answers) == len(offsets):
                return dict(zip(offsets, map(_lines, answers), strict=True))
    return {}


def _lines(answer: str) -> list[Line]:
    return [line_at(path, int(number)) for path, number in re.findall(r"(?m)^(.+):([1-9]\d*)\b", answer)]
