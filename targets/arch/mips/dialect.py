"""MIPS as herd7's files spell it. They have no delay slots.

As in herd7, all arithmetic has 64 bits, and ``sltu`` compares with signs.
"""

import operator
from collections.abc import Callable
from functools import partial
from pathlib import Path

from targets.arch.mips.memory import MEMORY
from targets.arch.mips.registers import (
    FIRST_FLOAT,
    Address,
    Register,
    locate,
    parse_operand,
    read,
    register_named,
    write,
)
from targets.isa import base
from targets.isa.base import Dialect, Meaning, Semantics, Unsupported, nothing, number, signed, split_operands
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_Operation = Callable[[Word, Word], Word]
#: The constant of each has 16 bits, which these extend by their sign, and the logical ones by zeros.
_ARITHMETIC: dict[str, _Operation] = {
    **dict.fromkeys(("add", "addu", "addi", "addiu", "daddu", "daddiu"), operator.add),
    **dict.fromkeys(("sub", "subu", "subi", "subiu"), operator.sub),
    **dict.fromkeys(("slt", "slti", "sltu", "sltiu"), lambda a, b: a.less(b).resize(64)),
}
_LOGICAL: dict[str, _Operation] = {
    **dict.fromkeys(("and", "andi"), operator.and_),
    **dict.fromkeys(("or", "ori"), operator.or_),
    **dict.fromkeys(("xor", "xori"), operator.xor),
    "nor": lambda a, b: ~(a | b),
    "dsll": lambda a, b: a << (b & 63),
}
#: herd7 has these beside the 32 others, and not as other names for some of those.
_EXTRA = {f"a{4 + index}": Register(FIRST_FLOAT + index) for index in range(4)}
_TESTS: dict[str, _Operation] = {
    **dict.fromkeys(("b", "beq"), Word.equals),
    "bne": lambda a, b: ~a.equals(b),
    "bltz": Word.less,
    "bgez": lambda a, b: ~a.less(b),
    "bgtz": lambda a, b: b.less(a),
    "blez": lambda a, b: ~b.less(a),
}


def _compute(
    operation: _Operation, by_sign: bool, cpu: Cpu, target: Register, a: Register, b: Register | int
) -> None:
    if isinstance(b, int):
        b = signed(b, 16) if by_sign else b & 0xFFFF
    write(cpu, target, operation(read(cpu, a), read(cpu, b)))


def _extract(cpu: Cpu, target: Register, source: Register, low: int, bits: int) -> None:
    write(cpu, target, read(cpu, source) >> low & (1 << bits) - 1)


def _branch(test: _Operation, cpu: Cpu, target: int, a: Register | int = 0, b: Register | int = 0) -> None:
    cpu.branch(test(read(cpu, a), read(cpu, b)), target)


def _load(bits: int, cpu: Cpu, target: Register, at: Address) -> None:
    write(cpu, target, cpu.load(locate(cpu, at), bits))


def _store(bits: int, cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(locate(cpu, at), read(cpu, source).resize(bits))


_SEMANTICS: dict[str, Semantics] = {
    **{name: MEMORY[name] for name in ("ll", "sc", "sync")},
    **{name: partial(_compute, operation, True) for name, operation in _ARITHMETIC.items()},
    **{name: partial(_compute, operation, False) for name, operation in _LOGICAL.items()},
    "li": lambda cpu, target, value: write(cpu, target, cpu.word(value & 0xFFFF)),
    "move": lambda cpu, target, source: write(cpu, target, read(cpu, source)),
    "dext": _extract,
    "lui": lambda cpu, target, value: write(cpu, target, cpu.word(value << 16, 32)),
    "lw": partial(_load, 32),
    "ld": partial(_load, 64),
    "sw": partial(_store, 32),
    "nop": nothing,
}


def _operand(text: str) -> Register | Address | int:
    offset, _, name = text.removesuffix(")").rpartition("(")
    if not (extra := _EXTRA.get(name.strip().removeprefix("$"))):
        return parse_operand(text)
    return Address(number(offset.strip() or "0"), extra) if text.endswith(")") else extra


def _parse(mnemonic: str, text: str) -> Meaning:
    name, operands = mnemonic.lower(), tuple(map(_operand, split_operands(text)))
    if name in _TESTS and isinstance(target := operands[-1], int):
        return Meaning(partial(_branch, _TESTS[name]), (target, *operands[:-1]), name != "b", target)
    if name == "jr":
        return Meaning(lambda cpu, source: cpu.jump(read(cpu, source)), operands, falls_through=False)
    if name not in _SEMANTICS:
        raise Unsupported
    return Meaning(_SEMANTICS[name], operands)


def _register(name: str) -> tuple[str, base.Register] | None:
    if extra := _EXTRA.get(name.removeprefix("$")):
        return f"${name.removeprefix('$')}", base.Register(extra.slot, 64)
    found = register_named(name)
    return (f"${found.slot}", base.Register(found.slot, 64)) if found and found.slot < FIRST_FLOAT else None


DIALECT = Dialect(
    _register,
    tuple(f"${index}" for index in range(25, 1, -1)),
    _parse,
    Path(__file__).with_name("mips-herd7.cat"),
)
