"""Where a test's locations, the heap and each thread's own memory are put, for each size of pointer."""

from typing import NamedTuple

from litmus.limits import MAX_THREADS


class _Sizes(NamedTuple):
    """The parts of a thread's own memory, from the lowest."""

    stack: int = 0x10_0000
    callers_frame: int = 0x1000
    table: int = 0x3000
    results: int = 0x6_C000
    zeros: int = 0x1_0000
    thread_local: int = 0x8_0000


_AMPLE = _Sizes()


class ThreadSpace:
    """A thread's own memory: the stack, below zeros. Thread-local variables follow the thread pointer."""

    def __init__(self, start: int, sizes: _Sizes) -> None:
        self.private = range(start, start + sum(sizes))
        self.thread_pointer = self.private.stop - sizes.thread_local
        #: In compiled code these bytes start with any value.
        self.stack = range(start, self.thread_pointer - sizes.zeros)
        self.stack_top = start + sizes.stack
        #: For what a thread's arguments point to. A callee may use some of its caller's frame, as on POWER.
        self.above_frame = self.stack_top + sizes.callers_frame
        #: Where a test's thread leaves its observed registers.
        self.results = range(self.above_frame + sizes.table, self.stack.stop)


class AddressSpace:
    """Each location and each block of the heap has ``spacing`` bytes of room. The odd part gives each a lock
    of its own in a library that chooses one by the cache line. ``code`` is the room for a module of IR."""

    def __init__(
        self,
        locations: range,
        heap: range,
        first_thread: int,
        threads: int = MAX_THREADS,
        sizes: _Sizes = _AMPLE,
        spacing: int = 0x10_0040,
        code: range = range(0x1040_0000, 0x1440_0000),
    ) -> None:
        self.locations, self.heap, self.spacing, self.code = locations[::spacing], heap, spacing, code
        #: One more than a test may have, for the code that reads the final state.
        self.threads = [
            ThreadSpace(first_thread + number * sum(sizes), sizes) for number in range(threads + 1)
        ]

    def owned(self, threads: int) -> range:
        """The own memory of the first so many threads."""
        return range(self.threads[0].private.start, self.threads[threads].private.start)

    def owner(self, address: int) -> int:
        """The thread whose own memory has the address."""
        return (address - self.threads[0].private.start) // len(self.threads[0].private)


#: The addresses need more than half of a pointer, so that one that is cut short goes nowhere.
ADDRESS_SPACES = {
    2: AddressSpace(
        range(0x5000, 0x7800),
        range(0x7800, 0x8C00),
        0x8C00,
        threads=6,
        sizes=_Sizes(0x980, 0x10, 0x70, 0x200, 0, 0x400),
        spacing=0x140,
        code=range(0x400, 0x5000),
    ),
    4: AddressSpace(range(0x5A5A_0000, 0x7F00_0000), range(0x3000_0000, 0x5000_0000), 0x7F00_0000),
    8: AddressSpace(
        range(0x5A5A_0000_0000, 0x5A5B_0000_0000), range(0x6B6B_0000_0000, 0x6B6B_2000_0000), 0x7FFF_0000_0000
    ),
}
