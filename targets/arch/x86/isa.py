"""x86-64, with BMI, the x87, and the parts of SSE and AVX that compilers use."""

import re
from functools import partial
from pathlib import Path

from targets.arch.row import Arch
from targets.arch.x86.decode import disassemble
from targets.arch.x86.dialect import register, translate
from targets.arch.x86.identity import DISPATCH, cpuid
from targets.arch.x86.integer import BRANCHES, IDIOMS, INTEGER, jump, leave, push, string
from targets.arch.x86.masks import MASKS
from targets.arch.x86.operands import (
    FIRST_FLAG,
    FIRST_MASK,
    FIRST_VECTOR,
    NAMES,
    RAX,
    RBP,
    RBX,
    RCX,
    RDI,
    RDX,
    RSI,
    RSP,
    Memory,
    Vector,
    parse_operand,
    parse_x87_operand,
)
from targets.arch.x86.relocations import relocate
from targets.arch.x86.updates import REMOTE_UPDATES, UPDATES
from targets.arch.x86.vector import masked, vector_meaning
from targets.arch.x86.x87 import CONTROL, DEPTH, FLOAT_ABI, X87_INSTRUCTIONS, reset
from targets.isa.base import (
    Command,
    Dialect,
    Isa,
    Meaning,
    Unsupported,
    announced,
    nothing,
    split_operands,
    trap,
)
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.decoding import by_text

_STRING = re.compile(r"(?:movs|stos)[bwdq]")
#: What may have no vector register among its operands.
_VECTOR_UNIT = re.compile(r"v|cvt|(?:ld|st)mxcsr")
#: Floating-point instructions whose mask goes by the lanes that their names end with.
_MASKABLE = re.compile(r"v(?!p(?!erm)|blendm|broadcast|cvt\w+p[sd])\w+[ps][sd]")
_MASKED = re.compile(r"(.*?) ?\{k([1-7])}( ?\{z})?(.*)")
#: Prefixes that change nothing here. The last two ask for lock elision.
_HINTS = frozenset({"notrack", "bnd", "xacquire", "xrelease"})


def _parse(mnemonic: str, text: str) -> Meaning:
    *prefixes, name = (word for word in mnemonic.split() if word not in _HINTS)
    if name == "nop":
        return Meaning(nothing)
    if _MASKABLE.fullmatch(name) and (found := _MASKED.fullmatch(text)):
        plain = _parse(name, found[1] + found[4])
        return plain._replace(
            run=partial(masked, FIRST_MASK + int(found[2]), bool(found[3]), name, plain.run)
        )
    texts = split_operands(text)
    if name in X87_INSTRUCTIONS and not prefixes:
        return Meaning(X87_INSTRUCTIONS[name], tuple(map(parse_x87_operand, texts)))
    operands = tuple(map(parse_operand, texts))
    if prefixes == ["lock"] and name in UPDATES and any(isinstance(one, Memory) for one in operands):
        return Meaning(partial(UPDATES[name], True), operands)
    if name == "ret" and not operands:
        return Meaning(leave, falls_through=False)
    if name == "ret.end":  # a litmus thread has no stack, and so no return address
        return Meaning(lambda cpu: cpu.leave(), falls_through=False)
    if _VECTOR_UNIT.match(name) or any(isinstance(operand, Vector) for operand in operands):
        return vector_meaning(name, operands)
    if _STRING.fullmatch(name) and prefixes in ([], ["rep"]):
        return Meaning(partial(string, bool(prefixes)), operands)
    if prefixes:
        raise Unsupported
    if name in IDIOMS and texts[0] == texts[1]:
        return Meaning(IDIOMS[name], operands[:1])
    if name in UPDATES:
        return Meaning(partial(UPDATES[name], False), operands)
    if run := INTEGER.get(name) or REMOTE_UPDATES.get(name) or MASKS.get(name):
        return Meaning(run, operands)
    target = operands[0] if operands and isinstance(operands[0], int) else None
    if name == "jmp":
        return Meaning(jump, operands, False, target)
    if name in BRANCHES and target is not None:
        return Meaning(BRANCHES[name], operands, target=target)
    if name == "cpuid":
        return Meaning(cpuid)
    if name in ("ud2", "int3", "hlt"):
        return Meaning(trap, falls_through=False)
    raise Unsupported


def _enter(cpu: Cpu, address: int) -> None:
    """The stack is aligned before a call pushes its return address."""
    push(cpu, 0)
    reset(cpu)


def _promises(command: Command, feature: str) -> bool | None:
    if feature == "cx16":
        return "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16" in command.macros if command.macros else None
    return announced(command, feature)


CONVENTION = Convention(
    arguments=(RDI, RSI, RDX, RCX, 8, 9),
    results=(RAX, RDX),
    stack_pointer=RSP,
    preserved={NAMES[slot]: Preserved(slot, 64) for slot in (RSP, RBX, RBP, *range(12, 16))}
    | {"the x87 stack": Preserved(DEPTH, 8), "the x87 control word": Preserved(CONTROL, 16)},
    scratch=(RAX, RCX, RDX, RSI, RDI, *range(8, 12), *range(FIRST_FLAG, FIRST_VECTOR + 4 * 32)),
    stack_arguments=8,  # above the return address
)
ISA = Isa(
    model_file=Path(__file__).with_name("x86-tso.cat"),
    tags=frozenset({"X", "RAO", "MFENCE", "LFENCE", "SFENCE"}),
    decode=by_text(disassemble, _parse),
    relocate=relocate,
    convention=CONVENTION,
    dialect=Dialect(
        register,
        tuple(f"r{index}" for index in range(15, 7, -1)),
        lambda mnemonic, text: _parse(*translate(mnemonic, text)),
    ),
    barrier=("MFENCE",),
    update_tags=("X",),
    dispatch=DISPATCH,
    enter=_enter,
    leave=leave,
    floats=FLOAT_ABI,
    promises=_promises,
    atomic_block=lambda cpu: 8,  # AMD promises no more
    locks_anywhere=True,
)


def isa_for(arch: Arch) -> Isa:
    return ISA
