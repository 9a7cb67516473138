"""The lives of blocks: those of the heap, and in IR the locals whose address is taken.

To other threads, a block's beginning and its end are plain writes of each of its cells.
"""

from collections.abc import Hashable, Iterable

from targets.isa.word import Word
from targets.stepping.accesses import Accesses
from targets.stepping.ends import Absent, Fault, FaultKind, stored
from targets.stepping.memory import Part
from targets.stepping.point import site_of
from targets.stepping.value import unwritten
from targets.stepping.world import World

#: A larger one stays on the stack, since each path of calls has its own block for a local.
_LARGEST_LOCAL = 1 << 16


class _Heap:
    def __init__(self, cpu: "Blocks") -> None:
        self._cpu, self._memory = cpu, cpu.world.memory

    def common(self, key: Hashable, data: bytes, align: int = 1) -> int:
        return self._memory.block(key, len(data), align, data)

    def own(self, key: Hashable, data: bytes, align: int = 1) -> int:
        return self._memory.block((self._cpu.thread, key), len(data), align, data)

    def fresh(self, caller: int, size: int, align: int, zeroed: bool) -> int:
        """Its address follows from the thread's own history, and so not from the interleaving."""
        cpu = self._cpu
        key = cpu.thread, cpu.status.blocks, size, align, zeroed
        block = self._memory.block(key, size, align, b"" if zeroed else None)
        self._memory.allocated[block] = size
        cpu.status = cpu.status._replace(blocks=cpu.status.blocks + 1)
        if zeroed or cpu.isa.order_tags:  # a processor has no races, so only zeros could show
            cpu.begin_block(block, zeroed)
        cpu.note_effect()
        return block


class Blocks(Accesses):
    def __init__(self, world: World, thread: int) -> None:
        super().__init__(world, thread)
        self.heap = _Heap(self)

    @property
    def _is_sole(self) -> bool:
        """Whether it is ``main``, and has joined all the other threads so far."""
        has_joined_all = not self.thread and len(self.status.joined) == self.status.children
        return self.is_alone or (has_joined_all and not self.world.has_grandchildren)

    def begin_block(self, block: int, zeroed: bool = False) -> None:
        if self.is_alone:
            return
        memory = self.world.memory
        if not self._is_sole:
            memory.claim(self.thread, block)
            if zeroed:
                memory.zeroed_later.add(block)
        with self.unordered():
            for address, size, _, _ in memory.cells_of(block):
                value = 0 if zeroed else stored(unwritten(address, 8 * size, self.layout.byte_order))
                self.write_cell(address, value)

    def _end(self, block: int, cells: Iterable[Part]) -> None:
        with self.unordered():
            for cell in cells:
                self.note_touch(cell.address, writes=True, is_plain=True)
                self.write_cell(cell.address, Absent.FREED, misuse=self.misuse_of(block))

    def free(self, pointer: Word) -> None:
        if not (block := self.number(pointer)):
            return
        if block not in self.world.memory.allocated:
            self.fail(Fault(FaultKind.MEMORY, "what is freed is no block of the heap"))
        cells = [] if self.is_alone else self.world.memory.free(self.thread, block)
        is_freed = block in self.status.freed or block in self.world.freed
        if is_freed or (cells and cells[0].address < block and self.read_cell(block - 1) is Absent.FREED):
            self.fail(Fault(FaultKind.MEMORY, "a block is freed twice"))
        self._end(block, cells)
        self.status = self.status._replace(freed=self.status.freed | {block})
        self.note_effect()

    def local(self, size: int, align: int) -> Word | None:
        if size > _LARGEST_LOCAL:
            return None
        block = self.world.memory.local(self.thread, site_of(self.status, self.address), size, align)
        self.status = self.status._replace(locals=(*self.status.locals, block))
        self._slots.discard(block, size)
        self.begin_block(block)
        return self.word(block)

    def set_scope(self, local: Word, is_open: bool) -> None:
        block, closed = local.node, self.status.out_of_scope
        if block not in self.status.locals or is_open != (block in closed):
            return
        self.status = self.status._replace(out_of_scope=closed ^ {block})
        self._slots.discard(block, self.world.memory.locals[block].size)
        if is_open:
            self.begin_block(block)
        elif not self._is_sole:
            self._end_local(block)

    def end_locals(self, kept: int = 0) -> None:
        """All but the first so many."""
        status = self.status
        if ended := status.locals[kept:]:
            closed = status.out_of_scope
            self.status = status._replace(locals=status.locals[:kept], out_of_scope=closed.difference(ended))
            if not self._is_sole:
                for block in ended:
                    if block not in closed:
                        self._end_local(block)

    def end_earlier_locals(self) -> None:
        """While no other thread runs, the end of a local is put off until the next one is created."""
        if self._is_sole:
            live = set(self.status.locals) - self.status.out_of_scope
            for block, local in self.world.memory.locals.items():
                if local.thread == self.thread and block not in live:
                    self._end_local(block)

    def _end_local(self, block: int) -> None:
        self.world.memory.claim(self.thread, block)
        self._end(block, self.world.memory.cells_of(block))
