"""Any instruction may have a condition: its own in Arm code, or that of its IT block in Thumb code."""

from collections.abc import Callable
from typing import Any, cast

from targets.arch.arm.operands import SP, C, N, V, Z
from targets.isa.base import Meaning
from targets.isa.cpu import Cpu
from targets.isa.word import Word

#: By their encodings. Each at an odd place is the opposite of the one before it.
CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "")
ALWAYS = 14
_TESTS: tuple[Callable[[Callable[[int], Word]], Word], ...] = (
    lambda flag: flag(Z),
    lambda flag: flag(C),
    lambda flag: flag(N),
    lambda flag: flag(V),
    lambda flag: flag(C) & ~flag(Z),
    lambda flag: ~(flag(N) ^ flag(V)),
    lambda flag: ~(flag(Z) | flag(N) ^ flag(V)),
)


def holds(cpu: Cpu, condition: int) -> Word:
    if condition == ALWAYS:
        return cpu.word(1, 1)
    word = _TESTS[condition // 2](lambda slot: cpu.get(slot, 1))
    return ~word if condition % 2 else word


class _Intercepted:
    """A ``Cpu`` with another way to write its registers."""

    def __init__(self, cpu: Cpu, put: Callable[[int, Word], None]) -> None:
        self._cpu, self.put = cpu, put

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cpu, name)


def compute_if(cpu: Cpu, condition: int, meaning: Meaning) -> None:
    """For an instruction that only computes registers. The condition picks their new or old values."""
    taken, written = holds(cpu, condition), dict[int, Word]()
    meaning.run(cast(Cpu, _Intercepted(cpu, written.__setitem__)), *meaning.operands)
    for slot, word in written.items():
        cpu.put(slot, taken.pick(word, cpu.get(slot, word.bits)))


def access_if(cpu: Cpu, condition: int, meaning: Meaning) -> None:
    """Its accesses depend on the condition as on a branch, but later ones only through its registers."""
    taken, written = holds(cpu, condition), dict[int, int]()

    def put(slot: int, word: Word) -> None:
        written[slot] = word.bits
        cpu.put(slot, word)

    watched = cast(Cpu, _Intercepted(cpu, put))
    cpu.fork(taken, lambda: meaning.run(watched, *meaning.operands), lambda: None, controls=False)
    for slot, bits in written.items():
        if slot != SP:
            cpu.put(slot, cpu.get(slot, bits).depending_on(taken.picked))


def transfer_if(cpu: Cpu, condition: int, meaning: Meaning) -> None:
    cpu.fork(holds(cpu, condition), lambda: meaning.run(cpu, *meaning.operands), lambda: None, controls=True)
