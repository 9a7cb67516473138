"""Tell which rewrites an atomic call allows, and put statements in its place."""

from pycparser import c_ast

from litmus.atomics import Kind, Order
from litmus.tree import walk
from transforms.grow import nodes
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node
from transforms.grow.state import Access, Role, Variable

ACCESSES = (Kind.LOAD, Kind.STORE, Kind.EXCHANGE, Kind.FETCH, Kind.CAS)
_PURE = (c_ast.Constant, c_ast.BinaryOp, c_ast.TernaryOp, c_ast.Cast, *nodes.TYPE_NODES)
_PURE_UNARY = ("&", "+", "-", "~", "!")


def standard(access: Access, *kinds: Kind) -> bool:
    """A call of <stdatomic.h>, of one of these kinds, on a known integer and with constant orders."""
    operation = access.operation
    return (
        operation.kind in (kinds or ACCESSES)
        and not operation.gnu
        and access.variable is not None
        and bool(access.orders)
    )


def object_of(access: Access) -> Variable:
    assert access.variable is not None
    return access.variable


def orders_of(access: Access) -> tuple[Order, ...]:
    """With acquire for consume, which fewer operations take."""
    return tuple(Order.ACQUIRE if each is Order.CONSUME else each for each in access.orders)


def unraced(access: Access) -> bool:
    """No plain access reaches its object, so another atomic access to it cannot race."""
    variable = object_of(access)
    return variable.role is not Role.ORIGINAL or variable.atomic_only


def may_escape(access: Access) -> bool:
    """A guard's address may not: the oracle must see at a glance that nothing writes there."""
    return object_of(access).role is not Role.FIXED


def unused(access: Access) -> bool:
    return access.site.node is access.call


def alone(access: Access) -> bool:
    """Its statement is ``call;``, ``r = call;`` or ``T r = call;``, and nothing else in it is shared."""
    node, call, shared = access.site.node, access.call, access.site.block.thread.shared
    if isinstance(node, c_ast.Assignment):
        whole = node.rvalue is call and node.op == "=" and isinstance(node.lvalue, c_ast.ID)
        whole = whole and node.lvalue.name not in shared
    elif isinstance(node, c_ast.Decl):
        whole = node.init is call and node.name not in shared
    else:
        whole = node is call
    operands = (part for argument in access.arguments[1:] for part in walk(argument))
    return whole and access.site.leaf and all(_pure(part, shared) for part in operands)


def _pure(node: Node, shared: set[str]) -> bool:
    if isinstance(node, c_ast.ID):
        return node.name not in shared
    return isinstance(node, _PURE) or (isinstance(node, c_ast.UnaryOp) and node.op in _PURE_UNARY)


def literal(node: Node) -> int | None:
    """The value of a small decimal constant of type ``int``."""
    text = node.value if isinstance(node, c_ast.Constant) else ""
    return int(text) if text.isdecimal() and len(text) < 10 and text == str(int(text)) else None


def expected_object(access: Access) -> Node | None:
    """The lvalue that holds a CAS's expected value, if it is a local or a plain location."""
    pointer = access.arguments[1]
    if isinstance(pointer, c_ast.UnaryOp) and pointer.op == "&" and isinstance(pointer.expr, c_ast.ID):
        return nodes.name(pointer.expr.name)
    for variable in access.site.block.thread.originals if isinstance(pointer, c_ast.ID) else ():
        if variable.name == pointer.name and not variable.type.atomic:
            return variable.lvalue()
    return None


def lower(edit: Edit, access: Access, statements: list[Node], result: Node | None) -> None:
    """Replace a call that stands ``alone`` with statements, after which ``result`` has the call's value."""
    edit.split_declaration(access.site)
    node = access.site.node
    if isinstance(node, c_ast.Assignment):
        statements = [*statements, nodes.assign(node.lvalue, result)]
    access.gone = True
    edit.replace(nodes.braces(*statements))
