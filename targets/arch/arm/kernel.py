"""What Linux maps at the top of memory for processors that have no atomic instructions.

libatomic calls it. It is described in the kernel's "Kernel-provided User Helpers".
"""

from collections.abc import Callable

from targets.arch.arm.memory import EXCLUSIVE, FULL
from targets.arch.arm.operands import FLAGS
from targets.isa.cpu import Cpu
from targets.isa.word import Word


def _compare_exchange(cpu: Cpu, expected: Word, new: Word) -> None:
    """It gives 0 if it stored. It also sets the carry then, which C cannot read."""
    cpu.fence(*FULL)
    old = cpu.update(cpu.get(2), new.bits, lambda _: new, EXCLUSIVE, EXCLUSIVE, expected.equals)
    cpu.fence(*FULL)
    cpu.forget(3, *FLAGS)
    cpu.put(0, (~old.equals(expected)).resize(32))


def _of_pairs(cpu: Cpu) -> None:
    _compare_exchange(cpu, cpu.load(cpu.get(0), 64, atom=32), cpu.load(cpu.get(1), 64, atom=32))


HELPERS: dict[int | None, Callable[[Cpu], None]] = {
    0xFFFF_0F60: _of_pairs,
    0xFFFF_0FA0: lambda cpu: cpu.fence(*FULL),
    0xFFFF_0FC0: lambda cpu: _compare_exchange(cpu, cpu.get(0), cpu.get(1)),
    0xFFFF_0FE0: lambda cpu: cpu.put(0, cpu.word(cpu.thread_pointer)),
}
