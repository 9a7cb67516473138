"""Worker processes that can be stopped at once, outlive the loss of one, and never outlive their parent.

The standard pools offer none of the three: they wait for running calls, break when a worker dies, and
leave their workers behind after ``kill -9``.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from types import FrameType
from typing import Any, Self, TypeVar

from c4py.system.signals import SIGNALS, Stopped, signals_held
from litmus.errors import EnvironmentFailure

A = TypeVar("A")
R = TypeVar("R")

#: How long a stopped worker has to end its compilers and remove its files, here and on other hosts.
_STOP_SECONDS = 3.0
_RESEND_SECONDS = 0.05


class WorkerLost(EnvironmentFailure):
    """The process that had a call died: killed by the user, or for want of memory."""


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Connection
    future: Future[Any] | None = None


class Pool:
    """Calls and their results are pickled. ``start(number)`` runs first in each worker.

    ``submit`` uses the first ``size`` workers, and ``hand`` any.
    There is no thread: futures complete inside ``wait``.
    """

    def __init__(self, size: int, start: Callable[[int], None] | None = None) -> None:
        self.size = size
        self._start = start
        self._workers: dict[int, _Worker] = {}
        self._queue: deque[tuple[Future[Any], Callable[[], Any]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def submit(self, call: Callable[[], R]) -> Future[R]:
        future: Future[R] = Future()
        self._queue.append((future, call))
        self._dispatch()
        return future

    def idle(self, number: int) -> bool:
        return number not in self._workers or not self._workers[number].future

    def hand(self, number: int, call: Callable[[], R]) -> Future[R]:
        """Give ``call`` to this worker, which is idle."""
        future: Future[R] = Future()
        self._send(number, future, call)
        return future

    def wait(self, seconds: float | None = None) -> None:
        """Until a call ends, or for ``seconds``."""
        busy = {worker.pipe: number for number, worker in self._workers.items() if worker.future}
        ready = wait(list(busy), seconds)
        for pipe, number in busy.items():
            if pipe in ready:
                self._collect(number)
        self._dispatch()

    def map(self, function: Callable[[A], R], items: Iterable[A]) -> Iterator[R]:
        """Results in the order of ``items``, computed only a little ahead of the reader."""
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(self.submit(partial(function, item)))
            if len(pending) > 4 * self.size:
                yield self.result(pending.popleft())
        while pending:
            yield self.result(pending.popleft())

    def result(self, future: Future[R]) -> R:
        while not future.done():
            self.wait()
        return future.result()

    def close(self) -> None:
        """Abandons the calls that have not ended."""
        with signals_held():
            self._queue.clear()
            for worker in self._workers.values():
                worker.process.terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            for number in list(self._workers):
                self._reap(number, deadline - time.monotonic())

    def _dispatch(self) -> None:
        for number in range(self.size):
            if self._queue and self.idle(number):
                self._send(number, *self._queue.popleft())

    def _send(self, number: int, future: Future[R], call: Callable[[], R]) -> None:
        worker = self._workers.get(number) or self._fork(number)
        worker.future = future
        with contextlib.suppress(ConnectionError):  # a dead worker shows in wait
            worker.pipe.send(call)

    def _fork(self, number: int) -> _Worker:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        inherited = [ours, *(worker.pipe for worker in self._workers.values())]
        start = partial(self._start, number) if self._start else None
        process = context.Process(target=_serve, args=(theirs, inherited, os.getpid(), start))
        with signals_held():
            process.start()
            self._workers[number] = _Worker(process, ours)
        theirs.close()
        return self._workers[number]

    def _collect(self, number: int) -> None:
        worker = self._workers[number]
        future, worker.future = worker.future, None
        assert future is not None
        try:
            returned, value = worker.pipe.recv()
        except (EOFError, ConnectionError):
            self._reap(number, _STOP_SECONDS)
            returned, value = False, WorkerLost(f"a worker process died (status {worker.process.exitcode})")
        if returned:
            future.set_result(value)
        else:
            future.set_exception(value)

    def _reap(self, number: int, seconds: float) -> None:
        worker = self._workers.pop(number)
        worker.pipe.close()
        wait([worker.process.sentinel], max(0.0, seconds))
        assert worker.process.pid is not None
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.process.pid, signal.SIGKILL)
        worker.process.kill()
        worker.process.join()


def _serve(
    pipe: Connection, inherited: list[Connection], parent: int, start: Callable[[], None] | None
) -> None:
    os.setsid()  # Ctrl-C reaches the parent alone, which decides what stops
    for other in inherited:
        other.close()
    # Whoever reads the parent's output waits for every copy of it to close.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for number in SIGNALS:
        signal.signal(number, _stop_once)
    sys.unraisablehook = _stop_again
    threading.Thread(target=_end_with_parent, args=(parent,), daemon=True).start()
    with contextlib.suppress(Stopped):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        if start:
            start()
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                pipe.send(_attempt(pipe.recv()))
        signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)


def _attempt(call: Callable[[], object]) -> tuple[bool, object]:
    try:
        return True, call()
    except Exception as error:
        error.add_note(traceback.format_exc())  # a pickled exception loses its traceback
        return False, error


def _stop_once(number: int, frame: FrameType | None) -> None:
    """A second signal must not interrupt the cleaning up that the first began."""
    for other in SIGNALS:
        signal.signal(other, lambda *_: None)
    raise Stopped(number)


def _stop_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser, such as z3's, so the signal is sent again.

    Any other error there is shown, unless a stop has left the object half made.
    """
    if not isinstance(lost.exc_value, Stopped):
        if signal.getsignal(signal.SIGTERM) is _stop_once:
            sys.__unraisablehook__(lost)
        return
    signal.signal(signal.SIGTERM, _stop_once)
    threading.Timer(_RESEND_SECONDS, os.kill, (os.getpid(), signal.SIGTERM)).start()


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_STOP_SECONDS)
    os.killpg(0, signal.SIGKILL)
