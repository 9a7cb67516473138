"""Rules that put branches and loops around a test's steps, which invite a compiler to move or merge them."""

from collections.abc import Iterator
from dataclasses import replace

from litmus.atomics import Kind
from litmus.generator.draft import OPERATOR, Draft, Step, Style, Twin
from litmus.generator.spelling import function_of
from litmus.generator.variants.dice import Dice, legal_orders, other_orders, signal_fence


def waiting(draft: Draft, dice: Dice) -> None:
    """A thread spins until it sees its flag, and so needs no branch around the rest."""
    guards = [step for step in draft.steps() if step.guards]
    if not all(_soon_or_late(draft, step) for step in guards):
        return
    for step in guards:
        step.waits, step.probe = True, None
        step.keeps_value = step.keeps_success = True


def _soon_or_late(draft: Draft, step: Step) -> bool:
    """Whether what it waits for is sure to come and to stay, if no thread waits for ever before it."""
    flag = step.source
    if not flag or step.retries or step.kind not in (Kind.LOAD, Kind.CAS):
        return False
    others = [each for each in step.cell.chain if each is not step]
    # A CAS that is to fail might succeed while it waits.
    return others == [flag] and not (flag.weak or step.fails) and flag.written != step.cell.initial


def looped(draft: Draft, dice: Dice) -> None:
    """Steps stand in a loop that runs once. At times its counter indexes each location, as if an array."""
    for thread in dice.some(draft.threads):
        start = 0 if dice.coin() else dice.rng.randrange(len(thread))
        thread[start].loop = len(thread) if dice.coin(0.6) else dice.rng.randint(1, len(thread) - start)
        thread[start].indexed = dice.coin(0.6 if thread[start].loop == 1 else 0.1)


def unrun_echo(draft: Draft, dice: Dice) -> None:
    """A load or a store comes again in a branch that is never taken. At times it is in a branch itself."""
    places = [(thread, step) for thread in draft.threads for step in thread]
    places = [(thread, step) for thread, step in places if step.kind in (Kind.LOAD, Kind.STORE)]
    for thread, step in dice.some(places)[:2]:
        echo = replace(step, only_if=False, guards=False, waits=False, consumes=False, twin=None, loop=0)
        echo.operand, echo.supplies = step.cell.type.convert(step.operand ^ 1), {}
        at = thread.index(step)
        if dice.coin() and not (step.guards or step.consumes):
            step.only_if = True
        earlier = step.reads and dice.coin()
        thread.insert(dice.rng.randint(0, at) if earlier else dice.rng.randint(at + 1, len(thread)), echo)


def both_arms(draft: Draft, dice: Dice) -> None:
    """A step, or its whole thread, stands in both arms of a branch. In the arm that never runs the step
    differs in one way, as a compiler that merges the two must notice."""
    plain = any(cell.style is Style.PLAIN for cell in draft.cells)
    for step in dice.some(draft.steps())[:2]:
        twin = dice.rng.choice([replace(step), *_twins(step, dice)])
        step.twin = Twin(twin, first=dice.coin(), whole=dice.coin(0.6 if plain else 0.3))


def _twins(step: Step, dice: Dice) -> Iterator[Step]:
    if step.writes:
        yield replace(step, operand=step.cell.type.convert(step.operand ^ 1))
    if function_of(step) == OPERATOR:
        return
    orders = legal_orders(step)
    for _ in range(3):
        weaker = [order for order in orders if not order.includes(step.order)]
        twin = replace(step, order=dice.rng.choice(weaker or orders), consumes=False)
        if step.kind is Kind.CAS and twin.other_order not in other_orders(twin):
            twin.other_order = dice.rng.choice(other_orders(twin))
        yield twin
    if step.kind is Kind.FENCE:
        yield replace(step, function=signal_fence(step))
    if step.kind is Kind.CAS and not step.function:
        yield from [replace(step, weak=not step.weak)] * 2
