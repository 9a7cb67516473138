"""Rules that put beside a step another like it, so that one of the two looks redundant."""

from litmus.atomics import Kind, Order
from litmus.generator.draft import Draft, Step, fence
from litmus.generator.variants.dice import Dice, legal_orders, of_kind, signal_fence


def _ordered(draft: Draft, dice: Dice, kind: Kind) -> list[tuple[list[Step], Step]]:
    steps = dice.some(step for step in of_kind(draft, kind) if step.order is not Order.RELAXED)
    return [(thread, step) for thread in draft.threads for step in thread if step in steps]


def second_load(draft: Draft, dice: Dice) -> None:
    """A load is relaxed, and leaves its order to another beside it, whose result may be unused."""
    for thread, step in _ordered(draft, dice, Kind.LOAD):
        other = Step(Kind.LOAD, step.order, step.cell, step.source, keeps_value=dice.coin())
        step.order = Order.RELAXED
        # By coherence, a later load reads no older write, and an earlier load no newer one.
        later = other.keeps_value or step.source is not None
        thread.insert(thread.index(step) + later, other)


def second_store(draft: Draft, dice: Dice) -> None:
    """An ordered store is overwritten at once, or writes what was just written or loaded."""
    for thread, step in _ordered(draft, dice, Kind.STORE):
        other, chain, later = Step(Kind.STORE, Order.RELAXED, step.cell), step.cell.chain, dice.coin()
        if not later:
            step.source, step.neutral, step.copies = other, True, dice.coin()
        thread.insert(thread.index(step) + later, other)
        chain.insert(chain.index(step) + later, other)


def second_fence(draft: Draft, dice: Dice) -> None:
    """Beside a fence stands one that cannot replace it: a weaker one, or a signal fence."""
    for thread, step in _ordered(draft, dice, Kind.FENCE):
        weaker = [order for order in legal_orders(step) if not order.includes(step.order)]
        other = fence(dice.rng.choice(weaker))
        if dice.coin(0.25):
            other.order, other.function = dice.rng.choice((step.order, Order.SEQ_CST)), signal_fence(other)
        thread.insert(thread.index(step) + dice.coin(), other)
