"""The oracle: every final state that a model allows for a test."""

from litmus.cat.terms import Model
from litmus.errors import InputError
from litmus.oracle.c.program import CProgram
from litmus.oracle.guards import TooLarge
from litmus.oracle.solve import Outcomes, solve
from litmus.test import Test

__all__ = ["Outcomes", "outcomes"]


def outcomes(test: Test, model: Model, seconds: float = 10.0) -> Outcomes:
    """After ``seconds`` of CPU time the answer is unknown. C that is not supported is an ``InputError``."""
    try:
        return solve(CProgram(test, model), model, seconds)
    except TooLarge as limit:
        raise InputError(str(limit), test.file or None) from None
    except RecursionError:
        raise InputError("the test's branches are nested past the limit", test.file or None) from None
