"""Our own ranking: all evidence, joined site by site."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from isolate.clues import Clue
from isolate.evidence import Evidence
from isolate.isolation import Level
from isolate.spectrum import Unit
from isolate.suspects import Suspect


def fuse(clues: Sequence[Clue], evidence: Evidence | None, level: Level) -> tuple[Suspect, ...]:
    scores: dict[Unit, float] = defaultdict(float)
    says: dict[Unit, list[str]] = defaultdict(list)
    if evidence:
        passing = [*evidence.cured.values(), *evidence.witnesses, *evidence.configurations]
        missed = np.mean([run.counts == 0 for run in passing], axis=0) if passing else 0
        totals = evidence.spectrum.total(level, (1 - evidence.usual) ** 4 * (0.05 + missed) ** 2) ** 0.5
        scores |= zip(evidence.spectrum.units[level], (totals / (totals.max() or 1)).tolist(), strict=True)
    for clue in clues:
        unit = clue.file, clue.function if level is Level.FUNCTION else None
        scores[unit] += clue.weight
        says[unit].append(clue.says)
    rows = (Suspect(*unit, score, tuple(says[unit])) for unit, score in scores.items())
    return tuple(sorted(rows, key=lambda row: -row.score))
