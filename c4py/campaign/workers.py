"""Who runs a campaign's calls: by default, processes of this machine."""

import itertools
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from c4py import cores
from c4py.pool import Pool, usable_cores

R = TypeVar("R")


class Workers(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def share_our_files(self) -> bool: ...

    def free(self, host: str) -> bool:
        """Whether a call that loads the cores of ``host`` could start now."""

    def submit(self, host: str, call: Callable[[], R]) -> Future[R]: ...

    def wait(self, seconds: float) -> None:
        """Until a call ends, or for ``seconds``."""

    def close(self) -> None:
        """Abandons the calls that have not ended."""


class LocalWorkers:
    """Each process serves one host, so that a host has only as many connections as it has slots."""

    share_our_files = True

    def __init__(self, slots: Mapping[str, int], locks: Path) -> None:
        locks.mkdir(exist_ok=True)
        numbers = itertools.count()
        self._crews = {host: list(itertools.islice(numbers, count)) for host, count in slots.items()}
        self.size = sum(slots.values())
        self._pool = Pool(self.size, partial(cores.join_lane, locks, usable_cores()))

    def free(self, host: str) -> bool:
        return any(map(self._pool.idle, self._crew(host)))

    def submit(self, host: str, call: Callable[[], R]) -> Future[R]:
        return self._pool.hand(next(filter(self._pool.idle, self._crew(host))), call)

    def wait(self, seconds: float) -> None:
        self._pool.wait(seconds)

    def close(self) -> None:
        self._pool.close()

    def _crew(self, host: str) -> list[int]:
        # An earlier session may have left a failure to triage on a host that this one does not use.
        return self._crews.get(host) or list(range(self.size))
