"""Find the execution that shows why a model allows or forbids a state."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.programs.program import suffix_of
from litmus.cat import load_model
from litmus.condition import TRUE, Condition, Not, Proposition, Quantifier, all_of, split_register
from litmus.errors import InputError
from litmus.explain import Explanation, Picture, explain_test, headline
from litmus.files import read_text
from litmus.layout import split_path
from litmus.printer import print_condition
from litmus.syntax import parse_test
from litmus.syntax.conditions import parse_condition
from litmus.syntax.frame import language_of, without_condition
from litmus.syntax.registers import is_register


class BadState(InputError):
    """The fault is in the state that was asked about, and not in the test."""


class NoState(Exception):
    """No state was asked about, and the test has no condition."""


class Explained(NamedTuple):
    name: str
    variables: tuple[str, ...]
    found: Explanation
    picture: Picture


def explain_file(path: Path, state: str | None, model_name: str, seconds: float) -> Explained:
    """With no ``state``, the one that the test's condition looks for."""
    if suffix_of(path):
        raise InputError(
            "for a whole program, `c4py outcomes` and `c4py check` show the execution", str(path)
        )
    text, file = read_text(path), str(path)
    explain = _explain_c if language_of(text, file) == "C" else _explain_assembly
    return explain(text, file, state, model_name, seconds)


def _explain_c(text: str, file: str, state: str | None, model_name: str, seconds: float) -> Explained:
    model, given = load_model(model_name), parse_test(text, file)
    with _blaming_the_state():
        test = parse_test(_asking(text, given.condition, state), file)
        for thread, name in map(split_register, test.variables):
            # The reader would declare a misspelt register, which then is always 0.
            if thread is not None and not is_register(given.threads[thread], split_path(name)[0]):
                raise InputError(f"P{thread} has no register {name}")
    wanted = _wanted(test.condition)
    # As c4py prints it, a test has a statement on each line, which draws best.
    with suppress(InputError):
        found, picture = explain_test(parse_test(test.text), test.text, model, wanted, seconds)
        if not re.search(r"\bline \d", found.reason):
            return Explained(test.name, test.variables, found, picture)
    # A message must give the line of the user's own file.
    found, picture = explain_test(test, text, model, wanted, seconds)
    return Explained(test.name, test.variables, found, picture)


def _explain_assembly(text: str, file: str, state: str | None, model_name: str, seconds: float) -> Explained:
    from targets.code.assembly import parse_assembly

    given = parse_assembly(text, file)
    with _blaming_the_state():
        test = parse_assembly(_asking(text, given.condition, state), file)
    model, wanted, variables = test.model_for(model_name), _wanted(test.condition), test.program.variables
    found, picture = test.program.picture("", wanted, model, seconds)
    title = headline(test.name, model, variables, wanted, found)
    return Explained(test.name, variables, found, replace(picture, title=title))


@contextmanager
def _blaming_the_state() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BadState(error.cause) from None


def _wanted(condition: Condition) -> Proposition:
    return all_of(filter(None, [condition.proposition, condition.filter]))


def _asking(text: str, condition: Condition, state: str | None) -> str:
    """The test, with the state in question as what ``exists``. Reading that checks the state's variables."""
    proposition = condition.proposition
    if state is not None:
        if not state.strip("{} \t;,"):
            raise InputError("it names no variable")
        proposition = parse_condition(f"exists ({_as_proposition(state)})", "", 1)[0].proposition
    elif condition.quantifier is Quantifier.FORALL:
        if proposition == TRUE:
            raise NoState
        proposition = Not(proposition)
    asked = Condition(Quantifier.EXISTS, proposition, condition.shown_variables(), condition.filter)
    return f"{without_condition(text)}\n{print_condition(asked)}\n"


def _as_proposition(state: str) -> str:
    """Takes a state as JSON output or a log prints it."""
    if state.lstrip().startswith("{"):
        try:
            return " /\\ ".join(f"{name}={value}" for name, value in json.loads(state).items())
        except (ValueError, RecursionError) as error:
            raise InputError(f"not JSON: {error}") from None
    return re.sub(r"\s*[;,]\s*|(?<=\w)\s+(?=[\w\[])", r" /\\ ", state.strip().rstrip(";,"))
