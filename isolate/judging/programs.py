"""Decide how a source file fails, and whether a variant of it fails in the same way."""

import hashlib
import re
from dataclasses import dataclass, field, replace

from isolate.failure import Failure, Kind, Outcome, Ruling
from isolate.judging.building import executable, unoptimised
from isolate.judging.sanitizers import same_result, undefined_behaviour
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.choose import machine_for
from targets.compilers.compile import Compiled, attempt, compile_source
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.link import LinkError
from targets.machines.machine import Machine
from targets.machines.process import Completed

ALIASING = "-fno-strict-aliasing hides the failure, so the program may break C's rule on aliasing"
_SHOWN = 2000
_KINDS = {Status.CRASH: Kind.CRASH, Status.TIMEOUT: Kind.HANG, Status.ERROR: Kind.REJECTED}
_REMARKS = re.compile(r"^(?:\S+: note: disable pass |BISECT: |\*\*\*dbgcnt: ).*\n?", re.MULTILINE)
#: The least limit of a run. The limit follows the right program's time, so a hang costs little.
_LEAST_RUN_SECONDS = 1.0


class UndefinedProgram(InputError):
    """No compiler is to blame for what it does."""


def refusal(compiler: Compiler, compiled: Compiled) -> InputError:
    cause = f"{compiler.text} refuses the file, but does not crash: {compiled.title}"
    return InputError(cause, line=compiled.error_line)


def failure_of(
    source: str,
    compiler: Compiler,
    good: Compiler | None = None,
    seconds: float = 10.0,
    rejected: bool = False,
    *,
    self_checking: bool = True,
    sanitize: bool = True,
) -> Failure | None:
    """None if the compiler does its job. A refusal is its fault only if ``rejected`` or ``good`` says so.

    A program is wrong if it behaves otherwise than under ``good``, or else under ``-O0``. If it fails there
    in the same way, ``self_checking`` takes it to be right only when it exits with 0. With ``sanitize``, a
    wrong program that the sanitizers object to raises ``UndefinedProgram``.
    """
    compiled = compile_source(compiler, source, seconds)
    if compiled.status is Status.TIMEOUT:
        compiled = compile_source(compiler, source, HANG_FACTOR * seconds)
        seconds = seconds if compiled.status is Status.TIMEOUT else HANG_FACTOR * seconds
    accepted = good and attempt(good, source, HANG_FACTOR * seconds).status is Status.OK
    if compiled.status is Status.ERROR and not (rejected or accepted):
        raise refusal(compiler, compiled)
    if compiled.status is not Status.OK:
        return Failure(
            source, compiler, _KINDS[compiled.status], _Compiles(_symptom(compiled), seconds), seconds
        )
    has_main = b"@main(" in compiled.output if compiler.emits_ir else b"main\0" in compiled.output
    if not has_main and not any(word.startswith("-flto") for word in compiler.command):
        return None
    failure = _miscompile(source, compiler, good, seconds, self_checking, sanitize)
    if failure and sanitize:
        _require_defined(source, good or compiler, seconds)
    return failure


def exits_with_zero(source: str, compiler: Compiler, seconds: float) -> bool:
    try:
        done = Runner(machine_for(compiler), seconds, seconds).run(compiler, source)
    except EnvironmentFailure:
        return False
    return isinstance(done, Completed) and done.ok


def _require_defined(source: str, compiler: Compiler, seconds: float) -> None:
    if objection := undefined_behaviour(source, compiler, seconds):
        raise UndefinedProgram(
            f"the program has undefined behaviour, so no compiler is to blame: {objection}"
        )


def _miscompile(
    source: str,
    compiler: Compiler,
    good: Compiler | None,
    seconds: float,
    self_checking: bool,
    sanitize: bool,
) -> Failure | None:
    runner = Runner(machine_for(compiler), seconds, seconds)
    reference = good or unoptimised(compiler)
    right = runner.run(reference, source)
    how = right if isinstance(right, str) else f"it ends with {right.ending}"
    ended = isinstance(right, Completed) and right.status is not None
    if good and not ended:
        raise InputError(f"the program does not work under {good.text} either: {how}")
    seen = runner.run(compiler, source)
    if isinstance(seen, str):
        raise InputError(f"the file compiles, but cannot be run: {seen}")
    if isinstance(right, Completed) and right.timed_out and seen.timed_out:
        raise InputError(f"the program does not end in {seconds:g} s under {reference.text} either")
    comparable = False
    if isinstance(right, Completed) and ended:
        if right.stdout != seen.stdout and _repeat_differs(runner, reference, source, right):
            raise InputError("the program prints something else on each run, so it cannot be compared")
        comparable = bool(good) or right.ok or not same_result(right, seen)
        if seen.timed_out and right.seconds * HANG_FACTOR > seconds:
            raise InputError(f"the program needs too much of the limit of {seconds:g} s to call it a hang")
        runner = replace(
            runner, run_seconds=min(seconds, max(_LEAST_RUN_SECONDS, HANG_FACTOR * right.seconds))
        )
    if not comparable and (seen.ok or not self_checking):
        if sanitize:
            _require_defined(source, compiler, seconds)
        cause = f"the program fails under {reference.text} ({how}), so there is no result to compare with"
        raise EnvironmentFailure(f"{cause}; name a command under which it is right with --good")
    judge = _Runs(runner, reference if comparable else None, source, seen.timed_out)
    ruling = judge(compiler, source)
    if ruling.outcome is Outcome.UNKNOWN:
        raise EnvironmentFailure(f"the program could not be judged: {ruling.output}")
    failing = ruling.outcome is Outcome.FAIL
    return Failure(source, compiler, Kind.WRONG_CODE, judge, seconds) if failing else None


def _repeat_differs(runner: "Runner", compiler: Compiler, source: str, first: Completed) -> bool:
    again = replace(runner, seen={}).run(compiler, source)
    return isinstance(again, str) or not same_result(first, again)


def _symptom(compiled: Compiled) -> tuple[Status, str]:
    """Only some builds of a compiler can name the frames of a crash."""
    return compiled.status, re.sub(r" in [\w:~]+(?: < [\w:~]+)?(?= during |$)", "", compiled.title)


def _compile(compiler: Compiler, source: str, seconds: float) -> Compiled:
    """Trouble that one odd configuration brings, such as running out of memory, ends only that try."""
    try:
        compiled = attempt(compiler, source, seconds, keep_ir=True)
    except EnvironmentFailure as error:
        return Compiled(Status.UNKNOWN, b"", str(error), str(error), 0.0)
    return replace(compiled, messages=_REMARKS.sub("", compiled.messages))


@dataclass(frozen=True)
class _Compiles:
    symptom: tuple[Status, str]
    seconds: float

    def __call__(self, compiler: Compiler, source: str) -> Ruling:
        compiled = _compile(compiler, source, self.seconds)
        if compiled.status is Status.OK:
            return Ruling(Outcome.PASS, "it compiles")
        outcome = Outcome.FAIL if _symptom(compiled) == self.symptom else Outcome.UNKNOWN
        return Ruling(outcome, compiled.messages or compiled.title)


@dataclass(frozen=True)
class Runner:
    """Most flags do not change the code, and the same code is run only once."""

    machine: Machine
    compile_seconds: float
    run_seconds: float
    seen: dict[bytes, Completed | str] = field(default_factory=dict)

    def run(self, compiler: Compiler, source: str) -> Completed | str:
        """A text says why the program could not be run."""
        compiled = _compile(compiler, source, self.compile_seconds)
        return self.run_output(compiler, compiled.output) if compiled.status is Status.OK else compiled.title

    def run_output(self, compiler: Compiler, output: bytes) -> Completed | str:
        key = hashlib.sha256(output).digest()
        if key not in self.seen:
            try:
                program = executable(compiler, output, self.machine)
                done = self.machine.run(["./test"], b"", self.run_seconds, {"test": program})
                self.seen[key] = f"it was ended by {done.ending}" if done.killed_from_outside else done
            except LinkError as error:
                self.seen[key] = str(error)
        return self.seen[key]


@dataclass(frozen=True)
class _Runs:
    runner: Runner
    reference: Compiler | None
    original: str
    hangs: bool
    expected: dict[str, Completed | str] = field(default_factory=dict)

    def __call__(self, compiler: Compiler, source: str) -> Ruling:
        seen = self.runner.run(compiler, source)
        if isinstance(seen, str):
            return Ruling(Outcome.UNKNOWN, seen)
        said = f"the program ends with {seen.ending}\n{seen.messages[:_SHOWN]}".strip()
        if seen.timed_out and not self.hangs:
            return Ruling(Outcome.UNKNOWN, said)
        if not self.reference:
            # Another program may be meant to fail its own check.
            wrong = Outcome.FAIL if source == self.original else Outcome.UNKNOWN
            return Ruling(Outcome.PASS if seen.ok else wrong, said)
        if source not in self.expected:
            self.expected[source] = self.runner.run(self.reference, source)
        right = self.expected[source]
        if isinstance(right, str) or right.status is None:
            return Ruling(Outcome.UNKNOWN, f"the program does not work under {self.reference.text}")
        return Ruling(Outcome.PASS if same_result(right, seen) else Outcome.FAIL, said)
