"""x86's registers and memory operands, in Intel's syntax."""

import re
from functools import lru_cache
from typing import NamedTuple

from targets.isa.base import Register, Unsupported, VectorArithmetic, number
from targets.isa.cpu import Cpu
from targets.isa.word import Word

NAMES = ("rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", *(f"r{n}" for n in range(8, 16)), "rip")
RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI = range(8)
RIP = 16
#: The bit of EFLAGS that can be changed on a processor which has ``cpuid``.
IDENTIFIES = 17
FIRST_FLAG, FIRST_MASK, FIRST_VECTOR, X87 = 20, 32, 40, 168
WIDTHS = {"byte": 8, "word": 16, "dword": 32, "qword": 64, "xmmword": 128, "ymmword": 256, "zmmword": 512}
#: Capstone has two names for the x87's ten bytes.
_MEMORY_WIDTHS = WIDTHS | {"xword": 80, "tbyte": 80}


class HighByte(NamedTuple):
    """The second byte of a register, such as ``ah``."""

    slot: int
    bits: int = 8


class Vector(NamedTuple):
    """It takes a slot for each 128 bits."""

    slot: int
    bits: int


class Stacked(NamedTuple):
    """A register of the x87, counted from the top of its stack."""

    position: int


class Memory(NamedTuple):
    bits: int
    offset: int
    #: Each register with its scale.
    terms: tuple[tuple[Register, int], ...]
    thread_local: bool
    #: How many lanes AVX-512 fills with it.
    copies: int = 1


Place = Register | HighByte | Memory
Operand = Place | int

REGISTERS: dict[str, Register | HighByte | Vector] = {
    **{name: Register(slot, 64) for slot, name in enumerate(NAMES)},
    **{f"e{name[1:]}": Register(slot, 32) for slot, name in enumerate(NAMES[:8])},
    **{name[1:]: Register(slot, 16) for slot, name in enumerate(NAMES[:8])},
    **{f"{name[1:].removesuffix('x')}l": Register(slot, 8) for slot, name in enumerate(NAMES[:8])},
    **{f"{name[1]}h": HighByte(slot) for slot, name in enumerate(NAMES[:4])},
    **{
        f"r{n}{end}": Register(n, bits)
        for n in range(8, 16)
        for end, bits in (("d", 32), ("w", 16), ("b", 8))
    },
    **{f"k{n}": Register(FIRST_MASK + n, 64) for n in range(8)},
    **{
        f"{letter}mm{n}": Vector(FIRST_VECTOR + 4 * n, bits)
        for n in range(32)
        for letter, bits in (("x", 128), ("y", 256), ("z", 512))
    },
}
_MEMORY = re.compile(r"(?:(?:(\w+) )?ptr )?(?:([cdefgs]s):)?\[(.*)](?:\{1to(\d+)})?")
#: AVX-512's masking and rounding, and the registers of MMX.
_OTHER_UNITS = re.compile(r"\{(?!1to)|^mm\d$")
#: An index of zero, with which assemblers lengthen the instructions that they pad with.
_NO_INDEX = ("eiz", "riz")
_STACKED = {f"st({position})": Stacked(position) for position in range(8)}


@lru_cache(maxsize=1 << 12)
def parse_operand(thread_segment: str, text: str) -> Operand | Vector:
    """The base of ``thread_segment`` is the thread pointer."""
    if text in REGISTERS:
        return REGISTERS[text]
    if _OTHER_UNITS.search(text):
        raise VectorArithmetic
    found = _MEMORY.fullmatch(text)
    if not found:
        return number(text)
    if found[2] in ("fs", "gs") and found[2] != thread_segment:
        raise Unsupported("unsupported operand")
    offset, terms = 0, []
    for term in re.findall(r"-?[^-+]+", found[3].replace(" ", "")):
        name, _, scale = term.partition("*")
        register = REGISTERS.get(name)
        if isinstance(register, Register):
            terms.append((register, number(scale or "1")))
        elif register:
            raise VectorArithmetic
        elif name not in _NO_INDEX:
            offset += number(term)
    return Memory(
        _MEMORY_WIDTHS[found[1] or "qword"],
        offset,
        tuple(terms),
        found[2] == thread_segment,
        int(found[4] or 1),
    )


def parse_x87_operand(thread_segment: str, text: str) -> object:
    return _STACKED.get(text) or parse_operand(thread_segment, text)


def address_of(cpu: Cpu, memory: Memory) -> Word:
    offset = memory.offset + (cpu.thread_pointer if memory.thread_local else 0)
    width, address = cpu.layout.pointer_bits, None
    for (slot, bits), scale in memory.terms:
        term = cpu.word(cpu.next_address) if slot == RIP else cpu.get(slot, bits).resize(width)
        term = term if scale == 1 else term * scale
        address = address + term if address else term + offset
    if not address:
        return cpu.word(offset)
    bits = memory.terms[0][0].bits
    return address if bits == width else address.resize(bits).resize(width)


def read(cpu: Cpu, operand: Operand, bits: int | None = None) -> Word:
    """``bits`` is the width of an immediate, by default that of a pointer."""
    if isinstance(operand, Register):
        return cpu.get(operand.slot, operand.bits)
    if isinstance(operand, int):
        return cpu.word(operand, bits)
    if isinstance(operand, Memory):
        return cpu.load(address_of(cpu, operand), operand.bits)
    if isinstance(operand, HighByte):
        return cpu.get(operand.slot).field(8, 8)
    raise VectorArithmetic


def write(cpu: Cpu, place: Place, word: Word) -> None:
    """A write of 32 bits clears the rest of its register, and a narrower one keeps it."""
    word = word.resize(place.bits)
    if isinstance(place, Memory):
        cpu.store(address_of(cpu, place), word)
    elif place.bits >= 32:
        cpu.put(place.slot, word)
    else:
        cpu.put(place.slot, cpu.get(place.slot).insert(8 if isinstance(place, HighByte) else 0, word))
