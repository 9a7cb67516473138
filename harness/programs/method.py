"""Give a bench's answers for a whole program, so that campaigns and triage take it like any other test."""

import time
from collections.abc import Mapping
from dataclasses import replace

from harness.check.evidence import EXECUTION, script
from harness.observation import Case, Effort, Observation, Verdict
from harness.programs import running, verdicts
from harness.programs.build import Build
from harness.programs.search import DEFAULT_SECONDS, Search
from harness.target import Target
from litmus.explain import as_svg, as_text
from targets.compilers.compile import attempt_file
from targets.machines.machine import Machine

#: However late it is, a program that was compiled is worth this long.
_SHORTEST = 1.0


def observe(build: Build, model: str, target: Target, machine: Machine, effort: Effort) -> Observation:
    """An ``effort`` is sized for litmus tests, so only its deadline shortens the search."""
    if target.only_compiles:
        return (verdicts.compile_failure(build) or verdicts.Judgement(Observation(Verdict.OK))).seen
    seconds = max(DEFAULT_SECONDS, effort.seconds or 0)
    if effort.deadline is not None:
        seconds = min(seconds, max(_SHORTEST, effort.deadline - time.time()))
    if target.runs:
        effort = replace(effort, seconds=max(_SHORTEST, effort.seconds or 0))
        return running.run(build, machine, effort, Search(model, seconds)).seen
    return verdicts.check(build, Search(model, seconds)).seen


def own(case: Case, build: Build) -> Case:
    """With its headers in its text, and the states that its source allows under this command."""
    allowed = verdicts.judge_source(build, Search(case.model)).allowed
    return replace(case, test=build.program, allowed=allowed)


def reproducer(build: Build, model: str, at_compile_time: bool) -> Mapping[str, str]:
    """Files, by name. Even where a run found the failure, the machine code shows it best."""
    compiler = build.compiler
    files = {build.program.file_name: build.program.source, compiler.source: build.input}
    if not at_compile_time:
        listed = attempt_file(compiler, compiler.source, build.input.encode(), build.compile_seconds, True)
        if (picture := verdicts.check(build, Search(model)).picture) and listed.output:
            drawn = picture()
            files["test.s"] = listed.output.decode(errors="replace")
            files |= {EXECUTION: as_text(drawn), "execution.svg": as_svg(drawn)}
    files["reproduce.sh"] = script(
        build.program.name, [(compiler, "test.s" in files)], build.compile_seconds, at_compile_time
    )
    return files
