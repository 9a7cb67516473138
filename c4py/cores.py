"""Take turns on a machine's cores: many processes at work, or one stress run alone.

A run holds a turnstile, so no new work starts ahead of it or beside it. It waits only for compiles that have
begun, since other work gives way every few milliseconds. The locks are
``flock``s, which a killed holder gives up. In a process that has joined no lane, every turn comes at once.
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

from targets import Facts, Local, Machine

#: Tests have up to four threads, so a larger machine does more with several runs side by side.
LANE_WIDTH = 4
LOCAL = "local"
#: A compile that keeps a run waiting for longer has probably hung, and must not stop its lane for minutes.
PATIENCE = 5.0


def lanes(cores: Sequence[int]) -> list[tuple[int, ...]]:
    """Groups of neighbouring cores, none narrower than ``LANE_WIDTH`` unless the machine is."""
    count = max(1, len(cores) // LANE_WIDTH)
    return [tuple(cores[len(cores) * k // count : len(cores) * (k + 1) // count]) for k in range(count)]


class _Seat:
    """A process holds one turn at a time, so that no two can wait for each other."""

    def __init__(self, folder: Path, number: int, lane: int) -> None:
        self._folder = folder
        self.number = number
        self.rooms = {LOCAL: f"lane{lane}"}  # the name of its locks on each host
        self.turn: tuple[str, int] | None = None
        self._held: list[int] = []

    def take(self, turn: tuple[str, int] | None) -> None:
        while self._held:
            os.close(self._held.pop())
        self.turn = None
        if turn is None:
            return
        host, mode = turn
        name = self.rooms.get(host) or _file_name(host)
        room, turnstile = self._open(f"{name}.room"), self._open(f"{name}.turnstile")
        fcntl.flock(turnstile, fcntl.LOCK_EX)
        if mode == fcntl.LOCK_SH:
            fcntl.flock(room, mode)
            os.close(self._held.pop())
        else:
            _wait_until_empty(room)
        self.turn = turn

    def _open(self, name: str) -> int:
        self._held.append(os.open(self._folder / name, os.O_RDWR | os.O_CREAT, 0o666))
        return self._held[-1]


def _wait_until_empty(room: int) -> None:
    """It polls, since ``flock`` has no time limit."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(room, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.002)


_seat: _Seat | None = None  # like its affinity, this belongs to the whole process


def join_lane(folder: Path, cores: Sequence[int], worker: int) -> None:
    """Confine this process to the lane of core number ``worker``. All workers give the same ``folder``."""
    global _seat
    number, lane = _lane_of(cores, worker)
    with contextlib.suppress(OSError):  # the cores were taken away meanwhile
        os.sched_setaffinity(0, lane)
    _seat = _Seat(folder, worker, number)


def attend(host: Machine) -> int:
    """Take a lane on ``host`` too, before any work there. Returns how many cores the host has in all."""
    facts = _whole(host)
    if _seat and host.name not in _seat.rooms:
        number, lane = _lane_of(facts.cpus, _seat.number)
        number = number if host.confine(lane) else 0
        # Two names can lead to one machine, and even to this one.
        owner = "" if facts.boot == _whole(Local()).boot else _file_name(facts.boot)
        _seat.rooms[host.name] = f"{owner}lane{number}"
    return facts.cores


@functools.cache
def _whole(host: Machine) -> Facts:
    """As they were before ``confine`` narrowed them."""
    return host.facts()


def _lane_of(cores: Sequence[int], worker: int) -> tuple[int, tuple[int, ...]]:
    core = cores[worker % len(cores)]
    return next((number, lane) for number, lane in enumerate(lanes(cores)) if core in lane)


def _file_name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def working(host: str = LOCAL) -> AbstractContextManager[None]:
    """Share the cores of ``host`` with other work. Inside another turn, this lets a waiting run go first."""
    return _turn(host, fcntl.LOCK_SH)


def give_way() -> None:
    """Let a waiting run go first. Work that calls this often leaves no core idle on its account."""
    if _seat:
        _seat.take(_seat.turn)


def alone(host: str = LOCAL) -> AbstractContextManager[None]:
    return _turn(host, fcntl.LOCK_EX)


@contextlib.contextmanager
def _turn(host: str, mode: int) -> Iterator[None]:
    if _seat is None:
        yield
        return
    outer = _seat.turn
    try:
        _seat.take((host, mode))
        yield
    except Exception:
        _seat.take(outer)
        raise
    except BaseException:
        _seat.take(None)  # the process is ending, and must not wait
        raise
    _seat.take(outer)
