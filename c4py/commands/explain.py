"""``c4py explain``: why a model allows or forbids a state."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import click

from c4py.commands import options
from c4py.commands.output import Output
from c4py.logs import state_object
from c4py.status import Status
from litmus.cat import load_model
from litmus.condition import TRUE, Condition, Not, Quantifier, all_of
from litmus.errors import InputError
from litmus.explain import as_dot, as_svg, as_text, explain_test
from litmus.syntax import parse_test, read_test
from litmus.syntax.conditions import parse_condition

_FORMATS = {"text": as_text, "dot": as_dot, "svg": as_svg}


def _asked(condition: Condition, state: str | None) -> Condition:
    """The condition, with the state in question as what ``exists``."""
    proposition = condition.proposition
    if state is not None:
        proposition = parse_condition(f"exists ({_as_proposition(state)})", "", 1)[0].proposition
    elif condition.quantifier is Quantifier.FORALL:
        if proposition == TRUE:
            raise click.UsageError("The test has no condition, so name a state with --state.")
        proposition = Not(proposition)
    return Condition(Quantifier.EXISTS, proposition, condition.shown_variables(), condition.filter)


def _as_proposition(state: str) -> str:
    """Takes a state as JSON output or a log prints it."""
    if state.lstrip().startswith("{"):
        try:
            return " /\\ ".join(f"{name}={value}" for name, value in json.loads(state).items())
        except (ValueError, RecursionError) as error:
            raise InputError(f"not JSON: {error}") from None
    return re.sub(r"\s*[;,]\s*|(?<=\w)\s+(?=[\w\[])", r" /\\ ", state.strip().rstrip(";,"))


@click.command("explain")
@click.argument("path", metavar="TEST", type=options.PATH)
@click.option(
    "--state",
    metavar="STATE",
    help="All or part of a state: '0:r0=0; x=2', or as JSON. By default, what the condition looks for.",
)
@options.model
@click.option(
    "--format",
    "style",
    type=click.Choice(list(_FORMATS)),
    help="By default text, or what the ending of --out says.",
)
@click.option("--out", type=options.PATH, metavar="FILE", help="Write the drawing here.")
@click.option(
    "--time", "seconds", type=options.DURATION, default="60s", help="Give up after this long (60s)."
)
@options.as_json
def command(
    path: Path,
    state: str | None,
    model_name: str,
    style: str | None,
    out: Path | None,
    seconds: float,
    as_json: bool,
) -> Status:
    """Draw an execution that reaches a state, and if the model forbids it, the cycle that breaks an axiom."""
    model, test = load_model(model_name), read_test(path)
    try:
        # Reading it back checks the state against the test's variables and their types.
        source = replace(test, condition=_asked(test.condition, state)).text
        test = parse_test(source, str(path))
    except InputError as error:
        raise click.BadParameter(error.cause, param_hint="--state") from None
    wanted = all_of(filter(None, [test.condition.proposition, test.condition.filter]))
    found, picture = explain_test(test, source, model, wanted, seconds)
    drawing = _FORMATS.get(style or (out.suffix[1:].lower() if out else ""), as_text)(picture)
    output, witness = Output(as_json), found.witness
    if out:
        try:
            out.write_text(drawing, encoding="utf-8")
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
            raise InputError(error.strerror or str(error), str(out)) from None
    fields = {
        "test": test.name,
        "answer": found.answer.value,
        "state": state_object(test.variables, witness.state) if witness else None,
        "broken": [breach.axiom.name for breach in witness.breaches] if witness else [],
        "reason": found.reason or None,
        "threads": [asdict(column) for column in picture.columns],
        "edges": [asdict(arrow) for arrow in picture.arrows],
    }
    output.result(fields, picture.title if out else drawing.rstrip("\n"))
    return Status.CLEAN
