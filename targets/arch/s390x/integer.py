"""Loads, stores, arithmetic, logic, shifts and comparisons.

A family's members differ in their width, in how their last operand is extended, and in where it comes from.
Only the first two matter here, since ``read`` takes a register, an address or an immediate alike.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial

from targets.arch.s390x.operands import (
    Address,
    General,
    Operand,
    compare,
    holds,
    locate,
    odd,
    read,
    read_pair,
    set_code,
    write,
    write_pair,
)
from targets.isa.base import Semantics
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

#: It may set the condition code.
Operation = Callable[[Cpu, Word, Word], Word]
_Reader = Callable[[Cpu, Operand], Word]
#: The condition codes that stand for a carry, or for no borrow.
_CARRY = 3


def _extended(bits: int, source: int, signed: bool, cpu: Cpu, operand: Operand) -> Word:
    return read(cpu, operand, source).resize(bits, signed)


def _members(text: str) -> Iterator[tuple[str, int, _Reader]]:
    """In ``64 ag agr; 64s32 agf``, a number is a width. After ``s`` or ``u`` is that of the last operand."""
    for group in text.split(";"):
        shape, *names = group.split()
        bits, *source = map(int, shape.replace("u", "s").split("s"))
        for name in names:
            yield (
                name,
                bits,
                partial(_extended, bits, source[0], "s" in shape) if source else partial(read, bits=bits),
            )


def _family(run: Callable[..., None], how: object, text: str) -> dict[str, Semantics]:
    return {name: partial(run, how, bits, last) for name, bits, last in _members(text)}


def _unary(
    change: Callable[[Cpu, Word], Word], bits: int, last: _Reader, cpu: Cpu, target: General, source: Operand
) -> None:
    write(cpu, target, change(cpu, last(cpu, source)))


def _binary(
    operation: Operation, bits: int, last: _Reader, cpu: Cpu, target: General, *sources: Operand
) -> None:
    first = sources[0] if len(sources) == 2 else target
    write(cpu, target, operation(cpu, read(cpu, first, bits), last(cpu, sources[-1])))


def _compare(signed: bool, bits: int, last: _Reader, cpu: Cpu, a: Operand, b: Operand) -> None:
    compare(cpu, read(cpu, a, bits), last(cpu, b), signed)


def _store(
    change: Callable[[Word], Word], bits: int, last: _Reader, cpu: Cpu, source: General, at: Address
) -> None:
    write(cpu, at, change(last(cpu, source)))


def _same(cpu: Cpu, word: Word) -> Word:
    return word


def _signed(cpu: Cpu, result: Word, overflow: Word | int = 0) -> Word:
    set_code(cpu, result.equals(0), result.sign, overflow)
    return result


def _complement(cpu: Cpu, word: Word) -> Word:
    return _signed(cpu, -word, word.equals(1 << word.bits - 1))


def _positive(cpu: Cpu, word: Word) -> Word:
    return _signed(cpu, word.sign.choose(-word, word), word.equals(1 << word.bits - 1))


def _trap_if_zero(cpu: Cpu, word: Word) -> Word:
    cpu.doubt(word.equals(0), "the code may trap")
    return word


def add(cpu: Cpu, a: Word, b: Word) -> Word:
    total = a + b
    return _signed(cpu, total, ((a ^ total) & (b ^ total)).sign)


def _subtract(cpu: Cpu, a: Word, b: Word) -> Word:
    rest = a - b
    return _signed(cpu, rest, ((a ^ b) & (a ^ rest)).sign)


def _logical(cpu: Cpu, result: Word, carry: Word) -> Word:
    zero = result.equals(0)
    set_code(cpu, zero & ~carry, ~carry, carry & ~zero)
    return result


def add_logical(cpu: Cpu, a: Word, b: Word, carry: Word | int = 0) -> Word:
    total = a.resize(a.bits + 1) + b + carry
    return _logical(cpu, total.resize(a.bits), total.bit(a.bits))


def _subtract_logical(cpu: Cpu, a: Word, b: Word) -> Word:
    return _logical(cpu, a - b, ~a.less(b, signed=False))


def _subtract_borrowing(cpu: Cpu, a: Word, b: Word) -> Word:
    if a.node == b.node:  # the usual way to read the borrow, with any register
        a = b = a ^ b
    return add_logical(cpu, a, ~b, holds(cpu, _CARRY))


def _multiply_checked(cpu: Cpu, a: Word, b: Word) -> Word:
    exact = a.resize(2 * a.bits, True) * b.resize(2 * a.bits, True)
    result = exact.resize(a.bits)
    return _signed(cpu, result, ~result.resize(exact.bits, True).equals(exact))


def _bitwise(combine: Callable[[Word, Word], Word], cpu: Cpu, a: Word, b: Word) -> Word:
    result = combine(a, b)
    set_code(cpu, result.equals(0), 1)
    return result


#: By the letters that their mnemonics start with.
LOGIC: dict[str, Callable[[Word, Word], Word]] = {
    "n": operator.and_,
    "o": operator.or_,
    "x": operator.xor,
    "nc": lambda a, b: a & ~b,
    "oc": lambda a, b: a | ~b,
    "nn": lambda a, b: ~(a & b),
    "no": lambda a, b: ~(a | b),
    "nx": lambda a, b: ~(a ^ b),
}
BITWISE: dict[str, Operation] = {name: partial(_bitwise, combine) for name, combine in LOGIC.items()}


def _multiply_wide(
    signed: bool, bits: int, last: _Reader, cpu: Cpu, even: General, *sources: Operand
) -> None:
    a = read(cpu, sources[0] if len(sources) == 2 else odd(even), bits)
    write_pair(cpu, even, a.resize(2 * bits, signed) * last(cpu, sources[-1]).resize(2 * bits, signed))


def _divide(signed: bool, bits: int, last: _Reader, cpu: Cpu, even: General, source: Operand) -> None:
    """The dividend is the whole pair, but that a signed one of 64 bits is its second register."""
    dividend = read(cpu, odd(even)) if signed and bits == 64 else read_pair(cpu, even, bits)
    if not signed and read(cpu, even, bits).known == 0:
        dividend = dividend.resize(bits)
    divisor = last(cpu, source).resize(dividend.bits, signed)
    quotient, remainder = dividend.divide(divisor, signed), dividend.remainder(divisor, signed)
    traps = divisor.equals(0) | ~quotient.resize(bits).resize(quotient.bits, signed).equals(quotient)
    if signed:
        traps |= dividend.equals(1 << dividend.bits - 1) & divisor.equals(-1)
    cpu.doubt(traps, "a division may trap")
    write_pair(cpu, even, quotient.resize(bits).below(remainder.resize(bits)))


def _count(cpu: Cpu, place: Address | int) -> Word | int:
    return place & 63 if isinstance(place, int) else locate(cpu, place).resize(6).resize(64)


_Shift = Callable[[Cpu, Word, Word | int], Word]
_SHIFTS: dict[str, _Shift] = {
    "sll": lambda cpu, word, count: word << count,
    "srl": lambda cpu, word, count: word >> count,
    "sra": lambda cpu, word, count: _signed(cpu, word.shift_signed(count)),
    "rll": lambda cpu, word, count: word.rotate_right(-count),
}


def _shift(shift: _Shift, bits: int, cpu: Cpu, target: General, *sources: Address) -> None:
    word = read(cpu, sources[0] if len(sources) == 2 else target, bits)
    write(cpu, target, shift(cpu, word, _count(cpu, sources[-1])))


def _shift_pair(shift: _Shift, cpu: Cpu, even: General, count: Address) -> None:
    write_pair(cpu, even, shift(cpu, read_pair(cpu, even, 32), _count(cpu, count)))


def selection(bits: int, first: int, last: int) -> int:
    """The manual counts bits from the highest. The ones wrap around if ``first`` is after ``last``."""
    first, last = first % bits, last % bits
    ones = (1 << bits - first) - (1 << bits - 1 - last)
    return ones if first <= last else ones - 1 + (1 << bits)


def _selected(word: Word, mask: int, count: int) -> Word:
    """Rotate left, and mask. Adjacent bits are taken as a field, so that the others leave no trace."""
    low, bits = (mask & -mask).bit_length() - 1, mask.bit_count()
    start = (low - count) % 64
    if mask >> low == (1 << bits) - 1 and start + bits <= 64:
        return word.field(start, bits).resize(64) << low
    return word.rotate_right(-count) & mask


def _rotate_and_insert(
    bits: int, sets_code: bool, cpu: Cpu, target: General, source: General, first: int, last: int, count: int
) -> None:
    """A flag in ``last`` asks for zeros in the other bits."""
    mask = selection(bits, first, last)
    result = _selected(read(cpu, source), mask << target.low, count).field(target.low, bits)
    if not last & 0x80:
        result |= read(cpu, target, bits) & ~mask
    write(cpu, target, _signed(cpu, result) if sets_code else result)


def _rotate_and_combine(
    name: str, cpu: Cpu, target: General, source: General, first: int, last: int, count: int
) -> None:
    """A flag in ``first`` asks for the condition code alone."""
    mask = selection(64, first, last)
    other = _selected(read(cpu, source), mask, count)
    result = LOGIC[name](read(cpu, target), other | ~mask if name == "n" else other)
    set_code(cpu, (result & mask).equals(0), 1)
    if not first & 0x80:
        write(cpu, target, result)


def _test_under_mask(bits: int, cpu: Cpu, source: Operand, mask: int) -> None:
    """In a register, the leftmost bit tells two kinds of mixed bits apart."""
    word = read(cpu, source, bits)
    zero, mixed = (word & mask).equals(0), mask.bit_count() > 1
    one = ~word.bit(mask.bit_length() - 1) if mixed and isinstance(source, General) else 1
    set_code(cpu, zero, one, (word & mask).equals(mask) if mixed else ~zero)


def _find_leftmost_one(cpu: Cpu, even: General, source: General) -> None:
    word = read(cpu, source)
    count = word.leading_zeros()
    write_pair(cpu, even, (word & ~(word.like(1 << 63) >> count)).below(count))
    set_code(cpu, word.equals(0), 0)


def _count_ones(cpu: Cpu, target: General, source: General, whole: int = 0) -> None:
    word = read(cpu, source)
    write(cpu, target, word.count_ones() if whole & 8 else concatenate(map(Word.count_ones, word.lanes(8))))
    set_code(cpu, word.equals(0), 1)


#: The parts of a register that immediates go with, each with its lowest bit and its width.
_PARTS = {"hh": (48, 16), "hl": (32, 16), "lh": (16, 16), "ll": (0, 16), "hf": (32, 32), "lf": (0, 32)}


def _on_part(low: int, run: Semantics, cpu: Cpu, target: General, *rest: object) -> None:
    run(cpu, General(target.slot, low), *rest)


def _load_part(low: int, bits: int, cpu: Cpu, target: General, value: int) -> None:
    write(cpu, target, cpu.word(value % (1 << bits) << low))


def _of_part(part: str, low: int, bits: int) -> dict[str, Semantics]:
    table = _family(_unary, _same, f"{bits} ii{part}") | {f"tm{part}": partial(_test_under_mask, bits)}
    for name in "nox":
        table |= _family(_binary, BITWISE[name], f"{bits} {name}i{part}")
    moved = {name: partial(_on_part, low, run) for name, run in table.items()}
    return {**moved, f"lli{part}": partial(_load_part, low, bits)}


INTEGER: dict[str, Semantics] = {
    **_family(
        _unary,
        _same,
        """8 ic icy mvi mviy; 16 mvhhi; 32 l ly lr lrl lhi mvhi; 64 lg lgr lgrl lghi lgfi mvghi;
        32s8 lb lbr; 32s16 lh lhy lhr lhrl; 64s8 lgb lgbr; 64s16 lgh lghr lghrl; 64s32 lgf lgfr lgfrl;
        32u8 llc llcr; 32u16 llh llhr llhrl; 64u8 llgc llgcr; 64u16 llgh llghr llghrl;
        64u32 llgf llgfr llgfrl""",
    ),
    **_family(_unary, _signed, "32 lt ltr; 64 ltg ltgr; 64s32 ltgf ltgfr"),
    **_family(_unary, _complement, "32 lcr; 64 lcgr; 64s32 lcgfr"),
    **_family(_unary, _positive, "32 lpr; 64 lpgr; 64s32 lpgfr"),
    **_family(_unary, lambda cpu, a: _signed(cpu, a.sign.choose(a, -a)), "32 lnr; 64 lngr; 64s32 lngfr"),
    **_family(_unary, lambda cpu, a: a.reverse(8), "16 lrvh; 32 lrv lrvr; 64 lrvg lrvgr"),
    **_family(_unary, lambda cpu, a: a & ~0xFF, "32 lzrf; 64 lzrg; 64u32 llzrgf"),
    **_family(_unary, lambda cpu, a: a & 0x7FFF_FFFF, "64u32 llgt llgtr"),
    **_family(_unary, _trap_if_zero, "32 lat; 64 lgat; 64u32 llgfat"),
    **_family(_store, lambda a: a, "8 stc stcy; 16 sth sthy sthrl; 32 st sty strl; 64 stg stgrl"),
    **_family(_store, lambda a: a.reverse(8), "16 strvh; 32 strv; 64 strvg"),
    **dict.fromkeys(("la", "lay", "larl"), lambda cpu, target, at: write(cpu, target, locate(cpu, at))),
    **_family(
        _binary,
        add,
        """32 a ay ar ark ahi ahik afi; 32s16 ah ahy;
        64 ag agr agrk aghi aghik agfi; 64s16 agh; 64s32 agf agfr""",
    ),
    **_family(_binary, _subtract, "32 s sy sr srk; 32s16 sh shy; 64 sg sgr sgrk; 64s16 sgh; 64s32 sgf sgfr"),
    **_family(
        _binary,
        add_logical,
        "32 al aly alr alrk alfi alhsik; 64 alg algr algrk algfi alghsik; 64u32 algf algfr",
    ),
    **_family(
        _binary, _subtract_logical, "32 sl sly slr slrk slfi; 64 slg slgr slgrk slgfi; 64u32 slgf slgfr"
    ),
    **_family(
        _binary, lambda cpu, a, b: add_logical(cpu, a, b, holds(cpu, _CARRY)), "32 alc alcr; 64 alcg alcgr"
    ),
    **_family(_binary, _subtract_borrowing, "32 slb slbr; 64 slbg slbgr"),
    **_family(
        _binary,
        lambda cpu, a, b: a * b,
        "32 ms msy msr mhi msfi; 32s16 mh mhy; 64 msg msgr mghi msgfi; 64s16 mgh; 64s32 msgf msgfr",
    ),
    **_family(_binary, _multiply_checked, "32 msc msrkc; 64 msgc msgrkc"),
    **_family(_multiply_wide, True, "32 m mfy mr; 64 mg mgrk"),
    **_family(_multiply_wide, False, "32 ml mlr; 64 mlg mlgr"),
    **_family(_divide, True, "32 d dr; 64 dsg dsgr; 64s32 dsgf dsgfr"),
    **_family(_divide, False, "32 dl dlr; 64 dlg dlgr"),
    **{
        name: run
        for n, operation in BITWISE.items()
        for name, run in _family(
            _binary,
            operation,
            f"32 {n} {n}y {n}r {n}rk; 64 {n}g {n}gr {n}grk" if len(n) == 1 else f"32 {n}rk; 64 {n}grk",
        ).items()
    },
    **_family(
        _compare,
        True,
        """16 chhsi; 32 c cy cr crl chi cfi chsi; 32s16 ch chy chrl;
        64 cg cgr cgrl cghi cgfi cghsi; 64s16 cgh cghrl; 64s32 cgf cgfr cgfrl""",
    ),
    **_family(
        _compare,
        False,
        """8 cli cliy; 16 clhhsi; 32 cl cly clr clrl clfi clfhsi; 32u16 clhrl;
        64 clg clgr clgrl clgfi clghsi; 64u16 clghrl; 64u32 clgf clgfr clgfrl""",
    ),
    **dict.fromkeys(("tm", "tmy"), partial(_test_under_mask, 8)),
    **{name: run for part, place in _PARTS.items() for name, run in _of_part(part, *place).items()},
    **{
        name + ending: partial(_shift, shift, 64 if ending == "g" else 32)
        for name, shift in _SHIFTS.items()
        for ending in ("", "k", "g")
    },
    **{f"{name[:2]}d{name[2]}": partial(_shift_pair, _SHIFTS[name]) for name in ("sll", "srl", "sra")},
    "risbg": partial(_rotate_and_insert, 64, True),
    "risbgn": partial(_rotate_and_insert, 64, False),
    "risblg": partial(_rotate_and_insert, 32, False),
    **{f"r{name}sbg": partial(_rotate_and_combine, name) for name in "nox"},
    "flogr": _find_leftmost_one,
    "popcnt": _count_ones,
}
