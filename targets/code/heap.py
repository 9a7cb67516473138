"""Blocks of memory that a thread gets as it runs. Each is a shared location, at one address in every pass."""

from collections import Counter
from collections.abc import Hashable

from litmus.layout import round_up
from targets.code.address_space import AddressSpace
from targets.code.sharing import Region, Sharing
from targets.isa.base import Unsupported

#: The most that a block's size, or its alignment, may be.
LARGEST = 1 << 18


class Heap:
    """One thread's view in one pass."""

    def __init__(self, sharing: Sharing, space: AddressSpace, thread: int) -> None:
        self._sharing, self._space, self._thread = sharing, space, thread
        self._calls: Counter[Hashable] = Counter()

    def common(self, key: Hashable, data: bytes, align: int = 1, unwritten: bool = False) -> int:
        """The address of the block that all threads know by this key."""
        blocks = self._sharing.blocks
        if key not in blocks:
            address = round_up(self._space.heap.start + len(blocks) * self._space.spacing, align)
            if address not in self._space.heap or len(data) + align > self._space.spacing:
                raise Unsupported("the code allocates too many blocks, or too large a one")
            self._sharing.add_block(key, Region(f"heap{len(blocks)}", address, data, unwritten=unwritten))
        return blocks[key].address

    def own(self, key: Hashable, data: bytes, align: int = 1, unwritten: bool = False) -> int:
        """As ``common``, with a block for each thread."""
        return self.common((self._thread, key), data, align, unwritten)

    def fresh(self, caller: int, size: int, align: int, zeroed: bool) -> int:
        """Another block for each time that the pass comes by the call."""
        if size > LARGEST or not 0 < align <= LARGEST:
            raise Unsupported("a block of memory is too large")
        call = caller, size, align, zeroed
        self._calls[call] += 1
        return self.own((call, self._calls[call]), bytes(size), align, not zeroed)
