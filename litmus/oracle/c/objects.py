"""Give every object of a test an address, so that a pointer is a number."""

from dataclasses import dataclass
from functools import cached_property

from litmus.layout import address_name, part_at, split_path
from litmus.types import CType, Field, fields

#: Two addresses belong to one object if they differ only in these low bits.
SPAN_BITS = 24
_SPAN = 1 << SPAN_BITS
_FIRST = 1 << 44


@dataclass(frozen=True)
class Object:
    name: str
    type: CType
    address: int
    shared: bool = False
    read_only: bool = False

    @cached_property
    def units(self) -> dict[int, Field]:
        """What is accessed as a whole, by address: a scalar, or a run of bit-fields."""
        return {self.address + field.offset: field for field in reversed(list(fields(self.type)))}


class Objects:
    def __init__(self) -> None:
        self.all: list[Object] = []
        self.shared: dict[str, Object] = {}
        #: The objects of compound literals, by their syntax.
        self.literals: dict[object, Object] = {}

    def add(self, name: str, ctype: CType, shared: bool = False, read_only: bool = False) -> Object:
        # An object sits in the middle of its span, so that an index that is off is still seen as its own.
        self.all.append(Object(name, ctype, _FIRST + len(self.all) * _SPAN + _SPAN // 2, shared, read_only))
        if shared:
            self.shared[name] = self.all[-1]
        return self.all[-1]

    def at(self, address: int) -> Object | None:
        index = (address - _FIRST) // _SPAN
        return self.all[index] if 0 <= index < len(self.all) else None

    def address_of(self, name: str) -> int:
        """Of a location or a part of one, such as ``a[1]``."""
        location, path = split_path(name)
        part = part_at(self.shared[location].type, path)
        assert part
        return self.shared[location].address + part.offset

    def name_of(self, address: int) -> str | None:
        """Of an address in a location, or just past its end."""
        found = self.at(address)
        if not found or not found.shared or not 0 <= address - found.address <= found.type.size:
            return None
        return address_name(found.name, found.type, address - found.address)
