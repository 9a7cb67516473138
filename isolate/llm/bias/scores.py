"""Top-N for each condition of a study, and the gap between the best order and the worst."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from isolate.llm.bias.study import Condition, Trial

TOPS = (1, 3, 5, 10)


@dataclass(frozen=True)
class Score:
    """Shares are of the rankings that the model gave, and none if it gave none."""

    condition: Condition
    rankings: int
    failed: int
    tau: float | None
    top: Mapping[int, float | None]
    spread: float | None  # the standard deviation of Top-1 between repeats
    chose_first: float | None


@dataclass(frozen=True)
class Gap:
    """Top-1 in the perfect order less Top-1 in the worst: 0 without bias, 1 if order is all."""

    segment: int
    renamed: bool
    pairs: int
    gap: float


def scores(trials: Sequence[Trial]) -> list[Score]:
    found = []
    for condition in dict.fromkeys(trial.condition for trial in trials):
        tried = [trial for trial in trials if trial.condition == condition]
        ranked = [trial for trial in tried if not trial.failure]
        repeats = {trial.repeat for trial in ranked}
        firsts = [statistics.fmean(each.rank == 1 for each in ranked if each.repeat == n) for n in repeats]
        found.append(
            Score(
                condition,
                rankings=len(ranked),
                failed=len(tried) - len(ranked),
                tau=_mean([trial.tau or 0 for trial in ranked]),
                top={n: _mean([bool(trial.rank and trial.rank <= n) for trial in ranked]) for n in TOPS},
                spread=statistics.stdev(firsts) if len(firsts) > 1 else None,
                chose_first=_mean([trial.chose_first for trial in ranked]),
            )
        )
    return found


def gaps(trials: Sequence[Trial]) -> list[Gap]:
    """Only a case that was ranked in both orders counts, so that failures make no gap."""
    hits = {(each.condition, each.case, each.repeat): each.rank == 1 for each in trials if not each.failure}
    differences: dict[Condition, list[int]] = {}
    for (condition, case, repeat), hit in hits.items():
        worst = hits.get((replace(condition, order=-1.0), case, repeat))
        if condition.order == 1 and worst is not None:
            differences.setdefault(condition, []).append(hit - worst)
    return [Gap(c.segment, c.renamed, len(each), statistics.fmean(each)) for c, each in differences.items()]


def _mean(values: Sequence[float]) -> float | None:
    return statistics.fmean(values) if values else None
