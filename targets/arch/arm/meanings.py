"""Give an instruction its meaning by its text, unless it is one for SLEIGH to lift."""

import re
from collections.abc import Callable
from functools import partial

from targets.arch.arm.conditions import ALWAYS, CONDITIONS, access_if, compute_if, transfer_if
from targets.arch.arm.control import ENDS, branch, branch_on_zero, call
from targets.arch.arm.floating import FLOATS, STATUS, Type, convert
from targets.arch.arm.integer import INTEGER, WITH_THREE_OPERANDS
from targets.arch.arm.memory import MEMORY
from targets.arch.arm.operands import Address, Pc, parse_operands
from targets.arch.arm.vector import MOVES, VECTOR_ACCESSES, VECTORS
from targets.isa.base import Meaning, Semantics, Unsupported, VectorArithmetic

_BRANCHES = {f"b{name}": condition for condition, name in enumerate(CONDITIONS)}
_TYPE = re.compile(r"([a-z]?)(\d+)")
_WORDS = Type("", 32)


def parse(pc: Pc, condition: int, lift: Callable[[], Meaning] | None, mnemonic: str, text: str) -> Meaning:
    """Only a branch's mnemonic may have a condition in it."""
    name, *suffixes = mnemonic.removesuffix(".w").split(".")
    operands = parse_operands(text.lower(), pc)
    if name in _BRANCHES and isinstance(target := operands[0], int):
        condition = min(condition, _BRANCHES[name])
        return Meaning(branch, (condition, target), condition != ALWAYS, target)
    if name in ("cbz", "cbnz") and isinstance(target := operands[1], int):
        return Meaning(partial(branch_on_zero, name == "cbz"), tuple(operands), target=target)
    if name == "adr":
        name, operands = "add", [operands[0], pc, operands[1]]
    elif name in WITH_THREE_OPERANDS and len(operands) == 2:
        operands.insert(0, operands[0])
    run, run_if = _semantics(pc, name, suffixes)
    if not run:
        if not lift or any(isinstance(each, Pc | Address | list) for each in operands):
            raise Unsupported
        meaning = lift()
    elif name in ENDS or _writes_pc(name, operands):
        meaning, run_if = Meaning(run, tuple(operands), falls_through=False), transfer_if
    else:
        meaning = Meaning(run, tuple(operands))
    return meaning if condition == ALWAYS else Meaning(run_if, (condition, meaning))


def _writes_pc(name: str, operands: list[object]) -> bool:
    if name.startswith(("ldm", "pop")) and isinstance(operands[-1], list):
        return isinstance(operands[-1][-1], Pc)
    return bool(operands) and isinstance(operands[0], Pc) and not name.startswith(("st", "cm", "tst", "teq"))


def _semantics(pc: Pc, name: str, suffixes: list[str]) -> tuple[Semantics | None, Semantics]:
    """With the way to run them under a condition."""
    if name in ("bl", "blx"):
        return partial(call, pc), transfer_if
    if name in MEMORY and not suffixes:
        return MEMORY[name], access_if
    if name in STATUS:
        return STATUS[name], access_if if name == "vmsr" else compute_if
    if not name.startswith("v"):
        return INTEGER.get(name) or ENDS.get(name), compute_if
    types = [Type(found[1], int(found[2])) for found in map(_TYPE.fullmatch, suffixes) if found] or [_WORDS]
    if Type("f", 16) in types or types[0].kind == "p":
        raise Unsupported
    if name in VECTOR_ACCESSES:
        return partial(VECTOR_ACCESSES[name], *types), access_if
    run: Semantics | None = (
        convert
        if name == "vcvt"
        else MOVES.get(name) or (FLOATS if types[0].kind == "f" else VECTORS).get(name)
    )
    if not run:
        raise Unsupported if types[0].kind == "f" else VectorArithmetic
    return partial(run, *types), compute_if
