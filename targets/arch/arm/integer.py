"""The integer instructions that are not lifted: those that set flags, and those that SLEIGH lacks.

In Thumb code SLEIGH drops the carry that a logical instruction takes from its shifter. It also copies the
flags that an instruction keeps, which would make them look live in every loop.
"""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.arm.conditions import holds
from targets.arch.arm.operands import (
    FLAGS,
    LINK,
    SHIFTS,
    C,
    N,
    Operand,
    Pc,
    Shift,
    V,
    Z,
    put_flags,
    read,
    read_base,
    shift_count,
    shifted,
    write,
)
from targets.isa.base import Register, Semantics, Unsupported, nothing
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

#: None for a comparison, which only sets the flags.
Target = Register | Pc | None
Binary = Callable[[Word, Word], Word]
#: Thumb's constants that repeat a byte are these times that byte. Any other over 255 is a rotated byte.
_REPEATS = (0x0001_0001, 0x0100_0100, 0x0101_0101)


def _finish(cpu: Cpu, target: Target, result: Word, sets_flags: bool) -> None:
    if sets_flags:
        cpu.put(N, result.sign)
        cpu.put(Z, result.equals(0))
    if target:
        write(cpu, target, result)


def _shifter_carry(cpu: Cpu, source: Operand, shift: Shift | None) -> Word | None:
    """None if the flag stays as it is."""
    word = read(cpu, source)
    if isinstance(source, int):
        value = source % 2**32
        repeats = any(value % each == 0 and value // each < 256 for each in _REPEATS)
        return None if value < 256 or repeats else word.sign
    if shift is None or shift.amount == 0:
        return None
    count = shift_count(cpu, shift)
    if shift.kind == "lsl":
        last = (word.resize(64) << count).bit(32)
    elif shift.kind == "ror":
        last = word.rotate_right(count).sign
    else:
        last = (word.resize(64, signed=shift.kind == "asr") << 1 >> count).bit(0)
    return last if isinstance(shift.amount, int) else count.equals(0).choose(cpu.get(C, 1), last)


def _logical(
    operation: Binary,
    sets_flags: bool,
    cpu: Cpu,
    target: Target,
    left: Operand,
    right: Operand,
    shift: Shift | None = None,
) -> None:
    result = operation(read(cpu, left), shifted(cpu, read(cpu, right), shift))
    if sets_flags and (carry := _shifter_carry(cpu, right, shift)):
        cpu.put(C, carry)
    _finish(cpu, target, result, sets_flags)


def _move(sets_flags: bool, cpu: Cpu, target: Register | Pc, source: Operand, *shift: Shift) -> None:
    if isinstance(target, Pc) and not shift:
        write(cpu, target, read(cpu, source), returns=source == Register(LINK, 32))
    else:
        _logical(lambda _, word: word, sets_flags, cpu, target, 0, source, *shift)


def _move_not(sets_flags: bool, cpu: Cpu, target: Register, source: Operand, *shift: Shift) -> None:
    _logical(lambda _, word: ~word, sets_flags, cpu, target, 0, source, *shift)


def _rotate_through_carry(sets_flags: bool, cpu: Cpu, target: Register, source: Register) -> None:
    _move(sets_flags, cpu, target, source, Shift("rrx", 1))


def _shift(
    kind: str, sets_flags: bool, cpu: Cpu, target: Register, source: Register, by: Register | int
) -> None:
    _move(sets_flags, cpu, target, source, Shift(kind, by))


def _arithmetic(
    name: str,
    sets_flags: bool,
    cpu: Cpu,
    target: Target,
    left: Operand,
    right: Operand,
    shift: Shift | None = None,
) -> None:
    a, b = read_base(cpu, left, right), shifted(cpu, read(cpu, right), shift)
    if name in ("rsb", "rsc"):
        a, b = b, a
    if name in ("sub", "rsb"):
        result = a - b
        if sets_flags:  # as comparisons, so that the conditions on them stay simple
            for slot, flag in ((N, result.sign), (Z, a.equals(b)), (C, ~a.less(b, signed=False))):
                cpu.put(slot, flag)
            cpu.put(V, a.less(b) ^ result.sign)
        _finish(cpu, target, result, False)
        return
    b = ~b if name in ("sbc", "rsc") else b
    carry = 0 if name == "add" else cpu.get(C, 1)
    result = a + b + carry
    if sets_flags:
        cpu.put(C, (a.resize(33) + b + carry).bit(32))
        cpu.put(V, (a.resize(34, True) + b.resize(34, True) + carry).sign ^ result.sign)
    _finish(cpu, target, result, sets_flags)


def _multiply(sets_flags: bool, cpu: Cpu, target: Register, a: Register, b: Register) -> None:
    _finish(cpu, target, read(cpu, a) * read(cpu, b), sets_flags)


def _saturate(signed: bool, cpu: Cpu, target: Register, bits: int, source: Register, *shift: Shift) -> None:
    """No compiler reads the flag that this may set."""
    word, limit = shifted(cpu, read(cpu, source), *shift or [None]), 1 << bits - signed
    write(
        cpu, target, word.maximum(cpu.word(-limit if signed else 0), True).minimum(cpu.word(limit - 1), True)
    )


def _select(
    change: Callable[[Word], Word], cpu: Cpu, target: Register, a: Operand, b: Operand, when: int
) -> None:
    write(cpu, target, holds(cpu, when).pick(read(cpu, a), change(read(cpu, b))))


def _shift_pair(kind: str, cpu: Cpu, low: Register, high: Register, by: Register | int) -> None:
    """A register's low byte is a signed count, and a negative one shifts the other way."""
    pair, count = read(cpu, low).below(read(cpu, high)), read(cpu, by).resize(8)
    ahead, back = (each.minimum(count.like(64), signed=False) for each in (count, -count))
    result = count.sign.choose(pair >> back if kind == "lsl" else pair << back, SHIFTS[kind](pair, ahead))
    for target, half in zip((low, high), result.lanes(32), strict=True):
        write(cpu, target, half)


def _save_flags(cpu: Cpu, target: Register, name: str) -> None:
    if name != "apsr":
        raise Unsupported
    write(cpu, target, concatenate([cpu.undefined(28), *(cpu.get(slot, 1) for slot in reversed(FLAGS))]))


def _restore_flags(cpu: Cpu, name: str, source: Register) -> None:
    if name != "apsr_nzcvq":
        raise Unsupported
    put_flags(cpu, FLAGS, read(cpu, source))


def _compare(run: Semantics, cpu: Cpu, *sources: object) -> None:
    run(True, cpu, None, *sources)


_LOGICAL: dict[str, Semantics] = {
    "and": partial(_logical, operator.and_),
    "orr": partial(_logical, operator.or_),
    "eor": partial(_logical, operator.xor),
    "bic": partial(_logical, lambda a, b: a & ~b),
    "orn": partial(_logical, lambda a, b: a | ~b),
}
_BINARY: dict[str, Semantics] = {
    **_LOGICAL,
    **{name: partial(_arithmetic, name) for name in ("add", "adc", "sub", "sbc", "rsb", "rsc")},
    **{kind: partial(_shift, kind) for kind in SHIFTS},
    "mul": _multiply,
}
_MAY_SET_FLAGS: dict[str, Semantics] = {
    **_BINARY,
    **dict[str, Semantics](mov=_move, mvn=_move_not, rrx=_rotate_through_carry),
}
#: Given two operands, these take their target as their first source.
WITH_THREE_OPERANDS = frozenset(name + suffix for name in _BINARY for suffix in ("", "s", "w"))
#: Each with its name inside an IT block, where the form of 16 bits sets no flag.
WITHOUT_FLAGS = {f"{name}s": name for name in _MAY_SET_FLAGS}
INTEGER: dict[str, Semantics] = {
    **{name: partial(run, False) for name, run in _MAY_SET_FLAGS.items()},
    **{f"{name}s": partial(run, True) for name, run in _MAY_SET_FLAGS.items()},
    **{f"{name}w": partial(_MAY_SET_FLAGS[name], False) for name in ("add", "sub", "mov")},
    **{
        name: partial(_compare, _BINARY[like])
        for name, like in (("cmp", "sub"), ("cmn", "add"), ("tst", "and"), ("teq", "eor"))
    },
    "movt": lambda cpu, target, half: write(cpu, target, read(cpu, target) & 0xFFFF | half << 16),
    "mrs": _save_flags,
    "msr": _restore_flags,
    "ssat": partial(_saturate, True),
    "usat": partial(_saturate, False),
    "csel": partial(_select, lambda word: word),
    "csinc": partial(_select, lambda word: word + 1),
    "csinv": partial(_select, operator.invert),
    "csneg": partial(_select, operator.neg),
    **{f"{kind}l": partial(_shift_pair, kind) for kind in ("lsl", "lsr", "asr")},
    **dict.fromkeys(("nop", "yield", "hint", "csdb", "pld", "pldw", "pli"), nothing),
}
