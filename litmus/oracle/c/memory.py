"""Turn a thread's accesses into events on shared cells, or into changes of its own slots."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from litmus.atomics import Order
from litmus.oracle.c.dependencies import Dependencies
from litmus.oracle.c.objects import SPAN_BITS, Object, Objects
from litmus.oracle.c.usage import Usage
from litmus.oracle.flow import Path
from litmus.oracle.graph import NO_CELL, Access, Graph
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ZERO, Node, Op
from litmus.types import CType, Field, Int, Pointer

#: The order of an access, which may differ from one execution to another. Empty for a plain access.
Orders = Sequence[tuple[Order, Guard]]
PLAIN: Orders = ()
SEQ_CST: Orders = ((Order.SEQ_CST, ALWAYS),)


@dataclass(slots=True)
class Place:
    """An lvalue. A bit-field has the ``unit`` and ``shift`` of its ``Member``."""

    address: Node
    type: CType
    unit: Int | None = None
    shift: int = 0


def shape(ctype: CType) -> tuple[int, bool]:
    """The bits and the sign of a scalar."""
    return (ctype.bits, ctype.signed) if isinstance(ctype, Int) else (64, False)


class Shared:
    """The memory that threads share. A cell is made when it is first accessed."""

    def __init__(self, graph: Graph, objects: Objects, initial: dict[int, int], usage: Usage, coherent: bool):
        self.graph, self.objects, self.initial, self.usage = graph, objects, initial, usage
        self.coherent = coherent
        self.addresses: list[int] = []
        self._cells: dict[int, int] = {}

    def initial_value(self, address: int) -> Node:
        return self.graph.values.constant(self.initial.get(address, 0))

    def cell(self, owner: Object, address: int) -> int:
        if address not in self._cells:
            unit, value = owner.units[address], self.initial_value(address)
            self._cells[address] = self.graph.add_cell(owner.name + unit.path, 8 * unit.size, value, ("NA",))
            self.addresses.append(address)
        return self._cells[address]

    def only_writer(self, address: int) -> int | None:
        """The thread that keeps this unit's value in a slot, since no other can change it."""
        writers = self.usage[address].writers
        return next(iter(writers)) if len(writers) == 1 and self.coherent else None

    def forget_after(self, events: int) -> None:
        """Follow the graph back to when it had this many events."""
        while self.graph.cells and self.graph.cells[-1].initial_write >= events:
            self.graph.cells.pop()
            del self._cells[self.addresses.pop()]


class Memory:
    """One thread's view. ``path`` is where the thread stands, and ``line`` what it is running."""

    def __init__(self, shared: Shared, thread: int, path: Path) -> None:
        self.shared, self.thread, self.path = shared, thread, path
        self.graph, self.values, self.guards = shared.graph, shared.graph.values, shared.graph.guards
        self.dependencies = Dependencies(self.graph) if self.values.keep_dependencies else None
        self.line = 0
        #: For finding unsequenced accesses: whether each shared access was a plain read, and the slots used.
        self.accesses: list[bool] = []
        self.slots_read: list[int] = []
        self.slots_written: list[int] = []

    def doubt(self, condition: Guard, what: str, goes_on: bool = True) -> None:
        if condition != NEVER:
            place = f"line {self.line}" if self.line else f"P{self.thread}"
            self.graph.doubt(self.guards.both(self.path.guard, condition), f"{place}: {what}", goes_on)

    def _owners(self, address: Node) -> list[Object]:
        """The objects that a pointer may be into."""
        op, a, b, c = self.values.nodes[address]
        if op is Op.CONSTANT:
            return list(filter(None, [self.shared.objects.at(a)]))
        if op is Op.READ:
            return list(self.shared.objects.shared.values())
        if op is Op.SELECT:
            return self._owners(b) + self._owners(c)
        if op is Op.ADD:
            # The pointer is the operand that can be the larger.
            return self._owners(max(a, b, key=lambda node: self.values.bounds[node][1])) or self._owners(b)
        return self._owners(a) if op in (Op.SUB, Op.WRAP) else []

    def relate(self, operator: str, left: Node, right: Node) -> None:
        """Doubt an operation on two pointers wherever its result rests on how objects are placed."""
        values, guards = self.values, self.guards
        unsure = ALWAYS
        if operator in ("==", "!="):
            if ZERO in (left, right):
                return
            unsure = NEVER
            for pointer in (left, right):
                for owner in self._owners(pointer):
                    end = values.constant(owner.address + owner.type.size)
                    unsure = guards.either(unsure, guards.equal(pointer, end))
        if unsure != NEVER:
            spans = (values.apply(Op.SHR, pointer, values.constant(SPAN_BITS)) for pointer in (left, right))
            apart = guards.without(unsure, guards.equal(*spans))
            self.doubt(apart, f"'{operator}' on pointers into two objects depends on where they lie")

    def _targets(self, place: Place) -> Iterator[tuple[Object, int, Guard]]:
        """Each unit that the place may be, with the condition for that."""
        if self.path.guard == NEVER:
            return
        size = (place.unit.bits + 7) // 8 if place.unit else place.type.size
        is_pointer = isinstance(place.type, Pointer)

        def fits(unit: Field) -> bool:
            return unit.size == size and isinstance(unit.type, Pointer) == is_pointer

        number = self.values.known.get(place.address)
        owner = None if number is None else self.shared.objects.at(number)
        if owner and number in owner.units and fits(owner.units[number]):
            yield owner, number, ALWAYS
            return
        nowhere = ALWAYS
        for owner in {found.address: found for found in self._owners(place.address)}.values():
            for address, unit in owner.units.items():
                if fits(unit):
                    here = self.guards.equal(place.address, self.values.constant(address))
                    if self.guards.both(self.path.guard, here) != NEVER:
                        nowhere = self.guards.without(nowhere, here)
                        yield owner, address, here
        self.doubt(nowhere, "an access is out of bounds, or through a null or mistyped pointer")

    def _event(self, access: Access, cell: int, where: Guard, value: Node, orders: Orders) -> int:
        guard = self.guards.both(self.path.guard, where)
        event = self.graph.add(access, self.thread, cell, guard, value, ("A" if orders else "NA",), self.line)
        for order, condition in orders:
            self.graph.tag(order.tag, event, condition)
        return event

    def _peek(self, owner: Object, address: int, ctype: CType) -> tuple[int, Node]:
        """The cell, and the value that the next event reads there."""
        bits, signed = shape(ctype)
        if not owner.shared:
            self.slots_read.append(address)
            value = (
                self.shared.initial_value(address) if owner.read_only else self.path.slots.get(address, ZERO)
            )
            return NO_CELL, self.values.wrap(value, bits, signed)
        cell = self.shared.cell(owner, address)
        if not self.shared.usage[address].writers:
            return cell, self.values.wrap(self.shared.initial_value(address), bits, signed)
        if self.shared.only_writer(address) == self.thread:
            return cell, self.values.wrap(self.path.slots.get(address, ZERO), bits, signed)
        return cell, self.values.read(len(self.graph.events), bits, signed)

    def _write(
        self, owner: Object, address: int, where: Guard, value: Node, orders: Orders, changes: Guard = ALWAYS
    ) -> int | None:
        if owner.read_only:
            self.doubt(where, f"'{owner.name}' is written, but only locations can be shared")
        if not owner.shared or self.shared.only_writer(address) == self.thread:
            condition = self.guards.node(self.guards.given(where, self.path.guard))
            self.path.slots[address] = self.values.select(
                condition, value, self.path.slots.get(address, ZERO)
            )
        if not owner.shared:
            self.slots_written.append(address)
            return None
        event = self._event(Access.WRITE, self.shared.cell(owner, address), where, value, orders)
        use = self.shared.usage[address]
        if use.writers and (len(use.users) > 1 or not self.shared.coherent):
            self.graph.effects.append(self.guards.both(self.graph.events[event].guard, changes))
        return event

    def _depend(self, event: int | None, place: Place, data: Node | None = None) -> None:
        if self.dependencies and event is not None:
            self.dependencies.event(event, place.address, data)

    def load(self, place: Place, orders: Orders) -> Node:
        result, shared = None, False
        for owner, address, here in self._targets(place):
            cell, value = self._peek(owner, address, place.unit or place.type)
            if owner.shared:
                shared = True
                self._depend(self._event(Access.READ, cell, here, value, orders), place)
            result = value if result is None else self.values.select(self.guards.node(here), value, result)
        if shared:
            self.accesses.append(not orders)
        if result is not None and place.unit:
            moved = self.values.apply(Op.SHR, result, self.values.constant(place.shift))
            return self.values.wrap(moved, *shape(place.type))
        return ZERO if result is None else result

    def store(self, place: Place, value: Node, orders: Orders, condition: Guard = ALWAYS) -> None:
        if place.unit:
            values, bits = self.values, shape(place.type)[0]
            old = self.load(Place(place.address, place.unit, place.unit), orders)
            kept = values.apply(Op.AND, old, values.constant(~((1 << bits) - 1 << place.shift)))
            moved = values.apply(Op.SHL, values.wrap(value, bits, False), values.constant(place.shift))
            value = values.apply(Op.OR, kept, moved)
        event = None
        for owner, address, here in self._targets(place):
            if self.guards.both(self.path.guard, where := self.guards.both(here, condition)) != NEVER:
                event = self._write(owner, address, where, value, orders)
                self._depend(event, place, value)
        if event is not None:
            self.accesses.append(False)

    def update(
        self,
        place: Place,
        change: Callable[[Node], tuple[Node, Guard]],
        orders: Orders,
        failure: Orders = PLAIN,
    ) -> tuple[Node, Guard]:
        """``change`` gives the new value and whether to write it. Returns the old one and whether it did."""
        graph, guards = self.graph, self.guards
        result, wrote, read = None, NEVER, None
        for owner, address, here in self._targets(place):
            cell, old = self._peek(owner, address, place.type)
            new, succeeds = change(old)
            if owner.shared:
                either = [(order, guards.both(guard, succeeds)) for order, guard in orders]
                either += [(order, guards.without(guard, succeeds)) for order, guard in failure]
                read = self._event(Access.READ, cell, here, old, either)
                self._depend(read, place)
            if guards.both(self.path.guard, where := guards.both(here, succeeds)) != NEVER:
                changes = guards.without(ALWAYS, guards.equal(new, old))
                write = self._write(owner, address, where, new, orders, changes)
                self._depend(write, place, new)
                if read is not None and write is not None:
                    graph.tag("RMW", read, succeeds)
                    graph.tag("RMW", write)
                    graph.relate("rmw", read, write)
                    graph.relate("amo", read, write)
            wrote = succeeds if result is None else guards.choose(here, succeeds, wrote)
            result = old if result is None else self.values.select(guards.node(here), old, result)
        if read is not None:
            self.accesses.append(False)
        return ZERO if result is None else result, wrote

    def fence(self, orders: Orders) -> None:
        if self.path.guard != NEVER:
            event = self._event(Access.FENCE, NO_CELL, ALWAYS, ZERO, orders)
            self.accesses.append(False)
            if self.dependencies:
                self.dependencies.event(event)
