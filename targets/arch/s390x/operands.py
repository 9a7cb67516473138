"""The registers, addresses and condition code of z/Architecture."""

import re
from collections.abc import Callable
from typing import NamedTuple

from targets.isa.base import Unsupported, aligned, number
from targets.isa.cpu import Cpu
from targets.isa.word import Word

LINK, STACK = 14, 15
#: The condition code is 3 if ``THREE`` is set, or else 0 if ``ZERO`` is, or else 1 if ``ONE`` is, or else 2.
ZERO, ONE, THREE = CONDITION = (16, 17, 18)
#: A vector register has a slot for each half. The first 16 left halves are the floating-point registers.
FIRST_LEFT, FIRST_RIGHT = 32, 64
#: The mask of a branch that is always taken.
ALWAYS = 15


class General(NamedTuple):
    """An instruction works on the bits from ``low`` on, and leaves the others as they are."""

    slot: int
    low: int = 0


class Vector(NamedTuple):
    """Or a floating-point register."""

    number: int


class Access(NamedTuple):
    number: int


class Address(NamedTuple):
    offset: int
    #: The slots of its base and its index, if it has them.
    registers: tuple[int, ...] = ()
    #: In bytes, for an instruction on blocks.
    length: int = 0
    #: Whether it is relative to the instruction, which then traps unless it is aligned.
    relative: bool = False


#: A number is an immediate, or an address with no register.
Operand = General | Address | int
_FILES: dict[str, type[General | Vector | Access]] = {"r": General, "f": Vector, "v": Vector, "a": Access}
_ADDRESS = re.compile(r"(.*)\((\w+)?(.*)\)")


def parse_operand(text: str) -> Operand | Vector | Access:
    if text[0] == "%":
        return _FILES[text[1]](int(text[2:]))
    if found := _ADDRESS.fullmatch(text):
        registers = tuple(map(int, re.findall(r"%r(\d+)", found[3])))
        return Address(number(found[1]), registers, number(found[2] or "0"))
    return number(text)


def locate(cpu: Cpu, place: Address | int, bits: int = 8) -> Word:
    """The address of an operand that is this wide."""
    if isinstance(place, int):
        return cpu.word(place)
    if not place.registers:
        return aligned(cpu, cpu.word(place.offset), bits) if place.relative else cpu.word(place.offset)
    address = cpu.get(place.registers[0])
    for slot in place.registers[1:]:
        address += cpu.get(slot)
    return address + place.offset if place.offset else address


def read(cpu: Cpu, operand: Operand, bits: int = 64) -> Word:
    if isinstance(operand, General):
        return cpu.get(operand.slot).field(operand.low, bits)
    if isinstance(operand, int):
        return cpu.word(operand, bits)
    return cpu.load(locate(cpu, operand, bits), bits)


def write(cpu: Cpu, target: General | Address, word: Word) -> None:
    if isinstance(target, Address):
        cpu.store(locate(cpu, target, word.bits), word)
    else:
        cpu.put(target.slot, word if word.bits == 64 else cpu.get(target.slot).insert(target.low, word))


def odd(even: General) -> General:
    """The second register of a pair."""
    if even.slot % 2:
        raise Unsupported("the instruction traps with these registers")
    return General(even.slot + 1)


def read_pair(cpu: Cpu, even: General, bits: int) -> Word:
    """So many bits of each register, with the first's as the high half."""
    return read(cpu, odd(even), bits).below(read(cpu, even, bits))


def write_pair(cpu: Cpu, even: General, word: Word) -> None:
    low, high = word.lanes(word.bits // 2)
    write(cpu, odd(even), low)
    write(cpu, even, high)


def set_code(cpu: Cpu, zero: Word, one: Word | int, three: Word | int = 0) -> None:
    cpu.put(ZERO, zero)
    cpu.put(ONE, zero.like(one))
    cpu.put(THREE, zero.like(three))


def compare(cpu: Cpu, a: Word, b: Word | int, signed: bool = True) -> None:
    set_code(cpu, a.equals(b), a.less(b, signed))


def among(cpu: Cpu, mask: int, three: Word | int, zero: Word | int, one: Word | int) -> Word:
    """Whether a condition code is in the mask, whose highest bit is for 0. A number is the slot of a bit."""
    result = cpu.word(mask >> 1 & 1, 1)
    for code, bit in ((1, one), (0, zero), (3, three)):
        wanted = mask >> 3 - code & 1
        if result.known != wanted:
            word = cpu.get(bit, 1) if isinstance(bit, int) else bit
            result = result | word if wanted else result & ~word
    return result


def holds(cpu: Cpu, mask: int) -> Word:
    return among(cpu, mask, THREE, ZERO, ONE)


def has_facility(cpu: Cpu, level: str) -> bool:
    """A system's libraries may be built for a later processor than the command names, and run only there."""
    return cpu.in_library or cpu.has(level)


def with_each(cpu: Cpu, word: Word, run: Callable[[int], None]) -> None:
    """For a length or an index, which may differ between executions."""

    def step(number: int) -> Word:
        run(number)
        return word

    cpu.for_each(word, step)
