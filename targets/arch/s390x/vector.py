"""The vector instructions with which compilers move, build and combine integers and floating values.

Elements are counted from the left. An operand says how wide they are: 0 for bytes, up to 4 for all 128 bits.
The manual promises no atomicity for a vector's access, and compilers use none for an atomic object.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from targets.arch.s390x.floating import (
    NEAREST,
    SIGNS,
    TOWARDS_ZERO,
    compare_floats,
    fpu,
    in_classes,
    rounds,
    to_integer,
)
from targets.arch.s390x.integer import LOGIC, selection
from targets.arch.s390x.memory import load_bytes, store_bytes
from targets.arch.s390x.operands import (
    FIRST_LEFT,
    FIRST_RIGHT,
    Address,
    General,
    Vector,
    compare,
    locate,
    read,
    set_code,
    with_each,
    write,
)
from targets.isa.base import Semantics, VectorArithmetic
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, negated
from targets.isa.word import Word, concatenate, mask_of

Elements = Sequence[Word]
_SIZES = {"b": 8, "h": 16, "f": 32, "g": 64}
#: A flag of floating-point instructions, which then work on the first element alone.
_SINGLE = 8
#: In place of a size: a word, which goes to the first element.
_LEFTMOST_WORD = 6
#: The rounding that prepares for a shorter format.
_TO_ODD = 3


def _get(cpu: Cpu, source: Vector) -> Word:
    return cpu.get(FIRST_RIGHT + source.number).below(cpu.get(FIRST_LEFT + source.number))


def _put(cpu: Cpu, target: Vector, elements: Elements) -> None:
    """What they do not fill is left unpredictable."""
    word = concatenate(elements, "big")
    if word.bits < 128:
        word = cpu.undefined(128 - word.bits).below(word)
    cpu.put(FIRST_LEFT + target.number, word.field(64, 64))
    cpu.put(FIRST_RIGHT + target.number, word.field(0, 64))


def _elements(size: int, *words: Word) -> list[Word]:
    return [element for word in words for element in reversed(word.lanes(8 << range(5)[size]))]


def _known(word: Word) -> int:
    if word.known is None:
        raise VectorArithmetic
    return word.known


def _splat(word: Word) -> Elements:
    return [word] * (128 // word.bits)


def _each(operation: Callable[..., Word], *operands: Word | int) -> Elements:
    """The last operand is the size."""
    *words, size = operands
    assert isinstance(size, int)
    columns = (_elements(size, word) for word in words if isinstance(word, Word))
    return [operation(*row) for row in zip(*columns, strict=True)]


def _in_halves(operation: Callable[..., Word], *words: Word) -> Elements:
    return _each(operation, *words, 3)


def _half(left: bool, elements: Elements) -> Elements:
    return elements[: len(elements) // 2] if left else elements[len(elements) // 2 :]


def _merge(left: bool, a: Word, b: Word, size: int) -> Elements:
    return _half(
        left, [each for pair in zip(_elements(size, a), _elements(size, b), strict=True) for each in pair]
    )


def _unpack(left: bool, signed: bool, a: Word, size: int) -> Elements:
    return [each.resize(2 * each.bits, signed) for each in _half(left, _elements(size, a))]


def _product(signed: bool, a: Word, b: Word) -> Word:
    return a.resize(2 * a.bits, signed) * b.resize(2 * a.bits, signed)


def _widening_products(first: int, signed: bool, a: Word, b: Word, size: int) -> Elements:
    return _each(partial(_product, signed), a, b, size)[first::2]


def _sums(result: int, a: Word, b: Word, size: int) -> Elements:
    def total(parts: Word, last: Word) -> Word:
        return sum(parts.lanes(8 << size), last.resize(8 << size).resize(parts.bits))

    return _each(total, a, b, result)


def _carry(a: Word, b: Word, carry: Word | int = 0) -> Word:
    partial_sum = a + b
    carries = partial_sum.less(a, signed=False) | (partial_sum + carry).less(partial_sum, signed=False)
    return carries.resize(a.bits)


def _shift_by_bits(shift: Callable[[Word, Word], Word], a: Word, counts: Word) -> Elements:
    """Before z15 the result is unpredictable unless every byte has the same count."""
    first, *others = (each.resize(3) for each in counts.lanes(8))
    if any(each.unsigned != first.unsigned for each in others):
        raise VectorArithmetic
    return [shift(a, first)]


def _shift_by_bytes(shift: Callable[[Word, Word], Word], a: Word, counts: Word) -> Elements:
    return [shift(a, _elements(0, counts)[7] & 0x78)]


def _rotate_and_insert(old: Word, a: Word, mask: Word, count: int, size: int) -> Elements:
    return _each(lambda old, a, mask: old & ~mask | a.rotate_right(-count) & mask, old, a, mask, size)


_SHIFTS: dict[str, Callable[[Word, Word], Word]] = {
    "sl": operator.lshift,
    "srl": operator.rshift,
    "sra": Word.shift_signed,
}
_ELEMENT_SHIFTS: dict[str, Callable[[Word, Word], Word]] = {
    **{f"ve{name}": lambda a, count, by=shift: by(a, count & a.bits - 1) for name, shift in _SHIFTS.items()},
    "verll": lambda a, count: a.rotate_right(-count),
}
_ELEMENTWISE: dict[str, Callable[..., Word]] = {
    **{f"{name}v": shift for name, shift in _ELEMENT_SHIFTS.items()},
    "va": operator.add,
    "vs": operator.sub,
    "vml": operator.mul,
    "vmal": lambda a, b, c: a * b + c,
    "vmh": partial(Word.multiply_high, signed=True),
    "vmlh": partial(Word.multiply_high, signed=False),
    "vlc": operator.neg,
    "vlp": lambda a: a.sign.choose(-a, a),
    "vacc": _carry,
    "vscbi": lambda a, b: (~a.less(b, signed=False)).resize(a.bits),
    "vac": lambda a, b, c: a + b + (c & 1),
    "vaccc": lambda a, b, c: _carry(a, b, c & 1),
    "vsbi": lambda a, b, c: a + ~b + (c & 1),
    "vsbcbi": lambda a, b, c: _carry(a, ~b, c & 1),
    "vclz": Word.leading_zeros,
    "vctz": Word.trailing_zeros,
    "vpopct": Word.count_ones,
    **{f"vmn{logical}": partial(Word.minimum, signed=not logical) for logical in ("", "l")},
    **{f"vmx{logical}": partial(Word.maximum, signed=not logical) for logical in ("", "l")},
}
#: Each takes a word for each source register and a number for each immediate.
_VALUES: dict[str, Callable[..., Elements]] = {
    **{name: partial(_each, operation) for name, operation in _ELEMENTWISE.items()},
    **{f"v{name}": partial(_in_halves, operation) for name, operation in LOGIC.items()},
    **{f"v{name}": partial(_shift_by_bits, shift) for name, shift in _SHIFTS.items()},
    **{f"v{name}b": partial(_shift_by_bytes, shift) for name, shift in _SHIFTS.items()},
    "vlr": lambda a: [a],
    "vlvgp": lambda a, b: [a, b],
    "vsel": partial(_in_halves, lambda a, b, mask: a & mask | b & ~mask),
    "vrep": lambda a, index, size: _splat(_elements(size, a)[index]),
    "vmrh": partial(_merge, True),
    "vmrl": partial(_merge, False),
    "vpk": lambda a, b, size: [each.resize(each.bits // 2) for each in _elements(size, a, b)],
    "vuph": partial(_unpack, True, True),
    "vupl": partial(_unpack, False, True),
    "vuplh": partial(_unpack, True, False),
    "vupll": partial(_unpack, False, False),
    "vseg": lambda a, size: _in_halves(lambda half: half.resize(8 << size).resize(64, signed=True), a),
    "vperm": lambda a, b, by: [_elements(0, a, b)[_known(each) & 31] for each in _elements(0, by)],
    "vpdi": lambda a, b, mask: [_elements(3, a)[mask >> 2 & 1], _elements(3, b)[mask & 1]],
    "vsldb": lambda a, b, count: _elements(0, a, b)[count & 15 :][:16],
    "vsld": lambda a, b, count: [a << count | b >> 127 - count >> 1],
    "vsrd": lambda a, b, count: [b >> count | a << 127 - count << 1],
    **{f"vsum{name}": partial(_sums, size) for size, name in enumerate(("", "g", "q"), 2)},
    **{
        f"vm{logical}{parity}": partial(_widening_products, first, not logical)
        for logical in ("", "l")
        for first, parity in enumerate("eo")
    },
    "verim": _rotate_and_insert,
}


def _assign(name: str, cpu: Cpu, target: Vector, *sources: Vector | General | int) -> None:
    words = (
        _get(cpu, each)
        if isinstance(each, Vector)
        else read(cpu, each)
        if isinstance(each, General)
        else each
        for each in ((target, *sources) if name == "verim" else sources)
    )
    _put(cpu, target, _VALUES[name](*words))


def _shift_elements(name: str, cpu: Cpu, target: Vector, source: Vector, place: Address, size: int) -> None:
    count = locate(cpu, place).resize(8)
    _put(cpu, target, _each(lambda a: _ELEMENT_SHIFTS[name](a, count), _get(cpu, source), size))


def _summarise(cpu: Cpu, masks: Elements) -> None:
    truths = [mask.bit(0) for mask in masks]
    set_code(cpu, reduce(operator.and_, truths), 1, ~reduce(operator.or_, truths))


def _compare_elements(
    test: Callable[[Word, Word], Word],
    cpu: Cpu,
    target: Vector,
    a: Vector,
    b: Vector,
    size: int,
    sets_code: int,
) -> None:
    masks = _each(partial(mask_of, test), _get(cpu, a), _get(cpu, b), size)
    _put(cpu, target, masks)
    if sets_code & 1:
        _summarise(cpu, masks)


def _compare_element(signed: bool, cpu: Cpu, a: Vector, b: Vector, size: int) -> None:
    """The last of the left half."""
    left, right = (_elements(size, _get(cpu, each))[7 >> size] for each in (a, b))
    compare(cpu, left, right, signed)


def _test_under_mask(cpu: Cpu, a: Vector, b: Vector) -> None:
    word, mask = _get(cpu, a), _get(cpu, b)
    zero = (word & mask).equals(0)
    set_code(cpu, zero, 1, (word & mask).equals(mask) & ~zero)


def _set_element(cpu: Cpu, target: Vector, index: int, word: Word) -> None:
    half, place = divmod(word.bits * range(128 // word.bits)[index], 64)
    slot = (FIRST_LEFT, FIRST_RIGHT)[half] + target.number
    cpu.put(slot, word if word.bits == 64 else cpu.get(slot).insert(64 - place - word.bits, word))


def _element(cpu: Cpu, source: Vector, index: int, bits: int) -> Word:
    half, place = divmod(bits * range(128 // bits)[index], 64)
    return cpu.get((FIRST_LEFT, FIRST_RIGHT)[half] + source.number).field(64 - place - bits, bits)


def _from_general(cpu: Cpu, target: Vector, source: General, index: Address | int, size: int) -> None:
    word = read(cpu, source, 8 << size)
    with_each(cpu, locate(cpu, index).resize(12), lambda at: _set_element(cpu, target, at, word))


def _to_general(cpu: Cpu, target: General, source: Vector, index: Address | int, size: int) -> None:
    word = cpu.for_each(locate(cpu, index).resize(12), lambda at: _element(cpu, source, at, 8 << size))
    write(cpu, target, word.resize(64))


def _load_and_zero(cpu: Cpu, target: Vector, place: Address, size: int) -> None:
    word = cpu.load(locate(cpu, place), 32 if size == _LEFTMOST_WORD else 8 << size)
    _put(cpu, target, [word.like(0).below(word) if size == _LEFTMOST_WORD else word.resize(64), cpu.word(0)])


def _multiple(stores: bool, cpu: Cpu, first: Vector, last: Vector, place: Address) -> None:
    for index in range(last.number - first.number + 1):
        register, at = Vector(first.number + index), locate(cpu, place) + 16 * index
        if stores:
            store_bytes(cpu, at, _get(cpu, register))
        else:
            _put(cpu, register, [load_bytes(cpu, at, 16)])


def _load_some(cpu: Cpu, target: Vector, last: General, place: Address) -> None:
    def load(index: int) -> None:
        size = min(index + 1, 16)
        _put(cpu, target, [load_bytes(cpu, locate(cpu, place), size), *[cpu.word(0, 8)] * (16 - size)])

    with_each(cpu, read(cpu, last, 32), load)


def _store_some(cpu: Cpu, source: Vector, last: General, place: Address) -> None:
    def store(index: int) -> None:
        store_bytes(cpu, locate(cpu, place), _get(cpu, source).bytes_at(0, min(index + 1, 16), "big"))

    with_each(cpu, read(cpu, last, 32), store)


def _of_size(letter: str, bits: int) -> dict[str, Semantics]:
    def load(cpu: Cpu, target: Vector, source: Address | int, index: int) -> None:
        _set_element(cpu, target, index, read(cpu, source, bits))

    def store(cpu: Cpu, source: Vector, place: Address, index: int) -> None:
        write(cpu, place, _element(cpu, source, index, bits))

    return {f"vle{letter}": load, f"vlei{letter}": load, f"vste{letter}": store}


def _reals(cpu: Cpu, source: Vector, size: int, flags: int) -> Elements:
    if flags & _SINGLE and size < 4:
        return [_element(cpu, source, 0, 8 << size)]
    return _elements(size, _get(cpu, source))


def _on_reals(
    operation: Callable[..., Word], cpu: Cpu, target: Vector, *sources: Vector, size: int, flags: int
) -> Elements:
    results = [
        operation(*row) for row in zip(*(_reals(cpu, each, size, flags) for each in sources), strict=True)
    ]
    _put(cpu, target, results)
    return results


def _arithmetic(name: str, cpu: Cpu, target: Vector, a: Vector, b: Vector, size: int, flags: int) -> None:
    _on_reals(partial(fpu().arithmetic, name), cpu, target, a, b, size=size, flags=flags)


def _fused(
    negates: bool,
    subtracts: bool,
    cpu: Cpu,
    target: Vector,
    a: Vector,
    b: Vector,
    c: Vector,
    flags: int,
    size: int,
) -> None:
    def fuse(a: Word, b: Word, c: Word) -> Word:
        total = fpu().fused(cpu, a, b, negated(c) if subtracts else c)
        return negated(total) if negates else total

    _on_reals(fuse, cpu, target, a, b, c, size=size, flags=flags)


def _compare_reals(
    greater: bool,
    equal: bool,
    cpu: Cpu,
    target: Vector,
    a: Vector,
    b: Vector,
    size: int,
    flags: int,
    sets_code: int,
) -> None:
    def test(a: Word, b: Word) -> Word:
        found = fpu().compare(a, b)
        return found.greater & greater | found.equal & equal

    masks = _on_reals(partial(mask_of, test), cpu, target, a, b, size=size, flags=flags)
    if sets_code & 1:
        _summarise(cpu, masks)


def _test_classes(cpu: Cpu, target: Vector, source: Vector, mask: int, size: int, flags: int) -> None:
    def test(a: Word) -> Word:
        return in_classes(a, mask).resize(a.bits, signed=True)

    _summarise(cpu, _on_reals(test, cpu, target, source, size=size, flags=flags))


def _rounding(
    wanted: tuple[int, ...],
    operation: Callable[[Word], Word],
    cpu: Cpu,
    target: Vector,
    source: Vector,
    size: int,
    flags: int,
    mode: int,
) -> None:
    rounds(mode, wanted)
    _on_reals(operation, cpu, target, source, size=size, flags=flags)


def _shorten(cpu: Cpu, target: Vector, source: Vector, size: int, flags: int, mode: int) -> None:
    """The results go to the even elements."""

    def shortened(a: Word) -> Word:
        convert = fpu().to_odd if mode == _TO_ODD else fpu().convert
        return cpu.undefined(a.bits // 2).below(convert(a, a.bits // 2))

    _rounding((*NEAREST, _TO_ODD), shortened, cpu, target, source, size, flags, mode)


def _extreme(
    largest: bool, cpu: Cpu, target: Vector, a: Vector, b: Vector, size: int, flags: int, rule: int
) -> None:
    """The rules are those of IEEE 754, of Java, of a conditional in C, of C++'s library, and of ``fmax``."""

    def choose(a: Word, b: Word) -> Word:
        unit = fpu()
        if rule < 2:
            return (unit.extreme if rule else unit.extreme_number)(largest, a, b)
        if rule == 4:
            return unit.is_nan(b).choose(a, unit.is_nan(a).choose(b, unit.extreme(largest, a, b)))
        preferred, other = {2: (a, b), 3: (b, a)}[rule]
        found = unit.compare(preferred, other)
        return (found.greater if largest else found.less).choose(preferred, other)

    _on_reals(choose, cpu, target, a, b, size=size, flags=flags)


def _lengthen(cpu: Cpu, target: Vector, source: Vector, size: int, flags: int) -> None:
    _put(cpu, target, [fpu().convert(a, 2 * a.bits) for a in _reals(cpu, source, size, flags)[::2]])


def _set_signs(cpu: Cpu, target: Vector, source: Vector, size: int, flags: int, how: int) -> None:
    _on_reals(SIGNS["cnp"[how]], cpu, target, source, size=size, flags=flags)


def _compare_scalars(cpu: Cpu, a: Vector, b: Vector, size: int, flags: int) -> None:
    compare_floats(cpu, *(_reals(cpu, each, size, _SINGLE)[0] for each in (a, b)))


VECTORS: dict[str, Semantics] = {
    **{name: partial(_assign, name) for name in _VALUES},
    **{name: partial(_shift_elements, name) for name in _ELEMENT_SHIFTS},
    **{name: run for each in _SIZES.items() for name, run in _of_size(*each).items()},
    # The last operand of these four only hints at the alignment.
    "vl": lambda cpu, target, place, hint: _multiple(False, cpu, target, target, place),
    "vst": lambda cpu, source, place, hint: _multiple(True, cpu, source, source, place),
    "vlm": lambda cpu, first, last, place, hint: _multiple(False, cpu, first, last, place),
    "vstm": lambda cpu, first, last, place, hint: _multiple(True, cpu, first, last, place),
    "vll": _load_some,
    "vstl": _store_some,
    "vllez": _load_and_zero,
    **dict.fromkeys(
        ("vlrep", "vrepi"),
        lambda cpu, target, source, size: _put(cpu, target, _splat(read(cpu, source, 8 << size))),
    ),
    "vgbm": lambda cpu, target, mask: _put(
        cpu, target, [cpu.word(-(mask >> 15 - n & 1), 8) for n in range(16)]
    ),
    "vgm": lambda cpu, target, first, last, size: _put(
        cpu, target, _splat(cpu.word(selection(8 << size, first, last), 8 << size))
    ),
    "vlvg": _from_general,
    "vlgv": _to_general,
    "vceq": partial(_compare_elements, Word.equals),
    "vch": partial(_compare_elements, lambda a, b: b.less(a)),
    "vchl": partial(_compare_elements, lambda a, b: b.less(a, signed=False)),
    "vec": partial(_compare_element, True),
    "vecl": partial(_compare_element, False),
    "vtm": _test_under_mask,
    **{f"vf{name[0]}": partial(_arithmetic, name) for name in ARITHMETIC},
    **{f"vf{n}m{name}": partial(_fused, bool(n), name == "s") for n in ("", "n") for name in "as"},
    "vfce": partial(_compare_reals, False, True),
    "vfch": partial(_compare_reals, True, False),
    "vfche": partial(_compare_reals, True, True),
    **dict.fromkeys(("wfc", "wfk"), _compare_scalars),
    "vfmax": partial(_extreme, True),
    "vfmin": partial(_extreme, False),
    "vftci": _test_classes,
    "vfpso": _set_signs,
    "vfll": _lengthen,
    "vflr": _shorten,
    "vfi": partial(_rounding, TOWARDS_ZERO, lambda a: fpu().whole(a)),
    "vcfps": partial(_rounding, NEAREST, lambda a: fpu().from_integer(a, True, a.bits)),
    "vcfpl": partial(_rounding, NEAREST, lambda a: fpu().from_integer(a, False, a.bits)),
    "vcsfp": partial(_rounding, TOWARDS_ZERO, lambda a: to_integer(a, True, a.bits)),
    "vclfp": partial(_rounding, TOWARDS_ZERO, lambda a: to_integer(a, False, a.bits)),
}
