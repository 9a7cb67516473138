"""AArch64's registers and operands, as capstone and herd7 spell them."""

import re
from typing import NamedTuple

from targets.isa.base import Register, Unsupported, VectorArithmetic, number, split_operands
from targets.isa.cpu import Cpu
from targets.isa.word import Word

LINK, SP, ZR, FIRST_VECTOR = 30, 31, 32, 40
#: The flags. In place of V there is LESS, which is N != V: that keeps a signed comparison one operation.
N, Z, C, LESS = range(33, 37)
#: What a callee need not preserve. Its result is in the first two.
SCRATCH = (*range(19), *range(N, LESS + 1), *(FIRST_VECTOR + n for n in (*range(8), *range(16, 32))))
WIDTHS = {"b": 8, "h": 16, "w": 32, "s": 32, "x": 64, "d": 64, "q": 128}

REGISTERS = {
    **{f"{kind}{index}": Register(index, WIDTHS[kind]) for kind in "wx" for index in range(31)},
    **{
        f"{kind}{index}": Register(FIRST_VECTOR + index, WIDTHS[kind])
        for kind in "bhsdq"
        for index in range(32)
    },
    "wzr": Register(ZR, 32),
    "xzr": Register(ZR, 64),
    "wsp": Register(SP, 32),
    "sp": Register(SP, 64),
    "fp": Register(29, 64),
    "lr": Register(LINK, 64),
}


class Vector(NamedTuple):
    """``v0.4s``, or with an ``index`` the one lane ``v0.s[1]``."""

    slot: int
    bits: int
    lane: int
    index_: int | None = None


class Shift(NamedTuple):
    """A shift or an extension."""

    kind: str
    amount: int


class Address(NamedTuple):
    base: Register
    offset: Register | int = 0
    shift: Shift | None = None
    write_back: bool = False


Operand = Register | Vector | int

_VECTOR = re.compile(r"v([12]?\d|3[01])\.(?:(16b|8[bh]|4[hs]|2[sd]|1d)|\d*([bhsd])\[(\w+)])")
_SHIFT = re.compile(r"(lsl|lsr|asr|ror|msl|[su]xt[bhwx])(?:\s*#?\s*(\d{1,2}))?")
_LIST = re.compile(r"\{(.*)}(\[\w+])?")


def parse_operand(text: str) -> object:
    """A name that is no register, such as a condition, stays text."""
    if text in REGISTERS:
        return REGISTERS[text]
    if text.startswith("[") and text.endswith(("]", "]!")):
        match [parse_operand(part) for part in split_operands(text.rstrip("!")[1:-1])]:
            case [Register() as base]:
                return Address(base)
            case [Register() as base, Register() | int() as offset]:
                return Address(base, offset, None, text.endswith("!"))
            case [Register() as base, Register() as offset, Shift() as shift]:
                return Address(base, offset, shift)
        raise VectorArithmetic if "mul vl" in text else Unsupported("unsupported address")
    if found := _LIST.fullmatch(text):
        return [parse_operand(part + (found[2] or "")) for part in split_operands(found[1])]
    if found := _VECTOR.fullmatch(text):
        slot, lane = FIRST_VECTOR + int(found[1]), WIDTHS[(found[2] or found[3])[-1]]
        return (
            Vector(slot, lane * int(found[2][:-1]), lane)
            if found[2]
            else Vector(slot, lane, lane, number(found[4]))
        )
    if found := _SHIFT.fullmatch(text):
        return Shift(found[1], int(found[2] or 0))
    if text.startswith("#") and "." in text:
        return float(text[1:])
    return text if text[:1].isalpha() else number(text.lstrip("# "))


def read(cpu: Cpu, operand: Operand, bits: int = 64) -> Word:
    """``bits`` is the width of an immediate."""
    if isinstance(operand, int):
        return cpu.word(operand, bits)
    if isinstance(operand, Vector) and operand.index_ is not None:
        return cpu.get(operand.slot, 128).field(operand.index_ * operand.lane, operand.lane)
    return cpu.get(operand.slot, operand.bits)


def write(cpu: Cpu, target: Register | Vector, word: Word) -> None:
    """All but a write to one lane clear the rest of the register."""
    if isinstance(target, Vector) and target.index_ is not None:
        whole = cpu.get(target.slot, 128)
        cpu.put(target.slot, whole.insert(target.index_ * target.lane, word.resize(target.lane)))
    elif target.slot != ZR:
        cpu.put(target.slot, word.resize(target.bits))


def shifted(cpu: Cpu, operand: Operand, shift: Shift | None, bits: int) -> Word:
    """The last operand of an arithmetic instruction, or an address's offset."""
    word = read(cpu, operand, bits)
    if shift is None:
        return word.resize(bits)
    kind, amount = shift
    if kind[1:3] == "xt":
        return word.resize(WIDTHS[kind[3]]).resize(bits, signed=kind[0] == "s") << amount
    if kind == "msl":
        return word << amount | (1 << amount) - 1
    return SHIFTS[kind](word.resize(bits), amount)


SHIFTS = {"lsl": Word.__lshift__, "lsr": Word.__rshift__, "asr": Word.shift_signed, "ror": Word.rotate_right}
