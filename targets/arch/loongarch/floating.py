"""Floating-point instructions, which SLEIGH has wrong too often."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

from litmus.oracle.softfloat import Nans
from targets.arch.loongarch.registers import STATUS, Operand, locate, read, write
from targets.isa.base import Register, Semantics
from targets.isa.cpu import Cpu
from targets.isa.floating import (
    ARITHMETIC,
    CHANGED_MODE,
    Fpu,
    magnitude,
    negated,
    with_sign,
)
from targets.isa.word import Word

_SIZES = {"s": 32, "d": 64}
_INTEGERS = {"w": (True, 32), "l": (True, 64), "wu": (False, 32), "lu": (False, 64)}
#: For each condition, the fields of a ``Comparison`` in which it holds: less, equal, greater and unordered.
_CONDITIONS = {
    "af": (),
    "lt": (0,),
    "eq": (1,),
    "le": (0, 1),
    "un": (3,),
    "ult": (0, 3),
    "ueq": (1, 3),
    "ule": (0, 1, 3),
    "ne": (0, 2),
    "or": (0, 1, 2),
    "une": (0, 2, 3),
}
#: What each of the status register's four names reaches: all, the traps, the flags and the rounding mode.
_STATUS_FIELDS = (0x1F1F_031F, 0x1F, 0x1F1F_0000, 0x300)
_MODE = _STATUS_FIELDS[1] | _STATUS_FIELDS[3]


class Operation(NamedTuple):
    """Of one value, or of each lane of a vector. ``run`` takes a ``Cpu`` and sources of so many ``bits``."""

    run: Callable[..., Word]
    bits: int


def _fpu() -> Fpu:
    return Fpu(Nans.SIGNALLING_FIRST)


def _arithmetic(name: str, cpu: Cpu, a: Word, b: Word) -> Word:
    return _fpu().arithmetic(name, a, b)


def _fused(negates: bool, subtracts: bool, cpu: Cpu, a: Word, b: Word, c: Word) -> Word:
    result = _fpu().fused(cpu, a, b, negated(c) if subtracts else c)
    return negated(result) if negates else result


def _compare(fields: Sequence[int], cpu: Cpu, a: Word, b: Word) -> Word:
    found = _fpu().compare(a, b)
    return reduce(or_, (found[field] for field in fields), cpu.word(0, 1))


def _from_integer(signed: bool, bits: int, cpu: Cpu, a: Word) -> Word:
    return _fpu().from_integer(a, signed, bits)


def _truncate(signed: bool, bits: int, cpu: Cpu, a: Word) -> Word:
    return _fpu().truncate(a, signed, bits).saturated


def _of_size(size: str, bits: int) -> dict[str, Operation]:
    runs: dict[str, Callable[..., Word]] = {
        **{name: partial(_arithmetic, name) for name in ARITHMETIC},
        **{
            name: partial(_fused, name[0] == "n", "sub" in name)
            for name in ("madd", "msub", "nmadd", "nmsub")
        },
        **{
            f"cmp.{kind}{name}": partial(_compare, each)
            for name, each in _CONDITIONS.items()
            for kind in "cs"
        },
        **{f"tintrz.{name}": partial(_truncate, *kind) for name, kind in _INTEGERS.items()},
        "max": lambda cpu, a, b: _fpu().extreme_number(True, a, b),
        "min": lambda cpu, a, b: _fpu().extreme_number(False, a, b),
        "recip": lambda cpu, a: _fpu().arithmetic("div", _fpu().constant(a, 1), a),
        "abs": lambda cpu, a: magnitude(a),
        "neg": lambda cpu, a: negated(a),
        "copysign": lambda cpu, a, b: with_sign(a, b),
        "mov": lambda cpu, a: a,
        "cvt.d" if bits == 32 else "cvt.s": lambda cpu, a: _fpu().convert(a, 96 - bits),
    }
    return {f"f{name}.{size}": Operation(run, bits) for name, run in runs.items()} | {
        f"ffint.{size}.{name}": Operation(partial(_from_integer, signed, bits), width)
        for name, (signed, width) in _INTEGERS.items()
    }


OPERATIONS = _of_size("s", 32) | _of_size("d", 64)
_MOVES = {
    **dict.fromkeys(("movgr2fr.w", "movfr2gr.s"), Operation(lambda cpu, a: a, 32)),
    **dict.fromkeys(("movgr2fr.d", "movfr2gr.d"), Operation(lambda cpu, a: a, 64)),
    **dict.fromkeys(("movgr2cf", "movfr2cf"), Operation(lambda cpu, a: a, 1)),
    **dict.fromkeys(("movcf2gr", "movcf2fr"), Operation(lambda cpu, a: a.resize(64), 1)),
    "movfrh2gr.s": Operation(lambda cpu, a: a.field(32, 32), 64),
    "fsel": Operation(lambda cpu, a, b, condition: condition.pick(b, a), 64),
}


def _compute(operation: Operation, cpu: Cpu, target: Register, *sources: Register) -> None:
    write(cpu, target, operation.run(cpu, *(read(cpu, source, operation.bits) for source in sources)))


def _set_high_word(cpu: Cpu, target: Register, source: Register) -> None:
    write(cpu, target, read(cpu, target, 32).below(read(cpu, source, 32)))


def _load(bits: int, cpu: Cpu, target: Register, base: Register, offset: Operand) -> None:
    write(cpu, target, cpu.load(locate(cpu, base, offset), bits))


def _store(bits: int, cpu: Cpu, source: Register, base: Register, offset: Operand) -> None:
    cpu.store(locate(cpu, base, offset), read(cpu, source, bits))


def _get_status(cpu: Cpu, target: Register, name: int) -> None:
    write(cpu, target, cpu.get(STATUS, 32) & _STATUS_FIELDS[name])


def _set_status(cpu: Cpu, name: int, source: Register) -> None:
    word = cpu.get(STATUS, 32) & ~_STATUS_FIELDS[name] | read(cpu, source, 32) & _STATUS_FIELDS[name]
    cpu.doubt(~(word & _MODE).equals(0), CHANGED_MODE)
    cpu.put(STATUS, word)


FLOATING: dict[str, Semantics] = {
    **{name: partial(_compute, operation) for name, operation in (OPERATIONS | _MOVES).items()},
    **{
        f"f{name}{indexed}.{size}": partial(access, bits)
        for name, access in (("ld", _load), ("st", _store))
        for indexed in ("", "x")
        for size, bits in _SIZES.items()
    },
    "movgr2frh.w": _set_high_word,
    "movfcsr2gr": _get_status,
    "movgr2fcsr": _set_status,
}
