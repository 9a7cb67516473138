"""Compare the two searches on one program."""

import time
from collections import Counter
from dataclasses import replace
from functools import cache, reduce

from benchmarks.searches.drawing import CELLS, Machine, model_of
from benchmarks.searches.language import Interpreter, Program, Unfolding
from litmus.cat.terms import Check, Demand, Model, Op, Role, Term
from litmus.oracle.bytecode import axioms
from litmus.oracle.explorer import Explorer
from litmus.oracle.laws import laws_of
from litmus.oracle.stateless.results import Counts, Outcome
from litmus.oracle.stateless.search import explore
from litmus.unknown import Undecided

_SECONDS = 2.0
State = tuple[int, ...]


@cache
def _without_dependent_cycles(model: Model) -> Model:
    parts = [Term(Op.BASE, False, name=name) for name in ("rf", "rmw", "addr", "data", "ctrl")]
    causes = reduce(lambda a, b: Term(Op.UNION, False, (a, b)), parts)
    return replace(model, checks=(*model.checks, Check("causal", Role.AXIOM, Demand.ACYCLIC, False, causes)))


def _symbolic(program: Program, machine: Machine, model: Model) -> tuple[set[State], bool]:
    """The states, and whether there is a race."""
    unfolding = Unfolding(program, CELLS, machine.initial_tags)
    explorer = Explorer(
        unfolding.graph, model, laws_of(model), time.thread_time() + _SECONDS, [unfolding.idle]
    )
    states, unknown = explorer.states({unfolding.idle: False})
    if unknown:
        raise Undecided(unknown)
    races = (check for check in model.checks if check.role is Role.UNDEFINED)
    return set(states), any(explorer.find({}, (*axioms(model), (race, False))) for race in races)


def _state(outcome: Outcome) -> State:
    last = dict(outcome.cells)
    read = [value for _, values in outcome.results if isinstance(values, tuple) for value in values]
    return (*read, *(last.get(cell, 0) for cell in range(CELLS)))


def _states_tell_executions_apart(program: Program) -> bool:
    writes = [line for thread in program for line in thread if line.kind in ("store", "update")]
    constants = [0, *(line.constant for line in writes)]
    stores = Counter(cell for line in writes if line.kind == "store" for cell in line.cells)
    is_plain = not any(line.weak or (len(line.cells) > 1) for thread in program for line in thread)
    return is_plain and len(set(constants)) == len(constants) and max(stores.values(), default=0) <= 2


def compare(program: Program, machine: Machine) -> tuple[str | None, Counts]:
    """What is wrong, if anything. Raises ``Undecided`` if either search has no answer.

    Under C11 the stateless search may leave out cycles of dependencies, and must find all the rest.
    """
    model = model_of(machine)
    found = explore(Interpreter(program, machine.initial_tags), model, _SECONDS, exhaustive=True)
    if found.unknown:
        raise Undecided(found.unknown)
    states, racy = set(map(_state, found.outcomes)), found.fault is not None
    least = _symbolic(program, machine, _without_dependent_cycles(model) if machine.file == "c11" else model)
    most = least if machine.file != "c11" or least == (states, racy) else _symbolic(program, machine, model)
    if missing := least[0] - states:
        return f"misses {sorted(missing)[:3]}", found.counts
    if extra := states - most[0]:
        return f"invents {sorted(extra)[:3]}", found.counts
    if not least[1] <= racy <= most[1]:
        return "invents a race" if racy else "misses a race", found.counts
    if _states_tell_executions_apart(program) and found.counts.executions != len(states):
        return f"visits {found.counts.executions} executions for {len(states)}", found.counts
    return None, found.counts
