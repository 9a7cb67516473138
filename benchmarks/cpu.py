"""Read processor time, which unlike the clock does not depend on what else the machine is doing."""

import contextlib
import resource
import time

import psutil


def children_seconds() -> float:
    """Of the processes that have ended and were waited for, with all that they waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds() -> float:
    """Of this process and those."""
    return time.process_time() + children_seconds()


class Meter:
    """Tells a running c4py's own time from that of the programs that it starts. It must be our only child."""

    def __init__(self, c4py: psutil.Process) -> None:
        self._c4py, self._before = c4py, children_seconds()
        self._own: dict[int, float] = {}

    def sample(self) -> list[psutil.Process]:
        """Returns c4py's own processes. What they use after the last sample counts for the others."""
        ours = []
        with contextlib.suppress(psutil.Error):
            for each in (self._c4py, *self._c4py.children()):
                with contextlib.suppress(psutil.Error):
                    if each.exe() == self._c4py.exe():
                        self._own[each.pid] = sum(each.cpu_times()[:2])
                        ours.append(each)
        return ours

    @property
    def seconds(self) -> float:
        """In all, once it has ended."""
        return children_seconds() - self._before

    @property
    def share_of_others(self) -> float:
        return 1 - sum(self._own.values()) / self.seconds
