"""Repeat a new failure, which a half-installed library, an absent licence server or its batch can cause."""

from harness.bench import Bench
from harness.observation import Case, Effort, Observation, Verdict
from litmus.unknown import Cause, Unknown
from targets.compilers.compile import require_working
from targets.compilers.compiler import identify

#: A rejection is deterministic, so it must come every time. A crash may depend on addresses.
_REPEATS = 5
_ALONE = Effort(seconds=10.0)


def repeated(case: Case, seen: Observation, bench: Bench, has_worked: bool) -> Observation:
    """``seen``, or ``unknown`` if it does not come again. A compiler that is out of order raises."""
    if seen.forbidden and bench.target.checks:
        (alone,) = bench.observe([case], _ALONE)
        doubt = Unknown(Cause.UNCONFIRMED, "the state did not show when the test was compiled alone")
        return alone if alone.verdict.failed else seen.undecided(doubt)
    if seen.verdict not in (Verdict.COMPILE_ERROR, Verdict.COMPILER_CRASH):  # a hang was repeated already
        return seen

    def comes_again() -> bool:
        (again,) = bench.observe([case], Effort(iterations=1))
        if has_worked and again.verdict.at_compile_time:
            require_working(bench.base, may_crash=False)
        return again.verdict is seen.verdict

    enough = all if seen.verdict is Verdict.COMPILE_ERROR else any
    if enough(comes_again() for _ in range(_REPEATS)):
        return seen
    return seen.undecided(Unknown(Cause.UNCONFIRMED, f"{seen.verdict} did not repeat: {seen.title}"))


def present_banner(bench: Bench) -> str:
    """The compiler may have been rebuilt or upgraded since the bench was opened."""
    base = bench.base
    return identify(base.command, base.host, bench.target.family).banner
