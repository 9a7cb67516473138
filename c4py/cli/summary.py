"""What a campaign says when it ends, and its exit status."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from c4py.campaign.known_faults import Unmatched
from c4py.campaign.summary import Summary, Tested
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.quantities import plural, show_count, show_duration
from harness.levels import Level
from litmus.errors import EnvironmentFailure

#: For each count, what it counts and what became of those.
_LABELS = {
    "unknown": ("test", "could not be judged"),
    "racy": ("test", "left out for a data race"),
    "unchanged": ("test", "skipped, as the baseline makes the same code"),
    "baseline": ("failing test", "left out, as the baseline has the same fault"),
    "baseline_unknown": ("failing test", "kept, as the baseline neither passes nor fails in the same way"),
    "suppressed": ("failing test", "hidden by the config's [[suppress]] entries"),
    "steered": ("test", "changed or skipped to avoid a known fault"),
    "untriaged": ("failing test", "not yet examined (run again with the same --out)"),
    "unranked": ("finding", "with no list of suspect files yet (run again, or run c4py isolate)"),
    "dropped": ("failing test", "thrown away unexamined, as too many were waiting"),
    "faults": ("bug", "in c4py itself, and not in a compiler (see faults/ in the campaign's folder)"),
    "lost_jobs": ("job", "lost to errors"),
}
_MOST_UNTESTED = 6


def conclude(summary: Summary, output: Output) -> Status:
    output.result(_fields(summary), "\n".join(_lines(summary)))
    output.caution(map(_unmatched_line, summary.unmatched))
    if summary.failing_sources:
        return Status.FINDING
    if summary.trouble:
        raise EnvironmentFailure(summary.trouble)
    return Status.FINDING if summary.findings else output.verdict(summary.doubt)


def _fields(summary: Summary) -> dict[str, object]:
    return {
        "subjects": summary.subjects,
        "iterations": summary.iterations,
        "findings": [asdict(found) for found in summary.findings],
        "seconds": summary.seconds,
        "seed": summary.seed,
        "stopped": summary.stopped,
        **summary.counts,
        "reasons": summary.reasons,
        "unmatched_suppressions": [
            {
                "line": each.rule.line,
                "matches": each.rule.label,
                "reason": each.rule.reason or None,
                "url": each.rule.url or None,
                "passing": each.passing,
            }
            for each in summary.unmatched
        ],
        "session": asdict(summary.session),
        "targets": [
            {
                "name": each.name,
                "subjects": each.subjects,
                "trouble": each.trouble or None,
                "level": each.level and each.level.name,
                "level_limit": each.level and (each.level.limit or None),
            }
            for each in summary.targets
        ],
    }


def _lines(summary: Summary) -> Iterator[str]:
    lately, findings = summary.session.subjects, summary.findings
    session = f" ({lately:,} in this session)" if lately != summary.subjects else ""
    runs = f", with {show_count(summary.iterations)} stress runs" if summary.iterations else ""
    yield f"Tried {plural(summary.subjects, 'test')}{session} in {show_duration(summary.seconds)}{runs}"
    yield from _level_lines(summary.targets)
    for name, (noun, fate) in _LABELS.items():
        if summary.counts[name]:
            yield f"{plural(summary.counts[name], noun)} {fate}"
    for reason, count in list(summary.reasons.items())[:3]:
        yield f"Not judged ({count:,}): {reason}"
    yield from untested_lines(summary.targets)
    for each in summary.targets:
        if each.subjects and each.trouble:
            yield f"Not working at the end: {each.name}: {each.trouble}"
    yield plural(len(findings), "finding") if findings else "No findings"
    for found in findings:
        yield f"  {found.path}\n    {found.title}"
        if found.affected:
            yield f"    also in: {', '.join(each.cc for each in found.affected)}"


def untested_lines(targets: Sequence[Tested]) -> Iterator[str]:
    """A short campaign on every compiler on PATH leaves dozens, which would bury the rest of the summary."""
    tested = {each.compilers for each in targets if each.subjects}
    # A run's name has no method, and alone it would deny that its compiler was checked.
    names = [
        each.name + " (run)" * (each.compilers in tested and not each.name.endswith(")"))
        for each in targets
        if not each.subjects
    ]
    shown = names if len(names) <= _MOST_UNTESTED else names[: _MOST_UNTESTED - 1]
    for name in shown:
        yield f"Not tested in this session: {name}"
    if len(shown) < len(names):
        yield f"Not tested in this session: {len(names) - len(shown):,} more (--json names all)"


def _unmatched_line(unmatched: Unmatched) -> str:
    rule = unmatched.rule
    entry = f"{rule.place}: the suppression of {'; '.join(filter(None, (rule.label, rule.reason, rule.url)))}"
    if unmatched.passing:
        compilers = ", ".join(unmatched.passing)
        return f"{entry} no longer matches, and the fault may be fixed: its test passes with {compilers}"
    return f"{entry} matched nothing in this session"


def _level_lines(targets: Sequence[Tested]) -> Iterator[str]:
    """One for all the compilers that have the same level for the same reason."""
    compilers: defaultdict[Level, dict[str, None]] = defaultdict(dict)
    for each in targets:
        if each.level and not each.mixed:
            compilers[each.level][each.compilers] = None
    for level, names in compilers.items():
        yield f"Level {level.name} ({', '.join(names)}): {level.meaning}"
