"""Microsoft's calling convention for x86-64.

Each argument has one of four registers or a word of the stack, by its position. A larger one goes by address.
"""

from collections.abc import Sequence
from dataclasses import replace

from litmus.floats import Format
from targets.arch.x86 import X86_64
from targets.arch.x86.operands import FIRST_VECTOR, RCX, RDI, RDX, RSI
from targets.arch.x86.x87 import load_extended, require_mode
from targets.isa.calls import Call
from targets.isa.convention import Preserved
from targets.isa.floating import FloatAbi, stored
from targets.isa.word import Word, concatenate

_LINUX = X86_64.isa.convention
_ARGUMENTS = (RCX, RDX, 8, 9)
#: The caller leaves room in which the callee may keep those registers.
_SHADOW = 8 * len(_ARGUMENTS)
_SAVED = {
    "rsi": Preserved(RSI, 64),
    "rdi": Preserved(RDI, 64),
    **{f"xmm{n}": Preserved(FIRST_VECTOR + 4 * n, 128) for n in range(6, 16)},
}

CONVENTION = replace(
    _LINUX,
    arguments=_ARGUMENTS,
    preserved={**_LINUX.preserved, **_SAVED},
    scratch=tuple(sorted(set(_LINUX.scratch) - {each.slot for each in _SAVED.values()})),
    stack_arguments=_LINUX.stack_arguments + _SHADOW,
    caller_frame=_SHADOW,
    pairs_by_address=True,
    pair_result=FIRST_VECTOR,
)


def _argument(call: Call, format: Format) -> Word:
    cpu = call.cpu
    if format is Format.EXTENDED:
        require_mode(cpu)
        return load_extended(cpu, call.word())
    if (position := call.skip()) < len(_ARGUMENTS):
        return cpu.get(FIRST_VECTOR + 4 * position, format.bits)
    return cpu.argument(position, format.bits)


def _in_memory(format: Format, parts: int) -> bool:
    return format.bits * parts > 64


def _results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    cpu = call.cpu
    if format is Format.EXTENDED:
        require_mode(cpu)
        return stored(call, [word.below(cpu.undefined(128 - word.bits)) for word in words])
    if _in_memory(format, len(words)):
        return stored(call, words)
    if len(words) > 1:
        return call.placed(concatenate(words))
    return {FIRST_VECTOR: words[0].below(cpu.undefined(128 - format.bits))}


#: Compilers disagree on how to pass ``__float128``, so its routines have no answer.
FLOAT_ABI = FloatAbi(
    {"sf": Format.SINGLE, "df": Format.DOUBLE, "xf": Format.EXTENDED},
    lambda call, format, count: [_argument(call, format) for _ in range(count)],
    _results,
    _in_memory,
)
