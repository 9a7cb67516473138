"""The first bad commit as evidence: what it changed, and the failing compile ran, is suspect."""

import re
from collections.abc import Sequence
from dataclasses import replace

from isolate.commits.commit import Change, Commit, short
from isolate.definitions import same_function
from isolate.ranking.results import Isolation, Suspect
from isolate.settings import Level

#: So many changed rows go above all others. More share that gain: a large commit says less of each.
_FEW = 3
_GAIN = 1.1  # times the best score


def weigh(isolation: Isolation, commit: Commit) -> Isolation:
    """Other rows keep their order, since a commit may only bring an older fault to light."""
    ranked = {level: isolation.ranking(level) for level in Level}
    if not isolation.profile:
        ranked = {level: _with_rows_for(commit, rows, level) for level, rows in ranked.items()}
    ran = [each for each in commit.changes if not each.function or _any_is(ranked[Level.FUNCTION], each)]
    # A function may since have been renamed, or the build may have inlined it.
    changes = ran or [Change(each.file) for each in commit.changes]
    said = f"commit {short(commit.id)} changed it"
    raised = {level: _raised(rows, changes, level, said) for level, rows in ranked.items()}
    note = f"the first bad commit is taken to be {short(commit.id)} ({commit.subject})"
    if not any(said in row.evidence for row in raised[Level.FILE]):
        note += ", but nothing that it changed is in the ranking"
    rankings = {level: replace(each, fused=raised[level]) for level, each in isolation.rankings.items()}
    return replace(isolation, rankings=rankings, notes=(*isolation.notes, note))


def _with_rows_for(commit: Commit, rows: Sequence[Suspect], level: Level) -> tuple[Suspect, ...]:
    """Without coverage, any change may have run."""
    missing = (each for each in commit.changes if not _any_is(rows, each, level))
    units = dict.fromkeys((each.file, each.function if level is Level.FUNCTION else None) for each in missing)
    return (*rows, *(Suspect(*unit, 0.0) for unit in units))


def _raised(
    rows: Sequence[Suspect], changes: Sequence[Change], level: Level, said: str
) -> tuple[Suspect, ...]:
    files = {_stem(each.file) for each in changes}
    near = (row for row in rows if _stem(row.file) in files)
    changed = {row for row in near if any(_any_is([row], each, level) for each in changes)}
    if not changed:
        return tuple(rows)
    gain = _GAIN * (max(row.score for row in rows) or 1.0) * min(1.0, _FEW / len(changed))
    raised = (
        replace(row, score=row.score + gain, evidence=(said, *row.evidence)) if row in changed else row
        for row in rows
    )
    return tuple(sorted(raised, key=lambda row: -row.score))


def _any_is(rows: Sequence[Suspect], change: Change, level: Level = Level.FUNCTION) -> bool:
    file = _stem(change.file)
    functions = (row.function for row in rows if row.file.startswith(file) and _stem(row.file) == file)
    return any(level is Level.FILE or same_function(name or "", change.function or "") for name in functions)


def _stem(file: str) -> str:
    """The measured build may be of another release, and GCC 12 renamed its files from .c to .cc."""
    return re.sub(r"\.cc?$", "", file)
