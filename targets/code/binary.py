"""Link object files in memory, and decode their instructions as they are asked for."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping

from litmus.errors import InputError
from litmus.layout import round_up
from litmus.unknown import Cause
from targets.arch import arch_of_elf
from targets.code.code import Code, meaning_of, refusal
from targets.code.library import routine
from targets.elf.reader import (
    ABSOLUTE,
    COMMON,
    UNDEFINED,
    ObjectFile,
    Section,
    Symbol,
    archive_members,
    read_object,
)
from targets.isa.base import Instruction, Meaning, Patch, Relocation, Unsupported, data_patch

#: Low enough for code that is not position-independent, and far from the small numbers that tests use.
_BASE = 0x1040_0000
_RUNTIME_BASE = 0x7000_0000
_TABLE_BYTES = 0x8000
#: What a symbol that nothing defines gets: zeros if it is read, and a library routine if it is called.
_EXTERNAL_BYTES = 16
_WINDOW = 96
#: The symbols by which code finds the global offset table.
_TABLE_NAMES = frozenset({".TOC.", "_GLOBAL_OFFSET_TABLE_"})


class Binary(Code):
    """Where several of the objects define a symbol, the first one's counts."""

    compiled = True

    def __init__(self, *objects: bytes, base: int = _BASE) -> None:
        archs = {arch_of_elf(code) for code in objects}
        if len(archs) != 1 or not (arch := archs.pop()):
            raise InputError("the files are not ELF objects of one supported architecture, as with -flto")
        super().__init__(arch)
        self._base = base
        self._runtime: Code | None = None
        self._with_runtime: dict[Code, Binary] = {}
        self._image = bytearray(_TABLE_BYTES)
        self._table: dict[int, int] = {}
        #: The symbols that no object defines, by their addresses.
        self.externals: dict[int, str] = {}
        self._names: dict[int, str] = {}
        self._edges = {self._base}
        self._unpatched: dict[int, str] = {}
        self._instructions: dict[int, Instruction] = {}
        self._detours: dict[int, Instruction] = {}
        files = [read_object(code) for code in objects]
        for file in files:
            self.elf_flags |= file.flags
        bases = [
            {index: self._add(part.data, part.align) for index, part in file.sections.items()}
            for file in files
        ]
        addresses = [list(self._define(file, at)) for file, at in zip(files, bases, strict=True)]
        for file, at, defined in zip(files, bases, addresses, strict=True):
            resolved = [
                self._resolve(symbol.name) if symbol.name and symbol.exported else address
                for symbol, address in zip(file.symbols, defined, strict=True)
            ]
            for index, section in file.sections.items():
                self._relocate(section, at[index], resolved)
        self._sorted_edges = sorted({*self._edges, self._base + len(self._image)})
        self._sorted_names = sorted(self._names)

    def _add(self, data: bytes, align: int) -> int:
        start = round_up(len(self._image), min(max(align, 16), 1 << 16))
        self._image += bytes(start - len(self._image)) + data
        self._edges.add(self._base + start)
        return self._base + start

    def _define(self, file: ObjectFile, bases: dict[int, int]) -> Iterator[int]:
        """The address of each symbol, or 0."""
        for symbol in file.symbols:
            address = self._address(symbol, bases)
            if symbol.exported and symbol.section != UNDEFINED:
                self.symbols.setdefault(symbol.name, address)
            if symbol.is_object and address:
                self._names.setdefault(address, symbol.name)
                self._edges.update((address, address + symbol.size))
            yield address

    def _address(self, symbol: Symbol, bases: dict[int, int]) -> int:
        if symbol.section == COMMON:
            return self._add(bytes(min(symbol.size, 1 << 20)), symbol.value)
        if symbol.section == ABSOLUTE:
            return symbol.value
        return bases[symbol.section] + symbol.value if symbol.section in bases else 0

    def _resolve(self, name: str) -> int:
        if name in _TABLE_NAMES:
            return self._base
        if name not in self.symbols:
            self.symbols[name] = self._add(bytes(_EXTERNAL_BYTES), _EXTERNAL_BYTES)
            self.externals[self.symbols[name]] = name
        return self.symbols[name]

    def _got(self, address: int) -> int:
        offset = self._table.setdefault(address, self.layout.pointer_size * len(self._table))
        if offset >= _TABLE_BYTES:
            raise Unsupported
        self._patch(self._base + offset, data_patch(self.layout.pointer_size, address))
        return self._base + offset

    def _patch(self, address: int, patch: Patch) -> None:
        place, order = slice(address - self._base, address - self._base + patch.size), self.layout.byte_order
        value = patch.change(int.from_bytes(self._image[place], order))
        self._image[place] = (value % 256**patch.size).to_bytes(patch.size, order)

    def _relocate(self, section: Section, base: int, symbols: list[int]) -> None:
        first: dict[int, Relocation] = {}
        relocations = [
            Relocation(kind, base + offset, symbols[symbol], addend, self._got, self._base, first.__getitem__)
            for offset, kind, symbol, addend in section.relocations
        ]
        first.update((relocation.place, relocation) for relocation in reversed(relocations))
        for relocation in relocations:
            try:
                if patch := self.isa.relocate(relocation):
                    self._patch(relocation.place, patch)
            except (Unsupported, KeyError):
                self._unpatched[relocation.place] = f"unsupported relocation of type {relocation.kind}"

    def _trouble(self, address: int, size: int) -> str | None:
        if not self._unpatched:
            return None
        return next(filter(None, map(self._unpatched.get, range(address, address + size))), None)

    def redirected(self, routes: Mapping[str, str]) -> "Binary":
        """As if linked with each of these undefined symbols as another name for a function. It is cheap."""
        used = routes.keys() & self.symbols.keys()
        return self._detoured({name: (routes[name], self.symbols[routes[name]]) for name in used})

    def with_runtime(self, library: Callable[[], Code | None]) -> "Binary":
        """With the library's own code for the atomic helpers that it calls. Without such calls, itself."""
        wanted = [name for name in self.externals.values() if name in self.isa.helpers]
        if not wanted or not (runtime := library()):
            return self
        if runtime not in self._with_runtime:
            linked = self._detoured(
                {name: (name, runtime.symbols[name]) for name in wanted if name in runtime.symbols}
            )
            linked._runtime, linked.feature_flags = runtime, runtime.feature_flags
            self._with_runtime[runtime] = linked
        return self._with_runtime[runtime]

    def _detoured(self, routes: Mapping[str, tuple[str, int]]) -> "Binary":
        other = copy.copy(self)
        other._functions, other._detours, other._with_runtime = {}, dict(self._detours), {}
        for name, (title, target) in routes.items():
            address = self.symbols[name]
            jump = Meaning(lambda cpu, target: cpu.jump(target), (target,), False, target)
            other._detours[address] = Instruction(address, _EXTERNAL_BYTES, f"(to {title})", jump)
        return other

    def fetch(self, address: int) -> Instruction:
        if address in self._detours:
            return self._detours[address]
        if self._runtime and address >= _RUNTIME_BASE:
            return self._runtime.fetch(address)
        if address not in self._instructions:
            self._decode(address)
        return self._instructions[address]

    def _decode(self, address: int) -> None:
        found = self._instructions
        if name := self.externals.get(address):
            found[address] = Instruction(address, _EXTERNAL_BYTES, name, routine(self.arch, name))
            return
        extent = self.extent(address)
        code = (
            bytes(self._image[address - self._base : min(address + _WINDOW, extent.stop) - self._base])
            if extent
            else b""
        )
        at = address
        for size, mnemonic, operands in self.isa.disassemble(code, address) if code else ():
            trouble = self._trouble(at, size)
            meaning = refusal(trouble) if trouble else meaning_of(self.isa, mnemonic, operands)
            found[at] = Instruction(at, size, f"{mnemonic} {operands}".strip(), meaning)
            at += size
        if at == address:
            found[at] = Instruction(
                at, 4, f"bytes {code[:4].hex(' ')}", refusal("undecoded instruction", Cause.UNDECODED)
            )

    def describe(self, address: int) -> str:
        if self._runtime and address >= _RUNTIME_BASE:
            return self._runtime.describe(address)
        if address in self.externals:
            return "its entry"
        index = bisect_right(self._sorted_names, address) - 1
        if index < 0:
            return f"{address:#x}"
        start = self._sorted_names[index]
        return f"{self._names[start]}+{address - start:#x}"

    def constant(self, address: int, size: int) -> int | None:
        if self._runtime and address >= _RUNTIME_BASE:
            return self._runtime.constant(address, size)
        start = address - self._base
        if not 0 <= start <= len(self._image) - size or self._trouble(address, size):
            return None
        return int.from_bytes(self._image[start : start + size], self.layout.byte_order)

    def extent(self, address: int) -> range | None:
        if self._runtime and address >= _RUNTIME_BASE:
            return self._runtime.extent(address)
        edges = self._sorted_edges
        index = bisect_right(edges, address)
        return range(edges[index - 1], edges[index]) if 0 < index < len(edges) else None


def runtime_library(archive: bytes) -> Binary | None:
    """The atomic helpers in libgcc or compiler-rt, if it has any and they need nothing but their flags."""
    members = list(archive_members(archive))
    if not members or not (arch := arch_of_elf(members[0])):
        return None
    isa = arch.isa
    helpers = [
        member
        for member in members
        if any(each.name in isa.helpers and each.section != UNDEFINED for each in read_object(member).symbols)
    ]
    if not helpers:
        return None
    library = Binary(*helpers, base=_RUNTIME_BASE)
    if not isa.feature_flags.keys() >= set(library.externals.values()):
        return None
    library.feature_flags = {at: isa.feature_flags[name] for at, name in library.externals.items()}
    return library
