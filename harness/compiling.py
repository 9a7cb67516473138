"""The method that only compiles. Its ``ok`` says that the compiler took the test, and nothing of the code."""

from collections.abc import Sequence

from harness.check.builds import build
from harness.observation import Case, Observation, Verdict
from targets.compilers.compiler import Compiler


def observe(cases: Sequence[Case], compiler: Compiler, seconds: float) -> list[Observation]:
    failures = (each.failure() for each in build([case.test for case in cases], [compiler], seconds))
    return [Observation.of_compile(failed[1]) if failed else Observation(Verdict.OK) for failed in failures]
