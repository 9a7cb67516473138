"""Give out job numbers so that a worker's jobs keep to one batch, whose subjects it then makes only once."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from c4py.campaign.job import batch_of, jobs_of
from c4py.campaign.store import Store
from c4py.campaign.subjects import positions
from c4py.config import Config, Entry


@dataclass
class _Held:
    batch: int
    taken: Counter[str] = field(default_factory=Counter)  # turns, by stream


class Numbering:
    """No two workers hold one batch. A target whose share of time does not reach for a batch skips it."""

    def __init__(self, config: Config, files: int, store: Store) -> None:
        assert config.seed is not None
        self._seed, self._size, self._files, self._store = config.seed, config.limits.batch, files, store
        streams = {entry.stream for entry in config.entries}
        self._unfinished = {stream: store.open_jobs(self._seed, stream) for stream in streams}
        #: Lower numbers were given out in their order, or by an earlier session.
        self._lowest = {stream: store.next_job(self._seed, stream) for stream in streams}
        self._held: dict[Hashable, _Held] = {}  # by worker
        self._fresh = 0  # no worker has held this batch, or a later one

    def has_turn(self, entry: Entry, worker: Hashable) -> bool:
        """Whether its next job on this worker would find its subjects made."""
        if not (held := self._held.get(worker)) or self._goes_in_order(entry):
            return False
        numbers = jobs_of(held.batch, entry.turns)
        return held.taken[entry.stream] < len(numbers) and numbers.start >= self._lowest[entry.stream]

    def take(self, entry: Entry, worker: Hashable) -> int:
        """The job is open in the store."""
        stream = entry.stream
        if self._unfinished[stream]:
            return self._unfinished[stream].pop(0)
        if self._goes_in_order(entry):
            self._lowest[stream] += 1
            return self._store.open_job(self._seed, stream)
        if not self.has_turn(entry, worker):
            batch = max(self._fresh, batch_of(self._lowest[stream] - 1, entry.turns) + 1)
            self._held[worker], self._fresh = _Held(batch), batch + 1
        held = self._held[worker]
        held.taken[stream] += 1
        number = jobs_of(held.batch, entry.turns)[held.taken[stream] - 1]
        return self._store.open_job(self._seed, stream, number)

    def put_back(self, entry: Entry, number: int) -> None:
        self._unfinished[entry.stream].append(number)

    def _goes_in_order(self, entry: Entry) -> bool:
        """A target skips no batch until it has had each of the user's files."""
        batch = batch_of(self._lowest[entry.stream], entry.turns)
        return not entry.shares_subjects or positions(batch, self._size).start < self._files
