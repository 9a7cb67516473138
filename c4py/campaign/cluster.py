"""Run a campaign's calls on an existing Dask cluster, one at a time in each of its worker processes."""

import contextlib
import logging
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from c4py.system.pool import WorkerLost, usable_cores
from litmus.cache import cache_dir
from litmus.errors import EnvironmentFailure, InputError
from targets.machines import cores

R = TypeVar("R")
_TIMEOUT = 10.0
_RECOUNT_SECONDS = 1.0


@dataclass(frozen=True)
class _Task:
    worker: str
    host: str
    future: Future[Any]
    handle: Any  # Dask's own future


class Cluster:
    """``local`` means each worker's own machine. Dask runs the calls of a lost worker again elsewhere."""

    share_our_files = False

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise EnvironmentFailure("--scheduler needs Dask: pip install distributed") from None
        # What matters of its complaints reaches us as exceptions, and is reported in a line.
        logging.disable(logging.ERROR)
        self._address = address
        self._slots: dict[str, int] = {}
        self._tasks: list[_Task] = []
        self._ended = threading.Event()
        self._seats: dict[str, int] = {}  # each worker's number among those of its machine
        self._counted = 0.0
        try:  # first, since a client that fails to read it keeps Python from exiting
            distributed.comm.get_address_host_port(address, strict=False)
        except ValueError as error:
            raise InputError(f"{address!r} is not a scheduler's address: {error}") from None
        with self._explained():
            self._client: Any = distributed.Client(address, timeout=_TIMEOUT, set_as_default=False)
        self._count_workers()

    @property
    def size(self) -> int:
        return len(self._seats)

    def allot(self, host: str, slots: int) -> None:
        if host != cores.LOCAL:  # of which there are as many as workers
            self._slots[host] = slots

    def free(self, host: str) -> bool:
        full = host in self._slots and sum(task.host == host for task in self._tasks) >= self._slots[host]
        return not full and len(self._tasks) < self.size

    def next_free(self, host: str) -> str:
        busy = {task.worker for task in self._tasks}
        return next(worker for worker in self._seats if worker not in busy)

    def submit(self, host: str, call: Callable[[], R]) -> Future[R]:
        worker = self.next_free(host)
        future: Future[R] = Future()
        with self._explained():
            handle = self._client.submit(
                _seated, call, self._seats[worker], workers=[worker], allow_other_workers=True, pure=False
            )
        self._tasks.append(_Task(worker, host, future, handle))
        # It must not block: Python waits for the thread of these callbacks when it exits.
        handle.add_done_callback(lambda _: self._ended.set())
        return future

    def wait(self, seconds: float) -> None:
        self._ended.wait(seconds)
        self._ended.clear()
        self._tasks = [task for task in self._tasks if not (task.handle.done() and _fetched(task))]
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._count_workers()

    def ask(self, call: Callable[[], R]) -> R:
        """The result of ``call`` on any worker."""
        deadline = time.monotonic() + _TIMEOUT
        while not self.size:
            if time.monotonic() > deadline:
                raise EnvironmentFailure(f"the Dask scheduler at {self._address} has no workers")
            self.wait(_RECOUNT_SECONDS)
        future = self.submit(cores.LOCAL, call)
        while not future.done():
            self.wait(_RECOUNT_SECONDS)
        return future.result()

    def close(self) -> None:
        """A call that has begun runs on to its own deadline, since Dask cannot stop a thread."""
        with contextlib.suppress(OSError):
            self._client.close(timeout=2)

    def _count_workers(self) -> None:
        if self._client.status != "running":
            raise EnvironmentFailure(f"the Dask scheduler at {self._address} is gone")
        with self._explained():
            workers = self._client.sync(self._client.scheduler.ncores, callback_timeout=3 * _TIMEOUT)
        taken: Counter[str] = Counter()
        self._seats = {}
        for worker in sorted(workers):
            machine = worker.rpartition(":")[0]
            self._seats[worker] = taken[machine]
            taken[machine] += 1
        self._counted = time.monotonic()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, TypeError) as error:
            raise EnvironmentFailure(f"cannot reach the Dask scheduler at {self._address}: {error}") from None


def _fetched(task: _Task) -> bool:
    try:
        returned, value = task.handle.result(timeout=_TIMEOUT)
    except TimeoutError:  # its worker was lost with the result, and Dask computes it again
        return False
    except Exception as error:
        returned, value = False, WorkerLost(f"Dask could not run a job ({type(error).__name__})")
    (task.future.set_result if returned else task.future.set_exception)(value)
    return True


_one_at_a_time = threading.Lock()


def _seated(call: Callable[[], object], seat: int) -> tuple[bool, object]:
    """On a worker. It takes turns with the other workers of its machine, and is left as it was found."""
    with _one_at_a_time:
        usable = usable_cores()
        cores.join_lane(cache_dir(f"lanes/{socket.gethostname()}"), usable, seat)
        try:
            return True, call()
        except Exception as error:
            return False, error
        finally:
            os.sched_setaffinity(0, usable)
