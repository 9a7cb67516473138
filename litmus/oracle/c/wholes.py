"""Structs, unions and complex numbers as values, and any value as bytes.

A whole value is a node that only names others, one for each unit of its type. ``ZERO`` is all zeros.
"""

from collections.abc import Callable, Sequence

from litmus.data_layout import ByteOrder
from litmus.oracle.c.objects import BYTE, Unit, shape
from litmus.oracle.c.pointers import Pointers
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import SELECT, ZERO, Node, Op
from litmus.types import CType, Float, Int, Pointer, Scalar, declare, with_atomic

#: Above its eight bits, a byte says what it is part of, since only a number's bytes are the same everywhere.
_UNSPECIFIED, _OF_POINTER, _OF_LONG_DOUBLE = 1 << 8, 2 << 8, 3 << 8
_CODE = 3 << 8


def _code(ctype: CType) -> int:
    if isinstance(ctype, Pointer):
        return _OF_POINTER
    return _OF_LONG_DOUBLE if isinstance(ctype, Float) and ctype.is_long else 0


class Wholes:
    """``escape`` is told of each pointer that becomes bytes, after which nothing follows it."""

    def __init__(self, pointers: Pointers, escape: Callable[[Node], None], order: ByteOrder) -> None:
        self.pointers, self._escape, self._big_endian = pointers, escape, order == "big"
        self.values, self.guards, self.doubt = pointers.values, pointers.guards, pointers.doubt
        self.units = pointers.objects.units
        self._parts: dict[Node, Sequence[Node]] = {}

    def join(self, parts: Sequence[Node], ctype: CType) -> Node:
        if isinstance(ctype, Scalar):
            return parts[0]
        whole = self.values.stand_in(ZERO)
        self._parts[whole] = parts
        return whole

    def split(self, whole: Node, ctype: CType) -> Sequence[Node]:
        if isinstance(ctype, Scalar):
            return (whole,)
        op, condition, yes, no = self.values.nodes[whole]
        if op is SELECT and whole not in self._parts:
            pairs = zip(self.split(yes, ctype), self.split(no, ctype), strict=True)
            self._parts[whole] = [self.values.select(condition, a, b) for a, b in pairs]
        return self._parts.get(whole) or [ZERO] * len(self.units(ctype))

    def unspecified(self, count: int) -> list[Node]:
        return [self.values.constant(_UNSPECIFIED)] * count

    def to_bytes(self, value: Node, ctype: CType) -> list[Node]:
        values, found = self.values, self.unspecified(with_atomic(ctype, False).size)
        for unit, part in zip(self.units(ctype), self.split(value, ctype), strict=True):
            if unit.type is BYTE:
                found[unit.offset] = part
            elif unit.is_full:
                if isinstance(unit.type, Pointer):
                    self._escape(part)
                stored = self._moved(part, self._bit_fields(unit))
                for at in range(unit.size):
                    shift = values.constant(self._shift(at, unit))
                    byte = values.wrap(values.apply(Op.SHR, stored, shift), 8, False)
                    found[unit.offset + at] = values.apply(Op.OR, byte, values.constant(_code(unit.type)))
        return found

    def _shift(self, at: int, unit: Unit) -> int:
        """Of the byte at this offset."""
        return 8 * (unit.size - 1 - at if self._big_endian else at)

    def _bit_fields(self, unit: Unit) -> list[tuple[int, int, int]]:
        """Where each lies in the unit's value, where in memory, and its width. Empty if none moves."""
        fields = unit.bit_fields if self._big_endian else ()
        return [(shift, 8 * unit.size - shift - width, width) for shift, width in fields]

    def _moved(self, number: Node, moves: Sequence[tuple[int, int, int]]) -> Node:
        values, found = self.values, ZERO if moves else number
        for source, target, width in moves:
            field = values.wrap(values.apply(Op.SHR, number, values.constant(source)), width, False)
            found = values.apply(Op.OR, found, values.apply(Op.SHL, field, values.constant(target)))
        return found

    def from_bytes(self, data: Sequence[Node], ctype: CType) -> Node:
        units = self.units(ctype)
        return self.join([self._unit(data[each.offset :][: each.size], each) for each in units], ctype)

    def _unit(self, data: Sequence[Node], unit: Unit) -> Node:
        if unit.type is BYTE:
            return data[0]
        values, guards, ctype = self.values, self.guards, unit.type
        number, valid, zero = ZERO, ALWAYS, ALWAYS if _code(ctype) else NEVER
        for at, byte in enumerate(data):
            valid = guards.both(valid, self._has_code(byte, _code(ctype)))
            zero = guards.both(zero, guards.equal(byte, ZERO))
            moved = values.apply(Op.SHL, values.wrap(byte, 8, False), values.constant(self._shift(at, unit)))
            number = values.apply(Op.OR, number, moved)
        if isinstance(ctype, Int) and ctype.is_bool:
            valid = guards.both(valid, guards.equal(number, values.wrap(number, 1, False)))
        invalid = guards.without(ALWAYS, guards.either(valid, zero))
        self.doubt(
            invalid, f"bytes are read as '{declare(ctype)}' whose value is unspecified or up to the target"
        )
        if unit.mask:
            number = self._moved(number, [(b, a, width) for a, b, width in self._bit_fields(unit)])
            number = values.apply(Op.AND, number, values.constant(unit.mask))
        number = values.wrap(number, *shape(ctype))
        return self.pointers.unknown(number) if isinstance(ctype, Pointer) else number

    def _has_code(self, byte: Node, code: int) -> Guard:
        values = self.values
        return self.guards.equal(values.apply(Op.AND, byte, values.constant(_CODE)), values.constant(code))

    def compare(self, left: Node, right: Node, ctype: CType) -> tuple[Guard, Guard]:
        """Where two values may have the same bytes, and where that is open although no number differs."""
        guards, may, open_ = self.guards, ALWAYS, NEVER
        for unit, a, b in zip(
            self.units(ctype), self.split(left, ctype), self.split(right, ctype), strict=True
        ):
            if isinstance(unit.type, Pointer):
                a, b = self.pointers.compare("==", a, b)
            same = guards.equal(a, b)
            if unit.type is BYTE:
                unknown = guards.either(self._has_code(a, _UNSPECIFIED), self._has_code(b, _UNSPECIFIED))
                numbers = guards.both(self._has_code(a, 0), self._has_code(b, 0))
                # The bytes of a pointer or a long double differ on the target, where they may match any.
                foreign = guards.without(guards.without(ALWAYS, numbers), same)
                either = guards.either(unknown, foreign)
                same, open_ = guards.either(same, either), guards.either(open_, either)
            may = guards.both(may, same)
        return may, open_
