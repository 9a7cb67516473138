"""Read the sections, symbols and relocations of an ELF file, and the members of an archive.

The tables are unpacked directly, since pyelftools is many times slower over them.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from mmap import mmap
from typing import NamedTuple

from litmus.data_layout import ByteOrder
from litmus.errors import InputError

UNDEFINED, ABSOLUTE, COMMON = 0, 0xFFF1, 0xFFF2
FUNCTION, VARIABLE, INDIRECT = 2, 1, 10
_MAGIC, _RELOCATABLE = b"\x7fELF", 1
_SYMBOL_TABLE, _WITH_ADDENDS, _ZEROS, _WITHOUT_ADDENDS, _CONSTRUCTORS = 2, 4, 8, 9, 14
_WRITABLE, _ALLOCATED, _THREAD_LOCAL = 1, 2, 0x400
_WEAK = 2
_TOC, _DESCRIPTORS = ".toc", ".opd"
_MIPS = 8
#: Sections that only the linker and the loader write.
_TABLES = (_TOC, _DESCRIPTORS, ".got2", ".data.rel.ro", ".ldata.rel.ro")
_MAX_BYTES = 1 << 26
_ARCHIVE, _MEMBER_HEADER = b"!<arch>\n", 60


class Identity(NamedTuple):
    machine: int
    pointer_size: int
    byte_order: ByteOrder


class Symbol(NamedTuple):
    name: str
    section: int
    value: int
    size: int
    exported: bool
    kind: int
    weak: bool

    @property
    def is_object(self) -> bool:
        """A function or a variable, as against a label."""
        return self.kind in (FUNCTION, VARIABLE)


class Entry(NamedTuple):
    """A relocation. Where the ABI keeps the addend in the place itself, the one here is 0."""

    offset: int
    kind: int
    symbol: int
    addend: int


@dataclass(frozen=True)
class Section:
    data: bytes
    align: int
    relocations: list[Entry]
    writable: bool
    thread_local: bool
    #: Whether code expects it within a short offset of the global offset table.
    in_table: bool
    #: Whether its functions are descriptors, each of which starts with the address of the code.
    descriptors: bool = False


@dataclass(frozen=True)
class ObjectFile:
    sections: dict[int, Section]  # those that a program has in memory, by index
    symbols: list[Symbol]
    flags: int
    #: Whether it has code that must run before the program does.
    constructs: bool


class SectionHeader(NamedTuple):
    name_at: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    align: int
    entry_size: int


def identity(code: bytes | mmap) -> Identity | None:
    """None if it is no ELF file."""
    if code[:4] != _MAGIC or len(code) < 20 or not {code[4], code[5]} <= {1, 2}:
        return None
    order: ByteOrder = "little" if code[5] == 1 else "big"
    return Identity(int.from_bytes(code[18:20], order), 4 * code[4], order)


class ElfFile:
    """Any kind of ELF file, of which only the headers are read at first."""

    def __init__(self, code: bytes | mmap) -> None:
        if not (found := identity(code)):
            raise ValueError("it is no ELF file")
        self._code, self.identity, self._wide = code, found, found.pointer_size == 8
        self.kind, _, _, start, self.flags, count, names = self._struct("16xH6xNNNI8xHH").unpack_from(code)
        header = self._struct("IINNNNIINN")
        self.headers = list(
            map(SectionHeader._make, header.iter_unpack(_part(code, start, header.size * count)))
        )
        titles = self.data(self.headers[names])
        self.names = [_name(titles, each.name_at) for each in self.headers]

    def _struct(self, fields: str) -> struct.Struct:
        """``N`` and ``n`` are as wide as the file's addresses."""
        order = "<" if self.identity.byte_order == "little" else ">"
        return struct.Struct(order + fields.translate(str.maketrans("Nn", "Qq" if self._wide else "Ii")))

    def data(self, header: SectionHeader) -> bytes:
        if header.kind == _ZEROS and header.size < _MAX_BYTES:
            return bytes(header.size)
        return _part(self._code, header.offset, header.size)

    def symbols(self, table: SectionHeader) -> list[Symbol]:
        strings = self.data(self.headers[table.link])
        rows = self._struct("IBxHNN" if self._wide else "INNBxH").iter_unpack(self.data(table))
        if not self._wide:
            rows = ((at, info, index, value, size) for at, value, size, info, index in rows)
        return [
            Symbol(_name(strings, at), index, value, size, info >> 4 != 0, info & 15, info >> 4 == _WEAK)
            for at, info, index, value, size in rows
        ]

    def relocations(self, table: SectionHeader) -> list[Entry]:
        rows = self._struct("NNn" if table.kind == _WITH_ADDENDS else "NN").iter_unpack(self.data(table))
        if table.kind == _WITHOUT_ADDENDS:
            rows = ((*row, 0) for row in rows)
        if self.identity == (
            _MIPS,
            8,
            "little",
        ):  # the symbol comes first, and then a byte for each of 3 kinds
            rows = (
                (offset, info % 2**32 << 32 | int.from_bytes((info >> 32).to_bytes(4, "little")), addend)
                for offset, info, addend in rows
            )
        kinds = 1 << (32 if self._wide else 8)
        return [Entry(offset, info % kinds, info // kinds, addend) for offset, info, addend in rows]


def read_object(code: bytes) -> ObjectFile:
    try:
        return _read_object(ElfFile(code))
    except (struct.error, ValueError, LookupError) as error:
        raise InputError(f"the object file is damaged: {error}") from None


def _read_object(file: ElfFile) -> ObjectFile:
    if file.kind != _RELOCATABLE:
        raise ValueError("it is not relocatable")
    sections = {
        index: Section(
            file.data(header),
            header.align or 1,
            [],
            bool(header.flags & _WRITABLE) and not file.names[index].startswith(_TABLES),
            bool(header.flags & _THREAD_LOCAL),
            file.names[index] == _TOC,
            file.names[index] == _DESCRIPTORS,
        )
        for index, header in enumerate(file.headers)
        if header.flags & _ALLOCATED and header.size < _MAX_BYTES and file.names[index] != ".eh_frame"
    }
    symbols: list[Symbol] = []
    for header in file.headers:
        if header.kind in (_WITH_ADDENDS, _WITHOUT_ADDENDS) and header.info in sections:
            sections[header.info].relocations.extend(file.relocations(header))
        elif header.kind == _SYMBOL_TABLE:
            symbols += file.symbols(header)
    if any(entry.symbol >= len(symbols) for section in sections.values() for entry in section.relocations):
        raise ValueError("a relocation names no symbol")
    return ObjectFile(sections, symbols, file.flags, any(each.kind == _CONSTRUCTORS for each in file.headers))


def _part(code: bytes | mmap, start: int, size: int) -> bytes:
    if start + size > len(code):
        raise ValueError("it is cut short")
    return code[start : start + size]


def _name(strings: bytes, start: int) -> str:
    return strings[start : strings.index(0, start)].decode(errors="replace")


def archive_members(archive: bytes) -> Iterator[bytes]:
    """The object files in a static library. Anything else has none."""
    start = len(_ARCHIVE) if archive.startswith(_ARCHIVE) else len(archive)
    while (size := archive[start + 48 : start + 58].strip()).isdigit():
        start += _MEMBER_HEADER
        if archive.startswith(_MAGIC, start):
            yield archive[start : start + int(size)]
        start += int(size) + int(size) % 2
