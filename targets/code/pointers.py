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


_NO_IDEA = Guess(frozenset(), False)


class Pointers:
    """``extent`` gives the object around an address, and ``stored`` the addresses that memory may hold."""

    def __init__(
        self, values: Values, extent: Callable[[int], range | None], stored: Collection[int]
    ) -> None:
        self.values, self.extent, self.stored = values, extent, stored
        self._guesses: dict[Node, Guess] = {}

    def guess(self, node: Node) -> Guess:
        if node not in self._guesses:
            found, (low, high) = self._work_out(node), self.values.bounds[node]
            if not found.complete and high - low < _FEW:
                found = Guess(frozenset(range(low, high + 1)), True)
            self._guesses[node] = found if len(found.numbers) <= _MAX_NUMBERS else _NO_IDEA
        return self._guesses[node]

    def _work_out(self, node: Node) -> Guess:
        op, a, b, c = self.values.nodes[node]
        if op is Op.CONSTANT:
            return Guess(frozenset([a]), True)
        if op < Op.WRAP:
            return Guess(frozenset(self.stored), False) if b >= 64 else _NO_IDEA
        if op is Op.WRAP:
            numbers, complete = self.guess(a)
            return Guess(frozenset(wrapped(number, b, bool(c)) for number in numbers), complete)
        if op is Op.SELECT:
            yes, no = self.guess(b), self.guess(c)
            return Guess(yes.numbers | no.numbers, yes.complete and no.complete)
        if op >= Op.EQ:
            return _NO_IDEA
        left, right = self.guess(a), self.guess(b)
        found: set[int] = set()
        small = len(left.numbers) * len(right.numbers) <= 4 * _MAX_NUMBERS
        if small:
            found.update(self._fold(op, x, y) for x in left.numbers for y in right.numbers)
        if op in (Op.ADD, Op.SUB, Op.OR):
            for base, index in ((left, right), (right, left)):
                if not (index.complete and small):
                    for extent in set(map(self.extent, base.numbers)):
                        found.update((extent or ())[:_MAX_NUMBERS])
        return Guess(frozenset(found), small and left.complete and right.complete)

    def _fold(self, op: Op, a: int, b: int) -> int:
        values = self.values
        return values.known[values.apply(op, values.constant(a), values.constant(b))]
