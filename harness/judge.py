"""The checks that stand between a failure and a finding."""

import functools
from dataclasses import replace

from harness.bench import Bench
from harness.language import common_language, in_language
from harness.observation import Case, Observation, Verdict
from harness.programs.program import WholeProgram
from harness.stress.pieces import source_of
from litmus.cat import Model
from litmus.errors import InputError
from litmus.explain.gaps import follows_orders
from litmus.oracle import outcomes
from litmus.test import Test
from litmus.unknown import Cause, Unknown
from targets.compilers.compile import attempt, compile_source, passes_front_end
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.dialect import is_dialect_flag
from targets.compilers.discover import find_compilers, find_cxx_compilers
from targets.compilers.options import program_and_options, words_of
from targets.machines.machine import Machine

#: Flags by which a user asks a compiler to refuse more, or to read another language.
_DIALECT_FLAGS = ("-W", "-w", "-std=", "-pedantic", "-ansi", "-D", "-U")
#: And those by which a C++ compiler is given its library.
_LIBRARY_FLAGS = ("-stdlib", "-nostdinc", "-isystem", "-I", "--gcc-", "--sysroot")
_NOT_WARNINGS = ("-Wa,", "-Wl,", "-Wp,")


class TransformFault(Exception):
    """A grown test does what its original cannot. The fault is ours, not the compiler's."""


def case_of(test: Test, model: Model, seconds: float = 10.0) -> Case | Observation:
    """The test with its allowed states, or the verdict on a test that cannot be judged."""
    found = outcomes(test, model, seconds)
    if found.racy:
        return Observation(Verdict.RACY, message="the test has a data race, so any outcome is allowed")
    if found.unknown:
        return Observation(Verdict.UNKNOWN).undecided(found.unknown)
    return Case(test, found.states, found.waits, follows_orders(model), model.file)


def confirm_grown(
    case: Case, seen: Observation, model: Model, seconds: float = 10.0
) -> tuple[Case, Observation]:
    """Ask the oracle about a grown test itself, which was so far held to its original's states."""
    try:
        found = outcomes(case.test, model, seconds)
    except InputError as error:
        return case, _unconfirmed(seen, f"the oracle cannot read the grown test ({error.cause})")
    if found.racy:
        raise TransformFault("the grown test has a data race")
    if not found.states <= case.allowed:
        raise TransformFault("the grown test allows a state that its original forbids")
    if found.unknown and not seen.verdict.at_compile_time:
        return case, _unconfirmed(seen, f"the oracle cannot decide the grown test ({found.unknown.gist})")
    return replace(case, waits=case.waits or found.waits), seen


def confirm(case: Case, seen: Observation, bench: Bench) -> Observation:
    """``seen``, or ``unknown`` where the test itself may be to blame. Raises ``InputError`` for invalid C."""
    if isinstance(case.test, WholeProgram):  # its bench has done so
        return seen
    if seen.verdict is Verdict.RUN_TIMEOUT and case.waits:
        return _unconfirmed(seen, "a thread of the test may wait for ever by itself")
    if seen.verdict is Verdict.COMPILE_ERROR and not _is_valid(case.test, bench):
        cause = seen.title or seen.message.strip()
        raise InputError(
            f"{bench.base.text} takes this for invalid C, and no other compiler disagrees: {cause}"
        )
    return seen


def unless_one_core(case: Case, seen: Observation, machine: Machine) -> Observation:
    """For ``c4py run``, whose ``ok`` must mean that a missing fence had a chance to show.

    An emulator never gives one that chance, and is chosen to find wrong values, so there ``ok`` stands.
    """
    facts = machine.facts()
    if seen.verdict is not Verdict.OK or len(case.test.threads) < 2 or facts.parallel or facts.emulated:
        return seen
    reason = f"no state was forbidden, but {machine.name} has one core, so no threads ran at once"
    return seen.undecided(Unknown(Cause.MACHINE, reason))


def _is_valid(test: Test, bench: Bench) -> bool:
    """Whether a compiler that refused the test should have taken it.

    Families differ in the extensions that they take (Clang refuses ``__sync`` on ``_Atomic``), so only a
    compiler's own kin can contradict it, or else the agreement of two other families.
    """
    if bench.base.reads_ir:  # Clang took it
        return True
    # A standard or a library that was drawn decides what is valid, as one of the user's own does.
    suspect = bench.base.with_flags(filter(is_dialect_flag, bench.flags))
    source = source_of(in_language(test, common_language([suspect])))
    shared = _DIALECT_FLAGS + (_LIBRARY_FLAGS if suspect.cxx else ())
    _, options = program_and_options(suspect.command)
    dialect = words_of(o for o in options if o[0].startswith(shared) and not o[0].startswith(_NOT_WARNINGS))

    def accepts(compiler: Compiler) -> bool:
        if compiler.cxx:  # it may lack this library, or this standard
            return attempt(compiler, source, bench.target.compile_seconds).status is Status.OK
        return compile_source(compiler, source, bench.target.compile_seconds).status is Status.OK

    if suspect != bench.compiler and accepts(suspect):
        return not any(word.startswith("-Werror") for word in dialect)  # an added flag may only add a warning
    if not suspect.has_row:  # it has no peers, but its back end must take what its front end does
        return passes_front_end(bench.compiler, source, bench.target.compile_seconds)
    peers = [peer for peer in _compilers_at(suspect.host, suspect.cxx) if peer.arch == suspect.arch]
    if kin := [peer for peer in peers if peer.family.name == suspect.family.name]:
        # Another release may have other warnings and extensions, so it counts only if this one is absent.
        if same_release := [peer for peer in kin if peer.version == suspect.version]:
            return any(accepts(peer.with_flags(dialect)) for peer in same_release)
        return all(accepts(peer.with_flags(dialect)) for peer in kin)
    others = {peer.family.name: peer for peer in peers}
    return len(others) > 1 and all(accepts(peer.with_flags(dialect)) for peer in others.values())


@functools.cache
def _compilers_at(host: Machine, cxx: bool) -> list[Compiler]:
    return find_cxx_compilers(host) if cxx else find_compilers(host)


def _unconfirmed(seen: Observation, reason: str) -> Observation:
    return seen.undecided(Unknown(Cause.UNCONFIRMED, reason, context=f"{seen.verdict} was seen, but "))
