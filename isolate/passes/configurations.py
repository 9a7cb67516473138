"""Turn off all that a failure does not need, and find the passing configurations next to what is left."""

import bisect
import contextlib
import itertools
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from isolate.coverage.profile import unnumbered
from isolate.failure import Configuration, Failure, Kind, Outcome, Ruling
from isolate.passes.blame import NO_PASS, BisectState, counts_passes, guilty_pass
from isolate.passes.knobs import Knob, KnobKind, counter_at, gates, knobs_of, other_ways
from isolate.passes.steps import Flags, Step
from litmus.errors import EnvironmentFailure
from targets.compilers.compile import attempt
from targets.compilers.diagnosis import Status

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
    steps: tuple[Step, ...] = ()  # LLVM's from coarse to fine, or one for each of GCC's debug counters
    verified: str = ""  # what GCC says if its own checks of the IR fail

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
    place = {knob: at for at, knob in enumerate(searcher.knobs)}
    disabling = sorted(searcher.needed.values(), key=lambda flag: -place.get(flag.knob, 0))
    steps = tuple(searcher.steps)
    return Search(searcher.lean, tuple(disabling), tuple(tried), finished, steps, searcher.verified)


def _flags(knobs: Iterable[Knob]) -> Flags:
    return tuple(flag for knob in knobs for flag in knob.flags)


class _Searcher:
    def __init__(self, failure: Failure, deadline: float) -> None:
        self.failure, self.deadline = failure, deadline
        self.rulings: dict[Flags, Ruling] = {(): failure.ask()}
        self.near: list[Flags] = [()]
        self.lean: Flags = ()
        self.knobs = knobs_of(failure.compiler)
        self.needed: dict[Knob, DisablingFlag] = {}
        self.steps: list[Step] = []
        self.verified = ""

    def require_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise _OutOfTime

    def ask(self, flags: Flags) -> Outcome:
        if flags not in self.rulings:
            self.require_time()
            self.rulings[flags] = self.failure.ask(flags)
        return self.rulings[flags].outcome

    def passes_with(self, flags: Flags) -> bool:
        outcome = self.ask(flags)
        self.near.append(flags)
        return outcome is Outcome.PASS

    def search(self) -> None:
        compiler, knobs = self.failure.compiler, self.knobs
        self.passes_with(("-O0",))
        if all(knob.kind is KnobKind.SWITCH for knob in knobs) and counts_passes(compiler):
            self.limit_passes()
            # Any switch would renumber the passes, so each is tried on the user's command.
            for knob in knobs:
                if self.passes_with(knob.flags):
                    self.needed[knob] = DisablingFlag(knob, knob.flags, always=True)
        elif knobs:
            self.verify()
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
            knob = Knob(KnobKind.PASS, blame.name, blame.passing)
            self.needed[knob] = DisablingFlag(knob, blame.passing, True, last=True)
            self.steps.append(Step(blame.name, f"the pass {blame.name}", blame.passing, blame.failing))

    def verify(self) -> None:
        """Even a release of GCC can check its IR after each pass, and so stop at the one that broke it."""
        failure = self.failure
        if failure.kind is not Kind.HANG:
            with contextlib.suppress(EnvironmentFailure):
                checked = attempt(
                    failure.compiler.with_flags(["-fchecking"]), failure.source, failure.seconds
                )
                self.verified = checked.messages if checked.status is Status.CRASH else ""

    def strip(self, knobs: Sequence[Knob]) -> None:
        kept: list[Knob] = []
        for _, group in itertools.groupby(knobs, lambda knob: knob.kind):
            kept += self.turn_off([*filter(self.is_own_knob, group)])
            # With less on, the failure may no longer need what it needed when that was tried.
            kept = [knob for knob in kept if knob.kind is not KnobKind.PASS or self.turn_off([knob])]
        counters = {knob: self.limit_counter(knob) for knob in kept if knob.kind is KnobKind.COUNTER}
        for knob in kept:
            if not (limit := counters.get(knob)):
                passing = (*self.lean, *knob.flags)
            else:
                passing = (*(flag for flag in self.lean if flag not in limit.after), *limit.before)
            if self.ask(passing) is Outcome.PASS:
                everywhere = [each for each in knobs if _is_copy(each, knob)]
                always = self.passes_with(knob.flags) or self.passes_with(_flags(everywhere))
                self.needed[knob] = DisablingFlag(knob, passing, always)
                self.steps += [replace(limit, before=passing, after=self.lean)] if limit else []
            elif self.ask(passing) is Outcome.UNKNOWN and self.passes_with(knob.flags):
                self.needed[knob] = DisablingFlag(knob, knob.flags, always=True)
            else:
                self.needed.pop(knob, None)

    def is_own_knob(self, knob: Knob) -> bool:
        self.require_time()
        return knob.kind is not KnobKind.SWITCH or not gates(self.failure.compiler, knob.name)

    def turn_off(self, knobs: Sequence[Knob]) -> list[Knob]:
        """Turns off as many as the failure survives, and gives the others."""
        outcome = self.ask(flags := (*self.lean, *_flags(knobs)))
        if outcome is Outcome.FAIL:
            self.lean = flags
            self.needed = {knob: flag for knob, flag in self.needed.items() if knob not in knobs}
            return []
        if len(knobs) == 1:
            if outcome is Outcome.PASS:
                self.needed[knobs[0]] = DisablingFlag(knobs[0], flags, always=False)
            return list(knobs)
        return self.turn_off(knobs[: len(knobs) // 2]) + self.turn_off(knobs[len(knobs) // 2 :])

    def limit_counter(self, knob: Knob) -> Step | None:
        """Lets through only the transformations that the failure needs. Gives the counter's own flags."""

        def fails(limit: int | str) -> bool:
            return self.ask((*self.lean, *counter_at(knob.name, limit).flags)) is Outcome.FAIL

        enough = 1
        while not fails(enough):
            if (enough := enough * 4) > _MOST_TRANSFORMATIONS:
                return None
        last = bisect.bisect_left(range(enough), True, lo=enough // 4 + 1, key=fails)
        alone = last > 1 and fails(f"{last}-{last}")
        before = counter_at(knob.name, 0 if alone else last - 1).flags
        after = counter_at(knob.name, f"{last}-{last}" if alone else last).flags
        self.lean = (*self.lean, *after)
        return Step(knob.name, f"step {last} of the debug counter {knob.name}", before, after)


def _is_copy(one: Knob, other: Knob) -> bool:
    if other.kind is not KnobKind.PASS:
        return one == other
    return one.kind is KnobKind.PASS and unnumbered(one.name) == unnumbered(other.name)
