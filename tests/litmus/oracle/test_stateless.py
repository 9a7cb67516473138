"""The search for whole programs, on threads of a tiny language."""

import _thread
import threading
from contextlib import suppress
from dataclasses import replace
from math import factorial
from random import Random

import pytest

from benchmarks.searches.agreement import compare
from benchmarks.searches.drawing import MACHINES, draw, model_of
from benchmarks.searches.language import Interpreter, Line
from litmus.cat import load_model
from litmus.explain import as_text, picture_of, witness_of
from litmus.oracle.graph import Access
from litmus.oracle.stateless.protocol import (
    Action,
    Doubt,
    Excluded,
    Failed,
    Finished,
    Idle,
    Reading,
    Restart,
    Step,
)
from litmus.oracle.stateless.results import Failure
from litmus.oracle.stateless.search import explore
from litmus.unknown import Cause, Undecided, Unknown

RLX, ACQ, REL, NA = ("A", "RLX"), ("A", "ACQ"), ("A", "REL"), ("NA",)
X, Y, Z = 0, 1, 2


def load(cell, tags=RLX, **rest):
    return Line("load", (cell,), tags, **rest)


def store(cell, value=1, tags=RLX, **rest):
    return Line("store", (cell,), write_tags=tags, constant=value, **rest)


def swap(cell, value, tags=RLX, **rest):
    return Line("update", (cell,), tags, RLX, constant=value, **rest)


def search(*threads, model="c11", **options):
    return explore(Interpreter(threads, NA), load_model(model), **options)


def results(found):
    assert (found.unknown, found.fault) == (None, None)
    return {tuple(value for _, values in each.results for value in values) for each in found.outcomes}


class Ending(Interpreter):
    """The first thread ends in another way if it has read a 1."""

    def __init__(self, end, *threads):
        super().__init__(threads, NA)
        self.end = end

    def run(self, at, value):
        step = super().run(at, value)
        is_hit = at.thread == 0 and isinstance(step.then, Finished) and 1 in step.then.result
        return step._replace(then=self.end) if is_hit else step


@pytest.mark.parametrize("name", MACHINES)
def test_it_agrees_with_the_symbolic_search(name):
    differences = []
    for seed in range(60):
        with suppress(Undecided):
            differences.append(compare(draw(Random(seed), MACHINES[name], 6), MACHINES[name])[0])
    assert len(differences) > 50 and set(differences) == {None}


def test_each_order_of_writes_is_visited_once():
    found = search(*([store(X, value)] for value in range(1, 6)), [load(X)])
    assert found.counts.executions == factorial(5) * 6


def test_a_thread_is_asked_once_for_each_history():
    assert search([load(X), load(Y)], *([store(X)] for _ in range(3))).counts.steps == 5 + 3


def test_failed_tries_at_a_lock_are_not_explored():
    locked = [swap(X, 1, ACQ, expects=0, waits=True), load(Y, NA), store(Y, 1, NA, data=1), store(X, 0, REL)]
    found = search(*[locked] * 4)
    assert (len(results(found)), found.counts.executions, found.hang) == (24, 24, None)


@pytest.mark.parametrize(("model", "allowed"), [("c11", True), ("rc11", False)])
def test_load_buffering(model, allowed):
    found = search([load(X), store(Y)], [load(Y), store(X)], model=model)
    assert ((1, 1) in results(found), found.counts.cyclic) == (allowed, allowed)


def test_only_a_real_dependency_keeps_a_cycle_out():
    other = [load(Y), store(X, when=(0, True))]
    real = [load(X), store(Y, when=(0, True))]
    assert results(search(real, other)) == {(0, 0)}
    assert (1, 1) in results(search([*real, store(Y, when=(0, False))], other))


@pytest.mark.parametrize("name", ["c11", "aarch64", "power"])
def test_two_updates_may_both_be_passed_by_later_writes(name):
    tags = RLX if name == "c11" else ()

    def add(value, **rest):
        return Line("update", (X,), tags, tags, constant=value, **rest)

    program = [
        [add(1, data=0), store(Y, 1, tags)],
        [add(2, data=0), store(Z, 1, tags)],
        [load(Y, tags), load(Z, tags, when=(0, True)), add(3, when=(1, True))],
    ]
    assert compare(program, MACHINES[name])[0] is None
    assert (3, 97, 1, 1, 0) in results(explore(Interpreter(program), model_of(MACHINES[name])))


def test_a_model_for_whole_cells_does_not_tear_an_access():
    wide = {"cells": (X, Y)}
    assert results(search([replace(load(X), **wide)], [replace(store(X), **wide)])) == {(0, 0), (1, 1)}


def test_a_race_comes_with_its_events_and_can_be_drawn():
    found = search([store(X, 7, NA), store(Y), store(Z)], [load(Y, waits=True), load(X, NA)])
    trace = found.fault.trace
    assert [(trace.graph.events[e].thread, trace.actions[e].cell) for e in found.fault.events] == [
        (0, X),
        (1, X),
    ]
    text = as_text(picture_of("", witness_of(trace, load_model("c11")), lambda thread, line: ""))
    assert "W na x0=7" in text and "'race'" in text and "x2" not in text


def test_a_read_that_waits_in_vain_may_be_in_a_race():
    assert search([store(X, 0, NA), store(X, 1, REL)], [load(X, ACQ, waits=True)]).fault.check.name == "race"


def test_a_failure_stops_the_search_unless_it_is_exhaustive():
    threads = Ending(Failed("no"), [load(X)], [store(X, 1), store(X, 2)])
    for exhaustive in (False, True):
        found = explore(threads, load_model("rc11"), exhaustive=exhaustive)
        assert isinstance(found.fault, Failure) and found.fault.trace.ends[0] == Failed("no")
        assert list(found.fault.trace.execution.values.values()) == [0, 1, 1]
    assert len(found.outcomes) == 2


def test_a_doubt_counts_only_where_an_execution_reaches_it():
    doubt = Doubt(Unknown(Cause.UNSUPPORTED, "no"))
    assert explore(Ending(doubt, [load(X)], [store(X)]), load_model("c11")).unknown == doubt.reason
    assert not explore(
        Ending(doubt, [load(X), store(Y, 2)], [load(Y, waits=True), store(X)]), load_model("sc")
    ).unknown


@pytest.mark.parametrize(("end", "hangs"), [(Excluded(), False), (Idle(0), False), (Idle(1), True)])
def test_a_thread_hangs_only_if_no_later_write_helps_it(end, hangs):
    found = explore(Ending(end, [load(X)], [store(X, 1), store(X, 2)]), load_model("c11"))
    assert (results(found), found.hang is not None) == ({(0,), (2,)}, hangs)


def test_a_deadlock_is_a_hang():
    def both(first, second):
        take = [swap(cell, 1, ACQ, expects=0, waits=True) for cell in (first, second)]
        return [*take, store(first, 0, REL), store(second, 0, REL)]

    assert not search(both(X, Y), both(X, Y)).hang
    assert search(both(X, Y), both(Y, X)).hang.ends == {0: Idle(2), 1: Idle(2)}


def test_a_flag_is_raised_once(model_file):
    found = search(
        [load(X)], [store(X)], model=model_file('include "sc.cat"\nflag ~empty [W \\ IW]; rf as seen')
    )
    assert ([flag.check.name for flag in found.flags], results(found)) == (["seen"], {(0,), (1,)})


def test_a_model_that_forbids_reading_the_latest_write_has_no_answer(model_file):
    found = search([store(X)], [load(X)], model=model_file("empty [W \\ IW]; rf"))
    assert found.unknown.cause is Cause.UNSUPPORTED


def test_a_restart_forgets_all_that_was_found():
    class Learning(Interpreter):
        def run(self, at, value):
            if value == 1:
                self._program = [[load(X)], [store(X, 2)]]
                raise Restart
            return super().run(at, value)

    found = explore(Learning([[load(X)], [store(X)]]), load_model("c11"))
    assert (results(found), found.counts.restarts) == ({(0,), (2,)}, 1)


def test_an_execution_with_no_end_is_over_a_limit():
    class Endless(Interpreter):
        def run(self, at, value):
            return Step([Action(Access.FENCE)] * 99 + [Action(Access.READ, X)], Reading(at))

    assert explore(Endless([[]]), load_model("sc")).unknown.cause is Cause.LIMIT


MANY = [[store(X, value)] for value in range(1, 16)]


def test_progress_is_reported_until_the_time_is_up():
    reports = []
    found = search(*MANY, seconds=0.3, progress=reports.append)
    assert found.unknown.cause is Cause.TIME and 0 < reports[0].executions <= found.counts.executions


def test_an_interrupt_ends_the_search():
    timer = threading.Timer(0.05, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        search(*MANY, seconds=60)
