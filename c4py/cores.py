"""Take turns on a set of cores: many compiles at once, or one stress run alone."""

import contextlib
import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

#: Tests have up to four threads, so a larger machine does more with several runs side by side.
LANE_WIDTH = 4


def lanes(cores: Sequence[int]) -> list[tuple[int, ...]]:
    """Groups of neighbouring cores, none narrower than ``LANE_WIDTH`` unless the machine is."""
    count = max(1, len(cores) // LANE_WIDTH)
    return [tuple(cores[len(cores) * k // count : len(cores) * (k + 1) // count]) for k in range(count)]


@dataclass(frozen=True)
class Gate:
    """A readers-writer lock between processes, which a killed holder gives up. With no path it is always open.

    A waiting run holds the turnstile, so no new compile starts ahead of it. The workers of a lane thus fall
    into step: all build, then each runs in turn, and a core idles only while the last build ends.
    """

    path: Path | None = None

    def building(self) -> AbstractContextManager[None]:
        return self._entered(fcntl.LOCK_SH)

    def running(self) -> AbstractContextManager[None]:
        return self._entered(fcntl.LOCK_EX)

    @contextlib.contextmanager
    def _entered(self, mode: int) -> Iterator[None]:
        if self.path is None:
            yield
            return
        with _opened(f"{self.path}.room") as room:
            with _opened(f"{self.path}.turnstile") as turnstile:
                fcntl.flock(turnstile, fcntl.LOCK_EX)
                fcntl.flock(room, mode)
            yield


@contextlib.contextmanager
def _opened(path: str) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
