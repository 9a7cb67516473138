"""POWER's floating point: the classic unit, and VSX. A scalar single is held in the format of a double."""

from collections.abc import Callable, Sequence
from functools import partial

from litmus.floats import Format
from litmus.oracle.softfloat import Nans
from targets.arch.power.memory import forms
from targets.arch.power.operands import (
    FIRST_VECTOR,
    ROUNDING,
    Field,
    address_of,
    read,
    set_conditions,
)
from targets.arch.power.vector import VECTORS, Place
from targets.isa.base import Register, Semantics, Unsupported
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.floating import (
    ARITHMETIC,
    CHANGED_MODE,
    IEEE_MODES,
    FloatAbi,
    Fpu,
    magnitude,
    negated,
    undefined_if,
    with_sign,
)
from targets.isa.word import Word, concatenate

_fpu = partial(Fpu, Nans.FIRST)
_NEAREST, _TOWARDS_ZERO = 0, 1
#: The lowest bits of FPSCR enable traps and choose the rounding. The others are flags, and never known.
_MODE_BITS = 8
#: Takes the processor, and a value of each source.
Operation = Callable[..., Word]


def _scalar_of(cpu: Cpu, source: Register) -> Word:
    return read(cpu, source).field(64, 64)


def _in_register(cpu: Cpu, word: Word) -> Word:
    """Before POWER10 a scalar leaves the register's low half undefined."""
    if word.bits == 128:
        return word
    return (cpu.word(0, 64) if cpu.has("power10") else cpu.undefined(64)).below(word)


def _require_nearest(cpu: Cpu) -> None:
    cpu.doubt(~cpu.get(ROUNDING, 2).equals(_NEAREST), CHANGED_MODE)


def _scalar(operation: Operation, cpu: Cpu, target: Register, *sources: Register) -> None:
    cpu.put(target.slot, _in_register(cpu, operation(cpu, *(_scalar_of(cpu, one) for one in sources))))


def _packed(bits: int, operation: Operation, cpu: Cpu, target: Register, *sources: Register) -> None:
    rows = zip(*(read(cpu, source).lanes(bits) for source in sources), strict=True)
    cpu.put(target.slot, concatenate(operation(cpu, *words) for words in rows))


def _reordered(order: Sequence[int], run: Semantics, cpu: Cpu, *operands: Register) -> None:
    """``order`` picks the sources from the operands, of which the first is the target."""
    run(cpu, operands[0], *(operands[index] for index in order))


def _widened(single: Word) -> Word:
    """As a load does it, which leaves a signalling NaN as it is."""
    special = concatenate(
        (single.like(0).resize(29), single.resize(23), single.like(-1).resize(11), single.bit(31))
    )
    return single.field(23, 8).equals(255).choose(special, _fpu().convert(single, 64))


def _narrowed(cpu: Cpu, double: Word) -> Word:
    """As a store does it, which does not round. What is too small for a single is undefined."""
    exponent = double.field(52, 11)
    selected = double.field(29, 30).below(double.field(62, 2))
    shift = (exponent.like(926) - exponent).minimum(exponent.like(63), signed=False)
    subnormal = ((double.resize(52).resize(64) | 1 << 52) >> shift).resize(31).below(double.bit(63))
    word = exponent.less(897, signed=False).choose(subnormal, selected)
    return undefined_if(cpu, exponent.less(874, signed=False) & ~magnitude(double).equals(0), word)


def _twice(word: Word) -> Word:
    """The manual leaves one copy undefined before POWER10, and notes that every processor writes both."""
    return word.below(word)


def _arithmetic(name: str, cpu: Cpu, a: Word, b: Word) -> Word:
    """Compilers convert a pair of doubles to an integer by a sum that rounds towards zero."""
    result = _fpu().arithmetic(name, a, b)
    if name == "add" and a.bits == 64 and cpu.get(ROUNDING, 2).known == _TOWARDS_ZERO:
        total = Fpu().sum_of_pair(a, b)
        plain = _fpu().is_nan(result) | magnitude(result).equals(0)
        return plain.choose(result, _fpu().towards_zero(total, 64))
    _require_nearest(cpu)
    return result


def _fused(negate: bool, subtract: bool, cpu: Cpu, a: Word, b: Word, c: Word) -> Word:
    _require_nearest(cpu)
    total = _fpu().fused(cpu, a, b, negated(c) if subtract else c)
    return negated(total) if negate else total


def _in_single(operation: Operation, cpu: Cpu, *doubles: Word) -> Word:
    fpu = _fpu()
    singles = [fpu.convert(double, 32) for double in doubles]
    cpu.doubt(fpu.inexact(), "an operand of single precision may not be a single")
    return _fpu().convert(operation(cpu, *singles), 64)


def _rounded(bits: int, cpu: Cpu, a: Word) -> Word:
    _require_nearest(cpu)
    return _fpu().convert(a, bits)


def _from_integer(signed: bool, bits: int, cpu: Cpu, a: Word) -> Word:
    _require_nearest(cpu)
    return _fpu().from_integer(a, signed, bits)


def _to_integer(signed: bool, bits: int, cpu: Cpu, a: Word) -> Word:
    """A NaN gives the lowest number."""
    whole = _fpu().truncate(a, signed, bits).saturated
    return _fpu().is_nan(a).choose(whole.like(signed << bits - 1), whole)


def _whole(cpu: Cpu, a: Word) -> Word:
    return _fpu().whole(a)


def _then(first: Operation, change: Callable[[Word], Word]) -> Operation:
    return lambda cpu, *words: change(first(cpu, *words))


def _of_high_word(operation: Operation) -> Operation:
    return lambda cpu, a: operation(cpu, a.field(32, 32))


def _to_double(single: Word) -> Word:
    return _fpu().convert(single, 64)


def _compare(bits: int, cpu: Cpu, field: Field, *sources: Register) -> None:
    less, equal, greater, unordered = _fpu().compare(
        *(read(cpu, one).field(128 - bits, bits) for one in sources)
    )
    set_conditions(cpu, field.first, less, greater, equal, unordered)


def _holds(test: str, a: Word, b: Word) -> Word:
    less, equal, greater, _ = _fpu().compare(a, b)
    return {"lt": less, "eq": equal, "gt": greater, "ge": greater | equal}[test]


def _mask(test: str, cpu: Cpu, a: Word, b: Word) -> Word:
    return _holds(test, a, b).resize(a.bits, signed=True)


def _between(source_bits: int, operation: Operation, cpu: Cpu, target: Register, source: Register) -> None:
    """A conversion to or from 128 bits."""
    word = operation(cpu, read(cpu, source).field(128 - source_bits, source_bits))
    cpu.put(target.slot, word if word.bits == 128 else cpu.word(0, 64).below(word))


def _load_single(cpu: Cpu, target: Register, *place: Place) -> None:
    cpu.put(target.slot, _in_register(cpu, _widened(cpu.load(address_of(cpu, *place), 32))))


def _store_single(cpu: Cpu, source: Register, *place: Place) -> None:
    cpu.store(address_of(cpu, *place), _narrowed(cpu, _scalar_of(cpu, source)))


def _splat_single(cpu: Cpu, target: Register, bits: int) -> None:
    if bits & 0x7F80_0000 == 0 and bits & 0x7F_FFFF:
        raise Unsupported("the result is undefined")
    cpu.put(target.slot, _twice(_widened(cpu.word(bits, 32))))


def _set_mode(cpu: Cpu, mode: Word) -> None:
    if mode.known not in (_NEAREST, _TOWARDS_ZERO):
        cpu.doubt(~mode.equals(_NEAREST), CHANGED_MODE)
    cpu.put(ROUNDING, cpu.word(mode.known == _TOWARDS_ZERO, 2))


def _read_status(cpu: Cpu, target: Register) -> None:
    parts = cpu.get(ROUNDING, 2), cpu.word(0, _MODE_BITS - 2), cpu.undefined(64 - _MODE_BITS)
    cpu.put(target.slot, _in_register(cpu, concatenate(parts)))


def _swap_rounding(cpu: Cpu, target: Register, source: Register | int) -> None:
    mode = cpu.word(source, 2) if isinstance(source, int) else _scalar_of(cpu, source).resize(2)
    _read_status(cpu, target)
    _set_mode(cpu, mode)


def _write_status(cpu: Cpu, fields: int, source: Register) -> None:
    word = _scalar_of(cpu, source)
    if fields & 2:
        cpu.doubt(~word.field(4, 4).equals(0), CHANGED_MODE)
    if fields & 1:
        _set_mode(cpu, word.resize(4))


def _write_status_bit(value: int, cpu: Cpu, bit: int) -> None:
    """Bits are counted from the highest of 32."""
    if 31 - bit < _MODE_BITS:
        _set_mode(cpu, cpu.get(ROUNDING, _MODE_BITS) & ~(1 << 31 - bit) | value << 31 - bit)


_SIGNS: dict[str, Operation] = {
    "neg": lambda cpu, a: negated(a),
    "abs": lambda cpu, a: magnitude(a),
    "nabs": lambda cpu, a: negated(magnitude(a)),
    "cpsgn": lambda cpu, sign, a: with_sign(a, sign),
}
_BINARY: dict[str, Operation] = {name: partial(_arithmetic, name) for name in ARITHMETIC}
_FUSED: dict[str, Operation] = {
    f"{negate}m{name}": partial(_fused, bool(negate), name == "sub")
    for negate in ("", "n")
    for name in ("add", "sub")
}
_OTHERS: dict[str, Operation] = {
    **{f"cmp{test}": partial(_mask, test) for test in ("eq", "gt", "ge")},
    "max": lambda cpu, a, b: _fpu().extreme_number(True, a, b),
    "min": lambda cpu, a, b: _fpu().extreme_number(False, a, b),
    "maxc": lambda cpu, a, b: _holds("gt", a, b).choose(a, b),
    "minc": lambda cpu, a, b: _holds("lt", a, b).choose(a, b),
}


def _arithmetic_table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    for name, operation in (_SIGNS | _BINARY | _FUSED | _OTHERS).items():
        double, single = partial(_scalar, operation), partial(_scalar, partial(_in_single, operation))
        shapes = {"s{}dp": double, "s{}sp": single}
        shapes |= {"v{}dp": partial(_packed, 64, operation), "v{}sp": partial(_packed, 32, operation)}
        table |= {f"f{name}": double, f"f{name}s": single, f"xs{name}qp": partial(_packed, 128, operation)}
        if name not in _FUSED:
            table |= {f"x{shape.format(name)}": run for shape, run in shapes.items()}
            continue
        # The target is the addend in the forms with an a, and a factor in those with an m.
        table[f"xs{name}qp"] = partial(_reordered, (1, 2, 0), table[f"xs{name}qp"])
        for form, order in (("a", (1, 2, 0)), ("m", (1, 0, 2))):
            table |= {
                f"x{shape.format(name + form)}": partial(_reordered, order, run)
                for shape, run in shapes.items()
            }
    return table


def _integer_conversions(sign: str, signed: bool) -> dict[str, Semantics]:
    u = "" if signed else "u"
    to_word, to_long, to_quad = (partial(_to_integer, signed, bits) for bits in (32, 64, 128))
    single, double, quad = (partial(_from_integer, signed, bits) for bits in (32, 64, 128))
    return {
        **dict.fromkeys((f"fcfid{u}", f"xscv{sign}xddp"), partial(_scalar, double)),
        **dict.fromkeys((f"fcfid{u}s", f"xscv{sign}xdsp"), partial(_scalar, _then(single, _to_double))),
        **dict.fromkeys((f"fctid{u}z", f"xscvdp{sign}xds"), partial(_scalar, to_long)),
        f"fctiw{u}z": partial(_scalar, lambda cpu, a: to_word(cpu, a).below(cpu.undefined(32))),
        f"xscvdp{sign}xws": partial(_scalar, _then(to_word, _twice)),
        f"xvcv{sign}xddp": partial(_packed, 64, double),
        f"xvcv{sign}xdsp": partial(_packed, 64, _then(single, _twice)),
        f"xvcv{sign}xwdp": partial(_packed, 64, _of_high_word(double)),
        f"xvcv{sign}xwsp": partial(_packed, 32, single),
        f"xvcvdp{sign}xds": partial(_packed, 64, to_long),
        f"xvcvdp{sign}xws": partial(_packed, 64, _then(to_word, _twice)),
        f"xvcvsp{sign}xds": partial(_packed, 64, _of_high_word(to_long)),
        f"xvcvsp{sign}xws": partial(_packed, 32, to_word),
        f"xscv{sign}dqp": partial(_between, 64, quad),
        f"xscv{sign}qqp": partial(_between, 128, quad),
        f"xscvqp{sign}wz": partial(_between, 128, _then(to_word, lambda word: word.resize(64, signed))),
        f"xscvqp{sign}dz": partial(_between, 128, to_long),
        f"xscvqp{sign}qz": partial(_between, 128, to_quad),
    }


_TO_SINGLE = partial(_rounded, 32)
_FROM_SINGLE = _of_high_word(lambda cpu, a: _to_double(a))
FLOATS: dict[str, Semantics] = {
    **_arithmetic_table(),
    **_integer_conversions("s", True),
    **_integer_conversions("u", False),
    "fsel": partial(_scalar, lambda cpu, a, yes, no: _holds("ge", a, a.like(0)).choose(yes, no)),
    **dict.fromkeys(("fcmpu", "fcmpo", "xscmpudp", "xscmpodp"), partial(_compare, 64)),
    **dict.fromkeys(("xscmpuqp", "xscmpoqp"), partial(_compare, 128)),
    **dict.fromkeys(("frsp", "xsrsp"), partial(_scalar, _then(_TO_SINGLE, _to_double))),
    **dict.fromkeys(("friz", "xsrdpiz"), partial(_scalar, _whole)),
    "xvrspiz": partial(_packed, 32, _whole),
    "xvrdpiz": partial(_packed, 64, _whole),
    "xscvdpsp": partial(_scalar, _then(_TO_SINGLE, _twice)),
    "xvcvdpsp": partial(_packed, 64, _then(_TO_SINGLE, _twice)),
    "xscvdpspn": partial(_scalar, _then(_narrowed, _twice)),
    "xscvspdp": partial(_scalar, _FROM_SINGLE),
    "xvcvspdp": partial(_packed, 64, _FROM_SINGLE),
    "xscvspdpn": partial(_scalar, _of_high_word(lambda cpu, a: _widened(a))),
    "xscvdpqp": partial(_between, 64, partial(_rounded, 128)),
    "xscvqpdp": partial(_between, 128, partial(_rounded, 64)),
    "xscvqpdpo": partial(_between, 128, lambda cpu, a: _fpu().to_odd(a, 64)),
    "xxspltidp": _splat_single,
    **forms("lfs", _load_single),
    **forms("stfs", _store_single),
    **forms("lfd", VECTORS["lfd"]),
    **forms("stfd", VECTORS["stfd"]),
    **dict.fromkeys(("lxssp", "lxsspx", "plxssp"), _load_single),
    **dict.fromkeys(("stxssp", "stxsspx", "pstxssp"), _store_single),
    **dict.fromkeys(("mffs", "mffsl", "mffsce"), _read_status),
    **dict.fromkeys(("mffscrn", "mffscrni"), _swap_rounding),
    "mtfsf": _write_status,
    **{f"mtfsb{value}": partial(_write_status_bit, value) for value in (0, 1)},
}


#: f1 and v2.
_FIRST_SCALAR, _FIRST_QUAD = FIRST_VECTOR + 1, FIRST_VECTOR + 34


def _with_registers(call: Call) -> Cpu:
    if not call.cpu.has("fpu"):
        raise Unsupported("the ABI has no floating-point registers")
    return call.cpu


def _arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    cpu = _with_registers(call)
    if format is Format.QUAD:
        return [cpu.get(_FIRST_QUAD + index, 128) for index in range(count)]
    doubles = [
        _scalar_of(cpu, Register(_FIRST_SCALAR + n, 128)) for n in range(count * -(-format.bits // 64))
    ]
    if format is Format.PAIR:
        return [concatenate(doubles[at : at + 2]) for at in range(0, len(doubles), 2)]
    return [_fpu().convert(double, format.bits) for double in doubles]


def _results(call: Call, format: Format, words: Sequence[Word]) -> dict[int, Word]:
    cpu = _with_registers(call)
    _require_nearest(cpu)
    if format is Format.QUAD:
        return dict(enumerate(words, _FIRST_QUAD))
    parts = (part for word in words for part in word.lanes(min(word.bits, 64)))
    if len(words) == 2 and cpu.layout.pointer_bits == 32:  # libgcc gives a complex number as it is in memory
        return dict(enumerate((half for part in parts for half in reversed(part.lanes(32))), 3))
    return {slot: _in_register(cpu, _to_double(part)) for slot, part in enumerate(parts, _FIRST_SCALAR)}


FLOAT_ABI = FloatAbi(IEEE_MODES | {"tf": Format.PAIR, "kf": Format.QUAD}, _arguments, _results)
