"""VFP's arithmetic, in the default mode of FPSCR. Each instruction takes its types before its ``Cpu``."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from litmus.oracle.softfloat import Nans
from targets.arch.arm.conditions import CONDITIONS, holds
from targets.arch.arm.operands import FLAGS, FLOAT_FLAGS, put_flags, read, write
from targets.isa.base import Register, Semantics, Unsupported, VectorArithmetic
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, CHANGED_MODE, Fpu, magnitude, negated
from targets.isa.word import Word, concatenate

_fpu = partial(Fpu, Nans.SIGNALLING_FIRST)
#: The bits of FPSCR that only report: its flags, and the exceptions so far.
_STATUS = 0xF800_009F


class Type(NamedTuple):
    """A suffix of a mnemonic, such as ``.u16``. That of ``.32`` has no kind."""

    kind: str
    bits: int


def _scalar(
    operation: Callable[..., Word], type_: Type, cpu: Cpu, target: Register, *sources: Register
) -> None:
    """On vectors NEON flushes small numbers to zero, so compilers do not use it for C's arithmetic."""
    if target.bits != type_.bits:
        raise VectorArithmetic
    write(cpu, target, operation(*(read(cpu, source) for source in sources)))


def _arithmetic(name: str, a: Word, b: Word) -> Word:
    return _fpu().arithmetic(name, a, b)


def _accumulate(
    fused: bool, product: bool, addend: bool, type_: Type, cpu: Cpu, target: Register, *factors: Register
) -> None:
    """``product`` and ``addend`` say which of them is negated."""

    def operation(a: Word, b: Word, c: Word) -> Word:
        c = negated(c) if addend else c
        if fused:
            return _fpu().fused(cpu, negated(a) if product else a, b, c)
        rounded = _arithmetic("mul", a, b)
        return _arithmetic("add", c, negated(rounded) if product else rounded)

    _scalar(operation, type_, cpu, target, *factors, target)


def _select(condition: int, type_: Type, cpu: Cpu, *operands: Register) -> None:
    _scalar(holds(cpu, condition).pick, type_, cpu, *operands)


def _compare(type_: Type, cpu: Cpu, a: Register, b: Register | int) -> None:
    less, equal, _, unordered = _fpu().compare(read(cpu, a), read(cpu, b).resize(type_.bits))
    for slot, flag in zip(FLOAT_FLAGS, (less, equal, ~less, unordered), strict=True):
        cpu.put(slot, flag)


def _scaled(quad: Word, power: int) -> Word:
    """128 bits hold any operand of a fixed-point conversion exactly, at any scale."""
    return _arithmetic("mul", quad, _fpu().constant(quad, Fraction(2) ** power))


def _converted(new: Type, old: Type, word: Word, point: int) -> Word:
    if new.kind == old.kind:
        return _fpu().convert(word, new.bits)
    if old.kind == "f":
        real = _scaled(_fpu().convert(word, 128), point) if point else word
        return _fpu().truncate(real, new.kind == "s", new.bits).saturated
    if point:
        return _fpu().convert(_scaled(_fpu().from_integer(word, old.kind == "s", 128), -point), new.bits)
    return _fpu().from_integer(word, old.kind == "s", new.bits)


def convert(new: Type, old: Type, cpu: Cpu, target: Register, source: Register, point: int = 0) -> None:
    """A fixed-point number is in the low bits of a register of its floating type."""
    word = read(cpu, source)
    lanes = word.lanes(32) if new.bits == old.bits else [word.resize(old.bits)]
    result = concatenate(_converted(new, old, lane, point) for lane in lanes)
    write(cpu, target, result.resize(target.bits, signed=new.kind == "s"))


def _read_status(cpu: Cpu, target: Register | str, source: str) -> None:
    if source != "fpscr":
        raise Unsupported
    if isinstance(target, Register):
        write(cpu, target, cpu.undefined(32) & _STATUS)
        return
    for slot, flag in zip(FLAGS, FLOAT_FLAGS, strict=True):
        cpu.put(slot, cpu.get(flag, 1))


def _write_status(cpu: Cpu, target: str, source: Register) -> None:
    if target != "fpscr":
        raise Unsupported
    word = read(cpu, source)
    cpu.doubt(~(word & ~_STATUS).equals(0), CHANGED_MODE)
    put_flags(cpu, FLOAT_FLAGS, word)


STATUS: dict[str, Semantics] = {"vmrs": _read_status, "vmsr": _write_status}
FLOATS: dict[str, Semantics] = {
    **{f"v{name}": partial(_scalar, partial(_arithmetic, name)) for name in ARITHMETIC},
    "vneg": partial(_scalar, negated),
    "vabs": partial(_scalar, magnitude),
    "vnmul": partial(_scalar, lambda a, b: negated(_arithmetic("mul", a, b))),
    "vrintz": partial(_scalar, lambda a: _fpu().whole(a)),
    "vmaxnm": partial(_scalar, lambda a, b: _fpu().extreme_number(True, a, b)),
    "vminnm": partial(_scalar, lambda a, b: _fpu().extreme_number(False, a, b)),
    **{
        name: partial(_accumulate, name.startswith("vf"), *signs)
        for names, signs in (
            (("vmla", "vfma"), (False, False)),
            (("vmls", "vfms"), (True, False)),
            (("vnmla", "vfnma"), (True, True)),
            (("vnmls", "vfnms"), (False, True)),
        )
        for name in names
    },
    **{f"vsel{name}": partial(_select, CONDITIONS.index(name)) for name in ("eq", "vs", "ge", "gt")},
    **dict.fromkeys(("vcmp", "vcmpe"), _compare),
}
