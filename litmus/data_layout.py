"""What a target decides about C's scalar types."""

from dataclasses import dataclass, field
from typing import Literal

from litmus.floats import Format

ByteOrder = Literal["little", "big"]


@dataclass(frozen=True)
class DataLayout:
    """In bytes. ``char``, ``short``, ``int`` and ``long long`` have 1, 2, 4 and 8 on every target."""

    pointer_size: int
    long_size: int
    #: A plain scalar is aligned to its size, up to this. A test aligns an atomic one to its size.
    max_align: int
    byte_order: ByteOrder
    char_is_signed: bool
    has_int128: bool
    #: No test's meaning rests on it, but the bytes of its locations and results do.
    long_double: Format = field(default=Format.QUAD, compare=False)

    @property
    def pointer_bits(self) -> int:
        return 8 * self.pointer_size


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
