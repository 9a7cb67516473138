"""What LSX's instructions make of 128 bits. LASX's do the same to each half."""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from targets.arch.loongarch.floating import OPERATIONS
from targets.arch.loongarch.integer import DIVISIONS, SHIFTS, divided, shifted
from targets.isa.base import Unsupported, VectorArithmetic
from targets.isa.cpu import Cpu
from targets.isa.floating import undefined_if
from targets.isa.word import Word, concatenate

Lanes = Sequence[Word]
BITS = {"b": 8, "h": 16, "w": 32, "s": 32, "d": 64, "l": 64, "v": 64, "q": 128}


class Lanewise(NamedTuple):
    """``run`` takes a ``Cpu`` and each source, a vector as lanes of ``bits``. It gives lanes of any width."""

    run: Callable[..., Lanes]
    bits: int
    #: Whether the target is also the first source.
    reads_target: bool = False


def _bit(word: Word, index: Word) -> Word:
    return shifted("sll", word.like(1), index)


#: Each takes whether it is signed, and one lane of each source. A single bit stands for a mask.
_EACH: dict[str, Callable[..., Word]] = {
    "add": lambda signed, a, b: a + b,
    "sub": lambda signed, a, b: a - b,
    "mul": lambda signed, a, b: a * b,
    "muh": lambda signed, a, b: a.multiply_high(b, signed),
    "madd": lambda signed, old, a, b: old + a * b,
    "msub": lambda signed, old, a, b: old - a * b,
    "max": lambda signed, a, b: a.maximum(b, signed),
    "min": lambda signed, a, b: a.minimum(b, signed),
    "absd": lambda signed, a, b: a.maximum(b, signed) - a.minimum(b, signed),
    "seq": lambda signed, a, b: a.equals(b),
    "slt": lambda signed, a, b: a.less(b, signed),
    "sle": lambda signed, a, b: ~b.less(a, signed),
    "and": lambda signed, a, b: a & b,
    "or": lambda signed, a, b: a | b,
    "xor": lambda signed, a, b: a ^ b,
    "nor": lambda signed, a, b: ~(a | b),
    "andn": lambda signed, a, b: ~a & b,
    "orn": lambda signed, a, b: a | ~b,
    "bitclr": lambda signed, a, b: a & ~_bit(a, b),
    "bitset": lambda signed, a, b: a | _bit(a, b),
    "bitrev": lambda signed, a, b: a ^ _bit(a, b),
    "bitsel": lambda signed, a, b, mask: a & ~mask | b & mask,
    "bitseli": lambda signed, mask, a, b: a & ~mask | b & mask,
    "neg": lambda signed, a: -a,
    "pcnt": lambda signed, a: a.count_ones(),
    "clz": lambda signed, a: a.leading_zeros(),
}


def _each(operation: Callable[..., Word], cpu: Cpu, first: Lanes, *rest: Lanes | int) -> Lanes:
    others = ([first[0].like(each)] * len(first) if isinstance(each, int) else each for each in rest)
    return [operation(cpu, *lanes).resize(first[0].bits, True) for lanes in zip(first, *others, strict=True)]


def _woven(low: Lanes, high: Lanes) -> Lanes:
    return [lane for pair in zip(low, high, strict=True) for lane in pair]


def chosen(lanes: Lanes, index: Word) -> Word:
    """By the index's low bits."""
    index &= len(lanes) - 1
    if index.known is not None:
        return lanes[index.known]
    found = lanes[0]
    for at, lane in enumerate(lanes[1:], 1):
        found = index.equals(at).choose(lane, found)
    return found


def _shuffle(cpu: Cpu, indices: Lanes, j: Lanes, k: Lanes) -> Lanes:
    """Processors differ on an index of 64 or more."""
    return [undefined_if(cpu, ~(each & 0xC0).equals(0), chosen([*k, *j], each)) for each in indices]


def by_pairs_of_bits(lanes: Lanes, code: int, count: int = 4) -> list[Word]:
    return [lanes[code >> 2 * index & 3] for index in range(count)]


def replaced(lanes: Lanes, index: int, lane: Word) -> Lanes:
    return [*lanes[:index], lane, *lanes[index + 1 :]]


def _shift_bytes(cpu: Cpu, lanes: Lanes, count: int) -> Lanes:
    """Toward the lowest, or by a negative count away from it."""
    return [lanes[at + count] if 0 <= at + count < 16 else cpu.word(0, 8) for at in range(16)]


def _gather(test: Callable[[Word], Word], cpu: Cpu, lanes: Lanes) -> Lanes:
    return [concatenate(map(test, lanes)).resize(64), cpu.word(0)]


def _narrow(name: str, cpu: Cpu, old: Lanes, j: Lanes, count: int) -> Lanes:
    return [SHIFTS[name](lane, lane.like(count)).resize(lane.bits // 2) for lane in (*j, *old)]


#: By their names, or by their whole mnemonics for those that differ from the other widths.
_MOVES: dict[str, Callable[..., Lanes]] = {
    "ilvl": lambda cpu, j, k: _woven(k, j)[: len(j)],
    "ilvh": lambda cpu, j, k: _woven(k, j)[len(j) :],
    "packev": lambda cpu, j, k: _woven(k[::2], j[::2]),
    "packod": lambda cpu, j, k: _woven(k[1::2], j[1::2]),
    "pickev": lambda cpu, j, k: [*k, *j][::2],
    "pickod": lambda cpu, j, k: [*k, *j][1::2],
    "replve": lambda cpu, j, index: [chosen(j, index)] * len(j),
    **dict.fromkeys(("replvei", "repl128vei"), lambda cpu, j, index: [j[index]] * len(j)),
    "shuf.b": lambda cpu, j, k, indices: _shuffle(cpu, indices, j, k),
    "shuf4i": lambda cpu, j, code: [
        lane for first in range(0, len(j), 4) for lane in by_pairs_of_bits(j[first:], code)
    ],
    "mskltz": partial(_gather, lambda lane: lane.sign),
    "mskgez": partial(_gather, lambda lane: ~lane.sign),
    "msknz": partial(_gather, lambda lane: ~lane.equals(0)),
}
#: Those that also read their target.
_MERGES: dict[str, Callable[..., Lanes]] = {
    "shuf": _shuffle,
    "shuf4i.d": lambda cpu, old, j, code: by_pairs_of_bits([*old, *j], code, 2),
    "permi.w": lambda cpu, old, j, code: by_pairs_of_bits(j, code, 2) + by_pairs_of_bits(old, code >> 4, 2),
    "extrins": lambda cpu, old, j, code: replaced(old, (code >> 4) % len(j), j[code % len(j)]),
    "srlni": partial(_narrow, "srl"),
    "srani": partial(_narrow, "sra"),
}


def _widened(lanes: Lanes, kind: str) -> Lanes:
    return [lane.resize(2 * lane.bits, not kind.endswith("u")) for lane in lanes]


def _widening(name: str, kinds: Sequence[str]) -> Lanewise | None:
    """``kinds`` are those of the sources, if they differ."""
    first, last, bits = kinds[0], kinds[-1], BITS[kinds[0][0]]
    if name in ("exth", "extl", "sllwil"):
        half = slice(64 // bits, None) if name == "exth" else slice(64 // bits)
        return Lanewise(lambda cpu, j, count=0: [lane << count for lane in _widened(j[half], first)], bits)
    if not (found := re.fullmatch(r"(h?)(m?)(add|sub|mul)w(ev|od|)", name)):
        return None
    horizontal, sums, combined, parity = found.groups()
    combine, start = getattr(operator, "mul" if sums else combined), int(parity == "od")

    def run(cpu: Cpu, j: Lanes, k: Lanes) -> Lanes:
        return list(
            map(combine, _widened(j[1 if horizontal else start :: 2], first), _widened(k[start::2], last))
        )

    def accumulate(cpu: Cpu, old: Lanes, j: Lanes, k: Lanes) -> Lanes:
        return list(map(operator.add, concatenate(old).lanes(2 * bits), run(cpu, j, k)))

    return Lanewise(accumulate if sums else run, bits, bool(sums))


def _floating(mnemonic: str) -> Lanewise:
    """A conversion that widens takes half of its source, and one that narrows takes two sources."""
    name, *kinds = mnemonic.split(".")
    if (whole := OPERATIONS.get(mnemonic)) and (
        name == "fcmp" or len({BITS[kind[0]] for kind in kinds}) == 1
    ):
        return Lanewise(partial(_each, whole.run), whole.bits)
    if not (found := whole or OPERATIONS.get(re.sub(r"[lh]\.", ".", mnemonic, count=1))):
        raise VectorArithmetic
    part = slice(None) if whole else slice(2, None) if name.endswith("h") else slice(2)
    return Lanewise(lambda cpu, j, k=(): [found.run(cpu, lane) for lane in [*k, *j][part]], found.bits)


def lanewise(mnemonic: str) -> Lanewise:
    """The mnemonic is without its ``v`` or ``xv``. Raises ``Unsupported``."""
    name, *kinds = mnemonic.split(".")
    if name.startswith("f"):
        return _floating(mnemonic)
    if name in ("bsll", "bsrl"):
        return Lanewise(
            lambda cpu, j, count: _shift_bytes(cpu, j, count % 16 * (1 if name == "bsrl" else -1)), 8
        )
    bits, signed = BITS[kinds[-1][0]], not kinds[-1].endswith("u")
    for key in (mnemonic, name):
        if run := _MOVES.get(key) or _MERGES.get(key):
            return Lanewise(run, bits, key in _MERGES)
    if len(kinds) > 1 and (found := _widening(name, kinds[1:])):
        return found
    name = name if name in _EACH else name.removesuffix("i")
    if name in DIVISIONS:
        return Lanewise(partial(_each, partial(divided, name, signed)), bits)
    if name in SHIFTS:
        return Lanewise(partial(_each, lambda cpu, a, count: shifted(name, a, count)), bits)
    if name not in _EACH:
        raise VectorArithmetic
    run = partial(_each, lambda cpu, *lanes: _EACH[name](signed, *lanes))
    return Lanewise(run, bits, name in ("madd", "msub", "bitseli"))


def constant(code: int) -> int:
    """The 64 bits that ``vldi`` repeats."""
    mode, byte = code >> 8 & 15, code & 0xFF
    sign, flip, rest = byte >> 7, byte >> 6 & 1, byte & 0x3F
    single = sign << 31 | (0x1F if flip else 0x20) << 25 | rest << 19
    patterns = (
        *((32, byte << shift) for shift in (0, 8, 16, 24)),
        *((16, byte << shift) for shift in (0, 8)),
        (32, byte << 8 | 0xFF),
        (32, byte << 16 | 0xFFFF),
        (8, byte),
        (64, sum(0xFF << 8 * bit for bit in range(8) if byte >> bit & 1)),
        (32, single),
        (64, single),
        (64, sign << 63 | (0xFF if flip else 0x100) << 54 | rest << 48),
    )
    if code >> 12 & 1 and mode >= len(patterns):
        raise Unsupported
    bits, value = patterns[mode] if code >> 12 & 1 else (8 << (mode >> 2), (code & 0x1FF) - (code & 0x200))
    return sum(value % 2**bits << low for low in range(0, 64, bits))
