"""The machine code that compilers made of a source, and the states that it may end in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from c4py.filing.source import Source
from harness.check.builds import Mix
from harness.gaps import sort_out
from harness.observation import Case
from litmus.condition import State, sorted_states
from litmus.errors import InputError
from litmus.oracle import Outcomes
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.processor import Processor
from targets.code.program import MachineProgram
from targets.code.promises import processor_of
from targets.compilers.compiler import Compiler

#: Of CPU time for one exploration. A reduced test takes a hundredth of it.
SECONDS = 2.0


@dataclass(frozen=True)
class Translation:
    case: Case
    source: Source
    binaries: tuple[Binary, ...]  # one for each thread
    processor: Processor

    @cached_property
    def program(self) -> MachineProgram:
        source = self.source
        return compiled_program(
            source.test, source.emitted, source.prefix, self.binaries, self.processor, calls=source.calls
        )

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.program.outcomes(seconds=SECONDS)

    @cached_property
    def wrong_states(self) -> list[State]:
        return sorted_states(sort_out(self.case, self.outcomes.states, self.binaries[0].arch).faults)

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

    def with_thread_of(self, other: "Translation", thread: int) -> "Translation":
        binaries = (*self.binaries[:thread], other.binaries[thread], *self.binaries[thread + 1 :])
        return replace(self, binaries=binaries)


def translation_of(
    case: Case, source: Source, compilers: Sequence[Compiler], objects: Sequence[bytes], mix: Mix
) -> Translation:
    """Each compiler made the object of its number. Raises ``InputError`` for one of another architecture."""
    arch = compilers[0].arch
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
    return Translation(case, source, binaries, processor_of([compilers[number] for number in mix.compilers]))
