"""The oracle: every final state that a model allows for a test."""

from dataclasses import replace

from litmus.cat.terms import Model
from litmus.errors import InputError, OverLimit
from litmus.oracle.c.program import CProgram
from litmus.oracle.solve import Outcomes, solve
from litmus.test import Test
from litmus.unknown import Cause, TooLarge, Unknown

__all__ = ["Outcomes", "outcomes"]


def outcomes(test: Test, model: Model, seconds: float = 10.0) -> Outcomes:
    """After ``seconds`` of CPU time the answer is unknown. C that is not supported is an ``InputError``."""
    try:
        program = CProgram(test, model)
        found = solve(program, model, seconds)
    except TooLarge as limit:
        raise OverLimit(str(limit), test.file or None) from None
    except RecursionError:
        raise InputError("the test's branches are nested past the limit", test.file or None) from None
    if not found.unknown and not found.states:
        return replace(found, unknown=Unknown(Cause.ENDLESS, "no execution of the test ends"))
    if not found.unknown and (variable := program.stray(found.states)):
        return replace(
            found, unknown=Unknown(Cause.UNDEFINED, f"{variable} may end as a pointer to no location")
        )
    return found
