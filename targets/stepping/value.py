"""A word that has one value. It knows which of its bits nothing wrote, and those hold a pattern."""

from functools import lru_cache
from zlib import crc32

from litmus.data_layout import ByteOrder
from litmus.oracle.graph import Graph
from litmus.oracle.values import Node, Op, Values, wrapped
from targets.isa.word import NO_SOURCES, Sources, Word

#: So many undefined bits have the same pattern only if one is a copy of the other.
_TELLING_BITS = 16
#: No register has more bytes.
_WIDEST = 64


class _Identity(dict[Node, int]):
    def __contains__(self, node: object) -> bool:
        return True

    def __missing__(self, node: Node) -> int:
        return wrapped(node, 128, True)


class _Numbers(Values):
    """Each node is its own number, so that the symbolic arithmetic only folds."""

    def __init__(self) -> None:
        super().__init__()
        self.known = _Identity()

    def constant(self, number: int) -> Node:
        return wrapped(number, 128, False)

    def wrap(self, node: Node, bits: int, signed: bool) -> Node:
        return self.constant(wrapped(node, bits, signed))


class Value(Word):
    """Its ``node`` is its unsigned number. It has ``halves`` only if their dependencies differ."""

    __slots__ = ("undefined",)
    graph = Graph(_Numbers())

    def __init__(self, number: int, bits: int, sources: Sources = NO_SOURCES, undefined: int = 0) -> None:
        self.node, self.bits, self.sources = number, bits, sources
        self.undefined, self.halves = undefined, None

    @property
    def unsigned(self) -> Node:
        return self.node

    @property
    def known(self) -> int | None:
        return None if self.undefined else self.node

    @property
    def most(self) -> int:
        return self.node | self.undefined

    def derived(self, node: Node, bits: int, *others: Word) -> Word:
        mask, sources, undefined = (1 << bits) - 1, self.sources, self.undefined
        for other in others:
            sources, undefined = sources | other.sources, undefined | other.undefined
        return Value(node & mask, bits, sources, undefined and mask)

    def like(self, other: Word | int) -> Word:
        if isinstance(other, int):
            return Value(other & (1 << self.bits) - 1, self.bits)
        return other if other.bits == self.bits else other.resize(self.bits)

    def depending_on(self, sources: Sources) -> Word:
        if not sources or (sources <= self.sources and not self.halves):
            return self
        if self.halves:
            return self.halves[0].depending_on(sources).below(self.halves[1].depending_on(sources))
        return Value(self.node, self.bits, self.sources | sources, self.undefined)

    def independent(self) -> Word:
        return Value(self.node, self.bits, NO_SOURCES, self.undefined)

    def resize(self, bits: int, signed: bool = False) -> Word:
        if bits <= self.bits:
            return self.field(0, bits)
        if not signed:
            return Value(self.node, bits, self.sources, self.undefined)
        top, high = self.bits - 1, (1 << bits) - (1 << self.bits)
        undefined = self.undefined | high * (self.undefined >> top)
        return Value(self.node | high * (self.node >> top), bits, self.sources, undefined)

    def field(self, low: int, bits: int) -> Word:
        if bits == self.bits:
            return self
        if self.halves:
            return super().field(low, bits)
        mask = (1 << bits) - 1
        return Value(self.node >> low & mask, bits, self.sources, self.undefined >> low & mask)

    @property
    def sign(self) -> Word:
        return Value(self.node >> self.bits - 1, 1, self.sources, self.undefined >> self.bits - 1)

    def below(self, high: Word) -> Word:
        number, undefined = self.node | high.node << self.bits, self.undefined | high.undefined << self.bits
        word = Value(number, self.bits + high.bits, self.sources | high.sources, undefined)
        if self.sources != high.sources or self.halves or high.halves:
            word.halves = self, high
        return word

    def _ring(self, op: Op, other: Word | int) -> Word:
        return self._exact(op, other, False, self.bits)

    def _exact(self, op: Op, other: Word | int, signed: bool, bits: int) -> Word:
        right = self.like(other)
        a, b = (self.signed, right.signed) if signed else (self.node, right.node)
        return self.derived(self.graph.values.apply(op, a, b), bits, right)

    def __add__(self, other: Word | int) -> Word:
        mask = (1 << self.bits) - 1
        if isinstance(other, int) and not self.undefined:
            return Value(self.node + other & mask, self.bits, self.sources)
        right = self.like(other)
        if undefined := self.undefined | right.undefined:
            undefined |= (_least(self) + _least(right) ^ self.most + right.most) & mask
        return Value(self.node + right.node & mask, self.bits, self.sources | right.sources, undefined)

    def __sub__(self, other: Word | int) -> Word:
        mask, right = (1 << self.bits) - 1, self.like(other)
        if undefined := self.undefined | right.undefined:
            undefined |= (_least(self) - right.most ^ self.most - _least(right)) & mask
            undefined = 0 if _are_copies(self, right) else undefined
        return Value(self.node - right.node & mask, self.bits, self.sources | right.sources, undefined)

    def __mul__(self, other: Word | int) -> Word:
        mask, right = (1 << self.bits) - 1, self.like(other)
        undefined = self.undefined | right.undefined
        undefined = (undefined | -undefined) & mask if self.most and right.most else 0
        return Value(self.node * right.node & mask, self.bits, self.sources | right.sources, undefined)

    def __invert__(self) -> Word:
        return Value(self.node ^ (1 << self.bits) - 1, self.bits, self.sources, self.undefined)

    def __and__(self, other: Word | int) -> Word:
        right = self.like(other)
        if undefined := self.undefined | right.undefined:
            undefined &= self.most & right.most
        return Value(self.node & right.node, self.bits, self.sources | right.sources, undefined)

    def __or__(self, other: Word | int) -> Word:
        right = self.like(other)
        if undefined := self.undefined | right.undefined:
            undefined &= ~(_least(self) | _least(right))
        return Value(self.node | right.node, self.bits, self.sources | right.sources, undefined)

    def __xor__(self, other: Word | int) -> Word:
        right = self.like(other)
        if undefined := self.undefined | right.undefined:
            undefined = 0 if _are_copies(self, right) else undefined
        return Value(self.node ^ right.node, self.bits, self.sources | right.sources, undefined)

    def _shift(self, op: Op, signed: bool, count: Word | int) -> Word:
        by = (count if isinstance(count, int) else count.node) & 127
        mask, number, undefined = (1 << self.bits) - 1, self.node, self.undefined
        if signed:
            number, undefined = wrapped(number, self.bits, True), wrapped(undefined, self.bits, True)
        number, undefined = (
            (number << by, undefined << by) if op is Op.SHL else (number >> by, undefined >> by)
        )
        if isinstance(count, int):
            return Value(number & mask, self.bits, self.sources, undefined & mask)
        undefined = mask if count.undefined else undefined & mask
        return Value(number & mask, self.bits, self.sources | count.sources, undefined)

    def equals(self, other: Word | int) -> Word:
        right = self.like(other)
        differing, undefined = self.node ^ right.node, self.undefined | right.undefined
        is_open = undefined and not differing & ~undefined and not _are_copies(self, right)
        return Value(0 if differing else 1, 1, self.sources | right.sources, 1 if is_open else 0)

    def less(self, other: Word | int, signed: bool = True) -> Word:
        left, right, is_open = self, self.like(other), False
        bias = signed << self.bits - 1
        if (left.undefined or right.undefined) and not _are_copies(left, right):
            a, b = left ^ bias, right ^ bias
            is_open = (a.most < _least(b)) != (_least(a) < b.most)
        return Value(int(left.node ^ bias < right.node ^ bias), 1, left.sources | right.sources, int(is_open))

    def choose(self, yes: Word, no: Word | int) -> Word:
        no = yes.like(no)
        taken = self._taken(yes, no)
        return Value(taken.node, yes.bits, self.sources | yes.sources | no.sources, taken.undefined)

    def pick(self, yes: Word, no: Word | int) -> Word:
        return self._taken(yes, yes.like(no)).depending_on(self.picked)

    def _taken(self, yes: Word, no: Word) -> Word:
        taken = yes if self.node else no
        if not self.undefined or _least(self):
            return taken
        return Value(taken.node, taken.bits, taken.sources, yes.undefined | no.undefined | yes.node ^ no.node)

    def _first_one(self, leading: bool) -> Word:
        number = self.node
        lowest = (number & -number).bit_length() - 1 if number else self.bits
        return self.derived(self.bits - number.bit_length() if leading else lowest, self.bits)


def _least(word: Word) -> int:
    return word.node & ~word.undefined


def _are_copies(a: Word, b: Word) -> bool:
    """Whether their undefined bits are the same ones, and so cancel out."""
    alike = a.undefined == b.undefined and not (a.node ^ b.node) & a.undefined
    return a is b or (alike and a.undefined.bit_count() >= _TELLING_BITS)


@lru_cache(maxsize=1 << 12)
def unwritten(place: int, bits: int, order: ByteOrder = "little") -> Value:
    """The pattern differs from place to place. It is odd, negative at every width, and no address."""
    pattern = bytes(0xC1 | crc32(str(at).encode()) & 0xFF for at in range(place, place - (-bits // 8)))
    mask = (1 << bits) - 1
    return Value(int.from_bytes(pattern, order) & mask, bits, NO_SOURCES, mask)


def unwritten_register(slot: int, bits: int) -> Value:
    return unwritten(slot * _WIDEST, bits)
