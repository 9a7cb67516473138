"""LoongArch64 to version 1.1, and the simpler instructions of LSX and LASX."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from targets.arch.loongarch.abi import Abi
from targets.arch.loongarch.encodings import disassemble
from targets.arch.loongarch.floating import FLOATING
from targets.arch.loongarch.integer import INTEGER, jump_and_link
from targets.arch.loongarch.memory import ATOMIC, FULL, LOAD_LINKED_PAIR, MEMORY, TAGS
from targets.arch.loongarch.registers import FLAGS, SLOTS, STATUS, parse_operands
from targets.arch.loongarch.relocations import relocate
from targets.arch.loongarch.vector import vector_semantics
from targets.arch.row import Arch
from targets.isa.base import Instruction, Isa, Meaning, Mode, Semantics, Unsupported, trap
from targets.isa.cpu import Cpu
from targets.isa.pcode import Sleigh, Spec

_OWN: dict[str, Semantics] = {**MEMORY, **INTEGER, **FLOATING}
#: SLEIGH prints a branch's two registers in the wrong order.
_SWAPPED = re.compile(r"^(b(?:eq|ne|ltu?|geu?)) (\w+), (\w+),")


def _own(mnemonic: str, operands: str) -> Meaning | None:
    if mnemonic == "break":
        return Meaning(trap, falls_through=False)
    if mnemonic == "ldle.d":  # SLEIGH loads one byte
        raise Unsupported
    if mnemonic == "jirl":
        return jump_and_link(*parse_operands(operands))
    run = vector_semantics(mnemonic) if mnemonic.startswith(("v", "xv")) else _OWN.get(mnemonic)
    return Meaning(run, parse_operands(operands)) if run else None


_SLEIGH = Sleigh(
    Spec("Loongarch:LE:64:lp64d", SLOTS, _own, widest=128, disassemble=disassemble, flags=FLAGS, zero="zero")
)


def _ends_with_pair(code: bytes, address: int) -> bool:
    """Whether the first store-conditional in the code is an ``sc.q``."""
    lifted = (_SLEIGH.lift(code[at : at + 4], address + at) for at in range(0, len(code) - 3, 4))
    stores = (each.text for each in lifted if each and each.text.startswith("sc"))
    return next(stores, "").startswith("sc.q")


def _decode(code: bytes, address: int, mode: Mode) -> Iterator[Instruction]:
    for each in _SLEIGH.fixed_width(code, address, mode):
        if each.text.startswith("ll.d"):
            if each.address != address:  # so that as much as can be follows it in the next bytes
                return
            if _ends_with_pair(code, address):
                yield each._replace(meaning=each.meaning._replace(run=LOAD_LINKED_PAIR))
                continue
        yield each._replace(text=_SWAPPED.sub(r"\1 \3, \2,", each.text))


def _enter(cpu: Cpu, address: int) -> None:
    for slot, value in ((SLOTS["ra"], 0), (SLOTS["tp"], cpu.thread_pointer), (STATUS, 0)):
        cpu.put(slot, cpu.word(value))


@cache
def _isa(abi: Abi) -> Isa:
    return Isa(
        model_file=Path(__file__).with_name("loongarch.cat"),
        tags=TAGS,
        decode=_decode,
        relocate=relocate,
        convention=abi.convention,
        barrier=FULL,
        update_tags=ATOMIC,
        enter=_enter,
        floats=abi.floats,
        other_abi=lambda elf_flags: _isa(Abi.of(elf_flags)),
    )


def isa_for(arch: Arch) -> Isa:
    return _isa(Abi())
