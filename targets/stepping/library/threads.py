"""Threads, as POSIX, C11, libstdc++ and libc++ have them. A thread's handle is its number, plus one."""

from collections.abc import Callable
from functools import partial

from litmus.atomics import Order
from litmus.oracle.stateless.protocol import Start
from litmus.unknown import Cause
from targets.isa.base import Unsupported
from targets.isa.word import Word
from targets.stepping import locking
from targets.stepping.cpu import Stepper
from targets.stepping.ends import Partial, loaded, stored
from targets.stepping.events import Pause
from targets.stepping.library.calls import (
    INT_BITS,
    Routine,
    first_argument,
    give,
    load_pointer,
    succeed,
    virtual,
)
from targets.stepping.library.lifetime import (
    add_handler,
    await_thread,
    exit_at_once,
    exit_program,
    exit_thread,
    specific,
)
from targets.stepping.point import Launch
from targets.stepping.world import START_CELLS

#: Among the virtual functions of libstdc++'s ``thread::_State``.
_DELETE, _RUN = 1, 2
#: Among those of libc++'s ``__shared_weak_count``.
_ON_ZERO_WEAK = 4
_Body = Callable[[Stepper, int, Word], None]


def _create(cpu: Stepper, body: _Body, function: int, argument: Word) -> int:
    """The first argument says where the handle goes."""
    if cpu.is_alone:
        raise Pause
    cpu.end_earlier_locals()
    cpu.status = cpu.status._replace(children=cpu.status.children + 1)
    child = cpu.world.child(cpu.thread, cpu.status.children)
    cpu.store(cpu.argument(0), cpu.word(child + 1))
    launch = Launch(child, cpu.world.address_of(_begin, body, function, stored(argument)))
    locking.barrier(cpu)
    cpu.write_cell(START_CELLS + child, 1, locking.tags(cpu, Order.RELEASE), Start(child, launch))
    return 0


def _begin(cpu: Stepper, body: _Body, function: int, argument: int | Partial) -> None:
    cpu.read_cell(START_CELLS + cpu.thread, locking.tags(cpu, Order.ACQUIRE))
    locking.barrier(cpu)
    body(cpu, function, loaded(argument, cpu.layout.pointer_bits))


def _run_function(cpu: Stepper, function: int, argument: Word) -> None:
    cpu.invoke(function, [argument], partial(exit_thread, cpu))


def _run_state(cpu: Stepper, _: int, state: Word) -> None:
    def delete(_: Word) -> None:
        cpu.invoke(virtual(cpu, state, _DELETE), [state], lambda _: exit_thread(cpu, cpu.word(0)))

    cpu.invoke(virtual(cpu, state, _RUN), [state], delete)


def _create_with(function: int, cpu: Stepper) -> int:
    """The number is that of the argument."""
    return _create(cpu, _run_function, cpu.number(cpu.argument(function)), cpu.argument(function + 1))


def _start_state(cpu: Stepper) -> int:
    """The second argument is a ``unique_ptr``, by its address."""
    state = load_pointer(cpu, cpu.argument(1))
    cpu.store(cpu.argument(1), cpu.word(0))
    return _create(cpu, _run_state, 0, state)


def _await(cpu: Stepper, handle: Word) -> Word:
    thread = cpu.number(handle) - 1
    if thread not in range(len(cpu.world.threads.keys)):
        raise Unsupported("what is joined is no thread", Cause.UNDEFINED)
    if thread == cpu.thread:
        raise Unsupported("a thread joins itself", Cause.UNDEFINED)
    if thread in cpu.status.joined:
        raise Unsupported("a thread is joined twice", Cause.UNDEFINED)
    return loaded(await_thread(cpu, thread), handle.bits)


def _join(bits: int | None, cpu: Stepper) -> int:
    result = _await(cpu, cpu.argument(0))
    if cpu.number(place := cpu.argument(1)):
        cpu.store(place, result.resize(bits or result.bits))
    return 0


def _let_go(joins: bool, cpu: Stepper) -> None:
    """A ``std::thread`` is its handle, or 0."""
    if joins:
        _await(cpu, load_pointer(cpu, cpu.argument(0)))
    cpu.store(cpu.argument(0), cpu.word(0))


def _create_key(cpu: Stepper) -> int:
    key = cpu.world.keys.number((cpu.heap.fresh(cpu.caller, 1, 1, True), cpu.number(cpu.argument(1))))
    cpu.store(cpu.argument(0), cpu.word(key, INT_BITS))
    return 0


def _specific(cpu: Stepper) -> Word:
    return specific(cpu, cpu.number(cpu.argument(0, INT_BITS)))


def _set_specific(cpu: Stepper) -> int:
    cpu.store(_specific(cpu), cpu.argument(1))
    return 0


def _once_proxy(cpu: Stepper) -> None:
    """``std::call_once`` leaves its function in a thread-local variable."""
    place = cpu.word(cpu.thread_pointer + cpu.world.code.symbols["_ZSt11__once_call"])
    cpu.invoke(cpu.number(load_pointer(cpu, place)), (), partial(give, cpu))


def _release_weak(cpu: Stepper) -> None:
    """The count is one less than the number of owners."""
    counts, bits = cpu.argument(0), cpu.layout.pointer_bits
    if (
        locking.change(
            cpu, counts + 2 * cpu.layout.pointer_size, Order.ACQ_REL, lambda count: count - 1, bits
        )
        == 0
    ):
        cpu.invoke(virtual(cpu, counts, _ON_ZERO_WEAK), [counts], partial(give, cpu))


def _add_to_count(cpu: Stepper) -> Word:
    """libstdc++ counts references so, where it does not trust the compiler's atomics."""
    amount = cpu.number(cpu.argument(1, INT_BITS))
    return cpu.word(
        locking.change(cpu, cpu.argument(0), Order.ACQ_REL, lambda count: count + amount) or 0, INT_BITS
    )


_ATTRIBUTES = ("init", "destroy", "setdetachstate", "setstacksize", "setscope")
_NOTHING = ("pthread_detach", "thrd_detach", "pthread_key_delete", "tss_delete")
_EMPTY_MEMBERS = (
    "_ZNSt6thread6_StateD2Ev",
    "_ZNSt3__16threadD1Ev",
    "_ZNSt3__115__thread_structC1Ev",
    "_ZNSt3__115__thread_structD1Ev",
    "_ZNSt3__119__shared_weak_countD2Ev",
)
THREADS: dict[str, Routine] = {
    **dict.fromkeys((*_NOTHING, *(f"pthread_attr_{name}" for name in _ATTRIBUTES)), succeed),
    **dict.fromkeys(_EMPTY_MEMBERS, first_argument),
    "pthread_create": partial(_create_with, 2),
    "thrd_create": partial(_create_with, 1),
    "pthread_join": partial(_join, None),
    "thrd_join": partial(_join, INT_BITS),
    **dict.fromkeys(("pthread_self", "thrd_current", "__VERIFIER_tid"), lambda cpu: cpu.thread + 1),
    **dict.fromkeys(
        ("pthread_equal", "thrd_equal"), lambda cpu: cpu.argument(0).equals(cpu.argument(1)).resize(INT_BITS)
    ),
    **dict.fromkeys(("pthread_exit", "thrd_exit"), lambda cpu: exit_thread(cpu, cpu.argument(0))),
    "exit": lambda cpu: exit_program(cpu, cpu.argument(0)),
    **dict.fromkeys(("_exit", "_Exit"), lambda cpu: exit_at_once(cpu, cpu.argument(0))),
    **dict.fromkeys(("atexit", "__cxa_atexit"), partial(add_handler, False)),
    "__cxa_thread_atexit": partial(add_handler, True),
    **dict.fromkeys(("pthread_key_create", "tss_create"), _create_key),
    **dict.fromkeys(("pthread_getspecific", "tss_get"), lambda cpu: load_pointer(cpu, _specific(cpu))),
    **dict.fromkeys(("pthread_setspecific", "tss_set"), _set_specific),
    "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE": _start_state,
    **{f"{std}6thread4joinEv": partial(_let_go, True) for std in ("_ZNSt", "_ZNSt3__1")},
    **{f"{std}6thread6detachEv": partial(_let_go, False) for std in ("_ZNSt", "_ZNSt3__1")},
    **{f"_ZN9__gnu_cxx{name}EPVii": _add_to_count for name in ("12__atomic_add", "18__exchange_and_add")},
    "__once_proxy": _once_proxy,
    "_ZNSt3__119__thread_local_dataEv": lambda cpu: cpu.heap.common("key", bytes(INT_BITS // 8)),
    "_ZNSt3__119__shared_weak_count14__release_weakEv": _release_weak,
}
