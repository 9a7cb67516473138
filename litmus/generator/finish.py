"""Turn a draft into a test whose postcondition the oracle has computed."""

from dataclasses import dataclass, replace

from litmus.cat import Model
from litmus.condition import Condition, Quantifier, State, one_of_states, show, sorted_states
from litmus.data_layout import DataLayout
from litmus.errors import OverLimit
from litmus.generator.draft import Draft
from litmus.generator.render import render
from litmus.oracle import Outcomes, outcomes
from litmus.porting import in_layout, may_differ
from litmus.requirements import in_least_language
from litmus.test import Test

_ORACLE_SECONDS = 2.0


@dataclass(frozen=True)
class Generated:
    """A race-free test whose ``forall`` lists ``states``: all that the model allows, over its variables."""

    test: Test
    states: frozenset[State]
    #: The state that the test is about, if there is one. Some candidate execution ends in it.
    witness: State
    waits: bool = False


def finish(draft: Draft, name: str, model: Model, against: Model | None = None) -> Generated | None:
    """None if the test has a race, or if its final state does not show the forbidden execution.

    With ``against``, exactly one of the two models must forbid that state.
    """
    test, witness = render(draft, name)
    if not witness:
        return None
    test = in_least_language(test)
    try:
        answers = [outcomes(test, each, _ORACLE_SECONDS) for each in (model, against) if each]
    except OverLimit:
        return None
    if any(answer.racy or answer.unknown or not answer.states for answer in answers):
        return None
    if sum(witness not in answer.states for answer in answers) != 1:
        return None
    found = answers[0]
    judge = against if against and witness in found.states else model
    description = f"{judge.name} forbids {show(one_of_states(found.variables, [witness]))}"
    return listed(replace(test, description=description), found, witness)


def moved(made: Generated, layout: DataLayout, model: Model) -> Generated | None:
    """In another layout. None if it has other states there, which the generator's C is written not to."""
    test = in_layout(made.test, layout)
    if may_differ(made.test, test):
        found = outcomes(test, model, _ORACLE_SECONDS)
        if found.racy or found.unknown or found.states != made.states:
            return None
    return replace(made, test=test)


def listed(test: Test, found: Outcomes, witness: State = ()) -> Generated:
    condition = Condition(Quantifier.FORALL, one_of_states(found.variables, sorted_states(found.states)))
    return Generated(replace(test, condition=condition), found.states, witness, found.waits)
