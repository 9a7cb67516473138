"""C's conversions and operators on symbolic values."""

from litmus.atomics import EXTREMES
from litmus.ctyping import common, promote
from litmus.data_layout import DataLayout
from litmus.oracle.c.floating import Floating, Typed
from litmus.oracle.guards import ALWAYS, Guard
from litmus.oracle.values import ZERO, Node, Op
from litmus.types import (
    INT,
    ULONG,
    CType,
    Float,
    Int,
    Pointer,
    Struct,
    Void,
    declare,
    integer,
    real_type,
    with_atomic,
)

__all__ = ["Arithmetic", "Typed", "Unsupported"]

WRAPPING = {"+": Op.ADD, "-": Op.SUB, "*": Op.MUL, "&": Op.AND, "|": Op.OR, "^": Op.XOR}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_NOT_INTEGRAL = (Float, Struct)
_OVERFLOW = "signed overflow is undefined"


class Unsupported(Exception):
    """C that the oracle does not know. Whoever catches it knows the line."""


class Arithmetic:
    def __init__(self, floating: Floating, layout: DataLayout) -> None:
        self.floating, pointers = floating, floating.wholes.pointers
        self.pointers, self.doubt, self.layout = pointers, pointers.doubt, layout
        self._difference = integer(8 * layout.pointer_size, True, layout=layout)
        self.values, self.guards = pointers.values, pointers.guards

    def boolean(self, guard: Guard) -> Typed:
        return self.guards.node(guard), INT

    def truth(self, typed: Typed) -> Guard:
        floating = isinstance(typed[1], _NOT_INTEGRAL)
        return self.floating.truth(typed) if floating else self.guards.truth(typed[0])

    def convert(self, typed: Typed, target: CType) -> Node:
        value, source = typed
        if isinstance(source, Int) and isinstance(target, Int) and not target.is_bool:
            return self.values.wrap(value, target.bits, target.signed)
        if (isinstance(source, _NOT_INTEGRAL) or isinstance(target, _NOT_INTEGRAL)) and not isinstance(
            target, Void
        ):
            same = with_atomic(source, False) == with_atomic(target, False)
            return value if same else self.floating.convert(typed, target)
        if isinstance(target, Int):
            if target.is_bool and isinstance(source, Int | Pointer):
                return self.guards.node(self.guards.truth(value))
            if isinstance(source, Pointer) and value == ZERO:
                return ZERO
        elif isinstance(target, Pointer) and (isinstance(source, Pointer) or value == ZERO):
            if isinstance(source, Pointer):
                self.pointers.convert(value, source, target)
            return value
        elif isinstance(target, Void):
            return ZERO
        raise Unsupported(f"a conversion from '{declare(source)}' to '{declare(target)}' is not supported")

    def _less(self, a: Node, b: Node, op: Op = Op.LT) -> Guard:
        return self.guards.truth(self.values.apply(op, a, b))

    def _not(self, guard: Guard) -> Guard:
        return self.guards.without(ALWAYS, guard)

    def _move(self, operator: str, pointer: Node, count: Node, size: int, element: CType) -> Node:
        distance = self.values.apply(Op.MUL, count, self.values.constant(size if operator == "+" else -size))
        return self.pointers.move(pointer, distance, element)

    def binary(self, operator: str, left: Typed, right: Typed) -> Typed:
        if not isinstance(left[1], Int) or not isinstance(right[1], Int):
            if not real_type(left[1]) and not real_type(right[1]):
                return self._on_pointers(operator, left, right)
            if operator in _COMPARISONS:
                return self.boolean(self.floating.compare(operator, left, right))
            return self.floating.binary(operator, left, right)
        if operator in ("<<", ">>"):
            return self._shift(operator, left[0], right[0], promote(left[1], self.layout))
        values, ctype = self.values, common(left[1], right[1], self.layout)
        a, b = values.wrap(left[0], ctype.bits, ctype.signed), values.wrap(right[0], ctype.bits, ctype.signed)
        if operator in _COMPARISONS:
            return self.boolean(self._compare(operator, a, b, ctype))
        if operator in "/%":
            return self._divide(operator, a, b, ctype), ctype
        exact = values.apply(WRAPPING[operator], a, b)
        result = values.wrap(exact, ctype.bits, ctype.signed)
        if ctype.signed and ctype.bits < 128:
            self.doubt(self._not(self.guards.equal(result, exact)), _OVERFLOW)
        elif ctype.signed and operator in "+-*":
            self.doubt(self._widest_overflows(operator, a, b, result), _OVERFLOW)
        return result, ctype

    def _widest_overflows(self, operator: str, a: Node, b: Node, result: Node) -> Guard:
        apply, guards = self.values.apply, self.guards
        if operator == "*":
            undone = guards.either(guards.equal(a, ZERO), guards.equal(apply(Op.DIV, result, a), b))
            return guards.either(self._not(undone), self._lowest_by_minus_one(b, a, 128))
        other = apply(Op.XOR, b, result if operator == "+" else a)
        return self._less(apply(Op.AND, apply(Op.XOR, a, result), other), ZERO)

    def _lowest_by_minus_one(self, a: Node, b: Node, bits: int) -> Guard:
        equal, constant = self.guards.equal, self.values.constant
        return self.guards.both(equal(b, constant(-1)), equal(a, constant(-1 << bits - 1)))

    def _compare(self, operator: str, a: Node, b: Node, ctype: Int) -> Guard:
        if operator in ("==", "!="):
            holds = self.guards.equal(a, b)
        else:
            op = Op.ULT if ctype.bits == 128 and not ctype.signed else Op.LT
            holds = self._less(a, b, op) if operator in ("<", ">=") else self._less(b, a, op)
        return holds if operator in ("==", "<", ">") else self._not(holds)

    def _divide(self, operator: str, a: Node, b: Node, ctype: Int) -> Node:
        self.doubt(self.guards.equal(b, ZERO), "a division by zero is undefined")
        if ctype.signed:
            self.doubt(self._lowest_by_minus_one(a, b, ctype.bits), _OVERFLOW)
        ops = (Op.UDIV, Op.UMOD) if ctype.bits == 128 and not ctype.signed else (Op.DIV, Op.MOD)
        return self.values.wrap(self.values.apply(ops[operator == "%"], a, b), ctype.bits, ctype.signed)

    def _shift(self, operator: str, a: Node, count: Node, ctype: Int) -> Typed:
        values = self.values
        fits = self._less(count, values.constant(ctype.bits), Op.ULT)
        self.doubt(
            self._not(fits), "a shift by a negative count, or by the type's width or more, is undefined"
        )
        if operator == ">>":
            op = Op.USHR if ctype.bits == 128 and not ctype.signed else Op.SHR
            return values.apply(op, a, count), ctype
        result = values.wrap(values.apply(Op.SHL, a, count), ctype.bits, ctype.signed)
        if ctype.signed:
            kept = self.guards.equal(values.apply(Op.SHR, result, count), a)
            self.doubt(self.guards.either(self._less(a, ZERO), self._not(kept)), _OVERFLOW)
        return result, ctype

    def _on_pointers(self, operator: str, left: Typed, right: Typed) -> Typed:
        if operator == "+" and isinstance(left[1], Int):
            left, right = right, left
        (a, first), (b, second) = left, right
        if (
            operator in _COMPARISONS
            and isinstance(first, Int | Pointer)
            and isinstance(second, Int | Pointer)
        ):
            return self.boolean(self._compare(operator, *self.pointers.compare(operator, a, b), ULONG))
        if isinstance(first, Pointer) and isinstance(second, Int) and operator in ("+", "-"):
            return self._move(operator, a, b, first.target.size, first.target), first
        if isinstance(first, Pointer) and isinstance(second, Pointer) and operator == "-":
            apart = self.pointers.distance(a, b, first.target)
            return self.values.apply(Op.DIV, apart, self.values.constant(first.target.size)), self._difference
        raise Unsupported(f"'{operator}' does not apply to '{declare(first)}' and '{declare(second)}'")

    def unary(self, operator: str, operand: Typed) -> Typed:
        value, ctype = operand
        if not isinstance(ctype, Int):
            return self.floating.negate(operand) if operator == "-" else value, ctype
        if operator == "~":
            return self.binary("^", operand, (self.values.constant(-1), INT))
        return (
            self.binary("-", (ZERO, INT), operand)
            if operator == "-"
            else (value, promote(ctype, self.layout))
        )

    def fetch(self, operator: str, old: Node, operand: Typed, ctype: CType, scaled: bool) -> Node:
        """The value that an atomic function writes. It wraps around. GCC's do not scale a pointer's step."""
        values = self.values
        if isinstance(ctype, Pointer) and operator in ("+", "-"):
            step = self.convert(operand, self._difference)
            if not scaled:
                rest = values.apply(Op.MOD, step, values.constant(ctype.target.size))
                self.doubt(self.guards.truth(rest), "a pointer is moved by part of an element")
            return self._move(operator, old, step, ctype.target.size if scaled else 1, ctype.target)
        if isinstance(ctype, Float):
            both = (old, ctype), (self.convert(operand, ctype), ctype)
            if operator in EXTREMES:
                return self.floating.extreme(operator, *both)
            return self.floating.binary(operator, *both)[0]
        if not isinstance(ctype, Int) or ctype.is_bool:
            raise Unsupported(f"a fetch operation does not apply to '{declare(ctype)}'")
        if operator in EXTREMES:
            given = self.convert(operand, ctype)
            wins = self._compare("<" if operator == "min" else ">", given, old, ctype)
            return values.select(self.guards.node(wins), given, old)
        new = values.apply(WRAPPING.get(operator, Op.AND), old, self.convert(operand, ctype))
        if operator == "nand":
            new = values.apply(Op.XOR, new, values.constant(-1))
        return values.wrap(new, ctype.bits, ctype.signed)

    def atomic_assignment(self, operator: str, old: Typed, operand: Typed) -> Node:
        """The value that ``+=`` and the like write to an atomic. Sums wrap around, as with the functions."""
        value, ctype = old
        wraps = isinstance(ctype, Pointer) or (isinstance(ctype, Int) and not ctype.is_bool)
        if operator in ("+", "-") and wraps and isinstance(operand[1], Int):
            return self.fetch(operator, value, operand, ctype, scaled=True)
        return self.convert(self.binary(operator, old, operand), ctype)
