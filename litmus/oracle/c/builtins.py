"""What the atomic functions do."""

from collections.abc import Sequence
from itertools import product

from litmus.atomics import ALLOWED_ORDERS, Kind, Operation, Order, may_fail_with
from litmus.language import Language
from litmus.oracle.c.arithmetic import Arithmetic, Typed
from litmus.oracle.c.cells import PLAIN, Orders
from litmus.oracle.c.memory import Memory, Place
from litmus.oracle.c.objects import has_padding
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node
from litmus.types import BOOL, VOID, CType, Float, Pointer, with_atomic, within

_NOTHING: Typed = (ZERO, VOID)
_CERTAIN: list[Orders] = [((order, ALWAYS),) for order in Order]
_FENCES = (Kind.FENCE, Kind.SIGNAL_FENCE)


def _place(pointer: Typed) -> Place:
    address, ctype = pointer
    assert isinstance(ctype, Pointer)
    return Place(address, ctype.target)


class Builtins:
    def __init__(self, memory: Memory, arithmetic: Arithmetic, language: Language) -> None:
        self._language = language
        self.memory, self.arithmetic, self.guards = memory, arithmetic, memory.guards

    def _orders(self, argument: Typed, valid: Sequence[Order]) -> Orders:
        values, guards = self.memory.values, self.guards
        if (number := values.known.get(argument[0], -1)) in valid:
            return _CERTAIN[number]
        found, invalid = [], ALWAYS
        for order in valid:
            if (guard := guards.equal(argument[0], values.constant(int(order)))) != NEVER:
                found.append((order, guard))
                invalid = guards.without(invalid, guard)
        self.memory.doubt(invalid, "the memory order is not valid for the operation")
        return [*found, (Order.SEQ_CST, invalid)]

    def call(self, operation: Operation, arguments: Sequence[Typed]) -> Typed:
        kind, memory = operation.kind, self.memory
        orders = _CERTAIN[operation.implied]
        if operation.orders:
            orders = self._orders(arguments[-operation.orders], ALLOWED_ORDERS[kind])
        if kind in _FENCES:
            if kind is Kind.FENCE:
                memory.fence(orders)
            return _NOTHING
        place = _place(arguments[0])
        if not place.type.atomic:
            memory.pointers.require_atomic_alignment(place.address, place.type)
        if kind is Kind.CAS:
            return self._compare_exchange(operation, place, arguments, orders)
        if kind is Kind.CLEAR:
            memory.store(place, ZERO, orders)
            return _NOTHING
        if kind is Kind.TEST_AND_SET:
            old, _ = memory.update(place, lambda _: (ONE, ALWAYS), orders)
            was_set, odd = self._as_flag(old, place, ALWAYS)
            memory.doubt(odd, "a test-and-set of a byte that is neither 0 nor 1 is undefined")
            return was_set, BOOL
        if kind is Kind.FETCH:
            return self._fetch(operation, place, arguments[1], orders)
        if kind is Kind.LOAD:
            old = memory.load(place, orders)
        else:
            new = self._operand(operation, arguments[1], place)
            if kind is not Kind.EXCHANGE:
                memory.store(place, new, PLAIN if kind is Kind.INIT else orders)
                return _NOTHING
            old, _ = memory.update(place, lambda _: (new, ALWAYS), orders)
            if operation.may_only_set(place.type.size):
                _, odd = self._as_flag(old, place, self.guards.equal(new, ONE))
                memory.doubt(odd, "a narrow test-and-set of neither 0 nor 1 is up to the target")
        if not operation.by_pointer:
            return old, place.type
        memory.store(self._like(place, arguments[operation.operands - 1]), old, PLAIN)
        return _NOTHING

    def _as_flag(self, value: Node, place: Place, when: Guard) -> tuple[Node, Guard]:
        """The value as a bool, and the part of ``when`` in which it is neither 0 nor 1."""
        flag = self.arithmetic.convert((value, place.type), BOOL)
        return flag, self.guards.without(when, self.guards.equal(value, flag))

    def _like(self, place: Place, pointer: Typed) -> Place:
        """Where a value of the place's type is passed."""
        return Place(pointer[0], with_atomic(place.type, False))

    def _operand(self, operation: Operation, argument: Typed, place: Place) -> Node:
        if operation.by_pointer:
            return self.memory.load(self._like(place, argument), PLAIN)
        return self.arithmetic.convert(argument, place.type)

    def _fetch(self, operation: Operation, place: Place, operand: Typed, orders: Orders) -> Typed:
        def change(old: Node) -> tuple[Node, Guard]:
            return self.arithmetic.fetch(
                operation.operator, old, operand, place.type, not operation.gnu
            ), ALWAYS

        old, _ = self.memory.update(place, change, orders)
        return change(old)[0] if operation.returns_new else old, place.type

    def _ignores_padding(self, operation: Operation, ctype: CType) -> bool:
        """C++20's library promises that, but for unions. Libraries differ on x86's long double."""
        inner = list(within(ctype))
        excepted = any(
            getattr(each, "union", False) or (isinstance(each, Float) and each.is_long) for each in inner
        )
        return not (self._language.compares_padding or operation.gnu or excepted)

    def _compare_exchange(
        self, operation: Operation, place: Place, arguments: Sequence[Typed], orders: Orders
    ) -> Typed:
        memory, guards = self.memory, self.guards
        failure = self._orders(arguments[-1], ALLOWED_ORDERS[Kind.LOAD]) if operation.orders else orders
        for (success, if_success), (order, if_failure) in product(orders, failure):
            if not may_fail_with(success, order) and not self._language.takes_any_failure_order:
                above = guards.both(if_success, if_failure)
                memory.doubt(above, "the failure order is above the success order")
        holder = None if operation.expected_by_value else self._like(place, arguments[1])
        expected = memory.load(holder, PLAIN) if holder else self.arithmetic.convert(arguments[1], place.type)
        desired = self._operand(operation, arguments[2], place)
        weak = guards.truth(arguments[3][0]) if operation.weak_argument else int(operation.weak)
        if has_padding(place.type) and not self._ignores_padding(operation, place.type):
            weak = ALWAYS

        def change(old: Node) -> tuple[Node, Guard]:
            same, open_ = memory.wholes.compare(old, expected, place.type)
            if (may_fail := guards.either(weak, open_)) != NEVER:
                same = guards.without(same, guards.both(may_fail, memory.graph.fails_spuriously()))
            return desired, same

        old, succeeded = memory.update(place, change, orders, failure)
        if holder:
            memory.store(holder, old, PLAIN, guards.without(ALWAYS, succeeded))
        return (old, place.type) if operation.returns_old else (guards.node(succeeded), BOOL)
