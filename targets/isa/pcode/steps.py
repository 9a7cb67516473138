"""An instruction's p-code, with its registers resolved to slots."""

from typing import NamedTuple


class Constant(NamedTuple):
    number: int
    bits: int


class Absolute(NamedTuple):
    """Memory at a known address, such as a literal pool's."""

    address: int
    bits: int


class Piece(NamedTuple):
    """``bits`` from ``low`` on, of a slot that has ``whole``. A negative slot is a temporary."""

    slot: int
    whole: int
    low: int
    bits: int


class Stored(NamedTuple):
    """Its pieces, the lowest first."""

    pieces: tuple[Piece, ...]
    bits: int


Value = Constant | Absolute | Stored
#: Our own operations: a jump between steps, and the instruction in a delay slot.
SKIP, DELAY = "SKIP", "DELAY"
#: Those that may go to another instruction.
TRANSFERS = frozenset({"BRANCH", "BRANCHIND", "CALL", "CALLIND", "RETURN", DELAY})


class Step(NamedTuple):
    """``operation`` is p-code's name for it. A ``SKIP`` or a ``BRANCH`` may have a condition as its input."""

    operation: str
    output: Value | None
    inputs: tuple[Value, ...]
    #: The address that a ``BRANCH`` or a ``CALL`` goes to, or the index of the step that a ``SKIP`` does.
    target: int = 0
    #: Of an opaque operation.
    name: str = ""

    @property
    def is_pure(self) -> bool:
        """Whether it only computes registers."""
        in_memory = any(isinstance(each, Absolute) for each in (self.output, *self.inputs))
        return not (
            in_memory or self.operation in TRANSFERS or self.operation in ("LOAD", "STORE", "CALLOTHER")
        )
