"""Turn a thread's accesses into events on shared cells, or into changes of its own slots."""

from collections.abc import Iterable
from functools import cached_property, partial
from itertools import permutations, product
from typing import NamedTuple

from litmus.oracle.flow import Path
from litmus.oracle.graph import NO_CELL, Access
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import ZERO, Node
from targets.code.address_space import ThreadSpace
from targets.code.code import Code
from targets.code.contents import Contents
from targets.code.narrowing import Narrowing
from targets.code.pointers import Guess, Pointers
from targets.code.sharing import Sharing, Span, Use
from targets.code.slots import FIRST_INTERNAL, Slots
from targets.code.unwritten import Unwritten
from targets.isa.word import NO_SOURCES, Source, Sources, Word, concatenate, merge

#: The stack has no objects, so an index is taken to stay this near to its base.
_NEAR = range(-32, 128)
#: A slot whose value is nothing, and whose sources are those of the branches so far.
CONTROL = FIRST_INTERNAL
#: In bytes. Only IR has wider accesses.
WIDEST_CELL = 16
DEPENDENCIES = frozenset(kind + name for kind in ("", "pick-") for name in ("addr", "data", "ctrl"))


class Request(NamedTuple):
    """What the events of one access have in common."""

    tags: tuple[str, ...]
    address: Sources
    step: int


class Cells:
    """The graph's cells. One is made when it is first accessed.

    Without ``dependencies``, a value that is read does not carry its event along.
    """

    def __init__(
        self,
        unwritten: Unwritten,
        sharing: Sharing,
        contents: Contents,
        narrowing: Narrowing,
        dependencies: bool,
    ) -> None:
        self.graph, self.sharing, self.contents, self.narrowing = (
            unwritten.graph,
            sharing,
            contents,
            narrowing,
        )
        self._unwritten, self.dependencies = unwritten, dependencies
        self._cells: dict[int, int] = {}
        #: For each cell.
        self.spans: list[Span] = []

    def initial(self, address: int, size: int) -> Word:
        number = self.contents.shared(address, size)
        if number is None:
            return self._unwritten.word(address, 8 * size, address=address)
        return Word(self.graph, self.graph.values.constant(number), 8 * size)

    def of(self, span: Span) -> int:
        address, size = span.address, span.size
        self.sharing.with_events.add((address, size))
        if address not in self._cells:
            region = self.sharing.region_at(address)
            if region and not region.type:
                self.sharing.note_initial_pointers(region, address, address + size)
            # A cell that is in its one thread's slots gives no value.
            shared = len(span.users) > 1 or self.sharing.literal
            initial = self.initial(address, size).unsigned if shared else ZERO
            self._cells[address] = self.graph.add_cell(self.contents.name(address), 8 * size, initial)
            self.spans.append(span)
        return self._cells[address]


class Memory:
    """One thread's view. ``path`` is where the thread stands, and ``origin`` the instruction that it runs."""

    def __init__(self, cells: Cells, slots: Slots, code: Code, thread: int, space: ThreadSpace) -> None:
        self.cells, self.slots, self.code, self.thread, self.space = cells, slots, code, thread, space
        self.graph, self.guards, self.sharing = cells.graph, cells.graph.guards, cells.sharing
        self.layout, self.private, self._owned = code.layout, space.private, cells.contents.owned
        #: Where the thread holds a library's lock, and what it has read there since it took that.
        self._locked = NEVER
        self._read_under_lock: dict[int, tuple[Guard, Word]] = {}
        self.path = Path(ALWAYS, {})
        self.origin = 0

    @cached_property
    def _pointers(self) -> Pointers:
        extent = partial(_extent, self.private, self.sharing, self.code)
        return Pointers(self.graph.values, extent, self.sharing.pointers, self.layout.pointer_bits)

    @cached_property
    def _constants(self) -> Pointers:
        return Pointers(self.graph.values, lambda _: None, (), self.layout.pointer_bits)

    def guess(self, word: Word) -> Guess:
        """The addresses that a word is likely to be."""
        self.sharing.guessed = self.sharing.guessed or self._pointers.is_loaded(word.unsigned)
        return self._pointers.guess(word.unsigned)

    def is_private(self, address: int, size: int) -> bool:
        """Whether the bytes are the thread's own, and no other has been seen to access them."""
        escaped = self.sharing.escaped
        return address in self.private and (not escaped or escaped.isdisjoint(range(address, address + size)))

    def hold_lock(self, held: bool) -> None:
        """From here on, on this path. A write that puts back what was read under the lock changes nothing."""
        self._locked = (self.guards.either if held else self.guards.without)(self._locked, self.path.guard)
        self._read_under_lock.clear()

    def _holds(self, address: int, size: int, writing: bool) -> bool:
        if address in self.private or address in self._owned:
            return True
        if region := self.sharing.region_at(address):
            return address + size <= region.padded_end
        return not writing and self.code.constant(address, size) is not None

    def among(self, word: Word, numbers: Iterable[int]) -> tuple[list[tuple[int, Guard]], Guard]:
        """Each of the numbers that the word may be on this path, with the condition; and where it is none."""
        found, rest = [], self.path.guard
        for number in sorted(numbers):
            here = word.equals(number).truth
            if self.guards.both(rest, here) != NEVER:
                found.append((number, here))
                rest = self.guards.without(rest, here)
        return found, rest

    def targets(self, address: Word, size: int, writing: bool) -> tuple[list[tuple[int, Guard]], Guard]:
        """As ``among``, for the places that an access may go to."""
        if (number := address.known) is not None:
            return (
                ([(number, ALWAYS)], NEVER) if self._holds(number, size, writing) else ([], self.path.guard)
            )
        numbers, complete, _ = self.guess(address)
        align = 1 if complete else min(size, self.layout.pointer_size)
        found, stray = self.among(
            address, (at for at in numbers if not at % align and self._holds(at, size, writing))
        )
        self.cells.narrowing.stray(stray, address.node)
        return found, stray

    def _parts(self, address: int, size: int, writes: bool) -> list[Span]:
        if size <= WIDEST_CELL:
            return self._spans(address, size, writes)
        rest = self._parts(address + WIDEST_CELL, size - WIDEST_CELL, writes)
        return self._spans(address, WIDEST_CELL, writes) + rest

    def _spans(self, address: int, size: int, writes: bool) -> list[Span]:
        """The parts of an access. Bytes that are not known to be shared are the thread's own."""
        known = self.sharing.spans.get(address)
        if known and known.size == size and self.thread in (known.writers if writes else known.users):
            return [known]
        if address in self._owned:
            if self.is_private(address, size):
                return [Span(address, size)]
            if address not in self.private:
                self.sharing.escaped.update(range(address, address + size))
            inside = size
        else:
            region = self.sharing.region_at(address)
            if not region or address >= region.end:
                return [Span(address, size)]
            inside = min(size, region.end - address)
        self.sharing.note(Use(address, inside, self.thread, writes))
        spans = self.sharing.covering(address, inside) or [Span(address, inside)]
        return spans if inside == size else [*spans, Span(address + inside, size - inside)]

    def _is_searched(self, span: Span) -> bool:
        """Whether another thread may change it. Otherwise its value is in the thread's slots."""
        return len(span.writers) > (self.thread in span.writers) or (
            self.sharing.literal and bool(span.users)
        )

    def _is_event(self, span: Span, request: Request, first: bool) -> bool:
        """An ordered access counts even if no other thread sees it: x86 fences with ``lock or``."""
        shared = len(span.users) > 1 and span.writers
        return bool(shared or (first and request.tags) or self._is_searched(span))

    def read(self, address: int, size: int, where: Guard, request: Request) -> tuple[Word, list[int]]:
        """The value, and the events. An aligned access is single-copy atomic, as is any of compiled code."""
        parts, events = [], []
        for span in self._parts(address, size, False):
            searched, bits = self._is_searched(span), 8 * span.size
            word = None if searched else self.slots.read(self.path, span.address, span.size)
            if self._is_event(span, request, span.address == address):
                cell = self.cells.of(span)
                word = word or Word(
                    self.graph, self.graph.values.read(len(self.graph.events), bits, False), bits
                )
                events.append(self._event(Access.READ, cell, where, word.unsigned, request))
                if searched:
                    word = self.cells.narrowing.read(span[:2], word)
                    if self._locked != NEVER:
                        self._read_under_lock[span.address] = (
                            self.guards.both(self.graph.events[-1].guard, self._locked),
                            word,
                        )
            assert word
            parts.append(word)
        self._finish(events, self.code.compiled or address % size == 0, request)
        value = parts[0] if len(parts) == 1 else concatenate(parts, self.layout.byte_order)
        sources = sources_of(events) if events and self.cells.dependencies else request.address
        return value.depending_on(sources) if sources else value, events

    def write(self, address: int, word: Word, where: Guard, request: Request, changes: Guard) -> list[int]:
        """``changes`` holds wherever the word may differ from what was there."""
        events, size = [], word.bits // 8
        for span in self._parts(address, size, True):
            part = word.bytes_at(span.address - address, span.size, self.layout.byte_order)
            searched = self._is_searched(span)
            if self._is_event(span, request, span.address == address):
                cell = self.cells.of(span)
                events.append(self._event(Access.WRITE, cell, where, part.unsigned, request))
                self._relate("data", part.sources, events[-1])
                if len(span.users) > 1 or searched:
                    effect = self.guards.both(self.graph.events[events[-1]].guard, changes)
                    if not searched:
                        # No other thread writes here, so a reader cannot tell a repeated store from the last.
                        held = self.slots.read(self.path, span.address, span.size)
                        effect = self.guards.without(effect, part.equals(held).truth)
                    elif seen := self._read_under_lock.pop(span.address, None):
                        same = self.guards.both(seen[0], part.equals(seen[1]).truth)
                        effect = self.guards.without(effect, same)
                    self.graph.effects.append(effect)
            if span.size >= self.layout.pointer_size and (len(span.users) > 1 or address not in self.private):
                self._note_pointers(part)
            if not searched:
                part = part.depending_on(request.address) if request.address else part
                if (only := self.guards.given(where, self.path.guard)) != ALWAYS:
                    part = merge(only, part, self.slots.read(self.path, span.address, span.size))
                self.slots.write(self.path, span.address, part)
        self._finish(events, self.code.compiled or address % size == 0, request)
        return events

    def _note_pointers(self, word: Word) -> None:
        """Only a location is small enough to list all that repeated arithmetic on a pointer may give."""
        size, order = self.layout.pointer_size, self.layout.byte_order
        for offset in range(0, word.bits // 8 - size + 1, size):
            node = word.bytes_at(offset, size, order).unsigned
            if (number := self.graph.values.known.get(node)) is not None:
                self.sharing.note_pointers([number])
                continue
            self.sharing.note_pointers(
                at
                for at in self._pointers.guess(node).numbers
                if self.sharing.is_location(at) or at in self._constants.guess(node).numbers
            )

    def _finish(self, events: list[int], atomic: bool, request: Request) -> None:
        if not events:
            # Every model orders what follows an address dependency as it does what follows a branch.
            self.branch_on(request.address)
        elif atomic and len(events) > 1:
            for first, second in permutations(events, 2):
                self.graph.relate("si", first, second)

    def fence(self, tags: tuple[str, ...]) -> None:
        if self.path.guard != NEVER:
            self._event(
                Access.FENCE, NO_CELL, ALWAYS, ZERO, Request(tags, NO_SOURCES, len(self.graph.events))
            )

    def use(self, word: Word) -> None:
        """The word decides where this path goes, or what it accesses."""
        self.slots.unwritten.use(self.path.guard, word, (self.thread, self.origin))

    def branch_on(self, sources: Sources) -> None:
        if sources:
            self.slots.put(self.path, CONTROL, self.slots.held(self.path, CONTROL, 1).depending_on(sources))

    def _event(self, access: Access, cell: int, where: Guard, value: Node, request: Request) -> int:
        guard = self.guards.both(self.path.guard, where)
        event = self.graph.add(
            access, self.thread, cell, guard, value, request.tags, self.origin, request.step
        )
        if request.address:
            self._relate("addr", request.address, event)
        if CONTROL in self.path.slots:
            self._relate("ctrl", self.slots.held(self.path, CONTROL, 1).sources, event)
        return event

    def _relate(self, name: str, sources: Sources, event: int) -> None:
        context = self.graph.events[event].guard
        for source, picked, guard in sources:
            where = guard if guard == ALWAYS else self.guards.given(guard, context)
            self.graph.relate(f"pick-{name}" if picked else name, source, event, where)

    def tag(self, events: Iterable[int], tags: Iterable[str], where: Word) -> None:
        for tag, event in product(tags, events):
            self.graph.tag(tag, event, self.guards.given(where.truth, self.graph.events[event].guard))

    def pair(self, reads: Sources, writes: list[int], *relations: str) -> None:
        """Join the halves of an update, cell by cell."""
        events = self.graph.events
        for write in writes:
            for read, _, guard in reads:
                if events[read].cell == events[write].cell:
                    for relation in relations:
                        self.graph.relate(
                            relation, read, write, self.guards.given(guard, events[write].guard)
                        )


def _extent(private: range, sharing: Sharing, code: Code, address: int) -> range | None:
    if address in private:
        return range(address + _NEAR.start, address + _NEAR.stop)
    region = sharing.region_at(address, ends=True)
    return range(region.address, region.end) if region and region.name else code.extent(address)


def sources_of(events: Iterable[int]) -> Sources:
    return frozenset([Source(event, False, ALWAYS) for event in events])
