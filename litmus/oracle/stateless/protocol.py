"""What the search asks of a program's threads. It knows no language and no instruction.

A *point* is a thread's state. The search only hands it back, perhaps many times, so it must never change.
A *value* is anything hashable, such as a number or a mark for unwritten memory: the search only compares
values. Each answer is kept, so ``run`` is called once for each distinct history of a thread.

Every wait is a read that leads to ``Idle``. The search lets such a read wait for a write that ends the wait.

- ``pthread_create``: a releasing write to a cell of the new thread's, with ``starts``. The first action of
  the new thread is an acquiring read of that cell, which always takes that write.
- ``pthread_join``: a thread ends with a releasing write to another cell of its own. The joiner reads that,
  and is idle if it finds the initial value.
- A mutex: an acquiring read, which is idle if the mutex is held. Otherwise its ``rmw`` write follows.

On a processor, "releasing" and "acquiring" are a fence before the write and a fence after the read.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from litmus.oracle.graph import NO_CELL, Access
from litmus.unknown import Unknown

Point = TypeVar("Point")
MAX_THREADS = 64


class Restart(Exception):
    """The threads have learned something that makes earlier answers wrong, such as that a cell is shared."""


class Location(NamedTuple):
    """A cell: memory that is accessed only as a whole. Outcomes have its last value if it is ``observed``."""

    name: str
    bits: int
    initial: Hashable
    tags: tuple[str, ...] = ()  # of the initial write
    observed: bool = False


class Start(NamedTuple):
    """A new thread. It has the same number in every execution, and equal points share their answers."""

    thread: int
    point: Hashable


class Action(NamedTuple):
    """An event. A thread's events are numbered from 0, in the order that it gives them.

    Each of the ``edges`` names a base relation, and has bit ``n`` set if that leads here from event ``n``.
    ``ctrl`` lists every earlier event that a branch has used. An access that spans cells is an action for
    each, one after another by address. If it is atomic, each has ``si`` from the earlier ones.
    """

    access: Access
    cell: int = NO_CELL  # any number that names it, such as its address
    value: Hashable = 0  # of a write
    tags: tuple[str, ...] = ()
    origin: int = 0
    edges: tuple[tuple[str, int], ...] = ()
    same_step: bool = False  # ``po`` does not order it with the event before
    starts: Start | None = None  # on a write
    #: On a write that frees its cell: the ``detail`` of the failure of another thread that writes it next.
    misuse: object = None


@dataclass(frozen=True)
class Reading:
    """The last action is a read. The thread goes on from the point with the value that it takes."""

    point: object


@dataclass(frozen=True)
class Choosing:
    """The thread goes on from the point with each number below ``count``.

    0 is what happens sooner or later if the choice is repeated, such as a store-conditional's success.
    """

    point: object
    count: int = 2


@dataclass(frozen=True)
class Finished:
    result: Hashable = None  # a part of the outcome, unless it is None
    exits: bool = False  # the program ends, so no other thread waits for ever


@dataclass(frozen=True)
class Idle:
    """A loop's turn has changed nothing, so the execution without it counts. ``since`` is its first event."""

    since: int
    origin: int = 0


@dataclass(frozen=True)
class Excluded:
    """The program assumes that this does not happen."""


@dataclass(frozen=True)
class Failed:
    """An assertion fails, or the like. The ``detail`` comes back with the execution."""

    detail: object
    origin: int = 0


@dataclass(frozen=True)
class Doubt:
    """The thread cannot be followed further. This counts only if an allowed execution gets here."""

    reason: Unknown


End = Finished | Idle | Excluded | Failed | Doubt


class Step(NamedTuple):
    """Writes and fences, and at most one read, which comes last.

    The read of a compare-exchange has the tags of a failure. If the step has its ``rmw`` write, the read
    has the ``retags`` instead, which must order no less.
    """

    actions: Sequence[Action]
    then: Reading | Choosing | End
    retags: tuple[str, ...] | None = None


class Threads(Protocol[Point]):
    """``run`` and ``location`` may raise ``Restart``, or ``Undecided`` to end the search.

    While it looks for load buffering, the search may offer values that no allowed execution has.
    So whatever goes wrong in a thread is an ``End``, and not an exception.
    """

    def start(self) -> Sequence[Point]:
        """Threads 0, 1 and so on; for a program, only ``main``. It is called again after each restart.

        An execution is complete when these have finished and the others can do no more.
        """

    def run(self, point: Point, value: Hashable) -> Step:
        """The value is the one read or chosen, and None at the start of a thread."""

    def location(self, cell: int) -> Location:
        """It is called once for each cell, after the first step that names it."""
