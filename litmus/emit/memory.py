"""The bytes that a compiled test starts from, and where its final state is found."""

from collections.abc import Iterable
from dataclasses import dataclass

from pycparser import c_ast

from litmus.condition import split_register
from litmus.ctyping import Types
from litmus.errors import InputError
from litmus.layout import part_at, split_path
from litmus.syntax.registers import outermost
from litmus.test import Location, Test
from litmus.types import Int, Member, Pointer, Scalar, fields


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

    def decode(self, data: bytes) -> int:
        """The value in the slot's own bytes. For a pointer it is the address: see ``layout.address_name``."""
        value = int.from_bytes(data, "little") >> self.shift
        if isinstance(self.type, Pointer):
            return value
        if self.type.is_bool:
            # A byte other than 0 or 1 is a wrong value, which conversion to bool would hide.
            return value & 1 if self.bit_field else value
        return self.type.convert(value)


@dataclass(frozen=True)
class Image:
    """A location's initial bytes. Each of ``pointers`` is ``(offset, location, offset in that location)``:
    an address to store over eight of the zeros in ``data``."""

    data: bytes
    align: int
    pointers: tuple[tuple[int, int, int], ...] = ()


def _find(test: Test, variable: str) -> tuple[int, Member]:
    name, path = split_path(variable)
    for index, location in enumerate(test.locations):
        if location.name == name and (part := part_at(location.type, path)):
            return index, part
    raise InputError(f"'{variable}' is not a location", test.file)


def location_slot(test: Test, variable: str) -> Slot:
    index, part = _find(test, variable)
    if part.unit and isinstance(part.type, Int):
        skipped, shift = divmod(part.shift, 8)
        size = (shift + part.type.bits + 7) // 8
        return Slot(variable, None, index, part.offset + skipped, size, part.type, shift, bit_field=True)
    if not isinstance(part.type, Int | Pointer):
        raise InputError(f"'{variable}' is not a scalar", test.file)
    return Slot(variable, None, index, part.offset, part.type.size, part.type)


def register_slots(thread: c_ast.FuncDef, number: int, variables: Iterable[str], types: Types) -> list[Slot]:
    declared = outermost(thread)
    typed: list[tuple[str, Scalar]] = []
    for variable in variables:
        name, path = split_path(split_register(variable)[1])
        part = part_at(types.of(declared[name]), path) if name in declared else None
        if not part or not isinstance(part.type, Int | Pointer):
            raise InputError(f"{variable} is not a scalar of its thread's outermost block")
        typed.append((variable, part.type))
    slots, offset = [], 0
    for variable, ctype in sorted(typed, key=lambda pair: -pair[1].size):
        slots.append(Slot(variable, number, None, offset, ctype.size, ctype))
        offset += ctype.size
    return slots


def image_of(location: Location, test: Test) -> Image:
    bits, pointers = 0, []
    for field, value in zip(fields(location.type), location.values, strict=False):
        if isinstance(value, str):
            index, part = _find(test, value)
            pointers.append((field.offset, index, part.offset))
        elif value and isinstance(field.type, Int):
            pattern = field.type.convert(value) % (1 << field.type.bits)
            bits |= pattern << 8 * field.offset + field.shift
    return Image(bits.to_bytes(location.type.size, "little"), location.type.align, tuple(pointers))
