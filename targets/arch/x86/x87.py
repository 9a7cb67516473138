"""The x87, which computes ``long double``, and for 32-bit code moves 64-bit atomics.

Its stack must be as deep on every path to an instruction. A register's slot has a bit above the 80, which
says that they still hold the integer that ``fild`` read. So ``fistp`` gives back the very word, be it an
address or padding, of which nothing would be known after two conversions.
"""

from collections.abc import Callable
from functools import partial

from litmus.floats import Format, encode
from targets.arch.x86.flags import CONDITIONS, Condition
from targets.arch.x86.floating import fpu, set_comparison, to_integer
from targets.arch.x86.identity import atomic_bytes
from targets.arch.x86.operands import (
    X87,
    Memory,
    Place,
    Stacked,
    address_of,
    read,
    write,
)
from targets.isa.base import Semantics, Unsupported, nothing
from targets.isa.cpu import Cpu
from targets.isa.floating import ARITHMETIC, CHANGED_MODE, magnitude, negated
from targets.isa.word import Word, concatenate

#: The slots after those of the eight registers, of which the first holds the bottom of the stack.
DEPTH, CONTROL, _CODES = X87 + 8, X87 + 9, X87 + 10
#: Every exception masked, 64 bits of precision, and rounding to nearest.
_DEFAULT, _TOWARDS_ZERO = 0x37F, 0xC00
_BITS = Format.EXTENDED.bits
_TOP = Stacked(0)


def reset(cpu: Cpu) -> None:
    """As the ABI has it at a call."""
    cpu.put(DEPTH, cpu.word(0, 8))
    cpu.put(CONTROL, cpu.word(_DEFAULT, 16))


def _depth(cpu: Cpu) -> int:
    depth = cpu.get(DEPTH, 8).known
    if depth is None:
        raise Unsupported("the depth of the x87 stack is not known")
    return depth


def _slot(cpu: Cpu, register: Stacked) -> int:
    below = _depth(cpu) - 1 - register.position
    if below < 0:
        raise Unsupported("an empty x87 register is used")
    return X87 + below


def _held(cpu: Cpu, register: Stacked = _TOP) -> Word:
    return cpu.get(_slot(cpu, register), _BITS + 1)


def _get(cpu: Cpu, register: Stacked = _TOP) -> Word:
    held = _held(cpu, register)
    real, is_integer = held.field(0, _BITS), held.bit(_BITS)
    if is_integer.known == 0:
        return real
    return is_integer.choose(fpu().from_integer(held.field(0, 64), True, _BITS), real)


def _put(cpu: Cpu, register: Stacked, real: Word) -> None:
    cpu.put(_slot(cpu, register), real.below(cpu.word(0, 1)))


def push_real(cpu: Cpu, real: Word) -> None:
    _push(cpu, real.below(cpu.word(0, 1)))


def _push_integer(cpu: Cpu, source: Memory) -> None:
    integer = _read(cpu, source).resize(64, signed=True)
    _push(cpu, integer.below(cpu.word(0, _BITS - 64)).below(cpu.word(1, 1)))


def _push(cpu: Cpu, held: Word) -> None:
    if (depth := _depth(cpu)) == 8:
        raise Unsupported("the x87 stack overflows")
    cpu.put(X87 + depth, held)
    cpu.put(DEPTH, cpu.word(depth + 1, 8))


def _pop(cpu: Cpu) -> None:
    slot = _slot(cpu, _TOP)
    cpu.forget(slot)
    cpu.put(DEPTH, cpu.word(slot - X87, 8))


def _popping(run: Semantics, cpu: Cpu, *operands: object) -> None:
    run(cpu, *operands)
    _pop(cpu)


def require_mode(cpu: Cpu) -> None:
    cpu.doubt(~cpu.get(CONTROL, 16).equals(_DEFAULT), CHANGED_MODE)


def _atom(cpu: Cpu, memory: Memory) -> int | None:
    return 32 if memory.bits == 64 and atomic_bytes(cpu) == 4 else None


def _read(cpu: Cpu, source: Memory) -> Word:
    return cpu.load(address_of(cpu, source), source.bits, atom=_atom(cpu, source))


def _write(cpu: Cpu, target: Memory, word: Word) -> None:
    cpu.store(address_of(cpu, target), word, atom=_atom(cpu, target))


def load_extended(cpu: Cpu, address: Word) -> Word:
    """Ten bytes are not one access."""
    with cpu.unordered():
        return cpu.load(address, 64).below(cpu.load(address + 8, 16))


def store_extended(cpu: Cpu, address: Word, word: Word) -> None:
    with cpu.unordered():
        cpu.store(address, word.field(0, 64))
        cpu.store(address + 8, word.field(64, 16))


def _real(cpu: Cpu, source: Stacked | Memory) -> Word:
    if isinstance(source, Stacked):
        return _get(cpu, source)
    if source.bits == _BITS:
        return load_extended(cpu, address_of(cpu, source))
    return fpu().convert(_read(cpu, source), _BITS)


def _integer(cpu: Cpu, source: Memory) -> Word:
    return fpu().from_integer(_read(cpu, source), True, _BITS)


def _store(cpu: Cpu, target: Stacked | Memory) -> None:
    word = _get(cpu)
    if isinstance(target, Stacked):
        _put(cpu, target, word)
    elif target.bits == _BITS:
        store_extended(cpu, address_of(cpu, target), word)
    else:
        require_mode(cpu)
        _write(cpu, target, fpu().convert(word, target.bits))


def _store_truncated(cpu: Cpu, target: Memory) -> None:
    held = _held(cpu)
    exact = target.bits == 64 and held.bit(_BITS).known
    _write(cpu, target, held.field(0, 64) if exact else to_integer(_get(cpu), True, target.bits))


def _store_integer(cpu: Cpu, target: Memory) -> None:
    """It rounds as the control word says, which C's conversions set to truncate."""
    if not _held(cpu).bit(_BITS).known and cpu.get(CONTROL, 16).known != _DEFAULT | _TOWARDS_ZERO:
        unit = fpu()
        unit.truncate(_get(cpu), True, target.bits)
        truncates = cpu.get(CONTROL, 16).equals(_DEFAULT | _TOWARDS_ZERO)
        cpu.doubt(unit.inexact() & ~truncates, "a conversion to an integer may round")
    _store_truncated(cpu, target)


def _compute(name: str, reverse: bool, cpu: Cpu, target: Stacked, operand: Word) -> None:
    a, b, unit = _get(cpu, target), operand, fpu()
    require_mode(cpu)
    cpu.doubt(unit.is_nan(a) & unit.is_nan(b) & ~a.equals(b), "the x87 may have to choose between two NaNs")
    _put(cpu, target, unit.arithmetic(name, *((b, a) if reverse else (a, b))))
    cpu.forget(_CODES)


def _arithmetic(
    name: str, reverse: bool, fetch: Callable[..., Word], cpu: Cpu, *operands: Stacked | Memory
) -> None:
    target, source = (_TOP, *operands)[-2:]
    assert isinstance(target, Stacked)
    _compute(name, reverse, cpu, target, fetch(cpu, source))


def _arithmetic_and_pop(name: str, reverse: bool, cpu: Cpu, target: Stacked, source: Stacked = _TOP) -> None:
    _compute(name, reverse, cpu, target, _get(cpu, source))
    _pop(cpu)


def _exchange(cpu: Cpu, *operands: Stacked) -> None:
    other = max(operands)
    a, b = _held(cpu), _held(cpu, other)
    cpu.put(_slot(cpu, _TOP), b)
    cpu.put(_slot(cpu, other), a)


def _compare(cpu: Cpu, *operands: Stacked) -> None:
    set_comparison(cpu, fpu().compare(_get(cpu), _get(cpu, operands[-1])))


def _set_codes(cpu: Cpu, other: Word) -> None:
    """The older comparisons set the status word's C0, C2 and C3 in place of CF, PF and ZF."""
    less, equal, _, unordered = fpu().compare(_get(cpu), other)
    cpu.put(_CODES, concatenate((less | unordered, unordered, equal | unordered)))


def _compare_to_codes(fetch: Callable[..., Word], cpu: Cpu, *operands: Stacked | Memory) -> None:
    _set_codes(cpu, fetch(cpu, operands[-1] if operands else Stacked(1)))


def _move_if(condition: Condition, cpu: Cpu, *operands: Stacked) -> None:
    _put(cpu, _TOP, condition(cpu).choose(_get(cpu, operands[-1]), _get(cpu)))


def _free(cpu: Cpu, register: Stacked) -> None:
    if register != _TOP:
        raise Unsupported
    _pop(cpu)


def _status(cpu: Cpu) -> Word:
    """Of the status word, only the top of the stack and a comparison's codes are known."""
    (c0, c2, c3), top = cpu.get(_CODES, 3).lanes(1), cpu.word(-_depth(cpu), 3)
    return concatenate((cpu.undefined(8), c0, cpu.undefined(1), c2, top, c3, cpu.undefined(1)))


def _store_status(cpu: Cpu, target: Place) -> None:
    write(cpu, target._replace(bits=16), _status(cpu))


def _store_environment(cpu: Cpu, target: Memory) -> None:
    """Seven words of 32 bits, which begin with the control and the status words. It masks all exceptions."""
    address, control = address_of(cpu, target), cpu.get(CONTROL, 16)
    for index, half in enumerate((control, cpu.undefined(16), _status(cpu), cpu.undefined(16))):
        cpu.store(address + 2 * index, half)
    for offset in range(8, 28, 4):
        cpu.store(address + offset, cpu.undefined(32))
    cpu.put(CONTROL, control | 0x3F)


def _load_environment(cpu: Cpu, source: Memory) -> None:
    address = address_of(cpu, source)
    cpu.doubt(~cpu.load(address + 4, 16).field(11, 3).equals(-_depth(cpu)), "the x87 stack may be moved")
    cpu.put(CONTROL, cpu.load(address, 16))
    cpu.forget(_CODES)


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {
        "fld": lambda cpu, source: push_real(cpu, _real(cpu, source)),
        "fild": _push_integer,
        "fldz": lambda cpu: push_real(cpu, cpu.word(0, _BITS)),
        "fld1": lambda cpu: push_real(cpu, cpu.word(encode(1, Format.EXTENDED), _BITS)),
        "fst": _store,
        "fstp": partial(_popping, _store),
        "fist": _store_integer,
        "fistp": partial(_popping, _store_integer),
        "fisttp": partial(_popping, _store_truncated),
        "fxch": _exchange,
        "fchs": lambda cpu: _put(cpu, _TOP, negated(_get(cpu))),
        "fabs": lambda cpu: _put(cpu, _TOP, magnitude(_get(cpu))),
        **dict.fromkeys(("fcomi", "fucomi"), _compare),
        **dict.fromkeys(("fcompi", "fucompi", "fcomip", "fucomip"), partial(_popping, _compare)),
        "ftst": lambda cpu: _set_codes(cpu, cpu.word(0, _BITS)),
        "ffreep": _free,
        "fnstcw": lambda cpu, target: write(cpu, target._replace(bits=16), cpu.get(CONTROL, 16)),
        "fldcw": lambda cpu, source: cpu.put(CONTROL, read(cpu, source._replace(bits=16))),
        "fnstsw": _store_status,
        "fnstenv": _store_environment,
        "fldenv": _load_environment,
        **dict.fromkeys(("fnclex", "wait"), nothing),
    }
    for name, fetch in (("fcom", _real), ("fucom", _real), ("ficom", _integer)):
        table[name] = partial(_compare_to_codes, fetch)
        table[f"{name}p"] = partial(_popping, table[name])
        table[f"{name}pp"] = partial(_popping, table[f"{name}p"])
    for name in ("b", "e", "be", "u", "nb", "ne", "nbe", "nu"):
        table[f"fcmov{name}"] = partial(_move_if, CONDITIONS[name.replace("u", "p")])
    for name in ARITHMETIC:
        for reverse in ("", "r"):
            table[f"f{name}{reverse}"] = partial(_arithmetic, name, bool(reverse), _real)
            table[f"fi{name}{reverse}"] = partial(_arithmetic, name, bool(reverse), _integer)
            table[f"f{name}{reverse}p"] = partial(_arithmetic_and_pop, name, bool(reverse))
    return table


X87_INSTRUCTIONS = _table()
