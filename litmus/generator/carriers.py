"""Types other than integers that carry a cell's small values."""

import functools
from dataclasses import dataclass

from pycparser import c_ast

from litmus import reals
from litmus.condition import Value
from litmus.ctyping import Types
from litmus.floats import encode
from litmus.syntax.literals import number
from litmus.tree import clone, declaration, type_node
from litmus.types import INT, CType, Float, Int, Pointer, Struct, fields

#: The array that a carrying pointer indexes. Its length is above any value that is carried.
POOL, POOL_LENGTH = "pool", 16


@dataclass(frozen=True)
class Carrier:
    """A number is the index of a pointer in the pool, and the value of each member of a struct."""

    type: CType
    definition: c_ast.Node | None = None

    def wrap(self, value: c_ast.Node) -> c_ast.Node:
        if isinstance(self.type, Pointer):
            return c_ast.BinaryOp("+", c_ast.ID(POOL), value)
        if isinstance(self.type, Struct):
            name = c_ast.Typename(None, [], None, type_node(self.type))
            values = c_ast.InitList([clone(value) for _ in self.type.members])
            return c_ast.CompoundLiteral(type=name, init=values, storage=[])
        return value

    def unwrap(self, value: c_ast.Node) -> c_ast.Node:
        if isinstance(self.type, Pointer):
            return c_ast.BinaryOp("-", value, c_ast.ID(POOL))
        if isinstance(self.type, Struct):
            return c_ast.StructRef(value, ".", c_ast.ID(self.type.members[-1].name))
        return c_ast.Cast(c_ast.Typename(None, [], None, type_node(INT)), value)

    def initial(self, value: int) -> tuple[Value, ...]:
        """As a ``Location`` has it."""
        if isinstance(self.type, Float):
            return (encode(value, self.type.format),)
        return tuple(self.final(value).values())

    def initialiser(self, value: int) -> c_ast.Node:
        wrapped = self.wrap(number(value))
        return wrapped.init if isinstance(self.type, Struct) else wrapped

    def final(self, value: int) -> dict[str, Value]:
        """As a state has it, by path."""
        if isinstance(self.type, Float):
            return {"": reals.text_of(encode(value, self.type.format), self.type.format)}
        if isinstance(self.type, Pointer):
            return {"": f"{POOL}[{value}]"}
        return {field.path: value for field in fields(self.type)}


@functools.cache
def record(member: Int, count: int) -> Carrier:
    """A struct with no padding, so that a strong compare-exchange on it cannot fail at will."""
    members = [declaration(member, name) for name in "abcd"[:count]]
    struct = c_ast.Struct(f"of{count}x{member.bits}", members)
    definition = c_ast.Decl(None, [], [], [], [], struct, None, None)
    return Carrier(Types((definition,)).of(definition), definition)
