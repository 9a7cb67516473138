"""The values of IR, and the registers that hold them.

``undef`` is bits that nothing wrote, as in machine code. Poison spoils a whole scalar, so a bit beside it
says where it is poison. In memory, and on its way into or out of a function, poison becomes ``undef``.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from targets.isa.base import Unsupported
from targets.isa.cpu import Cpu
from targets.isa.decoding import MISFIT
from targets.isa.word import Word

#: The slots that outlast a call. Those of SSA values are negative, and each depth of calls has its own.
DEPTH, STACK = 0, 1
RESULTS, ARGUMENTS = range(2, 200), range(200, 1000)
FRAME_SLOTS = 1 << 24
DEPTH_BITS = 32


class Lane(NamedTuple):
    """A scalar. ``poison`` is one bit, or None for 0."""

    word: Word
    poison: Word | None = None


#: The scalars of a value, in the order of ``Layout.scalars``.
Lanes = Sequence[Lane]
#: Gives an operand's value. It takes the first slot of the frame.
Reader = Callable[[Cpu, int], Lanes]
#: Takes a ``Cpu``, then the value of each operand.
Compute = Callable[..., Lanes]


def frame_of(cpu: Cpu) -> int:
    """The first slot of the running function."""
    return -(cpu.get(DEPTH, DEPTH_BITS).known or 0) * FRAME_SLOTS


def any_of(conditions: Iterable[Word | None]) -> Word | None:
    found = None
    for condition in conditions:
        if condition is not None and condition.known != 0:
            found = condition if found is None else found | condition
    return found


def settled(cpu: Cpu, lane: Lane) -> Word:
    """With ``undef`` in place of poison."""
    word, poison = lane
    return word if poison is None or poison.known == 0 else poison.choose(cpu.undefined(word.bits), word)


def defined(cpu: Cpu, lane: Lane) -> Word:
    """For an operand that must not be poison, such as an address."""
    if lane.poison is not None and lane.poison.known != 0:
        cpu.doubt_poison(lane.poison)
    return lane.word


def chosen(condition: Lane, yes: Lane, no: Lane) -> Lane:
    """Poison in the operand that is not taken does no harm."""
    test, taken = condition.word, None
    if yes.poison or no.poison:
        taken = test.choose(yes.poison or test.like(0), no.poison or 0)
    return Lane(test.choose(yes.word, no.word), any_of((condition.poison, taken)))


def lanewise(operation: Callable[..., Word]) -> Compute:
    """Of an operation on words whose result is poison just where an operand is."""

    def compute(cpu: Cpu, *operands: Lanes) -> Lanes:
        return [
            Lane(operation(*[lane.word for lane in lanes]), any_of([lane.poison for lane in lanes]))
            for lanes in zip(*operands, strict=True)
        ]

    return compute


@dataclass(slots=True)
class Register:
    """An SSA value. It gets its slots at its first use, so one that is never used is not kept."""

    #: If so, each scalar's slot is followed by one for its poison.
    may_be_poison: bool = False
    #: The place in the frame and the bits of each scalar.
    slots: tuple[tuple[int, int], ...] = ()

    def read(self, cpu: Cpu, frame: int) -> Lanes:
        if self.may_be_poison:
            return [Lane(cpu.get(frame + at, bits), cpu.get(frame + at + 1, 1)) for at, bits in self.slots]
        return [Lane(cpu.get(frame + at, bits)) for at, bits in self.slots]

    def write(self, cpu: Cpu, frame: int, value: Lanes) -> None:
        for (at, bits), lane in zip(self.slots, value, strict=bool(self.slots)):
            if lane.word.bits != bits:
                raise Unsupported(MISFIT)
            if self.may_be_poison:
                cpu.put(frame + at, lane.word)
                cpu.put(frame + at + 1, lane.poison or cpu.word(0, 1))
            else:
                cpu.put(frame + at, settled(cpu, lane))
