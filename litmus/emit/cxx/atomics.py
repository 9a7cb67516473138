"""Print atomic operations with the members, operators and functions of ``<atomic>``."""

import zlib

from pycparser import c_ast

from litmus.atomics import FETCH_OPERATORS, Kind, Order, Spelling
from litmus.c_printer import ASSIGN, COMMA, POSTFIX, UNARY
from litmus.ctyping import common, promote
from litmus.emit.cxx.expressions import Expressions
from litmus.library import FLAG
from litmus.typed.view import Atomic
from litmus.types import INT, LONG, CType, Int, Pointer, with_atomic

_FETCH_WORDS = {operator: word for word, operator in FETCH_OPERATORS.items()}
#: The function objects of header.hpp, less their ``c4_``.
_UPDATE_WORDS = _FETCH_WORDS | {"*": "mul", "/": "div", "%": "rem", "<<": "shl", ">>": "shr"}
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
        return f"({text})" if level < least else text

    def _choice(self, atomic: Atomic) -> int:
        """Picks among forms that mean the same. It goes by the operation alone, so a reduction keeps it."""
        size = atomic.type and atomic.type.size
        orders = [None if order is None else int(order) for order in atomic.orders]
        return zlib.crc32(f"{atomic.name} {orders} {size} {self.language.cxx}".encode()) >> 8

    def _has_fetch(self, ctype: CType, operator: str) -> bool:
        if isinstance(ctype, Pointer):
            return True
        if not isinstance(ctype, Int) or ctype.is_bool or operator not in _FETCH_WORDS:
            return False
        return ctype.size <= LONG.size or self.language.wide_fetch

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
            if self._choice(atomic) % 3 == 0:
                return f"{super().expression(node, POSTFIX)}.load()", POSTFIX
            return f"({self.spell(value_type)}){super().expression(node, UNARY)}", UNARY
        target, *values = atomic.operands
        if atomic.kind is Kind.FETCH and not self._has_fetch(atomic.type, atomic.operation.operator):
            return self._loop(atomic, self.expression(target, UNARY), "std::memory_order_seq_cst"), POSTFIX
        if values:
            return f"{self.expression(target, UNARY)} {node.op} {self.exact(values[0], value_type)}", ASSIGN
        if node.op[0] == "p":
            return self.expression(target, POSTFIX) + node.op[1:], POSTFIX
        return node.op + self.expression(target, UNARY), UNARY

    def _loop(self, atomic: Atomic, target: str, order: str) -> str:
        """A compare-exchange loop, which computes in the type that C does."""
        ctype, operator = self._operand_type(atomic), atomic.operation.operator
        value = atomic.operands[1] if len(atomic.operands) > 1 else None
        computed = (
            ctype if atomic.spelling is not Spelling.OPERATOR else self.value_type(value) if value else INT
        )
        if isinstance(ctype, Int) and isinstance(computed, Int) and operator in "+-*":
            computed = self.types.integer(common(ctype, computed, self.types.layout).bits, False)  # it wraps
        elif isinstance(computed, Int):
            computed = promote(computed, self.types.layout)
        operand = self.exact(value, computed) if value else f"({self.spell(computed)})1"
        result = "after" if atomic.operation.returns_new else "before"
        function = f"c4_{_UPDATE_WORDS[operator]}()"
        return f"c4_update<{self.spell(ctype)}>({target}, {function}, {operand}, {order}).{result}"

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
        if atomic.kind is Kind.FETCH and not self._has_fetch(atomic.type, atomic.operation.operator):
            return self._loop(atomic, f"*{target}", orders[0] if orders else "std::memory_order_seq_cst")
        if atomic.kind is not Kind.INIT and self._choice(atomic) % 3:
            return self._member(atomic, f"{_postfix(target)}->", atomic.operation.weak)
        return f"std::{atomic.name}({', '.join([target, *map(self.exact, values, wanted), *orders])})"

    def _member(self, atomic: Atomic, owner: str, weak: bool) -> str:
        ctype, orders = self._operand_type(atomic), self._orders(atomic)
        values = [self.exact(atomic.operands[-1], ctype)] if len(atomic.operands) > 1 else []
        name = _MEMBERS.get(atomic.kind) or f"fetch_{_FETCH_WORDS.get(atomic.operation.operator)}"
        if atomic.kind is Kind.CAS:
            name = f"compare_exchange_{'weak' if weak else 'strong'}"
            values.insert(0, f"*{self.exact(atomic.operands[1], Pointer(ctype))}")
            success, failure = atomic.orders
            if failure is not None and failure == _IMPLIED_FAILURE.get(success, success):
                orders = orders[: 1 + self._choice(atomic) // 12 % 2]
        return f"{owner}{name}({', '.join([*values, *orders])})"

    def _takes_ref(self, atomic: Atomic) -> bool:
        """Whether the object is a plain one, and ``std::atomic_ref`` has this very operation for it."""
        operation, ctype = atomic.operation, atomic.type
        if not self.language.atomic_ref or not ctype or ctype.atomic or ctype.align < ctype.size:
            return False
        if atomic.spelling is Spelling.SYNC or operation.by_pointer:
            return False
        if atomic.kind is Kind.FETCH:
            # A builtin steps a pointer by bytes, and only an operator gives the new value.
            by_bytes = operation.gnu and isinstance(ctype, Pointer)
            lost = operation.returns_new and atomic.orders != (Order.SEQ_CST,)
            return self._has_fetch(ctype, operation.operator) and not by_bytes and not lost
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
        ref = f"std::atomic_ref<{self.spell(atomic.type)}>{{*{self.exact(address, Pointer(atomic.type))}}}"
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


def _postfix(text: str) -> str:
    return text if text.isidentifier() else f"({text})"
