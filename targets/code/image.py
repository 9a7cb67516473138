"""Link object files in memory."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from litmus.layout import round_up
from targets.arch import Arch
from targets.isa.base import Mode, Patch, Relocation, Unsupported, data_patch
from targets.objects.file import (
    ABSOLUTE,
    COMMON,
    FUNCTION,
    INDIRECT,
    THREAD_LOCAL,
    UNDEFINED,
    ObjectFile,
    Section,
    Symbol,
)

_TABLE_BYTES = 0x8000
#: What a symbol that nothing defines gets: zeros if it is read, and a library routine if it is called.
STUB_BYTES = 32
#: The routine that a descriptor of a thread-local variable names. It is no name of C.
DESCRIPTOR = "(TLS descriptor)"
#: The symbols by which code finds the global offset table.
_TABLE_NAMES = frozenset({".TOC.", "_GLOBAL_OFFSET_TABLE_", "__gnu_local_gp"})
#: x86's start of the thread-local variables, and MIPS's name for the distance to that table.
_ZERO_NAMES = frozenset({"_TLS_MODULE_BASE_", "_gp_disp"})
#: The bytes after the thread pointer that the system keeps, as for x86's stack protector.
_THREAD_HEADER = 128
_THREAD_ALIGN = 1 << 12
_MAPPING_SYMBOL = re.compile(r"\$[a-z](\.|$)")


class Part(NamedTuple):
    """A section, or a common symbol."""

    start: int
    stop: int
    align: int
    writable: bool
    thread_local: bool = False


class Reference(NamedTuple):
    """A relocation."""

    place: int
    kind: int
    symbol: Symbol
    #: Where in the image the symbol is, even a thread-local one. None if no object file has it in a section.
    address: int | None
    addend: int


class Image:
    """Of several definitions of a symbol, the first that is not weak counts, or else the first.

    The value of a thread-local symbol is its offset from the thread pointer.
    """

    def __init__(self, arch: Arch, files: Sequence[ObjectFile], base: int) -> None:
        self._isa, self._layout, self.base = arch.isa, arch.layout, base
        self.data = bytearray(_TABLE_BYTES)
        self.symbols: dict[str, int] = {}
        #: The symbols that no object defines, by their addresses.
        self.externals: dict[int, str] = {}
        #: For the address of each indirect function, that of the resolver which chooses its code.
        self.resolvers: dict[int, int] = {}
        #: For each function whose symbol is not the address of its code, that address.
        self.entries: dict[int, int] = {}
        #: The functions and variables, by their addresses.
        self.names: dict[int, str] = {}
        #: Where they and the sections begin and end.
        self.edges = {base}
        #: What the program may write, but for thread-local variables.
        self.writable: list[range] = []
        #: The places of the relocations that could not be made, each with the reason.
        self.unpatched: dict[int, str] = {}
        self.parts: list[Part] = []
        #: Each function and variable, with its bytes.
        self.objects: list[tuple[Symbol, range]] = []
        self.references: list[Reference] = []
        #: For each exported symbol that an object file defines, where in the image it is.
        self._homes: dict[str, int | None] = {}
        self._table: dict[tuple[int, ...], int] = {}
        self._table_end = base
        self._weak: set[str] = set()
        self._modes: dict[int, Mode] = {}
        bases: list[dict[int, int]] = [{} for _ in files]
        header = self._add(bytes(_THREAD_HEADER), _THREAD_ALIGN)
        self._place(files, bases, thread_local=True)
        self._add_foreign_thread_locals(files, header)
        #: What each thread starts with, from its thread pointer on.
        self.thread_template = range(header, base + len(self.data))
        self._place(files, bases, thread_local=False)
        self._first_entry = self._table_end
        addresses = [
            [self._define(symbol, file, at) for symbol in file.symbols]
            for file, at in zip(files, bases, strict=True)
        ]
        #: The ``data`` before any relocation.
        self.unlinked = bytes(self.data)
        for file, at, defined in zip(files, bases, addresses, strict=True):
            resolved = [
                self._resolve(symbol.name) if symbol.name and symbol.exported else address
                for symbol, address in zip(file.symbols, defined, strict=True)
            ]
            homes = [
                self._homes.get(symbol.name)
                if symbol.name and symbol.exported
                else _home(symbol, address, at)
                for symbol, address in zip(file.symbols, defined, strict=True)
            ]
            for index, section in file.sections.items():
                self._relocate(section, at[index], file.symbols, resolved)
                self.references += [
                    Reference(at[index] + offset, kind, file.symbols[symbol], homes[symbol], addend)
                    for offset, kind, symbol, addend in section.relocations
                ]
        #: The functions that run before ``main``, and those that run after it, each in their order.
        self.constructors = self._called(files, bases, at_exit=False)
        self.destructors = self._called(files, bases, at_exit=True)[::-1]
        self._mode_starts = sorted(self._modes)
        self.addresses = range(base, base + len(self.data))

    def _add(self, data: bytes, align: int, writable: bool = False) -> int:
        offset = round_up(len(self.data), min(max(align, 16), 1 << 16))
        self.data += bytes(offset - len(self.data)) + data
        self.edges.add(start := self.base + offset)
        if writable and data:
            self.writable.append(range(start, start + len(data)))
        return start

    def _place(self, files: Sequence[ObjectFile], bases: list[dict[int, int]], thread_local: bool) -> None:
        for file, at in zip(files, bases, strict=True):
            for index, part in file.sections.items():
                if part.thread_local != thread_local:
                    continue
                offset = self._table_end - self.base
                if part.in_table and offset + len(part.data) <= _TABLE_BYTES // 2:
                    self.data[offset : offset + len(part.data)] = part.data
                    at[index], self._table_end = (
                        self._table_end,
                        round_up(self._table_end + len(part.data), 16),
                    )
                else:
                    at[index] = self._add(part.data, part.align, part.writable and not thread_local)
                    self._modes[at[index]] = self._mode(file)
                end, writable = at[index] + len(part.data), part.writable or thread_local
                self.parts.append(Part(at[index], end, max(part.align, 16), writable, thread_local))

    def _mode(self, file: ObjectFile, mark: str = "") -> Mode:
        return Mode(file.flags, mark, self._isa.extensions(file.attributes))

    def _add_foreign_thread_locals(self, files: Sequence[ObjectFile], origin: int) -> None:
        """A library's start as zeros, unless some object defines them after all."""
        for symbol in (symbol for file in files for symbol in file.symbols):
            if symbol.kind == THREAD_LOCAL and symbol.section == UNDEFINED:
                self.symbols[symbol.name] = self._add(bytes(STUB_BYTES), 1) - origin
                self._weak.add(symbol.name)

    def _called(self, files: Sequence[ObjectFile], bases: list[dict[int, int]], at_exit: bool) -> list[int]:
        size, order = self._layout.pointer_size, self._layout.byte_order
        places = sorted(
            (part.calls.priority, at[index] + offset)
            for file, at in zip(files, bases, strict=True)
            for index, part in file.sections.items()
            if part.calls and part.calls.at_exit == at_exit
            for offset in range(0, len(part.data), size)
        )
        return [int.from_bytes(self.bytes_at(range(at, at + size)), order) for _, at in places]

    def _define(self, symbol: Symbol, file: ObjectFile, bases: dict[int, int]) -> int:
        """Its value, or 0."""
        address = self._value(symbol, file, bases)
        if symbol.kind == THREAD_LOCAL and (home := _home(symbol, address, bases)):
            self.objects.append((symbol, range(home, home + symbol.size)))
        if symbol.is_object and address:
            start = self._code_of(symbol, file, bases) if symbol.kind == FUNCTION else address
            if start != address:
                self.entries[address] = start
            self.names.setdefault(start, symbol.name)
            self.edges.add(start)
            self.objects.append((symbol, range(start, start + symbol.size)))
            if abs(start - address) <= 1:  # some compilers give a descriptor's size, and others the code's
                self.edges.add(start + symbol.size)
        elif address and _MAPPING_SYMBOL.match(symbol.name):
            self._modes[address] = self._mode(file, symbol.name[1])
        if symbol.kind == INDIRECT and address:
            resolver, address = self._code_of(symbol, file, bases), self._add(bytes(STUB_BYTES), STUB_BYTES)
            self.resolvers[address], self.names[address] = resolver, symbol.name
        if symbol.exported and symbol.section != UNDEFINED:
            weak = symbol.weak or symbol.section == COMMON
            if symbol.name not in self.symbols or (symbol.name in self._weak and not weak):
                self.symbols[symbol.name] = address
                self._homes[symbol.name] = _home(symbol, address, bases)
                (self._weak.add if weak else self._weak.discard)(symbol.name)
        return address

    def _code_of(self, function: Symbol, file: ObjectFile, bases: dict[int, int]) -> int:
        section = file.sections.get(function.section)
        if section and section.descriptors:
            for offset, _, symbol, addend in section.relocations:
                if offset == function.value:
                    return self._value(file.symbols[symbol], file, bases) + addend
        address = self._value(function, file, bases)
        return address & ~1 if self._isa.odd_functions else address

    def _value(self, symbol: Symbol, file: ObjectFile, bases: dict[int, int]) -> int:
        if symbol.section == COMMON:
            start = self._add(bytes(min(symbol.size, 1 << 20)), symbol.value, writable=True)
            self.parts.append(Part(start, self.base + len(self.data), max(symbol.value, 16), True))
            return start
        if symbol.section == ABSOLUTE:
            return symbol.value
        if symbol.section not in bases:
            return 0
        origin = self.thread_template.start if file.sections[symbol.section].thread_local else 0
        return bases[symbol.section] + symbol.value - origin

    def _resolve(self, name: str) -> int:
        if name in _TABLE_NAMES:
            return self.base
        if name in _ZERO_NAMES:
            return 0
        if name not in self.symbols:
            self.symbols[name] = self._add(bytes(STUB_BYTES), STUB_BYTES)
            self.externals[self.symbols[name]] = name
            if self._isa.function_descriptors:  # a stub is its own
                self._patch(self.symbols[name], data_patch(self._layout.pointer_size, self.symbols[name]))
        return self.symbols[name]

    def _got(self, *words: int) -> int:
        if words not in self._table:
            size = self._layout.pointer_size
            if self._table_end + size * len(words) > self.base + _TABLE_BYTES:
                raise Unsupported
            self._table[words] = self._table_end
            for word in words:
                self._patch(self._table_end, data_patch(size, word))
                self._table_end += size
        return self._table[words]

    def _descriptor(self, offset: int) -> int:
        return self._got(self._resolve(DESCRIPTOR), offset)

    def _patch(self, address: int, patch: Patch) -> None:
        place, order = slice(address - self.base, address - self.base + patch.size), self._layout.byte_order
        value = patch.change(int.from_bytes(self.data[place], order))
        self.data[place] = (value % 256**patch.size).to_bytes(patch.size, order)

    def _entry(self, value: int, addend: int) -> int:
        """An assembler may name a static function's descriptor by its section and an addend."""
        if self._isa.function_descriptors and value + addend in self.entries:
            return self.entries[value + addend] - addend
        return self.entries.get(value, value)

    def _relocate(self, section: Section, base: int, symbols: list[Symbol], values: list[int]) -> None:
        def original(place: int, size: int) -> int:
            return int.from_bytes(section.data[place - base : place - base + size], self._layout.byte_order)

        def later(index: int) -> Iterator[Relocation]:
            rest = range(index + 1, len(entries))
            return (relocations[at] for at in rest if entries[at].symbol == entries[index].symbol)

        first: dict[int, Relocation] = {}
        entries, linker = section.relocations, (self._got, self._descriptor, self.base, first.__getitem__)
        relocations = [
            Relocation(
                kind,
                base + offset,
                values[symbol],
                addend,
                *linker,
                self._entry(values[symbol], addend),
                not symbols[symbol].exported,
                original,
                partial(later, index),
            )
            for index, (offset, kind, symbol, addend) in enumerate(entries)
        ]
        first.update((relocation.place, relocation) for relocation in reversed(relocations))
        for relocation in relocations:
            try:
                if patch := self._isa.relocate(relocation):
                    self._patch(relocation.place - patch.before, patch)
            except (Unsupported, KeyError):
                self.unpatched[relocation.place] = f"unsupported relocation of type {relocation.kind}"
        # Each relocation refers to both, and only the cycle collector would free them and the image.
        first.clear()
        relocations.clear()

    def mode_at(self, address: int) -> Mode:
        index = bisect_right(self._mode_starts, address)
        return self._modes[self._mode_starts[index - 1]] if index else Mode()

    def modes_in(self, extent: range) -> list[tuple[int, Mode]]:
        """Each with its offset."""
        starts = self._mode_starts
        inside = starts[bisect_right(starts, extent.start) : bisect_left(starts, extent.stop)]
        return [(at - extent.start, self.mode_at(at)) for at in (extent.start, *inside)]

    def is_made_by_linker(self, address: int) -> bool:
        """Whether it is in the global offset table, the system's part of a thread's storage, or a stub."""
        if address < self.thread_template.start + _THREAD_HEADER:
            return address >= self._first_entry
        return address - address % STUB_BYTES in self.externals

    def narrowed(self, extent: range, address: int) -> range:
        """The part of a function that is data, such as a jump table, if the address is there."""
        starts, index = self._mode_starts, bisect_right(self._mode_starts, address)
        if self.mode_at(address).mark != "d" or starts[index - 1] <= extent.start:
            return extent
        return range(starts[index - 1], min([extent.stop, *starts[index : index + 1]]))

    def trouble(self, address: int, size: int) -> str | None:
        """Why these bytes are not what a linker would make them."""
        if not self.unpatched:
            return None
        return next(filter(None, map(self.unpatched.get, range(address, address + size))), None)

    def bytes_at(self, addresses: range) -> bytes:
        return bytes(self.data[addresses.start - self.base : addresses.stop - self.base])


def _home(symbol: Symbol, value: int, bases: dict[int, int]) -> int | None:
    if symbol.section in bases:
        return bases[symbol.section] + symbol.value
    return value if symbol.section == COMMON else None
