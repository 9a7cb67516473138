"""Keep the threads' answers as trees, in a table that the engine reads. See ``engine/stateless/host.h``."""

import mmap
import struct
from collections.abc import Hashable, Iterable, Sequence, Set
from enum import IntEnum
from typing import Any, NamedTuple

from litmus.oracle.graph import MAX_EVENTS, NO_CELL, Access
from litmus.oracle.stateless.protocol import (
    MAX_THREADS,
    Action,
    Choosing,
    Doubt,
    End,
    Excluded,
    Failed,
    Finished,
    Idle,
    Location,
    Reading,
    Step,
    Threads,
)
from litmus.unknown import Cause, TooLarge, Unknown

MAX_ACTIONS = 2_000_000
MAX_OPTIONS = 256
_FACT_BYTES = 1 << 27
_NONE = -1
_CONTROL = ("ctrl", "pick-ctrl", "si")
_READ_IN_UPDATE = Doubt(Unknown(Cause.UNSUPPORTED, "shared memory is read between the halves of an update"))
_TOO_LONG = Doubt(Unknown(Cause.LIMIT, f"a thread is over the limit of {MAX_EVENTS} events"))
_TOO_WIDE = Doubt(Unknown(Cause.LIMIT, f"a choice is over the limit of {MAX_OPTIONS} values"))


class _Kind(IntEnum):
    """These follow the kinds of ``Access``."""

    CHOICE = 3
    START = 4
    FINISHED = 5
    IDLE = 6
    EXCLUDED = 7
    FAILED = 8
    DOUBT = 9
    ENDLESS = 10


_ENDS = {
    Finished: _Kind.FINISHED,
    Idle: _Kind.IDLE,
    Excluded: _Kind.EXCLUDED,
    Failed: _Kind.FAILED,
    Doubt: _Kind.DOUBT,
}


class _Row(NamedTuple):
    kind: int
    cell: int = _NONE
    value: int = 0
    number: int = 0
    step: int = 0
    urgency: int = 0
    joined: bool = False
    updates: int = _NONE
    depends: int = _NONE
    starts: int = _NONE
    root: int = _NONE
    observed: bool = False
    facts: int = 0
    facts_end: int = 0
    retags: int = _NONE
    retags_end: int = _NONE
    is_last: bool = False


#: The engine's links between actions come after a row's fields.
_ROW = struct.Struct(f"{len(_Row._fields)}i12x")


class _History(NamedTuple):
    """``read`` is the first piece of the last read, and ``chose`` the events before the last choice but 0."""

    events: int = 0
    step: int = 0
    read: int = _NONE
    chose: int = 0


def _sources(action: Action, name: str) -> int:
    for each, mask in action.edges:
        if each == name:
            return mask
    return 0


def _writes(step: Step) -> list[Action]:
    return [action for action in step.actions if action.access is Access.WRITE]


def _is_futile(step: Step) -> bool:
    return isinstance(step.then, Idle | Excluded) and not _writes(step)


class Answers:
    """``names`` are the tags and relations that the model knows, and ``used`` those that an action has had.

    ``meanings`` has what each row of the table stands for.
    """

    def __init__(self, threads: Threads[Any], names: Set[str]) -> None:
        self._threads, self._names = threads, names
        self.table, self.facts = mmap.mmap(-1, _ROW.size * MAX_ACTIONS), mmap.mmap(-1, _FACT_BYTES)
        self.meanings: list[Action | End | None] = []
        self.used: dict[str, int] = {}
        self.locations: dict[int, Location] = {}
        #: By the row of a write: the number of its read, and the tags that this has after all.
        self.retags: dict[int, tuple[int, tuple[str, ...]]] = {}
        self.steps = 0
        self._values: list[Hashable] = [None]
        self._value_numbers: dict[Hashable, int] = {None: 0}
        self._cells: dict[int, int] = {}
        self._starts: dict[Hashable, int] = {}
        self._points: dict[int, tuple[object, _History]] = {}
        self._options: dict[int, tuple[list[tuple[int, Step]], _History]] = {}
        self._fact_places: dict[tuple[object, ...], tuple[int, int]] = {}
        self.roots = len([self._add_start(point) for point in threads.start()])

    def follow(self, row: int, key: int) -> int:
        """Asks how a thread goes on after it reads or chooses ``key``, and gives the first row of that."""
        if row in self._options:
            options, history = self._options[row]
            option, step = options[key]
            return self._add_step(step, history._replace(chose=history.events) if option else history)
        point, history = self._points[row]
        return self._add_step(self._run(point, self._values[key]), history)

    def step_of(self, row: int) -> int:
        return _Row(*_ROW.unpack_from(self.table, row * _ROW.size)).step

    def _run(self, point: object, value: Hashable) -> Step:
        self.steps += 1
        return self._threads.run(point, value)

    def _choose(self, step: Step) -> tuple[Step, list[tuple[int, Step]]]:
        """Drops the options that only lead back to the choice, and goes on at once if one is left."""
        for _ in range(MAX_EVENTS):
            choice = step.then
            if not isinstance(choice, Choosing):
                return step, []
            if choice.count > MAX_OPTIONS:
                return Step(step.actions, _TOO_WIDE), []
            first, *others = [(option, self._run(choice.point, option)) for option in range(choice.count)]
            options = [first, *(each for each in others if not _is_futile(each[1]))]
            if len(options) > 1:
                return step, options
            step = Step([*step.actions, *first[1].actions], first[1].then, step.retags or first[1].retags)
        return Step((), _TOO_LONG), []

    def _add_step(self, step: Step, history: _History) -> int:
        step, options = self._choose(step)
        updates = [_sources(write, "rmw") for write in _writes(step)]
        waits = isinstance(step.then, Idle) and step.then.since <= history.read
        if (waits and all(updates)) or (isinstance(step.then, Excluded) and not updates):
            step = Step((), step.then)  # the rest of the turn changes nothing
        elif any(reads and reads.bit_length() <= history.read for reads in updates):
            step, options = Step((), _READ_IN_UPDATE), []
        elif history.events + len(step.actions) > MAX_EVENTS:
            step, options = Step((), _TOO_LONG), []
        # Nothing of another thread is to come between the halves of an update.
        halves = [at for at, action in enumerate(step.actions) if _sources(action, "rmw")]
        if any(_sources(write, "rmw") for _, option in options for write in _writes(option)):
            halves.append(len(step.actions))
        urgent = halves[-1] if halves else _NONE
        rows = []
        for at, action in enumerate(step.actions):
            row = self._row_of(action, history, at <= urgent, at > 0)
            if step.retags is not None and row.updates != _NONE:
                start, end = self._add_facts(step.retags, ())
                row = row._replace(retags=start, retags_end=end)
            read = row.number if action.access is Access.READ and not row.urgency else history.read
            history = _History(row.number + 1, row.step, read, history.chose)
            rows.append(row)
        first = len(self.meanings)
        for row, action in zip(rows, step.actions, strict=True):
            number = self._add(row, action)
            if step.retags is not None and row.updates != _NONE:
                self.retags[number] = (row.updates, step.retags)
        if isinstance(step.then, Reading):
            self._points[len(self.meanings) - 1] = (step.then.point, history)
        elif isinstance(step.then, Choosing):
            urgency = urgent == len(step.actions)
            row = _Row(_Kind.CHOICE, value=len(options), number=history.events, urgency=urgency)
            self._options[self._add(row, None)] = (options, history)
        else:
            self._add_end(step.then, history)
        return first

    def _add_end(self, end: End, history: _History) -> None:
        if isinstance(end, Idle) and history.chose > end.since:
            end = Excluded()  # sooner or later it would choose otherwise
        value = end.since if isinstance(end, Idle) else 0
        if isinstance(end, Finished):
            value = self._number(end.result)
        kind = _Kind.ENDLESS if isinstance(end, Idle) and end.since > history.read else _ENDS[type(end)]
        exits = isinstance(end, Finished) and end.exits
        self._add(_Row(kind, value=value, number=history.events, is_last=exits), end)

    def _row_of(self, action: Action, history: _History, in_update: bool, follows: bool) -> _Row:
        pieces, reads = _sources(action, "si"), _sources(action, "rmw")
        urgency = int(in_update or bool(pieces) or action.same_step)
        if follows and action.access is Access.WRITE and (pieces or reads):
            urgency = 2
        operands = max((mask for name, mask in action.edges if name not in _CONTROL), default=0)
        starts = root = _NONE
        if action.starts:
            starts, point = action.starts
            if starts >= MAX_THREADS:
                raise TooLarge(f"the program is over the limit of {MAX_THREADS} threads")
            if point not in self._starts:
                self._starts[point] = self._add_start(point)
            root = self._starts[point]
        return _Row(
            action.access,
            _NONE if action.cell == NO_CELL else self._initial_write(action.cell),
            self._number(action.value),
            history.events,
            history.step + (not action.same_step),
            urgency,
            bool(pieces),
            reads.bit_length() - 1,
            operands.bit_length() - 1,
            starts,
            root,
            False,
            *self._add_facts(action.tags, action.edges),
        )._replace(is_last=action.misuse is not None)

    def _initial_write(self, cell: int) -> int:
        if cell not in self._cells:
            place = self.locations[cell] = self._threads.location(cell)
            facts, end = self._add_facts(place.tags, ())
            value = self._number(place.initial)
            row = _Row(Access.WRITE, value=value, observed=place.observed, facts=facts, facts_end=end)
            self._cells[cell] = self._add(row, Action(Access.WRITE, cell, place.initial, place.tags))
        return self._cells[cell]

    def _add_start(self, point: object) -> int:
        row = self._add(_Row(_Kind.START), None)
        self._points[row] = (point, _History())
        return row

    def _add(self, row: _Row, meaning: Action | End | None) -> int:
        number = len(self.meanings)
        if number == MAX_ACTIONS:
            raise TooLarge(f"the threads' histories are over the limit of {MAX_ACTIONS} events")
        _ROW.pack_into(self.table, number * _ROW.size, *row)
        self.meanings.append(meaning)
        return number

    def _add_facts(self, tags: tuple[str, ...], edges: tuple[tuple[str, int], ...]) -> tuple[int, int]:
        if (tags, edges) not in self._fact_places:
            facts: Iterable[tuple[str, int]] = [*((tag, 0) for tag in tags), *(e for e in edges if e[1])]
            data = b"".join(self._fact(name, mask) for name, mask in facts if name in self._names)
            start = self.facts.tell()
            if start + len(data) > _FACT_BYTES:
                raise TooLarge("the threads' histories have too many dependencies")
            self.facts.write(data)
            self._fact_places[tags, edges] = (start // 4, self.facts.tell() // 4)
        return self._fact_places[tags, edges]

    def _fact(self, name: str, mask: int) -> bytes:
        words: Sequence[int] = [mask >> low & 0xFFFFFFFF for low in range(0, mask.bit_length(), 32)]
        return struct.pack(
            f"{2 + len(words)}I", self.used.setdefault(name, len(self.used)), len(words), *words
        )

    def _number(self, value: Hashable) -> int:
        number = self._value_numbers.setdefault(value, len(self._values))
        if number == len(self._values):
            self._values.append(value)
        return number
