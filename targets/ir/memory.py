"""The instructions that access memory or order it."""

from collections.abc import Callable
from functools import cache, partial

from litmus.atomics import Order
from litmus.errors import InputError
from litmus.unknown import Cause
from targets.code.executor import Executor
from targets.ir.floating import FORMULAS, Real
from targets.ir.integers import BINARY, EXTREMES, Binary, saturating
from targets.ir.layout import Layout, Scalar
from targets.ir.operations import Builder
from targets.ir.tree import Operation, Type, Vector
from targets.ir.values import STACK, Compute, Lane, Lanes, defined, settled
from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu, Tags
from targets.isa.word import Word, concatenate

ORDER_TAGS: dict[Order, Tags] = {order: ("A", order.tag) for order in Order}
UNORDERED, SINGLE_THREAD = "UNORDERED", "SINGLE_THREAD"
_ORDERINGS = {
    "unordered": (UNORDERED,),
    "monotonic": ORDER_TAGS[Order.RELAXED],
    "acquire": ORDER_TAGS[Order.ACQUIRE],
    "release": ORDER_TAGS[Order.RELEASE],
    "acq_rel": ORDER_TAGS[Order.ACQ_REL],
    "seq_cst": ORDER_TAGS[Order.SEQ_CST],
}
#: Whether each scope takes in all threads. With ``one-as`` it orders one address space, and C has only one.
_SCOPES = {"": True, "one-as": True, "singlethread": False, "singlethread-one-as": False}
_CHANGES: dict[str, Binary] = {
    **{name: BINARY[name] for name in ("add", "sub", "and", "or", "xor")},
    **{name.removeprefix("s"): change for name, change in EXTREMES.items()},
    "xchg": lambda old, value: value,
    "nand": lambda old, value: ~(old & value),
    "uinc_wrap": lambda old, value: old.less(value, False).choose(old + 1, 0),
    "udec_wrap": lambda old, value: (old.equals(0) | value.less(old, False)).choose(value, old - 1),
    "usub_cond": lambda old, value: old.less(value, False).choose(old, old - value),
    "usub_sat": partial(saturating, "sub", False),
}
_FLOAT_CHANGES = {
    "fadd": "fadd",
    "fsub": "fsub",
    "fmax": "maxnum",
    "fmin": "minnum",
    **{f"f{name}": name for name in ("maximum", "minimum", "maximumnum", "minimumnum")},
}


def _orderings(operation: Operation, *refused: str, count: int = 1) -> list[Tags]:
    """The tags of each. ``refused`` are those that the last may not be."""
    names = [word for word in operation.words if word in _ORDERINGS]
    if len(names) != count:
        raise InputError(f"expected {('no ordering', 'an ordering', 'two orderings')[count]}")
    if names and names[-1] in refused:
        raise InputError(f"this {operation.opcode} cannot be {names[-1]}")
    scope = next((word.split('"')[1] for word in operation.words if word.startswith("syncscope(")), "")
    if scope not in _SCOPES:
        raise Unsupported(f"the scope '{scope}' is a target's own")
    return [
        _ORDERINGS[name] if _SCOPES[scope] or name == "unordered" else ("A", SINGLE_THREAD) for name in names
    ]


def address_in(cpu: Cpu, pointer: Lanes) -> Word:
    (lane,) = pointer
    return defined(cpu, lane).resize(cpu.layout.pointer_bits)


def _pieces(size: int) -> list[tuple[int, int]]:
    """The offset and size of each, which is a power of two."""
    sizes = [1 << bit for bit in reversed(range(size.bit_length())) if size >> bit & 1]
    return [(sum(sizes[:index]), each) for index, each in enumerate(sizes)]


def in_memory(type: Type | None, layout: Layout) -> tuple[Scalar, ...]:
    if isinstance(layout.resolved(type), Vector) and layout.bits(type) % 8:
        raise Unsupported("a vector in memory whose lanes are no whole bytes")
    return layout.scalars(type)


def load_scalar(cpu: Cpu, address: Word, scalar: Scalar) -> Word:
    at, size = address + scalar.offset if scalar.offset else address, scalar.size
    if size.bit_count() == 1:
        return cpu.load(at, 8 * size).resize(scalar.bits)
    parts = [cpu.load(at + offset, 8 * each) for offset, each in _pieces(size)]
    return concatenate(parts, cpu.layout.byte_order).resize(scalar.bits)


def store_scalar(cpu: Cpu, address: Word, scalar: Scalar, word: Word) -> None:
    at, size = address + scalar.offset if scalar.offset else address, scalar.size
    word = word.resize(8 * size)
    if size.bit_count() == 1:
        cpu.store(at, word)
        return
    for offset, each in _pieces(size):
        cpu.store(at + offset, word.bytes_at(offset, each, cpu.layout.byte_order))


class _Whole:
    """A type whose values one atomic access takes. It may be a vector."""

    def __init__(self, type: Type | None, layout: Layout) -> None:
        self._scalars, self._order = in_memory(type, layout), layout.byte_order
        self.bits = layout.bits(type) * len(self._scalars)
        if self.bits < 8 or self.bits.bit_count() > 1:
            raise InputError("the size of an atomic access must be a power of two of bytes")

    def split(self, word: Word) -> list[Word]:
        return [word.bytes_at(each.offset, each.size, self._order) for each in self._scalars]

    def joined(self, cpu: Cpu, value: Lanes) -> Word:
        return concatenate([settled(cpu, lane) for lane in value], self._order)


def _load(operation: Operation, layout: Layout) -> Compute:
    type, (_,) = operation.items[0].type, operation.operands
    for tags in _orderings(operation, "release", "acq_rel", count=int("atomic" in operation.words)):
        return partial(_load_atomic, _Whole(type, layout), tags)
    scalars = in_memory(type, layout)

    def compute(cpu: Cpu, pointer: Lanes) -> Lanes:
        address = address_in(cpu, pointer)
        return [Lane(load_scalar(cpu, address, scalar)) for scalar in scalars]

    return compute


def _load_atomic(whole: _Whole, tags: Tags, cpu: Cpu, pointer: Lanes) -> Lanes:
    return list(map(Lane, whole.split(cpu.load(address_in(cpu, pointer), whole.bits, tags))))


def _store(operation: Operation, layout: Layout) -> Compute:
    stored, _ = operation.operands
    for tags in _orderings(operation, "acquire", "acq_rel", count=int("atomic" in operation.words)):
        return partial(_store_atomic, _Whole(stored.type, layout), tags)
    scalars = in_memory(stored.type, layout)

    def compute(cpu: Cpu, value: Lanes, pointer: Lanes) -> Lanes:
        address = address_in(cpu, pointer)
        for scalar, lane in zip(scalars, value, strict=True):
            store_scalar(cpu, address, scalar, settled(cpu, lane))
        return ()

    return compute


def _store_atomic(whole: _Whole, tags: Tags, cpu: Cpu, value: Lanes, pointer: Lanes) -> Lanes:
    cpu.store(address_in(cpu, pointer), whole.joined(cpu, value), tags)
    return ()


def _change(name: str, type: Type | None, layout: Layout) -> Callable[[Cpu, Word, Word], Word]:
    if name in _FLOAT_CHANGES:
        real = Real(type, layout)
        return lambda cpu, old, value: real.apply(cpu, FORMULAS[_FLOAT_CHANGES[name]], old, value)
    if name not in _CHANGES:
        raise InputError(f"atomicrmw has no operation '{name}'")
    return lambda cpu, old, value: _CHANGES[name](old, value)


def _update(operation: Operation, layout: Layout) -> Compute:
    if "elementwise" in operation.words:
        raise Unsupported
    (tags,), (_, operand) = _orderings(operation, "unordered"), operation.operands
    whole = _Whole(operand.type, layout)
    change = _change(next(word for word in operation.words if word != "volatile"), operand.type, layout)

    def compute(cpu: Cpu, pointer: Lanes, value: Lanes) -> Lanes:
        def changed(old: Word) -> Word:
            pairs = zip(whole.split(old), value, strict=True)
            return whole.joined(cpu, [Lane(change(cpu, part, settled(cpu, lane))) for part, lane in pairs])

        return list(
            map(Lane, whole.split(cpu.update(address_in(cpu, pointer), whole.bits, changed, tags, tags)))
        )

    return compute


def _compare_exchange(operation: Operation, layout: Layout) -> Compute:
    success, failure = _orderings(operation, "unordered", "release", "acq_rel", count=2)
    _, _, operand = operation.operands
    whole, weak = _Whole(operand.type, layout), "weak" in operation.words

    def compute(cpu: Cpu, pointer: Lanes, expected: Lanes, new: Lanes) -> Lanes:
        wanted, stored = whole.joined(cpu, expected), whole.joined(cpu, new)
        fails_spuriously = cache(cpu.fails_spuriously)

        def succeeds(old: Word) -> Word:
            same = old.equals(wanted)
            return same & ~fails_spuriously() if weak and same.known != 0 else same

        address = address_in(cpu, pointer)
        old = cpu.update(address, whole.bits, lambda _: stored, success, success, succeeds, failure)
        return [*map(Lane, whole.split(old)), Lane(succeeds(old))]

    return compute


def _fence(operation: Operation, layout: Layout) -> Compute:
    (tags,) = _orderings(operation, "unordered", "monotonic")

    def compute(cpu: Cpu) -> Lanes:
        cpu.fence(*tags)
        return ()

    return compute


def allocate(cpu: Executor, size: Word | int, align: int) -> Word:
    """On the stack, until the function returns."""
    address = cpu.get(STACK) - size & -align
    if address.known is not None and address.known not in cpu.space.stack:
        raise Unsupported("the stack may overflow", Cause.LIMIT)
    cpu.discard(address, cpu.get(STACK))
    cpu.put(STACK, address)
    return address


def alloca(operation: Operation, layout: Layout, escapes: bool = False) -> Compute:
    type, space = operation.items[0].type, operation.number("addrspace") or 0
    size, align = layout.size(type), operation.number("align") or layout.align(type)
    bits = layout.pointer_bits_in(space)

    def compute(cpu: Executor, count: Lanes = ()) -> Lanes:
        total = address_in(cpu, count) * size if count else max(size, 1)
        local = cpu.local(total, align) if escapes and isinstance(total, int) else None
        return [Lane((local or allocate(cpu, total, align)).resize(bits))]

    return compute


ACCESSES: dict[str, Builder] = {
    "alloca": alloca,
    "load": _load,
    "store": _store,
    "atomicrmw": _update,
    "cmpxchg": _compare_exchange,
    "fence": _fence,
}
