"""Compile one source with a time limit."""

from dataclasses import dataclass
from enum import StrEnum

from targets.compiler import Compiler


class Status(StrEnum):
    OK = "ok"
    CRASH = "compiler-crash"
    TIMEOUT = "compiler-timeout"
    ERROR = "compile-error"


@dataclass(frozen=True)
class Compiled:
    status: Status
    output: bytes
    messages: str
    title: str
    seconds: float


def compile_argv(compiler: Compiler, source: str, output: str, assembly: bool = False) -> list[str]:
    return [*compiler.command, *compiler.family.quiet_flags, "-S" if assembly else "-c", source, "-o", output]


def compile_source(
    compiler: Compiler, source: str, seconds: float = 10.0, assembly: bool = False
) -> Compiled:
    argv = compile_argv(compiler, "test.c", "test.o", assembly)
    done = compiler.host.run(argv, b"", seconds, {"test.c": source.encode()}, ["test.o"])
    if done.ok:
        return Compiled(Status.OK, done.files["test.o"], done.messages, "", done.seconds)
    crashed = (
        done.signal or (done.status or 0) > 128 or any(c in done.messages for c in compiler.family.crashes)
    )
    status = Status.TIMEOUT if done.timed_out else Status.CRASH if crashed else Status.ERROR
    return Compiled(status, b"", done.messages, done.ending, done.seconds)
