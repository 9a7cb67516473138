"""What an instruction set says of itself, so that SLEIGH's p-code for it can be run."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from litmus.oracle.softfloat import Nans
from targets.isa.base import Meaning
from targets.isa.word import Word


class Delayed(Meaning):
    """A branch with a delay slot. The ``Meaning`` of the instruction there becomes its last operand."""


@dataclass(frozen=True, eq=False)
class Spec:
    """Names are SLEIGH's. An instruction with another register or opaque operation is unsupported."""

    language: str
    #: The slot of each register. None of them overlaps another, and none has over 128 bits.
    slots: Mapping[str, int]
    #: From a mnemonic and operands, an instruction that is not to be lifted. Raises ``Unsupported``.
    #: It must take each that sets the context of others, such as Thumb's ``it``: SLEIGH never forgets that.
    own: Callable[[str, str], Meaning | None]
    #: The bits of the widest access that is single-copy atomic.
    widest: int
    #: The mnemonic and operands of an instruction that SLEIGH lacks or misreads, for ``own``.
    disassemble: Callable[[bytes], tuple[str, str] | None] = lambda code: None
    #: Those of the registers that hold one bit.
    flags: Collection[str] = ()
    #: Registers that mean nothing from one instruction to the next.
    temporaries: Collection[str] = ()
    #: The register that is always zero, if there is one.
    zero: str = ""
    #: Each takes a ``Cpu`` and words, and gives a word if it has a result.
    opaque: Mapping[str, Callable[..., Word | None]] = field(default_factory=dict)
    #: Values for SLEIGH's context variables, such as the one that chooses Thumb.
    context: Mapping[str, int] = field(default_factory=dict)
    #: Which NaN an operation gives. By default it is undefined.
    nans: Nans | None = None
    #: With delay slots: an instruction whose p-code is one opaque operation, and that operation. SLEIGH is
    #: shown it in each slot, so that the real one can come from ``own``.
    delay_marker: tuple[bytes, str] | None = None
