"""Find all the executions of one shape that a model only just forbids (Lustig et al., ASPLOS 2017)."""

from litmus.cat import Model
from litmus.generator.candidates import Candidates
from litmus.generator.circuit import Circuit, Verdict
from litmus.generator.evaluate import Axioms
from litmus.generator.execution import Execution, Shape, canonical, shape_of
from litmus.generator.minimal import is_test, weakest
from litmus.generator.solver import Solver

#: How many times a ``let rec`` is unrolled at first.
_FIRST_ROUNDS = 3


def enumerate_shape(model: Model, shape: Shape, deadline: float | None = None) -> list[Execution]:
    """Each comes once up to renaming.

    z3 proposes a forbidden execution. It is weakened as far as it goes, and z3 is told to avoid whatever
    contains the result. That is quicker than a copy of the model in the formula for each weakening.
    """
    axioms = Axioms(model)
    met: list[Execution] = []
    rounds = _FIRST_ROUNDS
    while not _exhaust(axioms, shape, rounds, met, deadline):
        rounds *= 2
    return sorted(canonical(each) for each in met if shape_of(each) == shape and is_test(axioms, each))


def _exhaust(axioms: Axioms, shape: Shape, rounds: int, met: list[Execution], deadline: float | None) -> bool:
    """Adds to ``met``. False if a ``let rec`` turns out to need more rounds."""
    circuit = Circuit()
    candidates = Candidates(circuit, shape)
    verdict = Verdict(circuit, axioms, candidates.base(), rounds)
    solver = Solver(circuit, deadline)
    # Where too few rounds leave the circuit in doubt the candidate passes, so none is missed.
    solver.require([*candidates.rules(), *candidates.symmetry(), [-verdict.allowed, -verdict.settled]])
    solver.require(clause for pattern in met for clause in candidates.excluding(pattern))
    while (solution := solver.solve()) is not None:
        execution = candidates.execution(solution)
        if axioms.allow(execution):
            return False
        met.append(weakest(axioms, execution))
        solver.require(candidates.excluding(met[-1]))
    return True
