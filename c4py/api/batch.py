"""Take a batch of tests from the oracle to a confirmed verdict: what ``run`` and ``check`` have in common."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, TypeVar

from c4py.api import results
from c4py.api.errors import placed
from harness.bench import Bench
from harness.judge import case_of, confirm
from harness.language import in_language
from harness.levels import cannot_judge
from harness.observation import Case, Effort, Observation, Verdict
from harness.programs.program import WholeProgram, program_at
from litmus.cat import load_model
from litmus.condition import State
from litmus.data_layout import DataLayout
from litmus.errors import InputError
from litmus.syntax import parse_for
from litmus.test import Test
from targets.machines import cores

if TYPE_CHECKING:
    from harness.check.verdicts import Checked

S = TypeVar("S")
A = TypeVar("A")


@dataclass(frozen=True)
class Judged:
    test: Test
    seen: Observation
    allowed: frozenset[State] = frozenset()
    checked: "Checked | None" = None
    only_compiled: bool = False

    @property
    def verdict(self) -> results.Verdict:
        compiled = self.only_compiled and self.seen.verdict is Verdict.OK
        return results.Verdict.COMPILED if compiled else results.Verdict(self.seen.verdict.plain)

    @property
    def reason(self) -> str:
        return self.seen.title or self.seen.message

    @property
    def message(self) -> str:
        """What there is to say beyond the reason."""
        return self.seen.message if self.seen.message != self.reason else ""


class Observer(Protocol):
    """A compiler and a method, with the limits of one call of ``run`` or ``check``."""

    @property
    def bench(self) -> Bench: ...

    @property
    def model(self) -> str: ...

    @property
    def oracle_seconds(self) -> float: ...

    @property
    def largest_batch(self) -> int: ...

    def observe(self, cases: Sequence[Case]) -> Iterator[tuple[Judged, Bench]]:
        """For each case, a verdict that is not yet confirmed, and the bench to blame if it is a failure."""


@dataclass(frozen=True)
class CompileObserver:
    """Stands in for ``run`` and ``check`` on a target that can only be compiled for."""

    bench: Bench
    model: str
    oracle_seconds: float
    largest_batch: int = 100

    def observe(self, cases: Sequence[Case]) -> Iterator[tuple[Judged, Bench]]:
        for case, seen in zip(cases, self.bench.observe(cases, Effort()), strict=True):
            if seen.verdict is Verdict.OK:
                seen = replace(seen, message=cannot_judge(self.bench.base.arch.name))
            yield Judged(case.test, seen, case.allowed, only_compiled=True), self.bench


def answer_batch(
    observer: Observer,
    read: Callable[[S, DataLayout], Test],
    result_of: Callable[[Judged], A],
    sources: Sequence[S],
) -> list[A | InputError]:
    """One for each source. A bad test does not stop the rest."""
    model, language = load_model(observer.model), observer.bench.language
    answers: dict[int, A | InputError] = {}
    tests: dict[int, Test] = {}
    cases: dict[int, Case] = {}
    with cores.working():
        for index, source in enumerate(sources):
            cores.give_way()
            try:
                tests[index] = in_language(read(source, language.layout), language)
            except InputError as error:
                answers[index] = error
        # A step is quicker for many tests in a row, while its code is in the processor's caches.
        for index, test in tests.items():
            cores.give_way()
            try:
                case = case_of(test, model, observer.oracle_seconds)
            except InputError as error:
                answers[index] = error
                continue
            if isinstance(case, Case):
                cases[index] = case
            else:
                answers[index] = result_of(Judged(test, case))
        observed = observer.observe(list(cases.values())) if cases else ()
        for index, (judged, bench) in zip(cases, observed, strict=True):
            try:
                answers[index] = result_of(replace(judged, seen=confirm(cases[index], judged.seen, bench)))
            except InputError as error:
                answers[index] = error
    return [answers[index] for index in range(len(sources))]


def _parsed(test: results.Test, layout: DataLayout) -> Test:
    return parse_for(test.text, test.file, layout)


def answer_given(
    given: results.Test | list[results.Test],
    observer: Callable[[], Observer],
    result_of: Callable[[Judged], A],
    answer_program: Callable[[WholeProgram], A],
) -> A | list[A]:
    """All in this process, since it is not safe to fork one that may have threads."""
    listed = given if isinstance(given, list) else [given]
    programs = [program_at(test.file, test.text) for test in listed]
    tests = [test for test, program in zip(listed, programs, strict=True) if not program]
    answers = _answer_tests(observer(), result_of, tests) if tests or not listed else iter(())
    found = [answer_program(program) if program else next(answers) for program in programs]
    return found if isinstance(given, list) else found[0]


def _answer_tests(
    observer: Observer, result_of: Callable[[Judged], A], tests: Sequence[results.Test]
) -> Iterator[A]:
    for start in range(0, len(tests), observer.largest_batch):
        batch = tests[start : start + observer.largest_batch]
        answers = answer_batch(observer, _parsed, result_of, batch)
        for test, answer in zip(batch, answers, strict=True):
            if isinstance(answer, InputError):
                raise placed(answer, test)
            yield answer
