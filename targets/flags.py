"""Draw random compiler flags."""

import random

from targets.compiler import Compiler
from targets.machine import Machine


def draw_flags(compiler: Compiler, machine: Machine | None, rng: random.Random) -> tuple[str, ...]:
    if any(word.startswith("-O") for word in compiler.command):
        return ()
    return (rng.choice(["-O1", "-O2", "-O3", "-Os"]),)


def runnable(compiler: Compiler, machine: Machine) -> str | None:
    arch = machine.facts().arch
    return None if arch == compiler.arch else f"{machine.name} is {arch}, not {compiler.arch}"
