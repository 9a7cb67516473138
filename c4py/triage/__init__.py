"""From a confirmed failure to a finding that is small, and is one of its kind."""

from collections.abc import Sequence
from pathlib import Path

from c4py.bench import Bench
from c4py.finding import Finding
from c4py.observation import Verdict


def first_title(failure: Finding) -> str:
    """Known at once. Of the failures that share it, only the smallest is triaged."""
    if (
        failure.kind is not Verdict.FORBIDDEN
        and failure.kind is not Verdict.RUN_TIMEOUT
        and failure.seen.title
    ):
        return f"{failure.target.name}: {failure.seen.title}"
    return f"{failure.target.name}: {failure.kind} in {failure.origin.source}"


def triage(failure: Finding, bench: Bench, seconds: float, known: Sequence[Path]) -> Finding:
    """The finding under its group's title, within ``seconds``. ``known`` are the campaign's findings so far."""
    return failure
