"""Find the stores of a loop that only repeat the thread's last store, so that their turn can be dropped.

Whoever reads such a store can read the earlier one instead, provided that no other thread's store comes
between them and that the earlier one synchronises no more. That holds in two cases:

- Both are atomic with one order, and no other thread writes there.
- Both are plain, and the thread releases nothing between them. Whatever came between them, or raced with the
  second, would then race with the first.
"""

from collections.abc import Sequence

from litmus.atomics import Order
from litmus.oracle.c.objects import PAST
from litmus.oracle.flow import Path
from litmus.oracle.graph import Graph
from litmus.oracle.guards import NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node

_PLAIN = ONE


def _releases(orders: Sequence[tuple[Order, Guard]]) -> bool:
    return any(guard != NEVER and order.includes(Order.RELEASE) for order, guard in orders)


class Repeats:
    """One thread's. The last store to an address is in two slots: its kind, which is 0 if it is not known, at
    ``-address``, and its value at ``-address - PAST``."""

    def __init__(self, graph: Graph) -> None:
        self.values, self.guards = graph.values, graph.guards
        #: Stores outside loops are not kept, since they would make every join of paths slower.
        self.in_loop = False
        self._kept: set[int] = set()
        self._fenced = False

    def fence(self, orders: Sequence[tuple[Order, Guard]]) -> None:
        self._fenced |= _releases(orders)

    def _set(self, path: Path, slot: int, where: Guard, value: Node) -> None:
        condition = self.guards.node(self.guards.given(where, path.guard))
        path.slots[slot] = self.values.select(condition, value, path.slots.get(slot, ZERO))

    def write(
        self,
        path: Path,
        address: int,
        where: Guard,
        value: Node,
        orders: Sequence[tuple[Order, Guard]],
        may_repeat: bool,
    ) -> Guard:
        """Takes note of a write. Returns the condition for it to be a repeat."""
        guards, slots = self.guards, path.slots
        if self._kept and orders and (self._fenced or _releases(orders)):
            for other in sorted(self._kept):
                if (plain := guards.equal(slots.get(-other, ZERO), _PLAIN)) != NEVER:
                    self._set(path, -other, guards.both(where, plain), ZERO)
        if not (self.in_loop and may_repeat):
            if -address in slots:
                self._set(path, -address, where, ZERO)
            return NEVER
        kind = _PLAIN
        for order, condition in orders:
            kind = self.values.select(guards.node(condition), self.values.constant(2 + order), kind)
        repeats = guards.equal(slots.get(-address, ZERO), kind)
        if repeats != NEVER:
            repeats = guards.both(repeats, guards.equal(slots.get(-address - PAST, ZERO), value))
        self._kept.add(address)
        self._set(path, -address, where, kind)
        self._set(path, -address - PAST, where, value)
        return repeats
