"""Tests with other types than integers, and with memory that no parameter leads to."""

from pathlib import Path

import pytest

from litmus.capabilities import ALL, NONE, Capabilities
from litmus.cat import load_model
from litmus.oracle import outcomes
from litmus.requirements import required_by
from litmus.syntax import parse_test, read_test
from transforms import Trace, grow, replay

SAMPLES = Path(__file__).parents[1] / "litmus" / "samples"
NEW_CODE = {"storage": 20, "objects": 30, "frames": 20, "callees": 5}


def only(*names):
    return {"*": 0} | dict.fromkeys(names, 1)


@pytest.mark.parametrize("name", ["reals", "wholes", "places"])
def test_the_samples_of_each_type_and_place_grow_soundly(name, judge):
    test = read_test(SAMPLES / f"{name}.litmus")
    for seed, weights in enumerate([None, NEW_CODE, only("callees", "jumps", "branches")]):
        grown = grow(test, seed, 40, weights, ALL)
        assert len(grown.trace.steps) == 40
        assert judge(test, grown.test) == "sound"


@pytest.mark.parametrize(
    ("prelude", "operand", "splits"), [("", "1", True), ("int data;", "data + 1", False)]
)
def test_no_fence_moves_above_the_read_of_a_named_variable(prelude, operand, splits, judge):
    reuse = "if (atomic_load_explicit(x, memory_order_acquire)) data = 2;" if prelude else ""
    test = parse_test(
        f"C t\n{{ }}\n{prelude}\n"
        f"P0(atomic_int* x) {{ atomic_store_explicit(x, {operand}, memory_order_release); }}\n"
        f"P1(atomic_int* x) {{ {reuse} }}\nexists (x=1)"
    )
    grown = grow(test, 0, 1, only("split-order"))
    assert bool(grown.trace.steps) == splits
    assert judge(test, grown.test) == "sound"


def test_no_fence_moves_below_the_write_of_a_lent_local(judge):
    test = parse_test(
        """C t
        { }
        P0(int *_Atomic* box, atomic_int* done) {
          int r0 = 0;
          atomic_store_explicit(box, &r0, memory_order_release);
          while (!atomic_load_explicit(done, memory_order_relaxed)) {}
          r0 = atomic_load_explicit(done, memory_order_acquire);
        }
        P1(int *_Atomic* box, atomic_int* done) {
          int *lent = 0;
          while (!lent) lent = atomic_load_explicit(box, memory_order_acquire);
          int r1 = *lent;
          atomic_store_explicit(done, 1, memory_order_release);
        }
        exists (1:r1=0)"""
    )
    grown = grow(test, 0, 5, only("split-order"))
    assert len(grown.trace.steps) == 1
    assert judge(test, grown.test) == "sound"


def test_an_integer_at_file_scope_is_rewritten_as_a_location_is(judge):
    test = parse_test(
        "C t\n{ }\natomic_int x;\nP0() { atomic_store(&x, 1); }\nP1() { int r0 = atomic_load(&x); }\n"
        "exists (1:r0=1)"
    )
    grown = [grow(test, seed, 2, only("load-to-fetch", "store-to-exchange")).test for seed in range(10)]
    assert any("atomic_load" not in each.text and "atomic_store" not in each.text for each in grown)
    assert {judge(test, each) for each in grown} == {"sound"}


def test_only_the_rules_for_it_add_a_named_location(samples):
    weights = {"static-variable": 0, "neighbour-statics": 0, "objects": 0, "callees": 10}
    for seed, test in enumerate(samples.values()):
        assert not grow(test, seed, 100, weights, ALL).test.typed.named_locations


@pytest.mark.parametrize("capabilities", [NONE, Capabilities(), Capabilities(narrow=False, any_size=True)])
def test_a_grown_test_requires_no_more_than_was_allowed(capabilities, samples):
    test = samples["store-buffering"]
    grown = [grow(test, seed, 30, NEW_CODE, capabilities) for seed in range(12)]
    required = [required_by(each.test) for each in grown]
    assert all(map(capabilities.meets, required))
    assert any(each.any_size for each in required) == capabilities.any_size
    assert all(replay(test, Trace.loads(each.trace.dumps())) == each for each in grown)


def test_guards_keep_the_oracle_out_of_dead_code_beside_pointers_and_the_heap():
    test = parse_test(
        "C t\n{ }\nP0(int *_Atomic* box) { int *made = calloc(1, 4); *box = made; }\n"
        "P1(int *_Atomic* box) { int r0 = *box != 0; }\nexists (1:r0=1)"
    )
    grown = grow(test, 0, 600, only("if-parameter", "dead-cas")).test
    assert outcomes(grown, load_model("c11"), 60).states == {(0,), (1,)}


@pytest.mark.parametrize(
    ("body", "moves"),
    [
        ("int a[2] = {0}; a[1] = *x;", True),
        ("int a[2] = {0}; *x = sizeof a;", False),
        ("register int a = 0; *x = a;", False),
        ("static int a = 1; *x = a;", False),
        ("x = 0;", False),
    ],
)
def test_a_statement_moves_to_a_callee_only_if_it_means_the_same_there(body, moves, judge):
    test = parse_test(f"C t\n{{ }}\nP0(int* x) {{ {body} }}\nexists (x=1)")
    grown = grow(test, 0, 1, only("callees"))
    assert bool(grown.trace.steps) == moves
    assert judge(test, grown.test) == "sound"


def test_a_variable_length_array_never_meets_a_jump(samples, judge):
    test, weights = samples["store-buffering"], only("varying-array", "jumps", "switch", "goto-over")
    grown = [grow(test, seed, 12, weights | {"varying-array": 10}) for seed in range(10)]
    assert any("varying-array" in each.trace.actions for each in grown)
    assert {judge(test, each.test) for each in grown} == {"sound"}
