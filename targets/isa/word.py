"""What a register holds: a symbolic bit vector, and the accesses that it depends on.

Values fold as they are built and dependencies never do, so ``r ^ r`` is 0 and still depends on ``r``.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from litmus.data_layout import ByteOrder
from litmus.oracle.graph import Graph
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ONE, ZERO, Node, Op, wrapped


class Source(NamedTuple):
    """Where ``guard`` holds, a value depends on ``event``. If ``picked``, only by way of a selection."""

    event: int
    picked: bool
    guard: Guard


Sources = frozenset[Source]
NO_SOURCES: Sources = frozenset()


class Word:
    """Up to 128 bits, which are the low ones of ``node``. Nothing changes a word once it is made.

    An operator's result is as wide as its left operand. The right one may be an ``int``, and is cut or
    extended by zeros to fit. A comparison gives one bit.
    """

    __slots__ = ("bits", "graph", "halves", "node", "sources")
    #: A mask of the bits that nothing wrote. A symbolic word shows them in its node instead.
    undefined = 0

    def __init__(self, graph: Graph, node: Node, bits: int, sources: Sources = NO_SOURCES) -> None:
        self.graph, self.node, self.bits, self.sources = graph, node, bits, sources
        #: What it was concatenated from, so that a known half comes out again as known.
        self.halves: tuple[Word, Word] | None = None

    @property
    def unsigned(self) -> Node:
        values = self.graph.values
        low, high = values.bounds[self.node]
        return self.node if low >= 0 and not high >> self.bits else values.wrap(self.node, self.bits, False)

    @property
    def signed(self) -> Node:
        return self.graph.values.wrap(self.node, self.bits, True)

    @property
    def known(self) -> int | None:
        """The unsigned value, if it is the same in every execution."""
        number = self.graph.values.known.get(self.node)
        return None if number is None else number & (1 << self.bits) - 1

    @property
    def most(self) -> int:
        """An upper bound of the unsigned value."""
        return self.graph.values.bounds[self.unsigned][1]

    def derived(self, node: Node, bits: int, *others: "Word") -> "Word":
        """A result that rests on every bit of this word and the others."""
        return Word(self.graph, node, bits, self.sources.union(*(other.sources for other in others)))

    @property
    def truth(self) -> Guard:
        return self.graph.guards.truth(self.unsigned)

    def like(self, other: "Word | int") -> "Word":
        """``other`` at this word's width."""
        if isinstance(other, int):
            return Word(self.graph, self.graph.values.constant(other), self.bits)
        return other if other.bits == self.bits else other.resize(self.bits)

    def depending_on(self, sources: Sources) -> "Word":
        if sources <= self.sources and not self.halves:
            return self
        word = Word(self.graph, self.node, self.bits, self.sources | sources)
        if self.halves:
            word.halves = self.halves[0].depending_on(sources), self.halves[1].depending_on(sources)
        return word

    def independent(self) -> "Word":
        return Word(self.graph, self.node, self.bits)

    def resize(self, bits: int, signed: bool = False) -> "Word":
        """The low ``bits``, or the word extended to that many."""
        if bits == self.bits:
            return self
        if bits < self.bits:
            return self.field(0, bits) if self.halves else Word(self.graph, self.node, bits, self.sources)
        return Word(self.graph, self.signed if signed else self.unsigned, bits, self.sources)

    def field(self, low: int, bits: int) -> "Word":
        if bits == self.bits:
            return self
        if self.halves:
            first, second = self.halves
            if low >= first.bits:
                return second.field(low - first.bits, bits)
            if low + bits <= first.bits:
                return first.field(low, bits)
            return first.field(low, first.bits - low).below(second.field(0, low + bits - first.bits))
        values = self.graph.values
        node = values.apply(Op.SHR, self.node, values.constant(low)) if low else self.node
        return Word(self.graph, node, bits, self.sources)

    def bytes_at(self, offset: int, size: int, order: ByteOrder) -> "Word":
        """Some of the bytes that it has in memory."""
        return self.field(8 * offset if order == "little" else self.bits - 8 * (offset + size), 8 * size)

    def bit(self, index: int) -> "Word":
        return self.field(index, 1)

    @property
    def sign(self) -> "Word":
        return self.less(0)

    def below(self, high: "Word") -> "Word":
        """The concatenation, with this word in the low bits."""
        values = self.graph.values
        node = values.apply(
            Op.OR, self.unsigned, values.apply(Op.SHL, high.unsigned, values.constant(self.bits))
        )
        word = Word(self.graph, node, self.bits + high.bits, self.sources | high.sources)
        word.halves = self, high
        return word

    def insert(self, low: int, part: "Word") -> "Word":
        """This word with ``part`` in place of the bits from ``low`` on."""
        top = low + part.bits
        word = self.field(0, low).below(part) if low else part
        return word.below(self.field(top, self.bits - top)) if top < self.bits else word

    def lanes(self, bits: int) -> list["Word"]:
        """Its pieces, the lowest first."""
        return [self.field(low, bits) for low in range(0, self.bits, bits)]

    def _ring(self, op: Op, other: "Word | int") -> "Word":
        """An operation whose low bits rest only on the low bits of its operands."""
        values, sources = self.graph.values, self.sources
        if isinstance(other, int):
            return Word(self.graph, values.apply(op, self.node, values.constant(other)), self.bits, sources)
        node = values.apply(op, self.node, other.node if other.bits >= self.bits else other.unsigned)
        return Word(self.graph, node, self.bits, sources | other.sources if other.sources else sources)

    def _exact(self, op: Op, other: "Word | int", signed: bool, bits: int) -> "Word":
        values, sources = self.graph.values, self.sources
        if isinstance(other, int):
            right = values.constant(wrapped(other, self.bits, signed))
        else:
            other = self.like(other)
            right, sources = other.signed if signed else other.unsigned, sources | other.sources
        return Word(
            self.graph, values.apply(op, self.signed if signed else self.unsigned, right), bits, sources
        )

    def __add__(self, other: "Word | int") -> "Word":
        if isinstance(other, int):
            values = self.graph.values
            if (number := values.known.get(self.node)) is not None:  # most sums are addresses on the stack
                return Word(self.graph, values.constant(number + other), self.bits, self.sources)
        elif other.node == self.node and other.bits == self.bits:
            return (self << 1).depending_on(other.sources)  # which has no carries to spread unwritten bits
        return self._ring(Op.ADD, other)

    def __sub__(self, other: "Word | int") -> "Word":
        if isinstance(other, int) and self.node in self.graph.values.known:
            return self + -other
        return self._ring(Op.SUB, other)

    def __mul__(self, other: "Word | int") -> "Word":
        return self._ring(Op.MUL, other)

    def __neg__(self) -> "Word":
        return self.like(0) - self

    def __invert__(self) -> "Word":
        if self.bits > 1:
            return self._ring(Op.XOR, -1)
        graph = self.graph
        return Word(graph, graph.values.select(graph.guards.node(self.truth), ZERO, ONE), 1, self.sources)

    def _condition(self, yes: "Word", no: "Word") -> "Word":
        """One bit is a condition. As a guard it is simplified, so that ``c ^ c`` is 0 whatever ``c`` is."""
        guards = self.graph.guards
        node = guards.node(guards.choose(self.truth, yes.truth, no.truth))
        return Word(self.graph, node, 1, self.sources | yes.sources | no.sources)

    def __and__(self, other: "Word | int") -> "Word":
        return (
            self._condition(self.like(other), self.like(0)) if self.bits == 1 else self._ring(Op.AND, other)
        )

    def __or__(self, other: "Word | int") -> "Word":
        return self._condition(self.like(1), self.like(other)) if self.bits == 1 else self._ring(Op.OR, other)

    def __xor__(self, other: "Word | int") -> "Word":
        return (
            self._condition(~self.like(other), self.like(other))
            if self.bits == 1
            else self._ring(Op.XOR, other)
        )

    def _shift(self, op: Op, signed: bool, count: "Word | int") -> "Word":
        values = self.graph.values
        node = self.node if op is Op.SHL else self.signed if signed else self.unsigned
        if isinstance(count, int):
            return Word(self.graph, values.apply(op, node, values.constant(count)), self.bits, self.sources)
        return Word(
            self.graph, values.apply(op, node, count.unsigned), self.bits, self.sources | count.sources
        )

    def __lshift__(self, count: "Word | int") -> "Word":
        """A count is below 128, and may pass the width: the instruction set masks it as it likes."""
        return self._shift(Op.SHL, False, count)

    def __rshift__(self, count: "Word | int") -> "Word":
        return self._shift(Op.USHR if self.bits == 128 else Op.SHR, False, count)

    def shift_signed(self, count: "Word | int") -> "Word":
        return self._shift(Op.SHR, True, count)

    def rotate_right(self, count: "Word | int") -> "Word":
        """Of at most 64 bits, by any count."""
        count = self.like(count) & self.bits - 1
        return self >> count | self << self.like(self.bits) - count

    def divide(self, other: "Word | int", signed: bool) -> "Word":
        """Rounds toward zero. A division by zero gives 0."""
        return self._exact(Op.DIV if signed or self.bits < 128 else Op.UDIV, other, signed, self.bits)

    def remainder(self, other: "Word | int", signed: bool) -> "Word":
        return self._exact(Op.MOD if signed or self.bits < 128 else Op.UMOD, other, signed, self.bits)

    def multiply_high(self, other: "Word | int", signed: bool) -> "Word":
        return self._exact(Op.MUL, other, signed, 2 * self.bits).field(self.bits, self.bits)

    def equals(self, other: "Word | int") -> "Word":
        return self._exact(Op.EQ, other, False, 1)

    def less(self, other: "Word | int", signed: bool = True) -> "Word":
        return self._exact(Op.LT if signed else Op.ULT, other, signed, 1)

    def minimum(self, other: "Word", signed: bool) -> "Word":
        return self.less(other, signed).choose(self, other)

    def maximum(self, other: "Word", signed: bool) -> "Word":
        return self.less(other, signed).choose(self.like(other), self)

    def choose(self, yes: "Word", no: "Word | int") -> "Word":
        """``yes`` if this is not zero. The result depends on all three."""
        no, guards = yes.like(no), self.graph.guards
        node = self.graph.values.select(guards.node(self.truth), yes.unsigned, no.unsigned)
        return Word(self.graph, node, yes.bits, self.sources | yes.sources | no.sources)

    def pick(self, yes: "Word", no: "Word | int") -> "Word":
        """As ``choose``, but it depends only on the operand that is taken, and on this word as a pick."""
        return merge(self.truth, yes, yes.like(no)).depending_on(self.picked)

    @property
    def picked(self) -> Sources:
        return frozenset(Source(event, True, guard) for event, _, guard in self.sources)

    def reverse(self, unit: int) -> "Word":
        """Its pieces of ``unit`` bits in the opposite order."""
        return concatenate(reversed(self.lanes(unit)))

    def count_ones(self) -> "Word":
        return sum(self.lanes(1), self.like(0))

    def leading_zeros(self) -> "Word":
        return self._first_one(leading=True)

    def trailing_zeros(self) -> "Word":
        return self._first_one(leading=False)

    def _first_one(self, leading: bool) -> "Word":
        values, bits = self.graph.values, self.lanes(1)[:: -1 if leading else 1]
        node = values.constant(len(bits))
        for index in reversed(range(len(bits))):
            node = values.select(bits[index].unsigned, values.constant(index), node)
        return Word(self.graph, node, self.bits, self.sources)


def concatenate(parts: Iterable[Word], order: ByteOrder = "little") -> Word:
    """The first part is the lowest, or in big-endian order the highest."""
    found = list(parts) if order == "little" else list(parts)[::-1]
    if len(found) <= 2:
        return found[0] if len(found) == 1 else found[0].below(found[1])
    return concatenate(found[: len(found) // 2]).below(concatenate(found[len(found) // 2 :]))


def mask_of(test: Callable[[Word, Word], Word], a: Word, b: Word) -> Word:
    """All ones if the test holds, as a comparison of vector lanes gives."""
    return test(a, b).resize(a.bits, signed=True)


def from_guard(graph: Graph, guard: Guard) -> Word:
    return Word(graph, graph.guards.node(guard), 1)


def merge(guard: Guard, yes: Word, no: Word) -> Word:
    """``yes`` where the guard holds and ``no`` elsewhere, dependencies and all."""
    if guard in (ALWAYS, NEVER):
        return yes if guard == ALWAYS else no
    if yes.halves and yes.bits == no.bits:
        low, high = yes.halves
        return merge(guard, low, no.field(0, low.bits)).below(
            merge(guard, high, no.field(low.bits, high.bits))
        )
    graph, sources = yes.graph, yes.sources
    if sources != no.sources:
        a, b = _by_event(graph, sources), _by_event(graph, no.sources)
        guards, events = graph.guards, graph.events
        merged = [(key, guards.choose(guard, a.get(key, NEVER), b.get(key, NEVER))) for key in a | b]
        # A dependency on an event that does not happen means nothing, so its guard need not say that it does.
        sources = frozenset(
            [
                Source(event, picked, guards.given(where, events[event].guard))
                for (event, picked), where in merged
                if where != NEVER
            ]
        )
    node = graph.values.select(graph.guards.node(guard), yes.unsigned, no.unsigned)
    return Word(graph, node, max(yes.bits, no.bits), sources)


def _by_event(graph: Graph, sources: Sources) -> dict[tuple[int, bool], Guard]:
    found: dict[tuple[int, bool], Guard] = {}
    for event, picked, guard in sources:
        key = event, picked
        found[key] = graph.guards.either(found[key], guard) if key in found else guard
    return found
