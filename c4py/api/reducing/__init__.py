"""The work of ``reduce`` for each kind of input."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from litmus.errors import InputError

SECONDS, OUT = 600.0, "c4py-reduced"


@dataclass(frozen=True)
class Request:
    cc: str | None = None
    good: str | None = None
    seconds: float = SECONDS
    out: Path = Path(OUT)
    method: str | None = None
    machine: str | None = None
    model: str = "c11"
    tools: bool = True  # C-Vise and llvm-reduce may go on


@dataclass(frozen=True)
class Listener:
    progress: Callable[[str], None]
    bad_file: Callable[[Path, InputError], None]  # one of a folder
