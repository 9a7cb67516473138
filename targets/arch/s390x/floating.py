"""Binary floating point. A short value is the left half of its register, and an extended one has a pair."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from operator import or_

from litmus.floats import Format
from litmus.oracle.softfloat import Nans
from targets.arch.s390x.operands import (
    CONDITION,
    FIRST_LEFT,
    FIRST_RIGHT,
    Address,
    General,
    Vector,
    locate,
    read,
    set_code,
    write,
)
from targets.isa.base import Semantics, Unsupported
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.floating import (
    ARITHMETIC,
    CHANGED_MODE,
    FORMATS,
    IEEE_MODES,
    FloatAbi,
    Fpu,
    as_integers,
    magnitude,
    negated,
    stored,
    with_sign,
)
from targets.isa.word import Word, concatenate

fpu = partial(Fpu, Nans.SIGNALLING_FIRST)
_WIDTHS = {"e": 32, "d": 64, "x": 128}
#: The roundings that an instruction may name. The first is that of the control register.
NEAREST, TOWARDS_ZERO = (0, 4), (5,)
#: The bits of the control register that enable traps or choose the rounding. The others are never known.
_MODE = 0xFF00_00FF
SIGNS: dict[str, Callable[[Word], Word]] = {
    "c": negated,
    "n": lambda a: negated(magnitude(a)),
    "p": magnitude,
}
_Source = Vector | Address


def _get(cpu: Cpu, source: _Source, bits: int) -> Word:
    if not isinstance(source, Vector):
        return cpu.load(locate(cpu, source), bits)
    first = cpu.get(FIRST_LEFT + source.number)
    return _get(cpu, _second(source), 64).below(first) if bits == 128 else first.field(64 - bits, bits)


def _second(first: Vector) -> Vector:
    if first.number & 2:
        raise Unsupported("the instruction traps with these registers")
    return Vector(first.number + 2)


def _put(cpu: Cpu, target: Vector, word: Word) -> None:
    """The rest of the vector register is left unpredictable."""
    if word.bits == 128:
        _put(cpu, _second(target), word.field(0, 64))
        word = word.field(64, 64)
    slot = FIRST_LEFT + target.number
    cpu.put(slot, cpu.get(slot).insert(32, word) if word.bits == 32 else word)
    cpu.forget(FIRST_RIGHT + target.number)


def compare_floats(cpu: Cpu, a: Word, b: Word) -> None:
    less, equal, _, unordered = fpu().compare(a, b)
    set_code(cpu, equal, less, unordered)


def rounds(mode: int, wanted: tuple[int, ...]) -> None:
    if mode not in wanted:
        raise Unsupported("unsupported rounding")


def to_integer(word: Word, signed: bool, bits: int) -> Word:
    """A NaN gives the lowest number."""
    whole = fpu().truncate(word, signed, bits).saturated
    return fpu().is_nan(word).choose(whole.like(signed << bits - 1), whole)


def in_classes(word: Word, mask: int) -> Word:
    """From the mask's left: zero, normal, subnormal, infinite, quiet and signalling, each with both signs."""
    quiet = FORMATS[word.bits].quiet_bit
    size, infinity = magnitude(word), (1 << word.bits - 1) - 2 * quiet
    zero, tiny, finite = size.equals(0), size.less(2 * quiet), size.less(infinity)
    infinite, loud = size.equals(infinity), size.less(infinity + quiet)
    classes = (zero, finite & ~tiny, tiny & ~zero, infinite, ~loud, loud & ~finite & ~infinite)
    signs = (zero.like(0), word.sign, ~word.sign, zero.like(1))
    return reduce(or_, (each & signs[mask >> 10 - 2 * n & 3] for n, each in enumerate(classes)))


def _tested(cpu: Cpu, word: Word) -> Word:
    compare_floats(cpu, word, word.like(0))
    return word


def _load(bits: int, change: Callable[[Cpu, Word], Word], cpu: Cpu, target: Vector, source: _Source) -> None:
    _put(cpu, target, change(cpu, _get(cpu, source, bits)))


def _store(bits: int, cpu: Cpu, source: Vector, place: Address) -> None:
    cpu.store(locate(cpu, place), _get(cpu, source, bits))


def _arithmetic(name: str, bits: int, wider: int, cpu: Cpu, target: Vector, source: _Source) -> None:
    a, b = (_get(cpu, each, bits) for each in (target, source))
    if wider != bits:
        a, b = fpu().convert(a, wider), fpu().convert(b, wider)
    result = fpu().arithmetic(name, a, b)
    _put(cpu, target, _tested(cpu, result) if name in ("add", "sub") else result)


def _fused(subtracts: bool, bits: int, cpu: Cpu, target: Vector, a: Vector, b: _Source) -> None:
    addend = _get(cpu, target, bits)
    factors = _get(cpu, a, bits), _get(cpu, b, bits)
    _put(cpu, target, fpu().fused(cpu, *factors, negated(addend) if subtracts else addend))


def _with_rounding(wanted: tuple[int, ...], run: Semantics, cpu: Cpu, target: object, *rest: object) -> None:
    """The source may have a rounding before it, and after it flags that only keep exceptions back."""
    mode, source = rest[:2] if len(rest) > 1 else (0, *rest)
    assert isinstance(mode, int)
    rounds(mode, wanted)
    run(cpu, target, source)


def _convert(bits: int, to: int, cpu: Cpu, target: Vector, source: _Source) -> None:
    _put(cpu, target, fpu().convert(_get(cpu, source, bits), to))


def _from_integer(signed: bool, bits: int, to: int, cpu: Cpu, target: Vector, source: General) -> None:
    _put(cpu, target, fpu().from_integer(read(cpu, source, bits), signed, to))


def _to_integer(signed: bool, bits: int, to: int, cpu: Cpu, target: General, source: Vector) -> None:
    """No compiler tests its condition code."""
    write(cpu, target, to_integer(_get(cpu, source, bits), signed, to))
    cpu.forget(*CONDITION)


def _status(cpu: Cpu) -> Word:
    return concatenate((cpu.word(0, 8), cpu.undefined(16), cpu.word(0, 8)))


def _set_status(cpu: Cpu, source: General | Address) -> None:
    cpu.doubt(~(read(cpu, source, 32) & _MODE).equals(0), CHANGED_MODE)


def _quietly(change: Callable[[Word], Word], cpu: Cpu, word: Word) -> Word:
    return change(word)


def _signed_by(change: Callable[[Word], Word], cpu: Cpu, word: Word) -> Word:
    return _tested(cpu, change(word))


def _of_format(f: str, bits: int) -> Iterator[tuple[str, Semantics]]:
    """Each group has the mnemonics of one meaning. Those without an ``r`` take an operand from memory."""
    nearest, cutting = partial(_with_rounding, NEAREST), partial(_with_rounding, TOWARDS_ZERO)
    yield f"l{f} l{f}y l{f}r", partial(_load, bits, lambda cpu, a: a)
    yield f"st{f} st{f}y", partial(_store, bits)
    yield f"lz{f}r", lambda cpu, target: _put(cpu, target, cpu.word(0, bits))
    yield f"lt{f}br", partial(_load, bits, lambda cpu, a: _tested(cpu, fpu().convert(a, bits)))
    for sign, change in SIGNS.items():
        yield f"l{sign}{f}br", partial(_load, bits, partial(_signed_by, change))
    for name in ARITHMETIC:
        start = "mee" if (name, f) == ("mul", "e") else name[0] + f
        yield f"{start}b {start}br", partial(_arithmetic, name, bits, bits)
    for name in "as":
        yield f"m{name}{f}b m{name}{f}br", partial(_fused, name == "s", bits)
    yield (
        f"c{f}b c{f}br k{f}b k{f}br",
        lambda cpu, a, b: compare_floats(cpu, _get(cpu, a, bits), _get(cpu, b, bits)),
    )
    yield f"tc{f}b", lambda cpu, a, mask: set_code(cpu, ~in_classes(_get(cpu, a, bits), mask), 1)
    yield f"fi{f}br fi{f}bra", partial(cutting, partial(_load, bits, lambda cpu, a: fpu().whole(a)))
    for other, to in _WIDTHS.items():
        if to != bits:
            yield f"l{other}{f}b l{other}{f}br l{other}{f}bra", partial(nearest, partial(_convert, bits, to))
        if to == 2 * bits:
            yield f"m{other}{f}b m{other}{f}br", partial(_arithmetic, "mul", bits, to)
    for integer, size in (("f", 32), ("g", 64), ("lf", 32), ("lg", 64)):
        signed = len(integer) == 1
        yield (
            f"c{f}{integer}br c{f}{integer}bra",
            partial(nearest, partial(_from_integer, signed, size, bits)),
        )
        yield f"c{integer}{f}br c{integer}{f}bra", partial(cutting, partial(_to_integer, signed, bits, size))


FLOATS: dict[str, Semantics] = {
    **{name: run for each in _WIDTHS.items() for names, run in _of_format(*each) for name in names.split()},
    **{f"l{sign}dfr": partial(_load, 64, partial(_quietly, change)) for sign, change in SIGNS.items()},
    "cpsdr": lambda cpu, target, sign, a: _put(cpu, target, with_sign(_get(cpu, a, 64), _get(cpu, sign, 64))),
    # It lengthens a hexadecimal number, which is to append zeros.
    **dict.fromkeys(("lde", "lder"), partial(_load, 32, lambda cpu, a: a.like(0).below(a))),
    "ldgr": lambda cpu, target, source: _put(cpu, target, read(cpu, source)),
    "lgdr": lambda cpu, target, source: write(cpu, target, _get(cpu, source, 64)),
    **dict.fromkeys(("efpc", "stfpc"), lambda cpu, target: write(cpu, target, _status(cpu))),
    **dict.fromkeys(("sfpc", "lfpc"), _set_status),
}


def _arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    if format is Format.QUAD or not call.cpu.has("fpu"):
        return as_integers(call, format, count)
    return [_get(call.cpu, Vector(2 * index), format.bits) for index in range(count)]


def _in_memory(format: Format, parts: int) -> bool:
    return format is Format.QUAD or parts > 1


def _results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    if _in_memory(format, len(words)):
        return stored(call, words)
    (word,) = words
    if not call.cpu.has("fpu"):
        return call.placed(word, signed=False)
    return {FIRST_LEFT: word if word.bits == 64 else call.cpu.undefined(32).below(word)}


FLOAT_ABI = FloatAbi(IEEE_MODES, _arguments, _results, _in_memory)
