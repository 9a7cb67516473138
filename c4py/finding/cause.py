"""What was measured of the fault behind a finding. Failures with one cause are one finding."""

from dataclasses import dataclass

from harness.observation import Verdict
from targets.compilers.weakening import Weakening
from transforms.shrink.patterns import ANY, Pattern
from transforms.shrink.workarounds import Workaround


@dataclass(frozen=True)
class RootCause:
    """It holds no path, release or name from a test."""

    kind: Verdict
    family: str  # of the compiler
    architecture: str  # the family of targets on which it was seen
    portable: bool = False  # it lies before the back end, so other targets may have it
    part: str = ""  # of the compiler, as a ``Stage`` has it; empty if that cannot be told
    options: tuple[str, ...] = ()  # the experimental ones that it needs
    message: str = ""  # the compiler's own words, less operands and types; they alone tell such a fault
    mechanism: str = ""  # how the code goes wrong, where that is known and may break any operation
    operations: tuple[Pattern, ...] = ()  # those whose code is wrong
    context: tuple[str, ...] = ()  # what else a test must have
    workarounds: tuple[Workaround, ...] = ()  # each of them, applied to the operations, cures the test
    ordering: bool = False  # fences around every access cure the test
    runs_only: bool = False  # a check of the machine code does not show it

    def may_be_in(self, family: str, architecture: str) -> bool:
        return self.family == family and (self.portable or self.architecture == architecture)

    def covers(self, other: "RootCause") -> bool:
        """Whether ``other`` is this fault again. One that needs less of a test than this does is not."""
        if self.kind != other.kind or not self.may_be_in(other.family, other.architecture):
            return False
        if self.mechanism and self.mechanism == other.mechanism:
            return True
        if self.message or other.message:
            return self.message == other.message
        return (
            not (self.mechanism and other.mechanism)
            and (self.part == other.part or not (self.part and other.part))
            and (self.workarounds, self.ordering) == (other.workarounds, other.ordering)
            and set(self.options) <= set(other.options)
            and set(self.context) <= set(other.context)
            and bool(self.operations) == bool(other.operations)
            and all(any(map(pattern.covers, other.operations)) for pattern in self.operations)
        )

    @property
    def summary(self) -> str:
        """Such as ``seq_cst 128-bit load``."""
        return self.message or " and ".join(map(_words, self.operations)) or "plain code"


@dataclass(frozen=True)
class Affected:
    """A compiler that has a finding's fault."""

    cc: str  # as the user gave it
    version: str
    architecture: str


@dataclass(frozen=True)
class Witness:
    """A small test that shows a fault, by which other compilers and later builds are tried for it."""

    test: str
    flags: tuple[str, ...] = ()  # those that it needs
    version: str = ""  # of the compiler that failed it
    weakenings: tuple[Weakening, ...] = ()  # of its IR


def _words(pattern: Pattern) -> str:
    types = () if {ANY, "32-bit"} & set(pattern.types) else pattern.types[:1]
    orders = () if ANY in pattern.orders else pattern.orders[:1]
    name = "access" if pattern.names[0] == ANY else pattern.names[0]
    operand = f"with a {pattern.operand} operand" if pattern.operand else ""
    return " ".join(filter(None, (*orders, *types, pattern.spelling, name, operand)))
