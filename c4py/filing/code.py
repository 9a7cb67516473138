"""The machine code or the IR that compilers made of a source, and the states that it may end in."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from c4py.filing.patterns import Bounds, in_assembly, in_ir
from c4py.filing.source import Source
from c4py.filing.tables import IR_TABLE, Table, table_of
from harness.check.builds import Mix
from harness.check.ir import ir_code
from harness.check.listing import listing
from harness.gaps import sort_out
from harness.observation import Case
from litmus.condition import State, sorted_states
from litmus.errors import InputError
from litmus.oracle import Outcomes
from targets.arch import Arch
from targets.code.binary import Binary
from targets.code.compiled import compiled_program, program_of
from targets.code.processor import Processor
from targets.code.program import MachineProgram
from targets.code.promises import processor_of
from targets.compilers.compiler import Compiler
from targets.ir.program import IrProgram

#: Of CPU time for one exploration. A reduced test takes a hundredth of it.
SECONDS = 2.0
_IR_NOISE = re.compile(r";.*|, (align \d+|!.*)")


@dataclass(frozen=True)
class Translation(ABC):
    case: Case
    source: Source
    arch: Arch

    @property
    @abstractmethod
    def program(self) -> MachineProgram: ...

    @property
    @abstractmethod
    def table(self) -> Table: ...

    @abstractmethod
    def bounds(self, function: str) -> Bounds:
        """In the text that the compiler writes."""

    @abstractmethod
    def lines_of(self, function: str) -> list[str]:
        """Empty if it has no such function."""

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.program.outcomes(seconds=SECONDS)

    @cached_property
    def wrong_states(self) -> list[State]:
        return sorted_states(sort_out(self.case, self.outcomes.states, self.arch).faults)

    @property
    def fails(self) -> bool | None:
        """None if that cannot be told."""
        try:
            if self.wrong_states:
                return True
        except InputError:
            return None
        found = self.outcomes
        return False if found.states and found.states <= self.case.allowed and not found.unknown else None


@dataclass(frozen=True)
class MachineCode(Translation):
    binaries: tuple[Binary, ...]  # one for each thread
    processor: Processor

    @cached_property
    def program(self) -> MachineProgram:
        source = self.source
        return compiled_program(
            source.test, source.emitted, source.prefix, self.binaries, self.processor, calls=source.calls
        )

    @property
    def table(self) -> Table:
        return table_of(self.arch)

    def bounds(self, function: str) -> Bounds:
        return in_assembly(function, is_elf=not self.arch.system)

    def lines_of(self, function: str) -> list[str]:
        threads = self.source.threads
        binary = self.binaries[threads.index(function) if function in threads else 0]
        return listing(binary, binary.symbols[function]) if function in binary.symbols else []

    def with_thread_of(self, other: "MachineCode", thread: int) -> "MachineCode":
        binaries = (*self.binaries[:thread], other.binaries[thread], *self.binaries[thread + 1 :])
        return replace(self, binaries=binaries)


@dataclass(frozen=True)
class Ir(Translation):
    module: str
    compiler: Compiler

    @cached_property
    def program(self) -> MachineProgram:
        source, codes = self.source, [ir_code(self.module, self.compiler)] * len(self.source.threads)
        return program_of(IrProgram, source.test, source.emitted, source.prefix, codes, calls=source.calls)

    @property
    def table(self) -> Table:
        return IR_TABLE

    def bounds(self, function: str) -> Bounds:
        return in_ir(function)

    def lines_of(self, function: str) -> list[str]:
        lines = in_ir(function).within(self.module).splitlines()[1:-1]
        return [text for line in lines if (text := _IR_NOISE.sub("", line).strip())]


def translation_of(
    case: Case, source: Source, compilers: Sequence[Compiler], objects: Sequence[bytes], mix: Mix
) -> Translation:
    """Each compiler made the object of its number. Raises ``InputError`` for one of another architecture."""
    arch = compilers[0].arch
    if compilers[0].emits_ir:
        return Ir(case, source, arch, objects[0].decode(errors="replace"), compilers[0])
    if mix.operations:
        first = mix.threads[0]
        linked = Binary(objects[first], *objects[:first], *objects[first + 1 :], arch=arch)
        routes = {
            site.symbol: site.version(by) for site, by in zip(source.sites, mix.operations, strict=True)
        }
        binaries = (linked.redirected(routes),) * len(mix.threads)
    else:
        alone = [Binary(each, arch=arch) for each in objects]
        binaries = tuple(alone[number] for number in mix.threads)
    return MachineCode(
        case, source, arch, binaries, processor_of([compilers[number] for number in mix.compilers])
    )
