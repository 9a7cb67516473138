"""The engine, the folding of constants and the host's own arithmetic agree on floating point."""

import math
import random
import struct
import time
from fractions import Fraction

import pytest

from litmus.cat import load_model
from litmus.floats import Format, decode, encode
from litmus.oracle.explorer import Explorer, Laws
from litmus.oracle.floating import Floats
from litmus.oracle.graph import Graph
from litmus.oracle.softfloat import Nans
from litmus.oracle.values import ONE, ZERO, Values

_SPECIAL = [0.0, -0.0, math.inf, -math.inf, math.nan, 1, -1, 2**127, -(2**127), 2**128, 0.5, 3]


def draw(rng, format):
    """Patterns near to each other, to the ends of the range and to ties, besides any at all."""
    nearby = encode(Fraction(rng.getrandbits(rng.choice([3, 30, 120])), 1 << rng.randrange(70)), format)
    edge = encode(rng.choice(_SPECIAL), format) + rng.choice([0, 0, 0, 1, -1, 1 << rng.randrange(20)])
    bits = rng.choice([nearby, nearby ^ format.sign_mask, edge, rng.getrandbits(128), rng.getrandbits(20)])
    return bits % (1 << format.bits)


def results(floats, format, a, b):
    makers = [
        *(lambda op=op: op(format, a, b) for op in (floats.add, floats.sub, floats.mul, floats.div)),
        *(lambda target=target: floats.convert(format, target, a) for target in Format),
        *(lambda signed=signed: floats.from_int(format, a, signed) for signed in (False, True)),
        *(lambda signed=signed: floats.to_int(format, a, signed) for signed in (False, True)),
        lambda: floats.fused(format, a, b, a),
    ]
    made = []
    for make in makers:
        result = make()
        made += [result, floats.inexact(result)]
    return [*made, floats.compare(format, a, b), floats.is_nan(format, a)]


@pytest.mark.parametrize("format", Format)
def test_the_engine_computes_what_constants_fold_to(format):
    rng, model = random.Random(format), load_model("sc")
    for _ in range(150):
        graph = Graph()
        floats, values = Floats(graph.values, rng.choice(list(Nans))), graph.values
        constants = [values.constant(draw(rng, format)) for _ in "ab"]
        read = [values.final(graph.add_cell("x", 128, node), format.bits, False) for node in constants]
        graph.outputs += results(floats, format, *read)
        folded = tuple(values.known[node] for node in results(floats, format, *constants))
        assert Explorer(graph, model, Laws(), time.thread_time() + 10).states({}) == ([folded], None)


def test_doubles_are_the_hosts():
    rng, floats, double = random.Random(0), Floats(Values()), Format.DOUBLE
    for _ in range(1000):
        patterns = draw(rng, double), draw(rng, double)
        x, y = struct.unpack("<2d", struct.pack("<2Q", *patterns))
        a, b = map(floats.values.constant, patterns)
        expected = {floats.add: x + y, floats.sub: x - y, floats.mul: x * y} | (
            {floats.div: x / y} if y else {}
        )
        for operation, number in expected.items():
            found = floats.values.known[operation(double, a, b)]
            assert struct.pack("<Q", found) == struct.pack("<d", math.nan if math.isnan(number) else number)
        assert (floats.less(double, a, b), floats.equal(double, a, b)) == (x < y, x == y)


@pytest.mark.parametrize(
    ("format", "bits"),
    [
        (Format.SINGLE, 0x3EAAAAAB),
        (Format.EXTENDED, 0x3FFD_AAAAAAAA_AAAAAAAB),
        (Format.QUAD, 0x3FFD5555_55555555_55555555_55555555),
        (Format.PAIR, 0x3C755555_55555555_3FD55555_55555555),
    ],
)
def test_a_third(format, bits):
    floats = Floats(Values())
    assert encode(Fraction(1, 3), format) == bits == encode(decode(bits, format), format)
    third = floats.div(format, floats.constant(format, 1), floats.constant(format, 3))
    assert (third, floats.inexact(third)) == (floats.values.constant(bits), ONE)
    assert floats.inexact(floats.div(format, floats.constant(format, 1), floats.constant(format, 4))) == ZERO


def test_a_selection_among_constants_folds():
    values = Values()
    floats, choice, single = Floats(values), values.choice(), Format.SINGLE
    either = values.select(choice, floats.constant(single, 1.5), floats.constant(single, -2))
    squared = floats.to_int(single, floats.mul(single, either, either))
    assert squared == values.select(choice, values.constant(2), values.constant(4))
