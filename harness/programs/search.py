"""The settings of a program's exploration. The commands load this before they know that they need more."""

from dataclasses import dataclass, field

DEFAULT_SECONDS = 60.0


@dataclass
class Progress:
    """What is being explored and how far it has come, for another thread to print."""

    text: str = ""


@dataclass(frozen=True)
class Search:
    model: str = "c11"  # of the source
    seconds: float | None = None  # of CPU time, for the source and again for the code
    progress: Progress = field(default_factory=Progress, compare=False)
    processor_model: str | None = None  # in place of the code's own
