"""The floating-point routines of libgcc, compiler-rt and libm that compilers call, by what they do.

A result is given only where every implementation agrees on it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import permutations
from operator import or_

from litmus.floats import Format
from targets.arch import Arch
from targets.isa.base import Isa, Semantics
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, FloatAbi, Fpu, magnitude, undefined_if
from targets.isa.word import Word, concatenate

_INTEGERS = {"si": 32, "di": 64, "ti": 128}
#: What each comparison gives for a NaN.
_COMPARISONS = {"eq": 1, "ne": 1, "lt": 1, "le": 1, "cmp": 1, "gt": -1, "ge": -1}
#: These touch only the exception flags, which are never known, and the traps, which stay disabled.
_ENVIRONMENT = ("__atomic_feraiseexcept", "feraiseexcept", "feclearexcept", "feholdexcept", "feupdateenv")
_NAN = "a library routine may give a NaN, whose bits are not specified"
_PAIR = "double-double arithmetic may be inexact"
_COMPLEX = "a complex result may depend on the library's algorithm"


class _Call:
    """One call of a routine on values of a format."""

    def __init__(self, cpu: Cpu, isa: Isa, abi: FloatAbi, format: Format) -> None:
        self.cpu, self.format, self._isa, self._abi = cpu, format, isa, abi
        self.fpu = Fpu(widest=format if format.bits == 128 else Format.QUAD)

    def reals(self, count: int, complex: bool = False) -> Sequence[Word]:
        return self._abi.arguments(self.cpu, self.format, count, complex)

    def integer(self, bits: int) -> Word:
        return concatenate(
            self.cpu.get(slot, min(bits, 64)) for slot in self._isa.arguments[: -(-bits // 64)]
        )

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
        self._finish(self._abi.results(self.cpu, format, words))

    def give_integer(self, word: Word, signed: bool = True) -> None:
        whole = word.resize(max(word.bits, 64), signed or self._abi.extends_by_sign)
        self._finish(dict(zip(self._isa.results, whole.lanes(64), strict=False)))

    def _finish(self, registers: Mapping[int, Word]) -> None:
        self.cpu.forget(*self._isa.scratch)
        for slot, word in registers.items():
            self.cpu.put(slot, word)


def _arithmetic(name: str, call: _Call) -> None:
    a, b = call.reals(2)
    call.doubt_low_parts((a, b))
    call.give_reals(call.fpu.arithmetic(name, a, b))


def _compare(unordered: int, call: _Call) -> None:
    found, word = call.fpu.compare(*call.reals(2)), call.cpu.word
    ordered = found.less.choose(word(-1), found.greater.resize(64))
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
    a, b, c, d = call.reals(4, complex=True)
    add, sub, mul, _ = _operators(call, call.fpu)
    ac, bd, ad, bc = mul(a, c), mul(b, d), mul(a, d), mul(b, c)
    call.cpu.doubt(call.fpu.inexact(), _COMPLEX)
    call.give_reals(sub(ac, bd), add(ad, bc))


def _divide_complex(call: _Call) -> None:
    """Libraries use the textbook's formula or Smith's. Both must be exact, and give the same zeros."""
    a, b, c, d = call.reals(4, complex=True)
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


def _of_mode(mode: str) -> dict[str, Callable[[_Call], None]]:
    table: dict[str, Callable[[_Call], None]] = {
        **{f"__{name}{mode}3": partial(_arithmetic, name) for name in ARITHMETIC},
        **{f"__{name}{mode}2": partial(_compare, unordered) for name, unordered in _COMPARISONS.items()},
        f"__unord{mode}2": lambda call: call.give_integer(call.fpu.compare(*call.reals(2)).unordered, False),
        f"__mul{mode[0]}c3": _multiply_complex,
        f"__div{mode[0]}c3": _divide_complex,
    }
    for integer, bits in _INTEGERS.items():
        table |= {
            f"__fix{mode}{integer}": partial(_to_integer, True, bits),
            f"__fixuns{mode}{integer}": partial(_to_integer, False, bits),
            f"__float{integer}{mode}": partial(_from_integer, True, bits),
            f"__floatun{integer}{mode}": partial(_from_integer, False, bits),
        }
    return table


@cache
def float_routines(arch: Arch) -> dict[str, Semantics]:
    """By name. Each leaves its results in place, and does not return."""
    isa = arch.isa
    if not (abi := isa.floats):
        return {}
    table = {
        name: (format, run) for mode, format in abi.modes.items() for name, run in _of_mode(mode).items()
    }
    for (mode, source), (other, target) in permutations(abi.modes.items(), 2):
        if source.bits != target.bits:
            change = "extend" if source.bits < target.bits else "trunc"
            table[f"__{change}{mode}{other}2"] = source, partial(_convert, target)
    if Format.PAIR in abi.modes.values():
        table |= {f"__gcc_q{name}": (Format.PAIR, partial(_arithmetic, name)) for name in ARITHMETIC}
    for suffix, format in (("f", Format.SINGLE), ("", Format.DOUBLE), ("l", arch.layout.long_double)):
        table |= {f"f{name}{suffix}": (format, partial(_extreme, name == "max")) for name in ("max", "min")}
    table |= dict.fromkeys(_ENVIRONMENT, (Format.DOUBLE, lambda call: call.give_integer(call.cpu.word(0))))

    def semantics(format: Format, run: Callable[[_Call], None], cpu: Cpu) -> None:
        run(_Call(cpu, isa, abi, format))

    return {name: partial(semantics, *entry) for name, entry in table.items()}
