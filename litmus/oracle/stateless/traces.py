"""Read an execution that the engine shows."""

import struct
from typing import NamedTuple

from litmus.cat.relations import members
from litmus.oracle.explorer import Execution
from litmus.oracle.graph import NO_CELL, NO_THREAD, Access, Graph
from litmus.oracle.guards import ALWAYS
from litmus.oracle.stateless.answers import Answers
from litmus.oracle.stateless.protocol import Action, End, Finished
from litmus.oracle.stateless.results import Outcome, Trace

ENTRY = struct.Struct("i6h4x")


class _Entry(NamedTuple):
    """As in ``engine/stateless/host.h``."""

    action: int
    thread: int
    before: int
    source: int
    cell: int
    earlier: int
    later: int


class Snapshot(NamedTuple):
    """The engine's entries, and the row of the table that each thread has come to."""

    answers: Answers
    data: bytes
    next_rows: tuple[int, ...]

    def _entries(self) -> list[_Entry]:
        return [_Entry(*fields) for fields in ENTRY.iter_unpack(self.data)]

    def _actions(self, entries: list[_Entry]) -> dict[int, Action]:
        """By entry, in the order of a graph's events."""
        order = sorted(range(len(entries)), key=lambda at: entries[at].thread)
        meanings = ((at, self.answers.meanings[entries[at].action]) for at in order)
        return {at: meaning for at, meaning in meanings if isinstance(meaning, Action)}

    def ends(self) -> dict[int, End]:
        meanings = {
            thread: self.answers.meanings[row] for thread, row in enumerate(self.next_rows) if row >= 0
        }
        return {thread: meaning for thread, meaning in meanings.items() if isinstance(meaning, End)}

    def events(self, *wanted: int) -> tuple[int, ...]:
        """The trace's events for these entries."""
        return tuple(event for event, at in enumerate(self._actions(self._entries())) if at in wanted)

    def outcome(self) -> Outcome:
        entries, ends = self._entries(), self.ends().items()
        actions = self._actions(entries)
        written = (e for at, e in enumerate(entries) if e.thread == NO_THREAD and e.earlier != at)
        last = {actions[entry.earlier].cell: actions[entry.earlier].value for entry in written}
        return Outcome(
            tuple((t, end.result) for t, end in ends if isinstance(end, Finished) and end.result is not None),
            tuple((cell, last[cell]) for cell in sorted(last) if self.answers.locations[cell].observed),
        )

    def trace(self) -> Trace:
        entries, graph = self._entries(), Graph()
        actions = self._actions(entries)
        event_of = {at: event for event, at in enumerate(actions)}
        for entry in entries:
            if entry.action in self.answers.retags:
                number, tags = self.answers.retags[entry.action]
                read = [each for each in actions if entries[each].thread == entry.thread][number]
                actions[read] = actions[read]._replace(tags=tags)
        execution, first_events = Execution({}, {}, {}, ()), dict[int, int]()
        for at, event in event_of.items():
            entry, action = entries[at], actions[at]
            if action.access is Access.READ:
                action = actions[at] = action._replace(value=actions[entry.source].value)
                execution.reads_from[event] = event_of[entry.source]
            execution.values[event] = number = action.value if isinstance(action.value, int) else 0
            value = graph.values.constant(number)
            if entry.thread == NO_THREAD:
                location = self.answers.locations[action.cell]
                graph.add_cell(location.name, location.bits, value, action.tags)
                execution.coherence[event], place, later = 0, 1, entry.later
                while later != at:
                    execution.coherence[event_of[later]], place, later = (
                        place,
                        place + 1,
                        entries[later].later,
                    )
                continue
            cell = NO_CELL if entry.cell == NO_CELL else event_of[entry.cell]
            first = first_events.setdefault(entry.thread, event)
            step = first + self.answers.step_of(entry.action)
            graph.add(action.access, entry.thread, cell, ALWAYS, value, action.tags, action.origin, step)
            for name, mask in action.edges:
                for source in members(mask):
                    graph.relate(name, first + source, event)
                    if name == "si":
                        graph.relate(name, event, first + source)
        return Trace(graph, execution, tuple(actions.values()), self.ends())
