"""``bisect``: name the first bad compiler of a list and its optimisation, or the first bad commit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, keywords_for_flags
from c4py.api.settings import fresh_config
from c4py.api.triage_results import Bisection, Tried
from c4py.config import Config
from c4py.triage.bisection import FindingSuspect, Suspect, file_suspects, first_bad
from c4py.triage.commits import History, Subject, TriedCommit, bisect_commits
from c4py.triage.kept_commit import keep_commit
from c4py.triage.retrial import effort_to_see
from c4py.triage.stored import edit_warning, open_finding
from c4py.triage.user_files import doubt_a_run_of_threads, source_file_at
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
    checkout: StrPath | None = None,
    good_commit: str | None = None,
    bad_commit: str | None = None,
    build: str | None = None,
    work_dir: StrPath | None = None,
) -> Bisection:
    """Find the first of the compilers, oldest first, that fails on a finding or a file, and blame a pass.

    With a ``checkout``, find the first bad commit: ``build`` makes ``cc`` of each, in a second work tree.
    """
    path = arguments.path("path", path, "a finding, or the path of its folder or of a source file")
    commands = [arguments.words("cc", each) for each in arguments.several("cc", cc)]
    good = arguments.optional(arguments.words, "good", good)
    time = None if time is None else arguments.seconds(time)
    checkout = arguments.optional(arguments.path, "checkout", checkout)
    work_dir = arguments.optional(arguments.path, "work_dir", work_dir)
    good_commit = arguments.optional(arguments.revision, "good_commit", good_commit)
    bad_commit = arguments.optional(arguments.revision, "bad_commit", bad_commit)
    build = None if build is None else arguments.words("build", build, "make -C build")
    with environment_failures(), keywords_for_flags():
        history = history_of(commands, checkout, good_commit, bad_commit, build, work_dir)
        return bisect_path(path, history or commands, good, time, fresh_config(config), lambda tried: None)


def history_of(
    commands: Sequence[str],
    checkout: Path | None,
    good: str | None,
    bad: str | None,
    build: str | None,
    folder: Path | None,
) -> History | None:
    """None if no search of commits is asked for."""
    if checkout and good and build and len(commands) == 1:
        return History(checkout, good, bad or "HEAD", build, commands[0], folder)
    if any(each is not None for each in (checkout, good, bad, build, folder)):
        raise InputError("a search of commits needs --checkout, --good-commit, --build and one --cc")
    return None


def bisect_path(
    path: Path,
    among: Sequence[str] | History,
    good: str | None,
    seconds: float | None,
    config: Config,
    on_tried: Callable[[Tried], None],
) -> Bisection:
    with _opened(path, good, seconds, config) as given:
        if isinstance(among, History):
            return _bisect_history(among, given, path, on_tried)
        suspects = given.suspects(among or [None], False)
        names = among or [given.cc or suspects[0].compiler.text]
        found = _bisect(names, suspects, given.compile_seconds, on_tried, given.notes)
        if not found.first_bad:
            doubt_a_run_of_threads(path, names[-1], given.compile_seconds)
        return found


@dataclass(frozen=True)
class _Given:
    """A finding or a source file."""

    #: For commands, of which None stands for its own, and whether the failure is known to be in compiling.
    suspects: Callable[[Sequence[str | None], bool], Sequence[Suspect]]
    cc: str | None
    compile_seconds: float
    key: str  # all that a verdict depends on, but for the compiler
    notes: list[str]


@contextmanager
def _opened(path: Path, good: str | None, seconds: float | None, config: Config) -> Iterator[_Given]:
    if source := source_file_at(path):
        file, limit = open_source_file(source), config.limits.compile_seconds
        key = repr((file, good, limit))
        try:
            yield _Given(
                lambda ccs, crashes: file_suspects(file, ccs, good, limit, crashes), None, limit, key, []
            )
        except UndefinedProgram as error:
            raise InputError(error.cause, str(source)) from None
        return
    finding = open_finding(path)
    if good:
        raise InputError("--good is for a source file; a finding is judged by its model", str(path))
    effort = effort_to_see(finding, *((seconds, seconds) if seconds else _SECONDS))
    yield _Given(
        lambda commands, _: [FindingSuspect(finding, cc or finding.cc, effort) for cc in commands],
        finding.cc,
        finding.target.compile_seconds,
        repr((finding.case.test.text, finding.commands, finding.model, effort)),
        list(filter(None, [edit_warning(finding, path)])),
    )


def _bisect_history(
    history: History, given: _Given, path: Path, on_tried: Callable[[Tried], None]
) -> Bisection:
    tried, notes = list[Tried](), given.notes

    def record(each: TriedCommit) -> None:
        tried.append(
            Tried(
                cc=history.cc,
                command=history.cc,
                verdict=str(each.result.verdict),
                result=each.result.answer.value,
                reason=each.result.reason,
                commit=each.id,
                subject=each.subject,
            )
        )
        on_tried(tried[-1])

    def require_sure(cc: str) -> None:
        doubt_a_run_of_threads(path, cc, given.compile_seconds)

    subject = Subject(given.key, lambda cc, crashes: given.suspects([cc], crashes)[0], require_sure)
    found = bisect_commits(history, subject, record)
    if not found:
        return Bisection(tried=tuple(tried), notes=tuple(notes))
    commit, candidates = found.commit, found.narrowed.candidates
    if commit:
        try:
            keep_commit(commit, path)
        except OSError as error:
            notes.append(f"the commit is not kept in {path}: {error.strerror}")
    return Bisection(
        tried=tuple(tried),
        first_bad=candidates[0],
        last_good=found.narrowed.last_good,
        reason="" if commit else f"commits that were skipped leave {len(candidates)} that may be the first",
        notes=tuple(notes),
        commit=commit.id if commit else None,
        subject=commit.subject if commit else "",
        changes=tuple(map(str, commit.changes if commit else ())),
        candidates=candidates,
    )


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
