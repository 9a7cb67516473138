"""Link objects into an executable for a machine, with a compiler that is not under test."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from litmus.errors import EnvironmentFailure
from targets.compile import Status, compile_source
from targets.compiler import Compiler, identify
from targets.machine import Local, Machine


class LinkError(EnvironmentFailure):
    undefined: tuple[str, ...] = ()


@dataclass(frozen=True)
class Support:
    gnu_builtins: bool
    atomic128: bool
    link_flags: tuple[str, ...]


@functools.cache
def trusted_compiler(machine: Machine) -> Compiler:
    return identify(machine.facts().arch.cross_gcc)


@functools.cache
def trusted_object(machine: Machine, source: str, flags: tuple[str, ...] = ("-O2",)) -> bytes:
    done = compile_source(trusted_compiler(machine).with_flags(flags), source, 120)
    if done.status is not Status.OK:
        raise EnvironmentFailure(done.messages)
    return done.output


def link_flags(machine: Machine) -> tuple[str, ...]:
    return ("-no-pie" if machine == Local() else "-static", "-pthread", "-latomic")


def link(objects: Sequence[bytes], machine: Machine, compiler: Compiler | None = None) -> bytes:
    linker = trusted_compiler(machine)
    inputs = {f"{i}.o": code for i, code in enumerate(objects)}
    done = linker.host.run(
        [*linker.command, *inputs, *link_flags(machine), "-o", "a"], b"", 120, inputs, ["a"]
    )
    if not done.ok:
        raise LinkError(done.messages)
    return done.files["a"]


def supports(compiler: Compiler, machine: Machine | None = None) -> Support:
    def accepts(source: str) -> bool:
        return compile_source(compiler, source).status is Status.OK

    return Support(
        accepts("int f(int *p) { return __atomic_load_n(p, 0); }"),
        accepts("__int128 f(_Atomic __int128 *p) { return *p; }"),
        ("-latomic",),
    )
