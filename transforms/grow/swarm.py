"""Draw one subject's steps: which transforms it uses, where they go, and how much they may cost."""

import difflib
import math
from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from litmus.capabilities import Capabilities
from litmus.errors import InputError
from transforms.grow.catalogue import CATALOGUE, Effect, Transform, Where
from transforms.grow.rng import Rng
from transforms.grow.state import Access, GrowingTest, Site

#: Past this the oracle gets slow. Later steps that would add more go to dead code.
_MAX_FORKS = 3
#: The percentage of subjects that get no new barrier between a thread's original accesses. On x86 any
#: update is one, so without this rule hardly a subject could show the weak outcomes of its source.
_OPEN_PERCENT = 75
_MOST_WEIGHT = 1e9
_ANCHOR_TRIES = 5
_TRANSFORM_TRIES = 60


def resolve_weights(weights: Mapping[str, float] | None, capabilities: Capabilities) -> dict[str, float]:
    """The weight of each transform in use. A key of ``weights`` is a transform, a family or ``"*"``;
    its value multiplies the default weight, and the most specific key counts."""
    given = weights or {}
    names = {"*", *CATALOGUE, *(each.family for each in CATALOGUE.values())} if given else set()
    for key, value in given.items():
        if key not in names:
            hint = "".join(
                f"; did you mean '{name}'?" for name in difflib.get_close_matches(str(key), names, 1)
            )
            raise InputError(f"no transform or family is called '{key}'{hint}")
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _MOST_WEIGHT:
            raise InputError(f"the weight of '{key}' must be a number from 0 to 1e9, not {value!r}")
    resolved = {
        name: each.weight * _given(each, given)
        for name, each in CATALOGUE.items()
        if each.available(capabilities)
    }
    if not any(resolved.values()):
        raise InputError("the weights leave no transform to apply")
    return {name: weight for name, weight in resolved.items() if weight}


def scaled_weights(weights: Mapping[str, float], factors: Mapping[str, float]) -> dict[str, float]:
    """``weights``, with that of each transform in ``factors`` multiplied by its factor."""
    scaled = {name: _given(CATALOGUE[name], weights) * factor for name, factor in factors.items()}
    return {**weights, **{name: min(_MOST_WEIGHT, weight) for name, weight in scaled.items()}}


def _given(transform: Transform, weights: Mapping[str, float]) -> float:
    return weights.get(transform.name, weights.get(transform.family, weights.get("*", 1)))


class _Weighted:
    def __init__(self, weights: Mapping[str, float]) -> None:
        self.transforms = [CATALOGUE[name] for name in weights]
        self._sums = list(accumulate(weights.values()))

    def draw(self, rng: Rng) -> Transform:
        point = math.ldexp(rng.below(1 << 30), -30) * self._sums[-1]
        return self.transforms[bisect(self._sums, point, hi=len(self._sums) - 1)]


class Swarm:
    """Each subject uses a random subset of the transforms, so that rare mixes of them come up often."""

    def __init__(self, test: GrowingTest, rng: Rng, weights: Mapping[str, float]) -> None:
        self._test, self._rng = test, rng
        percent = rng.between(25, 75)
        enabled = {
            name: weight * rng.pick((1, 1, 3)) for name, weight in weights.items() if rng.chance(percent)
        }
        self._everything = _Weighted(weights)
        self._enabled = _Weighted(enabled or weights)
        self._open = rng.chance(_OPEN_PERCENT)
        self._forks = 0
        self._used: Counter[str] = Counter()
        self._first_sites, self._first_accesses = list(test.sites), list(test.accesses)
        self._openers = [each for each in self._enabled.transforms if each.where is Where.PRISTINE]

    def draw(self) -> tuple[Transform, Site | Access] | None:
        """The next transform and its anchor, or None if nothing seems to apply."""
        while self._openers:
            opener = self._openers.pop(self._rng.below(len(self._openers)))
            if anchor := self._place(opener):
                return opener, anchor
        for attempt in range(2 * _TRANSFORM_TRIES):
            chosen = (self._enabled if attempt < _TRANSFORM_TRIES else self._everything).draw(self._rng)
            if anchor := self._place(chosen):
                return chosen, anchor
        return None

    def _place(self, transform: Transform) -> Site | Access | None:
        if transform.limit is not None and self._used[transform.name] >= transform.limit:
            return None
        for _ in range(_ANCHOR_TRIES):
            candidates = self._candidates(transform.where)
            if not candidates:
                continue
            anchor = self._rng.pick(candidates)
            if self._affordable(transform, anchor) and transform.applies(self._test, anchor):
                self._used[transform.name] += 1
                self._forks += transform.forks and not anchor.site.block.dead
                return anchor
        return None

    def _candidates(self, where: Where) -> Sequence[Site | Access]:
        """The test's own code is what can fail, so it gets more than its share of the steps."""
        test = self._test
        if where is Where.DEAD:
            return test.dead_sites
        if where is Where.PRISTINE:
            return self._first_accesses if test.pristine else ()
        if where is Where.ACCESS:
            return self._first_accesses if self._rng.chance(35) else test.accesses
        return self._first_sites if self._rng.chance(25) else test.sites

    def _affordable(self, transform: Transform, anchor: Site | Access) -> bool:
        block = anchor.site.block
        if block.dead:
            return True
        if transform.forks and (self._forks >= _MAX_FORKS or block.trips > 1 or block.spins):
            return False
        if transform.effect is Effect.NONE:
            return True
        if block.spins or self._test.at_event_limit:
            return False
        sensitive = anchor.site.in_window or (isinstance(anchor, Access) and anchor.original)
        return not (self._open and sensitive and transform.effect is Effect.BARRIER)
