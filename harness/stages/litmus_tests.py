"""The stage of a litmus test's failure."""

from harness.bench import Bench
from harness.observation import Case, Observation, Verdict
from harness.stages.crashes import stage_of_crash
from harness.stages.stage import Stage


def stage_of(case: Case, seen: Observation, bench: Bench) -> Stage | None:
    """``case`` failed on ``bench`` as ``seen`` says. None if the compiler is not LLVM, or does not tell."""
    return stage_of_crash(seen.message) if seen.verdict is Verdict.COMPILER_CRASH else None
