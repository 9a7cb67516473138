"""C's conversions and operators on floating and complex values.

What a target or an optimiser may compute in another way is a doubt, so that no verdict rests on it.
"""

from functools import cached_property

from litmus import reals
from litmus.atomics import Kind
from litmus.ctyping import common_floating
from litmus.floats import Format, decode
from litmus.oracle.c.wholes import Wholes
from litmus.oracle.floating import Floats
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ZERO, Node, Op
from litmus.tree import children
from litmus.typed import TypedTree
from litmus.types import CType, Float, Int, is_complex, real_type

Typed = tuple[Node, CType]
#: The real and the imaginary part, which a value of a real type lacks.
_Parts = tuple[Node, Node | None]
_BY_TARGET = "a long double is not exact as a double, so its value is up to the target"
_IN_EXCESS = "a floating value is rounded, and the target may keep it more precisely than its type"


class Floating:
    def __init__(self, wholes: Wholes, typed: TypedTree) -> None:
        self.wholes, self._typed = wholes, typed
        self.values, self.guards, self.doubt = wholes.values, wholes.guards, wholes.doubt
        self.floats = Floats(self.values)
        self._in_excess = _IN_EXCESS if typed.types.layout.excess_precision else ""
        floats = self.floats
        self._operators = {"+": floats.add, "-": floats.sub, "*": floats.mul, "/": floats.div}

    @cached_property
    def _may_fuse(self) -> bool:
        """Whether the test has a sum, which a compiler might fuse with a product that it can trace there."""
        types = self._typed.node_types
        sums = (node for node in types if getattr(node, "op", "").strip("p=")[:1] in ("+", "-"))
        return any(
            real_type(types[part]) for node in sums for part in children(node) if part in types
        ) or any(
            each.kind is Kind.FETCH and isinstance(each.type, Float) and each.operation.operator in "+-"
            for each in self._typed.atomics.values()
        )

    def _not(self, guard: Guard) -> Guard:
        return self.guards.without(ALWAYS, guard)

    def _exact(self, node: Node, otherwise: str) -> Node:
        if otherwise:
            self.doubt(self.guards.truth(self.floats.inexact(node)), otherwise)
        return node

    def _equal(self, real: Float, a: Node, b: Node) -> Guard:
        return self.guards.truth(self.floats.equal(real.format, a, b))

    def _less(self, real: Float, a: Node, b: Node) -> Guard:
        return self.guards.truth(self.floats.less(real.format, a, b))

    def _parts(self, typed: Typed, real: Float) -> _Parts:
        """As values of ``real``."""
        value, ctype = typed
        source = real_type(ctype)
        if source is None:
            assert isinstance(ctype, Int)
            made = self.floats.from_int(real.format, value, ctype.signed or ctype.bits < 128)
            return self._exact(made, _BY_TARGET if real.is_long else self._in_excess), None
        rounds = self._in_excess if real.format < source.format else ""
        parts = [
            self._exact(self.floats.convert(source.format, real.format, part), rounds)
            for part in self.wholes.split(value, ctype)
        ]
        return parts[0], parts[1] if is_complex(ctype) else None

    def constant(self, text: str, bits: int) -> None:
        """With excess precision, a constant too may be more precise than its type."""
        spelled = self._in_excess and reals.constant(text)
        if spelled and spelled[0] != decode(bits, spelled[1].format):
            self.doubt(ALWAYS, self._in_excess)

    def truth(self, typed: Typed) -> Guard:
        return self._not(self.compare("==", typed, (ZERO, typed[1])))

    def convert(self, typed: Typed, target: CType) -> Node:
        if real := real_type(target):
            first, second = self._parts(typed, real)
            return self.wholes.join([first, second or ZERO], target)
        source = real_type(typed[1])
        assert source and isinstance(target, Int)
        if target.is_bool:
            return self.guards.node(self.truth(typed))
        return self._truncate(self._parts(typed, source)[0], source.format, target)

    def _truncate(self, value: Node, format: Format, target: Int) -> Node:
        floats, quad = self.floats, Format.QUAD
        wide, top = floats.convert(format, quad, value), 1 << target.bits - target.signed
        # At 128 bits the bound below rounds to the lowest value itself, which is so left out.
        above = floats.less(quad, floats.constant(quad, -top - 1 if target.signed else -1), wide)
        below = floats.less(quad, wide, floats.constant(quad, top))
        fits = self.guards.both(self.guards.truth(above), self.guards.truth(below))
        self.doubt(self._not(fits), "a floating value is converted to an integer type that cannot hold it")
        whole = floats.to_int(format, value, target.signed or target.bits < 128)
        return self.values.wrap(whole, target.bits, target.signed)

    def compare(self, operator: str, left: Typed, right: Typed) -> Guard:
        real, guards = real_type(common_floating(left[1], right[1])), self.guards
        assert real
        (a, b), (c, d) = self._parts(left, real), self._parts(right, real)
        same = guards.both(self._equal(real, a, c), self._equal(real, b or ZERO, d or ZERO))
        if operator in ("==", "!="):
            return same if operator == "==" else self._not(same)
        apart = self._less(real, a, c) if operator[0] == "<" else self._less(real, c, a)
        return guards.either(apart, same if operator[-1] == "=" else NEVER)

    def extreme(self, operator: str, old: Typed, given: Typed) -> Node:
        """Of two values of one type."""
        guards, wins = self.guards, self.compare("<" if operator == "min" else ">", given, old)
        loses = self.compare(">" if operator == "min" else "<", given, old)
        decided = guards.either(guards.either(wins, loses), guards.equal(old[0], given[0]))
        self.doubt(self._not(decided), f"the {operator} of a NaN, or of 0 and -0, is up to the target")
        return self.values.select(guards.node(wins), given[0], old[0])

    def negate(self, typed: Typed) -> Node:
        real = real_type(typed[1])
        assert real
        parts = [self.floats.negate(real.format, part) for part in self.wholes.split(*typed)]
        return self.wholes.join(parts, typed[1])

    def binary(self, operator: str, left: Typed, right: Typed) -> Typed:
        ctype = common_floating(left[1], right[1])
        real = real_type(ctype)
        assert real
        (a, b), (c, d) = self._parts(left, real), self._parts(right, real)
        if b is None and d is None:
            return self._step(operator, real, a, c), ctype
        return self.wholes.join(self._complex(operator, real, (a, b), (c, d)), ctype), ctype

    def _step(self, operator: str, real: Float, a: Node, b: Node, inexact: str = "") -> Node:
        """``inexact`` is why the result must not be rounded, if it must not."""
        result = self._operators[operator](real.format, a, b)
        if real.is_long:
            inexact = _BY_TARGET
        elif operator == "*" and self._may_fuse:
            inexact = inexact or "a product is rounded, unless the compiler fuses it with a sum"
        self._exact(result, inexact or self._in_excess)
        is_nan = self.guards.truth(self.floats.is_nan(real.format, result))
        self.doubt(is_nan, "arithmetic gives a NaN, whose bits are up to the target")
        return result

    def _complex(self, operator: str, real: Float, left: _Parts, right: _Parts) -> list[Node]:
        """Compilers differ in their formulas, and on whether a real operand gains an imaginary zero."""
        why = "complex arithmetic is rounded or gives a signed zero, and so depends on the compiler's formula"

        def step(operator: str, a: Node, b: Node) -> Node:
            return self._step(operator, real, a, b, why)

        guards, (a, b), (c, d) = self.guards, (left[0], left[1] or ZERO), (right[0], right[1] or ZERO)
        if operator in "+-":
            found = [self._step(operator, real, a, c), self._step(operator, real, b, d)]
            if left[1] is None or right[1] is None:
                lone = b if right[1] is None else d if operator == "+" else self.floats.negate(real.format, d)
                self.doubt(self._not(guards.equal(found[1], lone)), why)
            return found
        if operator == "*":
            found = [step("-", step("*", a, c), step("*", b, d)), step("+", step("*", a, d), step("*", b, c))]
        else:
            size = step("+", step("*", c, c), step("*", d, d))
            across = step("+", step("*", a, c), step("*", b, d)), step("-", step("*", b, c), step("*", a, d))
            found = [step("/", part, size) for part in across]
            # Smith's formula divides one part of the divisor by the other.
            simple = self._equal(real, step("*", c, d), ZERO)
            simple = guards.either(simple, self._equal(real, step("*", c, c), step("*", d, d)))
            self.doubt(self._not(simple), why)
        if operator == "*" and (left[1] is None or right[1] is None):
            scaled = step("*", a, c), step("*", a, d) if left[1] is None else step("*", b, c)
            for part, other in zip(found, scaled, strict=True):
                self.doubt(self._not(guards.equal(part, other)), why)
        elif operator == "/":
            for part in found:
                self.doubt(self._equal(real, part, ZERO), why)
        for part in found:
            magnitude = self.values.apply(Op.AND, part, self.values.constant(real.format.sign_mask - 1))
            self.doubt(guards.equal(magnitude, self.values.constant(real.format.infinity)), why)
        return found
