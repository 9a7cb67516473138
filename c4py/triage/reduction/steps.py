"""The order of a reduction's steps: shrink, stop at a duplicate, verify, title, and measure the cause."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from c4py.finding.finding import Finding
from c4py.triage.causes.known import Known
from c4py.triage.causes.measuring import with_cause
from c4py.triage.causes.probe import Probe
from c4py.triage.causes.recognition import Recogniser
from c4py.triage.groups import is_told_by_words, untriaged_signature
from c4py.triage.reduction.duplicates import Duplicate, mask_known_faults, new_visibility, require_new
from c4py.triage.reduction.naming import final_signature, needed_part
from c4py.triage.reduction.shrinker import Shrinker
from c4py.triage.reduction.trial import THOROUGH, OutOfTime, Trial, hurried, with_limit
from c4py.triage.reduction.verification import verified
from c4py.triage.report import with_report
from harness.bench import Bench
from harness.observation import Effort, Verdict
from harness.programs.program import WholeProgram
from litmus.test import Test
from targets.compilers.batch import HANG_FACTOR
from transforms.shrink import count_statements
from transforms.shrink.workarounds import Workaround

#: A candidate has hung after this long. Only the result has to pass the real limit.
_HURRIED_HANG_SECONDS = 0.02
_VERIFYING_SHARE = 0.15
_RUN_AGAIN = Effort(seconds=1.0, stop_after=1000)
#: Statements of a half-reduced test: to measure its cause, and to blame an operation that nothing cures.
_MOST_TO_MEASURE, _MOST_TO_GUESS = 40, 12


@dataclass(frozen=True)
class Reduced:
    """``finding`` is the failure as it came, with a signature, unless a smaller one was verified."""

    finding: Finding
    reproduced: bool
    verified: bool = False
    out_of_time: bool = False
    duplicate_of: Known | None = None


def with_new_files(finding: Finding) -> Finding:
    """With its reproducer and its report, and no file left over from the larger test."""
    return with_report(replace(finding, files={}).with_reproducer(finding.bench()))


def reduce(
    failure: Finding,
    bench: Bench,
    seconds: float,
    known: Sequence[Known] = (),
    on_smaller: Callable[[Test], None] = lambda test: None,
) -> Reduced:
    """Ends early if the failure proves to be of a ``known`` fault."""
    deadline, bench = time.time() + seconds, bench.with_flags(failure.flags)
    if isinstance(failure.case.test, WholeProgram):
        from c4py.triage.reduction.programs import reduce_program  # slow to load

        smaller = reduce_program(failure, bench, deadline - _VERIFYING_SHARE * seconds, on_smaller)
        titled = replace(smaller or failure, signature=untriaged_signature(failure))
        return Reduced(titled, reproduced=bool(smaller), verified=bool(smaller))
    recogniser = Recogniser(known, bench, failure.model)
    if explanation := recogniser.explain(failure):
        return Reduced(failure, reproduced=True, duplicate_of=explanation)
    if checked := _as_checked(failure, bench):
        result = reduce(checked, checked.bench(), deadline - time.time(), known, on_smaller)
        return replace(result, finding=_as_run(result.finding, failure))
    trial = Trial(failure, deadline - (proving_seconds(failure) or _VERIFYING_SHARE * seconds))
    if failure.kind is Verdict.COMPILER_TIMEOUT:
        bench = with_limit(bench, hurried(bench.target.compile_seconds))
    if failure.kind is Verdict.RUN_TIMEOUT:
        trial.hang_seconds = _HURRIED_HANG_SECONDS
    shrinker = Shrinker(failure, bench, trial, on_smaller)
    needed, late = None, False
    try:
        if shrinker.start(seconds / 4):
            _shrink(shrinker, recogniser)
            needed = needed_part(shrinker)
            shrinker.keep_needed_masks()
    except OutOfTime:
        late = True
    except Duplicate as duplicate:
        return Reduced(failure, reproduced=True, duplicate_of=duplicate.known)
    found = verified(failure, shrinker.history, trial, deadline)
    finding = replace(found, reduced=failure.reduced or bool(needed and found.reduced)) if found else failure
    finding = replace(finding, signature=final_signature(finding, shrinker.visibility, needed))
    if found and (finding.reduced or count_statements(finding.case.test) <= _MOST_TO_MEASURE):
        finding = _with_trusted_cause(finding, needed)
    same = (each for each in known if each.is_cause_of(finding))
    return Reduced(finding, bool(shrinker.history), bool(found), late, next(same, None))


def _as_checked(failure: Finding, bench: Bench) -> Finding | None:
    """An emulator takes far longer to pass a candidate than a check does, above all if its threads wait."""
    if failure.kind is not Verdict.FORBIDDEN or not (bench.target.runs and bench.machine.facts().emulated):
        return None
    probe = Probe(failure, bench)
    is_same = not probe.bench.target.runs and set(probe.failure.seen.forbidden) & set(failure.seen.forbidden)
    return replace(probe.failure, target=probe.bench.target) if is_same else None


def _as_run(checked: Finding, original: Finding) -> Finding:
    """It stays a finding of the check if no run shows it."""
    run = replace(checked, target=original.target)
    (seen,) = run.bench().observe([run.case], _RUN_AGAIN)
    return replace(run, seen=seen) if seen.verdict is Verdict.FORBIDDEN else checked


def _with_trusted_cause(finding: Finding, needed: Test | None) -> Finding:
    measured = with_cause(finding, needed)
    is_cured = measured.cause and set(measured.cause.workarounds) - {Workaround.REMOVE}
    is_small = finding.reduced or count_statements(finding.case.test) <= _MOST_TO_GUESS
    return measured if is_cured or is_small else finding


def proving_seconds(failure: Finding) -> float:
    """How much of a reduction's time goes to proving that its result still hangs the compiler."""
    return HANG_FACTOR * failure.target.compile_seconds if failure.kind is Verdict.COMPILER_TIMEOUT else 0.0


def _shrink(shrinker: Shrinker, recogniser: Recogniser) -> None:
    if shrinker.best != shrinker.failure.case.test:
        require_new(shrinker, recogniser)
    if not is_told_by_words(shrinker.failure):
        mask_known_faults(shrinker, recogniser)
    if shrinker.failure.bench().base.reads_ir:  # a pipeline names the fault better than a small test does
        shrinker.shrink_flags()
    _shrink_test(shrinker, recogniser)
    shrinker.shrink_flags()
    # A second round starts from a smaller test, and makes up for what the first missed by chance.
    if shrinker.failure.kind.plain is Verdict.FORBIDDEN:
        shrinker.thoroughness = THOROUGH if shrinker.trial.rare else 1
        _shrink_test(shrinker, recogniser)
        shrinker.keep_needed_opacity()


def _shrink_test(shrinker: Shrinker, recogniser: Recogniser) -> None:
    if shrinker.failure.kind.plain is Verdict.FORBIDDEN:
        shrinker.visibility = new_visibility(shrinker, recogniser)
    for test in shrinker.smaller_than(shrinker.best):
        before = recogniser.suspects(shrinker.best)
        shrinker.take(test)
        if any(each not in before for each in recogniser.suspects(test)):
            require_new(shrinker, recogniser)
