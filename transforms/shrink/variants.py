"""A test with other orders, operators or widths for some operations. Each is None if it is not valid."""

from functools import reduce
from operator import or_

from pycparser import c_ast

from litmus.atomics import Kind, Order
from litmus.spellings import valid_orders
from litmus.syntax.literals import number
from litmus.test import Test
from litmus.types import Int, integer
from transforms.shrink.details import retyped
from transforms.shrink.edit import Edit, swap
from transforms.shrink.operations import atomic_call, known_orders, with_orders
from transforms.shrink.parts import all_nodes, constant_operand
from transforms.shrink.patterns import Pattern, orders_word
from transforms.shrink.search import edited


def with_other_orders(test: Test, pattern: Pattern) -> dict[str, Test | None]:
    """By the word for each. It is empty if an operation's spelling fixes its order."""
    found = pattern.finds(test)
    if not found or not all(each.order_nodes for each in found):
        return {}
    return {
        orders_word(orders): edited(reduce(or_, (with_orders(each, orders) for each in found)), test)
        for orders in valid_orders(found[0].kind)
        if orders_word(orders) not in pattern.orders
    }


def relaxed(test: Test, pattern: Pattern) -> Test | None:
    edits = [with_orders(each, [Order.RELAXED] * 2) for each in pattern.finds(test) if each.order_nodes]
    return edited(reduce(or_, edits), test) if edits else None


def with_operator(test: Test, pattern: Pattern, operator: str) -> Test | None:
    """A fetch, or with no operator an exchange. An operand of 0 would make a fetch another thing."""
    edit = Edit()
    for atomic in pattern.finds(test):
        if atomic.operation.by_pointer or not isinstance(atomic.node, c_ast.FuncCall):
            return None
        address, value = atomic.operands
        operands = [address, number(3) if constant_operand(test, atomic) == 0 else value]
        kind = Kind.FETCH if operator else Kind.EXCHANGE
        edit |= swap(atomic.node, atomic_call(kind, operands, known_orders(atomic), operator))
    return edited(edit, test) if edit.nodes else None


def with_width(test: Test, pattern: Pattern, bits: int) -> Test | None:
    """Every integer that is as wide as the operations' object gets this width."""
    old = {each.type.bits for each in pattern.finds(test) if isinstance(each.type, Int)}
    wanted = {
        node: integer(bits, ctype.signed, ctype.atomic, test.layout)
        for node in all_nodes(test)
        if isinstance(node, c_ast.TypeDecl)
        and isinstance(node.type, c_ast.IdentifierType)
        and isinstance(ctype := test.typed.types.of(node), Int)
        and ctype.bits in old
    }
    return edited(retyped(test, wanted), test) if wanted else None
