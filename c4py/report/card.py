"""What is shown of every finding. It comes from its record and its summary, and so is quick to read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from c4py.campaign.store import TargetRow
from c4py.filing.explorer import SITE
from c4py.filing.summary import FILE as SUMMARY
from c4py.filing.summary import Summary, read_summary
from c4py.filing.wording import EXPECTED_AND_SEEN
from c4py.finding.cause import Affected
from c4py.finding.finding import commands_of
from c4py.finding.folder import load_record
from c4py.finding.record import Record
from c4py.report.text import excerpt
from c4py.triage.report import public_title
from harness.observation import Verdict
from litmus.condition import Value
from litmus.errors import InputError
from litmus.files import read_text
from litmus.logs import state_line
from targets.compilers.redact import redact

_MOST_STATES = 32


class StateRow(NamedTuple):
    state: str
    seen: int
    forbidden: bool


class Card:
    """``title`` and ``message`` hold no value of an environment variable."""

    def __init__(self, folder: Path) -> None:
        record = self.record = load_record(folder)
        target, states = record.target, _states(record)
        self.path = str(folder.absolute())
        compiler = target.cc, record.compiler_version, record.architecture
        self.target = TargetRow(target.name, *compiler, target.machine, target.method)
        self.commands = commands_of(target, record.flags)
        self.all_commands = [*self.commands, record.baseline, *(each.cc for each in record.affected)]
        self.title = public_title(record.group_signature(), record.message, self.all_commands)
        self.message = excerpt(redact(record.message, self.all_commands))
        self.expected, self.seen = _expected_and_seen(record)
        self.summary = _summary(folder, self.all_commands) if record.reduced else None
        own = Affected(target.compilers, record.compiler_version, record.architecture)
        self.compilers = [own, *record.affected]
        self.shared_with = {(each.cc, each.architecture) for each in record.affected}
        self.states, self.more_states = states[:_MOST_STATES], len(states[_MOST_STATES:])


def _summary(folder: Path, commands: Sequence[str]) -> Summary | None:
    """The record says all that matters without it. A link to any other place is not passed on."""
    if (path := folder / SUMMARY).is_symlink():
        return None
    try:
        summary = read_summary(read_text(path), str(path)).redacted(commands)
    except InputError:
        return None
    return summary if summary.link.startswith(SITE) else replace(summary, link="")


def _states(record: Record) -> list[StateRow]:
    """The forbidden states, then the allowed ones that were seen, then the other allowed ones."""
    rows = [StateRow(_line(each.state), each.count, True) for each in record.states if not each.allowed]
    if not rows:
        return []
    counts = {_line(each.state): each.count for each in record.states}
    allowed = sorted(map(_line, record.allowed), key=lambda line: line not in counts)
    return rows + [StateRow(line, counts.get(line, 0), False) for line in allowed]


def _line(state: Mapping[str, Value]) -> str:
    return state_line(list(state), tuple(state.values()))


def _expected_and_seen(record: Record) -> tuple[str, str]:
    forbidden = [each.count for each in record.states if not each.allowed]
    if not forbidden and record.kind.plain is not Verdict.FORBIDDEN:
        return EXPECTED_AND_SEEN[record.kind]
    expected = f"A final state that the model {Path(record.model).name} allows."
    if record.iterations:
        return expected, f"A forbidden state, in {sum(forbidden):,} of {record.iterations:,} iterations."
    return expected, "Its own memory model lets the compiled code reach a forbidden state. Nothing was run."
