"""Read the notes of a whole build into an `Index`, which is kept in the cache."""

import contextlib
import json
import os
import tempfile
import zipfile
from array import array
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from isolate.coverage import generated
from isolate.coverage.gcov_files import Graph, read_notes
from isolate.coverage.gcov_index import COLUMNS, NONE, Index
from isolate.coverage.gcov_names import demangled, plain_name
from litmus.cache import cache_dir
from litmus.errors import InputError
from targets.memo import digest
from targets.toolchains.record import SourceFunction

FORMAT = 2


def load_index(source: Path, build: Path) -> Index:
    """Reading the notes of a compiler takes a while, so the result is kept until one of them changes."""
    notes = sorted(
        Path(top, name) for top, _, names in os.walk(build) for name in names if name.endswith(".gcno")
    )
    if not notes:
        raise InputError("it holds no .gcno file, so it was not built with coverage", str(build))
    stamp = digest(FORMAT, str(source), [(str(path), path.stat().st_mtime_ns) for path in notes])
    kept = cache_dir("gcov") / f"{digest(str(build))}.npz"
    with (
        contextlib.suppress(OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile),
        np.load(kept) as stored,
    ):
        was, objects, files, functions = json.loads(stored["names"].tobytes())
        if was == stamp:
            columns = {name: stored[name] for name in stored.files if name != "names"}
            return Index(objects, files, [SourceFunction(*each) for each in functions], columns)
    index = _Indexer(source, build).read(notes)
    names = json.dumps([stamp, index.objects, index.files, index.functions]).encode()
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=kept.parent) as aside:
        arrays = {"names": np.frombuffer(names, np.uint8), **index.columns}
        np.savez(f"{aside}/index.npz", **arrays)  # type: ignore[arg-type]
        os.replace(f"{aside}/index.npz", kept)
    return index


class _Indexer:
    def __init__(self, source: Path, build: Path) -> None:
        self.source, self.build = source, build
        self.columns = {
            f"{table}.{name}": array("q" if table == "graph" else "i")
            for table, names in COLUMNS.items()
            for name in names
        }
        self.files: dict[str, int] = {}
        self.numbers: dict[str, int] = {}  # of the files, by the names that the notes use
        self.lines: dict[tuple[int, int], int] = {}
        self.functions: dict[tuple[int, str, int, int], int] = {}

    def read(self, notes: Sequence[Path]) -> Index:
        for number, path in enumerate(notes):
            made = generated.generated_source(path)
            origins = generated.origins(made, self.source) if made else None
            for graph in read_notes(path):
                self._add(number, graph, origins)
        if not self.lines:
            raise InputError(f"no notes in {self.build} are of files under this folder", str(self.source))
        for file, line in self.lines:
            self._append("line", file, line)
        files = list(self.files)
        names = demangled([symbol for _, symbol, _, _ in self.functions])
        functions = [
            SourceFunction(files[file], name, first, last)
            for (file, _, first, last), name in zip(self.functions, names, strict=True)
        ]
        for name in files:
            functions += generated.forms(self.source, name) if name.endswith(generated.DESCRIPTIONS) else ()
        objects = [str(path.relative_to(self.build).with_suffix("")) for path in notes]
        return Index(
            objects, files, functions, {name: np.asarray(each) for name, each in self.columns.items()}
        )

    def _file(self, path: str) -> int:
        """System headers and what the build wrote are never suspects."""
        if path not in self.numbers:
            real, source, build = (Path(each).resolve() for each in (path, self.source, self.build))
            made = real.is_relative_to(build) and not source.is_relative_to(build)
            ours = real.is_relative_to(source) and not made
            self.numbers[path] = (
                self.files.setdefault(str(real.relative_to(source)), len(self.files)) if ours else NONE
            )
        return self.numbers[path]

    def _append(self, table: str, *values: int) -> None:
        for name, value in zip(COLUMNS[table], values, strict=True):
            self.columns[f"{table}.{name}"].append(value)

    def _add(
        self, number: int, graph: Graph, origins: Mapping[generated.Mention, generated.Place] | None
    ) -> None:
        # Generated files also include code that people wrote.
        lines = [each for each in graph.lines if not each[0].endswith(generated.DESCRIPTIONS)]
        function = NONE
        if origins:
            name = plain_name(graph.symbol)
            traced = ((origins.get((name, file, line)), block) for file, line, block in graph.lines)
            lines += [(*origin, block) for origin, block in traced if origin]
        ours = [(file, line, block) for path, line, block in lines if (file := self._file(path)) != NONE]
        if not ours:
            return
        if self._file(graph.file) != NONE and not graph.file.endswith(generated.DESCRIPTIONS):
            identity = (self._file(graph.file), graph.symbol, graph.first_line, graph.last_line)
            function = self.functions.setdefault(identity, len(self.functions))
        place, below, senders = _preorder(graph)
        mentions = sorted(
            {
                (self.lines.setdefault((file, line), len(self.lines)), place[block])
                for file, line, block in ours
            }
        )
        sizes = len(graph.counted), len(below), len(mentions)
        self._append("graph", number << 32 | graph.ident, graph.checksum, function, *sizes)
        column = self.columns
        column["counter.source"].extend([place[source] for source, _ in graph.counted])
        column["counter.target"].extend([place[target] for _, target in graph.counted])
        column["block.below"].extend(below)
        column["block.sender"].extend(senders)
        column["mention.line"].extend([line for line, _ in mentions])
        column["mention.block"].extend([block for _, block in mentions])


def _preorder(graph: Graph) -> tuple[list[int], list[int], list[int]]:
    """Each block's new number; by that, the size of its subtree and the source of the arc above it.

    The exit is made one with the entry, so that every block sends on as much as it gets.
    """
    neighbours: list[list[tuple[int, bool]]] = [[] for _ in range(graph.blocks)]
    for source, target in graph.tree:
        target = 0 if target == 1 else target
        neighbours[source].append((target, False))
        neighbours[target].append((source, True))
    place = [NONE] * graph.blocks
    parents: list[int] = []
    senders: list[int] = []
    for root in range(graph.blocks):
        waiting = [(root, NONE, True)] if root != 1 else []
        while waiting:
            block, parent, sends = waiting.pop()
            if place[block] == NONE:
                place[block] = own = len(parents)
                parents.append(parent)
                senders.append(own if sends else parent)
                waiting += [(other, own, upward) for other, upward in neighbours[block]]
    place[1] = 0
    below = [1] * len(parents)
    for own in range(len(parents) - 1, 0, -1):
        if parents[own] != NONE:
            below[parents[own]] += below[own]
    return place, below, senders
