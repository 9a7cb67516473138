"""A failing compile, and the question that isolation keeps asking: does this variant of it fail too?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from harness.stages.stage import Stage
from targets.compilers.compiler import Compiler


class Kind(StrEnum):
    CRASH = "crash"
    HANG = "hang"
    REJECTED = "rejected"
    WRONG_CODE = "wrong-code"


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"  # in the same way as the failure
    UNKNOWN = "unknown"  # it failed in another way, or could not be judged


@dataclass(frozen=True)
class Ruling:
    outcome: Outcome
    output: str = ""  # what the compiler or the program said, or why the outcome is unknown


#: Rules on a C source under a compiler command: the failure's with more flags, or an instrumented build's.
Judge = Callable[[Compiler, str], Ruling]


@dataclass(frozen=True)
class Failure:
    """``judge`` fails ``source`` under ``compiler``. The source needs no other file of the user's."""

    source: str
    compiler: Compiler
    kind: Kind
    judge: Judge
    seconds: float = 10.0  # the limit of one compile by the stock compiler
    #: Finds the stage that adds a wrong state, where its IR can be judged.
    stage: Callable[[], Stage | None] = lambda: None
    unreduced: str = ""  # the user's program, if ``source`` was reduced from it

    def ask(self, flags: Iterable[str] = (), source: str | None = None) -> Ruling:
        """Rule on the same compile with more flags, or on another source."""
        return self.judge(self.compiler.with_flags(flags), self.source if source is None else source)


@dataclass(frozen=True)
class Configuration:
    """The failing source, compiled with more flags."""

    flags: tuple[str, ...]
    ruling: Ruling
