"""Ask whether tests show a given failure, with as much patience as that failure needs."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from c4py.finding.finding import Finding
from harness.bench import Bench
from harness.judge import case_of
from harness.observation import Case, Effort, Observation, Verdict
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.test import Test
from targets.compilers.compiler import Compiler

T = TypeVar("T")
#: How much longer the last round, and a question that decides the signature, wait for a failure.
THOROUGH = 4
#: A candidate runs for as many iterations as this many sightings took.
_PATIENCE = 8
#: The harness varies its settings as it goes, so even a common failure needs this many to be sure to show.
_FEWEST_ITERATIONS = 20_000
#: The bound on time only matters where iterations have become much slower than they were.
_SLACK, _SHORTEST_RUN = 4, 0.2
_ENOUGH_SIGHTINGS = 5
_ORACLE_SECONDS = (0.5, 20.0)
_EXPLORING_SECONDS = 10.0
_HURRY, _SHORTEST_LIMIT = 0.02, 0.1


def stepping_back(history: Sequence[T]) -> Iterator[tuple[int, T]]:
    """The results to verify, each with its distance from the best: 0, 1, 3, 7 and so on."""
    back = 0
    while back < len(history):
        yield back, history[-1 - back]
        back = 2 * back + 1


def hurried(compile_seconds: float) -> float:
    """The limit while a compiler's hang is reduced. Only the result has to pass the real one."""
    return min(compile_seconds, max(_SHORTEST_LIMIT, _HURRY * compile_seconds))


def with_limit(bench: Bench, compile_seconds: float) -> Bench:
    return replace(bench, target=replace(bench.target, compile_seconds=compile_seconds))


class OutOfTime(Exception):
    """The budget is spent. What was found so far stands."""


@dataclass(frozen=True)
class Sighting:
    case: Case
    seen: Observation


class Trial:
    """``deadline`` goes by ``time.time()``."""

    def __init__(self, failure: Finding, deadline: float) -> None:
        self.deadline = deadline
        self.pace = failure.seen  # the latest measure of how often the failure shows
        self.hang_seconds = Effort.hang_seconds
        self._failure = failure
        self._model = load_model(failure.model)
        self._cases: dict[Test, Case | None] = {failure.case.test: failure.case}
        self._passed: dict[tuple[Case, tuple[Compiler, ...]], int] = {}  # for this many iterations
        self._oracle_seconds = _ORACLE_SECONDS[1]
        self._seed = failure.origin.seed % 2**30

    @property
    def by_chance(self) -> bool:
        """Whether a test that passed once may fail the next time."""
        kind = self._failure.kind.plain
        return self._failure.seen.iterations > 0 if kind is Verdict.FORBIDDEN else not kind.at_compile_time

    def look(self, tests: Sequence[Test], bench: Bench, effort: Effort) -> list[Sighting | None]:
        """For each test, the failure if it showed. A test that the oracle cannot judge shows none."""
        patience = effort.iterations or (math.inf if self.by_chance else 1)
        commands = tuple(bench.compilers)
        cases = [self._case(test) for test in tests]
        asked = [
            case
            for case in dict.fromkeys(filter(None, cases))
            if patience == math.inf or self._passed.get((case, commands), 0) < patience
        ]
        self._check_time()
        self._seed += 1
        effort = replace(effort, seed=self._seed, deadline=self.deadline, hang_seconds=self.hang_seconds)
        found: dict[Case | None, Sighting] = {}
        for case, seen in zip(asked, bench.observe(asked, effort) if asked else (), strict=True):
            if self._same(seen):
                found[case] = Sighting(case, seen)
            else:
                self._passed[case, commands] = seen.iterations if self.by_chance else 1
        if not found:
            self._check_time()  # or else a run that was cut short would count as a pass
        return [found.get(case) for case in cases]

    @property
    def rare(self) -> bool:
        """Whether the usual effort misses the failure now and then."""
        return self.by_chance and _PATIENCE**2 * self.pace.iterations > _FEWEST_ITERATIONS * self.pace.hits

    def effort(self, thoroughness: float = 1.0) -> Effort:
        if self._failure.kind.at_compile_time:
            return Effort(iterations=1)
        if not self.by_chance:
            return Effort(seconds=_EXPLORING_SECONDS, stop_after=1)
        share = _PATIENCE / max(1, self.pace.hits)
        return Effort(
            iterations=math.ceil(thoroughness * max(_FEWEST_ITERATIONS, share * self.pace.iterations)),
            seconds=thoroughness * max(_SHORTEST_RUN, _SLACK * share * self.pace.seconds),
            stop_after=_ENOUGH_SIGHTINGS,
        )

    def long_effort(self, seconds: float, sightings: int = _ENOUGH_SIGHTINGS) -> Effort:
        """For one test whose rate is not known, or is to be measured."""
        return Effort(seconds=seconds, stop_after=sightings) if self.by_chance else self.effort()

    def _same(self, seen: Observation) -> bool:
        kind = self._failure.kind
        by_title = kind.at_compile_time or kind is Verdict.RUN_CRASH
        return seen.verdict is kind and (not by_title or seen.title == self._failure.seen.title)

    def _case(self, test: Test) -> Case | None:
        if test not in self._cases:
            self._check_time()
            self._cases[test] = self._judged(test)
        return self._cases[test]

    def _judged(self, test: Test) -> Case | None:
        started = time.thread_time()
        try:
            case = case_of(test, self._model, min(self._oracle_seconds, self.deadline - time.time()))
        except InputError:
            return None
        if not isinstance(case, Case):
            return None
        # Candidates only get smaller, so one that takes far longer than those before has lost a loop's bound.
        took = time.thread_time() - started
        self._oracle_seconds = max(
            _ORACLE_SECONDS[0], min(_ORACLE_SECONDS[1], max(10 * took, self._oracle_seconds / 2))
        )
        may_wait = self._failure.case.waits and self._failure.kind is not Verdict.RUN_TIMEOUT
        return case if case.allowed and (may_wait or not case.waits) else None

    def _check_time(self) -> None:
        if time.time() >= self.deadline:
            raise OutOfTime
