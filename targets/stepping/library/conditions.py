"""Condition variables.

A wait may always end for no reason. So in the first search it only lets go of the mutex and takes it again,
and a signal does nothing. That finds all but a lost signal. In a second search, where the world ``sleeps``,
only a signal ends a wait.
"""

from functools import cache, partial

from litmus.atomics import Order
from litmus.cat.relations import members
from targets.isa.word import Word
from targets.stepping import locking
from targets.stepping.cpu import Stepper
from targets.stepping.library.calls import INT_BITS, Routine, first_argument, give, load_pointer, succeed

_STD, _LIBCXX = "_ZNSt18condition_variable", "_ZNSt3__118condition_variable"


def _sleepers(cpu: Stepper) -> Word:
    """The address of a mask of the threads that wait."""
    return cpu.word(cpu.heap.common(("sleepers", cpu.number(cpu.argument(0))), bytes(INT_BITS // 8)))


def _mutex(by_lock: bool, cpu: Stepper) -> Word:
    """C++ passes a ``unique_lock``, which starts with a pointer to the mutex."""
    return load_pointer(cpu, cpu.argument(1)) if by_lock else cpu.argument(1)


def _wait(by_lock: bool, cpu: Stepper) -> None:
    cpu.world.has_waited = True
    if cpu.world.sleeps:
        locking.change(cpu, _sleepers(cpu), Order.RELAXED, lambda mask: mask | 1 << cpu.thread)
        cpu.note_effect()
    locking.unlock(cpu, _mutex(by_lock, cpu))
    cpu.proceed(_sleep if cpu.world.sleeps else _wake, by_lock)


def _sleep(cpu: Stepper, by_lock: bool) -> None:
    mask = cpu.number(cpu.load(_sleepers(cpu), INT_BITS, locking.tags(cpu, Order.RELAXED)))
    if mask >> cpu.thread & 1:
        cpu.wait()
    cpu.proceed(_wake, by_lock)


def _wake(cpu: Stepper, by_lock: bool) -> None:
    locking.lock(cpu, _mutex(by_lock, cpu))
    give(cpu, 0)


def _signal(wakes_all: bool, cpu: Stepper) -> int:
    @cache
    def left(mask: int) -> int | None:
        if wakes_all or mask.bit_count() < 2:
            return 0 if mask else None
        return mask ^ 1 << list(members(mask))[cpu.choice(mask.bit_count())]

    if cpu.world.sleeps:
        locking.change(cpu, _sleepers(cpu), Order.RELAXED, left)
    return 0


CONDITIONS: dict[str, Routine] = {
    **{f"{prefix}_{name}": succeed for prefix in ("pthread_cond", "cnd") for name in ("init", "destroy")},
    **{f"{std}{name}1Ev": first_argument for std in (_STD, _LIBCXX) for name in "CD"},
    **dict.fromkeys(("pthread_cond_wait", "cnd_wait"), partial(_wait, False)),
    f"{_STD}4waitERSt11unique_lockISt5mutexE": partial(_wait, True),
    f"{_LIBCXX}4waitERNS_11unique_lockINS_5mutexEEE": partial(_wait, True),
    **dict.fromkeys(
        ("pthread_cond_signal", "cnd_signal", f"{_STD}10notify_oneEv", f"{_LIBCXX}10notify_oneEv"),
        partial(_signal, False),
    ),
    **dict.fromkeys(
        ("pthread_cond_broadcast", "cnd_broadcast", f"{_STD}10notify_allEv", f"{_LIBCXX}10notify_allEv"),
        partial(_signal, True),
    ),
}
