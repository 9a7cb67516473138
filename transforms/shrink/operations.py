"""Passes over atomic operations: their orders, kinds and spellings."""

from collections.abc import Iterator, Sequence

from pycparser import c_ast

from litmus.atomics import (
    CAS_ORDERS,
    FETCH_OPERATORS,
    LOAD_ORDERS,
    STORE_ORDERS,
    UPDATE_ORDERS,
    Kind,
    Order,
)
from litmus.ctyping import Types
from litmus.syntax.literals import number
from litmus.syntax.tree import walk
from litmus.test import Test
from transforms.shrink.edit import Edit, Node, swap
from transforms.shrink.parts import UPDATES, Call, calls, functions, pointees

_FETCHES = {operator: f"fetch_{word}" for word, operator in FETCH_OPERATORS.items()}
_ORDERS = {Kind.LOAD: LOAD_ORDERS, Kind.STORE: STORE_ORDERS, Kind.CLEAR: STORE_ORDERS}


def weaken_orders(test: Test) -> Iterator[Edit]:
    for call in calls(test):
        kind = call.operation.kind
        choices: Sequence[Sequence[Order]] = [[order] for order in _ORDERS.get(kind, UPDATE_ORDERS)]
        for orders in CAS_ORDERS if kind is Kind.CAS else choices:
            if all(old is None or old.includes(new) for old, new in zip(call.orders, orders, strict=True)):
                yield with_orders(call, orders)


def with_orders(call: Call, orders: Sequence[Order]) -> Edit:
    """Nothing changes where the function takes no order."""
    return Edit({old: [c_ast.ID(new.c_name)] for old, new in zip(call.order_nodes, orders, strict=False)})


def respell_operations(test: Test) -> Iterator[Edit]:
    """The same operation as a function of C11 with an explicit order."""
    for call in calls(test):
        operation, operands = call.operation, call.operands
        orders = _known_orders(call)
        if operation.by_pointer or operation.expected_by_value:
            continue
        if operation.kind is Kind.FENCE:
            yield swap(call.node, c_ast.FuncCall(c_ast.ID("atomic_thread_fence"), _arguments([], orders)))
        elif call.neutral:
            yield swap(call.node, _call("fetch_add", [operands[0], number(0)], orders))
        elif call.absorbing:
            yield swap(call.node, _call("exchange", operands, orders))
        elif operation.kind is Kind.CAS:
            yield swap(call.node, _call("compare_exchange_strong", operands, orders))
        elif operation.operator in _FETCHES:
            yield swap(call.node, _call(_FETCHES[operation.operator], operands, orders))
        elif operation.kind in (Kind.LOAD, Kind.STORE, Kind.EXCHANGE):
            yield swap(call.node, _call(operation.kind.name.lower(), operands, orders))


def respell_operators(test: Test) -> Iterator[Edit]:
    """An operator on an atomic object as the function that it stands for."""
    types, strongest = Types(test.prelude), [Order.SEQ_CST]
    for function in functions(test):
        atomic = {name for name, target in pointees(function, types).items() if target.atomic}
        for node in walk(function.body):
            target = node.lvalue if isinstance(node, c_ast.Assignment) else node
            if not isinstance(target, c_ast.UnaryOp) or target.op != "*":
                continue
            if not isinstance(target.expr, c_ast.ID) or target.expr.name not in atomic:
                continue
            if target is node:
                yield swap(node, _call("load", [target.expr], strongest))
            elif name := {"": "store", **_FETCHES}.get(node.op[:-1]):
                yield swap(node, _call(name, [target.expr, node.rvalue], strongest))


def simplify_operations(test: Test) -> Iterator[Edit]:
    """An update gives way to a load, a store or a commoner update."""
    for call in calls(test):
        if call.operation.kind not in UPDATES or call.operation.by_pointer:
            continue
        address, value, order = call.operands[0], call.operands[-1], _known_orders(call)[0]
        for name, operands, choices in (
            ("load", [address], LOAD_ORDERS),
            ("store", [address, value], STORE_ORDERS),
        ):
            strongest = [each for each in choices if order.includes(each)][-1]
            yield swap(call.node, _call(name, operands, [strongest]))
        # With another kind, a neutral operand would change the location, and any other might not.
        if not call.neutral:
            yield from (
                swap(call.node, _call(name, [address, value], [order])) for name in ("exchange", "fetch_add")
            )


def _known_orders(call: Call) -> list[Order]:
    return [Order.SEQ_CST if order is None else order for order in call.orders]


def _call(name: str, operands: Sequence[Node], orders: Sequence[Order]) -> Node:
    return c_ast.FuncCall(c_ast.ID(f"atomic_{name}_explicit"), _arguments(operands, orders))


def _arguments(operands: Sequence[Node], orders: Sequence[Order]) -> Node:
    return c_ast.ExprList([*operands, *(c_ast.ID(order.c_name) for order in orders)])
