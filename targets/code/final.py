"""Memory once every thread has ended."""

from collections.abc import Sequence

from litmus.oracle.guards import ALWAYS, Guard
from targets.code.code import Code
from targets.code.memory import Cells, Memory, Request
from targets.code.sharing import Span
from targets.code.slots import Slots
from targets.isa.word import Word, concatenate


class FinalState:
    """``memories`` are those of the threads, which must all have run before it is read."""

    def __init__(self, cells: Cells, memories: Sequence[Memory]) -> None:
        self.cells, self._memories = cells, memories

    @property
    def reached(self) -> Guard:
        """Where every thread gets to its end."""
        guard = ALWAYS
        for memory in self._memories:
            guard = self.cells.graph.guards.both(guard, memory.path.guard)
        return guard

    def initial(self, code: Code, slot: int, size: int) -> Word | int | None:
        """What the slots of a ``FinalMemory`` start with."""
        region = self.cells.sharing.region_at(slot)
        shared = region and slot < region.end
        return self.read(slot, size) if shared else self.cells.contents.initial(code, slot, size)

    def own(self, memory: Memory, address: int, size: int) -> Word:
        """Of a thread's own bytes. Its slots lack those that a pointer of another thread may reach."""
        if memory.is_private(address, size):
            return memory.slots.read(memory.path, address, size)
        parts = (
            self.own(memory, at, 1) if memory.is_private(at, 1) else self.read(at, 1)
            for at in range(address, address + size)
        )
        return concatenate(parts, memory.layout.byte_order)

    def read(self, address: int, size: int) -> Word:
        """Of bytes that are no thread's own."""
        cells, graph, end, parts = self.cells, self.cells.graph, address + size, []
        order = self._memories[0].layout.byte_order
        spans = [span for span in cells.sharing.spans.values() if address - span.size < span.address < end]
        for span in sorted(span for span in spans if span.writers):
            if address < span.address:
                parts.append(cells.initial(address, span.address - address))
            if len(span.writers) > 1 or cells.sharing.literal:
                bits = 8 * span.size
                word = Word(graph, graph.values.final(cells.of(span), bits, False), bits)
            else:
                writer = self._memories[min(span.writers)]
                word = writer.slots.read(writer.path, span.address, span.size).independent()
            first, address = max(address, span.address), min(end, span.address + span.size)
            parts.append(word.bytes_at(first - span.address, address - first, order))
        if address < end:
            parts.append(cells.initial(address, end - address))
        return concatenate(parts, order)


class FinalMemory(Memory):
    """For code that runs after all threads. Its slots start from the final state, and it makes no event."""

    def __init__(self, state: FinalState, slots: Slots, code: Code, thread: int) -> None:
        super().__init__(state.cells, slots, code, thread, code.space.threads[-1])
        self.path.guard = state.reached

    def _spans(self, address: int, size: int, writes: bool) -> list[Span]:
        region = self.sharing.region_at(address)
        if region and address < region.end < address + size:
            return [Span(address, region.end - address), Span(region.end, address + size - region.end)]
        return [Span(address, size)]

    def _is_event(self, span: Span, request: Request, first: bool) -> bool:
        return False

    def fence(self, tags: tuple[str, ...]) -> None:
        """There is nothing left to order."""
