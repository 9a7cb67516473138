"""Rules that change how a test asks for its orders."""

from litmus.atomics import Kind, Order
from litmus.generator.draft import Draft, Style, fence
from litmus.generator.execution import acquires, order_with, releases
from litmus.generator.variants.choices import Choices, legal_orders, of_kind, other_orders


def stronger_order(draft: Draft, choose: Choices) -> None:
    for step in choose.some(step for step in draft.steps() if step.cell.style is not Style.PLAIN):
        step.order = choose.rng.choice([order for order in legal_orders(step) if order.includes(step.order)])


def split_order(draft: Draft, choose: Choices) -> None:
    """An access leaves its order, or one half of it, to fences beside it."""
    for step in choose.some(step for step in draft.accesses() if step.order is not Order.RELAXED):
        thread = next(thread for thread in draft.threads if step in thread)
        before, after = (Order.RELEASE, releases(step.order)), (Order.ACQUIRE, acquires(step.order))
        if step.order is Order.SEQ_CST:
            before = after = (Order.SEQ_CST, True)
        elif step.order is Order.ACQ_REL and choose.chance(0.3):
            before, after = (
                (before, (Order.ACQUIRE, False)) if choose.chance() else ((Order.RELEASE, False), after)
            )
        step.order = order_with(acquires(step.order) and not after[1], releases(step.order) and not before[1])
        for side, (order, wanted) in enumerate((before, after)):
            at = thread.index(step)
            beside = thread[at + 1 : at + 2] if side else thread[max(0, at - 1) : at]
            if wanted and beside and not (beside[0].kind is Kind.FENCE and beside[0].order.includes(order)):
                both_ways = order is not Order.SEQ_CST and choose.chance(0.2)
                thread.insert(at + side, fence(Order.ACQ_REL if both_ways else order))


def cas_forms(draft: Draft, choose: Choices) -> None:
    """Any valid pair of orders; weak or strong; alone or in a loop; with any of its results kept."""
    for step in of_kind(draft, Kind.CAS):
        others = other_orders(step, choose.capabilities)
        # One that does not imply the order that matters cannot make up for its loss.
        apart = [order for order in others if not order.includes(step.order)]
        step.other_order = choose.rng.choice(apart if apart and choose.chance() else others)
        step.retries = not step.fails and not step.neutral and choose.chance(0.15)
        step.weak = choose.chance(0.7 if step.retries else 0.25)
        step.expected_in_memory = not step.guards and choose.chance(0.15)
        if step.keeps_value and choose.chance():
            # Success alone tells what a CAS read, unless it failed or tried again.
            only_success = not (step.fails or step.retries) and choose.chance()
            step.keeps_value, step.keeps_success = not only_success, only_success


def late_orders(draft: Draft, choose: Choices) -> None:
    """An order is known only at run time, so that the compiler branches on it or takes the strongest."""
    for step in choose.some(step for step in draft.steps() if step.order is not Order.RELAXED)[:2]:
        step.late_orders = True


def consume(draft: Draft, choose: Choices) -> None:
    """An acquire fence is a consume fence. So is a load, if all that follows it can depend on its result."""
    for thread in draft.threads:
        for at, step in enumerate(thread, 1):
            carried = step.kind is Kind.LOAD and step.keeps_value and not step.late_use
            carried &= all(later.kind is not Kind.FENCE for later in thread[at:])
            step.consumes = step.order is Order.ACQUIRE and (carried or step.kind is Kind.FENCE)
