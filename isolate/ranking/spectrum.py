"""The places that the failing compile executed, so that each other compile is a vector over them."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isolate.coverage.profile import Profile
from isolate.settings import Level
from targets.toolchains.record import SourceFunction

Vector = NDArray[np.float64]
#: A row of a ranking: a file, and at function level a function's name.
Unit = tuple[str, str | None]


@dataclass(frozen=True)
class Run:
    """One compile, as far as it executed what the failing one did."""

    counts: Vector  # by site
    activity: Mapping[Unit, int]  # how many functions of each file ran, and how often each function
    size: int  # its sites, also those that the failing compile lacks

    def likeness(self, other: "Run") -> float:
        both = int(np.count_nonzero((self.counts > 0) & (other.counts > 0)))
        return both / max(1, self.size + other.size - both)


class Spectrum:
    """A site is a line, or a whole function in a file whose lines are not counted."""

    def __init__(self, failing: Profile) -> None:
        self._lines = {file: sorted(lines) for file, lines in sorted(failing.lines.items())}
        self._whole = sorted(each for each in failing.functions if each.file not in self._lines)
        inside = defaultdict(list)
        for function in failing.functions:
            inside[function.file].append(function)
        owners: list[Unit] = []
        for file, lines in self._lines.items():
            owner: dict[int, str] = {}
            # A lambda or a local class comes after the function that holds it, and takes its own lines.
            for function in sorted(inside[file], key=lambda each: (each.first_line, each.name)):
                owner |= dict.fromkeys(range(function.first_line, function.last_line + 1), function.name)
            owners += [(file, owner.get(line)) for line in lines]
        owners += [(each.file, each.name) for each in self._whole]
        self.sites = len(owners)
        self.units: dict[Level, list[Unit]] = {}
        self.unit_of: dict[Level, NDArray[np.int64]] = {}
        for level, each in ((Level.FILE, [(file, None) for file, _ in owners]), (Level.FUNCTION, owners)):
            numbers: dict[Unit, int] = {}
            self.unit_of[level] = np.array(
                [numbers.setdefault(unit, len(numbers)) for unit in each], np.int64
            )
            self.units[level] = list(numbers)

    @functools.cached_property
    def line_of(self) -> NDArray[np.int64]:
        """Of a whole function its first, or 0 if that is not known."""
        lines = (line for lines in self._lines.values() for line in lines)
        return np.array([*lines, *(each.first_line for each in self._whole)], np.int64)

    def has_lines(self, file: str) -> bool:
        return file in self._lines

    def counts(self, profile: Profile) -> Vector:
        parts = [np.array([profile.functions.get(each, 0) for each in self._whole], np.float64)]
        for file, lines in reversed(self._lines.items()):
            ran = profile.lines.get(file)
            parts.append(
                np.array([ran.get(line, 0) for line in lines], np.float64) if ran else np.zeros(len(lines))
            )
        return np.concatenate(parts[::-1])

    def run(self, profile: Profile) -> Run:
        activity: Counter[Unit] = Counter()
        for function, calls in profile.functions.items():
            activity[function.file, None] += 1
            activity[function.file, function.name] += calls
        return Run(self.counts(profile), activity, _size(profile.lines, profile.functions))

    def total(self, level: Level, values: Vector) -> Vector:
        """The sum over the sites of each unit."""
        return np.bincount(self.unit_of[level], values, len(self.units[level])).astype(np.float64)


def _size(lines: Mapping[str, Mapping[int, int]], functions: Mapping[SourceFunction, int]) -> int:
    return sum(map(len, lines.values())) + sum(each.file not in lines for each in functions)
