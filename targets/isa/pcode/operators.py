"""P-code's operations on values. Each takes the width of its result, and then its operands."""

import operator
from collections.abc import Callable
from functools import partial

from litmus.oracle.softfloat import Nans
from targets.isa.cpu import Cpu
from targets.isa.floating import Fpu, magnitude, negated, undefined_if, with_any_nan
from targets.isa.word import Word

#: They also take single bits as they are, which keeps a condition simple.
LOGIC: dict[str, Callable[..., Word]] = {
    "BOOL_NEGATE": operator.invert,
    **{f"{kind}_AND": operator.and_ for kind in ("BOOL", "INT")},
    **{f"{kind}_OR": operator.or_ for kind in ("BOOL", "INT")},
    **dict.fromkeys(("BOOL_XOR", "INT_XOR", "INT_NOTEQUAL"), operator.xor),
    "INT_EQUAL": lambda a, b: ~(a ^ b),
}


def _shift(shift: Callable[[Word, Word], Word], bits: int, word: Word, count: Word) -> Word:
    """A count may be of any size."""
    if count.most < 128:
        return shift(word, count)
    return count.less(bits, signed=False).choose(
        shift(word, count & 127), shift(shift(word, count.like(bits - 1)), count.like(1))
    )


def _signed_carry(bits: int, a: Word, b: Word) -> Word:
    return ~(a.sign ^ b.sign) & (a.sign ^ (a + b).sign)


def _signed_borrow(bits: int, a: Word, b: Word) -> Word:
    """Written so that with the sign of the difference it simplifies to a comparison."""
    return a.less(b) ^ (a - b).sign


INTEGER: dict[str, Callable[..., Word]] = {
    "INT_ZEXT": lambda bits, a: a.resize(bits),
    "INT_SEXT": lambda bits, a: a.resize(bits, signed=True),
    "INT_ADD": lambda bits, a, b: a + b,
    "INT_SUB": lambda bits, a, b: a - b,
    "INT_MULT": lambda bits, a, b: a * b,
    "INT_AND": lambda bits, a, b: a & b,
    "INT_OR": lambda bits, a, b: a | b,
    "INT_XOR": lambda bits, a, b: a ^ b,
    "INT_2COMP": lambda bits, a: -a,
    "INT_NEGATE": lambda bits, a: ~a,
    "INT_DIV": lambda bits, a, b: a.divide(b, signed=False),
    "INT_SDIV": lambda bits, a, b: a.divide(b, signed=True),
    "INT_REM": lambda bits, a, b: a.remainder(b, signed=False),
    "INT_SREM": lambda bits, a, b: a.remainder(b, signed=True),
    "INT_LEFT": partial(_shift, Word.__lshift__),
    "INT_RIGHT": partial(_shift, Word.__rshift__),
    "INT_SRIGHT": partial(_shift, Word.shift_signed),
    "INT_EQUAL": lambda bits, a, b: a.equals(b),
    "INT_NOTEQUAL": lambda bits, a, b: ~a.equals(b),
    "INT_LESS": lambda bits, a, b: a.less(b, signed=False),
    "INT_SLESS": lambda bits, a, b: a.less(b),
    "INT_LESSEQUAL": lambda bits, a, b: ~b.less(a, signed=False),
    "INT_SLESSEQUAL": lambda bits, a, b: ~b.less(a),
    "INT_CARRY": lambda bits, a, b: (a + b).less(a, signed=False),
    "INT_SCARRY": _signed_carry,
    "INT_SBORROW": _signed_borrow,
    "PIECE": lambda bits, high, low: low.below(high),
    "SUBPIECE": lambda bits, a, at: a.field(8 * at.known, min(bits, a.bits - 8 * at.known)).resize(bits),
    "POPCOUNT": lambda bits, a: a.count_ones().resize(bits),
    "LZCOUNT": lambda bits, a: a.leading_zeros().resize(bits),
}
#: Their result may be a NaN.
_ROUNDING: dict[str, Callable[..., Word]] = {
    "FLOAT_ADD": lambda fpu, bits, a, b: fpu.arithmetic("add", a, b),
    "FLOAT_SUB": lambda fpu, bits, a, b: fpu.arithmetic("sub", a, b),
    "FLOAT_MULT": lambda fpu, bits, a, b: fpu.arithmetic("mul", a, b),
    "FLOAT_DIV": lambda fpu, bits, a, b: fpu.arithmetic("div", a, b),
    "FLOAT_FLOAT2FLOAT": lambda fpu, bits, a: fpu.convert(a, bits),
}
_EXACT: dict[str, Callable[..., Word]] = {
    "FLOAT_EQUAL": lambda fpu, bits, a, b: fpu.compare(a, b).equal,
    "FLOAT_NOTEQUAL": lambda fpu, bits, a, b: ~fpu.compare(a, b).equal,
    "FLOAT_LESS": lambda fpu, bits, a, b: fpu.compare(a, b).less,
    "FLOAT_LESSEQUAL": lambda fpu, bits, a, b: operator.or_(*fpu.compare(a, b)[:2]),
    "FLOAT_NAN": lambda fpu, bits, a: fpu.is_nan(a),
    "FLOAT_NEG": lambda fpu, bits, a: negated(a),
    "FLOAT_ABS": lambda fpu, bits, a: magnitude(a),
    "FLOAT_INT2FLOAT": lambda fpu, bits, a: fpu.from_integer(a, True, bits),
}
FLOATING = frozenset({*_ROUNDING, *_EXACT, "FLOAT_TRUNC"})


def floating(cpu: Cpu, nans: Nans | None, operation: str, bits: int, *operands: Word) -> Word:
    """A conversion that is out of range is undefined, since p-code does not say what it gives."""
    fpu = Fpu() if nans is None else Fpu(nans)
    if operation == "FLOAT_TRUNC":
        whole, fits = fpu.truncate(operands[0], True, bits)
        return undefined_if(cpu, ~fits, whole)
    if operation in _EXACT:
        return _EXACT[operation](fpu, bits, *operands)
    result = _ROUNDING[operation](fpu, bits, *operands)
    return with_any_nan(cpu, result) if nans is None else result
