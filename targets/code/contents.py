"""What registers and memory hold before any thread runs, and what an address is called."""

from collections.abc import Sequence

from targets.code.code import Code
from targets.code.processor import Features
from targets.code.sharing import Sharing
from targets.code.slots import FIRST_ADDRESS


class Contents:
    """``codes`` has the code of each thread."""

    def __init__(self, codes: Sequence[Code], sharing: Sharing, features: Features) -> None:
        self._codes, self._sharing, self._features = codes, sharing, features
        self._space, self._layout = codes[0].space, codes[0].layout
        self.threads = len(codes)
        #: The own memory of all the threads.
        self.owned = self._space.owned(len(codes))
        #: The address and the size of each piece of some code's own data that was read.
        self.read: set[tuple[Code, int, int]] = set()

    def initial(self, code: Code, slot: int, size: int) -> int | None:
        """What a register or some bytes hold, for a thread of this code. None stands for any value."""
        anything = None if code.compiled else 0
        if slot < FIRST_ADDRESS:
            return anything
        if slot in self._space.threads[-1].private:
            return self._own(code, len(self._space.threads) - 1, slot, size)
        if slot in self.owned:
            owner = self._space.owner(slot)
            return self._own(self._codes[owner], owner, slot, size)
        if slot in code.addresses:
            self.read.add((code, slot, size))
        if region := self._sharing.region_at(slot):
            unwritten = slot >= region.end or region.unwritten
            return anything if unwritten else self._sharing.initial(region, slot, size)
        if slot in code.feature_flags:
            return int(self._features.detect(code.feature_flags[slot]))
        return code.constant(slot, size) or 0

    def read_by(self, code: Code) -> list[tuple[int, int]]:
        return [(address, size) for reader, address, size in self.read if reader is code]

    def shared(self, address: int, size: int) -> int | None:
        """Of bytes that are the same whichever thread's code reads them."""
        return self.initial(self._codes[0], address, size)

    def _own(self, code: Code, thread: int, address: int, size: int) -> int | None:
        space, template = self._space.threads[thread], code.thread_template
        offset = address - space.thread_pointer
        if address in space.stack or not code.compiled:
            return None if code.compiled else 0
        if (offset, size) == (0, self._layout.pointer_size):
            return space.thread_pointer  # which is how x86 code learns it
        self.read.add((code, template.start + offset, size))
        return code.constant(template.start + offset, size) if 0 <= offset < len(template) else 0

    def name(self, address: int) -> str:
        if address in self.owned:
            owner = self._space.owner(address)
            space = self._space.threads[owner]
            if address in space.stack:
                return f"P{owner}.stack{address - space.stack_top:+}"
            return f"P{owner}.tls{address - space.thread_pointer:+}"
        region = self._sharing.region_at(address, ends=True)
        if not region or not region.name:
            return self._codes[0].describe(address).removesuffix("+0x0")
        return f"{region.name}+{address - region.address}" if address > region.address else region.name
