"""What is known of an architecture without loading its instruction set."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from litmus.data_layout import DataLayout
from litmus.errors import InputError
from targets.objects.file import Identity, ObjectFormat

if TYPE_CHECKING:
    from targets.isa.base import Isa


@dataclass(frozen=True)
class TargetFlags:
    """How compilers spell a target's flags. They list its processors and extensions themselves."""

    processor: str = "-mcpu="
    #: An extension is a switch, ``-mNAME``, unless this joins it to a level.
    joiner: str = ""
    base: str = ""  # the level that it is joined to, if no other is drawn
    #: Patterns for those of LLVM's features that stand for a level, each with a template for its flag.
    llvm_levels: tuple[tuple[str, str], ...] = ()
    #: Patterns for the extensions that only some levels admit, each with a pattern for those levels.
    extension_levels: tuple[tuple[str, str], ...] = ()
    switches: tuple[str, ...] = ()  # flags that add no instruction; "a|b" are alternatives
    never: tuple[str, ...] = ()  # patterns for flags that are for another ABI, though no macro says so
    unlinkable: tuple[str, ...] = ()  # code models that are too small for a whole program
    #: For releases that are too old to list their own.
    unlisted_extensions: tuple[str, ...] = ()
    unlisted_tunings: tuple[str, ...] = ()


@dataclass(frozen=True)
class System:
    """An operating system other than Linux. Its code is checked, and never run."""

    folder: str  # where its rows are, and their `isa.py`
    macro: str  # predefined when compiling for it
    identity: Identity  # that of its object files


@dataclass(frozen=True, repr=False, eq=False)
class Arch:
    """A target, of Linux unless it has a ``system``. Flags are spelled as by GCC, and probed before use."""

    name: str
    family: str  # the name of its folder
    macro: str  # predefined when compiling for it
    elf_machine: int
    triple: str
    layout: DataLayout
    qemu: str
    qemu_cpu: str
    checked: bool = True  # whether its folder has an instruction set for it
    qemu_features: str = ""  # what every supported qemu gives that processor
    aliases: tuple[str, ...] = ()  # as `uname -m` and Debian spell it
    herd_name: str | None = None  # the first word of herd7's assembly tests
    weak: bool = True  # whether it reorders more than TSO does
    flags: TargetFlags = field(default_factory=TargetFlags)
    #: Patterns for predefined macros, each with a template for its feature's name in /proc/cpuinfo.
    #: Only what a compiler may use for plain C belongs here: virtual machines hide many features that need an
    #: intrinsic, which would rule out most -march values. A pattern may be open-ended, so that an extension
    #: newer than the row counts as missing unless the processor lists it.
    announced: tuple[tuple[str, str], ...] = ()
    #: Features that no predefined macro announces, each with a pattern for the flags that imply it.
    unannounced: tuple[tuple[str, str], ...] = ()
    system: System | None = None

    def on(self, system: System, name: str, triple: str, layout: DataLayout) -> "Arch":
        """The same processor under another system, for which there is no ELF machine and no qemu."""
        row = replace(self, name=name, triple=triple, layout=layout, system=system)
        return replace(row, aliases=(), herd_name=None, elf_machine=0, qemu="", qemu_cpu="", qemu_features="")

    @property
    def identity(self) -> Identity:
        """That of its object files."""
        if self.system:
            return self.system.identity
        return Identity(ObjectFormat.ELF, self.elf_machine, self.layout.pointer_size, self.layout.byte_order)

    @property
    def cross_gcc(self) -> str:
        return f"{self.triple}-gcc"

    @property
    def folder(self) -> Path:
        return Path(__file__).with_name(self.family)

    @property
    def mapping(self) -> Path | None:
        """The model of C tests that are compiled as the architecture's standard says, if it has one."""
        path = self.folder / "mapping.cat"
        return path if path.is_file() else None

    @property
    def isa(self) -> "Isa":
        """Raises ``InputError`` unless it is ``checked``."""
        return _isa(self)

    def needed_features(self, macros: Iterable[str]) -> set[str]:
        """The features that code may use when it is compiled with these macros predefined."""
        return set(filter(None, (_feature_of(self, macro) for macro in macros)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arch) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"arch_named({self.name!r})"

    def __str__(self) -> str:
        return self.name


@functools.cache
def _isa(arch: Arch) -> "Isa":
    if not arch.checked:
        raise InputError(f"unsupported instruction set: {arch} code can be run, but not checked")
    folder = arch.system.folder if arch.system else arch.family
    isa: Isa = import_module(f"{__package__}.{folder}.isa").isa_for(arch)
    return isa


@functools.cache
def _feature_of(arch: Arch, macro: str) -> str | None:
    for pattern, feature in arch.announced:
        if found := re.fullmatch(pattern, macro):
            return found.expand(feature).lower()
    return None
