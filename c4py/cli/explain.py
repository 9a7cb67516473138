"""``c4py explain``: why a model allows or forbids a state."""

from dataclasses import asdict
from pathlib import Path

import click

from c4py.api.explain import BadState, NoState, explain_file
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.report.saving import prepare, save
from litmus.explain import Answer, as_dot, as_svg, as_text
from litmus.logs import state_object

_FORMATS = {"text": as_text, "dot": as_dot, "svg": as_svg}


@click.command("explain")
@click.argument("path", metavar="TEST|FINDING", type=options.PATH)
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
    ending = out.suffix[1:].lower() if out else ""
    if not style and ending not in ("", "txt", *_FORMATS):
        raise click.UsageError("--out must end in .txt, .dot or .svg, or come with --format.")
    if path.is_dir():
        from c4py.finding.folder import (  # it brings in the compilers, which a file does not need
            TEST,
            folder_of,
        )

        path = folder_of(path) / TEST
    if out:
        prepare(out)
    try:
        name, variables, found, picture = explain_file(path, state, model_name, seconds)
    except BadState as error:
        raise click.BadParameter(error.cause, param_hint="--state") from None
    except NoState:
        raise click.UsageError("The test has no condition, so name a state with --state.") from None
    drawing = _FORMATS.get(style or ending, as_text)(picture)
    output, witness = Output(as_json), found.witness
    if out:
        save(out, drawing)
    fields = {
        "test": name,
        "answer": found.answer.value,
        "state": state_object(variables, witness.state) if witness else None,
        "broken": [breach.axiom.name for breach in witness.breaches] if witness else [],
        "reason": found.reason or None,
        "threads": [asdict(column) for column in picture.columns],
        "edges": [asdict(arrow) for arrow in picture.arrows],
    }
    output.result(fields, picture.title if out else drawing.rstrip("\n"))
    return output.status(judged=found.answer is not Answer.UNKNOWN)
