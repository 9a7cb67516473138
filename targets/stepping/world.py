"""What the threads of one program have in common. It outlasts each search."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from litmus.limits import MAX_THREADS
from litmus.unknown import Cause
from targets.code.binary import Binary
from targets.code.code import Code
from targets.code.processor import Features
from targets.isa.base import Semantics, Unsupported
from targets.stepping.liveness import Site
from targets.stepping.memory import Memory
from targets.stepping.own_locks import OwnLocks
from targets.stepping.skipped import Skipped, Touch

_Key = TypeVar("_Key", bound=Hashable)
#: The cells through which a thread is started and joined are these, plus its number.
START_CELLS, JOIN_CELLS = 0, MAX_THREADS


class Numbering(Generic[_Key]):
    """Numbers keys from 0, as they are first seen."""

    def __init__(self, *keys: _Key) -> None:
        self.keys = list(keys)
        self._numbers = {key: number for number, key in enumerate(keys)}

    def number(self, key: _Key) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.keys)
            self.keys.append(key)
        return self._numbers[key]


class World:
    """Unless it ``prints``, no text is part of an outcome."""

    def __init__(self, code: Code, features: Features, prints: bool) -> None:
        self.code, self.features, self.prints = code, features, prints
        self.memory = Memory(code, features)
        #: The address of the code, for each pointer to a function that has another.
        self.entries = code.image.entries if isinstance(code, Binary) else {}
        #: Each thread's lineage, as a ``Result`` has it.
        self.threads = Numbering[tuple[int, ...]](())
        #: The origins of events.
        self.sites = Numbering[Site](())
        #: The keys of thread-specific data: a block that tells each apart, and its destructor or 0.
        self.keys = Numbering[tuple[int, int]]((0, 0))
        #: The blocks that ``main`` freed while it was alone.
        self.freed: frozenset[int] = frozenset()
        #: The locks that some thread only tries, and so can see held.
        self.tried: set[int] = set()
        self._known_tried = 0
        self.own_locks, self.skipped = OwnLocks(), Skipped()
        #: A turn that has one of these is idle only if an earlier turn had it too.
        self.kept: frozenset[Touch] = frozenset()
        #: Whether a thread has waited on a condition variable, and whether only a signal ends such a wait.
        self.has_waited = self.sleeps = False
        self.has_grandchildren = False
        self._routines = Numbering[tuple[Semantics, tuple[Hashable, ...]]]()

    def address_of(self, run: Semantics, *operands: Hashable) -> int:
        """Of an instruction of our own. It is negative."""
        return ~self._routines.number((run, operands))

    def routine_at(self, address: int) -> tuple[Semantics, tuple[Hashable, ...]]:
        return self._routines.keys[~address]

    def own_addresses(self, site: Site) -> list[int]:
        """Those that are no library's, the innermost first."""
        foreign = (self.code.externals, *(library.addresses for library in self.code.libraries))
        return [at for at in reversed(site) if at >= 0 and not any(at in each for each in foreign)]

    def child(self, parent: int, ordinal: int) -> int:
        number = self.threads.number((*self.threads.keys[parent], ordinal))
        if number >= MAX_THREADS:
            raise Unsupported(f"the program has more than {MAX_THREADS} threads", Cause.LIMIT)
        self.has_grandchildren |= parent > 0
        return number

    def learn(self) -> bool:
        """Whether the threads have shown something that makes their earlier answers wrong."""
        known, self._known_tried = self._known_tried, len(self.tried)
        return self.memory.learn() | self.own_locks.learn() | (known != self._known_tried)
