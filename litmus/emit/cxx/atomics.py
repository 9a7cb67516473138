"""Print atomic operations with the members, operators and functions of ``<atomic>``."""

import zlib

from pycparser import c_ast

from litmus.atomics import FETCH_OPERATORS, Kind, Order, Spelling
from litmus.c_printer import ASSIGN, COMMA, POSTFIX, UNARY
from litmus.ctyping import common, common_floating, promote
from litmus.emit.cxx.expressions import Expressions
from litmus.library import FLAG
from litmus.typed.view import Atomic
from litmus.types import INT, LONG, CType, Float, Int, Pointer, Struct, is_complex, with_atomic

_FETCH_WORDS = {operator: word for word, operator in FETCH_OPERATORS.items()}
_MEMBERS = {
    Kind.LOAD: "load",
    Kind.STORE: "store",
    Kind.EXCHANGE: "exchange",
    Kind.TEST_AND_SET: "test_and_set",
    Kind.CLEAR: "clear",
}
#: The failure order that a compare-exchange with one order has, where that is not the order itself.
_IMPLIED_FAILURE: dict[Order | None, Order] = {Order.RELEASE: Order.RELAXED, Order.ACQ_REL: Order.ACQUIRE}


class Atomics(Expressions):
    def expression(self, node: c_ast.Node, least: int = COMMA) -> str:
        atomic = self.typed.atomics.get(node)
        if not atomic:
            return super().expression(node, least)
        text, level = self._operator(atomic) if atomic.spelling is Spelling.OPERATOR else self._call(atomic)
        if atomic.type and atomic.type.atomic and is_complex(result := self.value_type(node)):
            text, level = f"({self.spell(result)})({text})", UNARY  # out of its box
        return f"({text})" if level < least else text

    def _choice(self, atomic: Atomic) -> int:
        """Picks among forms that mean the same. It goes by the operation alone, so a reduction keeps it."""
        size = atomic.type and atomic.type.size
        orders = [None if order is None else int(order) for order in atomic.orders]
        return zlib.crc32(f"{atomic.name} {orders} {size} {self.language.cxx}".encode()) >> 8

    def _has_fetch(self, atomic: Atomic) -> bool:
        """Whether the library has this update, and computes it as C does."""
        ctype, operator = atomic.type, atomic.operation.operator
        if isinstance(ctype, Pointer):
            return True
        computed = self._computed_type(atomic)
        if isinstance(ctype, Float):
            in_own_type = common_floating(ctype, computed) == with_atomic(ctype, False)
            has_operand = len(atomic.operands) > 1
            return self.language.float_fetch and operator in ("+", "-") and in_own_type and has_operand
        if not isinstance(ctype, Int) or ctype.is_bool or not isinstance(computed, Int):
            return False
        return operator in _FETCH_WORDS and (ctype.size <= LONG.size or self.language.wide_fetch)

    def _computed_type(self, atomic: Atomic) -> CType:
        """Of an update's operand. A function converts it first, and an operator does not."""
        if atomic.spelling is not Spelling.OPERATOR:
            return self._operand_type(atomic)
        ctype = self.value_type(atomic.operands[1]) if len(atomic.operands) > 1 else INT
        return promote(ctype, self.types.layout) if isinstance(ctype, Int) else ctype

    def _operand_type(self, atomic: Atomic) -> CType:
        assert atomic.type
        is_step = atomic.kind is Kind.FETCH and isinstance(atomic.type, Pointer)
        return self.types.library.ptrdiff_t if is_step else with_atomic(atomic.type, False)

    def _operator(self, atomic: Atomic) -> tuple[str, int]:
        assert atomic.type
        node, value_type = atomic.node, self._operand_type(atomic)
        if atomic.kind is Kind.LOAD:
            if atomic.type is FLAG:  # only named, since its value can be put to no use
                return super().expression(node, POSTFIX), POSTFIX
            if isinstance(atomic.type, Struct) or self._choice(atomic) % 3 == 0:
                return f"{super().expression(node, POSTFIX)}.load()", POSTFIX
            return f"({self.spell(value_type)}){super().expression(node, UNARY)}", UNARY
        target, *values = atomic.operands
        if atomic.kind is Kind.FETCH and not self._has_fetch(atomic):
            return self._loop(atomic, self.expression(target, UNARY), "std::memory_order_seq_cst"), POSTFIX
        if values:
            return f"{self.expression(target, UNARY)} {node.op} {self.exact(values[0], value_type)}", ASSIGN
        if node.op[0] == "p":
            return self.expression(target, POSTFIX) + node.op[1:], POSTFIX
        return node.op + self.expression(target, UNARY), UNARY

    def _loop(self, atomic: Atomic, target: str, order: str) -> str:
        """A compare-exchange loop, which computes in the type that C does."""
        assert atomic.type
        ctype, operator = self._operand_type(atomic), atomic.operation.operator
        given = self._computed_type(atomic)
        if isinstance(ctype, Int) and isinstance(given, Int) and operator in ("+", "-", "*"):
            given = self.types.integer(common(ctype, given, self.types.layout).bits, False)  # so it wraps
        operand = (
            self.exact(atomic.operands[1], given) if len(atomic.operands) > 1 else f"({self.spell(given)})1"
        )
        parameters = f"{self.declare(ctype, 'a')}, {self.declare(given, 'b')}"
        function = f"[]({parameters}) {{ return {self.computed('a', ctype, operator, 'b', given)}; }}"
        result = "after" if atomic.operation.returns_new else "before"
        return f"c4_update<{self.held(atomic.type)}>({target}, {operand}, {order}, {function}).{result}"

    def _call(self, atomic: Atomic) -> tuple[str, int]:
        if not atomic.operation.gnu:
            return self._standard(atomic), POSTFIX
        # One builtin in four stays, since C++ programs call them too.
        if self._takes_ref(atomic) and self._choice(atomic) % 4:
            return self._by_ref(atomic), POSTFIX
        return self._builtin(atomic), POSTFIX

    def _address(self, node: c_ast.Node, pointer: CType) -> str:
        """An object that is volatile stays so, unless it is a pointer, which may point to volatile."""
        assert isinstance(pointer, Pointer)
        hidden = self.has_volatile and isinstance(pointer.target, Pointer) and not pointer.target.atomic
        if self.value_type(node) == pointer and not hidden:
            return self.expression(node, UNARY)
        return self.cast(node, pointer)

    def _orders(self, atomic: Atomic) -> list[str]:
        return [
            f"(std::memory_order){self.exact(node, INT)}" if order is None else f"std::{order.c_name}"
            for order, node in zip(atomic.orders, atomic.order_nodes, strict=False)
        ]

    def _standard(self, atomic: Atomic) -> str:
        orders = self._orders(atomic)
        if not atomic.type:
            return f"std::{atomic.name}({orders[0]})"
        address, *values = atomic.operands
        pointer, *wanted = self.operands(atomic.operation, address)
        if self._takes_ref(atomic) and atomic.kind is not Kind.INIT:
            return self._by_ref(atomic)
        target = self._address(address, pointer)
        if atomic.kind is Kind.FETCH and not self._has_fetch(atomic):
            return self._loop(atomic, f"*{target}", orders[0] if orders else "std::memory_order_seq_cst")
        if atomic.kind is not Kind.INIT and (self._choice(atomic) % 3 or is_complex(atomic.type)):
            return self._member(atomic, _owner(target), atomic.operation.weak)
        return f"std::{atomic.name}({', '.join([target, *map(self.exact, values, wanted), *orders])})"

    def _member(self, atomic: Atomic, owner: str, weak: bool) -> str:
        ctype, orders = self._operand_type(atomic), self._orders(atomic)
        operands = list(atomic.operands[1:])
        result = ""
        if atomic.operation.by_pointer and atomic.kind in (Kind.LOAD, Kind.EXCHANGE):
            result = self._pointed(operands.pop(), ctype)
        by_pointer = atomic.operation.by_pointer
        values = [
            self._pointed(last, ctype) if by_pointer else self.exact(last, ctype) for last in operands[-1:]
        ]
        name = _MEMBERS.get(atomic.kind) or f"fetch_{_FETCH_WORDS.get(atomic.operation.operator)}"
        if atomic.kind is Kind.CAS:
            name = f"compare_exchange_{'weak' if weak else 'strong'}"
            values.insert(0, self._pointed(operands[0], ctype))
            if atomic.type and self.held(atomic.type) != self.spell(ctype):
                values[0] = f"({self.held(atomic.type)} &){values[0]}"
            success, failure = atomic.orders
            if failure is not None and failure == _IMPLIED_FAILURE.get(success, success):
                orders = orders[: 1 + self._choice(atomic) // 12 % 2]
        call = f"{owner}{name}({', '.join([*values, *orders])})"
        return f"((void)({result} = {call}))" if result else call

    def _pointed(self, address: c_ast.Node, ctype: CType) -> str:
        text = self.exact(address, Pointer(ctype))
        return text[1:] if text[0] == "&" else f"*{text}"

    def _takes_ref(self, atomic: Atomic) -> bool:
        """Whether the object is a plain one, and ``std::atomic_ref`` has this very operation for it."""
        operation, ctype = atomic.operation, atomic.type
        if not self.language.atomic_ref or not ctype or ctype.atomic or atomic.spelling is Spelling.SYNC:
            return False
        if ctype.align < with_atomic(ctype, True).align:
            return False
        if atomic.kind is Kind.FETCH:
            # A builtin steps a pointer by bytes, and only an operator gives the new value.
            by_bytes = operation.gnu and isinstance(ctype, Pointer)
            lost = operation.returns_new and atomic.orders != (Order.SEQ_CST,)
            return self._has_fetch(atomic) and not by_bytes and not lost
        if atomic.kind is Kind.CAS:
            return self._is_weak(atomic) is not None
        return atomic.kind in (Kind.LOAD, Kind.STORE, Kind.EXCHANGE)

    def _is_weak(self, atomic: Atomic) -> bool | None:
        """None if that is worked out at run time."""
        if not atomic.operation.weak_argument:
            return atomic.operation.weak
        weak = self.types.constant(atomic.node.args.exprs[atomic.operation.operands])
        return None if weak is None else bool(weak)

    def _by_ref(self, atomic: Atomic) -> str:
        assert atomic.type
        address, *values = atomic.operands
        ref = f"std::atomic_ref<{self.spell(atomic.type)}>{{{self._pointed(address, atomic.type)}}}"
        if atomic.operation.returns_new:
            return f"({ref} {atomic.operation.operator}= {self.exact(values[0], self._operand_type(atomic))})"
        return self._member(atomic, f"{ref}.", bool(self._is_weak(atomic)))

    def _builtin(self, atomic: Atomic) -> str:
        arguments = atomic.node.args.exprs if atomic.node.args else []
        texts = []
        if atomic.operands:
            address, *values = atomic.operands
            pointer, *wanted = self.operands(atomic.operation, address)
            texts = [self._address(address, pointer), *map(self.exact, values, wanted)]
        texts += [self.expression(argument, ASSIGN) for argument in arguments[len(texts) :]]
        return f"{atomic.name}({', '.join(texts)})"


def _owner(address: str) -> str:
    """What stands before the name of a member of the object at this address."""
    if address[0] == "&" and address[1:].isidentifier():
        return f"{address[1:]}."
    return f"{address}->" if address.isidentifier() else f"({address})->"
