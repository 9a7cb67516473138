"""Find the first bad compiler of a list. A suspect is one of them, with the input that it may fail on."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from c4py.finding.finding import Finding
from c4py.triage.retrial import observe_again, retrial_of
from c4py.triage.user_files import compile_input
from harness.language import in_language
from harness.observation import Effort, Verdict
from harness.programs.program import WholeProgram
from harness.stress.pieces import source_of
from isolate.failure import Failure, Kind, Outcome
from isolate.inputs.source_files import Input, SourceFile
from isolate.judging.building import unoptimised
from isolate.judging.programs import UndefinedProgram, exits_with_zero, failure_of
from isolate.passes.blame import BisectState
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import compile_source
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status

#: A list of releases may hold a fix as well as the fault, so a short one is tried whole.
_TRIED_WHOLE = 8
#: The failures that need no run. A refusal is not one of them.
IN_COMPILING = (Verdict.COMPILER_CRASH, Verdict.COMPILER_TIMEOUT)


def first_bad(count: int, ask: Callable[[int], BisectState]) -> int | None:
    """The first position that is bad. A long list that ends badly is taken to turn bad once."""
    ask = functools.cache(ask)
    left = list(range(count))
    if count <= _TRIED_WHOLE:
        return min((at for at in left if ask(at) is BisectState.BAD), default=None)
    if ask(left[-1]) is not BisectState.BAD:
        return next((at for at in left if ask(at) is BisectState.BAD), None)
    while len(left) > 1:
        middle = (len(left) - 1) // 2
        match ask(left[middle]):
            case BisectState.BAD:
                left = left[: middle + 1]
            case BisectState.GOOD:
                left = left[middle + 1 :]
            case BisectState.UNKNOWN:
                del left[middle]
    return left[0]


@dataclass(frozen=True)
class Result:
    answer: BisectState
    verdict: str
    reason: str = ""  # why the answer is unknown
    title: str = ""  # of a crash


class Suspect(Protocol):
    @property
    def compiler(self) -> Compiler: ...

    @property
    def source(self) -> str: ...

    def result(self) -> Result: ...

    def answer_with(self, flags: Sequence[str]) -> BisectState:
        """With more flags, for a compiler whose result was bad."""


class FindingSuspect:
    _seeds = itertools.count()

    def __init__(self, finding: Finding, cc: str, effort: Effort) -> None:
        self._retrial, self._effort = retrial_of(finding, cc), effort
        self._finding = self._retrial.finding
        self._bench = self._finding.bench()
        self.compiler = self._bench.compiler
        if isinstance(test := finding.case.test, WholeProgram):
            build = self._bench.build(test)
            self.compiler, self.source = build.compiler, build.input
        else:
            self.source = source_of(in_language(test, self._bench.language))

    def result(self) -> Result:
        seen = self._retrial.observe(replace(self._effort, seed=next(self._seeds)))
        if seen.forbidden and not seen.iterations and self._bench.target.runs:
            self._bench = self._bench.reader()  # runs do not show it here
        return _result(seen.verdict, [self._finding.kind], seen.title or seen.message)

    def answer_with(self, flags: Sequence[str]) -> BisectState:
        bench = self._bench.with_flags([*self._bench.flags, *flags])
        seen = observe_again(self._finding, bench, replace(self._effort, seed=next(self._seeds)))
        return _result(seen.verdict, [self._finding.kind]).answer


class _CrashSuspect:
    def __init__(self, given: Input, seconds: float) -> None:
        self.compiler, self._given, self._seconds = given.in_place, given, seconds
        self.source = ""
        self._result: Result | None = None

    def result(self) -> Result:
        if not self._result:
            self.source, compiled = compile_input(self._given, self._seconds)
            self._result = _compile_result(compiled.status, compiled.title)
        return self._result

    def answer_with(self, flags: Sequence[str]) -> BisectState:
        compiled = compile_source(self.compiler.with_flags(flags), self.source, HANG_FACTOR * self._seconds)
        return _compile_result(compiled.status).answer


class _ProgramSuspect:
    def __init__(self, source: str, compiler: Compiler, reference: Compiler | None, seconds: float) -> None:
        self.compiler, self.source, self._reference, self._seconds = compiler, source, reference, seconds
        self._failure: Failure | None = None

    def result(self) -> Result:
        try:
            self._failure = failure_of(
                self.source, self.compiler, self._reference, self._seconds, self_checking=False
            )
        except UndefinedProgram:
            raise
        except (EnvironmentFailure, InputError) as error:
            return Result(BisectState.UNKNOWN, Verdict.UNKNOWN, str(error))
        if not self._failure:
            return Result(BisectState.GOOD, Verdict.OK)
        if self._failure.kind is Kind.REJECTED:
            return Result(BisectState.UNKNOWN, Verdict.COMPILE_ERROR, "it refuses the file")
        return Result(BisectState.BAD, self._failure.kind)

    def answer_with(self, flags: Sequence[str]) -> BisectState:
        assert self._failure
        answers = {
            Outcome.PASS: BisectState.GOOD,
            Outcome.FAIL: BisectState.BAD,
            Outcome.UNKNOWN: BisectState.UNKNOWN,
        }
        return answers[self._failure.ask(flags).outcome]


def file_suspects(
    file: SourceFile, commands: Sequence[str | None], good: str | None, seconds: float, crashes: bool
) -> Sequence[Suspect]:
    """If a compiler crashes or hangs on the file, that is the failure. Otherwise the program is run.

    That of a crash report never is, nor one on which it is known that another compiler ``crashes``.
    """
    inputs = [file.given_to(cc) for cc in commands]
    crashing = [_CrashSuspect(each, seconds) for each in inputs]
    if (
        crashes
        or file.recorded
        or any(each.result().answer is BisectState.BAD for each in reversed(crashing))
    ):
        return crashing
    if good:
        reference = file.given_to(good).in_place
        return [_ProgramSuspect(each.source, each.in_place, reference, seconds) for each in inputs]
    # One reference for all of an architecture also catches a compiler that is wrong at every level.
    references: dict[str, Compiler] = {}
    for each in inputs:
        compiler = unoptimised(each.in_place)
        if compiler.arch.name not in references and exits_with_zero(each.source, compiler, seconds):
            references[compiler.arch.name] = compiler
    return [
        _ProgramSuspect(each.source, each.in_place, references.get(each.compiler.arch.name), seconds)
        for each in inputs
    ]


def _compile_result(status: Status, reason: str = "") -> Result:
    return _result(Verdict(status), IN_COMPILING, reason)


def _result(verdict: Verdict, bad: Sequence[Verdict], reason: str = "") -> Result:
    if verdict is Verdict.OK:
        return Result(BisectState.GOOD, verdict)
    if verdict in bad:
        return Result(
            BisectState.BAD, verdict.plain, title=reason if verdict is Verdict.COMPILER_CRASH else ""
        )
    return Result(BisectState.UNKNOWN, verdict.plain, reason.strip().partition("\n")[0])
