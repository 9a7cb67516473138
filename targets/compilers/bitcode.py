"""Turn LLVM's bitcode into text, with the user's own ``llvm-dis``."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compiler import PROBE_SECONDS
from targets.compilers.diagnosis import first_error
from targets.machines.machine import Local, Machine

_TOOL = re.compile(r"llvm-dis(?:-(\d+))?")


def as_text(bitcode: bytes, file: str, tools: Sequence[str] = (), host: Machine | None = None) -> str:
    """By the first of the tools that can read it. By default they are those on PATH."""
    cause = ""
    for tool in tools or _on_path():
        done = (host or Local()).run([tool, "-", "-o", "-"], bitcode, PROBE_SECONDS)
        if done.ok:
            return done.stdout.decode(errors="replace")
        cause = f"{tool} cannot read it: {first_error(done.messages)}"
    if cause:
        raise InputError(cause, file)
    raise EnvironmentFailure(f"{file} is bitcode, and there is no llvm-dis on PATH")


def _on_path() -> list[str]:
    """The oldest first, since the compiler that is then given the text may not read a newer release's."""
    names = {path.name for folder in os.get_exec_path() for path in Path(folder).glob("llvm-dis*")}
    releases = {found[0]: float(found[1] or "inf") for name in names if (found := _TOOL.fullmatch(name))}
    return sorted(releases, key=releases.__getitem__)
