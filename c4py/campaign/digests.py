"""Digest all that each test's compiled code consists of, to compare two objects made from one source."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator

from litmus.errors import InputError
from targets.memo import digest
from targets.objects import read_object
from targets.objects.file import UNDEFINED, ObjectFile, Symbol

_OWNER = re.compile(r"t\d+_")
_THREAD = re.compile(r"t\d+_P\d+")
_ATOMICS_LIBRARY = re.compile(r"__(atomic|sync|aarch64)_")


def object_digests(code: bytes, same_libraries: bool) -> dict[str, str]:
    """By the prefix of each test's names.

    A test has none if the object has no machine code, or if it calls a library of atomics that may differ.
    Data cannot always be traced to one test, so a test that refers to any has all of it in its digest.
    """
    try:
        file = read_object(code)
    except InputError:
        return {}
    text = {symbol.section for symbol in file.symbols if _THREAD.fullmatch(symbol.name)}
    parts: defaultdict[str, list[object]] = defaultdict(list)
    targets: defaultdict[str, set[Symbol]] = defaultdict(set)
    for section in file.sections.values():
        section.relocations.sort()
    for symbol in sorted(file.symbols):
        if symbol.is_object and symbol.section in text and symbol.section in file.sections:
            owner = found[0] if (found := _OWNER.match(symbol.name)) else ""
            end = symbol.value + symbol.size
            parts[owner] += (symbol.name, file.sections[symbol.section].data[symbol.value : end].hex())
            for target, place in _references(file, symbol.section, symbol.value, end):
                targets[owner].add(target)
                parts[owner].append(place)
    shared, data = digest(parts.pop("", [])), _data_digest(file, text)
    digests = {}
    for owner, own in parts.items():
        used = targets[owner] | targets[""]
        if same_libraries or not any(_ATOMICS_LIBRARY.match(target.name) for target in used):
            uses_data = any(target.section not in (UNDEFINED, *text) for target in used)
            digests[owner] = digest(own, shared, data if uses_data else "")
    return digests


def _data_digest(file: ObjectFile, text: set[int]) -> str:
    return digest(
        [
            (
                section.data.hex(),
                section.align,
                [at for _, at in _references(file, index, 0, len(section.data))],
            )
            for index, section in file.sections.items()
            if index not in text
        ]
    )


def _references(file: ObjectFile, section: int, start: int, end: int) -> Iterator[tuple[Symbol, object]]:
    """The target of each relocation in a span, and what the relocation means wherever the span is put."""
    entries = file.sections[section].relocations
    for entry in entries[bisect.bisect_left(entries, (start,)) : bisect.bisect_left(entries, (end,))]:
        target = file.symbols[entry.symbol]
        where: object = (target.name, target.section, target.value, target.size)
        if target.section == section and start <= target.value < end:
            where = target.value - start  # the assembler numbers its labels through the whole file
        yield target, (entry.offset - start, entry.kind, entry.addend, where)
