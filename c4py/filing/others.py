"""The other releases at hand, another family's compiler, and other flags, to hold against a faulty one."""

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compiler import Compiler, identify, version_of
from targets.compilers.discover import programs_on_path
from targets.compilers.family import families
from targets.compilers.options import (
    TARGET,
    Option,
    experimental_options,
    not_overridden,
    options_of,
    program_and_options,
    setting_of,
    words_of,
)
from targets.compilers.release import tool_of
from targets.machines.machine import Local

#: GCC and Clang spell these alike.
_COMMON_SETTINGS = ("-O", "-march", "-mcpu", "-moutline-atomics", "-std")


def release_of(compiler: Compiler) -> str:
    return f"{compiler.family.name} {compiler.version}"


def other_releases(own: Compiler) -> list[Compiler]:
    """Those of its family on PATH, oldest first, each with its options."""
    options = program_and_options(own.command)[1]
    has_target = own.reads_ir or TARGET in map(setting_of, options)
    found = {
        each.version: _like(own, each, options)
        for each in _on_path(own)
        if each.family.name == own.family.name and (has_target or each.arch == own.arch)
    }
    found.pop(own.version, None)
    return sorted(found.values(), key=version_of)


def other_family(own: Compiler) -> Compiler | None:
    """The newest that compiles for the same target, with the options that mean the same to both."""
    options = [each for each in program_and_options(own.command)[1] if setting_of(each) in _COMMON_SETTINGS]
    for each in sorted(_on_path(own), key=version_of, reverse=True):
        if each.family.llvm != own.family.llvm and (each.family.llvm or each.arch == own.arch):
            target = [] if each.arch == own.arch else [[f"{TARGET}={own.arch.triple}"]]
            return _like(own, each, [*target, *options])
    return None


def other_flags(own: Compiler) -> Iterator[Compiler]:
    """The least changes first: no experimental option, no choice of processor, and then lower levels."""
    program, options = program_and_options(own.command)
    experimental = options_of(" ".join(experimental_options(own.command)).split())
    processor = [each for each in options if each[0].startswith("-m")]
    choices = [not_overridden(options, each) for each in (experimental, processor)]
    choices += [[*not_overridden(options, [[level]]), [level]] for level in ("-O1", "-O0")]
    for choice in choices:
        if sorted(map(list, choice)) != sorted(options):
            yield replace(own, command=(*program, *words_of(choice)))


def _like(own: Compiler, other: Compiler, options: Sequence[Option]) -> Compiler:
    """It is not probed with the options, which would cost more than the one compile that it is for."""
    language = ["-x", "c++"] if own.cxx and ["-x", "c++"] not in options else []
    command = (*other.command, *words_of(options), *language)
    return replace(
        other, command=command, arch=own.arch, cxx=own.cxx, assembles=own.assembles, weakenings=own.weakenings
    )


def _on_path(own: Compiler) -> Iterator[Compiler]:
    """A cross compiler for another processor is told by its name, which saves a probe of each."""
    for name in _names() if own.host == Local() else ():
        processor, is_prefixed, _ = name.partition("-linux-")
        if not is_prefixed or own.arch.triple.partition("-")[0] == processor.partition("-")[0]:
            with suppress(EnvironmentFailure, InputError):
                found = identify([name])
                if not own.reads_ir:
                    yield found
                elif found.family.llvm and (tool := tool_of(found, own.family.name)):
                    yield identify([tool])


@functools.cache
def _names() -> list[str]:
    """Each file once, by its name with a version if it has one."""
    drivers = "|".join(pattern for family in families() if not family.reads_ir for pattern in family.programs)
    programs = [each for each in programs_on_path(Local()) if re.fullmatch(drivers, each.name)]
    programs.sort(key=lambda each: (each.name[-1].isdigit(), -len(each.name)))
    return list({each.inode: each.name for each in programs}.values())
