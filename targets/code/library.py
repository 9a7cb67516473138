"""The routines of libc and libgcc that compilers call, by what they do."""

import operator
import re
from collections.abc import Callable
from functools import cache, partial

from litmus.unknown import Cause
from targets.arch import Arch
from targets.code.code import refusal
from targets.code.cpu import Interpreter
from targets.code.float_routines import float_routines
from targets.isa.base import Meaning, Unsupported
from targets.isa.word import Word, concatenate

_MAX_BYTES = 1 << 16
_ATOMIC = re.compile(r"__atomic_|__sync_|atomic_")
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


def _argument(cpu: Interpreter, index: int, bits: int | None = None) -> Word:
    return cpu.get(cpu.isa.arguments[index], bits)


def _pieces(cpu: Interpreter) -> list[tuple[int, int]]:
    """The offsets and bits of the accesses that cover as many bytes as the third argument says."""
    count, size = _argument(cpu, 2).known, cpu.layout.pointer_size
    if count is None or count > _MAX_BYTES:
        raise Unsupported("a block of memory has a size that is not known")
    whole = count - count % size
    return [(at, 8 * size) for at in range(0, whole, size)] + [(at, 8) for at in range(whole, count)]


def _atom(cpu: Interpreter, address: Word) -> int | None:
    """The C library promises no order and no atomicity beyond a byte's, which only another thread can see."""
    return None if cpu.is_private(address) else 8


def _copy(cpu: Interpreter) -> Word:
    target, source = _argument(cpu, 0), _argument(cpu, 1)
    with cpu.unordered():
        words = {at: cpu.load(source + at, bits, atom=_atom(cpu, source)) for at, bits in _pieces(cpu)}
    with cpu.unordered():
        for offset, word in words.items():
            cpu.store(target + offset, word, atom=_atom(cpu, target))
    return target


def _fill(cpu: Interpreter) -> Word:
    target, pattern = _argument(cpu, 0), concatenate([_argument(cpu, 1, 8)] * cpu.layout.pointer_size)
    with cpu.unordered():
        for offset, bits in _pieces(cpu):
            cpu.store(target + offset, pattern.resize(bits), atom=_atom(cpu, target))
    return target


def _double(cpu: Interpreter, index: int) -> Word:
    return concatenate((_argument(cpu, index), _argument(cpu, index + 1)), cpu.layout.byte_order)


def _on_doubles(operation: Callable[[Word, Word], Word], cpu: Interpreter) -> Word:
    return operation(_double(cpu, 0), _double(cpu, 2))


def _shift_double(shift: Callable[[Word, Word], Word], cpu: Interpreter) -> Word:
    word = _double(cpu, 0)
    return shift(word, _argument(cpu, 2, word.bits.bit_length() - 1))


def _unary(operation: Callable[[Word], Word], bits: int, cpu: Interpreter) -> Word:
    return operation(_argument(cpu, 0, bits))


def _trapping(operation: Callable[..., Word], count: int, bits: int, cpu: Interpreter) -> Word:
    """The signed arithmetic of ``-ftrapv``."""
    exact = operation(*(_argument(cpu, index, bits).resize(2 * bits, signed=True) for index in range(count)))
    result = exact.resize(bits)
    cpu.doubt(~result.resize(2 * bits, signed=True).equals(exact), "the code may abort")
    return result


@cache
def _routines(register: int) -> dict[str, Callable[[Interpreter], Word]]:
    """For registers of this many bits. Each gives its result."""
    double = _MODES[2 * register]
    table: dict[str, Callable[[Interpreter], Word]] = {
        "memcpy": _copy,
        "memmove": _copy,
        "memset": _fill,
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


def routine(arch: Arch, name: str) -> Meaning:
    """One instruction that does all that the routine does, and returns."""
    isa, bits = arch.isa, arch.layout.pointer_bits
    own = isa.routines.get(name) or isa.helpers.get(name) or float_routines(arch).get(name)
    common = _routines(bits).get(name)

    def run(cpu: Interpreter) -> None:
        if own:
            own(cpu)
        elif common:
            result = common(cpu)
            cpu.forget(*isa.scratch)
            parts = result.resize(max(bits, result.bits), signed=True).lanes(bits)
            if arch.layout.byte_order == "big":
                parts.reverse()
            for slot, part in zip(isa.results, parts, strict=False):
                cpu.put(slot, part)
        isa.leave(cpu)

    if own or common:
        return Meaning(run, falls_through=False)
    if _ATOMIC.match(name):
        return refusal("libatomic call", Cause.LIBATOMIC)
    if _FATAL.fullmatch(name):
        return refusal("the code may abort", Cause.UNDEFINED)
    return refusal("call of an unknown function")
