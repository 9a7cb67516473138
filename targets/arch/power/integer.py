"""POWER's arithmetic, logic, rotations and shifts."""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.power.operands import CARRY, Field, Operand, compare, words_of
from targets.isa.base import Register, Semantics
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate, mask_of

#: Takes the ``Cpu``, then a word for each source register and a number for each immediate.
Value = Callable[..., Word]
LOGIC: dict[str, Callable[[Word, Word], Word]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "eqv": lambda a, b: ~(a ^ b),
    "andc": lambda a, b: a & ~b,
    "orc": lambda a, b: a | ~b,
}
_WIDTHS = {"w": 32, "d": 64}


def _mask(first: int, last: int) -> int:
    """The manual counts bits from the highest. The ones wrap around if ``first`` is after ``last``."""
    ones = (1 << 64 - first) - (1 << 63 - last)
    return ones if first <= last else ones - 1 + (1 << 64)


def _rotate(word: Word, count: Word | int, first: int, last: int) -> Word:
    """Rotate left, and mask. A word of 32 bits stands in both halves of the result."""
    low, bits = 63 - last, last - first + 1
    if isinstance(count, int) and 0 < bits <= word.bits - (start := (low - count) % word.bits):
        # As a field, a condition that was moved to a register comes out again as that condition.
        return (word.field(start, bits).resize(64) << low).depending_on(word.sources)
    rotated = word.rotate_right(-count)
    return (rotated if word.bits == 64 else rotated.below(rotated)) & _mask(first, last)


def _rotate_word(word: Word, count: Word | int, first: int, last: int) -> Word:
    return _rotate(word.resize(32), count, first + 32, last + 32)


def _insert_word(old: Word, word: Word, count: int, first: int, last: int) -> Word:
    return old & ~_mask(first + 32, last + 32) | _rotate_word(word, count, first, last)


def _insert(old: Word, word: Word, count: int, first: int) -> Word:
    return old & ~_mask(first, 63 - count) | _rotate(word, count, first, 63 - count)


def _shift(shift: Callable[[Word, Word], Word], bits: int, word: Word, count: Word) -> Word:
    return shift(word.resize(bits), count & 2 * bits - 1)


def _shift_signed(bits: int, cpu: Cpu, word: Word, count: Word | int) -> Word:
    """The carry is set if a negative number loses a one."""
    word, count = word.resize(bits), word.like(count) & 2 * bits - 1
    result = word.shift_signed(count)
    cpu.put(CARRY, word.sign & ~(result << count).equals(word))
    return result.resize(64, signed=True)


def _add_carrying(cpu: Cpu, a: Word, b: Word | int, carry: Word | int) -> Word:
    total = a.resize(a.bits + 1) + a.like(b) + carry
    cpu.put(CARRY, total.bit(a.bits))
    return total.resize(a.bits)


def _subtract_carrying(cpu: Cpu, a: Word, b: Word | int) -> Word:
    cpu.put(CARRY, ~a.like(b).less(a, signed=False))
    return a.like(b) - a


def _extended(invert: bool, constant: int, cpu: Cpu, a: Word, b: Word | None = None) -> Word:
    if invert and b and a.node == b.node:  # the usual way to read the carry, with any register
        a = b = a ^ b
    return _add_carrying(cpu, ~a if invert else a, b or constant, cpu.get(CARRY, 1))


def _divide(operation: Callable[..., Word], bits: int, signed: bool, cpu: Cpu, a: Word, b: Word) -> Word:
    a, b = a.resize(bits), b.resize(bits)
    undefined = b.equals(0) | (a.equals(1 << bits - 1) & b.equals(-1) if signed else 0)
    cpu.doubt(undefined, "the result of a division may be undefined")
    return operation(a, b, signed).resize(64, signed)


def _high_product(bits: int, signed: bool, a: Word, b: Word, addend: Word | None = None) -> Word:
    a, b = (word.resize(bits).resize(2 * bits, signed) for word in (a, b))
    total = a * b + (addend.resize(2 * bits, signed) if addend else 0)
    return total.field(bits, bits).resize(64, signed)


def _signed(bits: int, word: Word) -> Word:
    return word.resize(bits).resize(64, signed=True)


def _lanewise(bits: int, operation: Callable[..., Word], *words: Word) -> Word:
    lanes = zip(*(word.lanes(bits) for word in words), strict=True)
    return concatenate(operation(*parts) for parts in lanes)


def _count(count: Callable[[Word], Word], bits: int, word: Word) -> Word:
    return count(word.resize(bits))


def _upper(operation: Callable[[Word, int], Word], word: Word, number: int) -> Word:
    return operation(word, number << 16)


_PURE: dict[str, Callable[..., Word]] = {
    **LOGIC,
    **{f"{name}i": LOGIC[name] for name in ("and", "or", "xor")},
    **{
        f"{name}is": partial(_upper, getattr(operator, f"__{name}__")) for name in ("and", "or", "xor", "add")
    },
    **dict.fromkeys(("add", "addi"), operator.add),
    **dict.fromkeys(("sub", "subi"), operator.sub),
    **dict.fromkeys(("mulld", "mulli"), operator.mul),
    "mr": lambda a: a,
    "subf": lambda a, b: b - a,
    "neg": operator.neg,
    "mullw": lambda a, b: _signed(32, a) * _signed(32, b),
    "maddld": lambda a, b, c: a * b + c,
    **{
        f"{name}{size}{sign}": partial(_high_product, bits, not sign)
        for name, size, bits in (("mulh", "w", 32), ("mulh", "d", 64), ("maddh", "d", 64))
        for sign in ("", "u")
    },
    **{f"exts{size}": partial(_signed, bits) for size, bits in (("b", 8), ("h", 16), ("w", 32))},
    "extswsli": lambda a, count: _signed(32, a) << count,
    **{f"sl{size}": partial(_shift, operator.lshift, bits) for size, bits in _WIDTHS.items()},
    **{f"sr{size}": partial(_shift, operator.rshift, bits) for size, bits in _WIDTHS.items()},
    **dict.fromkeys(("rlwinm", "rlwnm"), _rotate_word),
    **dict.fromkeys(("rldicl", "rldcl"), lambda a, count, first: _rotate(a, count, first, 63)),
    **dict.fromkeys(("rldicr", "rldcr"), lambda a, count, last: _rotate(a, count, 0, last)),
    "rldic": lambda a, count, first: _rotate(a, count, first, 63 - count),
    "clrldi": lambda a, first: _rotate(a, 0, first, 63),
    "rlwimi": _insert_word,
    "rldimi": _insert,
    **{f"cntlz{size}": partial(_count, Word.leading_zeros, bits) for size, bits in _WIDTHS.items()},
    **{f"cnttz{size}": partial(_count, Word.trailing_zeros, bits) for size, bits in _WIDTHS.items()},
    **{
        f"popcnt{size}": partial(_lanewise, bits, Word.count_ones)
        for size, bits in {"b": 8, **_WIDTHS}.items()
    },
    **{
        f"br{size}": partial(_lanewise, bits, partial(Word.reverse, unit=8))
        for size, bits in {"h": 16, **_WIDTHS}.items()
    },
    "cmpb": partial(_lanewise, 8, partial(mask_of, Word.equals)),
}
_VALUES: dict[str, Value] = {
    **{name: partial(lambda pure, cpu, *words: pure(*words), pure) for name, pure in _PURE.items()},
    "li": lambda cpu, number: cpu.word(number),
    "lis": lambda cpu, number: cpu.word(number << 16),
    **dict.fromkeys(("addc", "addic"), partial(_add_carrying, carry=0)),
    **dict.fromkeys(("subfc", "subfic"), _subtract_carrying),
    **{
        f"{name}{ending}": partial(_extended, name == "subf", constant)
        for name in ("add", "subf")
        for ending, constant in (("e", 0), ("ze", 0), ("me", -1))
    },
    **{f"sra{size}{i}": partial(_shift_signed, bits) for size, bits in _WIDTHS.items() for i in ("", "i")},
    **{
        f"div{size}{sign}": partial(_divide, Word.divide, bits, not sign)
        for size, bits in _WIDTHS.items()
        for sign in ("", "u")
    },
    **{
        f"mod{sign}{size}": partial(_divide, Word.remainder, bits, sign == "s")
        for size, bits in _WIDTHS.items()
        for sign in "su"
    },
}


def _assign(name: str, records: bool) -> Semantics:
    value, inserts = _VALUES[name], name.endswith("imi")
    low_word_only = name in ("mulhw", "mulhwu", "divw", "divwu", "modsw", "moduw")

    def run(cpu: Cpu, target: Register, *sources: Operand) -> None:
        result = value(cpu, *words_of(cpu, (target, *sources) if inserts else sources))
        if result.bits > target.bits:
            result = result.resize(target.bits)
        elif low_word_only and cpu.compiled:
            result = result.resize(32).below(cpu.undefined(32))
        cpu.put(target.slot, result)
        if records:
            compare(cpu, Field(0), result.resize(target.bits), cpu.word(0), signed=True)

    return run


INTEGER = {f"{name}{dot}": _assign(name, bool(dot)) for name in _VALUES for dot in ("", ".")}
