"""A thread's summary must give every mix the states that running the thread again would."""

import itertools

import pytest

from harness.check.builds import Mix, build
from harness.check.mixing import mixes
from litmus.cat import load_model
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from targets.code.summary import Summaries
from targets.compilers.compiler import identify

TESTS = (
    """{ } P0(atomic_int* x, atomic_int* y) { atomic_store(x, 1); int r = atomic_load(y); }
    P1(atomic_int* x, atomic_int* y) { atomic_exchange(y, 1); int r = atomic_load(x); }
    locations [0:r; 1:r]""",
    """{ } P0(atomic_int* x, double* y) { *y = 1.5; atomic_fetch_add(x, 1); }
    P1(atomic_int* x, double* y) { while (!atomic_load(x)) {} double r = *y * 3; } locations [1:r; x; y]""",
    """{ } static _Atomic(int*) p; P0() { int* q = malloc(4); *q = 7; atomic_store(&p, q); }
    P1() { int* q = atomic_load(&p); int r = q ? *q : 1; } locations [1:r]""",
    """{ } P0(atomic_char* x) { char e = 0; int r = atomic_compare_exchange_weak(x, &e, 2); }
    P1(atomic_char* x) { atomic_fetch_or(x, 1); } locations [0:r; 0:e; x]""",
)


@pytest.mark.parametrize(
    "commands",
    [
        ("x86_64-linux-gnu-gcc -O0", "clang-19 --target=x86_64-linux-gnu -O2"),
        ("aarch64-linux-gnu-gcc -O2", "clang-19 --target=aarch64-linux-gnu -O1 -mno-outline-atomics"),
    ],
)
def test_every_mix_has_the_same_outcomes(need, commands):
    for command in commands:
        need(command.split()[0])
    tests, reused = [parse_test(f"C t\n{text}") for text in TESTS], 0
    for each in build(tests, list(map(identify, commands)), 60):
        summaries = Summaries()
        for mix in (Mix((0, 0)), Mix((1, 1)), *itertools.islice(mixes(each), 6)):
            program = each.program(mix)
            program.summaries = summaries
            found = program.outcomes(seconds=60)
            assert found == each.program(mix).outcomes(seconds=60)
            assert found.states
        reused += summaries.reused
    assert reused > len(TESTS)


def test_tests_that_share_a_thread_have_their_own_outcomes(need):
    """The shared thread reads locations that start with other values, or that another thread writes."""
    reader = "P0(atomic_int* x, int* y) { int r = atomic_fetch_add(x, 1) + *y; }"
    texts = [
        f"C t\n{{ x = {x}; y = {y}; }} {reader} P1(atomic_int* x) {{ {other}; }} locations [0:r; x]"
        for x, y in ((0, 0), (0, 5), (7, 0))
        for other in ("atomic_load(x)", "atomic_store(x, 2)", "atomic_store(x, 3)", "")
    ]
    builds = build(list(map(parse_test, texts)), [identify(need("aarch64-linux-gnu-gcc") + " -O2")], 60)
    for each in builds:
        program = each.program(Mix((0, 0)))
        program.summaries = each.summaries()
        assert program.outcomes(seconds=60).states == outcomes(each.test, load_model("c11")).states
    assert builds[-1].summaries().reused
