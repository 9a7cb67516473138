"""Compare the two searches on one program."""

import time
from collections import Counter
from collections.abc import Iterable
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


def _symbolic(program: Program, machine: Machine, model: Model) -> set[State | str]:
    """The states, and whether there is a race or a hang."""
    unfolding = Unfolding(program, CELLS, machine.initial_tags)
    deadline, conditions = time.thread_time() + _SECONDS, [unfolding.idle, unfolding.hangs]
    explorer = Explorer(unfolding.graph, model, laws_of(model), deadline, conditions)
    states, unknown = explorer.states({unfolding.idle: False})
    if unknown:
        raise Undecided(unknown)
    races = (check for check in model.checks if check.role is Role.UNDEFINED)
    racy = any(explorer.find({}, (*axioms(model), (race, False))) for race in races)
    return _findings(states, racy, explorer.find({unfolding.hangs: True}) is not None)


def _findings(states: Iterable[State], racy: bool, hangs: bool) -> set[State | str]:
    return {*states, *(name for name, found in (("a race", racy), ("a hang", hangs)) if found)}


def _state(outcome: Outcome) -> State:
    last = dict(outcome.cells)
    read = [value for _, values in outcome.results if isinstance(values, tuple) for value in values]
    return (*read, *(last.get(cell, 0) for cell in range(CELLS)))


def _states_tell_executions_apart(program: Program) -> bool:
    writes = [line for thread in program for line in thread if line.kind in ("store", "update")]
    constants = [*((cell, 0) for cell in range(CELLS)), *((line.cells[0], line.constant) for line in writes)]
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
    states = set(map(_state, found.outcomes))
    ours = _findings(states, found.fault is not None, found.hang is not None)
    least = _symbolic(program, machine, _without_dependent_cycles(model) if machine.file == "c11" else model)
    if missing := least - ours:
        return f"misses {min(missing, key=str)}", found.counts
    if extra := ours - (_symbolic(program, machine, model) if ours != least else least):
        return f"invents {min(extra, key=str)}", found.counts
    if _states_tell_executions_apart(program) and found.counts.executions != len(states):
        return f"visits {found.counts.executions} executions for {len(states)}", found.counts
    return None, found.counts
