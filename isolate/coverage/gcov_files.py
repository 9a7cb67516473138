"""Read gcov's notes (.gcno) and counters (.gcda), as GCC 4.8 and later and Clang write them."""

import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from litmus.errors import InputError

Ints = NDArray[np.int64]

_FUNCTION, _BLOCKS, _ARCS, _LINES, _COUNTERS = 0x01000000, 0x01410000, 0x01430000, 0x01450000, 0x01A10000
_ON_TREE = 1
_word = struct.Struct("<I").unpack_from
_pair = struct.Struct("<II").unpack_from


@dataclass
class Graph:
    """The flow graph of a function. Block 0 is its entry, and 1 its exit."""

    ident: int
    checksum: int
    symbol: str
    file: str
    first_line: int
    last_line: int
    blocks: int = 0
    counted: list[tuple[int, int]] = field(default_factory=list)  # arcs, in the order of their counters
    tree: list[tuple[int, int]] = field(default_factory=list)  # arcs whose counts follow from the others
    lines: list[tuple[str, int, int]] = field(default_factory=list)  # file, line, block


@dataclass(frozen=True)
class Counters:
    """The functions that ran."""

    files: Ints  # positions in the list that was read
    idents: Ints
    checksums: Ints
    lengths: Ints
    values: Ints  # of all of them, one after another


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at ``starts``, one after another."""
    ends = np.cumsum(lengths, dtype=np.int64)
    shifts: Ints = np.repeat(starts - (ends - lengths), lengths)
    return shifts + np.arange(len(shifts), dtype=np.int64)


def _release(data: bytes, magic: bytes, path: Path | str) -> int:
    """The major version of GCC whose format this is."""
    if data[:4] != magic[::-1] or len(data) < 12:
        raise InputError(f"this is no little-endian .{magic.decode()} file", str(path))
    tens, units = data[7], data[6]
    return (tens - ord("A")) * 10 + units - ord("0") if tens >= ord("A") else tens - ord("0")


def read_notes(path: Path) -> list[Graph]:
    """File names are absolute. Functions that the compiler made up are left out, as gcov leaves them out."""
    data = path.read_bytes()
    try:
        return [
            graph for graph in _graphs(data, _release(data, b"gcno", path), str(path.parent)) if graph.file
        ]
    except (struct.error, IndexError):
        raise InputError("the notes are cut short or damaged", str(path)) from None


def _graphs(data: bytes, release: int, folder: str) -> Iterator[Graph]:
    unit = 1 if release >= 12 else 4  # of lengths
    paths: dict[bytes, str] = {}

    def text(at: int) -> tuple[bytes, int]:
        end = at + 4 + unit * _word(data, at)[0]
        return data[at + 4 : end].rstrip(b"\0"), end

    def path(name: bytes) -> str:
        if name not in paths:
            paths[name] = os.path.normpath(os.path.join(folder, os.fsdecode(name)))
        return paths[name]

    at = 16 if release >= 12 else 12
    if release >= 9:
        cwd, at = text(at)
        folder = path(cwd)
    at += 4 if release >= 8 else 0
    graphs: list[Graph] = []
    while at < len(data):
        tag, length = _pair(data, at)
        start, at = at + 8, at + 8 + unit * length
        if at > len(data):
            raise IndexError
        if tag == _ARCS:
            graph = graphs[-1]
            source, *arcs = struct.unpack_from(f"<{unit * length // 4}I", data, start)
            for target, flags in zip(arcs[::2], arcs[1::2], strict=False):
                (graph.tree if flags & _ON_TREE else graph.counted).append((source, target))
        elif tag == _LINES:
            graph = graphs[-1]
            block, file, start = _word(data, start)[0], graph.file, start + 4
            while start < at - 8:
                if line := _word(data, start)[0]:
                    graph.lines.append((file, line, block))
                    start += 4
                else:
                    name, start = text(start + 4)
                    file = path(name)
        elif tag == _BLOCKS:
            graphs[-1].blocks = _word(data, start)[0] if release >= 8 else length
        elif tag == _FUNCTION:
            ident, _, checksum = struct.unpack_from("<3I", data, start)
            symbol, start = text(start + 12)
            artificial = release >= 8 and _word(data, start)[0]
            name, start = text(start + 4 * (release >= 8))
            first, last = _word(data, start)[0], _word(data, start + 8)[0] if release >= 8 else 0
            graphs.append(
                Graph(ident, checksum, os.fsdecode(symbol), "" if artificial else path(name), first, last)
            )
    for graph in graphs:
        graph.last_line = graph.last_line or max(
            (line for file, line, _ in graph.lines if file == graph.file), default=graph.first_line
        )
        yield graph


def read_counters(paths: Sequence[str]) -> Counters:
    """Walking the records would take longer than the compile, so they are found by their fixed frame."""
    contents, units = [], []
    for path in paths:
        with open(path, "rb", buffering=0) as stream:
            data = stream.read()
        units.append(1 if _release(data, b"gcda", path) >= 12 else 4)
        contents.append(data + bytes(-len(data) % 4))
    words = np.frombuffer(b"".join(contents), "<u4")
    ends = np.cumsum([len(data) // 4 for data in contents], dtype=np.int64)
    # Tag, length, ident, two checksums, tag, length. Counters that are all zero have a negative length.
    at = np.flatnonzero(words[5:-1] == _COUNTERS)
    at = at[(words[at] == _FUNCTION) & (words[at + 6] < 1 << 31)]
    files = np.searchsorted(ends, at, "right")
    lengths = words[at + 6].astype(np.int64) * np.array(units, np.int64)[files] // 8
    for file in files[at + 7 + 2 * lengths > ends[files]]:
        raise InputError("the counters are cut short", paths[file])
    values = words[spans(at + 7, 2 * lengths)].view("<i8")
    return Counters(files, words[at + 2].astype(np.int64), words[at + 4].astype(np.int64), lengths, values)
