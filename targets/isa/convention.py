"""Where a target's functions find their arguments, leave their results, and what they must restore."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple


class Preserved(NamedTuple):
    """The bits of a register that a function must leave as it found them."""

    slot: int
    bits: int
    low: int = 0


@dataclass(frozen=True, eq=False)
class Convention:
    """Registers are given by their slots, as a function sees them at its first instruction."""

    #: Those for integers and pointers. Each further argument has a word of the stack.
    arguments: tuple[int, ...]
    #: A result of several words lies in them as it would in memory. A wider integer goes by its address.
    results: tuple[int, ...]
    stack_pointer: int
    #: The slots that a library routine need not preserve.
    scratch: tuple[int, ...]
    #: What a function must restore, by name. The stack pointer is one.
    preserved: Mapping[str, Preserved]
    #: How far above the top of the stack the first argument lies that no register takes.
    stack_arguments: int = 0
    #: How far below the top of the stack its pointer points.
    stack_bias: int = 0
    #: How many bytes of its caller's frame a function may write.
    caller_frame: int = 0
    #: Whether an argument of two words starts at an even one.
    even_pairs: bool = False
    #: Whether it does so at least among variadic arguments.
    even_variadic_pairs: bool = False
    #: Whether an integer of two words is passed, and returned, by its address.
    pairs_by_address: bool = False
    #: The register in which a function expects the address of its own global offset table, if any does.
    table_pointer: int | None = None
    #: Likewise its own address.
    entry_pointer: int | None = None
    #: The register that takes a result of two words whole, in place of memory.
    pair_result: int | None = None

    def reserving(self, name: str, register: Preserved) -> "Convention":
        """For a system that keeps a scratch register for itself."""
        scratch = tuple(slot for slot in self.scratch if slot != register.slot)
        return replace(self, scratch=scratch, preserved={**self.preserved, name: register})
