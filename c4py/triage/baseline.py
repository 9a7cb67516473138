"""Give a failure to the baseline: the compiler that came before a patch."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from c4py.finding.finding import Finding
from c4py.triage.retrial import effort_to_see
from harness.bench import Bench, open_bench
from harness.observation import Effort, Observation, Verdict
from harness.target import Target
from litmus.unknown import Cause
from targets.compilers.acceptance import refuses
from targets.compilers.compiler import Compiler
from targets.compilers.options import options_of, program_and_options, words_of

#: A run that should have shown a state fewer times than this says nothing by not showing it.
_FEWEST_SIGHTINGS = 5
_BASELINE_SECONDS = (0.5, 10.0)


def program_of(cc: str) -> list[str]:
    return program_and_options(cc)[0]


def inheriting(cc: str, predecessor: str) -> str:
    """A command with no flag of its own takes those of the command that it stands in for."""
    flags = shlex.join(words_of(program_and_options(predecessor)[1]))
    return cc if program_and_options(cc)[1] else f"{cc} {flags}".rstrip()


def baseline_bench(target: Target, flags: Sequence[str]) -> Bench:
    """With flags that were drawn for another compiler, less any that it refuses or that undo its level."""
    bench = open_bench(target)
    options = options_of(flags)
    if any(word.startswith("-O") for word in bench.base.command):
        options = [option for option in options if not option[0].startswith("-O")]
    if not _takes(bench.base, words_of(options)):
        options = [option for option in options if _takes(bench.base, option)]
    return bench.with_flags(words_of(options))


def ask_baseline(failure: Finding) -> Observation:
    """What the failure's baseline does with the very subject."""
    baseline = baseline_bench(replace(failure.target, cc=failure.baseline), failure.flags)
    (seen,) = baseline.observe([failure.case], effort_to_see(failure, *_BASELINE_SECONDS))
    if seen.verdict.failed or not failure.target.runs or failure.kind is not Verdict.FORBIDDEN:
        return seen
    # A run can miss a rare state that the machine code allows.
    (checked,) = baseline.reader().observe([failure.case], Effort(seconds=_BASELINE_SECONDS[1]))
    if checked.verdict in (Verdict.OK, Verdict.FORBIDDEN):
        return checked
    if seen.iterations * failure.seen.hits < _FEWEST_SIGHTINGS * failure.seen.iterations:
        return Observation.unknown(Cause.TIME, "it ran too few iterations to show a state so rare")
    return seen


def _takes(compiler: Compiler, flags: Sequence[str]) -> bool:
    return not flags or not refuses(compiler.with_flags(flags))
