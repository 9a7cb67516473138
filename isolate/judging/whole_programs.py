"""A whole program that fails, as a failure for the engine. The explorer judges it and its variants."""

from dataclasses import replace
from functools import partial

from harness.observation import Verdict
from harness.programs.build import Build, build_of
from harness.programs.search import Search
from harness.programs.verdicts import check
from harness.stages.whole_programs import program_stage
from isolate.failure import Failure, Kind, Outcome, Ruling
from isolate.judging.programs import failure_of
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compiler import Compiler

_SECONDS = 20.0
_OUTCOMES = {Verdict.OK: Outcome.PASS, Verdict.FORBIDDEN: Outcome.FAIL}


def program_failure(build: Build, model: str, kind: Verdict) -> Failure | None:
    """None if it no longer shows."""
    program, seconds = build.program, build.compile_seconds
    if kind.at_compile_time:
        return failure_of(build.input, build.compiler, None, seconds, kind is Verdict.COMPILE_ERROR)

    def judge(compiler: Compiler, source: str) -> Ruling:
        try:
            variant = build_of(replace(program, source=source), compiler, seconds)
            seen = check(variant, Search(model, _SECONDS)).seen
        except (EnvironmentFailure, InputError) as error:  # one odd flag need not end the search
            return Ruling(Outcome.UNKNOWN, str(error))
        return Ruling(_OUTCOMES.get(seen.verdict, Outcome.UNKNOWN), seen.message)

    stage = partial(program_stage, build, model)
    failure = Failure(program.source, build.compiler, Kind.WRONG_CODE, judge, seconds, stage)
    return failure if failure.ask().outcome is Outcome.FAIL else None
