"""Hand each saved finding to isolation, one at a time. Whatever happens here, the finding stands."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from c4py.campaign.errors import raise_if_debugging
from c4py.campaign.progress import Progress
from c4py.campaign.recorder import Recorder
from c4py.campaign.workers import Workers
from c4py.config import Config
from c4py.finding.finding import Finding
from c4py.finding.folder import Listed, load_finding
from c4py.triage.ranking import FILE, load_ranked, save_ranked
from isolate.llm import settings as llm
from isolate.ranking.results import Ranked
from isolate.settings import Level, Plan
from litmus.errors import EnvironmentFailure, InputError
from litmus.records import NewerVersion
from targets.machines import cores

if TYPE_CHECKING:
    from isolate.isolation import Isolated

#: Less than this would give a ranking that misleads.
_SHORTEST = 2.0
#: The engine's limit is on starting compiles, and it needs some time after that to rank.
_USABLE_SHARE = 0.7
#: Each needs its test parsed, so to verify thousands at once would hold up a resumed campaign.
_VERIFIED_AT_ONCE = 5
_GONE = "the failure did not show again"


@dataclass(frozen=True)
class _Running:
    found: Listed
    finding: Finding
    future: "Future[Isolated | Ranked]"
    started: float


class Isolator:
    """The model is asked in a call of its own, so that a slow one cannot cost the ranking."""

    def __init__(self, config: Config, recorder: Recorder, workers: Workers, progress: Progress) -> None:
        self._config, self._recorder, self._workers, self._progress = config, recorder, workers, progress
        self._wanted = _isolates(config)
        self._seen = 0  # how many of the recorder's additions have been sorted into these two
        self._unranked: dict[str, Listed] = {}  # by id
        self._unverified: dict[str, Listed] = {}  # they have a ranking, which may be out of date
        self._running: _Running | None = None
        self.spent = 0.0
        self.served = 0

    @property
    def busy(self) -> bool:
        return self._running is not None

    def waiting(self) -> Collection[Listed]:
        """The findings that are known to have no ranking."""
        for found in self._recorder.added[self._seen :] if self._wanted else ():
            self._unranked.pop(found.id, None)
            (self._unverified if Path(found.path, FILE).exists() else self._unranked)[found.id] = found
        self._seen = len(self._recorder.added)
        for _ in range(min(_VERIFIED_AT_ONCE, len(self._unverified))):
            if not self._has_ranking(found := self._unverified.popitem()[1]):
                self._unranked[found.id] = found
        return self._unranked.values()

    def _settle(self, found: Listed) -> None:
        """One that was reduced meanwhile is listed anew, and stays."""
        if self._unranked.get(found.id) == found:
            del self._unranked[found.id]

    def collect(self) -> None:
        if not (ended := self._running) or not ended.future.done():
            return
        self._running = None
        self._settle(ended.found)
        self.spent += time.monotonic() - ended.started
        try:
            self._keep(ended, ended.future.result())
        except Exception as error:
            raise_if_debugging(error)
            self._progress.note(f"cannot isolate {ended.found.id}: {error}")

    def possible(self, left: float) -> bool:
        return left >= _SHORTEST and bool(self.waiting())

    def start(self, left: float) -> None:
        """The next one, if a worker is free."""
        waiting, wanted = self.waiting(), self._config.isolating
        found = min(waiting, key=lambda each: not each.reduced)
        try:
            finding = load_finding(Path(found.path))
        except (InputError, OSError) as error:
            self._settle(found)
            self._progress.note(f"cannot isolate {found.id}: {error}")
            return
        seconds = min(wanted.seconds, _USABLE_SHARE * max(_SHORTEST, left / len(waiting)))
        plan = Plan(seconds, wanted.witnesses, wanted.builds)
        self.served += self._submit(found, finding, partial(run_isolation, finding, plan))

    def _submit(self, found: Listed, finding: Finding, call: Callable[[], "Isolated | Ranked"]) -> bool:
        if free := self._workers.free(host := finding.target.site.name):
            self._running = _Running(found, finding, self._workers.submit(host, call), time.monotonic())
        return free

    def _keep(self, ended: _Running, result: "Isolated | Ranked") -> None:
        ranked = result if isinstance(result, Ranked) else result.ranked()
        save_ranked(ranked, ended.finding, Path(ended.found.path))
        if not isinstance(result, Ranked) and self._config.llm:
            level = Level(self._config.isolating.level)
            call = partial(run_model, ended.finding, result, level, self._config.llm)
            if self._submit(ended.found, ended.finding, call):
                return
        suspects = ", ".join(each.file for each in ranked.files[:3]) or "no file"
        self._progress.note(f"{ended.found.id} points to {suspects}")
        for warning in ranked.llm.warnings if ranked.llm else ():
            self._progress.note(warning)

    def _has_ranking(self, found: Listed) -> bool:
        """False if it is damaged or lacks the language model's answer. One of a newer c4py is kept."""
        folder = Path(found.path)
        try:
            ranked = load_ranked(load_finding(folder), folder)
        except NewerVersion:
            return True
        except (InputError, OSError):
            return False
        return bool(ranked and (ranked.llm or not self._config.llm))


def prepare_builds(config: Config, progress: Progress) -> float:
    """Gives the seconds spent. To read a new build takes longer than a short campaign has for a ranking."""
    if not (config.isolating.builds and _isolates(config)):
        return 0.0
    from isolate.coverage import describe_build, open_meter  # slow to load

    began = time.monotonic()
    for each in config.isolating.builds:
        progress.note(f"reading the coverage build {each.build}, which takes a while if it is new")
        try:
            open_meter(describe_build(each.cc, each.source, each.build))
        except (EnvironmentFailure, InputError) as error:
            progress.note(f"{each.build} cannot be used for isolation: {error}")
    return time.monotonic() - began


def _isolates(config: Config) -> bool:
    return bool(config.isolating.enabled and config.limits.triage_share)


def run_isolation(finding: Finding, plan: Plan) -> "Isolated":
    from c4py.triage.isolation import isolate_finding  # slow to load, and most campaigns find nothing

    cores.attend(finding.target.site)
    with cores.working():
        if not (found := isolate_finding(finding, plan)):
            raise EnvironmentFailure(_GONE)
    return found[1]


def run_model(finding: Finding, inquiry: "Isolated", level: Level, model: llm.Settings) -> Ranked:
    from c4py.triage.isolation import trial_of

    if not (failure := trial_of(finding).failure()):
        raise EnvironmentFailure(_GONE)
    return inquiry.refined(failure, level, model)
