"""A compiler with faults in it, of which an environment variable selects one."""

import platform
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from litmus.errors import InputError
from targets.arch import arch_named
from targets.compilers.compiler import identify
from targets.toolchains import llvm_drawn, llvm_mutants
from targets.toolchains.mutants import VARIABLE, Mutant, catalogue

_MOST_IDS = 100_000


@dataclass(frozen=True)
class MutatedCompiler:
    variable: str
    commands: Mapping[str, str]  # each with its architecture; they select no mutant
    mutants: tuple[Mutant, ...]

    @property
    def log_variable(self) -> str:
        """Names a file to which the compiler may append the id of each mutant whose site it reaches."""
        return f"{self.variable}_LOG"

    def commands_for(self, mutant: Mutant) -> list[str]:
        return [cc for cc, arch in self.commands.items() if arch in mutant.arches]

    def selecting(self, mutant: Mutant, cc: str) -> str:
        return f"{self.variable}={mutant.id} {cc}"

    def only(
        self, ids: Collection[int], families: Collection[str], arches: Collection[str]
    ) -> "MutatedCompiler":
        """An empty collection leaves out nothing."""
        known = {mutant.family for mutant in self.mutants}
        if strange := sorted(set(families) - known):
            choices = ", ".join(sorted(filter(None, known))) or "none"
            raise InputError(f"there is no family {strange[0]!r}; this compiler's are: {choices}")
        if missing := sorted(set(ids) - {mutant.id for mutant in self.mutants}):
            raise InputError(f"there is no mutant {missing[0]}; `c4py mutants --list` has the ids")
        commands = {cc: arch for cc, arch in self.commands.items() if not arches or arch in arches}
        mutants = tuple(
            mutant
            for mutant in self.mutants
            if (not ids or mutant.id in ids)
            and (not families or mutant.family in families)
            and not set(mutant.arches).isdisjoint(commands.values())
        )
        if not mutants:
            targets = ", ".join(dict.fromkeys(self.commands.values()))
            raise InputError(f"no mutant fits all of --ids, --family and --arch; the compiler has {targets}")
        return replace(self, commands=commands, mutants=mutants)


def built_in(listing: bool = False) -> MutatedCompiler:
    """The ``llvm-mutants`` toolchain. A ``listing`` needs no build."""
    mutants = tuple(catalogue())
    cc, names = "clang", list(dict.fromkeys(name for mutant in mutants for name in mutant.arches))
    if not listing:  # a user's own build may lack some back ends
        toolchain = llvm_mutants.current()
        cc, names = toolchain.cc, [name for name in names if name in toolchain.arches]
    return _for_arches(cc, names, mutants)


def drawn() -> MutatedCompiler:
    """The ``llvm-drawn`` toolchain."""
    toolchain, mutants = llvm_drawn.current()
    return _for_arches(toolchain.cc, toolchain.arches, tuple(mutants))


def _for_arches(cc: str, names: Sequence[str], mutants: tuple[Mutant, ...]) -> MutatedCompiler:
    native = platform.machine()
    commands = {
        (cc if native in (arch.name, *arch.aliases) else f"{cc} --target={arch.triple}"): arch.name
        for arch in map(arch_named, names)
    }
    return MutatedCompiler(VARIABLE, commands, mutants)


def users_own(commands: Sequence[str], variable: str, ids: Sequence[int]) -> MutatedCompiler:
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise InputError(f"{variable!r} is not the name of an environment variable")
    compilers = [identify(cc) for cc in commands]
    for compiler in compilers:
        if any(word.startswith(f"{variable}=") for word in compiler.command):
            raise InputError(f"{shlex.quote(compiler.text)} sets {variable}; leave that to --ids")
    arches = {compiler.text: compiler.arch.name for compiler in compilers}
    every = tuple(dict.fromkeys(arches.values()))
    blank = dict.fromkeys(("family", "file", "function", "change", "equivalent"), "")
    return MutatedCompiler(
        variable, arches, tuple(Mutant(id=n, name=str(n), arches=every, **blank) for n in ids)
    )


def parse_ids(text: str) -> list[int]:
    """``3,7-9`` and ``7..9``."""
    ids: dict[int, None] = {}
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,18})\s*(?:(?:-|\.\.)\s*(\d{1,18})\s*)?", part, re.ASCII)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not span:
            raise InputError(f"{text!r} is not a list of ids, such as 1-160 or 3,7-9")
        if len(ids) + len(span) > _MOST_IDS:
            raise InputError(f"{text!r} names over {_MOST_IDS:,} mutants")
        ids |= dict.fromkeys(span)
    return list(ids)
