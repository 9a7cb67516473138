"""The sizes of types, as a module's ``target datalayout`` decides them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from litmus.data_layout import ByteOrder
from litmus.errors import InputError
from litmus.layout import round_up
from targets.ir.tree import VOID, Array, Float, Int, Named, Pointer, Struct, Type, Unsized, Vector
from targets.isa.base import Unsupported

_DEFAULTS = "e-p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-a:8"
_SIZED = re.compile(r"([ifva]|p[ue]*)(\d*)((?::\d+)+)")
_OTHER = re.compile(r"[SPAG]\d+|F[in]\d+|m:\w|n[\w:]+")
_WIDEST, _MOST_SCALARS = 128, 1024


class Scalar(NamedTuple):
    """Part of a value, at an offset in bytes."""

    offset: int
    bits: int

    @property
    def size(self) -> int:
        return -(-self.bits // 8)


class _Shape(NamedTuple):
    size: int  # with its padding, as in an array
    align: int
    offsets: tuple[int, ...] = ()


def _power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


class Layout:
    """``named`` gives the definition of a named type. A type that has no size raises ``Unsupported``."""

    def __init__(self, text: str, named: Callable[[str], Type]) -> None:
        self.byte_order: ByteOrder = "little"
        self._named = named
        self._pointer_bits: dict[int, int] = {}
        #: In bytes, by the letter of a kind of type and its width, or a pointer's address space.
        self._aligns: dict[tuple[str, int], int] = {}
        self._spaces = {0}
        self._shapes: dict[Type, _Shape] = {}
        self._scalars: dict[Type, tuple[Scalar, ...]] = {VOID: ()}
        for part in filter(None, f"{_DEFAULTS}-{text}".split("-")):
            self._read(part)

    def _read(self, part: str) -> None:
        if part in ("e", "E"):
            self.byte_order = "little" if part == "e" else "big"
        elif (found := _SIZED.fullmatch(part)) and (part[0] != "p" or part.count(":") > 1):
            key, numbers = (part[0], int(found[2] or 0)), list(map(int, found[3][1:].split(":")))
            if part[0] == "p":
                self._pointer_bits[key[1]] = numbers.pop(0)
            self._aligns[key] = max(numbers[0] // 8, 1)
        elif not _OTHER.fullmatch(part):
            raise InputError(f"the data layout has the unknown part '{part}'")
        elif part[0] in "PAG":
            self._spaces.add(int(part[1:]))

    @property
    def pointer_bits(self) -> int:
        return self._pointer_bits[0]

    @property
    def address_bits(self) -> int:
        """Of the narrowest pointer that must reach a function, a variable or the stack."""
        return min(map(self.pointer_bits_in, self._spaces))

    def pointer_bits_in(self, space: int) -> int:
        return self._pointer_bits.get(space, self.pointer_bits)

    def resolved(self, type: Type | None) -> Type:
        if type is None:
            raise InputError("a type is missing")
        return self.resolved(self._named(type.name)) if isinstance(type, Named) else type

    def lane(self, type: Type | None) -> Type:
        """A vector's element, or else the type itself."""
        type = self.resolved(type)
        return type.element if isinstance(type, Vector) else type

    def bits(self, type: Type | None) -> int:
        """Of a scalar, or of each lane of a vector."""
        type = self.lane(type)
        if isinstance(type, Pointer):
            return self.pointer_bits_in(type.space)
        if isinstance(type, Unsized):
            raise Unsupported(f"a value of the type '{type.name}'")
        if not isinstance(type, Int | Float) or not type.bits:
            raise InputError("expected a number or a pointer")
        return type.bits

    def size(self, type: Type | None) -> int:
        return self._shape(self.resolved(type)).size

    def align(self, type: Type | None) -> int:
        return self._shape(self.resolved(type)).align

    def member(self, type: Type | None, index: int) -> tuple[int, Type]:
        """The offset and the type of a field or an element."""
        type = self.resolved(type)
        if isinstance(type, Struct) and 0 <= index < len(type.fields):
            return self._shape(type).offsets[index], type.fields[index]
        if isinstance(type, Array):
            return index * self.size(type.element), type.element
        if isinstance(type, Vector):
            return index * self.bits(type) // 8, type.element
        raise InputError(f"the type has no member {index}")

    def members(self, type: Type | None) -> int | None:
        """How many fields or elements it has. None for a scalar."""
        type = self.resolved(type)
        if isinstance(type, Struct):
            return len(type.fields)
        return type.count if isinstance(type, Array | Vector) else None

    def scalars(self, type: Type | None) -> tuple[Scalar, ...]:
        """Those that a value consists of, in order."""
        type = self.resolved(type)
        if type not in self._scalars:
            self._scalars[type] = self._flattened(type)
        return self._scalars[type]

    def widths(self, type: Type | None) -> tuple[int, ...]:
        return tuple(scalar.bits for scalar in self.scalars(type))

    def _flattened(self, type: Type) -> tuple[Scalar, ...]:
        count, found = self.members(type), list[Scalar]()
        if count is None:
            if self.bits(type) > _WIDEST:
                raise Unsupported(f"a value of more than {_WIDEST} bits")
            return (Scalar(0, self.bits(type)),)
        for index in range(count):
            offset, member = self.member(type, index)
            found += (Scalar(offset + inner, bits) for inner, bits in self.scalars(member))
            if max(index, len(found)) > _MOST_SCALARS:
                raise Unsupported(f"a value of more than {_MOST_SCALARS} parts")
        return tuple(found)

    def _shape(self, type: Type) -> _Shape:
        if type not in self._shapes:
            size, align, offsets = self._measured(type)
            self._shapes[type] = _Shape(round_up(size, align), align, offsets)
        return self._shapes[type]

    def _measured(self, type: Type) -> _Shape:
        if isinstance(type, Array):
            return _Shape(type.count * self.size(type.element), self.align(type.element))
        if isinstance(type, Struct):
            size, offsets = 0, []
            aligns = [1 if type.packed else self.align(field) for field in type.fields]
            for field, align in zip(type.fields, aligns, strict=True):
                offsets.append(round_up(size, align))
                size = offsets[-1] + self.size(field)
            return _Shape(size, max([1 if type.packed else self._aligns["a", 0], *aligns]), tuple(offsets))
        bits = self.bits(type) * (type.count if isinstance(type, Vector) else 1)
        size = -(-bits // 8)
        if isinstance(type, Pointer):
            return _Shape(size, self._aligns.get(("p", type.space), self._aligns["p", 0]))
        if isinstance(type, Int):
            listed = [width for kind, width in self._aligns if kind == "i"]
            nearest = min((width for width in listed if width >= bits), default=max(listed))
            return _Shape(size, self._aligns["i", nearest])
        return _Shape(
            size, self._aligns.get(("f" if isinstance(type, Float) else "v", bits), _power_of_two(size))
        )
