"""A commit of a compiler, as evidence."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    file: str  # relative to the repository's root
    function: str | None = None  # none for a table, a macro, or a file that is not C or C++

    def __str__(self) -> str:
        return f"{self.file}:{self.function}" if self.function else self.file


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    changes: tuple[Change, ...]  # less those to tests, documents and comments


def short(id: str) -> str:
    return id[:12]
