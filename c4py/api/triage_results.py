"""What the API gives back for campaigns and their findings. The fields are the keys of the commands' JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from c4py.api.results import StateCount, Verdict


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A fault that a campaign found. `replay`, `reduce`, `bisect` and `isolate` take it, or its ``path``."""

    id: str
    kind: str
    cc: str
    path: str
    title: str
    target: str
    test: str
    reduced: bool
    hits: int
    experimental: tuple[str, ...] = ()
    affected: tuple[str, ...] = ()  # the commands of the other compilers that have the fault

    def __fspath__(self) -> str:
        return self.path


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """Of all sessions in its folder. It has passed only with no ``findings`` and no ``doubt``."""

    findings: tuple[Finding, ...]
    doubt: str
    subjects: int
    iterations: int
    seconds: float
    seed: int | None
    counts: Mapping[str, int]  # the other counts of the command's JSON, such as "unknown"
    reasons: Mapping[str, int]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Replay:
    """It is ``reproduced`` if it fails as it was found. Only the verdict ``OK`` says that it is fixed."""

    id: str
    test: str
    cc: str
    verdict: Verdict
    kind: str  # of a failure
    reproduced: bool
    iterations: int
    seconds: float
    states: tuple[StateCount, ...]
    reason: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Reduction:
    """``path`` is the result's folder. If the failure is not ``reproduced``, it is the input."""

    path: str
    reproduced: bool
    id: str = ""
    kind: str = ""
    cc: str = ""
    title: str = ""
    reduced: bool = False  # nothing smaller can be found with more time
    file: str = ""
    text: str = field(default="", repr=False)
    statements_before: int = 0  # of a litmus test
    statements: int = 0
    characters_before: int = 0  # of any other source
    characters: int = 0
    inputs: tuple[str, ...] = ()  # the user's files that fail in this way
    notes: tuple[str, ...] = ()
    groups: tuple["Reduction", ...] = ()  # of a folder of crashes, which has no result of its own


@dataclass(frozen=True, kw_only=True)
class Tried:
    """A compiler of a bisection. ``result`` is "good", "bad" or "unknown"."""

    cc: str
    command: str
    verdict: str
    result: str
    reason: str = ""
    commit: str = ""  # that it was built from
    subject: str = ""


@dataclass(frozen=True, kw_only=True)
class Bisection:
    """With no ``first_bad``, each compiler that was ``tried`` is good.

    Of a checkout, ``first_bad`` and ``last_good`` are commits, and only ``commit`` is one to blame.
    """

    tried: tuple[Tried, ...]
    first_bad: str | None = None
    last_good: str | None = None
    optimisation: str | None = None
    reason: str = ""
    passing_flags: tuple[str, ...] = ()
    failing_flags: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    commit: str | None = None
    subject: str = ""
    changes: tuple[str, ...] = ()  # each FILE:FUNCTION or FILE
    candidates: tuple[str, ...] = ()  # more than one if skipped commits hide the first bad one
