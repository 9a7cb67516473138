"""The arithmetic that SLEIGH lacks or has wrong: divisions, conversions to integers, VIS and fused sums."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from targets.arch.sparc.floating import truncated
from targets.arch.sparc.registers import FLOAT_BITS, GENERAL, SHUFFLE_MASK, SLOTS, Float, Operand, read, write
from targets.isa.base import Register, Semantics, VectorArithmetic
from targets.isa.cpu import Cpu
from targets.isa.floating import Fpu, negated, with_any_nan
from targets.isa.word import Word, concatenate

#: Values of the field op3.
_FLOAT, _VIS, _FUSED = 0x34, 0x36, 0x37
#: Where an instruction has its first, second and third source, and its target.
_FIELDS = (14, 0, 9, 25)
#: Takes a ``Cpu`` and the sources.
_Operation = Callable[..., Word]


class _Encoded(NamedTuple):
    name: str
    #: For each of the ``_FIELDS``: r for a general register, s, d or q for a floating one, or - for none.
    kinds: str
    operation: _Operation


def _divisor(cpu: Cpu, word: Word) -> Word:
    cpu.doubt(word.equals(0), "a division may trap")
    return word


def _divide(signed: bool, cpu: Cpu, a: Word, b: Word) -> Word:
    return a.divide(_divisor(cpu, b), signed)


def _divide_words(signed: bool, cpu: Cpu, a: Word, b: Word) -> Word:
    """The dividend's high half is in Y. A quotient that is too large gives the nearest that fits."""
    dividend = a.resize(32).below(cpu.get(SLOTS["Y"], 32))
    quotient = _divide(signed, cpu, dividend, b.resize(32).resize(64, signed))
    if not signed:
        return quotient.minimum(cpu.word(2**32 - 1), False)
    return quotient.minimum(cpu.word(2**31 - 1), True).maximum(cpu.word(-(2**31)), True)


def _with_carry(subtracts: bool, sets_codes: bool, cpu: Cpu, a: Word, b: Word) -> Word:
    carry = cpu.get(SLOTS["x_cf"], 1)
    combine: Callable[[Word, Word], Word] = operator.sub if subtracts else operator.add
    for width, bits in (("i", 32), ("x", 64)) if sets_codes else ():
        x, y = a.resize(bits), b.resize(bits)
        wide, exact = (
            combine(combine(x.resize(bits + 2, signed), y.resize(bits + 2, signed)), carry)
            for signed in (False, True)
        )
        result = wide.resize(bits)
        flags = (result.sign, result.equals(0), exact.sign ^ result.sign, wide.bit(bits))
        for letter, flag in zip("nzvc", flags, strict=True):
            cpu.put(SLOTS[f"{width}_{letter}f"], flag)
    return combine(combine(a, b), carry)


def _in_lanes(combine: Callable[[Word, Word], Word], bits: int, cpu: Cpu, a: Word, b: Word) -> Word:
    return concatenate(map(combine, a.lanes(bits), b.lanes(bits)))


def _set_mask(cpu: Cpu, a: Word, b: Word) -> Word:
    cpu.put(SHUFFLE_MASK, (a + b).resize(32))
    return a + b


def _shuffle(cpu: Cpu, a: Word, b: Word) -> Word:
    """Each four bits of the mask choose a byte of the sources, counted from the highest of the first."""
    if (mask := cpu.get(SHUFFLE_MASK, 32).known) is None:
        raise VectorArithmetic
    return concatenate(b.below(a).bytes_at(mask >> low & 15, 1, "big") for low in range(0, 32, 4))


def _negative(name: str, cpu: Cpu, a: Word, b: Word) -> Word:
    return with_any_nan(cpu, negated(Fpu().arithmetic(name, a, b)))


def _fused(subtracts: bool, negates: bool, cpu: Cpu, a: Word, b: Word, c: Word) -> Word:
    result = Fpu().fused(cpu, a, b, negated(c) if subtracts else c)
    return with_any_nan(cpu, negated(result) if negates else result)


#: In the order of their numbers, each with the sources that it has.
_LOGIC: dict[str, tuple[str, _Operation]] = {
    "zero": ("--", lambda cpu, bits: cpu.word(0, bits)),
    "nor": ("ff", lambda cpu, bits, a, b: ~(a | b)),
    "andnot2": ("ff", lambda cpu, bits, a, b: a & ~b),
    "not2": ("-f", lambda cpu, bits, b: ~b),
    "andnot1": ("ff", lambda cpu, bits, a, b: ~a & b),
    "not1": ("f-", lambda cpu, bits, a: ~a),
    "xor": ("ff", lambda cpu, bits, a, b: a ^ b),
    "nand": ("ff", lambda cpu, bits, a, b: ~(a & b)),
    "and": ("ff", lambda cpu, bits, a, b: a & b),
    "xnor": ("ff", lambda cpu, bits, a, b: ~(a ^ b)),
    "src1": ("f-", lambda cpu, bits, a: a),
    "ornot2": ("ff", lambda cpu, bits, a, b: a | ~b),
    "src2": ("-f", lambda cpu, bits, b: b),
    "ornot1": ("ff", lambda cpu, bits, a, b: ~a | b),
    "or": ("ff", lambda cpu, bits, a, b: a | b),
    "one": ("--", lambda cpu, bits: cpu.word(-1, bits)),
}


def _logic(operation: _Operation, bits: int, cpu: Cpu, *sources: Word) -> Word:
    return operation(cpu, bits, *sources)


def _encodings() -> dict[tuple[int, int], _Encoded]:
    """By op3 and opf. A fused sum has its third source in the high bits of opf, which are left out."""
    table = {
        (_FLOAT, 0xC7): _Encoded("fqtos", "-q-s", lambda cpu, a: with_any_nan(cpu, Fpu().convert(a, 32))),
        (_VIS, 0x16): _Encoded("umulxhi", "rr-r", lambda cpu, a, b: a.multiply_high(b, False)),
        (_VIS, 0x17): _Encoded("lzcnt", "-r-r", lambda cpu, a: a.leading_zeros()),
        (_VIS, 0x19): _Encoded("bmask", "rr-r", _set_mask),
        (_VIS, 0x4C): _Encoded("bshuffle", "dd-d", _shuffle),
        (_VIS, 0x110): _Encoded("movdtox", "-d-r", lambda cpu, a: a),
        (_VIS, 0x111): _Encoded("movstouw", "-s-r", lambda cpu, a: a),
        (_VIS, 0x113): _Encoded("movstosw", "-s-r", lambda cpu, a: a.resize(64, signed=True)),
        (_VIS, 0x118): _Encoded("movxtod", "-r-d", lambda cpu, a: a),
        (_VIS, 0x119): _Encoded("movwtos", "-r-s", lambda cpu, a: a.resize(32)),
    }
    for code, size in enumerate(FLOAT_BITS, 1):
        table[_FLOAT, 0x80 + code] = _Encoded(f"f{size}tox", f"-{size}-d", partial(truncated, True, 64))
        table[_FLOAT, 0xD0 + code] = _Encoded(f"f{size}toi", f"-{size}-s", partial(truncated, True, 32))
    for code, size in enumerate("sd", 1):
        for first, name in ((0x50, "add"), (0x58, "mul")):
            kinds = f"{size}{size}-{size}"
            table[_FLOAT, first + code] = _Encoded(f"fn{name}{size}", kinds, partial(_negative, name))
        for index, name in enumerate(("madd", "msub", "nmsub", "nmadd")):
            fused = partial(_fused, "sub" in name, name[0] == "n")
            table[_FUSED, 4 * index + code] = _Encoded(f"f{name}{size}", 4 * size, fused)
        for index, (name, (sources, operation)) in enumerate(_LOGIC.items()):
            table[_VIS, 0x60 + 2 * index + code % 2] = _Encoded(
                f"f{name}{size}", f"{sources}-f".replace("f", size), partial(_logic, operation, 32 * code)
            )
    for index, name in enumerate(("add", "sub")):
        for code, bits, size in (
            (0x50, 16, ""),
            (0x51, 16, "s"),
            (0x52, 32, ""),
            (0x53, 32, "s"),
            (0x42, 64, ""),
        ):
            lanes = partial(_in_lanes, getattr(operator, name), bits)
            table[_VIS, code + 4 * index] = _Encoded(
                f"fp{name}{bits}{size}", "ss-s" if size else "dd-d", lanes
            )
        for code, ending in ((0x11, ""), (0x13, "cc")):
            carried = partial(_with_carry, name == "sub", bool(ending))
            table[_VIS, code + 0x30 * index] = _Encoded(f"{name}xc{ending}", "rr-r", carried)
    return table


_ENCODINGS = _encodings()


def _register(kind: str, field: int) -> str:
    """The lowest bit of a wide floating register's field is the highest of its number."""
    if kind == "r":
        return GENERAL[field]
    return f"f{kind}{field if kind == 's' else field & 30 | field % 2 << 5}"


def disassemble(word: int) -> tuple[str, str] | None:
    op3, opf = word >> 19 & 63, word >> 5 & 511
    if word >> 30 != 2 or not (found := _ENCODINGS.get((op3, opf % 16 if op3 == _FUSED else opf))):
        return None
    fields = zip(found.kinds, _FIELDS, strict=True)
    return found.name, ",".join(_register(kind, word >> low & 31) for kind, low in fields if kind != "-")


def _compute(operation: _Operation, cpu: Cpu, *operands: Operand) -> None:
    *sources, target = operands
    assert isinstance(target, Register | Float)
    write(cpu, target, operation(cpu, *(read(cpu, source) for source in sources)))


ARITHMETIC: dict[str, Semantics] = {
    **{each.name: partial(_compute, each.operation) for each in _ENCODINGS.values()},
    **{f"{sign}divx": partial(_compute, partial(_divide, sign == "s")) for sign in "su"},
    **{f"{sign}div": partial(_compute, partial(_divide_words, sign == "s")) for sign in "su"},
}
