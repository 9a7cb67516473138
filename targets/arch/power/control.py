"""POWER's condition register, special registers, branches and traps."""

import operator
from collections.abc import Callable
from functools import partial, reduce

from targets.arch.power.decode import TESTS
from targets.arch.power.integer import LOGIC
from targets.arch.power.operands import (
    COUNT,
    LINK,
    TOC,
    Field,
    Operand,
    compare,
    condition,
    read,
    set_conditions,
)
from targets.isa.base import Meaning, Register, Semantics, nothing, trap
from targets.isa.cpu import Cpu
from targets.isa.word import Word, concatenate

_ALWAYS_TRAPS = 31


def _compare(bits: int, signed: bool, cpu: Cpu, field: Field, left: Register, right: Operand) -> None:
    compare(cpu, field, cpu.get(left.slot, bits), read(cpu, right).resize(bits), signed)


def _combine(name: str, cpu: Cpu, target: int, a: int, b: int) -> None:
    set_conditions(cpu, target, LOGIC[name](condition(cpu, a), condition(cpu, b)))


def _copy_field(cpu: Cpu, target: Field, source: Field) -> None:
    set_conditions(cpu, target.first, *(condition(cpu, source.first + bit) for bit in range(4)))


def _from_fields(cpu: Cpu, target: Register, fields: int = 0xFF) -> None:
    """Before POWER9, ``mfocrf`` leaves the other bits undefined."""
    rest = cpu.word(0, 64) if fields == 0xFF or cpu.has("power9") else cpu.undefined(64)
    bits = [
        condition(cpu, bit) if fields & 0x80 >> bit // 4 else rest.bit(31 - bit)
        for bit in reversed(range(32))
    ]
    cpu.put(target.slot, concatenate(bits).below(rest.field(32, 32)).resize(target.bits))


def _to_fields(cpu: Cpu, fields: int, source: Register) -> None:
    word = read(cpu, source)
    for bit in range(32):
        if fields & 0x80 >> bit // 4:
            set_conditions(cpu, bit, word.bit(31 - bit))


def _select(cpu: Cpu, target: Register, yes: Operand, no: Register, bit: int) -> None:
    cpu.put(target.slot, condition(cpu, bit).choose(read(cpu, yes), read(cpu, no)))


def _set_by_bit(yes: int, no: int, cpu: Cpu, target: Register, bit: int) -> None:
    cpu.put(target.slot, condition(cpu, bit).choose(cpu.word(yes), no))


def _set_by_field(cpu: Cpu, target: Register, field: Field) -> None:
    greater = condition(cpu, field.first + 1).resize(64)
    cpu.put(target.slot, condition(cpu, field.first).choose(cpu.word(-1), greater))


def _trap_if(bits: int, cpu: Cpu, tests: int, left: Register, right: Operand) -> None:
    a, b = cpu.get(left.slot, bits), read(cpu, right).resize(bits)
    every = (b.less(a, False), a.less(b, False), a.equals(b), b.less(a), a.less(b))
    chosen = (test for index, test in enumerate(every) if tests >> index & 1)
    cpu.doubt(reduce(operator.or_, chosen, cpu.word(0, 1)), "the code may trap")


def _call(cpu: Cpu, target: int | None = None) -> None:
    """With no target, to the count register. The linker sees to it that the caller's TOC pointer survives."""
    cpu.put(LINK, cpu.word(cpu.next_address))
    if target != cpu.next_address:  # which only reads the program counter
        cpu.call(cpu.get(COUNT) if target is None else target, partial(cpu.put, TOC, cpu.get(TOC)))


def _link_and_jump(cpu: Cpu, target: int) -> None:
    """No call: it gives the address of the data that it jumps over."""
    cpu.put(LINK, cpu.word(cpu.next_address))
    cpu.jump(target)


def _tested(bit: int, wanted: bool, cpu: Cpu, field: Field) -> Word:
    word = condition(cpu, field.first + bit)
    return word if wanted else ~word


def _counted(zero: bool, cpu: Cpu) -> Word:
    count = cpu.get(COUNT)
    cpu.put(COUNT, count - 1)
    return count.equals(1) if zero else ~count.equals(1)


_CONDITIONS: dict[str, Callable[..., Word]] = {
    **{
        f"b{name}": partial(_tested, bit, bool(wanted))
        for bit, names in enumerate(TESTS)
        for wanted, name in enumerate(names)
    },
    "bdz": partial(_counted, True),
    "bdnz": partial(_counted, False),
}


def branch_meaning(name: str, operands: tuple[object, ...]) -> Meaning | None:
    """None if the instruction goes on to the next one and nowhere else."""
    match name, operands:
        case "b", (int() as target,):
            return Meaning(lambda cpu, to: cpu.jump(to), operands, False, target)
        case "bcl", (int() as target,):
            return Meaning(_link_and_jump, operands, False, target)
        case "blr", ():
            return Meaning(lambda cpu: cpu.leave(cpu.get(LINK)), falls_through=False)
        case "bctr", ():
            return Meaning(lambda cpu: cpu.jump(cpu.get(COUNT)), falls_through=False)
        case "tw" | "td" | "twi" | "tdi", (tests, _, _) if tests == _ALWAYS_TRAPS:
            return Meaning(trap, falls_through=False)
        case _, (*fields, int() as target) if name in _CONDITIONS:
            return Meaning(lambda cpu: cpu.branch(_CONDITIONS[name](cpu, *fields), target), target=target)
        case _ if name.endswith("lr") and name[:-2] in _CONDITIONS:
            return Meaning(lambda cpu: cpu.leave(cpu.get(LINK), _CONDITIONS[name[:-2]](cpu, *operands)))
    return None


CONTROL: dict[str, Semantics] = {
    **{
        f"cmp{logical}{size}{immediate}": partial(_compare, bits, not logical)
        for logical in ("", "l")
        for size, bits in (("w", 32), ("d", 64))
        for immediate in ("", "i")
    },
    **{f"cr{name}": partial(_combine, name) for name in LOGIC},
    "mcrf": _copy_field,
    **dict.fromkeys(("mfcr", "mfocrf"), _from_fields),
    **dict.fromkeys(("mtcrf", "mtocrf"), _to_fields),
    "isel": _select,
    "setb": _set_by_field,
    "setbc": partial(_set_by_bit, 1, 0),
    "setbcr": partial(_set_by_bit, 0, 1),
    "setnbc": partial(_set_by_bit, -1, 0),
    "setnbcr": partial(_set_by_bit, 0, -1),
    "mflr": lambda cpu, target: cpu.put(target.slot, cpu.get(LINK)),
    "mfctr": lambda cpu, target: cpu.put(target.slot, cpu.get(COUNT)),
    "mtlr": lambda cpu, source: cpu.put(LINK, read(cpu, source)),
    "mtctr": lambda cpu, source: cpu.put(COUNT, read(cpu, source)),
    **{f"t{size}{i}": partial(_trap_if, bits) for size, bits in (("w", 32), ("d", 64)) for i in ("", "i")},
    **dict.fromkeys(("bl", "bctrl"), _call),
    ".link": lambda cpu, address: cpu.put(LINK, cpu.word(address)),
    "nop": nothing,
}
