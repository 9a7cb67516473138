"""Read a COFF object file, with LIEF.

LIEF loses a long name that is kept as the end of another, so those are looked up here.
"""

import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING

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
    name_at,
    with_sizes,
)
from targets.objects.loading import number_of, quiet_lief

if TYPE_CHECKING:
    from lief import COFF

ARM64, AMD64 = 0xAA64, 0x8664
#: The machine, the number of sections, the place and the number of symbols, and the size of a second header.
_HEADER = struct.Struct("<HH4xIIH2x")
_SECTION_BYTES, _SYMBOL_BYTES = 40, 18
#: The characteristics of sections. The last is for those that only the linker or a debugger reads.
_CODE, _ZEROS, _COMDAT, _WRITABLE, _UNLOADED = 0x20, 0x80, 0x1000, 0x8000_0000, 0x0200_0A00
_UNWINDING, _CONSTRUCTORS = (".pdata", ".xdata"), (".CRT$X", ".ctors")
#: The storage classes of symbols, and the type of a function.
_EXTERNAL, _STATIC, _FUNCTION = 2, 3, 0x20
_NOTHING = Symbol("", UNDEFINED, 0, 0, False, LABEL, False)


def identity(code: bytes) -> Identity | None:
    """COFF has no magic number, but the tables of an object must lie where its header says."""
    if len(code) < _HEADER.size:
        return None
    machine, sections, table, symbols, more = _HEADER.unpack_from(code)
    strings = table + _SYMBOL_BYTES * symbols
    if not machine or more or table < _HEADER.size + _SECTION_BYTES * sections:
        return None
    fits = strings + max(4, int.from_bytes(code[strings : strings + 4], "little")) <= len(code)
    return Identity(ObjectFormat.COFF, machine) if fits else None


@quiet_lief()
def read(code: bytes) -> ObjectFile:
    import lief

    if not (file := lief.COFF.parse(code)):
        raise ValueError("its header is not valid")
    headers = dict(enumerate(file.sections, 1))
    _, _, table, count, _ = _HEADER.unpack_from(code)
    strings = code[table + _SYMBOL_BYTES * count :]
    names = {index: str(header.name) for index, header in headers.items()}
    names |= {index: name_at(strings, int(name[1:])) for index, name in names.items() if name.startswith("/")}
    sections = {
        index: _section(header, names[index])
        for index, header in headers.items()
        if not header.characteristics & _UNLOADED
        and not names[index].startswith(_UNWINDING)
        and header.sizeof_raw_data < MAX_BYTES
    }
    symbols: list[Symbol] = []
    records = {}  # by the numbers that relocations use, which count the auxiliary records too
    for record in file.symbols:
        short, offset, extras = struct.unpack_from("<II9xB", code, table + _SYMBOL_BYTES * len(symbols))
        name = str(record.name) if short else name_at(strings, offset)
        records[len(symbols)] = record
        symbols += [_symbol(name, record, headers), *[_NOTHING] * extras]
    for index, record in records.items():
        for extra in record.auxiliary_symbols:
            # A weak symbol is undefined, and names another that stands in for it.
            if isinstance(extra, lief.COFF.AuxiliaryWeakExternal):
                name, default = symbols[index].name, symbols[extra.sym_idx]
                place = default if default.section in sections else _NOTHING
                symbols[index] = place._replace(name=name, exported=True, weak=True)
                if default.name.startswith(".weak."):
                    symbols[extra.sym_idx] = default._replace(kind=LABEL)
    constructs = any(name.startswith(_CONSTRUCTORS) for name in names.values())
    return ObjectFile(sections, with_sizes(symbols, sections), constructs)


def _section(header: "COFF.Section", name: str) -> Section:
    bits, size = header.characteristics, header.sizeof_raw_data
    data = bytes(size) if bits & _ZEROS else bytes(header.content)
    if len(data) != size:
        raise ValueError("it is cut short")
    # LIEF keeps the machine in the upper half of a type.
    entries = [
        Entry(each.address, number_of(each.type) % 2**16, each.symbol_idx, 0) for each in header.relocations
    ]
    align = 1 << (bits >> 20 & 15 or 5) - 1
    return Section(data, align, entries, bool(bits & _WRITABLE), name.startswith(".tls"))


def _symbol(name: str, symbol: "COFF.Symbol", headers: Mapping[int, "COFF.Section"]) -> Symbol:
    index, value, storage = symbol.section_idx, symbol.value, number_of(symbol.storage_class)
    exported = storage == _EXTERNAL
    if index < 0:
        return Symbol(name, ABSOLUTE, value, 0, exported, LABEL, False)
    if index == 0:
        common = Symbol(name, COMMON, min(32, 1 << value.bit_length()), value, exported, VARIABLE, False)
        return common if value else _NOTHING._replace(name=name, exported=exported)
    bits = headers[index].characteristics
    if symbol.type & _FUNCTION:
        kind = FUNCTION
    elif storage == _STATIC and len(symbol.auxiliary_symbols):  # it stands for its section
        return _NOTHING._replace(section=index, value=value)
    else:
        kind = VARIABLE if storage in (_EXTERNAL, _STATIC) and not bits & _CODE else LABEL
    return Symbol(name, index, value, 0, exported, kind, exported and bool(bits & _COMDAT))
