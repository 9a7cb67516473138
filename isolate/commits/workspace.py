"""A second work tree of the user's repository, in which commits are built. Theirs is left alone."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from isolate.commits.commit import short
from isolate.commits.git import Git, environment
from litmus.cache import cache_dir
from litmus.errors import EnvironmentFailure, InputError
from targets.machines.process import start, stop
from targets.memo import digest

_LOCK = "c4py-bisect.lock"
_GRACE_SECONDS = 5.0


class Workspace:
    """What a build leaves stays from one commit to the next, so that builds are incremental."""

    def __init__(self, checkout: Git, folder: Path) -> None:
        self.checkout, self.folder, self.tree = checkout, folder, folder / "tree"
        self.git = Git(self.tree)

    def build(self, id: str, command: str, on_build: Callable[[str], None]) -> Path | None:
        """The log of the build, if it failed."""
        self.git("checkout", "--quiet", "--force", "--detach", id)
        log = self.folder / f"build-{short(id)}.log"
        on_build(f"Building {short(id)}; the log is {log}")
        with log.open("wb") as stream:
            argv = ["sh", "-c", 'exec sh -c "$1" </dev/null 2>&1', "sh", command]
            child = start(argv, self.tree, environment(), stream.fileno())
        try:
            child.wait()
        finally:
            # Make and Ninja delete half-written files on this signal, which the next build would trust.
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGTERM)
                child.wait(_GRACE_SECONDS)
            stop(child)
        if child.returncode:
            return log
        log.unlink()
        return None

    def make_tree(self, id: str) -> None:
        """The tree of an earlier search is taken over, with its build."""
        if (self.tree / ".git").is_file() and self.git.attempt("rev-parse", "HEAD").ok:
            # A checkout that was killed leaves this behind.
            Path(self.tree, self.git("rev-parse", "--git-path", "index.lock")).unlink(missing_ok=True)
        else:
            self.remove_tree()
            self.checkout("worktree", "add", "--force", "--detach", "--no-checkout", str(self.tree), id)

    def remove_tree(self) -> None:
        shutil.rmtree(self.tree, ignore_errors=True)
        self.checkout.attempt("worktree", "remove", "--force", "--force", str(self.tree))


@contextlib.contextmanager
def open_workspace(checkout: Git, folder: Path | None) -> Iterator[Workspace]:
    """``folder`` is new, empty, or that of an earlier search in this repository. By default in the cache."""
    repository = digest(str(Path(checkout.folder, checkout("rev-parse", "--git-common-dir")).resolve()))
    folder = (folder or cache_dir("bisect") / repository).resolve()
    lock = folder / _LOCK
    if folder.exists() and not lock.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("commits are built in a folder of their own; name a new or empty one", str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    with lock.open("a+") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EnvironmentFailure(f"another bisection is at work in {folder}; see --work-dir") from None
        if lock.read_text() not in ("", repository):
            raise InputError("it holds the bisection of another repository", str(folder))
        lock.write_text(repository)
        yield Workspace(checkout, folder)
