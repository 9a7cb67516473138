"""The floating-point arithmetic of SSE, AVX and FMA."""

import re
from collections.abc import Callable
from functools import partial, reduce
from operator import or_

from litmus.oracle.softfloat import Nans
from targets.arch.x86 import flags
from targets.arch.x86.lanes import Lanes, Source, groups_of, read_lanes, write_lanes
from targets.arch.x86.operands import Memory, Operand, Vector, read, write
from targets.isa.base import Meaning, Register, Semantics, Unsupported
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, CHANGED_MODE, Comparison, Fpu, negated
from targets.isa.word import Word, concatenate

#: Makes the unit for one instruction.
fpu = partial(Fpu, Nans.FIRST_OR_NEGATIVE)
#: MXCSR above its six exception flags: every exception masked, rounding to nearest, and no flushing.
_MODE, _FLAG_BITS = 0x1F80 >> 6, 6
_WIDTHS = {"s": 32, "d": 64}
#: The orderings under which each predicate holds. Its other spellings differ only in their exceptions.
_PREDICATES = {
    "eq eq_os": "e",
    "lt lt_oq": "l",
    "le le_oq": "le",
    "gt gt_oq": "g",
    "ge ge_oq": "ge",
    "unord unord_s": "u",
    "ord ord_s": "leg",
    "neq neq_us": "lgu",
    "neq_oq neq_os": "lg",
    "eq_uq eq_us": "eu",
    "nlt nlt_uq": "egu",
    "nle nle_uq": "gu",
    "ngt ngt_uq": "leu",
    "nge nge_uq": "lu",
}
#: The lanes of the packed conversions: their widths, and for integers whether they are signed.
_LANES = {
    "ps": (32, None),
    "pd": (64, None),
    "dq": (32, True),
    "qq": (64, True),
    "udq": (32, False),
    "uqq": (64, False),
}
#: Takes the processor, the number of a lane, and that lane of each source.
Operation = Callable[..., Word]


def set_comparison(cpu: Cpu, found: Comparison) -> None:
    """A NaN sets ZF, PF and CF."""
    less, equal, _, unordered = found
    flags.set_flags(cpu, (~unordered).resize(8), less | unordered, zero=equal | unordered)


def to_integer(a: Word, signed: bool, bits: int) -> Word:
    """What does not fit gives the lowest signed number, or the highest unsigned one."""
    whole, fits = fpu().truncate(a, signed, bits)
    return fits.choose(whole, 1 << bits - 1 if signed else -1)


def _holds(orderings: str, cpu: Cpu, lane: int, a: Word, b: Word) -> Word:
    found = dict(zip("legu", fpu().compare(a, b), strict=True))
    return reduce(or_, (found[letter] for letter in orderings)).resize(a.bits, signed=True)


def _fused(order: str, negate: bool, signs: str, cpu: Cpu, lane: int, *sources: Word) -> Word:
    """``signs`` are those of the addend in the even and the odd lanes."""
    a, b, c = (sources[int(digit) - 1] for digit in order)
    return fpu().fused(cpu, negated(a) if negate else a, b, negated(c) if signs[lane % 2] == "-" else c)


def _arithmetic(even: str, odd: str, cpu: Cpu, lane: int, a: Word, b: Word) -> Word:
    return fpu().arithmetic(odd if lane % 2 else even, a, b)


_BINARY: dict[str, Operation] = {
    **{name: partial(_arithmetic, name, name) for name in ARITHMETIC},
    "addsub": partial(_arithmetic, "sub", "add"),
    "min": lambda cpu, lane, a, b: fpu().compare(a, b).less.choose(a, b),
    "max": lambda cpu, lane, a, b: fpu().compare(a, b).greater.choose(a, b),
    **{f"cmp{name}": partial(_holds, when) for names, when in _PREDICATES.items() for name in names.split()},
}
#: With no order it is FMA4's, which has a target apart from its three sources.
_FUSED: dict[str, Operation] = {
    f"f{negate}m{name}{order}": partial(_fused, order or "123", bool(negate), signs)
    for negate in ("", "n")
    for name, signs in {"add": "++", "sub": "--", "addsub": "-+", "subadd": "+-"}.items()
    for order in ("132", "213", "231", "")
}


def _low(cpu: Cpu, source: Source, bits: int) -> Word:
    """Capstone gives some scalars in memory the size of a whole register."""
    return read(cpu, source._replace(bits=bits)) if isinstance(source, Memory) else cpu.get(source.slot, bits)


def _write_low(vex: bool, cpu: Cpu, target: Vector | Register, rest: Vector, word: Word) -> None:
    if isinstance(target, Register):  # a mask of AVX-512
        write(cpu, target, word.bit(0))
    else:
        write_lanes(vex, cpu, target, [cpu.get(rest.slot, 128).insert(0, word)])


def _scalar(
    operation: Operation, bits: int, vex: bool, cpu: Cpu, target: Vector, first: Vector, *others: Source
) -> None:
    _write_low(
        vex, cpu, target, first, operation(cpu, 0, *(_low(cpu, one, bits) for one in (first, *others)))
    )


def _scalar_alone(
    operation: Operation, bits: int, vex: bool, cpu: Cpu, target: Vector, *sources: Source
) -> None:
    write_lanes(vex, cpu, target, [operation(cpu, 0, *(_low(cpu, source, bits) for source in sources))])


def _packed(operation: Operation, bits: int, vex: bool, cpu: Cpu, target: Source, *sources: Source) -> None:
    rows = zip(*(read_lanes(cpu, source, bits) for source in sources), strict=True)
    lanes = [operation(cpu, lane, *words) for lane, words in enumerate(rows)]
    if isinstance(target, Register):
        write(cpu, target, concatenate(lane.bit(0) for lane in lanes))
    else:
        write_lanes(vex, cpu, target, lanes)


def _horizontal(name: str, bits: int, vex: bool, cpu: Cpu, target: Vector, a: Source, b: Source) -> None:
    groups = zip(groups_of(read_lanes(cpu, a, bits)), groups_of(read_lanes(cpu, b, bits)), strict=True)
    lanes: Lanes = [lane for first, second in groups for lane in (*first, *second)]
    write_lanes(vex, cpu, target, list(map(partial(fpu().arithmetic, name), lanes[::2], lanes[1::2])))


def _whole(control: object, cpu: Cpu, lane: int, *sources: Word) -> Word:
    if control not in (3, 11):  # towards zero, with or without the exception
        raise Unsupported
    return fpu().whole(sources[-1])


def _round(shape: Semantics, bits: int, vex: bool, cpu: Cpu, *operands: Source | int) -> None:
    shape(partial(_whole, operands[-1]), bits, vex, cpu, *operands[:-1])


def _compare(bits: int, vex: bool, cpu: Cpu, a: Vector, b: Source) -> None:
    set_comparison(cpu, fpu().compare(_low(cpu, a, bits), _low(cpu, b, bits)))


def _resize(bits: int, to: int, vex: bool, cpu: Cpu, target: Vector, rest: Vector, source: Source) -> None:
    _write_low(vex, cpu, target, rest, fpu().convert(_low(cpu, source, bits), to))


def _from_integer(
    signed: bool, bits: int, vex: bool, cpu: Cpu, target: Vector, rest: Vector, source: Register | Memory
) -> None:
    _write_low(vex, cpu, target, rest, fpu().from_integer(read(cpu, source), signed, bits))


def _to_integer(signed: bool, bits: int, vex: bool, cpu: Cpu, target: Register, source: Source) -> None:
    write(cpu, target, to_integer(_low(cpu, source, bits), signed, target.bits))


def _convert_lanes(kind: str, to: str, vex: bool, cpu: Cpu, target: Vector, source: Source) -> None:
    (bits, from_signed), (new_bits, to_signed) = _LANES[kind], _LANES[to]

    def convert(lane: Word) -> Word:
        if from_signed is not None:
            return fpu().from_integer(lane, from_signed, new_bits)
        return fpu().convert(lane, new_bits) if to_signed is None else to_integer(lane, to_signed, new_bits)

    write_lanes(
        vex, cpu, target, [convert(lane) for lane in read_lanes(cpu, source, bits)[: target.bits // new_bits]]
    )


def _store_status(vex: bool, cpu: Cpu, target: Memory) -> None:
    write(cpu, target._replace(bits=32), cpu.undefined(_FLAG_BITS).below(cpu.word(_MODE, 32 - _FLAG_BITS)))


def _load_status(vex: bool, cpu: Cpu, source: Memory) -> None:
    cpu.doubt(~_low(cpu, source, 32).field(_FLAG_BITS, 32 - _FLAG_BITS).equals(_MODE), CHANGED_MODE)


def _tables() -> tuple[dict[str, Semantics], dict[str, Semantics]]:
    combining: dict[str, Semantics] = {
        "cvtss2sd": partial(_resize, 32, 64),
        "cvtsd2ss": partial(_resize, 64, 32),
    }
    plain: dict[str, Semantics] = {"stmxcsr": _store_status, "ldmxcsr": _load_status}
    for size, bits in _WIDTHS.items():
        for name, operation in (_BINARY | _FUSED).items():
            fma4 = name in _FUSED and name.isalpha()
            combining[f"{name}s{size}"] = partial(_scalar_alone if fma4 else _scalar, operation, bits)
            combining[f"{name}p{size}"] = partial(_packed, operation, bits)
        combining |= {f"h{name}p{size}": partial(_horizontal, name, bits) for name in ("add", "sub")}
        for name in ("round", "rndscale"):
            combining[f"{name}s{size}"] = partial(_round, _scalar, bits)
            plain[f"{name}p{size}"] = partial(_round, _packed, bits)
        for sign in ("", "u"):
            combining[f"cvt{sign}si2s{size}"] = partial(_from_integer, not sign, bits)
            plain[f"cvtts{size}2{sign}si"] = partial(_to_integer, not sign, bits)
            plain[f"{sign}comis{size}"] = partial(_compare, bits)
        for other, (_, signed) in _LANES.items():
            plain[f"cvt{other}2p{size}"] = partial(_convert_lanes, other, f"p{size}")
            if signed is not None:
                plain[f"cvttp{size}2{other}"] = partial(_convert_lanes, f"p{size}", other)
    return combining, plain


#: Without a VEX prefix, the target of one of the first kind is also its first source.
_COMBINING, _PLAIN = _tables()
_SCALAR = re.compile(r"(?:cmp\w+|u?comi|add|sub|mul|div|min|max)s([sd])|cvtt?s([sd])2\w+")


def float_meaning(vex: bool, name: str, operands: tuple[Operand | Vector, ...]) -> Meaning | None:
    """The name is without its ``v``."""
    if (scalar := _SCALAR.fullmatch(name)) and isinstance(operands[-1], Memory):
        operands = (*operands[:-1], operands[-1]._replace(bits=_WIDTHS[scalar[1] or scalar[2]]))
    if name in _COMBINING:
        reads_target = not vex or re.match(r"f\D+\d", name)
        return Meaning(partial(_COMBINING[name], vex), (operands[0], *operands) if reads_target else operands)
    return Meaning(partial(_PLAIN[name], vex), operands) if name in _PLAIN else None
