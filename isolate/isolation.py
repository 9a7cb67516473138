"""What isolation is asked for, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from isolate.coverage.profile import Profile
from isolate.failure import Configuration
from isolate.suspects import Suspect


class Level(StrEnum):
    FILE = "file"
    FUNCTION = "function"


class Formula(StrEnum):
    OCHIAI = "ochiai"
    TARANTULA = "tarantula"
    DSTAR2 = "dstar2"
    BARINEL = "barinel"
    WONG2 = "wong2"


@dataclass(frozen=True)
class Settings:
    seconds: float = 120.0  # no new compile starts after this
    witnesses: int = 20  # the most programs to measure
    test_formula: Formula = Formula.OCHIAI
    execution_formula: Formula = Formula.WONG2


@dataclass(frozen=True)
class Rankings:
    """Each has the most suspect first. Without coverage only ``fused`` has rows."""

    fused: tuple[Suspect, ...]
    test_coverage: tuple[Suspect, ...] = ()
    execution_coverage: tuple[Suspect, ...] = ()
    baseline: tuple[Suspect, ...] = ()  # plain Ochiai over the passing configurations alone


@dataclass(frozen=True)
class Isolation:
    rankings: Mapping[Level, Rankings]
    profile: Profile | None  # the files and functions that the failing compile executed
    configurations: tuple[Configuration, ...]  # the failing one first, then those that tell most
    guilty_pass: str | None
    stack: tuple[str, ...]  # the functions of a crash, innermost first
    witnesses: int  # passing programs that were measured
    notes: tuple[str, ...]  # warnings, and what evidence was missing
    seconds: float

    def ranking(self, level: Level = Level.FILE) -> tuple[Suspect, ...]:
        return self.rankings[level].fused
