"""Follow every path through a thread's code at once: join paths where they meet, and unfold loops."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from litmus.oracle.graph import Cut, Graph, Why
from litmus.oracle.guards import NEVER, Guard
from litmus.oracle.values import ZERO, Node
from litmus.unknown import Cause, TooLarge, Unknown

#: Where a step sends a path that has finished.
EXIT = 1 << 62
FIRST_BOUND = 2
#: So many take under a second to unfold.
MAX_STEPS = 30_000


@dataclass(slots=True)
class Path:
    """The executions in which ``guard`` holds. ``slots`` is the thread's own storage; one left out is 0."""

    guard: Guard
    slots: dict[int, Node]


#: Runs the code at a position, which may change the path, and says where its parts go next.
Step = Callable[[int, Path], Iterable[tuple[int, Path]]]
#: For a path at the end of a loop's turn: each value that may have changed, with what it was at the start.
Changes = Callable[[Path], list[tuple[Node, Node]]]


class Loop(NamedTuple):
    """``last`` is the last position that jumps back to its head, and ``place`` words it for a user.

    A path that hits the bound goes on ``after`` the loop, if that is given. It is no real execution, but the
    writes that it makes may be just what lets another thread keep this one in the loop.
    """

    last: int
    place: str
    after: int | None = None


@dataclass(slots=True)
class Turn:
    """How things stood when the loop at ``head`` last began a turn. ``effects``, ``facts`` and ``spurious``
    are the lengths that the graph's lists had."""

    head: int
    guard: Guard
    changes: Changes
    effects: int
    facts: int
    spurious: int
    turns: int


class Flow:
    """``bounds`` says how often to unfold each loop, by the ``Cut.loop`` that it reports. A turn that every
    path takes is free, so a counted loop is unfolded in full."""

    def __init__(self, graph: Graph, bounds: Mapping[object, int]) -> None:
        self.graph = graph
        self.guards = graph.guards
        self.bounds = bounds
        #: What a slot holds where paths join, given the condition for the first of them.
        self.select: Callable[[Node, int, int], int] = graph.values.select
        self._steps, self.max_steps = 0, MAX_STEPS

    def split(self, path: Path, condition: Guard) -> tuple[Path, Path]:
        """The part where the condition holds, and the rest. The path itself is used up."""
        yes, no = self.guards.both(path.guard, condition), self.guards.without(path.guard, condition)
        if yes == NEVER:
            return Path(NEVER, {}), path
        if no == NEVER:
            return path, Path(NEVER, {})
        return Path(yes, dict(path.slots)), Path(no, path.slots)

    def join(self, a: Path, b: Path) -> Path:
        """One path for two that exclude each other. Both are used up."""
        if a.guard == NEVER or b.guard == NEVER:
            return b if a.guard == NEVER else a
        guard = self.guards.either(a.guard, b.guard)
        slots = a.slots
        if slots != b.slots:
            in_a = self.guards.node(self.guards.given(a.guard, guard))
            select = self.select
            for slot in sorted(dict(slots.items() ^ b.slots.items())):
                slots[slot] = select(in_a, slots.get(slot, ZERO), b.slots.get(slot, ZERO))
        return Path(guard, slots)

    def run(
        self,
        step: Step,
        start: int,
        path: Path,
        loops: Mapping[int, Loop],
        name: Hashable,
        on_idle: Callable[[Turn, Guard], None] | None = None,
    ) -> Path:
        """Returns the path that reaches ``EXIT``. ``loops`` are by the targets of the backward jumps.
        ``on_idle`` is told of each turn that is dropped because it changed nothing, and of where that is so.

        The lowest position runs first, and a backward jump waits for the rest of its loop. So all paths that
        can meet do, and each path's events are added in program order.
        """
        waiting: dict[tuple[int, int], Path] = {(start, 0): path}
        visits: dict[int, Turn] = {}

        def send(key: tuple[int, int], part: Path) -> None:
            if part.guard != NEVER:
                waiting[key] = self.join(waiting[key], part) if key in waiting else part

        while waiting:
            if len(waiting) == 1:
                (position, back), path = waiting.popitem()
            else:
                position, back = key = min(waiting)
                path = waiting.pop(key)
            if position == EXIT:
                return path
            if back:
                position -= back - 1
            if back or position in loops:
                last, turns = visits.get(position) if back else None, 0
                if last:
                    if (idle := self._drop_idle(path, last)) != NEVER and on_idle:
                        on_idle(last, idle)
                    turns = last.turns + (path.guard != last.guard)
                if path.guard == NEVER:
                    continue
                if turns >= self.bounds.get((name, position), FIRST_BOUND):
                    loop = loops.get(position) or Loop(position, f"{position:#x}")
                    reason = Unknown(Cause.LOOP, f"may run more than the bound of {turns} times", loop.place)
                    self.graph.cuts.append(Cut(Why.BOUND, path.guard, reason, (name, position)))
                    if loop.after is not None:
                        send((loop.after, 0), path)
                    continue
                changes = self.begin_turn((name, position), path)
                lengths = len(self.graph.effects), len(self.graph.facts), len(self.graph.spurious)
                visits[position] = Turn(position, path.guard, changes, *lengths, turns)
            self._steps += 1
            if self._steps > self.max_steps:
                raise TooLarge(f"the test is over the limit of {self.max_steps} unfolded steps")
            for target, part in step(position, path):
                if target > position:
                    send((target, 0), part)
                else:
                    end = max(position, loops[target].last) if target in loops else position
                    send((end, end - target + 1), part)
        return Path(NEVER, {})

    def begin_turn(self, loop: Hashable, path: Path) -> Changes:
        before = dict(path.slots)

        def changes(end: Path) -> list[tuple[Node, Node]]:
            slots = sorted(dict(end.slots.items() ^ before.items()))
            return [(end.slots.get(slot, ZERO), before.get(slot, ZERO)) for slot in slots]

        return changes

    def _drop_idle(self, path: Path, last: Turn) -> Guard:
        idle = self._idle(path, last)
        if idle != NEVER:
            self.graph.cuts.append(Cut(Why.STUTTER, idle))
            path.guard = self.guards.without(path.guard, idle)
        return idle

    def _idle(self, path: Path, last: Turn) -> Guard:
        """Where the turn just ended changed nothing."""
        guards, known = self.guards, self.graph.values.known
        pairs = last.changes(path)
        if any(now != before and now in known and before in known for now, before in pairs):
            return NEVER
        idle = guards.both(path.guard, last.guard)
        for effect in self.graph.effects[last.effects :]:
            idle = guards.without(idle, effect)
        for now, before in pairs:
            if idle != NEVER:
                idle = guards.both(idle, guards.equal(now, before))
        return idle
