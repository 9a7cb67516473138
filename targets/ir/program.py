"""The threads of a test's IR, as a program for the oracle."""

from dataclasses import replace

from litmus.cat import Model
from litmus.cat.terms import Role
from litmus.condition import Proposition, State, all_of
from litmus.explain import Answer, Explanation, Picture
from litmus.oracle.graph import Access
from litmus.oracle.guards import ALWAYS
from litmus.oracle.solve import Outcomes
from litmus.oracle.values import Op
from litmus.unknown import Cause, Unknown
from targets.code.program import MachineProgram
from targets.code.unwritten import PATTERN, Unwritten
from targets.ir.isa import KEPT, UNUSED

_KEPT = Unknown(Cause.UNWRITTEN, "a load may race, and its undef is frozen or stored in shared memory")


class IrProgram(MachineProgram):
    """Its outcomes are ``racy`` if two writes race, or if the ``undef`` of a racing read is used.

    Any state may then result, and ``garbage`` stands among the states for those.
    """

    @property
    def garbage(self) -> State:
        return self.state(tuple(PATTERN % 256**item.size for item in self.observed))

    def _solve(self, model: Model, seconds: float) -> Outcomes:
        """Races are rare, so every read counts as used until one shows."""
        self._traces = False
        found = super()._solve(model, seconds)
        if not found.racy:
            return found
        self._traces = True
        found = super()._solve(model, seconds)
        if found.unknown and found.unknown.cause is not Cause.PROCESSOR:
            return replace(found, racy=False)  # the race may lie past what could not be followed
        if found.racy:
            return replace(found, states=found.states | {self.garbage}, unknown=None)
        return replace(found, unknown=_KEPT) if found.flags else found

    def _complete(self, unwritten: Unwritten) -> None:
        graph, guards = unwritten.graph, unwritten.graph.guards
        for number, event in enumerate(graph.events if self._traces else ()):
            if event.access is Access.READ and graph.values.nodes[event.value][:2] == (Op.READ, number):
                used, kept = unwritten.reach(event.value)
                graph.tag(UNUSED, number, guards.without(ALWAYS, guards.either(used, kept)))
                graph.tag(KEPT, number, guards.without(kept, used))
        super()._complete(unwritten)

    def picture(
        self, title: str, wanted: Proposition, model: Model | None = None, seconds: float = 10.0
    ) -> tuple[Explanation, Picture]:
        """If no execution ends as is wanted, one with a race stands for it."""
        model = model or self.model
        found = super().picture(title, wanted, model, seconds)
        if found[0].answer is Answer.ALLOWED or not self.outcomes(model, seconds).racy:
            return found
        races = (check for check in model.checks if check.role is Role.UNDEFINED)
        demanded = (replace(check, role=Role.AXIOM, negated=not check.negated) for check in races)
        self._traces = True
        racing = replace(model, checks=(*model.checks, *demanded))
        explanation, picture = super().picture(title, all_of([]), racing, seconds)
        return explanation, replace(picture, notes=(*picture.notes, "After this race, any state may result."))
