"""Why a model allows or forbids a state, as a picture of an execution."""

from dataclasses import replace

from litmus.cat.terms import Model
from litmus.condition import Equals, Proposition, all_of, show
from litmus.explain.accesses import Accesses, struct_units
from litmus.explain.picture import Picture, picture_of
from litmus.explain.render import as_dot, as_text
from litmus.explain.search import Answer, Explanation, explain, witness_of
from litmus.explain.svg import as_svg
from litmus.oracle.c.program import CProgram
from litmus.oracle.c.shared import Shared
from litmus.oracle.graph import Graph
from litmus.test import Test

__all__ = [
    "Answer",
    "Explanation",
    "Picture",
    "as_dot",
    "as_svg",
    "as_text",
    "explain",
    "explain_test",
    "headline",
    "picture_of",
    "witness_of",
]


def headline(
    name: str, model: Model, variables: tuple[str, ...], wanted: Proposition, found: Explanation
) -> str:
    state = all_of(map(Equals, variables, found.witness.state)) if found.witness else wanted
    verb = {Answer.ALLOWED: "allows", Answer.FORBIDDEN: "forbids"}.get(found.answer, "may or may not allow")
    return f"{name}: {model.name} {verb} {show(state)}"


def explain_test(
    test: Test, source: str, model: Model, wanted: Proposition, seconds: float = 10.0
) -> tuple[Explanation, Picture]:
    """``source`` is the text that the test was parsed from, and ``wanted`` is over its variables."""
    program, literal = CProgram(test, model), CProgram(test, model, literal=True)

    def memory(graph: Graph) -> Shared:
        shared = program.memory_of(graph) or literal.memory_of(graph)
        assert shared
        return shared

    found = explain(program, model, wanted, seconds, literal, lambda graph: struct_units(memory(graph)))
    title = headline(test.name, model, test.variables, wanted, found)
    if not found.witness:
        return found, Picture(title, notes=(found.reason[:1].upper() + found.reason[1:] + ".",))
    lines = dict(enumerate(source.split("\n"), 1))

    def code(thread: int, line: int) -> str:
        return " ".join(lines.get(line, "").split())

    accesses = Accesses(found.witness, memory(found.witness.graph))
    picture = picture_of(title, found.witness, code, accessed=accesses.text, hidden=accesses.lifetime_checks)
    return found, replace(picture, notes=(*accesses.notes, *picture.notes))
