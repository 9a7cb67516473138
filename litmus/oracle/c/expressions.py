"""Evaluate a thread's expressions on all of its paths at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pycparser import c_ast

from litmus.ctyping import floating_literal, literal
from litmus.limits import MAX_VALUE_BYTES
from litmus.oracle.c import lifetimes
from litmus.oracle.c.arithmetic import Arithmetic, Typed, Unsupported
from litmus.oracle.c.builtins import Builtins
from litmus.oracle.c.cells import ADDRESS, PLAIN, SEQ_CST, SHARED, WRITES, unset_slot
from litmus.oracle.c.floating import Floating
from litmus.oracle.c.library import Library
from litmus.oracle.c.memory import Memory, Place, length_slot
from litmus.oracle.c.objects import Object
from litmus.oracle.c.sequencing import Sequencer
from litmus.oracle.c.steps import Block
from litmus.oracle.flow import Flow
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node, Op
from litmus.test import Test
from litmus.typed import Variable
from litmus.types import INT, Array, CType, Pointer, Scalar, Struct, real_type

_TEMPORARY = "a struct's value"
_STEPS = {"++": "+", "p++": "+", "--": "-", "p--": "-"}


class Evaluator:
    """``call`` runs one of the test's own functions."""

    def __init__(
        self, memory: Memory, flow: Flow, test: Test, call: Callable[[str, Sequence[Typed]], Typed]
    ) -> None:
        typed = test.typed
        self.memory, self.flow, self.typed, self._call_function = memory, flow, typed, call
        self.types, self._objects = typed.types, memory.shared.objects
        self.values, self.guards = memory.values, memory.guards
        self.arithmetic = Arithmetic(Floating(memory.wholes, typed), typed.types.layout)
        self.sequencer = Sequencer(memory, flow)
        self._builtins = Builtins(memory, self.arithmetic, test.language)
        self._library = Library(memory, self.arithmetic, typed)
        self._integers: dict[str, Typed] = {}  # by spelling
        #: Of the parameters that have no object.
        self.arguments: dict[Variable, Typed] = {}
        self.block = Block()

    def value(self, node: c_ast.Node) -> Typed:
        rule = _RULES.get(type(node))
        if rule is None:
            raise Unsupported(f"this kind of expression ({type(node).__name__}) is not supported")
        return rule(self, node)

    def _register(self, node: c_ast.Node) -> Object | None:
        """The scalar that the node names, if it lies in one of the thread's slots."""
        found = self._objects.declared.get(self.typed.variables.get(node))
        if found and found.local and isinstance(found.type, Scalar) and found not in self._objects.escaped:
            return found
        return None

    def _name(self, node: c_ast.ID) -> Typed:
        variable = self.typed.variables.get(node)
        if variable is None:
            return self._integers.get(node.name) or self._named_constant(node)
        if argument := self.arguments.get(variable):
            return argument
        if (register := self._register(node)) and self.memory.path.guard != NEVER:
            return self.memory.peek_private(register, register.address, ALWAYS, register.type), register.type
        return self._object(node)

    def _named_constant(self, node: c_ast.ID) -> Typed:
        if named := self.types.named(node.name):
            ctype = self.typed.node_types.get(node, named[1])
            return self._integers.setdefault(node.name, (self.values.constant(named[0]), ctype))
        if floating := floating_literal(node):
            return self.values.constant(floating[0]), self.typed.node_types.get(node, floating[1])
        return self._imaginary_unit(self.typed.type_of(node))

    def _object(self, node: c_ast.Node) -> Typed:
        place = self.place(node)
        return self._read(self._addressed(place) if type(place.type) is Array else place)

    def _constant(self, node: c_ast.Constant) -> Typed:
        if found := self._integers.get(node.value):
            return found
        if floating := floating_literal(node, self.types.layout):
            self.arithmetic.floating.constant(node.value, floating[0])
            return self.values.constant(floating[0]), floating[1]
        number, ctype = literal(node, self.types.layout)
        found = self._integers[node.value] = self.values.constant(number), ctype
        return found

    def _assignment(self, node: c_ast.Assignment) -> Typed:
        register = self._register(node.lvalue) if node.op == "=" else None
        if not register:
            return self._assign(node.lvalue, node.op[:-1], node.rvalue)[1]
        memory, pending = self.memory, len(self.sequencer.pending)
        new = self.arithmetic.convert(self.value(node.rvalue), register.type)
        if memory.path.guard != NEVER:
            memory.write(register, register.address, register.type, ALWAYS, new, PLAIN)
            self.sequencer.assigned(pending, memory.touches[-1:])
        return new, register.type

    def _binary(self, node: c_ast.BinaryOp) -> Typed:
        if node.op in ("&&", "||"):
            return self._short_circuit(node)
        return self.arithmetic.binary(node.op, *self.operands((node.left, node.right)))

    def _cast(self, node: c_ast.Cast) -> Typed:
        target = self.typed.type_of(node)
        return self.arithmetic.convert(self.value(node.expr), target), target

    def _comma(self, node: c_ast.ExprList) -> Typed:
        for part in node.exprs[:-1]:
            self.complete(part)
        return self.value(node.exprs[-1])

    def _imaginary_unit(self, ctype: CType) -> Typed:
        real = real_type(ctype)
        assert real
        return self.memory.wholes.join([ZERO, self.arithmetic.convert((ONE, INT), real)], ctype), ctype

    def complete(self, node: c_ast.Node) -> Typed:
        """The value of an expression that a sequence point follows."""
        pending = self.sequencer.pending
        before = len(pending)
        result = self.value(node)
        del pending[before:]
        return result

    def truth(self, node: c_ast.Node, sequenced: bool = True) -> Guard:
        typed = self.complete(node) if sequenced else self.value(node)
        if self.memory.dependencies:
            for value in self.memory.wholes.split(*typed):
                self.memory.dependencies.branch(value, self.memory.path.guard)
        return self.arithmetic.truth(typed)

    def place(self, node: c_ast.Node) -> Place:
        match type(node):
            case c_ast.ID:
                return lifetimes.place_of(self.memory, self._objects.declared[self.typed.variables[node]])
            case c_ast.UnaryOp if node.op == "*":
                return self._pointee(self.value(node.expr))
            case c_ast.ArrayRef:
                return self._element(node)
            case c_ast.StructRef:
                whole = self._pointee(self.value(node.name)) if node.type == "->" else self.place(node.name)
                assert isinstance(whole.type, Struct)
                member = whole.type.by_name[node.field.name]
                self._require(whole)
                address = self.values.apply(Op.ADD, whole.address, self.values.constant(member.offset))
                unions = (*whole.unions, (whole, member.type)) if whole.type.union else whole.unions
                return Place(address, member.type, member.unit, member.shift, unions=unions)
            case c_ast.CompoundLiteral:
                self.initialise(made := self._unnamed(node, "a compound literal"), node)
            case _:
                value, made = self.value(node)[0], self._unnamed(node, _TEMPORARY)
                lifetimes.begin_as(self.memory, made, value)
        return lifetimes.place_of(self.memory, made)

    def _element(self, node: c_ast.ArrayRef) -> Place:
        """An element of an array that is named through a union is named through it too."""
        arrays: list[Place] = []

        def operand(part: c_ast.Node) -> Typed:
            if type(part) is c_ast.ID or type(self.typed.type_of(part)) is not Array:
                return self.value(part)
            arrays.append(self.place(part))
            return self._read(arrays[-1])

        place = self._pointee(
            self.arithmetic.binary("+", *self.operands((node.name, node.subscript), operand))
        )
        place.unions = arrays[-1].unions if arrays else ()
        return place

    def _addressed(self, place: Place) -> Place:
        """A value's parts live only until the end of their expression, which no pointer is held to."""
        temporary = self.memory.pointers.into(place.address, lambda owner: owner.name == _TEMPORARY)
        self.memory.doubt(temporary, f"a pointer into {_TEMPORARY} is not supported: copy it to a variable")
        return place

    def _require(self, aggregate: Place) -> None:
        if aggregate.indirect:
            self.memory.pointers.require(aggregate.address, aggregate.type)

    def initialise(
        self, variable: Object, declaration: c_ast.Decl | c_ast.CompoundLiteral, lasting: bool = False
    ) -> None:
        memory, convert = self.memory, self.arithmetic.convert
        initials = self.typed.initials.get(declaration, ())
        memory.path.slots[unset_slot(variable)] = ONE
        if len(initials) == 1 and isinstance(variable.type, Scalar):
            value = convert(self.value(initials[0].value), variable.type)
            return lifetimes.begin_as(memory, variable, value, lasting)
        given = zip(initials, self.operands([initial.value for initial in initials]), strict=True)
        values = [(part, convert(typed, part.type)) for (part, _), typed in given]
        lifetimes.begin(memory, variable, values, lasting)
        if isinstance(variable.type, Array) and variable.type.variable:
            length, most = self.complete(declaration.type.dim)[0], variable.type.length
            fits = self.values.apply(
                Op.ULT, self.values.apply(Op.SUB, length, ONE), self.values.constant(most)
            )
            memory.doubt(
                self.guards.equal(fits, ZERO), f"the length of '{variable.name}' is not from 1 to {most}"
            )
            memory.path.slots[length_slot(variable)] = length

    def _unnamed(self, node: c_ast.Node, name: str) -> Object:
        """Each evaluation starts the object afresh."""
        declared = self._objects.declared
        if node not in declared:
            declared[node] = self._objects.add(name, self.typed.type_of(node), local=True)
            self.block.variables.append(declared[node])
        return declared[node]

    def _pointee(self, pointer: Typed) -> Place:
        assert isinstance(pointer[1], Pointer)
        return Place(pointer[0], pointer[1].target, indirect=True)

    def _read(self, place: Place) -> Typed:
        ctype = place.type
        if isinstance(ctype, Array):
            self._require(place)
            return place.address, self.types.pointer(ctype.element)
        if isinstance(ctype, Struct) and ctype.size > MAX_VALUE_BYTES:
            raise Unsupported(f"a whole value is over the limit of {MAX_VALUE_BYTES} bytes")
        return self.memory.load(place, SEQ_CST if ctype.atomic else PLAIN), ctype

    def _unary(self, node: c_ast.UnaryOp) -> Typed:
        if node.op == "*":
            return self._read(self.place(node))
        if node.op == "&":
            return self._addressed(self.place(node.expr)).address, self.typed.type_of(node)
        if node.op == "!":
            return self.arithmetic.binary("==", self.value(node.expr), (ZERO, INT))
        if node.op in _STEPS:
            return self._assign(node.expr, _STEPS[node.op], None)[node.op[0] != "p"]
        if node.op in ("sizeof", "_Alignof"):
            named = isinstance(node.expr, c_ast.Typename)
            ctype = self.types.of(node.expr) if named else self.typed.type_of(node.expr)
            number = ctype.size if node.op == "sizeof" else ctype.align
            return self.values.constant(number), self.typed.type_of(node)
        return self.arithmetic.unary(node.op, self.value(node.expr))

    def _assign(self, lvalue: c_ast.Node, operator: str, rvalue: c_ast.Node | None) -> tuple[Typed, Typed]:
        """The old value, if the operator reads it, and the new. ``++`` and ``--`` have no ``rvalue``."""
        places: list[Place] = []
        touches, pending = self.memory.touches, len(self.sequencer.pending)
        start = len(touches)

        def left() -> Typed:
            places.append(place := self.place(lvalue))
            return self._read(place) if operator and not place.type.atomic else (place.address, place.type)

        def right() -> Typed:
            return (ONE, INT) if rvalue is None else self.value(rvalue)

        simple = (
            rvalue is None or type(rvalue) is c_ast.Constant or (type(lvalue) is c_ast.ID and not operator)
        )
        old, operand = (left(), right()) if simple else self.sequencer.unsequenced((left, right))
        place, arithmetic = places[-1], self.arithmetic
        ctype, touched = place.type, len(touches)
        if any(other.address != place.address for other in places):
            self.memory.doubt(ALWAYS, "the order of unsequenced accesses decides where a value goes")
        if operator and ctype.atomic:

            def change(current: Node) -> tuple[Node, Guard]:
                return arithmetic.atomic_assignment(operator, (current, ctype), operand), ALWAYS

            before = self.memory.update(place, change, SEQ_CST)[0]
            old, new = (before, ctype), change(before)[0]
        else:
            result = arithmetic.binary(operator, old, operand) if operator else operand
            new = arithmetic.convert(result, ctype)
            self.memory.store(place, new, SEQ_CST if ctype.atomic else PLAIN)
        if place.unions and isinstance(ctype, Struct):
            read = {touch[ADDRESS] for touch in touches[start:touched] if not touch[WRITES]}
            written = {touch[ADDRESS] for touch in touches[touched:] if touch[WRITES]}
            if read & written and not written <= read:
                self.memory.doubt(ALWAYS, "a member of a union is assigned another that it overlaps in part")
        self.sequencer.assigned(pending, touches[touched:])
        return old, (new, ctype)

    def _short_circuit(self, node: c_ast.BinaryOp) -> Typed:
        memory, guards = self.memory, self.guards
        left = self.truth(node.left)
        needed = left if node.op == "&&" else guards.without(ALWAYS, left)
        memory.path, rest = self.flow.split(memory.path, needed)
        right = NEVER if memory.path.guard == NEVER else self.truth(node.right, sequenced=False)
        memory.path = self.flow.join(memory.path, rest)
        return self.arithmetic.boolean(
            guards.both(left, right) if node.op == "&&" else guards.either(left, right)
        )

    def _conditional(self, node: c_ast.TernaryOp) -> Typed:
        memory = self.memory
        condition = self.truth(node.cond)
        condition = self.guards.given(condition, memory.path.guard)
        memory.path, rest = self.flow.split(memory.path, condition)
        yes = self.value(node.iftrue)
        taken, memory.path = memory.path, rest
        no = self.value(node.iffalse)
        memory.path = self.flow.join(taken, memory.path)
        convert, ctype = self.arithmetic.convert, self.typed.type_of(node)
        return self.values.select(self.guards.node(condition), convert(yes, ctype), convert(no, ctype)), ctype

    def _call(self, node: c_ast.FuncCall) -> Typed:
        name, given = node.name.name, node.args.exprs if node.args else []
        atomic = self.typed.atomics.get(node)
        if name == "getenv":
            return ZERO, self.typed.type_of(node)  # the reader takes only names that are never set
        touches, pending = self.memory.touches, len(self.sequencer.pending)
        arguments = self.operands(given)
        touched = len(touches)
        if atomic:
            result = self._builtins.call(atomic.operation, arguments)
        elif name not in self.typed.helpers:
            return self._library.call(node, arguments)
        else:
            result = self._call_function(name, arguments)
            # Only a true function has a sequence point before it. The atomic ones are macros or builtins.
            del self.sequencer.pending[pending:]
        # A call is before or after each other operand, and both orders of shared accesses are explored.
        touches[touched:] = [touch for touch in touches[touched:] if not touch[SHARED]]
        return result

    def operands(
        self, nodes: Sequence[c_ast.Node], evaluate: Callable[[c_ast.Node], Typed] | None = None
    ) -> list[Typed]:
        evaluate = evaluate or self.value
        if len(nodes) == 1 or all(map(self._is_private, nodes)):
            return list(map(evaluate, nodes))
        return self.sequencer.unsequenced([partial(evaluate, node) for node in nodes])

    def _is_private(self, node: c_ast.Node) -> bool:
        """It changes nothing, and no other thread bears on its value."""
        kind = type(node)
        if kind is c_ast.ID:
            found = self._objects.declared.get(self.typed.variables.get(node))
            return not found or not (found.shared or found in self._objects.escaped)
        if kind is c_ast.UnaryOp:
            named = node.op == "&" and type(node.expr) is c_ast.ID
            return named or (node.op == "-" and self._is_private(node.expr))
        return kind is c_ast.Constant


_RULES: dict[type, Callable[[Evaluator, Any], Typed]] = {
    c_ast.ID: Evaluator._name,
    **dict.fromkeys((c_ast.ArrayRef, c_ast.StructRef, c_ast.CompoundLiteral), Evaluator._object),
    c_ast.Constant: Evaluator._constant,
    c_ast.FuncCall: Evaluator._call,
    c_ast.Assignment: Evaluator._assignment,
    c_ast.BinaryOp: Evaluator._binary,
    c_ast.UnaryOp: Evaluator._unary,
    c_ast.Cast: Evaluator._cast,
    c_ast.TernaryOp: Evaluator._conditional,
    c_ast.ExprList: Evaluator._comma,
}
