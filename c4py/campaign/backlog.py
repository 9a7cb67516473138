"""Work through the failures that await triage, so that they neither pile up nor crowd out the search."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from c4py.campaign.errors import EXPECTED, raise_if_debugging
from c4py.campaign.isolator import Isolator
from c4py.campaign.progress import Progress
from c4py.campaign.recorder import Recorder
from c4py.campaign.store import Category, Store
from c4py.campaign.workers import Workers
from c4py.config import Config
from c4py.finding.finding import Finding
from c4py.finding.folder import Listed
from c4py.triage.causes.known import Known
from c4py.triage.examining import Examined, examine
from c4py.triage.groups import is_told_by_words, untriaged_signature
from litmus.errors import EnvironmentFailure
from targets.compilers.compile import require_working
from targets.machines import cores
from targets.machines.machine import HostDown

#: With less time than this, a failure would be left half reduced.
_SHORTEST_TRIAGE = 10.0
#: A failure is taken to need this long until some have been timed.
_USUAL_SECONDS = 5.0
#: With so many waiting, triage comes before the search, whatever its share.
_CROWD = 16
#: Seconds beyond its share, so that a short campaign gets to its second fault.
_EXTRA_SECONDS = 30.0
#: Isolation gets this part of triage's share, in addition to it.
_ISOLATION_SHARE = 0.5
_ISOLATE_FIRST_SECONDS = 20.0
_PAUSE = 30.0


class _CompilerUnavailable(EnvironmentFailure):
    """The compiler cannot be used at present, whatever it is given."""


@dataclass(frozen=True)
class _Triage:
    category: Category
    failure: Finding
    future: Future[Examined]
    started: float
    seconds: float


class Backlog:
    def __init__(
        self, config: Config, store: Store, recorder: Recorder, workers: Workers, progress: Progress
    ) -> None:
        self._limits, self._store, self._recorder = config.limits, store, recorder
        self._isolator = Isolator(config, recorder, workers, progress)
        self._workers, self._progress = workers, progress
        self._began = time.monotonic()
        self._spent = 0.0  # on triage that gave no new reduced finding
        self._mean_seconds = _USUAL_SECONDS  # of one triage, lately
        self._served: Counter[Category] = Counter()  # those that have ended
        self._too_short: dict[str, float] = {}  # by title, the seconds that were not enough
        self._hosts: dict[Category, str] = {}
        self._paused_until: dict[Category, float] = {}
        self._running: dict[str, _Triage] = {}  # by title

    @property
    def busy(self) -> bool:
        return bool(self._running) or self._isolator.busy

    def advance(self, left: float) -> Iterator[Listed]:
        """Settles what has ended, and starts what can end within ``left`` seconds. Yields new findings."""
        if not self._limits.triage_share:
            yield from self._save_unreduced(every=True)
            return
        for title in [title for title, each in self._running.items() if each.future.done()]:
            yield from self._collect(title)
        self._isolator.collect()
        waiting = [row for row in self._store.pending_titles() if row[0] not in self._running]
        pressing = len(waiting) >= _CROWD or (len(waiting) + 1) * self._mean_seconds >= left
        # Each category's first failure deserves a part of the time that is left.
        unserved = sum(map(self._unserved, {category for _, category, _ in waiting}))
        seconds = min(self._limits.triage_seconds, left, max(_SHORTEST_TRIAGE, left / max(1, unserved)))
        # A new finding is worth more than the ranking of an old one, unless time would run out with none.
        last_chance = not self._isolator.served and left < _ISOLATE_FIRST_SECONDS
        idle = not waiting or not (pressing or self._within_share)
        if not unserved and (last_chance or idle) and self._isolation_due(left):
            self._isolator.start(left)
        waiting.sort(key=lambda row: (row[2], self._served[row[1]]))
        for title, category, _ in waiting:
            if seconds > self._too_short.get(title, 0) and self._due(category, pressing):
                self._start(category, title, seconds)

    def wind_down(self, left: float) -> bool:
        """No more findings are wanted, so only isolation goes on. Returns whether it has more to do."""
        self._isolator.collect()
        if not self._isolator.busy and self._isolator.possible(left):
            self._isolator.start(left)
        return (self._isolator.busy and left > 0) or self._isolator.possible(left)

    def unranked(self) -> int:
        return len(self._isolator.waiting())

    def finish(self) -> Iterator[Listed]:
        """No time is left. What is surely new is saved unreduced, and the rest waits for a resume."""
        return self._save_unreduced(every=not self._limits.triage_share)

    def _save_unreduced(self, every: bool) -> Iterator[Listed]:
        for title, category, _ in self._store.pending_titles():
            maybe = every or category.kind.at_compile_time or not self._recorder.has_finding(category)
            if (
                not maybe
                or self._recorder.has_folder(title)
                or not (failure := self._recorder.failure(title))
            ):
                continue
            is_wanted = every or is_told_by_words(failure) or self._recorder.is_surely_new(failure)
            if is_wanted and (found := self._recorder.settle(title, Examined(_untriaged(failure)))):
                yield found

    def _unserved(self, category: Category) -> bool:
        return not self._served[category] and not self._recorder.has_finding(category)

    def _due(self, category: Category, pressing: bool) -> bool:
        """The failures of a category may all have one cause, so they go one at a time unless time presses."""
        if time.monotonic() < self._paused_until.get(category, 0):
            return False
        if any(each.category == category for each in self._running.values()):
            return pressing and bool(self._served[category])
        room = max(1, self._limits.triage_share * self._workers.size) - len(self._running)
        if pressing or self._unserved(category):
            return pressing or room > 0
        return room > self._isolator.busy and self._within_share

    def _isolation_due(self, left: float) -> bool:
        """A campaign's first finding is ranked whatever triage has spent."""
        room = len(self._running) < max(1, self._limits.triage_share * self._workers.size)
        earned = (
            not self._isolator.served
            or self._isolator.spent <= _ISOLATION_SHARE * self._budget + _EXTRA_SECONDS
        )
        return room and earned and not self._isolator.busy and self._isolator.possible(left)

    @property
    def _budget(self) -> float:
        return self._limits.triage_share * self._workers.size * (time.monotonic() - self._began)

    @property
    def _within_share(self) -> bool:
        return self._spent <= self._budget + _EXTRA_SECONDS

    def _start(self, category: Category, title: str, seconds: float) -> None:
        if category in self._hosts and not self._workers.free(self._hosts[category]):
            return  # without reading the failure, as this is asked at every tick
        if not (failure := self._recorder.failure(title)):
            return
        host = self._hosts[category] = failure.target.site.name
        if self._workers.free(host):
            known, shared = self._recorder.known_beside(title), self._recorder.shared(failure)
            future = self._workers.submit(host, partial(run_triage, failure, seconds, known, shared))
            self._running[title] = _Triage(category, failure, future, time.monotonic(), seconds)

    def _collect(self, title: str) -> Iterator[Listed]:
        ended = self._running.pop(title)
        took = time.monotonic() - ended.started
        self._spent += took
        self._mean_seconds += (took - self._mean_seconds) / 4
        self._served[ended.category] += 1
        try:
            result = ended.future.result()
        except (HostDown, _CompilerUnavailable):  # to save them unreduced would give many duplicates
            self._paused_until[ended.category] = time.monotonic() + _PAUSE
            return
        except Exception as error:
            raise_if_debugging(error)
            self._progress.note(f"cannot reduce {title!r}, so it is kept as it is: {error}")
            result = Examined(_untriaged(ended.failure))
        finding = result.finding
        hurried = ended.seconds < self._limits.triage_seconds  # by the end of the campaign
        half_done = hurried and not (finding.reduced or result.duplicate_of)
        if half_done and not self._recorder.is_surely_new(ended.failure):
            self._too_short[title] = ended.seconds
        elif found := self._recorder.settle(title, result):
            self._spent -= took if found.reduced else 0
            yield found


def run_triage(
    failure: Finding, seconds: float, known: Sequence[Known] = (), shared: Sequence[Finding] = ()
) -> Examined:
    try:
        cores.attend(failure.target.site)
        with cores.working():
            return examine(failure, seconds, known, shared)
    except EXPECTED:
        try:
            require_working(failure.bench().base)
            failure.bench().machine.host.run(["true"])
        except EXPECTED as error:
            raise _CompilerUnavailable(str(error)) from None
        raise


def _untriaged(failure: Finding) -> Finding:
    return replace(failure, signature=untriaged_signature(failure))
