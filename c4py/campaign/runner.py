"""Run one job: draw a batch of subjects, build and observe it, and confirm what failed."""

import copy
import json
from collections.abc import Sequence
from dataclasses import replace

from c4py.campaign.benches import draw_benches
from c4py.campaign.difference import worth_judging
from c4py.campaign.gains import gains_of
from c4py.campaign.job import BASELINE_NOTE, Fault, Job, JobResult
from c4py.campaign.novelty import Novelty
from c4py.campaign.repeats import present_banner, repeated
from c4py.campaign.steering import steer
from c4py.campaign.store import TargetRow
from c4py.campaign.subjects import Sampler, rng_for
from c4py.campaign.supply import Subject
from c4py.finding.cause import Affected
from c4py.finding.finding import Finding, Origin
from c4py.finding.signature import UNGROUPED, Signature
from c4py.triage.baseline import ask_baseline
from c4py.triage.causes.crashes import crash_cause
from c4py.triage.causes.known import has_flags_of
from c4py.triage.causes.recognition import Recogniser
from c4py.triage.groups import first_signature, untriaged_signature
from c4py.triage.reduction.trial import with_limit
from harness.audit import contradictions
from harness.judge import TransformFault, confirm, confirm_grown
from harness.levels import architecture_of
from harness.observation import Case, Effort, Observation, Verdict
from harness.programs.program import WholeProgram
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.unknown import Cause
from targets.compilers.acceptance import has_worked
from targets.compilers.diagnosis import HANG_TITLE
from targets.compilers.redact import redact
from targets.machines import cores

#: Of a job's failures, so many get a reproducer at once. With no triage to follow, no more are kept.
_MOST_IN_FULL = 6
_MOST_SHARED = 3
_ENOUGH_SIGHTINGS = 20
#: Of the compile limit, once a hang is known. Any less, and sound batches would time out on a slow host.
_LIMIT_SHARE_AFTER_HANG = 1 / 3
#: A mismatch needs two or three parts from the right compilers, so a few mixes of many tests find it soonest.
_MIXES = 6
#: One job in so many has all its runs held to the processor's model. Those that fail always are.
_AUDIT_PERIOD = 16
#: Of the limit on a check. It is the time of about a hundred usual ones.
_SLOW_SHARE = 0.25


_Failed = tuple[Subject, Observation]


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
        self._recogniser = Recogniser(job.known_faults, bench, job.recipe.model)
        self._result.surveyed = self._recogniser.surveyed
        self._rewritten: set[Case] = set()

    def run(self) -> JobResult:
        return self.judge(worth_judging(self._job, self._benches, self.sampler, self._result.counts))

    def judge(self, subjects: Sequence[Subject]) -> JobResult:
        for cause, subject in self.sampler.faults:
            self._fault(cause, subject)
        subjects = [each for each in subjects if each.digest not in self._job.too_slow]
        subjects = list(filter(self._takes, self._steered(subjects)))
        cases = [each.case for each in subjects]
        observations = self._observe(cases) if cases else []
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
                self._count(seen)
        self._confirm(self._blame_alone(failed) if self.bench.partners else failed)
        if self._job.number % _AUDIT_PERIOD == _AUDIT_PERIOD - 1:
            self._audit([pair for pair in zip(subjects, observations, strict=True) if not pair[1].forbidden])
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

    def _blame_alone(self, failed: list[_Failed]) -> list[_Failed]:
        """In a mixed job, what one compiler fails by itself is that one's failure. Returns the others."""
        mismatches = [pair for pair in failed if pair[1].verdict is Verdict.ABI_MISMATCH]
        rest = [pair for pair in failed if pair[1].verdict is not Verdict.ABI_MISMATCH]
        for bench in self.bench.unmixed():
            if not rest:
                break
            alone = copy.copy(self)
            alone.bench = bench
            alone._recogniser = Recogniser(self._job.known_faults, bench, self._job.recipe.model)
            again = list(zip(rest, alone._observe([subject.case for subject, _ in rest]), strict=True))
            alone._confirm([(subject, seen) for (subject, _), seen in again if seen.verdict.failed])
            rest = [pair for pair, seen in again if not seen.verdict.failed]
        return mismatches + rest

    def _takes(self, subject: Subject) -> bool:
        """A user's file is tried in any case, since the user asked what this compiler does with it."""
        if subject.path or self.sampler.capabilities.meets(subject.required):
            return True
        self._result.counts["subjects"] += 1
        self._count(Observation.unknown(Cause.UNSUPPORTED, "the compiler lacks what the test requires"))
        return False

    def _steered(self, subjects: Sequence[Subject]) -> list[Subject]:
        known = [each for each in self._recogniser.present if has_flags_of(each.witness, self.bench)]
        steered = steer(subjects, known, rng_for(self._job.seed, self._job.number, "steering"))
        self._rewritten, self._result.tried = steered.rewritten, steered.tried
        self._result.counts["steered"] += len(steered.rewritten) + steered.left_out
        return steered.subjects

    def _observe(self, cases: Sequence[Case]) -> list[Observation]:
        """All hangs of a compiler are one finding, so once there is one, no other is worth its long proof."""
        bench, effort = self.bench, self.effort(len(cases))
        if Signature(bench.target.compilers, HANG_TITLE) not in self._job.known:
            return bench.observe(cases, effort)
        hasty = with_limit(bench, bench.target.compile_seconds * _LIMIT_SHARE_AFTER_HANG)
        slow = Observation.unknown(Cause.TIME, "the compiler is slow on this test, and is known to hang")
        return [
            slow if seen.verdict is Verdict.COMPILER_TIMEOUT else seen
            for seen in hasty.observe(cases, effort)
        ]

    def _audit(self, runs: Sequence[_Failed]) -> None:
        if runs := [(each, seen) for each, seen in runs if seen.iterations and each.case.test.threads]:
            for index, cause in contradictions([(each.case, seen) for each, seen in runs], self.bench):
                self._fault(cause, runs[index][0])

    def _count(self, seen: Observation) -> None:
        self._result.counts[seen.verdict.value] += 1
        if seen.reason:
            self._result.reasons[seen.reason.gist] += 1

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

    def _confirm(self, failed: list[_Failed]) -> None:
        """Each is explained by a known fault, or else goes to triage if it holds. The smallest come first."""
        job, result, checked = self._job, self._result, []
        confirmed: list[Finding] = []
        taken: set[Signature] = set()
        for subject, seen in sorted(failed, key=lambda pair: len(pair[0].case.test.text)):
            cores.give_way()
            failure = self._failure(subject, subject.case, seen)
            if known := self._recogniser.explain(failure):
                result.counts[failure.kind.value] += 1
                result.explained[known.id, failure.compiler] += 1
            elif failure.signature in taken:
                result.counts["unconfirmed"] += 1
            elif len(confirmed) >= _MOST_IN_FULL and not job.limits.triage_share:
                result.counts.update(unconfirmed=1, dropped=1)
            else:
                checked.append((subject, seen))
                case, seen = self._checked(subject, seen)
                if not seen.verdict.failed:
                    self._count(seen)
                elif unshared := self._unless_shared(self._failure(subject, case, seen)):
                    confirmed.append(unshared)
                elif not failure.kind.at_compile_time:
                    continue
                taken.add(failure.signature)
        self._audit([pair for pair in checked if pair[1].forbidden])
        if any(failure.signature not in job.known for failure in confirmed):
            banner = present_banner(self.bench)
            confirmed = [replace(failure, banner=banner) for failure in confirmed]
        for number, failure in enumerate(confirmed):
            result.counts[failure.kind.value] += 1
            result.failures.append(failure.with_reproducer(self.bench) if number < _MOST_IN_FULL else failure)

    def _unless_shared(self, failure: Finding) -> Finding | None:
        """A failure is shared only if the baseline is seen to fail in the same way."""
        if not failure.baseline or (theirs := ask_baseline(failure)).verdict is Verdict.OK:
            return failure
        if theirs.verdict is failure.kind:
            self._result.counts["baseline"] += 1
            self._result.shared += [failure][: _MOST_SHARED - len(self._result.shared)]
            return None
        said = theirs.reason.gist if theirs.reason else theirs.title
        reason = f"{theirs.verdict}: {said}" if said else theirs.verdict
        # A mutant is killed only by a test that the plain compiler passes.
        if self._job.entry.baseline_is_same_build:
            self._count(Observation.unknown(Cause.UNCONFIRMED, f"the plain compiler gives {reason}"))
            return None
        self._result.counts["baseline_unknown"] += 1
        note = f"The fault may be older than the change. The baseline, {failure.baseline}, gives {reason}\n"
        return replace(failure, baseline="", files={BASELINE_NOTE: redact(note, [failure.baseline])})

    def _checked(self, subject: Subject, seen: Observation) -> tuple[Case, Observation]:
        case = subject.case
        try:
            if subject.trace or case in self._rewritten:
                case, seen = confirm_grown(
                    case, seen, load_model(self._job.recipe.model), 5 * self._job.limits.oracle_seconds
                )
            seen = confirm(case, seen, self.bench)
            if untriaged_signature(self._failure(subject, case, seen)) not in self._job.known:
                seen = repeated(case, seen, self.bench, self._has_worked)
            return case, seen
        except TransformFault as fault:
            self._fault(cause := str(fault), subject)
        except InputError as error:
            cause = error.cause
            if subject.path and not (subject.trace or case in self._rewritten):
                self._result.bad_files[subject.path] = error
        return case, Observation.unknown(Cause.UNCONFIRMED, cause)

    def _fault(self, cause: str, subject: Subject) -> None:
        self._result.faults.append(Fault(cause, self._origin(subject)))

    def _origin(self, subject: Subject) -> Origin:
        job, original, trace = self._job, subject.original, subject.trace
        grown, steps = (subject.case.test.text, json.dumps(trace.to_json()) + "\n") if trace else ("", "")
        return Origin(original.name, original.text, grown, steps, self.bench.flags, job.seed, job.number)

    def _failure(self, subject: Subject, case: Case, seen: Observation) -> Finding:
        bench, base = self.bench, self.bench.base
        origin = self._origin(subject)
        failure = Finding(
            UNGROUPED,
            bench.own(case),
            seen,
            bench.target,
            bench.flags,
            base.banner,
            base.arch.name,
            self._job.recipe.model,
            origin,
            self._job.entry.baseline,
        )
        # A known fault is looked for in other compilers by its litmus test.
        has_cause = seen.verdict.at_compile_time and not isinstance(case.test, WholeProgram)
        cause = crash_cause(seen, bench) if has_cause else None
        return replace(
            failure, signature=first_signature(failure), cause=cause if cause and cause.message else None
        )
