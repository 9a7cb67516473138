"""Digests each test's machine code, so that subjects that compile to the same instructions can be told.

It reads the few ELF tables that it needs directly: a general reader takes longer than the compile.
"""

import bisect
import hashlib
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

_ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SYMBOL_TABLE, _RELOCATIONS, _FUNCTION = 2, 4, 2
_OWNED = re.compile(rb"(t\d+_)(.+)")


class _Section(NamedTuple):
    type: int
    offset: int
    size: int
    link: int
    info: int


class _Symbol(NamedTuple):
    name: bytes
    type: int
    section: int
    value: int
    size: int


def code_digests(code: bytes) -> dict[str, str]:
    """By the prefix of each test's names. It covers the test's functions and the names that they refer to,
    not its data. Empty for an object with no machine code, such as one for link-time optimisation."""
    if not code.startswith(_ELF64_LITTLE_ENDIAN):
        return {}
    try:
        functions = sorted(_functions(code))
    except (struct.error, IndexError, ValueError):
        return {}
    parts: defaultdict[str, list[bytes]] = defaultdict(list)
    for prefix, name, text in functions:
        parts[prefix.decode()] += (name, text)
    return {prefix: hashlib.sha256(repr(found).encode()).hexdigest()[:24] for prefix, found in parts.items()}


def _functions(code: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    start, count = struct.unpack_from("<40xQ12xH", code)
    sections = [
        _Section(*row) for row in struct.iter_unpack("<4xI16xQQII16x", code[start : start + 64 * count])
    ]

    def rows(section: _Section, layout: str) -> Iterator[tuple[Any, ...]]:
        return struct.iter_unpack(layout, code[section.offset : section.offset + section.size])

    symbols = []
    for table in (section for section in sections if section.type == _SYMBOL_TABLE):
        names = sections[table.link].offset
        for at, info, home, value, size in rows(table, "<IBxHQQ"):
            name = code[names + at : code.index(b"\0", names + at)]
            symbols.append(_Symbol(name, info & 15, home, value, size))
    references = {
        section.info: sorted(rows(section, "<QII8x")) for section in sections if section.type == _RELOCATIONS
    }
    for symbol in symbols:
        if symbol.type != _FUNCTION or not (owned := _OWNED.fullmatch(symbol.name)):
            continue
        begin = sections[symbol.section].offset + symbol.value
        text = code[begin : begin + symbol.size]
        listed = references.get(symbol.section, [])
        first, last = (bisect.bisect_left(listed, (symbol.value + at,)) for at in (0, symbol.size))
        for offset, kind, target in listed[first:last]:
            # The assembler numbers its labels through the whole batch, so a label counts by where it is.
            to = symbols[target]
            inside = to.section == symbol.section and 0 <= to.value - symbol.value < symbol.size
            label = b"%d" % (to.value - symbol.value) if inside else to.name.removeprefix(owned[1])
            text += b" %d %d %s" % (offset - symbol.value, kind, label)
        yield owned[1], owned[2], text
