"""A test as the runtime sees it: a row of numbers, with states whose values are all integers."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from litmus.condition import FALSE, Proposition, Quantifier, State, holds
from litmus.emit import Emitted, Slot
from litmus.floats import encode
from litmus.layout import address_name
from litmus.test import Test
from litmus.types import CType, Int, Pointer, with_atomic

#: A pointer that is neither null nor into a location: what the runtime prints for it, and its name.
_WILD = {1: "?"}


@dataclass(frozen=True)
class Shape:
    numbers: str  # in the order of ``read_test`` in plan.c
    variables: tuple[str, ...]
    ranges: tuple[range | None, ...]  # of each variable; None for a pointer
    floats: tuple[Slot | None, ...]  # the slot of each floating variable, whose number is its bits
    addresses: Mapping[int, str]  # by the runtime's code for each; empty if no variable is a pointer
    asked: Proposition  # what an ``exists`` or ``~exists`` condition asks about
    wide: bool  # whether an operation may become a 16-byte atomic instruction

    @cached_property
    def _codes(self) -> dict[int | str, int]:
        codes: dict[int | str, int] = {name: code for code, name in self.addresses.items()}
        return codes | {0: 0}

    def encode(self, state: State) -> list[int] | None:
        """None for a state that the variables cannot hold."""
        numbers = []
        for value, possible, slot in zip(state, self.ranges, self.floats, strict=True):
            if slot and (bits := slot.bits_of(value)) is not None:
                numbers.append(bits)
            elif possible is None and value in self._codes:
                numbers.append(self._codes[value])
            elif possible is not None and isinstance(value, int) and value in possible:
                numbers.append(value)
            else:
                return None
        return numbers

    def decode(self, words: bytes) -> State:
        return tuple(
            slot.text_of(number)
            if slot
            else self.addresses[number]
            if possible is None and number
            else number
            for number, possible, slot in zip(map(int, words.split()), self.ranges, self.floats, strict=True)
        )

    def is_witness(self, state: State) -> bool:
        return holds(self.asked, dict(zip(self.variables, state, strict=True)))


def shape_of(test: Test, emitted: Emitted) -> Shape:
    addresses = {}
    if any(isinstance(slot.type, Pointer) for slot in emitted.slots):
        addresses = _WILD | {
            number << 32 | offset: address_name(location.name, location.type, offset)
            for number, location in enumerate(test.locations, 1)
            for offset in range(location.type.size + 1)
        }
    return Shape(
        " ".join(map(str, _numbers(emitted))),
        test.variables,
        tuple(map(_range, emitted.slots)),
        tuple(slot if slot.format is not None else None for slot in emitted.slots),
        addresses,
        FALSE if test.condition.quantifier is Quantifier.FORALL else test.condition.proposition,
        any(_may_take_16_bytes(each.type) for each in test.typed.atomics.values() if each.type),
    )


def _may_take_16_bytes(ctype: CType) -> bool:
    """libatomic updates an odd or unaligned object through the aligned bytes around it."""
    plain = with_atomic(ctype, False)
    return plain.size <= 16 and (plain.size > 8 or ctype.align != plain.size)


def _bits(slot: Slot) -> int:
    """All of a ``_Bool``'s byte is read, since a value other than 0 or 1 is a wrong one."""
    if slot.format is not None:
        return slot.format.bits
    return slot.type.bits if slot.bit_field and isinstance(slot.type, Int) else 8 * slot.size


def _is_signed(slot: Slot) -> bool:
    return isinstance(slot.type, Int) and slot.type.signed


def _range(slot: Slot) -> range | None:
    if isinstance(slot.type, Pointer):
        return None
    lowest = -(1 << _bits(slot) - 1) if _is_signed(slot) else 0
    return range(lowest, lowest + (1 << _bits(slot)))


def _numbers(emitted: Emitted) -> Iterator[int]:
    yield from (len(emitted.threads), int(bool(emitted.ends)))
    yield from emitted.out_sizes
    yield len(emitted.images)
    for image in emitted.images:
        given = image.data.rstrip(b"\0")
        yield from (len(image.data), image.align, len(given), *given)
    yield sum(len(image.pointers) for image in emitted.images)
    for index, image in enumerate(emitted.images):
        for pointer in image.pointers:
            yield from (index, *pointer)
    yield len(emitted.slots)
    for slot in emitted.slots:
        yield from (0, slot.location or 0) if slot.thread is None else (1, slot.thread)
        yield from (slot.offset, slot.shift, _bits(slot))
        yield from (0, 1) if isinstance(slot.type, Pointer) else (int(_is_signed(slot)), 0)
        if (held := slot.format) is None:
            yield 0
        else:
            yield from (held.sign_mask, encode(math.inf, held), encode(math.nan, held))
