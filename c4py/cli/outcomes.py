"""``c4py outcomes``: every final state that a model allows."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from c4py.api.outcomes import explore, outcomes_result, verdict_of
from c4py.api.parse import parse_any
from c4py.api.results import Verdict
from c4py.cli import options
from c4py.cli.heartbeat import heartbeat
from c4py.cli.output import Output
from c4py.cli.printout import Printout, json_fields
from c4py.cli.programs import outcomes_printout, program_answer
from c4py.cli.status import Status
from c4py.quantities import plural
from harness.programs.program import WholeProgram, suffix_of
from harness.programs.search import Progress, Search
from litmus.cat import built_in_models, load_model
from litmus.errors import InputError
from litmus.files import read_text
from litmus.logs import herd_log, shown_states
from litmus.test import Test

if TYPE_CHECKING:
    from targets.code.assembly import AssemblyTest

_READ_AHEAD = 20_000  # characters
_NOT_OK = (Verdict.RACY, Verdict.ASSERTION_FAILS, Verdict.UNKNOWN)


@click.command("outcomes")
@options.tests
@options.model
@click.option(
    "--time", "seconds", type=options.DURATION, default="60s", help="Give up on a test after this long (60s)."
)
@options.compiler("For a whole program: the command that gives its target, -I and -D. By default Clang.")
@options.as_json
def command(
    paths: tuple[Path, ...], model_name: str, seconds: float, cc: str | None, as_json: bool
) -> Status:
    """List every final state that a model allows, in herd7's log format.

    TESTS are litmus tests, folders of them, or whole programs: .c, .cpp and .ll files with a main.
    """
    output = Output(as_json)
    if model_name not in built_in_models() and not Path(model_name).is_file():
        load_model(model_name)  # says which models there are
    verdicts: Counter[str] = Counter()
    for path, test in _read_ahead(output.test_files(paths)):
        if test is None:
            answer = _program(path, cc, model_name, seconds)
        else:
            answer = test if isinstance(test, InputError) else _test(path, test, model_name, seconds, as_json)
        if isinstance(answer, InputError):
            output.bad_file(path, answer)
        else:
            verdicts[answer.verdict] += 1
            output.caution(answer.cautions)
            output.result(answer.fields, answer.text)
    counts = {each.value: verdicts[each] for each in _NOT_OK} | {"unread": output.bad_files}
    if any(counts.values()) and verdicts:
        listed = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        output.note(f"{plural(verdicts.total() + output.bad_files, 'test')}: {listed}")
    return output.status(
        Verdict.ASSERTION_FAILS in verdicts, judged=verdicts.total() > verdicts[Verdict.UNKNOWN]
    )


def _read_ahead(paths: Iterable[Path]) -> Iterator[tuple[Path, "Test | AssemblyTest | InputError | None"]]:
    """None stands for a whole program. To read several tests in a row is a sixth quicker than to take turns
    with the oracle, since the processor's caches cannot hold the code of both."""
    ready: list[tuple[Path, Test | AssemblyTest | InputError | None]] = []
    size = 0
    for path in paths:
        try:
            text = None if suffix_of(path) else read_text(path)
            size += len(text or "")
            ready.append((path, None if text is None else parse_any(text, str(path))))
        except InputError as error:
            ready.append((path, error))
        if size > _READ_AHEAD:
            yield from ready
            ready, size = [], 0
    yield from ready


def _test(
    path: Path, test: "Test | AssemblyTest", model_name: str, seconds: float, as_json: bool
) -> Printout | InputError:
    started = time.perf_counter()
    try:
        found = explore(test, model_name, seconds)
    except InputError as error:
        if error.file == model_name:
            raise
        return error
    cautions = tuple(test.cautions) if isinstance(test, Test) else ()
    if as_json:
        fields = json_fields(outcomes_result(test, str(path), found))
        if not found.unknown:
            del fields["verdict"]
        return Printout(verdict_of(found), fields, "", cautions)
    log = herd_log(
        test.name,
        test.condition,
        shown_states(test.condition, found.states),
        time.perf_counter() - started,
        racy=found.racy,
        unknown=found.unknown,
        flags=found.flags,
    )
    return Printout(verdict_of(found), {}, log, cautions)


def _program(path: Path, cc: str | None, model_name: str, seconds: float) -> Printout | InputError:
    from c4py.api.programs import program_outcomes  # slow to load

    def answer(program: WholeProgram, progress: Progress) -> Printout:
        return outcomes_printout(program_outcomes(program, cc, Search(model_name, seconds, progress)))

    progress = Progress()
    with heartbeat(lambda: progress.text or f"reading {path}"):
        return program_answer(path, answer, progress)
