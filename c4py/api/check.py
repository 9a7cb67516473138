"""``check``: compile tests, and hold all that their machine code may do to a model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import overload

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.batch import CompileObserver, Judged, Observer, answer_given
from c4py.api.errors import environment_failures
from c4py.api.parse import given_tests
from c4py.api.results import CheckResult, Test
from c4py.api.settings import fresh_config
from c4py.config import Config
from harness.bench import Bench, open_as_far_as_possible
from harness.check.evidence import picture
from harness.observation import Case, Effort
from harness.programs.program import WholeProgram
from harness.programs.search import Search
from harness.target import Partner
from litmus.condition import sorted_states
from litmus.explain import as_text
from litmus.logs import condition_holds, shown_states, state_object

_SECONDS = 10.0


@overload
def check(  # type: ignore[overload-overlap]  # a str is one path, though it is iterable
    tests: Test | StrPath,
    *,
    cc: str | Sequence[str],
    time: float | None = None,
    model: StrPath = "c11",
    config: StrPath | None = None,
) -> CheckResult: ...
@overload
def check(
    tests: Iterable[Test | StrPath],
    *,
    cc: str | Sequence[str],
    time: float | None = None,
    model: StrPath = "c11",
    config: StrPath | None = None,
) -> list[CheckResult]: ...
def check(
    tests: Test | StrPath | Iterable[Test | StrPath],
    *,
    cc: str | Sequence[str],
    time: float | None = None,
    model: StrPath = "c11",
    config: StrPath | None = None,
) -> CheckResult | list[CheckResult]:
    """Compile with exactly ``cc``, and explore all that the machine code may do. Several commands are mixed.

    One test gives a result, and several a list. After ``time`` seconds a verdict is unknown: by default
    10 for a litmus test, and 60 for a whole program.
    """
    listed = cc if isinstance(cc, Sequence) and not isinstance(cc, str | bytes) and cc else [cc]
    commands = [arguments.words("cc", each) for each in listed]
    time = None if time is None else arguments.seconds(time)
    if any(each.startswith("-") for each in commands[1:]):
        raise arguments.refusal("cc", "a command such as 'gcc -O2', or several whole commands to mix", cc)
    given = given_tests(tests)
    with environment_failures():
        model, settings = arguments.model("model", model), fresh_config(config)
        return answer_given(
            given,
            partial(code_observer, settings, commands, model, time),
            check_result,
            partial(_check_program, config=settings, commands=commands, search=Search(model, time)),
        )


def _check_program(
    program: WholeProgram, config: Config, commands: Sequence[str], search: Search
) -> CheckResult:
    from c4py.api.programs import check_program  # slow to load

    return check_program(program, config, commands, search)


@dataclass(frozen=True)
class CodeObserver:
    bench: Bench
    model: str
    oracle_seconds: float
    effort: Effort
    #: Enough to hide the start of the compiler and to share many threads, and few enough to end in seconds.
    largest_batch: int = 300

    def observe(self, cases: Sequence[Case]) -> Iterator[tuple[Judged, Bench]]:
        for case, checked in zip(cases, self.bench.check(cases, self.effort), strict=True):
            failure = checked.build.failure()
            blamed = replace(self.bench, base=failure[0]) if failure else self.bench
            yield Judged(case.test, checked.seen, case.allowed, checked), blamed


def code_observer(config: Config, commands: Iterable[str], model: str, seconds: float | None) -> Observer:
    seconds = seconds or _SECONDS
    first, *others = dict.fromkeys(commands)
    target = replace(config.target(first), method="check", partners=tuple(map(Partner, others)))
    bench, oracle_seconds = open_as_far_as_possible(target), max(seconds, config.limits.oracle_seconds)
    if bench.target.only_compiles:
        return CompileObserver(bench, model, oracle_seconds)
    return CodeObserver(bench, model, oracle_seconds, Effort(seconds=seconds, mixes=None))


def check_result(judged: Judged) -> CheckResult:
    test, seen, checked = judged.test, judged.seen, judged.checked
    variables, states = test.condition.shown_variables(), shown_states(test.condition, seen.histogram)
    return CheckResult(
        test=test.name,
        file=test.file,
        verdict=judged.verdict,
        kind=seen.verdict.value if seen.verdict.failed else "",
        states=tuple(state_object(variables, state) for state in states),
        # A filter may hide a forbidden state from the list above, and it is a fault all the same.
        forbidden=tuple(state_object(test.variables, state) for state in sorted_states(seen.forbidden)),
        reason=judged.reason,
        message=judged.message,
        execution=as_text(picture(checked)) if checked and checked.witness else "",
        mixes=checked.mixes if checked else 0,
        gaps=tuple(state_object(test.variables, state) for state in sorted_states(seen.gaps)),
        holds=condition_holds(test.condition, states, bool(checked and checked.complete)),
    )
