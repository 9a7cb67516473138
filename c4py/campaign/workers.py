"""Who runs a campaign's calls: by default, processes of this machine."""

import gc
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import Protocol, TypeVar

from c4py.system.pool import Pool, usable_cores
from targets.machines import cores

R = TypeVar("R")


class Workers(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def share_our_files(self) -> bool: ...

    def allot(self, host: str, slots: int) -> None:
        """Run up to this many calls at once that load the cores of ``host``."""

    def free(self, host: str) -> bool:
        """Whether a call that loads the cores of ``host`` could start now."""

    def next_free(self, host: str) -> Hashable:
        """The process that would get such a call. There is one that is free."""

    def submit(self, host: str, call: Callable[[], R]) -> Future[R]: ...

    def wait(self, seconds: float) -> None:
        """Until a call ends, or for ``seconds``."""

    def close(self) -> None:
        """Abandons the calls that have not ended."""


class LocalWorkers:
    """Each process serves one host, so that a host has only as many connections as it has slots."""

    share_our_files = True

    def __init__(self, locks: Path) -> None:
        locks.mkdir(exist_ok=True)
        self._locks, self._cores = locks, usable_cores()
        self._by_host: dict[str, list[int]] = {}
        self._seats: list[int] = []  # by worker
        self._pool = Pool(0, self._start)

    @property
    def size(self) -> int:
        return len(self._seats)

    def allot(self, host: str, slots: int) -> None:
        own = self._by_host.setdefault(host, [])
        # A host's workers get consecutive numbers, which spreads them evenly over its lanes.
        first = list(self._by_host).index(host) * cores.LANE_WIDTH
        while len(own) < slots:
            self._seats.append(first + len(own))
            own.append(self.size - 1)

    def free(self, host: str) -> bool:
        return any(map(self._pool.idle, self._serving(host)))

    def next_free(self, host: str) -> int:
        return next(filter(self._pool.idle, self._serving(host)))

    def submit(self, host: str, call: Callable[[], R]) -> Future[R]:
        return self._pool.hand(self.next_free(host), call)

    def wait(self, seconds: float) -> None:
        self._pool.wait(seconds)

    def close(self) -> None:
        self._pool.close()

    def _serving(self, host: str) -> list[int]:
        # An earlier session may have left a failure to triage on a host that this one does not use.
        return self._by_host.get(host) or list(range(self.size))

    def _start(self, worker: int) -> None:
        gc.freeze()  # or the collector would scan, and so copy, every module that the worker inherits
        cores.join_lane(self._locks, self._cores, self._seats[worker])
