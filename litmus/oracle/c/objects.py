"""Give every object of a test an address, so that a pointer is a number."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from litmus.layout import address_name, part_at, split_path
from litmus.types import (
    VOID,
    Array,
    CType,
    Float,
    Int,
    Scalar,
    Struct,
    has_variable_length,
    innermost,
    with_atomic,
)

#: Two addresses belong to one object if they differ only in these low bits.
SPAN_BITS = 24
#: Set in a pointer just past a row or a member, which would otherwise be the same as one to the next.
PAST = 1 << 22
FIRST_ADDRESS = 1 << 44
#: Of these addresses, whatever the target's own are.
POINTER_BITS = 64
_SPAN = 1 << SPAN_BITS
#: A union is held as bytes, each with two more bits: see ``wholes``.
BYTE = Int(10, False, "a byte of a union")


def shape(ctype: CType) -> tuple[int, bool]:
    """The bits and the sign of a scalar."""
    if isinstance(ctype, Int):
        return ctype.bits, ctype.signed
    return ctype.format.bits if isinstance(ctype, Float) else POINTER_BITS, False


class Unit(NamedTuple):
    """What has one value: a scalar, a byte of a union, or a run of bit-fields.

    Each of ``bit_fields`` is a shift and a width in that value. They count as they are allotted, whatever
    the byte order.
    """

    path: str
    type: Scalar
    offset: int
    size: int
    bit_fields: tuple[tuple[int, int], ...] = ()

    @property
    def mask(self) -> int:
        return sum((1 << width) - 1 << shift for shift, width in self.bit_fields)

    @property
    def is_full(self) -> bool:
        return self.mask in (0, (1 << 8 * self.size) - 1)


def _units(ctype: CType, path: str, offset: int) -> Iterator[Unit]:
    if isinstance(ctype, Scalar):
        yield Unit(path, ctype, offset, ctype.size)
    elif isinstance(ctype, Array):
        for index in range(ctype.length):
            yield from _units(ctype.element, f"{path}[{index}]", offset + index * ctype.element.size)
    elif isinstance(ctype, Struct) and ctype.union:
        yield from (Unit(f"{path}+{at}", BYTE, offset + at, 1) for at in range((ctype.plain or ctype).size))
    elif isinstance(ctype, Struct):
        for at, run in groupby(ctype.members, key=lambda member: member.offset):
            first, *_ = members = list(run)
            if first.unit:
                held = tuple((each.shift, shape(each.type)[0]) for each in members)
                yield Unit(f"{path}.{first.name}", first.unit, offset + at, first.unit.bits // 8, held)
            else:
                yield from _units(first.type, f"{path}.{first.name}", offset + at)


def has_padding(ctype: CType) -> bool:
    """Whether some bits belong to no value. On x86 that is so of a long double."""
    if isinstance(ctype, Struct) and ctype.union:
        size = (ctype.plain or ctype).size
        return all(each.type.size < size for each in ctype.members) or any(
            has_padding(each.type) for each in ctype.members
        )
    if isinstance(ctype, Struct):
        used = sum(shape(each.type)[0] if each.unit else 8 * each.type.size for each in ctype.members)
        return used < 8 * (ctype.plain or ctype).size or any(has_padding(each.type) for each in ctype.members)
    return (
        has_padding(ctype.element) if isinstance(ctype, Array) else isinstance(ctype, Float) and ctype.is_long
    )


class Group(NamedTuple):
    """A struct that is one cell, with the addresses of its units."""

    address: int
    path: str
    units: tuple[int, ...]


class Part(NamedTuple):
    """An object, or an element or member of one. ``array`` is the bytes of the array that it is an element
    of, or else its own. A bit-field has the ``unit`` of its ``Member``."""

    address: int
    type: CType
    array: range
    unit: Int | None = None
    in_union: bool = False


def _alone(address: int, ctype: CType, unit: Int | None = None, in_union: bool = False) -> Part:
    return Part(address, ctype, range(address, address + ctype.size), unit, in_union)


def _parts(part: Part, low: int, high: int) -> Iterator[Part]:
    address, ctype = part.address, part.type
    if low <= address <= high:
        yield part
    if isinstance(ctype, Array):
        size, array = ctype.element.size, range(address, address + ctype.size)
        first = address + max(0, low - address) // size * size
        for at in range(first, min(array.stop, high + 1), size):
            yield from _parts(Part(at, ctype.element, array, None, part.in_union), low, high)
    elif isinstance(ctype, Struct):
        for member in ctype.members:
            if low - member.type.size < address + member.offset <= high:
                inner = _alone(
                    address + member.offset, member.type, member.unit, part.in_union or ctype.union
                )
                yield from _parts(inner, low, high)


@dataclass(eq=False)
class Object:
    name: str
    type: CType
    address: int
    shared: bool = False
    #: Its values are in the slots of the thread that uses it. An object that is neither local nor shared is a
    #: lasting variable that nothing may write.
    local: bool = False
    on_heap: bool = False
    indeterminate: bool = False  # until it is written
    mortal: bool = False  # it is shared, and its lifetime may end
    #: False of a scalar whose address the text never takes.
    pointed_to: bool = True
    #: By the address of each of their units.
    groups: dict[int, Group] = field(default_factory=dict, repr=False)
    _starting: dict[int, tuple[Part, ...]] = field(default_factory=dict, repr=False)

    @property
    def end(self) -> int:
        return self.address + self.type.size

    @property
    def align(self) -> int:
        """The emitted C aligns a scalar, or an array of them, for an atomic access."""
        inner = innermost(self.type)
        return with_atomic(inner, True).align if isinstance(inner, Scalar) else inner.align

    @property
    def life(self) -> int:
        """The address of a cell that is 1 once the lifetime of a mortal object has ended."""
        return self.address - 3

    @cached_property
    def units(self) -> dict[int, Unit]:
        """By address."""
        if isinstance(self.type, Scalar):
            return {self.address: Unit("", self.type, 0, self.type.size)}
        return {self.address + unit.offset: unit for unit in _units(self.type, "", 0)}

    def parts(self, low: int, high: int) -> Iterator[Part]:
        """Those that start from ``low`` to ``high``, each before the parts inside it."""
        return _parts(_alone(self.address, self.type), low, high)

    def parts_at(self, address: int) -> tuple[Part, ...]:
        if address not in self._starting:
            self._starting[address] = tuple(self.parts(address, address))
        return self._starting[address]

    def scalar_at(self, address: int) -> CType | None:
        """The type of the scalar that starts there, if it is a unit by itself and is always there."""
        if isinstance(self.type, Scalar):
            return self.type if address == self.address else None
        if address in self.groups or has_variable_length(self.type) or not (parts := self.parts_at(address)):
            return None
        _, ctype, _, unit, in_union = parts[-1]
        return ctype if isinstance(ctype, Scalar) and not unit and not in_union else None


class Objects:
    """``wholes`` are the structs that some operation accesses atomically, with or without ``_Atomic``."""

    def __init__(self, wholes: Collection[CType] = ()) -> None:
        self._wholes = wholes
        self._units: dict[CType, Sequence[Unit]] = {}
        self.all: list[Object] = []
        self.shared: list[Object] = []
        self.locations: dict[str, Object] = {}
        #: What the threads allocate, by who did it where.
        self.allocated: dict[Hashable, Object] = {}
        #: The locals that another thread may reach. A slot of each holds the address of its shared stand-in.
        self.escaped: set[Object] = set()
        #: The shared objects that a pointer in shared memory may be into.
        self.published: list[Object] = []
        #: The objects, local or shared, whose addresses some graph has stored in shared memory.
        self.escaping: set[Object] = set()
        #: By the ``Variable``, or by the syntax of a compound literal.
        self.declared: dict[object, Object] = {}
        #: What a pointer is made to point to when the lifetime of its object ends.
        self.ended = self.add("", VOID)

    def add(self, name: str, ctype: CType, shared: bool = False, local: bool = False) -> Object:
        # An object sits in the middle of its span, so that an index that is off is still seen as its own.
        address = FIRST_ADDRESS + len(self.all) * _SPAN + _SPAN // 2
        self.all.append(made := Object(name, ctype, address, shared, local))
        if shared:
            self.shared.append(made)
            if self._wholes and not isinstance(ctype, Scalar):
                self._group(made)
        return made

    def add_location(self, name: str, ctype: CType) -> Object:
        self.locations[name] = self.add(name, ctype, shared=True)
        return self.locations[name]

    def _group(self, owner: Object) -> None:
        for part in owner.parts(owner.address, owner.end):
            if part.type in self._wholes and part.address not in owner.groups and not part.in_union:
                units = tuple(part.address + unit.offset for unit in self.units(part.type))
                path = address_name("", owner.type, part.address - owner.address)
                owner.groups |= dict.fromkeys(units, Group(units[0], path, units))

    def units(self, ctype: CType) -> Sequence[Unit]:
        if ctype not in self._units:
            self._units[ctype] = tuple(_units(ctype, "", 0))
        return self._units[ctype]

    def at(self, address: int) -> Object | None:
        index = (address - FIRST_ADDRESS) // _SPAN
        return self.all[index] if 0 <= index < len(self.all) else None

    def address_of(self, name: str) -> int:
        """Of a location or a part of one, such as ``a[1]``, or of a byte in that, as in ``a[1]+2``."""
        start, _, extra = name.partition("+")
        location, path = split_path(start)
        part = part_at(self.locations[location].type, path)
        assert part
        return self.locations[location].address + part.offset + int(extra or 0)

    def name_of(self, address: int) -> str | None:
        """Of an address in a location, or just past its end."""
        address &= ~PAST
        found = self.at(address)
        if (
            not found
            or self.locations.get(found.name) is not found
            or not 0 <= address - found.address <= found.type.size
        ):
            return None
        return address_name(found.name, found.type, address - found.address)
