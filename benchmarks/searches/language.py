"""A tiny language of accesses, as threads for the stateless search and as a graph for the symbolic one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from litmus.oracle.graph import NO_CELL, Access, Graph
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.stateless.protocol import Action, Choosing, Finished, Idle, Location, Reading, Start, Step
from litmus.oracle.values import ZERO, Node, Op

Tags = tuple[str, ...]
_BITS = 32
#: A value that depends on a register is so many times that, plus a constant.
_SCALE = 32


@dataclass(frozen=True)
class Line:
    """A line's register is its place in the thread, and has the first cell's value, or 0 if it did not run.

    It runs only ``when`` a register is or is not 0. An update writes only if it reads what it ``expects``,
    and a line that ``waits`` is idle otherwise. A load that waits does so while it reads 0.
    """

    kind: Literal["load", "store", "update", "fence"]
    cells: tuple[int, ...] = ()
    tags: Tags = ()
    write_tags: Tags = ()
    success_tags: Tags | None = None  # of an update's read, if it writes
    constant: int = 0
    data: int | None = None
    address: int | None = None
    when: tuple[int, bool] | None = None
    expects: int | None = None
    waits: bool = False
    weak: bool = False
    amo: bool = False
    starts: int | None = None  # a thread, whose first line waits for this store

    @property
    def reads(self) -> bool:
        return self.kind in ("load", "update")


Program = Sequence[Sequence[Line]]


class _Point(NamedTuple):
    """``read`` has the line, the event and the value of each read so far."""

    thread: int
    line: int = 0
    events: int = 0
    control: int = 0
    read: tuple[tuple[int, int, int], ...] = ()
    choosing: bool = False

    def values(self, line: int | None) -> list[int]:
        return [value for at, _, value in self.read if at == line]

    def register(self, line: int | None) -> int:
        return next(iter(self.values(line)), 0)

    def sources(self, line: int | None) -> int:
        return sum(1 << event for at, event, _ in self.read if at == line)


class Interpreter:
    """Each thread's result is all that its lines have read."""

    def __init__(self, program: Program, initial_tags: Tags = ()) -> None:
        self._program, self._initial_tags = program, initial_tags

    def start(self) -> list[_Point]:
        started = {line.starts for lines in self._program for line in lines}
        return [_Point(thread) for thread in range(len(self._program)) if thread not in started]

    def location(self, cell: int) -> Location:
        return Location(f"x{cell}", _BITS, 0, self._initial_tags, observed=True)

    def run(self, at: _Point, value: Hashable) -> Step:
        lines, actions, chosen = self._program[at.thread], list[Action](), None
        if at.choosing:
            at, chosen = at._replace(choosing=False), value
        elif isinstance(value, int):
            at = at._replace(read=(*at.read, (at.line, at.events - 1, value)))
        retags = lines[at.line].success_tags if value is not None else None
        for number in range(at.line, len(lines)):
            line, at = lines[number], at._replace(line=number)
            if line.when:
                at = at._replace(control=at.control | at.sources(line.when[0]))
                if bool(at.register(line.when[0])) != line.when[1]:
                    continue
            edges = (("addr", at.sources(line.address)), ("ctrl", at.control))
            if line.reads and (piece := len(at.values(number))) < len(line.cells):
                pieces = ("si", at.sources(number))
                read = Action(
                    Access.READ, line.cells[piece], 0, line.tags, number, (*edges, pieces), piece > 0
                )
                return Step([*actions, read], Reading(at._replace(events=at.events + 1)), retags)
            passes = (
                at.register(number) != 0
                if line.kind == "load"
                else line.expects in (None, at.register(number))
            )
            if passes and line.weak and chosen is None:
                return Step(actions, Choosing(at._replace(choosing=True)))
            passes, chosen = passes and not chosen, None
            if line.waits and not passes:
                return Step(actions, Idle(at.events - len(line.cells)))
            if line.waits or line.expects is not None:
                at = at._replace(control=at.control | at.sources(number))
            if line.kind == "fence":
                made = [Action(Access.FENCE, NO_CELL, 0, line.tags, number, edges)]
            else:
                made = self._writes(line, at) if passes and line.kind != "load" else []
            actions += made
            at = at._replace(events=at.events + len(made))
        seen = (at.values(n) or [0] * len(line.cells) for n, line in enumerate(lines) if line.reads)
        return Step(actions, Finished(tuple(value for values in seen for value in values)), retags)

    def _writes(self, line: Line, at: _Point) -> list[Action]:
        value = (line.constant + _SCALE * at.register(line.data)) % (1 << _BITS)
        starts = None if line.starts is None else Start(line.starts, _Point(line.starts))
        writes = []
        for piece, cell in enumerate(line.cells):
            edges = [
                ("addr", at.sources(line.address)),
                ("ctrl", at.control),
                ("data", at.sources(line.data)),
            ]
            edges.append(("si", (1 << piece) - 1 << at.events))
            if line.kind == "update":
                read = 1 << at.events - len(line.cells) + piece
                edges += [("rmw", read), ("amo", read if line.amo else 0)]
            writes.append(
                Action(Access.WRITE, cell, value, line.write_tags, at.line, tuple(edges), piece > 0, starts)
            )
        return writes


class Unfolding:
    """The graph's outputs are all that is read, and each cell's last value.

    ``idle`` is 1 if a line waits, and ``hangs`` if besides each such line would wait for ever.
    """

    def __init__(self, program: Program, cells: int, initial_tags: Tags = ()) -> None:
        graph = self.graph = Graph()
        self._idle = self._may_pass = NEVER
        for cell in range(cells):
            graph.add_cell(str(cell), _BITS, ZERO, initial_tags)
        for self._thread, lines in enumerate(program):
            self._reads: dict[int | None, list[int]] = {}
            self._control: list[int] = []
            self._alive = ALWAYS
            for number, line in enumerate(lines):
                self._add_line(number, line)
        graph.outputs += [graph.values.final(cell, _BITS, False) for cell in range(cells)]
        self.idle = graph.guards.node(self._idle)
        self.hangs = graph.guards.node(graph.guards.without(self._idle, self._may_pass))

    def _register(self, line: int | None) -> Node:
        return self.graph.events[self._reads[line][0]].value if line in self._reads else ZERO

    def _add_line(self, number: int, line: Line) -> None:
        graph, guards, values = self.graph, self.graph.guards, self.graph.values
        guard = self._alive
        if line.when:
            self._control += self._reads[line.when[0]]
            is_zero = guards.equal(self._register(line.when[0]), ZERO)
            guard = (guards.without if line.when[1] else guards.both)(guard, is_zero)
        if line.kind == "fence":
            self._add(Access.FENCE, line, guard, line.tags, [NO_CELL])
            return
        passes = guard
        if line.reads:
            self._reads[number] = self._add(
                Access.READ, line, guard, () if line.success_tags else line.tags, line.cells
            )
            graph.outputs += [graph.events[read].value for read in self._reads[number]]
            if line.kind == "load":
                passes = guards.without(guard, guards.equal(self._register(number), ZERO))
            elif line.expects is not None:
                passes = guards.both(
                    guard, guards.equal(self._register(number), values.constant(line.expects))
                )
        matches = passes
        if line.weak:
            passes = guards.without(passes, graph.fails_spuriously())
        for read in self._reads[number] if line.success_tags else ():
            for tag in line.tags:
                graph.tag(tag, read, guards.without(guard, passes))
            for tag in line.success_tags or ():
                graph.tag(tag, read, passes)
        if line.waits:
            stuck = guards.without(guard, matches)
            for cell, read in zip(line.cells, self._reads[number], strict=True):
                is_last = guards.equal(graph.events[read].value, values.final(cell, _BITS, False))
                stuck = guards.both(stuck, is_last)
            self._may_pass = guards.either(
                self._may_pass, guards.without(guards.without(guard, passes), stuck)
            )
            self._idle = guards.either(self._idle, guards.without(guard, passes))
            self._alive = guards.without(self._alive, guards.without(guard, passes))
        if line.waits or line.expects is not None:
            self._control += self._reads[number]
        if line.kind == "load":
            return
        scaled = values.apply(Op.MUL, self._register(line.data), values.constant(_SCALE))
        value = values.wrap(values.apply(Op.ADD, scaled, values.constant(line.constant)), _BITS, False)
        for piece, write in enumerate(
            self._add(Access.WRITE, line, passes, line.write_tags, line.cells, value)
        ):
            self._relate("data", self._reads.get(line.data, ()), write)
            for name in ("rmw", "amo")[: line.reads + line.amo]:
                graph.relate(name, self._reads[number][piece], write)

    def _add(
        self, access: Access, line: Line, guard: Guard, tags: Tags, cells: Sequence[int], value: Node = ZERO
    ) -> list[int]:
        graph, events = self.graph, list[int]()
        step = len(graph.events)
        for cell in cells:
            if access is Access.READ:
                value = graph.values.read(len(graph.events), _BITS, False)
            event = graph.add(access, self._thread, cell, guard, value, tags, step=step)
            self._relate("addr", self._reads.get(line.address, ()), event)
            self._relate("ctrl", self._control, event)
            for earlier in events:
                graph.relate("si", earlier, event)
                graph.relate("si", event, earlier)
            events.append(event)
        return events

    def _relate(self, name: str, sources: Sequence[int], event: int) -> None:
        for source in sources:
            self.graph.relate(name, source, event)
