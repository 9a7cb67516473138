"""Read a Mach-O object file with 64-bit addresses.

LIEF gives the sections and the symbols. Its relocations lack their sizes and addends, so those are unpacked.
"""

import struct
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from litmus.oracle.values import wrapped
from targets.objects.file import (
    ABSOLUTE,
    COMMON,
    FUNCTION,
    LABEL,
    MAX_BYTES,
    UNDEFINED,
    VARIABLE,
    Entry,
    Identity,
    ObjectFile,
    ObjectFormat,
    Section,
    Symbol,
    with_sizes,
)
from targets.objects.loading import number_of, quiet_lief

if TYPE_CHECKING:
    from lief import MachO

ARM64, X86_64 = 0x0100_000C, 0x0100_0007
#: A relocation's kind is its type, with this bit if it patches 8 bytes and not 4.
QUAD = 0x10
_MAGIC, _RELOCATABLE = b"\xcf\xfa\xed\xfe", 1
#: The type of a record that only holds the addend of the next.
_ADDEND = {ARM64: 10}
#: The types of sections.
_ZEROS, _THREAD_LOCAL, _THREAD_VARIABLES, _CONSTRUCTORS = (1, 12, 18), (17, 18), 19, (9, 21, 22)
_DEBUG, _INSTRUCTIONS = 0x0200_0000, 0x8000_0400
#: The bits of a symbol's type, and of its description.
_EXTERNAL, _PLACE, _ABSOLUTE, _IN_SECTION, _STAB = 1, 0xE, 2, 0xE, 0xE0
_WEAK = 0x80


def identity(code: bytes) -> Identity | None:
    if not code.startswith(_MAGIC) or len(code) < 32:
        return None
    return Identity(ObjectFormat.MACH_O, int.from_bytes(code[4:8], "little"))


@quiet_lief()
def read(code: bytes) -> ObjectFile:
    import lief

    machine, _, kind = struct.unpack_from("<4x3I", code)
    if kind != _RELOCATABLE:
        raise ValueError("it is not relocatable")
    parsed = lief.MachO.parse(code, lief.MachO.ParserConfig.quick)
    if not parsed or not (file := parsed.at(0)):
        raise ValueError("it has no load commands")
    headers = dict(enumerate(file.sections, 1))
    symbols = [_symbol(each, headers) for each in file.symbols]
    # A relocation may name a section, so each gets a symbol after the file's own.
    labels = {index: len(symbols) + index - 1 for index in headers}
    symbols += [Symbol("", index, 0, 0, False, LABEL, False) for index in headers]
    sections = {
        index: _section(header, list(_relocations(code, header, headers, labels, _ADDEND.get(machine))))
        for index, header in headers.items()
        if not number_of(header.flags) & _DEBUG and header.name != "__eh_frame" and header.size < MAX_BYTES
    }
    constructs = any(number_of(header.type) in _CONSTRUCTORS for header in headers.values())
    return ObjectFile(sections, with_sizes(symbols, sections), constructs)


def _section(header: "MachO.Section", relocations: list[Entry]) -> Section:
    kind = number_of(header.type)
    data = bytes(header.size) if kind in _ZEROS else bytes(header.content)
    if len(data) != header.size:
        raise ValueError("it is cut short")
    constant = header.segment_name in ("__TEXT", "__DATA_CONST") or header.name == "__const"
    writable = not constant and kind != _THREAD_VARIABLES
    return Section(data, 1 << min(header.alignment, 16), relocations, writable, kind in _THREAD_LOCAL)


def _symbol(symbol: "MachO.Symbol", headers: Mapping[int, "MachO.Section"]) -> Symbol:
    spelled, bits, value = str(symbol.name), symbol.raw_type, symbol.value
    name, exported = spelled.removeprefix("_"), bool(bits & _EXTERNAL)
    if bits & _STAB:
        return Symbol("", UNDEFINED, 0, 0, False, LABEL, False)
    if bits & _PLACE == _IN_SECTION:
        index, weak = symbol.numberof_sections, bool(symbol.description & _WEAK)
        header = headers[index]
        kind = FUNCTION if number_of(header.flags) & _INSTRUCTIONS else VARIABLE
        # Names that are not C's have no underscore. In data they are those of constants.
        if spelled.startswith("ltmp") or (kind == FUNCTION and spelled.startswith(("l", "L"))):
            kind = LABEL
        return Symbol(name, index, value - header.virtual_address, 0, exported, kind, weak)
    if bits & _PLACE == _ABSOLUTE:
        return Symbol(name, ABSOLUTE, value, 0, exported, LABEL, False)
    if value and not bits & _PLACE:
        return Symbol(name, COMMON, 1 << (symbol.description >> 8 & 15), value, exported, VARIABLE, False)
    return Symbol(name, UNDEFINED, 0, 0, exported, LABEL, False)


def _relocations(
    code: bytes,
    header: "MachO.Section",
    headers: Mapping[int, "MachO.Section"],
    labels: Mapping[int, int],
    addend_type: int | None,
) -> Iterator[Entry]:
    start, addend = header.relocation_offset, 0
    for at in range(start, start + 8 * header.numberof_relocations, 8):
        offset, info = struct.unpack_from("<II", code, at)
        number, relative, length, named = info % 2**24, info >> 24 & 1, info >> 25 & 3, info >> 27 & 1
        if info >> 28 == addend_type:
            addend = wrapped(number, 24, signed=True)
            continue
        if length < 2 or offset + (1 << length) > header.size:
            raise ValueError("a relocation does not fit its place")
        if not named:
            # The place is already right for the addresses that the sections have in this file.
            end = header.virtual_address + offset + (1 << length)
            addend, number = (end if relative else 0) - headers[number].virtual_address, labels[number]
        yield Entry(offset, info >> 28 | (QUAD if length == 3 else 0), number, addend)
        addend = 0
