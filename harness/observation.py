"""What a compiled test is held to, and what it was seen to do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from litmus.condition import State
from litmus.test import Test
from litmus.unknown import Cause, Unknown
from targets.compilers.compile import Compiled


class Verdict(StrEnum):
    OK = "ok"
    FORBIDDEN = "forbidden"
    COMPILER_CRASH = "compiler-crash"
    COMPILER_TIMEOUT = "compiler-timeout"
    COMPILE_ERROR = "compile-error"
    RUN_CRASH = "run-crash"
    RUN_TIMEOUT = "run-timeout"
    RACY = "racy"
    #: A whole program's source can fail by itself.
    ASSERTION_FAILS = "assertion-fails"
    UNKNOWN = "unknown"
    #: A forbidden state of mixed code, which no compiler shows alone.
    ABI_MISMATCH = "abi-mismatch"

    @property
    def plain(self) -> "Verdict":
        """As a command gives it: only a ``kind`` tells a mismatch from another forbidden state."""
        return Verdict.FORBIDDEN if self is Verdict.ABI_MISMATCH else self

    @property
    def failed(self) -> bool:
        """Whether the compiler is at fault."""
        return self not in (Verdict.OK, Verdict.RACY, Verdict.ASSERTION_FAILS, Verdict.UNKNOWN)

    @property
    def at_compile_time(self) -> bool:
        return self in (Verdict.COMPILER_CRASH, Verdict.COMPILER_TIMEOUT, Verdict.COMPILE_ERROR)


@dataclass(frozen=True)
class Case:
    """A race-free test, with all that the model allows it. States are over ``test.variables``, unfiltered."""

    test: Test
    allowed: frozenset[State]
    waits: bool = False  # a thread may spin until another acts, so a run gives each a system thread
    #: Whether the model is one that the standard mappings are meant to implement: see ``harness.gaps``.
    follows_orders: bool = False
    #: The model's name or file, to work out the states again for a language that allows others.
    model: str = field(default="c11", compare=False)


@dataclass(frozen=True)
class Observation:
    verdict: Verdict
    histogram: Mapping[State, int] = field(default_factory=dict)
    forbidden: frozenset[State] = frozenset()  # those of the histogram that the compiler is to blame for
    iterations: int = 0
    seconds: float = 0.0
    message: str = ""  # the compiler's output, the signal, or why the verdict is unknown
    title: str = ""  # of a crash or an error: one line that is the same for the same failure
    #: Those of the histogram that the model forbids and the architecture's standard mapping reaches too.
    gaps: frozenset[State] = frozenset()
    reason: Unknown | None = None  # of an unknown verdict
    #: Of machine code that was checked, with its data. It is the same wherever the test stands in a batch.
    digest: str = field(default="", compare=False)
    #: The mnemonics around each shared access, fence and atomic routine of code that was checked.
    atomics: frozenset[str] = field(default=frozenset(), compare=False)
    #: Whether all of that code had been explored before.
    cached: bool = field(default=False, compare=False)

    @classmethod
    def unknown(cls, cause: Cause, detail: str) -> "Observation":
        return cls(Verdict.UNKNOWN).undecided(Unknown(cause, detail))

    def undecided(self, reason: Unknown) -> "Observation":
        """What was seen, with no verdict drawn from it."""
        return replace(self, verdict=Verdict.UNKNOWN, reason=reason, message=str(reason), title="")

    @classmethod
    def of_compile(cls, failed: Compiled) -> "Observation":
        if failed.declined:
            return cls.unknown(Cause.UNSUPPORTED, f"the target cannot do it: {failed.title}")
        return cls(Verdict(failed.status), message=failed.messages, title=failed.title)

    @property
    def hits(self) -> int:
        """How many iterations ended in a forbidden state."""
        return sum(self.histogram[state] for state in self.forbidden)


@dataclass(frozen=True)
class Effort:
    """Each test runs until the first of ``iterations`` and ``seconds``, or until ``stop_after`` iterations
    were forbidden. What is then left of the batch's ``budget``, in seconds, goes to the tests that most
    recently showed a new state."""

    iterations: int | None = None
    seconds: float | None = 1.0
    budget: float = 0.0
    stop_after: int | None = None
    seed: int = 0
    deadline: float | None = None  # by ``time.time()``; the limits shrink to meet it
    #: ``seconds`` also limits the confirming of a failure. A stall with no time left to prove it is unknown.
    hard_limit: bool = False
    cores: int | None = None  # the most that a run may use
    #: Given a digest of a test's machine code, says whether it deserves a part of the budget.
    favours: Callable[[str], bool] | None = None
    #: Where compilers are mixed, a sample of this many mixes stands for all. None asks for every one.
    mixes: int | None = 64
    #: Processor seconds without progress that make a hang. It counts if it repeats alone at ten times this.
    hang_seconds: float = 1.0
    #: Prove one hang in a batch, since each proof is long. After it, a test that stalls is unknown.
    one_hang: bool = False
