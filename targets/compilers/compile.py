"""Compile one source with a time limit, and say how it went."""

import re
from dataclasses import dataclass, field, replace

from litmus.errors import EnvironmentFailure
from targets.compilers.compiler import IR_SOURCE, PROBE_SECONDS, TRIVIAL, Compiler
from targets.compilers.diagnosis import (
    Status,
    classify,
    first_error,
    own_words,
    refusal,
    stated_limit,
    title,
    trouble,
    without_types,
)
from targets.compilers.front_end import front_end
from targets.compilers.llvm_commands import TRIVIAL_IR
from targets.compilers.lto import lto_link, uses_lto
from targets.compilers.weakening import weakened

SOURCE = "test.c"
_NO_ASSEMBLY = "with -flto, only the linker makes the code"


@dataclass(frozen=True)
class Compiled:
    status: Status
    output: bytes = field(repr=False)  # the object file, the assembly or the IR; empty after a failure
    messages: str
    title: str  # the same for the same fault, whatever the test; empty on success
    seconds: float
    declined: bool = False  # the error says that the target cannot do this, which is no fault

    @property
    def error_line(self) -> int | None:
        """Of the first error, if that is in the source itself."""
        found = re.match(r"(?:\S+: (?:error: )?)*test\.(?:c|cpp|ll):(\d+):", first_error(self.messages))
        return int(found[1]) if found else None


def compile_argv(
    compiler: Compiler, source: str, output: str, assembly: bool = False, keep_ir: bool = False
) -> list[str]:
    """The exact command line of a compile. With ``keep_ir``, ``-flto`` leaves its work to a later link."""
    # A warning that the user's flags make an error is not the rejection of a valid program.
    strict = any(word.startswith(("-Werror", "-pedantic-errors")) for word in compiler.command)
    quiet = (*compiler.family.quiet_flags, *(["-w"] if strict else []))
    if compiler.emits_ir:
        mode = compiler.family.ir_flags
    elif compiler.assembles and not assembly:
        mode = (not keep_ir and lto_link(compiler)) or compiler.family.object_flags
    else:
        mode = compiler.family.assembly_flags
    return [*compiler.command, *quiet, *mode, source, "-o", output]


def compile_source(
    compiler: Compiler, source: str, seconds: float = 10.0, assembly: bool = False
) -> Compiled:
    """Compile ``source``. What is not the fault of the compiler or the source raises EnvironmentFailure."""
    compiled = attempt(compiler, source, seconds, assembly)
    if compiled.status is Status.ERROR:
        require_working(compiler)
    return compiled


def passes_front_end(compiler: Compiler, source: str, seconds: float) -> bool:
    """False also where the family has no way to ask."""
    flag, inputs = compiler.family.syntax_flag, {compiler.source: source.encode(errors="replace")}
    argv = [*compiler.command, flag, compiler.source]
    return bool(flag) and compiler.host.run(argv, b"", seconds, inputs).ok


def require_working(compiler: Compiler, header: str = "", may_crash: bool = True) -> None:
    """A compiler that rejects even a trivial program has a bad flag, an expired licence or the like."""
    control = attempt(compiler, f"{header}\n{TRIVIAL}", PROBE_SECONDS)
    if control.status is Status.ERROR or not (may_crash or control.status is Status.OK):
        raise EnvironmentFailure(f"{compiler.text} cannot compile a trivial program: {control.title}")


def require_prompt(compiler: Compiler, seconds: float) -> None:
    """If even a trivial program takes this long, its machine, file system or licence server has stalled."""
    if attempt(compiler, TRIVIAL, seconds).status is Status.TIMEOUT:
        raise EnvironmentFailure(f"{compiler.text} took over {seconds:.0f} s on a trivial program")


def attempt(
    compiler: Compiler, source: str, seconds: float, assembly: bool = False, keep_ir: bool = False
) -> Compiled:
    """As `compile_source`, but with no check that the compiler works after a rejection."""
    if _needs_front_end(compiler, source):
        return _attempt_through_ir(compiler, source, seconds, assembly)
    compiled = attempt_file(compiler, *input_of(compiler, source), seconds, assembly, keep_ir)
    if compiler.weakenings:
        return replace(compiled, output=weakened(compiled.output.decode(), compiler.weakenings).encode())
    return compiled


def input_of(compiler: Compiler, source: str) -> tuple[str, bytes]:
    """The name and the contents of the file that the command reads for this source."""
    if _needs_front_end(compiler, source):
        return compiler.source, attempt(front_end(compiler), source, PROBE_SECONDS).output
    text = TRIVIAL_IR if compiler.source == IR_SOURCE and _is_trivial(source) else source
    return compiler.source, text.encode(errors="replace")


def _is_trivial(source: str) -> bool:
    return source.strip() == TRIVIAL.strip()


def _needs_front_end(compiler: Compiler, source: str) -> bool:
    """The trivial program has IR of its own, so that a tool can be probed where there is no Clang."""
    return compiler.reads_ir and not compiler.takes_ir and not _is_trivial(source)


def _attempt_through_ir(tool: Compiler, source: str, seconds: float, assembly: bool) -> Compiled:
    """What Clang does wrong with the source, such as making invalid IR, is no fault of the tool."""
    made = attempt(front_end(tool), source, max(seconds, PROBE_SECONDS))
    if made.status is not Status.OK:
        return replace(made, status=Status.ERROR, title=f"Clang gives no IR: {made.title}", declined=True)
    compiled = attempt_file(tool, tool.source, made.output, seconds, assembly)
    if compiled.status is not Status.OK and (said := refusal(tool.family, compiled.messages)):
        return replace(compiled, status=Status.ERROR, title=said, declined=True)
    return compiled


def attempt_file(
    compiler: Compiler, name: str, data: bytes, seconds: float, assembly: bool = False, keep_ir: bool = False
) -> Compiled:
    """Compile a file as it is. The ending of its ``name`` tells a driver what it holds."""
    if assembly and uses_lto(compiler.command) and not compiler.emits_ir:
        return Compiled(Status.UNKNOWN, b"", _NO_ASSEMBLY, _NO_ASSEMBLY, 0.0)
    output = "test.s" if assembly else "test.o"
    argv = compile_argv(compiler, name, output, assembly, keep_ir)
    family, source = compiler.family, "" if b"\0" in data else data.decode(errors="replace")
    for _ in range(2):  # a stray kill or a moment without memory need not cost the whole batch
        done = compiler.host.run(argv, b"", seconds, {name: data}, [output])
        if done.ok and done.files.get(output):
            return Compiled(Status.OK, done.files[output], done.messages, "", done.seconds)
        words = own_words(done, source)
        cause = "it wrote no output" if done.ok else trouble(done, family, words)
        if not cause:
            status = classify(done, family, words)
            # A target with a row can do all of C, so there a fatal error is a crash, whatever it says.
            limit = status is not Status.TIMEOUT and stated_limit(family, words, source, not compiler.has_row)
            if limit:
                return Compiled(Status.ERROR, b"", done.messages, limit, done.seconds, declined=True)
            said = title(status, done, family, words, source)
            return Compiled(
                status, b"", done.messages, said if compiler.has_row else without_types(said), done.seconds
            )
    raise EnvironmentFailure(f"{compiler.text} could not work on {compiler.host.name}: {cause}")
