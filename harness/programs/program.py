"""A whole program, as a test whose final state is its exit status and its output."""

import os
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from litmus.condition import TRUE, Condition, Quantifier, State
from litmus.files import read_limited
from litmus.test import Test

SUFFIXES = C, CXX, IR = ".c", ".cpp", ".ll"
_LANGUAGES = {".c": C, ".ll": IR, ".bc": IR, **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), CXX)}
VARIABLES = ("status", "output")
_MAX_BYTES = 16 << 20
_LITMUS_HEADER = re.compile(rb"\s*C[ \t]+[^\s(;=]+[ \t]*\r?\n")


class Failing(StrEnum):
    """Stands for the exit status of a program that has none."""

    ASSERTION = "assertion"
    CRASH = "crash"
    HANG = "hang"

    @property
    def state(self) -> State:
        return self.value, ""


def is_failure(state: State) -> bool:
    return isinstance(state[0], str)


@dataclass(frozen=True, eq=False)
class WholeProgram(Test):
    """It has no locations and no threads but those that its ``source`` makes, so nothing can transform it."""

    source: str = ""
    suffix: str = C  # tells its language

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return VARIABLES

    @cached_property
    def text(self) -> str:
        return self.source

    @property
    def statements(self) -> int:
        """Roughly."""
        return self.source.count("\n  " if self.suffix == IR else ";")

    @property
    def file_name(self) -> str:
        """Under which compilers are given it."""
        return f"test{self.suffix}"


def program_of(name: str, source: str, suffix: str, file: str = "") -> WholeProgram:
    """With a ``file``, it may include the files beside that."""
    condition = Condition(Quantifier.FORALL, TRUE)
    return WholeProgram(name, (), (), condition, file=file, source=source, suffix=suffix)


def suffix_of(path: str | Path) -> str | None:
    """That of a program's language, if the path names one. A litmus test may have any name."""
    suffix = _LANGUAGES.get(Path(path).suffix)
    if suffix and os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as stream:
            return None if _LITMUS_HEADER.match(stream.read(200)) else suffix
    return suffix


def read_source(path: str | Path) -> str:
    """Compilers take any bytes in a comment."""
    data = read_limited(path, _MAX_BYTES)
    if Path(path).suffix == ".bc":
        from targets.compilers.bitcode import as_text  # the compilers are slow to load

        return as_text(data, str(path))
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_program(path: Path) -> WholeProgram:
    """For a path that has a `suffix_of`."""
    return program_of(path.stem, read_source(path), _LANGUAGES[path.suffix], str(path))


def program_at(path: str, source: str) -> WholeProgram | None:
    """None if the file that the source was read from is no program."""
    suffix = suffix_of(path)
    return program_of(Path(path).stem, source, suffix, path) if suffix else None
