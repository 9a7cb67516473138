"""Check the API's arguments, as click does those of the commands."""

import os
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from pathlib import Path
from reprlib import repr as brief
from typing import TypeAlias, TypeVar

from c4py.quantities import MAX_COUNT, MAX_SECONDS, MAX_SEED
from litmus.cat import built_in_models, load_model
from litmus.errors import InputError

T = TypeVar("T")
StrPath: TypeAlias = str | os.PathLike[str]


def refusal(name: str, wanted: str, value: object) -> InputError:
    return InputError(f"{name} must be {wanted}, not {brief(value)}")


def optional(check: Callable[[str, object], T], name: str, value: object) -> T | None:
    return None if value is None else check(name, value)


def several(name: str, value: object) -> list[object]:
    """One string or path stands for a list of it."""
    if isinstance(value, str | os.PathLike):
        return [value]
    if not isinstance(value, Iterable):
        raise refusal(name, "one, or a list of them", value)
    return list(value)


def integer(name: str, value: object, least: int = 1, most: int = MAX_COUNT) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise refusal(name, f"an int from {least} to {most:,}", value)
    return int(value)


def seed(value: object) -> int:
    return integer("seed", value, 0, MAX_SEED)


def seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value <= 0 or not value <= MAX_SECONDS:
        raise refusal("time", "a number of seconds, more than 0 and at most ten years", value)
    return float(value)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise refusal(name, "True or False", value)
    return value


def words(name: str, value: object, example: str = "gcc -O2") -> str:
    if not isinstance(value, str) or not value.strip() or not _system_takes(value):
        raise refusal(name, f"a string such as {example!r}", value)
    return value


def revision(name: str, value: object) -> str:
    return words(name, value, "llvmorg-19.1.0")


def machine(name: str, value: object) -> str:
    return words(name, value, "ssh:HOST")


def method(name: str, value: object) -> str:
    from harness.target import METHODS  # the compilers are slow to load

    if not isinstance(value, str) or value not in METHODS:
        raise refusal(name, f"one of {', '.join(map(repr, METHODS))}", value)
    return value


def path(name: str, value: object, wanted: str = "a path") -> Path:
    spelled = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(spelled, str) or not spelled or not _system_takes(spelled):
        raise refusal(name, wanted, value)
    return Path(spelled)


def model(name: str, value: object) -> str:
    """A name for ``load_model``, in which a ``Path`` cannot be taken for a built-in model."""
    if isinstance(value, str) and value in built_in_models():
        return value
    file = path(name, value, "a model's name or the path of a .cat file")
    if not os.path.isfile(file):
        load_model(file)  # says which models there are
    return f"./{file}" if str(file) in built_in_models() else str(file)


def _system_takes(text: str) -> bool:
    """As a file's name or a command's argument."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False
