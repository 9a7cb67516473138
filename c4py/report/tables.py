"""The page's tables: what was not judged, compilers by architecture, and the transforms that fired."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from c4py.report.campaign import Campaign, History, Tested
from c4py.report.card import Card
from harness.levels import Level
from transforms import CATALOGUE

_SET_ASIDE = {
    "unknown": "Subjects with no verdict",
    "unconfirmed": "Failures left unconfirmed, since their job had others to confirm",
    "waiting": "Failures that await triage: resume the campaign to finish them",
    "dropped": "Failures dropped from a full triage queue",
    "baseline": "Failures that the baseline compiler shares",
    "suppressed": "Failures that the campaign's config suppressed",
    "left_out": "Test files that are racy or beyond the oracle, counted in each session",
    "racy": "Subjects with a data race",
    "faults": "Faults in c4py's own transforms or processor models, saved under faults/",
    "lost_jobs": "Jobs that could not be run",
}
_MOST_REASONS = 6
#: A cross GCC's banner opens with its triple, and each package has a revision of its own in brackets.
_PACKAGING = re.compile(r"^\S+-(?=gcc\b)|\s*\([^()]*\)")


@dataclass(frozen=True)
class Fired:
    name: str
    summary: str
    count: int


def set_aside(history: History) -> list[tuple[str, int]]:
    counts = history.totals + Counter(waiting=history.waiting)
    return [(meaning, counts[name]) for name, meaning in _SET_ASIDE.items() if counts[name]]


def reasons(history: History) -> list[tuple[str, int]]:
    """The commonest, so that the findings stay near the top of the page."""
    shown = history.reasons.most_common(_MOST_REASONS)
    rest = history.totals["unknown"] + history.totals["left_out"] - sum(count for _, count in shown)
    return [*shown, ("Other reasons", rest)] if rest > 0 else shown


def by_compiler(campaign: Campaign) -> dict[str, dict[str, Counter[str]]]:
    """The counts, with ``findings``, for each compiler's release and then each architecture."""
    rows: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    found: dict[tuple[str, str], set[Card]] = defaultdict(set)
    for each in sorted(campaign.tested, key=_release):
        release, architecture = _release(each), each.target.architecture
        found[release, architecture].update(campaign.findings_of(each))
        rows[release][architecture].update(each.counts)
        rows[release][architecture]["findings"] = len(found[release, architecture])
    return {release: dict(cells) for release, cells in rows.items()}


def levels(campaign: Campaign) -> dict[Level, list[str]]:
    """The commands that were judged at each level."""
    found: dict[Level, dict[str, None]] = defaultdict(dict)
    for each in campaign.tested:
        if each.level and not each.mixed:
            found[each.level][each.target.cc] = None
    return {level: list(commands) for level, commands in found.items()}


def _release(tested: Tested) -> str:
    release = _PACKAGING.sub("", tested.target.version).strip() or tested.target.cc
    return f"{release}, mixed with others" if tested.mixed else release


def fired(history: History) -> list[Fired]:
    """Another release of c4py may have run the campaign, with transforms that this one lacks."""
    return [
        Fired(name, CATALOGUE[name].summary if name in CATALOGUE else "", count)
        for name, count in history.transforms.most_common()
        if count
    ]


def never_fired(history: History) -> list[str]:
    return sorted(name for name in CATALOGUE if not history.transforms[name])
