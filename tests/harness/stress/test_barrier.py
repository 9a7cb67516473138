"""The oracle proves the runtime's barrier, from its real source. No run on x86 could show a fault in it."""

import re

import pytest

from harness.stress.runtime import FOLDER, runtime_source
from litmus.cat import load_model
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from targets.machines.machine import Local

BARRIER = (FOLDER / "barrier.c").read_text()


def outcomes_of_a_round(barrier, workers):
    """As in the runtime: each worker resets, all read what another reset, and each resets again."""
    parameters = ", ".join(f"atomic_ulong* flag{n}, int* data{n}" for n in range(workers))

    def cross(me, turn):
        waits = (f"await(flag{other}, {turn});" for other in range(workers) if other != me)
        return f"arrive(flag{me}, {turn}); {' '.join(waits)}"

    threads = [
        f"P{me}({parameters}) {{ *data{me} = 1; {cross(me, 1)} int r0 = *data{(me + 1) % workers};"
        f" {cross(me, 2)} *data{me} = 2; }}"
        for me in range(workers)
    ]
    prelude = barrier.replace("static void idle(void);", "static void idle(void) {}")
    condition = " /\\ ".join(f"{me}:r0=1" for me in range(workers))
    text = "\n".join(["C barrier", "{}", prelude, *threads, f"forall ({condition})"])
    return outcomes(parse_test(text, "barrier"), load_model("c11"), 120)


@pytest.mark.parametrize("workers", [2, 3])
def test_it_orders_all_before_it_with_all_after_it(workers):
    found = outcomes_of_a_round(BARRIER, workers)
    assert (found.racy, found.unknown, found.states) == (False, None, {(1,) * workers})


@pytest.mark.parametrize(
    ("strong", "weak"),
    [
        ("memory_order_release", "memory_order_relaxed"),
        ("memory_order_acquire", "memory_order_relaxed"),
        ("== turn - 1", "== turn - 2"),
    ],
)
def test_the_proof_fails_if_it_is_weakened(strong, weak):
    assert BARRIER.count(strong) == 1
    assert outcomes_of_a_round(BARRIER.replace(strong, weak), 2).racy


def test_the_runtime_uses_the_text_that_was_proved():
    source = runtime_source(Local())
    assert BARRIER in source
    # The third use clears the flags while no other worker exists.
    assert re.findall(r"(\w+)\(&\w+->arrived", source) == ["arrive", "await", "atomic_store"]
