"""Print expressions and initialisers with each conversion that C makes and C++ does not."""

import re
from collections.abc import Mapping, Set

from pycparser import c_ast

from litmus.atomics import ORDER_NAMES
from litmus.c_printer import ASSIGN, CHOICE, COMMA, POSTFIX, UNARY, Printer
from litmus.ctyping import COMPARISONS, common_floating, floating_literal, promote
from litmus.emit.cxx.declarations import Declarations, holds_atomic
from litmus.floats import decode
from litmus.library import FLAG
from litmus.test import Test
from litmus.types import (
    INT,
    VOID,
    Array,
    CType,
    Float,
    Int,
    Pointer,
    Struct,
    decay,
    is_aggregate,
    is_complex,
    real_type,
    with_atomic,
)

_STEP = re.compile(r"[.\[]")
_MEMBER = re.compile(r"(?<=\.)\w+")


class Expressions(Declarations):
    def __init__(self, test: Test, prefix: str) -> None:
        super().__init__(test, prefix)
        #: A compound literal lasts for its block in C and for its statement in C++, so each has a variable.
        self.literals: dict[c_ast.Node, str] = {}

    def value_type(self, node: c_ast.Node) -> CType:
        return with_atomic(decay(self.typed.type_of(node), self.types.layout), False)

    def cast(self, node: c_ast.Node, target: CType) -> str:
        if isinstance(target, Pointer) and self.types.constant(node) == 0:
            return f"({self.spell(target)})nullptr"
        return self.convert(self.expression(node, UNARY), self.value_type(node), target)

    def convert(self, operand: str, source: CType, target: CType) -> str:
        """C's cast. C++ narrows no pointer, and makes no real number of a complex one."""
        if isinstance(target, Int) and target.is_bool:
            operand = f"({operand} != ({self.spell(source)})0)" if is_complex(source) else operand
        elif isinstance(target, Int) and isinstance(source, Pointer):
            operand = f"({self.spell(self.types.library.size_t)}){operand}"
        elif isinstance(target, Int | Float) and is_complex(source):
            operand = f"__real__ {operand}"
        return f"({self.spell(target)}){operand}"

    def computed(self, left: str, left_type: CType, operator: str, right: str, right_type: CType) -> str:
        """What a compound assignment stores, from two operands that may be named more than once."""
        result = left_type
        if real_type(left_type) or real_type(right_type):
            result = common_floating(left_type, right_type)
        return self.convert(f"({left} {operator} {right})", result, left_type)

    def exact(self, node: c_ast.Node, target: CType) -> str:
        """The value in just this type, as braces and templates need it."""
        target = with_atomic(target, False)
        if is_aggregate(target):
            return self.converted(node, target)
        if self.value_type(node) == target and self._has_its_type(node, target):
            return self.expression(node, UNARY)
        return self.cast(node, target)

    def _has_its_type(self, node: c_ast.Node, ctype: CType) -> bool:
        """Whether the expression surely has in C++ the type that it has in C."""
        if isinstance(ctype, Pointer):
            return not self.has_volatile
        if isinstance(node, c_ast.Constant):
            return ctype == INT
        return isinstance(node, c_ast.Cast) or node in self.typed.variables

    def converted(self, node: c_ast.Node, target: CType) -> str:
        """The value, for an object of this type to be given it."""
        target = with_atomic(target, False)
        if isinstance(target, Pointer):
            if self.has_volatile and isinstance(target.target, Pointer | Array):
                return f"c4_pointer{{{self.cast(node, Pointer(VOID))}}}"
            return self.exact(node, target)
        if is_complex(target) or is_complex(self.value_type(node)):
            return self.exact(node, target)
        text = self.expression(node, ASSIGN)
        if is_aggregate(target) and self.names_object(node):
            return f"c4_get({text})" if holds_atomic(target) else self._unqualified(text)
        return text

    def _unqualified(self, text: str) -> str:
        return f"c4_plain({text})" if self.has_volatile else text

    def names_object(self, node: c_ast.Node) -> bool:
        """Whether it is printed as an lvalue."""
        if node in self.typed.atomics:
            return False
        if isinstance(node, c_ast.StructRef) and node.type == ".":
            return holds_atomic(self.value_type(node.name)) or self.names_object(node.name)
        kinds = c_ast.ID | c_ast.ArrayRef | c_ast.StructRef | c_ast.CompoundLiteral
        return isinstance(node, kinds) or (isinstance(node, c_ast.UnaryOp) and node.op == "*")

    def expression_ID(self, node: c_ast.ID) -> tuple[str, int]:
        if node.name in ORDER_NAMES:  # a std::memory_order is no number
            return ORDER_NAMES[node.name].gnu_name, POSTFIX
        if node.name == "I" and node not in self.typed.variables and "I" not in self.types.enumerators:
            return "c4_complex(0.0f, 1.0f)", POSTFIX
        return super().expression_ID(node)

    def expression_Constant(self, node: c_ast.Constant) -> tuple[str, int]:
        if node.value[0] == "'":
            return str(self.types.constant(node)), UNARY
        if node.value[:2] in ("0x", "0X") and (floating := floating_literal(node)):  # new in C++17
            bits, ctype = floating
            return f"({ctype.spelling}){float(decode(bits, ctype.format))!r}", UNARY
        return super().expression_Constant(node)

    def expression_Cast(self, node: c_ast.Cast) -> tuple[str, int]:
        target = self.typed.type_of(node)
        if isinstance(target, Pointer) and self.has_volatile:
            return f"({self.declarator(node.to_type.type, '')}){self.cast(node.expr, Pointer(VOID))}", UNARY
        return self.cast(node.expr, target), UNARY

    def expression_UnaryOp(self, node: c_ast.UnaryOp) -> tuple[str, int]:
        op, operand = node.op, node.expr
        if op in ("sizeof", "_Alignof"):  # a comparison, for one, has another size in C++
            of = (
                self.types.of(operand) if isinstance(operand, c_ast.Typename) else self.typed.type_of(operand)
            )
            return f"({self.spell(self.typed.type_of(node))}){of.size if op == 'sizeof' else of.align}", UNARY
        ctype = self.typed.type_of(node)
        if op[-2:] in ("++", "--") and isinstance(ctype, Int) and ctype.is_bool:
            return self._step_bool(op, operand)
        return super().expression_UnaryOp(node)

    def _step_bool(self, op: str, operand: c_ast.Node) -> tuple[str, int]:
        """C++ has no ``++`` or ``--`` for a bool."""
        if op != "p++":
            step = f"({self.expression(operand, UNARY)} {op[-1]}= 1)"
            return (f"!{step}", UNARY) if op == "p--" else (step, POSTFIX)
        return self._in_place(operand, "bool old = @; @ = true; return old;"), POSTFIX

    def _in_place(self, target: c_ast.Node, body: str, operand: c_ast.Node | None = None) -> str:
        """A call of a lambda, in whose ``body`` ``@`` is the object and ``v`` the operand."""
        owner, part = target, "*p"
        if isinstance(target, c_ast.StructRef):  # it may be a bit-field, which has no address
            owner, part = target.name, f"p->{self.local_name(target.field.name)}"
        address, pointer = self.expression(owner, UNARY), self.value_type(owner)
        if owner is target or target.type == ".":
            address, pointer = f"&{address}", Pointer(pointer)
        parameters, arguments = [self.declare(pointer, "p")], [f"({self.spell(pointer)}){address}"]
        if operand:
            parameters.append(self.declare(self.value_type(operand), "v"))
            arguments.append(self.expression(operand, ASSIGN))
        head = f"[]({', '.join(parameters)}) -> {self.spell(self.value_type(target))}"
        return f"{head} {{ {body.replace('@', part)} }}({', '.join(arguments)})"

    def expression_BinaryOp(self, node: c_ast.BinaryOp) -> tuple[str, int]:
        left, right = self.value_type(node.left), self.value_type(node.right)
        pointers = isinstance(left, Pointer) or isinstance(right, Pointer)
        if node.op in COMPARISONS and pointers and (left != right or self.has_volatile):
            one, other = (self.cast(side, Pointer(VOID)) for side in (node.left, node.right))
            return f"({one} {node.op} {other})", POSTFIX
        return super().expression_BinaryOp(node)

    def expression_TernaryOp(self, node: c_ast.TernaryOp) -> tuple[str, int]:
        ctype = self.value_type(node)
        yes, no = (
            self.expression(arm, CHOICE + 1) if ctype == VOID else f"({self.exact(arm, ctype)})"
            for arm in (node.iftrue, node.iffalse)
        )
        return f"{self.expression(node.cond, CHOICE + 1)} ? {yes} : {no}", CHOICE

    def expression_ExprList(self, node: c_ast.ExprList) -> tuple[str, int]:
        *first, last = node.exprs
        ctype = self.value_type(node)
        value = self.converted(last, ctype) if is_aggregate(ctype) else self.expression(last, ASSIGN)
        return ", ".join([*(self.expression(part, ASSIGN) for part in first), value]), COMMA

    def expression_Assignment(self, node: c_ast.Assignment) -> tuple[str, int]:
        ctype = self.typed.type_of(node.lvalue)
        if node.op != "=" and is_complex(given := self.value_type(node.rvalue)) and not is_complex(ctype):
            body = f"return @ = {self.computed('@', ctype, node.op[:-1], 'v', given)};"
            return self._in_place(node.lvalue, body, node.rvalue), POSTFIX
        if node.op != "=":
            return Printer.expression_Assignment(self, node)
        target, value = self.expression(node.lvalue, UNARY), self.converted(node.rvalue, ctype)
        if holds_atomic(ctype):
            return f"c4_put({target}, {value})", POSTFIX
        return f"{self._unqualified(target) if is_aggregate(ctype) else target} = {value}", ASSIGN

    def expression_StructRef(self, node: c_ast.StructRef) -> tuple[str, int]:
        if node.type == "." and not self.names_object(node.name) and holds_atomic(self.value_type(node.name)):
            owner = self.expression(node.name, ASSIGN)
            return f"c4_view({owner}).{self.local_name(node.field.name)}", POSTFIX
        return super().expression_StructRef(node)

    def expression_CompoundLiteral(self, node: c_ast.CompoundLiteral) -> tuple[str, int]:
        return self.renewal(node, self.typed.type_of(node), self.literals[node]), POSTFIX

    def plain(self, node: c_ast.Node) -> str:
        ctype = self.value_type(node)
        return self.exact(node, promote(ctype, self.types.layout) if isinstance(ctype, Int) else ctype)

    def initialiser(self, owner: c_ast.Node, ctype: CType, name: str) -> tuple[str, list[str]]:
        """What initialises the object ``name``, and the copies into it that braces cannot make."""
        values, copies = {}, []
        for part, value in self.typed.initials.get(owner, ()):
            if isinstance(part.type, Struct) and holds_atomic(with_atomic(part.type, False)):
                path = _MEMBER.sub(lambda word: self.local_name(word[0]), part.name)
                copies.append(f"c4_put({name}{path}, {self.converted(value, part.type)})")
            elif isinstance(part.type, Pointer) and not part.type.atomic:
                values[part.name] = self.converted(value, part.type)
            elif part.type is not FLAG:
                values[part.name] = self.exact(value, part.type)
        begun = {path[: step.start()] for path in values for step in _STEP.finditer(path)}
        return self._braced(ctype, "", values, begun), copies

    def _braced(self, ctype: CType, path: str, values: Mapping[str, str], begun: Set[str]) -> str:
        """Each part in its order, since C++ has no nested designators and none for arrays."""
        if path in values:
            return f"{{{values[path]}}}" if ctype.atomic else values[path]
        if path not in begun:
            return "{}"
        if isinstance(ctype, Array):
            parts = [(ctype.element, f"{path}[{index}]") for index in range(ctype.length)]
        else:
            assert isinstance(ctype, Struct)
            if ctype.plain:
                return f"{{{self.tag(ctype)}{self._braced(ctype.plain, path, values, begun)}}}"
            parts = [(member.type, f"{path}.{member.name}") for member in ctype.members]
        while parts[-1][1] not in values and parts[-1][1] not in begun:
            parts.pop()
        if isinstance(ctype, Struct) and ctype.union and len(parts) > 1:  # GNU's until C++20
            name = self.local_name(ctype.members[len(parts) - 1].name)
            return f"{{.{name} = {self._braced(*parts[-1], values, begun)}}}"
        return f"{{{', '.join(self._braced(*part, values, begun) for part in parts)}}}"

    def renewal(self, owner: c_ast.Node, ctype: CType, name: str) -> str:
        """An lvalue for the object ``name``, once it has been initialised again."""
        value, copies = self.initialiser(owner, ctype, name)
        text = f"c4_renew({name}, {{{value}}})"
        return f"({', '.join([text, *copies, name])})" if copies else text
