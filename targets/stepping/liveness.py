"""Which registers and bytes may be read again before they are written, as far as any run has shown.

A loop's turn is idle if it changed nothing live. What no run has read yet is taken to be dead, so that the
first idle turn is seen as one. If it is read after all, the search must begin again.
"""

from collections import defaultdict

from targets.stepping.slots import Positions

#: An instruction at which a thread waits for the search: the calls that lead to it, and then its address.
Site = tuple[int, ...]


class Liveness:
    """One thread's. Sets of registers and bytes are masks, by the ``positions``."""

    def __init__(self) -> None:
        self.positions = Positions()
        self._live: defaultdict[Site, int] = defaultdict(int)
        self._taken_as_dead: defaultdict[Site, int] = defaultdict(int)
        #: For each site, those that lead to it, each with what is always written on the way.
        self._written: defaultdict[Site, dict[Site, int]] = defaultdict(dict)
        self._was_wrong = False

    def note(self, start: Site, used: int, end: Site | None = None, written: int = 0) -> None:
        """A run from the ``start`` read what it ``used``, and got to the ``end`` unless the thread ended."""
        if end is not None:
            self._written[end][start] = self._written[end].get(start, written) & written
            used |= self._live[end] & ~written
        pending = [(start, used)]
        while pending:
            site, live = pending.pop()
            if news := live & ~self._live[site]:
                self._live[site] |= news
                self._was_wrong |= bool(news & self._taken_as_dead[site])
                pending += ((before, news & ~written) for before, written in self._written[site].items())

    def live(self, site: Site, among: int) -> int:
        return among & self._live[site]

    def is_dead(self, site: Site, changed: int) -> bool:
        if changed & self._live[site]:
            return False
        self._taken_as_dead[site] |= changed
        return True

    def learn(self) -> bool:
        """Whether something was wrongly taken to be dead, since the last call."""
        was_wrong, self._was_wrong = self._was_wrong, False
        if was_wrong:
            self._taken_as_dead.clear()
        return was_wrong
