"""Carry the initial values of locations over to other types, and into and out of C."""

import math
from collections.abc import Mapping

from pycparser import c_ast

from litmus import reals
from litmus.condition import Value
from litmus.ctyping import Types, floating_literal
from litmus.errors import InputError
from litmus.floats import Real, decode, encode
from litmus.initialisers import initialised
from litmus.layout import split_path
from litmus.syntax.literals import number
from litmus.test import Location
from litmus.types import DOUBLE, CType, Float, Int, Scalar, fields
from transforms.shrink.edit import Node

#: A number, or the place that a pointer leads to.
Held = Real | int | str


def contents(location: Location) -> dict[str, Held]:
    """By path. What is 0 is left out."""
    return {
        field.path: decode(value, field.type.format)
        if isinstance(field.type, Float) and isinstance(value, int)
        else value
        for field, value in zip(fields(location.type), location.values, strict=False)
        if value
    }


def holding(name: str, ctype: CType, held: Mapping[str, Held]) -> Location:
    """A location with these contents, each converted to the type at its path."""
    return Location(name, ctype, tuple(_stored(held.get(each.path, 0), each.type) for each in fields(ctype)))


def _stored(value: Held, ctype: Scalar) -> Value:
    if isinstance(value, str) and isinstance(ctype, Int):
        index = split_path(value)[1].strip("[]")
        return ctype.convert(int(index) if index.isdigit() else 1)
    if isinstance(value, str):
        return 0 if isinstance(ctype, Float) else value
    if isinstance(ctype, Float):
        return encode(value, ctype.format)
    return ctype.convert(whole_number(value)) if isinstance(ctype, Int) else 0


def whole_number(value: Real | int) -> int:
    """Rounded away from zero, so that only 0 becomes 0."""
    if isinstance(value, float) and not math.isfinite(value):
        return 1
    return math.ceil(value) if value > 0 else math.floor(value)


def expression(value: Real | int, ctype: CType = DOUBLE) -> Node:
    """A constant of a floating type, or else an integer."""
    if not isinstance(ctype, Float):
        return number(whole_number(value))
    text = reals.text_of(encode(value, ctype.format), ctype.format)
    digits, suffix = text.lstrip("-"), {"float": "f", "long double": "L"}.get(ctype.spelling, "")
    special = {"inf": "INFINITY", "nan": "NAN"}.get(digits)
    node = c_ast.ID(special) if special else c_ast.Constant(ctype.spelling, digits + suffix)
    return node if digits == text else c_ast.UnaryOp("-", node)


def evaluated(node: Node, types: Types) -> Real | int | None:
    """The value of an integer constant expression, or of a floating constant with any signs and casts."""
    if literal := floating_literal(node):
        return decode(literal[0], literal[1].format)
    if (known := types.constant(node)) is not None:
        return known
    if isinstance(node, c_ast.Cast):
        return evaluated(node.expr, types)
    if isinstance(node, c_ast.UnaryOp) and node.op == "-":
        operand = evaluated(node.expr, types)
        return None if operand is None else -operand
    return None


def _target(node: Node, types: Types) -> str | None:
    """What ``&a`` or ``&a[1]`` leads to."""
    match node:
        case c_ast.UnaryOp(op="&", expr=c_ast.ID(name=name)):
            return str(name)
        case c_ast.UnaryOp(op="&", expr=c_ast.ArrayRef(name=c_ast.ID(name=name), subscript=index)):
            return f"{name}[{types.constant(index)}]"
    return None


def given_by(init: Node | None, ctype: CType, types: Types) -> dict[str, Held]:
    """The contents that an initialiser gives, as far as they are constants or addresses."""
    init = init.init if isinstance(init, c_ast.CompoundLiteral) else init
    try:
        found = (
            {
                path: _target(node, types) or evaluated(node, types)
                for path, _, node in initialised(ctype, init, types)
            }
            if init
            else {}
        )
    except InputError:
        return {}
    return {path: value for path, value in found.items() if value is not None}
