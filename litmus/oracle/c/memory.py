"""Load, store and update what an lvalue names, whichever object that is."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from litmus.oracle.c.cells import PLAIN, Cells, Orders, Read
from litmus.oracle.c.objects import BYTE, Group, Object, Part, shape
from litmus.oracle.c.pointers import is_compatible, may_access
from litmus.oracle.c.shared import Shared
from litmus.oracle.c.wholes import Wholes
from litmus.oracle.flow import Path
from litmus.oracle.graph import NO_CELL, Access
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ZERO, Node, Op
from litmus.types import Array, CType, Int, Scalar

#: The address and the type of each unit of an access.
_Units = Sequence[tuple[int, CType]]
#: By address, the type of each unit that is written, and its value.
_Given = dict[int, tuple[CType, Node]]


@dataclass(slots=True)
class Place:
    """An lvalue. A bit-field has the ``unit`` and ``shift`` of its ``Member``."""

    address: Node
    type: CType
    unit: Int | None = None
    shift: int = 0
    #: It is what a pointer points to, so there may be no object of its type there.
    indirect: bool = False
    #: Each union that it is named through, with the type of the member.
    unions: tuple[tuple["Place", CType], ...] = ()


def length_slot(array: Object) -> int:
    """The slot that holds the length of a variable-length array."""
    return array.address - 2


class Memory(Cells):
    def __init__(self, shared: Shared, thread: int, path: Path) -> None:
        super().__init__(shared, thread, path)
        self.wholes = Wholes(self.pointers, self.escape, shared.byte_order)
        #: For each shared access, whether it was a plain read.
        self.accesses: list[bool] = []
        self._allocated: dict[Hashable, int] = {}

    def close(self) -> None:
        """Its helpers refer back to it. Without them it is freed at once, which spares the collector."""
        del self.pointers, self.wholes

    def allocate(self, site: Hashable, make: Callable[[], Object]) -> Node:
        """The address of an object that is new each time that the thread comes to the site."""
        self._allocated[site] = self._allocated.get(site, 0) + 1
        key, allocated = (self.thread, site, self._allocated[site]), self.shared.objects.allocated
        if key not in allocated:
            allocated[key] = make()
        return self.values.constant(allocated[key].address)

    def release(self, pointer: Node, from_heap: bool) -> None:
        """End the lifetime of the object that starts there, unless the pointer is null."""
        guards = self.guards
        invalid = guards.truth(pointer)
        for owner in self.pointers.owners(pointer):
            here = guards.equal(pointer, self.values.constant(owner.address))
            if owner.mortal and owner.on_heap == from_heap and guards.both(self.path.guard, here) != NEVER:
                invalid = guards.without(invalid, here)
                self.check_lifetime(owner, here, ends=True)
        self.doubt(invalid, "a pointer is freed that no allocation gave")

    def _sole_target(self, place: Place) -> tuple[Object, int, CType] | None:
        """The object, address and type of the one scalar that most places are known to be."""
        address = self.values.known.get(place.address)
        if address is None or place.unit or place.unions or self.path.guard == NEVER:
            return None
        owner = self.shared.objects.at(address)
        if not owner or not (held := owner.scalar_at(address)) or not is_compatible(place.type, held):
            return None
        if owner.mortal:
            self.check_lifetime(owner, ALWAYS)
        return owner, address, held

    def _targets(self, place: Place) -> Iterator[tuple[Object, Part, Guard]]:
        """Each part that the place may be, with the condition for that."""
        if self.path.guard == NEVER:
            return
        guards, nowhere, last = self.guards, ALWAYS, None
        for owner, part in self.pointers.candidates(place.address):
            fits = part.unit == place.unit if place.unit else may_access(place.type, part)
            if fits and part.address != last and part.in_union == bool(place.unions):
                last = part.address
                here = guards.equal(place.address, self.values.constant(part.address))
                if type(owner.type) is Array and owner.type.variable:
                    here = guards.both(here, self._is_within(owner, owner.type, part))
                if guards.both(self.path.guard, here) != NEVER:
                    nowhere = guards.without(nowhere, here)
                    if owner.mortal:
                        self.check_lifetime(owner, here)
                    yield owner, part, here
        # With no value to go on with, a loop around the access might be unfolded for ever.
        stuck = nowhere == ALWAYS
        self.doubt(nowhere, "an access is out of bounds, or through a null or mistyped pointer", not stuck)
        if stuck:
            self.path.guard = NEVER

    def _is_within(self, array: Object, ctype: Array, part: Part) -> Guard:
        index = self.values.constant((part.address - array.address) // ctype.element.size)
        length = self.path.slots.get(length_slot(array), ZERO)
        return self.guards.truth(self.values.apply(Op.LT, index, length))

    def _units(self, part: Part, place: Place) -> _Units:
        ctype = place.unit or place.type
        if place.unions:
            return [(part.address + at, BYTE) for at in range(ctype.size)]
        if isinstance(ctype, Scalar):
            return ((part.address, ctype),)
        return [(part.address + unit.offset, unit.type) for unit in self.wholes.units(ctype)]

    def _joined(self, units: Sequence[Node], place: Place) -> Node:
        wholes = self.wholes
        return wholes.from_bytes(units, place.type) if place.unions else wholes.join(units, place.type)

    def _given(self, part: Part, place: Place, value: Node) -> _Given:
        if not place.unions and isinstance(place.type, Scalar):
            return {part.address: (place.unit or part.type, value)}
        values = (self.wholes.to_bytes if place.unions else self.wholes.split)(value, place.type)
        return {at: (ctype, each) for (at, ctype), each in zip(self._units(part, place), values, strict=True)}

    def _is_one_cell(self, owner: Object, units: _Units, where: Guard) -> bool:
        """Which an atomic access to shared memory must be."""
        group = owner.groups.get(units[0][0])
        if len(units) == (len(group.units) if group else 1):
            return True
        self.doubt(where, "atomic accesses of different sizes to one object are not supported")
        return False

    def _taken(self, owner: Object, group: Group, read: Read, units: _Units, where: Guard) -> dict[int, Node]:
        """Those of the units that are in the group."""
        held, found = dict(zip(group.units, read.units, strict=True)), {}
        for address, ctype in units:
            if address in held:
                self._touch(owner, address, where, False)
                self.require_set(owner, held[address], where)
                found[address] = self.values.wrap(held[address], *shape(ctype))
        return found

    def _gather(self, owner: Object, units: _Units, where: Guard, orders: Orders, place: Place) -> list[Node]:
        found: dict[int, Node] = {}
        for address, ctype in units:
            if address in found:
                continue
            if group := owner.groups.get(address):
                read = self.peek_group(owner, group)
                found |= self._taken(owner, group, read, units, where)
            else:
                read = self.peek(owner, address, where, ctype)
                found[address] = read.units[0]
            if owner.shared:
                self._depend(self.event(Access.READ, read.cell, where, read.value, orders), place)
        return [found[address] for address, _ in units]

    def _scatter(self, owner: Object, given: _Given, where: Guard, orders: Orders, place: Place) -> None:
        done = None
        for address, (ctype, value) in given.items():
            group = owner.groups.get(address)
            if not group:
                event = self.write(owner, address, ctype, where, value, orders)
                self._depend(event, place, value)
                continue
            self._touch(owner, address, where, True)
            if group is not done:
                done, kept = group, {}
                if not given.keys() >= set(group.units):
                    read = self.peek_group(owner, group)
                    self.event(Access.READ, read.cell, where, read.value, orders)
                    kept = dict(zip(group.units, read.units, strict=True))
                units = [given[at][1] if at in given else kept[at] for at in group.units]
                self._depend(self.write_group(owner, group, where, units, orders), place, *units)

    def inserted(self, unit: Node, ctype: CType, shift: int, value: Node) -> Node:
        """The unit, with this value in one of its bit-fields."""
        values, bits = self.values, shape(ctype)[0]
        kept = values.apply(Op.AND, unit, values.constant(~((1 << bits) - 1 << shift)))
        moved = values.apply(Op.SHL, values.wrap(value, bits, False), values.constant(shift))
        return values.apply(Op.OR, kept, moved)

    def _depend(self, event: int | None, place: Place, *data: Node) -> None:
        if self.dependencies and event is not None:
            self.dependencies.event(event, place.address, data)

    def load(self, place: Place, orders: Orders) -> Node:
        if sole := self._sole_target(place):
            owner, address, _ = sole
            if not owner.shared:
                return self.peek_private(owner, address, ALWAYS, place.type)
            cell, value, units_read = self.peek(owner, address, ALWAYS, place.type)
            self._depend(self.event(Access.READ, cell, ALWAYS, value, orders), place)
            self.accesses.append(not orders)
            return units_read[0]
        result, shared = None, False
        for owner, part, here in self._targets(place):
            units, shared = self._units(part, place), shared or owner.shared
            if orders and owner.shared:
                self._is_one_cell(owner, units, here)
            found = self._gather(owner, units, here, orders, place)
            whole, self.path.guard = self.path.guard, self.guards.both(self.path.guard, here)
            value = self._joined(found, place)
            self.path.guard = whole
            result = value if result is None else self.values.select(self.guards.node(here), value, result)
        if shared:
            self.accesses.append(not orders)
        if result is not None and place.unit:
            moved = self.values.apply(Op.SHR, result, self.values.constant(place.shift))
            return self.values.wrap(moved, *shape(place.type))
        return ZERO if result is None else result

    def store(self, place: Place, value: Node, orders: Orders, condition: Guard = ALWAYS) -> None:
        if sole := self._sole_target(place):
            if self.guards.both(self.path.guard, condition) != NEVER:
                self._depend(self.write(*sole, condition, value, orders), place, value)
                if sole[0].shared:
                    self.accesses.append(False)
            return
        if place.unit:
            old = self.load(Place(place.address, place.unit, place.unit), orders)
            value = self.inserted(old, place.type, place.shift, value)
        shared = False
        for owner, part, here in self._targets(place):
            if self.guards.both(self.path.guard, where := self.guards.both(here, condition)) != NEVER:
                units, shared = self._units(part, place), shared or owner.shared
                if orders and owner.shared:
                    self._is_one_cell(owner, units, where)
                given = self._given(part, place, value)
                self._scatter(owner, given, where, orders, place)
        for union, member in place.unions:
            self._spoil(union, member, condition)
        if shared:
            self.accesses.append(False)

    def _spoil(self, union: Place, member: CType, condition: Guard) -> None:
        """A store to a member leaves the union's other bytes unspecified (C11 6.2.6.1p7)."""
        covered = {unit.offset + at for unit in self.wholes.units(member) for at in range(unit.size)}
        others = [at for at in range(union.type.size) if at not in covered]
        for owner, part, here in self._targets(union) if others else ():
            given: _Given = {part.address + at: (BYTE, self.wholes.unspecified(1)[0]) for at in others}
            self._scatter(owner, given, self.guards.both(here, condition), PLAIN, union)

    def update(
        self,
        place: Place,
        change: Callable[[Node], tuple[Node, Guard]],
        orders: Orders,
        failure: Orders = PLAIN,
    ) -> tuple[Node, Guard]:
        """``change`` gives the new value and whether to write it. Returns the old one and whether it did."""
        guards = self.guards
        result, wrote, shared = None, NEVER, False
        for owner, part, here in self._targets(place):
            units = self._units(part, place)
            read, group = None, owner.groups.get(part.address)
            if not owner.shared or not self._is_one_cell(owner, units, here):
                before = self._gather(owner, units, here, PLAIN, place)
            elif group:
                read = self.peek_group(owner, group)
                before = list(self._taken(owner, group, read, units, here).values())
            else:
                read = self.peek(owner, part.address, here, units[0][1])
                before = list(read.units)
            # What is undefined in the change is so only if the place is this one.
            whole, self.path.guard = self.path.guard, guards.both(self.path.guard, here)
            new, succeeds = change(old := self._joined(before, place))
            self.path.guard, where = whole, guards.both(here, succeeds)
            given = self._given(part, place, new)
            if read:
                shared = True
                either = [(order, guards.both(guard, succeeds)) for order, guard in orders]
                either += [(order, guards.without(guard, succeeds)) for order, guard in failure]
                first = self.event(Access.READ, read.cell, here, read.value, either)
                self._depend(first, place)
                if guards.both(self.path.guard, where) != NEVER:
                    second = self._rewrite(owner, given, before, where, orders)
                    self._depend(second, place, *(value for _, value in given.values()))
                    self._pair(first, second, succeeds)
            elif guards.both(self.path.guard, where) != NEVER:
                self._scatter(owner, given, where, PLAIN, place)
            wrote = succeeds if result is None else guards.choose(here, succeeds, wrote)
            result = old if result is None else self.values.select(guards.node(here), old, result)
        if shared:
            self.accesses.append(False)
        return ZERO if result is None else result, wrote

    def _rewrite(
        self, owner: Object, given: _Given, before: Sequence[Node], where: Guard, orders: Orders
    ) -> int:
        address = min(given)
        if group := owner.groups.get(address):
            self._touch(owner, address, where, True)
            return self.write_group(
                owner, group, where, [value for _, value in given.values()], orders, before
            )
        ctype, value = given[address]
        event = self.write(owner, address, ctype, where, value, orders, before[0])
        assert event is not None
        return event

    def _pair(self, read: int, write: int, succeeds: Guard) -> None:
        graph = self.graph
        graph.tag("RMW", read, succeeds)
        graph.tag("RMW", write)
        graph.relate("rmw", read, write)
        graph.relate("amo", read, write)

    def fence(self, orders: Orders) -> None:
        if self.path.guard != NEVER:
            event = self.event(Access.FENCE, NO_CELL, ALWAYS, ZERO, orders)
            self.repeats.fence(orders)
            self.accesses.append(False)
            if self.dependencies:
                self.dependencies.event(event)
