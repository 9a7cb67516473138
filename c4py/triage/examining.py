"""Decide what a campaign's failure is: a known fault, one that the baseline has too, or a new one."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from c4py.finding.finding import Finding
from c4py.triage.baseline import ask_baseline, baseline_bench
from c4py.triage.causes.known import Fate, Known, known_from, may_show
from c4py.triage.causes.measuring import with_cause
from c4py.triage.causes.probe import CHECKING, Probe
from c4py.triage.causes.recognition import is_cured_alike
from c4py.triage.groups import untriaged_signature
from c4py.triage.reduction.steps import reduce, with_new_files
from harness.observation import Observation, Verdict

#: Each is a reduction that led to another fault of the baseline, or from a mix to one compiler.
_MOST_DETOURS = 3
_MOST_SAMPLES = 3


@dataclass(frozen=True)
class Examined:
    finding: Finding
    duplicate_of: str = ""  # a known fault's id
    shared: tuple[Known, ...] = ()  # the faults of the baseline that came to light


def examine(
    failure: Finding, seconds: float, known: Sequence[Known], shared: Sequence[Finding] = ()
) -> Examined:
    """Within about ``seconds``. ``shared`` are other failures, which the baseline was seen to have too."""
    deadline, learnt = time.time() + seconds, list[Known]()
    for _ in range(_MOST_DETOURS):
        result = reduce(failure, failure.bench(), deadline - time.time(), [*known, *learnt])
        finding = result.finding
        if result.duplicate_of:
            return Examined(finding, result.duplicate_of.id, tuple(learnt))
        if not result.verified:
            return Examined(finding, shared=tuple(learnt))
        if alone := _of_one_compiler(finding):
            failure = alone
            continue
        theirs = ask_baseline(finding) if finding.baseline else Observation(Verdict.OK)
        if theirs.verdict is Verdict.OK:
            if any(_has_same_cause(finding, each) for each in _similar(finding, shared)):
                old = of_baseline(finding)
                return Examined(finding, old.id, (*learnt, old))
            return Examined(with_new_files(finding), shared=tuple(learnt))
        if theirs.verdict is not finding.kind or not finding.cause:
            break
        # The failure is this old fault in a rarer shape, or else the reduction has strayed from a new one.
        cause = with_cause(_on_baseline(replace(finding, seen=theirs))).cause
        learnt.append(of_baseline(replace(finding, cause=cause)))
    return Examined(replace(failure, signature=untriaged_signature(failure)), shared=tuple(learnt))


def _of_one_compiler(finding: Finding) -> Finding | None:
    """A test that failed only when compilers were mixed may, once it is small, fail under one of them."""
    for bench in finding.bench().unmixed() if finding.target.partners else ():
        (seen,) = bench.observe([finding.case], CHECKING)
        if seen.verdict is Verdict.FORBIDDEN:
            banner = bench.base.banner
            return replace(finding, target=bench.target, flags=bench.flags, banner=banner, seen=seen)
    return None


def of_baseline(finding: Finding) -> Known:
    known = known_from(f"baseline-{finding.id}", finding)
    return replace(known, fate=Fate.SHARED, only=frozenset([finding.target.compilers]))


def _on_baseline(failure: Finding) -> Finding:
    bench = baseline_bench(replace(failure.target, cc=failure.baseline), failure.flags)
    return replace(failure, target=bench.target, flags=bench.flags)


def _similar(finding: Finding, shared: Sequence[Finding]) -> list[Finding]:
    """Those that have its very operation. A fault that the baseline has only in others was widened."""
    if not (cause := finding.cause) or finding.kind.at_compile_time:
        return []
    narrow = replace(cause, operations=tuple(each.narrowed() for each in cause.operations))
    return [each for each in shared if each.kind is finding.kind and may_show(narrow, each.case.test)][
        :_MOST_SAMPLES
    ]


def _has_same_cause(finding: Finding, sample: Finding) -> bool:
    assert finding.cause
    theirs = _on_baseline(sample)
    return is_cured_alike(finding.cause, Probe(theirs, theirs.bench()))
