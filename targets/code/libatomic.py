"""libatomic's routines by their contract, for when the library's own code is not at hand.

An aligned object of 1, 2, 4, 8 or 16 bytes is lock-free. Its access has a full barrier before it to release
and after it to acquire, which works with every mapping of inline code. Any other object is under a lock.
IR needs neither, since it has C's orders: there, each call is one atomic access.
"""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial, reduce

from litmus.atomics import Order
from litmus.unknown import Cause
from targets.code.executor import Executor, Routine
from targets.code.strings import pieces, read_block, write_block
from targets.isa.base import Unsupported
from targets.isa.calls import Call
from targets.isa.cpu import Tags
from targets.isa.word import Word, concatenate

_SIZES = (1, 2, 4, 8, 16)
_NAME = re.compile(r"__atomic_|__sync_|atomic_")
_GENERIC = re.compile(r"__atomic_(?:load|store|exchange|compare_exchange|is_lock_free)")
_GIVES_NO_VALUE = re.compile(r"store|compare_exchange|bool")
_Change = Callable[[Word, Word], Word]
_OPERATORS: dict[str, _Change] = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda old, value: ~(old & value),
}
_RELEASING = (Order.RELEASE, Order.ACQ_REL, Order.SEQ_CST)
_ACQUIRING = (Order.CONSUME, Order.ACQUIRE, Order.ACQ_REL, Order.SEQ_CST)
#: GCC passes hints for a target, such as x86's for lock elision, above these bits of an order.
_ORDER_BITS = 15


def is_libatomic(name: str) -> bool:
    return bool(_NAME.match(name))


def pin_object(cpu: Executor, name: str) -> None:
    """A library's code branches on the address of its object, which is slow to follow if that may be any."""
    if is_libatomic(name) and "fence" not in name:
        cpu.narrow(cpu.argument(1 if _GENERIC.fullmatch(name) else 0))


def _on_mutex(locks: bool, cpu: Executor) -> Word:
    (cpu.lock if locks else cpu.unlock)(cpu.argument(0))
    return cpu.word(0)


def _barrier_if(cpu: Executor, wanted: tuple[Order, ...], *orders: Word) -> None:
    tests = (order.resize(_ORDER_BITS).equals(each.value) for order in orders for each in wanted)
    with cpu.only_if(reduce(operator.or_, tests)):
        cpu.fence(*cpu.isa.barrier)


@contextmanager
def _ordered(cpu: Executor, *orders: Word) -> Iterator[None]:
    _barrier_if(cpu, _RELEASING, *orders)
    yield
    _barrier_if(cpu, _ACQUIRING, *orders)


def _with_tags(cpu: Executor, orders: Sequence[Word], run: Callable[..., Word]) -> Word:
    """``run`` takes the tags of each of the orders."""

    def with_first(number: int) -> Word:
        if number > Order.SEQ_CST:
            raise Unsupported("a memory order is not valid", Cause.UNDEFINED)
        return _with_tags(cpu, orders[1:], partial(run, cpu.isa.order_tags[Order(number)]))

    return cpu.for_each(orders[0].resize(_ORDER_BITS), with_first) if orders else run()


def _fence(cpu: Executor) -> None:
    def tagged(tags: Tags) -> Word:
        cpu.fence(*tags)
        return cpu.word(0)

    if cpu.isa.order_tags:
        _with_tags(cpu, [cpu.argument(0)], tagged)
    else:
        _barrier_if(cpu, (*_RELEASING, *_ACQUIRING), cpu.argument(0))


def _is_lock_free(size: int, address: int) -> bool:
    return size in _SIZES and address % size == 0


class _Object:
    """An atomic object at a known address. Its values are in the pieces that ``read_block`` gives."""

    def __init__(self, cpu: Executor, size: int, address: int) -> None:
        self.cpu, self.size, self._address = cpu, size, address
        self._order = cpu.layout.byte_order

    def access(
        self,
        orders: list[Word],
        change: Callable[[list[Word]], list[Word]] | None = None,
        only_if: Callable[[list[Word]], Word] | None = None,
        reads: bool = True,
    ) -> list[Word]:
        """Gives the old value if it ``reads``, and writes the ``change`` of that, if there is one."""
        cpu, address = self.cpu, self.cpu.word(self._address)

        def at_once(*tags: Tags) -> Word:
            """With the tags for each of the orders."""
            if not change:
                return cpu.load(address, 8 * self.size, tags[0])
            if not reads:
                cpu.store(address, self.join(change([])), tags[0])
                return cpu.word(0, 8 * self.size)
            test = (lambda old: only_if(self.split(old))) if only_if else None
            return cpu.update(
                address,
                8 * self.size,
                lambda old: self.join(change(self.split(old))),
                tags[0],
                tags[0],
                test,
                tags[-1],
            )

        if cpu.isa.order_tags:
            return self.split(_with_tags(cpu, orders, at_once))
        if not _is_lock_free(self.size, self._address):
            mutex = cpu.word(cpu.heap.common(("mutex", self._address), bytes(4)))
            cpu.lock(mutex)
            old = read_block(cpu, address, self.size) if reads else []
            if change:
                with cpu.only_if(only_if(old) if only_if else cpu.word(1, 1)):
                    write_block(cpu, address, change(old))
            cpu.unlock(mutex)
            return old
        with _ordered(cpu, *orders):
            return self.split(at_once(cpu.isa.update_tags if change and reads else ()))

    def split(self, word: Word) -> list[Word]:
        return [word.bytes_at(at, bits // 8, self._order) for at, bits in pieces(self.cpu, self.size)]

    def join(self, words: list[Word]) -> Word:
        return concatenate(words, self._order)


class _Arguments:
    """Takes a routine's arguments in turn. The generic routines pass each value by its address."""

    def __init__(self, call: Call, atomic: _Object, generic: bool) -> None:
        self.cpu, self.object, self.word = atomic.cpu, atomic, call.word
        self._call, self._generic = call, generic

    def value(self) -> list[Word]:
        if self._generic:
            return read_block(self.cpu, self.word(), self.object.size)
        return self.object.split(self._call.integer(8 * self.object.size))

    def result(self) -> Callable[[list[Word]], Word | None]:
        """What gives a value back."""
        return partial(write_block, self.cpu, self.word()) if self._generic else self.object.join

    def seq_cst(self) -> list[Word]:
        return [self.cpu.word(Order.SEQ_CST.value)]


def _same(a: list[Word], b: list[Word]) -> Word:
    return reduce(operator.and_, map(Word.equals, a, b))


def _load(given: _Arguments) -> Word | None:
    result = given.result()
    return result(given.object.access([given.word()]))


def _store(given: _Arguments) -> None:
    new = given.value()
    given.object.access([given.word()], lambda _: new, reads=False)


def _exchange(given: _Arguments) -> Word | None:
    new, result = given.value(), given.result()
    return result(given.object.access([given.word()], lambda _: new))


def _compare_exchange(given: _Arguments) -> Word:
    cpu, place = given.cpu, given.word()
    new, orders = given.value(), [given.word(), given.word()]
    expected = read_block(cpu, place, sum(word.bits for word in new) // 8)
    old = given.object.access(orders, lambda _: new, partial(_same, expected))
    with cpu.only_if(~_same(expected, old)):
        write_block(cpu, place, old)
    return _same(expected, old)


def _fetch(operation: _Change, gives_new: bool, sync: bool, given: _Arguments) -> Word:
    atomic = given.object
    value = atomic.join(given.value())
    orders = given.seq_cst() if sync else [given.word()]
    old = atomic.join(atomic.access(orders, lambda old: atomic.split(operation(atomic.join(old), value))))
    return operation(old, value) if gives_new else old


def _test_and_set(implicit: bool, given: _Arguments) -> Word:
    orders = given.seq_cst() if implicit else [given.word()]
    (old,) = given.object.access(orders, lambda _: [given.cpu.word(1, 8)])
    return ~old.equals(0)


def _clear(implicit: bool, given: _Arguments) -> None:
    orders = given.seq_cst() if implicit else [given.word()]
    given.object.access(orders, lambda _: [given.cpu.word(0, 8)], reads=False)


def _compare_and_swap(gives_old: bool, given: _Arguments) -> Word:
    expected, new = given.value(), given.value()
    old = given.object.access(given.seq_cst(), lambda _: new, partial(_same, expected))
    return given.object.join(old) if gives_old else _same(expected, old)


def _release(size: int, given: _Arguments) -> None:
    zero = given.object.split(given.cpu.word(0, 8 * size))
    given.object.access([given.cpu.word(Order.RELEASE.value)], lambda _: zero, reads=False)


_Operation = Callable[[_Arguments], Word | None]


def _at(operation: _Operation, generic: bool, cpu: Executor, call: Call, size: int) -> Word:
    """The ``call``'s next argument is the object's address."""

    def run(address: int) -> Word:
        given = _Arguments(copy(call), _Object(cpu, size, address), generic)
        result = operation(given) or cpu.undefined(cpu.layout.pointer_bits)
        # The ABIs extend a narrow unsigned result with zeros, but that some extend 32 bits by their sign.
        return result if result.bits >= 32 else result.resize(32)

    return cpu.for_each(call.word(), run)


def _sized(operation: _Operation, size: int, gives_value: bool, cpu: Executor) -> Word:
    return _at(operation, False, cpu, Call.giving(cpu, 8 * size if gives_value else 8), size)


def _generic(operation: _Operation, cpu: Executor) -> Word:
    call = Call(cpu)
    return cpu.for_each(call.word(), lambda size: _at(operation, True, cpu, copy(call), size))


def _asks_lock_free(cpu: Executor) -> Word:
    return cpu.for_each(
        cpu.argument(0),
        lambda size: cpu.for_each(cpu.argument(1), lambda at: cpu.word(_is_lock_free(size, at))),
    )


def _table() -> dict[str, Routine]:
    plain: dict[str, _Operation] = {
        "__atomic_load": _load,
        "__atomic_store": _store,
        "__atomic_exchange": _exchange,
        "__atomic_compare_exchange": _compare_exchange,
    }
    sized = plain | {
        "__sync_val_compare_and_swap": partial(_compare_and_swap, True),
        "__sync_bool_compare_and_swap": partial(_compare_and_swap, False),
        "__sync_lock_test_and_set": partial(_fetch, lambda old, value: value, False, True),
    }
    for name, operation in _OPERATORS.items():
        sized[f"__atomic_fetch_{name}"] = partial(_fetch, operation, False, False)
        sized[f"__atomic_{name}_fetch"] = partial(_fetch, operation, True, False)
        sized[f"__sync_fetch_and_{name}"] = partial(_fetch, operation, False, True)
        sized[f"__sync_{name}_and_fetch"] = partial(_fetch, operation, True, True)
    table: dict[str, Routine] = {name: partial(_generic, operation) for name, operation in plain.items()}
    for size in _SIZES:
        for name, each in sized.items():
            table[f"{name}_{size}"] = partial(_sized, each, size, not _GIVES_NO_VALUE.search(name))
        table[f"__sync_lock_release_{size}"] = partial(_sized, partial(_release, size), size, False)
        table[f"__atomic_test_and_set_{size}"] = partial(_sized, partial(_test_and_set, False), 1, True)
    for ending in ("", "_explicit"):
        table[f"atomic_flag_test_and_set{ending}"] = partial(
            _sized, partial(_test_and_set, not ending), 1, True
        )
        table[f"atomic_flag_clear{ending}"] = partial(_sized, partial(_clear, not ending), 1, False)
    return table | {
        "__atomic_is_lock_free": _asks_lock_free,
        "__sync_synchronize": lambda cpu: cpu.fence(*cpu.isa.barrier),
        "atomic_thread_fence": _fence,
        "atomic_signal_fence": lambda cpu: None,
        "pthread_mutex_lock": partial(_on_mutex, True),
        "pthread_mutex_unlock": partial(_on_mutex, False),
    }


LIBATOMIC = _table()
