"""What a campaign says when it ends, and its exit status."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from c4py.campaign.coordinator import Coordinator
from c4py.campaign.scheduler import TargetState
from c4py.campaign.store import StoreReader
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.quantities import plural, show_count, show_duration
from harness.levels import Level

_ALSO_COUNTED = {
    "unknown": "unknown",
    "racy": "racy tests left out",
    "unchanged": "compile to the baseline's code, and were not judged",
    "baseline": "failures that the baseline shares",
    "baseline_unknown": "failures kept, since the baseline neither passes nor shares them",
    "suppressed": "failures suppressed",
    "untriaged": "failures await triage (run again with the same --out)",
    "unranked": "findings await isolation (run again with the same --out, or run c4py isolate)",
    "dropped": "failures dropped, since too many like them await reduction",
    "faults": "faults in c4py's own transforms or processor models",
    "lost_jobs": "jobs lost",
}


def conclude(campaign: Coordinator, store: StoreReader, output: Output) -> Status:
    _summarise(campaign, store, output)
    if campaign.recorder.findings:
        return Status.FINDING
    if not campaign.stopped:
        campaign.require_health()
    return output.verdict(campaign.doubt())


def _described(state: TargetState, level: Level | None) -> dict[str, object]:
    return {
        "name": state.entry.target.name,
        "subjects": state.subjects,
        "trouble": state.error or None,
        "level": level and level.name,
        "level_limit": level and (level.limit or None),
    }


def _level_lines(states: Sequence[TargetState], levels: Mapping[str, Level]) -> Iterator[str]:
    """One for all the compilers that have the same level for the same reason."""
    compilers: defaultdict[Level, dict[str, None]] = defaultdict(dict)
    for target in (state.entry.target for state in states):
        if target.name in levels and not target.partners:
            compilers[levels[target.name]][target.compilers] = None
    for level, names in compilers.items():
        yield f"Level {level.name} ({', '.join(names)}): {level.meaning}"


def _summarise(campaign: Coordinator, store: StoreReader, output: Output) -> None:
    """Like the findings, the counts are those of all sessions."""
    now, counts, seconds = campaign.snapshot(), store.totals() + campaign.left_out, store.seconds()
    counts["untriaged"], counts["unranked"] = now.waiting, campaign.unranked
    subjects, iterations, lately = counts["subjects"], counts["iterations"], now.counts["subjects"]
    levels = store.levels()
    fields = {
        "subjects": subjects,
        "iterations": iterations,
        "findings": [asdict(found) for found in now.findings],
        "seconds": round(seconds, 3),
        "seed": store.last_seed(),
        "stopped": campaign.stopped,
        **{name: counts[name] for name in _ALSO_COUNTED},
        "reasons": dict(campaign.reasons.most_common()),
        "session": {
            "subjects": lately,
            "iterations": now.counts["iterations"],
            "seconds": round(now.elapsed, 3),
        },
        "targets": [_described(state, levels.get(state.entry.target.name)) for state in now.targets],
    }
    session = f" ({plural(lately, 'subject')} in this session)" if lately != subjects else ""
    lines = [
        f"{plural(subjects, 'subject')} and {show_count(iterations)} iterations in {show_duration(seconds)}"
        + session,
        *_level_lines(now.targets, levels),
        *(f"{counts[name]:,} {meaning}" for name, meaning in _ALSO_COUNTED.items() if counts[name]),
        *(f"Not judged ({count:,}): {reason}" for reason, count in campaign.reasons.most_common(3)),
        *(
            f"Not tested in this session: {state.entry.target.name}"
            for state in now.targets
            if not state.subjects
        ),
        *(
            f"Not working at the end: {state.entry.target.name}: {state.error}"
            for state in now.targets
            if state.subjects and state.error
        ),
        plural(len(now.findings), "finding") if now.findings else "No findings",
        *(f"  {found.path}\n    {found.title}" for found in now.findings),
    ]
    output.result(fields, "\n".join(lines))
