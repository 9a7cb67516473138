"""What is under test, in the user's words. ``harness.bench`` finds the compiler and the machine."""

import shlex
from dataclasses import dataclass

from targets.compilers.choose import parse_machine
from targets.compilers.compiler import Compiler, identify
from targets.compilers.family import Family
from targets.compilers.weakening import Weakening
from targets.machines.machine import Machine

#: A campaign applies to each compiler those of the first two that work, and the last if neither does.
METHODS = ("run", "check", "compile")


@dataclass(frozen=True)
class Partner:
    """A compiler whose code is mixed with a target's own. ``flags`` are those added to the user's command."""

    cc: str
    flags: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f"{self.cc} {shlex.join(self.flags)}".rstrip()


@dataclass(frozen=True)
class Target:
    cc: str
    host: str = "local"  # where the compiler is
    machine: str = ""  # where its code runs; by default on the host, through qemu-user if need be
    method: str = "run"  # one of ``METHODS``
    compile_seconds: float = 10.0
    family: Family | None = None  # by default found from the compiler's macros
    ssh_config: str | None = None  # read in place of the user's own
    partners: tuple[Partner, ...] = ()  # only for ``check``
    weakenings: tuple[Weakening, ...] = ()  # of the IR that ``opt`` or ``llc`` is given; only for ``check``

    @property
    def compilers(self) -> str:
        """The commands under test, with no word of the method or of the machine that runs the code."""
        at = "" if self.host == "local" else f" at {self.host}"
        return " + ".join([self.cc, *(partner.cc for partner in self.partners)]) + at

    @property
    def name(self) -> str:
        on = "" if self.machine in ("", self.host) else f" on {self.machine}"
        return self.compilers + on + ("" if self.runs else f" ({self.method})")

    @property
    def runs(self) -> bool:
        """Whether its code is executed. The other methods need no machine."""
        return self.method == "run"

    @property
    def checks(self) -> bool:
        return self.method == "check"

    @property
    def only_compiles(self) -> bool:
        return self.method == "compile"

    @property
    def site(self) -> Machine:
        """The real machine whose cores do most of the work."""
        return self.place(self.machine or self.host).host

    def compiler(self) -> Compiler:
        return identify(self.cc, self.place(self.host), self.family)

    def place(self, address: str) -> Machine:
        return parse_machine(address, self.ssh_config)
