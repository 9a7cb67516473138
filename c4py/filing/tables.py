"""What ``filing.toml``, in an architecture's folder, says of its instructions and of other tools' names."""

import functools
import re
import tomllib
from dataclasses import dataclass, field

from litmus.records import convert
from targets.arch import Arch

ACQUIRE, RELEASE, _UPDATE = "acquire ordering", "release ordering", "atomic update"
#: Patterns with their replacements, which are applied one after another.
Rewrites = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Herd:
    """How the disassembly is put into one of herd7's languages.

    ``steps`` may cut an instruction into several, a line each. Addresses that are constants are then worked
    out, by ``sums``, and each access at one gets a location of its own. ``spelling`` comes last, and its
    result must be one of the ``instructions``. In it, ``@target`` is where a branch goes, ``@return`` where
    the function returns to, and ``@skip`` the end of the instruction.
    """

    arguments: tuple[str, ...]  # the registers that may hold one, under any system
    result: str
    jump: str
    address: str  # matches a memory operand, with the groups base and offset
    named: str  # a memory operand for the location {}
    sums: tuple[tuple[str, int], ...]  # the group ``to`` gets ``base`` plus this many times ``offset``
    call: str  # it goes to ``base`` plus ``offset``
    instructions: tuple[str, ...]
    steps: Rewrites = ()
    spelling: Rewrites = ()
    renames: bool = False  # whether registers are spelled as in a test's condition
    mixed: bool = False  # whether herd7 has accesses of several sizes for it


@dataclass(frozen=True)
class Table:
    """An instruction's pattern starts at its mnemonic, and suits Python, FileCheck and Tcl alike."""

    #: By row, the id of its GCC on Compiler Explorer. ``{c}`` is ``c`` for C, and nothing for C++.
    explorer: dict[str, str] = field(default_factory=dict)
    #: Patterns by name: for every way to order accesses so (the weakest first), for accesses, and for
    #: what no right code needs.
    orderings: dict[str, str] = field(default_factory=dict)
    accesses: dict[str, str] = field(default_factory=dict)
    mistakes: dict[str, str] = field(default_factory=dict)
    herd7: dict[str, Herd] = field(default_factory=dict)  # by the first word of a test

    def roles(self, instruction: str) -> frozenset[str]:
        """The orderings and the mistakes that it is, and whether it is an update."""
        named = (
            self.orderings
            | self.mistakes
            | {name: each for name, each in self.accesses.items() if name == _UPDATE}
        )
        return frozenset(name for name in named if re.search(f" ({named[name]})", f" {instruction}"))


IR_TABLE = Table(
    orderings={
        RELEASE: "(fence|store atomic|atomicrmw|cmpxchg)[^;=]* (release|acq_rel|seq_cst)",
        ACQUIRE: "(fence|load atomic|atomicrmw|cmpxchg)[^;=]* (acquire|acq_rel|seq_cst)",
        "call": "call ",
    },
    accesses={_UPDATE: "atomicrmw |cmpxchg ", "store": "store ", "load": "load ", "branch": "br "},
)


@functools.cache
def table_of(arch: Arch) -> Table:
    path = arch.folder / "filing.toml"
    if not path.is_file():
        return Table()
    return convert(Table, tomllib.loads(path.read_text("utf-8")), "table", str(path))
