"""List the addresses that a symbolic pointer is likely to be.

The list may be short of some and have too many. Whoever uses it tests for each address, and has no answer for
an execution that matches none.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from litmus.oracle.values import Node, Op, Values, wrapped

_MAX_NUMBERS = 1024
#: A value with at most this many possibilities has them all listed.
_FEW = 64


class Guess(NamedTuple):
    numbers: frozenset[int]
    complete: bool
    #: Whether it is an address plus an index that is not known.
    indexed: bool = False


_NO_IDEA = Guess(frozenset(), False)


class Pointers:
    """``extent`` gives the object around an address, and ``stored`` the addresses that memory may hold.

    ``bits`` is the width of a pointer.
    """

    def __init__(
        self, values: Values, extent: Callable[[int], range | None], stored: Collection[int], bits: int
    ) -> None:
        self.values, self.extent, self.stored, self.bits = values, extent, stored, bits
        self._guesses: dict[Node, Guess] = {}
        self._origins: dict[Node, int] = {}
        self._loaded: dict[Node, bool] = {}

    def guess(self, node: Node) -> Guess:
        if node not in self._guesses:
            found, (low, high) = self._work_out(node), self.values.bounds[node]
            if not found.complete and high - low < _FEW:
                found = Guess(frozenset(range(low, high + 1)), True)
            self._guesses[node] = found if len(found.numbers) <= _MAX_NUMBERS else _NO_IDEA
        return self._guesses[node]

    def is_loaded(self, node: Node) -> bool:
        """Whether its guess may rest on the ``stored`` addresses."""
        if node not in self._loaded:
            op, _, bits, _ = self.values.nodes[node]
            if op < Op.WRAP:
                self._loaded[node] = op is not Op.CONSTANT and bits >= self.bits
            else:
                operands = self.values.operands(node)[op is Op.SELECT :]
                self._loaded[node] = op < Op.EQ and any(map(self.is_loaded, operands))
        return self._loaded[node]

    def _work_out(self, node: Node) -> Guess:
        op, a, b, c = self.values.nodes[node]
        if op is Op.CONSTANT:
            return Guess(frozenset([a]), True)
        if op < Op.WRAP:
            return Guess(frozenset(self.stored), False) if b >= self.bits else _NO_IDEA
        if op is Op.WRAP:
            whole = self.guess(a)
            return whole._replace(numbers=frozenset(wrapped(number, b, bool(c)) for number in whole.numbers))
        if op is Op.SELECT:
            yes, no = self.guess(b), self.guess(c)
            return Guess(yes.numbers | no.numbers, yes.complete and no.complete, yes.indexed or no.indexed)
        if op >= Op.EQ:
            return _NO_IDEA
        left, right = self.guess(a), self.guess(b)
        found: set[int] = set()
        small = len(left.numbers) * len(right.numbers) <= 4 * _MAX_NUMBERS
        if small:
            found.update(self._fold(op, x, y) for x in left.numbers for y in right.numbers)
        extents: set[range | None] = set()
        if op in (Op.ADD, Op.SUB, Op.OR):
            for base, index in ((left, right), (right, left)):
                if not (index.complete and small):
                    extents.update(map(self.extent, base.numbers))
            # A compiler may add the parts of an offset in any order, so the base alone can be far off.
            if any(extents) or left.indexed or right.indexed:
                extents.update(self.extent(self._origin(part)) for part in (node, a, b))
        for extent in filter(None, extents):
            found.update(extent[:_MAX_NUMBERS])
        return Guess(frozenset(found), small and left.complete and right.complete, any(extents))

    def _origin(self, node: Node) -> int:
        """Its value if every read gives 0."""
        if node not in self._origins:
            op, a, b, c = self.values.nodes[node]
            if op < Op.WRAP or op is Op.FLOAT:
                number = a if op is Op.CONSTANT else 0
            elif op is Op.WRAP:
                number = wrapped(self._origin(a), b, bool(c))
            elif op is Op.SELECT:
                number = self._origin(b if self._origin(a) else c)
            else:
                number = self._fold(op, self._origin(a), self._origin(b))
            self._origins[node] = number
        return self._origins[node]

    def _fold(self, op: Op, a: int, b: int) -> int:
        values = self.values
        return values.known[values.apply(op, values.constant(a), values.constant(b))]
