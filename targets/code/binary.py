"""Linked object files as code, whose instructions are decoded as they are asked for."""

import copy
import functools
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Set

from litmus.errors import InputError
from litmus.unknown import Cause
from targets.arch import Arch, arch_of_object
from targets.code.code import Code
from targets.code.executor import Executor
from targets.code.footprint import Footprint, Footprints
from targets.code.image import STUB_BYTES, Image
from targets.code.libatomic import is_libatomic, pin_object
from targets.code.library import routine
from targets.code.processor import Processor
from targets.code.sharing import Region
from targets.isa.base import Instruction, Meaning
from targets.isa.decoding import refusal
from targets.objects import identity, read_object

#: Low enough for code that is not position-independent, and far from the small numbers that tests use.
_BASE = 0x1040_0000
_WINDOW = 96


class Binary(Code):
    """Where several of the objects define a symbol, the first one's counts, unless it is weak."""

    compiled = True

    def __init__(self, *objects: bytes, base: int = _BASE, arch: Arch | None = None) -> None:
        """The ``arch`` is needed where rows have the same object files, as those of MSVC and MinGW do."""
        arch = arch or arch_of_object(objects[0])
        if not arch or any(identity(code) != arch.identity for code in objects):
            raise InputError("the files are not objects of one supported architecture, as with -flto")
        super().__init__(arch)
        files = [read_object(code) for code in objects]
        for file in files:
            self.elf_flags |= file.flags
        self.constructs = any(file.constructs for file in files)
        image = self.image = Image(arch, files, base)
        self.externals, self.addresses = image.externals, image.addresses
        self.symbols = {name: image.entries.get(value, value) for name, value in image.symbols.items()}
        self.thread_template = image.thread_template
        self.constructors, self.destructors = image.constructors, image.destructors
        self.variables = [
            Region("", part.start, image.bytes_at(part))
            for part in image.writable
            if not any(place in part for place in image.unpatched)
        ]
        self._footprints = functools.cache(functools.partial(Footprints, image))
        self._helpers = [name for name in self.externals.values() if name in self.isa.helpers]
        self._libatomic_calls = list(filter(is_libatomic, self.externals.values()))
        self._sorted_edges = sorted({*image.edges, image.addresses.stop})
        self._sorted_names = sorted(image.names)
        self._instructions: dict[int, Instruction] = {}
        self._detours: dict[int, Instruction] = {}
        self._with_libraries: dict[tuple[Code | None, ...], Binary] = {}

    def redirected(self, routes: Mapping[str, str]) -> "Binary":
        """As if linked with each of these undefined symbols as another name for a function. It is cheap."""
        used = routes.keys() & self.symbols.keys()
        return self._detoured([self._jump(name, routes[name], self) for name in used])

    @property
    def locks_suffice(self) -> bool:
        """libatomic has no __sync routine, and its locks would not keep out one that is built in."""
        return not any(name.startswith("__sync_") for name in self._libatomic_calls)

    def with_libraries(self, processor: Processor) -> "Binary":
        """With the libraries' code for the atomic operations that it calls. Without such calls, itself."""
        helpers, calls = self._helpers, self._libatomic_calls
        if self.libraries or not (helpers or calls):
            return self
        runtime, libatomic = key = (
            processor.runtime() if helpers else None,
            processor.libatomic() if calls and self.locks_suffice else None,
        )
        if not runtime and not libatomic:
            return self
        if key not in self._with_libraries:
            jumps = [
                self._jump(name, name, library)
                for library, names in ((runtime, helpers), (libatomic, calls))
                for name in names
                if library and name in library.symbols
            ]
            linked = self._with_libraries[key] = self._detoured(jumps)
            linked.libraries = tuple(filter(None, key))
            linked.feature_flags = runtime.feature_flags if runtime else {}
        return self._with_libraries[key]

    def runs_as(self, other: Code, addresses: Set[int]) -> bool:
        return (
            isinstance(other, Binary)
            and (self.image, self.libraries) == (other.image, other.libraries)
            and all(
                self._detours.get(at) == other._detours.get(at) for at in addresses & self.externals.keys()
            )
        )

    def provider(self, name: str) -> Code | None:
        """The library whose code is run for an undefined symbol."""
        jump = self._detours.get(self.symbols.get(name, 0))
        return self._library_at(jump.meaning.target or 0) if jump else None

    def footprint(self, function: str) -> Footprint:
        return self._footprints().of(function, self.extent(self.symbols[function]) or range(0))

    def _jump(self, name: str, other_name: str, code: Code) -> Instruction:
        target = code.symbols[other_name]
        jump = Meaning(_enter, (name, target, code.addresses.start), False, target)
        return Instruction(self.symbols[name], STUB_BYTES, f"(to {other_name})", jump)

    def _detoured(self, jumps: list[Instruction]) -> "Binary":
        other = copy.copy(self)
        other._functions, other._jumps, other._with_libraries = {}, {}, {}
        other._detours = self._detours | {jump.address: jump for jump in jumps}
        return other

    def _library_at(self, address: int) -> Code | None:
        for library in self.libraries:
            if address in library.addresses:
                return library
        return None

    def fetch(self, address: int) -> Instruction:
        if found := self._detours.get(address) or self._instructions.get(address):
            return found
        if library := self._library_at(address):
            return library.fetch(address)
        for each in self._decode(address):
            self._instructions[each.address] = each
        return self._instructions[address]

    def _decode(self, address: int) -> Iterable[Instruction]:
        """The instruction at the address, and perhaps some that follow."""
        if name := self.externals.get(address):
            return [Instruction(address, STUB_BYTES, name, routine(self.arch, name))]
        image, extent = self.image, self.extent(address)
        code = image.bytes_at(range(address, min(address + _WINDOW, extent.stop))) if extent else b""
        found = list(self.isa.decode(code, address, image.mode_at(address))) if code else []
        if not found:
            undecoded = refusal("undecoded instruction", Cause.UNDECODED)
            return [Instruction(address, 4, f"bytes {code[:4].hex(' ')}", undecoded)]
        for index, each in enumerate(found if image.unpatched else ()):
            if trouble := image.trouble(each.address, each.size):
                found[index] = each._replace(meaning=refusal(trouble))
        return found

    def describe(self, address: int) -> str:
        if library := self._library_at(address):
            return library.describe(address)
        if address in self.externals:
            return "its entry"
        index = bisect_right(self._sorted_names, address) - 1
        if index < 0:
            return f"{address:#x}"
        start = self._sorted_names[index]
        return f"{self.image.names[start]}+{address - start:#x}"

    def constant(self, address: int, size: int) -> int | None:
        if library := self._library_at(address):
            return library.constant(address, size)
        if not self.addresses.start <= address <= self.addresses.stop - size:
            return None
        if self.image.trouble(address, size):
            return None
        return int.from_bytes(self.image.bytes_at(range(address, address + size)), self.layout.byte_order)

    def extent(self, address: int) -> range | None:
        if library := self._library_at(address):
            return library.extent(address)
        edges = self._sorted_edges
        index = bisect_right(edges, address)
        if not 0 < index < len(edges):
            return None
        return self.image.narrowed(range(edges[index - 1], edges[index]), address)


def _enter(cpu: Executor, name: str, target: int, table: int) -> None:
    pin_object(cpu, name)
    cpu.prepare_call(target, table)
    cpu.jump(target)
