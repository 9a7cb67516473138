"""From a failure to rankings of the compiler's files and functions, with the evidence that is at hand."""

import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from isolate.coverage.background import background
from isolate.coverage.profile import Meter, Profile
from isolate.failure import Failure, Kind, Outcome
from isolate.families.witness import Witness, WitnessSource
from isolate.passes.clues import Crash, blamed_pass, diagnostics_of, guilty_step, read_crash, suspect_passes
from isolate.passes.configurations import Search, search_configurations
from isolate.passes.files import pass_files
from isolate.passes.llvm_steps import llvm_steps
from isolate.passes.losses import losses
from isolate.ranking.evidence import Evidence, Probe, add_witnesses, gather
from isolate.ranking.formulas import by_execution_coverage, by_test_coverage
from isolate.ranking.fusion import fuse
from isolate.ranking.order_words import order_words
from isolate.ranking.results import Isolation, Rankings, Suspect
from isolate.settings import Formula, Level, Plan

#: The share of the time for compiling ordinary programs, which is done once for each build.
_SURVEYED = 0.5
#: The shares of the remaining time at which the search of configurations ends, and their measuring.
_SEARCHED, _MEASURED = 0.5, 0.8


def isolate(
    failure: Failure,
    meter: Meter | None = None,
    source: WitnessSource | None = None,
    plan: Plan = Plan(),  # noqa: B008  # frozen
    weaker: Iterable[Witness] = (),
) -> Isolation:
    """Without a meter it gives the stock compiler's clues. ``weaker`` programs have weaker memory orders."""
    probe = Probe(meter, failure) if meter else None
    began, notes, ordinary = time.monotonic(), list[str](), Profile({}, {})
    if probe:
        ordinary, whole = background(probe.meter, probe.flags, began + plan.seconds * _SURVEYED)
        if not whole:
            notes.append(
                "time ran out before all ordinary programs were measured; the next isolation goes on"
            )
    now, end = time.monotonic(), began + plan.seconds
    searched, measured = (now + (end - now) * share for share in (_SEARCHED, _MEASURED))
    stage = failure.stage()
    lost = losses(failure, weaker, searched)
    search = search_configurations(failure, searched if probe else end)
    evidence = None
    if probe:
        search = _confirmed(probe, search, measured, notes)
    if failure.compiler.family.llvm:
        bisected = next(iter(search.steps), None)
        search = replace(search, steps=llvm_steps(failure, bisected, stage, lost, measured))
    if probe:
        evidence = gather(probe, search, suspect_passes(search), ordinary, measured)
    if probe and evidence and source:
        add_witnesses(evidence, probe, source, plan.witnesses, end)
        notes += source.notes()
    if meter and evidence and failure.kind is Kind.WRONG_CODE and (stage or lost):
        evidence.order_words = order_words(evidence.spectrum, Path(meter.toolchain.source))
    crash = Crash()
    if failure.kind is not Kind.WRONG_CODE:
        crash = read_crash(search.tried[0].ruling.output, evidence.stack if evidence else ())
    files = pass_files(failure.compiler, Path(meter.toolchain.source) if meter else None)
    profile = evidence.profile if evidence else None
    fused = fuse(diagnostics_of(search, crash, lost, files, profile, stage), evidence)
    guilty = blamed_pass(search, crash, lost, stage)
    return Isolation(
        rankings={level: _rankings(fused[level], evidence, plan, level) for level in Level},
        profile=profile,
        configurations=tuple(sorted(search.tried, key=lambda each: (bool(each.flags), len(each.flags) > 2))),
        guilty_pass=guilty,
        stack=crash.stack,
        witnesses=len(evidence.witnesses) if evidence else 0,
        notes=(*notes, *_missing_evidence(search, meter, evidence)),
        seconds=time.monotonic() - began,
        step=guilty_step(search, guilty, files),
    )


def _confirmed(probe: Probe, search: Search, deadline: float, notes: list[str]) -> Search:
    """The search is made with the stock compiler, which is quicker, and must hold for the measured one."""
    measured = replace(probe.failure, compiler=probe.compiler())
    if measured.ask(search.lean).outcome is Outcome.FAIL:
        return search
    if search.lean and measured.ask().outcome is Outcome.FAIL:
        return search_configurations(measured, (time.monotonic() + deadline) / 2)
    name = probe.meter.toolchain.name
    notes.append(f"the failure does not show with {name}, so its coverage may miss the fault")
    return search


def _missing_evidence(search: Search, meter: Meter | None, evidence: Evidence | None) -> list[str]:
    notes = []
    if search.tried[0].ruling.outcome is not Outcome.FAIL:
        notes.append("the failure did not show again, so it may come and go")
    if not search.finished:
        notes.append("time ran out before all configurations were tried")
    if not meter:
        notes.append("without an instrumented build only passes and frames are ranked; see `c4py toolchain`")
    elif not evidence:
        notes.append(f"the failing compile left no coverage in {meter.toolchain.name}")
    elif not (evidence.witnesses or evidence.configurations or evidence.disabled):
        notes.append("no passing compile was measured, so AutoCBI's rankings say nothing")
    return notes


def _rankings(fused: tuple[Suspect, ...], evidence: Evidence | None, plan: Plan, level: Level) -> Rankings:
    if not evidence:
        return Rankings(fused)
    spectrum, passing = evidence.spectrum, [*evidence.witnesses, *evidence.configurations]
    return Rankings(
        fused,
        by_test_coverage(spectrum, passing, plan.formula or Formula.OCHIAI, level),
        by_execution_coverage(spectrum, evidence.failing, passing, plan.formula or Formula.WONG2, level),
        by_test_coverage(spectrum, evidence.configurations, Formula.OCHIAI, level),
    )
