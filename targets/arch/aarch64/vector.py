"""The SIMD instructions with which compilers move, build and combine integers."""

import operator
from collections.abc import Callable
from functools import partial, reduce

from targets.arch.aarch64.operands import Operand, Shift, Vector, read, shifted, write
from targets.isa.base import Register, Semantics, VectorArithmetic
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate, mask_of

Target = Register | Vector


def lane_bits(operand: Target) -> int:
    return operand.lane if isinstance(operand, Vector) else operand.bits


def lanes_of(cpu: Cpu, operand: Operand, like: Target, shift: Shift | None = None) -> list[Word]:
    """An immediate, or one lane, stands in every lane."""
    count = like.bits // lane_bits(like)
    if isinstance(operand, int) or (isinstance(operand, Vector) and operand.index_ is not None):
        return [shifted(cpu, operand, shift, lane_bits(like))] * count
    return read(cpu, operand).lanes(lane_bits(operand))


def each(operation: Callable[..., Word], cpu: Cpu, target: Target, *sources: Operand) -> None:
    lanes = [lanes_of(cpu, source, target) for source in sources]
    write(
        cpu,
        target,
        concatenate(operation(*words).resize(lane_bits(target)) for words in zip(*lanes, strict=True)),
    )


def _bitwise(
    operation: Callable[[Word, Word], Word], cpu: Cpu, target: Target, a: Operand, b: object = None
) -> None:
    if isinstance(a, int):
        mask = concatenate(lanes_of(cpu, a, target, b if isinstance(b, Shift) else None))
        write(cpu, target, operation(read(cpu, target), mask))
    elif isinstance(b, Vector):
        write(cpu, target, operation(read(cpu, a), read(cpu, b)))
    else:
        raise VectorArithmetic


def _move(cpu: Cpu, target: Target, source: Target) -> None:
    if isinstance(source, int):
        raise VectorArithmetic
    write(cpu, target, read(cpu, source))


def _immediate(invert: bool, cpu: Cpu, target: Target, value: int, shift: Shift | None = None) -> None:
    word = concatenate(lanes_of(cpu, value, target, shift))
    write(cpu, target, ~word if invert else word)


def _count_up(cpu: Cpu, target: Vector, first: Operand, step: Operand) -> None:
    lanes = (
        (read(cpu, first) + read(cpu, step) * index).resize(target.lane)
        for index in range(target.bits // target.lane)
    )
    write(cpu, target, concatenate(lanes))


def _duplicate(cpu: Cpu, target: Target, source: Target) -> None:
    write(
        cpu,
        target,
        concatenate([read(cpu, source).resize(lane_bits(target))] * (target.bits // lane_bits(target))),
    )


def _extract(cpu: Cpu, target: Vector, low: Vector, high: Vector, first: int) -> None:
    write(
        cpu,
        target,
        concatenate((read(cpu, low).lanes(8) + read(cpu, high).lanes(8))[first:][: target.bits // 8]),
    )


def _permute(order: Callable[[int, int], int], cpu: Cpu, target: Vector, a: Vector, b: Vector) -> None:
    """``order`` maps a lane and the number of lanes to a lane of both sources, end to end."""
    lanes, count = lanes_of(cpu, a, a) + lanes_of(cpu, b, b), target.bits // target.lane
    write(cpu, target, concatenate(lanes[order(index, count)] for index in range(count)))


def _reverse(bits: int, cpu: Cpu, target: Vector, source: Vector) -> None:
    """The lanes within each so many bits."""
    write(cpu, target, read(cpu, source).reverse(source.lane).reverse(bits))


def _add_pairs(cpu: Cpu, target: Target, source: Vector, more: Vector | None = None) -> None:
    lanes = lanes_of(cpu, source, source) + (lanes_of(cpu, more, more) if more else [])
    write(cpu, target, concatenate(map(operator.add, lanes[::2], lanes[1::2])))


def _long(
    operation: Callable[..., Word], signed: bool, upper: bool, cpu: Cpu, target: Vector, *sources: Vector
) -> None:
    """Sources that are narrower than the target give the lanes of one half, extended."""
    count = target.bits // target.lane
    columns = [lanes_of(cpu, source, target) for source in sources]
    lanes = [
        [lane.resize(target.lane, signed) for lane in (each[-count:] if upper else each[:count])]
        for each in columns
    ]
    write(cpu, target, concatenate(operation(*words) for words in zip(*lanes, strict=True)))


def _narrow(upper: bool, cpu: Cpu, target: Vector, source: Vector, count: int = 0) -> None:
    half = concatenate((lane >> count).resize(target.lane) for lane in lanes_of(cpu, source, source))
    write(cpu, target, read(cpu, target).field(0, 64).below(half) if upper else half)


def _dot(signed: bool, cpu: Cpu, target: Vector, a: Vector, b: Vector) -> None:
    """Each lane gains the products of its four bytes."""
    if b.index_ is not None:
        raise VectorArithmetic
    xs, ys = ([byte.resize(32, signed) for byte in read(cpu, one).lanes(8)] for one in (a, b))
    products, lanes = list(map(operator.mul, xs, ys)), enumerate(lanes_of(cpu, target, target))
    write(cpu, target, concatenate(sum(products[4 * at : 4 * at + 4], lane) for at, lane in lanes))


def _accumulating(semantics: Semantics) -> Semantics:
    """The target is also the first source."""
    return lambda cpu, target, *sources: semantics(cpu, target, target, *sources)


def _reduce(
    operation: Callable[[Word, Word], Word], signed: bool, cpu: Cpu, target: Register, source: Vector
) -> None:
    write(
        cpu,
        target,
        reduce(operation, (lane.resize(target.bits, signed) for lane in lanes_of(cpu, source, source))),
    )


def _look_up(cpu: Cpu, target: Vector, tables: list[Vector], indices: Vector) -> None:
    entries = [byte for table in tables for byte in read(cpu, table).lanes(8)]
    wanted = [index.known for index in read(cpu, indices).lanes(8)]
    if None in wanted:
        raise VectorArithmetic
    found = (entries[at] if at is not None and at < len(entries) else cpu.word(0, 8) for at in wanted)
    write(cpu, target, concatenate(found))


def _shift_by_lane(signed: bool, value: Word, counts: Word) -> Word:
    """A negative count shifts to the right."""
    count, limit = counts.resize(8).resize(16, signed=True), value.like(value.bits).resize(16)
    down = (-count).minimum(limit, True)
    return count.sign.choose(
        value.shift_signed(down) if signed else value >> down, value << count.minimum(limit, True)
    )


def _select(cpu: Cpu, target: Vector, mask: Vector, yes: Vector, no: Vector) -> None:
    write(cpu, target, read(cpu, mask) & read(cpu, yes) | ~read(cpu, mask) & read(cpu, no))


def _mask(test: Callable[[Word, Word], Word]) -> Semantics:
    return partial(each, partial(mask_of, test))


def _by_sign(sign: str, signed: bool) -> dict[str, Semantics]:
    table: dict[str, Semantics] = {"addlv": partial(_reduce, operator.add, signed)}
    table["dot"] = partial(_dot, signed)
    table["shl"] = partial(each, partial(_shift_by_lane, signed))
    for name, extreme in (("min", Word.minimum), ("max", Word.maximum)):
        table[name] = partial(each, partial(extreme, signed=signed))
        table[f"{name}v"] = partial(_reduce, partial(extreme, signed=signed), signed)
    for half in ("", "2"):
        for name, operation in _LONG.items():
            table[name + half] = partial(_long, operation, signed, bool(half))
        table[f"mlal{half}"] = _accumulating(
            partial(_long, lambda total, a, b: total + a * b, signed, bool(half))
        )
        table[f"mlsl{half}"] = _accumulating(
            partial(_long, lambda total, a, b: total - a * b, signed, bool(half))
        )
    return {sign + name: semantics for name, semantics in table.items()}


_LONG: dict[str, Callable[..., Word]] = {
    **dict.fromkeys(("addl", "addw"), operator.add),
    **dict.fromkeys(("subl", "subw"), operator.sub),
    "mull": operator.mul,
    "shll": operator.lshift,
    "xtl": lambda lane: lane,
}
VECTORS: dict[str, Semantics] = {
    **dict.fromkeys(("mov", "ins", "umov"), _move),
    "smov": lambda cpu, target, source: write(
        cpu, target, read(cpu, source).resize(target.bits, signed=True)
    ),
    "movi": partial(_immediate, False),
    "mvni": partial(_immediate, True),
    "index": _count_up,
    "dup": _duplicate,
    "ext": _extract,
    "zip1": partial(_permute, lambda index, count: index // 2 + index % 2 * count),
    "zip2": partial(_permute, lambda index, count: (index + count) // 2 + index % 2 * count),
    "uzp1": partial(_permute, lambda index, count: 2 * index),
    "uzp2": partial(_permute, lambda index, count: 2 * index + 1),
    "trn1": partial(_permute, lambda index, count: index + index % 2 * (count - 1)),
    "trn2": partial(_permute, lambda index, count: index + 1 + index % 2 * (count - 1)),
    **{f"rev{bits}": partial(_reverse, bits) for bits in (16, 32, 64)},
    "and": partial(_bitwise, operator.and_),
    "orr": partial(_bitwise, operator.or_),
    "eor": partial(_bitwise, operator.xor),
    "bic": partial(_bitwise, lambda a, b: a & ~b),
    "orn": partial(_bitwise, lambda a, b: a | ~b),
    "bsl": lambda cpu, target, a, b: _select(cpu, target, target, a, b),
    "bit": lambda cpu, target, a, mask: _select(cpu, target, mask, a, target),
    "bif": lambda cpu, target, a, mask: _select(cpu, target, mask, target, a),
    "mvn": partial(each, operator.inv),
    "neg": partial(each, operator.neg),
    "add": partial(each, operator.add),
    "sub": partial(each, operator.sub),
    "mul": partial(each, operator.mul),
    "shl": partial(each, operator.lshift),
    "ushr": partial(each, operator.rshift),
    "sshr": partial(each, Word.shift_signed),
    "cnt": partial(each, Word.count_ones),
    **{name + half: partial(_narrow, bool(half)) for name in ("xtn", "shrn") for half in ("", "2")},
    "abs": partial(each, lambda lane: lane.sign.choose(-lane, lane)),
    "mla": _accumulating(partial(each, lambda total, a, b: total + a * b)),
    "mls": _accumulating(partial(each, lambda total, a, b: total - a * b)),
    "usra": _accumulating(partial(each, lambda total, a, count: total + (a >> count))),
    "ssra": _accumulating(partial(each, lambda total, a, count: total + a.shift_signed(count))),
    "tbl": _look_up,
    "cmtst": _mask(lambda a, b: ~(a & b).equals(0)),
    "cmge": _mask(lambda a, b: ~a.less(b)),
    "cmle": _mask(lambda a, b: ~b.less(a)),
    "cmhs": _mask(lambda a, b: ~a.less(b, signed=False)),
    "cmeq": _mask(Word.equals),
    "cmgt": _mask(lambda a, b: b.less(a)),
    "cmlt": _mask(Word.less),
    "cmhi": _mask(lambda a, b: b.less(a, signed=False)),
    "addv": partial(_reduce, operator.add, False),
    "addp": _add_pairs,
    **_by_sign("s", True),
    **_by_sign("u", False),
}
