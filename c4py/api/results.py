"""What the API gives back. The fields are the keys of the commands' JSON; later releases may add some."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

#: Final values, such as ``{"0:r0": 1, "x": 2}``. That of a pointer is the name of its location.
#: A whole program has ``{"status": 0, "output": ""}``.
State: TypeAlias = Mapping[str, int | str]


class Verdict(StrEnum):
    """Only ``OK`` says that the code is right. ``RACY`` and ``UNKNOWN`` are neither a pass nor a fault."""

    OK = "ok"
    #: The compiler took the test, for a target whose code can be neither run nor checked.
    COMPILED = "compiled"
    FORBIDDEN = "forbidden"
    COMPILER_CRASH = "compiler-crash"
    COMPILER_TIMEOUT = "compiler-timeout"
    COMPILE_ERROR = "compile-error"
    RUN_CRASH = "run-crash"
    RUN_TIMEOUT = "run-timeout"
    RACY = "racy"
    #: A whole program's source can fail by itself, whatever compiles it.
    ASSERTION_FAILS = "assertion-fails"
    UNKNOWN = "unknown"

    @property
    def failed(self) -> bool:
        """Whether the compiler is at fault."""
        return self not in (
            Verdict.OK,
            Verdict.COMPILED,
            Verdict.RACY,
            Verdict.ASSERTION_FAILS,
            Verdict.UNKNOWN,
        )


@dataclass(frozen=True, kw_only=True)
class Test:
    """A test from `parse`, `generate` or `transform`. ``text`` is a ``.litmus`` file, or a whole program."""

    __test__ = False  # or pytest would collect it from a user's module

    name: str
    text: str = field(repr=False)
    file: str = field(default="", compare=False)


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """``states`` are all that the model allows only if the verdict is ``OK``."""

    test: str
    file: str
    verdict: Verdict
    states: tuple[State, ...]
    racy: bool
    flags: tuple[str, ...]
    reason: str
    execution: str = ""  # one in which a whole program races or fails
    #: Of a whole program, as ``file:line``: the two accesses of a race, or what fails.
    lines: tuple[str, ...] = ()
    executions: int = 0  # of a whole program, that were explored


@dataclass(frozen=True, kw_only=True)
class Grown:
    """``test`` has no state that the test named ``source`` lacks."""

    test: Test
    source: str
    actions: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class StateCount:
    """A row of a run's histogram."""

    state: State
    count: int
    allowed: bool


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """A test's ``filter`` applies to ``states``, and not to ``forbidden``."""

    test: str
    file: str
    verdict: Verdict
    iterations: int
    seconds: float
    states: tuple[StateCount, ...]
    forbidden: tuple[State, ...]
    reason: str
    message: str
    #: States that the model forbids and the architecture's standard mapping reaches too. They are no fault.
    gaps: tuple[State, ...] = ()
    #: Of a whole program, as ``file:line``: the two accesses of a race, or what fails.
    lines: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """A test's ``filter`` applies to ``states``, and not to ``forbidden``."""

    test: str
    file: str
    verdict: Verdict
    kind: str  # of a failure: the verdict, or "abi-mismatch"
    states: tuple[State, ...]
    forbidden: tuple[State, ...]
    reason: str
    message: str
    execution: str  # one that reaches the first forbidden state
    mixes: int
    #: States that the model forbids and the architecture's standard mapping reaches too. They are no fault.
    gaps: tuple[State, ...] = ()
    #: Whether the test's own condition holds of ``states``. None if states that were not found could decide.
    holds: bool | None = None
    #: Of a whole program, as ``file:line``: the two accesses of a race, or what fails.
    lines: tuple[str, ...] = ()
    executions: int = 0  # of a whole program, that were explored


@dataclass(frozen=True, kw_only=True)
class Suspect:
    """A row of a ranking. ``file`` is relative to the compiler's source root."""

    file: str
    function: str | None
    score: float
    evidence: tuple[str, ...]
    lines: tuple[int, ...] = ()  # of the file, to read first


@dataclass(frozen=True, kw_only=True)
class Isolation:
    """``ranking`` has the most suspect first. If the failure is not ``reproduced``, the rest is empty."""

    reproduced: bool
    ranking: tuple[Suspect, ...] = ()
    kind: str = ""  # "crash", "hang", "rejected" or "wrong-code"
    cc: str = ""
    toolchain: str = ""  # the build whose coverage was measured
    guilty_pass: str = ""
    stack: tuple[str, ...] = ()
    witnesses: int = 0
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    step: str = ""  # the guilty step, within its pass
    reduced: str = ""  # the source that was isolated, if it is smaller than the one given
