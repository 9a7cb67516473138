"""Why a question has no answer."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Cause(Enum):
    TIME = auto()
    LIMIT = auto()  # of size, memory or states
    LOOP = auto()  # the loop at the place passes its bound, or a compiler may assume that it ends
    ENDLESS = auto()
    UNDEFINED = auto()  # undefined or unspecified behaviour, or a possible trap
    THIN_AIR = auto()
    UNWRITTEN = auto()  # a register or memory is used before anything writes it
    UNSUPPORTED = auto()
    UNDECODED = auto()
    LIBATOMIC = auto()
    VECTOR = auto()
    PROCESSOR = auto()  # the answer depends on a feature that the command does not promise
    MACHINE = auto()  # the machine or its tools cannot run the test as it needs
    UNCONFIRMED = auto()  # a failure was seen, but may not be the compiler's


@dataclass(frozen=True)
class Unknown:
    """Code decides by the ``cause``, and ``detail`` words it for a user.

    ``place`` is a line or an address, and ``instruction`` the text of the one there. ``context`` is printed
    before all else, as in "a hang was seen, but ".
    """

    cause: Cause
    detail: str
    place: str = ""
    instruction: str = ""
    context: str = ""

    def __str__(self) -> str:
        at = f" at {self.place}" if self.place else ""
        if self.instruction:
            return f"{self.context}{self.detail}: {self.instruction}{at}"
        if self.cause is Cause.LOOP:
            return f"{self.context}the loop{at} {self.detail}"
        return self.context + (f"{self.place}: {self.detail}" if self.place else self.detail)

    @property
    def gist(self) -> str:
        """One line without the place or an instruction's operands, so that like reasons add up."""
        words = self.instruction.split()
        mnemonic = next(iter(words[2:] if words[1:2] == ["="] else words), "")  # IR names a result first
        detail = self.detail.partition("\n")[0]
        return str(replace(self, detail=detail, place="", instruction=mnemonic))


class Undecided(Exception):
    """The search has no answer."""

    def __init__(self, reason: Unknown) -> None:
        super().__init__(reason)
        self.reason = reason


class TooLarge(Undecided):
    """A test's unfolded code is past a limit, which the message names."""

    def __init__(self, detail: str) -> None:
        super().__init__(Unknown(Cause.LIMIT, detail))
