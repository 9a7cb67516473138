"""LIEF, which is slow to load, and so is loaded only when an object needs it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum


@contextmanager
def quiet_lief() -> Iterator[None]:
    """It would print what it makes of a damaged file."""
    import lief

    lief.logging.disable()
    lief.disable_leak_warning()
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        yield


def number_of(constant: Enum | int) -> int:
    """LIEF gives a plain number for a constant that it has no name for."""
    return int(constant.value) if isinstance(constant, Enum) else constant
