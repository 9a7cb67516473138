"""How the program and its threads begin and end, and the functions that run then."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from litmus.atomics import Order
from litmus.oracle.stateless.protocol import Finished
from litmus.unknown import Cause
from targets.isa.base import Unsupported
from targets.isa.word import Word
from targets.stepping import locking
from targets.stepping.cpu import Stepper
from targets.stepping.ends import Absent, Result, stored
from targets.stepping.library.calls import decoded, load_pointer
from targets.stepping.world import JOIN_CELLS

_MAX_HANDLERS = 256
_NAME = b"program"


def run_main(cpu: Stepper) -> None:
    code, size = cpu.world.code, cpu.layout.pointer_size
    if code.constructs and not code.constructors:
        raise Unsupported("constructors are run only from ELF's init arrays")
    name = cpu.heap.common("argv[0]", _NAME + b"\0")
    vector = cpu.heap.common("argv", name.to_bytes(size, cpu.layout.byte_order) + bytes(2 * size))
    arguments = [cpu.word(number) for number in (1, vector, vector + 2 * size)]
    main = partial(cpu.invoke, code.symbols["main"], arguments, partial(exit_program, cpu))
    _in_turn(cpu, code.constructors, main)


def _in_turn(cpu: Stepper, functions: list[int], then: Callable[[], None]) -> None:
    if functions:
        cpu.invoke(functions[0], (), lambda _: _in_turn(cpu, functions[1:], then))
    else:
        then()


def _handlers(cpu: Stepper, of_thread: bool) -> Word:
    """The address of a count, and of so many pairs of a function and its argument."""
    room = bytes(2 * (_MAX_HANDLERS + 1) * cpu.layout.pointer_size)
    return cpu.word((cpu.heap.own if of_thread else cpu.heap.common)("handlers", room))


def add_handler(of_thread: bool, cpu: Stepper) -> int:
    """``atexit`` and its kin. The library's own destructors do nothing that matters."""
    if cpu.number(cpu.argument(0)) in cpu.world.code.externals:
        return 0
    table, size = _handlers(cpu, of_thread), cpu.layout.pointer_size
    locking.lock(cpu, table + size)
    count = cpu.number(load_pointer(cpu, table)) + 1
    if count > _MAX_HANDLERS:
        raise Unsupported(f"more than {_MAX_HANDLERS} functions are to run at exit", Cause.LIMIT)
    for index, word in ((0, cpu.word(count)), (2 * count, cpu.argument(0)), (2 * count + 1, cpu.argument(1))):
        cpu.store(table + index * size, word)
    locking.unlock(cpu, table + size)
    return 0


def _run_handlers(cpu: Stepper, of_thread: bool, then: Callable[[], None]) -> None:
    table = _handlers(cpu, of_thread)
    if count := cpu.number(load_pointer(cpu, table)):
        cpu.store(table, cpu.word(count - 1))
        function, argument = (load_pointer(cpu, table, 2 * count + index) for index in (0, 1))
        cpu.invoke(cpu.number(function), [argument], lambda _: _run_handlers(cpu, of_thread, then))
    else:
        then()


def specific(cpu: Stepper, key: int) -> Word:
    """The address of the thread's value for a key."""
    return cpu.word(cpu.heap.own(("key", key), bytes(cpu.layout.pointer_size)))


def _destroy_specifics(cpu: Stepper, then: Callable[[], None]) -> None:
    for key, (_, destructor) in enumerate(cpu.world.keys.keys):
        if destructor and cpu.number(value := load_pointer(cpu, specific(cpu, key))):
            cpu.store(specific(cpu, key), cpu.word(0))
            cpu.invoke(destructor, [value], lambda _: _destroy_specifics(cpu, then))
            return
    then()


def await_thread(cpu: Stepper, thread: int) -> object:
    """Gives its result."""
    result = cpu.read_cell(JOIN_CELLS + thread, locking.tags(cpu, Order.ACQUIRE))
    if result is Absent.RUNNING:
        cpu.wait()
    if result is Absent.EXITED:
        _finish(cpu, result)
    locking.barrier(cpu)
    cpu.status = cpu.status._replace(joined=cpu.status.joined | {thread})
    return result


def _give_result(cpu: Stepper, result: object) -> None:
    """To the thread that joins this one."""
    if not cpu.is_alone:
        locking.barrier(cpu)
        cpu.write_cell(JOIN_CELLS + cpu.thread, result, locking.tags(cpu, Order.RELEASE))


def _finish(cpu: Stepper, result: object, status: int | None = None) -> NoReturn:
    if cpu.thread or status is None:
        _give_result(cpu, result)
    cpu.note_effect()
    text, lineage = decoded(cpu.status.text), cpu.world.threads.keys[cpu.thread]
    exits = status is not None
    cpu.stop(Finished(Result(lineage, status, text) if text or exits else None, exits))


def _end_thread(cpu: Stepper, result: object) -> None:
    if cpu.thread:
        _finish(cpu, result)
    _give_result(cpu, result)
    cpu.proceed(_outlast, 1)


def _outlast(cpu: Stepper, ordinal: int) -> None:
    """After ``main`` has called ``pthread_exit``, the program ends with its last thread."""
    if ordinal <= cpu.status.children:
        await_thread(cpu, cpu.world.child(cpu.thread, ordinal))
        cpu.proceed(_outlast, ordinal + 1)
    elif cpu.world.has_grandchildren:
        raise Unsupported("main calls pthread_exit, and other threads start threads")
    else:
        exit_program(cpu, cpu.word(0))


def exit_thread(cpu: Stepper, result: Word) -> None:
    cpu.end_locals()
    _run_handlers(cpu, True, partial(_destroy_specifics, cpu, partial(_end_thread, cpu, stored(result))))


def exit_at_once(cpu: Stepper, status: Word) -> NoReturn:
    if (code := status.resize(8)).undefined:
        cpu.suspect("the program ends with no exit status", Cause.UNWRITTEN)
    _finish(cpu, Absent.EXITED, code.node)


def exit_program(cpu: Stepper, status: Word) -> None:
    last = partial(_in_turn, cpu, cpu.world.code.destructors, partial(exit_at_once, cpu, status))
    _run_handlers(cpu, True, partial(_run_handlers, cpu, False, last))
