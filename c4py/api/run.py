"""``run``: compile tests with one command, run them under stress, and hold them to a model."""

import math
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import overload

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.batch import CompileObserver, Judged, Observer, answer_given
from c4py.api.errors import environment_failures
from c4py.api.parse import given_tests
from c4py.api.results import RunResult, StateCount, Test
from c4py.api.settings import fresh_config
from c4py.config import Config
from harness.bench import Bench, open_as_far_as_possible
from harness.judge import unless_one_core
from harness.observation import Case, Effort
from harness.programs.program import WholeProgram
from harness.programs.search import Search
from harness.target import Target
from litmus.condition import sorted_states
from litmus.logs import shown_counts, shown_states, state_object

_ITERATIONS, _SECONDS = 1_000_000, 5.0
_SOURCE_SECONDS = 20.0
#: Past this, a larger batch saves no time in the compiler, and only takes memory.
_LARGEST_BATCH = 250
#: A batch's results come together, so it runs for about this long at most.
_BATCH_SECONDS = 3.0
_ITERATIONS_A_SECOND = 1e7


@overload
def run(  # type: ignore[overload-overlap]  # a str is one path, though it is iterable
    tests: Test | StrPath,
    *,
    cc: str,
    iterations: int | None = None,
    time: float | None = None,
    on: str | None = None,
    model: StrPath = "c11",
    config: StrPath | None = None,
    seed: int | None = None,
) -> RunResult: ...
@overload
def run(
    tests: Iterable[Test | StrPath],
    *,
    cc: str,
    iterations: int | None = None,
    time: float | None = None,
    on: str | None = None,
    model: StrPath = "c11",
    config: StrPath | None = None,
    seed: int | None = None,
) -> list[RunResult]: ...
def run(
    tests: Test | StrPath | Iterable[Test | StrPath],
    *,
    cc: str,
    iterations: int | None = None,
    time: float | None = None,
    on: str | None = None,
    model: StrPath = "c11",
    config: StrPath | None = None,
    seed: int | None = None,
) -> RunResult | list[RunResult]:
    """Compile with exactly ``cc``, and run under stress. One test gives a result, and several a list.

    A test ends at the first of ``iterations`` and ``time`` seconds. With neither, they are 1M and 5.
    """
    cc = arguments.words("cc", cc)
    iterations = None if iterations is None else arguments.integer("iterations", iterations)
    time = None if time is None else arguments.seconds(time)
    on = None if on is None else arguments.words("on", on, "qemu-aarch64")
    seed = None if seed is None else arguments.seed(seed)
    given = given_tests(tests)
    with environment_failures():
        model, settings = arguments.model("model", model), fresh_config(config)
        target, effort = settings.target(cc, on), stress_effort(iterations, time, seed)
        return answer_given(
            given,
            partial(stress_observer, settings, target, model, effort),
            run_result,
            partial(_run_program, target=target, effort=effort, model=model),
        )


def _run_program(program: WholeProgram, target: Target, effort: Effort, model: str) -> RunResult:
    from c4py.api.programs import run_program  # slow to load

    return run_program(program, target, effort, Search(model, source_seconds(effort)))


@dataclass(frozen=True)
class StressObserver:
    bench: Bench
    model: str
    oracle_seconds: float
    effort: Effort

    @property
    def largest_batch(self) -> int:
        each = min(
            self.effort.seconds or math.inf, (self.effort.iterations or math.inf) / _ITERATIONS_A_SECOND
        )
        return max(1, int(min(_LARGEST_BATCH, _BATCH_SECONDS / each)))

    def observe(self, cases: Sequence[Case]) -> Iterator[tuple[Judged, Bench]]:
        observed = self.bench.observe(cases, self.effort)
        for case, seen in zip(cases, observed, strict=True):
            yield Judged(case.test, unless_one_core(case, seen, self.bench.machine), case.allowed), self.bench


def stress_effort(iterations: int | None, seconds: float | None, seed: int | None) -> Effort:
    hard_limit = seconds is not None  # the user gave the time
    if iterations is None and seconds is None:
        iterations, seconds = _ITERATIONS, _SECONDS
    return Effort(
        iterations, seconds, seed=secrets.randbits(31) if seed is None else seed, hard_limit=hard_limit
    )


def source_seconds(effort: Effort) -> float:
    """How long a whole program's source is explored, before it is run."""
    return max(_SOURCE_SECONDS, effort.seconds or 0)


def stress_observer(config: Config, target: Target, model: str, effort: Effort) -> Observer:
    bench = open_as_far_as_possible(target)
    oracle_seconds = max(10.0, config.limits.oracle_seconds)
    if bench.target.only_compiles:
        return CompileObserver(bench, model, oracle_seconds)
    return StressObserver(bench, model, oracle_seconds, effort)


def run_result(judged: Judged) -> RunResult:
    test, seen = judged.test, judged.seen
    counts = shown_counts(test.condition, seen.histogram)
    variables, allowed = test.condition.shown_variables(), set(shown_states(test.condition, judged.allowed))
    return RunResult(
        test=test.name,
        file=test.file,
        verdict=judged.verdict,
        iterations=seen.iterations,
        seconds=round(seen.seconds, 6),
        states=tuple(
            StateCount(state=state_object(variables, state), count=counts[state], allowed=state in allowed)
            for state in sorted_states(counts)
        ),
        # A filter may hide a forbidden state from the list above, and it is a fault all the same.
        forbidden=tuple(state_object(test.variables, state) for state in sorted_states(seen.forbidden)),
        reason=judged.reason,
        message=judged.message,
        gaps=tuple(state_object(test.variables, state) for state in sorted_states(seen.gaps)),
    )
