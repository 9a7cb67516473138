"""MIPS's registers, by SLEIGH's names for them, and the operands of the instructions that we parse."""

import re
from typing import NamedTuple

from targets.isa.base import Unsupported, number
from targets.isa.cpu import Cpu
from targets.isa.word import Word

GENERAL = (
    *("zero", "at", "v0", "v1"),
    *(f"{kind}{index}" for kind, count in (("a", 4), ("t", 8), ("s", 8)) for index in range(count)),
    *("t8", "t9", "k0", "k1", "gp", "sp", "s8", "ra"),
)
SLOTS = {
    name: slot for slot, name in enumerate((*GENERAL, *(f"f{n}" for n in range(32)), "hi", "lo", "fcsr"))
}
FIRST_FLOAT, STATUS = SLOTS["f0"], SLOTS["fcsr"]
_ADDRESS = re.compile(r"(.*)\((.*)\)")


class Register(NamedTuple):
    slot: int


class Address(NamedTuple):
    offset: int
    base: Register


def register_named(text: str) -> Register | None:
    """``a0``, ``$a0``, ``$4`` or ``r4``."""
    name = text.strip().lower()
    if found := re.fullmatch(r"[$r]([12]?\d|3[01])", name):
        return Register(int(found[1]))
    return Register(SLOTS[name]) if (name := name.removeprefix("$").replace("fp", "s8")) in SLOTS else None


def parse_operand(text: str) -> Register | Address | int:
    if not (found := _ADDRESS.fullmatch(text)):
        return register_named(text) or number(text)
    if not (base := register_named(found[2])):
        raise Unsupported("unsupported address")
    return Address(number(found[1].strip() or "0"), base)


def read(cpu: Cpu, operand: Register | int) -> Word:
    if isinstance(operand, int):
        return cpu.word(operand)
    return cpu.get(operand.slot) if operand.slot else cpu.word(0)


def write(cpu: Cpu, register: Register, word: Word) -> None:
    """A narrow value is extended by its sign."""
    if register.slot:
        cpu.put(register.slot, word.resize(cpu.layout.pointer_bits, signed=True))


def locate(cpu: Cpu, at: Address) -> Word:
    return read(cpu, at.base) + at.offset
