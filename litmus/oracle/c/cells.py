"""A thread's accesses to the units of an object: events on shared cells, or changes of its own slots."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from litmus.atomics import Order
from litmus.oracle.c.dependencies import Dependencies
from litmus.oracle.c.objects import POINTER_BITS, Group, Object, shape
from litmus.oracle.c.pointers import Pointers
from litmus.oracle.c.repeats import Repeats
from litmus.oracle.c.shared import INDETERMINATE, Shared
from litmus.oracle.flow import Path
from litmus.oracle.graph import NO_CELL, Access
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node
from litmus.types import BOOL, CType, Int, Pointer
from litmus.unknown import Cause, Unknown

#: The order of an access, which may differ from one execution to another. Empty for a plain access.
Orders = Sequence[tuple[Order, Guard]]
PLAIN: Orders = ()
SEQ_CST: Orders = ((Order.SEQ_CST, ALWAYS),)


#: An access whose order among those of other operands may matter. It has an address and a guard, and
#: says whether it writes, and whether to shared memory. A named tuple would take too long to make.
Touch = tuple[int, Guard, bool, bool]
ADDRESS: Final = 0
WRITES: Final = 2
SHARED: Final = 3


class Read(NamedTuple):
    """What the next event is to read: ``value`` in the ``cell``, which means ``units``."""

    cell: int
    value: Node
    units: Sequence[Node]


def unset_slot(variable: Object) -> int:
    """The slot that is 1 while the variable's value is indeterminate."""
    return variable.address - 1


class Cells:
    """One thread's view. ``path`` is where the thread stands, and ``line`` what it is running."""

    def __init__(self, shared: Shared, thread: int, path: Path) -> None:
        self.shared, self.thread, self.path = shared, thread, path
        self.graph, self.values, self.guards = shared.graph, shared.graph.values, shared.graph.guards
        self.dependencies = Dependencies(self.graph) if self.values.keep_dependencies else None
        self.line = 0
        self.pointers = Pointers(self.graph, shared.objects, self.doubt)
        self.repeats = Repeats(self.graph)
        self.touches: list[Touch] = []

    def doubt(self, condition: Guard, what: str, goes_on: bool = True) -> None:
        if condition != NEVER:
            place = f"line {self.line}" if self.line else f"P{self.thread}"
            self.graph.doubt(
                self.guards.both(self.path.guard, condition), Unknown(Cause.UNDEFINED, what, place), goes_on
            )

    def _touch(self, owner: Object, address: int, where: Guard, writes: bool) -> None:
        guard = self.path.guard if where == ALWAYS else self.guards.both(self.path.guard, where)
        self.touches.append((address, guard, writes, owner.shared))

    def check_alive(self, pointer: Node, where: Guard = ALWAYS) -> None:
        if (ended := self.shared.objects.ended) in self.pointers.owners(pointer):
            dangles = self.guards.both(where, self.pointers.into(pointer, (ended,).__contains__))
            self.doubt(dangles, "a pointer is used after its object's lifetime has ended")

    def check_lifetime(self, owner: Object, where: Guard, ends: bool = False) -> None:
        """Any use of a mortal object reads a cell that its end writes, so a use that may come late races."""
        read = self.peek(owner, owner.life, where, BOOL)
        self.event(Access.READ, read.cell, where, read.value, PLAIN)
        ended = self.guards.both(where, self.guards.truth(read.value))
        self.doubt(ended, f"{owner.name} is used after its lifetime has ended")
        if ends:
            self.write(owner, owner.life, BOOL, where, ONE, PLAIN)

    def escape(self, pointer: Node, where: Guard = ALWAYS) -> None:
        """Another thread may come by the pointer, which the next graph takes into account."""
        for owner in self.pointers.owners(pointer):
            if (owner.local or owner.shared) and self.guards.both(
                where, self.pointers.into(pointer, (owner,).__contains__)
            ) != NEVER:
                self.shared.objects.escaping.add(owner)

    def event(self, access: Access, cell: int, where: Guard, value: Node, orders: Orders) -> int:
        guard = self.guards.both(self.path.guard, where)
        event = self.graph.add(access, self.thread, cell, guard, value, ("A" if orders else "NA",), self.line)
        for order, condition in orders:
            self.graph.tag(order.tag, event, condition)
        return event

    def _doubt_unset(self, owner: Object, unset: Guard, where: Guard) -> None:
        self.doubt(self.guards.both(where, unset), f"'{owner.name}' is read while its value is indeterminate")

    def require_set(self, owner: Object, value: Node, where: Guard) -> None:
        if owner.indeterminate:
            self._doubt_unset(owner, self.guards.equal(value, self.values.constant(INDETERMINATE)), where)

    def peek_private(self, owner: Object, address: int, where: Guard, ctype: CType) -> Node:
        self._touch(owner, address, where, False)
        slots = self.path.slots
        value = slots.get(address, ZERO) if owner.local else self.shared.initial_value(owner, address)
        if unset := slots.get(unset_slot(owner)):
            self._doubt_unset(owner, self.guards.truth(unset), where)
        if isinstance(ctype, Int):
            return self.values.wrap(value, ctype.bits, ctype.signed)
        if isinstance(ctype, Pointer):
            self.check_alive(value, where)
        return self.values.wrap(value, *shape(ctype))

    def peek(self, owner: Object, address: int, where: Guard, ctype: CType) -> Read:
        """Of a unit that is a cell by itself, or is not shared."""
        if not owner.shared:
            value = self.peek_private(owner, address, where, ctype)
            return Read(NO_CELL, value, (value,))
        bits, signed = shape(ctype)
        self._touch(owner, address, where, False)
        shared, slots = self.shared, self.path.slots
        cell = shared.cell(owner, address)
        if owner.indeterminate and address != owner.life:
            value = self.values.read(len(self.graph.events), 128, True)
            self.require_set(owner, value, where)
            return Read(cell, value, (self.values.wrap(value, bits, signed),))
        if not shared.usage[address].writers:
            value = self.values.wrap(shared.initial_value(owner, address), bits, signed)
        elif shared.only_writer(address) == self.thread:
            value = self.values.wrap(slots.get(address, ZERO), bits, signed)
        else:
            value = self.values.read(len(self.graph.events), bits, signed)
        return Read(cell, value, (value,))

    def peek_group(self, owner: Object, group: Group) -> Read:
        """Its units are as they were written, and not yet cut to their types."""
        cell = self.shared.cell(owner, group.address)
        value = self.values.read(len(self.graph.events), POINTER_BITS, False)
        return Read(cell, value, self.shared.read_units(cell, value))

    def _check_write(self, owner: Object, ctype: CType, where: Guard, value: Node) -> None:
        guards = self.guards
        if not (owner.shared or owner.local):
            self.doubt(where, f"'{owner.name}' is const, and is written")
        if isinstance(ctype, Pointer) and owner.shared:
            self.escape(value, guards.both(self.path.guard, where))
        elif isinstance(ctype, Int) and ctype.is_bool:
            valid = guards.equal(value, self.values.wrap(value, 1, False))
            self.doubt(guards.without(where, valid), "a bool is given a byte that is neither 0 nor 1")

    def _set(self, slot: int, where: Guard, value: Node) -> None:
        slots = self.path.slots
        if where != ALWAYS:
            condition = self.guards.node(self.guards.given(where, self.path.guard))
            value = self.values.select(condition, value, slots.get(slot, ZERO))
        slots[slot] = value

    def write(
        self,
        owner: Object,
        address: int,
        ctype: CType,
        where: Guard,
        value: Node,
        orders: Orders,
        old: Node | None = None,
    ) -> int | None:
        """To a unit that is a cell by itself, or is not shared. ``old`` is what an update has read."""
        self._check_write(owner, ctype, where, value)
        self._touch(owner, address, where, True)
        own = not owner.shared or self.shared.only_writer(address) == self.thread
        if own:
            self._set(address, where, value)
        if not owner.shared:
            if unset_slot(owner) in self.path.slots and ctype == owner.type:
                self._set(unset_slot(owner), where, ZERO)
            return None
        event = self.event(Access.WRITE, self.shared.cell(owner, address), where, value, orders)
        may_repeat = old is None and self.shared.coherent and (own or not orders)
        same = self.repeats.write(self.path, address, where, value, orders, may_repeat)
        if self._is_seen(address):
            same = same if old is None else self.guards.equal(value, old)
            self.graph.effects.append(self.guards.without(self.graph.events[event].guard, same))
        return event

    def write_group(
        self,
        owner: Object,
        group: Group,
        where: Guard,
        units: Sequence[Node],
        orders: Orders,
        old: Sequence[Node] = (),
    ) -> int:
        guards, cell = self.guards, self.shared.cell(owner, group.address)
        for address, value in zip(group.units, units, strict=True):
            if isinstance(owner.units[address].type, Pointer):
                self.escape(value, guards.both(self.path.guard, where))
        number = self.shared.write_units(cell, units)
        event = self.event(Access.WRITE, cell, where, number, orders)
        self.repeats.write(self.path, group.address, where, number, orders, may_repeat=False)
        same = ALWAYS if old else NEVER
        for before, after in zip(old, units, strict=False):
            same = guards.both(same, guards.equal(before, after))
        # No slot holds the struct, so even a thread that is alone with it changes something.
        self.graph.effects.append(guards.without(self.graph.events[event].guard, same))
        return event

    def _is_seen(self, address: int) -> bool:
        use = self.shared.usage[address]
        return bool(use.writers) and (len(use.users) > 1 or not self.shared.coherent)
