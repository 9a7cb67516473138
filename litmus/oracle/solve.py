"""From a program's graph to its outcomes: unfold loops far enough, then list states, races and doubts."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from litmus.cat.terms import Model, Role
from litmus.condition import State
from litmus.oracle.bytecode import axioms
from litmus.oracle.explorer import Explorer, Laws
from litmus.oracle.flow import FIRST_BOUND
from litmus.oracle.graph import Cut, Graph, Why
from litmus.oracle.laws import laws_of
from litmus.oracle.values import Node
from litmus.unknown import Undecided, Unknown

MAX_BOUND = 128
#: How far to unfold a loop that has no end, for the states that are listed beside "unknown".
_SHOWN_BOUND = 4


@dataclass(frozen=True)
class Outcomes:
    """``states`` are over ``variables``, before any ``filter``. If the answer is ``unknown``, which says why,
    they are only those that were found."""

    variables: tuple[str, ...]
    states: frozenset[State]
    racy: bool = False
    unknown: Unknown | None = None
    flags: tuple[str, ...] = ()
    #: A thread may spin until another acts, so the threads must really run at once.
    waits: bool = False


class Program(Protocol):
    """Threads, of C or of machine code."""

    @property
    def variables(self) -> tuple[str, ...]: ...

    def unfold(self, bounds: Mapping[object, int]) -> Graph:
        """Its graph, with an output for each variable. ``bounds`` are for ``Flow``."""

    def state(self, outputs: tuple[int, ...]) -> State: ...


class Unfolded:
    """A graph, with the engine ready for questions on it."""

    def __init__(
        self,
        graph: Graph,
        model: Model,
        deadline: float,
        extra: tuple[Node, ...] = (),
        laws: Laws | None = None,
    ) -> None:
        self.graph = graph
        self.cuts = {cut: graph.guards.node(cut.guard) for cut in graph.cuts}
        #: What to assume for the executions in which every thread reaches its end.
        self.finished = {node: False for cut, node in self.cuts.items() if not cut.goes_on}
        self.within_bounds = {node: False for cut, node in self.cuts.items() if cut.why is Why.BOUND}
        conditions = [*self.cuts.values(), *graph.spurious, *extra]
        self.explorer = Explorer(graph, model, laws or laws_of(model), deadline, conditions)

    def reaches(self, cut: Cut, assumed: Mapping[Node, bool] | None = None) -> bool:
        node, assumed = self.cuts[cut], assumed or {}
        return assumed.get(node, True) and self.explorer.find({**assumed, node: True}) is not None

    def first(self, why: Why, assumed: Mapping[Node, bool] | None = None) -> Cut | None:
        return next((cut for cut in self.cuts if cut.why is why and self.reaches(cut, assumed)), None)


def unfold_enough(program: Program, model: Model, deadline: float) -> tuple[Unfolded, Unknown | None]:
    """Doubles the bound of each loop that can pass it. Also returns the reason, if that did not end."""
    bounds: dict[object, int] = {}
    shown = unfolded = Unfolded(program.unfold(bounds), model, deadline)
    reason = None
    try:
        while True:
            short: set[object] = set()
            for cut in unfolded.cuts:
                if cut.why is Why.BOUND and cut.loop not in short and unfolded.reaches(cut):
                    short.add(cut.loop)
                    reason = cut.reason
            if not short:
                return unfolded, None
            bounds |= {loop: 2 * bounds.get(loop, FIRST_BOUND) for loop in short}
            if max(bounds.values()) > MAX_BOUND or time.thread_time() > deadline:
                break
            unfolded = Unfolded(program.unfold(bounds), model, deadline)
            if max(bounds.values()) <= _SHOWN_BOUND:
                shown = unfolded
    except Undecided as trouble:
        reason = reason or trouble.reason
    return shown, reason


def solve(program: Program, model: Model, seconds: float, asks_waits: bool = True) -> Outcomes:
    """Raises ``TooLarge`` if the program is past a limit before any loop is unfolded further.

    Without ``asks_waits``, any loop that may turn idly is taken to wait.
    """
    laws_of(model)  # the first call builds the engine, which is not this test's time
    deadline = time.thread_time() + seconds
    unfolded, reason = unfold_enough(program, model, deadline)
    reasons = [reason]
    explorer = unfolded.explorer

    def ask(question: Callable[..., object], *arguments: object) -> object:
        try:
            return question(*arguments)
        except Undecided as trouble:
            reasons.append(trouble.reason)
            return None

    raised = [
        check
        for check in model.checks
        if check.role is not Role.AXIOM
        and ask(explorer.find, unfolded.within_bounds, (*axioms(model), (check, check.role is Role.FLAG)))
    ]
    doubt = ask(unfolded.first, Why.DOUBT, unfolded.within_bounds)
    if isinstance(doubt, Cut):
        reasons.insert(0, doubt.reason)
    rows, incomplete = explorer.states(unfolded.finished)
    waits = bool(reason) or any(cut.why is Why.STUTTER for cut in unfolded.cuts)
    if waits and asks_waits and not reason:
        with suppress(Undecided):
            waits = bool(unfolded.first(Why.STUTTER, dict.fromkeys(unfolded.graph.spurious, False)))
    return Outcomes(
        program.variables,
        frozenset(map(program.state, rows)),
        any(check.role is Role.UNDEFINED for check in raised),
        next(filter(None, [*reasons, incomplete]), None),
        tuple(check.name for check in raised if check.role is Role.FLAG),
        waits,
    )
