"""Have LLVM print a module after each of its passes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from targets.compilers.compile import compile_argv, input_of
from targets.compilers.compiler import Compiler
from targets.compilers.lto import lto_link

_TITLE = re.compile(r"^[;# ]*\*\*\* IR (.*?) \*\*\*.*\n", re.MULTILINE)
_AFTER = re.compile(r"Dump After (.*?)(?: \(([\w-]+)\))?(?: on .*)?")
_OPTIONAL = re.compile(r"^BISECT: running pass \((\d+)\).*\n", re.MULTILINE)
#: The compiler's own messages may follow a module.
_NOT_IR = re.compile(
    r"^(?![ ;%@!$}\n]|define |declare |attributes |target |source_filename|module |\S+:( +;|$)).*",
    re.MULTILINE | re.DOTALL,
)
_NO_LIMIT = 10**9
#: The time for printing a module many times, beside the limit of a compile.
_SLOWDOWN = 3


@dataclass(frozen=True)
class Dump:
    name: str  # of the pass that has just run; empty at the start
    text: str  # the whole module, or one function of machine instructions
    option: str = ""  # the code generator's short name for the pass
    number: int = 0  # among the passes that -opt-bisect-limit can turn off; 0 if it is not one

    @property
    def is_ir(self) -> bool:
        return self.text.startswith("; ModuleID")


@dataclass(frozen=True)
class Trace:
    dumps: Sequence[Dump]
    optional: int  # how many passes of the whole compile -opt-bisect-limit counts

    @property
    def modules(self) -> list[Dump]:
        """The first, and each that differs from the one before."""
        found: list[Dump] = []
        for each in self.dumps:
            if each.is_ir and not (found and found[-1].text == each.text):
                found.append(each)
        return found


def with_limit(compiler: Compiler, passes: int) -> Compiler:
    return compiler.with_flags(compiler.llvm_flags(f"-opt-bisect-limit={passes}"))


def optimiser_trace(compiler: Compiler, source: str, seconds: float) -> Trace:
    """With ``-flto`` it goes on through the link."""
    return _trace(compiler, source, seconds, "-print-changed")


def back_end_trace(compiler: Compiler, module: str, seconds: float) -> Trace:
    """Of the code generator alone, on the ``module`` that the optimiser gave it."""
    trace = _trace(back_end_of(compiler), module, seconds, "-print-after-all")
    return replace(trace, dumps=[Dump("", module), *trace.dumps])


def back_end_of(compiler: Compiler) -> Compiler:
    return replace(compiler.with_flags(compiler.clang_flags("-disable-llvm-passes")), takes_ir=True)


def _trace(compiler: Compiler, source: str, seconds: float, option: str) -> Trace:
    return read_trace(printed(compiler, source, seconds, option, "-print-module-scope"))


def printed(compiler: Compiler, source: str, seconds: float, *options: str) -> str:
    """All that a compile prints under these options of LLVM's. Empty if it fails."""
    name, data = input_of(compiler, source)
    flags = [
        *compiler.llvm_flags(*options),
        *(f"-Wl,-plugin-opt={each}" for each in options if lto_link(compiler)),
    ]
    argv = compile_argv(with_limit(compiler, _NO_LIMIT).with_flags(flags), name, "test.o")
    # Far more is kept of a process's output than of its messages.
    done = compiler.host.run(
        ["sh", "-c", 'exec "$@" 2>&1', "sh", *argv], b"", _SLOWDOWN * seconds, {name: data}
    )
    return done.stdout.decode(errors="replace") if done.ok else ""


def read_trace(said: str) -> Trace:
    parts = _TITLE.split(said)
    dumps = []
    for earlier, title, body in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        after, text = _AFTER.fullmatch(title), _OPTIONAL.sub("", body).lstrip()
        if text and (after or title == "Dump At Start"):
            number = int(numbers[-1]) if (numbers := _OPTIONAL.findall(earlier)) else 0
            dump = Dump(after[1], text, after[2] or "", number) if after else Dump("", text)
            dumps.append(replace(dump, text=_NOT_IR.sub("", text).rstrip() + "\n") if dump.is_ir else dump)
    return Trace(dumps, max(map(int, _OPTIONAL.findall(said)), default=0))
