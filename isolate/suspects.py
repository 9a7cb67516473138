"""The rows of a ranking."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suspect:
    file: str  # relative to the compiler's source root
    function: str | None  # none at file level
    score: float  # the higher, the more suspect
    evidence: tuple[str, ...] = ()  # short phrases for the user
