"""Prologues and epilogues in one step: the routines of ``-msave-restore``, and Zcmp's instructions."""

from collections.abc import Sequence
from functools import partial

from litmus.layout import round_up
from targets.arch.riscv.registers import REGISTERS, SAVED, SLOTS
from targets.isa.base import Register, Semantics, Unsupported
from targets.isa.cpu import Cpu

_STACK, _LINK, _A0, _A1 = (SLOTS[name] for name in ("sp", "ra", "a0", "a1"))


def _push(cpu: Cpu, registers: Sequence[Register], change: int) -> None:
    """The last of the registers lies highest."""
    top = cpu.get(_STACK)
    for index, register in enumerate(reversed(registers), 1):
        cpu.store(top - index * cpu.layout.pointer_size, cpu.get(register.slot))
    cpu.put(_STACK, top + change)


def _pop(cpu: Cpu, registers: Sequence[Register], change: int) -> None:
    top = cpu.get(_STACK) + change
    for index, register in enumerate(reversed(registers), 1):
        cpu.put(register.slot, cpu.load(top - index * cpu.layout.pointer_size, top.bits))
    cpu.put(_STACK, top)


def _pop_and_return(gives_zero: bool, cpu: Cpu, registers: Sequence[Register], change: int) -> None:
    _pop(cpu, registers, change)
    if gives_zero:
        cpu.put(_A0, cpu.word(0))
    cpu.leave(cpu.get(_LINK))


def _move_arguments(saves: bool, cpu: Cpu, first: Register, second: Register) -> None:
    for argument, saved in ((_A0, first.slot), (_A1, second.slot)):
        target, source = (saved, argument) if saves else (argument, saved)
        cpu.put(target, cpu.get(source))


def _routine(saves: bool, count: int, cpu: Cpu) -> None:
    if SLOTS["a7"] not in cpu.convention.arguments:
        raise Unsupported("libraries differ on the size of this frame for RV32E")
    registers = [REGISTERS[name] for name in SAVED[count::-1]]
    size = round_up(len(registers) * cpu.layout.pointer_size, 16)
    if saves:
        _push(cpu, registers, -size)
    else:
        _pop(cpu, registers, size)


ROUTINES: dict[str, Semantics] = {
    f"__riscv_{name}_{count}": partial(_routine, name == "save", count)
    for name in ("save", "restore")
    for count in range(len(SAVED))
}
ZCMP: dict[str, Semantics] = {
    "cm.push": _push,
    "cm.pop": _pop,
    "cm.popret": partial(_pop_and_return, False),
    "cm.popretz": partial(_pop_and_return, True),
    "cm.mvsa01": partial(_move_arguments, True),
    "cm.mva01s": partial(_move_arguments, False),
}
