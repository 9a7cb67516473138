"""A thread's state between two instructions. None of it ever changes."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from litmus.oracle.stateless.protocol import Action, Choosing, Reading, Step
from litmus.unknown import Unknown
from targets.isa.base import Instruction
from targets.isa.word import Word
from targets.stepping.liveness import Site
from targets.stepping.skipped import Touch
from targets.stepping.slots import Layers


class Frame(NamedTuple):
    """A call that has not returned."""

    #: The return address that the function was given.
    caller: int
    call: Instruction
    then: Callable[[], None] | None
    parent: "Frame | None"
    #: The addresses of all the calls so far, the outermost first.
    path: tuple[int, ...]
    #: How many of the thread's locals are those of its callers.
    locals: int


class Reservation(NamedTuple):
    address: int
    value: Word
    #: The event that read each cell.
    reads: Mapping[int, int]
    is_disturbed: bool = False


class Seen(NamedTuple):
    cell: int
    value: Hashable
    event: int


class Status(NamedTuple):
    """All but the registers and memory."""

    frame: Frame | None = None
    #: Masks of the events that branches have used, directly and by way of a selection.
    control: tuple[int, int] = (0, 0)
    #: For each address, a mask of the events that have read it.
    reads: Mapping[int, int] = {}
    reservation: Reservation | None = None
    #: Its latest points at each site, with their answers, since it last did what another thread can tell.
    visits: Mapping[Site, tuple["Point", ...]] = {}
    #: How often it has stored again what it stored last, where other threads store too.
    repeated_stores: int = 0
    spurious_failures: int = 0
    #: Its reads since it last did more than wait, and in IR all its accesses.
    seen: tuple[Seen, ...] = ()
    touched: tuple[Touch, ...] = ()
    #: The old and the new value of its last update of each cell, until it has ``put_back`` the old one.
    updated: Mapping[int, tuple[Hashable, Hashable]] = {}
    put_back: tuple[int, ...] = ()
    #: The library's locks that it holds, as often as it took each.
    held: tuple[int, ...] = ()
    blocks: int = 0
    freed: frozenset[int] = frozenset()
    #: The blocks of the locals in all its frames.
    locals: tuple[int, ...] = ()
    out_of_scope: frozenset[int] = frozenset()
    children: int = 0
    joined: frozenset[int] = frozenset()
    text: str = ""
    #: The last site at which a counter was blurred.
    counter: Site = ()
    #: Why it has no answer, unless it goes on to fail.
    doubt: Unknown | None = None

    def is_like(self, other: "Status") -> bool:
        """Whether they are the same in all that outlasts a loop."""
        return self._lasting == other._lasting and self._invoked is other._invoked

    @property
    def _lasting(self) -> tuple[object, ...]:
        threads = self.children, self.joined
        return self.held, self.updated, self.blocks, self.freed, threads, self.text, self.doubt

    @property
    def _invoked(self) -> Frame | None:
        """The innermost call by a routine of the library, which keeps values where no slot shows them."""
        frame = self.frame
        while frame and frame.caller:
            frame = frame.parent
        return frame

    def visits_where(self, holds: Callable[["Status"], bool]) -> dict[Site, tuple["Point", ...]]:
        return {site: tuple(one for one in some if holds(one.status)) for site, some in self.visits.items()}


class Point(NamedTuple):
    """The instruction at the ``address`` is run from its start, and its first reads get the ``answers``."""

    thread: int
    address: int
    layers: Layers = ()
    status: Status = Status()
    #: How many came before the instruction, and how many the search has been given.
    events: int = 0
    given: int = 0
    #: The instruction's first read, if that is what it waits for.
    read: Action | None = None
    answers: tuple[Hashable, ...] = ()

    @property
    def site(self) -> Site:
        return site_of(self.status, self.address)


class Launch(NamedTuple):
    """Where a new thread begins. Unlike a point, it is the same for each history of its parent."""

    thread: int
    address: int


def paused_at(step: Step) -> Point | None:
    point = step.then.point if isinstance(step.then, Reading | Choosing) else None
    return point if isinstance(point, Point) else None


def site_of(status: Status, address: int) -> Site:
    return (*status.frame.path, address) if status.frame else (address,)
