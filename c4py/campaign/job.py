"""A job and its result.

They are plain values, so any process anywhere can run a job, and to run one twice is harmless.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from c4py.campaign import novelty
from c4py.campaign.store import TargetRow
from c4py.campaign.subjects import Recipe, Source, files_for, positions
from c4py.config import Config, Entry, Limits
from c4py.finding.cause import Affected
from c4py.finding.finding import Finding, Origin
from c4py.finding.signature import Signature
from c4py.triage.causes.known import Known
from harness.observation import Observation
from litmus.errors import InputError

#: A finding's file that says why its baseline could not be asked.
BASELINE_NOTE = "baseline.txt"
#: So many batches get one turn only, since a fault that is quick to find needs new tests more than new flags.
_SINGLE_TURNS = 8


@dataclass(frozen=True)
class Job:
    seed: int
    number: int
    entry: Entry
    recipe: Recipe
    limits: Limits
    deadline: float  # by ``time.time()``
    seen_code: Path
    flags_of: int  # the number of the job whose flags it has, which is mostly its own
    too_slow: frozenset[str] = frozenset()  # digests of subjects that it leaves out
    reached: novelty.Reached | None = None  # if what it brings is to be measured
    known: Sequence[Signature] = ()  # of the campaign's findings
    known_faults: Sequence[Known] = ()

    @property
    def batch(self) -> int:
        return batch_of(self.number, self.entry.turns)


def batch_of(number: int, turns: int) -> int:
    """Jobs of one batch have the same subjects, whatever their targets."""
    return min(number, _SINGLE_TURNS + (number - _SINGLE_TURNS) // turns)


def jobs_of(batch: int, turns: int) -> range:
    if batch < _SINGLE_TURNS:
        return range(batch, batch + 1)
    first = _SINGLE_TURNS + (batch - _SINGLE_TURNS) * turns
    return range(first, first + turns)


def plan_job(config: Config, entry: Entry, number: int, files: Sequence[Path], deadline: float) -> Job:
    """The job of this number, for a campaign that knows no finding yet."""
    assert config.seed is not None
    limits, span = config.limits, positions(batch_of(number, entry.turns), config.limits.batch)
    sources = tuple(map(Source, files_for(files, config.seed, span))) if files else ()
    recipe = Recipe(
        config.model, sources, len(span), config.variants, config.steps, config.weights, limits.oracle_seconds
    )
    out = config.out.absolute()
    reached = (
        novelty.Reached(out / novelty.REACHED_FILE) if config.feedback and entry.shares_subjects else None
    )
    return Job(
        config.seed, number, entry, recipe, limits, deadline, out / novelty.FILE, number, reached=reached
    )


@dataclass(frozen=True)
class Fault:
    """A bug of c4py's own, with what it takes to replay it."""

    cause: str
    origin: Origin


@dataclass
class Gains:
    """How much a job brought that its campaign had not met."""

    total: float = 0
    #: The tests that brought the most for their size, each behind that measure.
    favourites: list[tuple[float, str]] = field(default_factory=list)
    #: By transform: its part of the subjects that brought something, and of the characters of all.
    brought: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    cost: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


@dataclass
class JobResult:
    target: TargetRow
    counts: Counter[str] = field(default_factory=Counter)
    transforms: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)  # of the unknown
    failures: list[Finding] = field(default_factory=list)  # that no known fault explains
    shared: list[Finding] = field(default_factory=list)  # a few that the baseline has too
    compiler: Affected | None = None
    #: By a known fault's id: whether the compiler has it, and the subjects that might hit it.
    surveyed: dict[str, bool | None] = field(default_factory=dict)
    tried: Counter[str] = field(default_factory=Counter)
    #: Those that did hit it, by its id and the compiler, which in a mixed job may be either.
    explained: Counter[tuple[str, Affected]] = field(default_factory=Counter)
    faults: list[Fault] = field(default_factory=list)
    bad_files: dict[Path, InputError] = field(default_factory=dict)
    unjudged: dict[Path, Observation] = field(default_factory=dict)  # racy, or beyond the oracle
    host_cores: int = 0
    too_slow: list[str] = field(default_factory=list)  # digests of subjects that took long and are unknown
    gains: Gains = field(default_factory=Gains)

    def count(self, seen: Observation) -> None:
        self.counts[seen.verdict.value] += 1
        if seen.reason:
            self.reasons[seen.reason.gist] += 1
