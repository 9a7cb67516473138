"""Narrow a range of commits to the first bad one. ``git bisect`` chooses each that is tried."""

from collections.abc import Callable
from dataclasses import dataclass

from isolate.commits.commit import short
from isolate.commits.git import Git
from isolate.passes.blame import BisectState
from litmus.errors import InputError

#: Each costs a build, and git would go on through a broken range of any length.
MOST_SKIPPED = 20
_WORDS = {BisectState.GOOD: "good", BisectState.BAD: "bad", BisectState.UNKNOWN: "skip"}


@dataclass(frozen=True)
class Narrowed:
    last_good: str
    candidates: tuple[str, ...]  # one of them is the first bad commit; the first was seen to be bad


def fork_points(git: Git, good: str, bad: str) -> list[str]:
    """The search needs these to be good. For a release on a branch of its own, they are not the release."""
    found = git.attempt("merge-base", "--all", good, bad).stdout.decode().split()
    if not found:
        cause = f"{short(good)} and {short(bad)} share no history here; is the clone shallow?"
        raise InputError(cause, str(git.folder))
    if bad in found:
        raise InputError(f"the bad commit {short(bad)} must be newer than the good one", str(git.folder))
    return found


def narrow(git: Git, good: list[str], bad: str, ask: Callable[[str], BisectState]) -> Narrowed:
    """``git`` is in a work tree of our own, where it keeps the state of the search."""
    good, skipped = list(good), set[str]()
    git.attempt("bisect", "reset", "HEAD")
    git("bisect", "start", "--no-checkout", bad, *good, "--")
    while True:
        candidates = git("rev-list", "--topo-order", bad, "--not", *good, "--").split()
        untried = [id for id in candidates[1:] if id not in skipped]
        if not untried or len(skipped) >= MOST_SKIPPED:
            return Narrowed(good[-1], tuple(candidates))
        chosen = git.commit_id("BISECT_HEAD")
        id = chosen if chosen in untried else untried[0]
        answer = ask(id)
        git.attempt("bisect", _WORDS[answer], id)  # it fails once only skipped commits are left
        if answer is BisectState.BAD:
            bad = id
        elif answer is BisectState.GOOD:
            good.append(id)
        else:
            skipped.add(id)
