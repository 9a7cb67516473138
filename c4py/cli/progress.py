"""Show a campaign as it runs: a live table on a terminal, and plain lines anywhere else."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from c4py.campaign.progress import Snapshot
from c4py.cli.output import Output
from c4py.config import Config
from c4py.finding.folder import Listed
from c4py.quantities import plural, show_count, show_duration
from litmus.errors import InputError

_FRAME, _FIRST_LINE, _LONGEST_GAP = 0.4, 5.0, 600.0
_ROWS = 12
_LONGEST_LIST = 60
_METHODS = {"run": "running it", "check": "reading its code", "compile": "compiling only"}


class ConsoleProgress:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._live: Live | None = None
        console = Console(stderr=True)
        if sys.stderr.isatty() and console.is_interactive:
            # With no refresh thread, forking a worker stays safe.
            self._live = Live(
                console=console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
        self._due = time.monotonic() + (0 if self._live else _FIRST_LINE)

    def begin(self, config: Config) -> None:
        length = show_duration(config.seconds)
        self._output.note(
            f"Testing {_compilers(config)} for {length}, with seed {config.seed}, in {config.out}"
        )

    def close(self) -> None:
        """Clears the table, until the next update."""
        if self._live:
            self._live.stop()

    def update(self, snapshot: Callable[[], Snapshot]) -> None:
        """Plain lines grow rarer, so that a log of weeks stays short."""
        if time.monotonic() < self._due:
            return
        now = snapshot()
        if self._live:
            self._live.start()
            self._live.update(_view(now), refresh=True)
        else:
            self._output.note(_line(now))
        gap = _FRAME if self._live else min(_LONGEST_GAP, max(_FIRST_LINE, now.elapsed / 4))
        self._due = time.monotonic() + gap

    def note(self, text: str) -> None:
        self.close()
        self._output.note(f"c4py: {text}")

    def bad_file(self, path: Path, error: InputError) -> None:
        self.close()
        self._output.bad_file(path, error)

    def finding(self, found: Listed) -> None:
        self.close()
        self._output.result(asdict(found), f"Found {found.kind}: {found.title}\n  {found.cc}\n  {found.path}")


class MutantProgress(ConsoleProgress):
    """Shows only the live table and notes, since each mutant gets a line of its own."""

    def update(self, snapshot: Callable[[], Snapshot]) -> None:
        if self._live:
            super().update(snapshot)

    def finding(self, found: Listed) -> None:
        self.close()


def _compilers(config: Config) -> str:
    names = dict.fromkeys(entry.target.compilers for entry in config.entries if not entry.target.partners)
    listed = ", ".join(names)
    return listed if len(listed) <= _LONGEST_LIST or len(names) == 1 else plural(len(names), "compiler")


def _line(now: Snapshot) -> str:
    subjects, iterations, elapsed = now.counts["subjects"], now.counts["iterations"], max(now.elapsed, 0.1)
    parts = [
        f"{plural(subjects, 'test')} tried ({subjects / elapsed:.0f}/s)",
        f"{show_count(iterations)} stress runs ({show_count(iterations / elapsed)}/s)" if iterations else "",
        f"{now.counts['unknown']:,} could not be judged" if now.counts["unknown"] else "",
        f"{now.counts['suppressed']:,} hit a suppressed fault" if now.counts["suppressed"] else "",
        plural(len(now.findings), "finding"),
        f"{plural(now.waiting, 'failing test')} to examine" if now.waiting else "",
    ]
    return f"{show_duration(now.elapsed)} of {show_duration(now.seconds)}: {', '.join(filter(None, parts))}"


def _view(now: Snapshot) -> RenderableType:
    table = Table(
        "compiler", "machine", "judged by", "tests", "state", box=None, pad_edge=False, header_style="bold"
    )
    for column in table.columns:
        column.no_wrap = True
    for state in sorted(now.targets, key=lambda state: not state.error)[:_ROWS]:
        target = state.entry.target
        label = Text("testing", "green") if state.running else Text("awaits its turn", "dim")
        if state.error:
            label = Text(f"{'given up' if state.retired else 'retrying'}: {state.error[:60]}", "red")
        # Text, because rich would read brackets in a plain string as markup.
        table.add_row(
            Text(target.compilers),
            Text(target.machine or target.host),
            _METHODS.get(target.method, target.method),
            f"{state.subjects:,}",
            label,
        )
    latest = [Text(f"{found.id}  {found.title}", "yellow", no_wrap=True) for found in now.findings[-5:]]
    if (hidden := len(now.targets) - _ROWS) > 0:
        table.add_row(Text(f"and {hidden} more", "dim"))
    return Group(Text(_line(now), "bold"), table, *latest)
