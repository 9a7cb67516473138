"""Our own ranking: the sum over each file's or function's sites, with what the stock compiler tells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from isolate.passes.clues import Clue, Diagnostics
from isolate.ranking.evidence import Evidence
from isolate.ranking.orders import order_suspicion
from isolate.ranking.results import Suspect
from isolate.ranking.sites import PENALTY, Suspicion, suspicion
from isolate.ranking.spectrum import Spectrum, Unit, Vector
from isolate.settings import Level

#: The weights of clues beside coverage, whose best row has 1. Coverage already favours a file that one names.
_FILE_CLUES, _FRAMES = 0.1, {Level.FILE: 0.8, Level.FUNCTION: 1.6}
_FILES_POWER = 0.3  # of a file's score in those of its functions
_MOST_LINES = 12
#: A reason is given for a row if it holds for this share of the row's score.
_TELLING_SHARE = 0.4


def fuse(diagnostics: Diagnostics, evidence: Evidence | None) -> dict[Level, tuple[Suspect, ...]]:
    """A function also gains by its file's score, since few clues name a function."""
    covered: dict[Level, Iterable[Suspect]] = dict.fromkeys(Level, ())
    if evidence:
        if evidence.order_words is None:
            sites = suspicion(diagnostics, evidence)
        else:
            sites = order_suspicion(diagnostics, evidence, evidence.order_words)
        covered = {level: _by_coverage(diagnostics, evidence, sites, level) for level in Level}
    framing = [clue for clue in diagnostics.clues if clue.function]
    files = _with_clues(covered[Level.FILE], diagnostics.clues, Level.FILE, bool(evidence))
    functions = _with_clues(covered[Level.FUNCTION], framing, Level.FUNCTION, bool(evidence))
    of_file: dict[str, list[str]] = defaultdict(list)
    for clue in diagnostics.clues:
        of_file[clue.file] += [] if clue.function else [clue.says]
    # For a wrong state, a file's score is already that of its best functions.
    power = 0 if evidence and evidence.order_words is not None else _FILES_POWER
    named = {file for file, function in functions if function}
    joined = [row for (file, _), row in files.items() if file not in named]
    for (file, function), row in functions.items():
        if function:
            score = row.score * files[file, None].score ** power
            joined.append(replace(row, score=score, evidence=(*row.evidence, *of_file.get(file, ()))))
    return {Level.FILE: _sorted(files.values()), Level.FUNCTION: _sorted(joined)}


def _sorted(rows: Iterable[Suspect]) -> tuple[Suspect, ...]:
    tidy = (
        replace(row, score=round(row.score, 9), evidence=tuple(dict.fromkeys(row.evidence))) for row in rows
    )
    return tuple(sorted(tidy, key=lambda row: -row.score))


def _with_clues(
    covered: Iterable[Suspect], clues: Sequence[Clue], level: Level, measured: bool
) -> dict[Unit, Suspect]:
    rows = {(row.file, row.function): row for row in covered}
    counted = set[tuple[Unit, str]]()
    for clue in sorted(clues, key=lambda clue: -clue.weight):
        unit = clue.file, clue.function if level is Level.FUNCTION else None
        row = rows.get(unit, Suspect(*unit, 0.0))
        share = 1.0 if not measured else _FRAMES[level] if clue.function else _FILE_CLUES
        rows[unit] = replace(
            row,
            score=row.score + (0 if (unit, clue.source) in counted else share * clue.weight),
            evidence=(*row.evidence, clue.says),
            lines=tuple(sorted({*row.lines, clue.line} - {0})),
        )
        counted.add((unit, clue.source))
    return rows


def _by_coverage(
    diagnostics: Diagnostics, evidence: Evidence, sites: Suspicion, level: Level
) -> Iterator[Suspect]:
    spectrum = evidence.spectrum
    totals = spectrum.total(level, sites.weights)
    scores = _scaled(totals)
    if evidence.order_words is not None:
        scores = _by_best_functions(spectrum, sites.weights) if level is Level.FILE else scores
    elif evidence.relevance is not None:
        scores = (scores + _scaled(_by_name(diagnostics, evidence, evidence.relevance, level))) / 2
    says: list[list[str]] = [[] for _ in totals]
    for group in sites.reasons:
        unexplained = totals > 0
        for reason, where in group.items():
            holds = unexplained & (spectrum.total(level, sites.weights * where) >= _TELLING_SHARE * totals)
            unexplained &= ~holds
            for at in np.flatnonzero(holds).tolist():
                says[at].append(reason)
    lines = _lines_to_read(spectrum, sites.weights, level)
    for at, (unit, score) in enumerate(zip(spectrum.units[level], scores.tolist(), strict=True)):
        least = (
            "the failing compile runs it" if totals[at] else "the failure also shows where it does not run"
        )
        yield Suspect(*unit, score, tuple(says[at] or [least]), tuple(sorted(lines[at])))


def _by_best_functions(spectrum: Spectrum, weights: Vector) -> Vector:
    """For each file. A guard is a few lines, which a file with many weak suspects must not outweigh."""
    of_function = spectrum.total(Level.FUNCTION, weights)[spectrum.unit_of[Level.FUNCTION]]
    return _scaled(np.cbrt(spectrum.total(Level.FILE, weights * of_function**2)))


def _lines_to_read(spectrum: Spectrum, weights: Vector, level: Level) -> dict[int, list[int]]:
    """By the number of each unit, those of its lines that weigh about as much as its heaviest."""
    order = np.lexsort((-weights, spectrum.unit_of[level]))
    units, weights, lines = spectrum.unit_of[level][order], weights[order], spectrum.line_of[order]
    heaviest = np.searchsorted(units, units)
    shown = (np.arange(len(units)) - heaviest < _MOST_LINES) & (weights >= PENALTY * weights[heaviest])
    found: dict[int, list[int]] = defaultdict(list)
    for unit, line in zip(units[shown].tolist(), lines[shown].tolist(), strict=True):
        found[unit] += [line] if line else []
    return found


def _by_name(diagnostics: Diagnostics, evidence: Evidence, relevance: Vector, level: Level) -> Vector:
    """Unlike the other scores, it can point to a small helper that every compile runs."""
    spectrum, ran = evidence.spectrum, evidence.leanest.counts > 0
    scores = spectrum.total(level, ran * relevance**3 * (1 - evidence.usual + PENALTY))
    scores[[not file.startswith(diagnostics.folders or "") for file, _ in spectrum.units[level]]] *= (
        PENALTY**3
    )
    return scores


def _scaled(totals: Vector) -> Vector:
    """The square root keeps a large file from outranking a small one by size alone."""
    return np.sqrt(totals / (totals.max() or 1))
