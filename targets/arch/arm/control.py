"""Branches, calls and jump tables."""

from functools import partial

from targets.arch.arm.conditions import holds
from targets.arch.arm.kernel import HELPERS
from targets.arch.arm.memory import locate
from targets.arch.arm.operands import CASE, LINK, Address, Pc, read, write
from targets.isa.base import Register, Semantics, trap
from targets.isa.cpu import Cpu

ARM, THUMB = Pc(8, thumb=False), Pc(4, thumb=True)
#: Thumb's ``bx`` with each register.
_EXCHANGES = range(0x4700, 0x4780, 8)


def branch(cpu: Cpu, condition: int, target: int) -> None:
    cpu.branch(holds(cpu, condition), target)


def branch_on_zero(wanted: bool, cpu: Cpu, source: Register, target: int) -> None:
    zero = read(cpu, source).equals(0)
    cpu.branch(zero if wanted else ~zero, target)


def _is_far_jump(cpu: Cpu, target: int) -> bool:
    """Without Thumb-2 only ``bl`` reaches across a large function. That of a ``bx`` is an indirect call."""
    if target not in cpu.function[1:]:
        return False
    return cpu.load(cpu.word(target), 16).known not in _EXCHANGES


def call(pc: Pc, cpu: Cpu, target: Register | int) -> None:
    address = read(cpu, target) & ~1
    cpu.put(LINK, cpu.word(cpu.next_address | pc.thumb))
    if helper := HELPERS.get(address.known):
        helper(cpu)
    elif pc.thumb and isinstance(target, int) and _is_far_jump(cpu, target):
        cpu.jump(address)
    else:
        cpu.call(address, partial(_go_to_case, cpu) if pc.thumb else None)


def _go_to_case(cpu: Cpu) -> None:
    if (case := cpu.get(CASE)).known != 0:
        cpu.put(CASE, cpu.word(0))
        cpu.jump(case)


def _exchange(cpu: Cpu, source: Register) -> None:
    if helper := HELPERS.get(read(cpu, source).known):
        helper(cpu)
        source = Register(LINK, 32)
    write(cpu, ARM, read(cpu, source), returns=source.slot == LINK)


def _table_branch(bits: int, cpu: Cpu, at: Address) -> None:
    cpu.jump(cpu.word(cpu.next_address) + (cpu.load(locate(cpu, at), bits).resize(32) << 1))


#: The next instruction does not follow these.
ENDS: dict[str, Semantics] = {
    "bx": _exchange,
    "tbb": partial(_table_branch, 8),
    "tbh": partial(_table_branch, 16),
    **dict.fromkeys(("udf", "trap", "bkpt"), trap),
}
