"""``c4py bisect``: name the first bad compiler of a list and the optimisation, or the first bad commit."""

import shlex
from dataclasses import asdict, replace
from pathlib import Path

import click

from c4py.api.bisect import bisect_path, history_of
from c4py.api.triage_results import Bisection, Tried
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from isolate.commits.commit import short
from isolate.passes.blame import BisectState

_KEYS = ("first_bad", "last_good", "optimisation")
_KEYS_IF_BAD = ("reason", "passing_flags", "failing_flags")
_KEYS_OF_COMMITS = ("commit", "subject", "changes", "candidates", "reason")
_SHOWN = 20


@click.command("bisect")
@click.argument("path", metavar="FINDING|FILE", type=options.PATH)
@click.option(
    "--cc",
    "commands",
    multiple=True,
    metavar="CMD",
    help="Repeat it, oldest first. Each gets the finding's flags. By default the finding's own.",
)
@click.option("--good", metavar="CMD", help="A command under which FILE is right (the oldest, with -O0).")
@click.option(
    "--time",
    "seconds",
    type=options.DURATION,
    help="How long each try looks for the failure. By default 0.5s to 30s, by how rare it was.",
)
@click.option("--checkout", type=options.PATH, metavar="DIR", help="Search the commits of this git checkout.")
@click.option("--good-commit", metavar="REV", help="A commit or a release's tag that is good.")
@click.option("--bad-commit", metavar="REV", help="One that shows the failure (HEAD).")
@click.option("--build", metavar="SHELL", help="Builds --cc. Both start at the root of a second work tree.")
@click.option("--work-dir", type=options.PATH, metavar="DIR", help="Keep that work tree here (in the cache).")
@options.config
@options.as_json
def command(
    path: Path,
    commands: tuple[str, ...],
    good: str | None,
    seconds: float | None,
    checkout: Path | None,
    good_commit: str | None,
    bad_commit: str | None,
    build: str | None,
    work_dir: Path | None,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Name the first compiler that shows a finding, and the optimisation to blame. Exits with 1 if one does.

    FILE is C, C++ or LLVM IR that a compiler crashes on, hangs on or miscompiles, or a crash report.

    With --checkout it builds commits in a work tree of its own, and names the first bad one. If it is
    stopped, the same command goes on.
    """
    output = Output(as_json)

    def show(tried: Tried) -> None:
        remark = ": ".join(filter(None, [tried.verdict, tried.reason]))
        name = f"{short(tried.commit)} {tried.subject}" if tried.commit else tried.command
        output.result(
            {key: value for key, value in asdict(tried).items() if value},
            f"{tried.result:<8}{name}" + ("" if tried.result == BisectState.GOOD else f"  ({remark})"),
        )

    history = history_of(commands, checkout, good_commit, bad_commit, build, work_dir)
    among = replace(history, on_build=output.note) if history else commands
    found = bisect_path(path, among, good, seconds, load_config(config_path), show)
    output.caution(found.notes)
    if history:
        output.result({key: getattr(found, key) for key in (*_KEYS, *_KEYS_OF_COMMITS)}, _of_commits(found))
        return output.status(found.first_bad is not None)
    if found.first_bad is None:
        output.result(dict.fromkeys(_KEYS), "No compiler shows the failure")
        return Status.CLEAN
    bad = next(each.command for each in found.tried if each.cc == found.first_bad)
    lines = [
        f"First bad compiler: {found.first_bad}",
        f"First bad optimisation: {found.optimisation or 'none'} ({found.reason})",
        *([f"Passes with: {bad} {shlex.join(found.passing_flags)}"] if found.passing_flags else []),
    ]
    output.result({key: getattr(found, key) for key in (*_KEYS, *_KEYS_IF_BAD)}, "\n".join(lines))
    return Status.FINDING


def _of_commits(found: Bisection) -> str:
    if not found.first_bad:
        return "The bad commit does not show the failure"
    if found.commit:
        head, rows = f"First bad commit: {found.commit} {found.subject}", found.changes
    else:
        head, rows = f"No commit is blamed: {found.reason}", found.candidates
    more = [f"and {len(rows) - _SHOWN} more"] if len(rows) > _SHOWN else []
    return "\n  ".join([head, *rows[:_SHOWN], *more])
