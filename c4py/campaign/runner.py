"""Run one job: draw a batch of subjects, and build and observe it."""

from collections.abc import Sequence
from dataclasses import replace

from c4py.campaign.benches import draw_benches
from c4py.campaign.confirmer import Confirmer, Observed
from c4py.campaign.difference import worth_judging
from c4py.campaign.gains import gains_of
from c4py.campaign.job import Job, JobResult
from c4py.campaign.novelty import Novelty
from c4py.campaign.steering import steer
from c4py.campaign.store import TargetRow
from c4py.campaign.subjects import Sampler, rng_for
from c4py.campaign.supply import Subject
from c4py.finding.cause import Affected
from c4py.finding.signature import Signature
from c4py.triage.causes.known import has_flags_of
from c4py.triage.reduction.trial import with_limit
from harness.bench import Bench
from harness.levels import architecture_of
from harness.observation import Case, Effort, Observation, Verdict
from litmus.unknown import Cause
from targets.compilers.acceptance import has_worked
from targets.compilers.diagnosis import HANG_TITLE
from targets.machines import cores

_ENOUGH_SIGHTINGS = 20
#: Of the compile limit, once a hang is known. Any less, and sound batches would time out on a slow host.
_LIMIT_SHARE_AFTER_HANG = 1 / 3
#: A mismatch needs two or three parts from the right compilers, so a few mixes of many tests find it soonest.
_MIXES = 6
#: One job in so many has all its runs held to the processor's model. Those that fail always are.
_AUDIT_PERIOD = 16
#: Of the limit on a check. It is the time of about a hundred usual ones.
_SLOW_SHARE = 0.25


def run_job(job: Job) -> JobResult:
    host_cores = cores.attend(job.entry.target.site)
    with cores.working():
        return replace(Runner(job).run(), host_cores=host_cores)


class Runner:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._benches = benches = draw_benches(job)
        self.bench = bench = benches.tested
        self._has_worked = has_worked(benches.probed.base)
        self.sampler = Sampler(
            job.recipe,
            benches.seed,
            job.batch,
            benches.capabilities(),
            job.deadline,
            bench.language.layout,
            bench.target.only_compiles,
        )
        compiler = bench.base
        row = TargetRow(
            job.entry.target.name,
            compiler.text,
            compiler.banner,
            architecture_of(compiler),
            bench.machine.name,
            bench.target.method,
        )
        self._result = JobResult(row, bad_files=self.sampler.bad_files, unjudged=self.sampler.unjudged)
        self._result.compiler = Affected(bench.target.compilers, compiler.banner, compiler.arch.name)
        self._confirmer = Confirmer(job, bench, self._result, self._has_worked)
        self._result.surveyed = self._confirmer.recogniser.surveyed

    def run(self) -> JobResult:
        return self.judge(worth_judging(self._job, self._benches, self.sampler, self._result.counts))

    def judge(self, subjects: Sequence[Subject]) -> JobResult:
        for cause, subject in self.sampler.faults:
            self._confirmer.fault(cause, subject)
        subjects = [each for each in subjects if each.digest not in self._job.too_slow]
        subjects = list(filter(self._takes, self._steered(subjects)))
        cases = [each.case for each in subjects]
        observations = self._observe(cases, self.bench) if cases else []
        counts, failed = self._result.counts, []
        for subject, seen in zip(subjects, observations, strict=True):
            if subject.path and seen.verdict in (Verdict.RACY, Verdict.ASSERTION_FAILS):
                self._result.unjudged[subject.path] = replace(seen, message=f"{subject.path}: {seen.message}")
                continue
            counts.update(subjects=1, iterations=seen.iterations)
            self._result.transforms.update(subject.trace.actions if subject.trace else ())
            if seen.verdict.failed:
                failed.append((subject, seen))
            else:
                self._result.count(seen)
        self._confirmer.confirm(self._blame_alone(failed) if self.bench.partners else failed)
        if self._job.number % _AUDIT_PERIOD == _AUDIT_PERIOD - 1:
            self._confirmer.audit(
                [pair for pair in zip(subjects, observations, strict=True) if not pair[1].forbidden]
            )
        if self._job.reached:
            observed = list(zip(subjects, observations, strict=True))
            self._result.too_slow = [each.digest for each, seen in observed if self._wasted_time(each, seen)]
            self._result.gains = gains_of(observed, self.bench, self._job.reached)
        counts.update(jobs=1, faults=len(self._result.faults))
        return self._result

    def _wasted_time(self, subject: Subject, seen: Observation) -> bool:
        """Another compiler's code for it would most likely take as long. A user's file is worth that."""
        is_slow = seen.seconds >= _SLOW_SHARE * self._job.limits.oracle_seconds
        is_checked_alone = self.bench.target.checks and not self.bench.partners
        return is_slow and is_checked_alone and seen.verdict is Verdict.UNKNOWN and not subject.path

    def _blame_alone(self, failed: list[Observed]) -> list[Observed]:
        """In a mixed job, what one compiler fails by itself is that one's failure. Returns the others."""
        mismatches = [pair for pair in failed if pair[1].verdict is Verdict.ABI_MISMATCH]
        rest = [pair for pair in failed if pair[1].verdict is not Verdict.ABI_MISMATCH]
        for bench in self.bench.unmixed():
            if not rest:
                break
            again = list(zip(rest, self._observe([subject.case for subject, _ in rest], bench), strict=True))
            alone = Confirmer(self._job, bench, self._result, self._has_worked)
            alone.confirm([(subject, seen) for (subject, _), seen in again if seen.verdict.failed])
            rest = [pair for pair, seen in again if not seen.verdict.failed]
        return mismatches + rest

    def _takes(self, subject: Subject) -> bool:
        """A user's file is tried in any case, since the user asked what this compiler does with it."""
        if subject.path or self.sampler.capabilities.meets(subject.required):
            return True
        self._result.counts["subjects"] += 1
        self._result.count(
            Observation.unknown(Cause.UNSUPPORTED, "the compiler lacks what the test requires")
        )
        return False

    def _steered(self, subjects: Sequence[Subject]) -> list[Subject]:
        known = [
            each for each in self._confirmer.recogniser.present if has_flags_of(each.witness, self.bench)
        ]
        steered = steer(subjects, known, rng_for(self._job.seed, self._job.number, "steering"))
        self._result.tried = steered.tried
        self._result.counts["steered"] += sum(each.rewritten for each in steered.subjects) + steered.left_out
        return steered.subjects

    def _observe(self, cases: Sequence[Case], bench: Bench) -> list[Observation]:
        """All hangs of a compiler are one finding, so once there is one, no other is worth its long proof."""
        effort = self.effort(len(cases))
        if Signature(bench.target.compilers, HANG_TITLE) not in self._job.known:
            return bench.observe(cases, effort)
        hasty = with_limit(bench, bench.target.compile_seconds * _LIMIT_SHARE_AFTER_HANG)
        slow = Observation.unknown(Cause.TIME, "the compiler is slow on this test, and is known to hang")
        return [
            slow if seen.verdict is Verdict.COMPILER_TIMEOUT else seen
            for seen in hasty.observe(cases, effort)
        ]

    def effort(self, subjects: int) -> Effort:
        job, each = self._job, self._job.limits.subject_seconds
        if not self.bench.target.runs:
            return Effort(seconds=job.limits.oracle_seconds, deadline=job.deadline, mixes=_MIXES)
        return Effort(
            seconds=each / 3,
            budget=each * subjects,
            stop_after=_ENOUGH_SIGHTINGS,
            seed=rng_for(job.seed, job.number, "run").getrandbits(31),
            deadline=job.deadline,
            one_hang=True,
            favours=Novelty(job.seen_code, self.bench.machine.name).favours,
        )
