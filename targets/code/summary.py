"""Run a thread's code once, and copy its events into each later graph that has the same code in that thread.

A thread's events follow from its code and from what it was told: how memory is shared, the processor's
features, and the bounds of its loops. No other thread's code plays a part.
"""

from collections.abc import Hashable, Sized
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from litmus.oracle.graph import NO_CELL, NO_THREAD
from litmus.oracle.guards import ALWAYS, Guard
from litmus.oracle.values import ZERO, Node, Op
from targets.code.code import Code
from targets.code.memory import Memory
from targets.code.passes import Pass, Thread
from targets.code.sharing import Knowledge
from targets.code.slots import FIRST_ADDRESS
from targets.code.unwritten import Unwritten
from targets.isa.word import Word


class _Parts(NamedTuple):
    """What one thread added to each list."""

    nodes: slice
    events: slice
    facts: slice
    cuts: slice
    spurious: slice
    uses: slice


def _lengths(unwritten: Unwritten) -> list[int]:
    graph = unwritten.graph
    lists: list[Sized] = [
        graph.values.nodes,
        graph.events,
        graph.facts,
        graph.cuts,
        graph.spurious,
        unwritten.uses,
    ]
    return list(map(len, lists))


class Summaries:
    """For programs that call their threads alike, as all those of compiled tests do."""

    def __init__(self) -> None:
        self._known: dict[Hashable, list[_Summary]] = {}
        #: How many runs of a thread they have saved.
        self.reused = 0

    def run_thread(self, current: Pass, thread: Thread) -> None:
        narrowing, sharing, number = current.cells.narrowing, current.cells.sharing, len(current.memories)
        key = (
            number,
            thread.entry,
            current.unwritten.filling,
            current.cells.dependencies,
            sharing.view_of(number),
        )
        known = [] if narrowing.in_use else self._known.setdefault(key, [])
        for summary in known:
            if summary.fits(current, thread.code):
                summary.add_to(current, thread.code)
                self.reused += 1
                return
        start, strays, before = _lengths(current.unwritten), len(narrowing.strays), sharing.knowledge()
        current.features.asked.clear()
        current.run_thread(thread)
        # The first bytes of another thread's own memory come from that thread's code.
        alone = not (narrowing.in_use or len(narrowing.strays) > strays or sharing.escaped)
        if alone and not current.limit and not current.learned:
            known.append(_Summary(current, start, before))


class _Summary:
    """Of the thread that the pass has just run."""

    def __init__(self, old: Pass, start: list[int], before: Knowledge) -> None:
        self._memory, self._visited, self._unwritten = old.memories[-1], old.visited[-1], old.unwritten
        self._parts = _Parts(*map(slice, start, _lengths(old.unwritten)))
        self._asked, self._loops = dict(old.features.asked), _loops(old, self._memory)
        code, sharing = self._memory.code, old.cells.sharing
        after, self._read = sharing.knowledge(), old.cells.contents.read_by(code)
        #: What was known before and after it, if it added more than its events.
        self._learned = None if before == after._replace(with_events=before.with_events) else (before, after)
        self._has_data = bool(self._read) or any(use.address in code.addresses for use in sharing.uses)

    def fits(self, current: Pass, code: Code) -> bool:
        old = self._memory
        return (
            code.runs_as(old.code, self._visited.keys())
            and (not self._learned or self._learned[0] == current.cells.sharing.knowledge())
            and self._loops == _loops(current, old)
            and not (self._has_data and current.cells.sharing.variables != old.sharing.variables)
            and current.features.answers_alike(self._asked)
        )

    def add_to(self, current: Pass, code: Code) -> None:
        old, graph, parts, cells = self._memory.graph, current.unwritten.graph, self._parts, current.cells
        events = [
            (
                number,
                event,
                NO_CELL if event.cell == NO_CELL else cells.of(self._memory.cells.spans[event.cell]),
            )
            for number, event in enumerate(old.events[parts.events], parts.events.start)
            if event.thread != NO_THREAD
        ]
        numbers = {number: new for new, (number, _, _) in enumerate(events, len(graph.events))}
        copy, shift = (
            _Copy(self._unwritten, current.unwritten, numbers),
            len(graph.events) - parts.events.start,
        )
        # In their order, which is that of the conditions in a guard.
        for node in range(parts.nodes.start, parts.nodes.stop):
            if node not in old.values.known:
                copy.node(node)
        for _, (access, thread, step, _, guard, value, origin), cell in events:
            graph.add(access, thread, cell, copy.guard(guard), copy.node(value), (), origin, step + shift)
        for name, source, target, guard in old.facts[parts.facts]:
            if target is None:
                graph.tag(name, numbers[source], copy.guard(guard))
            else:
                graph.relate(name, numbers[source], numbers[target], copy.guard(guard))
        graph.cuts += [replace(cut, guard=copy.guard(cut.guard)) for cut in old.cuts[parts.cuts]]
        graph.spurious += map(copy.node, old.spurious[parts.spurious])
        current.unwritten.uses += [
            use._replace(guard=copy.guard(use.guard), value=copy.node(use.value))
            for use in self._unwritten.uses[parts.uses]
        ]
        if self._learned:
            cells.sharing.adopt(self._learned[1])
        cells.contents.read.update((code, *each) for each in self._read)
        memory = current.next_memory(code, partial(_left_in, self._memory, copy))
        memory.path.guard = copy.guard(self._memory.path.guard)
        current.add(memory, self._memory.slots, self._visited)


def _loops(current: Pass, memory: Memory) -> dict[Hashable, tuple[int | None, frozenset[int]]]:
    """What the pass says of the loops that a thread ran."""
    return {
        loop: (current.bounds.get(loop), frozenset(current.live.get(loop, ()))) for loop in memory.slots.loops
    }


def _left_in(memory: Memory, copy: "_Copy", slot: int, size: int) -> Word:
    if slot < FIRST_ADDRESS:
        return copy.word(memory.slots.get(memory.path, slot, 8 * size))
    return copy.word(memory.slots.read(memory.path, slot, size))


class _Copy:
    """Gives one thread's values in another graph. ``events`` has the new number of each of its events."""

    def __init__(self, old: Unwritten, new: Unwritten, events: dict[int, int]) -> None:
        self._old, self._new, self._events = old, new, events
        self._nodes: dict[Node, Node] = {}

    def word(self, word: Word) -> Word:
        """Without its dependencies."""
        if word.halves:
            return self.word(word.halves[0]).below(self.word(word.halves[1]))
        return Word(self._new.graph, self.node(word.node), word.bits)

    def guard(self, guard: Guard) -> Guard:
        if guard == ALWAYS:
            return guard
        return self._new.graph.guards.truth(self.node(self._old.graph.guards.node(guard)))

    def node(self, node: Node) -> Node:
        if node not in self._nodes:
            self._nodes[node] = self._make(node)
        return self._nodes[node]

    def _make(self, node: Node) -> Node:
        old, values = self._old.graph.values, self._new.graph.values
        op, a, b, c = old.nodes[node]
        match op:
            case Op.CONSTANT:
                return values.constant(a)
            case Op.READ:
                return values.read(self._events[a], b, bool(c))
            case Op.CHOICE:
                return values.choice()
            case Op.WRAP:
                return values.wrap(self.node(a), b, bool(c))
            case Op.SELECT:
                return values.select(self.node(a), self.node(b), self.node(c))
            case Op.FLOAT:
                return values.floating(c, self.node(a), self.node(b), old.bounds[node])
            case Op.XOR if b == ZERO:
                return self._new.opaque_like(self._old, node, self.node(a))
        return values.apply(op, self.node(a), self.node(b))
