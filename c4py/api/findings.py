"""``findings``: list a campaign's findings."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, refuse_file
from c4py.api.settings import fresh_config
from c4py.api.triage_results import Finding
from c4py.campaign.store import StoreReader, why_inconclusive
from c4py.config import Config
from c4py.finding.folder import Listed, finding_folders, listed, require_campaign
from litmus.errors import EnvironmentFailure, InputError


def findings(path: StrPath, *, config: StrPath | None = None) -> list[Finding]:
    """Those in a campaign's folder, less those that the config suppresses. The campaign may be running."""
    folder = arguments.path("path", path, "the path of a campaign's folder")
    with environment_failures():
        listing = read_listing(folder, fresh_config(config), refuse_file)
    return [as_finding(found, hits) for found, hits in listing.findings]


@dataclass(frozen=True)
class Listing:
    findings: list[tuple[Listed, int]]  # each with the number of subjects that showed it
    waiting: int  # failures that await triage
    doubt: str  # why no finding would be no pass
    trouble: str  # with the store


def read_listing(folder: Path, config: Config, bad_file: Callable[[Path, InputError], None]) -> Listing:
    """The folders stand alone, so a store that is lost or damaged costs only its counts."""
    require_campaign(folder)
    hits, totals, waiting, trouble = Counter[str](), Counter[str](), 0, ""
    try:
        with StoreReader(folder) as store:
            hits, totals, waiting = store.hits(), store.totals(), store.waiting()
    except (EnvironmentFailure, InputError) as error:
        trouble = str(error)
    shown = []
    for path in finding_folders(folder):
        try:
            if not config.suppresses(found := listed(path)):
                shown.append((found, max(1, hits[found.id])))
        except InputError as error:
            bad_file(path, error)
    return Listing(shown, waiting, why_inconclusive(totals, waiting), trouble)


def as_finding(found: Listed, hits: int) -> Finding:
    return Finding(
        id=found.id,
        kind=found.kind,
        cc=found.cc,
        path=found.path,
        title=found.title,
        target=found.target,
        test=found.test,
        reduced=found.reduced,
        hits=hits,
        experimental=tuple(found.experimental),
        affected=tuple(each.cc for each in found.affected),
    )
