"""How much isolation may do, and with which builds."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from isolate.commits.commit import Commit

MAX_WITNESSES = 1000


class Level(StrEnum):
    FILE = "file"
    FUNCTION = "function"


class Formula(StrEnum):
    OCHIAI = "ochiai"
    TARANTULA = "tarantula"
    DSTAR2 = "dstar2"
    BARINEL = "barinel"
    WONG2 = "wong2"


LEVELS = tuple(level.value for level in Level)


@dataclass(frozen=True)
class OwnBuild:
    """A compiler that the user built with coverage."""

    cc: str
    source: Path
    build: Path


@dataclass(frozen=True)
class Isolating:
    """The ``[isolate]`` table of a config."""

    enabled: bool = True  # in a campaign
    seconds: float = 120.0
    witnesses: int = 20
    level: str = "file"  # what is shown, and what a language model reorders
    builds: tuple[OwnBuild, ...] = ()


@dataclass(frozen=True)
class Plan:
    """For one isolation."""

    seconds: float = Isolating.seconds  # no new compile starts after this
    witnesses: int = Isolating.witnesses  # the most programs to measure
    builds: tuple[OwnBuild, ...] = ()  # the user's, of which one of the compiler's family is preferred
    coverage: bool = True
    seed: int = 0
    compile_seconds: float = 10.0  # of a C file; a finding has its own limit
    formula: Formula | None = None  # of both coverage rankings; by default, each has its own
    commit: Commit | None = None  # the first that shows the failure
