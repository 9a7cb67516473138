"""Keep what z3 found, in memory and in the user's cache, where processes share the work."""

import contextlib
import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from litmus.atomics import Order
from litmus.cat import Model
from litmus.files import cache_dir
from litmus.generator.execution import Access, Event, Execution, Shape

#: It changes with the layout of a file, and with the meaning of "only just forbidden".
FORMAT = 1
#: Shapes of up to so many events are enumerated in full, and larger ones are sampled.
EXHAUSTIVE_EVENTS = 6
_SAMPLE_SIZE = 40
_POLL_SECONDS = 0.02


class Part(NamedTuple):
    """One piece of work for z3: all of a small shape, or the sample that ``seed`` picks of a large one."""

    shape: Shape
    seed: int | None = None

    @classmethod
    def of(cls, shape: Shape, seed: int) -> "Part":
        return cls(shape, seed if sum(shape) > EXHAUSTIVE_EVENTS else None)


_loaded: dict[Path, list[Execution]] = {}


def executions(model: Model, part: Part, deadline: float | None = None) -> list[Execution]:
    """Those that the model only just forbids. Raises ``TimeoutError`` if finding them passes the deadline."""
    name = "-".join(map(str, part.shape)) + ("" if part.seed is None else f".seed-{part.seed}")
    path = cache_dir(f"executions-{FORMAT}") / f"{model.digest[:32]}.{name}.json"
    if path not in _loaded:
        found = _read(path)
        if found is None:
            with _lock(path.with_suffix(".lock"), deadline):
                if (found := _read(path)) is None:
                    found = _find(model, part, deadline)
                    _write(path, found)
        _loaded[path] = found
    return _loaded[path]


def _find(model: Model, part: Part, deadline: float | None) -> list[Execution]:
    from litmus.generator import search  # a warm cache spares loading z3

    if part.seed is None:
        return search.enumerate_shape(model, part.shape, deadline)
    return search.sample_shape(model, part.shape, part.seed, _SAMPLE_SIZE, deadline)


def _checksum(path: Path, rows: object) -> str:
    return hashlib.sha256(json.dumps([FORMAT, path.name, rows]).encode()).hexdigest()


def _read(path: Path) -> list[Execution] | None:
    """None if the file is missing or damaged."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["sum"] != _checksum(path, stored["executions"]):
            return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return [
        tuple(
            tuple(
                Event(Access(access), at, read, written, Order(order))
                for access, at, read, written, order in row
            )
            for row in rows
        )
        for rows in stored["executions"]
    ]


def _write(path: Path, found: list[Execution]) -> None:
    """A full disk, like a torn file, only costs the search again."""
    with contextlib.suppress(OSError):
        path.write_text(json.dumps({"format": FORMAT, "sum": _checksum(path, found), "executions": found}))


@contextlib.contextmanager
def _lock(path: Path, deadline: float | None) -> Iterator[None]:
    """The lock ends with its process. Where there are no locks, each process searches for itself."""
    with contextlib.ExitStack() as stack:
        while True:
            try:
                descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                stack.close()
                if deadline is not None and time.time() > deadline:
                    raise TimeoutError from None
                time.sleep(_POLL_SECONDS)
            except OSError:
                break
        yield
