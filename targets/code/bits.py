"""Work out which bits of a value are constant, and which may come from unwritten ones in some execution."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from types import MappingProxyType
from typing import NamedTuple

from litmus.oracle.graph import Graph
from litmus.oracle.values import SELECT, WRAP, ZERO, Node, Op, Values

ALL = (1 << 128) - 1
_FROM_MEMORY = (Op.READ, Op.FINAL)
#: For a leaf and how far it was shifted left: the bits into which it is XORed.
Copies = Mapping[tuple[Node, int], int]


class Bits(NamedTuple):
    """Masks. Copies are kept apart so that they can cancel, as when a word is compared with itself."""

    zeros: int = 0
    ones: int = 0
    #: What depends on unwritten bits in any other way.
    mixed: int = 0
    copies: Copies = MappingProxyType({})

    @property
    def unknown(self) -> int:
        return reduce(or_, self.copies.values(), self.mixed)

    @property
    def low_zeros(self) -> int:
        return self.zeros & ~(self.zeros + 1)


def _copies(*parts: tuple[Copies, int]) -> Copies:
    """The XOR of the parts, each within its mask."""
    found: dict[tuple[Node, int], int] = {}
    for copies, within in parts:
        for key, mask in copies.items():
            found[key] = found.get(key, 0) ^ mask & within
    return found


def _inverted(a: Bits) -> Bits:
    return a._replace(zeros=a.ones, ones=a.zeros)


def _and(a: Bits, b: Bits) -> Bits:
    zeros = a.zeros | b.zeros
    mixed = (a.mixed | b.mixed | a.unknown & ~b.ones | b.unknown & ~a.ones) & ~zeros
    return Bits(zeros, a.ones & b.ones, mixed, _copies((a.copies, b.ones), (b.copies, a.ones)))


def _or(a: Bits, b: Bits) -> Bits:
    return _inverted(_and(_inverted(a), _inverted(b)))


def _xor(a: Bits, b: Bits) -> Bits:
    zeros, ones = a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros
    return Bits(zeros, ones, a.mixed | b.mixed, _copies((a.copies, ALL), (b.copies, ALL)))


def _shifted(a: Bits, left: int) -> Bits:
    """Zeros come in. A negative count shifts right."""

    def moved(mask: int) -> int:
        return (mask << left if left >= 0 else mask >> -left) & ALL

    copies = {(leaf, by + left): moved(mask) for (leaf, by), mask in a.copies.items()}
    return Bits(moved(a.zeros) | ALL ^ moved(ALL), moved(a.ones), moved(a.mixed), copies)


def _wrapped(a: Bits, bits: int, signed: bool) -> Bits:
    low = (1 << bits) - 1 & ALL
    zeros, ones, mixed = ((ALL ^ low) * (mask >> bits - 1 & 1) for mask in (a.zeros, a.ones, a.unknown))
    if not signed:
        zeros, ones, mixed = ALL ^ low, 0, 0
    return Bits(a.zeros & low | zeros, a.ones & low | ones, a.mixed & low | mixed, _copies((a.copies, low)))


def _sum(a: Bits, b: Bits) -> Bits:
    """Or the difference. Where ``b`` ends in zeros, the bits of ``a`` stay and cause no carry."""
    kept = b.low_zeros
    unknown = (a.unknown | b.unknown) & ~kept
    return Bits(mixed=(unknown | -unknown) & ALL | a.mixed & kept, copies=_copies((a.copies, kept)))


def _selected(condition: Bits, a: Bits, b: Bits) -> Bits:
    zeros, ones = a.zeros & b.zeros, a.ones & b.ones
    mixed = ALL ^ (zeros | ones) if condition.unknown else _xor(a, b).unknown
    return Bits(zeros, ones, mixed, _copies((a.copies, ~mixed)))


@dataclass
class Spread:
    """Which nodes are built on one of the ``sources``, but for ``exempt`` ones. Most are not."""

    values: Values
    sources: set[Node] = field(default_factory=set)
    exempt: set[Node] = field(default_factory=set)
    _reached: set[Node] = field(default_factory=set)
    _seen: int = 0

    def reached(self) -> set[Node]:
        reached, nodes, sources = self._reached, self.values.nodes, self.sources
        for node in range(max(self._seen, min(sources)), len(nodes)) if sources else ():
            op, a, b, c = nodes[node]
            built_on = op >= WRAP and (
                a in reached or (op is not WRAP and b in reached) or (op is SELECT and c in reached)
            )
            if node in sources or (built_on and node not in self.exempt):
                reached.add(node)
        self._seen = len(self.values.nodes)
        return reached


class BitAnalysis:
    """``spread`` starts from the unwritten values. ``cells`` says which bits of a cell may hold one."""

    def __init__(self, graph: Graph, spread: Spread, cells: Mapping[int, int]) -> None:
        self._graph, self._cells = graph, dict(cells)
        self.leaves, self._exempt = spread.sources, spread.exempt
        self._found: dict[Node, Bits] = {}
        if cells:
            leaves = (node for node, key in enumerate(graph.values.nodes) if key[0] in _FROM_MEMORY)
            loaded = set(filter(self._loaded, leaves))
            spread = Spread(graph.values, self.leaves | loaded, spread.exempt)
        self.affected = spread.reached()

    def _loaded(self, node: Node) -> int:
        op, a, _, _ = self._graph.values.nodes[node]
        if op is Op.READ and a < len(self._graph.events):
            return self._cells.get(self._graph.events[a].cell, 0)
        return self._cells.get(a, 0) if op is Op.FINAL else 0

    def of(self, node: Node) -> Bits:
        if node not in self._found:
            found, (low, high) = self._work_out(node), self._graph.values.bounds[node]
            if low >= 0:
                found = _wrapped(found, max(1, high.bit_length()), False)
            self._found[node] = found
        return self._found[node]

    def _work_out(self, node: Node) -> Bits:
        values = self._graph.values
        op, a, b, c = values.nodes[node]
        if node in self.leaves:
            return Bits(copies={(node, 0): ALL})
        if node in self._exempt:
            return Bits()
        if op is Op.CONSTANT:
            return Bits(~a & ALL, a & ALL)
        if op < Op.WRAP:
            return Bits(mixed=self._loaded(node))
        if op is Op.WRAP:
            return _wrapped(self.of(a), b, bool(c))
        if op in (Op.AND, Op.OR) and values.nodes[b] == (Op.XOR, a, values.constant(ALL), 0):
            return Bits(ones=ALL) if op is Op.OR else Bits(zeros=ALL)
        left, right = self.of(a), self.of(b)
        if op is Op.SELECT:
            return _selected(left, right, self.of(c))
        if op is Op.OR or (op is Op.ADD and left.zeros | right.zeros == ALL):
            return _or(left, right)
        if op in (Op.AND, Op.XOR):
            return (_and if op is Op.AND else _xor)(left, right)
        if op in (Op.SHL, Op.SHR, Op.USHR) and b in values.known:
            count = values.known[b] & 127
            moved = _shifted(left, count if op is Op.SHL else -count)
            return _wrapped(moved, 128 - count, True) if op is Op.SHR else moved
        unknown = left.unknown | right.unknown
        if op in (Op.ADD, Op.SUB):
            return (
                _sum(right, left) if op is Op.ADD and left.low_zeros > right.low_zeros else _sum(left, right)
            )
        if op is Op.MUL:
            return Bits(mixed=(unknown | -unknown) & ALL)
        if op is Op.EQ:
            unknown = self._differences(a, b)
        return Bits(mixed=ALL if unknown else 0)

    def _differences(self, a: Node, b: Node) -> int:
        """The unwritten bits on which it rests whether two values are equal. Some code subtracts to tell."""
        nodes, within = self._graph.values.nodes, ALL
        op, x, y, _ = nodes[a]
        if op is Op.WRAP:
            within, (op, x, y, _) = (1 << y) - 1, nodes[x]
        if op is Op.SUB and b == ZERO:
            return _xor(self.of(x), self.of(y)).unknown & within
        return _xor(self.of(a), self.of(b)).unknown
