"""The SSE and AVX instructions with which compilers move, build and combine integers and bit patterns."""

import operator
from collections.abc import Callable
from functools import partial, reduce

from targets.arch.x86 import flags
from targets.arch.x86.floating import float_meaning
from targets.arch.x86.lanes import Lanes, Source, groups_of, move_aligned, read_lanes, write_lanes
from targets.arch.x86.operands import FIRST_MASK, FIRST_VECTOR, Memory, Operand, Vector, address_of
from targets.isa.base import Meaning, Register, Semantics, VectorArithmetic, aligned
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate, mask_of

_SIZES = {"b": 8, "w": 16, "d": 32, "q": 64}


def _each(bits: int, operation: Callable[..., Word], cpu: Cpu, *sources: Source) -> Lanes:
    return [operation(*words) for words in zip(*(read_lanes(cpu, one, bits) for one in sources), strict=True)]


def _within(bits: int, arrange: Callable[..., Lanes], cpu: Cpu, *sources: Source | int) -> Lanes:
    """``arrange`` takes the lanes of 128 bits of each source, and then any immediate."""
    groups = [groups_of(read_lanes(cpu, source, bits)) for source in sources if not isinstance(source, int)]
    control = [source for source in sources if isinstance(source, int)]
    return [lane for parts in zip(*groups, strict=True) for lane in arrange(*parts, *control)]


def _interleave(high: bool, a: Lanes, b: Lanes) -> Lanes:
    return [lane for pair in zip(a, b, strict=True) for lane in pair][len(a) if high else 0 :][: len(a)]


def _shuffle(a: Lanes, b: Lanes, control: int) -> Lanes:
    return [source[control >> 2 * index & 3] for index, source in enumerate((a, a, b, b))]


def _permute(a: Lanes, control: int) -> Lanes:
    return _shuffle(a, a, control)


def _shuffle_doubles(cpu: Cpu, a: Source, b: Source, control: int) -> Lanes:
    sources = read_lanes(cpu, a, 64), read_lanes(cpu, b, 64)
    return [sources[index % 2][index & ~1 | control >> index & 1] for index in range(a.bits // 64)]


def _permute_doubles(cpu: Cpu, source: Source, control: int) -> Lanes:
    lanes = read_lanes(cpu, source, 64)
    return [lanes[index & ~1 | control >> index & 1] for index in range(len(lanes))]


def _shuffle_bytes(a: Lanes, selectors: Lanes) -> Lanes:
    known = [selector.known for selector in selectors if selector.known is not None]
    if len(known) < len(selectors):
        raise VectorArithmetic
    return [a[0].like(0) if index & 0x80 else a[index & 15] for index in known]


def _window(lanes: Lanes, first: int) -> Lanes:
    return [
        lanes[index] if 0 <= index < len(lanes) else lanes[0].like(0) for index in range(first, first + 16)
    ]


def _blend(bits: int, cpu: Cpu, a: Source, b: Source, control: int) -> Lanes:
    pairs = zip(read_lanes(cpu, a, bits), read_lanes(cpu, b, bits), strict=True)
    return [pair[control >> index % 8 & 1] for index, pair in enumerate(pairs)]


def _insert(bits: int, cpu: Cpu, into: Source, source: Source, index: int) -> Lanes:
    lanes = read_lanes(cpu, into, bits)
    lanes[index % len(lanes)] = read_lanes(cpu, source, bits)[0]
    return lanes


def _insert_single(cpu: Cpu, into: Vector, source: Source, control: int) -> Lanes:
    lanes, given = read_lanes(cpu, into, 32), read_lanes(cpu, source, 32)
    lanes[control >> 4 & 3] = given[(control >> 6) % len(given)]
    return [cpu.word(0, 32) if control >> index & 1 else lane for index, lane in enumerate(lanes)]


def _extract(bits: int, cpu: Cpu, source: Source, index: int = 0) -> Lanes:
    lanes = read_lanes(cpu, source, bits)
    return [lanes[index % len(lanes)]]


def _shift(
    bits: int, shift: Callable[[Word, int], Word], cpu: Cpu, source: Source, count: Source | int
) -> Lanes:
    known = count if isinstance(count, int) else read_lanes(cpu, count, 64)[0].known
    if known is None:
        raise VectorArithmetic
    return [shift(lane, min(known, bits)) for lane in read_lanes(cpu, source, bits)]


def _signs(bits: int, cpu: Cpu, source: Source) -> Lanes:
    return [concatenate(lane.sign for lane in read_lanes(cpu, source, bits))]


def _low_product(signed: bool, a: Word, b: Word) -> Word:
    return a.resize(32).resize(64, signed) * b.resize(32).resize(64, signed)


def _pack(signed: bool, a: Lanes, b: Lanes) -> Lanes:
    bits = a[0].bits // 2
    low, high = (a[0].like(end - (signed << bits - 1)) for end in (0, (1 << bits) - 1))
    return [lane.maximum(low, signed=True).minimum(high, signed=True).resize(bits) for lane in (*a, *b)]


def _sum_differences(a: Word, b: Word) -> Word:
    pairs = zip(a.lanes(8), b.lanes(8), strict=True)
    return sum((x.maximum(y, signed=False) - x.minimum(y, signed=False) for x, y in pairs), a.like(0))


def _shift_each(shift: Callable[[Word, Word], Word], a: Word, count: Word) -> Word:
    return shift(a, count.minimum(a.like(a.bits), signed=False))


def _permute_quads(cpu: Cpu, source: Source, control: int) -> Lanes:
    lanes = read_lanes(cpu, source, 64)
    return [lane for first in range(0, len(lanes), 4) for lane in _permute(lanes[first:], control)]


_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor, "andn": lambda a, b: ~a & b}
_LANEWISE: dict[str, Callable[[Word, Word], Word]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mull": operator.mul,
    "cmpeq": partial(mask_of, Word.equals),
    "cmpgt": partial(mask_of, lambda a, b: b.less(a)),
    **{f"min{sign}": partial(Word.minimum, signed=sign == "s") for sign in "su"},
    **{f"max{sign}": partial(Word.maximum, signed=sign == "s") for sign in "su"},
}
_SHIFTS = {"sll": operator.lshift, "srl": operator.rshift, "sra": Word.shift_signed}
_UNPACKS = {
    "punpck{}bw": 8,
    "punpck{}wd": 16,
    "punpck{}dq": 32,
    "punpck{}qdq": 64,
    "unpck{}ps": 32,
    "unpck{}pd": 64,
}
#: These give the lanes of their result. Without a VEX prefix, their target is also their first source.
_COMBINING: dict[str, Callable[..., Lanes]] = {
    **{
        spelling.format(name): partial(_each, 64, operation)
        for name, operation in _BITWISE.items()
        for spelling in ("p{}", "p{}d", "p{}q", "{}ps", "{}pd")
    },
    **{
        f"p{name}{size}": partial(_each, bits, f)
        for name, f in _LANEWISE.items()
        for size, bits in _SIZES.items()
    },
    **{
        f"p{name}{size}": partial(_shift, bits, f)
        for name, f in _SHIFTS.items()
        for size, bits in _SIZES.items()
    },
    **{
        name.format(half): partial(_within, bits, partial(_interleave, half == "h"))
        for name, bits in _UNPACKS.items()
        for half in "lh"
    },
    **{f"pinsr{size}": partial(_insert, bits) for size, bits in _SIZES.items()},
    **dict.fromkeys(("inserti128", "insertf128", "inserti32x4", "inserti64x2"), partial(_insert, 128)),
    **{
        name: partial(_blend, bits)
        for name, bits in (("pblendw", 16), ("pblendd", 32), ("blendps", 32), ("blendpd", 64))
    },
    "pmuludq": partial(_each, 64, partial(_low_product, False)),
    "pmuldq": partial(_each, 64, partial(_low_product, True)),
    **{
        f"p{name}v{size}": partial(_each, bits, partial(_shift_each, f))
        for name, f in _SHIFTS.items()
        for size, bits in _SIZES.items()
    },
    **{
        f"pack{sign}s{sizes}": partial(_within, bits, partial(_pack, sign == "s"))
        for sign in "su"
        for sizes, bits in (("wb", 16), ("dw", 32))
    },
    **{
        name: partial(_each, bits, lambda a, b, mask: mask.sign.choose(b, a))
        for name, bits in (("pblendvb", 8), ("blendvps", 32), ("blendvpd", 64))
    },
    "psadbw": partial(_each, 64, _sum_differences),
    "shufps": partial(_within, 32, _shuffle),
    "shufpd": _shuffle_doubles,
    "insertps": _insert_single,
    "pshufb": partial(_within, 8, _shuffle_bytes),
    "palignr": partial(_within, 8, lambda a, b, count: _window([*b, *a], count)),
    "psrldq": partial(_within, 8, _window),
    "pslldq": partial(_within, 8, lambda a, count: _window(a, -count)),
    "movlhps": partial(_within, 64, lambda a, b: [a[0], b[0]]),
    "movhlps": partial(_within, 64, lambda a, b: [b[1], a[1]]),
    **dict.fromkeys(("movlps", "movlpd", "movsd"), partial(_insert, 64, index=0)),
    **dict.fromkeys(("movhps", "movhpd"), partial(_insert, 64, index=1)),
    "movss": partial(_insert, 32, index=0),
}
_UNALIGNED = ("movups", "movupd", "movdqu", "lddqu", "movdqu8", "movdqu16", "movdqu32", "movdqu64")
#: A store of half a register, and any access of memory by ``movss`` and ``movsd``, is one of these instead.
_PLAIN: dict[str, Callable[..., Lanes]] = {
    **dict.fromkeys(_UNALIGNED, partial(read_lanes, bits=128)),
    **dict.fromkeys(("movd", "movss", "extractps"), partial(_extract, 32)),
    **dict.fromkeys(("movq", "movsd", "movlps", "movlpd"), partial(_extract, 64)),
    **dict.fromkeys(("movhps", "movhpd"), partial(_extract, 64, index=1)),
    **{f"pextr{size}": partial(_extract, bits) for size, bits in _SIZES.items()},
    **dict.fromkeys(("extracti128", "extractf128", "extracti32x4", "extracti64x2"), partial(_extract, 128)),
    **dict.fromkeys(("pshufd", "permilps"), partial(_within, 32, _permute)),
    "pshuflw": partial(_within, 16, lambda a, control: [*_permute(a[:4], control), *a[4:]]),
    "pshufhw": partial(_within, 16, lambda a, control: [*a[:4], *_permute(a[4:], control)]),
    **dict.fromkeys(("permq", "permpd"), _permute_quads),
    **{f"pabs{size}": partial(_each, bits, lambda a: a.sign.choose(-a, a)) for size, bits in _SIZES.items()},
    "permilpd": _permute_doubles,
    "movsldup": partial(_within, 32, lambda a: [a[0], a[0], a[2], a[2]]),
    "movshdup": partial(_within, 32, lambda a: [a[1], a[1], a[3], a[3]]),
    "movddup": partial(_within, 64, lambda a: [a[0], a[0]]),
    **{name: partial(_signs, bits) for name, bits in (("pmovmskb", 8), ("movmskps", 32), ("movmskpd", 64))},
}


def _broadcast(bits: int, vex: bool, cpu: Cpu, target: Vector, source: Source) -> None:
    write_lanes(vex, cpu, target, read_lanes(cpu, source, bits)[:1] * (target.bits // bits))


def _widen(signed: bool, bits: int, wider: int, vex: bool, cpu: Cpu, target: Vector, source: Source) -> None:
    lanes = read_lanes(cpu, source, bits)[: target.bits // wider]
    write_lanes(vex, cpu, target, [lane.resize(wider, signed) for lane in lanes])


def _test(vex: bool, cpu: Cpu, a: Vector, b: Source) -> None:
    pairs = list(zip(read_lanes(cpu, a, 64), read_lanes(cpu, b, 64), strict=True))
    common = reduce(operator.or_, (x & y for x, y in pairs))
    extra = reduce(operator.or_, (~x & y for x, y in pairs))
    flags.set_flags(cpu, cpu.word(1), extra.equals(0), zero=common.equals(0))


def _test_signs(bits: int, vex: bool, cpu: Cpu, a: Vector, b: Source) -> None:
    (x,), (y,) = _signs(bits, cpu, a), _signs(bits, cpu, b)
    flags.set_flags(cpu, cpu.word(1), (~x & y).equals(0), zero=(x & y).equals(0))


def _truth_table(vex: bool, cpu: Cpu, target: Vector, b: Vector, c: Source, table: int) -> None:
    def look_up(rows: int, first: Word, *rest: Word) -> Word:
        half = 1 << len(rest)
        no, yes = (look_up(part, *rest) if rest else first.like(-(part & 1)) for part in (rows, rows >> half))
        return yes.depending_on(first.sources) if yes.node == no.node else first & yes | ~first & no

    write_lanes(vex, cpu, target, _each(64, partial(look_up, table), cpu, target, b, c))


def _move_masked(bits: int, vex: bool, cpu: Cpu, target: Source, mask: Vector, source: Source) -> None:
    """Only the lanes whose sign is set in the mask are accessed. A load gives zeros for the others."""
    signs, loads = [lane.sign for lane in read_lanes(cpu, mask, bits)], isinstance(source, Memory)
    register, memory = (target, source) if loads else (source, target)
    assert isinstance(memory, Memory)
    address = address_of(cpu, memory)
    if loads:
        write_lanes(vex, cpu, target, [cpu.word(0, bits)] * len(signs))
    with cpu.unordered():
        for index, sign in enumerate(signs):
            if sign.known == 0:
                continue
            with cpu.only_if(sign):
                place, lanes = address + index * bits // 8, read_lanes(cpu, register, bits)
                if loads:
                    lanes[index] = cpu.load(place, bits)
                    write_lanes(vex, cpu, target, lanes)
                else:
                    cpu.store(place, lanes[index])


def _zero_upper(vex: bool, cpu: Cpu) -> None:
    zero = cpu.word(0, 128)
    for slot in range(FIRST_VECTOR, FIRST_VECTOR + 4 * 16):
        if (slot - FIRST_VECTOR) % 4:
            cpu.put(slot, zero)


#: These write their own results.
_WHOLE: dict[str, Semantics] = {
    **dict.fromkeys(("movaps", "movapd", "movdqa", "movdqa32", "movdqa64"), move_aligned),
    **{f"pbroadcast{size}": partial(_broadcast, bits) for size, bits in _SIZES.items()},
    **{
        f"broadcast{name}": partial(_broadcast, bits)
        for name, bits in (("ss", 32), ("sd", 64), ("f128", 128), ("i128", 128))
    },
    **{
        f"pmov{sign}x{small}{large}": partial(_widen, sign == "s", bits, wider)
        for sign in "sz"
        for small, bits in _SIZES.items()
        for large, wider in _SIZES.items()
        if bits < wider
    },
    **dict.fromkeys(("pternlogd", "pternlogq"), _truth_table),
    **dict.fromkeys(("maskmovps", "pmaskmovd"), partial(_move_masked, 32)),
    **dict.fromkeys(("maskmovpd", "pmaskmovq"), partial(_move_masked, 64)),
    "ptest": _test,
    "testps": partial(_test_signs, 32),
    "testpd": partial(_test_signs, 64),
    "zeroupper": _zero_upper,
}


def _assign(lanes: Callable[..., Lanes], vex: bool, cpu: Cpu, target: Source, *sources: Source | int) -> None:
    write_lanes(vex, cpu, target, lanes(cpu, *sources))


def _with_aligned(memory: Memory, run: Semantics, cpu: Cpu, *operands: object) -> None:
    aligned(cpu, address_of(cpu, memory), memory.bits)
    run(cpu, *operands)


def vector_meaning(mnemonic: str, operands: tuple[Operand | Vector, ...]) -> Meaning:
    """Without a VEX prefix, 16 bytes of memory must be aligned for all but the unaligned moves."""
    meaning = _meaning(mnemonic, operands)
    memory = next((one for one in meaning.operands if isinstance(one, Memory) and one.bits == 128), None)
    if not memory or mnemonic.startswith("v") or mnemonic in _UNALIGNED:
        return meaning
    return meaning._replace(run=partial(_with_aligned, memory, meaning.run))


def masked(
    mask: int, zeroing: bool, name: str, run: Semantics, cpu: Cpu, target: Source, *rest: object
) -> None:
    """A lane stays, or is cleared, unless its bit in the mask's slot is set. A scalar has one such lane."""
    bits, scalar = 32 if name[-1] == "s" else 64, name[-2] == "s"
    if isinstance(target, Memory):
        if not scalar:
            raise VectorArithmetic
        with cpu.only_if(cpu.get(mask, 1)):
            run(cpu, target, *rest)
        return
    chosen = cpu.get(mask, 16)
    if isinstance(target, Register):
        run(cpu, target, *rest)
        cpu.put(target.slot, cpu.get(target.slot) & chosen)
        return
    old = [cpu.word(0, bits)] * 16 if zeroing else read_lanes(cpu, target, bits)
    run(cpu, target, *rest)
    lanes = read_lanes(cpu, target, bits)
    for index in range(1 if scalar else len(lanes)):
        lanes[index] = chosen.bit(index).choose(lanes[index], old[index])
    write_lanes(True, cpu, target, lanes)


def _meaning(mnemonic: str, operands: tuple[Operand | Vector, ...]) -> Meaning:
    vex, name = mnemonic.startswith("v"), mnemonic.removeprefix("v")
    if meaning := float_meaning(vex, name, operands):
        return meaning
    if any(isinstance(operand, Register) and operand.slot >= FIRST_MASK for operand in operands):
        raise VectorArithmetic
    if name in _WHOLE:
        return Meaning(partial(_WHOLE[name], vex), operands)
    stores = isinstance(operands[0], Memory)
    loads_scalar = name in ("movss", "movsd") and isinstance(operands[1], Memory)
    if name in _COMBINING and not (stores or loads_scalar):
        return Meaning(partial(_assign, _COMBINING[name], vex), operands if vex else (operands[0], *operands))
    if name in _PLAIN:
        return Meaning(partial(_assign, _PLAIN[name], vex), operands)
    raise VectorArithmetic
