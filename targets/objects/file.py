"""An object file in any format, in the terms of ELF."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from litmus.data_layout import ByteOrder

UNDEFINED, ABSOLUTE, COMMON = 0, 0xFFF1, 0xFFF2
LABEL, VARIABLE, FUNCTION, THREAD_LOCAL, INDIRECT = 0, 1, 2, 6, 10
#: A larger section is left out.
MAX_BYTES = 1 << 26


class ObjectFormat(Enum):
    ELF = "ELF"
    MACH_O = "Mach-O"
    COFF = "COFF"


class Identity(NamedTuple):
    format: ObjectFormat
    machine: int
    #: Only in ELF does the machine's number leave these open.
    pointer_size: int | None = None
    byte_order: ByteOrder | None = None


class Symbol(NamedTuple):
    """It has its name in C. Its value counts from the start of its section."""

    name: str
    section: int
    value: int
    size: int
    exported: bool
    kind: int
    weak: bool

    @property
    def is_object(self) -> bool:
        """A function or a variable, as against a label."""
        return self.kind in (FUNCTION, VARIABLE)


class Entry(NamedTuple):
    """A relocation. Where the ABI keeps an addend in the place itself, that is not part of the one here."""

    offset: int
    kind: int
    symbol: int
    addend: int


class Calls(NamedTuple):
    """When the functions that a section points to are called. They are linked by rising priority."""

    at_exit: bool
    priority: int


@dataclass(frozen=True)
class Section:
    data: bytes
    align: int
    relocations: list[Entry]
    writable: bool
    thread_local: bool
    #: Whether code expects it within a short offset of the global offset table.
    in_table: bool = False
    #: Whether its functions are descriptors, each of which starts with the address of the code.
    descriptors: bool = False
    calls: Calls | None = None


@dataclass(frozen=True)
class ObjectFile:
    sections: dict[int, Section]  # those that a program has in memory, by index
    symbols: list[Symbol]
    #: Whether it has code that must run before the program does.
    constructs: bool
    #: Those of an ELF header.
    flags: int = 0
    #: The contents of its section of build attributes.
    attributes: bytes = b""


def name_at(strings: bytes, start: int) -> str:
    return strings[start : strings.index(0, start)].decode(errors="replace")


def with_sizes(symbols: list[Symbol], sections: Mapping[int, Section]) -> list[Symbol]:
    """For a format that keeps no sizes. Each function or variable reaches to the next."""
    edges = defaultdict(list, {index: [len(section.data)] for index, section in sections.items()})
    for symbol in symbols:
        if symbol.is_object and symbol.section in sections:
            edges[symbol.section].append(symbol.value)
    for starts in edges.values():
        starts.sort()

    def sized(symbol: Symbol) -> Symbol:
        starts = edges[symbol.section]
        index = bisect_right(starts, symbol.value)
        has_size = symbol.is_object and index < len(starts)
        return symbol._replace(size=starts[index] - symbol.value) if has_size else symbol

    return list(map(sized, symbols))
