"""Check a call of an atomic function, and give its type."""

from collections.abc import Sequence

from pycparser import c_ast

from litmus.atomics import (
    ALLOWED_ORDERS,
    EXTREMES,
    ORDER_NAMES,
    Kind,
    Operation,
    Order,
    Spelling,
)
from litmus.ctyping import Types, error_at, is_complete, require_value
from litmus.library import FLAG
from litmus.typed.operands import Operands
from litmus.typed.view import Atomic
from litmus.types import (
    BOOL,
    VOID,
    CType,
    Float,
    Int,
    Pointer,
    Scalar,
    Struct,
    declare,
    has_odd_size,
    with_atomic,
    within,
)

_OBJECTS = Scalar | Struct
_FLAG_KINDS = (Kind.TEST_AND_SET, Kind.CLEAR)
_WITHOUT_RESULT = (Kind.STORE, Kind.INIT, Kind.CLEAR)


def operand_types(operation: Operation, target: CType, types: Types) -> list[CType]:
    """The types of an atomic function's operands after the first, when that points to ``target``."""
    if operation.operands == 1:
        return []
    value = with_atomic(target, False)
    if operation.by_pointer:
        return [types.pointer(value)] * (operation.operands - 1)
    if operation.kind is Kind.CAS:
        return [value if operation.expected_by_value else types.pointer(value), value]
    return [types.library.ptrdiff_t if operation.kind is Kind.FETCH and isinstance(value, Pointer) else value]


def check_arity(call: c_ast.FuncCall, expected: int, arguments: Sequence[c_ast.Node]) -> None:
    if len(arguments) != expected:
        noun = "argument" if expected == 1 else "arguments"
        raise error_at(call, f"{call.name.name} takes {expected} {noun}, not {len(arguments)}")


def atomic_call(
    known: Operands, node: c_ast.FuncCall, operation: Operation, arguments: list[c_ast.Node]
) -> Atomic:
    name = node.name.name
    check_arity(node, operation.arity, arguments)
    operands, order_nodes = arguments[: operation.operands], arguments[len(arguments) - operation.orders :]
    if operation.weak_argument:
        known.number(arguments[operation.operands])
    orders = _orders(known, name, operation, order_nodes)
    target = _object(known, name, operation, operands) if operands else None
    return Atomic(node, name, operation, target, operands, orders, order_nodes)


def result_type(atomic: Atomic) -> CType:
    operation, kind = atomic.operation, atomic.operation.kind
    if kind is Kind.TEST_AND_SET or (kind is Kind.CAS and not operation.returns_old):
        return BOOL
    if atomic.type is None or operation.by_pointer or kind in _WITHOUT_RESULT:
        return VOID
    return with_atomic(atomic.type, False)


def _orders(
    known: Operands, name: str, operation: Operation, nodes: Sequence[c_ast.Node]
) -> tuple[Order | None, ...]:
    if not nodes:
        return (operation.implied,) * (2 if operation.kind is Kind.CAS else 1)
    first = _order(known, nodes[0], operation.kind, "order", name)
    if len(nodes) == 1:
        return (first,)
    return first, _order(known, nodes[1], Kind.LOAD, "failure order", name)


def _order(known: Operands, node: c_ast.Node, kind: Kind, role: str, name: str) -> Order | None:
    named = ORDER_NAMES.get(node.name) if type(node) is c_ast.ID else None
    if named in ALLOWED_ORDERS[kind]:
        return named
    known.number(node)
    number = known.types.constant(node)
    if number is not None and number not in ALLOWED_ORDERS[kind]:
        raise error_at(node, f"{getattr(node, 'name', number)} is not a valid {role} for {name}")
    return None if number is None else Order(number)


def _object(
    known: Operands, name: str, operation: Operation, operands: Sequence[c_ast.Node]
) -> Scalar | Struct:
    target = known.pointer(operands[0]).target
    if not isinstance(target, _OBJECTS) or not accepts(name, operation, target):
        raise error_at(operands[0], f"{name} cannot be applied to '{declare(target)}'")
    require_value(target, operands[0])
    for operand, ctype in zip(operands[1:], operand_types(operation, target, known.types), strict=True):
        known.convert(operand, ctype)
    for operand in _written(operation, operands):
        if isinstance(pointer := known.value(operand), Pointer) and pointer.to_const:
            raise error_at(operand, f"{name} would write to a const object")
    return target


def _written(operation: Operation, operands: Sequence[c_ast.Node]) -> Sequence[c_ast.Node]:
    """The operands that point to what the operation may write."""
    if operation.kind is Kind.LOAD:
        return operands[1:]
    if operation.kind is Kind.CAS and not operation.expected_by_value:
        return operands[:2]
    return operands[::2] if operation.by_pointer else operands[:1]


def accepts(name: str, operation: Operation, target: CType) -> bool:
    """Whether the function takes an object of this type."""
    if not isinstance(target, _OBJECTS):
        return False
    if isinstance(target, Struct):
        # _Atomic may change its size, so it cannot be put on or left off as a scalar's can.
        if operation.kind in (Kind.FETCH, *_FLAG_KINDS):
            return False
        generic = operation.by_pointer and not any(each.atomic for each in within(target))
        return generic if operation.gnu else target.atomic
    if isinstance(target, Float):
        if operation.kind is Kind.FETCH:
            sums = operation.operator in ("+", "-", *EXTREMES) and operation.spelling is not Spelling.SYNC
            return sums and not target.is_long
        return operation.kind not in _FLAG_KINDS and (operation.by_pointer or not operation.gnu)
    if operation.kind in _FLAG_KINDS:
        return target.size == 1 or name == "__sync_lock_release"
    if operation.kind is Kind.FETCH:
        step = target.target if isinstance(target, Pointer) and not operation.gnu else None
        if step and (not is_complete(step) or has_odd_size(step)):
            return False
        return not target.is_bool if isinstance(target, Int) else operation.operator in ("+", "-")
    return target is not FLAG
