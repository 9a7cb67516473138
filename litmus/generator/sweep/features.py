"""What tests of one operation differ in."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from litmus.capabilities import Capabilities
from litmus.data_layout import LP64, DataLayout

T = TypeVar("T")
FEATURES = (
    "type",
    "operation",
    "spelling",
    "operand",
    "order",
    "use",
    "place",
    "qualifier",
    "surroundings",
    "company",
    "fence",
)
#: Those that are not of the operation itself. The first choice of each is the plainest.
_SETTING = ("place", "qualifier", "surroundings", "company", "fence")
#: A prime. No feature has more choices than this.
SIDE = 31


@dataclass
class Row:
    """``numbers`` decide the features, and ``rng`` all else. A ``mild`` row has small values.

    A ``bare`` one has an atomic function on an integer and nothing else, which is a back end's usual work.
    """

    numbers: Mapping[str, int]
    rng: random.Random
    capabilities: Capabilities
    mild: bool = False
    layout: DataLayout = LP64  # which decides the sizes of structs
    bare: bool = False

    def choose(self, feature: str, choices: Sequence[T]) -> T:
        """Among those that suit the features before it."""
        assert len(choices) <= SIDE
        if self.bare and feature in _SETTING:
            return choices[0]
        return choices[self.numbers[feature] % len(choices)]

    def chance(self, share: float = 0.5) -> bool:
        return self.rng.random() < share
