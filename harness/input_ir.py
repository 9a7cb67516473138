"""Hold ``opt`` and ``llc`` to the IR that they are given, which may allow more states than its C does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.check.builds import Build, Mix, build
from harness.check.verdicts import Checked, check
from harness.observation import Case, Effort, Observation, Verdict
from litmus.errors import InputError
from litmus.unknown import Cause, Unknown
from targets.compilers.compiler import Compiler
from targets.compilers.front_end import front_end

_SECONDS = 10.0
_WRONG_INPUT = Unknown(Cause.UNCONFIRMED, "the IR that Clang makes of the test has a forbidden state already")


def check_tool(
    cases: Sequence[Case], tool: Compiler, compile_seconds: float, effort: Effort
) -> Iterator[Checked]:
    """An input is explored only if the tool's output has a state that the C has not, which few have."""
    results = list(check(cases, [tool], compile_seconds, effort))
    seconds = effort.seconds or _SECONDS

    def inputs_of_failures(of: Compiler) -> dict[int, Case | Unknown]:
        failed = [at for at, each in enumerate(results) if each.seen.forbidden]
        inputs = with_input_states([cases[at] for at in failed], of, compile_seconds, seconds)
        return {at: own for at, own in zip(failed, inputs, strict=True) if own != cases[at]}

    def doubt(at: int, reason: Unknown) -> None:
        results[at] = Checked(Observation(Verdict.UNKNOWN).undecided(reason), results[at].build)

    wider = {}
    for at, own in inputs_of_failures(tool).items():
        if isinstance(own, Unknown):
            doubt(at, own)
        else:
            wider[at] = own
    for at, each in zip(wider, check(list(wider.values()), [tool], compile_seconds, effort), strict=True):
        results[at] = each
    # IR that is wrong already may also break a promise that it makes, and a pass may rely on that.
    for at, own in inputs_of_failures(replace(tool, weakenings=())).items() if wider else ():
        doubt(at, own if isinstance(own, Unknown) else _WRONG_INPUT)
    return iter(results)


def with_input_states(
    cases: Sequence[Case], tool: Compiler, compile_seconds: float, seconds: float = _SECONDS
) -> list[Case | Unknown]:
    builds = build([case.test for case in cases], [front_end(tool)], compile_seconds)
    return [_with_states(case, each, seconds) for case, each in zip(cases, builds, strict=True)]


def _with_states(case: Case, given: Build, seconds: float) -> Case | Unknown:
    context = "the input IR cannot be judged: "
    if failure := given.failure():
        return Unknown(Cause.UNSUPPORTED, failure[1].title, context=context)
    try:
        found = given.program(Mix((0,) * len(case.test.threads))).outcomes(seconds=seconds)
    except InputError as error:
        return Unknown(Cause.UNSUPPORTED, error.cause, context=context)
    if found.racy:
        return Unknown(Cause.UNDEFINED, "the input IR has a data race")
    if found.unknown:
        return replace(found.unknown, context=context)
    return replace(case, allowed=case.allowed | found.states)
