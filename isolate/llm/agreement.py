"""Move a row only as far as the model's answers agree.

The model's first choices are ranked again beside the top rows, in several orders. A row may rise to the
worst place that it gets, which a model that repeats the order cannot make a high one. A row that is first
in every answer needs no more. A mild taste for long or famous names can hold one at a lower place, so for
those the same questions are asked without the failure, as controls. If the failure makes no difference to a
model, answers and controls are exchangeable, whatever its biases.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import comb

ORDERS = 6
#: The places that an answer fills. It is less than `ORDERS`, so that no position alone can hold a row there.
REACH = 5
_FINALISTS = 10
#: The chance that may be run of moving each of the first choices for nothing. Together they are 5%.
_RISKS = (0.032, 0.009, 0.009)

#: Ranks these names, shown in this order, with the failure or without. The last is how many more may follow.
Ask = Callable[[Sequence[str], bool, int], Sequence[str]]


@dataclass(frozen=True)
class Agreement:
    places: Mapping[str, int] = field(default_factory=dict)  # from 1, of the rows that rise
    doubt: str = ""  # why none does


def finalists_of(ranked: Sequence[str], first: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first[: len(_RISKS)], *ranked]))[:_FINALISTS]


def agree(ranked: Sequence[str], first: Sequence[str], ask: Ask, seed: int) -> Agreement:
    """``first`` is the model's first answer. No more is asked once no row can rise."""
    risks = dict(zip(first, _RISKS, strict=False))

    def rising(places: Mapping[str, int], answer: Sequence[str]) -> dict[str, int]:
        worst = {name: max(place, _place(name, answer)) for name, place in places.items()}
        return {name: place for name, place in worst.items() if place <= min(REACH, ranked.index(name))}

    if not (places := rising(dict.fromkeys(risks, 1), first)):
        return Agreement(doubt="its first choices are no higher than they were")
    orders = _rotations(finalists_of(ranked, first), random.Random(seed))
    for asked, order in enumerate(orders, 1):
        if not (places := rising(places, ask(order, True, 2 * ORDERS - asked))):
            return Agreement(doubt="its choices change with the order of the candidates")
    sure = {name: place for name, place in places.items() if place == 1}
    unsure = {name: place for name, place in places.items() if place > 1}
    if kept := sure | _beyond_controls(unsure, risks, orders, ask):
        return Agreement(kept)
    return Agreement(doubt=f"it also favours {next(iter(places))} when it is not shown the failure")


def _beyond_controls(
    places: dict[str, int], risks: Mapping[str, float], orders: Sequence[Sequence[str]], ask: Ask
) -> dict[str, int]:
    matched = dict.fromkeys(places, 0)
    for asked, order in enumerate(orders, 1):
        if not places:
            break
        control = ask(order, False, ORDERS - asked)
        matched = {name: matched[name] + (_place(name, control) <= place) for name, place in places.items()}
        places = {name: place for name, place in places.items() if _chance(matched[name]) <= risks[name]}
    return places


def _place(name: str, answer: Sequence[str]) -> int:
    return answer.index(name) + 1 if name in answer else REACH + 1


def _rotations(names: Sequence[str], rng: random.Random) -> list[list[str]]:
    """Of one shuffle, so that each name stands early, late and in between."""
    order = rng.sample(names, len(names))
    starts = (number * len(order) // ORDERS for number in range(ORDERS))
    return [order[start:] + order[:start] for start in starts]


def _chance(matched: int) -> float:
    """Fisher's exact test: that every answer places a row so high, where only this many controls do."""
    return comb(ORDERS + matched, ORDERS) / comb(2 * ORDERS, ORDERS)
