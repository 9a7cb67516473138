"""The stage of a whole program's failure."""

from dataclasses import replace

from harness.programs.build import Build
from harness.programs.exploring import Explored, explore_code, explore_source
from harness.programs.search import Search
from harness.stages.search import find_stage
from harness.stages.stage import Stage
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status

#: For each module, and for each compile of the back end.
_EXPLORING_SECONDS = 10.0


def program_stage(build: Build, model: str, detailed: bool = True) -> Stage | None:
    """For code that reaches a state which its source does not."""
    search = Search(model, _EXPLORING_SECONDS)
    source = explore_source(build, search)

    def is_wrong(found: Explored) -> bool | None:
        return True if found.endings.keys() - source.endings.keys() else False if found.complete else None

    def in_code(compiler: Compiler) -> bool | None:
        other = replace(build, compiler=compiler)
        return is_wrong(explore_code(other, search)) if other.compiled.status is Status.OK else None

    def in_ir(module: str) -> bool | None:
        return is_wrong(explore_code(build, search, module))

    if not source.complete:
        return None
    return find_stage(build.compiler, build.input, build.compile_seconds, in_ir, in_code, detailed)
