"""One thread's processor on concrete values. It runs from a point to the next read or choice."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NoReturn

from litmus.oracle.stateless.protocol import Choosing, Doubt, Reading, Step
from litmus.unknown import Cause
from targets.code.executor import LOST_JUMP, LOST_RETURN, MAY_TRAP_WITHOUT
from targets.isa.base import Instruction, Semantics, Unsupported
from targets.isa.decoding import MISFIT, MISFITS
from targets.isa.word import Word
from targets.stepping import locking
from targets.stepping.accesses import NULL_PAGE
from targets.stepping.blocks import Blocks
from targets.stepping.ends import Fault, FaultKind
from targets.stepping.events import Pause, Stop
from targets.stepping.liveness import Liveness, Site
from targets.stepping.point import Frame, Point
from targets.stepping.slots import Layers, Slots
from targets.stepping.value import unwritten_register
from targets.stepping.world import World

#: Between two reads of shared memory.
_MAX_INSTRUCTIONS = 1_000_000
#: The limit at first, when a thread may wait for a write that is not yet known to be shared.
_FIRST_INSTRUCTIONS = 10_000
#: After each so many, the thread is watched for a loop that it never leaves.
_WATCH_PERIOD = 4096
_MAX_CALL_DEPTH = 1000
#: Left between a routine's frame and that of a function which it calls. It is more than any red zone.
_ROUTINE_FRAME = 1024
_STACK_ALIGN = 64


class Stepper(Blocks):
    """``program`` has the instruction at each address. A thread keeps its one, since frames refer to it."""

    def __init__(self, world: World, thread: int, program: Mapping[int, Instruction]) -> None:
        super().__init__(world, thread)
        self._program, self.liveness = program, Liveness()
        self._next: int | None = None
        self.is_patient = self.was_cut_short = False
        #: The mask of what is blurred at each site, and the sites at which that proved wrong.
        self.counters: dict[Site, int] = {}
        self.no_counters: set[Site] = set()

    def run(self, point: Point, answer: Hashable) -> Step:
        """The ``answer`` is None unless the point is where the thread paused."""
        answers = point.answers if answer is None else (*point.answers, answer)
        slots = self._slots = self.slots_of(point.layers)
        self.status, self._events, self._given = point.status, point.events, point.given
        self._actions, self._retags, self._answers, self.acted_on = [], None, iter(answers), []
        self.is_guessing = False
        self.caller = point.status.frame.caller if point.status.frame else 0
        address, status, count = point.address, point.status, 0
        watched: Point | None = None
        limit = _MAX_INSTRUCTIONS if self.is_alone or self.is_patient else _FIRST_INSTRUCTIONS
        try:
            for count in range(limit):
                status, self._events_before = self.status, self._events
                if count % _WATCH_PERIOD == _WATCH_PERIOD - 1:
                    watched = Point(self.thread, address, slots.copy(), status, self._events)
                elif watched and watched.address == address:
                    self._stop_if_endless(watched)
                    watched = None
                address = self._execute(address)
                slots.commit()
            self.was_cut_short |= limit < _MAX_INSTRUCTIONS
            self._give_up(f"a thread runs over {limit} instructions in a row", Cause.LIMIT)
        except Stop as stop:
            self.liveness.note(point.site, slots.used)
            return Step(self._actions, stop.end, self._retags)
        except Pause as pause:
            slots.roll_back()
            if count == 0 and answers:
                here = point._replace(given=self._events, answers=answers)
                self.liveness.note(point.site, slots.used)
            else:
                read = self._actions[-1] if self._actions and not pause.choices else None
                here = Point(
                    self.thread, address, slots.frozen(), status, self._events_before, self._events, read
                )
                self.liveness.note(point.site, slots.used, here.site, slots.written)
            return Step(
                self._actions, Choosing(here, pause.choices) if pause.choices else Reading(here), self._retags
            )

    def slots_of(self, layers: Layers, initial: Callable[[int, int], Word] | None = None) -> Slots:
        initial = initial or self.world.memory.initial
        return Slots(layers, self.liveness.positions, initial, self.layout.byte_order)

    def _execute(self, address: int) -> int:
        """Returns the address of the next instruction."""
        _, size, _, meaning = self.instruction = self._program[address]
        self._next, self._skipping = None, False
        try:
            meaning.run(self, *meaning.operands)
        except (Unsupported, *MISFITS) as trouble:
            if self._next is None:
                known = trouble if isinstance(trouble, Unsupported) else Unsupported(MISFIT)
                self._give_up(str(known), known.cause)
        if self._next is not None:
            return self._next
        if not meaning.falls_through:
            self._give_up(LOST_JUMP, Cause.UNDEFINED)
        return address + size

    def _give_up(self, detail: str, cause: Cause) -> NoReturn:
        self.stop(Doubt(self.reason(detail, cause)))

    def _stop_if_endless(self, visit: Point) -> None:
        same = visit.events == self._events and visit.status == self.status
        if same and not self._slots.differences(visit.layers):
            self.wait()

    def undefined(self, bits: int) -> Word:
        return unwritten_register(-self.address, bits)

    def forget(self, *slots: int) -> None:
        if not self._skipping:
            self._slots.forget(slots)

    def discard(self, start: Word, end: Word) -> None:
        if start.node not in self.space.stack:
            raise Unsupported("the stack is over its limit", Cause.LIMIT)
        self._slots.discard(start.node, end.node - start.node)

    def get(self, slot: int, bits: int | None = None) -> Word:
        word, bits = self._slots.get(slot), bits or self._bits
        if word is None:
            return unwritten_register(slot, bits)
        return word if word.bits == bits else word.resize(bits)

    def put(self, slot: int, word: Word) -> None:
        if not self._skipping:
            self._slots.put(slot, word)

    def require(self, feature: str) -> None:
        if self._features.lacks(feature):
            self.suspect(MAY_TRAP_WITHOUT.format(feature), Cause.PROCESSOR)

    def doubt(self, condition: Word, detail: str) -> None:
        if condition.most and not self._skipping and self.number(condition.independent()):
            self._give_up(detail, Cause.UNDEFINED)

    def doubt_poison(self, condition: Word) -> None:
        if not (condition.undefined and self.status.counter):  # a blurred counter is taken not to overflow
            super().doubt_poison(condition)

    @contextmanager
    def only_if(self, condition: Word) -> Iterator[None]:
        before = self._skipping
        self._skipping = not self.number(condition) or before
        yield
        self._skipping = before or self._next is not None

    def fork(self, condition: Word, yes: Callable[[], None], no: Callable[[], None], controls: bool) -> None:
        if not self._skipping:
            before = self.status.control
            (yes if self.number(condition) else no)()
            if not controls and not self._skipping and self.status.control != before:
                self.status = self.status._replace(control=before)

    def for_each(self, word: Word, run: Callable[[int], Word]) -> Word:
        return self.word(0) if self._skipping else run(self.number(word))

    def retry_unless(self, condition: Word) -> None:
        if not self._skipping and not self.number(condition):
            self.wait()

    def branch(self, condition: Word, target: int) -> None:
        if not self._skipping and self.number(condition):
            self._next, self._skipping = target, True

    def jump(self, target: Word | int) -> None:
        if self._skipping:
            return
        address = target if isinstance(target, int) else self.number(target)
        if address == self.caller and not isinstance(target, int):  # as from an outlined function
            self.leave()
        else:
            self._next, self._skipping = address, True

    def call(self, target: Word | int, then: Callable[[], None] | None = None) -> None:
        if not self._skipping:
            self._push_frame(
                target if isinstance(target, int) else self.number(target), self.next_address, then
            )

    def _push_frame(self, entry: int, caller: int, then: Callable[[], None] | None) -> None:
        if entry < NULL_PAGE:
            self.fail(Fault(FaultKind.MEMORY, "a call goes through a null pointer"))
        parent = self.status.frame
        path = (*parent.path, self.address) if parent else (self.address,)
        if len(path) > _MAX_CALL_DEPTH:
            raise Unsupported(f"calls are nested more than {_MAX_CALL_DEPTH} deep", Cause.LIMIT)
        frame = Frame(caller, self.instruction, then, parent, path, len(self.status.locals))
        self.status = self.status._replace(frame=frame)
        self.caller, self._next, self._skipping = caller, entry, True

    def leave(self, address: Word | None = None, condition: Word | None = None) -> None:
        if self._skipping or (condition and not self.number(condition)):
            return
        frame = self.status.frame
        if not frame or (address and address.known != self.caller):
            raise Unsupported(LOST_RETURN, Cause.UNDEFINED)
        self.end_locals(frame.locals)
        self.status = self.status._replace(frame=frame.parent)
        self.instruction, self.caller = frame.call, frame.parent.caller if frame.parent else 0
        if frame.then:
            frame.then()
        self.jump(self.next_address)

    def invoke(self, function: int, arguments: Sequence[Word], then: Callable[[Word], None]) -> None:
        """A routine calls the program by a pointer. ``then`` gets the result, and its own registers."""
        saved, bias = self._slots.registers(), self.convention.stack_bias
        top = saved[self._stack_pointer].node + bias if self.status.frame else self.space.stack_top
        entry = self.world.entries.get(function, function)
        self.put(self._stack_pointer, self.word(((top - _ROUTINE_FRAME) & -_STACK_ALIGN) - bias))
        self._set_up_call(entry, arguments)
        self.note_effect()  # the saved registers are a state that no visit shows
        self._push_frame(entry, 0, partial(self._come_back, saved, then))

    def _come_back(self, saved: Mapping[int, Word], then: Callable[[Word], None]) -> None:
        result = self.get(self.convention.results[0])
        for slot, word in saved.items():
            self.put(slot, word)
        self.note_effect()
        then(result)

    def proceed(self, run: Semantics, *operands: Hashable) -> None:
        """The rest of a routine is an instruction of its own, which can be tried again by itself."""
        self.jump(self.world.address_of(run, *operands))

    def lock(self, mutex: Word) -> None:
        if not self._skipping:
            locking.lock(self, mutex)

    def unlock(self, mutex: Word) -> None:
        if not self._skipping:
            locking.unlock(self, mutex)
