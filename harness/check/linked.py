"""The machine code of one mix, and all that its states depend on."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from litmus.emit import Emitted
from litmus.test import Test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program, setting_of, symbol_of
from targets.code.footprint import Footprint
from targets.code.processor import Processor
from targets.code.program import MachineProgram


@dataclass(frozen=True)
class Linked:
    """Its methods raise ``InputError`` where the compiler left no code, as with ``-flto``."""

    test: Test
    emitted: Emitted
    prefix: str
    #: One for each thread, with the libraries that it calls.
    binaries: Sequence[Binary]
    processor: Processor
    #: The functions that stand for the threads' operations, less the prefix.
    operations: Sequence[str]
    #: See ``compiled_program``.
    borrowed: Mapping[str, str]

    def program(self, promises: Callable[[str], bool | None] | None = None) -> MachineProgram:
        processor = replace(self.processor, promises=promises) if promises else self.processor
        return compiled_program(
            self.test, self.emitted, self.prefix, self.binaries, processor, borrowed=self.borrowed
        )

    @property
    def calls_libatomic(self) -> bool:
        """Whether the object files do, in this test or another, and the library's own code is there."""
        return any(library.is_libatomic for binary in self.binaries for library in binary.libraries)

    @cached_property
    def _footprints(self) -> list[tuple[Binary, Footprint]]:
        """Of each thread, then of the function that ends the test, and then of each operation."""
        functions = [(binary, f"P{number}") for number, binary in enumerate(self.binaries)]
        others = ["end"] if self.emitted.ends else []
        functions += [(self.binaries[0], name) for name in (*others, *self.operations)]
        return [
            (binary, binary.footprint(symbol_of(self.test, binary, self.prefix, name, self.borrowed)))
            for binary, name in functions
        ]

    @cached_property
    def digest(self) -> str:
        """Of the code and its data, wherever they stand in a batch."""
        return hashlib.blake2b(
            b"".join(each.digest for _, each in self._footprints), digest_size=12
        ).hexdigest()

    @property
    def key(self) -> Hashable:
        """All but the processor's features."""
        first, footprints = self.binaries[0], self._footprints
        has_data = any(len(each.objects) > 1 or each.unnamed for _, each in footprints)
        return (
            self.digest,
            setting_of(self.test, self.emitted),
            first.arch,
            tuple((binary.elf_flags, binary.constructs) for binary in self.binaries),
            tuple(binary.provider(name) for binary, each in footprints for name in each.externals),
            has_data and tuple(map(self.binaries.index, self.binaries)),
        )

    def covers(self, program: MachineProgram) -> bool:
        """Whether all that was explored lies within what the digest covers."""
        footprints = self._footprints
        operations = [each for _, each in footprints[len(footprints) - len(self.operations) :]]
        for (binary, own), visited in zip(footprints, program.visited, strict=False):
            outside = [at for at in visited if at in binary.addresses and at not in binary.externals]
            for extent in (extent for each in (own, *operations) for extent in reversed(each.objects)):
                outside = outside and [at for at in outside if at not in extent]
            if outside:
                return False
        return all(
            code.image.is_made_by_linker(address)
            or any(binary is code and each.has_data(address, size) for binary, each in footprints)
            for code, address, size in program.data_used
            if isinstance(code, Binary)
        )
