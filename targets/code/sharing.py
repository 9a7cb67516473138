"""Which bytes the threads share, and how they fall into cells."""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from litmus.data_layout import DataLayout
from litmus.types import CType

#: A wider access may touch this much around a location, as a byte's CAS does on its word.
_PADDED = 16


@dataclass(frozen=True)
class Region:
    """A shared location, and what it starts as. Its address is a multiple of 16.

    A section of variables has no name, and only a location of the test has a type.
    """

    name: str
    address: int
    data: bytes
    type: CType | None = None
    #: Whether it starts with any value, in place of ``data``.
    unwritten: bool = False

    @cached_property
    def end(self) -> int:
        return self.address + len(self.data)

    @cached_property
    def padded_end(self) -> int:
        return self.end + -self.end % _PADDED


class Use(NamedTuple):
    address: int
    size: int
    thread: int
    writes: bool


class Span(NamedTuple):
    """Bytes that every access takes all of or none of. Those of no location have no users."""

    address: int
    size: int
    writers: frozenset[int] = frozenset()
    users: frozenset[int] = frozenset()


def spans_of(uses: Iterable[Use]) -> dict[int, Span]:
    """By address."""
    found = list(uses)
    edges = sorted({edge for address, size, _, _ in found for edge in (address, address + size)})
    end_of = dict(pairwise(edges))
    inside: dict[int, tuple[set[int], set[int]]] = {}
    for address, size, thread, writes in found:
        end = address + size
        while address < end:
            writers, users = inside.get(address) or inside.setdefault(address, (set(), set()))
            users.add(thread)
            if writes:
                writers.add(thread)
            address = end_of[address]
    return {
        address: Span(address, end_of[address] - address, frozenset(writers), frozenset(users))
        for address, (writers, users) in inside.items()
    }


class Knowledge(NamedTuple):
    """All of a ``Sharing`` that a thread may add to."""

    uses: frozenset[Use]
    known_uses: frozenset[Use]
    with_events: frozenset[tuple[int, int]]
    pointers: frozenset[int]
    escaped: frozenset[int]
    blocks: tuple[tuple[Hashable, Region], ...]
    guessed: bool
    #: A thread adds to these only through ``blocks``.
    regions: tuple[Region, ...]


class Sharing:
    """What the threads have been seen to do with the locations.

    It starts from nothing, so a location reads as its initial value until some pass over the code writes it,
    and a branch that only such a write would take is never followed. No execution is lost: the first write
    that was missed would have to depend on itself, which no processor allows.

    With ``literal`` every read is searched for. A stored pointer may point into a region, or ``elsewhere``.
    """

    def __init__(
        self, regions: Iterable[Region], layout: DataLayout, literal: bool, elsewhere: Sequence[range] = ()
    ) -> None:
        self.regions = sorted(regions, key=lambda region: region.address)
        self.literal, self._layout, self._elsewhere = literal, layout, elsewhere
        self._starts = [region.address for region in self.regions]
        #: The regions of the heap.
        self.blocks: dict[Hashable, Region] = {}
        #: The bytes of a thread's own memory that another thread accesses.
        self.escaped: set[int] = set()
        self.uses: set[Use] = set()
        self.spans: dict[int, Span] = {}
        #: The addresses that a load may give.
        self.pointers: set[int] = set()
        #: Whether some address was computed from a load, so that those matter.
        self.guessed = False
        #: The address and the size of each access that made an event in this pass.
        self.with_events: set[tuple[int, int]] = set()
        for region in self.regions:
            if region.type:
                self.note_initial_pointers(region, region.address, region.end)
        self._known_uses: set[Use] = set()
        self._known_counts = len(self.pointers), 0

    @property
    def variables(self) -> list[Region]:
        return [region for region in self.regions if not region.name]

    def view_of(self, thread: int) -> Hashable:
        """All that a thread's run rests on, unless the run adds to the ``knowledge``."""
        own = frozenset(
            [
                (address, size, thread in writers, bool(writers - {thread}), len(users) > 1)
                for address, size, writers, users in self.spans.values()
                if thread in users
            ]
        )
        used = {bisect_right(self._starts, span[0]) - 1 for span in own}
        locations = [
            (region.address, region.end, index in used and region.data)
            for index, region in enumerate(self.regions)
            if region.name
        ]
        return own, *locations, frozenset(self.pointers), frozenset(self.escaped), *self.blocks, self.guessed

    def knowledge(self) -> Knowledge:
        return Knowledge(
            frozenset(self.uses),
            frozenset(self._known_uses),
            frozenset(self.with_events),
            frozenset(self.pointers),
            frozenset(self.escaped),
            tuple(self.blocks.items()),
            self.guessed,
            tuple(self.regions),
        )

    def adopt(self, later: Knowledge) -> None:
        """What a thread made of the present knowledge."""
        if len(later.known_uses) > len(self._known_uses):
            self._accept(later.known_uses)
        self.uses |= later.uses
        self.with_events |= later.with_events
        self.pointers |= later.pointers
        self.escaped |= later.escaped
        self.guessed = later.guessed
        for key, region in later.blocks[len(self.blocks) :]:
            self.add_block(key, region)

    def add_block(self, key: Hashable, region: Region) -> None:
        index = bisect_right(self._starts, region.address)
        self._starts.insert(index, region.address)
        self.regions.insert(index, region)
        self.blocks[key] = region

    def note_pointers(self, numbers: Iterable[int]) -> None:
        """Memory may hold these numbers."""
        for number in numbers:
            if self.region_at(number, ends=True) or any(number in part for part in self._elsewhere):
                self.pointers.add(number)

    def note_initial_pointers(self, region: Region, start: int, end: int) -> None:
        size = self._layout.pointer_size
        places = range(start - start % size, min(end, region.end - size + 1), size)
        self.note_pointers(filter(None, [self.initial(region, place, size) for place in places]))

    def initial(self, region: Region, address: int, size: int) -> int:
        start = address - region.address
        return int.from_bytes(region.data[start : start + size], self._layout.byte_order)

    def expect(self, uses: Iterable[Use]) -> None:
        """A right guess saves a pass. A use that never comes only makes a read searched that need not be."""
        self._accept(list(uses))

    def note(self, use: Use) -> None:
        """It counts from the next pass on, or at once if it only cuts a span that has no event yet.

        A span is left whole while an earlier use of it waits, or that one would seem to have fitted the cuts.
        """
        if use in self.uses:
            return
        self.uses.add(use)
        address, size, thread, writes = use
        for span in self.spans.values():
            inside = span.address <= address <= span.address + span.size - size
            if (
                inside
                and thread in (span.writers if writes else span.users)
                and span[:2] not in self.with_events
                and not any(_overlap(other[:2], span[:2]) for other in self.uses - self._known_uses - {use})
            ):
                self._accept([use])
                return

    def expect_lock(self, address: int, size: int, threads: int) -> None:
        """As ``expect``, in the midst of a pass, of bytes that every thread is likely to update."""
        if self.region_at(address) and not any(_overlap(use[:2], (address, size)) for use in self.uses):
            self._accept([Use(address, size, thread, True) for thread in range(threads)])

    def _accept(self, uses: Collection[Use]) -> None:
        self.uses.update(uses)
        self._known_uses.update(uses)
        self.spans = spans_of(self._known_uses)

    def region_at(self, address: int, ends: bool = False) -> Region | None:
        """With ``ends``, a pointer just past the last byte counts."""
        index = bisect_right(self._starts, address) - 1
        return self.regions[index] if index >= 0 and address < self.regions[index].padded_end + ends else None

    def is_location(self, pointer: int) -> bool:
        region = self.region_at(pointer, ends=True)
        return bool(region and region.type)

    def covering(self, address: int, size: int) -> list[Span] | None:
        """The spans that make up exactly these bytes."""
        found, end = [], address + size
        while address < end and (span := self.spans.get(address)):
            found.append(span)
            address += span.size
        return found if address == end else None

    def learn(self) -> bool:
        """Whether the last pass showed something that it did not take into account."""
        (pointers, escaped), with_events = self._known_counts, self.with_events
        news = len(self.escaped) != escaped or (self.guessed and len(self.pointers) != pointers)
        self._known_counts, self.with_events = (len(self.pointers), len(self.escaped)), set()
        if not (fresh := self.uses - self._known_uses):
            return news
        before = self.spans
        self.spans, self._known_uses = spans_of(self.uses), set(self.uses)
        if news or self.spans == before:
            return news
        if self.literal:
            return True
        # Bytes that nothing writes read the same however they are cut. So do those of one thread alone,
        # but its ordered accesses make events, whose cells must not overlap.
        written = [
            span for use in fresh for span in self.covering(use.address, use.size) or () if span.writers
        ]
        return any(len(span.users) > 1 for span in written) or any(
            _overlap(access, span[:2]) and access != span[:2] for span in written for access in with_events
        )


def _overlap(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Of two addresses, each with a size."""
    return a[0] < b[0] + b[1] and b[0] < a[0] + a[1]
