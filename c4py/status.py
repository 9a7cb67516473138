"""The ways in which a command ends."""

from enum import IntEnum


class Status(IntEnum):
    CLEAN = 0
    FINDING = 1
    BAD_INPUT = 2
    ENVIRONMENT = 3


class Stopped(BaseException):
    """A signal asked this process to end.

    Not an ``Exception``, so that every ``finally`` runs and no handler takes it for a failure of its own.
    """

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal
