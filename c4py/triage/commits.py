"""Build commits of a compiler, and try a failure with each."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from c4py.triage.bisection import IN_COMPILING, Result, Suspect
from harness.observation import Verdict
from isolate.commits.changes import read_commit
from isolate.commits.commit import Commit, short
from isolate.commits.git import open_checkout
from isolate.commits.search import Narrowed, fork_points, narrow
from isolate.commits.workspace import Workspace, open_workspace
from isolate.failure import Kind
from isolate.judging.programs import UndefinedProgram
from isolate.passes.blame import BisectState
from litmus.cache import save_json
from litmus.errors import EnvironmentFailure, InputError
from litmus.records import convert, parse_json
from targets.compilers.command import anchor_arguments
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL
from targets.compilers.diagnosis import Status
from targets.memo import digest

#: What differs between commits in the title of one crash: its line, its frames and its pass's number.
_UNSTABLE = re.compile(r",? at \S+| in [\w:~]+(?: < [\w:~]+)?(?= during |$)|\d+")
_UNBUILT = "build-failed"


@dataclass(frozen=True)
class History:
    """A range of a compiler's commits, and how to make a compiler of one."""

    checkout: Path
    good: str
    bad: str
    build: str  # a shell command, run at the root of a work tree
    cc: str  # its relative paths start there too
    folder: Path | None = None  # for that work tree, which is then kept
    on_build: Callable[[str], None] = lambda note: None


@dataclass(frozen=True)
class Subject:
    """The failure to try. Both functions take a commit's compiler command."""

    key: str
    #: It is also told whether the bad commit fails in compiling, so that nothing need be run.
    suspect_for: Callable[[str, bool], Suspect]
    #: Raises if a run that fails or passes may do so by chance, which would turn the search the wrong way.
    require_sure: Callable[[str], None]


@dataclass(frozen=True)
class TriedCommit:
    id: str
    subject: str
    result: Result


@dataclass(frozen=True)
class Found:
    narrowed: Narrowed
    commit: Commit | None  # none if skipped commits leave several candidates


@dataclass(frozen=True)
class _Progress:
    key: str  # of all that a result depends on, but for the commit
    results: dict[str, Result] = field(default_factory=dict)


def bisect_commits(
    history: History, subject: Subject, on_tried: Callable[[TriedCommit], None]
) -> Found | None:
    """None if the bad commit is good. A search for the same ``subject`` that was stopped goes on."""
    checkout = open_checkout(history.checkout)
    bad = checkout.commit_id(history.bad)
    good = fork_points(checkout, release := checkout.commit_id(history.good), bad)
    _words(history.cc)
    with open_workspace(checkout, history.folder) as space:
        space.make_tree(bad)
        trials = _Trials(space, history, subject, on_tried)
        found = None
        if trials.end(bad, "the bad commit") is BisectState.BAD:
            for id in good:
                role = "the good commit" if id == release else f"the commit where {history.good} branched off"
                if trials.end(id, role) is BisectState.BAD:
                    trials.forget()
                    hint = "name an older one, and see that --cc is the compiler that --build makes"
                    raise InputError(f"{role}, {short(id)}, shows the failure too; {hint}")
            narrowed = narrow(space.git, good, bad, lambda id: trials.result(id).answer)
            first, *others = narrowed.candidates
            found = Found(narrowed, None if others else read_commit(checkout, first))
        trials.forget()
        if not history.folder and found and found.commit:
            space.remove_tree()
        return found


class _Trials:
    """The first commit that is bad defines the failure. One that fails in another way is unknown."""

    def __init__(
        self, space: Workspace, history: History, subject: Subject, on_tried: Callable[[TriedCommit], None]
    ) -> None:
        self._space, self._history, self._subject, self._on_tried = space, history, subject, on_tried
        self._file = space.folder / "progress.json"
        self._progress = _Progress(digest(subject.key, history.build, history.cc))
        self._failure: Result | None = None
        with suppress(OSError, InputError):
            saved = convert(_Progress, parse_json(self._file.read_bytes()), "progress")
            self._progress = saved if saved.key == self._progress.key else self._progress

    def result(self, id: str) -> Result:
        results = self._progress.results
        result = results[id] = results.get(id) or self._try(id)
        save_json(self._file, asdict(self._progress))
        if result.answer is BisectState.BAD:
            self._failure = self._failure or result
            if _symptom(result) != _symptom(self._failure):
                reason = ": ".join(filter(None, ["it fails in another way", result.title]))
                result = Result(BisectState.UNKNOWN, result.verdict, reason)
        self._on_tried(TriedCommit(id, self._space.checkout.subject(id), result))
        return result

    def end(self, id: str, role: str) -> BisectState:
        """An end of the range cannot be skipped."""
        if (result := self.result(id)).answer is BisectState.UNKNOWN:
            self.forget()
            raise EnvironmentFailure(
                f"{role}, {short(id)}, cannot be judged: {result.reason or result.verdict}"
            )
        return result.answer

    def forget(self) -> None:
        """Results outlive only a search that is stopped: the user may then mend a build script."""
        self._file.unlink(missing_ok=True)

    def _try(self, id: str) -> Result:
        if log := self._space.build(id, self._history.build, self._history.on_build):
            return Result(BisectState.UNKNOWN, _UNBUILT, f"it does not build; see {log}")
        try:
            crashes = bool(self._failure and self._failure.verdict in IN_COMPILING)
            suspect = self._subject.suspect_for(cc := self._command(id), crashes)
            result = suspect.result()
            if not self._failure and result.verdict in (Verdict.OK, Kind.WRONG_CODE):
                self._subject.require_sure(cc)
            if result.answer is BisectState.BAD and self._failure and not _compiles_at_all(suspect):
                return Result(BisectState.UNKNOWN, result.verdict, "it cannot compile a trivial program")
        except UndefinedProgram:
            raise
        except (EnvironmentFailure, InputError) as error:
            return Result(BisectState.UNKNOWN, "unknown", str(error))
        return result

    def _command(self, id: str) -> str:
        """It names the commit, so that nothing that is remembered of one build is taken for another's."""
        words = anchor_arguments(
            ["env", f"C4PY_COMMIT={id}", *_words(self._history.cc)], str(self._space.tree)
        )
        program = words[2]
        if "/" in program and "=" not in program and not program.startswith("~"):
            program = str(
                self._space.tree / program
            )  # even if it is missing: the user's own must not stand in
        return shlex.join([*words[:2], program, *words[3:]])


def _words(cc: str) -> list[str]:
    with suppress(ValueError):
        if words := shlex.split(cc):
            return words
    raise InputError(f"cannot read the compiler command {cc!r}")


def _compiles_at_all(suspect: Suspect) -> bool:
    compiler = suspect.compiler
    return attempt(compiler, "" if compiler.takes_ir else TRIVIAL, PROBE_SECONDS).status is Status.OK


def _symptom(result: Result) -> tuple[str, str]:
    return result.verdict, _UNSTABLE.sub("", result.title)
