"""Run git in a checkout."""

import os
from dataclasses import dataclass
from pathlib import Path

from litmus.errors import EnvironmentFailure, InputError
from targets.machines.process import Completed, run_process

_SECONDS = 3600.0  # a partial clone may have to fetch a whole tree
#: In a hook or an alias these are set, and would turn git in our work tree on the user's own.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _PLACES}


@dataclass(frozen=True)
class Git:
    folder: Path

    def attempt(self, *arguments: str) -> Completed:
        """None of the user's hooks is run."""
        argv = ["git", "-C", str(self.folder), "-c", f"core.hooksPath={os.devnull}", *arguments]
        return run_process(argv, seconds=_SECONDS, env=environment())

    def __call__(self, *arguments: str) -> str:
        if not (done := self.attempt(*arguments)).ok:
            raise EnvironmentFailure(f"git {arguments[0]} failed in {self.folder}: {_cause(done)}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def commit_id(self, revision: str) -> str:
        done = self.attempt("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if not done.ok:
            raise InputError(f"{revision!r} names no commit of this checkout", str(self.folder))
        return done.stdout.decode().strip()

    def subject(self, id: str) -> str:
        text = self("rev-list", "--max-count=1", "--format=%s", id, "--").partition("\n")[2]
        return "".join(letter if letter.isprintable() else " " for letter in text)

    def parents(self, id: str) -> list[str]:
        return self("rev-parse", f"{id}^@").split()


def open_checkout(folder: Path) -> Git:
    """``folder`` may lie anywhere in it."""
    git = Git(folder)
    if not (done := git.attempt("rev-parse", "--git-dir")).ok:
        raise InputError(f"git cannot use it as a checkout: {_cause(done)}", str(folder))
    return git


def _cause(done: Completed) -> str:
    lines = done.stderr.decode(errors="replace").splitlines() or [done.ending]
    fatal = (line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: ")))
    return next(fatal, lines[0])
