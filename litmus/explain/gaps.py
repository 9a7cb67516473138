"""States that a source model forbids, and that a processor reaches under its own standard mapping."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from litmus import reals
from litmus.cat.terms import Model
from litmus.condition import State, one_of_states, sorted_states
from litmus.errors import InputError
from litmus.explain.search import Answer, reaches
from litmus.layout import part_at, split_path
from litmus.oracle import outcomes
from litmus.oracle.bytecode import fact_names
from litmus.oracle.c.program import CProgram
from litmus.test import Test
from litmus.unknown import Cause, Unknown


@dataclass(frozen=True)
class Blame:
    """The standard mapping reaches the ``gaps`` and not the ``faults``. ``doubt`` is about the rest."""

    gaps: frozenset[State] = frozenset()
    faults: frozenset[State] = frozenset()
    doubt: Unknown | None = None


def follows_orders(model: Model) -> bool:
    """Whether a standard mapping is meant to implement the model.

    One that does not tell acquire and release from other orders, such as ``sc``, asks what the code does.
    """
    return {"ACQ", "REL"} <= fact_names(model).keys()


def blame(test: Test, mapping: Model, forbidden: Iterable[State], seconds: float = 10.0) -> Blame:
    """Sorts states that the source model forbids, in about ``seconds`` of CPU time."""
    deadline, states = time.thread_time() + seconds, frozenset(forbidden)
    try:
        found = outcomes(test, mapping, seconds / 2)
    except InputError as error:
        return Blame(doubt=Unknown(Cause.UNSUPPORTED, error.cause))
    if not found.unknown:
        return Blame(states & found.states, states - found.states)
    # The list of all states is incomplete, but a question about one state may still have an answer.
    gaps, faults, doubt = set(states & found.states), set[State](), None
    program = CProgram(test, mapping)
    for state in sorted_states(states - gaps):
        if (left := deadline - time.thread_time()) <= 0:
            return Blame(frozenset(gaps), frozenset(faults), found.unknown)
        answer = Answer.UNKNOWN
        reason: Unknown | None = found.unknown
        if all(_is_part(test, value) for value in state if isinstance(value, str)):
            answer, reason = reaches(program, mapping, one_of_states(test.variables, [state]), left)
        if answer is Answer.UNKNOWN:
            doubt = reason
        else:
            (gaps if answer is Answer.ALLOWED else faults).add(state)
    return Blame(frozenset(gaps), frozenset(faults), doubt)


def _is_part(test: Test, pointer: str) -> bool:
    """Wrong code may end with a pointer such as ``x+2``, which a question cannot name. A number it can."""
    name, path = split_path(pointer)
    return reals.number_of(pointer) is not None or any(
        each.name == name and part_at(each.type, path) for each in test.locations
    )
