"""What a target decides about C's types."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal

from litmus.floats import Format

ByteOrder = Literal["little", "big"]


@dataclass(frozen=True, eq=False)
class DataLayout:
    """In bytes. A test's ``char``, ``short``, ``int`` and ``long long`` have 1, 2, 4 and 8 on every target.

    Two layouts are equal if every test means the same in both.
    """

    pointer_size: int
    long_size: int
    #: A plain scalar is aligned to its size, up to this. A test aligns an atomic one to its size.
    max_align: int
    byte_order: ByteOrder
    char_is_signed: bool
    has_int128: bool
    #: A test's meaning rests only on its size, but the bytes of its locations and results rest on all of it.
    long_double: Format = Format.QUAD
    #: Floating values may be kept in a wider format than their type's, as in x87's registers.
    excess_precision: bool = False
    #: Bit-fields share a unit only if their types have one size, and no other member does.
    microsoft_bit_fields: bool = False
    enum_is_signed: bool = False  # even with no negative enumerator
    #: The target's own. Where it is less than a test's, which is then only compiled, ``long`` is emitted.
    int_size: int = 4

    @property
    def pointer_bits(self) -> int:
        return 8 * self.pointer_size

    @property
    def long_double_size(self) -> int:
        align = min(self.max_align, 16)
        return 8 if self.long_double.bits <= 64 else -(-self.long_double.bits // (8 * align)) * align

    @property
    def heap_align(self) -> int:
        """What ``malloc`` gives."""
        return max(self.max_align, 2 * self.pointer_size)

    @cached_property
    def _meaning(self) -> tuple[object, ...]:
        others = (getattr(self, each.name) for each in fields(self) if each.name != "long_double")
        return self.long_double_size, *others

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, DataLayout) and self._meaning == other._meaning)

    def __hash__(self) -> int:
        return hash(self._meaning)


#: The layout of a test that is given no other. The emitted C spells out the sign of each ``char``, so the
#: row also holds on targets whose own ``char`` is unsigned.
LP64 = DataLayout(
    pointer_size=8, long_size=8, max_align=16, byte_order="little", char_is_signed=True, has_int128=True
)
ILP32 = DataLayout(
    pointer_size=4,
    long_size=4,
    max_align=8,
    byte_order="little",
    char_is_signed=True,
    has_int128=False,
    long_double=Format.DOUBLE,
)
