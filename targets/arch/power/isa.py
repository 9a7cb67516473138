"""PowerPC and POWER to POWER10: 64 bits in both byte orders, and 32 bits in big-endian order."""

import re
from functools import partial
from pathlib import Path

from targets.arch.power.abi import ROUTINES, convention, enter
from targets.arch.power.control import CONTROL, branch_meaning
from targets.arch.power.decode import disassemble
from targets.arch.power.floating import FLOAT_ABI, FLOATS
from targets.arch.power.integer import INTEGER
from targets.arch.power.memory import MEMORY, TAGS
from targets.arch.power.operands import REGISTERS, parse_operand
from targets.arch.power.relocations import relocate, relocate_32
from targets.arch.power.vector import VECTORS
from targets.arch.row import Arch
from targets.isa.base import (
    Command,
    Dialect,
    Isa,
    Meaning,
    Register,
    Semantics,
    Unsupported,
    VectorArithmetic,
    announced,
    requiring,
    split_operands,
)
from targets.isa.cpu import Cpu
from targets.isa.decoding import by_text

_SEMANTICS = INTEGER | CONTROL | MEMORY | VECTORS | FLOATS
#: Before POWER8 these are missing, privileged or not atomic.
_LEVELS = {
    **dict.fromkeys(("lq", "stq", "lbarx", "lharx", "lqarx", "stbcx.", "sthcx.", "stqcx."), "power8"),
    **dict.fromkeys(("plq", "pstq"), "power10"),
}
#: What a 32-bit processor lacks, or a 32-bit program cannot rely on.
_OF_DOUBLEWORDS = re.compile(
    r"p?(ld|std|lwa|lq|stq)(u?x?|brx|arx|cx\.)|cmpl?di?|tdi?|m[ft]vsrl?dd?|(l|st)xvl"
    r"|(rld|extsw|s[lr]a?d|mul[lh]d|madd|divd|mod.d|cnt.zd|popcntd|brd).*"
)
#: Features that are there unless a macro says not. Old processors take lwsync for sync, but the e500 traps.
_DENIED_BY = {"lwsync": "__NO_LWSYNC__", "fpu": "__NO_FPRS__"}
_RENAMED = {"hwsync": "sync", "bnl": "bge", "bng": "ble", "dcbf": "nop"}
_NEEDS_FIELD = re.compile(r"cmp\w*|b(?:eq|ne|lt|le|gt|ge)")
#: Where herd7, like the processor, takes r0 as the number 0. In an offset's base it reads the register.
_ZERO_BASE = re.compile(r"l\w+x|st\w+x\.?|addis?")


def _with_altivec(run: Semantics, cpu: Cpu, *operands: object) -> None:
    """The e500 has other instructions, those of SPE, with the same encodings."""
    if not cpu.has("altivec"):
        raise VectorArithmetic
    run(cpu, *operands)


def _parse(bits: int, mnemonic: str, text: str) -> Meaning:
    if bits == 32 and _OF_DOUBLEWORDS.fullmatch(mnemonic):
        raise Unsupported
    operands = tuple(parse_operand(bits, each) for each in split_operands(text))
    if branch := branch_meaning(mnemonic, operands):
        return branch
    if mnemonic not in _SEMANTICS:
        raise VectorArithmetic if mnemonic == ".vector" else Unsupported
    if bits == 32 and mnemonic.startswith("v"):
        return Meaning(partial(_with_altivec, _SEMANTICS[mnemonic]), operands)
    feature = mnemonic if (mnemonic, bits) == ("lwsync", 32) else _LEVELS.get(mnemonic)
    return Meaning(requiring(feature, _SEMANTICS[mnemonic]), operands)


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


def _promises(command: Command, feature: str) -> bool | None:
    if feature == "fpu" and "-msoft-float" in command.words:  # which Clang does not always announce
        return False
    if feature in _DENIED_BY:
        return _DENIED_BY[feature] not in command.macros
    if feature == "altivec":
        return "__ALTIVEC__" in command.macros
    if feature == "power8" and "__QUAD_MEMORY_ATOMIC__" in command.macros:  # GCC's switch for its atomics
        return True
    return announced(command, feature)


_DIALECT = Dialect(
    _register,
    tuple(f"r{index}" for index in range(31, 0, -1)),
    lambda mnemonic, text: _parse(64, *_translate(mnemonic, text)),
    Path(__file__).with_name("power-herd7.cat"),
)


def isa_for(arch: Arch) -> Isa:
    bits, order = arch.layout.pointer_bits, arch.layout.byte_order
    return Isa(
        model_file=Path(__file__).with_name("power.cat"),
        tags=TAGS,
        decode=by_text(partial(disassemble, order), partial(_parse, bits)),
        relocate=relocate_32 if bits == 32 else partial(relocate, order),
        convention=convention(arch.layout),
        dialect=_DIALECT if arch.herd_name else None,
        barrier=("SYNC",),
        update_tags=("X",),
        enter=enter,
        routines=ROUTINES[bits],
        floats=FLOAT_ABI,
        promises=_promises,
        function_descriptors=(bits, order) == (64, "big"),
    )
