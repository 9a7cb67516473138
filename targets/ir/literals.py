"""The bits of a number as IR writes it."""

import math
import re
import struct
from fractions import Fraction

from litmus.data_layout import ByteOrder
from litmus.errors import InputError
from litmus.floats import Format, Real, as_stored, decode, encode
from targets.ir.tree import Float, Type

_WORDS = {"true": 1, "false": 0, "null": 0, "none": 0, "zeroinitializer": 0}
_INTEGER = re.compile(r"-?\d{1,200}|[us](0x[\dA-Fa-f]+)")
_DECIMAL = re.compile(r"[-+]?\d{1,200}\.\d{0,200}(?:[eE][-+]?\d{1,4})?")
_BITS = re.compile(r"(f0x|0x[KLMHR]?)([\dA-Fa-f]+)")
_NAN = re.compile(r"([-+])(?:qnan|(s?)nan\((\w+)\))")
_DOUBLE = Format.DOUBLE


def number_of(text: str, type: Type, order: ByteOrder) -> int:
    """An integer may be negative, or too wide for its type."""
    if text in _WORDS:
        return _WORDS[text]
    if isinstance(type, Float):
        bits = _float_bits(text, type)
        return bits if type.format is None else as_stored(bits, type.format, order)
    if found := _INTEGER.fullmatch(text):
        return int(found[1], 16) if found[1] else int(text)
    raise InputError(f"'{text[:40]}' is no integer")


def _float_bits(text: str, type: Float) -> int:
    if found := _BITS.fullmatch(text):
        bits = int(found[2], 16)
        if found[1] in ("0xL", "0xM"):  # the low half comes first
            return bits >> 64 | bits % (1 << 64) << 64
        return _from_double(bits, type) if found[1] == "0x" else bits
    if found := _NAN.fullmatch(text):
        quiet = _encoded(-math.nan if found[1] == "-" else math.nan, type)
        return (_encoded(float(f"{found[1]}inf"), type) if found[2] else quiet) | int(found[3] or "0", 16)
    if _DECIMAL.fullmatch(text):
        return _encoded(Fraction(text) or float(text), type)
    try:
        return _encoded(float.fromhex(text) if re.search("inf|p", text) else float(int(text)), type)
    except (ValueError, OverflowError):
        raise InputError(f"'{text[:40]}' is no floating value") from None


def _from_double(bits: int, type: Float) -> int:
    """Older releases write a ``float`` as the double of the same value, or with the same payload."""
    number = decode(bits, _DOUBLE)
    if type.format in (Format.SINGLE, _DOUBLE) and isinstance(number, float) and math.isnan(number):
        payload = bits % (2 * _DOUBLE.quiet_bit) >> _DOUBLE.precision - type.format.precision
        return encode(math.copysign(math.inf, number), type.format) | payload
    return _encoded(number, type)


def _encoded(number: Real, type: Float) -> int:
    if type.format is not None:
        return encode(number, type.format)
    if type.name == "half":
        return int.from_bytes(struct.pack("<e", float(number)), "little")
    return encode(number, Format.SINGLE) + 0x7FFF >> 16
