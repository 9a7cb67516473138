"""``c4py outcomes``: every final state that a model allows."""

import time
from pathlib import Path

import click

from c4py.commands import options
from c4py.commands.output import Output
from c4py.logs import herd_log, shown_states, state_object
from c4py.status import Status
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.oracle import outcomes
from litmus.syntax import read_test


@click.command("outcomes")
@options.tests
@options.model
@click.option(
    "--time", "seconds", type=options.DURATION, default="60s", help="Give up on a test after this long (60s)."
)
@options.as_json
def command(paths: tuple[Path, ...], model_name: str, seconds: float, as_json: bool) -> Status:
    """List every final state that a model allows, in herd7's log format."""
    output = Output(as_json)
    model = load_model(model_name)
    for path in output.test_files(paths):
        started = time.perf_counter()
        try:
            test = read_test(path)
            found = outcomes(test, model, seconds)
        except InputError as error:
            output.bad_file(path, error)
            continue
        states = shown_states(test.condition, found.states)
        if as_json:
            variables = test.condition.shown_variables()
            output.record(
                {
                    "test": test.name,
                    "file": str(path),
                    "states": [state_object(variables, state) for state in states],
                    "racy": found.racy,
                    "flags": sorted(found.flags),
                    **({"verdict": "unknown", "reason": found.unknown} if found.unknown else {}),
                }
            )
        else:
            took = time.perf_counter() - started
            output.line(
                herd_log(
                    test.name,
                    test.condition,
                    states,
                    took,
                    racy=found.racy,
                    unknown=found.unknown,
                    flags=found.flags,
                )
            )
    return output.status()
