"""SPARC's registers, by SLEIGH's names for them, and the operands of the instructions that we parse."""

import re
from functools import reduce
from operator import add
from typing import NamedTuple

from targets.isa.base import Register, Unsupported, number
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

GENERAL = tuple(
    {"o6": "sp", "i6": "fp"}.get(name := f"{kind}{index}", name) for kind in "goli" for index in range(8)
)
FLAGS = tuple(f"{width}_{flag}f" for width in "ix" for flag in "nzvc")
FLOAT_CODES = tuple(f"fcc{index}" for index in range(4))
_FLOATS = (*(f"fs{index}" for index in range(32)), *(f"fd{index}" for index in range(32, 64, 2)))
SLOTS = {name: slot for slot, name in enumerate((*GENERAL, *_FLOATS, *FLAGS, *FLOAT_CODES, "Y"))}
FIRST_FLOAT, FIRST_WIDE_FLOAT = SLOTS["fs0"], SLOTS["fd32"]
#: VIS's mask, the floating-point status, how many windows were saved, and the first of their registers.
SHUFFLE_MASK, STATUS, DEPTH, FIRST_SAVED = range(len(SLOTS), len(SLOTS) + 4)
FLOAT_BITS = {"s": 32, "d": 64, "q": 128}
#: The address space that ordinary accesses use.
_PRIMARY = "0x80"


class Float(NamedTuple):
    """Numbered in words of 32 bits, the highest first. From 32 on, a slot has two of them."""

    number: int
    bits: int

    def parts(self) -> list[Register]:
        if self.number < 32:
            return [Register(FIRST_FLOAT + self.number + at, 32) for at in range(self.bits // 32)]
        return [Register(FIRST_WIDE_FLOAT + self.number // 2 - 16 + at, 64) for at in range(self.bits // 64)]


class Sum(NamedTuple):
    """An address."""

    terms: tuple[Register | int, ...]


Operand = Register | Float | Sum | int


def _term(text: str) -> Register | int:
    return Register(SLOTS[text], 64) if text in GENERAL else number(text)


def parse_sum(text: str) -> Sum:
    return Sum(tuple(map(_term, text.split("+"))))


def parse_operand(text: str) -> Operand:
    if found := re.fullmatch(r"\[(.*)] ?(.*)", text):
        if found[2] not in ("", _PRIMARY):
            raise Unsupported("an access is to another address space")
        return parse_sum(found[1])
    if found := re.fullmatch(r"f([sdq])(\d+)", text):
        return Float(int(found[2]), FLOAT_BITS[found[1]])
    return _term(text)


def read(cpu: Cpu, operand: Operand) -> Word:
    match operand:
        case Register(slot):
            return cpu.get(slot) if slot else cpu.word(0)
        case Float():
            return concatenate((cpu.get(*part) for part in operand.parts()), "big")
        case Sum(terms):
            return reduce(add, (read(cpu, term) for term in terms))
    return cpu.word(operand)


def placed(register: Float, word: Word) -> dict[int, Word]:
    """What its slots are to hold."""
    parts = register.parts()
    return {part.slot: lane for part, lane in zip(parts, word.lanes(parts[0].bits)[::-1], strict=True)}


def write(cpu: Cpu, register: Register | Float, word: Word) -> None:
    """A narrow value is extended by zeros."""
    if isinstance(register, Float):
        for slot, part in placed(register, word).items():
            cpu.put(slot, part)
    elif register.slot:
        cpu.put(register.slot, word.resize(64))
