"""Find the compilers on a machine's PATH."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compiler import Compiler, identify
from targets.compilers.family import families
from targets.machines.machine import HostDown, Local, Machine

_LIST_PATH = 'IFS=:; for folder in $PATH; do ls -1 -- "$folder"; done'
# By inode, since GCC installs its several names as hard links.
_RESOLVE = """for name; do
    path=$(command -v "$name") && echo "$name $(stat -L -c %d:%i "$path") $(readlink -f "$path")"
done"""
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
_PROBES_AT_ONCE = 6


@dataclass(frozen=True)
class Program:
    name: str
    inode: str
    file: str

    @property
    def goes_by_name(self) -> bool:
        """One file can be several compilers: ccache goes by its link's name, and so does Clang's target."""
        return os.path.basename(self.file) in _LAUNCHERS or bool(re.search("-linux-.*clang", self.name))


def programs_on_path(host: Machine) -> list[Program]:
    """Those whose name a family of C compilers claims. Plain names come first."""
    listed = set(_lines(host, _LIST_PATH))
    names = [
        name
        for family in reversed(families())
        if not family.reads_ir
        for pattern in family.programs
        for name in sorted(filter(re.compile(pattern).fullmatch, listed), key=lambda n: (len(n), n))
    ]
    names.sort(key=lambda name: ("-linux-" in name, name == "cc"))
    return [Program(*line.split(" ", 2)) for line in _lines(host, _RESOLVE, *names) if line.count(" ") > 1]


def find_compilers(host: Machine | None = None) -> list[Compiler]:
    """The working compilers for any of our architectures, each once however many names it has."""
    return [found for found in survey(host).values() if isinstance(found, Compiler)]


def find_cxx_compilers(host: Machine | None = None) -> list[Compiler]:
    """Those of the C compilers that also compile C++, each with the flag that makes it."""
    found = (_examine([*each.command, "-x", "c++"], each.host) for each in find_compilers(host))
    return [each for each in found if isinstance(each, Compiler) and each.cxx]


def survey(host: Machine | None = None) -> dict[str, Compiler | str]:
    """By name, each distinct compiler on PATH, or why it cannot be used."""
    machine = host.host if host else Local()
    distinct: dict[str, Program] = {}
    for program in programs_on_path(machine):
        distinct.setdefault(program.name if program.goes_by_name else program.inode, program)
    with ThreadPoolExecutor(_PROBES_AT_ONCE) as threads:
        probed = list(threads.map(lambda program: _examine([program.name], machine), distinct.values()))
    kept: dict[Program, Compiler | str] = {}
    for program, found in zip(distinct.values(), probed, strict=True):
        if not any((program.goes_by_name or old.goes_by_name) and _alike(found, kept[old]) for old in kept):
            kept[program] = found
    return {program.name: found for program, found in kept.items()}


def _lines(host: Machine, script: str, *arguments: str) -> list[str]:
    return host.run(["/bin/sh", "-c", script, "sh", *arguments]).stdout.decode(errors="replace").splitlines()


def _examine(command: list[str], host: Machine) -> Compiler | str:
    try:
        return identify(command, host)
    except HostDown:
        raise
    except (EnvironmentFailure, InputError) as error:
        return str(error)


def _alike(one: Compiler | str, other: Compiler | str) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return False
    return (one.family, one.version, one.arch) == (other.family, other.version, other.arch)
