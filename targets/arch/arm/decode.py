"""Read Arm and Thumb code.

Both capstone and SLEIGH are shown each instruction alone and without its condition, so neither has a state.
"""

from collections.abc import Iterator
from functools import cache, lru_cache, partial

from litmus.data_layout import ByteOrder
from targets.arch.arm.conditions import ALWAYS, CONDITIONS
from targets.arch.arm.control import ARM, THUMB
from targets.arch.arm.integer import WITHOUT_FLAGS
from targets.arch.arm.meanings import parse
from targets.arch.arm.operands import FLAGS, LINK, SP, Pc
from targets.isa.base import Instruction, Meaning, Mode, Unsupported
from targets.isa.capstone import disassembler
from targets.isa.cpu import Cpu
from targets.isa.decoding import parsed
from targets.isa.pcode import Sleigh, Spec

#: Armv8 added some instructions, and took others away.
_DISASSEMBLERS = {
    ARM: (disassembler("ARM", "ARM", "V8"), disassembler("ARM", "ARM")),
    THUMB: (disassembler("ARM", "THUMB", "V8"), disassembler("ARM", "THUMB")),
}
_FLAG_NAMES = ("NG", "ZR", "CY", "OV")
#: ``mov lr, pc``, and with a register in their low bits ``bx`` and ``mov pc``.
_SET_LINK, _JUMPS = 0x01A0_E00F, (0x012F_FF10, 0x01A0_F000)
_BRANCH_AND_LINK = 0x012F_FF30
_CACHED = 1 << 15


@cache
def _sleigh(thumb: bool) -> Sleigh:
    """A saturating instruction's flag is dropped, since no compiler reads it."""
    slots = {f"r{index}": index for index in range(SP)} | {"sp": SP, "lr": LINK}
    return Sleigh(
        Spec(
            "ARM:LE:32:v8",
            slots | dict(zip(_FLAG_NAMES, FLAGS, strict=True)),
            lambda mnemonic, operands: None,
            widest=32,
            flags=_FLAG_NAMES,
            temporaries=(*(f"tmp{name}" for name in _FLAG_NAMES), "shift_carry", "Q"),
            context={"TMode": int(thumb)},
        )
    )


def _lift(pc: Pc, code: bytes) -> Meaning:
    """What is lifted does not depend on its address."""
    if not (lifted := _sleigh(pc.thumb).lift(code, 0)):
        raise Unsupported
    return lifted.meaning


@lru_cache(_CACHED)
def _meaning(pc: Pc, condition: int, code: bytes, mnemonic: str, operands: str) -> Meaning:
    return parsed(partial(parse, pc, condition, partial(_lift, pc, code)), mnemonic, operands)


def _instruction(pc: Pc, condition: int, code: bytes, address: int, text: tuple[str, str]) -> Instruction:
    mnemonic, operands = text
    name, dot, suffixes = mnemonic.partition(".")
    shown = f"{name}{CONDITIONS[condition]}{dot}{suffixes} {operands}".strip()
    return Instruction(address, len(code), shown, _meaning(pc, condition, code, mnemonic, operands))


def _text(pc: Pc, code: bytes, address: int) -> tuple[str, str] | None:
    for disassemble in _DISASSEMBLERS[pc]:
        for size, mnemonic, operands in disassemble(code, address):
            return (mnemonic, operands) if size == len(code) else None
    return None


def _arm(code: bytes, address: int) -> Instruction | None:
    """Before Armv5 an indirect call is two instructions, which are read as one."""
    word, following = (int.from_bytes(code[at : at + 4], "little") for at in (0, 4))
    condition, size = min(word >> 28, ALWAYS), 4
    if word & 0x0FFF_FFFF == _SET_LINK and (following ^ condition << 28) & ~15 in _JUMPS:
        word, size = _BRANCH_AND_LINK | following & 0xF000_000F, 8
    plain = (word ^ (condition ^ ALWAYS) << 28).to_bytes(4, "little")
    cut = len(code) < 4 or (len(code) < 8 and word & 0x0FFF_FFFF == _SET_LINK)
    text = None if cut else _text(ARM, plain, address)
    return _instruction(ARM, condition, plain, address, text)._replace(size=size) if text else None


def _mainline(first: int, second: int) -> tuple[str, str] | None:
    """Armv8.1-M's selections and shifts of pairs, which capstone takes for ``orrs``."""
    last, kind = second & 15, second >> 4 & 3
    if first & 0xFFF0 != 0xEA50 or not (second & 0x8000 or last in (13, 15)):
        return None
    if last != 13 and second >> 14 == 2:
        a, b = ("#0" if index == 15 else f"r{index}" for index in (first & 15, last))
        name = ("csel", "csinc", "csinv", "csneg")[second >> 12 & 3]
        return name, f"r{second >> 8 & 15}, {a}, {b}, #{second >> 4 & 15}"
    if first & 1 or kind == 3 or second >> 8 & 15 == 15:
        return "(saturating shift)", ""
    count = f"r{second >> 12}" if last == 13 else f"#{second >> 10 & 28 | second >> 6 & 3 or 32}"
    return ("lsll", "lsrl", "asrl")[kind], f"r{first & 14}, r{second >> 8 & 15}, {count}"


def _one_of_thumb(code: bytes, address: int, at: int = 0, condition: int | None = None) -> Instruction | None:
    """One in an IT block has a condition, and is ``at`` bytes into the block at the address."""
    first, second = (int.from_bytes(code[start : start + 2], "little") for start in (at, at + 2))
    size = 4 if first >= 0xE800 else 2
    own = code[at : at + size]
    if len(own) < size or not (text := _mainline(first, second) or _text(THUMB, own, address + at)):
        return None
    if condition is not None and size == 2:
        text = WITHOUT_FLAGS.get(text[0], text[0]), text[1]
    pc = THUMB._replace(ahead=THUMB.ahead + at)
    return _instruction(pc, ALWAYS if condition is None else condition, own, address, text)


def _run_block(cpu: Cpu, *meanings: Meaning) -> None:
    for meaning in meanings:
        meaning.run(cpu, *meaning.operands)


def _thumb(code: bytes, address: int) -> Instruction | None:
    """An IT block is read as one instruction. It is only entered at its start, and only its last may jump."""
    if len(code) < 2 or code[1] != 0xBF or not code[0] & 15:
        return _one_of_thumb(code, address)
    state, size, block = code[0], 2, []
    while state & 15:
        if not (instruction := _one_of_thumb(code, address, size, min(state >> 4, ALWAYS))):
            return None
        block.append(instruction)
        state, size = state & 0xE0 | state << 1 & 0x1F, size + instruction.size
    meaning = block[-1].meaning._replace(run=_run_block, operands=tuple(each.meaning for each in block))
    return Instruction(address, size, "; ".join(["it", *(each.text for each in block)]), meaning)


#: By the letter of a mapping symbol, with the bytes of the units that instructions are made of.
_READERS = {"a": (_arm, 4), "t": (_thumb, 2)}


def decode(order: ByteOrder, code: bytes, address: int, mode: Mode) -> Iterator[Instruction]:
    """It stops wherever data may follow, as it does a call that never returns.

    Until a linker turns them round, instructions have the byte order of data.
    """
    if mode.mark not in _READERS:
        return
    (read, unit), at = _READERS[mode.mark], 0
    if order == "big":
        code = b"".join(code[start : start + unit][::-1] for start in range(0, len(code), unit))
    while found := read(code[at:], address + at):
        yield found
        at += found.size
        if not found.meaning.falls_through or found.text.startswith("bl"):
            return
