"""Kendall's tau between two orders, and random orders at a set tau."""

import random
from collections.abc import Sequence
from itertools import combinations


def tau_between(reference: Sequence[str], order: Sequence[str]) -> float:
    """From 1, the same order, to -1, its reverse. ``order`` holds two or more of the reference's items."""
    places = {name: place for place, name in enumerate(reference)}
    signs = [1 if places[first] < places[second] else -1 for first, second in combinations(order, 2)]
    return sum(signs) / len(signs)


def order_at(reference: Sequence[str], tau: float, rng: random.Random) -> list[str]:
    """As near to ``tau`` as a whole number of discordant pairs allows.

    An order is a digit for each item: how many later items of the reference stand before it. The digits add
    up to the discordant pairs, so those of a random order are moved, at random, until the sum is right.
    """
    limits = range(len(reference) - 1, -1, -1)
    digits = [rng.randint(0, limit) for limit in limits]
    missing = round((1 - tau) / 2 * sum(limits)) - sum(digits)
    step = 1 if missing > 0 else -1
    # Each digit moves in proportion to its room, so that no item is pinned to an end before the others.
    room = [limit - digit if step > 0 else digit for limit, digit in zip(limits, digits, strict=True)]
    for item in rng.sample(range(len(room)), abs(missing), counts=room) if missing else ():
        digits[item] += step
    order: list[str] = []
    for name, digit in zip(reversed(reference), reversed(digits), strict=True):
        order.insert(digit, name)
    return order
