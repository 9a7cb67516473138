"""Each transform on its own, and the checks that make a wrong store show."""

import itertools
import re

import pytest

from litmus.capabilities import ALL, Capabilities
from litmus.cat import load_model
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from transforms import CATALOGUE, grow, replay
from transforms.grow.checks import POISON


def body(test):
    return test.text.partition("\n")[2]


def test_there_are_many_and_each_gives_its_reason():
    assert len(CATALOGUE) >= 100
    for each in CATALOGUE.values():
        assert each.summary.endswith(".") and each.reason.endswith("."), each.name


@pytest.mark.parametrize("name", CATALOGUE)
def test_it_fires_changes_the_program_and_adds_no_outcome(name, samples, judge):
    fired = 0
    for seed, test in itertools.product(range(40), samples.values()):
        grown = grow(test, seed, 10, {name: 100}, ALL)
        if name not in grown.trace.actions:
            continue
        steps = grown.trace.steps[: grown.trace.actions.index(name) + 1]
        before, after = (replay(test, grown.trace.keeping(each)).test for each in (steps[:-1], steps))
        assert body(before) != body(after)
        assert judge(test, grown.test) == "sound", grown.test.text
        fired += 1
        if fired == len(samples):
            break
    assert fired


def grown_with(test, *names):
    weights = {"*": 0} | dict.fromkeys(names, 1)
    subjects = (grow(test, seed, 2 * len(names), weights) for seed in range(100))
    return (each.test.text for each in subjects if set(each.trace.actions) == set(names))


def shows_poison(text):
    return any(POISON in state for state in outcomes(parse_test(text, "test"), load_model("c11"), 60).states)


def test_a_store_widened_over_a_bit_field_shows_in_the_state(samples):
    texts = grown_with(samples["store-buffering"], "neighbour-bit-fields")
    text = next(each for each in texts if " : 0;" in each)
    assert not shows_poison(text)
    assert shows_poison(re.sub(r"unsigned int\s+: 0;", "", text))


@pytest.mark.parametrize("name", ["neighbour-bytes", "neighbour-bit-fields", "neighbour-array"])
def test_an_invented_store_shows_in_the_state(name, samples):
    text = next(grown_with(samples["store-buffering"], name, "neighbour-promotion"))
    promoted, count = re.subn(r"if \(i\d+ == .*\) \{\s*(\S+) \^= 1;\s*\}", r"\1 ^= 0;", text, count=1)
    assert count and not shows_poison(text)
    assert shows_poison(promoted)


def test_a_wrong_result_of_an_added_update_shows_in_the_state(samples):
    text = next(grown_with(samples["store-buffering"], "cas-succeeds"))
    assert not shows_poison(text)
    assert shows_poison(text.replace("compare_exchange_strong", "compare_exchange_weak"))


def test_without_a_register_to_poison_a_check_traps(samples):
    assert "__builtin_trap" in next(grown_with(samples["coherence"], "checked-store"))
    assert not grow(
        samples["coherence"], 1, 5, {"*": 0, "checked": 1}, Capabilities(gnu_builtins=False)
    ).trace.steps


def test_no_new_block_ends_the_life_of_a_compound_literal():
    test = parse_test(
        "C t\n{ x = 0; }\nP0(atomic_int* x) { int* p; p = &(int){1};\n"
        "atomic_compare_exchange_strong(x, &(int){0}, 2); int r0 = *p; }\nexists (0:r0=1)\n"
    )
    texts = [grow(test, seed, 5, {"*": 0, "if-true": 1}).test.text for seed in range(20)]
    assert all("\n  p = &(int)" in text for text in texts)
    assert any("    atomic_compare_exchange" in text for text in texts)
