"""Passes over atomic operations: their orders, kinds and spellings."""

from collections.abc import Iterator, Sequence

from pycparser import c_ast

from litmus import tree
from litmus.atomics import EXTREMES, FETCH_OPERATORS, ORDERS, Kind, Order, Spelling
from litmus.spellings import function_for, valid_orders
from litmus.syntax.literals import number
from litmus.test import Test
from litmus.tree import walk
from litmus.typed import Atomic
from transforms.shrink.edit import Edit, Node, changed, swap
from transforms.shrink.parts import (
    UPDATES,
    calls,
    calls_in,
    functions,
    inner,
    is_absorbing,
    is_neutral,
    statements,
)

_C11_OPERATORS = ("", *FETCH_OPERATORS.values())


def weaken_orders(test: Test) -> Iterator[Edit]:
    for call in calls(test):
        for orders in valid_orders(call.kind):
            if all(old is None or old.includes(new) for old, new in zip(call.orders, orders, strict=True)):
                yield with_orders(call, orders)


def absorb_fences(test: Test) -> Iterator[Edit]:
    """The fences on both sides of an access, or on one, give way to a stronger order of its own."""
    found = {call.node: call for call in calls(test)}
    for function in functions(test):
        for block in (function.body, *statements(function.body)):
            row = [next((found[node] for node in walk(each) if node in found), None) for each in inner(block)]
            whole = set(inner(block))
            fences = [
                call if call and call.kind is Kind.FENCE and call.node in whole else None
                for call in (None, *row, None)
            ]
            for before, call, after in zip(fences, row, fences[2:], strict=False):
                if call and call.order_nodes and call.kind is not Kind.FENCE:
                    for gone in ((before, after), (before,), (after,)):
                        yield from _absorbing(call, gone)


def _absorbing(call: Atomic, fences: Sequence[Atomic | None]) -> Iterator[Edit]:
    """The weakest order that has all of theirs, if the call takes one."""
    present = list(filter(None, fences))
    wanted = [known_orders(each)[0] for each in (call, *present)]
    orders = (each for each in ORDERS[call.kind] if all(map(each.includes, wanted)))
    if len(present) == len(fences) and (order := next(orders, None)) is not None:
        yield with_orders(call, [order]) | Edit({each.node: () for each in present})


def with_orders(call: Atomic, orders: Sequence[Order]) -> Edit:
    """Nothing changes where the function takes no order."""
    return Edit({old: [c_ast.ID(new.c_name)] for old, new in zip(call.order_nodes, orders, strict=False)})


def respell_operations(test: Test) -> Iterator[Edit]:
    """The same operation as a function of C11, or else as its plainest builtin, with an explicit order."""
    for call in calls(test):
        operation, operands = call.operation, call.operands
        orders = known_orders(call)
        if operation.expected_by_value:
            continue
        if operation.by_pointer:
            yield swap(call.node, _by_value(call))
        elif is_neutral(test, call):
            yield swap(call.node, atomic_call(Kind.FETCH, [operands[0], number(0)], orders, "+"))
        elif is_absorbing(test, call):
            yield swap(call.node, atomic_call(Kind.EXCHANGE, operands, orders))
        elif operation.kind in (Kind.FENCE, Kind.LOAD, Kind.STORE, *UPDATES):
            yield swap(call.node, atomic_call(operation.kind, operands, orders, operation.operator))


def _by_value(call: Atomic) -> Node:
    """GCC's generic builtins take their values, and give their result, through pointers."""
    kind, orders = call.kind, known_orders(call)
    address, *pointers = call.operands
    values = list(map(_pointee, pointers))
    if kind is Kind.CAS:
        return atomic_call(Kind.CAS, [address, pointers[0], values[1]], orders)
    if kind is Kind.STORE:
        return atomic_call(Kind.STORE, [address, *values], orders)
    return c_ast.Assignment("=", values[-1], atomic_call(kind, [address, *values[:-1]], orders))


def _pointee(pointer: Node) -> Node:
    taken = isinstance(pointer, c_ast.UnaryOp) and pointer.op == "&"
    return pointer.expr if taken else c_ast.UnaryOp("*", pointer)


def respell_operators(test: Test) -> Iterator[Edit]:
    """An operator on an atomic object as the function that it stands for."""
    for each in test.typed.atomics.values():
        operator = each.operation.operator
        if each.spelling is not Spelling.OPERATOR or operator not in _C11_OPERATORS:
            continue
        target, *values = each.operands
        values = values or ([number(1)] if each.kind is Kind.FETCH else [])
        if isinstance(target, c_ast.UnaryOp):
            yield swap(each.node, atomic_call(each.kind, [target.expr, *values], [Order.SEQ_CST], operator))


def simplify_operators(test: Test) -> Iterator[Edit]:
    """A compound assignment to an atomic becomes ``+=``."""
    for each in test.typed.atomics.values():
        if isinstance(each.node, c_ast.Assignment) and each.kind is Kind.FETCH:
            yield swap(each.node, changed(each.node, op="+="))


def simplify_operations(test: Test) -> Iterator[Edit]:
    """An update gives way to a load, a store or a commoner update."""
    for call in calls(test):
        if call.kind not in UPDATES or call.operation.by_pointer:
            continue
        address, value, order = call.operands[0], call.operands[-1], known_orders(call)[0]
        for kind, operands in ((Kind.LOAD, [address]), (Kind.STORE, [address, value])):
            strongest = [each for each in ORDERS[kind] if order.includes(each)][-1]
            yield swap(call.node, atomic_call(kind, operands, [strongest]))
        # With another kind, a neutral operand would change the location, and any other might not.
        if not is_neutral(test, call):
            yield swap(call.node, atomic_call(Kind.EXCHANGE, [address, value], [order]))
            yield swap(call.node, atomic_call(Kind.FETCH, [address, value], [order], "+"))
        if call.operation.operator == EXTREMES[1]:
            yield swap(call.node, atomic_call(Kind.FETCH, [address, value], [order], EXTREMES[0]))


def simplify_compare_exchanges(test: Test) -> Iterator[Edit]:
    """One that is there for what it reads gives way to a load or an exchange, whose result is observed."""
    for index, function in enumerate(test.typed.functions):
        for call in calls_in(function):
            if call.kind is not Kind.CAS or call.operation.expected_by_value:
                continue
            (address, expected, value), (success, failure) = call.operands, known_orders(call)
            result = _pointee(expected)
            for read in (
                atomic_call(Kind.LOAD, [address], [failure]),
                atomic_call(Kind.EXCHANGE, [address, value], [success]),
            ):
                yield (edit := swap(call.node, c_ast.Assignment("=", result, read)))
                if isinstance(result, c_ast.ID) or isinstance(expected, c_ast.ID):
                    name = f"{index}:{result.name}" if isinstance(result, c_ast.ID) else expected.name
                    yield edit | Edit(observed={name: True})


def known_orders(call: Atomic) -> list[Order]:
    return [Order.SEQ_CST if order is None else order for order in call.orders]


def atomic_call(kind: Kind, operands: Sequence[Node], orders: Sequence[Order], operator: str = "") -> Node:
    """C11's function, or the builtin for an operator that C11 lacks."""
    function = function_for(kind, operator, gnu=operator not in _C11_OPERATORS)
    return tree.call(function, *operands, *(c_ast.ID(order.c_name) for order in orders))
