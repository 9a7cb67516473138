"""Operations on floating values. A lane holds the integer that has the value's bytes in memory.

Fast-math flags are ignored: the exact result is one of those that they allow.
"""

import operator
from collections.abc import Callable
from functools import reduce

from litmus.errors import InputError
from litmus.floats import Format
from targets.ir.layout import Layout
from targets.ir.tree import Float, Operation, Type
from targets.ir.values import Compute, Lane, Lanes, any_of, lanewise
from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu
from targets.isa.floating import Fpu
from targets.isa.word import Word

#: The results of a comparison for which each predicate holds, in the order of ``Comparison``.
_ORDERED = {"eq": (1,), "gt": (2,), "ge": (1, 2), "lt": (0,), "le": (0, 1), "ne": (0, 2)}
_PREDICATES = {
    **{f"o{name}": results for name, results in _ORDERED.items()},
    **{f"u{name}": (*results, 3) for name, results in _ORDERED.items()},
    "false": (),
    "ord": (0, 1, 2),
    "uno": (3,),
    "true": (0, 1, 2, 3),
}
#: Takes an ``Fpu``, then words.
Formula = Callable[..., Word]


class Real:
    """One floating type of a module."""

    def __init__(self, type: Type | None, layout: Layout) -> None:
        lane = layout.lane(type)
        if not isinstance(lane, Float):
            raise InputError("expected a floating type")
        if lane.format is None:
            raise Unsupported(f"arithmetic on the type '{lane.name}'")
        self.format, self.bits = lane.format, lane.bits
        self._swapped = self.format is Format.PAIR and layout.byte_order == "big"

    def fpu(self) -> Fpu:
        return Fpu(widest=self.format) if self.bits == 128 else Fpu()

    def turned(self, word: Word) -> Word:
        """From a lane's word to an ``Fpu``'s, or back."""
        return word.reverse(64) if self._swapped else word

    def apply(self, cpu: Cpu, formula: Formula, *words: Word) -> Word:
        fpu = self.fpu()
        return self.result(cpu, fpu, formula(fpu, *map(self.turned, words)))

    def result(self, cpu: Cpu, fpu: Fpu, word: Word) -> Word:
        if self.format is Format.PAIR:
            cpu.doubt(fpu.inexact(), "double-double arithmetic may be inexact")
        return self.turned(word)

    def lanewise(self, formula: Formula) -> Compute:
        def compute(cpu: Cpu, *operands: Lanes) -> Lanes:
            return lanewise(lambda *words: self.apply(cpu, formula, *words))(cpu, *operands)

        return compute

    def negated(self, word: Word) -> Word:
        return word ^ self.format.sign_mask

    def sign(self, word: Word) -> Word:
        return self.turned(word).bit(63 if self.format is Format.PAIR else self.bits - 1)

    def with_sign(self, word: Word, negative: Word) -> Word:
        if self.format is Format.PAIR:
            return (self.sign(word) ^ negative).choose(self.negated(word), word)
        return word.field(0, self.bits - 1).below(negative)


def _arithmetic(name: str) -> Formula:
    return lambda fpu, a, b: fpu.arithmetic(name, a, b)


#: By the names of instructions, and of intrinsics.
FORMULAS: dict[str, Formula] = {
    **{f"f{name}": _arithmetic(name) for name in ("add", "sub", "mul", "div")},
    "fmuladd": lambda fpu, a, b, c: fpu.arithmetic("add", fpu.arithmetic("mul", a, b), c),
    "maximum": lambda fpu, a, b: fpu.extreme(True, a, b),
    "minimum": lambda fpu, a, b: fpu.extreme(False, a, b),
    **dict.fromkeys(("maxnum", "maximumnum"), lambda fpu, a, b: fpu.extreme_number(True, a, b)),
    **dict.fromkeys(("minnum", "minimumnum"), lambda fpu, a, b: fpu.extreme_number(False, a, b)),
}


def arithmetic(operation: Operation, layout: Layout) -> Compute:
    return Real(operation.items[0].type, layout).lanewise(FORMULAS[operation.opcode])


def negate(operation: Operation, layout: Layout) -> Compute:
    return lanewise(Real(operation.items[0].type, layout).negated)


def compare(operation: Operation, layout: Layout) -> Compute:
    real, wanted = Real(operation.items[0].type, layout), _PREDICATES[operation.words[-1]]

    def holds(a: Word, b: Word) -> Word:
        results = real.fpu().compare(real.turned(a), real.turned(b))
        return reduce(operator.or_, (results[index] for index in wanted), results.less.like(0))

    return lanewise(holds)


def convert(operation: Operation, layout: Layout) -> Compute:
    source, target = (Real(item.type, layout) for item in operation.items)
    if source.bits == target.bits:
        raise Unsupported("a conversion between formats of one width")

    def one(cpu: Cpu, word: Word) -> Word:
        fpu = (source if source.bits > target.bits else target).fpu()
        return target.result(cpu, fpu, fpu.convert(source.turned(word), target.bits))

    return lambda cpu, value: [Lane(one(cpu, word), poison) for word, poison in value]


def from_integer(operation: Operation, layout: Layout) -> Compute:
    real, signed = Real(operation.items[1].type, layout), operation.opcode == "sitofp"

    def one(cpu: Cpu, word: Word, poison: Word | None) -> Lane:
        fpu = real.fpu()
        result = real.result(cpu, fpu, fpu.from_integer(word, signed, real.bits))
        return Lane(result, any_of((poison, word.sign if "nneg" in operation.words else None)))

    return lambda cpu, value: [one(cpu, *lane) for lane in value]


def to_integer(operation: Operation, layout: Layout) -> Compute:
    """With the word ``sat``, a value that does not fit gives the nearest that does."""
    real, bits = Real(operation.items[0].type, layout), layout.bits(operation.items[1].type)

    def one(word: Word, poison: Word | None) -> Lane:
        whole, fits = real.fpu().truncate(real.turned(word), operation.opcode == "fptosi", bits)
        return Lane(whole, poison if "sat" in operation.words else any_of((poison, ~fits)))

    return lambda cpu, value: [one(*lane) for lane in value]
