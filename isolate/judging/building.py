"""Make a program of what any compiler gives: a driver, ``clang -cc1``, ``opt`` or ``llc``."""

from dataclasses import replace

from litmus.errors import EnvironmentFailure
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler, identify
from targets.compilers.diagnosis import Status
from targets.compilers.link import LinkError, link_flags, link_with, trusted_compiler
from targets.compilers.llvm_commands import values_of
from targets.compilers.options import not_overridden, program_and_options, words_of
from targets.compilers.release import tool_of
from targets.machines.machine import Machine


def is_driver(compiler: Compiler) -> bool:
    return not (compiler.family.mode_flag or compiler.reads_ir or compiler.emits_ir)


def libraries(compiler: Compiler) -> tuple[str, ...]:
    return ("-lstdc++", "-lm") if compiler.cxx else ("-lm",)


def unoptimised(compiler: Compiler) -> Compiler:
    """``llc`` takes only one level, and ``opt`` runs no pass unless it is told to."""
    if not compiler.reads_ir:
        return compiler.with_flags(["-O0"])
    program, options = program_and_options(compiler.command)
    if compiler.emits_ir:
        kept = [f"-mtriple={triple}" for triple in values_of(compiler.command, "mtriple")]
    else:
        kept = [*words_of(not_overridden(options, [["-O0"]])), "-O0"]
    return replace(compiler, command=(*program, *kept))


def executable(compiler: Compiler, output: bytes, machine: Machine) -> bytes:
    """``output`` is that of a compile. Raises LinkError."""
    flags = (*libraries(compiler), *link_flags(machine))
    if is_driver(compiler):
        try:
            return link_with(compiler, [output], flags)
        except LinkError as error:
            # A compiler that is run from its build tree may have no libraries yet.
            if error.undefined:
                raise
            return link_with(trusted_compiler(machine), [output], ("-no-pie", *flags))
    code = _lowered(compiler, output) if compiler.emits_ir else output
    return link_with(trusted_compiler(machine), [code], ("-no-pie", *flags))


def _lowered(compiler: Compiler, module: bytes) -> bytes:
    if not (llc := tool_of(compiler, "llc")):
        raise EnvironmentFailure(f"{compiler.text} gives IR, and there is no llc of its release to run that")
    back_end = replace(identify([llc, "-O0"], compiler.host), takes_ir=True)
    compiled = attempt(back_end, module.decode(errors="replace"), PROBE_SECONDS)
    if compiled.status is not Status.OK:
        raise LinkError(f"{llc} cannot compile its IR: {compiled.title}", ())
    return compiled.output
