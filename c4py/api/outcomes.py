"""``outcomes``: every final state that a model allows for a test, in C or in assembly."""

from typing import TYPE_CHECKING

import litmus.test
from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, placing
from c4py.api.parse import given_test, parse_any
from c4py.api.results import Outcomes, Test, Verdict
from harness.programs.program import program_at
from harness.programs.search import Search
from litmus import oracle
from litmus.cat import load_model
from litmus.logs import shown_states, state_object

if TYPE_CHECKING:
    from targets.code.assembly import AssemblyTest


def outcomes(
    test: Test | StrPath, *, model: StrPath = "c11", time: float = 60.0, cc: str | None = None
) -> Outcomes:
    """Every final state that ``model`` allows. After ``time`` seconds the verdict is unknown.

    A whole program is read for the target, the macros and the include folders of ``cc``.
    """
    cc = None if cc is None else arguments.words("cc", cc)
    with environment_failures():
        model, time, test = arguments.model("model", model), arguments.seconds(time), given_test(test)
        if program := program_at(test.file, test.text):
            from c4py.api.programs import program_outcomes  # slow to load

            return program_outcomes(program, cc, Search(model, time))
        with placing(test):
            parsed = parse_any(test.text, test.file)
            return outcomes_result(parsed, test.file, explore(parsed, model, time))


def explore(test: "litmus.test.Test | AssemblyTest", model: str, seconds: float) -> oracle.Outcomes:
    """The sets that a model may name depend on the test's language, so it is loaded for that."""
    if isinstance(test, litmus.test.Test):
        return oracle.outcomes(test, load_model(model), seconds)
    return test.program.outcomes(test.model_for(model), seconds)


def verdict_of(found: oracle.Outcomes) -> Verdict:
    return Verdict.UNKNOWN if found.unknown else Verdict.RACY if found.racy else Verdict.OK


def outcomes_result(test: "litmus.test.Test | AssemblyTest", file: str, found: oracle.Outcomes) -> Outcomes:
    variables = test.condition.shown_variables()
    return Outcomes(
        test=test.name,
        file=file,
        verdict=verdict_of(found),
        states=tuple(state_object(variables, state) for state in shown_states(test.condition, found.states)),
        racy=found.racy,
        flags=tuple(sorted(found.flags)),
        reason=str(found.unknown or ""),
    )
