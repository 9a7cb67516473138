"""Compiles a batch of tests with the compiler under test, and links them with the runtime."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.observation import Case, Observation
from harness.stress.digest import code_digests
from harness.stress.misrun import misrun
from harness.stress.pieces import Piece, piece_of, without_repeats
from harness.stress.runtime import CAPACITY, link_with_runtime
from harness.stress.shape import Shape
from litmus.emit import header_for
from litmus.unknown import Cause
from targets.compilers.batch import Batch, Unit, compile_batch, unit_source
from targets.compilers.compile import compile_source
from targets.compilers.compiler import TRIVIAL, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.dialect import language_of
from targets.compilers.link import LinkError
from targets.compilers.support import breaks_wide_atomics
from targets.machines.machine import Machine


@dataclass(frozen=True)
class BuiltTest:
    """Where a test's code is, or why it has none."""

    case: Case
    shape: Shape
    number: int  # in the executable's table
    executable: bytes = field(repr=False)  # one object for all the tests that share it
    digest: str  # of its machine code; empty where the compiler leaves that to the linker
    failure: Observation | None
    note: str  # of a failure that shows only with other tests, and so is no fault of this one


def build(cases: Sequence[Case], compiler: Compiler, machine: Machine, seconds: float) -> list[BuiltTest]:
    """One compile and one link, unless a test breaks either. ``seconds`` limits the compiler."""
    built = []
    for start in range(0, len(cases), CAPACITY):
        part = cases[start : start + CAPACITY]
        pieces = [piece_of(case.test, number, compiler.arch.layout) for number, case in enumerate(part)]
        built += _build(part, pieces, compiler, machine, seconds)
    return built


def _compile(pieces: Sequence[Piece], compiler: Compiler, seconds: float) -> Batch:
    header = header_for(language_of(compiler))
    if sources := without_repeats(pieces):
        compiled = compile_source(compiler, unit_source(header, sources), seconds)
        if compiled.status is Status.OK:
            return Batch((Unit(tuple(range(len(pieces))), compiled.output),), {}, ())
    # Each piece stands alone here, so that a failure can be pinned on it.
    return compile_batch(compiler, header, [piece.source for piece in pieces], seconds)


def _build(
    cases: Sequence[Case], pieces: Sequence[Piece], compiler: Compiler, machine: Machine, seconds: float
) -> list[BuiltTest]:
    batch = _compile(pieces, compiler, seconds)
    notes = {
        at: f"the compiler failed on a batch, but on no test of it alone: {joint.compiled.title}"
        for joint in batch.joint
        for at in joint.members
    }
    objects = [unit.code for unit in batch.units]
    executable, unlinked = b"", None
    try:
        if objects:
            _, executable = link_with_runtime(objects, compiler, machine)
    except LinkError as error:
        if len(pieces) > 1 and _links_anything(compiler, machine, seconds):
            middle = len(pieces) // 2
            first = _build(cases[:middle], pieces[:middle], compiler, machine, seconds)
            return first + _build(cases[middle:], pieces[middle:], compiler, machine, seconds)
        unlinked = Observation.unknown(Cause.MACHINE, str(error))
    digests = {prefix: digest for code in objects for prefix, digest in code_digests(code).items()}
    wrongly_run = misrun(objects, machine)
    built = []
    for at, piece in enumerate(pieces):
        failed = batch.failures.get(at)
        failure = Observation.of_compile(failed) if failed else unlinked
        if not failure and piece.shape.wide and breaks_wide_atomics(machine):
            failure = Observation.unknown(
                Cause.MACHINE, f"{machine.name} cannot run 128-bit atomics correctly"
            )
        if not failure and (instruction := wrongly_run.get(piece.prefix)):
            failure = Observation.unknown(Cause.MACHINE, f"{machine.name} may run {instruction} wrongly")
        digest, note = digests.get(piece.prefix, ""), notes.get(at, "")
        built.append(BuiltTest(cases[at], piece.shape, piece.number, executable, digest, failure, note))
    return built


def _links_anything(compiler: Compiler, machine: Machine, seconds: float) -> bool:
    """If not, its flags are to blame and no test is."""
    try:
        link_with_runtime([compile_source(compiler, TRIVIAL, seconds).output], compiler, machine)
    except LinkError:
        return False
    return True
