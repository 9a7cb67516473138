"""LoongArch's registers, by SLEIGH's names for them, and the operands of the instructions that we parse."""

import re

from targets.isa.base import Register, number
from targets.isa.cpu import Cpu
from targets.isa.word import Word


def _numbered(*kinds: tuple[str, int]) -> list[str]:
    return [f"{kind}{index}" for kind, count in kinds for index in range(count)]


GENERAL = ("zero", "ra", "tp", "sp", *_numbered(("a", 8), ("t", 9)), "r21", "fp", *_numbered(("s", 9)))
FLOATS = _numbered(("fa", 8), ("ft", 16), ("fs", 8))
FLAGS = _numbered(("fcc", 8))
SLOTS = {name: slot for slot, name in enumerate((*GENERAL, *FLAGS))}
STATUS = len(SLOTS)
#: Each has a slot for its low 128 bits, which start with a floating-point register, and one for the rest.
VECTORS = range(STATUS + 1, STATUS + 65, 2)
REGISTERS = {
    **{name: Register(slot, 1 if name in FLAGS else 64) for name, slot in SLOTS.items()},
    **{name: Register(slot, 64) for name, slot in zip(FLOATS, VECTORS, strict=True)},
    **{f"v{index}": Register(slot, 128) for index, slot in enumerate(VECTORS)},
    **{f"x{index}": Register(slot, 256) for index, slot in enumerate(VECTORS)},
}
Operand = Register | int


def parse_operands(text: str) -> tuple[Operand, ...]:
    """An address is two: its base and its offset."""
    names = (name.removesuffix("_lo") for name in re.findall(r"[-\w]+", text))
    return tuple(REGISTERS.get(name) or number(name) for name in names)


def read(cpu: Cpu, operand: Operand, bits: int = 64) -> Word:
    if isinstance(operand, int):
        return cpu.word(operand, bits)
    if operand.slot in VECTORS:
        return cpu.get(operand.slot, 128).resize(bits)
    return cpu.get(operand.slot, operand.bits).resize(bits) if operand.slot else cpu.word(0, bits)


def padded(cpu: Cpu, word: Word) -> Word:
    """A vector register's low half. The manual leaves open what a write puts above its own bits."""
    return word.below(cpu.undefined(128 - word.bits)) if word.bits < 128 else word


def write(cpu: Cpu, register: Register, word: Word) -> None:
    """In a general register, a narrow value is extended by its sign."""
    if register.slot in VECTORS:
        cpu.put(register.slot, padded(cpu, word))
        cpu.forget(register.slot + 1)
    elif register.slot:
        cpu.put(register.slot, word.resize(register.bits, signed=True))


def locate(cpu: Cpu, base: Register, offset: Operand) -> Word:
    return read(cpu, base) + read(cpu, offset)
