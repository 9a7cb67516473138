"""The floating-point status, and the library's routines for floating values."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_

from litmus.floats import Format
from targets.arch.sparc.memory import locate
from targets.arch.sparc.registers import FLOAT_BITS, FLOAT_CODES, SLOTS, STATUS, Float, Sum, placed, read
from targets.isa.base import Command, Semantics, announced, need_float_registers
from targets.isa.calls import Call
from targets.isa.cpu import Cpu
from targets.isa.floating import (
    ARITHMETIC,
    CHANGED_MODE,
    IEEE_MODES,
    FloatAbi,
    Fpu,
    undefined_if,
    with_any_nan,
)
from targets.isa.word import Word

#: The status register's rounding mode, its traps and its nonstandard mode.
_MODE = 0xCFC0_0000
#: The macros of soft-float code, and the processors for which GCC makes it without one.
_SOFT_FLOAT = frozenset({"SOFT_FLOAT", "_SOFT_FLOAT", "-mcpu=sparclite86x", "-mcpu=f930"})
#: The integers by the letters that the routines have for them: whether each is signed, and its bits.
_INTEGERS = {"i": (True, 32), "ui": (False, 32), "x": (True, 64), "ux": (False, 64)}
#: For each comparison, the orderings in which it holds.
_COMPARISONS = {
    "feq": ("equal",),
    "fne": ("less", "greater", "unordered"),
    "flt": ("less",),
    "fle": ("less", "equal"),
    "fgt": ("greater",),
    "fge": ("greater", "equal"),
}


def truncated(signed: bool, bits: int, cpu: Cpu, a: Word) -> Word:
    whole, fits = Fpu().truncate(a, signed, bits)
    return undefined_if(cpu, ~fits, whole)


def _load_status(bits: int, cpu: Cpu, at: Sum) -> None:
    word = cpu.load(locate(cpu, at, bits), bits)
    cpu.doubt(~(word & _MODE).equals(0), CHANGED_MODE)
    cpu.put(STATUS, word)
    cpu.forget(*(SLOTS[name] for name in FLOAT_CODES[: 1 if bits == 32 else 4]))


def _store_status(bits: int, cpu: Cpu, at: Sum) -> None:
    cpu.store(locate(cpu, at, bits), cpu.get(STATUS, bits))


#: By the mnemonics, which they share with other loads and stores.
STATUS_ACCESSES: dict[str, Semantics] = {
    "ld": partial(_load_status, 32),
    "ldx": partial(_load_status, 64),
    "st": partial(_store_status, 32),
    "stx": partial(_store_status, 64),
}


def promises(command: Command, feature: str) -> bool | None:
    """An object file does not say whether it passes values in floating-point registers."""
    if feature == "fpu":
        return _SOFT_FLOAT.isdisjoint((*command.macros, *command.words))
    return announced(command, feature)


def _argument(cpu: Cpu, word: int, bits: int) -> Word:
    """Each word of the arguments has two registers of its own. A single is in the second."""
    need_float_registers(cpu)
    return read(cpu, Float(2 * word + (bits == 32), bits))


def _arguments(call: Call, format: Format, count: int) -> Sequence[Word]:
    return [_argument(call.cpu, index * max(1, format.bits // 64), format.bits) for index in range(count)]


def _results(cpu: Cpu, words: Sequence[Word]) -> dict[int, Word]:
    need_float_registers(cpu)
    return {
        slot: part
        for index, word in enumerate(words)
        for slot, part in placed(Float(index * word.bits // 32, word.bits), word).items()
    }


FLOAT_ABI = FloatAbi(IEEE_MODES, _arguments, lambda call, format, words: _results(call.cpu, words))


def _quad(cpu: Cpu, index: int) -> Word:
    return cpu.load(cpu.argument(index), 128, atom=64)


def _giving_quad(compute: Callable[[Cpu], Word], cpu: Cpu) -> None:
    cpu.store(cpu.argument(0), with_any_nan(cpu, compute(cpu)), atom=64)
    Call(cpu).give(None)


def _combine(name: str, cpu: Cpu) -> Word:
    return Fpu().arithmetic(name, _quad(cpu, 1), _quad(cpu, 2))


def _widen(bits: int, cpu: Cpu) -> Word:
    return Fpu().convert(_argument(cpu, 1, bits), 128)


def _from_integer(signed: bool, bits: int, cpu: Cpu) -> Word:
    return Fpu().from_integer(cpu.argument(1, bits), signed, 128)


def _narrow(bits: int, cpu: Cpu) -> None:
    Call(cpu).finish(_results(cpu, [with_any_nan(cpu, Fpu().convert(_quad(cpu, 0), bits))]))


def _to_integer(signed: bool, bits: int, cpu: Cpu) -> None:
    Call(cpu).give(truncated(signed, bits, cpu, _quad(cpu, 0)), signed)


def _test(orderings: Sequence[str], cpu: Cpu) -> None:
    found = Fpu().compare(_quad(cpu, 0), _quad(cpu, 1))
    Call(cpu).give(reduce(or_, (getattr(found, name) for name in orderings)), signed=False)


def _compare(cpu: Cpu) -> None:
    """It gives what a condition code would hold."""
    less, _, greater, unordered = Fpu().compare(_quad(cpu, 0), _quad(cpu, 1))
    Call(cpu).give((less | unordered).below(greater | unordered), signed=False)


def _quad_routines() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {
        **{name: partial(_giving_quad, partial(_combine, name)) for name in ARITHMETIC},
        **{name: partial(_test, orderings) for name, orderings in _COMPARISONS.items()},
        **dict.fromkeys(("cmp", "cmpe"), _compare),
    }
    for size in "sd":
        table[f"{size}toq"] = partial(_giving_quad, partial(_widen, FLOAT_BITS[size]))
        table[f"qto{size}"] = partial(_narrow, FLOAT_BITS[size])
    for name, kind in _INTEGERS.items():
        table[f"{name}toq"] = partial(_giving_quad, partial(_from_integer, *kind))
        table[f"qto{name}"] = partial(_to_integer, *kind)
    return {f"_Qp_{name}": run for name, run in table.items()}


#: The ABI's routines for ``long double``, which take and give it by its address.
QUAD_ROUTINES = _quad_routines()
