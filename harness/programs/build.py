"""A program with one compiler: the code that is under test, and the IR that says what it should do."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from harness.observation import Observation
from harness.programs.includes import needs_neighbours, with_own_headers
from harness.programs.program import CXX, IR, WholeProgram
from harness.programs.reference import Reference, reference_of
from harness.programs.text import numbered_lines, only_code
from harness.target import Target
from litmus.errors import InputError
from litmus.unknown import Cause, Undecided, Unknown
from targets.code.code import Line
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import Compiled, attempt_file, passes_front_end, require_prompt
from targets.compilers.compiler import Compiler, for_module
from targets.compilers.diagnosis import Status, first_error
from targets.compilers.front_end import front_end
from targets.ir.code import IrCode
from targets.ir.module import Module
from targets.machines import cores
from targets.machines.machine import Local

_MAIN = re.compile(r"^\s*define\b[^@\n]*@main\(", re.MULTILINE)
_ERROR = re.compile(r"([^\s:][^:]*):(\d+):(?:\d+:)? (?:fatal )?error: (.*)")
_ASSEMBLY = re.compile(r"\b(__)?asm(__)?\b")


@dataclass(frozen=True)
class Build:
    """``program`` holds the user's headers, and ``compiler`` takes its language."""

    program: WholeProgram
    compiler: Compiler
    compile_seconds: float

    def with_flags(self, flags: Iterable[str]) -> "Build":
        return replace(self, compiler=self.compiler.with_flags(flags))

    @cached_property
    def lines(self) -> dict[Line, str]:
        """The user's own."""
        program = self.program
        name = os.path.basename(program.file) if program.suffix == IR else ""
        return dict(numbered_lines(program.source, name or program.file_name))

    @cached_property
    def input(self) -> str:
        """What the compiler is given. Raises ``Undecided`` if that takes a Clang, and it fails."""
        if self.program.suffix == IR or not self.compiler.reads_ir:
            return self.program.source
        clang = front_end(self.compiler).with_flags(["-g"])
        made = build_of(self.program, clang, self.compile_seconds)
        if failure := made.failure():
            raise Undecided(Unknown(Cause.UNSUPPORTED, f"Clang gives no IR: {failure.title}"))
        return made.compiled.output.decode(errors="replace")

    @cached_property
    def reference(self) -> Reference:
        """Raises ``Undecided`` if Clang cannot read the program."""
        is_ir = self.compiler.takes_ir
        found = Reference(self.input) if is_ir else reference_of(self.program, self.compiler)
        if not _MAIN.search(found.ir):
            raise InputError("there is no main, so this is no whole program", self.program.file or None)
        return found

    @cached_property
    def source_code(self) -> IrCode:
        """Damage in a user's own IR is bad input. What cannot be read of Clang's raises ``Undecided``."""
        ir, layout = self.reference.ir, self.compiler.arch.layout
        if self.program.suffix == IR:
            code = IrCode(Module(ir, self.program.file or self.program.file_name), layout)
            code.verify()
            return code
        try:
            return IrCode(Module(ir), layout)
        except InputError as error:
            raise Undecided(Unknown(Cause.UNSUPPORTED, f"Clang's IR cannot be read: {error}")) from None

    @cached_property
    def compiled(self) -> Compiled:
        compiler, limit = self.compiler, HANG_FACTOR * self.compile_seconds
        with cores.working(compiler.host.name):
            compiled = attempt_file(compiler, compiler.source, self.input.encode(), limit)
        if compiled.status is Status.TIMEOUT:
            require_prompt(compiler, self.compile_seconds)
        return compiled

    def failure(self) -> Observation | None:
        """The verdict, if it does not compile. A refusal is bad input unless it comes from a back end."""
        compiled, compiler = self.compiled, self.compiler
        if compiled.status is Status.OK:
            return None
        if compiled.status is Status.ERROR and not compiled.declined:
            may_be_right = compiler.takes_ir or _ASSEMBLY.search(only_code(self.input))
            if may_be_right or not passes_front_end(compiler, self.input, self.compile_seconds):
                raise self.refusal(first_error(compiled.messages) or compiled.title)
        return Observation.of_compile(compiled)

    def refusal(self, said: str) -> InputError:
        """For a compiler's line of error."""
        file = self.program.file or None
        if not (found := _ERROR.search(said)):
            return InputError(said, file)
        own = found[1] in (self.program.file_name, os.path.basename(self.program.file))
        return InputError(found[3], file, int(found[2])) if own else InputError(found[0], file)


def target_for(program: WholeProgram, target: Target) -> Target:
    """IR names its own architecture, which counts unless the command names one."""
    if program.suffix == IR:
        return replace(target, cc=for_module(target.compiler(), program.source).text)
    # A C driver is probed with C, for which it refuses a standard of C++.
    names_cxx = program.suffix == CXX and re.search(r"\s--?std=\w+\+\+", target.cc)
    return replace(target, cc=f"{target.cc} -x c++") if names_cxx else target


def build_of(program: WholeProgram, compiler: Compiler, compile_seconds: float) -> Build:
    if program.suffix == IR:
        if not compiler.family.llvm:
            raise InputError(
                f"{compiler.text} takes no LLVM IR; give clang, opt or llc", program.file or None
            )
        compiler = for_module(compiler, program.source)
        return Build(program, replace(compiler, takes_ir=True), compile_seconds)
    program = with_own_headers(program, compiler.command)
    if compiler.reads_ir:
        return Build(program, replace(compiler, takes_ir=True), compile_seconds)
    if program.suffix == CXX and not compiler.cxx:
        compiler = replace(compiler.with_flags(["-x", "c++"]), cxx=True)
    if compiler.host == Local() and needs_neighbours(program):
        compiler = compiler.with_flags(["-iquote", os.path.dirname(os.path.abspath(program.file))])
    return Build(replace(program, suffix=CXX) if compiler.cxx else program, compiler, compile_seconds)
