"""Decide which of a job's failures go to triage: those that hold, and that no known fault explains."""

import json
from collections.abc import Sequence
from dataclasses import replace

from c4py.campaign.job import BASELINE_NOTE, Fault, Job, JobResult
from c4py.campaign.repeats import present_banner, repeated
from c4py.campaign.supply import Subject
from c4py.finding.finding import Finding, Origin
from c4py.finding.signature import UNGROUPED, Signature
from c4py.triage.baseline import ask_baseline
from c4py.triage.causes.crashes import crash_cause
from c4py.triage.causes.recognition import Recogniser
from c4py.triage.groups import first_signature, untriaged_signature
from harness.audit import contradictions
from harness.bench import Bench
from harness.judge import TransformFault, confirm, confirm_grown
from harness.observation import Case, Observation, Verdict
from harness.programs.program import WholeProgram
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.unknown import Cause
from targets.compilers.redact import redact
from targets.machines import cores

#: Of a job's failures, so many get a reproducer at once. With no triage to follow, no more are kept.
_MOST_IN_FULL = 6
_MOST_SHARED = 3

Observed = tuple[Subject, Observation]


class Confirmer:
    """For one compiler or one mix. It adds to ``result``."""

    def __init__(self, job: Job, bench: Bench, result: JobResult, has_worked: bool) -> None:
        self._job, self._bench, self._result, self._has_worked = job, bench, result, has_worked
        self.recogniser = Recogniser(job.known_faults, bench, job.recipe.model)

    def confirm(self, failed: list[Observed]) -> None:
        """Each is explained by a known fault, or else goes to triage if it holds. The smallest come first."""
        job, result, checked = self._job, self._result, []
        confirmed: list[Finding] = []
        taken: set[Signature] = set()
        for subject, seen in sorted(failed, key=lambda pair: len(pair[0].case.test.text)):
            cores.give_way()
            failure = self._failure(subject, subject.case, seen)
            if known := self.recogniser.explain(failure):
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
                    self._result.count(seen)
                elif unshared := self._unless_shared(self._failure(subject, case, seen)):
                    confirmed.append(unshared)
                elif not failure.kind.at_compile_time:
                    continue
                taken.add(failure.signature)
        self.audit([pair for pair in checked if pair[1].forbidden])
        if any(failure.signature not in job.known for failure in confirmed):
            banner = present_banner(self._bench)
            confirmed = [replace(failure, banner=banner) for failure in confirmed]
        for number, failure in enumerate(confirmed):
            result.counts[failure.kind.value] += 1
            result.failures.append(
                failure.with_reproducer(self._bench) if number < _MOST_IN_FULL else failure
            )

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
            self._result.count(Observation.unknown(Cause.UNCONFIRMED, f"the plain compiler gives {reason}"))
            return None
        self._result.counts["baseline_unknown"] += 1
        note = f"The fault may be older than the change. The baseline, {failure.baseline}, gives {reason}\n"
        return replace(failure, baseline="", files={BASELINE_NOTE: redact(note, [failure.baseline])})

    def _checked(self, subject: Subject, seen: Observation) -> tuple[Case, Observation]:
        case = subject.case
        try:
            if subject.is_changed:
                case, seen = confirm_grown(
                    case, seen, load_model(self._job.recipe.model), 5 * self._job.limits.oracle_seconds
                )
            seen = confirm(case, seen, self._bench)
            if untriaged_signature(self._failure(subject, case, seen)) not in self._job.known:
                seen = repeated(case, seen, self._bench, self._has_worked)
            return case, seen
        except TransformFault as fault:
            self.fault(cause := str(fault), subject)
        except InputError as error:
            cause = error.cause
            if subject.path and not subject.is_changed:
                self._result.bad_files[subject.path] = error
        return case, Observation.unknown(Cause.UNCONFIRMED, cause)

    def fault(self, cause: str, subject: Subject) -> None:
        self._result.faults.append(Fault(cause, self._origin(subject)))

    def _origin(self, subject: Subject) -> Origin:
        job, original, trace = self._job, subject.original, subject.trace
        grown, steps = (subject.case.test.text, json.dumps(trace.to_json()) + "\n") if trace else ("", "")
        return Origin(original.name, original.text, grown, steps, self._bench.flags, job.seed, job.number)

    def _failure(self, subject: Subject, case: Case, seen: Observation) -> Finding:
        bench, base = self._bench, self._bench.base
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

    def audit(self, runs: Sequence[Observed]) -> None:
        if runs := [(each, seen) for each, seen in runs if seen.iterations and each.case.test.threads]:
            for index, cause in contradictions([(each.case, seen) for each, seen in runs], self._bench):
                self.fault(cause, runs[index][0])
