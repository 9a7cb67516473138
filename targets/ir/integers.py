"""Operations on integers, and where their flags make the result poison."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from litmus.errors import InputError
from targets.ir.layout import Layout
from targets.ir.tree import Int, Operation, Pointer
from targets.ir.values import Compute, Lane, Lanes, any_of, defined, lanewise
from targets.isa.cpu import Cpu
from targets.isa.word import Word

Binary = Callable[[Word, Word], Word]
#: Takes the operands and the result, and gives one bit.
_Breach = Callable[[Word, Word, Word], Word]


def _is_least(a: Word) -> Word:
    return a.equals(1 << a.bits - 1)


def _product_overflows(signed: bool, a: Word, b: Word, result: Word) -> Word:
    if a.bits <= 64:
        wide = 2 * a.bits
        return ~(a.resize(wide, signed) * b.resize(wide, signed)).equals(result.resize(wide, signed))
    differs = ~b.equals(0) & ~result.divide(b, signed).equals(a)
    return differs | _is_least(a) & b.equals(-1) if signed else differs


def _loses_bits(a: Word, count: Word, result: Word) -> Word:
    return ~(result << count).equals(a)


def _leaves_rest(signed: bool, a: Word, b: Word, _: Word) -> Word:
    return ~a.remainder(b, signed).equals(0)


BINARY: dict[str, Binary] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": operator.rshift,
    "ashr": lambda a, b: a.shift_signed(b),
    "udiv": lambda a, b: a.divide(b, False),
    "sdiv": lambda a, b: a.divide(b, True),
    "urem": lambda a, b: a.remainder(b, False),
    "srem": lambda a, b: a.remainder(b, True),
}
SHIFTS = ("shl", "lshr", "ashr")
#: By an opcode and a flag: where the flag's promise is broken.
BREACHES: dict[tuple[str, str], _Breach] = {
    ("add", "nuw"): lambda a, b, result: result.less(a, False),
    ("add", "nsw"): lambda a, b, result: ((a ^ result) & (b ^ result)).sign,
    ("sub", "nuw"): lambda a, b, result: a.less(b, False),
    ("sub", "nsw"): lambda a, b, result: ((a ^ b) & (a ^ result)).sign,
    ("mul", "nuw"): partial(_product_overflows, False),
    ("mul", "nsw"): partial(_product_overflows, True),
    ("shl", "nuw"): lambda a, b, result: ~(result >> b).equals(a),
    ("shl", "nsw"): lambda a, b, result: ~result.shift_signed(b).equals(a),
    ("lshr", "exact"): _loses_bits,
    ("ashr", "exact"): _loses_bits,
    ("udiv", "exact"): partial(_leaves_rest, False),
    ("sdiv", "exact"): partial(_leaves_rest, True),
    ("or", "disjoint"): lambda a, b, result: ~(a & b).equals(0),
    ("icmp", "samesign"): lambda a, b, result: (a ^ b).sign,
}
_PREDICATES: dict[str, Binary] = {
    "eq": lambda a, b: a.equals(b),
    "ne": lambda a, b: ~a.equals(b),
    "ult": lambda a, b: a.less(b, False),
    "ugt": lambda a, b: b.less(a, False),
    "ule": lambda a, b: ~b.less(a, False),
    "uge": lambda a, b: ~a.less(b, False),
    "slt": lambda a, b: a.less(b),
    "sgt": lambda a, b: b.less(a),
    "sle": lambda a, b: ~b.less(a),
    "sge": lambda a, b: ~a.less(b),
}
#: For a cast with a flag: whether the result gives the operand back if it is taken as signed, or as unsigned.
_REVERSIBLE = {"nsw": True, "nuw": False}


def binary(operation: Operation, layout: Layout) -> Compute:
    """Also of a comparison."""
    opcode = operation.opcode
    if not isinstance(layout.lane(operation.items[0].type), Int | Pointer):
        raise InputError(f"{opcode} takes only integers")
    apply = _PREDICATES[operation.words[-1]] if opcode == "icmp" else BINARY[opcode]
    breaches = [BREACHES[opcode, word] for word in operation.words if (opcode, word) in BREACHES]
    if opcode in SHIFTS:
        breaches.append(lambda a, count, _: ~count.less(a.bits, False))
    divides = opcode[1:] in ("div", "rem")
    if not breaches and not divides:
        return lanewise(apply)

    def one(cpu: Cpu, left: Lane, right: Lane) -> Lane:
        a, b = left.word, right.word
        if divides:
            cpu.doubt(defined(cpu, right).equals(0), "the code may divide by zero")
            if opcode[0] == "s" and (minus_one := b.equals(-1)).known != 0:
                cpu.doubt(minus_one & _is_least(a), "a division may overflow")
        result = apply(a, b)
        return Lane(result, any_of([left.poison, right.poison, *(each(a, b, result) for each in breaches)]))

    return lambda cpu, left, right: [one(cpu, a, b) for a, b in zip(left, right, strict=True)]


def resize(operation: Operation, layout: Layout) -> Compute:
    """A cast between integers and pointers. All address spaces are views of one memory."""
    bits, signed = layout.bits(operation.items[1].type), operation.opcode == "sext"
    signs = [_REVERSIBLE[word] for word in operation.words if word in _REVERSIBLE]
    never_negative = "nneg" in operation.words

    def one(word: Word, poison: Word | None) -> Lane:
        result = word.resize(bits, signed)
        changed = (~result.resize(word.bits, sign).equals(word) for sign in signs)
        return Lane(result, any_of([poison, word.sign if never_negative else None, *changed]))

    def compute(cpu: Cpu, value: Lanes) -> Lanes:
        return [one(*lane) for lane in value]

    return compute


def within(compute: Compute, ranges: Sequence[tuple[int, int]]) -> Compute:
    """Its result is poison outside the ranges. Each leaves out its end, and may wrap around."""

    def one(word: Word, poison: Word | None) -> Lane:
        inside = reduce(operator.or_, ((word - low).less(high - low, False) for low, high in ranges))
        return Lane(word, any_of((poison, ~inside)))

    return lambda cpu, *operands: [one(*lane) for lane in compute(cpu, *operands)]


def saturating(opcode: str, signed: bool, a: Word, b: Word) -> Word:
    """Of ``add`` or ``sub``."""
    result, least = BINARY[opcode](a, b), 1 << a.bits - 1
    limit = a.sign.choose(a.like(least), least - 1) if signed else a.like(-1 if opcode == "add" else 0)
    return BREACHES[opcode, "nsw" if signed else "nuw"](a, b, result).choose(limit, result)


EXTREMES: dict[str, Binary] = {
    "smax": lambda a, b: a.maximum(b, True),
    "smin": lambda a, b: a.minimum(b, True),
    "umax": lambda a, b: a.maximum(b, False),
    "umin": lambda a, b: a.minimum(b, False),
}
