"""Tell which cells a program uses as locks of its own.

A turn of a loop may update a cell and then put back what it held. That turn is idle if no other thread can
tell: each that reads the value in between only waits, and none stores there without reading. Both are taken
to hold until a run shows otherwise, and then the search must begin again.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable


class OwnLocks:
    def __init__(self) -> None:
        #: Each cell and value that a thread has read, and then gone on to do more than wait.
        self.acted_on: set[tuple[int, Hashable]] = set()
        #: The cells with a plain store that puts nothing back.
        self.overwritten: set[int] = set()
        #: For each cell, what it held between an update and the store that undid it.
        self.between: defaultdict[int, set[Hashable]] = defaultdict(set)
        self._taken_as_locks: set[int] = set()

    def _is_lock(self, cell: int) -> bool:
        is_seen = any((cell, value) in self.acted_on for value in self.between[cell])
        return not is_seen and cell not in self.overwritten

    def are_locks(self, cells: Iterable[int]) -> bool:
        if found := all(map(self._is_lock, wanted := set(cells))):
            self._taken_as_locks |= wanted
        return found

    def learn(self) -> bool:
        """Whether a cell was wrongly taken as a lock, since the last call."""
        wrong = {cell for cell in self._taken_as_locks if not self._is_lock(cell)}
        self._taken_as_locks -= wrong
        return bool(wrong)
