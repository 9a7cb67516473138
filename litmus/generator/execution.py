"""Candidate executions of straight-line threads: their weakenings, and one form for each up to renaming."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import permutations
from typing import NamedTuple

from litmus.atomics import Order

#: In place of a location or a value that an event does not have.
NONE = -1


class Access(IntEnum):
    STORE = 0
    LOAD = 1
    UPDATE = 2
    FENCE = 3


class Event(NamedTuple):
    """The writes to a location write 1, 2, ... in coherence order, after the initial 0.

    So the values give both ``rf`` and ``co``. A read whose write was dropped reads ``NONE``: nothing ties it.
    """

    access: Access
    location: int
    read: int
    written: int
    order: Order


Thread = tuple[Event, ...]
Execution = tuple[Thread, ...]
#: The lengths of the threads, longest first.
Shape = tuple[int, ...]


def shape_of(execution: Execution) -> Shape:
    return tuple(sorted(map(len, execution), reverse=True))


def shapes(events: int, threads: int, longest: int | None = None) -> Iterator[Shape]:
    """The ways to share exactly so many events among exactly so many threads, the most even first."""
    if threads == 1:
        if 1 <= events <= (longest or events):
            yield (events,)
        return
    for first in range(1, min(events, longest or events) + 1):
        for rest in shapes(events - first, threads - 1, first):
            yield (first, *rest)


def acquires(order: Order) -> bool:
    return order.includes(Order.ACQUIRE)


def releases(order: Order) -> bool:
    return order.includes(Order.RELEASE)


def order_with(acquire: bool, release: bool) -> Order:
    return ((Order.RELAXED, Order.RELEASE), (Order.ACQUIRE, Order.ACQ_REL))[acquire][release]


def load_part(order: Order) -> Order:
    return order if order is Order.SEQ_CST else order_with(acquires(order), False)


def store_part(order: Order) -> Order:
    return order if order is Order.SEQ_CST else order_with(False, releases(order))


def weaker_orders(event: Event) -> tuple[Order, ...]:
    """One step down the lattice. A relaxed fence is no fence, so that step is a drop."""
    if event.order is Order.SEQ_CST:
        return (order_with(event.access is not Access.STORE, event.access is not Access.LOAD),)
    if event.order is Order.ACQ_REL:
        return (Order.ACQUIRE, Order.RELEASE)
    return () if event.order is Order.RELAXED or event.access is Access.FENCE else (Order.RELAXED,)


def _halves(update: Event) -> tuple[Event, Event]:
    return (
        Event(Access.LOAD, update.location, update.read, NONE, load_part(update.order)),
        Event(Access.STORE, update.location, NONE, update.written, store_part(update.order)),
    )


def _replaced(execution: Execution, thread: int, index: int, *events: Event) -> Execution:
    old = execution[thread][index]
    changed = (*execution[thread][:index], *events, *execution[thread][index + 1 :])
    threads = [each for each in (*execution[:thread], changed, *execution[thread + 1 :]) if each]
    if old.written == NONE or any(event.written != NONE for event in events):
        return tuple(threads)

    def close_gap(value: int) -> int:
        return NONE if value == old.written else value - (value > old.written)

    return tuple(
        tuple(
            Event(event.access, event.location, close_gap(event.read), close_gap(event.written), event.order)
            if event.location == old.location
            else event
            for event in each
        )
        for each in threads
    )


def positions(execution: Sequence[Sequence[object]]) -> list[tuple[int, int]]:
    return [(thread, index) for thread, events in enumerate(execution) for index in range(len(events))]


def drops(execution: Execution) -> Iterator[Execution]:
    """Each execution that lacks one of its events."""
    return (_replaced(execution, thread, index) for thread, index in positions(execution))


def reductions(execution: Execution) -> Iterator[Execution]:
    """Each execution that one dropped event, one dropped half of an update or one weaker order leaves."""
    yield from drops(execution)
    for thread, index in positions(execution):
        event = execution[thread][index]
        if event.access is Access.UPDATE:
            for half in _halves(event):
                yield _replaced(execution, thread, index, half)
        for order in weaker_orders(event):
            yield _replaced(execution, thread, index, event._replace(order=order))


def splits(execution: Execution) -> Iterator[Execution]:
    """Each execution in which one update has become a load and then a store."""
    for thread, index in positions(execution):
        if execution[thread][index].access is Access.UPDATE:
            yield _replaced(execution, thread, index, *_halves(execution[thread][index]))


def is_complete(execution: Execution) -> bool:
    """Every read has its write."""
    reads = (
        event for thread in execution for event in thread if event.access in (Access.LOAD, Access.UPDATE)
    )
    return all(event.read != NONE for event in reads)


def renamings(execution: Execution) -> Iterator[Execution]:
    """The execution under each order of its threads, with locations numbered as they appear."""
    for threads in permutations(execution):
        names = {NONE: NONE}
        yield tuple(
            tuple(
                Event(event.access, names.setdefault(event.location, len(names) - 1), *event[2:])
                for event in thread
            )
            for thread in threads
        )


def canonical(execution: Execution) -> Execution:
    return min(renamings(execution))
