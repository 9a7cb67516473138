"""The step of a compile that first adds a wrong state, or that crashes."""

from dataclasses import dataclass
from enum import StrEnum

#: The file that a stage's command reads.
BEFORE = "before.ll"


class Part(StrEnum):
    FRONT_END = "front-end"
    OPTIMISER = "optimiser"
    BACK_END = "back-end"


@dataclass(frozen=True)
class Stage:
    """Two failures have the same stage if their ``title`` is the same."""

    part: Part
    name: str = ""  # of the pass, as LLVM prints it; empty if no one pass can be told
    before: str = ""  # the module that the step takes; empty for the front end and for a crash
    after: str = ""  # the module that it gives, or the assembly if it ends in machine code
    command: str = ""  # of opt or llc, which was seen to take the step alone on ``BEFORE``; may be empty
    note: str = ""  # how it was told, or why no pass is named
    promise: str = ""  # what the pass wrongly promises, if that is its fault; it names nothing in the test
    needs: str = (
        ""  # the back end's pass without which the state does not show, though it may not be to blame
    )

    @property
    def title(self) -> str:
        """As in ``InstCombinePass in the optimiser`` or ``the back end``."""
        part = f"the {self.part.replace('-', ' ')}"
        return f"{self.name} in {part}" if self.name else part
