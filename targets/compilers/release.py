"""Find the other programs of an LLVM release."""

import functools
import os
import re
import shutil
from collections.abc import Sequence
from typing import Protocol

from targets.compilers.command import program_words
from targets.machines.machine import Local, Machine
from targets.machines.process import MissingProgram


class _Released(Protocol):
    @property
    def command(self) -> Sequence[str]: ...
    @property
    def host(self) -> Machine: ...
    @property
    def version(self) -> str: ...


def tool_of(compiler: _Released, name: str) -> str | None:
    """The program, such as ``opt`` or ``llvm-reduce``, of the compiler's release."""
    return tool_beside(program_words(compiler.command)[-1], compiler.host, compiler.version, name)


@functools.cache
def tool_beside(program: str, host: Machine, version: str, name: str) -> str | None:
    """One in the program's own folder comes first, since a developer's build has the changes under test."""
    major = version.partition(".")[0]
    names = [f"{name}-{major}", name]
    path = _file(program) if host == Local() else program
    if folder := os.path.dirname(path):
        beside = os.path.join(folder, name)
        same = [each for each in names if host == Local() and _file(each) == _file(beside)]
        names = [*same, beside, *names]
    return next((each for each in names if _major(each, host) == major), None)


def _file(program: str) -> str:
    return os.path.realpath(shutil.which(program) or program)


def _major(program: str, host: Machine) -> str | None:
    try:
        found = re.search(r"version (\d+)\.", host.run([program, "--version"]).messages)
    except MissingProgram:
        return None
    return found[1] if found else None
