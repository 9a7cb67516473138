"""The VMX and VSX instructions with which compilers move, build and combine integers.

Lanes are counted from the highest, as the manual counts them. A scalar lies in the high half of its register.
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import methodcaller

from targets.arch.power.integer import LOGIC
from targets.arch.power.operands import Address, Operand, address_of, read, set_conditions, words_of
from targets.isa.base import Register, Semantics, VectorArithmetic
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate, mask_of

Lanes = Sequence[Word]
Place = Address | Operand
_SIZES = {"b": 8, "h": 16, "w": 32, "d": 64}
_SUMMARY = 24  # the first bit of cr6


def _lanes(bits: int, *words: Word) -> list[Word]:
    return [lane for word in words for lane in reversed(word.lanes(bits))]


def _joined(lanes: Lanes) -> Word:
    return concatenate(reversed(lanes))


def _known(word: Word) -> int:
    if word.known is None:
        raise VectorArithmetic
    return word.known


def _scalar(word: Word, signed: bool = False) -> Lanes:
    return [word.resize(64, signed), word.resize(64).like(0)]


def _splat(word: Word) -> Lanes:
    return [word] * (128 // word.bits)


def _each(bits: int, operation: Callable[..., Word], *words: Word) -> Lanes:
    return [operation(*parts) for parts in zip(*(_lanes(bits, word) for word in words), strict=True)]


def _merge(bits: int, low: bool, a: Word, b: Word) -> Lanes:
    pairs = list(zip(_lanes(bits, a), _lanes(bits, b), strict=True))
    return [lane for pair in pairs[64 // bits if low else 0 :][: 64 // bits] for lane in pair]


def _permute(flip: int, a: Word, b: Word, selectors: Word) -> Lanes:
    lanes = _lanes(8, a, b)
    return [lanes[_known(selector) & 31 ^ flip] for selector in _lanes(8, selectors)]


def _bytes_at(bits: int, word: Word, first: int) -> Word:
    if 8 * first + bits > 128:
        raise VectorArithmetic
    return word.field(128 - 8 * first - bits, bits)


def _extract(bits: int, from_right: bool, index: Word, word: Word) -> Lanes:
    first = _known(index) & 15
    return [_bytes_at(bits, word, 16 - bits // 8 - first if from_right else first)]


def _insert(bits: int, old: Word, source: Word, first: int) -> Lanes:
    return [old.insert(128 - 8 * first - bits, source.field(64, bits))]


def _sum_products(bits: int, a: Word, b: Word, total: Word) -> Word:
    return sum((x.resize(32) * y for x, y in zip(a.lanes(bits), b.lanes(bits), strict=True)), total)


def _multiply(low: int, signed: bool, a: Word, b: Word) -> Word:
    """The halves of two lanes that start at this bit."""
    a, b = (word.field(low, word.bits // 2).resize(word.bits, signed) for word in (a, b))
    return a * b


def _shift_bits(shift: Callable[[Word, int], Word], a: Word, counts: Word) -> Lanes:
    """The result is undefined unless every byte has the same count."""
    count, *others = {_known(lane) & 7 for lane in counts.lanes(8)}
    if others:
        raise VectorArithmetic
    return [shift(a, count)]


_LANEWISE: dict[str, Callable[..., Word]] = {
    "addu{}m": operator.add,
    "subu{}m": operator.sub,
    "neg{}": operator.neg,
    "sl{}": lambda a, count: a << (count & a.bits - 1),
    "sr{}": lambda a, count: a >> (count & a.bits - 1),
    "sra{}": lambda a, count: a.shift_signed(count & a.bits - 1),
    "rl{}": lambda a, count: a.rotate_right(-count),
    "cmpequ{}": partial(mask_of, Word.equals),
    "cmpne{}": partial(mask_of, lambda a, b: ~a.equals(b)),
    "cmpgts{}": partial(mask_of, lambda a, b: b.less(a)),
    "cmpgtu{}": partial(mask_of, lambda a, b: b.less(a, signed=False)),
    **{f"min{sign}{{}}": partial(Word.minimum, signed=sign == "s") for sign in "su"},
    **{f"max{sign}{{}}": partial(Word.maximum, signed=sign == "s") for sign in "su"},
}


def _sized(size: str, bits: int) -> dict[str, Callable[..., Lanes]]:
    half = 64 // bits
    return {
        **{f"v{name.format(size)}": partial(_each, bits, operation) for name, operation in _LANEWISE.items()},
        f"vmrgh{size}": partial(_merge, bits, False),
        f"vmrgl{size}": partial(_merge, bits, True),
        f"vsplt{size}": lambda a, index: _splat(_lanes(bits, a)[index]),
        f"vpku{size}um": lambda a, b: [lane.resize(bits // 2) for lane in _lanes(bits, a, b)],
        f"vupkhs{size}": lambda a: [lane.resize(2 * bits, True) for lane in _lanes(bits, a)[:half]],
        f"vupkls{size}": lambda a: [lane.resize(2 * bits, True) for lane in _lanes(bits, a)[half:]],
        f"vexts{size}2w": partial(_each, 32, lambda a: a.resize(bits).resize(32, signed=True)),
        f"vexts{size}2d": partial(_each, 64, lambda a: a.resize(bits).resize(64, signed=True)),
        f"vextu{size}lx": partial(_extract, bits, False),
        f"vextu{size}rx": partial(_extract, bits, True),
        f"vextractu{size}": lambda a, first: _scalar(_bytes_at(bits, a, first)),
        f"vinsert{size}": partial(_insert, bits),
        **{
            f"vmul{parity}{sign}{size}": partial(_each, 2 * bits, partial(_multiply, low, sign == "s"))
            for parity, low in (("e", bits), ("o", 0))
            for sign in "su"
        },
        f"vmsumu{size}m": partial(_each, 32, partial(_sum_products, bits)),
    }


#: Each takes a word for each source register and a number for each immediate.
_VALUES: dict[str, Callable[..., Lanes]] = {
    **{name: value for size, bits in _SIZES.items() for name, value in _sized(size, bits).items()},
    **{
        f"{unit}{name}": partial(_each, 64, operation)
        for unit in ("v", "xxl")
        for name, operation in LOGIC.items()
    },
    **dict.fromkeys(("vsel", "xxsel"), partial(_each, 64, lambda a, b, mask: a & ~mask | b & mask)),
    "vextsd2q": lambda a: [a.resize(64).resize(128, signed=True)],
    "vsl": partial(_shift_bits, operator.lshift),
    "vsr": partial(_shift_bits, operator.rshift),
    "vslo": lambda a, count: [a << (count.resize(8) & 0x78)],
    "vsro": lambda a, count: [a >> (count.resize(8) & 0x78)],
    "vadduqm": partial(_each, 128, operator.add),
    "vsubuqm": partial(_each, 128, operator.sub),
    "vmuluwm": partial(_each, 32, operator.mul),
    "vmulld": partial(_each, 64, operator.mul),
    "vmladduhm": partial(_each, 16, lambda a, b, c: a * b + c),
    "vmrgew": partial(_each, 64, lambda a, b: b.field(32, 32).below(a.field(32, 32))),
    "vmrgow": partial(_each, 64, lambda a, b: b.resize(32).below(a.resize(32))),
    "xxmrghw": partial(_merge, 32, False),
    "xxmrglw": partial(_merge, 32, True),
    "vperm": partial(_permute, 0),
    "vpermr": partial(_permute, 31),
    "xxperm": lambda old, a, selectors: _permute(0, a, old, selectors),
    "xxpermr": lambda old, a, selectors: _permute(31, a, old, selectors),
    "xxpermdi": lambda a, b, control: [_lanes(64, a)[control >> 1], _lanes(64, b)[control & 1]],
    "vsldoi": lambda a, b, count: _lanes(8, a, b)[count:][:16],
    "xxsldwi": lambda a, b, count: _lanes(32, a, b)[count:][:4],
    "xxspltw": lambda a, index: _splat(_lanes(32, a)[index]),
    "xxextractuw": lambda a, first: _scalar(_bytes_at(32, a, first)),
    "xxinsertw": partial(_insert, 32),
    "xxsplti32dx": lambda old, index, number: _each(
        64, lambda half: half.insert(32 - 32 * index, half.resize(32).like(number)), old
    ),
    "fmr": lambda a: _scalar(a.field(64, 64)),
    "mtvsrd": _scalar,
    "mtvsrwz": lambda a: _scalar(a.resize(32)),
    "mtvsrwa": lambda a: _scalar(a.resize(32), signed=True),
    "mtvsrws": lambda a: _splat(a.resize(32)),
    "mtvsrdd": lambda a, b: [b.like(a), b],
    "mfvsrd": lambda a: [a.field(64, 64)],
    "mfvsrwz": lambda a: [a.field(64, 32)],
    "mfvsrld": lambda a: [a.field(0, 64)],
}
_KEEPS_PART = ("vinsert", "xxinsert", "xxsplti32dx")


def _assign(name: str) -> Semantics:
    value, reads_target = _VALUES[name], name in ("xxperm", "xxpermr") or name.startswith(_KEEPS_PART)

    def run(cpu: Cpu, target: Register, *sources: Operand) -> None:
        words = words_of(cpu, (target, *sources) if reads_target else sources)
        cpu.put(target.slot, _joined(value(*words)))

    return run


def _summarise(comparison: Semantics, cpu: Cpu, target: Register, *sources: Operand) -> None:
    comparison(cpu, target, *sources)
    result, zero = read(cpu, target), cpu.word(0, 1)
    every, none = (
        reduce(operator.and_, (half.equals(number) for half in result.lanes(64))) for number in (-1, 0)
    )
    set_conditions(cpu, _SUMMARY, every, zero, none, zero)


def _constant(bits: int, cpu: Cpu, target: Register, number: int) -> None:
    cpu.put(target.slot, _joined(_splat(cpu.word(number, bits))))


def _load(bits: int, arrange: Callable[[Word], Lanes], cpu: Cpu, target: Register, *place: Place) -> None:
    cpu.put(target.slot, _joined(arrange(cpu.load(address_of(cpu, *place), bits, atom=min(bits, 64)))))


def _store(arrange: Callable[[Word], Word], cpu: Cpu, source: Register, *place: Place) -> None:
    word = arrange(read(cpu, source))
    cpu.store(address_of(cpu, *place), word, atom=min(word.bits, 64))


def _load_aligned(cpu: Cpu, target: Register, *place: Place) -> None:
    cpu.put(target.slot, cpu.load(address_of(cpu, *place) & -16, 128, atom=64))


def _store_aligned(cpu: Cpu, source: Register, *place: Place) -> None:
    cpu.store(address_of(cpu, *place) & -16, read(cpu, source), atom=64)


def _in_elements(bits: int, cpu: Cpu, word: Word) -> Word:
    """Between a register and memory, where the first element has the lowest address in either order."""
    return word.reverse(bits) if cpu.layout.byte_order == "little" else word


def _load_elements(bits: int, cpu: Cpu, target: Register, *place: Place) -> None:
    cpu.put(target.slot, _in_elements(bits, cpu, cpu.load(address_of(cpu, *place), 128, atom=64)))


def _store_elements(bits: int, cpu: Cpu, source: Register, *place: Place) -> None:
    cpu.store(address_of(cpu, *place), _in_elements(bits, cpu, read(cpu, source)), atom=64)


def _element(bits: int, cpu: Cpu, *place: Place) -> tuple[Word, int]:
    """Its aligned address, and its lowest bit in a register that is loaded from the aligned block."""
    address = address_of(cpu, *place) & -bits // 8
    first = 8 * _known(address & 15)
    return address, first if cpu.layout.byte_order == "little" else 128 - first - bits


def _load_element(bits: int, cpu: Cpu, target: Register, *place: Place) -> None:
    address, low = _element(bits, cpu, *place)
    cpu.put(target.slot, cpu.undefined(128).insert(low, cpu.load(address, bits)))


def _store_element(bits: int, cpu: Cpu, source: Register, *place: Place) -> None:
    address, low = _element(bits, cpu, *place)
    cpu.store(address, read(cpu, source).field(low, bits))


def _selectors(left: bool, cpu: Cpu, target: Register, *place: Place) -> None:
    """Those with which ``vperm`` aligns what is at the address."""
    offset = address_of(cpu, *place).resize(4).resize(8)
    cpu.put(target.slot, _joined([(offset if left else -offset + 16) + index for index in range(16)]))


def _offsets(cpu: Cpu, length: Register) -> range:
    return range(min(16, _known(read(cpu, length).field(56, 8))))


def _load_some(cpu: Cpu, target: Register, base: Operand, length: Register) -> None:
    found = [cpu.load(read(cpu, base) + offset, 8) for offset in _offsets(cpu, length)]
    cpu.put(target.slot, concatenate(found + [cpu.word(0, 8)] * (16 - len(found)), cpu.layout.byte_order))


def _store_some(cpu: Cpu, source: Register, base: Operand, length: Register) -> None:
    for offset in _offsets(cpu, length):
        cpu.store(read(cpu, base) + offset, read(cpu, source).bytes_at(offset, 1, cpu.layout.byte_order))


def _writing_scalar(run: Semantics, cpu: Cpu, target: Register, *sources: Place) -> None:
    """Before POWER10 the register's low half is left undefined."""
    run(cpu, target, *sources)
    if not cpu.has("power10"):
        cpu.put(target.slot, cpu.undefined(64).below(read(cpu, target).field(64, 64)))


#: The loads and stores of scalars, by their widths.
_SCALARS = {
    8: ("lxsibzx", "stxsibx"),
    16: ("lxsihzx", "stxsihx"),
    32: ("lxsiwzx lfiwzx", "stxsiwx stfiwx"),
    64: ("lxsdx lxsd plxsd lfd lfdx plfd", "stxsdx stxsd pstxsd stfd stfdx pstfd"),
}
VECTORS: dict[str, Semantics] = {
    **{name: _assign(name) for name in _VALUES},
    **{f"{name}.": partial(_summarise, _assign(name)) for name in _VALUES if name.startswith("vcmp")},
    **{
        f"{unit}{size}": partial(_constant, bits)
        for unit in ("vspltis", "xxsplti")
        for size, bits in _SIZES.items()
    },
    **{
        name: partial(_load, bits, _scalar) for bits, (loads, _) in _SCALARS.items() for name in loads.split()
    },
    **{
        name: partial(_store, methodcaller("field", 64, bits))
        for bits, (_, stores) in _SCALARS.items()
        for name in stores.split()
    },
    **dict.fromkeys(("lxsiwax", "lfiwax"), partial(_load, 32, partial(_scalar, signed=True))),
    **dict.fromkeys(("lxv", "lxvx", "plxv"), partial(_load, 128, lambda word: [word])),
    **dict.fromkeys(("stxv", "stxvx", "pstxv"), partial(_store, lambda word: word)),
    "lxvd2x": partial(_load_elements, 64),
    "lxvw4x": partial(_load_elements, 32),
    "stxvd2x": partial(_store_elements, 64),
    "stxvw4x": partial(_store_elements, 32),
    **{f"lve{size}x": partial(_load_element, _SIZES[size]) for size in "bhw"},
    **{f"stve{size}x": partial(_store_element, _SIZES[size]) for size in "bhw"},
    "lvsl": partial(_selectors, True),
    "lvsr": partial(_selectors, False),
    "lxvdsx": partial(_load, 64, _splat),
    "lxvwsx": partial(_load, 32, _splat),
    "lvx": _load_aligned,
    "stvx": _store_aligned,
    "lxvl": _load_some,
    "stxvl": _store_some,
}
VECTORS |= {
    name: partial(_writing_scalar, run)
    for name, run in VECTORS.items()
    if re.fullmatch(r"p?l(xs|f).*|fmr|mtvsr(d|wa|wz)", name)
}
