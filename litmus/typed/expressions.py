"""Give each part of an expression its type, operands first.

Typing an expression also checks it. A compiler that rejects a test is a finding, so invalid C stops here.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pycparser import c_ast

from litmus.atomics import OPERATIONS, Kind, Operation, Order
from litmus.ctyping import (
    COMPARISONS,
    RECORDS,
    Types,
    common,
    common_floating,
    error_at,
    floating_literal,
    literal,
    promote,
    require_agreed_size,
    require_complete,
    require_value,
    tagged,
)
from litmus.errors import InputError
from litmus.initialisers import Initial, match_initialiser
from litmus.library import ALLOCATORS, FLAG, Signature, is_never_set, library_name
from litmus.tree import STEPS, walk
from litmus.typed.calls import atomic_call, check_arity, result_type
from litmus.typed.operands import Operands, is_arithmetic, point_alike
from litmus.typed.sequencing import check_sequencing
from litmus.typed.view import Atomic, Variable
from litmus.types import (
    FLOAT,
    INT,
    VOID,
    Array,
    CType,
    Int,
    Pointer,
    Scalar,
    Struct,
    Void,
    complex_of,
    declare,
    has_const_member,
    has_variable_length,
    is_complex,
    real_type,
    with_atomic,
)

_PLAIN_STRING = re.compile(r"(?:(?!\?\?)[ -\[\]-~])*")
_BASES = (c_ast.IdentifierType, *RECORDS, c_ast.Enum)
_READ = Operation(Kind.LOAD, 1, 0)
_WRITE = Operation(Kind.STORE, 2, 0)


class Undeclared(InputError):
    pass


class Expressions(Operands):
    def __init__(self, types: Types) -> None:
        super().__init__(types)
        self.signatures: dict[str, Signature] = {}
        self.library_functions = dict(types.library.functions)
        self.initials: dict[c_ast.Node, Sequence[Initial]] = {}
        self.assigned: set[Variable] = set()
        self.addressed: set[Variable] = set()
        #: The expressions that give the address of a lasting variable, less those that are only read through.
        self.exposed: dict[c_ast.Node, Variable] = {}
        #: The calls that allocate.
        self.allocators: list[c_ast.Node] = []
        #: What each name means at this point.
        self.visible: dict[str, Variable] = {}
        #: Of the function in hand.
        self.atomics: dict[c_ast.Node, Atomic] = {}
        self.calls: dict[str, c_ast.Node] = {}
        self._writes = 0
        self._literals: dict[str, CType] = {}
        #: The variable whose initialiser is in hand, and the names of it there that may read it.
        self._unset: Variable | None = None
        self._early_reads: list[c_ast.Node] = []

    def full_expression(self, node: c_ast.Node) -> c_ast.Node:
        """Type an expression that is part of no other."""
        self._writes = 0
        self.check(node)
        if self._writes > (type(node) is c_ast.Assignment):
            check_sequencing(self, node)
        return node

    def initialise(self, variable: Variable) -> None:
        self._unset, self._early_reads, self._writes = variable, [], 0
        decl = variable.decl
        self._initialiser(decl, variable.type)
        if self._writes:
            check_sequencing(self, decl.init)
        if self._early_reads:
            raise error_at(decl, f"'{decl.name}' is used in its own initialiser")
        self._unset = None

    def check(self, node: c_ast.Node) -> CType:
        """The type of an expression, before an array decays."""
        rule = _RULES.get(type(node))
        if rule is None:
            what = "a statement" if isinstance(node, c_ast.Compound) else type(node).__name__
            raise error_at(node, f"{what} is not supported in an expression")
        ctype = self.node_types[node] = rule(self, node)
        if type(ctype) is Array:
            self._expose(node, node)
        return ctype

    def _expose(self, address: c_ast.Node, lvalue: c_ast.Node) -> None:
        variable = self.variables.get(self.whole(lvalue))
        if variable and variable.lasts and not variable.const:
            self.exposed[address] = variable

    def refuse_new_types(self, node: c_ast.Node) -> None:
        """In a function or its parameters, C would make a type that nothing outside can name."""
        base = node
        while type(base) not in _BASES and hasattr(base, "type"):
            base = base.type
        if type(base) in RECORDS:
            new = base.decls is not None or tagged(base) not in self.types.structs
        else:
            new = type(base) is c_ast.Enum and base.values is not None
        if new or type(node) is c_ast.Typedef:
            raise error_at(node, "define types at file scope, each in a declaration of its own")

    def _initialiser(self, owner: c_ast.Decl | c_ast.CompoundLiteral, ctype: CType) -> None:
        initials = self.initials[owner] = match_initialiser(ctype, owner.init, self.types, self.check)
        for part, value in initials:
            if part.type is not FLAG or not self.is_null(value):
                self.convert(value, part.type)

    def _object(self, node: c_ast.Node, ctype: CType) -> CType:
        """An object is read where it is named, unless the operator above takes that back."""
        if ctype.atomic and isinstance(ctype, Scalar | Struct):
            self.atomics[node] = Atomic(node, "", _READ, ctype, (node,), (Order.SEQ_CST,))
        return ctype

    def _name(self, node: c_ast.ID) -> CType:
        name = node.name
        if variable := self.visible.get(name):
            if self.variables.setdefault(node, variable) is not variable:
                raise error_at(node, f"one node of the tree stands for two variables named {name}")
            if variable is self._unset:
                self._early_reads.append(node)
            return self._object(node, variable.type) if variable.type.atomic else variable.type
        if name == "ATOMIC_FLAG_INIT":
            raise error_at(node, "ATOMIC_FLAG_INIT can only initialise an atomic_flag")
        if named := self.types.named(name):
            return self.types.pointer(VOID) if name == "NULL" else named[1]
        if floating := floating_literal(node):
            return floating[1]
        if name == "I":
            return complex_of(FLOAT)
        if name in self.signatures or name in OPERATIONS:
            raise error_at(node, "pointers to functions are not supported")
        raise Undeclared(*error_at(node, f"'{name}' is not declared").args)

    def _constant(self, node: c_ast.Constant) -> CType:
        if node.type == "string" and node.value[0] == '"':
            if not _PLAIN_STRING.fullmatch(node.value):
                raise error_at(node, "a string can hold only printable ASCII, with no backslash and no ??")
            return self.types.pointer(self.types.library.char, to_const=True)
        if node.value not in self._literals:
            layout = self.types.layout
            self._literals[node.value] = (floating_literal(node, layout) or literal(node, layout))[1]
        return self._literals[node.value]

    def _lvalue(self, node: c_ast.Node) -> Variable | None:
        """Check that the expression names an object. Give the variable that holds it, if one does."""
        self.check(node)
        self.atomics.pop(node, None)
        whole = self.whole(node)
        variable = self.variables.get(whole)
        follows = isinstance(whole, c_ast.UnaryOp) and whole.op == "*"
        if not (
            variable or follows or type(whole) in (c_ast.ArrayRef, c_ast.StructRef, c_ast.CompoundLiteral)
        ):
            raise error_at(node, "expected an object here, not a value")
        return variable

    def _target(self, node: c_ast.Node) -> CType:
        """The type of an object that is written."""
        if variable := self._lvalue(node):
            self.assigned.add(variable)
        ctype = self.node_types[node]
        if type(ctype) is Array or ctype is FLAG:
            raise error_at(node, f"'{declare(ctype)}' cannot be assigned to")
        if self.is_const(node) or (type(ctype) is Struct and has_const_member(ctype)):
            what = f"'{node.name}'" if type(node) is c_ast.ID else "this object"
            raise error_at(node, f"{what} is const, so it cannot be written")
        self._writes += 1
        return ctype

    def _update(self, node: c_ast.Node, ctype: CType, operator: str, *operands: c_ast.Node) -> CType:
        if ctype.atomic and isinstance(ctype, Scalar | Struct):
            new = node.op[0] != "p"
            fetch = Operation(Kind.FETCH, len(operands), 0, operator=operator, returns_new=new)
            operation = fetch if operator else _WRITE
            self.atomics[node] = Atomic(node, node.op, operation, ctype, operands, (Order.SEQ_CST,))
        return ctype

    def _unary(self, node: c_ast.UnaryOp) -> CType:
        op, operand = node.op, node.expr
        if op == "&":
            return self._address(node)
        if op in ("sizeof", "_Alignof"):
            return self._measure(node)
        if op[-2:] in ("++", "--"):
            ctype = self._target(operand)
            if is_complex(ctype):
                raise error_at(node, f"{op[-2:]} cannot be applied to '{declare(ctype)}'")
            self._arithmetic(node, "+", ctype, INT)
            return self._update(node, ctype, op[-1], operand)
        self.check(operand)
        if op == "*":
            return self._object(node, self.pointer(operand).target)
        if op == "!":
            self.scalar(operand)
            return INT
        if op != "~" and real_type(self.node_types[operand]):
            return with_atomic(self.node_types[operand], False)
        return promote(self.number(operand), self.types.layout)

    def _address(self, node: c_ast.UnaryOp) -> CType:
        operand = node.expr
        if variable := self._lvalue(operand):
            if "register" in variable.decl.storage:
                raise error_at(node, f"'{variable.name}' is declared register, so it has no address")
            self.addressed.add(variable)
            self._expose(node, operand)
            if variable is self._unset:
                self._early_reads.remove(self.whole(operand))
        ctype = self.node_types[operand]
        if has_variable_length(ctype):
            raise error_at(node, "& of a variable-length array is not supported: take that of an element")
        if isinstance(operand, c_ast.StructRef) and self.member(operand).unit:
            raise error_at(node, "& cannot be applied to a bit-field")
        return self.types.pointer(ctype, to_const=self.is_const(operand))

    def _measure(self, node: c_ast.UnaryOp) -> CType:
        op, operand = node.op, node.expr
        if isinstance(operand, c_ast.Typename):
            ctype = self._type_name(operand)
        else:
            evaluated = self.atomics, self._early_reads, self.exposed
            self.atomics, self._early_reads, self.exposed = {}, [], {}
            ctype = self.check(operand)
            self.atomics, self._early_reads, self.exposed = evaluated
        require_complete(ctype, node)
        require_agreed_size(ctype, node)
        if has_variable_length(ctype):
            raise error_at(node, f"{op} of a variable-length array is not supported")
        if isinstance(operand, c_ast.Constant) and operand.type == "string":
            raise error_at(node, f"{op} of a string is not supported")
        odd = isinstance(ctype, Int) and not ctype.is_bool and ctype.spelling != self._plain_spelling(ctype)
        if odd or (isinstance(operand, c_ast.StructRef) and self.member(operand).unit):
            raise error_at(node, f"{op} cannot be applied to a bit-field")
        return self.types.library.size_t

    def _plain_spelling(self, ctype: Int) -> str | None:
        """Of the standard type that is as wide, which a bit-field may lack."""
        return self.types.integer(ctype.bits, ctype.signed).spelling if ctype.bits == 8 * ctype.size else None

    def _type_name(self, node: c_ast.Typename) -> CType:
        self.refuse_new_types(node)
        return self.types.of(node)

    def _arithmetic(self, node: c_ast.Node, op: str, left: CType, right: CType) -> CType:
        if isinstance(left, Int) and isinstance(right, Int):
            layout = self.types.layout
            return promote(left, layout) if op in ("<<", ">>") else common(left, right, layout)
        if op in ("+", "-", "*", "/") and is_arithmetic(left) and is_arithmetic(right):
            return common_floating(left, right)
        if op == "+" and isinstance(left, Int):
            left, right = right, left
        if isinstance(left, Pointer) and op in ("+", "-"):
            require_complete(left.target, node)
            require_agreed_size(left.target, node)
            if isinstance(right, Int):
                return self.types.pointer(left.target, to_const=left.to_const)
            if op == "-" and isinstance(right, Pointer) and right.target == left.target:
                return self.types.library.ptrdiff_t
        raise error_at(node, f"{op} cannot be applied to '{declare(left)}' and '{declare(right)}'")

    def _binary(self, node: c_ast.BinaryOp) -> CType:
        self.check(node.left)
        self.check(node.right)
        op, left, right = node.op, self.scalar(node.left), self.scalar(node.right)
        if op in ("&&", "||"):
            return INT
        if op not in COMPARISONS:
            return self._arithmetic(node, op, left, right)
        if isinstance(left, Pointer) and isinstance(right, Pointer):
            valid = point_alike(left, right)
        elif isinstance(left, Pointer) or isinstance(right, Pointer):
            valid = op in ("==", "!=") and self.is_null(
                node.left if isinstance(right, Pointer) else node.right
            )
        else:
            valid = op in ("==", "!=") or not (is_complex(left) or is_complex(right))
        if not valid:
            raise error_at(node, f"{op} cannot be applied to '{declare(left)}' and '{declare(right)}'")
        return INT

    def _assignment(self, node: c_ast.Assignment) -> CType:
        ctype = self._target(node.lvalue)
        self.check(node.rvalue)
        if node.op == "=":
            self.convert(node.rvalue, ctype)
        else:
            floating = real_type(given := self.node_types[node.rvalue])
            self._arithmetic(node, node.op[:-1], ctype, given if floating else self.number(node.rvalue))
        return self._update(node, ctype, node.op[:-1], node.lvalue, node.rvalue)

    def _conditional(self, node: c_ast.TernaryOp) -> CType:
        for part in (node.cond, node.iftrue, node.iffalse):
            self.check(part)
        self.scalar(node.cond)
        yes, no = self.value(node.iftrue), self.value(node.iffalse)
        if isinstance(yes, Int) and isinstance(no, Int):
            return common(self.number(node.iftrue), self.number(node.iffalse), self.types.layout)
        if is_arithmetic(yes) and is_arithmetic(no):
            return common_floating(yes, no)
        if isinstance(yes, Struct):
            require_value(yes, node)
            yes, no = with_atomic(yes, False), with_atomic(no, False)
        if isinstance(yes, Pointer) and isinstance(no, Pointer) and yes.target == no.target:
            return no if no.to_const else yes
        arms = ((yes, no, node.iffalse), (no, yes, node.iftrue))
        for pointer, _, side in arms:
            if isinstance(pointer, Pointer) and self.is_null(side):
                return pointer
        for pointer, other, _ in arms:
            if isinstance(pointer, Pointer) and isinstance(other, Pointer) and other.target == VOID:
                return other
        if yes != no:
            raise error_at(node, f"the arms of ?: are '{declare(yes)}' and '{declare(no)}'")
        return yes

    def _cast(self, node: c_ast.Cast) -> CType:
        ctype = self._type_name(node.to_type)
        self.check(node.expr)
        if (isinstance(ctype, Pointer) or is_arithmetic(ctype)) and not ctype.atomic:
            pair = ctype, self.scalar(node.expr)
            if any(isinstance(each, Pointer) for each in pair) and any(map(real_type, pair)):
                raise error_at(node, f"cannot cast '{declare(pair[1])}' to '{declare(ctype)}'")
            if isinstance(ctype, Pointer):
                self.note_allocation(node.expr, ctype)
        elif not isinstance(ctype, Void):
            raise error_at(node, f"cannot cast to '{declare(ctype)}'")
        return ctype

    def _comma(self, node: c_ast.ExprList) -> CType:
        for part in node.exprs:
            self.check(part)
        return self.value(node.exprs[-1])

    def _element(self, node: c_ast.ArrayRef) -> CType:
        self.check(node.name)
        self.check(node.subscript)
        ctype = self._arithmetic(node, "+", self.scalar(node.name), self.scalar(node.subscript))
        if not isinstance(ctype, Pointer):
            raise error_at(node, "only an array or a pointer can be indexed")
        if type(self.node_types[base := self.indexed(node)]) is Array:
            self.exposed.pop(base, None)
        return self._object(node, ctype.target)

    def _member(self, node: c_ast.StructRef) -> CType:
        self.check(node.name)
        return self._object(node, self.member(node).type)

    def _compound_literal(self, node: c_ast.CompoundLiteral) -> CType:
        self.refuse_new_types(node.type)
        if node.storage:
            raise error_at(node, f"a {node.storage[0]} compound literal is not supported")
        ctype = self.types.of(c_ast.Decl(None, [], [], [], [], node.type.type, node.init, None))
        require_complete(ctype, node)
        if ctype.atomic and ctype is not FLAG:
            raise error_at(node, "Clang takes no compound literal of an _Atomic type")
        self._initialiser(node, ctype)
        return self._object(node, ctype)

    def _call(self, node: c_ast.FuncCall) -> CType:
        if type(node.name) is not c_ast.ID or node.name.name in self.visible:
            raise error_at(node, "only a function can be called")
        name, arguments = node.name.name, node.args.exprs if node.args else []
        operation = OPERATIONS.get(name)
        signature = None if operation or name == "kill_dependency" else self._signature(node)
        for argument in arguments:
            self.check(argument)
        if operation:
            atomic = self.atomics[node] = atomic_call(self, node, operation, arguments)
            if operation.kind is Kind.LOAD:
                self.exposed.pop(arguments[0], None)
            return result_type(atomic)
        check_arity(node, len(signature.parameters) if signature else 1, arguments)
        if not signature:
            return self.scalar(arguments[0])
        for argument, ctype in zip(arguments, signature.parameters, strict=True):
            self.convert(argument, ctype)
        if name == "getenv" and not is_never_set(getattr(arguments[0], "value", "")[1:-1]):
            cause = 'its result depends on the environment, unless the name is one such as "C4PY_NEVER_SET"'
            raise error_at(node, f"this getenv is not supported: {cause}")
        if name == "__builtin_expect" and any(map(_acts, walk(arguments[1]))):
            raise error_at(
                arguments[1], "compilers may drop the side effects of this argument of __builtin_expect"
            )
        if name in self.library_functions:
            self._library_call(node, library_name(name), arguments)
        self.calls.setdefault(name, node)
        return signature.returns

    def _library_call(self, node: c_ast.FuncCall, name: str, arguments: list[c_ast.Node]) -> None:
        if name in ALLOCATORS:
            self.allocators.append(node)
        for argument in arguments[: {"memset": 1, "memcpy": 2}.get(name, 0)]:
            if getattr(self.value(argument), "target", None) == VOID:
                raise error_at(argument, f"{name} needs a pointer to the object's own type, not to void")
            require_agreed_size(self.pointer(argument).target, argument)
        if name in ("memset", "memcpy") and self.pointer(arguments[0]).to_const:
            raise error_at(node, f"{name} would write to a const object")

    def _signature(self, node: c_ast.FuncCall) -> Signature:
        name = node.name.name
        if signature := self.signatures.get(name) or self.library_functions.get(name):
            return signature
        if name.endswith("_lock_free"):
            raise error_at(node, f"{name} is not supported: its answer depends on the target")
        raise error_at(node, f"unknown function '{name}'")


_RULES: dict[type, Callable[[Expressions, Any], CType]] = {
    c_ast.ID: Expressions._name,
    c_ast.Constant: Expressions._constant,
    c_ast.UnaryOp: Expressions._unary,
    c_ast.BinaryOp: Expressions._binary,
    c_ast.Assignment: Expressions._assignment,
    c_ast.TernaryOp: Expressions._conditional,
    c_ast.Cast: Expressions._cast,
    c_ast.ExprList: Expressions._comma,
    c_ast.ArrayRef: Expressions._element,
    c_ast.StructRef: Expressions._member,
    c_ast.CompoundLiteral: Expressions._compound_literal,
    c_ast.FuncCall: Expressions._call,
}


def _acts(node: c_ast.Node) -> bool:
    return isinstance(node, c_ast.Assignment | c_ast.FuncCall) or getattr(node, "op", None) in STEPS
