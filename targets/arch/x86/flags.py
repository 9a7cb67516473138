"""x86's status flags, and the conditions that test them."""

import operator
from collections.abc import Callable

from targets.arch.x86.operands import FIRST_FLAG
from targets.isa.cpu import Cpu, Formulas
from targets.isa.word import Word

#: ``LESS`` is SF xor OF, which a comparison gives as one plain test. PF is the parity of ``RESULT``.
ZERO, SIGN, CARRY, LESS, RESULT = range(FIRST_FLAG, FIRST_FLAG + 5)

Condition = Callable[[Cpu], Word]


def _flag(slot: int) -> Condition:
    return lambda cpu: cpu.get(slot, 1)


def _opposite(condition: Condition) -> Condition:
    return lambda cpu: ~condition(cpu)


#: The names of each condition, and those of its opposite.
_CONDITIONS: dict[tuple[str, str], Condition] = {
    ("e z", "ne nz"): _flag(ZERO),
    ("s", "ns"): _flag(SIGN),
    ("b c nae", "ae nb nc"): _flag(CARRY),
    ("l nge", "ge nl"): _flag(LESS),
    ("be na", "a nbe"): lambda cpu: cpu.get(CARRY, 1) | cpu.get(ZERO, 1),
    ("le ng", "g nle"): lambda cpu: cpu.get(LESS, 1) | cpu.get(ZERO, 1),
    ("o", "no"): lambda cpu: cpu.get(LESS, 1) ^ cpu.get(SIGN, 1),
    ("np po", "p pe"): lambda cpu: cpu.get(RESULT, 8).count_ones().bit(0),
}
CONDITIONS = {
    name: test
    for (names, opposites), condition in _CONDITIONS.items()
    for spellings, test in ((names, condition), (opposites, _opposite(condition)))
    for name in spellings.split()
}


#: Of a result with no overflow.
_OF_RESULT: Formulas = {
    RESULT: lambda result: result,
    SIGN: lambda result: result.sign,
    ZERO: lambda result: result.equals(0),
    LESS: lambda result: result.sign,
}
_OF_LOGIC: Formulas = {**_OF_RESULT, CARRY: lambda result: result.like(0).resize(1)}
_OF_STEP: Formulas = {
    RESULT: operator.sub,
    SIGN: lambda a, b: (a - b).sign,
    ZERO: lambda a, b: a.equals(b),
    LESS: lambda a, b: a.less(b),
}
_OF_DIFFERENCE: Formulas = {**_OF_STEP, CARRY: lambda a, b: a.less(b, signed=False)}
_OF_SUM: Formulas = {
    RESULT: operator.add,
    SIGN: lambda a, b: (a + b).sign,
    ZERO: lambda a, b: (a + b).equals(0),
    LESS: lambda a, b: (_widened(a) + _widened(b)).sign,
    CARRY: lambda a, b: (a + b).less(a, signed=False),
}


def set_flags(
    cpu: Cpu, result: Word, carry: Word, less: Word | None = None, zero: Word | None = None
) -> Word:
    """Returns the result. With no ``less`` there is no overflow."""
    cpu.derive(_OF_RESULT, result)
    cpu.put(CARRY, carry)
    if less:
        cpu.put(LESS, less)
    if zero:
        cpu.put(ZERO, zero)
    return result


def only_overflow(cpu: Cpu, overflow: Word) -> None:
    """Leaves the sign and the parity undefined."""
    sign = cpu.undefined(1)
    cpu.put(SIGN, sign)
    cpu.put(LESS, sign ^ overflow)
    cpu.forget(RESULT)


def set_from_byte(cpu: Cpu, byte: Word) -> None:
    """From the low byte of EFLAGS, which does not hold the overflow."""
    overflow = CONDITIONS["o"](cpu)
    cpu.put(CARRY, byte.bit(0))
    cpu.put(RESULT, (~byte.bit(2)).resize(8))
    cpu.put(ZERO, byte.bit(6))
    cpu.put(SIGN, byte.bit(7))
    cpu.put(LESS, byte.bit(7) ^ overflow)


def logical(cpu: Cpu, result: Word) -> Word:
    cpu.derive(_OF_LOGIC, result)
    return result


def compare(cpu: Cpu, a: Word, b: Word) -> None:
    cpu.derive(_OF_DIFFERENCE, a, b)


def subtract(cpu: Cpu, a: Word, b: Word) -> Word:
    compare(cpu, a, b)
    return a - b


def add(cpu: Cpu, a: Word, b: Word) -> Word:
    cpu.derive(_OF_SUM, a, b)
    return a + b


def add_with_carry(cpu: Cpu, a: Word, b: Word) -> Word:
    carry = cpu.get(CARRY, 1)
    total = a.resize(a.bits + 1) + b + carry
    return set_flags(cpu, total.resize(a.bits), total.bit(a.bits), (_widened(a) + _widened(b) + carry).sign)


def subtract_with_borrow(cpu: Cpu, a: Word, b: Word) -> Word:
    borrow = cpu.get(CARRY, 1)
    carry, less = (a.less(b, signed) | a.equals(b) & borrow for signed in (False, True))
    return set_flags(cpu, a - b - borrow, carry, less)


def step(amount: int, cpu: Cpu, a: Word) -> Word:
    """``inc`` and ``dec``, which keep the carry."""
    cpu.derive(_OF_STEP, a, a.like(-amount))
    return a + amount


def _widened(word: Word) -> Word:
    return word.resize(word.bits + 2, signed=True)
