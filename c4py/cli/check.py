"""``c4py check``: compile tests, and hold all that their machine code may do to a model."""

from functools import partial
from pathlib import Path

import click

from c4py.api.batch import Judged
from c4py.api.check import check_result, code_observer
from c4py.cli import options
from c4py.cli.batches import answer_files
from c4py.cli.output import Output
from c4py.cli.printout import Printout, json_fields
from c4py.cli.programs import check_printout
from c4py.cli.status import Status
from c4py.config import load_config
from harness.observation import Verdict
from harness.programs.program import WholeProgram
from harness.programs.search import Progress, Search
from litmus.cat import load_model
from litmus.condition import sorted_states
from litmus.logs import gap_lines, state_line


@click.command("check")
@options.tests
@click.option(
    "--cc",
    "commands",
    required=True,
    multiple=True,
    metavar="CMD",
    help="The compiler and its flags. None is added. Several are mixed.",
)
@click.option(
    "--time",
    "seconds",
    type=options.DURATION,
    help="Give up on a test after this long (10s, or 60s for a whole program).",
)
@options.model
@options.config
@options.as_json
def command(
    paths: tuple[Path, ...],
    commands: tuple[str, ...],
    seconds: float | None,
    model_name: str,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Compile tests with exactly CMD, and explore every execution that the processor allows their code.

    Nothing is linked or run, so CMD need only write an object file. With several --cc, threads and single
    atomic operations are also taken from different compilers, in every way.

    TESTS are litmus tests, folders of them, or whole programs: .c, .cpp and .ll files with a main.
    """
    output, config = Output(as_json), load_config(config_path)
    load_model(model_name)
    if not (files := output.test_files(paths)):
        return Status.BAD_INPUT

    def answer_program(program: WholeProgram, progress: Progress) -> Printout:
        from c4py.api.programs import check_program  # slow to load

        return check_printout(check_program(program, config, commands, Search(model_name, seconds, progress)))

    observer = partial(code_observer, config, commands, model_name, seconds)
    return answer_files(files, observer, _answer, answer_program, output)


def _answer(judged: Judged) -> Printout:
    test, seen, result = judged.test, judged.seen, check_result(judged)
    fields = json_fields(result)
    if not judged.checked or len(judged.checked.build.compilers) == 1:
        del fields["mixes"]
    mismatch = seen.verdict is Verdict.ABI_MISMATCH
    reason = f"{seen.verdict}; no compiler shows it alone" if mismatch else result.reason
    lines = [
        f"Verdict {test.name} {result.verdict}" + (f": {reason}" if reason else ""),
        *(
            f"Forbidden {test.name} {state_line(test.variables, state)}"
            for state in sorted_states(seen.forbidden)
        ),
        *(f"  {line}" for line in seen.message.splitlines() if seen.message != reason),
        *(f"  {line}".rstrip() for line in ["", *result.execution.splitlines(), ""] if result.execution),
        *gap_lines(test.name, test.variables, seen.gaps),
    ]
    if result.holds is not None:
        lines.append(f"Condition {test.condition} is {'' if result.holds else 'NOT '}validated")
    return Printout(seen.verdict if mismatch else result.verdict, fields, "\n".join(lines))
