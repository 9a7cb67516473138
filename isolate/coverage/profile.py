"""What one compile executed, and the instrumented compiler that measures it."""

import string
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from targets.machines.process import Completed
from targets.toolchains.record import SourceFunction, Toolchain


@dataclass(frozen=True)
class Profile:
    """Only what ran is listed, with how often. A build that counts only calls has no lines."""

    functions: Mapping[SourceFunction, int]
    lines: Mapping[str, Mapping[int, int]]  # by file


class Invocation(NamedTuple):
    """One compile by an instrumented build."""

    arguments: Sequence[str]
    cwd: Path
    seconds: float
    env: Mapping[str, str] = {}  # added to our own


class Meter(Protocol):
    """An instrumented build. Threads may measure at once."""

    toolchain: Toolchain

    def measure(self, call: Invocation) -> tuple[Completed, Profile]:
        """A compile that crashes is counted too."""

    def callees(self, function: SourceFunction) -> Sequence[SourceFunction]:
        """Those that it calls directly, as far as the build tells."""


#: In place of a pass's name, for all that runs before the first pass.
FRONT_END = "front end"
OTHER_PASSES = "other passes"


def unnumbered(name: str) -> str:
    """GCC numbers the places at which one pass runs."""
    return name.rstrip(string.digits)


@dataclass(frozen=True)
class PassTrace:
    """The coverage of one compile, split by pass."""

    passes: Mapping[str, Profile]  # all runs of each, by its unnumbered name
    stack: tuple[str, ...]  # the functions that had not returned at a crash, innermost first


@runtime_checkable
class Tracer(Protocol):
    """A meter that can also tell which pass executed what."""

    def trace(self, call: Invocation, passes: Collection[str]) -> PassTrace | None:
        """It tells these passes from `FRONT_END` and `OTHER_PASSES`. None if this build cannot be traced."""
