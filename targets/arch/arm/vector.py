"""The moves of VFP and NEON, and NEON's plainer integer operations. Each takes its type first."""

import operator
from collections.abc import Callable
from functools import partial

from litmus.floats import encode
from targets.arch.arm.floating import Type
from targets.arch.arm.memory import load_pieces, locate, store_pieces
from targets.arch.arm.operands import Address, Lane, read, write
from targets.isa.base import Register, Semantics, aligned
from targets.isa.cpu import Cpu
from targets.isa.floating import FORMATS
from targets.isa.word import Word, concatenate, mask_of

Source = Register | Lane | int | float


def _place(lane: Lane, bits: int) -> tuple[Register, int]:
    """The 32 bits that hold a lane, and where it is in them."""
    assert lane.index_ is not None
    index, low = divmod(lane.index_ * bits, 32)
    return Register(lane.register.slot + index, 32), low


def _lanes(cpu: Cpu, source: Source, bits: int, count: int) -> list[Word]:
    """An immediate, or one lane of a register, is repeated."""
    if isinstance(source, Register):
        return read(cpu, source).lanes(bits)
    if isinstance(source, Lane):
        register, low = _place(source, bits)
        return [read(cpu, register).field(low, bits)] * count
    return [cpu.word(encode(source, FORMATS[bits]) if isinstance(source, float) else source, bits)] * count


def _write(cpu: Cpu, target: Register | Lane, word: Word) -> None:
    if isinstance(target, Register):
        write(cpu, target, word)
    elif target.index_ is None:
        write(cpu, target.register, concatenate([word] * (64 // word.bits)))
    else:
        register, low = _place(target, word.bits)
        write(cpu, register, word if word.bits == 32 else read(cpu, register).insert(low, word))


def _each(operation: Callable[..., Word], type_: Type, cpu: Cpu, target: Register, *sources: Source) -> None:
    lanes = (_lanes(cpu, source, type_.bits, target.bits // type_.bits) for source in sources)
    write(cpu, target, concatenate(map(operation, *lanes)))


def _each_by_sign(operation: Callable[..., Word], type_: Type, cpu: Cpu, *operands: Register) -> None:
    _each(partial(operation, signed=type_.kind == "s"), type_, cpu, *operands)


def _with_target(run: Semantics, type_: Type, cpu: Cpu, target: Register, *sources: Source) -> None:
    run(type_, cpu, target, target, *sources)


def _logic(operation: Callable[..., Word], type_: Type, cpu: Cpu, target: Register, *sources: Source) -> None:
    """With an immediate, the target is the other source."""
    _each(operation, type_, cpu, target, *(target, *sources)[-2:])


def _or(type_: Type, cpu: Cpu, target: Register, *sources: Source) -> None:
    """That of a register with itself is how it is copied."""
    if len(sources) == 2 and sources[0] == sources[1]:
        _move(type_, cpu, target, sources[0])
    else:
        _logic(operator.or_, type_, cpu, target, *sources)


def _move(type_: Type, cpu: Cpu, *operands: Source) -> None:
    match operands:
        case (Lane() as lane, Register() as source):
            _write(cpu, lane, read(cpu, source).resize(type_.bits))
        case (Register() as target, Lane() as lane):
            write(cpu, target, _lanes(cpu, lane, type_.bits, 1)[0].resize(32, signed=type_.kind == "s"))
        case (Register() as target, int() | float() as constant):
            _each(lambda lane: lane, type_, cpu, target, constant)
        case _:  # the targets have half of all the bits
            parts = [
                Register(each.slot + at, 32)
                for each in operands
                if isinstance(each, Register)
                for at in range(each.bits // 32)
            ]
            words = [read(cpu, part) for part in parts[len(parts) // 2 :]]
            for part, word in zip(parts, words, strict=False):
                write(cpu, part, word)


def _duplicate(type_: Type, cpu: Cpu, target: Register, source: Register | Lane) -> None:
    write(cpu, target, concatenate(_lanes(cpu, source, type_.bits, 1)[:1] * (target.bits // type_.bits)))


def _shift_left(a: Word, count: Word, signed: bool) -> Word:
    """The count's low byte is signed, and a negative one shifts right."""
    count = count.resize(8)
    left, right = (each.minimum(count.like(64), signed=False) for each in (count, -count))
    return count.sign.choose(_shift_right(a, right, signed), a << left)


def _shift_right(a: Word, count: Word, signed: bool) -> Word:
    return a.shift_signed(count) if signed else a >> count


def _widening(
    operation: Callable[..., Word], type_: Type, cpu: Cpu, target: Register, *sources: Source
) -> None:
    """A source that is as wide as the target has its wide lanes already."""

    def wide(source: Source) -> list[Word]:
        bits = 2 * type_.bits if isinstance(source, Register) and source.bits == 128 else type_.bits
        lanes = _lanes(cpu, source, bits, 64 // type_.bits)
        return [lane.resize(2 * type_.bits, signed=type_.kind == "s") for lane in lanes]

    write(cpu, target, concatenate(map(operation, *map(wide, sources))))


def _narrow(type_: Type, cpu: Cpu, target: Register, source: Register, shift: int = 0) -> None:
    lanes = read(cpu, source).lanes(type_.bits)
    write(cpu, target, concatenate(lane.field(shift, type_.bits // 2) for lane in lanes))


def _add_pairs(type_: Type, cpu: Cpu, target: Register, *sources: Register) -> None:
    """The sums of one source's pairs are twice as wide."""
    lanes = [
        lane.resize(2 * type_.bits // len(sources), signed=type_.kind == "s")
        for source in sources
        for lane in read(cpu, source).lanes(type_.bits)
    ]
    write(cpu, target, concatenate(map(operator.add, lanes[::2], lanes[1::2])))


def _extract(type_: Type, cpu: Cpu, target: Register, low: Register, high: Register, first: int) -> None:
    lanes = read(cpu, low).lanes(type_.bits) + read(cpu, high).lanes(type_.bits)
    write(cpu, target, concatenate(lanes[first : first + len(lanes) // 2]))


def _reverse(bits: int, type_: Type, cpu: Cpu, target: Register, source: Register) -> None:
    write(cpu, target, concatenate(part.reverse(type_.bits) for part in read(cpu, source).lanes(bits)))


def _zipped(a: list[Word], b: list[Word]) -> list[Word]:
    return [lane for pair in zip(a, b, strict=True) for lane in pair]


def _permute(order: Callable[..., list[Word]], type_: Type, cpu: Cpu, a: Register, b: Register) -> None:
    lanes = order(read(cpu, a).lanes(type_.bits), read(cpu, b).lanes(type_.bits))
    write(cpu, a, concatenate(lanes[: len(lanes) // 2]))
    write(cpu, b, concatenate(lanes[len(lanes) // 2 :]))


def _by_elements(cpu: Cpu, word: Word, type_: Type) -> Word:
    """The first lane has the lowest address in both byte orders."""
    return word if cpu.layout.byte_order == "little" else word.reverse(type_.bits)


def _address(cpu: Cpu, at: Address, after: Register | None, size: int) -> Word:
    return aligned(cpu, locate(cpu, at, size if at.write_back else after), at.align)


def _load(
    type_: Type, cpu: Cpu, targets: list[Register | Lane], at: Address, after: Register | None = None
) -> None:
    """An element is single-copy atomic, but that one of 64 bits is two words."""
    sizes = [type_.bits] if isinstance(targets[0], Lane) else [64] * len(targets)
    words = load_pieces(cpu, _address(cpu, at, after, sum(sizes) // 8), sizes, min(type_.bits, 32))
    for index, target in enumerate(targets):
        _write(cpu, target, _by_elements(cpu, words[index % len(words)], type_))


def _store(
    type_: Type, cpu: Cpu, sources: list[Register | Lane], at: Address, after: Register | None = None
) -> None:
    words = [_lanes(cpu, each, type_.bits if isinstance(each, Lane) else 64, 1)[0] for each in sources]
    address = _address(cpu, at, after, sum(word.bits for word in words) // 8)
    store_pieces(cpu, address, [_by_elements(cpu, word, type_) for word in words], min(type_.bits, 32))


def _test(test: Callable[[Word, Word, bool], Word]) -> Semantics:
    return partial(_each_by_sign, lambda a, b, signed: mask_of(lambda x, y: test(x, y, signed), a, b))


VECTOR_ACCESSES: dict[str, Semantics] = {"vld1": _load, "vst1": _store}
#: These do not look at their lanes' values, so they serve every type.
MOVES: dict[str, Semantics] = {
    "vmov": _move,
    "vdup": _duplicate,
    "vext": _extract,
    **{f"vrev{bits}": partial(_reverse, bits) for bits in (16, 32, 64)},
    "vswp": partial(_permute, lambda a, b: b + a),
    "vzip": partial(_permute, _zipped),
    "vuzp": partial(_permute, lambda a, b: (a + b)[::2] + (a + b)[1::2]),
    "vtrn": partial(_permute, lambda a, b: _zipped(a[::2], b[::2]) + _zipped(a[1::2], b[1::2])),
}
VECTORS: dict[str, Semantics] = {
    **{f"v{name}": partial(_each, getattr(operator, name)) for name in ("add", "sub", "mul", "neg")},
    **{
        f"v{name}{suffix}": partial(_widening, getattr(operator, name))
        for name, suffix in (("add", "l"), ("add", "w"), ("sub", "l"), ("sub", "w"), ("mul", "l"))
    },
    "vmla": partial(_with_target, partial(_each, lambda old, a, b: old + a * b)),
    "vmls": partial(_with_target, partial(_each, lambda old, a, b: old - a * b)),
    "vabs": partial(_each, lambda a: a.sign.choose(-a, a)),
    "vmvn": partial(_each, operator.invert),
    "vcnt": partial(_each, Word.count_ones),
    "vclz": partial(_each, Word.leading_zeros),
    "vorr": _or,
    "vand": partial(_logic, operator.and_),
    "veor": partial(_logic, operator.xor),
    "vbic": partial(_logic, lambda a, b: a & ~b),
    "vorn": partial(_logic, lambda a, b: a | ~b),
    "vbsl": partial(_with_target, partial(_each, lambda mask, a, b: a & mask | b & ~mask)),
    "vbit": partial(_with_target, partial(_each, lambda old, a, mask: a & mask | old & ~mask)),
    "vbif": partial(_with_target, partial(_each, lambda old, a, mask: old & mask | a & ~mask)),
    "vmax": partial(_each_by_sign, Word.maximum),
    "vmin": partial(_each_by_sign, Word.minimum),
    "vshl": partial(_each_by_sign, _shift_left),
    "vshr": partial(_each_by_sign, _shift_right),
    "vsra": partial(
        _with_target, partial(_each_by_sign, lambda old, a, by, signed: old + _shift_right(a, by, signed))
    ),
    "vceq": _test(lambda a, b, signed: a.equals(b)),
    "vtst": _test(lambda a, b, signed: ~(a & b).equals(0)),
    "vclt": _test(Word.less),
    "vcgt": _test(lambda a, b, signed: b.less(a, signed)),
    "vcge": _test(lambda a, b, signed: ~a.less(b, signed)),
    "vcle": _test(lambda a, b, signed: ~b.less(a, signed)),
    "vmovl": partial(_widening, lambda lane: lane),
    "vshll": partial(_widening, operator.lshift),
    **dict.fromkeys(("vmovn", "vshrn"), _narrow),
    **dict.fromkeys(("vpadd", "vpaddl"), _add_pairs),
}
