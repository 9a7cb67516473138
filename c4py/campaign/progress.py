"""What a campaign tells its user while it runs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from c4py.campaign.scheduler import TargetState
from c4py.config import Config
from c4py.finding.folder import Listed
from litmus.errors import InputError


@dataclass(frozen=True)
class Snapshot:
    """This session so far."""

    elapsed: float
    seconds: float
    counts: Counter[str]
    targets: Sequence[TargetState]
    findings: Sequence[Listed]
    waiting: int


class Progress(Protocol):
    def begin(self, config: Config) -> None:
        """Its entries and its seed are chosen."""

    def update(self, snapshot: Callable[[], Snapshot]) -> None:
        """May be called at any rate."""

    def note(self, text: str) -> None: ...

    def bad_file(self, path: Path, error: InputError) -> None: ...

    def finding(self, found: Listed) -> None: ...

    def close(self) -> None:
        """The campaign has ended."""
