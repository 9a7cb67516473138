"""RISC-V's F, D and Zfa. ``frm`` stays at rounding to nearest, and the exception flags are never known."""

import math
from collections.abc import Callable
from functools import partial

from litmus.floats import Format, encode
from targets.arch.riscv.registers import FIRST_FLOAT
from targets.arch.riscv.semantics import Address, locate
from targets.isa.base import Register, Semantics, Unsupported
from targets.isa.cpu import Cpu
from targets.isa.floating import (
    ARITHMETIC,
    CHANGED_MODE,
    FORMATS,
    Fpu,
    magnitude,
    negated,
    with_sign,
)
from targets.isa.word import Word

_SIZES = {"s": 32, "d": 64}
_INTEGERS = {"w": (True, 32), "wu": (False, 32), "l": (True, 64), "lu": (False, 64)}
_NEAREST = ("dyn", "rne")
_FLAG_BITS = 5
#: What ``fli`` loads. None is the least normal number.
_CONSTANTS = (
    *(-1.0, None, 2.0**-16, 2.0**-15, 2.0**-8, 2.0**-7, 0.0625, 0.125, 0.25, 0.3125, 0.375, 0.4375),
    *(0.5, 0.625, 0.75, 0.875, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 8.0, 16.0, 128.0, 256.0),
    *(2.0**15, 2.0**16, math.inf, math.nan),
)


def boxed(word: Word) -> Word:
    return word if word.bits == 64 else word.below(word.like(-1))


def _get(cpu: Cpu, source: Register, bits: int) -> Word:
    """A single whose upper bits are not all set is a NaN."""
    word = cpu.get(source.slot, 64)
    if bits == 64:
        return word
    return word.field(32, 32).equals(-1).choose(word.resize(32), encode(math.nan, Format.SINGLE))


def _put(cpu: Cpu, target: Register, word: Word) -> None:
    """A comparison's bit is extended by zeros, and any other integer by its sign."""
    if target.slot >= FIRST_FLOAT:
        cpu.put(target.slot, boxed(word))
    elif target.slot:
        cpu.put(target.slot, word.resize(cpu.layout.pointer_bits, signed=word.bits > 1))


def _compute(
    operation: Callable[..., Word], bits: int, cpu: Cpu, target: Register, *operands: Register | str
) -> None:
    if isinstance(operands[-1], str) and operands[-1] not in _NEAREST:
        raise Unsupported(CHANGED_MODE)
    _put(cpu, target, operation(*(_get(cpu, one, bits) for one in operands if isinstance(one, Register))))


def _fused(negate_product: bool, negate_addend: bool, bits: int, cpu: Cpu, *operands: Register) -> None:
    def fuse(a: Word, b: Word, c: Word) -> Word:
        return Fpu().fused(cpu, negated(a) if negate_product else a, b, negated(c) if negate_addend else c)

    _compute(fuse, bits, cpu, *operands)


def _extreme_number(largest: bool, a: Word, b: Word) -> Word:
    """A number is preferred even to a signalling NaN."""
    fpu = Fpu()
    return fpu.extreme(largest, fpu.is_nan(a).choose(b, a), fpu.is_nan(b).choose(a, b))


def _at_most(a: Word, b: Word) -> Word:
    found = Fpu().compare(a, b)
    return found.less | found.equal


def _from_integer(
    signed: bool, width: int, bits: int, cpu: Cpu, target: Register, source: Register, mode: str = "dyn"
) -> None:
    if mode not in _NEAREST:
        raise Unsupported(CHANGED_MODE)
    _put(cpu, target, Fpu().from_integer(cpu.get(source.slot, width), signed, bits))


def _to_integer(
    signed: bool, width: int, bits: int, cpu: Cpu, target: Register, source: Register, mode: str = "dyn"
) -> None:
    """A NaN gives the highest number."""
    fpu, a = Fpu(), _get(cpu, source, bits)
    whole = fpu.truncate(a, signed, width).saturated
    if mode != "rtz":
        cpu.doubt(fpu.inexact(), "a conversion to an integer may round")
    _put(cpu, target, fpu.is_nan(a).choose(whole.like((1 << width - signed) - 1), whole))


def _whole(bits: int, cpu: Cpu, target: Register, source: Register, mode: str) -> None:
    if mode != "rtz":
        raise Unsupported
    _put(cpu, target, Fpu().whole(_get(cpu, source, bits)))


def _constant(bits: int, cpu: Cpu, target: Register, index: int) -> None:
    format, number = FORMATS[bits], _CONSTANTS[index]
    _put(cpu, target, cpu.word(2 * format.quiet_bit if number is None else encode(number, format), bits))


def _move(bits: int, cpu: Cpu, target: Register, source: Register) -> None:
    _put(cpu, target, cpu.get(source.slot, bits))


def _atom(cpu: Cpu, bits: int) -> int | None:
    """An access that is wider than XLEN need not be atomic."""
    return cpu.layout.pointer_bits if bits > cpu.layout.pointer_bits else None


def _load(bits: int, cpu: Cpu, target: Register, at: Address) -> None:
    _put(cpu, target, cpu.load(locate(cpu, at), bits, atom=_atom(cpu, bits)))


def _store(bits: int, cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(locate(cpu, at), cpu.get(source.slot, bits), atom=_atom(cpu, bits))


def _access_status(flags: bool, mode_from: int | None, cpu: Cpu, *registers: Register | int) -> None:
    """Its operands are a target for the old value, or the new value, or both."""
    *targets, source = registers
    if mode_from is not None:
        new = cpu.word(source) if isinstance(source, int) else cpu.get(source.slot)
        cpu.doubt(~new.field(mode_from, 3).equals(0), CHANGED_MODE)
    for target in targets:
        assert isinstance(target, Register)
        _put(cpu, target, cpu.undefined(_FLAG_BITS).resize(64) if flags else cpu.word(0))


def _of_size(size: str, bits: int) -> dict[str, Semantics]:
    def arithmetic(name: str, a: Word, b: Word) -> Word:
        return Fpu().arithmetic(name, a, b)

    def extreme(largest: bool, a: Word, b: Word) -> Word:
        return Fpu().extreme(largest, a, b)

    operations: dict[str, Callable[..., Word]] = {
        **{name: partial(arithmetic, name) for name in ARITHMETIC},
        **{name: partial(_extreme_number, name == "max") for name in ("max", "min")},
        **{f"{name}m": partial(extreme, name == "max") for name in ("max", "min")},
        "mv": lambda a: a,
        "neg": negated,
        "abs": magnitude,
        "sgnj": with_sign,
        "sgnjn": lambda a, b: with_sign(a, ~b),
        "sgnjx": lambda a, b: with_sign(a, a ^ b),
        "eq": lambda a, b: Fpu().compare(a, b).equal,
        **dict.fromkeys(("lt", "ltq"), lambda a, b: Fpu().compare(a, b).less),
        **dict.fromkeys(("le", "leq"), _at_most),
        "cvt.d" if bits == 32 else "cvt.s": lambda a: Fpu().convert(a, 96 - bits),
    }
    return {
        **{f"f{name}.{size}": partial(_compute, operation, bits) for name, operation in operations.items()},
        f"fmadd.{size}": partial(_fused, False, False, bits),
        f"fmsub.{size}": partial(_fused, False, True, bits),
        f"fnmsub.{size}": partial(_fused, True, False, bits),
        f"fnmadd.{size}": partial(_fused, True, True, bits),
        f"fround.{size}": partial(_whole, bits),
        f"fli.{size}": partial(_constant, bits),
        **{f"fcvt.{size}.{name}": partial(_from_integer, *kind, bits) for name, kind in _INTEGERS.items()},
        **{f"fcvt.{name}.{size}": partial(_to_integer, *kind, bits) for name, kind in _INTEGERS.items()},
    }


FLOATS: dict[str, Semantics] = {
    **{name: run for size, bits in _SIZES.items() for name, run in _of_size(size, bits).items()},
    **dict.fromkeys(("fmv.w.x", "fmv.x.w"), partial(_move, 32)),
    **dict.fromkeys(("fmv.d.x", "fmv.x.d"), partial(_move, 64)),
    "fmvh.x.d": lambda cpu, target, source: _put(cpu, target, _get(cpu, source, 64).field(32, 32)),
    "fmvp.d.x": lambda cpu, target, low, high: _put(cpu, target, cpu.get(low.slot).below(cpu.get(high.slot))),
    **{f"fl{size}": partial(_load, bits) for size, bits in (("w", 32), ("d", 64))},
    **{f"fs{size}": partial(_store, bits) for size, bits in (("w", 32), ("d", 64))},
    **dict.fromkeys(("frflags", "frcsr"), lambda cpu, target: _access_status(True, None, cpu, target, 0)),
    "frrm": lambda cpu, target: _access_status(False, None, cpu, target, 0),
    **dict.fromkeys(("fsflags", "fsflagsi"), partial(_access_status, True, None)),
    **dict.fromkeys(("fsrm", "fsrmi"), partial(_access_status, False, 0)),
    "fscsr": partial(_access_status, True, _FLAG_BITS),
}
