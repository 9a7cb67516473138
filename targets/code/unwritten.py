"""Values that nothing wrote, and the executions in which they matter.

Such a value is a leaf that no folding sees into, and that the engine takes as one fixed pattern. So every
state that is found is a real one. An execution has no answer if another pattern might change a branch, an
address or the final state. Moving, saving and masking such bits changes none of them.

A compare-exchange must branch on padding. Such code is also explored under each ``Filling``, and then only
a use of the bits as data or as an address has no answer.
"""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import partial, reduce
from typing import NamedTuple

from litmus.oracle.graph import Access, Event, Graph
from litmus.oracle.guards import NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node, Op
from targets.code.bits import ALL, BitAnalysis, Spread
from targets.code.values import FoldedChoices, MachineValues
from targets.isa.word import Word

UNWRITTEN = "the code may use a value that nothing wrote"
#: Odd, negative at every width, and no address.
PATTERN = int.from_bytes(b"\xa5" * 16, "little")

#: Through how many writes in a row unwritten bits are followed exactly.
_COPIES = 3


class Filling(Enum):
    """Each lets comparisons of unwritten bytes come out otherwise than the one pattern does."""

    ZEROS = auto()
    UNLIKE = auto()  # those at different addresses differ

    def number(self, address: int) -> int:
        """Of the 16 bytes from there on."""
        if self is Filling.UNLIKE:
            return int.from_bytes(bytes(at % 251 + 1 for at in range(address, address + 16)), "little")
        return 0


class Use(NamedTuple):
    guard: Guard
    value: Node
    #: A thread and the address of its instruction, or a variable of the state.
    place: tuple[int, int] | str


class Unwritten:
    """It makes the ``graph`` that its values are part of. With ``narrowed``, some reads give a choice.

    Only if it ``traces`` can it tell what becomes of any other value: see ``reach``.
    """

    def __init__(self, filling: Filling | None = None, narrowed: bool = False, traces: bool = False) -> None:
        self._values, self.filling = FoldedChoices() if narrowed else MachineValues(), filling
        self.graph = Graph(self._values)
        self._leaves: dict[object, Node] = {}
        self._keys: dict[Node, object] = {}
        self.uses: list[Use] = []
        self._spread = Spread(self._values)
        self._traces = traces
        self._frozen: set[Node] = set()

    def word(self, key: object, bits: int, mark: int = 0, address: int = 0) -> Word:
        """The same key gives the same value. A small ``mark`` sets it apart from those with another."""
        if key not in self._leaves:
            number = self.filling.number(address or mark) if self.filling else PATTERN ^ mark % 64 << 1
            self._add_leaf(key, self._values.constant(number))
        return Word(self.graph, self._leaves[key], bits)

    def _add_leaf(self, key: object, pattern: Node) -> None:
        self._leaves[key] = leaf = self._values.opaque(pattern)
        self._keys[leaf] = key
        self._spread.sources.add(leaf)

    def opaque_like(self, other: "Unwritten", node: Node, operand: Node) -> Node:
        """Of the operand, what that opaque node of the other graph is of its own."""
        if node not in other._keys:
            return self.exempt(operand) if node in other._spread.exempt else self._values.opaque(operand)
        if (key := other._keys[node]) not in self._leaves:
            self._add_leaf(key, operand)
        return self._leaves[key]

    def exempt(self, node: Node) -> Node:
        """The value, for a comparison that is the explorer's own and so no use of it."""
        if node not in self._spread.reached():
            return node
        self._spread.exempt.add(copy := self._values.opaque(node))
        return copy

    def use(self, guard: Guard, word: Word, place: tuple[int, int] | str) -> None:
        """Where the guard holds, every bit of the word matters."""
        if word.known is None:
            self.uses.append(Use(guard, word.unsigned, place))

    def frozen(self, word: Word) -> Word:
        if not self._traces or word.known is not None:
            return word
        self._frozen.add(copy := self._values.opaque(word.unsigned))
        return Word(self.graph, copy, word.bits, word.sources)

    def reach(self, value: Node) -> tuple[Guard, Guard]:
        """Where the value is used, and where it is used or stored, perhaps after it was frozen."""
        graph, uses = self.graph, [(use.guard, use.value) for use in self.uses]
        writes = [(event.guard, event.value) for event in graph.events if event.access is Access.WRITE]

        def where(places: list[tuple[Guard, Node]], exempt: set[Node]) -> Guard:
            shadows = _Shadows(
                graph, BitAnalysis(graph, Spread(self._values, {value}, exempt), {}), {}, False
            )
            return reduce(graph.guards.either, (shadows.where(*place) for place in places), NEVER)

        return where(uses, self._frozen), where(uses + writes, set())

    def doubts(self) -> list[tuple[Guard, tuple[int, int] | str]]:
        """Where each use may depend on an unwritten bit. Call it once the graph is complete."""
        if (
            not (self.uses and self._leaves) or self.filling is Filling.ZEROS
        ):  # which real zeros cannot be told from
            return []
        graph = self.graph
        writes, reached = (
            [event for event in graph.events if event.access is Access.WRITE],
            self._spread.reached(),
        )
        if reached.isdisjoint([write.value for write in writes] + [use.value for use in self.uses]):
            return []
        shadows = _Shadows(graph, BitAnalysis(graph, self._spread, {}), {}, bool(self.filling))
        if cells := {event.cell: 0 for event in writes if shadows.where(event.guard, event.value) != NEVER}:
            # Unwritten bits may be stored, as padding is. They matter only if they are loaded and used.
            before, bits = None, shadows.bits
            while before != cells:
                before = dict(cells)
                for event in writes:
                    cells[event.cell] = cells.get(event.cell, 0) | bits.of(event.value).unknown
                bits = BitAnalysis(graph, self._spread, cells)
            shadows = _through_memory(
                partial(_Shadows, graph, bits, decided=bool(self.filling)),
                [event for event in writes if cells[event.cell]],
            )
        found = ((shadows.where(use.guard, use.value), use.place) for use in self.uses)
        return [(guard, place) for guard, place in found if guard != NEVER]


def _through_memory(
    shadows_with: Callable[[Mapping[Event, Node]], "_Shadows"], writes: list[Event]
) -> "_Shadows":
    """In an execution that copies such bits further, each write has all that it could have in any."""
    stored: dict[Event, Node] = {}
    for _ in range(_COPIES):
        before, shadows = stored, shadows_with(stored)
        stored = {write: shadows.written(write) for write in writes}
        if stored == before:
            return shadows
    values, bits, further = shadows.values, shadows.bits, ZERO
    for write in writes:
        further = values.apply(Op.OR, further, values.apply(Op.XOR, stored[write], before[write]))
    settled = values.apply(Op.EQ, further, ZERO)
    most = {write: values.constant(bits.of(write.value).unknown) for write in writes}
    return shadows_with({write: values.select(settled, stored[write], most[write]) for write in writes})


class _Shadows:
    """A value's shadow is a value too: in each execution, the bits of it that unwritten ones may change.

    ``stored`` has the shadows of the writes. A read has that of each write of its cell whose value it has.
    With ``decided``, no condition has a shadow.
    """

    def __init__(self, graph: Graph, bits: BitAnalysis, stored: Mapping[Event, Node], decided: bool) -> None:
        assert isinstance(graph.values, MachineValues)
        self.bits, self._graph, self.values, self._guards = bits, graph, graph.values, graph.guards
        self._stored, self._all = stored, graph.values.constant(ALL)
        self._decided = decided
        self._found: dict[Node, Node] = {}

    def written(self, write: Event) -> Node:
        return self.values.select(self._guards.node(write.guard), self._of(write.value), ZERO)

    def where(self, guard: Guard, node: Node) -> Guard:
        return self._guards.both(guard, self._guards.truth(self._nonzero(self._of(node))))

    def _of(self, node: Node) -> Node:
        if node not in self.bits.affected or (self._decided and self.values.bounds[node] == (0, 1)):
            return ZERO
        if node not in self._found:
            most = self.values.constant(self.bits.of(node).unknown)
            self._found[node] = most and self.values.apply(Op.AND, self._work_out(node), most)
        return self._found[node]

    def _any(self, *nodes: Node) -> Node:
        return reduce(lambda a, b: self.values.apply(Op.OR, a, b), nodes)

    def _if(self, node: Node, yes: Node, no: Node = ZERO) -> Node:
        return self.values.select(self._nonzero(node), yes, no)

    def _nonzero(self, node: Node) -> Node:
        """What went through memory never cancels out in a diagram, and would only make that huge."""
        if self._stored and node not in self.values.known:
            return self.values.apply(Op.ULT, ZERO, self.values.opaque(node, shared=True))
        return self._guards.node(self._guards.truth(node))

    def _work_out(self, node: Node) -> Node:
        values, apply = self.values, self.values.apply
        op, a, b, c = values.nodes[node]
        if node in self.bits.leaves:
            return self._all
        if op in (Op.READ, Op.FINAL):
            cell = self._graph.events[a].cell if op is Op.READ else a
            stored = [each for each in self._stored.items() if each[0].cell == cell and each[1] != ZERO]
            return self._any(ZERO, *(self._if(apply(Op.EQ, node, by.value), mask) for by, mask in stored))
        if op is Op.WRAP:
            return values.wrap(self._of(a), b, bool(c))
        left, right = self._of(a), self._of(b)
        if op is Op.SELECT:
            taken = values.select(a, right, self._of(c))
            if left == ZERO:
                return taken
            return self._if(left, self._any(right, self._of(c), apply(Op.XOR, b, c)), taken)
        either = self._any(left, right)
        if op in (Op.AND, Op.OR):
            if op is Op.OR:
                a, b = apply(Op.XOR, a, self._all), apply(Op.XOR, b, self._all)
            return self._any(apply(Op.AND, left, self._any(right, b)), apply(Op.AND, right, a))
        if op is Op.XOR:
            return either
        if op in (Op.ADD, Op.SUB, Op.MUL):  # a carry goes upward only
            kept = 0 if op is Op.MUL else self.bits.of(b).low_zeros
            kept |= self.bits.of(a).low_zeros if op is Op.ADD else 0
            return self._any(either, apply(Op.SUB, ZERO, apply(Op.AND, either, values.constant(~kept))))
        if op in (Op.SHL, Op.SHR, Op.USHR):
            return self._if(right, self._all, apply(op, left, b))
        if op is Op.EQ:
            differing = apply(Op.AND, apply(Op.XOR, a, b), apply(Op.XOR, either, self._all))
            return self._if(either, self._if(differing, ZERO, ONE))
        if op is Op.LT and b == ZERO:
            return apply(Op.LT, left, ZERO)
        return self._if(either, self._all)
