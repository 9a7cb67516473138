"""Decide whose job is next: shares of time between targets, and back-off after errors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from c4py.config import Entry

#: For each worker, the seconds by which a target may pass its share to use subjects that are already made.
_LEAD = 2.0
_LONGEST_PAUSE = 60.0
#: A host that is down may come back after any time. Another error that repeats this often is permanent.
_MOST_LASTING_ERRORS = 5


@dataclass(eq=False)
class TargetState:
    """What the scheduler knows of a target in this session."""

    entry: Entry
    host: str  # whose cores it loads
    spent: float = 0.0  # seconds of the jobs that have ended
    usual: float = 1.0  # the seconds of one job, lately
    errors: int = 0  # in a row
    lasting_errors: int = 0  # those of them that did not look temporary
    error: str = ""  # the latest, until a job succeeds
    paused_until: float = 0.0
    worked: bool = False
    retired: bool = False
    running: list[float] = field(default_factory=list)  # when each of its jobs started
    subjects: int = 0
    judged: int = 0
    unusable: set[Path] = field(default_factory=set)  # a file that one compiler refuses may suit another

    def load(self, now: float) -> float:
        """By when its next job would end, so that a small share does not come first in a short campaign.

        A job counts while it runs, or a compiler that hangs would get one worker after another.
        """
        running = sum(max(self.usual, now - started) for started in self.running)
        return (self.spent + running + self.usual) / self.entry.weight


class Scheduler:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.targets = [TargetState(entry, entry.target.site.name) for entry in entries]

    def choose(
        self,
        now: float,
        free: Callable[[str], bool],
        among: Sequence[TargetState] | None = None,
        has_turn: Callable[[TargetState], bool] = lambda _: False,
    ) -> TargetState | None:
        """``has_turn`` tells whether the worker that would get a target's job has made its subjects."""
        ready = [
            state
            for state in (self.targets if among is None else among)
            if not state.retired
            and state.paused_until <= now
            and not (state.errors and state.running)  # one job is enough to learn that it is back
            and free(state.host)
        ]
        busy = sum(len(state.running) for state in self.targets)
        lead = _LEAD * (busy + 1) / max((state.entry.weight for state in ready), default=1)

        def rank(state: TargetState) -> float:
            has_every_worker = 0 < busy == len(state.running)  # and may be hanging in them
            return state.load(now) - (lead if has_turn(state) and not has_every_worker else 0)

        return min(ready, key=rank, default=None)

    def started(self, state: TargetState, now: float) -> None:
        state.running.append(now)

    def ended(self, state: TargetState, started: float, now: float) -> None:
        state.running.remove(started)
        state.spent += now - started
        state.usual += (now - started - state.usual) / 2

    def succeeded(self, state: TargetState) -> None:
        if state.errors:
            # Otherwise it would get every job until it had made up the time that it was down.
            peers = [other for other in self.targets if other.host == state.host and not other.errors]
            level = min((other.spent / other.entry.weight for other in peers), default=0.0)
            state.spent = max(state.spent, level * state.entry.weight)
        state.worked, state.errors, state.lasting_errors, state.error = True, 0, 0, ""

    def failed(self, state: TargetState, cause: str, now: float, *, temporary: bool) -> float:
        """Returns the pause. A ``temporary`` error never retires a target."""
        state.error = cause
        if state.paused_until <= now:  # jobs that were in flight together count as one error
            state.errors += 1
            state.lasting_errors += not temporary
            state.paused_until = now + min(_LONGEST_PAUSE, 0.25 * 2 ** min(state.errors, 16))
        state.retired |= state.lasting_errors >= _MOST_LASTING_ERRORS
        return state.paused_until - now

    def unjudged(self) -> list[TargetState]:
        """The targets of each compiler that the user named, and of which no method has judged a subject."""
        judged = {state.entry.target.compilers for state in self.targets if state.judged}
        named = [state for state in self.targets if not state.entry.discovered]
        return [state for state in named if state.entry.target.compilers not in judged]

    @property
    def stalled(self) -> bool:
        """No target works at present, and each has had a second chance."""
        return all(state.errors >= 2 for state in self.targets)

    @property
    def none_can_work(self) -> bool:
        """Every target is retired, or none has ever worked and each has had a second chance."""
        if all(state.retired for state in self.targets):
            return True
        return all(not state.worked and (state.retired or state.errors >= 2) for state in self.targets)
