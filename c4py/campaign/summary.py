"""What a campaign knows when a session ends."""

from collections.abc import Mapping
from dataclasses import dataclass

from c4py.campaign.coordinator import Coordinator
from c4py.campaign.known_faults import Unmatched
from c4py.campaign.store import StoreReader
from c4py.finding.folder import Listed
from harness.levels import Level
from harness.observation import Verdict

#: What is counted beside subjects and iterations.
COUNTS = (
    "unknown",
    "racy",
    "unchanged",
    "baseline",
    "baseline_unknown",
    "suppressed",
    "steered",
    "untriaged",
    "unranked",
    "dropped",
    "faults",
    "lost_jobs",
)


@dataclass(frozen=True)
class Session:
    subjects: int
    iterations: int
    seconds: float


@dataclass(frozen=True)
class Tested:
    """A target in this session."""

    name: str
    compilers: str
    mixed: bool
    subjects: int
    trouble: str  # that lasted to the end
    level: Level | None


@dataclass(frozen=True)
class Summary:
    """Like the findings, the counts are those of all sessions."""

    subjects: int
    iterations: int
    findings: tuple[Listed, ...]
    seconds: float
    seed: int | None
    stopped: bool
    counts: Mapping[str, int]  # for each of ``COUNTS``
    reasons: Mapping[str, int]  # why subjects of this session were not judged, the commonest first
    session: Session
    targets: tuple[Tested, ...]
    unmatched: tuple[Unmatched, ...]
    idle: Mapping[str, str]  # the targets that judged nothing, each with its error if the user named it
    doubt: str  # why it has not passed although it found nothing
    trouble: str  # why it could not test what was asked for, if it found nothing
    failing_sources: int = 0  # whole programs that were left out, since they fail under any compiler


def summarise(campaign: Coordinator, store: StoreReader) -> Summary:
    now, counts, levels = campaign.snapshot(), store.totals() + campaign.left_out, store.levels()
    counts["untriaged"], counts["unranked"] = now.waiting, campaign.unranked
    targets = [(state, state.entry.target) for state in now.targets]
    return Summary(
        counts["subjects"],
        counts["iterations"],
        tuple(now.findings),
        round(store.seconds(), 3),
        store.last_seed(),
        campaign.stopped,
        {name: counts[name] for name in COUNTS},
        dict(campaign.reasons.most_common()),
        Session(now.counts["subjects"], now.counts["iterations"], round(now.elapsed, 3)),
        tuple(
            Tested(t.name, t.compilers, bool(t.partners), state.subjects, state.error, levels.get(t.name))
            for state, t in targets
        ),
        tuple(campaign.recorder.faults.unmatched()),
        _idle(campaign),
        "" if now.findings else campaign.doubt(),
        "" if now.findings or campaign.stopped else campaign.trouble(),
        campaign.left_out[Verdict.ASSERTION_FAILS],
    )


def _idle(campaign: Coordinator) -> dict[str, str]:
    unjudged, idle = campaign.scheduler.unjudged(), {}
    for state in campaign.scheduler.targets:
        if not state.judged:
            error = state.error or ("no subject was judged" if state in unjudged else "")
            idle[state.entry.target.name] = "" if state.entry.discovered else error
    return idle
