"""Tell which known faults a compiler has, by the small test of each."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from c4py.finding.cause import RootCause, Witness
from c4py.triage.baseline import baseline_bench
from c4py.triage.causes.known import Known, lineage
from c4py.triage.causes.probe import CHECKING, answer, checker_of, judged
from harness.bench import Bench
from harness.observation import Case, Effort, Observation, Verdict
from harness.stages.litmus_tests import stage_of
from litmus.data_layout import DataLayout
from litmus.errors import EnvironmentFailure, InputError
from litmus.requirements import in_least_language
from litmus.syntax import parse_for
from targets.machines.machine import HostDown

_RUNNING = Effort(seconds=1.0, stop_after=1, one_hang=True)


def survey(known: Sequence[Known], bench: Bench, model: str) -> dict[str, bool | None]:
    """By id, for those that the compiler may have and was not yet tried for. None if it cannot be told."""
    compilers, found = bench.target.compilers, dict[str, bool | None]()
    alike: defaultdict[tuple[Witness, bool], list[Known]] = defaultdict(list)
    for each in known:
        if compilers in each.presence or not each.holds_for(compilers) or not _suits(each.cause, bench):
            continue
        if each.cause.kind is Verdict.ABI_MISMATCH:  # it needs the flags of both; each job tries it anyway
            found[each.id] = True
        elif each.cause.kind in (Verdict.COMPILER_TIMEOUT, Verdict.RUN_TIMEOUT):  # the proof takes too long
            found[each.id] = bench.base.banner == each.witness.version or None
        else:
            alike[replace(each.witness, test="", version=""), each.cause.runs_only].append(each)
    for (needs, runs_only), batch in alike.items():
        try:
            flagged = baseline_bench(replace(bench.target, weakenings=needs.weakenings), needs.flags)
            found |= _tried(batch, flagged if runs_only else checker_of(flagged), model)
        except HostDown:
            raise
        except (EnvironmentFailure, InputError):  # another compiler's flags must not cost this one its jobs
            found |= dict.fromkeys(each.id for each in batch)
    return found


@functools.lru_cache(maxsize=256)
def witness_case(text: str, layout: DataLayout, model: str) -> Case | None:
    try:
        return judged(in_least_language(parse_for(text, "", layout)), model)
    except InputError:
        return None


def _suits(cause: RootCause, bench: Bench) -> bool:
    target = bench.target
    return (
        cause.may_be_in(*lineage(bench))
        and bool(target.partners) == (cause.kind is Verdict.ABI_MISMATCH)
        and (target.runs or not cause.runs_only)
        and (cause.kind.at_compile_time or not target.only_compiles)
    )


def _tried(known: Sequence[Known], bench: Bench, model: str) -> Iterator[tuple[str, bool | None]]:
    cases = [witness_case(each.witness.test, bench.language.layout, model) for each in known]
    effort = _RUNNING if bench.target.runs else CHECKING
    observed = iter(bench.observe(valid, effort) if (valid := list(filter(None, cases))) else ())
    for each, case in zip(known, cases, strict=True):
        yield each.id, _has(each, case, next(observed), bench) if case else None


def _has(known: Known, case: Case, seen: Observation, bench: Bench) -> bool | None:
    """Another release may fail the same test by a fault in another of its parts."""
    cause = known.cause
    fails = answer(seen, cause.kind, cause.message)
    if fails and cause.part and bench.base.banner != known.witness.version:
        stage = stage_of(case, seen, bench, detailed=False)
        return not stage or stage.part == cause.part or None
    return fails
