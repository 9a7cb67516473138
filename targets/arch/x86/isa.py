"""x86 with 64 and 32 bits, with BMI, the x87, and the parts of SSE and AVX that compilers use."""

import re
from functools import partial
from pathlib import Path

from targets.arch.row import Arch
from targets.arch.x86.abi import CONVENTIONS, FLOAT_ABIS, ROUTINES_32
from targets.arch.x86.decode import disassemble
from targets.arch.x86.dialect import register_32, register_64, translate
from targets.arch.x86.identity import DISPATCH, IDENTIFYING, atomic_bytes, promises
from targets.arch.x86.integer import BRANCHES, IDIOMS, INTEGER, jump, leave, push, string
from targets.arch.x86.masks import MASKS
from targets.arch.x86.operands import (
    FIRST_MASK,
    IDENTIFIES,
    Memory,
    Vector,
    parse_operand,
    parse_x87_operand,
)
from targets.arch.x86.relocations import relocate_32, relocate_64
from targets.arch.x86.updates import REMOTE_UPDATES, UPDATES
from targets.arch.x86.vector import masked, vector_meaning
from targets.arch.x86.x87 import X87_INSTRUCTIONS, reset
from targets.isa.base import (
    Decoder,
    Dialect,
    Isa,
    Meaning,
    Unsupported,
    nothing,
    split_operands,
    trap,
)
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


def _parse(thread_segment: str, mnemonic: str, text: str) -> Meaning:
    *prefixes, name = (word for word in mnemonic.split() if word not in _HINTS)
    if name == "nop":
        return Meaning(nothing)
    if _MASKABLE.fullmatch(name) and (found := _MASKED.fullmatch(text)):
        plain = _parse(thread_segment, name, found[1] + found[4])
        return plain._replace(
            run=partial(masked, FIRST_MASK + int(found[2]), bool(found[3]), name, plain.run)
        )
    texts = split_operands(text)
    if name in X87_INSTRUCTIONS and not prefixes:
        return Meaning(
            X87_INSTRUCTIONS[name], tuple(parse_x87_operand(thread_segment, text) for text in texts)
        )
    operands = tuple(parse_operand(thread_segment, text) for text in texts)
    if prefixes == ["lock"] and name in UPDATES and any(isinstance(one, Memory) for one in operands):
        return Meaning(partial(UPDATES[name], True), operands)
    if name == "ret":
        return Meaning(leave, operands, falls_through=False)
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
    if name in IDENTIFYING:
        return Meaning(IDENTIFYING[name])
    if name in ("ud2", "int3", "hlt"):
        return Meaning(trap, falls_through=False)
    raise Unsupported


def _enter(cpu: Cpu, address: int) -> None:
    """The stack is aligned before a call pushes its return address."""
    push(cpu, 0)
    reset(cpu)
    cpu.put(IDENTIFIES, cpu.word(0, 1))


def decoder(bits: int, thread_segment: str) -> Decoder:
    """The system chooses the segment whose base is the thread pointer."""
    return by_text(partial(disassemble, bits), partial(_parse, thread_segment))


def isa_for(arch: Arch) -> Isa:
    bits = arch.layout.pointer_bits
    wide = bits == 64
    segment = "fs" if wide else "gs"
    return Isa(
        model_file=Path(__file__).with_name("x86-tso.cat"),
        tags=frozenset({"X", "RAO", "MFENCE", "LFENCE", "SFENCE"}),
        decode=decoder(bits, segment),
        relocate=relocate_64 if wide else relocate_32,
        convention=CONVENTIONS[bits],
        dialect=Dialect(
            register_64 if wide else register_32,
            tuple(f"r{index}" if wide else f"r{index}d" for index in range(15, 7, -1)),
            lambda mnemonic, text: _parse(segment, *translate(bits, mnemonic, text)),
        ),
        barrier=("MFENCE",),
        update_tags=("X",),
        dispatch=DISPATCH[bits],
        enter=_enter,
        leave=leave,
        routines={} if wide else ROUTINES_32,
        aliases={} if wide else {"__stack_chk_fail_local": "__stack_chk_fail"},
        floats=FLOAT_ABIS[bits],
        promises=promises,
        atomic_block=atomic_bytes,  # AMD promises no more
        locks_anywhere=True,
    )
