"""Read a campaign's folder, keeping all that is sound if a part is lost or damaged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from c4py.campaign.store import FILE, Sample, StoreReader, TargetRow, judged
from c4py.config import Config
from c4py.finding.folder import finding_folders, require_campaign
from c4py.report.card import Card
from c4py.report.evidence import Evidence, read_evidence
from c4py.report.text import visible
from harness.levels import Level
from litmus.errors import EnvironmentFailure, InputError

T = TypeVar("T")
#: A finding in full takes about 20 kB of the page, and a browser is slow with thousands of those.
MOST_IN_FULL = 200


@dataclass
class Tested:
    """A target, with what it counted and what it was found to do."""

    target: TargetRow
    counts: Counter[str] = field(default_factory=Counter)
    findings: list[Card] = field(default_factory=list)
    suppressed: list[Card] = field(default_factory=list)
    level: Level | None = None  # of its compiler

    @property
    def mixed(self) -> bool:
        return _is_mixed(self.target)

    @property
    def judged(self) -> bool:
        return bool(judged(self.counts) or self.findings or self.suppressed)


@dataclass(frozen=True)
class History:
    """What only the store knows."""

    seconds: float = 0.0
    seed: int | None = None
    waiting: int = 0
    totals: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    transforms: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)
    found_after: dict[str, float] = field(default_factory=dict)
    samples: list[Sample] = field(default_factory=list)


@dataclass(frozen=True)
class Campaign:
    folder: Path
    history: History
    tested: list[Tested]
    evidence: Mapping[str, Evidence]  # by the finding's path
    damaged: dict[Path, InputError]
    store_trouble: str

    @cached_property
    def findings(self) -> list[Card]:
        """By kind, and of one kind the most often seen first."""
        cards = [card for each in self.tested for card in each.findings]
        return sorted(cards, key=lambda card: (card.record.kind, -self.hits(card), card.record.title))

    @property
    def suppressed(self) -> list[Card]:
        return [card for each in self.tested for card in each.suppressed]

    @cached_property
    def commands(self) -> frozenset[str]:
        """Each compiler and baseline as the user gave it, with any environment variables that it sets."""
        given = [text for each in self.tested for text in (each.target.name, each.target.cc)]
        for card in (*self.findings, *self.suppressed):
            given += [card.record.baseline, *(each.cc for each in card.compilers)]
        return frozenset(text for text in given if "=" in text)

    def findings_of(self, tested: Tested) -> list[Card]:
        """Its own, and those of another compiler whose fault it has too."""
        name = tested.target.cc, tested.target.architecture
        shared = () if tested.mixed else self.findings
        own = [*tested.findings, *(card for card in shared if name in card.shared_with)]
        return list(dict.fromkeys(own))

    def hits(self, card: Card) -> int:
        return max(1, self.history.hits[card.record.id])


def require_store_or_findings(folder: Path) -> None:
    if not (folder / FILE).is_file():
        require_campaign(folder)


def read_campaign(folder: Path, config: Config) -> Campaign:
    require_store_or_findings(folder)
    try:
        (history, tested), trouble = _read_store(folder), ""
    except (EnvironmentFailure, InputError) as error:
        history, tested = History(), []
        trouble = str(error) if (folder / FILE).exists() else f"{folder / FILE} is missing"
    damaged: dict[Path, InputError] = {}
    cards = _read_each(Card, finding_folders(folder), damaged)
    suppressed = {path for path, card in cards.items() if config.suppresses(card.record)}
    shown = {path: card for path, card in cards.items() if path not in suppressed}
    evidence = _read_each(read_evidence, _shown_in_full(shown, history), damaged)
    alike: dict[tuple[object, ...], list[Tested]] = defaultdict(list)
    for each in tested:
        alike[_key(each.target)].append(each)
    for path, card in cards.items():
        if path in damaged:
            continue
        if not (owners := alike[_key(card.target)]):
            owners.append(Tested(card.target))
            tested += owners
        owner = next((each for each in owners if each.target.name == card.target.name), owners[0])
        (owner.suppressed if path in suppressed else owner.findings).append(card)
    by_path = {cards[path].path: each for path, each in evidence.items()}
    return Campaign(folder.absolute(), history, tested, by_path, damaged, trouble)


def _read_each(
    read: Callable[[Path], T], folders: Iterable[Path], damaged: dict[Path, InputError]
) -> dict[Path, T]:
    found = {}
    for path in folders:
        try:
            found[path] = read(path)
        except InputError as error:
            damaged[path] = error
        except OSError as error:
            damaged[path] = InputError(error.strerror or str(error), str(path))
    return found


def _shown_in_full(cards: Mapping[Path, Card], history: History) -> list[Path]:
    """Each compiler and kind in turn gives its most often seen, so that a rare kind is not left out."""
    taken: Counter[tuple[str, str]] = Counter()
    turns = {}
    for path, card in sorted(cards.items(), key=lambda pair: -history.hits[pair[1].record.id]):
        taken[group := (card.target.cc, card.record.kind)] += 1
        turns[path] = taken[group]
    return sorted(turns, key=turns.__getitem__)[:MOST_IN_FULL]


def _read_store(folder: Path) -> tuple[History, list[Tested]]:
    with StoreReader(folder) as store:
        levels = store.levels()
        tested = [Tested(row, store.totals(row.name), level=levels.get(row.name)) for row in store.targets()]
        history = History(
            store.seconds(),
            store.last_seed(),
            store.waiting(),
            store.totals(),
            store.reasons(),
            store.transforms(),
            store.hits(),
            store.found_after(),
            store.samples(),
        )
    return history, tested


def _key(target: TargetRow) -> tuple[object, ...]:
    """The store names a target as the user did, and a finding by the machine that was then chosen."""
    return visible(target.cc), target.machine, target.method, _is_mixed(target)


def _is_mixed(target: TargetRow) -> bool:
    return target.name.count(" + ") > target.cc.count(" + ")
