"""What the search finds."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from litmus.cat.terms import Check
from litmus.oracle.explorer import Execution
from litmus.oracle.graph import Graph
from litmus.oracle.stateless.protocol import Action, End
from litmus.unknown import Unknown


@dataclass(frozen=True)
class Trace:
    """One execution. All that is not by thread is by the graph's events.

    ``actions`` has the threads' own cells and values, also for reads and initial writes. In the
    ``execution``, a value that is no number is 0. ``ends`` has the threads that went no further.
    """

    graph: Graph
    execution: Execution
    actions: tuple[Action, ...]
    ends: Mapping[int, End]


@dataclass(frozen=True)
class Failure:
    """The ``thread`` ends as ``Failed``."""

    trace: Trace
    thread: int


@dataclass(frozen=True)
class Raised:
    """A check of the model that is no axiom, with the events that raise it: for a race, its two accesses."""

    trace: Trace
    check: Check
    events: tuple[int, ...]


class Outcome(NamedTuple):
    """Each thread's result, and the last value of each observed cell that was written. Both are sorted."""

    results: tuple[tuple[int, Hashable], ...]
    cells: tuple[tuple[int, Hashable], ...]


class Counts(NamedTuple):
    executions: int = 0  # complete ones
    blocked: int = 0  # those given up, since a thread is idle or excluded
    cyclic: int = 0  # complete ones with load buffering
    steps: int = 0  # answers of the threads
    model_runs: int = 0
    restarts: int = 0


@dataclass
class Exploration:
    """The search stops at a ``fault``: a failure, or an ``undefined_unless`` check. It passes the rest.

    In a ``hang`` each thread that has not finished is idle, and would be so for ever.
    Unless there is a fault or an ``unknown``, the ``outcomes`` are all that the model allows. Each has a
    function that gives one of its executions.
    """

    fault: Failure | Raised | None = None
    hang: Trace | None = None
    flags: list[Raised] = field(default_factory=list)
    unknown: Unknown | None = None
    outcomes: dict[Outcome, Callable[[], Trace]] = field(default_factory=dict)
    counts: Counts = field(default_factory=Counts)
