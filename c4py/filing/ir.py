"""The guilty pass, and the LLVM IR with which ``opt`` or ``llc`` shows the fault alone."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from c4py.filing.code import Ir
from c4py.filing.reproducer import Reproducer, Trial
from c4py.filing.text import code
from harness.observation import Verdict
from harness.stages.crashes import stage_of_crash
from harness.stages.litmus_tests import shows_in_ir
from harness.stages.search import find_stage
from harness.stages.stage import BEFORE, Part, Stage
from litmus.condition import State
from litmus.errors import InputError
from targets.compilers.compile import attempt, attempt_file
from targets.compilers.compiler import IR_SOURCE, PROBE_SECONDS, Compiler, identify
from targets.compilers.diagnosis import Status
from targets.compilers.llvm_commands import values_of
from targets.compilers.release import tool_of

AFTER = "after.ll"
#: Comments, and lines that say who made the module.
_NOISE = re.compile(
    r"^(; (ModuleID|Function Attrs)|source_filename|!llvm\.ident|!\d+ = !\{!\"[^\"]*clang version).*\n", re.M
)


def stage_of(reproducer: Reproducer, trial: Trial) -> Stage | None:
    finding, compiler = reproducer.finding, reproducer.command(reproducer.bench.compiler)
    if finding.kind is Verdict.COMPILER_CRASH and trial.compiled and compiler.family.llvm:
        stage = stage_of_crash(trial.compiled.messages)
        return stage and _with_crashing_tool(stage, compiler, reproducer.source.text())
    found = _searched(reproducer, trial.code.wrong_states) if trial.code and reproducer.source.calls else None
    return found or finding.stage


def pass_sentence(stage: Stage) -> str:
    where = stage.title.replace(stage.name, code(stage.name), 1) if stage.name else stage.title.capitalize()
    return f"{where} ({stage.note})." if stage.note else f"{where}."


def ir_files(stage: Stage) -> dict[str, tuple[str, str]]:
    """By name, the text of each and what it is for."""
    files = {}
    if stage.before:
        about = f"The IR that {code(stage.name) if stage.name else stage.title} is given. "
        about += (
            f"{code(stage.command)} shows the fault."
            if stage.command
            else "No `opt` or `llc` at hand shows the fault alone."
        )
        files[BEFORE] = (f"; {stage.command}\n" if stage.command else "") + tidied(stage.before), about
    if stage.after.startswith("; ModuleID"):
        files[AFTER] = tidied(stage.after), f"The wrong IR, as {stage.title} leaves it."
    return files


def tidied(module: str) -> str:
    return _NOISE.sub("", module).lstrip()


def _searched(reproducer: Reproducer, wrong: Sequence[State]) -> Stage | None:
    """A finding's own stage has the harness in its IR."""
    source, compiler = reproducer.source, reproducer.command(reproducer.bench.compiler)

    def in_ir(module: str) -> bool | None:
        try:
            found = Ir(reproducer.case, source, compiler.arch, module, compiler).outcomes
        except InputError:
            return None
        return shows_in_ir(found, frozenset(wrong), reproducer.case)

    return find_stage(
        compiler, source.text(), reproducer.seconds, in_ir, lambda other: reproducer.attempt(other).fails
    )


def _with_crashing_tool(stage: Stage, compiler: Compiler, source: str) -> Stage:
    if stage.part is Part.FRONT_END or compiler.reads_ir:
        return stage
    in_optimiser = stage.part is Part.OPTIMISER
    flags = ["-emit-llvm", *(compiler.clang_flags("-disable-llvm-passes") if in_optimiser else [])]
    module = attempt(compiler.with_flags(flags), source, PROBE_SECONDS, assembly=True).output
    stage = replace(stage, before=module.decode(errors="replace"))
    if not module or not (program := tool_of(compiler, "opt" if in_optimiser else "llc")):
        return stage
    level = next((word for word in reversed(compiler.command) if word.startswith("-O")), "-O0")
    level = level if level in ("-O0", "-O1", "-O3") else "-O2"
    selector = ["-global-isel"] if "-fglobal-isel" in compiler.command and not in_optimiser else []
    tool = identify([program], compiler.host).with_flags(
        [level, *selector, *values_of(compiler.command, "mllvm")]
    )
    quick = replace(tool, command=("env", compiler.family.quick_crash, *tool.command))
    crashes = attempt_file(quick, IR_SOURCE, module, PROBE_SECONDS).status is Status.CRASH
    return (
        replace(stage, command=shlex.join([*tool.command, BEFORE, "-o", "/dev/null"])) if crashes else stage
    )
