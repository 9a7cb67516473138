"""Tell whether leaving out idle turns may have hidden a race.

A turn that is left out cannot race with what follows the end of its loop. That matters only if the thread may
end the loop without making the same access again, and another thread has an access that conflicts with it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple


class Touch(NamedTuple):
    """An instruction's access to a cell."""

    thread: int
    origin: int
    cell: int
    writes: bool
    is_plain: bool

    def conflicts(self, other: "Touch") -> bool:
        apart = self.thread != other.thread
        return apart and (self.writes or other.writes) and (self.is_plain or other.is_plain)

    def covers(self, other: "Touch") -> bool:
        return self.cell == other.cell and self.writes >= other.writes and self.is_plain >= other.is_plain


class Skipped:
    def __init__(self) -> None:
        self.turns: set[tuple[Touch, ...]] = set()
        self._by_cell: defaultdict[int, set[Touch]] = defaultdict(set)
        self._successors: defaultdict[Touch, set[Touch | None]] = defaultdict(set)

    def note(self, earlier: Sequence[Touch], touch: Touch | None) -> None:
        """None stands for anything that is more than waiting."""
        if earlier:
            self._successors[earlier[-1]].add(touch)
        if touch:
            self._by_cell[touch.cell].add(touch)

    def suspects(self) -> frozenset[Touch]:
        avoidable = {touch for turn in self.turns for touch in self._avoidable(turn)}
        return frozenset(each for each in avoidable if any(map(each.conflicts, self._by_cell[each.cell])))

    def _avoidable(self, turn: Sequence[Touch]) -> Iterator[Touch]:
        """Each turn, and so also the last, has the accesses up to the first one with two successors."""
        forks = (at for at, pair in enumerate(pairwise(turn), 1) if self._successors[pair[0]] != {pair[1]})
        certain = next(forks, len(turn))
        return (touch for touch in turn[certain:] if not any(each.covers(touch) for each in turn[:certain]))
