"""Tell which lines of source each counted basic block of a linked program holds."""

import codecs
import mmap
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from targets.toolchains.call_counters import Ints, Symbol
from targets.toolchains.call_index import BlockLines

_TABLE = re.compile(rb"\ndebug_line\[0x")
_FOLDER = re.compile(rb'\ninclude_directories\[ *(\d+)\] = "(.*)"')
_FILE = re.compile(rb'\nfile_names\[ *(\d+)\]:\n +name: "(.*)"\n +dir_index: (\d+)')
#: The linker moves the rows of a function that it dropped to address 0, and code starts above a megabyte.
_ROW = re.compile(rb"\n0x(?!0{11})(\w{16}) +(\d+) +\d+ +(\d+) (?!.*end_sequence)")
_OUTSIDE = -1


@dataclass(frozen=True)
class LineTable:
    """Each row starts the code of a line. They are sorted by address."""

    files: Sequence[str]  # relative to the source root
    address: Ints
    file: Ints  # an index of ``files``, or `_OUTSIDE`
    line: Ints

    def covers(self, function: Symbol) -> bool:
        return self._first_row(function) is not None

    def start_of(self, function: Symbol) -> tuple[str, int] | None:
        """The file and line, if it is in the source."""
        row = self._first_row(function)
        if row is None or self.file[row] == _OUTSIDE:
            return None
        return self.files[self.file[row]], int(self.line[row])

    def _first_row(self, function: Symbol) -> int | None:
        row = int(self.address.searchsorted(function.address))
        return row if row < len(self.address) and self.address[row] == function.address else None


def read_line_table(dump: Path, root: Path) -> LineTable:
    """``dump`` is the output of ``llvm-dwarfdump --debug-line``. Only C++ files under ``root`` are named."""
    files: dict[str, int] = {}
    parts = [np.empty((0, 3), np.int64)]
    with dump.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        starts = [found.start() for found in _TABLE.finditer(text)]
        for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
            table, numbers = text[start:end], {}
            folders = {number: _unescaped(name) for number, name in _FOLDER.findall(table)}
            for number, name, folder in _FILE.findall(table):
                path = os.path.join(folders.get(b"0", ""), folders.get(folder, ""), _unescaped(name))
                file = os.path.relpath(path, root)
                if file.endswith((".cpp", ".h")) and not file.startswith(".."):
                    numbers[number] = files.setdefault(file, len(files))
            rows = [(int(at, 16), numbers.get(f, _OUTSIDE), int(line)) for at, line, f in _ROW.findall(table)]
            parts.append(np.array(rows, np.int64).reshape(-1, 3))
    every = np.concatenate(parts)
    return LineTable(list(files), *every[np.argsort(every[:, 0], kind="stable")].T.copy())


def block_lines(table: LineTable, blocks: Ints, functions: Sequence[Symbol]) -> BlockLines:
    """``blocks`` has the address of each. One lasts until the next, or until its function ends."""
    if not len(blocks) or not len(table.address):
        return BlockLines(len(blocks))
    entries = np.array([each.address for each in functions], np.int64)
    order = np.argsort(blocks, kind="stable")
    starts = blocks[order]
    # The rows that begin within a block, and the row that is in force where a block begins.
    block = np.concatenate([starts.searchsorted(table.address, "right") - 1, np.arange(len(starts))])
    row = np.concatenate([np.arange(len(table.address)), table.address.searchsorted(starts, "right") - 1])
    function = entries.searchsorted(starts[block], "right")
    kept = (block >= 0) & (row >= 0) & (function == entries.searchsorted(table.address[row], "right"))
    kept &= (table.file[row] != _OUTSIDE) & (table.line[row] > 0)
    columns = (table.file[row], table.line[row], function, order[block])
    return BlockLines(len(blocks), table.files, np.unique(np.stack(columns, axis=1)[kept], axis=0))


def _unescaped(name: bytes) -> str:
    return os.fsdecode(codecs.decode(name, "unicode_escape").encode("latin-1"))
