"""Identify the compiler behind a user's command."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace

from litmus.errors import EnvironmentFailure, InputError
from targets.arch import ARCHS, Arch, arch_of_macros
from targets.family import FAMILIES, Family
from targets.machine import Local, Machine


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    family: Family
    version: str
    banner: str
    arch: Arch
    host: Machine

    @property
    def text(self) -> str:
        return shlex.join(self.command)

    def with_flags(self, flags: Iterable[str]) -> "Compiler":
        return replace(self, command=(*self.command, *flags))


def identify(command: str, host: Machine = Local()) -> Compiler:
    words = tuple(shlex.split(command))
    done = host.run([*words, "-E", "-dM", "test.c"], inputs={"test.c": b""})
    macros = dict(re.findall(r"#define (\w+) (.*)", done.messages))
    arch = arch_of_macros(macros)
    if not done.ok or not arch:
        raise InputError(f"{command}: {done.messages[:300]}")
    family = next(f for f in FAMILIES if f.macro in macros)
    banner = host.run([*words, "--version"]).messages.partition("\n")[0]
    return Compiler(words, family, re.findall(r"\d+\.\d+\.\d+", banner)[-1], banner, arch, host)


def find_compilers(host: Machine = Local()) -> list[Compiler]:
    found = []
    for name in ("gcc", *(f"clang-{n}" for n in range(14, 22)), *(a.cross_gcc for a in ARCHS[1:])):
        try:
            found.append(identify(name, host))
        except EnvironmentFailure:
            continue
    return found
