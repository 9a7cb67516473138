"""A whole program's memory: what is where, what it starts as, and which bytes the threads share.

Bytes are a cell if one thread writes them and another uses them. That is learned as the threads run. Until
then each thread has its own copy, so a search counts only if it showed nothing new.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from litmus.layout import round_up
from litmus.limits import MAX_THREADS
from litmus.unknown import Cause
from targets.code.code import Code
from targets.code.contents import Contents
from targets.code.processor import Features
from targets.code.sharing import Region, Sharing, Use, spans_of
from targets.isa.base import Unsupported
from targets.isa.word import Word, concatenate
from targets.stepping.value import Value, unwritten

_LARGEST_BLOCK = 1 << 24
#: Between blocks, so that an access a little past one is in no other.
_GAP = 256
_STRAY = "an access may be out of bounds, through a wrong pointer, or a write to a constant"


class Part(NamedTuple):
    """Bytes of an access that are one cell, or are in none."""

    address: int
    size: int
    is_cell: bool = False
    #: The thread that writes the cell, if only one does.
    writer: int | None = None


class Plan(NamedTuple):
    """How to make an access. It has no ``parts`` if it touches no cell."""

    parts: tuple[Part, ...] = ()
    #: The address of the block that it is in, if that is a local or may be freed.
    block: int = 0
    #: The thread whose local that is.
    owner: int | None = None


class Local(NamedTuple):
    thread: int
    size: int


@dataclass(eq=False)
class _Area:
    """A thread's own memory, a section of variables, or a block."""

    start: int
    uses: set[Use] = field(default_factory=set)
    #: The threads that begin or end its life, which is a write of all that any thread uses.
    owners: set[int] = field(default_factory=set)
    cells: list[Part] = field(default_factory=list)

    def find_cells(self) -> list[Part]:
        if len({use.thread for use in self.uses} | self.owners) < 2:
            return []
        inside = (use for use in self.uses if use.address >= self.start)
        writes = (use._replace(thread=thread, writes=True) for use in inside for thread in self.owners)
        return [
            Part(span.address, span.size, True, min(span.writers) if len(span.writers) == 1 else None)
            for _, span in sorted(spans_of({*self.uses, *writes}).items())
            if span.writers and len(span.users) > 1
        ]


class Memory:
    def __init__(self, code: Code, features: Features) -> None:
        self._code, self._order = code, code.layout.byte_order
        self._codes = (code, *code.libraries)
        self._regions = Sharing([each for part in self._codes for each in part.variables], code.layout, False)
        self._contents = Contents([code] * MAX_THREADS, self._regions, features)
        self._free_from = code.space.heap.start
        self._areas: dict[int, _Area] = {}
        self._grown: set[_Area] = set()
        self._cells: dict[int, Part] = {}
        #: The variables of the library that a program may read, by their addresses. Each starts as a number.
        self.library_variables: dict[int, int] = {}
        #: The blocks that may not be written, and those that may be freed.
        self.read_only: set[int] = set()
        self.allocated: dict[int, int] = {}
        self.locals: dict[int, Local] = {}
        #: The blocks that get their zeros while other threads run.
        self.zeroed_later: set[int] = set()
        self._start: Callable[[int, int], Word] = self.loaded
        self._initial: dict[tuple[int, int], Word] = {}

    def name(self, address: int) -> str:
        return self._contents.name(address)

    def is_address(self, number: int) -> bool:
        in_code = any(number in code.addresses for code in self._codes)
        return in_code or number in self._contents.owned or bool(self._regions.region_at(number, ends=True))

    def block(
        self, key: Hashable, size: int, align: int = 1, data: bytes | None = None, name: str = ""
    ) -> int:
        """The same key gives the same block. Zeros follow its ``data``. With none, nothing has written it."""
        blocks = self._regions.blocks
        if key not in blocks:
            if size > _LARGEST_BLOCK or not 0 < align <= _LARGEST_BLOCK:
                raise Unsupported("a block of memory is too large", Cause.LIMIT)
            address = round_up(self._free_from + _GAP, max(align, 16))
            if address + size not in self._code.space.heap:
                raise Unsupported("the code allocates too much memory", Cause.LIMIT)
            self._free_from = address + size
            name = name or f"heap{len(blocks) - len(self.locals)}"
            region = Region(name, address, (data or b"").ljust(size, b"\0"), None, data is None)
            self._regions.add_block(key, region)
        return blocks[key].address

    def local(self, thread: int, site: Hashable, size: int, align: int) -> int:
        """No two locals share a block, so a pointer to one that has ended does not lead to another."""
        block = self.block((Local, thread, site), size, align, name=f"P{thread}.local{len(self.locals)}")
        self.locals[block] = Local(thread, size)
        return block

    def loaded(self, address: int, size: int) -> Word:
        """What bytes hold before the program runs."""
        region = self._regions.region_at(address)
        if region and address < region.end < address + size:
            return concatenate((self.loaded(at, 1) for at in range(address, address + size)), self._order)
        if size == self._code.layout.pointer_size and address in self.library_variables:
            return Value(self.library_variables[address], 8 * size)
        number = self._contents.shared(address, size)
        return unwritten(address, 8 * size, self._order) if number is None else Value(number, 8 * size)

    def start_from(self, contents: Callable[[int, int], Word]) -> None:
        self._start = contents
        self._initial.clear()

    def initial(self, address: int, size: int) -> Word:
        """What bytes hold when the first thread is created."""
        if (word := self._initial.get((address, size))) is None:
            word = self._initial[address, size] = self._start(address, size)
        return word

    def initial_cell(self, cell: Part) -> Word:
        region = self._regions.region_at(cell.address)
        if region and region.address in self.zeroed_later:
            return unwritten(cell.address, 8 * cell.size, self._order)
        return self.initial(cell.address, cell.size)

    def _area_at(self, address: int, size: int, writes: bool) -> int | None:
        """Where it starts. A constant is in none."""
        if address in self._contents.owned:
            return self._code.space.threads[self._code.space.owner(address)].private.start
        region = self._regions.region_at(address)
        if region and region.address in self.read_only and writes:
            raise Unsupported("the code changes an object of the library")
        if region and address + size <= region.padded_end:
            return region.address
        for code in self._codes:
            extent = code.extent(address) if address in code.addresses else None
            name = extent and code.externals.get(extent.start)
            if extent and name and not self._is_provided(code, extent.start):
                raise Unsupported(f"use of the unknown variable {name}")
        if writes or self._code.constant(address, size) is None:
            raise Unsupported(_STRAY, Cause.UNDEFINED)
        return None

    def _is_provided(self, code: Code, address: int) -> bool:
        """A stub may also be read as the descriptor of its function."""
        known = address in self.library_variables or address in code.feature_flags
        return known or code.isa.function_descriptors

    def _area(self, start: int) -> _Area:
        if start not in self._areas:
            self._areas[start] = _Area(start)
        return self._areas[start]

    def _note(self, start: int, use: Use) -> _Area:
        area = self._area(start)
        if use not in area.uses:
            area.uses.add(use)
            self._grown.add(area)
        return area

    def plan(self, thread: int | None, address: int, size: int, writes: bool) -> Plan:
        """There is no ``thread`` while ``main`` is alone. Raises ``Unsupported`` for a wrong address."""
        start = self._area_at(address, size, writes)
        local = self.locals.get(start or 0)
        block = start if start and (local or start in self.allocated) else 0
        owner = local.thread if local else None
        if start is None or thread is None:
            return Plan((), block, owner)
        self._note(start, Use(address, size, thread, writes))
        parts = []
        for cell, run in groupby(self._cell_of_each(address, address + size)):
            length = len(list(run))
            parts.append(cell or Part(address, length))
            address += length
        return Plan(tuple(parts) if any(part.is_cell for part in parts) else (), block, owner)

    def _cell_of_each(self, address: int, end: int) -> Iterator[Part | None]:
        """A cell that lies only partly in the bytes is cut in the next search."""
        while address < end:
            cell = self._cells.get(address)
            cell = cell if cell and address + cell.size <= end else None
            yield from [cell] * (cell.size if cell else 1)
            address += cell.size if cell else 1

    def free(self, thread: int, block: int) -> list[Part]:
        """The cells of the block. If several threads free it, the first is the byte before it."""
        self.claim(thread, block)
        return self._note(block, Use(block - 1, 1, thread, True)).cells

    def claim(self, thread: int, block: int) -> None:
        """The thread begins or ends the block's life."""
        if thread not in (area := self._area(block)).owners:
            area.owners.add(thread)
            self._grown.add(area)

    def cells_of(self, block: int) -> list[Part]:
        return [cell for cell in self._area(block).cells if cell.address >= block]

    def cell(self, address: int) -> Part | None:
        return self._cells.get(address)

    def learn(self) -> bool:
        """Whether the cells have changed."""
        changed = False
        while self._grown:
            area = self._grown.pop()
            if (cells := area.find_cells()) != area.cells:
                area.cells, changed = cells, True
                self._cells.update((cell.address, cell) for cell in cells)
        return changed
