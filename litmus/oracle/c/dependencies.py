"""The address, data and control dependencies of C code, for the models that ask for them."""

from collections.abc import Sequence

from litmus.oracle.graph import Graph
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import Node, Op

RELATIONS = frozenset({"addr", "data", "ctrl"})


class Dependencies:
    """One thread's. They are read off the values, which must then be built with ``keep_dependencies``."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._sources: dict[Node, dict[int, Guard]] = {}
        self._control: dict[int, Guard] = {}

    def _add(self, into: dict[int, Guard], node: Node, where: Guard) -> None:
        guards = self.graph.guards
        for read, guard in self._reads_in(node).items():
            into[read] = guards.either(into.get(read, NEVER), guards.both(guard, where))

    def _reads_in(self, node: Node) -> dict[int, Guard]:
        if node not in self._sources:
            values, guards = self.graph.values, self.graph.guards
            op, a, b, c = values.nodes[node]
            found = {a: ALWAYS} if op is Op.READ else {}
            if op is Op.SELECT and values.bounds[node] != (0, 1):
                self._add(found, b, guards.truth(a))
                self._add(found, c, guards.without(ALWAYS, guards.truth(a)))
            else:
                for operand in values.operands(node):
                    self._add(found, operand, ALWAYS)
            self._sources[node] = found
        return self._sources[node]

    def branch(self, condition: Node, guard: Guard) -> None:
        self._add(self._control, condition, guard)

    def event(self, event: int, address: Node | None = None, data: Sequence[Node] = ()) -> None:
        sources: dict[int, Guard] = {}
        for node in data:
            self._add(sources, node, ALWAYS)
        for name, reads in (
            ("ctrl", self._control),
            ("addr", {} if address is None else self._reads_in(address)),
            ("data", sources),
        ):
            for read, guard in reads.items():
                if read < event:
                    self.graph.relate(name, read, event, guard)
