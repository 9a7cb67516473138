"""Give later jobs more of the tests, flags and transforms that brought new code, and no slow test again."""

import functools
import heapq
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from c4py.campaign.gains import MOST_FAVOURITES
from c4py.campaign.job import Job, JobResult
from transforms.grow.swarm import scaled_weights

#: Before this batch nearly all code is new, and the sweep has not been through its features.
FIRST_BATCH = 32
#: One job in so many has the flags of an earlier one, and one subject in so many is a favourite.
_REPEAT_PERIOD, _FAVOURITE_PERIOD = 4, 6
#: New code is only a sign of what finds faults, so no weight moves by more than this factor.
_MOST_SHIFT = 2.0
#: A transform counts as average until it has cost about so many characters.
_PRIOR_COST = 20_000.0
#: What is kept, at each batch, of what the transforms brought and cost before.
_MEMORY = 0.98
_MOST_SLOW = 64


@dataclass(frozen=True)
class _Advice:
    favourites: tuple[str, ...]
    factors: Mapping[str, float]  # by transform


class Feedback:
    """It knows only this session's jobs."""

    def __init__(self) -> None:
        self._favourites: list[tuple[float, str]] = []
        self._too_slow = deque[str](maxlen=_MOST_SLOW)
        self._best: dict[str, tuple[float, Job]] = {}  # by stream, since it last repeated any flags
        self._brought, self._cost = defaultdict[str, float](float), defaultdict[str, float](float)
        # All jobs of a batch get the same advice, or they could not share its subjects.
        self._advice_for = functools.lru_cache(maxsize=4096)(lambda _batch: self._advise())

    def learn(self, job: Job, result: JobResult) -> None:
        self._too_slow += result.too_slow
        if job.batch < FIRST_BATCH // 2:
            return
        gains = result.gains
        self._favourites = heapq.nlargest(MOST_FAVOURITES, {*self._favourites, *gains.favourites})
        if gains.total > self._best.get(job.entry.stream, (0,))[0]:
            self._best[job.entry.stream] = gains.total, job
        for name, cost in gains.cost.items():
            self._brought[name] += gains.brought[name]
            self._cost[name] += cost

    def applied(self, job: Job) -> Job:
        if job.entry.target.checks:
            job = replace(job, too_slow=frozenset(self._too_slow))
        if job.batch < FIRST_BATCH or not job.reached:
            return job
        advice, recipe, stream = self._advice_for(job.batch), job.recipe, job.entry.stream
        favourites = () if recipe.sources else advice.favourites[: recipe.count // _FAVOURITE_PERIOD]
        recipe = replace(
            recipe, favourites=favourites, weights=scaled_weights(recipe.weights, advice.factors)
        )
        is_due = job.number % _REPEAT_PERIOD == _REPEAT_PERIOD - 1
        if is_due and stream in self._best and self._best[stream][1].batch != job.batch:
            job = replace(job, flags_of=self._best.pop(stream)[1].flags_of)
        return replace(job, recipe=recipe)

    def _advise(self) -> _Advice:
        advice = _Advice(tuple(dict.fromkeys(text for _, text in self._favourites)), self._factors())
        self._favourites = []
        for name in self._cost:
            self._brought[name] *= _MEMORY
            self._cost[name] *= _MEMORY
        return advice

    def _factors(self) -> dict[str, float]:
        """What each transform brought for its cost, against what all did."""
        if not (brought := sum(self._brought.values())):
            return {}
        usual = brought / sum(self._cost.values())
        ratios = {
            name: (self._brought[name] / usual + _PRIOR_COST) / (cost + _PRIOR_COST)
            for name, cost in self._cost.items()
        }
        return {name: min(_MOST_SHIFT, max(1 / _MOST_SHIFT, ratio)) for name, ratio in ratios.items()}
