"""What the routines of the library have in common."""

from collections.abc import Callable

from targets.isa.calls import Call
from targets.isa.word import Word
from targets.stepping.cpu import Stepper

#: It gives its result, if it has one.
Routine = Callable[[Stepper], Word | int | None]
INT_BITS = 32


def run_routine(routine: Routine, cpu: Stepper) -> None:
    give(cpu, routine(cpu))


def give(cpu: Stepper, result: Word | int | None) -> None:
    """Return from a routine. It does nothing if the routine has gone on to other code."""
    Call(cpu).give(cpu.word(result) if isinstance(result, int) else result)
    cpu.isa.leave(cpu)


def succeed(cpu: Stepper) -> int:
    return 0


def first_argument(cpu: Stepper) -> Word:
    """As a constructor or a destructor gives on Arm."""
    return cpu.argument(0)


def load_pointer(cpu: Stepper, address: Word, index: int = 0) -> Word:
    return cpu.load(address + index * cpu.layout.pointer_size, cpu.layout.pointer_bits)


def virtual(cpu: Stepper, instance: Word, index: int) -> int:
    """One of a C++ object's virtual functions."""
    return cpu.number(load_pointer(cpu, load_pointer(cpu, instance), index))


def read_text(cpu: Stepper, address: Word, most: int | None = None, ends: bool = True) -> str:
    """A character for each byte, up to the first zero if it ``ends`` there."""
    found: list[str] = []
    while len(found) != most and ((byte := cpu.number(cpu.load(address + len(found), 8))) or not ends):
        found.append(chr(byte))
    return "".join(found)


def write_text(cpu: Stepper, address: Word, text: str) -> None:
    for offset, character in enumerate(text):
        cpu.store(address + offset, cpu.word(ord(character), 8))


def decoded(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")
