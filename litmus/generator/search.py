"""Find the executions of one shape that a model only just forbids (Lustig et al., ASPLOS 2017)."""

import random
from collections.abc import Iterator

from litmus.cat import Model
from litmus.generator.candidates import Candidates
from litmus.generator.circuit import Circuit, Verdict
from litmus.generator.evaluate import Axioms
from litmus.generator.execution import Execution, Shape, canonical, is_complete, reductions, shape_of, splits
from litmus.generator.solver import Solver

#: How many times a ``let rec`` is unrolled at first.
_FIRST_ROUNDS = 3
#: How many solutions a sample may look at for each that it keeps.
_PATIENCE = 6


def enumerate_shape(model: Model, shape: Shape, deadline: float | None = None) -> list[Execution]:
    """All of them, each once up to renaming."""
    search = _Search(Axioms(model), shape, deadline)
    while search.step([]):
        pass
    return sorted(search.found)


def sample_shape(
    model: Model, shape: Shape, seed: int, count: int, deadline: float | None = None
) -> list[Execution]:
    """At most ``count`` of them. Left alone, z3 finds near copies of its last answer, so each search starts
    from random guesses, and gives them up one at a time."""
    search = _Search(Axioms(model), shape, deadline)
    rng = random.Random(f"{seed} {shape}")
    for _ in range(_PATIENCE * count):
        guesses = search.candidates.guesses(rng)
        while not search.step(guesses):
            if not guesses:
                return search.found
            guesses.pop()
        if len(search.found) == count:
            break
    return search.found


class _Search:
    """z3 proposes a forbidden execution that needs each of its events. Evaluating the model on it then
    weakens it as far as it goes, and z3 is told to avoid whatever contains the result."""

    def __init__(self, axioms: Axioms, shape: Shape, deadline: float | None) -> None:
        self.found: list[Execution] = []
        self._axioms = axioms
        self._shape = shape
        self._deadline = deadline
        self._met: list[Execution] = []
        self._encode(_FIRST_ROUNDS)

    def _encode(self, rounds: int) -> None:
        circuit = Circuit()
        self._rounds = rounds
        self.candidates = candidates = Candidates(circuit, self._shape)
        whole, *parts = (
            Verdict(circuit, self._axioms, candidates.base(without), rounds)
            for without in (None, *range(sum(self._shape)))
        )
        self._solver = Solver(circuit, self._deadline)
        # Where too few rounds leave the circuit in doubt the candidate passes, so none is missed.
        self._solver.require([*candidates.rules, [-whole.allowed, -whole.settled]])
        self._solver.require([part.allowed, -part.settled] for part in parts)
        self._solver.require(clause for pattern in self._met for clause in candidates.excluding(pattern))

    def step(self, assumed: list[int]) -> bool:
        """Deals with one more candidate, if there is one."""
        solution = self._solver.solve(assumed)
        if solution is None:
            return False
        execution = self.candidates.execution(solution)
        if self._axioms.allow(execution):
            self._encode(2 * self._rounds)
            return True
        while weaker := next(self._forbidden(reductions(execution)), None):
            execution = weaker
        self._met.append(execution)
        self._solver.require(self.candidates.excluding(execution))
        whole = shape_of(execution) == self._shape and is_complete(execution)
        if whole and not any(self._forbidden(splits(execution))):
            self.found.append(canonical(execution))
        return True

    def _forbidden(self, executions: Iterator[Execution]) -> Iterator[Execution]:
        return (execution for execution in executions if not self._axioms.allow(execution))
