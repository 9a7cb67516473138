"""Find an execution that ends in a given state: one that the model allows, or one that it nearly does."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from litmus.cat.terms import Model, Role
from litmus.condition import And, Equals, Not, Proposition, Same, State, Value, variables_of
from litmus.explain.breach import Breach, breach_of
from litmus.explain.relations import relations_of
from litmus.oracle.bytecode import Requirement, axioms
from litmus.oracle.explorer import Execution, Laws
from litmus.oracle.graph import Fact, Graph, Why
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.laws import laws_of
from litmus.oracle.solve import Program, Unfolded, unfold_enough
from litmus.oracle.values import Node
from litmus.unknown import Undecided, Unknown

if TYPE_CHECKING:
    from litmus.oracle.stateless.results import Trace

#: The nodes of a graph whose values a witness is to have.
Watch = Callable[[Graph], Iterable[Node]]


class Explainable(Program, Protocol):
    def number(self, value: Value, variable: str) -> int:
        """What stands in a graph for a state's value."""


class Answer(StrEnum):
    ALLOWED = "allowed"
    FORBIDDEN = "forbidden"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Witness:
    """An execution, the axioms that it breaks, and any race in it."""

    graph: Graph
    execution: Execution
    facts: tuple[Fact, ...]  # the tags and edges that the execution has
    state: State
    breaches: tuple[Breach, ...]
    watched: Mapping[Node, int]


@dataclass(frozen=True)
class Explanation:
    """A forbidden state has no witness if no choice of reads gives its values, whatever the axioms."""

    answer: Answer
    witness: Witness | None = None
    reason: str = ""


def _breaches(model: Model, graph: Graph, execution: Execution, facts: Iterable[Fact]) -> tuple[Breach, ...]:
    """The axioms that it breaks, or else its undefined behaviour."""
    relations = relations_of(model, graph, execution, facts)
    checks = [check for check in model.checks if check.role is not Role.FLAG]
    breaches = tuple(breach for check in checks if (breach := breach_of(check, relations)))
    return tuple(breach for breach in breaches if breach.axiom.role is Role.AXIOM) or breaches


class _Question:
    def __init__(
        self,
        program: Explainable,
        model: Model,
        wanted: Proposition,
        seconds: float,
        laws: Laws,
        watch: Watch | None = None,
    ) -> None:
        self._program, self._model = program, model
        deadline = time.thread_time() + seconds
        unfolded, self.bound = unfold_enough(program, model, deadline)
        graph = self._graph = unfolded.graph
        goal = graph.guards.node(self._guard(wanted))
        # As outputs, the guards of the facts come back with the execution.
        graph.outputs += [graph.guards.node(fact.guard) for fact in graph.facts]
        self._watched = list(dict.fromkeys(watch(graph))) if watch else []
        graph.outputs += self._watched
        self._unfolded = Unfolded(graph, model, deadline, (goal,), laws)
        self._assumed = {**self._unfolded.finished, goal: True}
        self._possible = self._unfolded.finished.get(goal, True)

    def _guard(self, wanted: Proposition) -> Guard:
        graph, guards = self._graph, self._graph.guards
        if isinstance(wanted, Equals):
            output = graph.outputs[self._program.variables.index(wanted.variable)]
            return guards.equal(
                output, graph.values.constant(self._program.number(wanted.value, wanted.variable))
            )
        if isinstance(wanted, Same):
            left, right = (self._program.variables.index(name) for name in variables_of(wanted))
            return guards.equal(graph.outputs[left], graph.outputs[right])
        if isinstance(wanted, Not):
            return guards.without(ALWAYS, self._guard(wanted.part))
        found, join = (ALWAYS, guards.both) if isinstance(wanted, And) else (NEVER, guards.either)
        for part in wanted.parts:
            found = join(found, self._guard(part))
        return found

    def find(self, requirements: Sequence[Requirement]) -> Execution | None:
        return self._unfolded.explorer.find(self._assumed, tuple(requirements)) if self._possible else None

    def doubt(self) -> Unknown | None:
        """Why an allowed execution is undefined, or beyond the oracle. It may then end in any state."""
        cut = self._unfolded.first(Why.DOUBT, self._unfolded.within_bounds)
        return cut.reason if cut else None

    def nearest(self) -> Execution | None:
        """An execution that obeys as many axioms as one can, the earlier ones first."""
        kept: list[Requirement] = []
        best = self.find(kept)
        for axiom in axioms(self._model) if best else ():
            if better := self.find([*kept, axiom]):
                best = better
                kept.append(axiom)
        return best

    def witness(self, execution: Execution) -> Witness:
        graph, width = self._graph, len(self._program.variables)
        end = width + len(graph.facts)
        watched = dict(zip(self._watched, execution.outputs[end:], strict=True))
        present = {None, *execution.values}
        facts = tuple(
            fact
            for fact, holds in zip(graph.facts, execution.outputs[width:end], strict=True)
            if holds and fact.source in present and fact.target in present
        )
        breaches = _breaches(self._model, graph, execution, facts)
        execution = replace(execution, outputs=execution.outputs[:width])
        state = self._program.state(execution.outputs)
        return Witness(graph, execution, facts, state, breaches, watched)


def witness_of(trace: "Trace", model: Model) -> Witness:
    """For an execution of a whole program, which has no state."""
    graph, execution, facts = trace.graph, trace.execution, tuple(trace.graph.facts)
    return Witness(graph, execution, facts, (), _breaches(model, graph, execution, facts), {})


def reaches(
    program: Explainable, model: Model, wanted: Proposition, seconds: float
) -> tuple[Answer, Unknown | None]:
    """Whether an allowed execution ends in such a state, and the reason if that is unknown."""
    try:
        question = _Question(program, model, wanted, seconds, laws_of(model))
        if question.find(axioms(model)):
            return Answer.ALLOWED, None
        reason = question.bound or question.doubt()
    except Undecided as trouble:
        reason = trouble.reason
    return Answer.UNKNOWN if reason else Answer.FORBIDDEN, reason


def explain(
    program: Explainable,
    model: Model,
    wanted: Proposition,
    seconds: float = 10.0,
    literal: Explainable | None = None,
    watch: Watch | None = None,
) -> Explanation:
    """``literal`` is the same program with no read's value taken as known, if the first takes some so."""
    try:
        question = _Question(program, model, wanted, seconds, laws_of(model), watch)
        if execution := question.find(axioms(model)):
            return Explanation(Answer.ALLOWED, question.witness(execution))
        if reason := question.bound or question.doubt():
            return Explanation(Answer.UNKNOWN, reason=str(reason))
    except Undecided as trouble:
        return Explanation(Answer.UNKNOWN, reason=str(trouble))
    try:
        execution = question.nearest()
        if not execution:
            question = _Question(literal or program, model, wanted, seconds, Laws(), watch)
            execution = question.nearest()
    except Undecided as trouble:
        return Explanation(Answer.FORBIDDEN, reason=f"no execution to show was found: {trouble}")
    if not execution:
        return Explanation(Answer.FORBIDDEN, reason="no choice of writes for the reads gives these values")
    return Explanation(Answer.FORBIDDEN, question.witness(execution))
