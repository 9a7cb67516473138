"""What each counter of a program stands for. It is kept at the program's end, so the two always match."""

import functools
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from litmus.errors import EnvironmentFailure
from targets.toolchains.record import SourceFunction

FORMAT = 2
#: The first format counted only calls.
_READABLE = (1, FORMAT)


@dataclass(frozen=True)
class BlockLines:
    """The lines of the basic blocks, whose counters come first."""

    blocks: int = 0
    files: Sequence[str] = ()
    #: Sorted rows of a file's index, a line, a number for the function, and a block's counter.
    rows: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 4), np.int64))

    def count(self, counters: NDArray[np.int64]) -> dict[str, dict[int, int]]:
        """How often each line ran: as often as its busiest block, summed over a template's instances."""
        ran = self.rows[counters[self._counters] > 0]
        if not len(ran):
            return {}
        instances = _changes(ran[:, :3])
        busiest, places = np.maximum.reduceat(counters[ran[:, 3]], instances), ran[instances, :2]
        lines = _changes(places)
        counts, (file, line) = np.add.reduceat(busiest, lines), places[lines].T
        firsts = _changes(file[:, None])
        parts = zip(file[firsts], np.split(line, firsts[1:]), np.split(counts, firsts[1:]), strict=True)
        return {self.files[at]: dict(zip(own.tolist(), n.tolist(), strict=True)) for at, own, n in parts}

    @functools.cached_property
    def _counters(self) -> NDArray[np.int64]:
        return self.rows[:, 3].copy()


@dataclass(frozen=True)
class CallIndex:
    functions: list[SourceFunction]  # by counter, after those of the blocks
    calls: NDArray[np.int64]  # rows of a caller's index and a callee's
    lines: BlockLines

    def append_to(self, program: Path) -> None:
        listed = {"format": FORMAT, "functions": self.functions}
        listed |= {"blocks": self.lines.blocks, "files": self.lines.files}
        with zipfile.ZipFile(program, "a") as archive:
            archive.writestr("functions.json", json.dumps(listed))
            archive.writestr("calls", self.calls.astype("<i4").tobytes())
            archive.writestr("lines", self.lines.rows.astype("<i4").tobytes())


def read_index(program: Path) -> CallIndex:
    try:
        with zipfile.ZipFile(program) as archive:

            def rows(name: str, columns: int) -> NDArray[np.int64]:
                return np.frombuffer(archive.read(name), "<i4").astype(np.int64).reshape(-1, columns)

            listed, lines = json.loads(archive.read("functions.json")), BlockLines()
            if listed["format"] in _READABLE:
                if "blocks" in listed:
                    lines = BlockLines(listed["blocks"], listed["files"], rows("lines", 4))
                return CallIndex(
                    [SourceFunction(*row) for row in listed["functions"]], rows("calls", 2), lines
                )
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile):
        pass
    raise EnvironmentFailure(f"{program} has no readable index; run `c4py toolchain build llvm-coverage`")


def _changes(rows: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each run of equal rows begins."""
    return np.flatnonzero(np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)]))
