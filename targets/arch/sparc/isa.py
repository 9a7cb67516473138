"""SPARC V9 with its 64-bit ABI, and what compilers use of VIS and of later processors for C."""

from collections.abc import Iterator
from pathlib import Path

from targets.arch.row import Arch
from targets.arch.sparc.arithmetic import ARITHMETIC, disassemble
from targets.arch.sparc.control import (
    CALL_BYTES,
    LINK,
    WINDOWS,
    compare_and_branch,
    transfer,
    with_tail_call,
)
from targets.arch.sparc.floating import FLOAT_ABI, QUAD_ROUTINES, STATUS_ACCESSES, promises
from targets.arch.sparc.memory import ATOMIC, FULL, MEMORY, TAGS
from targets.arch.sparc.registers import DEPTH, FIRST_FLOAT, FLAGS, GENERAL, SLOTS, STATUS, parse_operand
from targets.arch.sparc.relocations import relocate
from targets.isa.base import Instruction, Isa, Meaning, Mode, Semantics, split_operands, trap
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.pcode import Sleigh, Spec

_OWN: dict[str, Semantics] = {**MEMORY, **WINDOWS, **ARITHMETIC}
#: A frame starts with room for a window, and for the six arguments that registers take.
_FRAME_HEADER = 8 * (16 + 6)


def _disassemble(code: bytes) -> tuple[str, str] | None:
    word = int.from_bytes(code, "big")
    return ("membar", f"{word & 0x7F:#x}") if word & ~0x7F == 0x8143_E000 else disassemble(word)


def _own(mnemonic: str, operands: str) -> Meaning | None:
    if mnemonic in ("ta", "illtrap"):
        return Meaning(trap, falls_through=False)
    if mnemonic not in _OWN:
        return transfer(mnemonic, operands)
    texts = split_operands(operands)
    run = STATUS_ACCESSES[mnemonic] if "%fsr" in texts else _OWN[mnemonic]
    return Meaning(run, tuple(parse_operand(text) for text in texts if text != "%fsr"))


_SLEIGH = Sleigh(
    Spec(
        "sparc:BE:64:default",
        SLOTS,
        _own,
        widest=64,
        disassemble=_disassemble,
        flags=FLAGS,
        temporaries=("didrestore",),
        zero="g0",
    )
)


def _decode(code: bytes, address: int, mode: Mode) -> Iterator[Instruction]:
    if branch := compare_and_branch(int.from_bytes(code[:4], "big"), address):
        yield branch
    else:
        yield from map(with_tail_call, _SLEIGH.fixed_width(code, address, mode))


def _enter(cpu: Cpu, address: int) -> None:
    for slot, value in ((LINK, -CALL_BYTES), (SLOTS["g7"], cpu.thread_pointer), (STATUS, 0), (DEPTH, 0)):
        cpu.put(slot, cpu.word(value))


def isa_for(arch: Arch) -> Isa:
    return Isa(
        model_file=Path(__file__).with_name("sparc-tso.cat"),
        tags=TAGS,
        decode=_decode,
        relocate=relocate,
        convention=Convention(
            arguments=tuple(range(8, 14)),
            results=(8, 9),
            stack_pointer=SLOTS["sp"],
            scratch=(*range(1, 6), *range(8, 14), *range(FIRST_FLOAT, STATUS)),
            preserved={name: Preserved(SLOTS[name], 64) for name in ("sp", "g7", *GENERAL[16:])},
            stack_arguments=_FRAME_HEADER,
            stack_bias=2047,
            caller_frame=_FRAME_HEADER,
            even_pairs=True,
        ),
        barrier=FULL,
        update_tags=ATOMIC,
        enter=_enter,
        leave=lambda cpu: cpu.leave(cpu.get(LINK) + CALL_BYTES),
        routines=QUAD_ROUTINES,
        floats=FLOAT_ABI,
        promises=promises,
        narrowest_swap=4,
    )
