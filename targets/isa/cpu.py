"""All that an instruction's semantics can do. ``targets.code`` and ``targets.stepping`` implement it.

An instruction may be run again from its start, so its semantics keep no state outside the ``Cpu``.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from litmus.data_layout import DataLayout
from targets.isa.convention import Convention
from targets.isa.word import Word

#: The names of the model's sets that an access or a fence is in.
Tags = tuple[str, ...]
#: For each of some slots, a function of an instruction's operands that does nothing but give its word.
Formulas = Mapping[int, Callable[..., Word]]


class Cpu(Protocol):
    """One thread's processor, in every execution that reaches the current instruction.

    Sizes are in bits, and by default that of a pointer. An aligned access is single-copy atomic, unless
    ``atom`` cuts it into pieces that are.

    Features have the names that Linux gives them. Semantics may raise ``Unsupported``.
    """

    #: Whether a compiler made the code. If not, it is from a file of herd7's and runs as it does there.
    compiled: bool
    #: The address of the thread's own storage.
    thread_pointer: int
    #: Where the running function returns to. A thread's own caller is at 0.
    caller: int
    layout: DataLayout
    convention: Convention

    @property
    def address(self) -> int: ...

    @property
    def next_address(self) -> int: ...

    @property
    def function(self) -> range:
        """The addresses of the function that the instruction is in."""

    @property
    def in_library(self) -> bool:
        """Whether the instruction is a library's, which was not compiled by the command under test."""

    def has(self, feature: str) -> bool:
        """Whether the processor is sure to have a feature."""

    def detect(self, *features: str) -> bool:
        """A test at run time for all of them. Unless they are promised, both answers are explored."""

    def require(self, feature: str) -> None:
        """Without the feature the instruction traps. Its states still count, for other processors."""

    def word(self, number: int, bits: int | None = None) -> Word: ...

    def either(self) -> Word:
        """One bit that the architecture leaves open. Both values are explored."""

    def fails_spuriously(self) -> Word:
        """As ``either``, for whether a weak compare-exchange fails for no reason."""

    def undefined(self, bits: int) -> Word:
        """A result that the architecture leaves undefined. Code that uses it has no answer."""

    def frozen(self, word: Word) -> Word:
        """The same bits. If a race left them open, the code has chosen to take any that they may be."""

    def forget(self, *slots: int) -> None:
        """These registers or flags are now undefined."""

    def discard(self, start: Word, end: Word) -> None:
        """These bytes of the stack may now be taken as unwritten."""

    def get(self, slot: int, bits: int | None = None) -> Word:
        """A register or a flag: the low bits of what was put there, or that extended by zeros."""

    def put(self, slot: int, word: Word) -> None: ...

    def derive(self, formulas: Formulas, *operands: Word) -> None:
        """Puts each formula's result in its slot. Few flags are ever read, so it may wait until one is."""
        for slot, formula in formulas.items():
            self.put(slot, formula(*operands))

    def argument(self, index: int, bits: int | None = None) -> Word:
        """Of a routine that was just called, counted in words. See also ``targets.isa.calls``."""

    def doubt(self, condition: Word, detail: str) -> None:
        """Executions in which the condition holds have no answer, as when a division may trap."""

    def doubt_poison(self, condition: Word) -> None:
        self.doubt(condition, "the code may use poison")

    def is_private(self, address: Word) -> bool:
        """Whether it is a known place that no other thread can reach."""

    def was_read_from(self, word: Word, address: Word) -> bool:
        """Whether the word is sure to depend on nothing but reads of that address."""
        return not word.sources

    def load(self, address: Word, bits: int, tags: Tags = (), atom: int | None = None) -> Word: ...

    def store(self, address: Word, value: Word, tags: Tags = (), atom: int | None = None) -> None: ...

    def unordered(self) -> AbstractContextManager[None]:
        """Program order does not order the accesses inside, which must not overlap, among themselves."""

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
        """One instruction that reads a value, which is returned, and writes its ``change`` atomically.

        Where it does not write, the read has the ``else_tags`` instead, if they are given.
        """

    def load_reserved(self, address: Word, bits: int, tags: Tags, atom: int | None = None) -> Word: ...

    def store_conditional(self, address: Word, value: Word, tags: Tags) -> Word:
        """One bit, set on success. It then depends on the write and on the reserving read."""

    def clear_reservation(self) -> None: ...

    def fence(self, *tags: str) -> None: ...

    def branch(self, condition: Word, target: int) -> None:
        """Every event after it has a control dependency on the condition, whichever way it goes."""

    def only_if(self, condition: Word) -> AbstractContextManager[None]:
        """A branch around what is inside, in a built-in routine."""

    def fork(self, condition: Word, yes: Callable[[], None], no: Callable[[], None], controls: bool) -> None:
        """A branch within one instruction. Only if it ``controls`` do later instructions depend on it."""

    def for_each(self, word: Word, run: Callable[[int], Word]) -> Word:
        """Branch on a word that takes few values, such as a length, and ``run`` with each that it may be."""

    def retry_unless(self, condition: Word) -> None:
        """For a loop in a built-in routine whose other turns change nothing, and so need not be explored."""

    def jump(self, target: Word | int) -> None: ...

    def call(self, target: Word | int, then: Callable[[], None] | None = None) -> None:
        """The return address must be in its place. The instruction does no more, but ``then`` on return."""

    def leave(self, address: Word | None = None, condition: Word | None = None) -> None:
        """Return to the caller. Executions in which the return ``address`` is another have no answer."""
