"""Seeded samples of grown tests under the oracle, and unsound transforms that the samples must catch."""

import itertools
import random
from collections import Counter

import pytest

from litmus.atomics import Kind, Order
from litmus.capabilities import ALL, Capabilities
from litmus.cat import load_model
from litmus.generator import stream
from litmus.syntax import parse_test, read_test
from litmus.tree import clone
from tests.samples import DATA, rows
from transforms import CATALOGUE, grow
from transforms.grow import catalogue, nodes, operations, shapes
from transforms.grow.catalogue import Where, transform


def verdicts(judge, tests, seeds, steps=100, model="c11"):
    for seed, test in itertools.product(seeds, tests):
        features = Capabilities(gnu_builtins=seed % 4 != 3, atomic128=seed % 2 == 0, any_size=True)
        yield judge(test, grow(test, seed, steps, capabilities=features).test, model)


def assert_sound(found):
    counts = Counter(found)
    assert not counts["race"] and not counts["new state"]
    assert counts["undecided"] <= counts.total() // 50


@pytest.mark.parametrize(("model", "seeds"), [("c11", range(4)), ("rc11", [8, 9]), ("sc", [10])])
def test_the_samples_gain_no_state_and_no_race(model, seeds, samples, judge):
    assert_sound(verdicts(judge, samples.values(), seeds, model=model))


def test_generated_tests_gain_no_state_and_no_race(judge):
    generated = stream(load_model("c11"), 1, 0, ALL)
    assert_sound(verdicts(judge, [each.test for each in itertools.islice(generated, 30)], [2]))


def test_the_reference_tests_gain_no_state_and_no_race(judge):
    texts = random.Random(1).sample([row["text"] for row in rows("drawn") if not row["c11"]["racy"]], 25)
    tests = [
        *(parse_test(text, "row") for text in texts),
        *map(read_test, DATA.glob("known-bugs/*.litmus")),
    ]
    assert_sound(verdicts(judge, tests, [4]))


def test_a_grown_test_can_be_grown_again(samples, judge):
    for seed, test in enumerate(samples.values()):
        again = grow(parse_test(grow(test, seed, 40).test.text, "grown"), seed, 40).test
        assert judge(test, again) == "sound"
        assert again.name.count("_g") == 1


def weaken(edit, access):
    nodes.set_orders(access.call, [Order.RELAXED], gnu=False)


def store_twice(edit, access):
    edit.insert(clone(access.call))


def peek(edit, access):
    edit.insert(operations.keep(edit, edit.thread.originals[0].lvalue()))


@pytest.mark.parametrize(
    ("rule", "kind", "fault"),
    [(weaken, Kind.STORE, "new state"), (store_twice, Kind.STORE, "new state"), (peek, Kind.LOAD, "race")],
)
def test_an_unsound_transform_fails_the_sample(rule, kind, fault, samples, judge, monkeypatch):
    def applies(access):
        return (
            access.original
            and shapes.standard(access, kind)
            and access.operation.orders
            and shapes.alone(access)
        )

    with monkeypatch.context() as patch:
        patch.setattr(catalogue, "CATALOGUE", added := {})
        transform(Where.ACCESS, applies, weight=3)(rule)
    monkeypatch.setitem(CATALOGUE, *added.popitem())
    assert fault in verdicts(judge, samples.values(), range(8))
