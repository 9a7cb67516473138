"""A thread's own storage, registers and private bytes alike, along every path at once.

A ``Path`` maps a register's slot, or a byte's address, to an entry of one table: a word that was written,
the formulas for some flags, or the choice between two entries where paths joined. The last two are only
worked out if something reads them.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby, repeat
from typing import NamedTuple

from litmus.data_layout import DataLayout
from litmus.oracle.flow import Changes, Flow, Path
from litmus.oracle.graph import Access
from litmus.oracle.guards import ALWAYS, NEVER, Guard, Guards
from litmus.oracle.values import ZERO, Node
from litmus.unknown import Cause, Unknown
from targets.code.unwritten import Unwritten
from targets.isa.cpu import Formulas
from targets.isa.word import Word, concatenate, merge

#: Slots below this are registers.
FIRST_ADDRESS = 1024
#: Registers from here on are no instruction set's, and start at 0.
FIRST_INTERNAL = 1000
_UNWRITTEN = 0
#: Unoptimised code has many blocks for each step of its source.
_MAX_BLOCKS = 200_000
ENDLESS = "the code may loop for ever"
#: From a slot and a size: what is there before it is written, or None for any value.
Initial = Callable[[int, int], Word | int | None]


@dataclass(slots=True)
class _Written:
    address: int
    word: Word


@dataclass(slots=True)
class _Derived:
    formulas: Formulas
    operands: tuple[Word, ...]


@dataclass(slots=True)
class _Joined:
    guard: Guard
    yes: int
    no: int


#: A register's word stands for itself.
_Entry = Word | _Written | _Derived | _Joined


def _join(
    guards: Guards,
    entries: list[_Entry],
    joins: dict[tuple[Node, int, int], int],
    condition: Node,
    yes: int,
    no: int,
) -> int:
    if (index := joins.setdefault((condition, yes, no), len(entries))) == len(entries):
        entries.append(_Joined(guards.truth(condition), yes, no))
    return index


class _Turn(NamedTuple):
    """Where a loop's turn began, and how long the tables were then."""

    loop: Hashable
    guard: Guard
    entries: int
    reads: int


class Slots(Flow):
    """A loop's turn is idle if it changed nothing that is read again before it is overwritten.

    That is seen only once the code after the loop has run. So a slot is taken to be dead unless ``live`` has
    it for that loop, and ``learn_liveness`` says afterwards whether the guess held.
    """

    def __init__(
        self,
        unwritten: Unwritten,
        layout: DataLayout,
        bounds: Mapping[object, int],
        initial: Initial,
        live: dict[Hashable, set[int]],
    ) -> None:
        super().__init__(graph := unwritten.graph, bounds)
        self.unwritten = unwritten
        self.max_steps = _MAX_BLOCKS
        self._layout, self._initial, self._live = layout, initial, live
        self._entries: list[_Entry] = [_Written(0, Word(graph, ZERO, 1))]
        self.select = partial(_join, self.guards, self._entries, {})
        self._owner = object()
        self._worked_out: dict[tuple[int, int, int], Word] = {}
        #: Those that have begun a turn.
        self.loops: set[Hashable] = set()
        #: Since the first did: the first slot, how many, their entry, and where.
        self._reads: list[tuple[int, int, int, Guard]] = []
        self._taken_as_dead: list[tuple[_Turn, set[int]]] = []

    def get(self, path: Path, slot: int, bits: int) -> Word:
        """As wide as what was put there, or ``bits`` if nothing was."""
        entry = path.slots.get(slot, _UNWRITTEN)
        if self.loops:
            self._reads.append((slot, 1, entry, path.guard))
        found = self._entries[entry]
        return found if type(found) is Word else self._word(entry, slot, bits)

    def held(self, path: Path, slot: int, bits: int) -> Word:
        """As ``get``, but it is no read, which would keep the register alive through loops."""
        return self._word(path.slots.get(slot, _UNWRITTEN), slot, bits)

    def put(self, path: Path, slot: int, word: Word) -> None:
        path.slots[slot] = len(self._entries)
        self._entries.append(word)

    def derive(self, path: Path, formulas: Formulas, operands: tuple[Word, ...]) -> None:
        path.slots.update(dict.fromkeys(formulas, len(self._entries)))
        self._entries.append(_Derived(formulas, operands))

    def read(self, path: Path, address: int, size: int) -> Word:
        entries = list(map(path.slots.get, range(address, address + size), repeat(_UNWRITTEN)))
        if entries.count(entries[0]) == size:
            if self.loops:
                self._reads.append((address, size, entries[0], path.guard))
            found = self._entries[entries[0]]
            if type(found) is _Written and found.word.bits == 8 * size and found.address == address:
                return found.word
            return self._word(entries[0], address, 8 * size)
        parts = []
        for entry, run in groupby(entries):
            length = len(list(run))
            self._reads.append((address, length, entry, path.guard))
            parts.append(self._word(entry, address, 8 * length))
            address += length
        return concatenate(parts, self._layout.byte_order)

    def write(self, path: Path, address: int, word: Word) -> None:
        path.slots.update(dict.fromkeys(range(address, address + word.bits // 8), len(self._entries)))
        self._entries.append(_Written(address, word))

    def _unwritten(self, slot: int, bits: int) -> Word:
        if FIRST_INTERNAL <= slot < FIRST_ADDRESS:
            return Word(self.graph, ZERO, 1)
        number = self._initial(slot, bits // 8)
        if number is None:
            return self.unwritten.word((self._owner, slot), bits, slot if slot < FIRST_ADDRESS else 0, slot)
        return (
            number if isinstance(number, Word) else Word(self.graph, self.graph.values.constant(number), bits)
        )

    def _word(self, index: int, slot: int, bits: int) -> Word:
        """What an entry has for a register, or for the bytes from an address on."""
        if index == _UNWRITTEN:
            return self._unwritten(slot, bits)
        entry = self._entries[index]
        if isinstance(entry, Word):
            return entry
        if isinstance(entry, _Written):
            return entry.word.bytes_at(slot - entry.address, bits // 8, self._layout.byte_order)
        key = index, slot, bits
        if not (word := self._worked_out.get(key)):
            if isinstance(entry, _Derived):
                word = entry.formulas[slot](*entry.operands)
            else:
                word = merge(entry.guard, self._word(entry.yes, slot, bits), self._word(entry.no, slot, bits))
            self._worked_out[key] = word
        return word

    def begin_turn(self, loop: Hashable, path: Path) -> Changes:
        before, turn = dict(path.slots), _Turn(loop, path.guard, len(self._entries), len(self._reads))
        graph = self.graph
        self.loops.add(loop)
        events, spurious = len(graph.events), len(graph.spurious)

        def changes(end: Path) -> list[tuple[Node, Node]]:
            changed = {slot for slot, entry in end.slots.items() if before.get(slot) != entry}
            changed |= before.keys() - end.slots.keys()
            live = self._still_read(turn, changed) | changed & self._live.get(loop, set())
            pairs, known = list(self._pairs(sorted(live), end.slots, before)), self.graph.values.known
            if not any(now != then and now in known and then in known for now, then in pairs):
                self._taken_as_dead.append((turn, changed - live))
                if spurious == len(graph.spurious) and all(
                    event.access is not Access.READ for event in graph.events[events:]
                ):
                    self._doubt_if_idle(end.guard, pairs)
            return pairs

        return changes

    def _doubt_if_idle(self, guard: Guard, pairs: list[tuple[Node, Node]]) -> None:
        """An idle turn that looks at no other thread is repeated for ever, which pruning it would hide."""
        for now, then in pairs:
            if guard != NEVER:
                guard = self.guards.both(guard, self.guards.equal(now, then))
        self.graph.doubt(guard, Unknown(Cause.ENDLESS, ENDLESS))

    def _pairs(
        self, slots: list[int], now: dict[int, int], then: dict[int, int]
    ) -> Iterable[tuple[Node, Node]]:
        def run_of(item: tuple[int, int]) -> tuple[int, int, int, int]:
            index, slot = item
            alone = slot if slot < FIRST_ADDRESS else slot // 16
            return now.get(slot, _UNWRITTEN), then.get(slot, _UNWRITTEN), slot - index, alone

        for (new, old, _, _), run in groupby(enumerate(slots), run_of):
            first, *rest = (slot for _, slot in run)
            where = first, 8 + 8 * len(rest) if first >= FIRST_ADDRESS else self._layout.pointer_bits
            after, before = (self._word(entry, *where).unsigned for entry in (new, old))
            if after != before:
                yield self.unwritten.exempt(after), self.unwritten.exempt(before)

    def _still_read(self, turn: _Turn, slots: set[int]) -> set[int]:
        """Those of the slots in which something has read, since the turn began, what they held then."""
        found: set[int] = set()
        for first, count, entry, guard in self._reads[turn.reads :]:
            if first not in slots if count == 1 else slots.isdisjoint(range(first, first + count)):
                continue
            if self.guards.both(self.guards.both(guard, turn.guard), self._older(entry, turn, {})) != NEVER:
                found |= slots.intersection(range(first, first + count))
        return found

    def _older(self, index: int, turn: _Turn, seen: dict[int, Guard]) -> Guard:
        """Where an entry stands for one that was made before the turn."""
        entry = self._entries[index]
        if index < turn.entries or not isinstance(entry, _Joined):
            return ALWAYS if index < turn.entries else NEVER
        if index not in seen:
            yes, no = self._older(entry.yes, turn, seen), self._older(entry.no, turn, seen)
            seen[index] = self.guards.choose(entry.guard, yes, no)
        return seen[index]

    def learn_liveness(self, live: dict[Hashable, set[int]]) -> bool:
        """Whether a slot that was taken to be dead was read after all. It is then added to ``live``."""
        learned = False
        for turn, slots in self._taken_as_dead:
            if found := self._still_read(turn, slots):
                live.setdefault(turn.loop, set()).update(found)
                learned = True
        return learned
