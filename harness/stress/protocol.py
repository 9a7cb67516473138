"""The text that passes between Python and the runtime: a plan goes in, and a log comes out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.observation import Case, Effort, Observation, Verdict
from harness.stress.runtime import FORMAT_VERSION
from harness.stress.shape import Shape
from litmus.condition import State
from litmus.unknown import Cause

#: One of the tuner's settings. Only the runtime knows what its numbers mean.
Setting = tuple[int, ...]

_NO_LIMIT = 0
_LARGEST = 1 << 62


@dataclass(frozen=True)
class Visit:
    """A stretch of one test's run. ``counts`` has each state as the runtime printed it."""

    position: int
    counts: Mapping[bytes, int]
    iterations: int
    seconds: float
    stress_accesses: int


@dataclass(frozen=True)
class Stop:
    """A crash, a hang or the call of a missing routine, which ended the process."""

    position: int | None  # in the plan; None if the runtime could not say
    seen: Observation
    illegal_instruction: bool = False


@dataclass
class RunLog:
    started: bool = False
    ended: bool = False
    visits: list[Visit] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    stop: Stop | None = None


def write_plan(tests: Sequence[tuple[int, Shape, Case]], effort: Effort, settings: Sequence[Setting]) -> str:
    """Each test comes with its number in the executable. The layout is that of ``read_plan`` in plan.c."""
    head = (
        FORMAT_VERSION,
        effort.seed % (1 << 64),
        effort.cores or _NO_LIMIT,
        min(effort.iterations or _NO_LIMIT, _LARGEST),
        _nanoseconds(effort.seconds or _NO_LIMIT),
        _nanoseconds(effort.budget),
        min(effort.stop_after or _NO_LIMIT, _LARGEST),
        _nanoseconds(min(effort.hang_seconds, 1e6)),
    )
    lines = [_line(head), str(len(settings)), *map(_line, settings), str(len(tests))]
    for number, shape, case in tests:
        lines.append(f"{number} {case.waits:d} {shape.numbers}")
        lines += _states(shape, case.allowed)
        lines += _states(shape, filter(shape.is_witness, case.allowed))
    return "\n".join(lines) + "\n"


def _line(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))


def _nanoseconds(seconds: float) -> int:
    return math.ceil(min(seconds * 1e9, _LARGEST))


def _states(shape: Shape, states: Iterable[State]) -> list[str]:
    lines = sorted(_line(numbers) for numbers in map(shape.encode, states) if numbers is not None)
    return [str(len(lines)), *lines]


def read_log(output: bytes) -> RunLog:
    """A line that the end of the process cut short is dropped, with any counts that it would have closed."""
    log = RunLog()
    counts: dict[bytes, int] = {}
    for line in output.split(b"\n")[:-1]:
        match line.split(b" ", 3):
            case [b"state", count, _forbidden, *values]:
                counts[b"".join(values)] = int(count)
            case [b"ran", position, iterations, rest]:
                nanoseconds, accesses = map(int, rest.split())
                log.visits.append(Visit(int(position), counts, int(iterations), nanoseconds / 1e9, accesses))
                counts = {}
            case [b"setting", *_]:
                log.settings.append(tuple(map(int, line.split()[1:])))
            case [b"crash", position, name]:
                title = f"crashed with {name.decode()}"
                seen = Observation(Verdict.RUN_CRASH, message=title, title=title)
                log.stop = Stop(int(position), seen, name == b"SIGILL")
            case [b"missing", position, name]:
                reason = f"the test needs {name.decode()}, which no library provides"
                log.stop = Stop(int(position), Observation.unknown(Cause.MACHINE, reason))
            case [b"hang", position, limit]:
                message = f"made no progress in {int(limit) / 1e9:g} s of processor time"
                seen = Observation(Verdict.RUN_TIMEOUT, message=message, title="made no progress")
                log.stop = Stop(int(position), seen)
            case [b"start"]:
                log.started = True
            case [b"end"]:
                log.ended = True
    return log
