"""One thread's processor: what the operations of a ``Cpu`` do, and the loop that runs instructions."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from operator import or_

from litmus.oracle.flow import EXIT, Path
from litmus.oracle.graph import Cut, Why
from litmus.oracle.guards import ALWAYS, NEVER, Guard
from litmus.oracle.values import Op
from litmus.unknown import Cause, TooLarge, Unknown
from targets.code.blocks import Function
from targets.code.convention import doubt_unrestored
from targets.code.executor import (
    DISTURBED_RESERVATION,
    LOST_JUMP,
    LOST_RETURN,
    MAY_TRAP_WITHOUT,
    OUTSIDE_RESERVATION,
    Executor,
)
from targets.code.heap import Heap
from targets.code.memory import CONTROL, WIDEST_CELL, Memory, Request, sources_of
from targets.code.processor import Features
from targets.isa.base import MISALIGNED, Unsupported
from targets.isa.cpu import Formulas, Tags
from targets.isa.decoding import MISFIT, MISFITS
from targets.isa.word import NO_SOURCES, Word, concatenate, from_guard, merge

_MAX_CALL_DEPTH = 32
#: The clock is slow to read, and most threads end within so many instructions.
_UNTIMED = 200
_WIDEST = 8 * WIDEST_CELL
# The reservation, which depends on just the reads that made it, and the value that they read.
_RESERVED, _RESERVED_VALUE = CONTROL + 1, CONTROL + 2
#: One bit: whether the thread has accessed memory since.
_DISTURBED = CONTROL + 3
#: In place of a reservation. A thread starts with 0, since its caller may have left one.
_CLEARED = 1
_TROUBLES = (Unsupported, *MISFITS)
_MANY = "a library routine may get a size or an address that is not known"
_STRAY = "an access may be out of bounds, through a wrong pointer, or a write to a constant"


def _reservation(address: Word, bits: int) -> Word:
    """No architecture says what a store-conditional does at another address or size."""
    return (address.independent().resize(128) << 8) + bits


def _differ(a: Word, b: Word) -> Word:
    """They may be joined from more bits than a word can compare."""
    if a.bits <= _WIDEST:
        return ~a.equals(b)
    parts = ((low, min(_WIDEST, a.bits - low)) for low in range(0, a.bits, _WIDEST))
    return reduce(or_, (~a.field(*part).equals(b.field(*part)) for part in parts))


class Interpreter(Executor):
    """Runs one thread along all of its paths at once."""

    def __init__(self, memory: Memory, features: Features, budget: int, deadline: float) -> None:
        """It gives up after ``budget`` instructions, or at the ``deadline`` in ``time.thread_time``."""
        super().__init__(memory.code, features, memory.space)
        self.graph, self.heap = memory.graph, Heap(memory.sharing, memory.code.space, memory.thread)
        self._memory, self._slots, self._guards = memory, memory.slots, memory.guards
        self._known = self.graph.values.known
        self._budget, self._deadline, self._untimed = budget, deadline, budget - _UNTIMED
        self._words: dict[tuple[int, int | None], Word] = {}
        self._step: int | None = None
        self._tracks_disturbance = False
        self._exits: list[tuple[int, Path]] = []
        self._depth = 0
        #: Both are set only if the thread is called as a function.
        self._entry: Path | None = None
        self._callers_frame = range(0)
        self.caller = 0
        #: The addresses of the instructions that were run, in order.
        self.visited: dict[int, None] = {}
        #: An indirect jump went somewhere new, so this pass is incomplete.
        self.learned = False

    def enter(self, entry: int, arguments: Iterable[int]) -> None:
        """Set the registers as a caller of the function would."""
        convention, top = self.convention, self.space.stack_top
        self.put(self._stack_pointer, self.word(top - convention.stack_bias))
        # On x86 the call pushes its return address, which the return pops again.
        stack = {self._stack_pointer: self._memory.path.slots[self._stack_pointer]}
        self._set_up_call(entry, map(self.word, arguments))
        self._entry = Path(ALWAYS, self._memory.path.slots | stack)
        self._callers_frame = range(top + convention.caller_frame, self.space.above_frame)

    def finish(self) -> None:
        """After the thread's own function has returned."""
        if self._entry:
            doubt_unrestored(self._memory, self._entry)

    def require(self, feature: str) -> None:
        if self.compiled and self._features.lacks(feature):
            self._doubt(self._memory.path.guard, MAY_TRAP_WITHOUT.format(feature), True, Cause.PROCESSOR)

    def word(self, number: int, bits: int | None = None) -> Word:
        if not (word := self._words.get((number, bits))):
            node = self.graph.values.constant(number)
            word = self._words[number, bits] = Word(self.graph, node, bits or self._bits)
        return word

    def either(self) -> Word:
        return Word(self.graph, self.graph.values.choice(), 1)

    def fails_spuriously(self) -> Word:
        return from_guard(self.graph, self.graph.fails_spuriously())

    def undefined(self, bits: int) -> Word:
        return self._slots.unwritten.word(object(), bits) if self.compiled else self.word(0, bits)

    def frozen(self, word: Word) -> Word:
        return self._slots.unwritten.frozen(word)

    def forget(self, *slots: int) -> None:
        held = self._memory.path.slots
        for slot in held.keys() & slots:
            del held[slot]

    def get(self, slot: int, bits: int | None = None) -> Word:
        bits = bits or self._bits
        word = self._slots.get(self._memory.path, slot, bits)
        return word if word.bits == bits else word.resize(bits)

    def put(self, slot: int, word: Word) -> None:
        if slot == self._stack_pointer and word.node not in self._known and self._is_computed(word):
            self.narrow(word)
        self._slots.put(self._memory.path, slot, word)

    def derive(self, formulas: Formulas, *operands: Word) -> None:
        self._slots.derive(self._memory.path, formulas, operands)

    def _is_computed(self, pointer: Word) -> bool:
        """Whether a stack pointer moved by an amount that is not known, as against one that was restored."""
        values, node = self.graph.values, pointer.node
        while True:
            op, node, other, _ = values.nodes[node]
            if op < Op.WRAP or op is Op.SELECT:
                return False
            if op is not Op.WRAP and (other not in values.known or values.known[other] in self.space.stack):
                return True

    def narrow(self, word: Word) -> None:
        if word.node not in self.graph.values.cases:
            self._memory.cells.narrowing.want(word.node)

    def for_each(self, word: Word, run: Callable[[int], Word]) -> Word:
        """In a built-in routine: branch on the word, and ``run`` with each number that it may be."""
        memory = self._memory
        memory.branch_on(word.sources)
        if (number := word.known) is not None:
            return run(number)
        self.narrow(word)
        memory.use(word)
        found, stray = memory.among(word, memory.guess(word).numbers)
        self._doubt(stray, _MANY, cause=Cause.UNSUPPORTED)
        rest, done, result = memory.path, Path(NEVER, {}), self.word(0)
        for index, (number, here) in enumerate(found):
            memory.path, rest = self._slots.split(rest, here)
            try:
                result = merge(here, run(number), result) if index else run(number)
            except Unsupported as trouble:
                self._doubt(memory.path.guard, str(trouble), cause=trouble.cause)
            else:
                done = self._slots.join(done, memory.path)
        memory.path = done
        return result

    def lock(self, mutex: Word) -> None:
        one, tags, effects = self.word(1, 32), self.isa.update_tags, len(self.graph.effects)
        if (at := mutex.known) is not None:
            self._memory.sharing.expect_lock(at, one.bits // 8, self._memory.cells.contents.threads)
        self.fence(*self.isa.barrier)  # POSIX says that both locking and unlocking synchronise memory
        self.retry_unless(self.update(mutex, one.bits, lambda _: one, tags, tags).equals(0).independent())
        self.fence(*self.isa.barrier)
        del self.graph.effects[effects:]
        self._memory.hold_lock(True)

    def unlock(self, mutex: Word) -> None:
        effects = len(self.graph.effects)
        self.fence(*self.isa.barrier)
        self.store(mutex, self.word(0, 32))
        self.fence(*self.isa.barrier)
        del self.graph.effects[effects:]
        self._memory.hold_lock(False)

    def doubt(self, condition: Word, detail: str) -> None:
        self._memory.use(condition)
        self._doubt(self._guards.both(self._memory.path.guard, condition.truth), detail)

    def _doubt(
        self, guard: Guard, detail: str, goes_on: bool = False, cause: Cause = Cause.UNDEFINED
    ) -> None:
        if guard != NEVER:
            place = self._code.describe(self.instruction.address)
            self.graph.doubt(guard, Unknown(cause, detail, place, self.instruction.text), goes_on)

    def _targets(self, address: Word, bits: int, writing: bool) -> list[tuple[int, Guard]]:
        self._memory.use(address)
        found, stray = self._memory.targets(address, bits // 8, writing)
        if not found:
            raise Unsupported(_STRAY, Cause.UNDEFINED)
        if stray != NEVER:
            self._doubt(stray, _STRAY)
        return found

    def _request(self, address: Word, tags: Tags) -> Request:
        return Request(tags, address.sources, len(self.graph.events) if self._step is None else self._step)

    @contextmanager
    def unordered(self) -> Iterator[None]:
        self._step = len(self.graph.events)
        try:
            yield
        finally:
            self._step = None

    def _piece(self, at: int, bits: int, atom: int | None, here: Guard, ordered: bool) -> int:
        """The bytes in each single-copy atomic piece of an access. An ordered one must be aligned whole."""
        size, piece = bits // 8, (atom or bits) // 8
        if self._is_aligned_enough(at, size, piece, ordered):
            return piece
        if ordered:
            self._doubt(self._guards.both(self._memory.path.guard, here), MISALIGNED)
        elif self._memory.sharing.region_at(at) or at in self._memory.sharing.escaped:
            return self._torn_piece(at)
        return piece

    def _doubt_callers_frame(self, at: int, size: int, where: Guard) -> None:
        if at < self._callers_frame.stop and at + size > self._callers_frame.start:
            here = self._guards.both(self._memory.path.guard, where)
            self._doubt(here, "the code may write its caller's frame", True)

    def _doubt_foreign(self, at: int, value: Word, where: Guard, old: Word | None = None) -> None:
        """Of a write to bytes that are not the test's. An atomic update may put back the ``old`` ones."""
        size, guards = value.bits // 8, self._guards
        self._doubt_callers_frame(at, size, where)
        region = self._memory.sharing.region_at(at)
        if not self.compiled or not region or at + size <= region.end:
            return
        if old:
            inside = max(0, region.end - at)
            now, then = (
                word.bytes_at(inside, size - inside, self.layout.byte_order) for word in (value, old)
            )
            where = guards.both(where, (~now.equals(then)).truth)
        self._doubt(guards.both(self._memory.path.guard, where), "the code may write past a location", True)

    def _disturb(self) -> None:
        self.put(_DISTURBED, self.word(1, 1))

    def is_private(self, address: Word) -> bool:
        return address.known is not None and self._memory.is_private(address.known, 1)

    def _private(self, address: Word, bits: int) -> int | None:
        """Most accesses are to a known place on the stack, and need only what ``Memory`` does for those."""
        at = address.known
        if at is None or not self._memory.is_private(at, bits // 8):
            return None
        if address.sources:
            self._memory.branch_on(address.sources)
        return at

    def _load(
        self, address: Word, bits: int, tags: Tags, atom: int | None, ordered: bool
    ) -> tuple[Word, list[int]]:
        request = self._request(address, tags)
        value, events = None, []
        for at, here in self._targets(address, bits, False):
            size = self._piece(at, bits, atom, here, ordered)
            pieces = []
            for start in range(at, at + bits // 8, size):
                piece, reads = self._memory.read(start, size, here, request)
                pieces.append(piece)
                events += reads
            word = concatenate(pieces, self.layout.byte_order)
            value = merge(here, word, value) if value else word
        assert value
        return value, events

    def load(self, address: Word, bits: int, tags: Tags = (), atom: int | None = None) -> Word:
        if self._tracks_disturbance:
            self._disturb()
        if not tags and (at := self._private(address, bits)):
            word = self._slots.read(self._memory.path, at, bits // 8)
            return word.depending_on(address.sources) if address.sources else word
        return self._load(address, bits, tags, atom, bool(tags))[0]

    def store(self, address: Word, value: Word, tags: Tags = (), atom: int | None = None) -> None:
        if self._tracks_disturbance:
            self._disturb()
        if not tags and (at := self._private(address, value.bits)):
            word = value.depending_on(address.sources) if address.sources else value
            self._doubt_callers_frame(at, value.bits // 8, ALWAYS)
            self._slots.write(self._memory.path, at, word)
            return
        request = self._request(address, tags)
        for at, here in self._targets(address, value.bits, True):
            self._doubt_foreign(at, value, here)
            size = self._piece(at, value.bits, atom, here, bool(tags))
            for offset in range(0, value.bits // 8, size):
                piece = value.bytes_at(offset, size, self.layout.byte_order)
                self._memory.write(at + offset, piece, here, request, ALWAYS)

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
        if self._tracks_disturbance:
            self._disturb()
        memory, result = self._memory, None
        either = read_tags if else_tags is None else tuple(tag for tag in read_tags if tag in else_tags)
        for at, here in self._targets(address, bits, True):
            self._piece(at, bits, None, here, True)
            old, reads = memory.read(at, bits // 8, here, self._request(address, either))
            new, where = change(old), here
            if only_if:
                condition = only_if(old)
                memory.use(from_guard(self.graph, here) & condition)
                new, where = new.depending_on(condition.picked), self._guards.both(here, condition.truth)
                for tags, holds in ((read_tags, condition), (else_tags or (), ~condition)):
                    memory.tag(reads, [tag for tag in tags if tag not in either], holds)
            if self._guards.both(memory.path.guard, where) != NEVER:
                self._doubt_foreign(at, new, where, old)
                writes = memory.write(
                    at, new, where, self._request(address, write_tags), _differ(new, old).truth
                )
                memory.pair(sources_of(reads), writes, "rmw", "amo")
            result = merge(here, old, result) if result else old
        assert result
        return result

    def load_reserved(self, address: Word, bits: int, tags: Tags, atom: int | None = None) -> Word:
        value, events = self._load(address, bits, tags, atom, True)
        self.put(_RESERVED, _reservation(address, bits).depending_on(sources_of(events)))
        self.put(_RESERVED_VALUE, value)
        if self.compiled and self.isa.fragile_reservations:
            self._tracks_disturbance = True
            self.put(_DISTURBED, self.word(0, 1))
        return value

    def store_conditional(self, address: Word, value: Word, tags: Tags) -> Word:
        memory, guards, reserved = self._memory, self._guards, self.get(_RESERVED, 128)
        matches = reserved.equals(_reservation(address, value.bits)).truth
        if self.compiled:
            elsewhere = guards.without(
                guards.without(memory.path.guard, matches), reserved.equals(_CLEARED).truth
            )
            self._doubt(elsewhere, OUTSIDE_RESERVATION, True)
        if self._tracks_disturbance:
            disturbed = guards.both(memory.path.guard, guards.both(matches, self.get(_DISTURBED, 1).truth))
            self._doubt(disturbed, DISTURBED_RESERVATION, True)
        succeeds = guards.without(matches, self.graph.fails_spuriously())
        changes = (~value.equals(self.get(_RESERVED_VALUE, value.bits))).truth
        sources = NO_SOURCES
        for at, here in self._targets(address, value.bits, True):
            self._piece(at, value.bits, None, here, True)
            if guards.both(memory.path.guard, where := guards.both(here, succeeds)) != NEVER:
                self._doubt_foreign(at, value, where, self.get(_RESERVED_VALUE, value.bits))
                writes = memory.write(at, value, where, self._request(address, tags), changes)
                memory.pair(reserved.sources, writes, "rmw")
                sources |= sources_of(writes) | reserved.sources
        self.clear_reservation()
        return merge(succeeds, self.word(1, 1).depending_on(sources), from_guard(self.graph, NEVER))

    def clear_reservation(self) -> None:
        self.put(_RESERVED, self.word(_CLEARED))

    @contextmanager
    def only_if(self, condition: Word) -> Iterator[None]:
        memory = self._memory
        memory.use(condition)
        memory.branch_on(condition.sources)
        memory.path, rest = self._slots.split(memory.path, condition.truth)
        try:
            yield
        finally:
            memory.path = self._slots.join(memory.path, rest)

    def fork(self, condition: Word, yes: Callable[[], None], no: Callable[[], None], controls: bool) -> None:
        memory, done = self._memory, Path(NEVER, {})
        before = self._slots.held(memory.path, CONTROL, 1)
        memory.use(condition)
        memory.branch_on(condition.sources)
        for side, part in zip((yes, no), self._slots.split(memory.path, condition.truth), strict=True):
            if part.guard != NEVER:
                memory.path = part
                try:
                    side()
                except _TROUBLES as trouble:
                    self._give_up(trouble)
                done = self._slots.join(done, memory.path)
        memory.path = done
        if not controls and done.guard != NEVER:
            self._slots.put(done, CONTROL, before)

    def _give_up(self, trouble: Exception) -> None:
        """What an instruction cannot do ends the path, with a doubt."""
        known = trouble if isinstance(trouble, Unsupported) else Unsupported(MISFIT)
        self._doubt(self._memory.path.guard, str(known), cause=known.cause)
        self._memory.path = Path(NEVER, {})

    def retry_unless(self, condition: Word) -> None:
        memory = self._memory
        memory.branch_on(condition.sources)
        memory.path, again = self._slots.split(memory.path, condition.truth)
        self.graph.cuts.append(Cut(Why.STUTTER, again.guard))

    def fence(self, *tags: str) -> None:
        self._memory.fence(tags)

    def branch(self, condition: Word, target: int) -> None:
        memory = self._memory
        memory.use(condition)
        memory.branch_on(condition.sources)
        taken, memory.path = self._slots.split(memory.path, condition.truth)
        self._exits.append((target, taken))

    def _go_to(self, target: int) -> None:
        self._exits.append((target, self._memory.path))
        self._memory.path = Path(NEVER, {})

    def jump(self, target: Word | int) -> None:
        if isinstance(target, int):
            self._go_to(target)
            return
        if target.known == self.caller:
            self.leave()
            return
        for address, part in self._parts(target, self._code.extent(self.instruction.address)):
            if address == self.caller:  # a return by another register, as from an outlined function
                self._exits.append((EXIT, part))
                continue
            self.learned |= self._code.learn_jump(self.instruction.address, address)
            self._exits.append((address, part))

    def leave(self, address: Word | None = None, condition: Word | None = None) -> None:
        if address and address.known != self.caller:
            self.doubt((condition or self.word(1, 1)) & ~address.equals(self.caller), LOST_RETURN)
        if condition:
            self.branch(condition, EXIT)
        else:
            self._go_to(EXIT)

    def call(self, target: Word | int, then: Callable[[], None] | None = None) -> None:
        if self._depth >= _MAX_CALL_DEPTH:
            raise Unsupported(f"calls are nested more than {_MAX_CALL_DEPTH} deep")
        memory, instruction, exits = self._memory, self.instruction, self._exits
        caller, self.caller = self.caller, self.next_address
        self._depth += 1
        returned = Path(NEVER, {})
        for entry, memory.path in list(self._parts(self.word(target) if isinstance(target, int) else target)):
            self.run(entry)
            returned = self._slots.join(returned, memory.path)
        self._depth -= 1
        memory.path, self.instruction, self._exits, self.caller = returned, instruction, exits, caller
        memory.origin = instruction.address
        if then:
            then()

    def _parts(self, target: Word, within: range | None = None) -> Iterator[tuple[int, Path]]:
        """Uses up the path. A table has no end, so what it gives must lie ``within`` the function."""
        memory = self._memory
        memory.use(target)
        memory.branch_on(target.sources)
        if (known := target.known) is not None and self._code.extent(known):
            path, memory.path = memory.path, Path(NEVER, {})
            if path.guard != NEVER:
                yield known, path
            return
        numbers = memory.guess(target).numbers
        likely = (at for at in numbers if self._code.extent(at))
        if within and len(numbers) > 1:
            likely = (at for at in numbers if at in within)
        found, stray = memory.among(target, likely)
        self._doubt(stray, LOST_JUMP)
        rest, memory.path = memory.path, Path(NEVER, {})
        for address, here in found:
            part, rest = self._slots.split(rest, here)
            yield address, part

    def run(self, entry: int) -> None:
        memory, function = self._memory, self._code.function(entry)
        step = partial(self._run_block, function)
        memory.path = self._slots.run(step, 0, memory.path, function.loops, (memory.thread, entry))

    def _run_block(self, function: Function, position: int, path: Path) -> list[tuple[int, Path]]:
        memory = self._memory
        memory.path, self._exits = path, []
        self._budget -= len(function.blocks[position])
        if self._budget < 0 or (self._budget < self._untimed and time.thread_time() > self._deadline):
            raise TooLarge("a thread runs too many instructions, and may never end")
        try:
            for instruction in function.blocks[position]:
                address, _, _, meaning = self.instruction = instruction
                memory.origin = address
                self.visited[address] = None
                meaning.run(self, *meaning.operands)
                if memory.path.guard == NEVER:
                    break
        except _TROUBLES as trouble:
            self._give_up(trouble)
        onward = []
        if memory.path.guard != NEVER:
            self._exits.append((self.next_address, memory.path))
        for address, part in self._exits:
            if address == EXIT or address in function.positions:
                onward.append((function.positions.get(address, EXIT), part))
            else:  # the next pass has a block for a target that was only just learned
                self._doubt(part.guard, LOST_JUMP)
        return onward
