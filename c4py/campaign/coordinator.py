"""The campaign's one loop: hand out jobs and triage, and record what comes back."""

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from c4py import cores
from c4py.campaign import novelty
from c4py.campaign.baseline import shared_with_baseline
from c4py.campaign.job import Job, JobResult, run_job
from c4py.campaign.ledger import Ledger
from c4py.campaign.progress import Progress, Snapshot
from c4py.campaign.rota import Place, Rota
from c4py.campaign.subjects import Source, files_for, positions
from c4py.config import Config
from c4py.finding import Finding
from c4py.folder import Listed
from c4py.quantities import show_duration
from c4py.store import Store
from c4py.triage import triage
from litmus.errors import EnvironmentFailure, InputError
from targets import HostDown

R = TypeVar("R")
_TICK = 0.25
#: A job that starts later than this before the end would build and have no time to run.
_SHORTEST_JOB = 0.5
#: How long running jobs may go past the end; and how long if the campaign has nothing to show yet.
_GRACE, _FIRST_GRACE = 1.0, 15.0
_SAMPLE_SECONDS = 2.0


class Workers(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, call: Callable[[], R]) -> Future[R]: ...

    def wait(self, seconds: float | None = None) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class _Running:
    job: Job
    place: Place
    charge: float
    started: float


@dataclass(frozen=True)
class _Triage:
    failure: Finding
    future: Future[Finding]
    started: float


class Coordinator:
    def __init__(
        self,
        config: Config,
        files: Sequence[Path],
        store: Store,
        workers: Workers,
        slots: Mapping[str, int],
        progress: Progress,
        started: float,
        source: Callable[[Path], Source] = Source,
    ) -> None:
        assert config.seed is not None
        self._config, self._seed, self._files, self._source = config, config.seed, files, source
        self._store, self._workers, self._progress = store, workers, progress
        self._started, self._deadline = started, started + config.seconds
        self.ledger = Ledger(config.out, store, config.suppressions)
        self.rota = Rota(config.entries, slots)
        self.counts: Counter[str] = Counter()  # of this session
        self.announced = 0
        self._running: dict[Future[JobResult], _Running] = {}
        self._triage: _Triage | None = None
        self._triage_spent = 0.0
        self._unusable: set[Path] = set()
        self._crashed: set[tuple[Place, int]] = set()
        self._sampled = 0.0
        with store.transaction():
            store.begin_session(self._seed)
        for place in self.rota.places:
            place.retries = store.open_jobs(self._seed, place.entry.target.name)

    def run(self, most_findings: int | None = None) -> None:
        while not self._over() and not (most_findings and self.announced >= most_findings):
            self._start_triage()
            self._start_jobs()
            self._workers.wait(_TICK)
            for future in [future for future in self._running if future.done()]:
                self._collect(self._running.pop(future), future)
            if self._triage and self._triage.future.done():
                self._collect_triage(self._triage)
            if time.monotonic() - self._sampled > _SAMPLE_SECONDS:
                self._sample()
            self._progress.update(self.snapshot())

    def finish(self, most_findings: int | None = None) -> None:
        """Also after a signal."""
        self._workers.close()
        if not (most_findings and self.announced >= most_findings):
            for found in self.ledger.settle_the_rest():
                self._announce(found)
        self._sample()

    def snapshot(self) -> Snapshot:
        elapsed = time.monotonic() - self._started
        waiting = self.ledger.waiting()
        return Snapshot(elapsed, self._config.seconds, self.counts, self.rota.places, self.ledger.findings, waiting)

    @property
    def out_of_tests(self) -> bool:
        return bool(self._files) and len(self._unusable) == len(self._files)

    @property
    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _over(self) -> bool:
        if self.rota.hopeless or self.out_of_tests:
            return True
        if not self._running and not self._triage:
            return self._left <= (0 if self.counts["jobs"] else -_FIRST_GRACE)
        return self._left < -(_GRACE if self.counts["jobs"] else _FIRST_GRACE)

    def _start_jobs(self) -> None:
        while len(self._running) + bool(self._triage) < self._workers.size:
            late = self._left < _SHORTEST_JOB and (self.counts["jobs"] or self._running)
            if late or not (place := self.rota.choose(time.monotonic())):
                return
            if place.retries:
                number = place.retries.pop(0)
            else:
                with self._store.transaction():
                    number = self._store.open_job(self._seed, place.entry.target.name)
            job = self._job(place, number)
            running = _Running(job, place, self.rota.started(place), time.monotonic())
            self._running[self._workers.submit(partial(run_job, job))] = running

    def _job(self, place: Place, number: int) -> Job:
        config, span = self._config, positions(number, self._config.limits.batch)
        files = list(files_for(self._files, self._seed, span)) if self._files else []
        # A job with no file would generate tests, so one stays even if it is known to be of no use.
        usable = [path for path in files if path not in self._unusable] or files[:1]
        return Job(
            self._seed,
            number,
            place.entry,
            config.model,
            tuple(map(self._source, usable)),
            config.steps,
            config.weights,
            config.limits,
            time.time() + self._left,
            config.out.absolute() / novelty.FILE,
        )

    def _collect(self, running: _Running, future: Future[JobResult]) -> None:
        place = running.place
        self.rota.ended(place, running.charge, time.monotonic() - running.started)
        try:
            result = future.result()
        except Exception as error:
            self._job_failed(running, error)
            return
        if place.troubles:
            self._progress.note(f"{place.entry.target.name} works again")
        self.rota.succeeded(place)
        place.subjects += result.counts["subjects"]
        self.counts += self.ledger.record(running.job, result)
        for path in sorted((result.bad_files.keys() | result.unjudged.keys()) - self._unusable):
            self._unusable.add(path)
            if path in result.bad_files:
                self._progress.bad_file(path, result.bad_files[path])
            else:
                self.counts[result.unjudged[path].verdict.value] += 1
        for fault in result.faults:
            if saved := self.ledger.save_fault(fault):
                self._progress.note(f"a fault in c4py's transforms, not in the compiler: {fault.cause}; see {saved}")

    def _job_failed(self, running: _Running, error: Exception) -> None:
        place, job = running.place, running.job
        if isinstance(error, InputError) and not place.worked:
            raise error
        expected = isinstance(error, EnvironmentFailure | InputError | OSError)
        if not expected and os.environ.get("C4PY_DEBUG"):
            raise error
        cause = str(error) if expected else f"internal error in job {job.number} of seed {job.seed}: {error!r}"
        down = isinstance(error, HostDown)
        if down or (expected and (place, job.number) not in self._crashed):
            place.retries.append(job.number)
            if not down:
                self._crashed.add((place, job.number))
        else:
            # The job itself may be the cause, so the next one gets its chance.
            self._crashed.discard((place, job.number))
            with self._store.transaction():
                self._store.close_job(job.seed, place.entry.target.name, job.number)
                self._store.count(place.entry.target.name, {"lost_jobs": 1})
            self.counts["lost_jobs"] += 1
        news = cause != place.trouble
        pause = self.rota.failed(place, cause, time.monotonic(), passing=down)
        if news or place.retired:
            plan = "giving it up" if place.retired else f"trying again in {show_duration(max(1, pause))}"
            self._progress.note(f"{place.entry.target.name}: {cause}; {plan}")

    def _start_triage(self) -> None:
        limits, elapsed = self._config.limits, time.monotonic() - self._started
        if self._triage or len(self._running) >= self._workers.size or self._triage_spent > limits.triage_share * elapsed:
            return
        seconds = min(limits.triage_seconds, limits.triage_share * self._config.seconds, self._left - _SHORTEST_JOB)
        if limits.triage_share and seconds <= 0 or not (failure := self.ledger.next_failure()):
            return
        if not limits.triage_share:
            self._settle(failure, failure)
            return
        call = partial(run_triage, failure, seconds, self.ledger.known)
        self._triage = _Triage(failure, self._workers.submit(call), time.monotonic())

    def _collect_triage(self, ended: _Triage) -> None:
        self._triage = None
        self._triage_spent += time.monotonic() - ended.started
        try:
            finding = ended.future.result()
        except Exception as error:
            if os.environ.get("C4PY_DEBUG") and not isinstance(error, EnvironmentFailure):
                raise
            self._progress.note(f"cannot reduce {ended.failure.title!r}, so it is kept as it is: {error}")
            finding = ended.failure
        self._settle(ended.failure, finding)

    def _settle(self, failure: Finding, finding: Finding) -> None:
        if found := self.ledger.settle(failure.title, finding):
            self._announce(found)

    def _announce(self, found: Listed) -> None:
        self.announced += 1
        self._progress.finding(found)

    def _sample(self) -> None:
        self._sampled = time.monotonic()
        with self._store.transaction():
            self._store.sample(self._sampled - self._started, len(self.ledger.findings))


def run_triage(failure: Finding, seconds: float, known: Sequence[Path]) -> Finding:
    with cores.working():
        bench = failure.bench()
        finding = triage(failure, bench, seconds, known)
        if finding is failure:
            return failure
        # Reduction can slide from the patch's bug to an older one.
        if failure.baseline and shared_with_baseline(finding, bench, failure.baseline):
            return failure
        return finding.with_reproducer(bench)
