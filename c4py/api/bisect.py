"""``bisect``: name the first bad compiler of a list, and the first bad optimisation."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, keywords_for_flags
from c4py.api.settings import fresh_config
from c4py.api.triage_results import Bisection, Tried
from c4py.config import Config
from c4py.triage.bisection import FindingSuspect, Suspect, file_suspects, first_bad
from c4py.triage.retrial import effort_to_see
from c4py.triage.stored import edit_warning, open_finding
from c4py.triage.user_files import source_file_at
from isolate.inputs.source_files import open_source_file
from isolate.judging.programs import UndefinedProgram
from isolate.passes.blame import BisectState, guilty_optimisation
from litmus.errors import EnvironmentFailure, InputError

#: The least and the most time for a compiler to show a failure that comes by chance.
_SECONDS = (0.5, 30.0)


def bisect(
    path: StrPath,
    *,
    cc: str | Iterable[str] = (),
    good: str | None = None,
    time: float | None = None,
    config: StrPath | None = None,
) -> Bisection:
    """Find the first of the compilers, oldest first, that fails on a finding or a file, and blame a pass."""
    path = arguments.path("path", path, "a finding, or the path of its folder or of a source file")
    commands = [arguments.words("cc", each) for each in arguments.several("cc", cc)]
    good = arguments.optional(arguments.words, "good", good)
    time = None if time is None else arguments.seconds(time)
    with environment_failures(), keywords_for_flags():
        return bisect_path(path, commands, good, time, fresh_config(config), lambda tried: None)


def bisect_path(
    path: Path,
    commands: Sequence[str],
    good: str | None,
    seconds: float | None,
    config: Config,
    on_tried: Callable[[Tried], None],
) -> Bisection:
    if source := source_file_at(path):
        limit = config.limits.compile_seconds
        suspects = file_suspects(open_source_file(source), commands or [None], good, limit)
        try:
            return _bisect(commands or [suspects[0].compiler.text], suspects, limit, on_tried, [])
        except UndefinedProgram as error:
            raise InputError(error.cause, str(source)) from None
    finding = open_finding(path)
    if good:
        raise InputError("--good is for a source file; a finding is judged by its model", str(path))
    names = commands or [finding.cc]
    effort = effort_to_see(finding, *((seconds, seconds) if seconds else _SECONDS))
    suspects = [FindingSuspect(finding, cc, effort) for cc in names]
    notes = list(filter(None, [edit_warning(finding, path)]))
    return _bisect(names, suspects, finding.target.compile_seconds, on_tried, notes)


def _bisect(
    names: Sequence[str],
    suspects: Sequence[Suspect],
    seconds: float,
    on_tried: Callable[[Tried], None],
    notes: list[str],
) -> Bisection:
    tried: dict[int, Tried] = {}

    def ask(at: int) -> BisectState:
        result, command = suspects[at].result(), suspects[at].compiler.text
        tried[at] = Tried(
            cc=names[at],
            command=command,
            verdict=str(result.verdict),
            result=result.answer.value,
            reason=result.reason,
        )
        on_tried(tried[at])
        return result.answer

    bad = first_bad(len(names), ask)
    if bad is None:
        if unknown := [each.cc for each in tried.values() if each.result == BisectState.UNKNOWN]:
            raise EnvironmentFailure(f"no compiler showed the failure, but {unknown[0]} could not be judged")
        return Bisection(tried=tuple(tried.values()), notes=tuple(notes))
    suspect = suspects[bad]

    def ask_with(flags: Sequence[str]) -> BisectState:
        try:
            return suspect.answer_with(flags)
        except (EnvironmentFailure, InputError) as error:  # refused flags say nothing of the test
            notes.append(str(error))
            return BisectState.UNKNOWN

    good = [at for at, each in tried.items() if at < bad and each.result == BisectState.GOOD]
    blame = guilty_optimisation(suspect.compiler, suspect.source, seconds, ask_with)
    return Bisection(
        tried=tuple(tried.values()),
        first_bad=names[bad],
        last_good=names[max(good)] if good else None,
        optimisation=blame.name,
        reason=blame.reason,
        passing_flags=blame.passing,
        failing_flags=blame.failing,
        notes=tuple(notes),
    )
