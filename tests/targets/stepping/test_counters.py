"""Loops that count their turns while they wait."""

import pytest

from litmus.unknown import Cause
from tests.targets.stepping.test_program import IR, program, results


@pytest.mark.parametrize("command", [IR, "gcc -O2", "clang-19 -O2", "aarch64-linux-gnu-gcc -O1"])
@pytest.mark.parametrize(
    "wait",
    [
        "for (int n = 0; !x;) if (++n > 1000) { sched_yield(); n = 0; }",
        "for (unsigned n = 1; !x; n += n < 4096 ? n : 0) for (unsigned i = 0; i < n; i++) sched_yield()",
        "for (int n = 0; !atomic_exchange(&x, 0);) while (!x) if (n++ % 64 == 63) sched_yield()",
    ],
)
def test_a_counter_that_only_delays_is_seen_through(stepped, command, wait):
    assert results(stepped(command, program(f"{wait}; assert(plain)", "plain = 1; x = 1")).explore(seconds=1))


def test_a_counter_that_ends_its_loop_is_followed(stepped):
    source = program("int n = 0; while (!x && n < 6) n++", "x = 1", "return n")
    assert {result.status for result in results(stepped(IR, source).explore())} == set(range(7))


def test_a_failure_after_many_turns_is_found(stepped):
    assert stepped("gcc -O1", program("for (int n = 0; !x; n++) assert(n != 20)", "x = 1")).explore().fault


def test_a_count_that_is_part_of_the_outcome_has_no_end(stepped, monkeypatch):
    monkeypatch.setattr("targets.stepping.events._MAX_EVENTS", 30)
    found = stepped("gcc -O1", program("int n = 0; while (!x) n++", "x = 1", "return n")).explore()
    assert found.unknown.cause is Cause.LIMIT
