"""The operations of a ``FLOAT`` node on constants. ``engine/floating.h`` gives the same results."""

import math
import operator
from collections.abc import Callable
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from litmus.floats import Format, Real, decode, encode, is_finite, is_negative


class Operation(IntEnum):
    ADD = 0
    SUB = 1
    MUL = 2
    DIV = 3
    ADD_TO_ODD = 4
    COMPARE = 5  # gives an ``Ordering``
    CONVERT = 6
    FROM_SIGNED = 7
    FROM_UNSIGNED = 8
    TO_SIGNED = 9  # towards zero, saturating at 128 bits; a NaN gives 0
    TO_UNSIGNED = 10


class Ordering(IntEnum):
    LESS = 0
    EQUAL = 1
    GREATER = 2
    UNORDERED = 3


class Nans(IntEnum):
    """Which NaN an operation gives. It is always quiet."""

    CANONICAL = 0  # positive, with no payload
    FIRST = 1  # the first operand that is a NaN, or else the canonical one
    FIRST_OR_NEGATIVE = 2  # likewise, or else the canonical one with its sign set
    SIGNALLING_FIRST = 3  # as FIRST, but a signalling operand comes before a quiet one


class Code(NamedTuple):
    """No format is ``PAIR``. With ``inexact``, the result is whether the operation rounded."""

    operation: Operation
    source: Format
    target: Format
    nans: Nans
    inexact: bool = False

    @property
    def packed(self) -> int:
        return self.operation | self.source << 4 | self.target << 6 | self.nans << 8 | self.inexact << 10


_ARITHMETIC: dict[Operation, Callable[[Any, Any], Real]] = {
    Operation.ADD: operator.add,
    Operation.SUB: operator.sub,
    Operation.MUL: operator.mul,
    Operation.DIV: operator.truediv,
    Operation.ADD_TO_ODD: operator.add,
}
_MASK = (1 << 128) - 1


@lru_cache(maxsize=4096)
def evaluate(code: Code, a: int, b: int) -> int:
    """The operands are signed numbers of 128 bits. An operation of one operand ignores ``b``."""
    result, inexact = _evaluate(code, a, b)
    return int(inexact) if code.inexact else result


def _evaluate(code: Code, a: int, b: int) -> tuple[int, bool]:
    operation = code.operation
    if operation in (Operation.FROM_SIGNED, Operation.FROM_UNSIGNED):
        return _rounded(code, Fraction(a if operation is Operation.FROM_SIGNED else a & _MASK))
    x, y = decode(a, code.source), decode(b, code.source)
    if operation is Operation.COMPARE:
        return Ordering.UNORDERED if x != x or y != y else Ordering((x >= y) + (x > y)), False
    if operation in (Operation.TO_SIGNED, Operation.TO_UNSIGNED):
        low, high = (~(_MASK >> 1), _MASK >> 1) if operation is Operation.TO_SIGNED else (0, _MASK)
        whole = 0 if x != x else low if x < low else high if x > high else int(x)
        return whole, whole != x
    operands = [(a, x)] if operation is Operation.CONVERT else [(a, x), (b, y)]
    if nans := [bits for bits, number in operands if number != number]:
        return _nan(code, nans), False
    exact = x if operation is Operation.CONVERT else _exact(operation, x, y)
    return _rounded(code, exact) if exact == exact else (_nan(code, []), False)


def _rounded(code: Code, exact: Real) -> tuple[int, bool]:
    bits = encode(exact, code.target, to_odd=code.operation is Operation.ADD_TO_ODD)
    return bits, decode(bits, code.target) != exact


def _exact(operation: Operation, x: Real, y: Real) -> Real:
    apply = _ARITHMETIC[operation]
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        return apply(x, y)
    if operation not in (Operation.MUL, Operation.DIV) and is_finite(x) and is_finite(y) and (x or y):
        return apply(Fraction(x), Fraction(y))
    # With a zero or an infinity, only the sign of the other operand matters.
    x, y = (n if isinstance(n, float) else -1.0 if n < 0 else 1.0 for n in (x, y))
    if operation is Operation.DIV and y == 0:
        return x * (-math.inf if is_negative(y) else math.inf)
    return apply(x, y)


def _nan(code: Code, operands: list[int]) -> int:
    source, target = code.source, code.target
    quiet = target.infinity | target.quiet_bit
    refused = any(bits & source.infinity != source.infinity for bits in operands)
    if code.nans is Nans.CANONICAL or refused or not operands:
        return quiet | (target.sign_mask if code.nans is Nans.FIRST_OR_NEGATIVE else 0)
    if code.nans is Nans.SIGNALLING_FIRST:
        operands = sorted(operands, key=lambda bits: bits & source.quiet_bit)
    payload = (operands[0] & source.quiet_bit - 1) * target.quiet_bit // source.quiet_bit
    return quiet | payload | (target.sign_mask if operands[0] & source.sign_mask else 0)
