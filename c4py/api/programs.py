"""What ``outcomes``, ``check`` and ``run`` do with a whole program."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from c4py.api.results import CheckResult, Outcomes, RunResult, State, StateCount, Verdict
from c4py.config import Config
from harness import observation
from harness.bench import open_as_far_as_possible
from harness.levels import cannot_judge
from harness.observation import Effort, Observation
from harness.programs import running, verdicts
from harness.programs.build import Build, build_of, target_for
from harness.programs.program import CXX, VARIABLES, WholeProgram
from harness.programs.reference import default_clang
from harness.programs.search import Search
from harness.programs.text import shown
from harness.programs.verdicts import Judgement, compile_failure, judge_source
from harness.target import Target
from litmus import condition
from litmus.condition import sorted_states
from litmus.explain import as_text
from litmus.logs import state_object
from targets.machines.machine import Machine


def program_outcomes(program: WholeProgram, cc: str | None, search: Search) -> Outcomes:
    target = target_for(program, Target(cc or default_clang(program.suffix == CXX).text))
    build = build_of(program, target.compiler(), target.compile_seconds)
    judged = judge_source(build, search)
    if judged.seen.reason:
        compile_failure(build)  # raises if the program is not valid
    verdict = Verdict(judged.seen.verdict)
    return Outcomes(
        test=program.name,
        file=program.file,
        verdict=verdict,
        states=_objects(judged.seen.histogram),
        racy=verdict is Verdict.RACY,
        flags=(),
        reason=judged.seen.message,
        execution=_execution(judged),
        lines=tuple(map(shown, judged.lines)),
        executions=judged.executions,
    )


def check_program(
    program: WholeProgram, config: Config, commands: Sequence[str], search: Search
) -> CheckResult:
    """A program is one file, so compilers are not mixed on it. The first that fails gives the result."""
    doubtful = []
    for cc in dict.fromkeys(commands):
        target = replace(config.target(cc), method="check")
        verdict, judged = _judged(program, target, lambda build, _: verdicts.check(build, search))
        result = _check_result(program, verdict, judged)
        if verdict.failed and len(set(commands)) > 1:
            return replace(result, reason=f"with {cc}: {result.reason}")
        if verdict.failed or verdict in (Verdict.RACY, Verdict.ASSERTION_FAILS):
            return result
        doubtful += [] if verdict is Verdict.OK else [result]
    return doubtful[0] if doubtful else result


def run_program(program: WholeProgram, target: Target, effort: Effort, search: Search) -> RunResult:
    verdict, judged = _judged(
        program, target, lambda build, machine: running.run(build, machine, effort, search)
    )
    seen = judged.seen
    reason, message = _reason_and_message(judged)
    return RunResult(
        test=program.name,
        file=program.file,
        verdict=verdict,
        iterations=seen.iterations,
        seconds=round(seen.seconds, 6),
        states=tuple(
            StateCount(
                state=state_object(VARIABLES, state),
                count=seen.histogram[state],
                allowed=state not in seen.forbidden | seen.gaps,
            )
            for state in sorted_states(seen.histogram)
        ),
        forbidden=_objects(seen.forbidden),
        reason=reason,
        message=message or _execution(judged),
        gaps=_objects(seen.gaps),
        lines=tuple(map(shown, judged.lines)),
    )


def _judged(
    program: WholeProgram, target: Target, judge: Callable[[Build, Machine], Judgement]
) -> tuple[Verdict, Judgement]:
    bench = open_as_far_as_possible(target_for(program, target))
    build = build_of(program, bench.compiler, target.compile_seconds)
    judged = compile_failure(build) if bench.target.only_compiles else judge(build, bench.machine)
    if not judged:
        seen = Observation(observation.Verdict.OK, message=cannot_judge(bench.base.arch.name))
        return Verdict.COMPILED, Judgement(seen)
    return Verdict(judged.seen.verdict), judged


def _check_result(program: WholeProgram, verdict: Verdict, judged: Judgement) -> CheckResult:
    reason, message = _reason_and_message(judged)
    return CheckResult(
        test=program.name,
        file=program.file,
        verdict=verdict,
        kind=verdict.value if verdict.failed else "",
        states=_objects(judged.seen.histogram),
        forbidden=_objects(judged.seen.forbidden),
        reason=reason,
        message=message,
        execution=_execution(judged),
        mixes=0,
        gaps=_objects(judged.seen.gaps),
        lines=tuple(map(shown, judged.lines)),
        executions=judged.executions,
    )


def _reason_and_message(judged: Judgement) -> tuple[str, str]:
    seen = judged.seen
    return (seen.title, seen.message) if seen.title else (seen.message, "")


def _execution(judged: Judgement) -> str:
    return as_text(judged.picture()) if judged.picture else ""


def _objects(states: Iterable[condition.State]) -> tuple[State, ...]:
    return tuple(state_object(VARIABLES, state) for state in sorted_states(states))
