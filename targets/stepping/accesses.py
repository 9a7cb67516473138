"""Turn a thread's accesses into events on cells, or into changes of its own slots."""

from collections.abc import Callable, Hashable

from litmus.oracle.graph import Access
from litmus.oracle.guards import ALWAYS
from litmus.unknown import Cause
from targets.code.executor import DISTURBED_RESERVATION, OUTSIDE_RESERVATION
from targets.code.unwritten import UNWRITTEN
from targets.isa.base import MISALIGNED, Unsupported
from targets.isa.cpu import Tags
from targets.isa.word import Source, Sources, Word, concatenate
from targets.stepping.ends import Absent, Fault, FaultKind, loaded, stored
from targets.stepping.events import Events, Request, edges_of, masks_of
from targets.stepping.memory import Part, Plan
from targets.stepping.point import Reservation, Seen
from targets.stepping.slots import Slots, is_same
from targets.stepping.value import Value
from targets.stepping.world import World

#: No program has memory below this address.
NULL_PAGE = 1 << 12
_FREED = Fault(FaultKind.MEMORY, "a block is used after it was freed")
_ENDED = Fault(FaultKind.MEMORY, "a local variable is used after its life has ended")


def _sources(reads: dict[int, int]) -> Sources:
    return frozenset(Source(event, False, ALWAYS) for event in reads.values())


class Accesses(Events):
    """A private access with tags is an event too, since x86 fences with ``lock or``. Its cell is negative."""

    _slots: Slots

    def __init__(self, world: World, thread: int) -> None:
        super().__init__(world, thread)
        self._plans: dict[tuple[int, int, bool], Plan] = {}

    def begin_search(self, is_alone: bool = False) -> None:
        """While ``main`` ``is_alone`` it makes no events: what it does is the initial state."""
        self.is_alone = is_alone
        self._plans.clear()

    def is_private(self, address: Word) -> bool:
        return address.node in self.space.private and not self.world.memory.cell(address.node)

    def was_read_from(self, word: Word, address: Word) -> bool:
        return all(self.status.reads.get(address.node, 0) >> event & 1 for event, _, _ in word.sources)

    def _plan(self, address: Word, size: int, writes: bool) -> Plan:
        if address.undefined:
            self.suspect(UNWRITTEN, Cause.UNWRITTEN)
        key = address.node, size, writes
        if (plan := self._plans.get(key)) is None:
            if address.node < NULL_PAGE:
                self.fail(Fault(FaultKind.MEMORY, "an access goes through a null pointer"))
            try:
                plan = self._plans[key] = self.world.memory.plan(None if self.is_alone else self.thread, *key)
            except Unsupported:
                if address.undefined:
                    self.fail(Fault(FaultKind.MEMORY, "an access goes through a pointer that nothing wrote"))
                raise
        if plan.owner == self.thread:
            if plan.block not in self.status.locals:
                self.fail(_ENDED)
        elif plan.block and (plan.block in self.status.freed or plan.block in self.world.freed):
            self.fail(_FREED)
        return plan

    def misuse_of(self, block: int) -> Fault:
        return _ENDED if block in self.world.memory.locals else _FREED

    def _piece(self, address: Word, bits: int, atom: int | None, ordered: bool) -> int:
        """The bytes in each single-copy atomic piece of an access."""
        if self._is_aligned_enough(address.node, bits // 8, piece := (atom or bits) // 8, ordered):
            return piece
        if ordered:
            raise Unsupported(MISALIGNED, Cause.UNDEFINED)
        return self._torn_piece(address.node)

    def _disturb(self) -> None:
        reservation = self.status.reservation
        if reservation and not reservation.is_disturbed:
            self.status = self.status._replace(reservation=reservation._replace(is_disturbed=True))

    def _read(self, address: Word, size: int, request: Request) -> tuple[Word, dict[int, int]]:
        """One single-copy atomic piece, and the event for each of its cells."""
        parts, block, _ = self._plan(address, size, False)
        words = []
        reads: dict[int, int] = {}
        for part in parts or [Part(address.node, size)]:
            is_own = part.writer == self.thread and not request.tags and not request.exclusive
            if part.is_cell and not is_own:
                self.note_touch(part.address, writes=False, is_plain=not request.tags)
                together = self._together(reads, request)
                reads[part.address] = self._event(Access.READ, part.address, 0, request, together)
                if (answer := self._answer()) is Absent.FREED:
                    self.fail(self.misuse_of(block))
                if answer != self.status.updated.get(part.address, (None, None))[1]:
                    self.status = self.status._replace(
                        seen=(*self.status.seen, Seen(part.address, answer, reads[part.address]))
                    )
                words.append(loaded(answer, 8 * part.size))
            else:
                words.append(self._slots.read(part.address, part.size))
        if not parts and request.tags and not self.is_alone:
            reads[-address.node] = self._event(Access.READ, -address.node, 0, request)
            self._answer()
        if not reads:  # every model orders what follows an address dependency as it does after a branch
            self.number(address)
        word = concatenate(words, self.layout.byte_order)
        return word.depending_on(_sources(reads) or address.sources), reads

    def _write(
        self, address: Word, word: Word, request: Request, old: Reservation | None = None, *pairs: str
    ) -> dict[int, int]:
        """Likewise. The write of an update has the ``pairs`` of relations from the reads of the ``old``."""
        order, parts = self.layout.byte_order, self._plan(address, word.bits // 8, True).parts
        cells = [part for part in parts if part.is_cell]
        if not parts and request.tags and not self.is_alone:
            cells = [Part(-address.node, 0)]
        writes: dict[int, int] = {}
        for cell in cells:
            new = word
            if cell.is_cell:
                where = cell.address - address.node, cell.size, order
                new = word.bytes_at(*where)
                self.note_touch(cell.address, writes=True, is_plain=not request.tags)
                if not old:
                    self._note_store(cell, new)
                elif not is_same(new, before := old.value.bytes_at(*where)):
                    self._note_update(cell.address, stored(before), stored(new))
            read = 1 << old.reads[cell.address] if old and cell.address in old.reads else 0
            edges = (
                *edges_of("data", masks_of(new.sources)),
                *((name, read) for name in pairs),
                *self._together(writes, request),
            )
            value = stored(new) if cell.is_cell else 0
            writes[cell.address] = self._event(Access.WRITE, cell.address, value, request, edges)
        if not writes:
            self.number(address)
        if not (parts and old and is_same(word, old.value)):  # what it put back is no store of its own
            self._slots.write(address.node, word.depending_on(address.sources))
        return writes

    def _note_store(self, cell: Part, new: Word) -> None:
        """If no other thread writes the cell, no reader can tell a repeated store from the last."""
        slots, (address, size, _, writer) = self._slots, cell
        if address in self.status.updated and self.status.updated[address][0] == stored(new):
            self._put_back(address)
            return
        self.world.own_locks.overwritten.add(address)
        if not is_same(new, slots.peek(address, size)) or (
            writer is None and not slots.has_written(address, size)
        ):
            self.note_effect()
        elif writer is None:
            self.status = self.status._replace(repeated_stores=self.status.repeated_stores + 1)

    def _note_update(self, cell: int, old: Hashable, new: Hashable) -> None:
        if self.status.updated.get(cell) == (new, old):
            self._put_back(cell)
            return
        self.note_effect(may_be_undone=cell not in self.status.updated)
        self.status = self.status._replace(updated={**self.status.updated, cell: (old, new)})

    def _put_back(self, cell: int) -> None:
        """A turn that began after the update has let other threads see the old value, and so is not idle."""
        self.note_effect(may_be_undone=True)
        status, updated = self.status, dict(self.status.updated)
        self.world.own_locks.between[cell].add(updated.pop(cell)[1])
        visits = status.visits_where(lambda then: cell not in then.updated)
        self.status = status._replace(updated=updated, put_back=(*status.put_back, cell), visits=visits)

    def _load(self, address: Word, bits: int, atom: int | None, request: Request) -> Reservation:
        size = self._piece(address, bits, atom, request.exclusive or bool(request.tags))
        words, reads = [], {}
        for offset in range(0, bits // 8, size):
            word, events = self._read(address + offset, size, request)
            words.append(word)
            reads.update(events)
        if reads:
            mask = self.status.reads.get(address.node, 0) | sum(1 << event for event in reads.values())
            self.status = self.status._replace(reads={**self.status.reads, address.node: mask})
        return Reservation(address.node, concatenate(words, self.layout.byte_order), reads)

    def load(self, address: Word, bits: int, tags: Tags = (), atom: int | None = None) -> Word:
        if self._skipping:
            return Value(0, bits)
        self._disturb()
        if tags or self._plan(address, bits // 8, False).parts:
            return self._load(address, bits, atom, self._request(tags, address.sources)).value
        word = self._slots.read(address.node, bits // 8)
        if not address.sources:
            return word
        self.number(address)
        return word.depending_on(address.sources)

    def store(self, address: Word, value: Word, tags: Tags = (), atom: int | None = None) -> None:
        if self._skipping:
            return
        self._disturb()
        if not tags and not address.sources and not self._plan(address, value.bits // 8, True).parts:
            self._slots.write(address.node, value)
            return
        request, size = self._request(tags, address.sources), value.bits // 8
        if tags or self._plan(address, size, True).parts:
            size = self._piece(address, value.bits, atom, bool(tags))
        for offset in range(0, value.bits // 8, size):
            self._write(address + offset, value.bytes_at(offset, size, self.layout.byte_order), request)

    def update(
        self,
        address: Word,
        bits: int,
        change: Callable[[Word], Word],
        read_tags: Tags,
        write_tags: Tags,
        only_if: Callable[[Word], Word] | None = None,
        else_tags: Tags | None = None,
    ) -> Word:
        if self._skipping:
            return Value(0, bits)
        self._disturb()
        reading = self._request(read_tags if else_tags is None else else_tags, address.sources, True)
        old = self._load(address, bits, None, reading)
        new = change(old.value)
        if only_if:
            condition = only_if(old.value)
            if not self.number(condition.independent()):
                return old.value
            new = new.depending_on(condition.picked)
        if reading.tags != read_tags and self._events >= self._given:
            self._retags = tuple(dict.fromkeys((*self._tags_of(reading), *read_tags)))
        self._write(address, new, self._request(write_tags, address.sources, True), old, "rmw", "amo")
        return old.value

    def load_reserved(self, address: Word, bits: int, tags: Tags, atom: int | None = None) -> Word:
        if self._skipping:
            return Value(0, bits)
        reservation = self._load(address, bits, atom, self._request(tags, address.sources, True))
        self.status = self.status._replace(reservation=reservation)
        return reservation.value

    def store_conditional(self, address: Word, value: Word, tags: Tags) -> Word:
        old = self.status.reservation
        if self._skipping or not old:
            return Value(0, 1)
        self._piece(address, value.bits, None, True)
        matches = (old.address, old.value.bits) == (address.node, value.bits)
        if not matches:
            self.suspect(OUTSIDE_RESERVATION)
        elif old.is_disturbed and self.isa.fragile_reservations:
            self.suspect(DISTURBED_RESERVATION)
        succeeds = matches and not self.fails_spuriously().node
        self.clear_reservation()
        if not succeeds:
            return Value(0, 1)
        writes = self._write(address, value, self._request(tags, address.sources), old, "rmw")
        return Value(1, 1, _sources(writes) | _sources(dict(old.reads)))

    def clear_reservation(self) -> None:
        if not self._skipping:
            self.status = self.status._replace(reservation=None)
