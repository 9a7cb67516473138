"""What the events of a C test access, with objects and values as its source would spell them."""

from collections.abc import Mapping

from litmus import reals
from litmus.data_layout import ByteOrder
from litmus.explain.search import Witness
from litmus.layout import address_name
from litmus.oracle.c.objects import BYTE, PAST, Object
from litmus.oracle.c.shared import INDETERMINATE, Shared
from litmus.oracle.graph import Access
from litmus.oracle.values import Node
from litmus.types import Array, CType, Float, Int, Member, Scalar, Struct

#: A value that is indeterminate, or up to the target.
_UNKNOWN = "?"


def struct_units(shared: Shared) -> list[Node]:
    """The nodes whose values in an execution tell what its atomic structs hold."""
    return [unit for writes in shared.written.values() for units in writes.values() for unit in units]


class Accesses:
    """Allocated objects are ``heap1``, ``heap2`` and so on, and a local that P0 lends is ``P0:name``."""

    def __init__(self, witness: Witness, shared: Shared) -> None:
        self._witness, self._shared, self._objects = witness, shared, shared.objects
        self._makers = {
            made: key[0] for key, made in self._objects.allocated.items() if isinstance(key, tuple)
        }
        self._heap: dict[Object, str] = {}

    @property
    def notes(self) -> list[str]:
        """On the allocated objects that have been named so far."""
        return [f"{name} is {made.name} in P{self._makers[made]}" for made, name in self._heap.items()]

    @property
    def lifetime_checks(self) -> set[int]:
        """The reads that stand for "the object is still there" beside each access to it."""
        events = self._witness.graph.events
        reads = (e for e in self._witness.execution.values if events[e].access is Access.READ)
        return {e for e in reads if (at := self._address(e)) == self._owner(at).life}

    def text(self, event: int) -> str:
        """Such as ``x=2.5``, for a read or a write."""
        address, value = self._address(event), self._witness.execution.values[event]
        owner = self._owner(address)
        name = self._name(owner)
        if address == owner.life:
            return f"{name} {'is alive' if not value else 'has ended' if self._reads(event) else 'ends'}"
        if group := owner.groups.get(address):
            nodes = self._shared.written[self._witness.graph.events[event].cell][value]
            units = {at: self._witness.watched[node] for at, node in zip(group.units, nodes, strict=True)}
            types = (part.type for part in owner.parts_at(address) if isinstance(part.type, Struct))
            whole = next(each for each in types if len(self._objects.units(each)) == len(units))
            return f"{name}{group.path}={self._value(Member('', whole, address), units)}"
        unit = owner.units[address]
        return f"{name}{unit.path}={self._scalar(unit.type, value)}"

    def _reads(self, event: int) -> bool:
        return self._witness.graph.events[event].access is Access.READ

    def _address(self, event: int) -> int:
        return self._shared.addresses[self._witness.graph.events[event].cell]

    def _owner(self, address: int) -> Object:
        owner = self._objects.at(address)
        assert owner
        return owner

    def _name(self, owner: Object) -> str:
        if owner.on_heap:
            return self._heap.setdefault(owner, f"heap{len(self._heap) + 1}")
        return f"P{self._makers[owner]}:{owner.name}" if owner in self._makers else owner.name

    def _value(self, part: Member, units: Mapping[int, int], in_union: bool = False) -> str:
        """The part's offset is its address, and ``units`` has the values by address."""
        ctype = part.type
        if isinstance(ctype, Scalar):
            value = _from_bytes(part, units, self._shared.byte_order) if in_union else units[part.offset]
            if isinstance(ctype, Int) and value != INDETERMINATE:
                value = ctype.convert(value >> part.shift)
            return self._scalar(ctype, value)
        if isinstance(ctype, Struct) and ctype.union:
            shown = [(each, self._value(each, units, True)) for each in _parts(ctype, part.offset)]
            member, text = min(shown, key=lambda pair: (_UNKNOWN in pair[1], -pair[0].type.size))
            return f"{{.{member.name} = {text}}}"
        text = ", ".join(self._value(each, units, in_union) for each in _parts(ctype, part.offset))
        return f"CMPLX({text})" if isinstance(ctype, Struct) and ctype.complex else f"{{{text}}}"

    def _scalar(self, ctype: Scalar, value: int) -> str:
        if value == INDETERMINATE or (ctype is BYTE and value >> 8):
            return _UNKNOWN
        if isinstance(ctype, Float):
            return reals.text_of(value % (1 << ctype.format.bits), ctype.format)
        target = self._objects.at(address := value & ~PAST)
        if target and target.name and 0 <= address - target.address <= target.type.size:
            return "&" + address_name(self._name(target), target.type, address - target.address)
        return str(value)


def _parts(ctype: CType, address: int) -> list[Member]:
    if isinstance(ctype, Array):
        return [Member("", ctype.element, address + at * ctype.element.size) for at in range(ctype.length)]
    members = ctype.members if isinstance(ctype, Struct) else ()
    return [Member(each.name, each.type, address + each.offset, each.unit, each.shift) for each in members]


def _from_bytes(part: Member, units: Mapping[int, int], order: ByteOrder) -> int:
    """A byte that has more than eight bits set is no part of a number."""
    data = [units[part.offset + at] for at in range(part.type.size)]
    return int.from_bytes(data, order) if all(0 <= each < 256 for each in data) else INDETERMINATE
