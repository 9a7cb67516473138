"""Ask the engine about the executions of a graph."""

import ctypes
import time
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from litmus.cat.terms import Model
from litmus.oracle.bytecode import Requirement, axioms, compile_model, fact_names
from litmus.oracle.engine import Answer, library
from litmus.oracle.graph import Access, Graph
from litmus.oracle.values import CONSTANT, ONE, SELECT, WRAP, Node
from litmus.unknown import Cause, Undecided, Unknown

MAX_STATES = 200_000
_THIN_AIR = Unknown(Cause.THIN_AIR, "a value may come out of thin air, through a cycle of data dependencies")
_GAVE_UP = {
    1: Unknown(Cause.TIME, "the search ran out of time"),
    2: Unknown(Cause.LIMIT, "the search ran out of memory"),
    3: Unknown(Cause.LIMIT, f"there are more than {MAX_STATES} states"),
}
_T = TypeVar("_T")


class Laws(NamedTuple):
    """What a model implies, and the search may so take for granted."""

    coherent: bool = False
    atomic: bool = False


@dataclass(frozen=True)
class Execution:
    """Events are a graph's, by index."""

    values: dict[int, int]  # of the events that happen
    reads_from: dict[int, int]
    coherence: dict[int, int]  # each write's place among those of its cell
    outputs: tuple[int, ...]


def _numbers(address: int | None, count: int) -> list[int]:
    halves = memoryview(ctypes.string_at(address or 0, 16 * count))
    lows, highs = halves.cast("Q")[::2].tolist(), halves.cast("q")[1::2].tolist()
    return [high << 64 | low for low, high in zip(lows, highs, strict=True)] if any(highs) else lows


class Explorer:
    """``conditions`` are the nodes, each 0 or 1, that questions may assume a value for. ``deadline`` is in
    ``time.thread_time``, so that a busy machine does not change an answer."""

    def __init__(
        self, graph: Graph, model: Model, laws: Laws, deadline: float, conditions: Sequence[Node] = ()
    ) -> None:
        self.graph, self.model, self.deadline = graph, model, deadline
        node_of, names = graph.guards.node, fact_names(model)
        guards = [node_of(event.guard) for event in graph.events]
        facts = [
            (names[name], source, -1 if target is None else target, node_of(guard))
            for name, source, target, guard in graph.facts
            if name in names
        ]
        if "si" in names:
            facts += [(names["si"], event, event, ONE) for event in range(len(guards))]
        facts.sort()
        values = [event.value for event in graph.events]
        nodes = self._number_nodes({*guards, *values, *graph.outputs, *conditions, *(f[3] for f in facts)})
        index = self._index
        words = [len(guards), len(index), len(graph.cells), len(facts), len(graph.outputs), *laws]
        for event, guard in zip(graph.events, guards, strict=True):
            words += (event.access, event.thread, event.step, event.cell, index[guard], index[event.value])
        words += nodes
        for name, source, target, guard in facts:
            words += (name, source, target, index[guard])
        words += [index[output] for output in graph.outputs]
        self._words = array("i", words)

    def _number_nodes(self, needed: set[Node]) -> list[int]:
        """Renumbers the nodes that matter, and returns them as the engine reads them."""
        values = self.graph.values
        pending = list(needed)
        while pending:
            for operand in values.operands(pending.pop()):
                if operand not in needed:
                    needed.add(operand)
                    pending.append(operand)
        index = self._index = {node: number for number, node in enumerate(sorted(needed))}
        words: list[int] = []
        constants: list[bytes] = []
        for node in index:
            op, a, b, c = values.nodes[node]
            if op is CONSTANT:
                words += (op, len(constants), 0, 0)
                constants.append(a.to_bytes(16, "little", signed=True))
            elif op < WRAP:
                words += (op, a, b, c)
            elif op is WRAP:
                words += (op, index[a], b, c)
            else:
                words += (op, index[a], index[b], index[c] if op is SELECT else c)
        self._constants = b"".join(constants)
        return words

    def _search(
        self,
        assumed: Mapping[Node, bool],
        requirements: tuple[Requirement, ...],
        max_states: int,
        read: Callable[[Answer], _T],
    ) -> tuple[_T, Unknown | None]:
        started = time.thread_time()
        engine, answer = library(), Answer()
        self.deadline += time.thread_time() - started
        code = compile_model(self.model, requirements)
        pairs = array("i", [word for node, truth in assumed.items() for word in (self._index[node], truth)])
        engine.search(
            self._words.buffer_info()[0],
            self._constants,
            code.buffer_info()[0],
            pairs.buffer_info()[0],
            len(assumed),
            max_states,
            self.deadline - time.thread_time(),
            ctypes.byref(answer),
        )
        try:
            return read(answer), _GAVE_UP.get(answer.outcome, _THIN_AIR if answer.thin_air else None)
        finally:
            engine.release(ctypes.byref(answer))

    def states(self, assumed: Mapping[Node, bool]) -> tuple[list[tuple[int, ...]], Unknown | None]:
        """The outputs of the allowed executions, and the reason if there may be more."""
        width = len(self.graph.outputs)

        def read(answer: Answer) -> list[tuple[int, ...]]:
            numbers = _numbers(answer.rows, answer.found * width)
            return [tuple(numbers[row * width : (row + 1) * width]) for row in range(answer.found)]

        return self._search(assumed, axioms(self.model), MAX_STATES, read)

    def find(
        self, assumed: Mapping[Node, bool], requirements: tuple[Requirement, ...] | None = None
    ) -> Execution | None:
        """An execution that meets the requirements, which are the model's axioms unless given."""
        wanted = axioms(self.model) if requirements is None else requirements
        execution, doubt = self._search(assumed, wanted, 0, self._execution)
        if execution is None and doubt:
            raise Undecided(doubt)
        return execution

    def _execution(self, answer: Answer) -> Execution | None:
        if not answer.found:
            return None
        events = self.graph.events
        numbers = _numbers(answer.rows, len(events) + len(self.graph.outputs))
        sources = {e: source for e, source in enumerate(answer.sources[: len(events)]) if source != -2}
        return Execution(
            {e: numbers[e] for e in sources},
            {e: write for e, write in sources.items() if events[e].access is Access.READ},
            {e: place for e, place in sources.items() if events[e].access is Access.WRITE},
            tuple(numbers[len(events) :]),
        )
