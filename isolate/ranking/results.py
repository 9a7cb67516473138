"""What an isolation gives: its rankings, and what they rest on."""

from collections.abc import Mapping
from dataclasses import dataclass

from isolate.coverage.profile import Profile
from isolate.failure import Configuration
from isolate.passes.steps import Step
from isolate.settings import Level


@dataclass(frozen=True)
class Suspect:
    file: str  # relative to the compiler's source root
    function: str | None  # none at file level
    score: float  # the higher, the more suspect
    evidence: tuple[str, ...] = ()  # short phrases for the user
    lines: tuple[int, ...] = ()  # of the file, to read first

    @property
    def to_read(self) -> str:
        """As in ``lines 3-5, 9``, or empty."""
        starts = [line for line in self.lines if line - 1 not in self.lines]
        ends = [line for line in self.lines if line + 1 not in self.lines]
        spans = (
            f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)
        )
        return f"{'lines' if len(self.lines) > 1 else 'line'} {', '.join(spans)}" if self.lines else ""


@dataclass(frozen=True)
class Rankings:
    """Each has the most suspect first. Without coverage only ``fused`` has rows."""

    fused: tuple[Suspect, ...]
    test_coverage: tuple[Suspect, ...] = ()
    execution_coverage: tuple[Suspect, ...] = ()
    baseline: tuple[Suspect, ...] = ()  # plain Ochiai over the passing configurations alone


@dataclass(frozen=True)
class Isolation:
    rankings: Mapping[Level, Rankings]
    profile: Profile | None  # the files and functions that the failing compile executed
    configurations: tuple[Configuration, ...]  # the failing one first, then the most informative
    guilty_pass: str | None
    stack: tuple[str, ...]  # the functions of a crash, innermost first
    witnesses: int  # passing programs that were measured
    notes: tuple[str, ...]  # warnings, and what evidence was missing
    seconds: float
    step: Step | None = None  # the narrowest with which the failure comes

    def ranking(self, level: Level = Level.FILE) -> tuple[Suspect, ...]:
        return self.rankings[level].fused


@dataclass(frozen=True)
class ModelReport:
    """What a language model cost and said. It holds no key, so it may be stored."""

    applied: bool  # whether its order is in the ranking
    server: str
    model: str
    requests: int
    input_tokens: int
    output_tokens: int
    estimated: bool
    cost: float | None
    warnings: tuple[str, ...]
    reason: str
    looked_up: tuple[str, ...]
    level: Level
    summary: str


@dataclass(frozen=True)
class Ranked:
    """An isolation as it is printed and stored."""

    cc: str
    toolchain: str  # the build whose coverage was measured; empty if there was none
    files: tuple[Suspect, ...]
    functions: tuple[Suspect, ...]
    guilty_pass: str
    stack: tuple[str, ...]
    witnesses: int
    notes: tuple[str, ...]
    seconds: float
    llm: ModelReport | None = None
    step: str = ""  # the narrowest that the failure was traced to
    reduced: str = ""  # the program that was measured, if it was reduced from the user's

    def rows(self, level: Level) -> tuple[Suspect, ...]:
        return self.files if level is Level.FILE else self.functions

    @property
    def basis(self) -> str:
        """One line on where the ranking comes from."""
        if not self.toolchain:
            return "From what the stock compiler tells, with no coverage."
        return f"From the coverage of {self.toolchain}, with {self.witnesses} passing witnesses."


@dataclass(frozen=True)
class _Row:
    file: str
    function: str | None = None


@dataclass(frozen=True)
class SavedRanking:
    """The JSON of `c4py isolate`, or ``isolation.json``. Users also write it, so only names are needed."""

    ranking: tuple[_Row, ...] = ()
    files: tuple[_Row, ...] = ()
    functions: tuple[_Row, ...] = ()
    cc: str = ""
    toolchain: str | None = None
    guilty_pass: str | None = None
    stack: tuple[str, ...] = ()

    def suspects(self, level: Level) -> tuple[Suspect, ...]:
        rows = self.ranking or (self.files if level is Level.FILE else self.functions)
        return tuple(Suspect(row.file, row.function, 0) for row in rows)
