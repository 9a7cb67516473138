"""The x86 instructions that read, change and write one operand, and so may be locked."""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.x86 import flags
from targets.arch.x86.identity import require
from targets.arch.x86.operands import RAX, RBX, RCX, RDX, Memory, Operand, Place, address_of, read, write
from targets.isa.base import Register, Semantics, Unsupported, aligned
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_LOCKED, _REMOTE = ("X",), ("RAO",)


def _update(locked: bool, cpu: Cpu, place: Place, change: Callable[[Word], Word]) -> Word:
    """Returns the old value. ``change`` may run for each of several addresses, so it sets no flags."""
    if locked and isinstance(place, Memory):
        return cpu.update(address_of(cpu, place), place.bits, change, _LOCKED, _LOCKED)
    old = read(cpu, place)
    write(cpu, place, change(old))
    return old


def _binary(value: Callable[[Word, Word], Word], set_flags: Callable[[Cpu, Word, Word], Word]) -> Semantics:
    def run(locked: bool, cpu: Cpu, place: Place, source: Operand) -> None:
        b = read(cpu, source, place.bits)
        if locked:
            set_flags(cpu, _update(locked, cpu, place, lambda a: value(a, b)), b)
        else:
            write(cpu, place, set_flags(cpu, read(cpu, place), b))

    return run


def _logical(operation: Callable[[Word, Word], Word]) -> Semantics:
    return _binary(operation, lambda cpu, a, b: flags.logical(cpu, operation(a, b)))


def _with_carry(subtracts: bool, locked: bool, cpu: Cpu, place: Place, source: Operand) -> None:
    b, carry = read(cpu, source, place.bits), cpu.get(flags.CARRY, 1)
    old = _update(locked, cpu, place, lambda a: a - b - carry if subtracts else a + b + carry)
    (flags.subtract_with_borrow if subtracts else flags.add_with_carry)(cpu, old, b)


def _step(amount: int, locked: bool, cpu: Cpu, place: Place) -> None:
    flags.step(amount, cpu, _update(locked, cpu, place, lambda a: a + amount))


def _negate(locked: bool, cpu: Cpu, place: Place) -> None:
    flags.compare(cpu, cpu.word(0, place.bits), _update(locked, cpu, place, operator.neg))


def _invert(locked: bool, cpu: Cpu, place: Place) -> None:
    _update(locked, cpu, place, operator.inv)


def _exchange(locked: bool, cpu: Cpu, place: Place, other: Place) -> None:
    if isinstance(other, Memory):
        place, other = other, place
    value = read(cpu, other)
    write(cpu, other, _update(locked, cpu, place, lambda _: value))


def _exchange_and_add(locked: bool, cpu: Cpu, place: Place, source: Register) -> None:
    require(cpu, "i486")
    b = read(cpu, source)
    old = _update(locked, cpu, place, lambda a: a + b)
    flags.add(cpu, old, b)
    if source != place:
        write(cpu, source, old)


def _swap_if_equal(locked: bool, cpu: Cpu, place: Memory, expected: Word, new: Word) -> Word:
    """A failure writes the old value back. Under a lock nothing can tell, so that write is left out."""
    if not locked:
        return _update(locked, cpu, place, lambda old: old.equals(expected).choose(new, old))
    return cpu.update(address_of(cpu, place), new.bits, lambda _: new, _LOCKED, _LOCKED, expected.equals)


def _load_on_failure(cpu: Cpu, slot: int, same: Word, old: Word) -> None:
    """On success the register is not written, so its upper half is not cleared."""
    if old.bits == 32 < cpu.layout.pointer_bits:
        upper = cpu.get(slot).field(32, 32)
        old = old if upper.known == 0 else old.below(same.choose(upper, 0))
    write(cpu, Register(slot, old.bits), old)


def _compare_and_exchange(locked: bool, cpu: Cpu, place: Memory, source: Register) -> None:
    if not isinstance(place, Memory):
        raise Unsupported
    require(cpu, "i486")
    expected = cpu.get(RAX, place.bits)
    old = _swap_if_equal(locked, cpu, place, expected, read(cpu, source))
    flags.compare(cpu, expected, old)
    _load_on_failure(cpu, RAX, expected.equals(old), old)


def _compare_and_exchange_pair(half: int, locked: bool, cpu: Cpu, place: Memory) -> None:
    if half == 32:
        require(cpu, "cx8")
    else:
        cpu.require("cx16")
        aligned(cpu, address_of(cpu, place), 128)
    expected, new = (cpu.get(low, half).below(cpu.get(high, half)) for low, high in ((RAX, RDX), (RBX, RCX)))
    old = _swap_if_equal(locked, cpu, place._replace(bits=2 * half), expected, new)
    same = expected.equals(old)
    cpu.put(flags.ZERO, same)
    for slot, word in zip((RAX, RDX), old.lanes(half), strict=True):
        _load_on_failure(cpu, slot, same, word)


def _bit(
    change: Callable[[Word, Word], Word] | None, locked: bool, cpu: Cpu, place: Place, source: Operand
) -> None:
    index = read(cpu, source, place.bits)
    mask = index.like(1) << (index & place.bits - 1)
    if isinstance(place, Memory) and isinstance(source, Register):
        # Such an index is signed, and reaches past the operand.
        words = index.resize(64, signed=True).shift_signed(place.bits.bit_length() - 1)
        address = address_of(cpu, place) + words * (place.bits // 8)
        if change and locked:
            old = cpu.update(address, place.bits, lambda a: change(a, mask), _LOCKED, _LOCKED)
        else:
            old = cpu.load(address, place.bits)
            if change:
                cpu.store(address, change(old, mask))
    else:
        old = _update(locked, cpu, place, lambda a: change(a, mask)) if change else read(cpu, place)
    cpu.put(flags.CARRY, ~(old & mask).equals(0))
    cpu.forget(flags.SIGN, flags.LESS, flags.RESULT)


def _remote(operation: Callable[[Word, Word], Word], cpu: Cpu, place: Memory, source: Register) -> None:
    """RAO-INT's updates are atomic and weakly ordered, and change no flag."""
    cpu.require("raoint")
    address, value = aligned(cpu, address_of(cpu, place), place.bits), read(cpu, source)
    cpu.update(address, place.bits, lambda old: operation(old, value), _REMOTE, _REMOTE)


REMOTE_UPDATES: dict[str, Semantics] = {
    "aadd": partial(_remote, operator.add),
    "aand": partial(_remote, operator.and_),
    "aor": partial(_remote, operator.or_),
    "axor": partial(_remote, operator.xor),
}
#: Each takes whether it is locked, before the ``Cpu``.
UPDATES: dict[str, Semantics] = {
    "add": _binary(operator.add, flags.add),
    "sub": _binary(operator.sub, flags.subtract),
    "and": _logical(operator.and_),
    "or": _logical(operator.or_),
    "xor": _logical(operator.xor),
    "adc": partial(_with_carry, False),
    "sbb": partial(_with_carry, True),
    "inc": partial(_step, 1),
    "dec": partial(_step, -1),
    "neg": _negate,
    "not": _invert,
    "xchg": lambda locked, cpu, place, other: _exchange(True, cpu, place, other),
    "uxch": _exchange,  # herd7's exchange without the lock
    "xadd": _exchange_and_add,
    "cmpxchg": _compare_and_exchange,
    "cmpxchg8b": partial(_compare_and_exchange_pair, 32),
    "cmpxchg16b": partial(_compare_and_exchange_pair, 64),
    "bts": partial(_bit, operator.or_),
    "btr": partial(_bit, lambda a, mask: a & ~mask),
    "btc": partial(_bit, operator.xor),
}
bit_test = partial(_bit, None, False)
