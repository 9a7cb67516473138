"""The one ordering that says which of two tests is smaller."""

from typing import NamedTuple

from pycparser import c_ast

from litmus.atomics import EXTREMES, ORDER_NAMES, Kind, Order, Spelling
from litmus.ctyping import floating_literal
from litmus.test import Test
from litmus.typed import Atomic
from litmus.types import (
    DOUBLE,
    FLOAT,
    INT,
    LONG_DOUBLE,
    CType,
    Int,
    Struct,
    fields,
    is_aggregate,
    is_complex,
    real_type,
    with_atomic,
)
from transforms.shrink.parts import all_nodes, calls, functions, statements
from transforms.shrink.words import places

_ORDERS = (Order.RELAXED, Order.ACQUIRE, Order.RELEASE, Order.CONSUME, Order.ACQ_REL, Order.SEQ_CST, None)
_KINDS = (Kind.LOAD, Kind.STORE, Kind.FENCE, Kind.EXCHANGE, Kind.FETCH)
_FLOATS = [each.spelling for each in (DOUBLE, FLOAT, LONG_DOUBLE)]


class Size(NamedTuple):
    """Compared from the first field to the last."""

    statements: int
    threads: int
    places: int  # objects that are neither locations nor ordinary locals
    scalars: int  # in the locations, where a complex one counts once
    aggregates: int  # of the locations
    flags: int  # clears and test-and-sets, which have an operand less than what they stand for
    syntax: int
    observed: int
    operations: int
    orders: int
    types: int
    constants: int


def size(test: Test) -> Size:
    types, atomics = test.typed.types, calls(test)
    nodes = all_nodes(test)
    scalars = [field.type for location in test.locations for field in fields(location.type)]
    # An atomic call counts as one node beside its operands, so that spelling out its order costs nothing.
    spelling = sum(1 + bool(call.node.args) + call.operation.arity - len(call.operands) for call in atomics)
    indirect = sum(isinstance(node, c_ast.UnaryOp) and node.op == "*" for node in nodes)
    computed = sum(
        getattr(node, "name", None) not in ORDER_NAMES for call in atomics for node in call.order_nodes
    )
    declared = [types.of(node) for node in nodes if isinstance(node, c_ast.TypeDecl)]
    words = sum(
        len(node.funcspec or ()) + len(node.storage or ()) for node in nodes if isinstance(node, c_ast.Decl)
    )
    qualifiers = sum(
        len(set(node.quals or ()) - {"_Atomic"})
        for node in nodes
        if isinstance(node, c_ast.TypeDecl | c_ast.PtrDecl)
    )
    values = [types.constant(node) for node in nodes if isinstance(node, c_ast.Constant)]
    initial = [value for location in test.locations for value in location.values]
    literals = list(filter(None, map(floating_literal, nodes)))
    operations = test.typed.atomics.values()
    updates = [each for each in operations if each.spelling is Spelling.OPERATOR and each.kind is Kind.FETCH]
    records = {each.type for each in operations if isinstance(each.type, Struct) and not each.type.complex}
    return Size(
        count_statements(test),
        len(test.threads),
        len(places(test)),
        len(scalars) - sum(is_complex(location.type) for location in test.locations),
        sum(is_aggregate(location.type) for location in test.locations),
        sum(call.kind in (Kind.CLEAR, Kind.TEST_AND_SET) for call in atomics),
        len(nodes) - spelling + indirect + computed,
        len(test.variables),
        sum(map(_rarity, atomics)) + sum(each.name != "+=" for each in updates),
        sum(_ORDERS.index(order) for call in atomics for order in call.orders),
        sum(isinstance(ctype, Int) and ctype.spelling != INT.spelling for ctype in declared)
        + sum(not ctype.atomic for ctype in scalars)
        + sum(map(_floating_rank, (*declared, *(ctype for _, ctype in literals))))
        + sum(with_atomic(each, False).size + each.union for each in records)
        + words
        + qualifiers,
        sum(
            abs(value)
            for value in (*values, *initial, *(bits for bits, _ in literals))
            if isinstance(value, int)
        ),
    )


def count_statements(test: Test) -> int:
    """Those of threads and helpers. A declaration is one, and a pair of braces is none."""
    return sum(
        not isinstance(statement, c_ast.Compound)
        for function in functions(test)
        for statement in statements(function.body)
    )


def _floating_rank(ctype: CType) -> int:
    """Above that of any integer."""
    real = real_type(ctype)
    return 2 + _FLOATS.index(real.spelling) + len(_FLOATS) * is_complex(ctype) if real else 0


def _rarity(call: Atomic) -> int:
    operation = call.operation
    kind = _KINDS.index(operation.kind) if operation.kind in _KINDS else len(_KINDS)
    oddities = (operation.gnu, not operation.orders, operation.weak, operation.operator not in ("", "+"))
    return 7 * kind + sum(oddities) + operation.returns_new + (operation.operator == EXTREMES[1])
