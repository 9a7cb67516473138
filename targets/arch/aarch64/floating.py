"""AArch64's floating point, in the default mode of FPCR: scalars, vectors and the atomics of LSFE."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

from litmus.floats import Format, encode
from litmus.oracle.softfloat import Nans
from targets.arch.aarch64.atomics import ORDERS
from targets.arch.aarch64.decode import LSFE_OPERATIONS
from targets.arch.aarch64.integer import INTEGER, compare_if
from targets.arch.aarch64.memory import locate
from targets.arch.aarch64.operands import FIRST_VECTOR, LESS, Address, C, N, Operand, Vector, Z, read, write
from targets.arch.aarch64.vector import VECTORS, Target, each, lane_bits, lanes_of
from targets.isa.base import Register, Semantics
from targets.isa.calls import Call
from targets.isa.cpu import Cpu, Formulas
from targets.isa.floating import ARITHMETIC, FORMATS, IEEE_MODES, FloatAbi, Fpu, magnitude, negated
from targets.isa.word import Word, concatenate

_fpu = partial(Fpu, Nans.SIGNALLING_FIRST)
Binary = Callable[[Word, Word], Word]


def _operations(nans: Nans) -> dict[str, Binary]:
    def apply(method: Callable[..., Word], how: object, a: Word, b: Word) -> Word:
        return method(Fpu(nans), how, a, b)

    return {
        **{name: partial(apply, Fpu.arithmetic, name) for name in ARITHMETIC},
        **{name: partial(apply, Fpu.extreme, name == "max") for name in ("max", "min")},
        **{f"{name}nm": partial(apply, Fpu.extreme_number, name == "max") for name in ("max", "min")},
    }


_BINARY = _operations(Nans.SIGNALLING_FIRST)
#: LSFE's operations give the default NaN, whatever FPCR says.
_ATOMIC = _operations(Nans.CANONICAL)


def _move(cpu: Cpu, target: Target, source: Target | float) -> None:
    if isinstance(source, float):
        each(lambda lane: lane, cpu, target, encode(source, FORMATS[lane_bits(target)]))
    else:
        VECTORS["mov"](cpu, target, source)


def _fused(negate_product: bool, negate_addend: bool, cpu: Cpu, target: Target, *sources: Target) -> None:
    def fuse(a: Word, b: Word, c: Word) -> Word:
        return _fpu().fused(cpu, negated(a) if negate_product else a, b, negated(c) if negate_addend else c)

    each(fuse, cpu, target, *sources)


def _accumulate(negate: bool, cpu: Cpu, target: Target, a: Target, b: Target) -> None:
    _fused(negate, False, cpu, target, a, b, target)


def _pairs(operation: Binary, cpu: Cpu, target: Target, *sources: Vector) -> None:
    lanes = [lane for source in sources for lane in lanes_of(cpu, source, source)]
    write(cpu, target, concatenate(map(operation, lanes[::2], lanes[1::2])))


def _add_rotated(cpu: Cpu, target: Vector, a: Vector, b: Vector, degrees: int) -> None:
    """Each two lanes are a complex number."""
    first, second = lanes_of(cpu, a, a), lanes_of(cpu, b, b)
    turned = [
        negated(second[n ^ 1]) if n % 2 == (degrees == 270) else second[n ^ 1] for n in range(len(first))
    ]
    write(cpu, target, concatenate(map(_BINARY["add"], first, turned)))


_FLAGS: Formulas = {
    N: lambda a, b: _fpu().compare(a, b).less,
    Z: lambda a, b: _fpu().compare(a, b).equal,
    C: lambda a, b: ~_fpu().compare(a, b).less,
    LESS: lambda a, b: (found := _fpu().compare(a, b)).less | found.unordered,
}


def _second(operand: Operand | float) -> Operand:
    """The only immediate of a comparison is zero."""
    return 0 if isinstance(operand, float) else operand


def _compare(cpu: Cpu, a: Register, b: Register | float) -> None:
    operands = read(cpu, a), read(cpu, _second(b), a.bits)
    for slot, formula in _FLAGS.items():
        cpu.put(slot, formula(*operands))


def _mask(outcomes: tuple[str, ...], cpu: Cpu, target: Target, a: Target, b: Target | float) -> None:
    def test(x: Word, y: Word) -> Word:
        found: dict[str, Word] = _fpu().compare(x, y)._asdict()
        return (found[outcomes[0]] | found[outcomes[-1]]).resize(x.bits, signed=True)

    each(test, cpu, target, a, _second(b))


def _resize(upper: bool, cpu: Cpu, target: Target, source: Target) -> None:
    """Of a vector, the narrow side is one half of its register."""
    lanes, bits = lanes_of(cpu, source, source), lane_bits(target)
    widens = bits > lanes[0].bits
    word = concatenate(
        _fpu().convert(lane, bits) for lane in lanes[len(lanes) // 2 if upper and widens else 0 :]
    )
    write(cpu, target, cpu.get(target.slot, 64).below(word) if upper and not widens else word)


def _scaled(quad: Word, power: int) -> Word:
    """128 bits hold any operand of a fixed-point conversion exactly, at any scale."""
    return _fpu().arithmetic("mul", quad, _fpu().constant(quad, Fraction(2) ** power))


def _from_integer(signed: bool, cpu: Cpu, target: Target, source: Target, point: int = 0) -> None:
    def convert(lane: Word) -> Word:
        if point:
            return _fpu().convert(_scaled(_fpu().from_integer(lane, signed, 128), -point), lane_bits(target))
        return _fpu().from_integer(lane, signed, lane_bits(target))

    each(convert, cpu, target, source)


def _to_integer(signed: bool, cpu: Cpu, target: Target, source: Target, point: int = 0) -> None:
    def convert(lane: Word) -> Word:
        real = _scaled(_fpu().convert(lane, 128), point) if point else lane
        return _fpu().truncate(real, signed, lane_bits(target)).saturated

    each(convert, cpu, target, source)


def _fetch(operation: Binary, order: str, cpu: Cpu, source: Register, result: Register, at: Address) -> None:
    value = read(cpu, source)
    write(
        cpu,
        result,
        cpu.update(locate(cpu, at), value.bits, lambda old: operation(old, value), *ORDERS[order]),
    )


def _update(operation: Binary, order: str, cpu: Cpu, source: Register, at: Address) -> None:
    value = read(cpu, source)
    cpu.update(locate(cpu, at), value.bits, lambda old: operation(old, value), ("NoRet",), ORDERS[order][1])


_MASKS = {
    "eq": ("equal",),
    "gt": ("greater",),
    "lt": ("less",),
    "ge": ("greater", "equal"),
    "le": ("less", "equal"),
}
FLOATS: dict[str, Semantics] = {
    "fmov": _move,
    "fneg": partial(each, negated),
    "fabs": partial(each, magnitude),
    **{f"f{name}": partial(each, operation) for name, operation in _BINARY.items()},
    "frintz": partial(each, lambda a: _fpu().whole(a)),
    "faddp": partial(_pairs, _BINARY["add"]),
    "fnmul": partial(each, lambda a, b: negated(_BINARY["mul"](a, b))),
    "fabd": partial(each, lambda a, b: magnitude(_BINARY["sub"](a, b))),
    "fmadd": partial(_fused, False, False),
    "fmsub": partial(_fused, True, False),
    "fnmadd": partial(_fused, True, True),
    "fnmsub": partial(_fused, False, True),
    "fmla": partial(_accumulate, False),
    "fmls": partial(_accumulate, True),
    "fcadd": _add_rotated,
    **dict.fromkeys(("fcmp", "fcmpe"), _compare),
    **dict.fromkeys(("fccmp", "fccmpe"), partial(compare_if, _FLAGS)),
    "fcsel": INTEGER["csel"],
    **{f"fcm{name}": partial(_mask, outcomes) for name, outcomes in _MASKS.items()},
    **dict.fromkeys(("fcvt", "fcvtl", "fcvtn"), partial(_resize, False)),
    **dict.fromkeys(("fcvtl2", "fcvtn2"), partial(_resize, True)),
    **{f"{sign}cvtf": partial(_from_integer, sign == "s") for sign in "su"},
    **{f"fcvtz{sign}": partial(_to_integer, sign == "s") for sign in "su"},
}
LSFE: dict[str, Semantics] = {
    **{
        f"ldf{name}{order}": partial(_fetch, _ATOMIC[name], order)
        for name in LSFE_OPERATIONS.values()
        for order in ORDERS
    },
    **{
        f"stf{name}{order}": partial(_update, _ATOMIC[name], order)
        for name in LSFE_OPERATIONS.values()
        for order in ("", "l")
    },
}


def _arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    cpu = call.cpu
    return [cpu.get(FIRST_VECTOR + index, format.bits) for index in range(count)]


def _results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    cpu = call.cpu
    return {
        slot: word if word.bits == 128 else word.below(cpu.undefined(128 - word.bits))
        for slot, word in enumerate(words, FIRST_VECTOR)
    }


FLOAT_ABI = FloatAbi(IEEE_MODES, _arguments, _results)
