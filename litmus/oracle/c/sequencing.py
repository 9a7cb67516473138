"""Evaluate operands whose order C leaves open, and find the accesses that it leaves unsequenced."""

from collections.abc import Callable, Sequence
from itertools import pairwise, permutations

from litmus.oracle.c.arithmetic import Typed
from litmus.oracle.c.cells import WRITES, Touch
from litmus.oracle.c.memory import Memory
from litmus.oracle.flow import Flow, Path
from litmus.oracle.guards import ALWAYS, NEVER, Guard

Operand = Callable[[], Typed]
_MAX_UNSEQUENCED = 3


class Sequencer:
    def __init__(self, memory: Memory, flow: Flow) -> None:
        self.memory, self.flow, self.values, self.guards = memory, flow, memory.values, memory.guards
        #: The writes of operators that no sequence point has yet followed.
        self.pending: list[Touch] = []

    def assigned(self, since: int, touches: Sequence[Touch]) -> None:
        """An operator has made ``touches``. ``pending`` had the length ``since`` before its operands."""
        writes = [touch for touch in touches if touch[WRITES]]
        if len(self.pending) > since and self._clash([self.pending[since:], writes]):
            self.memory.doubt(ALWAYS, "a variable is changed twice, in no set order")
        self.pending += writes

    def _clash(self, operands: Sequence[Sequence[Touch]]) -> bool:
        earlier: dict[int, list[tuple[Guard, bool]]] = {}
        for touches in operands:
            for address, guard, writes, _ in touches:
                for other, other_writes in earlier.get(address, ()):
                    if (writes or other_writes) and self.guards.both(guard, other) != NEVER:
                        return True
            for address, guard, writes, _ in touches:
                earlier.setdefault(address, []).append((guard, writes))
        return False

    def unsequenced(self, operands: Sequence[Operand]) -> list[Typed]:
        """In every order that can make a difference."""
        memory, accesses, touches = self.memory, self.memory.accesses, self.memory.touches
        start, mark = Path(memory.path.guard, dict(memory.path.slots)), memory.graph.mark()
        pending, results = len(self.pending), []
        ends = [(len(accesses), len(touches))]
        for operand in operands:
            results.append(operand())
            ends.append((len(accesses), len(touches)))
        if any(touch[WRITES] for touch in touches[ends[0][1] :]) and self._clash(
            [touches[before[1] : after[1]] for before, after in pairwise(ends)]
        ):
            memory.doubt(ALWAYS, "one operand changes a variable that another uses, in no set order")
            return results
        if ends[-1][0] - ends[0][0] < 2 or all(accesses[ends[0][0] :]):
            return results
        counts = [after[0] - before[0] for before, after in pairwise(ends)]
        active = [index for index, count in enumerate(counts) if count]
        if len(active) < 2:
            return results
        if max(counts) > 1 or len(active) > _MAX_UNSEQUENCED or memory.dependencies:
            memory.doubt(ALWAYS, "the order of the shared accesses in one expression is unspecified")
            return results
        memory.graph.undo(mark)
        memory.shared.forget_after(mark[0])
        memory.path = start
        del touches[ends[0][1] :], self.pending[pending:]
        results = self._in_every_order(operands, active)
        del accesses[ends[-1][0] :]
        return results

    def _in_every_order(self, operands: Sequence[Operand], active: list[int]) -> list[Typed]:
        memory = self.memory
        results = {index: operand() for index, operand in enumerate(operands) if index not in active}
        rest, done = memory.path, Path(NEVER, {})
        orders = list(permutations(active))
        earlier = NEVER
        for order in orders:
            chosen = ALWAYS if order is orders[-1] else self.guards.truth(self.values.choice())
            memory.path, rest = self.flow.split(rest, chosen)
            for index in order:
                value, ctype = operands[index]()
                if index in results:
                    value = self.values.select(self.guards.node(earlier), results[index][0], value)
                results[index] = value, ctype
            earlier = self.guards.either(earlier, chosen)
            done = self.flow.join(done, memory.path)
        memory.path = done
        return [results[index] for index in range(len(operands))]
