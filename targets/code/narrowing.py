"""Shared values that decide a size or an address, and so are read as a choice between a few numbers.

The numbers are learned from the executions that read another one, until there is no such execution.
"""

from litmus.cat import Model
from litmus.oracle.graph import Graph
from litmus.oracle.guards import NEVER, Guard
from litmus.oracle.solve import Unfolded
from litmus.oracle.values import ZERO, Node, Op
from litmus.unknown import Cause, Unknown
from targets.isa.word import Word

_MOST = 16
_OTHER = Unknown(Cause.LIMIT, "a size or an address takes too many values")
#: The address and the size of a cell.
Key = tuple[int, int]


class Narrowing:
    """It lasts through all the passes over a program. ``begin`` starts one."""

    graph: Graph

    def __init__(self) -> None:
        #: None for a cell that has too many.
        self._numbers: dict[Key, set[int] | None] = {}
        #: Whether this pass read a cell freely that it should have narrowed.
        self.learned = False
        self._keys: dict[Node, Key] = {}
        self._others: list[tuple[Key, Guard, Node]] = []
        self._strays: list[tuple[Guard, Node]] = []

    def begin(self, graph: Graph) -> None:
        self.graph, self.learned = graph, False
        self._keys, self._others, self._strays = {}, [], []

    def read(self, key: Key, word: Word, guard: Guard) -> Word:
        """What stands for the value of a read that happens where the guard holds."""
        self._keys[word.node] = key
        numbers = self._numbers.get(key)
        if numbers is None:
            return word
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
                self._numbers[key], self.learned = set(), True
            elif op not in (Op.EQ, Op.LT, Op.ULT):
                pending += values.operands(node)[op is Op.SELECT :]

    def stray(self, guard: Guard, address: Node) -> None:
        """Where the guard holds, the address is none of those that were tested for."""
        if guard != NEVER:
            self._strays.append((guard, address))

    def learn(self, model: Model, deadline: float) -> bool:
        """Whether the executions of the last pass call for another. Its graph is used up."""
        graph, guards, select = self.graph, self.graph.guards, self.graph.values.select
        flags = [guards.node(guard) for _, guard, _ in self._others]
        numbers = [select(flag, node, ZERO) for flag, (_, _, node) in zip(flags, self._others, strict=True)]
        strays = [guards.node(guard) for guard, _ in self._strays]
        graph.outputs, anything = [*flags, *numbers, *strays], ZERO
        for flag in (*flags, *strays):
            anything = graph.values.apply(Op.OR, anything, flag)
        if anything == ZERO:
            return False
        rows, _ = Unfolded(graph, model, deadline, (anything,)).explorer.states({anything: True})
        self.learned = False
        for row in rows:
            for (key, _, _), flag, number in zip(self._others, row, row[len(flags) :], strict=False):
                if flag and (known := self._numbers[key]) is not None:
                    known.add(number % 256 ** key[1])
                    self._numbers[key], self.learned = known if len(known) <= _MOST else None, True
        if not self.learned:
            for at, (_, address) in enumerate(self._strays, 2 * len(flags)):
                if any(row[at] for row in rows):
                    self.want(address)
        return self.learned
