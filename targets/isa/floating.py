"""Floating-point operations on words. A word's width gives its format."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from litmus.floats import Format, Real, encode
from litmus.oracle.floating import Floats
from litmus.oracle.softfloat import Nans, Ordering
from litmus.oracle.values import Node
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.word import Word

FORMATS = {32: Format.SINGLE, 64: Format.DOUBLE, 80: Format.EXTENDED, 128: Format.QUAD}
ARITHMETIC = ("add", "sub", "mul", "div")
FUSED_NAN = "a fused multiply-add may give a NaN"
CHANGED_MODE = "the code may change the floating-point mode"


class Comparison(NamedTuple):
    less: Word
    equal: Word
    greater: Word
    unordered: Word


class Truncated(NamedTuple):
    #: The nearest integer of the type, or 0 for a NaN.
    saturated: Word
    fits: Word


class Fpu:
    """It serves one instruction or routine, and rounds to nearest. A result depends on all its operands.

    ``widest`` is the format of 128 bits.
    """

    def __init__(self, nans: Nans = Nans.CANONICAL, widest: Format = Format.QUAD) -> None:
        self._nans, self._formats = nans, FORMATS | {128: widest}
        self._results: list[tuple[Floats, Word]] = []

    def _make(self, bits: int, compute: Callable[[Floats], Node], *operands: Word) -> Word:
        floats = Floats(operands[0].graph.values, self._nans)
        word = operands[0].derived(compute(floats), bits, *operands[1:])
        self._results.append((floats, word))
        return word

    def inexact(self) -> Word:
        """Whether any of its operations so far rounded."""
        bits = (word.derived(floats.inexact(word.node), 1).independent() for floats, word in self._results)
        return reduce(or_, bits)

    def arithmetic(self, name: str, a: Word, b: Word) -> Word:
        """The name is one of ``ARITHMETIC``."""
        format = self._formats[a.bits]
        return self._make(a.bits, lambda floats: getattr(floats, name)(format, a.unsigned, b.unsigned), a, b)

    def fused(self, cpu: Cpu, a: Word, b: Word, c: Word) -> Word:
        """``a * b + c``. Processors differ in which NaN they pass on."""
        format = FORMATS[a.bits]
        if a.bits == 128:
            multiplier = Fpu(self._nans)
            word = self.arithmetic("add", multiplier.arithmetic("mul", a, b), c)
            cpu.doubt(multiplier.inexact(), "a fused product of 128 bits may be inexact")
        else:
            word = self._make(
                a.bits, lambda floats: floats.fused(format, a.unsigned, b.unsigned, c.unsigned), a, b, c
            )
        if self._nans is not Nans.CANONICAL:
            cpu.doubt(self.is_nan(word), FUSED_NAN)
        return word

    def convert(self, a: Word, bits: int) -> Word:
        source, target = self._formats[a.bits], self._formats[bits]
        return self._make(bits, lambda floats: floats.convert(source, target, a.unsigned), a)

    def towards_zero(self, a: Word, bits: int) -> Word:
        """A conversion to a narrower format."""
        nearest = self.convert(a, bits)
        return nearest - self.compare(magnitude(self.convert(nearest, a.bits)), magnitude(a)).greater

    def to_odd(self, a: Word, bits: int) -> Word:
        """Likewise, but that an inexact result is odd, so that it may be rounded again."""
        own = Fpu(self._nans)
        return own.towards_zero(a, bits) | own.inexact()

    def sum_of_pair(self, high: Word, low: Word) -> Word:
        """Of two doubles, in 128 bits. It is rounded to odd, so it may be rounded again in any direction."""
        pair = high.below(low)
        return self._make(128, lambda floats: floats.convert(Format.PAIR, Format.QUAD, pair.unsigned), pair)

    def from_integer(self, a: Word, signed: bool, bits: int) -> Word:
        node = a.signed if signed else a.unsigned
        return self._make(bits, lambda floats: floats.from_int(self._formats[bits], node, signed), a)

    def truncate(self, a: Word, signed: bool, bits: int) -> Truncated:
        """With 128 bits, the two ends of the range count as outside it."""
        format, wide = self._formats[a.bits], bits == 128
        whole = self._make(128, lambda floats: floats.to_int(format, a.unsigned, signed or not wide), a)
        low, high = (whole.like(end - (signed << bits - 1)) for end in (0, (1 << bits) - 1))
        if wide:
            under = whole.equals(low) if signed else ~self.compare(a, self.constant(a, -1)).greater
            return Truncated(whole, ~(under | whole.equals(high) | self.is_nan(a)))
        under, over = whole.less(low), high.less(whole)
        saturated = under.choose(low, over.choose(high, whole)).resize(bits)
        return Truncated(saturated, ~(under | over | self.is_nan(a)))

    def whole(self, a: Word) -> Word:
        """Without its fraction. A compiler may use it for a conversion to an integer and back."""
        limit = self.constant(a, 1 << FORMATS[a.bits].precision)
        cut = with_sign(self.from_integer(self.truncate(a, True, 128).saturated, True, a.bits), a)
        return self.compare(magnitude(a), limit).less.choose(cut, self.arithmetic("add", a, a.like(0)))

    def constant(self, like: Word, number: Real | int) -> Word:
        return like.like(encode(number, self._formats[like.bits]))

    def compare(self, a: Word, b: Word) -> Comparison:
        node = Floats(a.graph.values).compare(self._formats[a.bits], a.unsigned, b.unsigned)
        ordering = a.derived(node, 2, b)
        return Comparison(*map(ordering.equals, map(int, Ordering)))

    def is_nan(self, a: Word) -> Word:
        return self.compare(a, a).unordered

    def extreme(self, largest: bool, a: Word, b: Word) -> Word:
        """IEEE's maximum or minimum: -0.0 is below 0.0, and a NaN is passed on as by a sum."""
        less, equal, _, unordered = self.compare(a, b)
        ordered = (
            equal.choose(a & b, less.choose(b, a)) if largest else equal.choose(a | b, less.choose(a, b))
        )
        return unordered.choose(self.arithmetic("add", a, b), ordered)

    def extreme_number(self, largest: bool, a: Word, b: Word) -> Word:
        """As ``extreme``, but that a number is preferred to a quiet NaN."""
        x, y = self.is_nan(a), self.is_nan(b)
        quiet = FORMATS[a.bits].quiet_bit.bit_length() - 1
        return (x & ~y & a.bit(quiet)).choose(
            b, (y & ~x & b.bit(quiet)).choose(a, self.extreme(largest, a, b))
        )


def negated(a: Word) -> Word:
    return a ^ 1 << a.bits - 1


def magnitude(a: Word) -> Word:
    return a & (1 << a.bits - 1) - 1


def with_sign(a: Word, sign: Word) -> Word:
    """The sign is the highest bit of a word as wide."""
    return magnitude(a) | sign & 1 << a.bits - 1


def undefined_if(cpu: Cpu, condition: Word, word: Word) -> Word:
    """Not a doubt, since a compiler may compute a result that it then throws away."""
    return word if condition.known == 0 else condition.choose(cpu.undefined(word.bits), word)


def with_any_nan(cpu: Cpu, word: Word) -> Word:
    """If it is a NaN, then one whose sign and payload are undefined, but for the bit that keeps it a NaN."""
    if (is_nan := Fpu().is_nan(word)).known == 0:
        return word
    return is_nan.choose(cpu.undefined(word.bits) | FORMATS[word.bits].infinity | 1, word)


class FloatAbi(NamedTuple):
    """How the runtime library's routines take and give floating values."""

    #: The formats, by GCC's names for them.
    modes: Mapping[str, Format]
    #: From their format and their number.
    arguments: Callable[[Call, Format, int], Sequence[Word]]
    #: Places a real result, or the parts of a complex one. Returns what is to go in scratch registers.
    results: Callable[[Call, Format, Sequence[Word]], Mapping[int, Word]]
    #: Whether a result of this format, in this many parts, goes where a hidden first argument points.
    in_memory: Callable[[Format, int], bool] = lambda format, parts: False
    #: Whether an unsigned result of 32 bits is extended by its sign.
    extends_by_sign: bool = False


IEEE_MODES = {"sf": Format.SINGLE, "df": Format.DOUBLE, "tf": Format.QUAD}


def as_integers(call: Call, format: Format, count: int) -> list[Word]:
    """Arguments that are passed as integers of their size are."""
    return [call.integer(format.bits) for _ in range(count)]


def stored(call: Call, words: Sequence[Word]) -> dict[int, Word]:
    """Places a result that goes to memory. Some ABIs also return its address."""
    cpu, address = call.cpu, call.result_address
    for index, word in enumerate(words):
        cpu.store(address + index * word.bits // 8, word, atom=min(word.bits, cpu.layout.pointer_bits))
    return {cpu.convention.results[0]: address}
