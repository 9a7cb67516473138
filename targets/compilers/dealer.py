"""Draw from a list as from a deck of cards: each choice comes once before any comes again."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

#: A lingering dealer repeats so many turns, and takes the next ones after so many.
_HAND, _SPAN = 48, 960


@dataclass(frozen=True)
class Dealer:
    """Independent draws can miss a rare flag for hundreds of turns. No turn needs an earlier one."""

    seed: int
    turn: int

    def deal(self, choices: Sequence[str], chance: float = 1.0) -> list[str]:
        """This turn's choice, then the others in case it does not fit. Empty with odds 1 - ``chance``."""
        deck = [*choices, *[""] * round(len(choices) * (1 - chance) / chance)]
        if not deck:
            return []
        lap, place = divmod(self.turn, len(deck))
        random.Random(f"{self.seed} {lap} {deck}").shuffle(deck)
        return [each for each in (*deck[place:], *deck[:place]) if each] if deck[place] else []

    def lingering(self) -> "Dealer":
        """For choices that are costly the first time. At most every other turn is new, even at the start."""
        span, turn = divmod(self.turn, _SPAN)
        return Dealer(self.seed, span * _HAND + turn // (4 if turn % 2 else 2) % _HAND)

    def rng(self, purpose: str) -> random.Random:
        """For the tosses that go with this turn's choice."""
        return random.Random(f"{self.seed} {self.turn} {purpose}")
