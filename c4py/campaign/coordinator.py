"""The campaign's one loop: hand out jobs, and record what comes back."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from c4py.campaign.backlog import Backlog
from c4py.campaign.errors import EXPECTED, raise_if_debugging
from c4py.campaign.feedback import Feedback
from c4py.campaign.job import Job, JobResult, plan_job
from c4py.campaign.numbering import Numbering
from c4py.campaign.progress import Progress, Snapshot
from c4py.campaign.recorder import Recorder
from c4py.campaign.runner import run_job
from c4py.campaign.scheduler import Scheduler, TargetState
from c4py.campaign.store import MAX_PENDING, Store, judged, why_inconclusive
from c4py.campaign.subjects import Source
from c4py.campaign.workers import Workers
from c4py.config import Config
from c4py.finding.folder import Listed
from c4py.quantities import plural, show_duration
from c4py.system.pool import usable_cores
from c4py.system.signals import stop_requests
from harness.observation import Verdict
from litmus.errors import InputError
from targets.compilers.batch import HANG_FACTOR
from targets.machines.cores import LOCAL
from targets.machines.machine import HostDown

_TICK = 0.25
#: A job that starts later than this before the end would build and have no time to run.
_SHORTEST_JOB = 0.5
#: How long running jobs may go past the end; if the campaign has found nothing; and if it has judged nothing.
_GRACE, _CONFIRMING_GRACE, _FIRST_GRACE = 1.0, 3.0, 15.0
_RESERVE_SHARE, _RESERVE_SECONDS = 0.1, 15.0
#: Triage verifies its result after its time is up.
_TRIAGE_MARGIN = 1.0
#: No worker gets a new job during a commit, so they are rare. After a kill, this much work is repeated.
_COMMIT_SECONDS = 1.5
#: One job runs on a remote host while another is drawn here; a core here can draw for only a few there.
_FEWEST_REMOTE, _REMOTE_A_CORE = 2, 4
#: The titles that a job is told of, since they travel with every job.
_MOST_KNOWN = 200
_MOST_REASONS = 50
#: Bad input ends the campaign only this early. Later, as when a host comes up, it retires that target.
_STARTUP_SECONDS = 60.0


@dataclass(frozen=True)
class _Running:
    job: Job
    state: TargetState
    started: float


class Coordinator:
    """One session of a campaign. ``started`` is by ``time.monotonic``."""

    def __init__(
        self,
        config: Config,
        files: Sequence[Path],
        store: Store,
        workers: Workers,
        progress: Progress,
        started: float,
    ) -> None:
        assert config.seed is not None
        self._config, self._files = config, files
        self._store, self._workers, self._progress = store, workers, progress
        self._started, self._deadline = started, started + config.seconds
        self.recorder = Recorder(config, store, progress)
        self.scheduler = Scheduler(config.entries)
        self.counts: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()  # files that cannot be judged, by their verdict
        self.reasons: Counter[str] = Counter()  # why subjects and files were not judged
        self.stopped = False  # by a signal
        self._backlog = Backlog(config, store, self.recorder, workers, progress)
        self._running: dict[Future[JobResult], _Running] = {}
        self._numbering = Numbering(config, len(files), store)
        self._feedback = Feedback()
        self._failed_once: set[tuple[str, int]] = set()
        self._reported: set[Path] = set()
        self._wanted: float = config.limits.findings or float("inf")
        for state in self.scheduler.targets:
            self._allot_workers(state.host)
        with store.transaction():
            store.begin_session(config.seed)
            if config.limits.triage_share:
                self.recorder.reopen()

    def run(self, heed_signals: bool = True) -> None:
        """Until the time is up or a signal comes. It closes the workers."""
        with contextlib.ExitStack() as stack:
            requests = stack.enter_context(stop_requests()) if heed_signals else []
            going = True
            while going:
                with self._store.transaction():
                    commit = time.monotonic() + _COMMIT_SECONDS
                    # The signal may have ended the workers too, which a further step would take for an error.
                    while (going := not requests and self._step()) and time.monotonic() < commit:
                        self._progress.update(self.snapshot)
                        self._workers.wait(_TICK)
                    self._sample()
            self.stopped = bool(requests)
            self._workers.close()
            self._report_stuck()
            with self._store.transaction():
                self._announce(self._backlog.finish())
                self._sample()

    @property
    def unranked(self) -> int:
        """How many findings await isolation."""
        return self._backlog.unranked()

    def snapshot(self) -> Snapshot:
        elapsed, findings = time.monotonic() - self._started, self.recorder.findings
        return Snapshot(
            elapsed,
            self._config.seconds,
            self.counts,
            self.scheduler.targets,
            findings,
            self._store.waiting(),
        )

    def trouble(self) -> str:
        """Finding nothing means something only if every compiler that was asked for could be tested."""
        tested = self.counts["subjects"]
        for state in self.scheduler.targets:
            if state.error and not state.worked and not (tested and state.entry.discovered):
                return f"{state.entry.target.name} could not be tested: {state.error}"
        if self.scheduler.stalled:
            state = self.scheduler.targets[0]
            return f"nothing worked at the end; {state.entry.target.name}: {state.error}"
        return "" if tested or self.out_of_tests else "the time ran out before any subject was judged"

    def doubt(self) -> str:
        """Why it has not passed although it found nothing. Empty if it has."""
        if self.out_of_tests and not self.counts["subjects"]:
            return "none of the tests can be judged"
        if doubt := why_inconclusive(self.counts, self._store.waiting()):
            return doubt
        if dropped := self.recorder.dropped:
            return f"{plural(dropped, 'failing test')} could not be examined"
        names = dict.fromkeys(state.entry.target.compilers for state in self.scheduler.unjudged())
        return f"no subject was judged with {', '.join(names)}" if names else ""

    @property
    def out_of_tests(self) -> bool:
        return bool(self._files) and all(
            len(each.unusable) == len(self._files) for each in self.scheduler.targets
        )

    @property
    def _left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def _left_to_search(self) -> float:
        """Once tests fail, the end is kept for examining the last of them."""
        failing = any(self.counts[verdict.value] for verdict in Verdict if verdict.failed)
        return self._left - (min(_RESERVE_SECONDS, _RESERVE_SHARE * self._config.seconds) if failing else 0)

    def _allot_workers(self, host: str, host_cores: int = 0) -> None:
        """A remote host's size is known only after its first job."""
        here, chosen = len(usable_cores()), self._config.workers.get(host)
        if host == LOCAL:
            self._workers.allot(host, self._config.limits.workers or chosen or here)
        else:
            self._workers.allot(host, chosen or max(_FEWEST_REMOTE, min(host_cores, _REMOTE_A_CORE * here)))

    def _step(self) -> bool:
        """Returns whether to go on."""
        for future in [future for future in self._running if future.done()]:
            self._collect(self._running.pop(future), future)
        self._announce(self._backlog.advance(self._left - _TRIAGE_MARGIN))
        if self._wanted <= 0:
            return self._backlog.wind_down(self._left)
        while state := self._choose():
            self._start(state)
        return not self._over()

    def _choose(self) -> TargetState | None:
        return self.scheduler.choose(
            time.monotonic(),
            self._workers.free,
            self._candidates(),
            lambda state: self._numbering.has_turn(state.entry, self._workers.next_free(state.host)),
        )

    def _candidates(self) -> list[TargetState]:
        """Near the end, a job starts only for a compiler that would otherwise go untested."""
        if self._store.waiting() >= MAX_PENDING // 2 and self._backlog.busy:
            return []  # until triage has caught up
        if self._left_to_search >= _SHORTEST_JOB or not (self.counts["subjects"] or self._running):
            return self.scheduler.targets
        busy = {each.state.entry.target.compilers for each in self._running.values()}
        return [state for state in self._untried() if state.entry.target.compilers not in busy]

    def _untried(self) -> list[TargetState]:
        unjudged = self.scheduler.unjudged()
        return [state for state in unjudged if not (state.subjects or state.errors or state.retired)]

    def _over(self) -> bool:
        if self.scheduler.none_can_work:
            return True
        if not self.counts["subjects"] or (self._untried() and not self.recorder.findings):
            return self._left < -_FIRST_GRACE
        if self._running and not self.recorder.findings:  # a job is late if it has failures to confirm
            return self._left < -_CONFIRMING_GRACE
        if self._running or self._backlog.busy:
            return self._left < -_GRACE
        return (self._left if self._store.waiting() else self._left_to_search) < 0

    def _start(self, state: TargetState) -> None:
        number = self._numbering.take(state.entry, self._workers.next_free(state.host))
        job = plan_job(self._config, state.entry, number, self._files, time.time() + self._left_to_search)
        job = self._feedback.applied(job)
        # A job with no file would generate tests, so one stays even if it is known to be of no use.
        drawn = job.recipe.sources
        sources = [each for each in drawn if each.path not in state.unusable] or drawn[:1]
        if not self._workers.share_our_files:
            sources = [Source.shipped(each.path) for each in sources]
        recipe = replace(job.recipe, sources=tuple(sources))
        signatures = self.recorder.catalogue.signatures[-_MOST_KNOWN:]
        job = replace(job, recipe=recipe, known=signatures, known_faults=self.recorder.faults.all())
        running = _Running(job, state, time.monotonic())
        self.scheduler.started(state, running.started)
        self._running[self._workers.submit(state.host, partial(run_job, job))] = running

    def _collect(self, running: _Running, future: Future[JobResult]) -> None:
        state = running.state
        self.scheduler.ended(state, running.started, time.monotonic())
        try:
            result = future.result()
        except Exception as error:
            self._job_failed(state, running.job, error)
            return
        if state.errors:
            self._progress.note(f"{state.entry.target.name} works again")
        if not state.worked:
            self._allot_workers(state.host, result.host_cores)
        self.scheduler.succeeded(state)
        self._failed_once.discard((state.entry.stream, running.job.number))
        state.subjects += result.counts["subjects"]
        state.judged += judged(result.counts)
        self.counts += self.recorder.record(running.job, result)
        self._feedback.learn(running.job, result)
        self._set_files_aside(state, result)
        self.reasons = Counter(dict((self.reasons + result.reasons).most_common(_MOST_REASONS)))
        for fault in result.faults:
            if saved := self.recorder.save_fault(fault):
                self._progress.note(f"a fault in c4py, not in the compiler: {fault.cause}; see {saved}")

    def _set_files_aside(self, state: TargetState, result: JobResult) -> None:
        state.unusable |= result.bad_files.keys() | result.unjudged.keys()
        state.retired |= bool(self._files) and len(state.unusable) == len(self._files)
        for path in sorted(state.unusable - self._reported):
            self._reported.add(path)
            if path in result.bad_files:
                self._progress.bad_file(path, result.bad_files[path])
            else:
                self.left_out[result.unjudged[path].verdict.value] += 1
                self.reasons[result.unjudged[path].message] += 1
                self._store.count(state.entry.target.name, {"left_out": 1})
                self._store.count_reasons({result.unjudged[path].message: 1})

    def _job_failed(self, state: TargetState, job: Job, error: Exception) -> None:
        starting = time.monotonic() - self._started < _STARTUP_SECONDS
        if isinstance(error, InputError) and starting and not state.worked and not state.entry.discovered:
            raise error
        raise_if_debugging(error)
        expected = isinstance(error, EXPECTED)
        cause = (
            str(error) if expected else f"internal error in job {job.number} of seed {job.seed}: {error!r}"
        )
        down, stream = isinstance(error, HostDown), state.entry.stream
        if down or (expected and (stream, job.number) not in self._failed_once):
            self._numbering.put_back(state.entry, job.number)
            if not down:
                self._failed_once.add((stream, job.number))
        else:  # the job itself may be the cause, so the next one gets its chance
            self._failed_once.discard((stream, job.number))
            self._store.close_job(job.seed, stream, job.number)
            self._store.count(state.entry.target.name, {"lost_jobs": 1})
        is_new = cause != state.error
        # What has worked may work again: a compiler is rebuilt, a licence server or a disk comes back.
        pause = self.scheduler.failed(state, cause, time.monotonic(), temporary=down or state.worked)
        if is_new or state.retired:
            plan = "giving it up" if state.retired else f"trying again in {show_duration(max(1, pause))}"
            self._progress.note(f"{state.entry.target.name}: {cause}; {plan}")

    def _report_stuck(self) -> None:
        """A session that is shorter than the proof of a hang must not pass over it in silence."""
        limit, now = self._config.limits.compile_seconds, time.monotonic()
        for running in self._running.values():
            if now - running.started > 2 * limit:
                self._progress.note(
                    f"{running.state.entry.target.name}: a job had not ended after"
                    f" {show_duration(now - running.started)}; if the compiler hangs, the proof takes over"
                    f" {show_duration(HANG_FACTOR * limit)} (limits.compile_time), and a resume tries again"
                )

    def _announce(self, news: Iterable[Listed]) -> None:
        """Takes no more than are wanted, since each is saved as it is taken."""
        findings = iter(news)
        while self._wanted > 0 and (found := next(findings, None)):
            self._wanted -= 1
            self._progress.finding(found)

    def _sample(self) -> None:
        self._store.sample(time.monotonic() - self._started, len(self.recorder.findings))
