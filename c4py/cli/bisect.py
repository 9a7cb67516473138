"""``c4py bisect``: name the first bad compiler of a list, and the first bad optimisation."""

import shlex
from dataclasses import asdict
from pathlib import Path

import click

from c4py.api.bisect import bisect_path
from c4py.api.triage_results import Tried
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from isolate.passes.blame import BisectState

_KEYS = ("first_bad", "last_good", "optimisation")
_KEYS_IF_BAD = ("reason", "passing_flags", "failing_flags")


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
@options.config
@options.as_json
def command(
    path: Path,
    commands: tuple[str, ...],
    good: str | None,
    seconds: float | None,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Name the first compiler that shows a finding, and the optimisation to blame. Exits with 1 if one does.

    FILE is C, C++ or LLVM IR that a compiler crashes on, hangs on or miscompiles, or a crash report.
    """
    output = Output(as_json)

    def show(tried: Tried) -> None:
        remark = ": ".join(filter(None, [tried.verdict, tried.reason]))
        output.result(
            {key: value for key, value in asdict(tried).items() if value},
            f"{tried.result:<8}{tried.command}"
            + ("" if tried.result == BisectState.GOOD else f"  ({remark})"),
        )

    found = bisect_path(path, commands, good, seconds, load_config(config_path), show)
    output.caution(found.notes)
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
