"""One pass over a program's functions, which adds their events to a new graph."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial

from litmus.unknown import TooLarge, Unknown
from targets.code.code import Code
from targets.code.cpu import Interpreter
from targets.code.final import FinalMemory, FinalState
from targets.code.memory import Cells, Memory
from targets.code.processor import Features
from targets.code.slots import Initial, Slots
from targets.code.unwritten import Unwritten


@dataclass(frozen=True)
class Thread:
    code: Code
    entry: int
    #: Puts the arguments in place.
    start: Callable[[Interpreter], None]


@dataclass
class Pass:
    """``bounds`` and ``live`` are for ``Slots``, and ``budget`` and ``deadline`` for ``Interpreter``."""

    unwritten: Unwritten
    cells: Cells
    features: Features
    bounds: Mapping[object, int]
    live: dict[Hashable, set[int]]
    budget: int
    deadline: float
    #: For each function so far: as it ended, the slots that it ran on, and its instructions in order.
    memories: list[Memory] = field(default_factory=list)
    slots: list[Slots] = field(default_factory=list)
    visited: list[dict[int, None]] = field(default_factory=list)
    #: Whether an indirect jump went somewhere new.
    learned: bool = False
    #: One that a function hit, perhaps in a loop that waits for a write which is yet to be seen.
    limit: Unknown | None = None

    def next_memory(self, code: Code, initial: Initial) -> Memory:
        number = len(self.memories)
        return Memory(self.cells, self._slots(code, initial), code, number, code.space.threads[number])

    def run_thread(self, thread: Thread) -> None:
        self._run(thread, self.next_memory(thread.code, partial(self.cells.contents.initial, thread.code)))

    def run_end(self, end: Thread, state: FinalState) -> None:
        slots = self._slots(end.code, partial(state.initial, end.code))
        self._run(end, FinalMemory(state, slots, end.code, len(self.memories)))

    def add(self, memory: Memory, slots: Slots, visited: dict[int, None]) -> None:
        self.memories.append(memory)
        self.slots.append(slots)
        self.visited.append(visited)

    def _slots(self, code: Code, initial: Initial) -> Slots:
        return Slots(self.unwritten, code.layout, self.bounds, initial, self.live)

    def _run(self, thread: Thread, memory: Memory) -> None:
        cpu = Interpreter(memory, self.features, self.budget, self.deadline)
        try:
            thread.start(cpu)
            cpu.run(thread.entry)
            cpu.finish()
        except TooLarge as error:
            self.limit = error.reason
        self.learned |= cpu.learned
        self.add(memory, memory.slots, cpu.visited)
