"""A word's operations give what Python's integers do, whether they fold or are left to the engine."""

import operator
import random
import time

import pytest

from litmus.cat import load_model
from litmus.oracle.graph import Access, Graph
from litmus.oracle.guards import ALWAYS
from litmus.oracle.solve import Unfolded
from litmus.oracle.values import wrapped
from targets.isa.word import Source, Word, merge


def signed(number, bits):
    return wrapped(number, bits, True)


def quotient(a, b):
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


CASES = {
    **{
        op.__name__: (op, lambda a, b, n, op=op: op(a, b))
        for op in (operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor)
    },
    "negate": (lambda a, b: -a + ~b, lambda a, b, n: -a + ~b),
    "left": (lambda a, b: a << (b & 7), lambda a, b, n: a << (b & 7)),
    "right": (lambda a, b: (a - b) >> 3, lambda a, b, n: (a - b) % 2**n >> 3),
    "arithmetic": (lambda a, b: a.shift_signed(b & 7), lambda a, b, n: signed(a, n) >> (b & 7)),
    "divide": (lambda a, b: a.divide(b, True), lambda a, b, n: quotient(signed(a, n), signed(b, n))),
    "remainder": (lambda a, b: a.remainder(b, False), lambda a, b, n: a % b if b else 0),
    "less": (lambda a, b: a.less(b), lambda a, b, n: signed(a, n) < signed(b, n)),
    "below": (lambda a, b: a.less(b, signed=False), lambda a, b, n: a < b),
    "extend": (lambda a, b: a.resize(5).resize(a.bits, signed=True), lambda a, b, n: signed(a, 5)),
    "insert": (lambda a, b: a.insert(2, b.resize(3)), lambda a, b, n: a & ~28 | (b & 7) << 2),
    "ones": (lambda a, b: a.count_ones(), lambda a, b, n: a.bit_count()),
    "zeros": (lambda a, b: a.leading_zeros(), lambda a, b, n: n - a.bit_length()),
    "swap": (lambda a, b: a.reverse(8), lambda a, b, n: int.from_bytes(a.to_bytes(n // 8, "big"), "little")),
}


def loaded(graph, number, bits):
    cell = graph.add_cell("x", bits, graph.values.constant(number))
    value = graph.values.read(len(graph.events), bits, False)
    event = graph.add(Access.READ, 0, cell, ALWAYS, value)
    return Word(graph, value, bits, frozenset([Source(event, False, ALWAYS)]))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("bits", [8, 32, 64, 128])
def test_operations(name, bits):
    ours, theirs = CASES[name]
    rng, graph, expected = random.Random(bits), Graph(), []
    for _ in range(8):
        a, b = (rng.choice((0, 1, 2**bits - 1, 2 ** (bits - 1), rng.getrandbits(bits))) for _ in "ab")
        expected.append(theirs(a, b, bits) % 2**bits)
        assert ours(*(Word(graph, graph.values.constant(n), bits) for n in (a, b))).known == expected[-1]
        graph.outputs.append(ours(loaded(graph, a, bits), loaded(graph, b, bits)).unsigned)
    (row,), _ = Unfolded(graph, load_model("sc"), time.thread_time() + 60).explorer.states({})
    assert [number % 2**bits for number in row] == expected


def test_a_value_that_folds_keeps_its_dependency():
    word = loaded(Graph(), 5, 32)
    assert (word ^ word).known == 0
    assert (word ^ word).sources == word.sources


def test_a_known_half_comes_out_known_and_independent():
    word = loaded(Graph(), 5, 64)
    low, high = word.below(word.like(7)).lanes(64)
    assert (high.known, high.sources, low.sources) == (7, frozenset(), word.sources)


def test_where_paths_join_each_keeps_its_own_dependency():
    graph = Graph()
    condition, a, b = (loaded(graph, 0, 8) for _ in range(3))
    guards = {source.event: source.guard for source in merge(condition.truth, a, b).sources}
    assert guards == {3: condition.truth, 5: graph.guards.without(ALWAYS, condition.truth)}
