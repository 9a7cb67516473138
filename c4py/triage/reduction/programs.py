"""Reduce a whole program that fails, as text. The explorer judges each candidate's source and code anew."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from c4py.finding.finding import Finding
from c4py.triage.reduction.sources import reduce_source
from c4py.triage.reduction.trial import hurried, stepping_back
from harness.bench import Bench
from harness.observation import Observation, Verdict
from harness.programs.build import Build, build_of
from harness.programs.program import IR, WholeProgram, is_failure, program_of
from harness.programs.reference import warnings_of
from harness.programs.search import DEFAULT_SECONDS, Search
from harness.programs.text import without_line_directives
from harness.programs.verdicts import check, compile_failure
from harness.stages.litmus_tests import stage_of
from litmus.errors import InputError
from litmus.test import Test
from targets.compilers.acceptance import refuses
from targets.compilers.options import Option, options_of, words_of
from targets.machines import cores
from transforms.shrink import sublists

#: A candidate that takes this many times as long as the whole program has lost a loop's bound.
_SLACK, _SHORTEST = 3, 1.0


def reduce_program(
    failure: Finding, bench: Bench, deadline: float, on_smaller: Callable[[Test], None]
) -> Finding | None:
    """The smallest that fails in the same way, with the fewest flags. None if the failure does not show."""
    program, started = bench.own(failure.case).test, time.thread_time()
    assert isinstance(program, WholeProgram)
    trial = _Trial(failure, program, bench)
    if not trial.shows(program.source):
        return None
    trial.seconds = max(_SHORTEST, _SLACK * (time.thread_time() - started))
    # The lines of the result are its own, and no longer those of the user's files.
    start = program.source if program.suffix == IR else without_line_directives(program.source)
    trial.drop_flags(start, deadline)
    shrunk = reduce_source(
        start,
        program.file_name,
        trial.is_interesting,
        deadline,
        on_smaller=lambda source: on_smaller(trial.program(source)),
    )
    trial.seconds = DEFAULT_SECONDS
    for back, source in stepping_back([*dict.fromkeys([program.source, start]), *shrunk.history]):
        if seen := trial.shows(source):
            case = trial.bench.own(replace(failure.case, test=trial.program(source)))
            found = replace(failure, case=case, seen=seen, flags=trial.bench.flags)
            return replace(
                found, reduced=shrunk.finished and not back, stage=stage_of(case, seen, trial.bench)
            )
    return failure


class _Trial:
    def __init__(self, failure: Finding, original: WholeProgram, bench: Bench) -> None:
        self._failure, self._original, self.bench = failure, original, bench
        self.seconds = DEFAULT_SECONDS
        self._warnings = self._warnings_of(original.source)

    def program(self, source: str) -> WholeProgram:
        return program_of(self._original.name, source, self._original.suffix)

    def drop_flags(self, source: str, deadline: float) -> None:
        def fails(options: Sequence[Option]) -> bool:
            bench = self.bench.with_flags(words_of(options))
            return time.time() < deadline and not refuses(bench.compiler) and bool(self.shows(source, bench))

        for options in sublists(options_of(self.bench.flags), lambda choices: list(map(fails, choices))):
            self.bench = self.bench.with_flags(words_of(options))

    def is_interesting(self, source: str) -> bool:
        """The explorer does not see every kind of undefined behaviour, so no new warning may come."""
        cores.give_way()
        warnings = self._warnings_of(source)
        return warnings <= self._warnings and bool(self.shows(source))

    def shows(self, source: str, bench: Bench | None = None) -> Observation | None:
        found, build = self._failure.seen, self._build(source, bench or self.bench)
        with suppress(InputError):
            if found.verdict.at_compile_time:
                failed = compile_failure(build)
                same = failed and (failed.seen.verdict, failed.seen.title) == (found.verdict, found.title)
                return failed.seen if failed and same else None
            seen = check(build, Search(self._failure.model, self.seconds)).seen
            return seen if seen.verdict is Verdict.FORBIDDEN and _kinds(seen) & _kinds(found) else None
        return None

    def _build(self, source: str, bench: Bench) -> Build:
        limit = bench.target.compile_seconds
        is_hurried = self._failure.kind is Verdict.COMPILER_TIMEOUT and self.seconds < DEFAULT_SECONDS
        return build_of(self.program(source), bench.compiler, hurried(limit) if is_hurried else limit)

    def _warnings_of(self, source: str) -> frozenset[str]:
        if self._failure.kind.at_compile_time or self._original.suffix == IR:
            return frozenset()
        build = self._build(source, self.bench)
        return warnings_of(build.program, build.compiler)


def _kinds(seen: Observation) -> set[object]:
    """Each way of failing is one, and all wrong results are another."""
    return {state if is_failure(state) else None for state in seen.forbidden}
