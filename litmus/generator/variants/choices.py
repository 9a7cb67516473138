"""What the rules share: random choices, and the places and orders to choose among."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

from litmus.atomics import CAS_ORDERS, LOAD_ORDERS, STORE_ORDERS, UPDATE_ORDERS, Kind, Order
from litmus.capabilities import Capabilities
from litmus.generator.draft import Cell, Draft, Step, Style
from litmus.spellings import function_for
from litmus.types import LONG, Int, integer
from litmus.widths import atomic_widths

T = TypeVar("T")


@dataclass
class Choices:
    """One rule's random choices. It changes the share ``rate`` of the places where it fits."""

    rng: random.Random
    capabilities: Capabilities
    rate: float = 1.0
    focus: tuple[Step | Cell, ...] = ()  # if there are any, the only places to change

    def some(self, places: Iterable[T]) -> list[T]:
        """At least one, if there is one."""
        found = [place for place in places if not self.focus or place in self.focus]
        chosen = [place for place in found if self.rng.random() < self.rate]
        return chosen or self.rng.sample(found, min(1, len(found)))

    def chance(self, share: float = 0.5) -> bool:
        return self.rng.random() < share

    def integer(self) -> Int:
        """Those wider than ``long`` come twice as often: each compiler has separate code for them."""
        widths = list(atomic_widths(self.capabilities))
        widths += [bits for bits in widths if bits > LONG.bits]
        return integer(self.rng.choice(widths), self.chance())


def of_kind(draft: Draft, *kinds: Kind) -> Iterator[Step]:
    return (step for step in draft.steps() if step.kind in kinds and step.cell.style is not Style.PLAIN)


def legal_orders(step: Step) -> tuple[Order, ...]:
    if step.kind is Kind.FENCE:
        return UPDATE_ORDERS[1:]
    return UPDATE_ORDERS if step.updates else LOAD_ORDERS if step.reads else STORE_ORDERS


def signal_fence(step: Step) -> str:
    """The function that looks like this fence, and orders nothing between threads."""
    return function_for(Kind.SIGNAL_FENCE, gnu=step.cell.style is Style.GNU)


def other_orders(step: Step, capabilities: Capabilities) -> list[Order]:
    """Of a CAS, for the way that it does not go."""
    pairs = product(UPDATE_ORDERS, LOAD_ORDERS) if capabilities.any_failure_order else CAS_ORDERS
    return [pair[not step.fails] for pair in pairs if pair[step.fails] is step.order]
