"""Concrete words against the symbolic ones."""

import operator
import random
from functools import partial

import pytest

from litmus.oracle.graph import Graph
from litmus.oracle.guards import ALWAYS
from targets.isa.floating import Fpu
from targets.isa.word import Source, Word
from targets.stepping.value import Value, unwritten

OPERATIONS = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "and_", "or_", "xor")},
    **{
        f"{name} {signed}": partial(lambda name, signed, a, b: getattr(a, name)(b, signed), name, signed)
        for name in ("less", "divide", "remainder", "minimum", "multiply_high")
        for signed in (False, True)
    },
    "equals": lambda a, b: a.equals(b),
    "unbound": lambda a, b: Word.__sub__(a, b) ^ Word.less(a, b) ^ Word.shift_signed(a, 3),
    "left": lambda a, b: a << (b & 127),
    "right": lambda a, b: a >> (b & 127),
    "signed right": lambda a, b: a.shift_signed(b & 127),
    "rotate": lambda a, b: a.rotate_right(b),
    "extend": lambda a, b: (~a).resize(100, signed=True) + -b,
    "halves": lambda a, b: a.below(b).insert(2, b.field(1, 3)).lanes(a.bits // 2)[1],
    "choose": lambda a, b: a.sign.choose(a, b),
    "pick": lambda a, b: b.bit(0).pick(a, b),
    "zeros": lambda a, b: a.leading_zeros() * 3 + b.trailing_zeros() + a.count_ones(),
    "float": lambda a, b: Fpu().arithmetic("div", Fpu().from_integer(a, True, 64), b.resize(64)),
}
SOURCES = [frozenset({Source(event, False, ALWAYS)}) for event in (0, 1)]


def numbers(rng, bits):
    return [rng.choice((0, 1, -1, 1 << bits - 1, *(rng.getrandbits(bits),) * 3)) % (1 << bits) for _ in "ab"]


@pytest.mark.parametrize("name", OPERATIONS)
def test_it_has_the_number_and_the_dependencies_of_a_symbolic_word(name):
    rng, graph, run = random.Random(name), Graph(), OPERATIONS[name]
    for bits in (8, 32, 64) * 10:
        pairs = list(zip(numbers(rng, bits), SOURCES, strict=True))
        right = run(*(Word(graph, graph.values.constant(number), bits, on) for number, on in pairs))
        found = run(*(Value(number, bits, on) for number, on in pairs))
        assert (found.known, found.bits, found.sources) == (right.known, right.bits, right.sources)


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_defined_bit_rests_on_an_undefined_one(name):
    rng, run = random.Random(name), OPERATIONS[name]
    for _ in range(60):
        pairs = [(number, rng.getrandbits(8) & rng.getrandbits(8)) for number in numbers(rng, 8)]
        found = run(*(Value(number, 8, undefined=mask) for number, mask in pairs))
        other = run(*(Value(number ^ rng.getrandbits(8) & mask, 8) for number, mask in pairs))
        assert not (found.node ^ other.node) & ~found.undefined


def test_undefined_bits_cancel_only_against_their_own_copy():
    assert (unwritten(64, 64).field(32, 32) ^ unwritten(68, 32)).known == 0
    assert unwritten(64, 32).equals(unwritten(68, 32)).known is None
