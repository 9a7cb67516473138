"""The routines of libc and libgcc that compilers call, by what they do."""

import operator
import re
from collections.abc import Callable
from functools import cache, partial

from litmus.unknown import Cause
from targets.arch import Arch
from targets.code.code import refusal
from targets.code.cpu import Interpreter, Routine
from targets.code.float_routines import float_routines
from targets.code.libatomic import LIBATOMIC, is_libatomic
from targets.code.storage import PRESERVING, STORAGE
from targets.code.strings import string_routines
from targets.isa.base import Meaning
from targets.isa.word import Word, concatenate

#: With the ways in which libstdc++ and libc++ end a program, by their mangled names.
_FATAL = re.compile(
    r"abort|__stack_chk_fail|__cxa_call_terminate|_ZSt9terminatev|_Z\w+(glibcxx_assert_fail|verbose_abort)\w+"
)
#: GCC's names for integers of these many bits.
_MODES = {32: "si", 64: "di", 128: "ti"}
_ARITHMETIC: dict[str, Callable[[Word, Word], Word]] = {
    "mul": operator.mul,
    "div": partial(Word.divide, signed=True),
    "udiv": partial(Word.divide, signed=False),
    "mod": partial(Word.remainder, signed=True),
    "umod": partial(Word.remainder, signed=False),
}
_SHIFTS = {"ashl": Word.__lshift__, "lshr": Word.__rshift__, "ashr": Word.shift_signed}
_UNARY: dict[str, Callable[[Word], Word]] = {
    "popcount": Word.count_ones,
    "clz": Word.leading_zeros,
    "ctz": Word.trailing_zeros,
    "bswap": partial(Word.reverse, unit=8),
}


def _double(cpu: Interpreter, index: int) -> Word:
    return concatenate((cpu.argument(index), cpu.argument(index + 1)), cpu.layout.byte_order)


def _on_doubles(operation: Callable[[Word, Word], Word], cpu: Interpreter) -> Word:
    return operation(_double(cpu, 0), _double(cpu, 2))


def _shift_double(shift: Callable[[Word, Word], Word], cpu: Interpreter) -> Word:
    word = _double(cpu, 0)
    return shift(word, cpu.argument(2, word.bits.bit_length() - 1))


def _unary(operation: Callable[[Word], Word], bits: int, cpu: Interpreter) -> Word:
    return operation(cpu.argument(0, bits))


def _trapping(operation: Callable[..., Word], count: int, bits: int, cpu: Interpreter) -> Word:
    """The signed arithmetic of ``-ftrapv``."""
    exact = operation(*(cpu.argument(index, bits).resize(2 * bits, signed=True) for index in range(count)))
    result = exact.resize(bits)
    cpu.doubt(~result.resize(2 * bits, signed=True).equals(exact), "the code may abort")
    return result


@cache
def _routines(register: int, in_library: bool) -> dict[str, Routine]:
    """For registers of this many bits."""
    double = _MODES[2 * register]
    table: dict[str, Routine] = {
        **string_routines(bytewise=not in_library),
        **STORAGE,
        **LIBATOMIC,
        "getenv": lambda cpu: cpu.word(0),  # a test may only ask for names that are never set
        **{f"__{name}{double}3": partial(_on_doubles, operation) for name, operation in _ARITHMETIC.items()},
        **{f"__{name}{double}3": partial(_shift_double, shift) for name, shift in _SHIFTS.items()},
    }
    for bits, mode in _MODES.items():
        if bits <= register:
            table |= {f"__{name}{mode}2": partial(_unary, unary, bits) for name, unary in _UNARY.items()}
            for name, count in (("add", 2), ("sub", 2), ("mul", 2), ("neg", 1)):
                table[f"__{name}v{mode}{count + 1}"] = partial(
                    _trapping, getattr(operator, name), count, bits
                )
    return table


def routine(arch: Arch, name: str, in_library: bool = False) -> Meaning:
    """One instruction that does all that the routine does, and returns. Its caller may be libatomic."""
    isa, bits = arch.isa, arch.layout.pointer_bits
    own = {**isa.routines, **isa.helpers, **float_routines(arch), **PRESERVING}.get(name)
    common = _routines(bits, in_library).get(name)

    def run(cpu: Interpreter) -> None:
        if own:
            own(cpu)
        elif common:
            result = common(cpu)
            cpu.forget(*isa.scratch)
            parts = result.resize(max(bits, result.bits), signed=True).lanes(bits) if result else []
            if arch.layout.byte_order == "big":
                parts.reverse()
            for slot, part in zip(isa.results, parts, strict=False):
                cpu.put(slot, part)
        isa.leave(cpu)

    if own or common:
        return Meaning(run, falls_through=False)
    if is_libatomic(name):
        return refusal("call of a routine that libatomic lacks", Cause.LIBATOMIC)
    if _FATAL.fullmatch(name):
        return refusal("the code may abort", Cause.UNDEFINED)
    return refusal("call of an unknown function")
