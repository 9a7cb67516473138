"""The atomic types of the tests that we generate and grow."""

from litmus.capabilities import Capabilities
from litmus.types import FLOATS, INT, LONG, Float

WIDTHS = (8, 16, 32, 64, 128)


def atomic_widths(can: Capabilities) -> tuple[int, ...]:
    """Those that such a compiler can update, in bits and narrowest first."""
    return tuple(
        bits
        for bits in WIDTHS
        if {INT.bits: True, LONG.bits: can.atomic64, 128: can.atomic128}.get(bits, can.narrow)
    )


def atomic_floats(can: Capabilities) -> tuple[Float, ...]:
    return FLOATS[: 0 if not can.floats else 3 if can.any_size else 1 + can.atomic64]


def takes_struct(can: Capabilities, size: int) -> bool:
    """Whether one of so many bytes can be atomic."""
    return can.any_size or size == INT.size or (size == LONG.size and can.atomic64)


def widest_sync(can: Capabilities) -> int:
    """The most bits on which the ``__sync`` builtins work side by side with other atomics."""
    return 128 if can.sync128 else LONG.bits if can.sync64 else INT.bits
