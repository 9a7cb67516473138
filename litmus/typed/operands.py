"""What C asks of an operand whose type is already known."""

from pycparser import c_ast

from litmus.ctyping import Types, error_at, require_complete, require_value
from litmus.library import ALLOCATORS, FLAG, library_name
from litmus.typed.view import Variable
from litmus.types import (
    INT,
    VOID,
    Array,
    CType,
    Int,
    Member,
    Pointer,
    Struct,
    declare,
    real_type,
    shape,
    with_atomic,
)


def point_alike(left: Pointer, right: Pointer) -> bool:
    one, other = left.target, right.target
    return one is other or VOID in (one, other) or shape(one) == shape(other)


def is_arithmetic(ctype: CType) -> bool:
    return (isinstance(ctype, Int) and ctype is not FLAG) or real_type(ctype) is not None


class Operands:
    def __init__(self, types: Types) -> None:
        self.types = types
        self.node_types: dict[c_ast.Node, CType] = {}
        self.variables: dict[c_ast.Node, Variable] = {}
        self.allocations: dict[c_ast.Node, CType] = {}

    def value(self, node: c_ast.Node) -> CType:
        """The type after an array decays."""
        ctype = self.node_types[node]
        if type(ctype) is Array:
            return self.types.pointer(ctype.element, to_const=self.is_const(node))
        return ctype

    def scalar(self, node: c_ast.Node) -> CType:
        """As C has the word: a complex number is one."""
        if type(ctype := self.node_types[node]) is Int and ctype is not FLAG:
            return ctype
        ctype = self.value(node)
        if not isinstance(ctype, Pointer) and not is_arithmetic(ctype):
            raise error_at(node, f"expected a number or a pointer, not '{declare(ctype)}'")
        return ctype

    def number(self, node: c_ast.Node) -> Int:
        ctype = self.node_types[node]
        if not isinstance(ctype, Int) or ctype is FLAG:
            what = "an integer" if is_arithmetic(ctype) else "a number"
            raise error_at(node, f"expected {what}, not '{declare(self.value(node))}'")
        return ctype

    def pointer(self, node: c_ast.Node) -> Pointer:
        """The type of a pointer that can be followed."""
        ctype = self.value(node)
        if not isinstance(ctype, Pointer):
            raise error_at(node, f"expected a pointer, not '{declare(ctype)}'")
        require_complete(ctype.target, node)
        return ctype

    def member(self, node: c_ast.StructRef) -> Member:
        owner = self.pointer(node.name).target if node.type == "->" else self.node_types[node.name]
        if isinstance(owner, Struct) and owner.atomic and not owner.complex:
            raise error_at(node, f"a member of '{declare(owner)}' cannot be accessed: load the whole first")
        if not isinstance(owner, Struct) or owner.complex or node.field.name not in owner.by_name:
            raise error_at(node, f"'{declare(owner)}' has no member '{node.field.name}'")
        return owner.by_name[node.field.name]

    def convert(self, node: c_ast.Node, target: CType) -> None:
        """Check that the value can be assigned to an object of this type."""
        if self.node_types[node] is target is INT:
            return
        source = self.value(node)
        if is_arithmetic(target):
            to_bool = isinstance(target, Int) and target.is_bool
            fits = is_arithmetic(source) or (to_bool and isinstance(source, Pointer))
        elif isinstance(target, Pointer):
            fits = point_alike(source, target) if isinstance(source, Pointer) else self.is_null(node)
            self.note_allocation(node, target)
        else:
            fits = isinstance(target, Struct) and with_atomic(source, False) == with_atomic(target, False)
            require_value(target, node)
        if not fits:
            raise error_at(node, f"expected '{declare(target)}', not '{declare(source)}'")

    def note_allocation(self, node: c_ast.Node, target: Pointer) -> None:
        allocates = type(node) is c_ast.FuncCall and library_name(node.name.name) in ALLOCATORS
        if allocates and target.target != VOID:
            require_complete(target.target, node)
            self.allocations[node] = target.target

    def is_null(self, node: c_ast.Node) -> bool:
        return self.types.constant(node) == 0

    def is_const(self, node: c_ast.Node) -> bool:
        """Whether the object that the expression names is const."""
        kind = type(node)
        if kind is c_ast.ID:
            return node in self.variables and self.variables[node].const
        if kind is c_ast.CompoundLiteral:
            return self.types.is_const(node.type)
        if kind is c_ast.StructRef:
            if self.member(node).const:
                return True
            return self.is_const(node.name) if node.type == "." else self.pointer(node.name).to_const
        if kind is c_ast.ArrayRef:
            return self.pointer(self.indexed(node)).to_const
        return kind is c_ast.UnaryOp and node.op == "*" and self.pointer(node.expr).to_const

    def indexed(self, node: c_ast.ArrayRef) -> c_ast.Node:
        """The array or pointer, which ``1[a]`` has second."""
        return node.subscript if isinstance(self.node_types[node.name], Int) else node.name

    def whole(self, node: c_ast.Node) -> c_ast.Node:
        """The expression less the members and elements that it selects without following a pointer."""
        while True:
            if type(node) is c_ast.StructRef and node.type == ".":
                node = node.name
            elif type(node) is c_ast.ArrayRef and type(self.node_types[self.indexed(node)]) is Array:
                node = self.indexed(node)
            else:
                return node
