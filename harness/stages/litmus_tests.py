"""The stage of a litmus test's failure."""

from collections.abc import Set
from dataclasses import replace

from harness.bench import Bench
from harness.check.ir import ir_outcomes
from harness.check.verdicts import check
from harness.language import in_language
from harness.observation import Case, Effort, Observation, Verdict
from harness.programs.program import WholeProgram
from harness.stages.crashes import stage_of_crash
from harness.stages.search import find_stage
from harness.stages.stage import Stage
from litmus.condition import State
from litmus.emit import emit, header_for
from litmus.oracle import Outcomes
from targets.compilers.batch import unit_source
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import language_of

_PREFIX = "t0_"
#: For each module, and for each compile of the back end.
_EXPLORING_SECONDS = 2.0


def stage_of(case: Case, seen: Observation, bench: Bench, detailed: bool = True) -> Stage | None:
    """``case`` failed on ``bench`` as ``seen`` says. None if the compiler is not LLVM, or does not tell."""
    if seen.verdict is Verdict.COMPILER_CRASH:
        return stage_of_crash(seen.message)
    compiler, seconds = bench.compiler, bench.target.compile_seconds
    if seen.verdict is not Verdict.FORBIDDEN or bench.partners or not compiler.family.llvm:
        return None
    if isinstance(case.test, WholeProgram):
        from harness.stages.whole_programs import program_stage  # slow to load

        return program_stage(bench.build(case.test), case.model, detailed)
    case, language = bench.own(case), language_of(compiler)
    source = emit(in_language(case.test, language), _PREFIX, target=compiler.arch.layout).source

    def in_ir(module: str) -> bool | None:
        found = ir_outcomes(case.test, module, compiler, _EXPLORING_SECONDS, _PREFIX)
        return shows_in_ir(found, seen.forbidden, case)

    def in_code(other: Compiler) -> bool | None:
        if not other.arch.checked:
            return None
        (checked,) = check(
            [replace(case, follows_orders=False)], [other], seconds, Effort(seconds=_EXPLORING_SECONDS)
        )
        return True if checked.seen.forbidden & seen.forbidden else False if checked.complete else None

    whole = unit_source(header_for(language, source), [source])
    return find_stage(compiler, whole, seconds, in_ir, in_code, detailed)


def shows_in_ir(found: Outcomes, wrong: Set[State], case: Case) -> bool | None:
    """Whether a module with these outcomes has the fault. None if that cannot be told."""
    if found.states & wrong or (found.racy and not found.states <= case.allowed):
        return True
    return None if found.unknown or found.racy or not found.states else False
