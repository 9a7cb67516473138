"""The static libraries in which a compiler keeps atomic operations, as code that a test may call."""

from collections.abc import Iterator
from contextlib import suppress

from litmus.types import integer
from litmus.unknown import TooLarge
from targets.arch import arch_of_object
from targets.code.binary import Binary
from targets.code.cpu import Interpreter
from targets.code.executor import Executor
from targets.code.image import STUB_BYTES
from targets.code.library import routine
from targets.code.passes import Thread
from targets.code.processor import Processor
from targets.code.program import MachineProgram, Observed
from targets.isa.base import Instruction, Meaning
from targets.isa.decoding import refusal
from targets.objects import read_object
from targets.objects.elf import archive_members
from targets.objects.file import UNDEFINED

_RUNTIME_BASE, _LIBATOMIC_BASE = 0x7000_0000, 0x7400_0000
#: It only sets the floating-point status, which no test reads.
_BY_CONTRACT = ("__atomic_feraiseexcept",)


def runtime_library(archive: bytes) -> Binary | None:
    """The atomic helpers in libgcc or compiler-rt, if it has any and they need nothing but their flags."""
    members = list(archive_members(archive))
    if not members or not (arch := arch_of_object(members[0])):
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
    library.variables = []
    return library


def atomic_library(archive: bytes) -> Binary | None:
    members = list(archive_members(archive))
    return _Libatomic(*members) if members else None


class _Libatomic(Binary):
    """An indirect function becomes a test of the processor, and a jump to what its resolver gives there."""

    is_libatomic = True

    def __init__(self, *objects: bytes) -> None:
        super().__init__(*objects, base=_LIBATOMIC_BASE)
        for name in _BY_CONTRACT:
            self.symbols.pop(name, None)

    def _decode(self, address: int) -> Iterator[Instruction]:
        if name := self.externals.get(address):
            yield Instruction(address, STUB_BYTES, name, routine(self.arch, name, in_library=True))
        elif address in self.image.resolvers:
            yield from self._dispatch(address)
        else:
            yield from super()._decode(address)

    def _dispatch(self, address: int) -> Iterator[Instruction]:
        choices: dict[int | None, frozenset[str]] = {}
        for features in (frozenset[str](), *self.isa.dispatch):
            choices.setdefault(self._resolve(self.image.resolvers[address], features), features)
        if None in choices:
            yield Instruction(address, 1, "(ifunc)", refusal("the library's choice of code is not known"))
            return
        for at, (target, features) in enumerate(reversed(choices.items()), address):
            assert target
            jump = Meaning(_jump_with, (features, target), bool(features), target)
            yield Instruction(at, 1, f"(ifunc to {self.image.names.get(target, hex(target))})", jump)

    def _resolve(self, resolver: int, features: frozenset[str]) -> int | None:
        def start(cpu: Interpreter) -> None:
            cpu.enter(resolver, ())
            self.isa.resolver_arguments(cpu, cpu.word(cpu.space.above_frame))

        size = self.layout.pointer_size
        result = Observed("code", 0, self.isa.convention.results[0], size, integer(8 * size, False))
        program = MachineProgram([Thread(self, resolver, start)], [], [result], Processor.having(features))
        with suppress(TooLarge):
            graph = program.unfold({})
            if not graph.cuts:
                pointer = graph.values.known.get(graph.outputs[0])
                return pointer and self.image.entries.get(pointer, pointer)
        return None


def _jump_with(cpu: Executor, features: frozenset[str], target: int) -> None:
    if cpu.detect(*features):
        cpu.jump(target)
