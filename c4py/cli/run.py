"""``c4py run``: compile tests with one command, run them under stress, and hold them to a model."""

from pathlib import Path

import click

from c4py.api.batch import Judged, Observer
from c4py.api.run import run_result, source_seconds, stress_effort, stress_observer
from c4py.cli import options
from c4py.cli.batches import answer_files
from c4py.cli.output import Output
from c4py.cli.printout import Printout, json_fields
from c4py.cli.programs import run_printout
from c4py.cli.status import Status
from c4py.config import load_config
from harness.programs.program import WholeProgram
from harness.programs.search import Progress, Search
from litmus.cat import load_model
from litmus.condition import sorted_states
from litmus.logs import gap_lines, litmus_log, shown_counts, state_line


@click.command("run")
@options.tests
@options.compiler("The compiler and its flags. None is added.", required=True)
@click.option("--iterations", type=options.COUNT, help="End each test after this many iterations.")
@click.option("--time", "seconds", type=options.DURATION, help="End each test after this long.")
@options.machine
@options.model
@options.config
@click.option(
    "--seed", type=options.SEED, metavar="N", help="The seed of the harness's choices. By default random."
)
@options.as_json
def command(
    paths: tuple[Path, ...],
    cc: str,
    iterations: int | None,
    seconds: float | None,
    machine_name: str | None,
    model_name: str,
    config_path: Path | None,
    seed: int | None,
    as_json: bool,
) -> Status:
    """Compile tests with exactly CMD, run them under stress, and print their states as litmus7 does.

    A test ends at the first limit that is given. With neither, the limits are 1M iterations and 5s.

    TESTS are litmus tests, folders of them, or whole programs: .c, .cpp and .ll files with a main.
    """
    output, config = Output(as_json), load_config(config_path)
    load_model(model_name)
    if not (files := output.test_files(paths)):
        return Status.BAD_INPUT
    target, effort = config.target(cc, machine_name), stress_effort(iterations, seconds, seed)

    def observer() -> Observer:
        made = stress_observer(config, target, model_name, effort)
        machine = made.bench.machine
        if made.bench.target.runs and not machine.facts().parallel:
            output.note(f"c4py: {machine.name} runs one thread at a time, so a missing fence cannot show")
        return made

    def answer_program(program: WholeProgram, progress: Progress) -> Printout:
        from c4py.api.programs import run_program  # slow to load

        search = Search(model_name, source_seconds(effort), progress)
        return run_printout(run_program(program, target, effort, search))

    return answer_files(files, observer, _record if as_json else _log, answer_program, output)


def _record(judged: Judged) -> Printout:
    result = run_result(judged)
    return Printout(result.verdict, json_fields(result) | {"states": list(map(vars, result.states))}, "")


def _log(judged: Judged) -> Printout:
    """The verdict comes after litmus7's own lines, where its log tools pass over it."""
    test, seen = judged.test, judged.seen
    counts = shown_counts(test.condition, seen.histogram)
    log = litmus_log(test.name, test.condition, counts, seen.seconds) if seen.iterations else ""
    lines = [
        f"Verdict {test.name} {judged.verdict}" + (f": {judged.reason}" if judged.reason else ""),
        *(
            f"Forbidden {test.name} {seen.histogram[state]} {state_line(test.variables, state)}"
            for state in sorted_states(seen.forbidden)
        ),
        *(f"  {line}" for line in judged.message.splitlines()),
        *gap_lines(test.name, test.variables, seen.gaps),
    ]
    return Printout(judged.verdict, {}, log + "\n".join(lines) + "\n")
