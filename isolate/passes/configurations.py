"""Turn off all that a failure does not need, and find the passing configurations next to what is left."""

import bisect
import contextlib
import itertools
import string
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from isolate.failure import Configuration, Failure, Outcome, Ruling
from isolate.passes.blame import NO_PASS, BisectState, counts_passes, guilty_pass
from isolate.passes.knobs import Knob, KnobKind, counter_at, knobs_of, other_ways

Flags = tuple[str, ...]

_ANSWERS = {
    Outcome.PASS: BisectState.GOOD,
    Outcome.FAIL: BisectState.BAD,
    Outcome.UNKNOWN: BisectState.UNKNOWN,
}
_MOST_TRANSFORMATIONS = 1 << 20


@dataclass(frozen=True)
class DisablingFlag:
    """It turns off something that the failure needs."""

    knob: Knob
    passing: Flags  # the lean configuration without it
    always: bool  # the failure also goes when nothing else is off, so nothing can stand in for it
    last: bool = False  # the failure shows as soon as it has run


@dataclass(frozen=True)
class Search:
    lean: Flags  # they turn off all that the failure does not need
    disabling: tuple[DisablingFlag, ...]  # passes last, in the order in which they run
    tried: tuple[Configuration, ...]  # each near the user's command, which is the first
    finished: bool

    @property
    def needs_no_pass(self) -> bool:
        """Of a compiler that counts its passes: the failure shows with none of the optional ones."""
        return self.lean[-1:] == (NO_PASS,)


class _OutOfTime(Exception):
    pass


def search_configurations(failure: Failure, deadline: float) -> Search:
    """At the deadline it gives what it has."""
    searcher, finished = _Searcher(failure, deadline), False
    with contextlib.suppress(_OutOfTime):
        searcher.search()
        finished = True
    tried = (Configuration(flags, searcher.rulings[flags]) for flags in dict.fromkeys(searcher.near))
    return Search(searcher.lean, tuple(searcher.disabling), tuple(tried), finished)


def _flags(knobs: Iterable[Knob]) -> Flags:
    return tuple(flag for knob in knobs for flag in knob.flags)


class _Searcher:
    def __init__(self, failure: Failure, deadline: float) -> None:
        self.failure, self.deadline = failure, deadline
        self.rulings: dict[Flags, Ruling] = {(): failure.ask()}
        self.near: list[Flags] = [()]
        self.lean: Flags = ()
        self.disabling: list[DisablingFlag] = []

    def ask(self, flags: Flags) -> Outcome:
        if flags not in self.rulings:
            if time.monotonic() > self.deadline:
                raise _OutOfTime
            self.rulings[flags] = self.failure.ask(flags)
        return self.rulings[flags].outcome

    def passes_with(self, flags: Flags) -> bool:
        outcome = self.ask(flags)
        self.near.append(flags)
        return outcome is Outcome.PASS

    def search(self) -> None:
        compiler = self.failure.compiler
        knobs = knobs_of(compiler)
        self.passes_with(("-O0",))
        if all(knob.kind is KnobKind.SWITCH for knob in knobs) and counts_passes(compiler):
            self.limit_passes()
            # Any switch would renumber the passes, so each is tried on the user's command.
            for knob in knobs:
                if self.passes_with(knob.flags):
                    self.disabling.append(DisablingFlag(knob, knob.flags, always=True))
        else:
            self.strip(knobs)
        for flags in other_ways(compiler):
            self.passes_with(flags)

    def limit_passes(self) -> None:
        failure = self.failure
        blame = guilty_pass(
            failure.compiler, failure.source, failure.seconds, lambda flags: _ANSWERS[self.ask(flags)]
        )
        self.lean = blame.failing
        self.near += [flags for flags in (blame.failing, blame.passing) if flags]
        if blame.name:
            self.disabling.append(
                DisablingFlag(Knob(KnobKind.PASS, blame.name, blame.passing), blame.passing, True, last=True)
            )

    def strip(self, knobs: Sequence[Knob]) -> None:
        kept: list[Knob] = []
        for _, group in itertools.groupby(knobs, lambda knob: knob.kind):
            kept += self.turn_off(list(group))
            # With less on, the failure may no longer need what it needed when that was tried.
            kept = [knob for knob in kept if knob.kind is not KnobKind.PASS or self.turn_off([knob])]
        limits = {knob: self.limit_counter(knob) for knob in kept if knob.kind is KnobKind.COUNTER}
        for knob in reversed(kept):
            if knob in limits:
                own = counter_at(knob.name, limits[knob]).flags
                passing = (
                    *(f for f in self.lean if f not in own),
                    *counter_at(knob.name, limits[knob] - 1).flags,
                )
            else:
                passing = (*self.lean, *knob.flags)
            if self.ask(passing) is Outcome.PASS:
                everywhere = [each for each in knobs if _is_copy(each, knob)]
                always = self.passes_with(knob.flags) or self.passes_with(_flags(everywhere))
                self.disabling.append(DisablingFlag(knob, passing, always))
            elif self.ask(passing) is Outcome.UNKNOWN and self.passes_with(knob.flags):
                self.disabling.append(DisablingFlag(knob, knob.flags, always=True))

    def turn_off(self, knobs: Sequence[Knob]) -> list[Knob]:
        """Turns off as many as the failure survives, and gives the others."""
        if self.ask(flags := (*self.lean, *_flags(knobs))) is Outcome.FAIL:
            self.lean = flags
            return []
        if len(knobs) == 1:
            return list(knobs)
        return self.turn_off(knobs[: len(knobs) // 2]) + self.turn_off(knobs[len(knobs) // 2 :])

    def limit_counter(self, knob: Knob) -> int:
        """Lets through only as many transformations as the failure needs."""

        def fails(limit: int) -> bool:
            return self.ask((*self.lean, *counter_at(knob.name, limit).flags)) is Outcome.FAIL

        enough = 1
        while not fails(enough):
            if (enough := enough * 4) > _MOST_TRANSFORMATIONS:
                return 1
        limit = bisect.bisect_left(range(enough), True, lo=enough // 4 + 1, key=fails)
        self.lean = (*self.lean, *counter_at(knob.name, limit).flags)
        return limit


def _is_copy(one: Knob, other: Knob) -> bool:
    """GCC numbers the places at which one pass runs."""
    if other.kind is not KnobKind.PASS:
        return one == other
    return one.kind is KnobKind.PASS and one.name.rstrip(string.digits) == other.name.rstrip(string.digits)
