"""AArch64's arithmetic, flags and branches."""

import operator
from collections.abc import Callable
from functools import partial

from targets.arch.aarch64.operands import (
    LESS,
    LINK,
    SHIFTS,
    ZR,
    C,
    N,
    Operand,
    Shift,
    Z,
    read,
    shifted,
    write,
)
from targets.isa.base import Register, Semantics, Unsupported, nothing, trap
from targets.isa.cpu import Cpu, Formulas
from targets.isa.floating import CHANGED_MODE
from targets.isa.word import Word, concatenate

Binary = Callable[[Word, Word], Word]
_OPPOSITES = {"ne": "eq", "lo": "hs", "cc": "hs", "pl": "mi", "vc": "vs", "ls": "hi", "ge": "lt", "gt": "le"}
_CONDITIONS: dict[str, Callable[[Callable[[int], Word]], Word]] = {
    "eq": lambda flag: flag(Z),
    "hs": lambda flag: flag(C),
    "cs": lambda flag: flag(C),
    "mi": lambda flag: flag(N),
    "vs": lambda flag: flag(N) ^ flag(LESS),
    "hi": lambda flag: flag(C) & ~flag(Z),
    "lt": lambda flag: flag(LESS),
    "le": lambda flag: flag(Z) | flag(LESS),
}


def _holds(cpu: Cpu, condition: str) -> Word:
    if condition in ("al", "nv"):
        return cpu.word(1, 1)
    if condition in _OPPOSITES:
        return ~_holds(cpu, _OPPOSITES[condition])
    if condition not in _CONDITIONS:
        raise Unsupported("unknown condition")
    return _CONDITIONS[condition](lambda slot: cpu.get(slot, 1))


def _wide_sum(signed: bool, a: Word, b: Word, carry: Word | int = 0) -> Word:
    return a.resize(a.bits + 2, signed) + b.resize(a.bits + 2, signed) + carry


#: There may be a carry as a third operand.
_OF_SUM: Formulas = {
    N: lambda a, *rest: _wide_sum(False, a, *rest).resize(a.bits).sign,
    Z: lambda a, *rest: _wide_sum(False, a, *rest).resize(a.bits).equals(0),
    C: lambda a, *rest: _wide_sum(False, a, *rest).bit(a.bits),
    LESS: lambda *operands: _wide_sum(True, *operands).sign,
}
_OF_DIFFERENCE: Formulas = {
    N: lambda a, b: (a - b).sign,
    Z: lambda a, b: a.equals(b),
    C: lambda a, b: ~a.less(b, signed=False),
    LESS: lambda a, b: a.less(b),
}


def _of_logic(operation: Binary) -> Formulas:
    return {
        **dict.fromkeys((N, LESS), lambda a, b: operation(a, b).sign),
        Z: lambda a, b: operation(a, b).equals(0),
        C: lambda a, b: a.like(0).resize(1),
    }


def _binary(operation: Binary, flags: Formulas | None = None) -> Semantics:
    def run(cpu: Cpu, target: Register, left: Register, right: Operand, shift: Shift | None = None) -> None:
        a = read(cpu, left)
        b = shifted(cpu, right, shift, a.bits)
        write(cpu, target, operation(a, b))
        if flags:
            cpu.derive(flags, a, b)

    return run


def _discarding(semantics: Semantics) -> Semantics:
    return lambda cpu, left, right, shift=None: semantics(cpu, Register(ZR, 64), left, right, shift)


def _from_zero(semantics: Semantics) -> Semantics:
    return lambda cpu, target, *rest: semantics(cpu, target, Register(ZR, target.bits), *rest)


def _with_carry(
    invert: bool, sets_flags: bool, cpu: Cpu, target: Register, left: Register, right: Register
) -> None:
    a, b, carry = read(cpu, left), ~read(cpu, right) if invert else read(cpu, right), cpu.get(C, 1)
    write(cpu, target, a + b + carry)
    if sets_flags:
        cpu.derive(_OF_SUM, a, b, carry)


def compare_if(flags: Formulas, cpu: Cpu, left: Register, right: Operand, nzcv: int, condition: str) -> None:
    given = {N: nzcv >> 3, Z: nzcv >> 2, C: nzcv >> 1, LESS: nzcv >> 3 ^ nzcv}
    holds, a, b = _holds(cpu, condition), read(cpu, left), read(cpu, right, left.bits)
    for slot, formula in flags.items():
        cpu.put(slot, holds.pick(formula(a, b), given[slot] & 1))


def _select(
    change: Callable[[Word], Word], cpu: Cpu, target: Register, yes: Register, no: Register, when: str
) -> None:
    write(cpu, target, _holds(cpu, when).pick(read(cpu, yes), change(read(cpu, no))))


def _change_if(
    change: Callable[[Word], Word], cpu: Cpu, target: Register, source: Register, when: str
) -> None:
    word = read(cpu, source)
    write(cpu, target, _holds(cpu, when).pick(change(word), word))


def _unary(operation: Callable[[Word], Word]) -> Semantics:
    def run(cpu: Cpu, target: Register, source: Operand, shift: Shift | None = None) -> None:
        write(cpu, target, operation(shifted(cpu, source, shift, target.bits)))

    return run


def _keep(cpu: Cpu, target: Register, value: int, shift: Shift | None = None) -> None:
    old, amount = read(cpu, target), shift.amount if shift else 0
    write(cpu, target, old & ~(0xFFFF << amount) | value << amount)


def _extend(kind: str, cpu: Cpu, target: Register, source: Register) -> None:
    write(cpu, target, shifted(cpu, source, Shift(kind, 0), target.bits))


def _multiply(
    signed: bool,
    combine: Binary,
    cpu: Cpu,
    target: Register,
    left: Register,
    right: Register,
    addend: Operand = 0,
) -> None:
    a, b = (read(cpu, source).resize(target.bits, signed) for source in (left, right))
    write(cpu, target, combine(read(cpu, addend, target.bits), a * b))


def _bit_field(
    signed: bool, extracts: bool, cpu: Cpu, target: Register, source: Register, low: int, width: int
) -> None:
    field = read(cpu, source).field(low if extracts else 0, width).resize(target.bits, signed)
    write(cpu, target, field if extracts else field << low)


def _bit_field_move(
    signed: bool, cpu: Cpu, target: Register, source: Register, rotate: int, top: int
) -> None:
    if top >= rotate:
        _bit_field(signed, True, cpu, target, source, rotate, top - rotate + 1)
    else:
        _bit_field(signed, False, cpu, target, source, target.bits - rotate, top + 1)


def _insert(extracts: bool, cpu: Cpu, target: Register, source: Register, low: int, width: int) -> None:
    field, at = read(cpu, source).field(low if extracts else 0, width), 0 if extracts else low
    write(cpu, target, read(cpu, target) & ~((1 << width) - 1 << at) | field.resize(target.bits) << at)


def _extract(cpu: Cpu, target: Register, high: Register, low: Register, first: int) -> None:
    write(cpu, target, read(cpu, low).below(read(cpu, high)).field(first, target.bits))


def _reverse_within(bits: int, word: Word) -> Word:
    return word.reverse(8).reverse(bits)


def _system_register(cpu: Cpu, target: Register, name: str) -> None:
    """Floating point stays in its default mode, and its exception flags are never known."""
    if name == "nzcv":
        flags = (_holds(cpu, condition) for condition in ("vs", "cs", "eq", "mi"))
        write(cpu, target, concatenate((cpu.word(0, 28), *flags)))
        return
    if name not in ("tpidr_el0", "fpcr", "fpsr"):
        raise Unsupported
    write(
        cpu,
        target,
        cpu.undefined(64) if name == "fpsr" else cpu.word(0 if name == "fpcr" else cpu.thread_pointer),
    )


def _set_system_register(cpu: Cpu, name: str, source: Register) -> None:
    if name == "nzcv":
        v, c, z, n = read(cpu, source).field(28, 4).lanes(1)
        for slot, flag in ((N, n), (Z, z), (C, c), (LESS, n ^ v)):
            cpu.put(slot, flag)
    elif name == "fpcr":
        cpu.doubt(~read(cpu, source).equals(0), CHANGED_MODE)
    elif name != "fpsr":
        raise Unsupported


def _call(cpu: Cpu, target: Operand) -> None:
    address = read(cpu, target)
    cpu.put(LINK, cpu.word(cpu.next_address))
    cpu.call(address)


def _return(cpu: Cpu, link: Register | None = None) -> None:
    cpu.leave(cpu.get(link.slot if link else LINK))


def _branch_on(condition: str, cpu: Cpu, target: int) -> None:
    cpu.branch(_holds(cpu, condition), target)


def _shift(kind: str, a: Word, b: Word) -> Word:
    return SHIFTS[kind](a, b & a.bits - 1)


def _by_sign(sign: str, signed: bool) -> dict[str, Semantics]:
    return {
        f"{sign}mulh": _binary(partial(Word.multiply_high, signed=signed)),
        f"{sign}div": _binary(partial(Word.divide, signed=signed)),
        f"{sign}min": _binary(partial(Word.minimum, signed=signed)),
        f"{sign}max": _binary(partial(Word.maximum, signed=signed)),
        f"{sign}bfx": partial(_bit_field, signed, True),
        f"{sign}bfiz": partial(_bit_field, signed, False),
        f"{sign}bfm": partial(_bit_field_move, signed),
    }


def _and_not(a: Word, b: Word) -> Word:
    return a & ~b


_SUBS = _binary(operator.sub, _OF_DIFFERENCE)
_ADDS = _binary(operator.add, _OF_SUM)
_ANDS = _binary(operator.and_, _of_logic(operator.and_))
_CHANGES: dict[str, Callable[[Word], Word]] = {
    "inc": lambda word: word + 1,
    "inv": operator.inv,
    "neg": operator.neg,
}

#: The last operand of each is where it goes.
BRANCHES: dict[str, Semantics] = {
    "b": lambda cpu, target: cpu.jump(target),
    "cbz": lambda cpu, source, target: cpu.branch(read(cpu, source).equals(0), target),
    "cbnz": lambda cpu, source, target: cpu.branch(~read(cpu, source).equals(0), target),
    "tbz": lambda cpu, source, bit, target: cpu.branch(~read(cpu, source).bit(bit), target),
    "tbnz": lambda cpu, source, bit, target: cpu.branch(read(cpu, source).bit(bit), target),
    **{f"b.{name}": partial(_branch_on, name) for name in (*_CONDITIONS, *_OPPOSITES, "al", "nv")},
}
#: Nothing follows these.
ENDS: dict[str, Semantics] = {
    "br": lambda cpu, target: cpu.jump(read(cpu, target)),
    "ret": _return,
    "retaa": _return,
    "retab": _return,
    "brk": trap,
    "udf": trap,
}
INTEGER: dict[str, Semantics] = {
    "bl": _call,
    "blr": _call,
    "add": _binary(operator.add),
    "sub": _binary(operator.sub),
    "and": _binary(operator.and_),
    "orr": _binary(operator.or_),
    "eor": _binary(operator.xor),
    "bic": _binary(_and_not),
    "orn": _binary(lambda a, b: a | ~b),
    "eon": _binary(lambda a, b: a ^ ~b),
    "adds": _ADDS,
    "subs": _SUBS,
    "ands": _ANDS,
    "bics": _binary(_and_not, _of_logic(_and_not)),
    "cmp": _discarding(_SUBS),
    "cmn": _discarding(_ADDS),
    "tst": _discarding(_ANDS),
    "negs": _from_zero(_SUBS),
    "adc": partial(_with_carry, False, False),
    "adcs": partial(_with_carry, False, True),
    "sbc": partial(_with_carry, True, False),
    "sbcs": partial(_with_carry, True, True),
    "ngc": _from_zero(partial(_with_carry, True, False)),
    "ngcs": _from_zero(partial(_with_carry, True, True)),
    "ccmp": partial(compare_if, _OF_DIFFERENCE),
    "ccmn": partial(compare_if, _OF_SUM),
    "csel": partial(_select, lambda word: word),
    **{f"cs{name}": partial(_select, change) for name, change in _CHANGES.items()},
    **{f"c{name}": partial(_change_if, change) for name, change in _CHANGES.items()},
    "cset": _from_zero(partial(_change_if, _CHANGES["inc"])),
    "csetm": _from_zero(partial(_change_if, _CHANGES["inv"])),
    **dict.fromkeys(("mov", "movz", "adr", "adrp"), _unary(lambda word: word)),
    **dict.fromkeys(("mvn", "movn"), _unary(operator.inv)),
    "movk": _keep,
    "neg": _unary(operator.neg),
    "abs": _unary(lambda word: word.sign.choose(-word, word)),
    "clz": _unary(Word.leading_zeros),
    "ctz": _unary(Word.trailing_zeros),
    "cnt": _unary(Word.count_ones),
    "cls": _unary(lambda word: (word ^ word.shift_signed(word.bits - 1)).leading_zeros() - 1),
    "rbit": _unary(lambda word: word.reverse(1)),
    **dict.fromkeys(("rev", "rev64"), _unary(lambda word: word.reverse(8))),
    "rev16": _unary(partial(_reverse_within, 16)),
    "rev32": _unary(partial(_reverse_within, 32)),
    **{kind: _binary(partial(_shift, kind)) for kind in SHIFTS},
    **{f"{sign}xt{size}": partial(_extend, f"{sign}xt{size}") for sign in "su" for size in "bhw"},
    **dict.fromkeys(("mul", "madd", "umull", "umaddl"), partial(_multiply, False, operator.add)),
    **dict.fromkeys(("mneg", "msub", "umnegl", "umsubl"), partial(_multiply, False, operator.sub)),
    **dict.fromkeys(("smull", "smaddl"), partial(_multiply, True, operator.add)),
    **dict.fromkeys(("smnegl", "smsubl"), partial(_multiply, True, operator.sub)),
    **_by_sign("s", True),
    **_by_sign("u", False),
    "bfi": partial(_insert, False),
    "bfc": _from_zero(partial(_insert, False)),
    "bfxil": partial(_insert, True),
    "extr": _extract,
    "mrs": _system_register,
    "msr": _set_system_register,
    **dict.fromkeys(("nop", "hint", "bti", "yield", "prfm", "prfum", "csdb"), nothing),
    **dict.fromkeys(("paciasp", "autiasp", "pacibsp", "autibsp", "xpaclri"), nothing),
}
