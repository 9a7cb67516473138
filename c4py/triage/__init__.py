"""From a confirmed failure to a finding that is small, and is one of its kind."""

from collections.abc import Collection

from c4py.bench import Bench
from c4py.finding import Finding
from c4py.triage.reduction import reduce
from c4py.triage.report import with_report
from c4py.triage.titles import first_title, resembles, traits, untriaged_title

__all__ = ["first_title", "resembles", "traits", "triage", "untriaged_title", "with_report"]


def triage(failure: Finding, bench: Bench, seconds: float, known: Collection[str]) -> Finding:
    """The finding under its group's title, within ``seconds``. ``known`` are the titles so far."""
    result = reduce(failure, bench, seconds, known)
    if not result.verified or result.finding.title in known:
        return result.finding
    return with_report(result.finding.with_reproducer(result.finding.bench()))
