"""Symbolic values: a shared graph of operations on 128-bit integers, folded as it is built."""

import operator
from collections.abc import Callable
from enum import IntEnum
from functools import cache

#: An index into ``Values.nodes``. The number that it stands for is read as signed.
Node = int
ZERO: Node = 0
ONE: Node = 1
_LOWEST, _HIGHEST = -(1 << 127), (1 << 127) - 1
_MASK = (1 << 128) - 1
MAX_CASES = 16


class Op(IntEnum):
    """Numbered as in ``engine/problem.h``."""

    CONSTANT = 0
    READ = 1  # event, bits, signed; 0 if the event does not happen
    FINAL = 2  # cell, bits, signed
    CHOICE = 3  # 0 or 1, freely
    WRAP = 4  # node, bits, signed
    SELECT = 5  # a node that is 0 or 1, the value if it is 1, the value if it is 0
    ADD = 6
    SUB = 7
    MUL = 8
    DIV = 9  # a division by zero gives 0
    MOD = 10
    UDIV = 11
    UMOD = 12
    AND = 13
    OR = 14
    XOR = 15
    SHL = 16  # shifts take their count modulo 128
    SHR = 17
    USHR = 18
    EQ = 19
    LT = 20
    ULT = 21
    FLOAT = 22  # two nodes, and a packed ``softfloat.Code``


# To look a member up on its class takes longer than most of what the hot paths do with it.
CONSTANT, READ, WRAP, SELECT, EQ = Op.CONSTANT, Op.READ, Op.WRAP, Op.SELECT, Op.EQ
COMPARISONS = frozenset({EQ, Op.LT, Op.ULT})


def wrapped(number: int, bits: int, signed: bool) -> int:
    number &= (1 << bits) - 1
    return number - (1 << bits) if signed and number >> (bits - 1) else number


def _quotient(a: int, b: int) -> int:
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_FOLD: dict[Op, Callable[[int, int], int]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: _quotient,
    Op.MOD: lambda a, b: a - b * _quotient(a, b) if b else 0,
    Op.UDIV: lambda a, b: _quotient(a & _MASK, b & _MASK),
    Op.UMOD: lambda a, b: (a & _MASK) % (b & _MASK) if b else 0,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.SHL: lambda a, b: a << (b & 127),
    Op.SHR: lambda a, b: a >> (b & 127),
    Op.USHR: lambda a, b: (a & _MASK) >> (b & 127),
    Op.EQ: lambda a, b: int(a == b),
    Op.LT: lambda a, b: int(a < b),
    Op.ULT: lambda a, b: int(a & _MASK < b & _MASK),
}
_COMMUTES = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ})
_ZERO_IS_NEUTRAL = frozenset({Op.ADD, Op.SUB, Op.OR, Op.XOR, Op.SHL, Op.SHR, Op.USHR})
_ONE_IS_NEUTRAL = frozenset({Op.MUL, Op.DIV, Op.UDIV})
_WITH_ITSELF = {Op.SUB: ZERO, Op.XOR: ZERO, Op.EQ: ONE, Op.LT: ZERO, Op.ULT: ZERO}


@cache
def limits(bits: int, signed: bool) -> tuple[int, int]:
    if bits >= 128:
        return _LOWEST, _HIGHEST
    return (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) if signed else (0, (1 << bits) - 1)


class Values:
    """With ``keep_dependencies``, no folding drops an operand: ``r ^ r`` still rests on ``r``."""

    def __init__(self, keep_dependencies: bool = False) -> None:
        self.keep_dependencies = keep_dependencies
        self.nodes: list[tuple[Op, int, int, int]] = []
        self.bounds: list[tuple[int, int]] = []
        #: The numbers of the nodes that are constants.
        self.known: dict[Node, int] = {}
        #: For constants, and selections among a few of them: how many.
        self.cases: dict[Node, int] = {}
        self._index: dict[tuple[Op, int, int, int], Node] = {}
        self._constants: dict[int, Node] = {}
        self.constant(0)
        self.constant(1)

    def _node(self, key: tuple[Op, int, int, int], bounds: tuple[int, int]) -> Node:
        node = self._index.get(key)
        if node is None:
            node = self._index[key] = len(self.nodes)
            self.nodes.append(key)
            self.bounds.append(bounds)
        return node

    def constant(self, number: int) -> Node:
        node = self._constants.get(number)
        if node is None:
            fitted = number if _LOWEST <= number <= _HIGHEST else wrapped(number, 128, True)
            node = self._constants[number] = self._node((CONSTANT, fitted, 0, 0), (fitted, fitted))
            self.known[node] = fitted
            self.cases[node] = 1
        return node

    def read(self, event: int, bits: int, signed: bool) -> Node:
        return self._node((READ, event, bits, signed), limits(bits, signed))

    def final(self, cell: int, bits: int, signed: bool) -> Node:
        return self._node((Op.FINAL, cell, bits, signed), limits(bits, signed))

    def choice(self) -> Node:
        return self._node((Op.CHOICE, len(self.nodes), 0, 0), (0, 1))

    def stand_in(self, basis: Node) -> Node:
        """A new node, which is taken to rest on ``basis`` until ``define`` says what it is."""
        return self._node((Op.ADD, basis, ZERO, len(self.nodes)), (_LOWEST, _HIGHEST))

    def define(self, stand_in: Node, value: Node) -> None:
        self.nodes[stand_in] = (WRAP, value, 128, True)

    def floating(self, code: int, a: Node, b: Node, bounds: tuple[int, int]) -> Node:
        """For ``Floats``, which does the folding."""
        return self._node((Op.FLOAT, a, b, code), bounds)

    def wrap(self, node: Node, bits: int, signed: bool) -> Node:
        """The low ``bits`` of a value, extended by their sign or by zeros."""
        low, high = self.bounds[node]
        if low >= 0 and not high >> bits - signed:
            return node
        fitting = limits(bits, signed)
        if fitting[0] <= low and high <= fitting[1]:
            return node
        op, a, b, c = self.nodes[node]
        if op is CONSTANT:
            return self.constant(wrapped(a, bits, signed))
        if node in self.cases:
            return self.select(a, self.wrap(b, bits, signed), self.wrap(c, bits, signed))
        if op is WRAP and b >= bits:
            return self.wrap(a, bits, signed)
        return self._node((WRAP, node, bits, signed), fitting)

    def select(self, condition: Node, yes: Node, no: Node) -> Node:
        if condition <= ONE:
            return yes if condition else no
        op, inner, then, _ = self.nodes[yes]
        if op is SELECT and inner == condition:
            yes = then
        op, inner, _, otherwise = self.nodes[no]
        if op is SELECT and inner == condition:
            no = otherwise
        if yes == no:
            return yes
        if yes == ONE and no == ZERO:
            return condition
        (a, b), (c, d) = self.bounds[yes], self.bounds[no]
        node = self._node((SELECT, condition, yes, no), (a if a < c else c, b if b > d else d))
        count = self.cases.get(yes, MAX_CASES) + self.cases.get(no, MAX_CASES)
        if count <= MAX_CASES:
            self.cases[node] = count
        return node

    def apply(self, op: Op, a: Node, b: Node) -> Node:
        known = self.known
        if a in known:
            if b in known:
                return self.constant(_FOLD[op](known[a], known[b]))
            if op in _COMMUTES:
                a, b = b, a
        elif op in _COMMUTES and a > b and b not in known:
            a, b = b, a
        if b == ZERO and op in _ZERO_IS_NEUTRAL:
            return a
        if b == ONE and op in _ONE_IS_NEUTRAL:
            return a
        bounds = self._bounds(op, a, b)
        if not self.keep_dependencies:
            simpler = self.constant(bounds[0]) if bounds[0] == bounds[1] else self._simplify(op, a, b)
            if simpler is not None:
                return simpler
        return self._node((op, a, b, 0), bounds)

    def _simplify(self, op: Op, a: Node, b: Node) -> Node | None:
        if a == b:
            return a if op in (Op.AND, Op.OR) else _WITH_ITSELF.get(op)
        if a in self.known and b in self.cases:
            _, condition, yes, no = self.nodes[b]
            return self.select(condition, self.apply(op, a, yes), self.apply(op, a, no))
        if b not in self.known:
            return None
        if a in self.cases:
            _, condition, yes, no = self.nodes[a]
            return self.select(condition, self.apply(op, yes, b), self.apply(op, no, b))
        number, (low, high) = self.known[b], self.bounds[a]
        if op is Op.AND and (number == -1 or (number & (number + 1) == 0 and low >= 0 and high <= number)):
            return a
        if (low, high) == (0, 1):
            return self.select(a, self.apply(op, ONE, b), self.apply(op, ZERO, b))
        return None

    def _bounds(self, op: Op, x: Node, y: Node) -> tuple[int, int]:
        (a, b), (c, d) = self.bounds[x], self.bounds[y]
        low, high = _LOWEST, _HIGHEST
        if op is EQ:
            return (0, 0) if b < c or d < a else (0, 1)
        if op is Op.LT or (op is Op.ULT and a >= 0 and c >= 0):
            return (1, 1) if b < c else (0, 0) if a >= d else (0, 1)
        if op is Op.ULT:
            return 0, 1
        if op is Op.ADD:
            low, high = a + c, b + d
        elif op is Op.SUB:
            low, high = a - d, b - c
        elif op is Op.MUL:
            corners = (a * c, a * d, b * c, b * d)
            low, high = min(corners), max(corners)
        elif op is Op.AND and (a >= 0 or c >= 0):
            low, high = 0, min(top for bottom, top in ((a, b), (c, d)) if bottom >= 0)
        elif op in (Op.AND, Op.OR, Op.XOR):
            span = 1 << max(b, d, ~a, ~c).bit_length()
            low, high = -span if min(a, c) < 0 else max(a, c) if op is Op.OR else 0, span - 1
        elif op is Op.MOD and c > 0:
            low, high = 0 if a >= 0 else 1 - d, d - 1
        elif op is Op.DIV and c > 0:
            low, high = min(a, 0), max(b, 0)
        elif op in (Op.SHL, Op.SHR) and c == d:
            low, high = _FOLD[op](a, c), _FOLD[op](b, c)
        return (low, high) if low >= _LOWEST and high <= _HIGHEST else (_LOWEST, _HIGHEST)

    def operands(self, node: Node) -> tuple[Node, ...]:
        op, a, b, c = self.nodes[node]
        return () if op < WRAP else (a,) if op is WRAP else (a, b, c) if op is SELECT else (a, b)
