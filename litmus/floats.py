"""The floating-point formats of the targets, and the numbers that their bit patterns stand for."""

import math
from enum import IntEnum
from fractions import Fraction

#: Zeros, infinities and NaN are floats, since a fraction has no sign of zero.
Real = Fraction | float


class Format(IntEnum):
    """The first four are numbered as in ``oracle/engine/floating.h``."""

    SINGLE = 0
    DOUBLE = 1
    EXTENDED = 2  # x87's, which stores its leading bit
    QUAD = 3  # binary128
    PAIR = 4  # IBM's sum of two doubles, with the larger one in the low 64 bits

    @property
    def bits(self) -> int:
        return (32, 64, 80, 128, 128)[self]

    @property
    def precision(self) -> int:
        """The bits of a significand, with its leading one."""
        return (24, 53, 64, 113, 106)[self]

    @property
    def exponent_bits(self) -> int:
        return (8, 11, 15, 15, 11)[self]

    @property
    def sign_mask(self) -> int:
        """The bits that negation flips."""
        return 1 << 127 | 1 << 63 if self is Format.PAIR else 1 << self.bits - 1

    @property
    def infinity(self) -> int:
        if self is Format.PAIR:
            return Format.DOUBLE.infinity
        return _assemble(self, (1 << self.exponent_bits) - 1, 1 << self.precision - 1)

    @property
    def quiet_bit(self) -> int:
        """Set in a quiet NaN. The payload is below it."""
        return 1 << (Format.DOUBLE if self is Format.PAIR else self).precision - 2


def _stored_bits(format: Format) -> int:
    return format.bits - 1 - format.exponent_bits


def _bias(format: Format) -> int:
    return (1 << format.exponent_bits - 1) - 1


def _assemble(format: Format, exponent: int, significand: int) -> int:
    stored = _stored_bits(format)
    return exponent << stored | significand & (1 << stored) - 1


def as_stored(bits: int, format: Format, byte_order: str) -> int:
    """From a value's bits to the integer that has its bytes in memory, or back.

    In either byte order, the larger double of a pair comes first.
    """
    if format is not Format.PAIR or byte_order != "big":
        return bits
    high, low = divmod(bits % (1 << 128), 1 << 64)
    return low << 64 | high


def is_negative(number: Real | int) -> bool:
    """True of -0.0 too."""
    return math.copysign(1, number) < 0 if isinstance(number, float) else number < 0


def is_finite(number: Real | int) -> bool:
    return not isinstance(number, float) or math.isfinite(number)


def encode(number: Real | int, format: Format, to_odd: bool = False) -> int:
    """Rounds to the nearest, and a tie to even. A NaN is quiet, and has no payload.

    ``to_odd`` sets the last bit of an inexact result instead, so that a narrower format can round it again.
    """
    if format is Format.PAIR:
        return _encode_pair(number)
    sign = format.sign_mask if is_negative(number) else 0
    if not is_finite(number):
        return sign | format.infinity | (format.quiet_bit if math.isnan(number) else 0)
    if number == 0:
        return sign
    top, bottom = abs(Fraction(number)).as_integer_ratio()
    power = top.bit_length() - bottom.bit_length()
    if top << max(-power, 0) < bottom << max(power, 0):
        power -= 1
    exponent = max(power + _bias(format), 1)
    shift = format.precision - 1 - (exponent - _bias(format))
    top, bottom = top << max(shift, 0), bottom << max(-shift, 0)
    significand, rest = divmod(top, bottom)
    if to_odd:
        significand |= rest != 0
    elif 2 * rest + (significand & 1) > bottom:
        significand += 1
    if significand >> format.precision:
        significand, exponent = significand >> 1, exponent + 1
    if exponent > 2 * _bias(format):
        return sign | format.infinity
    return sign | _assemble(format, exponent if significand >> format.precision - 1 else 0, significand)


def _encode_pair(number: Real | int) -> int:
    high = encode(number, Format.DOUBLE)
    rounded = decode(high, Format.DOUBLE)
    if isinstance(rounded, float):
        return high
    return high | encode(Fraction(number) - rounded, Format.DOUBLE) << 64


def decode(bits: int, format: Format) -> Real:
    """Bits above the format's are ignored. A pattern that x87 refuses as an operand is a NaN."""
    if format is Format.PAIR:
        high, low = decode(bits, Format.DOUBLE), decode(bits >> 64, Format.DOUBLE)
        if low == 0 or not is_finite(high):
            return high
        return (Fraction(high) + Fraction(low) or 0.0) if is_finite(low) else low
    sign, stored = -1 if bits & format.sign_mask else 1, _stored_bits(format)
    exponent, significand = bits >> stored & (1 << format.exponent_bits) - 1, bits & (1 << stored) - 1
    leading = 1 << format.precision - 1
    if exponent and format is not Format.EXTENDED:
        significand |= leading
    if exponent and not significand & leading:
        return math.copysign(math.nan, sign)
    if exponent > 2 * _bias(format):
        return math.copysign(math.inf if significand == leading else math.nan, sign)
    if not significand:
        return math.copysign(0, sign)
    power = max(exponent, 1) - _bias(format) - (format.precision - 1)
    return Fraction(sign * significand << max(power, 0), 1 << max(-power, 0))
