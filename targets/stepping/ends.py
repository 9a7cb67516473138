"""What the threads of a whole program give the search, beside numbers: how they end, and odd values."""

from enum import Enum, auto
from typing import NamedTuple

from litmus.unknown import Unknown
from targets.code.code import Line
from targets.isa.word import NO_SOURCES, Word
from targets.stepping.value import Value


class Result(NamedTuple):
    """A thread's part of an outcome.

    ``lineage`` is empty for ``main``. A thread that was its parent's nth adds n, from 1, to its parent's.
    """

    lineage: tuple[int, ...]
    #: The program's exit status, if this thread ended the program.
    status: int | None
    #: What it wrote to the standard output.
    text: str


class FaultKind(Enum):
    ASSERTION = auto()
    ABORT = auto()
    MEMORY = auto()  # a null pointer, a use after free, or the like


class Fault(NamedTuple):
    """The ``text`` is an assertion's condition, or says what went wrong. Only an assertion has a ``line``."""

    kind: FaultKind
    text: str
    line: Line | None = None
    #: What was already in doubt when the thread got here, such as a use of memory that nothing wrote.
    doubt: Unknown | None = None


class Partial(NamedTuple):
    """The value of a cell in which nothing wrote the ``undefined`` bits."""

    number: int
    undefined: int


class Absent(Enum):
    """What a cell holds in place of a number."""

    FREED = "freed"
    RUNNING = "running"  # for the result of a thread that has not ended
    EXITED = "exited"  # for that of one which ended the program


def stored(word: Word) -> int | Partial:
    return Partial(word.node, word.undefined) if word.undefined else word.node


def loaded(value: object, bits: int) -> Word:
    if isinstance(value, Partial):
        return Value(value.number, bits, NO_SOURCES, value.undefined)
    assert isinstance(value, int)
    return Value(value, bits)
