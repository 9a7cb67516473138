"""Read the sections, symbols and relocations of an ELF file, and the members of an archive.

The tables are unpacked directly, since pyelftools is many times slower over them.
"""

import struct
from collections.abc import Iterator
from mmap import mmap
from typing import NamedTuple

from litmus.data_layout import ByteOrder
from targets.objects.file import (
    MAX_BYTES,
    Calls,
    Entry,
    Identity,
    ObjectFile,
    ObjectFormat,
    Section,
    Symbol,
    name_at,
)

_MAGIC, _RELOCATABLE = b"\x7fELF", 1
_SYMBOL_TABLE, _WITH_ADDENDS, _ZEROS, _WITHOUT_ADDENDS = 2, 4, 8, 9
_CONSTRUCTORS, _DESTRUCTORS, _LAST_PRIORITY = 14, 15, 1 << 16
_WRITABLE, _ALLOCATED, _THREAD_LOCAL = 1, 2, 0x400
_WEAK = 2
_TOC, DESCRIPTORS = ".toc", ".opd"
_ATTRIBUTES = 0x7000_0003
_MIPS64EL = Identity(ObjectFormat.ELF, 8, 8, "little")
#: Sections that only the linker and the loader write.
_TABLES = (_TOC, DESCRIPTORS, ".got2", ".data.rel.ro", ".ldata.rel.ro")
_ARCHIVE, _MEMBER_HEADER = b"!<arch>\n", 60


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
    return Identity(ObjectFormat.ELF, int.from_bytes(code[18:20], order), 4 * code[4], order)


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
        self.names = [name_at(titles, each.name_at) for each in self.headers]

    def _struct(self, fields: str) -> struct.Struct:
        """``N`` and ``n`` are as wide as the file's addresses."""
        order = "<" if self.identity.byte_order == "little" else ">"
        return struct.Struct(order + fields.translate(str.maketrans("Nn", "Qq" if self._wide else "Ii")))

    def data(self, header: SectionHeader) -> bytes:
        if header.kind == _ZEROS and header.size < MAX_BYTES:
            return bytes(header.size)
        return _part(self._code, header.offset, header.size)

    def symbols(self, table: SectionHeader) -> list[Symbol]:
        strings = self.data(self.headers[table.link])
        rows = self._struct("IBxHNN" if self._wide else "INNBxH").iter_unpack(self.data(table))
        if not self._wide:
            rows = ((at, info, index, value, size) for at, value, size, info, index in rows)
        return [
            Symbol(name_at(strings, at), index, value, size, info >> 4 != 0, info & 15, info >> 4 == _WEAK)
            for at, info, index, value, size in rows
        ]

    def relocations(self, table: SectionHeader) -> list[Entry]:
        rows = self._struct("NNn" if table.kind == _WITH_ADDENDS else "NN").iter_unpack(self.data(table))
        if table.kind == _WITHOUT_ADDENDS:
            rows = ((*row, 0) for row in rows)
        if self.identity == _MIPS64EL:  # the symbol comes first, and then a byte for each of 3 kinds
            rows = (
                (offset, info % 2**32 << 32 | int.from_bytes((info >> 32).to_bytes(4, "little")), addend)
                for offset, info, addend in rows
            )
        kinds = 1 << (32 if self._wide else 8)
        return [Entry(offset, info % kinds, info // kinds, addend) for offset, info, addend in rows]


def read(code: bytes) -> ObjectFile:
    file = ElfFile(code)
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
            file.names[index] == DESCRIPTORS,
            _calls(header.kind, file.names[index]),
        )
        for index, header in enumerate(file.headers)
        if header.flags & _ALLOCATED and header.size < MAX_BYTES and file.names[index] != ".eh_frame"
    }
    symbols: list[Symbol] = []
    for header in file.headers:
        if header.kind in (_WITH_ADDENDS, _WITHOUT_ADDENDS) and header.info in sections:
            sections[header.info].relocations.extend(file.relocations(header))
        elif header.kind == _SYMBOL_TABLE:
            symbols += file.symbols(header)
    constructs = any(each.kind == _CONSTRUCTORS for each in file.headers) or ".ctors" in file.names
    attributes = b"".join(file.data(each) for each in file.headers if each.kind == _ATTRIBUTES)
    return ObjectFile(sections, symbols, constructs, file.flags, attributes)


def _calls(kind: int, name: str) -> Calls | None:
    if kind not in (_CONSTRUCTORS, _DESTRUCTORS):
        return None
    ending = name.rpartition(".")[2]
    return Calls(kind == _DESTRUCTORS, int(ending) if ending.isdecimal() else _LAST_PRIORITY)


def _part(code: bytes | mmap, start: int, size: int) -> bytes:
    if start + size > len(code):
        raise ValueError("it is cut short")
    return code[start : start + size]


def archive_members(archive: bytes) -> Iterator[bytes]:
    """The ELF files in a static library. Anything else has none."""
    start = len(_ARCHIVE) if archive.startswith(_ARCHIVE) else len(archive)
    while (size := archive[start + 48 : start + 58].strip()).isdigit():
        start += _MEMBER_HEADER
        if archive.startswith(_MAGIC, start):
            yield archive[start : start + int(size)]
        start += int(size) + int(size) % 2
