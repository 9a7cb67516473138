"""MIPS as herd7's files spell it. They have no delay slots."""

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
from targets.isa.base import Dialect, Meaning, Semantics, Unsupported, nothing, split_operands
from targets.isa.cpu import Cpu
from targets.isa.word import Word

_Operation = Callable[[Word, Word], Word]
_OPERATIONS: dict[str, _Operation] = {
    **dict.fromkeys(("add", "addu", "addi", "addiu"), lambda a, b: (a + b).resize(32)),
    **dict.fromkeys(("sub", "subu", "subi", "subiu"), lambda a, b: (a - b).resize(32)),
    **dict.fromkeys(("daddu", "daddiu"), operator.add),
    **dict.fromkeys(("slt", "slti"), lambda a, b: a.less(b).resize(32)),
    **dict.fromkeys(("sltu", "sltiu"), lambda a, b: a.less(b, signed=False).resize(32)),
    **dict.fromkeys(("and", "andi"), operator.and_),
    **dict.fromkeys(("or", "ori"), operator.or_),
    **dict.fromkeys(("xor", "xori"), operator.xor),
    "nor": lambda a, b: ~(a | b),
    "dsll": lambda a, b: a << (b & 63),
}
_TESTS: dict[str, _Operation] = {
    **dict.fromkeys(("b", "beq", "beqz"), Word.equals),
    **dict.fromkeys(("bne", "bnez"), lambda a, b: ~a.equals(b)),
    "bltz": Word.less,
    "bgez": lambda a, b: ~a.less(b),
    "bgtz": lambda a, b: b.less(a),
    "blez": lambda a, b: ~b.less(a),
}


def _compute(operation: _Operation, cpu: Cpu, target: Register, a: Register, b: Register | int) -> None:
    write(cpu, target, operation(read(cpu, a), read(cpu, b)))


def _branch(test: _Operation, cpu: Cpu, target: int, a: Register | int = 0, b: Register | int = 0) -> None:
    cpu.branch(test(read(cpu, a), read(cpu, b)), target)


def _load(bits: int, cpu: Cpu, target: Register, at: Address) -> None:
    write(cpu, target, cpu.load(locate(cpu, at), bits))


def _store(bits: int, cpu: Cpu, source: Register, at: Address) -> None:
    cpu.store(locate(cpu, at), read(cpu, source).resize(bits))


_SEMANTICS: dict[str, Semantics] = {
    **MEMORY,
    **{name: partial(_compute, operation) for name, operation in _OPERATIONS.items()},
    **dict.fromkeys(("li", "move"), lambda cpu, target, source: write(cpu, target, read(cpu, source))),
    "lui": lambda cpu, target, number: write(cpu, target, cpu.word(number << 16, 32)),
    "lw": partial(_load, 32),
    "ld": partial(_load, 64),
    "sw": partial(_store, 32),
    "sd": partial(_store, 64),
    "nop": nothing,
}


def _parse(mnemonic: str, text: str) -> Meaning:
    name, operands = mnemonic.lower(), tuple(map(parse_operand, split_operands(text)))
    if name in _TESTS and isinstance(target := operands[-1], int):
        return Meaning(partial(_branch, _TESTS[name]), (target, *operands[:-1]), name != "b", target)
    if name not in _SEMANTICS:
        raise Unsupported
    return Meaning(_SEMANTICS[name], operands)


def _register(name: str) -> tuple[str, base.Register] | None:
    found = register_named(name)
    return (f"${found.slot}", base.Register(found.slot, 64)) if found and found.slot < FIRST_FLOAT else None


DIALECT = Dialect(
    _register,
    tuple(f"${index}" for index in range(25, 1, -1)),
    _parse,
    Path(__file__).with_name("mips-herd7.cat"),
)
