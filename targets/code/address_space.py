"""Where a test's locations, the heap and each thread's own memory are put, for each size of pointer."""

from litmus.limits import MAX_THREADS

_BELOW, _ABOVE = 0x18_0000, 0x8_0000
#: Each location and each block of the heap has this much room. The odd part gives each a lock of its own in a
#: library that chooses one by the cache line.
SPACING = 0x10_0040


class ThreadSpace:
    """A thread's own memory: the stack, below zeros. Thread-local variables follow the thread pointer."""

    def __init__(self, thread_pointer: int) -> None:
        self.thread_pointer = thread_pointer
        self.private = range(thread_pointer - _BELOW, thread_pointer + _ABOVE)
        #: In compiled code these bytes start with any value.
        self.stack = range(self.private.start, thread_pointer - 0x1_0000)
        self.stack_top = self.private.start + 0x10_0000
        #: For what a thread's arguments point to. A callee may use some of its caller's frame, as on POWER.
        self.above_frame = self.stack_top + 0x1000


class AddressSpace:
    def __init__(self, first_location: int, heap: range, first_thread: int) -> None:
        self.first_location, self.heap = first_location, heap
        #: Room for the functions and variables of a module of IR.
        self.code = range(0x1040_0000, 0x1440_0000)
        #: One more than a test may have, for the code that reads the final state.
        self.threads = [
            ThreadSpace(first_thread + _BELOW + number * (_BELOW + _ABOVE))
            for number in range(MAX_THREADS + 1)
        ]

    def owned(self, threads: int) -> range:
        """The own memory of the first so many threads."""
        return range(self.threads[0].private.start, self.threads[threads].private.start)

    def owner(self, address: int) -> int:
        """The thread whose own memory has the address."""
        return (address - self.threads[0].private.start) // (_BELOW + _ABOVE)


#: The addresses need more than half of a pointer, so that one that is cut short goes nowhere.
ADDRESS_SPACES = {
    4: AddressSpace(0x5A5A_0000, range(0x3000_0000, 0x5000_0000), 0x7F00_0000),
    8: AddressSpace(0x5A5A_0000_0000, range(0x6B6B_0000_0000, 0x6B6B_2000_0000), 0x7FFF_0000_0000),
}
