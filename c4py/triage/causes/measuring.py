"""Measure the cause of a failure whose test is small."""

from collections.abc import Sequence
from dataclasses import replace

from c4py.finding.cause import RootCause
from c4py.finding.finding import Finding
from c4py.triage.causes.blame import blame
from c4py.triage.causes.crashes import crash_cause, is_signal
from c4py.triage.causes.extent import widened
from c4py.triage.causes.known import lineage, options_in
from c4py.triage.causes.probe import Probe
from harness.observation import Verdict
from harness.stages.crashes import stage_of_crash
from harness.stages.litmus_tests import stage_of
from harness.stages.stage import Part, Stage
from litmus.test import Test
from targets.compilers.acceptance import refuses
from transforms.shrink import context
from transforms.shrink.patterns import ANY, Pattern, is_exotic, may_tear, patterns_in, rarity
from transforms.shrink.workarounds import HIDING, Workaround, fully_fenced


def with_cause(finding: Finding, suspects: Test | None = None) -> Finding:
    """And with its stage. ``suspects`` has the operations that it needs, if not all of its test's."""
    probe = Probe(finding, finding.bench())
    if finding.kind.at_compile_time:
        stage = stage_of_crash(finding.seen.message)
        return replace(finding, cause=_of_crash(probe, stage), stage=stage)
    stage = stage_of(finding.case, probe.failure.seen, probe.bench)
    return replace(finding, cause=_of_wrong_code(probe, stage, suspects or probe.test), stage=stage)


def _of_crash(probe: Probe, stage: Stage | None) -> RootCause:
    cause, operations = crash_cause(probe.failure.seen, probe.bench), tuple[Pattern, ...]()
    if seen := patterns_in(probe.test):
        pattern = replace(max(seen, key=lambda each: (is_exotic(each), rarity(each))), operand="")
        hangs = cause.kind is Verdict.COMPILER_TIMEOUT
        operations = (pattern if hangs else widened(pattern, probe),)
        if stage and stage.name and is_exotic(pattern) and is_signal(cause.message):
            cause = replace(cause, mechanism=f"{stage.name} dies on {pattern.types[0]} {pattern.names[0]}")
    needed = tuple(sorted(context.context_of(probe.test)))
    return replace(cause, operations=operations, context=needed, workarounds=(Workaround.REMOVE,))


def _of_wrong_code(probe: Probe, stage: Stage | None, suspects: Test) -> RootCause:
    kind, several = probe.failure.kind, len(probe.test.threads) > 1
    cause = RootCause(kind, *lineage(probe.bench), options=options_in(probe.bench))
    cause = replace(cause, part=stage.part.value if stage else "", runs_only=probe.bench.target.runs)
    if stage:
        cause = replace(cause, mechanism=_mechanism(stage, cause.options))
    if kind is Verdict.RUN_TIMEOUT:  # each question would take as long as the proof of a hang
        return replace(cause, operations=tuple(patterns_in(probe.test)), workarounds=(Workaround.REMOVE,))
    optimised = _needs_optimising(probe)
    # With no stage, a lost order that shows unoptimised is taken for a target's own mapping.
    cause = replace(cause, portable=stage.part is not Part.BACK_END if stage else optimised or not several)
    needed = context.context_of(probe.test) - (set() if optimised else {context.CONTROL_FLOW})
    if not (blamed := blame(probe, suspects)):
        return replace(cause, context=tuple(sorted(needed)))
    pattern, workarounds = blamed
    if workarounds[0] in HIDING:
        needed = set()
    elif Workaround.BARRIERS in workarounds:
        needed -= {context.CONTROL_FLOW, context.THREADS}
    removed = Workaround.REMOVE in workarounds
    ordering = removed and several and probe.fails([probe.refined(fully_fenced(probe.test))]) == [False]
    if removed and several and not ordering and may_tear(pattern):
        pattern = Pattern((ANY,), pattern.types)  # any two accesses of such a type may show it
    else:
        pattern = widened(pattern, probe)
    return replace(
        cause,
        operations=(pattern,),
        context=tuple(sorted(needed)),
        workarounds=workarounds,
        ordering=ordering,
    )


def _mechanism(stage: Stage, options: Sequence[str]) -> str:
    """A pass alone would not do: most faults of one back end need the same few."""
    if stage.promise:
        return f"{stage.name} {stage.promise}"
    return f"{stage.needs} under {' '.join(options)}" if stage.needs and options else ""


def _needs_optimising(probe: Probe) -> bool:
    bench = probe.bench.with_flags([*probe.bench.flags, "-O0"])
    return not refuses(bench.compiler) and probe.fails([probe.failure.case], bench) == [False]
