"""A failing litmus test as a failure for the engine, which knows only C sources and compiler commands."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

from harness.bench import Bench, open_bench
from harness.judge import case_of
from harness.language import in_language
from harness.observation import Case, Effort, Observation, Verdict
from harness.stages.litmus_tests import stage_of
from harness.stress.pieces import source_of
from harness.target import Target
from isolate.failure import Failure, Kind, Outcome, Ruling
from isolate.judging.programs import failure_of
from litmus.cat import load_model
from litmus.condition import sorted_states
from litmus.emit import emit, header_for
from litmus.errors import EnvironmentFailure, InputError
from litmus.logs import state_line
from litmus.test import Test
from targets.compilers.batch import unit_source
from targets.compilers.compiler import Compiler
from targets.machines import cores

_ORACLE_SECONDS, _CHECK_SECONDS = 2.0, 5.0


class LitmusTrial:
    """Judges a failing test and its variants, each by its own allowed states.

    ``case`` failed as ``seen`` says, under ``target`` with ``flags``. A run gets ``run_effort`` to show that.
    """

    def __init__(
        self,
        case: Case,
        seen: Observation,
        target: Target,
        flags: Sequence[str],
        model: str,
        run_effort: Effort,
    ) -> None:
        self.case, self.seen, self._model = case, seen, load_model(model)
        checking = target.runs and not seen.verdict.at_compile_time and _checking_bench(case, target, flags)
        self._bench = checking or open_bench(target).with_flags(flags)
        self.effort = run_effort if self._bench.target.runs else Effort(seconds=_CHECK_SECONDS)
        self._seeds = itertools.count(1)
        self._cases = {self._source_of(case.test): case}

    @property
    def by_chance(self) -> bool:
        return self._bench.target.runs and not self.seen.verdict.at_compile_time

    def failure(self) -> Failure | None:
        """None if it no longer shows."""
        compiler, verdict = self._bench.compiler, self.seen.verdict
        source, seconds = next(iter(self._cases)), self._bench.target.compile_seconds
        if verdict.at_compile_time:
            rejected = verdict is Verdict.COMPILE_ERROR
            failures = (failure_of(source, each, None, seconds, rejected) for each in self._bench.compilers)
            return next(filter(None, failures), None)
        ruling = self._judge(compiler, source)
        if ruling.outcome is Outcome.UNKNOWN:
            raise EnvironmentFailure(f"the test could not be judged: {ruling.output}")
        if ruling.outcome is not Outcome.FAIL:
            return None
        stage = functools.partial(stage_of, self.case, self.seen, self._bench)
        return Failure(source, compiler, Kind.WRONG_CODE, self._judge, seconds, stage)

    def admit(self, test: Test) -> str | None:
        """The source by which the judge knows a variant. None if the oracle does not vouch for it."""
        try:
            case = case_of(in_language(test, self._bench.language), self._model, _ORACLE_SECONDS)
            if not isinstance(case, Case) or not case.allowed or case.waits > self.case.waits:
                return None
            source = self._source_of(test)
        except InputError:
            return None
        self._cases.setdefault(source, case)
        return source

    def permitting(self, test: Test) -> str | None:
        """The source of a variant that has a race, or allows a state that the failing test forbids."""
        try:
            case = case_of(in_language(test, self._bench.language), self._model, _ORACLE_SECONDS)
            if isinstance(case, Case):
                excused = bool(case.allowed & self.seen.forbidden)
            else:
                excused = case.verdict is Verdict.RACY
            return self._source_of(test) if excused else None
        except InputError:
            return None

    def _source_of(self, test: Test) -> str:
        """Just as the method compiles it."""
        test = in_language(test, self._bench.language)
        if self._bench.target.runs:
            return source_of(test)
        return unit_source(header_for(test.language), [emit(test, "t0_").source])

    def _judge(self, compiler: Compiler, source: str) -> Ruling:
        cores.give_way()
        case, bench = self._cases[source], replace(self._bench, base=compiler, flags=())
        try:
            (seen,) = bench.observe([case], replace(self.effort, seed=next(self._seeds)))
        except (EnvironmentFailure, InputError) as error:  # one odd flag need not end the search
            return Ruling(Outcome.UNKNOWN, str(error))
        if seen.verdict is Verdict.OK:
            return Ruling(Outcome.PASS, "no forbidden state")
        alike = seen.verdict.failed and not seen.verdict.at_compile_time
        return Ruling(Outcome.FAIL if alike else Outcome.UNKNOWN, _said(case, seen))


def _checking_bench(case: Case, target: Target, flags: Sequence[str]) -> Bench | None:
    """``check`` is exact and quick, so it replaces runs whenever it shows the failure."""
    try:
        bench = open_bench(replace(target, method="check", machine="")).with_flags(flags)
        (seen,) = bench.observe([case], Effort(seconds=_CHECK_SECONDS))
    except (EnvironmentFailure, InputError):
        return None
    return bench if seen.forbidden else None


def _said(case: Case, seen: Observation) -> str:
    if not seen.forbidden:
        return f"{seen.verdict}: {seen.title or seen.message}"
    state = state_line(case.test.variables, sorted_states(seen.forbidden)[0])
    return f"the compiled code can end in {state}, which C's memory model forbids"
