"""The calling conventions of the x86-64 and i386 psABIs."""

from collections.abc import Sequence

from litmus.floats import Format
from targets.arch.x86.floating import fpu
from targets.arch.x86.operands import FIRST_FLAG, FIRST_VECTOR, NAMES, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP
from targets.arch.x86.x87 import CONTROL, DEPTH, load_extended, push_real, require_mode
from targets.isa.base import Semantics, Unsupported
from targets.isa.calls import Call
from targets.isa.convention import Convention, Preserved
from targets.isa.cpu import Cpu
from targets.isa.floating import IEEE_MODES, FloatAbi, stored
from targets.isa.word import Word, concatenate

_X87 = {"the x87 stack": Preserved(DEPTH, 8), "the x87 control word": Preserved(CONTROL, 16)}
_FLAGS_AND_VECTORS = range(FIRST_FLAG, FIRST_VECTOR + 4 * 32)

#: By the bits of a pointer.
CONVENTIONS = {
    64: Convention(
        arguments=(RDI, RSI, RDX, RCX, 8, 9),
        results=(RAX, RDX),
        stack_pointer=RSP,
        preserved={NAMES[slot]: Preserved(slot, 64) for slot in (RSP, RBX, RBP, *range(12, 16))} | _X87,
        scratch=(RAX, RCX, RDX, RSI, RDI, *range(8, 12), *_FLAGS_AND_VECTORS),
        stack_arguments=8,  # above the return address
    ),
    32: Convention(
        arguments=(),
        results=(RAX, RDX),
        stack_pointer=RSP,
        preserved={f"e{NAMES[slot][1:]}": Preserved(slot, 32) for slot in (RSP, RBX, RBP, RSI, RDI)} | _X87,
        scratch=(RAX, RCX, RDX, *_FLAGS_AND_VECTORS),
        stack_arguments=4,
        caller_frame=8,  # a thread's two arguments
    ),
}


def _arguments_64(call: Call, format: Format, count: int) -> Sequence[Word]:
    cpu = call.cpu
    if format is Format.EXTENDED:  # on the stack, above the return address
        require_mode(cpu)
        return [load_extended(cpu, cpu.get(RSP) + 8 + 16 * index) for index in range(count)]
    return [cpu.get(FIRST_VECTOR + 4 * index, format.bits) for index in range(count)]


def _results_64(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    cpu = call.cpu
    if format is Format.EXTENDED:
        require_mode(cpu)
        for word in reversed(words):
            push_real(cpu, word)
        return {}
    if format is Format.QUAD and len(words) > 1:
        raise Unsupported("call of an unknown function")
    parts = [concatenate(words)] if format is Format.SINGLE else words
    return {
        FIRST_VECTOR + 4 * index: part if part.bits == 128 else part.below(cpu.undefined(128 - part.bits))
        for index, part in enumerate(parts)
    }


def _arguments_32(call: Call, format: Format, count: int) -> Sequence[Word]:
    require_mode(call.cpu)
    return [call.words(format.bits) for _ in range(count)]


def _in_memory_32(format: Format, parts: int) -> bool:
    return parts > 1 and format is not Format.SINGLE


def _results_32(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    """A callee pops the hidden argument that says where its result goes."""
    cpu, extended = call.cpu, format is Format.EXTENDED
    require_mode(cpu)
    if len(words) == 1:
        push_real(cpu, words[0] if extended else fpu().convert(words[0], Format.EXTENDED.bits))
        return {}
    if not _in_memory_32(format, len(words)):
        return call.placed(concatenate(words))
    registers = stored(call, [word.below(cpu.undefined(16)) if extended else word for word in words])
    top = cpu.get(RSP)
    cpu.store(top + 4, cpu.load(top, 32))
    return registers | {RSP: top + 4}


FLOAT_ABIS = {
    64: FloatAbi(IEEE_MODES | {"xf": Format.EXTENDED}, _arguments_64, _results_64),
    32: FloatAbi(
        {"sf": Format.SINGLE, "df": Format.DOUBLE, "xf": Format.EXTENDED},
        _arguments_32,
        _results_32,
        _in_memory_32,
    ),
}


def _thread_local(cpu: Cpu) -> None:
    """It is ``__tls_get_addr`` with its argument in ``eax``."""
    Call(cpu).give(cpu.load(cpu.get(RAX), 32) + cpu.thread_pointer)


ROUTINES_32: dict[str, Semantics] = {"___tls_get_addr": _thread_local}
