"""MIPS32 and MIPS64 to Release 6, without microMIPS, MIPS16 and vendors' extensions."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from litmus.data_layout import ByteOrder
from targets.arch.mips.dialect import DIALECT
from targets.arch.mips.floating import (
    CONDITIONS,
    N64_FLOATS,
    O32_FLOATS,
    branch_on_code,
    compare,
    move_on_code,
    promises,
    set_status,
)
from targets.arch.mips.memory import FULL, MEMORY, TAGS
from targets.arch.mips.registers import (
    FIRST_FLOAT,
    GENERAL,
    SLOTS,
    STATUS,
    Register,
    parse_operand,
    read,
    write,
)
from targets.arch.mips.relocations import relocate_n64, relocate_o32
from targets.arch.row import Arch
from targets.isa.base import (
    Instruction,
    Isa,
    Meaning,
    Mode,
    Semantics,
    Unsupported,
    number,
    split_operands,
    trap,
)
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.pcode import Delayed, Sleigh, Spec
from targets.isa.word import Word

# Of an ELF header's flags.
_WIDE_FLOATS, _COMPRESSED, _LEVEL, _RELEASE_6 = 0x200, 0x0600_0000, 0xF000_0000, (0x9000_0000, 0xA000_0000)
_SYSCALL = 0xC
#: SLEIGH does not mask their counts, and turns the last as if it had 32 bits.
_WIDE_SHIFTS: dict[str, Callable[[Word, Word], Word]] = {
    "dsllv": Word.__lshift__,
    "dsrlv": Word.__rshift__,
    "dsrav": Word.shift_signed,
    "drotrv": Word.rotate_right,
}


def _shift(name: str, cpu: Cpu, target: Register, source: Register, count: Register) -> None:
    write(cpu, target, _WIDE_SHIFTS[name](read(cpu, source), read(cpu, count) & 63))


_OWN: dict[str, Semantics] = {
    **MEMORY,
    **{name: partial(_shift, name) for name in _WIDE_SHIFTS},
    **{
        f"c.{name}.{letter}": partial(compare, condition, bits)
        for condition, name in enumerate(CONDITIONS)
        for letter, bits in (("s", 32), ("d", 64))
    },
    **{
        f"mov{letter}{suffix}": partial(move_on_code, letter == "t", bits)
        for letter in "tf"
        for suffix, bits in (("", None), (".S", 32), (".D", 64))
    },
    "rdhwr.ulr": lambda cpu, target: write(cpu, target, cpu.word(cpu.thread_pointer)),
    "ctc1.fcsr": set_status,
}


def _disassemble(order: ByteOrder, release_6: bool, code: bytes) -> tuple[str, str] | None:
    word = int.from_bytes(code, order)
    first, second, third = word >> 21 & 31, word >> 16 & 31, word >> 11 & 31
    if word & 0xFFC0_00F0 == 0x4600_0030 and not release_6:
        return f"c.{CONDITIONS[word & 15]}.{'sd'[first & 1]}", f"{word >> 8 & 7}, f{third}, f{second}"
    if word & 0xFFE0_FFFF == 0x7C00_E83B:
        return "rdhwr.ulr", GENERAL[second]
    if word & 0xFFE0_FFFF == 0x44C0_F800:
        return "ctc1.fcsr", GENERAL[second]
    return None


def _own(mnemonic: str, operands: str) -> Meaning | None:
    if mnemonic in ("break", "sigrie"):
        return Meaning(trap, falls_through=False)
    if mnemonic == "jalx":
        raise Unsupported
    if found := re.fullmatch(r"bc1([tf])(l?)", mnemonic):
        *code, target = map(number, split_operands(operands))
        run = partial(branch_on_code, found[1] == "t", bool(found[2]))
        return Delayed(run, (*(code or [0]), target), target=target)
    if mnemonic not in _OWN:
        return None
    return Meaning(_OWN[mnemonic], tuple(map(parse_operand, split_operands(operands))))


def _sleigh(arch: Arch, release_6: bool) -> Sleigh:
    order, bits = arch.layout.byte_order, arch.layout.pointer_bits
    return Sleigh(
        Spec(
            f"MIPS:{order[0].upper()}E:{bits}:{'R6' if release_6 else 'default'}",
            SLOTS,
            _own,
            widest=bits,
            disassemble=partial(_disassemble, order, release_6),
            temporaries=("pc", "ISAModeSwitch"),
            zero="zero",
            opaque={"trap": trap},
            delay_marker=(_SYSCALL.to_bytes(4, order), "syscall"),
        )
    )


def _enter(cpu: Cpu, address: int) -> None:
    cpu.put(SLOTS["ra"], cpu.word(0))
    cpu.put(STATUS, cpu.word(0, 32))


def _convention(bits: int) -> Convention:
    o32 = bits == 32
    saved = ["sp", *(f"s{n}" for n in range(9)), *([] if o32 else ["gp"])]
    floats = range(20, 32, 2) if o32 else range(24, 32)
    return Convention(
        arguments=tuple(range(4, 8 if o32 else 12)),
        results=(2, 3),
        stack_pointer=SLOTS["sp"],
        scratch=(
            *range(1, 16),
            24,
            25,
            *range(FIRST_FLOAT, FIRST_FLOAT + floats[0]),
            SLOTS["hi"],
            SLOTS["lo"],
        ),
        preserved={name: Preserved(SLOTS[name], bits) for name in (*saved, *(f"f{n}" for n in floats))},
        stack_arguments=16 if o32 else 0,
        caller_frame=16 if o32 else 0,
        even_pairs=True,
        entry_pointer=SLOTS["t9"],
    )


def isa_for(arch: Arch) -> Isa:
    o32, older, newer = arch.layout.pointer_size == 4, _sleigh(arch, False), _sleigh(arch, True)

    def decode(code: bytes, address: int, mode: Mode) -> Iterable[Instruction]:
        release_6 = mode.flags & _LEVEL in _RELEASE_6
        if mode.flags & _COMPRESSED or (o32 and mode.flags & _WIDE_FLOATS and not release_6):
            return ()
        return (newer if release_6 else older).fixed_width(code, address, mode)

    return Isa(
        model_file=Path(__file__).with_name("mips.cat"),
        tags=TAGS,
        decode=decode,
        relocate=relocate_o32 if o32 else relocate_n64,
        convention=_convention(arch.layout.pointer_bits),
        barrier=FULL,
        update_tags=("X",),
        dialect=DIALECT,
        enter=_enter,
        floats=O32_FLOATS if o32 else N64_FLOATS,
        promises=promises,
        fragile_reservations=True,
    )
