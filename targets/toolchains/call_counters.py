"""Make a linked x86-64 program count its calls, without recompiling it.

Each function gets a stub that adds one to a counter and jumps on. The linker's ``--emit-relocs`` tells where
the program mentions a function, and each mention is turned to the stub, so indirect calls are counted too.
"""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import capstone
import numpy as np
from numpy.typing import NDArray

from litmus.errors import EnvironmentFailure
from targets.arch import arch_named
from targets.objects.elf import ElfFile
from targets.objects.file import FUNCTION

RUNTIME = Path(__file__).with_suffix(".cpp")
VARIABLE = "C4PY_CALLS"
LINK_OPTIONS = ("-no-pie", "-Wl,--emit-relocs", "-Wl,--wrap=main")
_BLOCKS = "__sancov_pcs"

Ints = NDArray[np.int64]

_SYMBOL = np.dtype(
    [("name", "<u4"), ("info", "u1"), ("", "V1"), ("section", "<u2"), ("at", "<i8"), ("size", "<i8")]
)
_RELOCATION = np.dtype([("at", "<i8"), ("type", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_STUB = np.dtype([("add", "<u4"), ("counter", "<u4"), ("jump", "u1"), ("distance", "<i4"), ("", "V3")])
_INCREMENT = int.from_bytes(b"\x48\xff\x04\x25", "little")  # incq ADDRESS; the flags are dead at an entry
_CALL, _JUMP = 0xE8, 0xE9
_POINTER, _ABSOLUTE, _RELATIVE = 1, (10, 11), (2, 4, 9, 41, 42)  # types of relocation


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int


class LinkedProgram:
    """A program linked with `RUNTIME` and `LINK_OPTIONS`. It is changed in place."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as code:
            elf = ElfFile(code)
        if elf.identity.machine != arch_named("x86-64").elf_machine:
            raise EnvironmentFailure("calls can be counted only in a compiler that runs on x86-64")
        self._sections = dict(zip(elf.names, elf.headers, strict=True))
        self._image = np.memmap(path, np.uint8, "r+")
        self._symbols = self._bytes(".symtab").view(_SYMBOL)
        self._names = self._bytes(".strtab").tobytes()
        self._text, self._start = self._bytes(".text"), int(self._sections[".text"].address)

    def functions(self) -> list[Symbol]:
        """By address. Of several names for one function, the first."""
        every = self._symbols
        inside = (every["at"] >= self._start) & (every["at"] < self._start + len(self._text))
        found = every[inside & (every["info"] & 15 == FUNCTION) & (every["size"] > 0)]
        found = found[np.unique(found["at"], return_index=True)[1]]
        columns = (found[column].tolist() for column in ("name", "at", "size"))
        return [Symbol(self._name(name), at, size) for name, at, size in zip(*columns, strict=True)]

    def blocks(self) -> Ints:
        """The address of each basic block that ``-fsanitize-coverage`` listed, by its counter."""
        if _BLOCKS not in self._sections:
            return np.empty(0, np.int64)
        return self._bytes(_BLOCKS).view("<i8")[::2].astype(np.int64)

    def count(self, functions: list[Symbol], counters: Ints) -> Ints:
        """Count each function in its counter. Returns the direct calls, as pairs of counters."""
        (stubs_at, room), (counters_at, size) = self._find("c4py_stubs"), self._find("c4py_counters")
        if len(functions) * _STUB.itemsize > room:
            raise EnvironmentFailure(
                f"{len(functions)} functions are too many to count; use an optimised build"
            )
        if 8 * counters.max() >= size:
            raise EnvironmentFailure("there are too many blocks to count; ask for the lines of fewer files")
        entries = np.array([each.address for each in functions], np.int64)
        ends = entries + np.array([each.size for each in functions], np.int64)
        stubs = stubs_at + _STUB.itemsize * np.arange(len(entries))
        recursive = list(self._recursion(entries, ends))
        self._redirect_data(entries, stubs)
        sites, callees = self._redirect_code(entries, stubs)
        for site, function in recursive:
            _words(self._text, "<i4")[site - self._start] = stubs[function] - site - 4
        table = self._text[stubs_at - self._start :][: len(stubs) * _STUB.itemsize].view(_STUB)
        table["add"], table["counter"] = _INCREMENT, counters_at + 8 * counters
        table["jump"], table["distance"] = _JUMP, entries - (stubs + 13)
        self._image.flush()
        callers = np.searchsorted(entries, sites, "right") - 1
        known = (callers >= 0) & (sites < ends[callers])
        pairs = np.stack([counters[callers[known]], counters[callees[known]]], axis=1)
        first = np.sort(np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_index=True)[1])
        return pairs[first]

    def _redirect_code(self, entries: Ints, stubs: Ints) -> tuple[Ints, Ints]:
        """Returns the places that call or jump to a function, and that function."""
        every = self._bytes(".rela.text").view(_RELOCATION)
        relative = np.isin(every["type"], _RELATIVE)
        which = _index(entries, self._symbols["at"][every["symbol"]] + every["addend"] + 4 * relative)
        chosen = (which >= 0) & (relative | np.isin(every["type"], _ABSOLUTE))
        at, which = every["at"][chosen] - self._start, which[chosen]
        words, wanted, shift = _words(self._text, "<i4"), entries[which], stubs[which] - entries[which]
        # The linker may have turned a load from the GOT into an address, a distance, or a jump one byte back.
        at -= (self._text[at - 2] == _JUMP) & (words[at - 1] + at + 3 + self._start == wanted)
        distant = words[at] + at + 4 + self._start == wanted
        direct = distant | (words[at] == wanted)
        words[at[direct]] += shift[direct].astype(np.int32)
        before = self._text[at - 1]
        branches = np.isin(before, (_CALL, _JUMP)) | ((before >> 4 == 8) & (self._text[at - 2] == 0x0F))
        return at[distant & branches] + self._start, which[distant & branches]

    def _redirect_data(self, entries: Ints, stubs: Ints) -> None:
        for name, header in self._sections.items():
            if name == ".got":
                at = np.arange(0, header.size, 8)
            elif header.address and f".rela{name}" in self._sections and name != ".eh_frame":
                every = self._bytes(f".rela{name}").view(_RELOCATION)
                at = every["at"][every["type"] == _POINTER] - header.address
            else:
                continue
            if len(at):
                words = _words(self._bytes(name), "<i8")
                which = _index(entries, words[at])
                words[at[which >= 0]] = stubs[which[which >= 0]]

    def _recursion(self, entries: Ints, ends: Ints) -> Iterator[tuple[int, int]]:
        """A function's call of itself may have no relocation. Decoding tells it from like bytes."""
        at = np.flatnonzero(self._text[:-4] == _CALL) + 1
        sites = at + self._start
        which = _index(entries, _words(self._text, "<i4")[at] + sites + 4)
        inside = (which >= 0) & (entries[which] < sites) & (sites < ends[which])
        decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        reached = 0  # the end of a whole instruction
        for site, function in zip(sites[inside].tolist(), which[inside].tolist(), strict=True):
            begin = max(reached, int(entries[function]))
            code = self._text[begin - self._start : site + 4 - self._start].tobytes()
            address = size = 0
            for address, size, _, _ in decoder.disasm_lite(code, begin):
                reached = address + size
            if (address, size) == (site - 1, 5):
                yield site, function

    def _bytes(self, section: str) -> NDArray[np.uint8]:
        header = self._sections[section]
        return np.asarray(self._image[header.offset : header.offset + header.size])

    def _name(self, offset: int) -> str:
        return self._names[offset : self._names.index(0, offset)].decode(errors="replace")

    def _find(self, name: str) -> tuple[int, int]:
        offset = self._names.index(b"\0" + name.encode() + b"\0") + 1
        symbol = self._symbols[self._symbols["name"] == offset][0]
        return int(symbol["at"]), int(symbol["size"])


def _words(data: NDArray[np.uint8], kind: str) -> NDArray[np.signedinteger]:
    """The word that starts at each byte."""
    return np.ndarray(len(data) - np.dtype(kind).itemsize + 1, kind, data.data, strides=(1,))


def _index(entries: Ints, addresses: NDArray[np.signedinteger]) -> Ints:
    """Of the function that starts at each address, or -1."""
    found = np.minimum(np.searchsorted(entries, addresses), len(entries) - 1)
    return np.where(entries[found] == addresses, found, -1)
