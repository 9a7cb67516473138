"""Code and constants at their addresses, whether from object files or from a litmus file."""

from abc import ABC, abstractmethod
from collections.abc import Set
from functools import cached_property
from typing import NamedTuple

from targets.arch import Arch
from targets.code.address_space import ADDRESS_SPACES
from targets.code.blocks import Function, function_at
from targets.code.sharing import Region
from targets.isa.base import Instruction, Isa


class Line(NamedTuple):
    file: str
    number: int


class Code(ABC):
    #: Whether a compiler made it. If not, it runs as in herd7, where registers start at 0.
    compiled = False
    is_libatomic = False
    #: Whether it has code that must run before the program does.
    constructs = False
    #: Those of all its objects' headers together.
    elf_flags = 0

    def __init__(self, arch: Arch) -> None:
        self.arch, self.layout = arch, arch.layout
        self.space = ADDRESS_SPACES[arch.layout.pointer_size]
        self.symbols: dict[str, int] = {}
        #: The functions and variables that it uses and does not define, by their addresses.
        self.externals: dict[int, str] = {}
        #: The functions that run before ``main``, and after it, each in their order.
        self.constructors: list[int] = []
        self.destructors: list[int] = []
        #: Where all of it lies, and within that what each thread's thread-local variables start as.
        self.addresses = self.thread_template = range(0)
        #: Its writable data.
        self.variables: list[Region] = []
        #: Other code that it calls, at other addresses.
        self.libraries: tuple[Code, ...] = ()
        #: The addresses of the bytes in which a runtime library notes that the processor has a feature.
        self.feature_flags: dict[int, str] = {}
        self._functions: dict[int, Function] = {}
        self._jumps: dict[int, set[int]] = {}

    @cached_property
    def isa(self) -> Isa:
        return self.arch.isa.other_abi(self.elf_flags) or self.arch.isa

    @abstractmethod
    def fetch(self, address: int) -> Instruction:
        """Never fails: what cannot be read is an instruction that refuses to run."""

    @abstractmethod
    def describe(self, address: int) -> str:
        """An instruction's place, for a user."""

    @abstractmethod
    def constant(self, address: int, size: int) -> int | None:
        """The number in these bytes, if they are the code's."""

    @abstractmethod
    def extent(self, address: int) -> range | None:
        """The function, variable or table that an address is in."""

    def lines(self, address: int) -> tuple[Line, ...]:
        """An instruction's line of the source, if that is known, and then each that it was inlined at."""
        return ()

    def runs_as(self, other: "Code", addresses: Set[int]) -> bool:
        """Whether it is sure to have the other's data, and its instructions at these addresses."""
        return self is other

    def function(self, entry: int) -> Function:
        if entry not in self._functions:
            self._functions[entry] = function_at(entry, self.fetch, self._jumps, self.describe)
        return self._functions[entry]

    def learn_jump(self, address: int, target: int) -> bool:
        """Whether it is news that the indirect jump at ``address`` may go there."""
        known = self._jumps.setdefault(address, set())
        if target in known:
            return False
        known.add(target)
        self._functions.clear()
        return True
