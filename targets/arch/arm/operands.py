"""Arm's registers and operands, as capstone spells them."""

import re
from typing import NamedTuple

from targets.isa.base import Register, Unsupported, number, split_operands
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

SP, LINK = 13, 14
FLAGS = N, Z, C, V = range(16, 20)
#: Those of the floating-point status register.
FLOAT_FLAGS = range(20, 24)
#: Where a routine that dispatches a ``switch`` returns to. It is 0 at all other times.
CASE = 24
#: Floating-point and vector registers overlap, and have a slot for each 32 bits.
FIRST_FLOAT = 32

REGISTERS = {
    **{f"r{index}": Register(index, 32) for index in range(15)},
    **{name: Register(slot, 32) for slot, name in enumerate(("sb", "sl", "fp", "ip", "sp", "lr"), 9)},
    **{
        f"{letter}{index}": Register(FIRST_FLOAT + index * bits // 32, bits)
        for letter, bits, count in (("s", 32, 32), ("d", 64, 32), ("q", 128, 16))
        for index in range(count)
    },
}


class Pc(NamedTuple):
    """It reads as the instruction's address and so many bytes more."""

    ahead: int
    thumb: bool


class Negated(NamedTuple):
    register: Register


class Lane(NamedTuple):
    """``d0[1]``, or with no index every lane, ``d0[]``."""

    register: Register
    index_: int | None


class Shift(NamedTuple):
    kind: str
    amount: Register | int


Operand = Register | Pc | int
Offset = Register | Negated | int


class Address(NamedTuple):
    base: Register | Pc
    offset: Offset = 0
    shift: Shift | None = None
    write_back: bool = False
    #: The bits to which a vector access says that it is aligned.
    align: int = 8


_ADDRESS = re.compile(r"\[([^]:]*)(?::(\w+))?](!?)")
_LANE = re.compile(r"(d\d+)\[(\d?)]")
_SHIFT = re.compile(r"(lsl|lsr|asr|ror)\b\s*(.+)")
SHIFTS = {"lsl": Word.__lshift__, "lsr": Word.__rshift__, "asr": Word.shift_signed, "ror": Word.rotate_right}


def parse_operands(text: str, pc: Pc) -> list[object]:
    return [_parse(part, pc) for part in split_operands(text)]


def _parse(text: str, pc: Pc) -> object:
    """A name that is no register, such as a barrier's option, stays text."""
    if text == "pc":
        return pc
    if register := REGISTERS.get(text.strip("-!")):
        if text.endswith("!"):
            return Address(register, write_back=True)
        return Negated(register) if text.startswith("-") else register
    if found := _ADDRESS.fullmatch(text):
        match parse_operands(found[1], pc):
            case [Register() | Pc() as base]:
                return Address(base, 0, None, bool(found[3]), number(found[2] or "8"))
            case [Register() | Pc() as base, Register() | Negated() | int() as offset]:
                return Address(base, offset, None, bool(found[3]))
            case [Register() | Pc() as base, Register() | Negated() as offset, Shift() as shift]:
                return Address(base, offset, shift, bool(found[3]))
        raise Unsupported("unsupported address")
    if text.startswith("{") and text.endswith("}"):
        return parse_operands(text[1:-1], pc)
    if found := _LANE.fullmatch(text):
        return Lane(REGISTERS[found[1]], int(found[2]) if found[2] else None)
    if found := _SHIFT.fullmatch(text):
        return Shift(found[1], REGISTERS.get(found[2]) or number(found[2].lstrip("#")))
    if text == "rrx":
        return Shift(text, 1)
    if text.startswith("#") and "." in text:
        return float(text[1:])
    return text if text[:1].isalpha() else number(text.lstrip("# "))


def read(cpu: Cpu, operand: Operand) -> Word:
    if isinstance(operand, int):
        return cpu.word(operand, 32)
    if isinstance(operand, Pc):
        return cpu.word(cpu.address + operand.ahead)
    if operand.bits == 32:
        return cpu.get(operand.slot, 32)
    return concatenate(cpu.get(operand.slot + at, 32) for at in range(operand.bits // 32))


def read_base(cpu: Cpu, base: Operand, offset: object) -> Word:
    """The program counter is rounded down to a word before a constant is added to it."""
    word = read(cpu, base)
    return word & ~3 if isinstance(base, Pc) and isinstance(offset, int) else word


def write(cpu: Cpu, target: Register | Pc, word: Word, returns: bool = False) -> None:
    """A write of the program counter is a jump. Mapping symbols tell the instruction set at its target."""
    if not isinstance(target, Pc):
        for slot, part in enumerate(word.resize(target.bits).lanes(32), target.slot):
            cpu.put(slot, part)
    elif returns and word.known is None:
        cpu.leave(word & ~1)
    else:
        cpu.jump(word & ~1)


def in_memory_order(cpu: Cpu, word: Word) -> list[Word]:
    """Its parts of 32 bits as general registers hold them: the first has the lowest address."""
    return word.lanes(32)[:: 1 if cpu.layout.byte_order == "little" else -1]


def put_flags(cpu: Cpu, slots: range, status: Word) -> None:
    """From the highest bits of a status register."""
    for index, slot in enumerate(slots):
        cpu.put(slot, status.bit(31 - index))


def shift_count(cpu: Cpu, shift: Shift) -> Word:
    """A register gives its low byte. All counts above 32 shift alike."""
    count = read(cpu, shift.amount) & 0xFF
    return count if shift.kind == "ror" else count.minimum(count.like(33), signed=False)


def shifted(cpu: Cpu, word: Word, shift: Shift | None) -> Word:
    if shift is None:
        return word
    if shift.kind == "rrx":
        return word >> 1 | cpu.get(C, 1).resize(32) << 31
    return SHIFTS[shift.kind](word, shift_count(cpu, shift))
