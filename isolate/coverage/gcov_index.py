"""The notes of a whole build as arrays, which turn counters into counts of lines and functions at once.

gcov counts only the arcs outside a spanning tree. A tree arc carries what the blocks below it have in
excess, and with blocks in preorder that is the difference of two running sums.
"""

import contextlib
import functools
import json
import os
import tempfile
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isolate.coverage import generated
from isolate.coverage.gcov_files import Graph, Ints, read_notes, spans
from isolate.coverage.profile import Function, Profile
from litmus.errors import InputError
from litmus.files import cache_dir
from targets.memo import digest
from targets.process import run_process

FORMAT = 1
_NONE = -1
_COLUMNS = {
    "graph": ("key", "checksum", "function", "counters", "blocks", "mentions"),
    "counter": ("source", "target"),
    "block": ("below", "sender"),  # the size of its subtree; the source of the tree arc above it
    "mention": ("line", "block"),
    "line": ("file", "number"),
}


@dataclass(frozen=True)
class Index:
    objects: Sequence[str]  # the notes, relative to the build and without their suffix
    files: Sequence[str]
    functions: Sequence[Function]
    columns: Mapping[str, Ints]

    @functools.cached_property
    def _starts(self) -> dict[str, Ints]:
        sizes = {part: self.columns[f"graph.{part}"] for part in ("counters", "blocks", "mentions")}
        return {part: np.cumsum(size) - size for part, size in sizes.items()}

    @functools.cached_property
    def _by_key(self) -> Ints:
        return np.argsort(self.columns["graph.key"])

    def graphs(self, objects: Ints, idents: Ints) -> Ints:
        """The number of each function's graph, or -1 for one that is left out."""
        keys, wanted = self.columns["graph.key"], objects << 32 | idents
        found = self._by_key[np.searchsorted(keys, wanted, sorter=self._by_key).clip(max=len(keys) - 1)]
        return np.where(keys[found] == wanted, found, _NONE)

    def profile(self, graphs: Ints, values: Ints) -> Profile:
        """``values`` holds all counters of these graphs, one after another."""
        column = self.columns
        sizes = {part: column[f"graph.{part}"][graphs] for part in self._starts}
        counters, blocks, mentions = (spans(self._starts[part][graphs], size) for part, size in sizes.items())
        entries, total = np.cumsum(sizes["blocks"]) - sizes["blocks"], len(blocks)
        base = {part: np.repeat(entries, size) for part, size in sizes.items()}
        sent = np.bincount(base["counters"] + column["counter.source"][counters], values, total)
        got = np.bincount(base["counters"] + column["counter.target"][counters], values, total)
        running, own = np.concatenate(([0], np.cumsum(got - sent))), np.arange(total)
        excess = running[own + column["block.below"][blocks]] - running[own]
        senders = base["blocks"] + column["block.sender"][blocks]
        sent = sent + np.bincount(senders, np.where(senders == own, excess, -excess), total)
        # A signal ends a block in the middle, which can leave an arc at -1.
        counts = sent.clip(min=0).astype(np.int64)
        lines = self._lines(
            column["mention.line"][mentions],
            base["mentions"],
            counts[base["mentions"] + column["mention.block"][mentions]],
        )
        functions: dict[Function, int] = defaultdict(int)
        for number, count in zip(
            column["graph.function"][graphs].tolist(), counts[entries].tolist(), strict=True
        ):
            if count and number != _NONE:
                functions[self.functions[number]] += count
        for file in lines.keys() & self._forms.keys():
            for line, count in lines[file].items():
                if form := self._forms[file].get(line):
                    functions[form] = max(functions[form], count)
        return Profile(dict(functions), lines)

    @functools.cached_property
    def _forms(self) -> dict[str, dict[int, Function]]:
        found: dict[str, dict[int, Function]] = defaultdict(dict)
        for form in self.functions:
            if form.file.endswith(generated.DESCRIPTIONS):
                found[form.file] |= dict.fromkeys(range(form.first_line, form.last_line + 1), form)
        return found

    def _lines(self, lines: Ints, owners: Ints, counts: Ints) -> dict[str, dict[int, int]]:
        """A line ran as often as its busiest block, in each copy of its function."""
        lines, owners, counts = (each[counts > 0] for each in (lines, owners, counts))
        if not len(lines):
            return {}
        firsts = np.flatnonzero((np.diff(lines, prepend=_NONE) != 0) | (np.diff(owners, prepend=_NONE) != 0))
        totals = np.bincount(lines[firsts], np.maximum.reduceat(counts, firsts)).astype(np.int64)
        ran = np.flatnonzero(totals)
        files = self.columns["line.file"][ran]
        order = np.argsort(files, kind="stable")
        return {
            self.files[self.columns["line.file"][part[0]]]: dict(
                zip(self.columns["line.number"][part].tolist(), totals[part].tolist(), strict=True)
            )
            for part in np.split(ran[order], np.flatnonzero(np.diff(files[order])) + 1)
        }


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
            return Index(objects, files, [Function(*each) for each in functions], columns)
    index = _Indexer(source).read(build, notes)
    names = json.dumps([stamp, index.objects, index.files, index.functions]).encode()
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=kept.parent) as aside:
        arrays = {"names": np.frombuffer(names, np.uint8), **index.columns}
        np.savez(f"{aside}/index.npz", **arrays)  # type: ignore[arg-type]
        os.replace(f"{aside}/index.npz", kept)
    return index


class _Indexer:
    def __init__(self, source: Path) -> None:
        self.source = source
        self.columns = {
            f"{table}.{name}": array("q" if table == "graph" else "i")
            for table, names in _COLUMNS.items()
            for name in names
        }
        self.files: dict[str, int] = {}
        self.numbers: dict[str, int] = {}  # of the files, by the names that the notes use
        self.lines: dict[tuple[int, int], int] = {}
        self.functions: dict[tuple[int, str, int, int], int] = {}
        self.build = source

    def read(self, build: Path, notes: Sequence[Path]) -> Index:
        self.build = build
        for number, path in enumerate(notes):
            made = generated.generated_source(path)
            origins = generated.origins(made, self.source) if made else None
            for graph in read_notes(path):
                self._add(number, graph, origins)
        if not self.lines:
            raise InputError(f"no notes in {build} are of files under this folder", str(self.source))
        for file, line in self.lines:
            self._append("line", file, line)
        files = list(self.files)
        names = _demangled([symbol for _, symbol, _, _ in self.functions])
        functions = [
            Function(files[file], name, first, last)
            for (file, _, first, last), name in zip(self.functions, names, strict=True)
        ]
        for name in files:
            functions += generated.forms(self.source, name) if name.endswith(generated.DESCRIPTIONS) else ()
        objects = [str(path.relative_to(build).with_suffix("")) for path in notes]
        return Index(
            objects, files, functions, {name: np.asarray(each) for name, each in self.columns.items()}
        )

    def _file(self, path: str) -> int:
        """System headers and what the build wrote are nobody's suspects."""
        if path not in self.numbers:
            real, source, build = (Path(each).resolve() for each in (path, self.source, self.build))
            made = real.is_relative_to(build) and not source.is_relative_to(build)
            ours = real.is_relative_to(source) and not made
            self.numbers[path] = (
                self.files.setdefault(str(real.relative_to(source)), len(self.files)) if ours else _NONE
            )
        return self.numbers[path]

    def _append(self, table: str, *values: int) -> None:
        for name, value in zip(_COLUMNS[table], values, strict=True):
            self.columns[f"{table}.{name}"].append(value)

    def _add(
        self, number: int, graph: Graph, origins: Mapping[generated.Mention, generated.Place] | None
    ) -> None:
        # Generated files also include code that people wrote.
        lines, function = (
            [each for each in graph.lines if not each[0].endswith(generated.DESCRIPTIONS)],
            _NONE,
        )
        if origins:
            name = plain_name(graph.symbol)
            traced = ((origins.get((name, file, line)), block) for file, line, block in graph.lines)
            lines += [(*origin, block) for origin, block in traced if origin]
        ours = [(file, line, block) for path, line, block in lines if (file := self._file(path)) != _NONE]
        if not ours:
            return
        if self._file(graph.file) != _NONE and not graph.file.endswith(generated.DESCRIPTIONS):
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
    place = [_NONE] * graph.blocks
    parents: list[int] = []
    senders: list[int] = []
    for root in range(graph.blocks):
        waiting = [(root, _NONE, True)] if root != 1 else []
        while waiting:
            block, parent, sends = waiting.pop()
            if place[block] == _NONE:
                place[block] = own = len(parents)
                parents.append(parent)
                senders.append(own if sends else parent)
                waiting += [(other, own, upward) for other, upward in neighbours[block]]
    place[1] = 0
    below = [1] * len(parents)
    for own in range(len(parents) - 1, 0, -1):
        if parents[own] != _NONE:
            below[parents[own]] += below[own]
    return place, below, senders


def plain_name(symbol: str) -> str:
    """Of a function outside any class or namespace."""
    mangled = symbol.removeprefix("_Z").removeprefix("L") if symbol.startswith("_Z") else ""
    rest = mangled.lstrip("0123456789")
    return rest[: int(mangled[: -len(rest)])] if rest and rest != mangled else symbol


def _demangled(symbols: Sequence[str]) -> list[str]:
    done = run_process(["c++filt", "--no-params"], "".join(f"{each}\n" for each in symbols).encode())
    names = done.stdout.decode(errors="replace").splitlines()
    return [short_name(name) for name in (names if len(names) == len(symbols) else symbols)]


def short_name(name: str) -> str:
    """Without template arguments, so that the copies of a template are one function."""
    head, operator, tail = name.replace("(anonymous namespace)::", "").partition("::operator")
    if head.startswith("operator") or "<" not in head:
        return head + operator + tail
    depth, kept = 0, []
    for letter in head:
        depth += letter == "<"
        kept.append("" if depth else letter)
        depth -= letter == ">"
    return "".join(kept) + operator + tail
