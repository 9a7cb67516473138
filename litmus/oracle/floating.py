"""Symbolic floating-point values. Each is the node of its unsigned bit pattern."""

from collections.abc import Callable
from functools import reduce

from litmus.floats import Format, Real, encode
from litmus.oracle.softfloat import Code, Nans, Operation, Ordering, evaluate
from litmus.oracle.values import MAX_CASES, ZERO, Node, Op, Values, limits

_DOUBLE, _QUAD, _PAIR = Format.DOUBLE, Format.QUAD, Format.PAIR
#: One operation that a result was made by, with its operands.
_Step = tuple[Code, Node, Node]


class Floats:
    """IEEE 754 arithmetic that rounds to nearest even.

    ``PAIR`` is computed in ``QUAD``. A library's algorithms for it agree only where nothing is ``inexact``.
    """

    def __init__(self, values: Values, nans: Nans = Nans.CANONICAL) -> None:
        self.values, self.nans = values, nans
        self._steps: dict[Node, list[_Step]] = {}

    def constant(self, format: Format, number: Real | int) -> Node:
        return self.values.constant(encode(number, format))

    def add(self, format: Format, a: Node, b: Node) -> Node:
        return self._binary(Operation.ADD, format, a, b)

    def sub(self, format: Format, a: Node, b: Node) -> Node:
        return self._binary(Operation.SUB, format, a, b)

    def mul(self, format: Format, a: Node, b: Node) -> Node:
        return self._binary(Operation.MUL, format, a, b)

    def div(self, format: Format, a: Node, b: Node) -> Node:
        return self._binary(Operation.DIV, format, a, b)

    def negate(self, format: Format, a: Node) -> Node:
        return self.values.apply(Op.XOR, a, self.values.constant(format.sign_mask))

    def fused(self, format: Format, a: Node, b: Node, c: Node) -> Node:
        """``a * b + c`` with one rounding, in ``SINGLE`` or ``DOUBLE``: ``QUAD`` holds their products."""

        def make(steps: list[_Step]) -> Node:
            x, y, z = (self._convert(steps, format, _QUAD, node) for node in (a, b, c))
            product = self._step(steps, Operation.MUL, _QUAD, _QUAD, x, y)
            total = self._step(steps, Operation.ADD_TO_ODD, _QUAD, _QUAD, product, z)
            return self._convert(steps, _QUAD, format, total)

        return self._made(make)

    def compare(self, format: Format, a: Node, b: Node) -> Node:
        """An ``Ordering``."""
        if format is not _PAIR:
            return self._step([], Operation.COMPARE, format, format, a, b)
        high, low = (
            self.compare(_DOUBLE, *parts) for parts in zip(self._parts(a), self._parts(b), strict=True)
        )
        return self.values.select(self._is(high, Ordering.EQUAL), low, high)

    def less(self, format: Format, a: Node, b: Node) -> Node:
        return self._is(self.compare(format, a, b), Ordering.LESS)

    def equal(self, format: Format, a: Node, b: Node) -> Node:
        return self._is(self.compare(format, a, b), Ordering.EQUAL)

    def is_nan(self, format: Format, a: Node) -> Node:
        return self._is(self.compare(format, a, a), Ordering.UNORDERED)

    def convert(self, source: Format, target: Format, a: Node) -> Node:
        return self._made(lambda steps: self._convert(steps, source, target, a))

    def from_int(self, format: Format, node: Node, signed: bool) -> Node:
        operation, via = Operation.FROM_SIGNED if signed else Operation.FROM_UNSIGNED, _computed_in(format)
        return self._made(
            lambda steps: self._convert(steps, via, format, self._step(steps, operation, via, via, node))
        )

    def to_int(self, format: Format, a: Node, signed: bool = True) -> Node:
        """Towards zero, saturating at 128 bits. A NaN gives 0."""
        operation, via = Operation.TO_SIGNED if signed else Operation.TO_UNSIGNED, _computed_in(format)
        return self._made(
            lambda steps: self._step(steps, operation, via, via, self._convert(steps, format, via, a))
        )

    def inexact(self, node: Node) -> Node:
        """Whether the latest arithmetic or conversion that gave this node rounded.

        Ask before the next operation: two that fold may give one constant.
        """
        rounded = (self._node(code._replace(inexact=True), a, b) for code, a, b in self._steps.get(node, ()))
        return reduce(lambda a, b: self.values.apply(Op.OR, a, b), rounded, ZERO)

    def _made(self, make: Callable[[list[_Step]], Node]) -> Node:
        steps: list[_Step] = []
        node = make(steps)
        self._steps[node] = steps
        return node

    def _is(self, node: Node, number: int) -> Node:
        return self.values.apply(Op.EQ, node, self.values.constant(number))

    def _binary(self, operation: Operation, format: Format, a: Node, b: Node) -> Node:
        def make(steps: list[_Step]) -> Node:
            via = _computed_in(format)
            x, y = self._convert(steps, format, via, a), self._convert(steps, format, via, b)
            return self._convert(steps, via, format, self._step(steps, operation, via, via, x, y))

        return self._made(make)

    def _convert(self, steps: list[_Step], source: Format, target: Format, a: Node) -> Node:
        if source is target:
            return a
        if source is _PAIR:
            return self._convert(steps, _QUAD, target, self._sum_of_pair(steps, a))
        if target is not _PAIR:
            return self._step(steps, Operation.CONVERT, source, target, a)
        if source.precision <= _DOUBLE.precision:
            return self._convert(steps, source, _DOUBLE, a)
        return self._pair(steps, self._convert(steps, source, _QUAD, a))

    def _parts(self, pair: Node) -> tuple[Node, Node]:
        values = self.values
        return values.wrap(pair, 64, False), values.apply(Op.USHR, pair, values.constant(64))

    def _sum_of_pair(self, steps: list[_Step], pair: Node) -> Node:
        high, low = (self._convert([], _DOUBLE, _QUAD, part) for part in self._parts(pair))
        # To add -0.0 changes no number, but to add 0.0 changes -0.0.
        low = self.values.select(self.equal(_QUAD, low, ZERO), self.constant(_QUAD, -0.0), low)
        return self._step(steps, Operation.ADD_TO_ODD, _QUAD, _QUAD, high, low)

    def _pair(self, steps: list[_Step], quad: Node) -> Node:
        values = self.values
        high = self._convert([], _QUAD, _DOUBLE, quad)
        rest = self._step([], Operation.SUB, _QUAD, _QUAD, quad, self._convert([], _DOUBLE, _QUAD, high))
        special = self._is(values.apply(Op.AND, high, values.constant(_DOUBLE.infinity)), _DOUBLE.infinity)
        steps.append(
            (Code(Operation.CONVERT, _QUAD, _DOUBLE, self.nans), values.select(special, quad, rest), ZERO)
        )
        low = values.select(special, ZERO, self._convert([], _QUAD, _DOUBLE, rest))
        return values.apply(Op.OR, high, values.apply(Op.SHL, low, values.constant(64)))

    def _step(
        self,
        steps: list[_Step],
        operation: Operation,
        source: Format,
        target: Format,
        a: Node,
        b: Node = ZERO,
    ) -> Node:
        steps.append((Code(operation, source, target, self.nans), a, b))
        return self._node(*steps[-1])

    def _node(self, code: Code, a: Node, b: Node) -> Node:
        values = self.values
        if a in values.known and b in values.known:
            return values.constant(int(evaluate(code, values.known[a], values.known[b])))
        cases = values.cases.get(a, MAX_CASES + 1) * (1 if a == b else values.cases.get(b, MAX_CASES + 1))
        if cases > MAX_CASES or values.keep_dependencies:
            return values.floating(code.packed, a, b, _bounds(code))
        condition = values.nodes[b if a in values.known else a][1]
        (a_yes, a_no), (b_yes, b_no) = (
            values.nodes[node][2:] if values.nodes[node][:2] == (Op.SELECT, condition) else (node, node)
            for node in (a, b)
        )
        return values.select(condition, self._node(code, a_yes, b_yes), self._node(code, a_no, b_no))


def _computed_in(format: Format) -> Format:
    return _QUAD if format is _PAIR else format


def _bounds(code: Code) -> tuple[int, int]:
    if code.inexact or code.operation is Operation.COMPARE:
        return 0, 1 if code.inexact else int(Ordering.UNORDERED)
    return limits(128 if code.operation >= Operation.TO_SIGNED else code.target.bits, False)
