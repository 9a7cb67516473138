"""Little-endian 64-bit POWER, from POWER8 to POWER10."""

import re
from pathlib import Path

from targets.arch.power.control import CONTROL, branch_meaning
from targets.arch.power.decode import disassemble
from targets.arch.power.floating import FLOAT_ABI, FLOAT_ROUTINES, FLOATS
from targets.arch.power.integer import INTEGER
from targets.arch.power.memory import MEMORY, ROUTINES, TAGS
from targets.arch.power.operands import (
    ENTRY,
    FIRST_CONDITION,
    FIRST_VECTOR,
    LINK,
    REGISTERS,
    ROUNDING,
    SCRATCH,
    STACK,
    THREAD,
    parse_operand,
)
from targets.arch.power.relocations import relocate
from targets.arch.power.vector import VECTORS
from targets.arch.row import Arch
from targets.isa.base import (
    Dialect,
    Isa,
    Meaning,
    Register,
    Unsupported,
    VectorArithmetic,
    requiring,
    split_operands,
)
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.decoding import by_text

_SEMANTICS = INTEGER | CONTROL | MEMORY | VECTORS | FLOATS
#: Before POWER8 these are missing, privileged or not atomic.
_LEVELS = {
    **dict.fromkeys(("lq", "stq", "lbarx", "lharx", "lqarx", "stbcx.", "sthcx.", "stqcx."), "power8"),
    **dict.fromkeys(("plq", "pstq"), "power10"),
}
_RENAMED = {"hwsync": "sync", "bnl": "bge", "bng": "ble", "dcbf": "nop"}
_NEEDS_FIELD = re.compile(r"cmp\w*|b(?:eq|ne|lt|le|gt|ge)")
#: Where herd7, like the processor, takes r0 as the number 0. In an offset's base it reads the register.
_ZERO_BASE = re.compile(r"l\w+x|st\w+x\.?|addis?")


def _parse(mnemonic: str, text: str) -> Meaning:
    operands = tuple(map(parse_operand, split_operands(text)))
    if branch := branch_meaning(mnemonic, operands):
        return branch
    if mnemonic not in _SEMANTICS:
        raise VectorArithmetic if mnemonic == ".vector" else Unsupported
    return Meaning(requiring(_LEVELS.get(mnemonic), _SEMANTICS[mnemonic]), operands)


def _translate(mnemonic: str, text: str) -> tuple[str, str]:
    name, operands = _RENAMED.get(mnemonic.lower(), mnemonic.lower()), split_operands(text.lower())
    if _NEEDS_FIELD.fullmatch(name) and not operands[0].startswith("cr"):
        operands.insert(0, "cr0")
    elif _ZERO_BASE.fullmatch(name) and operands[1] == "r0":
        if name.startswith("add"):
            return name.replace("add", "l"), f"{operands[0]}, {operands[2]}"
        operands[1] = "0"
    elif name in MEMORY and len(operands) == 3 and not operands[1].startswith("r"):
        operands[1:] = [f"{operands[1]}({operands[2]})"]
    return "stwcx.herd" if name == "stwcx." else name, ", ".join(operands)


def _register(name: str) -> tuple[str, Register] | None:
    register = REGISTERS.get(name.lower())
    return (name.lower(), register) if isinstance(register, Register) and register.bits == 64 else None


def _enter(cpu: Cpu, address: int) -> None:
    cpu.put(ENTRY, cpu.word(address))
    cpu.put(LINK, cpu.word(0))
    cpu.put(ROUNDING, cpu.word(0, 2))
    cpu.put(THREAD, cpu.word(cpu.thread_pointer))


CONVENTION = Convention(
    arguments=tuple(range(3, 11)),
    results=(3, 4),
    stack_pointer=STACK,
    scratch=SCRATCH,
    preserved={
        **{f"r{n}": Preserved(n, 64) for n in (STACK, *range(THREAD, 32))},
        **{f"f{n}": Preserved(FIRST_VECTOR + n, 64, low=64) for n in range(14, 32)},
        **{f"v{n}": Preserved(FIRST_VECTOR + 32 + n, 128) for n in range(20, 32)},
        **{f"bit {n % 4} of cr{n // 4}": Preserved(FIRST_CONDITION + n, 1) for n in range(8, 20)},
        "the rounding mode": Preserved(ROUNDING, 2),
    },
    caller_frame=32,  # where it saves the condition register, the link register and the TOC pointer
)
ISA = Isa(
    model_file=Path(__file__).with_name("power.cat"),
    tags=TAGS,
    decode=by_text(disassemble, _parse),
    relocate=relocate,
    convention=CONVENTION,
    dialect=Dialect(
        _register,
        tuple(f"r{index}" for index in range(31, 0, -1)),
        lambda mnemonic, text: _parse(*_translate(mnemonic, text)),
        Path(__file__).with_name("power-herd7.cat"),
    ),
    barrier=("SYNC",),
    update_tags=("X",),
    enter=_enter,
    routines=ROUTINES | FLOAT_ROUTINES,
    floats=FLOAT_ABI,
)


def isa_for(arch: Arch) -> Isa:
    return ISA
