"""The bytes that a compiled test starts from, and where its final state is found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from litmus import reals
from litmus.condition import Value, split_register
from litmus.data_layout import LP64, DataLayout
from litmus.errors import InputError
from litmus.floats import Format, as_stored, decode, encode
from litmus.layout import part_at, split_path
from litmus.location import Location
from litmus.typed import Variable
from litmus.types import CType, Float, Int, Member, Pointer, Scalar, fields, innermost, with_atomic

#: By name, each with its index among the test's.
Locations = Mapping[str, tuple[int, Location]]


@dataclass(frozen=True)
class Slot:
    """A variable of the state: ``size`` bytes at ``offset`` in a thread's ``out``, or else in a location."""

    variable: str
    thread: int | None
    location: int | None
    offset: int
    size: int
    type: Scalar
    shift: int = 0  # of a bit-field, whose width is ``type.bits``
    bit_field: bool = False
    layout: DataLayout = LP64

    @property
    def format(self) -> Format | None:
        """Of a floating variable, on the target."""
        return _format(self.type, self.layout) if isinstance(self.type, Float) else None

    @property
    def stride(self) -> int:
        """What it takes up in ``out``: the next power of two, which only i686's long double is short of."""
        return 1 << (self.size - 1).bit_length()

    def text_of(self, bits: int) -> str:
        """A floating variable's value, from its bytes as an integer."""
        assert self.format is not None
        return reals.text_of(as_stored(bits, self.format, self.layout.byte_order), self.format)

    def bits_of(self, value: Value) -> int | None:
        assert isinstance(self.type, Float) and self.format is not None
        bits = reals.bits_of(str(value), self.type, self.format)
        return bits and as_stored(bits, self.format, self.layout.byte_order)

    def decode(self, data: bytes) -> Value:
        """The value in the slot's own bytes. For a pointer it is the address: see ``layout.address_name``."""
        value = int.from_bytes(data, self.layout.byte_order) >> self.shift
        if isinstance(self.type, Pointer):
            return value
        if isinstance(self.type, Float):
            return self.text_of(value)
        if self.type.is_bool:
            # A byte other than 0 or 1 is a wrong value, which conversion to bool would hide.
            return value & 1 if self.bit_field else value
        return self.type.convert(value)


@dataclass(frozen=True)
class Image:
    """A location's initial bytes. Each of ``pointers`` is ``(offset, location, offset in that location)``:
    an address to store over zeros in ``data``."""

    data: bytes
    align: int
    pointers: tuple[tuple[int, int, int], ...] = ()


def _format(ctype: Float, layout: DataLayout) -> Format:
    return layout.long_double if ctype.is_long else ctype.format


def _find(variable: str, locations: Locations) -> tuple[int, Member]:
    name, path = split_path(variable)
    if name in locations and (part := part_at(locations[name][1].type, path)):
        return locations[name][0], part
    raise InputError(f"'{variable}' is not a location")


def _bytes_of(offset: int, start: int, width: int, layout: DataLayout) -> tuple[int, int, int]:
    """The offset and size of the bytes that hold ``width`` bits, and the shift of the value within them.

    ``start`` counts from ``offset`` as bit-fields are allotted, which on a big-endian target is from the top.
    """
    skipped, start = divmod(start, 8)
    size = (start + width + 7) // 8
    return offset + skipped, size, start if layout.byte_order == "little" else 8 * size - start - width


def location_slot(variable: str, locations: Locations, layout: DataLayout) -> Slot:
    index, part = _find(variable, locations)
    if part.unit and isinstance(part.type, Int):
        offset, size, shift = _bytes_of(part.offset, part.shift, part.type.bits, layout)
        return Slot(variable, None, index, offset, size, part.type, shift, bit_field=True, layout=layout)
    if not isinstance(part.type, Scalar):
        raise InputError(f"'{variable}' is not a scalar")
    return Slot(variable, None, index, part.offset, part.type.size, part.type, layout=layout)


def recorded_slots(
    scope: Mapping[str, Variable], number: int, variables: Iterable[str], layout: DataLayout
) -> list[Slot]:
    """Of variables that the function of this number stores in its ``out``."""
    typed: list[tuple[str, Scalar]] = []
    for variable in variables:
        name, path = split_path(split_register(variable)[1])
        part = part_at(scope[name].type, path) if name in scope else None
        if not part or not isinstance(part.type, Scalar):
            raise InputError(f"{variable} is not a scalar of its thread's outermost block")
        typed.append((variable, part.type))
    slots, offset = [], 0
    for variable, ctype in sorted(typed, key=lambda pair: -pair[1].size):
        slots.append(Slot(variable, number, None, offset, ctype.size, ctype, layout=layout))
        offset += slots[-1].stride
    return slots


def image_of(location: Location, locations: Locations, layout: DataLayout) -> Image:
    data, pointers = bytearray(location.type.size), []
    for field, value in zip(fields(location.type), location.values, strict=False):
        if isinstance(value, str):
            index, part = _find(value, locations)
            pointers.append((field.offset, index, part.offset))
        elif value and isinstance(field.type, Float):
            format = _format(field.type, layout)
            bits = value if format is field.type.format else encode(decode(value, field.type.format), format)
            stored = as_stored(bits, format, layout.byte_order).to_bytes(field.size, layout.byte_order)
            data[field.offset : field.offset + field.size] = stored
        elif value and isinstance(field.type, Int):
            width = field.type.bits if field.unit else 8 * field.type.size
            offset, size, shift = _bytes_of(field.offset, field.shift, width, layout)
            bits = field.type.convert(value) % (1 << width) << shift
            bits |= int.from_bytes(data[offset : offset + size], layout.byte_order)
            data[offset : offset + size] = bits.to_bytes(size, layout.byte_order)
    return Image(bytes(data), _alignment(location.type), tuple(pointers))


def _alignment(ctype: CType) -> int:
    """GCC takes it that a plain struct which its builtins access is aligned as an atomic one."""
    return max(ctype.align, with_atomic(innermost(ctype), True).align)
