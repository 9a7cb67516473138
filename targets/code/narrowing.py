"""Shared values that decide a size or an address, and so are read as a choice between a few numbers.

The numbers are the constants that are written there, and what executions are seen to read beside those.
"""

from litmus.cat import Model
from litmus.oracle.graph import Access, Graph
from litmus.oracle.guards import NEVER, Guard
from litmus.oracle.solve import Unfolded
from litmus.oracle.values import ZERO, Node, Op
from litmus.unknown import Cause, Unknown
from targets.isa.word import Word

_MOST = 16
_OTHER = Unknown(Cause.TIME, "the values of a size or an address were not all found in time")
#: The address and the size of a cell.
Key = tuple[int, int]


class Narrowing:
    """It lasts through all the passes over a program. ``begin`` starts one."""

    graph: Graph

    def __init__(self) -> None:
        #: None for a cell that has too many.
        self._numbers: dict[Key, set[int] | None] = {}
        self._learned = False
        self._keys: dict[Node, Key] = {}
        self._cells: dict[int, Key] = {}
        self._others: list[tuple[Key, Guard, Node]] = []
        self.strays: list[tuple[Guard, Node]] = []

    @property
    def in_use(self) -> bool:
        return bool(self._numbers)

    def begin(self, graph: Graph) -> None:
        self.graph, self._learned = graph, False
        self._keys, self._cells, self._others, self.strays = {}, {}, [], []

    def read(self, key: Key, word: Word) -> Word:
        """What stands for the value of the read that was just added to the graph."""
        self._keys[word.node] = key
        numbers = self._numbers.get(key)
        if numbers is None:
            return word
        guard = self.graph.events[-1].guard
        self._cells[self.graph.events[-1].cell] = key
        first, *rest = sorted(numbers) or [0]
        narrowed = word.like(first)
        for number in rest:
            narrowed = word.equals(number).choose(word.like(number), narrowed)
        for number in numbers:
            guard = self.graph.guards.without(guard, word.equals(number).truth)
        self._others.append((key, guard, word.node))
        self.graph.doubt(guard, _OTHER)
        return narrowed

    def want(self, node: Node) -> None:
        """From the next pass on, the reads that this value is computed from are narrowed."""
        values, seen, pending = self.graph.values, set(), [node]
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            op = values.nodes[node][0]
            if (key := self._keys.get(node)) and key not in self._numbers:
                self._numbers[key], self._learned = set(), True
            elif op not in (Op.EQ, Op.LT, Op.ULT):
                pending += values.operands(node)[op is Op.SELECT :]

    def stray(self, guard: Guard, address: Node) -> None:
        """Where the guard holds, the address is none of those that were tested for."""
        if guard != NEVER:
            self.strays.append((guard, address))

    def _add(self, key: Key, number: int) -> None:
        known = self._numbers[key]
        if known is not None and (number := number % 256 ** key[1]) not in known:
            known.add(number)
            self._numbers[key], self._learned = known if len(known) <= _MOST else None, True

    def end(self) -> bool:
        """Whether the pass showed something that it did not take into account."""
        known = self.graph.values.known
        for event in self.graph.events if self._cells else ():
            if event.access is Access.WRITE and event.cell in self._cells and event.value in known:
                self._add(self._cells[event.cell], known[event.value])
        return self._learned

    def learn(self, model: Model, deadline: float) -> bool:
        """Whether the executions of the last pass call for another. Its graph is used up."""
        graph, guards, select = self.graph, self.graph.guards, self.graph.values.select
        flags = [guards.node(guard) for _, guard, _ in self._others]
        numbers = [select(flag, node, ZERO) for flag, (_, _, node) in zip(flags, self._others, strict=True)]
        strays = [guards.node(guard) for guard, _ in self.strays]
        graph.outputs, anything = [*flags, *numbers, *strays], ZERO
        for flag in (*flags, *strays):
            anything = graph.values.apply(Op.OR, anything, flag)
        if anything == ZERO:
            return False
        rows, _ = Unfolded(graph, model, deadline, (anything,)).explorer.states({anything: True})
        self._learned = False
        for row in rows:
            for (key, _, _), flag, number in zip(self._others, row, row[len(flags) :], strict=False):
                if flag:
                    self._add(key, number)
        if not self._learned:
            for at, (_, address) in enumerate(self.strays, 2 * len(flags)):
                if any(row[at] for row in rows):
                    self.want(address)
        return self._learned
