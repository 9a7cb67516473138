"""How C constants and final states spell floating-point numbers."""

import math
import re
from fractions import Fraction

from litmus.floats import Format, Real, decode, encode
from litmus.types import DOUBLE, FLOAT, LONG_DOUBLE, Float

#: A floating constant of C, without its sign or suffix. Exponents are short, since their powers are computed.
CONSTANT = (
    r"(?:0[xX](?:[0-9a-fA-F]{1,60}\.?[0-9a-fA-F]{0,60}|\.[0-9a-fA-F]{1,60})[pP][-+]?\d{1,4}"
    r"|(?:\d{1,400}\.\d{0,400}|\.\d{1,400})(?:[eE][-+]?\d{1,4})?|\d{1,400}[eE][-+]?\d{1,4})"
)
_TYPED = re.compile(rf"({CONSTANT})([fFlL]?)")
_SUFFIXES = {"": DOUBLE, "f": FLOAT, "l": LONG_DOUBLE}
#: As states and as <math.h> name them.
SPECIAL = {"inf": math.inf, "nan": math.nan, "INFINITY": math.inf, "NAN": math.nan}


def constant(text: str) -> tuple[Real, Float] | None:
    """The exact number that a floating constant spells, and its type."""
    match = _TYPED.fullmatch(text)
    if not match:
        return None
    digits, ctype = match[1].lower(), _SUFFIXES[match[2].lower()]
    if not digits.startswith("0x"):
        return Fraction(digits) or 0.0, ctype
    significand, _, power = digits[2:].partition("p")
    whole, _, part = significand.partition(".")
    return int(whole + part, 16) * Fraction(2) ** (int(power) - 4 * len(part)) or 0.0, ctype


def number_of(text: str) -> Real | None:
    """What a state's value or an initial one spells: a constant, ``inf`` or ``nan``, with any sign."""
    digits = text.lstrip("+-")
    found = constant(digits)
    number = found[0] if found else SPECIAL.get(digits)
    return None if number is None else -number if text[0] == "-" else number


def text_of(bits: int, format: Format) -> str:
    """The one spelling of a value in a state: the fewest digits that give it back. All NaNs are ``nan``."""
    number = decode(bits, format)
    if isinstance(number, float):
        return repr(number)
    if format is Format.SINGLE:
        candidates = (repr(float(f"{float(number):.{digits}g}")) for digits in range(1, 18))
        return next(text for text in candidates if encode(Fraction(text), format) == bits)
    if decode(encode(number, Format.DOUBLE), Format.DOUBLE) == number:
        return repr(float(number))
    return f"{number.numerator:#x}p-{number.denominator.bit_length() - 1}"


def bits_of(text: str, ctype: Float, format: Format | None = None) -> int | None:
    """The value that a state spells so, in the type's own format unless another is given."""
    number = number_of(text)
    if number is None:
        return None
    if "x" not in text:  # only a hexadecimal value may be one that no double holds
        number = decode(encode(number, ctype.format), ctype.format)
    return encode(number, ctype.format if format is None else format)
