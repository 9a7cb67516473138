"""POWER's registers and addresses."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from targets.isa.base import Register, Unsupported, number
from targets.isa.cpu import Cpu
from targets.isa.word import Word

STACK, TOC, ENTRY = 1, 2, 12
LINK, COUNT, CARRY, ROUNDING = 32, 33, 34, 35
#: The condition register has a slot for each bit, so that each has its own dependencies.
FIRST_CONDITION, FIRST_VECTOR = 64, 128
#: What a callee need not preserve.
SCRATCH = (
    0,
    *range(3, 13),
    COUNT,
    CARRY,
    *(FIRST_CONDITION + bit for bit in (*range(8), *range(20, 32))),
    *(FIRST_VECTOR + n for n in (*range(14), *range(32, 52))),
)


class Field(NamedTuple):
    """Four bits of the condition register: less, greater, equal and summary overflow."""

    first: int


class Address(NamedTuple):
    offset: int
    base: Register | int


Operand = Register | int

REGISTERS: dict[str, Register | Field] = {
    **{f"r{n}": Register(n, 64) for n in range(32)},
    **{f"cr{n}": Field(4 * n) for n in range(8)},
    **{f"vs{n}": Register(FIRST_VECTOR + n, 128) for n in range(64)},
    **{f"f{n}": Register(FIRST_VECTOR + n, 128) for n in range(32)},
    **{f"v{n}": Register(FIRST_VECTOR + 32 + n, 128) for n in range(32)},
}
_BY_WIDTH = {64: REGISTERS, 32: REGISTERS | {f"r{n}": Register(n, 32) for n in range(32)}}
_ADDRESS = re.compile(r"(.*)\(\s*(\w+)\s*\)")


def parse_operand(bits: int, text: str) -> Operand | Field | Address:
    """``bits`` is the width of the general registers."""
    registers = _BY_WIDTH[bits]
    if found := _ADDRESS.fullmatch(text):
        base = registers.get(found[2])
        return Address(number(found[1].strip()), base if isinstance(base, Register) else number(found[2]))
    return registers[text] if text in registers else number(text)


def read(cpu: Cpu, operand: Operand) -> Word:
    return cpu.word(operand) if isinstance(operand, int) else cpu.get(operand.slot, operand.bits)


def words_of(cpu: Cpu, sources: Iterable[Operand]) -> list[Word | int]:
    """An immediate stays a number."""
    return [source if isinstance(source, int) else read(cpu, source) for source in sources]


def address_of(cpu: Cpu, *place: Address | Operand) -> Word:
    """Of an offset from a base, or of a base and an index."""
    match place:
        case (Address(offset, base),):
            return read(cpu, base) + offset
        case (Register() | int() as base, Register() as index):
            return read(cpu, base) + read(cpu, index)
    raise Unsupported("unsupported address")


def condition(cpu: Cpu, bit: int) -> Word:
    return cpu.get(FIRST_CONDITION + range(32)[bit], 1)


def set_conditions(cpu: Cpu, first: int, *bits: Word) -> None:
    for bit, word in enumerate(bits, first):
        cpu.put(FIRST_CONDITION + range(32)[bit], word)


def set_field(cpu: Cpu, field: Field, less: Word, greater: Word, equal: Word) -> None:
    """Its last bit copies XER's summary overflow, which the thread's caller may have left set."""
    set_conditions(cpu, field.first, less, greater, equal)
    cpu.forget(FIRST_CONDITION + field.first + 3)


def compare(cpu: Cpu, field: Field, a: Word, b: Word, signed: bool) -> None:
    set_field(cpu, field, a.less(b, signed), b.less(a, signed), a.equals(b))
