"""How much isolation may do, and with which builds: the ``[isolate]`` table of a config."""

from dataclasses import dataclass
from pathlib import Path

from c4py.tables import Table

LEVELS = ("file", "function")
MAX_WITNESSES = 1000


@dataclass(frozen=True)
class OwnBuild:
    """A compiler that the user built with coverage."""

    cc: str
    source: Path
    build: Path


@dataclass(frozen=True)
class Isolating:
    enabled: bool = True  # in a campaign
    seconds: float = 120.0
    witnesses: int = 20
    level: str = "file"  # what is shown, and what a language model reorders
    builds: tuple[OwnBuild, ...] = ()


def read_isolating(table: Table) -> Isolating:
    table.allow("enabled", "time", "witnesses", "level", "builds")
    if (level := table.get("level", str, Isolating.level)) not in LEVELS:
        raise table.error("level", f'{table.name("level")} must be "file" or "function", not {level!r}')
    return Isolating(
        table.get("enabled", bool, Isolating.enabled),
        table.duration("time", Isolating.seconds),
        table.integer("witnesses", Isolating.witnesses, 0, MAX_WITNESSES),
        level,
        tuple(map(_build, table.tables("builds"))),
    )


def _build(table: Table) -> OwnBuild:
    table.allow("cc", "source", "build")
    folders = {key: table.place(table.required(key)) for key in ("source", "build")}
    for key, folder in folders.items():
        if not folder.is_dir():
            raise table.error(key, f"{table.name(key)}: there is no folder {folder}")
    return OwnBuild(table.anchored(table.required("cc")), **folders)
