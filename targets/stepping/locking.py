"""The library's own atomic operations and locks: with C's orders in IR, and with barriers on a processor."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from litmus.atomics import Order
from litmus.unknown import Cause
from targets.isa.base import Unsupported
from targets.isa.cpu import Tags
from targets.isa.word import Word
from targets.stepping.accesses import Accesses
from targets.stepping.point import Status

_LOCK_BITS = 32
#: A state of a mutex, beside free and held.
DESTROYED = 2


def tags(cpu: Accesses, order: Order) -> Tags:
    return cpu.isa.order_tags.get(order, ())


def barrier(cpu: Accesses) -> None:
    """What a processor needs before a write to release, and after a read to acquire."""
    if not cpu.isa.order_tags:
        cpu.fence(*cpu.isa.barrier)


def load_acquire(cpu: Accesses, address: Word, bits: int) -> int:
    number = cpu.number(cpu.load(address, bits, tags(cpu, Order.ACQUIRE)))
    barrier(cpu)
    return number


def store_release(cpu: Accesses, address: Word, value: Word) -> None:
    barrier(cpu)
    cpu.store(address, value, tags(cpu, Order.RELEASE))


def change(
    cpu: Accesses, address: Word, order: Order, new: Callable[[int], int | None], bits: int = _LOCK_BITS
) -> int | None:
    """An update of the library's own. It gives the old number, or None if ``new`` has none for that."""
    acquires, releases = order.includes(Order.ACQUIRE), order.includes(Order.RELEASE)
    if releases:
        barrier(cpu)
    old = cpu.update(
        address,
        bits,
        lambda old: old.like(new(old.node) or 0),
        tags(cpu, Order.ACQUIRE if acquires else Order.RELAXED) or cpu.isa.update_tags,
        tags(cpu, Order.RELEASE if releases else Order.RELAXED) or cpu.isa.update_tags,
        lambda old: old.derived(new(old.node) is not None, 1),
    )
    if new(old.node) is None:
        return None
    if acquires:
        barrier(cpu)
    return old.node


def take(cpu: Accesses, lock: Word, new: Callable[[int], int | None], bits: int = _LOCK_BITS) -> bool:
    """Try a lock. Unless some thread can see it held, a turn that takes it and lets it go is idle."""
    before = cpu.status
    if change(cpu, lock, Order.ACQUIRE, new, bits) is None:
        return False
    visits = {} if lock.node in cpu.world.tried else before.visits
    _restore(cpu, before._replace(held=(*before.held, lock.node), visits=visits))
    return True


@contextmanager
def letting_go(cpu: Accesses, lock: Word) -> Iterator[None]:
    """A turn that began with the lock held has let other threads in, and so is not idle."""
    held = list(cpu.status.held)
    if lock.node not in held:
        raise Unsupported("a thread unlocks what it has not locked", Cause.UNDEFINED)
    held.remove(lock.node)
    before = cpu.status
    yield
    _restore(
        cpu,
        before._replace(
            held=tuple(held), visits=before.visits_where(lambda then: lock.node not in then.held)
        ),
    )


def _restore(cpu: Accesses, to: Status) -> None:
    """The accesses of a library's lock are no part of what a loop's turn does."""
    cpu.status = cpu.status._replace(
        held=to.held, visits=to.visits, touched=to.touched, updated=to.updated, put_back=to.put_back
    )


def lock(cpu: Accesses, mutex: Word, bits: int = _LOCK_BITS) -> None:
    if not take(cpu, mutex, if_free, bits):
        cpu.wait()


def unlock(cpu: Accesses, mutex: Word, bits: int = _LOCK_BITS) -> None:
    with letting_go(cpu, mutex):
        store_release(cpu, mutex, cpu.word(0, bits))


def if_free(state: int) -> int | None:
    if state == DESTROYED:
        raise Unsupported("a mutex is used after it was destroyed", Cause.UNDEFINED)
    return None if state else 1
