"""Mutexes and the other ways in which threads wait for each other, with glibc's layouts."""

from functools import partial

from litmus.atomics import Order
from litmus.unknown import Cause
from targets.isa.base import Unsupported
from targets.isa.word import Word
from targets.stepping import locking
from targets.stepping.cpu import Stepper
from targets.stepping.library.calls import INT_BITS, Routine, first_argument, give, succeed

_BUSY, _C11_BUSY, _SERIAL_THREAD = 16, 1, -1
_RECURSIVE = 1
#: The state of a lock for readers and writers is this, or else how many read.
_WRITER = 1 << 30
_RUNNING, _DONE = 1, 2
_LIBCXX = "_ZNSt3__1"


def _kind(cpu: Stepper, mutex: Word) -> Word:
    """The address of the field that says whether it is recursive."""
    return mutex + 8 + cpu.layout.pointer_size


def _set(cpu: Stepper, address: Word, value: Word | int) -> int:
    cpu.store(address, cpu.word(value, INT_BITS) if isinstance(value, int) else value.resize(INT_BITS))
    return 0


def _set_mutex(cpu: Stepper, kind: Word | int) -> int:
    _set(cpu, _kind(cpu, cpu.argument(0)), kind)
    return _set(cpu, cpu.argument(0), 0)


def _mutex_init(cpu: Stepper) -> int:
    attributes = cpu.argument(1)
    return _set_mutex(cpu, cpu.load(attributes, INT_BITS) if cpu.number(attributes) else 0)


def _takes_again(cpu: Stepper, mutex: Word) -> bool:
    held = cpu.status.held
    if mutex.node not in held or cpu.number(cpu.load(_kind(cpu, mutex), INT_BITS)) != _RECURSIVE:
        return False
    cpu.status = cpu.status._replace(held=(*held, mutex.node))
    return True


def _lock(has_kind: bool, cpu: Stepper) -> int:
    if not (has_kind and _takes_again(cpu, cpu.argument(0))):
        locking.lock(cpu, cpu.argument(0))
    return 0


def _try_lock(has_kind: bool, busy: int, cpu: Stepper) -> int:
    cpu.world.tried.add((mutex := cpu.argument(0)).node)
    return 0 if (has_kind and _takes_again(cpu, mutex)) or locking.take(cpu, mutex, locking.if_free) else busy


def _unlock(cpu: Stepper) -> int:
    mutex, held = cpu.argument(0), list(cpu.status.held)
    if held.count(mutex.node) > 1:
        held.remove(mutex.node)
        cpu.status = cpu.status._replace(held=tuple(held))
    else:
        locking.unlock(cpu, mutex)
    return 0


def _take_shared(writes: bool, only_tries: bool, cpu: Stepper) -> int:
    def taken(state: int) -> int | None:
        return (None if state else _WRITER) if writes else (None if state == _WRITER else state + 1)

    if only_tries:
        cpu.world.tried.add(cpu.argument(0).node)
    if locking.take(cpu, cpu.argument(0), taken):
        return 0
    return _BUSY if only_tries else cpu.wait()


def _let_go_shared(cpu: Stepper) -> int:
    with locking.letting_go(cpu, lock := cpu.argument(0)):
        locking.change(cpu, lock, Order.RELEASE, lambda state: 0 if state == _WRITER else state - 1)
    return 0


def _barrier_init(cpu: Stepper) -> int:
    _set(cpu, cpu.argument(0) + INT_BITS // 8, cpu.argument(2))
    return _set(cpu, cpu.argument(0), 0)


def _barrier_wait(cpu: Stepper) -> int:
    """The barrier counts every arrival, and each round ends at a multiple of its size."""
    barrier = cpu.argument(0)
    if not (size := cpu.number(cpu.load(barrier + INT_BITS // 8, INT_BITS))):
        raise Unsupported("the barrier was not initialised", Cause.UNDEFINED)
    arrived = (locking.change(cpu, barrier, Order.ACQ_REL, lambda count: count + 1) or 0) + 1
    if arrived % size:
        cpu.proceed(_await_round, arrived - arrived % size + size)
    return _SERIAL_THREAD


def _await_round(cpu: Stepper, end: int) -> None:
    if locking.load_acquire(cpu, cpu.argument(0), INT_BITS) < end:
        cpu.wait()
    give(cpu, 0)


def _semaphore_wait(cpu: Stepper) -> int:
    if (
        locking.change(cpu, cpu.argument(0), Order.ACQUIRE, lambda count: count - 1 if count else None)
        is None
    ):
        cpu.wait()
    return 0


def _semaphore_post(cpu: Stepper) -> int:
    locking.change(cpu, cpu.argument(0), Order.RELEASE, lambda count: count + 1)
    return 0


def _once(cpu: Stepper) -> int:
    def done(_: Word) -> None:
        locking.store_release(cpu, cpu.argument(0), cpu.word(_DONE, INT_BITS))
        give(cpu, 0)

    state = locking.change(cpu, cpu.argument(0), Order.ACQUIRE, {0: _RUNNING, _DONE: _DONE}.get)
    if state is None:
        cpu.wait()
    if state != _DONE:
        cpu.invoke(cpu.number(cpu.argument(1)), (), done)
    return 0


def _guard_acquire(cpu: Stepper) -> int:
    """Inline code tests the first byte. The second is the lock."""
    guard = cpu.argument(0)
    locking.lock(cpu, guard + 1, 8)
    if is_done := cpu.number(cpu.load(guard, 8, locking.tags(cpu, Order.RELAXED))):
        locking.unlock(cpu, guard + 1, 8)
    return int(not is_done)


def _guard_release(cpu: Stepper) -> None:
    locking.store_release(cpu, cpu.argument(0), cpu.word(1, 8))
    locking.unlock(cpu, cpu.argument(0) + 1, 8)


_NOTHING = (
    *(f"pthread_{kind}_destroy" for kind in ("mutexattr", "rwlock", "barrier")),
    "sem_destroy",
)
LOCKS: dict[str, Routine] = {
    **dict.fromkeys(_NOTHING, succeed),
    **dict.fromkeys(
        ("pthread_mutexattr_init", "pthread_spin_init", "pthread_rwlock_init"),
        lambda cpu: _set(cpu, cpu.argument(0), 0),
    ),
    "pthread_mutexattr_settype": lambda cpu: _set(cpu, cpu.argument(0), cpu.argument(1)),
    **dict.fromkeys(
        ("pthread_mutex_destroy", "pthread_spin_destroy", "mtx_destroy"),
        lambda cpu: _set(cpu, cpu.argument(0), locking.DESTROYED),
    ),
    "pthread_mutex_init": _mutex_init,
    "mtx_init": lambda cpu: _set_mutex(cpu, cpu.argument(1) & _RECURSIVE),
    **dict.fromkeys(("pthread_mutex_lock", "mtx_lock", f"{_LIBCXX}5mutex4lockEv"), partial(_lock, True)),
    "pthread_spin_lock": partial(_lock, False),
    "pthread_mutex_trylock": partial(_try_lock, True, _BUSY),
    "mtx_trylock": partial(_try_lock, True, _C11_BUSY),
    "pthread_spin_trylock": partial(_try_lock, False, _BUSY),
    f"{_LIBCXX}5mutex8try_lockEv": lambda cpu: 1 - _try_lock(False, 1, cpu),
    **dict.fromkeys(
        ("pthread_mutex_unlock", "mtx_unlock", "pthread_spin_unlock", f"{_LIBCXX}5mutex6unlockEv"), _unlock
    ),
    f"{_LIBCXX}5mutexD1Ev": first_argument,
    **{
        f"pthread_rwlock_{tries}{kind}lock": partial(_take_shared, kind == "wr", bool(tries))
        for tries in ("", "try")
        for kind in ("rd", "wr")
    },
    "pthread_rwlock_unlock": _let_go_shared,
    "pthread_barrier_init": _barrier_init,
    "pthread_barrier_wait": _barrier_wait,
    "sem_init": lambda cpu: _set(cpu, cpu.argument(0), cpu.argument(2)),
    "sem_wait": _semaphore_wait,
    "sem_post": _semaphore_post,
    **dict.fromkeys(("pthread_once", "call_once"), _once),
    "__cxa_guard_acquire": _guard_acquire,
    "__cxa_guard_release": _guard_release,
}
