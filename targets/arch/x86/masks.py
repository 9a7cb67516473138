"""AVX-512's mask registers, in which GCC keeps and combines integers when it runs out of others."""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.x86 import flags
from targets.arch.x86.operands import Operand, Place, read, write
from targets.isa.base import Register, Semantics
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_SIZES = {"b": 8, "w": 16, "d": 32, "q": 64}
_OPERATIONS: dict[str, Callable[..., Word]] = {
    "mov": lambda a: a,
    "not": operator.inv,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "andn": lambda a, b: ~a & b,
    "xnor": lambda a, b: ~(a ^ b),
    "shiftl": lambda a, count: a << min(count, a.bits),
    "shiftr": lambda a, count: a >> min(count, a.bits),
}


def _assign(operation: Callable[..., Word], bits: int, cpu: Cpu, target: Place, *sources: Operand) -> None:
    words = (source if isinstance(source, int) else read(cpu, source).resize(bits) for source in sources)
    write(cpu, target, operation(*words))


def _test(bits: int, cpu: Cpu, a: Register, b: Register) -> None:
    either = cpu.get(a.slot, bits) | cpu.get(b.slot, bits)
    flags.set_flags(cpu, cpu.word(1), either.equals(-1), zero=either.equals(0))


MASKS: dict[str, Semantics] = {
    **{
        f"k{name}{size}": partial(_assign, operation, bits)
        for name, operation in _OPERATIONS.items()
        for size, bits in _SIZES.items()
    },
    **{f"kortest{size}": partial(_test, bits) for size, bits in _SIZES.items()},
}
