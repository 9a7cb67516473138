"""The part of a thread's processor that talks to the search: its events, its choices and how it ends."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from litmus.oracle.graph import NO_CELL, Access
from litmus.oracle.stateless.protocol import Action, Doubt, End, Excluded, Failed, Idle, Start
from litmus.unknown import Cause, Unknown
from targets.code.executor import Executor
from targets.code.unwritten import UNWRITTEN
from targets.isa.base import Unsupported
from targets.isa.cpu import Tags
from targets.isa.word import NO_SOURCES, Sources, Word
from targets.stepping.ends import Fault
from targets.stepping.point import Seen, Status, site_of
from targets.stepping.skipped import Touch
from targets.stepping.value import Value
from targets.stepping.world import World

_MAX_EVENTS = 500
Edges = tuple[tuple[str, int], ...]


class Pause(Exception):
    """The instruction needs an answer: the value of its last event, or one of so many ``choices``."""

    def __init__(self, choices: int = 0) -> None:
        self.choices = choices


class Stop(Exception):
    def __init__(self, end: End) -> None:
        self.end = end


class Request(NamedTuple):
    """What the events of one access have in common. ``step`` is the first that ``po`` does not order."""

    tags: Tags
    address: Sources
    step: int
    #: Whether it is half of an update.
    exclusive: bool = False


def masks_of(sources: Sources) -> tuple[int, int]:
    masks = [0, 0]
    for event, picked, _ in sources:
        masks[picked] |= 1 << event
    return masks[0], masks[1]


def edges_of(name: str, masks: tuple[int, int]) -> Edges:
    return (name, masks[0]), (f"pick-{name}", masks[1])


class Events(Executor):
    status: Status

    def __init__(self, world: World, thread: int) -> None:
        super().__init__(world.code, world.features, world.code.space.threads[thread])
        self.world, self.thread, self.is_alone = world, thread, False
        self._actions: list[Action] = []
        self._answers: Iterator[Hashable] = iter(())
        #: How many events it has made, how many of them before this instruction, and how many the search has.
        self._events = self._events_before = self._given = 0
        #: Those of the read of a compare-exchange, once it has succeeded.
        self._retags: Tags | None = None
        #: The reads after which, in this run, it has done more than wait.
        self.acted_on: list[Seen] = []
        #: Whether it has paused at a branch on a blurred value.
        self.is_guessing = False
        self._step: int | None = None
        #: The rest of the instruction, or of a part that has a condition, does nothing.
        self._skipping = False

    @property
    def origin(self) -> int:
        return self.world.sites.number(site_of(self.status, self.instruction.address))

    def reason(self, detail: str, cause: Cause) -> Unknown:
        code, own = self._code, self.world.own_addresses(site_of(self.status, self.instruction.address))
        line = next((line for at in own for line in code.lines(at)), None)
        place = f"{line.file}:{line.number}" if line else code.describe(own[0]) if own else ""
        return Unknown(cause, detail, place, self.instruction.text)

    def suspect(self, detail: str, cause: Cause = Cause.UNDEFINED) -> None:
        """The thread has no answer, but goes on as it might. So a failure that follows is a real one."""
        if not self.status.doubt and not self._skipping:
            self.status = self.status._replace(doubt=self.reason(detail, cause))

    def stop(self, end: End) -> NoReturn:
        in_doubt = self.status.doubt and not isinstance(end, Failed)
        raise Stop(Doubt(self.status.doubt) if in_doubt and self.status.doubt else end)

    def fail(self, fault: Fault) -> NoReturn:
        self.stop(Failed(fault._replace(doubt=self.status.doubt), self.origin))

    def wait(self) -> NoReturn:
        """The instruction must be tried again, and has changed nothing."""
        self.stop(Idle(self._events_before, self.origin))

    def word(self, number: int, bits: int | None = None) -> Word:
        bits = bits or self._bits
        return Value(number & (1 << bits) - 1, bits)

    def exclude(self) -> NoReturn:
        self.stop(Excluded())

    def number(self, word: Word) -> int:
        """The word decides where the thread goes, or what it accesses."""
        number = word.node
        if word.undefined and word.bits == 1 and self.status.counter:
            self.is_guessing = True
            number = self.choice(2)  # unless it has the answer, it pauses here
            self.is_guessing = False
        elif word.undefined:
            self.suspect(UNWRITTEN, Cause.UNWRITTEN)
        if word.sources and not self._skipping:
            (plain, picked), before = masks_of(word.sources), self.status.control
            if (control := (before[0] | plain, before[1] | picked)) != before:
                self.status = self.status._replace(control=control)
        return number

    def note_effect(self, may_be_undone: bool = False) -> None:
        """The thread has done more than wait. No idle turn does that, unless it also undoes it."""
        self.acted_on += self.status.seen
        if may_be_undone:
            self.status = self.status._replace(seen=())
        else:
            self.world.skipped.note(self.status.touched, None)
            self.status = self.status._replace(seen=(), visits={}, touched=())

    def note_touch(self, cell: int, writes: bool, is_plain: bool) -> None:
        if self.isa.order_tags:
            status, touch = self.status, Touch(self.thread, self.origin, cell, writes, is_plain)
            self.world.skipped.note(status.touched, touch)
            visits = {} if touch in self.world.kept and touch not in status.touched else status.visits
            self.status = status._replace(touched=(*status.touched, touch), visits=visits)

    def choice(self, count: int) -> int:
        answer = 0 if self._skipping else next(self._answers, None)
        if not isinstance(answer, int):
            raise Pause(count)
        return answer

    def either(self) -> Word:
        return Value(self.choice(2), 1)

    def fails_spuriously(self) -> Word:
        if fails := self.choice(2):
            self.status = self.status._replace(spurious_failures=self.status.spurious_failures + 1)
        return Value(fails, 1)

    def _event(
        self,
        access: Access,
        cell: int,
        value: Hashable,
        request: Request,
        edges: Edges = (),
        starts: Start | None = None,
        misuse: Fault | None = None,
    ) -> int:
        event = self._events
        if event >= _MAX_EVENTS:
            detail = f"a thread has over {_MAX_EVENTS} events, as in a loop that does more than wait"
            raise Unsupported(detail, Cause.LIMIT)
        self._events += 1
        if event >= self._given:
            edges += edges_of("addr", masks_of(request.address)) + edges_of("ctrl", self.status.control)
            edges, same_step = tuple(edge for edge in edges if edge[1]), event > request.step
            tags = self._tags_of(request)
            self._actions.append(
                Action(access, cell, value, tags, self.origin, edges, same_step, starts, misuse)
            )
        return event

    def _tags_of(self, request: Request) -> Tags:
        """Events with C's orders also get what else the models of C ask for."""
        if not self.isa.order_tags:
            return request.tags
        return (*request.tags, "RMW") if request.exclusive else request.tags or ("NA",)

    def _together(self, earlier: dict[int, int], request: Request) -> Edges:
        """From the earlier events of one piece. With C's orders, a plain access may tear."""
        is_atomic = request.tags or not self.isa.order_tags
        return (("si", sum(1 << event for event in earlier.values())),) if is_atomic else ()

    def _request(self, tags: Tags, address: Sources = NO_SOURCES, exclusive: bool = False) -> Request:
        return Request(tags, address, self._events if self._step is None else self._step, exclusive)

    def _answer(self) -> Hashable:
        if (answer := next(self._answers, None)) is None:
            raise Pause
        return answer

    def read_cell(self, cell: int, tags: Tags = ()) -> Hashable:
        self._event(Access.READ, cell, 0, self._request(tags))
        return self._answer()

    def write_cell(
        self,
        cell: int,
        value: Hashable,
        tags: Tags = (),
        starts: Start | None = None,
        misuse: Fault | None = None,
    ) -> None:
        self._event(Access.WRITE, cell, value, self._request(tags), (), starts, misuse)
        self.note_effect()

    def fence(self, *tags: str) -> None:
        if not self._skipping and not self.is_alone:
            self._event(Access.FENCE, NO_CELL, 0, self._request(tags))

    @contextmanager
    def unordered(self) -> Iterator[None]:
        self._step = self._events
        try:
            yield
        finally:
            self._step = None
