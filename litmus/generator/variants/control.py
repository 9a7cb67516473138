"""Rules that put branches and loops around a test's steps, which invite a compiler to move or merge them."""

from collections.abc import Iterator
from dataclasses import replace

from litmus.atomics import Kind
from litmus.generator.draft import OPERATOR, DeadCopy, Draft, Step, Style
from litmus.generator.spelling import function_of
from litmus.generator.variants.choices import Choices, legal_orders, other_orders, signal_fence


def waiting(draft: Draft, choose: Choices) -> None:
    """A thread spins until it sees its flag, and so needs no branch around the rest."""
    guards = [step for step in draft.steps() if step.guards]
    if not all(_wait_ends(draft, step) for step in guards):
        return
    for step in guards:
        step.waits, step.probe = True, None
        step.keeps_value = step.keeps_success = True


def _wait_ends(draft: Draft, step: Step) -> bool:
    """Whether what it waits for is sure to come and to stay, if no thread waits for ever before it."""
    flag = step.source
    if not flag or step.retries or step.kind not in (Kind.LOAD, Kind.CAS):
        return False
    if step.cell.style is Style.PLAIN:
        return False  # a compiler may assume that a loop with no atomic access ends
    others = [each for each in step.cell.chain if each is not step]
    # A CAS that is to fail might succeed while it waits.
    return others == [flag] and not (flag.weak or step.fails) and flag.written != step.cell.initial


def looped(draft: Draft, choose: Choices) -> None:
    """Steps stand in a loop that runs once. At times its counter indexes each location, or is stored."""
    for thread in choose.some(draft.threads):
        start = 0 if choose.chance() else choose.rng.randrange(len(thread))
        thread[start].loop = len(thread) if choose.chance(0.6) else choose.rng.randint(1, len(thread) - start)
        thread[start].indexed = choose.chance(0.6 if thread[start].loop == 1 else 0.1)
        thread[start].counted = choose.chance(0.6)


def unrun_echo(draft: Draft, choose: Choices) -> None:
    """A load or a store comes again in a branch that is never taken. At times it is in a branch itself."""
    places = [(thread, step) for thread in draft.threads for step in thread]
    places = [(thread, step) for thread, step in places if step.kind in (Kind.LOAD, Kind.STORE)]
    for thread, step in choose.some(places)[:2]:
        echo = replace(step, only_if=False, guards=False, waits=False, consumes=False, dead_copy=None, loop=0)
        echo.operand, echo.supplies = step.cell.type.convert(step.operand ^ 1), {}
        at = thread.index(step)
        if choose.chance() and not (step.guards or step.consumes):
            step.only_if = True
        earlier = step.reads and choose.chance()
        thread.insert(choose.rng.randint(0, at) if earlier else choose.rng.randint(at + 1, len(thread)), echo)


def both_arms(draft: Draft, choose: Choices) -> None:
    """A step, or its whole thread, stands in both arms of a branch. In the arm that never runs the step
    differs in one way, as a compiler that merges the two must notice."""
    plain = any(cell.style is Style.PLAIN for cell in draft.cells)
    for step in choose.some(draft.steps())[:2]:
        copy = choose.rng.choice([replace(step), *_dead_copies(step, choose)])
        step.dead_copy = DeadCopy(copy, first=choose.chance(), whole=choose.chance(0.6 if plain else 0.3))


def _dead_copies(step: Step, choose: Choices) -> Iterator[Step]:
    if step.writes:
        yield replace(step, operand=step.cell.type.convert(step.operand ^ 1))
    if function_of(step) == OPERATOR:
        return
    orders = legal_orders(step)
    for _ in range(3):
        weaker = [order for order in orders if not order.includes(step.order)]
        copy = replace(step, order=choose.rng.choice(weaker or orders), consumes=False)
        if step.kind is Kind.CAS and copy.other_order not in (
            others := other_orders(copy, choose.capabilities)
        ):
            copy.other_order = choose.rng.choice(others)
        yield copy
    if step.kind is Kind.FENCE:
        yield replace(step, function=signal_fence(step))
    if step.kind is Kind.CAS and not step.function:
        yield from [replace(step, weak=not step.weak)] * 2
