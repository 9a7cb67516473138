"""Draw executions that a model only just forbids, at sizes where there are too many to list.

An execution that needs all of its events has a cycle through them. So draw a cycle of threads that talk
through locations, with the strongest orders, and weaken it for as long as the model forbids it.
"""

import random
from collections.abc import Iterator
from itertools import accumulate, pairwise

from litmus.atomics import Order
from litmus.generator.evaluate import Axioms
from litmus.generator.execution import NONE, Access, Event, Execution, canonical, drops, weaker_orders
from litmus.generator.minimal import is_test, weakest

_ACCESSES = {Access.STORE: 5, Access.LOAD: 4, Access.UPDATE: 1}
_SIMPLE = (Access.STORE, Access.LOAD)
_FENCE = Event(Access.FENCE, NONE, NONE, NONE, Order.SEQ_CST)


def sample(axioms: Axioms, events: int, threads: int, rng: random.Random, tries: int) -> Iterator[Execution]:
    """Each has exactly so many events, in at most so many threads. One may come more than once."""
    for _ in range(tries):
        cycle = _cycle(events, rng.randint(2, threads), rng)
        if not cycle or axioms.allow(cycle):
            continue
        # Most cycles have a short cut. That shows sooner here than after weakening.
        kinds = (event.access for thread in cycle for event in thread)
        shorter = (each for kind, each in zip(kinds, drops(cycle), strict=True) if kind in _SIMPLE)
        if all(map(axioms.allow, shorter)) and all(
            map(axioms.allow, drops(cycle := _relaxed(axioms, cycle, rng)))
        ):
            found = weakest(axioms, cycle)
            if sum(map(len, found)) == events and is_test(axioms, found):
                yield canonical(found)


def _cycle(events: int, threads: int, rng: random.Random) -> Execution | None:
    ends = [0, *sorted(rng.sample(range(1, events), threads - 1)), events]
    inner = [at for at in range(events) if at not in ends and at + 1 not in ends]
    fences = {at for at in inner if rng.random() < 0.75 and (at - 1 not in inner or rng.random() < 0.5)}
    # A new location starts only within a thread, so each thread shares one with the next.
    starts = [
        at not in ends and at not in fences and (at - 1 in fences or rng.random() < 0.8)
        for at in range(events)
    ]
    if not any(starts):
        return None
    first = starts.index(True)
    around = [*range(first, events), *range(first)]
    made, value = [_FENCE] * events, 0
    for at, location in zip(around, accumulate(int(starts[at]) for at in around), strict=True):
        if at not in fences:
            # Along the cycle, each access comes after the last in coherence order.
            value = 0 if starts[at] else value
            (access,) = rng.choices(list(_ACCESSES), list(_ACCESSES.values()))
            if access is Access.LOAD and not starts[at] and made[at - 1].access is Access.LOAD:
                access = Access.STORE  # two loads of one value are in no order
            read, writes = NONE if access is Access.STORE else value, access is not Access.LOAD
            value += writes
            made[at] = Event(access, location, read, value if writes else NONE, Order.SEQ_CST)
    return tuple(tuple(made[start:end]) for start, end in pairwise(ends))


def _relaxed(axioms: Axioms, cycle: Execution, rng: random.Random) -> Execution:
    """The orders of accesses go first, and in any order: otherwise no fence would be needed."""
    threads = [list(thread) for thread in cycle]
    places = [(thread, at) for thread in threads for at, event in enumerate(thread) if event != _FENCE]
    for thread, at in rng.sample(places, len(places)):
        event = thread[at]
        for order in (Order.RELAXED, *weaker_orders(event)):
            thread[at] = event._replace(order=order)
            if not axioms.allow(tuple(map(tuple, threads))):
                break
        else:
            thread[at] = event
    return tuple(map(tuple, threads))
