"""Ask whether changed forms of a failing test still fail."""

from collections.abc import Sequence
from dataclasses import replace

from c4py.finding.finding import Finding
from c4py.triage.causes.crashes import gist
from c4py.triage.retrial import effort_to_see
from harness.bench import Bench
from harness.judge import case_of
from harness.observation import Case, Effort, Observation, Verdict
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.test import Test
from transforms.shrink.patterns import Pattern
from transforms.shrink.workarounds import Workaround, worked_around

CHECKING = Effort(seconds=5.0)
_ORACLE_SECONDS = 2.0
_RUN_SECONDS = (0.1, 2.0)


def checker_of(bench: Bench) -> Bench:
    """In place of one that runs the code, where the target allows it. Its answers do not depend on chance."""
    return bench.reader() if bench.target.runs and bench.base.arch.checked else bench


def judged(test: Test, model: str) -> Case | None:
    """None if the test has a race or undefined behaviour, never ends, or is too much for the oracle."""
    try:
        case = case_of(test, load_model(model), _ORACLE_SECONDS)
    except InputError:
        return None
    return case if isinstance(case, Case) and case.allowed else None


def answer(seen: Observation, kind: Verdict, message: str) -> bool | None:
    """Whether it is such a failure. None if it is neither that nor a pass."""
    if seen.verdict is Verdict.OK:
        return False
    return (seen.verdict is kind and (not kind.at_compile_time or gist(seen.title) == message)) or None


class Probe:
    """It checks the machine code if that shows the failure, and otherwise looks as the failure was seen."""

    def __init__(self, failure: Finding, bench: Bench) -> None:
        if not failure.kind.at_compile_time and (checker := checker_of(bench)) is not bench:
            (seen,) = checker.observe([failure.case], CHECKING)
            if seen.verdict is Verdict.FORBIDDEN:
                failure, bench = replace(failure, seen=seen), checker
        self.failure, self.bench, self.test = failure, bench, failure.case.test
        self._effort = effort_to_see(failure, *_RUN_SECONDS) if bench.target.runs else CHECKING

    def fails(self, cases: Sequence[Case | None], bench: Bench | None = None) -> list[bool | None]:
        """One compile serves them all."""
        kind, message = self.failure.kind, gist(self.failure.seen.title)
        asked = list(dict.fromkeys(filter(None, cases)))
        observed = (bench or self.bench).observe(asked, self._effort) if asked else []
        answers = {case: answer(seen, kind, message) for case, seen in zip(asked, observed, strict=True)}
        return [answers[case] if case else None for case in cases]

    def judged(self, test: Test | None) -> Case | None:
        return judged(test, self.failure.model) if test else None

    def refined(self, test: Test | None) -> Case | None:
        """For a test that allows no more than the failing one, and so needs no oracle."""
        if test and test.variables == self.test.variables:
            return replace(self.failure.case, test=test)
        return self.judged(test)

    def with_workaround(self, patterns: Sequence[Pattern], workaround: Workaround) -> Case | None:
        test = worked_around(self.test, patterns, [workaround])
        return self.judged(test) if workaround is Workaround.REMOVE else self.refined(test)
