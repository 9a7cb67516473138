"""Tell what a command's flags ask of the processor."""

import functools
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from targets.compilers.compiler import Compiler, macros_of
from targets.compilers.front_end import clang_for, front_end
from targets.compilers.options import options_of
from targets.machines.features import lacking
from targets.machines.machine import Machine

_ARCH_LEVEL = re.compile(r"-m(arch|cpu|mcu)=|-qarch=|-a?x[A-Z]|-target-cpu$")
#: Such code calls libgcc's routines for floats, and would pass their operands in the wrong registers.
_SOFT_FLOAT = re.compile(r"(?i)soft_?(float|fp)|(single_float|float_abi_(soft|single))$")
_NEUTRAL = re.compile(r"-m(tune|cmodel)=|-std=\w+\+\+|-stdlib=")


def runnable(compiler: Compiler, machine: Machine) -> str | None:
    """Why ``machine`` may be unable to run what this command compiles, or None if it can."""
    facts = machine.facts()
    if facts.arch != compiler.arch:
        return f"{machine.name} is {facts.arch}, and {compiler.text} compiles for {compiler.arch}"
    missing = lacking(needed_features(compiler), facts.features)
    return f"{machine.name} lacks {', '.join(missing)}, which {compiler.text} may use" if missing else None


def foreign_abi(compiler: Compiler) -> str | None:
    """Why its code does not fit the runtime, which has the row's own Linux ABI, or None if it does."""
    macros = macros_of(target_only(compiler))
    if macros and "__linux__" not in macros:
        return "it is not for Linux"
    return "it has a soft-float ABI" if any(map(_SOFT_FLOAT.search, macros)) else None


def needed_features(compiler: Compiler) -> set[str]:
    needed = compiler.arch.needed_features(macros_of(target_only(compiler)))
    for features, pattern in compiler.arch.unannounced:
        if any(re.search(pattern, word) for word in compiler.command):
            needed.update(features.split())
    return needed


def target_only(compiler: Compiler) -> Compiler:
    """The command without flags that leave the instruction set alone, so that few probes serve every draw.

    For ``opt`` and ``llc`` it is Clang's, which answers the probes in their place.
    """
    if compiler.reads_ir:
        return front_end(replace(compiler, weakenings=())) if compiler.emits_ir else clang_for(compiler)
    family, compiler = compiler.family, replace(compiler, takes_ir=False)
    switches = alternatives(family.switches + compiler.arch.flags.switches)
    choices = (*family.levels, *family.tunings, *family.selectors, *family.lto, *switches)
    neutral = _options(choices)
    kept: list[str] = []
    for option in options_of(compiler.command):
        # What follows a flag that takes no argument, such as a response file, stays.
        if (option[0],) in neutral or _NEUTRAL.match(option[0]):
            kept += option[1:]
        elif tuple(option) not in neutral:
            kept += option
    return replace(compiler, command=tuple(kept))


@functools.cache
def _options(choices: tuple[str, ...]) -> frozenset[tuple[str, ...]]:
    """A switch for atomics may move some into a library, which changes what can be built."""
    options = (option for choice in choices for option in options_of(shlex.split(choice)))
    return frozenset(tuple(option) for option in options if "atomic" not in option[0])


def fixes_processor(compiler: Compiler) -> bool:
    """Whether the command chooses its instruction set, so that none is drawn."""
    return any(map(_ARCH_LEVEL.match, compiler.command))


def alternatives(groups: Sequence[str]) -> list[str]:
    return [flag for group in groups for flag in group.split("|")]
