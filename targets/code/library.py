"""The routines of libc and libgcc that compilers call, by what they do."""

import operator
import re
from collections.abc import Callable
from functools import cache, partial

from litmus.unknown import Cause
from targets.arch import Arch
from targets.code.executor import Executor, Routine
from targets.code.float_routines import float_routines
from targets.code.libatomic import LIBATOMIC, is_libatomic
from targets.code.storage import PRESERVING, STORAGE
from targets.code.strings import string_routines
from targets.isa.base import Meaning, nothing
from targets.isa.calls import Call
from targets.isa.decoding import refusal
from targets.isa.word import Word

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
_COUNTS: dict[str, Callable[[Word], Word]] = {
    "popcount": Word.count_ones,
    "clz": Word.leading_zeros,
    "ctz": Word.trailing_zeros,
}


def _binary(operation: Callable[[Word, Word], Word], bits: int, cpu: Executor) -> Word:
    call = Call.giving(cpu, bits)
    return operation(call.integer(bits), call.integer(bits))


def _shift(shift: Callable[[Word, Word], Word], bits: int, cpu: Executor) -> Word:
    call = Call.giving(cpu, bits)
    return shift(call.integer(bits), call.word(bits.bit_length() - 1))


def _count(count: Callable[[Word], Word], bits: int, cpu: Executor) -> Word:
    return count(Call(cpu).integer(bits)).resize(32)


def _swap(bits: int, cpu: Executor) -> Word:
    return Call.giving(cpu, bits).integer(bits).reverse(8)


def _compare(signed: bool, bits: int, cpu: Executor) -> Word:
    call = Call(cpu)
    a, b = call.integer(bits), call.integer(bits)
    return a.less(b, signed).choose(cpu.word(0), a.equals(b).choose(cpu.word(1), 2))


def _divide(signed: bool, bits: int, cpu: Executor) -> Word:
    """The third argument is null, or says where the remainder goes."""
    call = Call.giving(cpu, bits)
    a, b, place = call.integer(bits), call.integer(bits), call.word()
    if place.known != 0:
        cpu.store(place, a.remainder(b, signed))
    return a.divide(b, signed)


def _trapping(operation: Callable[..., Word], count: int, bits: int, cpu: Executor) -> Word:
    """The signed arithmetic of ``-ftrapv``."""
    call = Call.giving(cpu, bits)
    exact = operation(*(call.integer(bits).resize(2 * bits, signed=True) for _ in range(count)))
    result = exact.resize(bits)
    cpu.doubt(~result.resize(2 * bits, signed=True).equals(exact), "the code may abort")
    return result


@cache
def _routines(in_library: bool) -> dict[str, Routine]:
    table: dict[str, Routine] = {
        **string_routines(bytewise=not in_library),
        **STORAGE,
        **LIBATOMIC,
        "getenv": lambda cpu: cpu.word(0),  # a test may only ask for names that are never set
    }
    for bits, mode in _MODES.items():
        table |= {f"__{name}{mode}3": partial(_binary, run, bits) for name, run in _ARITHMETIC.items()}
        table |= {f"__{name}{mode}3": partial(_shift, run, bits) for name, run in _SHIFTS.items()}
        table |= {f"__{name}{mode}2": partial(_count, run, bits) for name, run in _COUNTS.items()}
        table[f"__bswap{mode}2"] = partial(_swap, bits)
        for sign in ("", "u"):
            table[f"__{sign}cmp{mode}2"] = partial(_compare, not sign, bits)
            table[f"__{sign}divmod{mode}4"] = partial(_divide, not sign, bits)
        for name, count in (("add", 2), ("sub", 2), ("mul", 2), ("neg", 1)) if bits < 128 else ():
            table[f"__{name}v{mode}{count + 1}"] = partial(_trapping, getattr(operator, name), count, bits)
    return table


def routine(arch: Arch, name: str, in_library: bool = False) -> Meaning:
    """One instruction that does all that the routine does, and returns. Its caller may be libatomic."""
    isa = arch.isa
    adapt, name = isa.adapters.get(name, nothing), isa.aliases.get(name, name)
    own = {**float_routines(arch), **PRESERVING, **isa.routines, **isa.helpers}.get(name)
    common = _routines(in_library).get(name)

    def run(cpu: Executor) -> None:
        adapt(cpu)
        if own:
            own(cpu)
        elif common:
            Call(cpu).give(common(cpu))
        isa.leave(cpu)

    if own or common:
        return Meaning(run, falls_through=False)
    if is_libatomic(name):
        return refusal("call of a routine that libatomic lacks", Cause.LIBATOMIC)
    if _FATAL.fullmatch(name):
        return refusal("the code may abort", Cause.UNDEFINED)
    return refusal("call of an unknown function")
