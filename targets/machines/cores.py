"""A stress run takes a group of cores (a lane) alone, so compiles and other work wait for it.

Each lane has two ``flock``s, which the kernel releases if a holder is killed. Work holds ``cores`` shared,
and a run exclusively. Both take ``entry`` first, and a run keeps it, so no new work starts while a run waits.
A process that has joined no lane never waits.
"""

import contextlib
import fcntl
import functools
import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from targets.machines.machine import Facts, Local, Machine

#: Tests have up to four threads, so a larger machine does more with several runs side by side.
LANE_WIDTH = 4
LOCAL = "local"
#: A compile that keeps a run waiting for longer has probably hung, and must not stop its lane for minutes.
PATIENCE = 5.0


def lanes(cores: Sequence[int]) -> list[tuple[int, ...]]:
    """Groups of neighbouring cores, none narrower than ``LANE_WIDTH`` unless the machine is."""
    count = max(1, len(cores) // LANE_WIDTH)
    return [tuple(cores[len(cores) * k // count : len(cores) * (k + 1) // count]) for k in range(count)]


class _Locks:
    """A process holds one lane's locks at a time, so that no two can wait for each other."""

    def __init__(self, folder: Path, number: int, lane: int) -> None:
        self._folder = folder
        self.number = number
        self.names = {LOCAL: f"lane{lane}"}  # of its lock files, by host
        self.turn: tuple[str, int] | None = None
        self._held: list[int] = []

    def take(self, turn: tuple[str, int] | None) -> None:
        while self._held:
            os.close(self._held.pop())
        self.turn = None
        if turn is None:
            return
        host, mode = turn
        name = self.names.get(host) or _file_name(host)
        cores, entry = self._open(f"{name}.cores"), self._open(f"{name}.entry")
        fcntl.flock(entry, fcntl.LOCK_EX)
        if mode == fcntl.LOCK_SH:
            fcntl.flock(cores, mode)
            os.close(self._held.pop())
        else:
            _lock_exclusively(cores)
        self.turn = turn

    def _open(self, name: str) -> int:
        self._held.append(os.open(self._folder / name, os.O_RDWR | os.O_CREAT, 0o666))
        return self._held[-1]


def _lock_exclusively(file: int) -> None:
    """It polls, since ``flock`` has no time limit."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.002)


_locks: _Locks | None = None  # like its affinity, this belongs to the whole process


def join_lane(folder: Path, cores: Sequence[int], worker: int) -> None:
    """Confine this process to the lane of core number ``worker``. All workers give the same ``folder``."""
    global _locks
    number, lane = _lane_of(cores, worker)
    with contextlib.suppress(OSError):  # the cores were taken away meanwhile
        os.sched_setaffinity(0, lane)
    _locks = _Locks(folder, worker, number)


def attend(host: Machine) -> int:
    """Take a lane on ``host`` too, before any work there. Returns how many cores the host has in all."""
    facts = _unconfined_facts(host)
    if _locks and host.name not in _locks.names:
        number, lane = _lane_of(facts.cpus, _locks.number)
        number = number if host.confine(lane) else 0
        # Two names can lead to one machine, and even to this one.
        owner = "" if facts.boot == _unconfined_facts(Local()).boot else _file_name(facts.boot)
        _locks.names[host.name] = f"{owner}lane{number}"
    return facts.cores


@functools.cache
def _unconfined_facts(host: Machine) -> Facts:
    """As they were before ``confine`` narrowed them."""
    return host.facts()


def _lane_of(cores: Sequence[int], worker: int) -> tuple[int, tuple[int, ...]]:
    core = cores[worker % len(cores)]
    return next((number, lane) for number, lane in enumerate(lanes(cores)) if core in lane)


def _file_name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def working(host: str = LOCAL) -> AbstractContextManager[None]:
    """Share the cores of ``host`` with other work. Inside another turn, this lets a waiting run go first."""
    return _turn((host, fcntl.LOCK_SH))


def give_way() -> None:
    """Let a waiting run go first. Long work calls this often, so that the run need not wait for it."""
    if _locks:
        _locks.take(_locks.turn)


def alone(host: str = LOCAL) -> AbstractContextManager[None]:
    return _turn((host, fcntl.LOCK_EX))


def aside() -> AbstractContextManager[None]:
    """For work that is expected to take minutes: each run meanwhile would wait out its ``PATIENCE``."""
    return _turn(None)


@contextlib.contextmanager
def _turn(turn: tuple[str, int] | None) -> Iterator[None]:
    if _locks is None:
        yield
        return
    outer = _locks.turn
    try:
        _locks.take(turn)
        yield
    except Exception:
        _locks.take(outer)
        raise
    except BaseException:
        _locks.take(None)  # the process is ending, and must not wait
        raise
    _locks.take(outer)
