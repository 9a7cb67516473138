"""One job: draw a batch of subjects, build and observe it, and confirm what failed.

A job and its result are plain values, so any process anywhere can run one, and to run one twice is harmless.
"""

import itertools
import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path

from c4py import cores
from c4py.bench import Bench, open_bench
from c4py.campaign.controls import present_banner, repeated
from c4py.campaign.novelty import Novelty
from c4py.campaign.subjects import Source, dice, positions, read_case, steps_for
from c4py.checking.audit import contradictions
from c4py.config import Entry, Limits
from c4py.finding import Finding, Origin
from c4py.judge import TransformFault, confirm, confirm_grown
from c4py.observation import Case, Effort, Observation, Verdict, gist
from c4py.rival import shared_with_baseline
from c4py.store import TargetRow
from c4py.triage import first_title, resembles, traits, untriaged_title
from c4py.triage.benches import with_limit
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.generator import Dialect, stream
from litmus.test import Test
from targets import Support, draw_flags, supports
from targets.diagnosis import HANG_TITLE
from targets.flags import has_worked
from transforms import Features, Trace, grow

#: A compiler that fails everything must not turn every job into confirmations.
_MOST_FRESH, _MOST_FAMILIAR = 6, 2
_ENOUGH_SIGHTINGS = 20
_FEW_STEPS = 8
#: Of the compile limit, once a hang is known. Any less, and sound batches would time out on a slow host.
_HASTE = 1 / 3
#: A mismatch needs two or three parts from the right compilers, so a few mixes of many tests find it soonest.
_MIXES = 6
#: One job in so many has all its runs held to the processor's model. Those that fail always are.
_AUDIT_PERIOD = 16


@dataclass(frozen=True)
class Job:
    seed: int
    number: int
    entry: Entry
    model: str
    sources: tuple[Source, ...]  # none: the job generates its tests
    steps: int
    weights: Mapping[str, float]
    limits: Limits
    deadline: float  # by ``time.time()``; near it, a job takes fewer subjects
    seen_code: Path
    known: Sequence[str]  # titles of the campaign's groups


@dataclass(frozen=True)
class Fault:
    """A bug of c4py's own, with what it takes to replay it."""

    cause: str
    origin: Origin


@dataclass
class JobResult:
    target: TargetRow
    counts: Counter[str] = field(default_factory=Counter)
    transforms: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)  # of the unknown
    failures: list[Finding] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    bad_files: dict[Path, InputError] = field(default_factory=dict)
    unjudged: dict[Path, Observation] = field(default_factory=dict)  # racy, or beyond the oracle
    host_cores: int = 0


@dataclass(frozen=True)
class _Subject:
    original: Test
    case: Case
    trace: Trace | None
    path: Path | None


_Failed = tuple[_Subject, Observation]


def run_job(job: Job) -> JobResult:
    host_cores = cores.attend(job.entry.target.site)
    with cores.working():
        return replace(_Runner(job).run(), host_cores=host_cores)


class _Runner:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._model = load_model(job.model)
        bench = open_bench(job.entry.target)
        if job.entry.baseline:  # or else only the jobs that find something would fail
            open_bench(replace(bench.target, cc=job.entry.baseline))
        self._has_worked = has_worked(bench.base)
        rng = dice(job.seed, job.number, "partners")
        drawn = [draw_flags(each, None, rng) if job.entry.random_flags else () for each in bench.partners]
        self._bench = bench.with_flags(_flags(job, bench)).with_partner_flags(drawn)
        compiler = bench.base
        row = TargetRow(
            job.entry.target.name,
            compiler.text,
            compiler.banner,
            compiler.arch.name,
            bench.machine.name,
            bench.target.method,
        )
        self._result = JobResult(row)

    def run(self) -> JobResult:
        subjects = list(self._subjects())
        cases = [each.case for each in subjects]
        observations = self._observe(cases) if cases else []
        counts, failed = self._result.counts, []
        for subject, seen in zip(subjects, observations, strict=True):
            counts.update(subjects=1, iterations=seen.iterations)
            self._result.transforms.update(subject.trace.actions if subject.trace else ())
            if self._bench.partners and seen.verdict.failed and seen.verdict is not Verdict.ABI_MISMATCH:
                counts["unconfirmed"] += 1  # that is for the compiler's own jobs to report
            elif seen.verdict.failed:
                failed.append((subject, seen))
            else:
                self._count(seen)
        self._confirm(failed)
        if self._job.number % _AUDIT_PERIOD == _AUDIT_PERIOD - 1:
            self._audit([pair for pair in zip(subjects, observations, strict=True) if not pair[1].forbidden])
        counts["jobs"] += 1
        return self._result

    def _observe(self, cases: Sequence[Case]) -> list[Observation]:
        """All hangs of a compiler are one finding, so once there is one, no other is worth its long proof."""
        bench, effort = self._bench, self._effort(len(cases))
        if f"{bench.target.compilers}: {HANG_TITLE}" not in self._job.known:
            return bench.observe(cases, effort)
        hasty = with_limit(bench, bench.target.compile_seconds * _HASTE)
        slow = Observation(Verdict.UNKNOWN, message="the compiler is slow on this test, and is known to hang")
        return [
            slow if seen.verdict is Verdict.COMPILER_TIMEOUT else seen
            for seen in hasty.observe(cases, effort)
        ]

    def _audit(self, runs: Sequence[_Failed]) -> None:
        if runs := [(subject, seen) for subject, seen in runs if seen.iterations]:
            for index, cause in contradictions([(each.case, seen) for each, seen in runs], self._bench):
                self._fault(cause, runs[index][0])

    def _count(self, seen: Observation) -> None:
        self._result.counts[seen.verdict.value] += 1
        if seen.verdict is Verdict.UNKNOWN:
            self._result.reasons[gist(seen.message)] += 1

    def _effort(self, subjects: int) -> Effort:
        job, each = self._job, self._job.limits.subject_seconds
        if not self._bench.target.runs:
            return Effort(seconds=job.limits.oracle_seconds, deadline=job.deadline, mixes=_MIXES)
        return Effort(
            seconds=each / 3,
            budget=each * subjects,
            stop_after=_ENOUGH_SIGHTINGS,
            seed=dice(job.seed, job.number, "run").getrandbits(31),
            deadline=job.deadline,
            favours=Novelty(job.seen_code, self._bench.machine.name).favours,
        )

    def _subjects(self) -> Iterator[_Subject]:
        job = self._job
        bench = self._bench
        # A call to libatomic can be run, but not read.
        each = (astuple(supports(cc, bench.destination, bench.target.runs)) for cc in bench.compilers)
        support = Support(*map(all, zip(*each, strict=True)))
        features = Features(support.gnu_builtins, support.gnu_builtins and support.atomic128)
        rng = dice(job.seed, job.number, "growth")
        enough, plain = None, set[Path | None]()
        for case, path in self._cases(support):
            # Compiling and running need the rest. The first test may take long, and does not count.
            enough = enough or time.time() + max(0.05, (job.deadline - time.time()) / 5)
            steps = steps_for(rng, job.steps)
            if not steps and path in plain:  # a user who gives few files would get the same subject twice
                steps = min(job.steps, 1 + rng.randrange(_FEW_STEPS))
            if not steps and path:
                plain.add(path)
            yield self._grown(case, path, steps, rng.getrandbits(63), features)
            cores.give_way()
            if time.time() > enough:
                return

    def _cases(self, support: Support) -> Iterator[tuple[Case, Path | None]]:
        job, result = self._job, self._result
        if not job.sources:
            dialect = Dialect(support.gnu_builtins, support.atomic128, support.sync128)
            tests = stream(self._model, job.seed, job.number, dialect, deadline=job.deadline)
            for made in itertools.islice(tests, len(positions(job.number, job.limits.batch))):
                yield Case(made.test, made.states, made.waits), None
        for source in job.sources:
            try:
                case = read_case(source, self._model, job.limits.oracle_seconds)
            except InputError as error:
                result.bad_files[source.path] = error
                continue
            if isinstance(case, Case):
                yield case, source.path
            else:
                result.unjudged[source.path] = case

    def _grown(self, case: Case, path: Path | None, steps: int, seed: int, features: Features) -> _Subject:
        plain = _Subject(case.test, case, None, path)
        if not steps:
            return plain
        try:
            grown = grow(case.test, seed, steps, self._job.weights, features)
        except InputError:  # a test that the transforms refuse is still worth running
            return plain
        except Exception as error:  # one rule's bug must not end a campaign of weeks
            self._fault(f"growing by {steps} steps with seed {seed} raised {error!r}", plain)
            return plain
        return _Subject(case.test, replace(case, test=grown.test), grown.trace, path)

    def _confirm(self, failed: list[_Failed]) -> None:
        counts, confirmed = self._result.counts, []
        chosen = self._worth_confirming(failed)
        counts["unconfirmed"] += len(failed) - len(chosen)
        self._audit([pair for pair in chosen if pair[1].forbidden])
        for subject, seen in chosen:
            cores.give_way()
            case, seen = self._checked(subject, seen)
            if seen.verdict.failed:
                failure = self._failure(subject, case, seen)
                confirmed.append(replace(failure, title=first_title(failure)))
            else:
                self._count(seen)
        if any(failure.title not in self._job.known for failure in confirmed):
            banner = present_banner(self._bench)
            confirmed = [replace(failure, banner=banner) for failure in confirmed]
        for failure in confirmed:
            if shared_with_baseline(failure):
                counts["baseline"] += 1
            else:
                counts[failure.kind.value] += 1
                self._result.failures.append(failure.with_reproducer(self._bench))

    def _worth_confirming(self, failed: list[_Failed]) -> list[_Failed]:
        """The smallest of each kind that looks new, so that a common failure cannot crowd out a rare one."""
        fresh: dict[str, _Failed] = {}
        familiar: dict[str, _Failed] = {}
        for subject, seen in sorted(failed, key=lambda pair: len(pair[0].case.test.text)):
            failure, known = self._failure(subject, subject.case, seen), self._job.known
            title = untriaged_title(failure)
            old = title in known or (not failure.kind.at_compile_time and resembles(traits(failure), known))
            (familiar if old else fresh).setdefault(title, (subject, seen))
        return [*fresh.values()][:_MOST_FRESH] + [*familiar.values()][:_MOST_FAMILIAR]

    def _checked(self, subject: _Subject, seen: Observation) -> tuple[Case, Observation]:
        case = subject.case
        try:
            if subject.trace:
                case, seen = confirm_grown(case, seen, self._model, 5 * self._job.limits.oracle_seconds)
            seen = confirm(case, seen, self._bench)
            if untriaged_title(self._failure(subject, case, seen)) not in self._job.known:
                seen = repeated(case, seen, self._bench, self._has_worked)
            return case, seen
        except TransformFault as fault:
            self._fault(cause := str(fault), subject)
        except InputError as error:
            cause = error.cause
            if subject.path and not subject.trace:
                self._result.bad_files[subject.path] = error
        return case, Observation(Verdict.UNKNOWN, message=cause)

    def _fault(self, cause: str, subject: _Subject) -> None:
        self._result.faults.append(Fault(cause, self._origin(subject)))
        self._result.counts["faults"] += 1

    def _failure(self, subject: _Subject, case: Case, seen: Observation) -> Finding:
        bench, base = self._bench, self._bench.base
        origin = self._origin(subject)
        return Finding(
            "",
            case,
            seen,
            bench.target,
            bench.flags,
            base.banner,
            base.arch.name,
            self._job.model,
            origin,
            self._job.entry.baseline,
        )

    def _origin(self, subject: _Subject) -> Origin:
        original, trace = subject.original, subject.trace
        grown, steps = (subject.case.test.text, json.dumps(trace.to_json()) + "\n") if trace else ("", "")
        return Origin(
            original.name, original.text, grown, steps, self._bench.flags, self._job.seed, self._job.number
        )


def _flags(job: Job, bench: Bench) -> tuple[str, ...]:
    rng = dice(job.seed, job.number, "flags")
    chosen = rng.choice(job.entry.flag_sets or [()])
    if not job.entry.random_flags:
        return chosen
    return chosen + draw_flags(bench.base.with_flags(chosen), bench.destination, rng)
