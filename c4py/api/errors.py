"""Let only the two exported errors out of the API."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from c4py.api.results import Test
from litmus.errors import EnvironmentFailure, InputError

_FLAG = re.compile(r"--(cc|good|on|method|model|out|checkout|commit|good-commit|build)\b(?: CMD)?(?=[ ,;]|$)")


@contextlib.contextmanager
def environment_failures() -> Iterator[None]:
    """What ends a command with status 3."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise EnvironmentFailure(f"{place}{error.strerror or error}") from error
    except MemoryError as error:
        raise EnvironmentFailure("out of memory") from error


@contextlib.contextmanager
def keywords_for_flags() -> Iterator[None]:
    """For work that a command shares, whose errors name its flags."""
    try:
        yield
    except InputError as error:
        cause = _FLAG.sub(lambda flag: flag[1].replace("-", "_"), error.cause)
        raise InputError(cause, error.file, error.line) from None


def refuse_file(path: Path, error: InputError) -> None:
    """Where a command would go on past one bad file, a call ends."""
    raise InputError(error.cause, error.file or str(path), error.line) from None


def placed(error: InputError, test: Test) -> InputError:
    """So that it tells which of many tests is bad, also one that has no file."""
    if error.file:
        return error
    return InputError(
        error.cause if test.file else f"{test.name}: {error.cause}", test.file or None, error.line
    )


@contextlib.contextmanager
def placing(test: Test) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise placed(error, test) from None
