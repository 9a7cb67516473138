"""Make a failure smaller: its trace, its test and its flags."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from c4py.finding.finding import Finding
from c4py.triage.reduction.trial import THOROUGH, Sighting, Trial
from harness.bench import Bench
from harness.choices import AddedOption, Choice, choices_of, with_choices
from harness.language import in_language
from harness.observation import Effort, Verdict
from litmus.errors import InputError
from litmus.syntax import parse_test
from litmus.test import Test
from targets.compilers.acceptance import refuses
from transforms import Step, Trace, replay
from transforms.shrink import shrink, sublists, terms, with_plainer_types
from transforms.shrink.parts import calls
from transforms.shrink.patterns import Pattern
from transforms.shrink.terms import Visibility
from transforms.shrink.workarounds import Workaround, with_hidden, worked_around

#: Candidates in a batch. One that crashes the compiler costs a compile of its own, and a hang far more.
_WIDTHS = {Verdict.FORBIDDEN: 24, Verdict.COMPILER_TIMEOUT: 1, Verdict.RUN_TIMEOUT: 1}
_WIDTH = 6


class Mask(NamedTuple):
    """Keeps a known fault from showing."""

    patterns: tuple[Pattern, ...]
    workarounds: tuple[Workaround, ...]


class Shrinker:
    """Any of its steps may raise ``OutOfTime``, after which ``history`` still holds."""

    def __init__(
        self, failure: Finding, bench: Bench, trial: Trial, on_smaller: Callable[[Test], None]
    ) -> None:
        self.failure, self.trial = failure, trial
        #: The tests that failed, each with its flags. The last is the smallest.
        self.history: list[tuple[Test, Bench]] = []
        #: What the optimiser must see. All else is made opaque, so that one fault cannot turn into another.
        self.visibility: Visibility | None = None
        self.masks: list[Mask] = []
        self.thoroughness = 1
        self._bench, self._on_smaller = bench, on_smaller
        self._width = _WIDTHS.get(failure.kind.plain, _WIDTH)
        self._sightings: dict[Test, Sighting] = {}

    @property
    def best(self) -> Test:
        return self.history[-1][0]

    @property
    def sighting(self) -> Sighting:
        """Of the best test, as it was last tried."""
        return self._sightings[self.best]

    def fails(
        self, tests: Sequence[Test], effort: Effort | None = None, bench: Bench | None = None
    ) -> list[bool]:
        tried = [self._masked(test, self.visibility) for test in tests]
        found = self.trial.look(tried, bench or self._bench, effort or self.trial.effort(self.thoroughness))
        self._sightings |= {test: each for test, each in zip(tests, found, strict=True) if each}
        return list(map(bool, found))

    def take(self, test: Test) -> None:
        """Makes a test that has failed the best one."""
        self.history.append((test, self._bench))
        self.trial.pace = self._sightings[test].seen
        self._on_smaller(test)

    def take_if_it_fails(self, test: Test, effort: Effort | None = None) -> bool:
        if failed := self.fails([test], effort)[0]:
            self.take(test)
        return failed

    def smaller_than(self, test: Test) -> Iterator[Test]:
        """Ever smaller tests that fail. None is taken."""
        return shrink(test, self.fails, self._width)

    def start(self, seconds: float) -> bool:
        """Looks for the failure for up to ``seconds``, and then keeps as few of its transforms as will do."""
        test = self.failure.case.test
        original, trace = _growth(self.failure)
        if not (
            (trace and self.take_if_it_fails(original))
            or self.take_if_it_fails(test)
            or (self.trial.by_chance and self.take_if_it_fails(test, self.trial.long_effort(seconds)))
        ):
            return False
        if trace and self.best.text == self.failure.origin.grown:

            def grown(steps: Sequence[Step]) -> Test:
                return replay(original, trace.keeping(steps)).test

            width = self._width // 3 + 1
            for steps in sublists(trace.steps, lambda parts: self.fails(list(map(grown, parts))), width):
                self.take(grown(steps))
        return True

    def shrink_flags(self) -> None:
        """The level of optimisation stays, since unoptimised code hides what is wrong among spills."""
        drawn = choices_of(self._bench)
        levels = [each for each in drawn if isinstance(each, AddedOption) and each.words[0].startswith("-O")]

        def bench_with(kept: Sequence[Choice]) -> Bench:
            return with_choices(self._bench, [each for each in drawn if each in kept or each in levels])

        def fail(choices: Sequence[Sequence[Choice]]) -> list[bool]:
            effort, benches = self.trial.effort(THOROUGH), map(bench_with, choices)
            return [_is_taken(each) and self.fails([self.best], effort, each)[0] for each in benches]

        for kept in sublists([each for each in drawn if each not in levels], fail):
            self._bench = bench_with(kept)
            self.take(self.best)

    def least_visibilities(self) -> list[Visibility]:
        """Each is as little as the optimiser may see of the updates for the failure to show."""
        self.visibility = None
        # Only an update of a number can be made opaque.
        if terms.visibilities(self.best):
            for test in with_plainer_types(self.best, self.fails, self._width):
                self.take(test)
        if terms.visibilities(self.best) and (respelled := terms.respelled(self.best)):
            self.take_if_it_fails(respelled)
        choices = terms.visibilities(self.best)
        tests = [self._masked(self.best, each) for each in choices]
        found = self.trial.look(tests, self._bench, self.trial.effort(THOROUGH))
        enough = list(itertools.compress(choices, found))
        return [each for each in enough if not any(other != each and other.within(each) for other in enough)]

    def keep_needed_opacity(self) -> None:
        """If the test fails only with opaque operands, they become part of it and shrink with it."""
        effort = self.trial.effort(THOROUGH**2)
        if self.visibility and not self.trial.look([self._masked(self.best)], self._bench, effort)[0]:
            opaque, self.visibility = terms.made_opaque(self.best, self.visibility), None
            if self.take_if_it_fails(opaque):
                for test in self.smaller_than(opaque):
                    self.take(test)

    def keep_needed_masks(self) -> None:
        """The best test keeps whatever has hidden a second fault in it, and so shows only one."""
        visibility = self.visibility if self._has_second_visible_fault() else None
        if (masked := self._masked(self.best, visibility)) != self.best:
            self.masks = []
            self.take_if_it_fails(masked, self.trial.effort(THOROUGH))

    def _has_second_visible_fault(self) -> bool:
        """Whether the test still fails once the updates that had to be visible are hidden, and no others."""
        kind = self.visibility and self.visibility.kind
        updates = [each for each in calls(self.best) if each.kind is kind]
        hidden = with_hidden(self.best, updates, updates)
        return bool(hidden and self.trial.look([self._masked(hidden)], self._bench, self.trial.effort())[0])

    def _masked(self, test: Test, visibility: Visibility | None = None) -> Test:
        for mask in self.masks:
            test = worked_around(test, *mask) or test
        return terms.made_opaque(test, visibility) if visibility else test


def _growth(failure: Finding) -> tuple[Test, Trace | None]:
    """The original test and the trace that made the failing one of it, if there is one that still replays."""
    origin = failure.origin
    if origin.trace and origin.grown == failure.case.test.text:
        with suppress(InputError, ValueError):
            test = failure.case.test
            original = in_language(parse_test(origin.original, layout=test.layout), test.language)
            return original, Trace.from_json(json.loads(origin.trace))
    return failure.case.test, None


def _is_taken(bench: Bench) -> bool:
    """A flag may need another, as an experimental extension does."""
    return not any(map(refuses, bench.compilers))
