"""Shorthands that build pycparser's nodes."""

from collections.abc import Sequence
from typing import TypeAlias

from pycparser import c_ast

from litmus import tree
from litmus.atomics import Order
from litmus.library import FLAG
from litmus.syntax import literals
from litmus.types import VOID, Array, CType, Float, Int, Pointer, Struct, integer, spelling_of

Node: TypeAlias = c_ast.Node
name = c_ast.ID
binary = c_ast.BinaryOp
unary = c_ast.UnaryOp
choice = c_ast.TernaryOp
number = literals.number
call = tree.call
#: What a cast's type is made of.
TYPE_NODES = (c_ast.Typename, c_ast.TypeDecl, c_ast.PtrDecl, c_ast.IdentifierType)


def unsigned(value: int) -> Node:
    return c_ast.Constant("unsigned int", f"{value}u")


def floating(value: float) -> Node:
    return c_ast.Constant("double", repr(float(value)))


def order(value: Order, gnu: bool = False) -> Node:
    return name(value.gnu_name if gnu else value.c_name)


def set_orders(atomic_call: Node, orders: Sequence[Order], gnu: bool) -> None:
    atomic_call.args.exprs[-len(orders) :] = [order(each, gnu) for each in orders]


def assign(target: Node, value: Node, operator: str = "=") -> Node:
    return c_ast.Assignment(operator, target, value)


def braces(*statements: Node) -> Node:
    return c_ast.Compound(list(statements))


def when(condition: Node, *statements: Node) -> Node:
    return c_ast.If(condition, braces(*statements), None)


def label(text: str) -> Node:
    return c_ast.Label(text, c_ast.EmptyStatement())


def count_up(counter: str, limit: Node, body: Node) -> Node:
    """``for (int counter = 0; counter < limit; counter++) body``"""
    start = c_ast.DeclList([declare(counter, integer(32, True), number(0))])
    return c_ast.For(start, binary("<", name(counter), limit), unary("p++", name(counter)), body)


def _declarator(declared: str | None, ctype: CType, qualifiers: list[str]) -> Node:
    """``qualifiers`` go on the innermost type, and gain its ``_Atomic``."""
    if isinstance(ctype, Pointer):
        return c_ast.PtrDecl(
            ["_Atomic"] if ctype.atomic else [], _declarator(declared, ctype.target, qualifiers)
        )
    if isinstance(ctype, Array):
        return c_ast.ArrayDecl(_declarator(declared, ctype.element, qualifiers), number(ctype.length), [])
    if isinstance(ctype, Struct):
        base = c_ast.Struct(ctype.spelling.removeprefix("struct "), None)
    else:
        base = c_ast.IdentifierType(
            spelling_of(ctype).split() if isinstance(ctype, Int | Float) else ["void"]
        )
    if ctype.atomic and ctype != FLAG:
        qualifiers.append("_Atomic")
    return c_ast.TypeDecl(declared, list(qualifiers), None, base)


def declare(
    declared: str | None,
    ctype: CType,
    value: Node | None = None,
    volatile: bool = False,
    width: int | None = None,
) -> Node:
    """A variable, a parameter or a member; with ``width``, a bit-field."""
    qualifiers = ["volatile"] if volatile else []
    declarator = _declarator(declared, ctype, qualifiers)
    return c_ast.Decl(
        declared, qualifiers, [], [], [], declarator, value, None if width is None else number(width)
    )


def aligned(declaration: Node, alignment: int) -> Node:
    declaration.align = [c_ast.Alignas(number(alignment))]
    return declaration


def cast(ctype: CType, value: Node, volatile: bool = False) -> Node:
    qualifiers = ["volatile"] if volatile else []
    declarator = _declarator(None, ctype, qualifiers)
    return c_ast.Cast(c_ast.Typename(None, qualifiers, None, declarator), value)


def struct(tag: str, members: Sequence[Node]) -> Node:
    return c_ast.Decl(None, [], [], [], [], c_ast.Struct(tag, list(members)), None, None)


def function(
    declared: str, result: CType, parameters: Sequence[Node], body: Node, specifiers: Sequence[str] = ()
) -> Node:
    """``specifiers`` are ``static``, ``inline`` and attributes."""
    listed = c_ast.ParamList(
        list(parameters) or [c_ast.Typename(None, [], None, _declarator(None, VOID, []))]
    )
    signature = c_ast.FuncDecl(listed, _declarator(declared, result, []))
    storage = [word for word in specifiers if word == "static"]
    others = [word for word in specifiers if word != "static"]
    return c_ast.FuncDef(c_ast.Decl(declared, [], [], storage, others, signature, None, None), None, body)
