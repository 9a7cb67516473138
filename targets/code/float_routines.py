"""The floating-point routines of libgcc, compiler-rt and libm that compilers call, by what they do.

A result is given only where every implementation agrees on it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial, reduce
from itertools import permutations
from operator import or_
from typing import NamedTuple

from litmus.floats import Format
from targets.arch import Arch
from targets.code.executor import Executor
from targets.isa.base import Semantics
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, FloatAbi, Fpu, magnitude, undefined_if
from targets.isa.word import Word

_INTEGERS = {"si": 32, "di": 64, "ti": 128}
#: What each comparison gives for a NaN.
_COMPARISONS = {"eq": 1, "ne": 1, "lt": 1, "le": 1, "cmp": 1, "gt": -1, "ge": -1}
#: These touch only the exception flags, which are never known, and the traps, which stay disabled.
_ENVIRONMENT = ("__atomic_feraiseexcept", "feraiseexcept", "feclearexcept", "feholdexcept", "feupdateenv")
_NAN = "a library routine may give a NaN, whose bits are not specified"
_PAIR = "double-double arithmetic may be inexact"
_COMPLEX = "a complex result may depend on the library's algorithm"


class _Routine(NamedTuple):
    run: Callable[["_Call"], None]
    format: Format
    #: A format, or the bits of an integer.
    result: Format | int
    parts: int = 1


class _Call:
    """One call of a routine on values of a format."""

    def __init__(self, cpu: Cpu, abi: FloatAbi, routine: _Routine) -> None:
        _, format, result, parts = routine
        self.cpu, self.format, self._abi = cpu, format, abi
        self.fpu = Fpu(widest=format if format.bits == 128 else Format.QUAD)
        self._call = (
            Call(cpu, abi.in_memory(result, parts))
            if isinstance(result, Format)
            else Call.giving(cpu, result)
        )
        self.integer = self._call.integer

    def reals(self, count: int) -> Sequence[Word]:
        return self._abi.arguments(self._call, self.format, count)

    def doubt_low_parts(self, words: Iterable[Word]) -> None:
        """The algorithms for pairs are exact on single doubles whose result fits."""
        if self.format is Format.PAIR:
            self.cpu.doubt(reduce(or_, (~magnitude(word.field(64, 64)).equals(0) for word in words)), _PAIR)

    def give_reals(self, *words: Word, format: Format | None = None) -> None:
        format = self.format if format is None else format
        fpu = Fpu(widest=format)
        self.cpu.doubt(reduce(or_, map(fpu.is_nan, words)), _NAN)
        if Format.PAIR in (format, self.format):
            self.cpu.doubt(self.fpu.inexact(), _PAIR)
        self._call.finish(self._abi.results(self._call, format, words))

    def give_integer(self, word: Word, signed: bool = True) -> None:
        self._call.give(word, signed or self._abi.extends_by_sign)


def _arithmetic(name: str, call: _Call) -> None:
    a, b = call.reals(2)
    call.doubt_low_parts((a, b))
    call.give_reals(call.fpu.arithmetic(name, a, b))


def _compare(unordered: int, call: _Call) -> None:
    found, word = call.fpu.compare(*call.reals(2)), call.cpu.word
    ordered = found.less.choose(word(-1), found.greater)
    call.give_integer(found.unordered.choose(word(unordered), ordered))


def _convert(target: Format, call: _Call) -> None:
    (a,) = call.reals(1)
    call.fpu = Fpu(widest=target) if target.bits == 128 else call.fpu
    call.give_reals(call.fpu.convert(a, target.bits), format=target)


def _from_integer(signed: bool, bits: int, call: _Call) -> None:
    result = call.fpu.from_integer(call.integer(bits), signed, call.format.bits)
    if bits == 128:
        call.doubt_low_parts([result])
    call.give_reals(result)


def _to_integer(signed: bool, bits: int, call: _Call) -> None:
    (a,) = call.reals(1)
    if bits == 128:
        call.doubt_low_parts([a])
    whole, fits = call.fpu.truncate(a, signed, bits)
    call.give_integer(undefined_if(call.cpu, ~fits, whole), signed)


def _extreme(largest: bool, call: _Call) -> None:
    a, b = call.reals(2)
    less, equal, greater, unordered = call.fpu.compare(a, b)
    call.cpu.doubt(unordered | equal & ~a.equals(b), "libraries differ on the extreme of NaNs or of zeros")
    call.give_reals((less if largest else greater).choose(b, a))


def _operators(call: _Call, fpu: Fpu) -> list[Callable[[Word, Word], Word]]:
    def apply(name: str, a: Word, b: Word) -> Word:
        call.doubt_low_parts((a, b))
        return fpu.arithmetic(name, a, b)

    return [partial(apply, name) for name in ARITHMETIC]


def _multiply_complex(call: _Call) -> None:
    """A library may fuse a product with its sum, which changes nothing if the product is exact."""
    a, b, c, d = call.reals(4)
    add, sub, mul, _ = _operators(call, call.fpu)
    ac, bd, ad, bc = mul(a, c), mul(b, d), mul(a, d), mul(b, c)
    call.cpu.doubt(call.fpu.inexact(), _COMPLEX)
    call.give_reals(sub(ac, bd), add(ad, bc))


def _divide_complex(call: _Call) -> None:
    """Libraries use the textbook's formula or Smith's. Both must be exact, and give the same zeros."""
    a, b, c, d = call.reals(4)
    add, sub, mul, div = _operators(call, call.fpu)
    norm = add(mul(c, c), mul(d, d))
    real, imaginary = div(add(mul(a, c), mul(b, d)), norm), div(sub(mul(b, c), mul(a, d)), norm)
    steep = call.fpu.compare(mul(c, c), mul(d, d)).less
    small, large, p, q = (steep.choose(*pair) for pair in ((c, d), (d, c), (a, b), (b, a)))
    ratio = div(small, large)
    divisor, scaled = add(mul(small, ratio), large), mul(q, ratio)
    first, second = add(mul(p, ratio), q), sub(steep.choose(scaled, b), steep.choose(a, scaled))
    agree = div(first, divisor).equals(real) & div(second, divisor).equals(imaginary)
    call.cpu.doubt(call.fpu.inexact() | ~agree, _COMPLEX)
    call.give_reals(real, imaginary)


def _of_mode(mode: str, format: Format) -> dict[str, _Routine]:
    def unordered(call: _Call) -> None:
        call.give_integer(call.fpu.compare(*call.reals(2)).unordered, False)

    table = {
        **{f"__{name}{mode}3": _Routine(partial(_arithmetic, name), format, format) for name in ARITHMETIC},
        **{
            f"__{name}{mode}2": _Routine(partial(_compare, nan), format, 32)
            for name, nan in _COMPARISONS.items()
        },
        f"__unord{mode}2": _Routine(unordered, format, 32),
        f"__mul{mode[0]}c3": _Routine(_multiply_complex, format, format, 2),
        f"__div{mode[0]}c3": _Routine(_divide_complex, format, format, 2),
    }
    for integer, bits in _INTEGERS.items():
        table |= {
            f"__fix{mode}{integer}": _Routine(partial(_to_integer, True, bits), format, bits),
            f"__fixuns{mode}{integer}": _Routine(partial(_to_integer, False, bits), format, bits),
            f"__float{integer}{mode}": _Routine(partial(_from_integer, True, bits), format, format),
            f"__floatun{integer}{mode}": _Routine(partial(_from_integer, False, bits), format, format),
        }
    return table


@cache
def float_routines(arch: Arch) -> dict[str, Semantics]:
    """By name. Each leaves its results in place, and does not return."""
    if not (abi := arch.isa.floats):
        return {}
    table = {
        name: each for mode, format in abi.modes.items() for name, each in _of_mode(mode, format).items()
    }
    for (mode, source), (other, target) in permutations(abi.modes.items(), 2):
        if source.bits != target.bits:
            change = "extend" if source.bits < target.bits else "trunc"
            table[f"__{change}{mode}{other}2"] = _Routine(partial(_convert, target), source, target)
    for name in ARITHMETIC if Format.PAIR in abi.modes.values() else ():
        table[f"__gcc_q{name}"] = _Routine(partial(_arithmetic, name), Format.PAIR, Format.PAIR)
    for suffix, format in (("f", Format.SINGLE), ("", Format.DOUBLE), ("l", arch.layout.long_double)):
        for name in ("max", "min"):
            table[f"f{name}{suffix}"] = _Routine(partial(_extreme, name == "max"), format, format)
    succeeds = _Routine(lambda call: call.give_integer(call.cpu.word(0)), Format.DOUBLE, 32)
    table |= dict.fromkeys(_ENVIRONMENT, succeeds)

    def semantics(routine: _Routine, cpu: Executor) -> None:
        routine.run(_Call(cpu, cpu.isa.floats or abi, routine))

    return {name: partial(semantics, routine) for name, routine in table.items()}
