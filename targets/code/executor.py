"""What the ``Cpu`` for litmus tests shares with that for whole programs. Built-in routines run on it."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from typing import Protocol

from targets.code.address_space import ThreadSpace
from targets.code.code import Code
from targets.code.processor import Features
from targets.isa.base import Instruction
from targets.isa.cpu import Cpu
from targets.isa.word import Word

MAY_TRAP_WITHOUT = "the code may trap on a processor without {}"
LOST_JUMP = "a jump may go to an unknown address"
LOST_RETURN = "a return may not go to its caller"
OUTSIDE_RESERVATION = "a store-conditional may succeed outside its reservation"
DISTURBED_RESERVATION = "a store-conditional may always fail, since an access follows its load"


class Allocator(Protocol):
    """Gives the addresses of blocks of memory."""

    def common(self, key: Hashable, data: bytes, align: int = 1) -> int:
        """The block that all threads know by this key."""

    def own(self, key: Hashable, data: bytes, align: int = 1) -> int:
        """As ``common``, with a block for each thread."""

    def fresh(self, caller: int, size: int, align: int, zeroed: bool) -> int:
        """Another block each time."""


class Executor(Cpu):
    instruction: Instruction
    heap: Allocator

    def __init__(self, code: Code, features: Features, space: ThreadSpace) -> None:
        self.isa, self.layout, self.space, self.compiled = code.isa, code.layout, space, code.compiled
        self.convention, self.thread_pointer = self.isa.convention, space.thread_pointer
        self._code, self._features = code, features
        self._bits, self._stack_pointer = self.layout.pointer_bits, self.convention.stack_pointer

    @abstractmethod
    def lock(self, mutex: Word) -> None:
        """Tries that find it held are not explored. A loop's turn that only locks and unlocks is idle."""

    @abstractmethod
    def unlock(self, mutex: Word) -> None: ...

    def free(self, pointer: Word) -> None:
        """No block is given out twice, so nothing need be noted."""

    def narrow(self, word: Word) -> None:
        """The word takes few values, and is best followed as a choice between them."""

    def discard(self, start: Word, end: Word) -> None:
        pass

    def local(self, size: int, align: int) -> Word | None:
        """The address of a variable that lives until the function returns, unless it is on the stack."""
        return None

    def set_scope(self, local: Word, is_open: bool) -> None:
        pass

    def frozen(self, word: Word) -> Word:
        return word

    def has(self, feature: str) -> bool:
        return self._features.has(feature)

    def detect(self, *features: str) -> bool:
        return self._features.detect(*features)

    @property
    def address(self) -> int:
        return self.instruction.address

    @property
    def next_address(self) -> int:
        return self.instruction.address + self.instruction.size

    @property
    def function(self) -> range:
        return self._code.extent(self.address) or range(0)

    @property
    def in_library(self) -> bool:
        return self._code.is_libatomic or any(self.address in each.addresses for each in self._code.libraries)

    def prepare_call(self, entry: int, table: int) -> None:
        """Give a function its own address and that of its global offset table, where it expects them."""
        for slot, address in ((self.convention.table_pointer, table), (self.convention.entry_pointer, entry)):
            if slot is not None:
                self.put(slot, self.word(address))

    def _set_up_call(self, entry: int, arguments: Iterable[Word]) -> None:
        """Set the registers as a caller of the function would. The stack pointer is in its place."""
        registers = self.convention.arguments
        self.isa.enter(self, entry)
        self.prepare_call(entry, self._code.addresses.start)
        for index, word in enumerate(arguments):
            if index < len(registers):
                self.put(registers[index], word)
            else:
                self.store(self._on_stack(index), word)

    def argument(self, index: int, bits: int | None = None) -> Word:
        if index < len(self.convention.arguments):
            return self.get(self.convention.arguments[index], bits)
        return self.load(self._on_stack(index), self._bits).resize(bits or self._bits)

    def _on_stack(self, index: int) -> Word:
        """The address of an argument that no register takes."""
        convention = self.convention
        first = self.get(self._stack_pointer) + convention.stack_bias + convention.stack_arguments
        return first + (index - len(convention.arguments)) * self.layout.pointer_size

    def _is_aligned_enough(self, at: int, size: int, piece: int, ordered: bool) -> bool:
        """For an access to be single-copy atomic in pieces of this size. An ordered one is judged whole."""
        if at % (size if ordered else piece) == 0 or not self.compiled:
            return True
        block = self.isa.atomic_block(self)
        return at % block + size <= block or (ordered and self.isa.locks_anywhere)

    def _torn_piece(self, at: int) -> int:
        """The bytes in each piece of an access that is not aligned enough."""
        return self.layout.pointer_size if at % self.layout.pointer_size == 0 else 1


#: A library routine with the usual calling convention. It gives its result, if it has one.
Routine = Callable[[Executor], Word | None]
