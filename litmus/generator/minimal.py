"""What it is for a model to only just forbid an execution."""

from itertools import filterfalse

from litmus.generator.evaluate import Axioms
from litmus.generator.execution import Execution, is_complete, reductions, splits


def weakest(axioms: Axioms, forbidden: Execution) -> Execution:
    """What is left when no reduction keeps it forbidden."""
    while weaker := next(filterfalse(axioms.allow, reductions(forbidden)), None):
        forbidden = weaker
    return forbidden


def is_test(axioms: Axioms, reduced: Execution) -> bool:
    """Whether a result of ``weakest`` is one that a program has, and needs each update to be indivisible."""
    return is_complete(reduced) and all(map(axioms.allow, splits(reduced)))
