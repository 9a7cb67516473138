"""The file in which each pass of a compiler is written, and in which each debug counter is asked.

The tables beside this file serve when there is no source. ``scripts/pass-files`` writes them.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from isolate.coverage.profile import FRONT_END
from isolate.passes.losses import EMISSION
from targets.arch import arch_named
from targets.compilers.compiler import Compiler
from targets.memo import remember
from targets.toolchains.llvm_stock import BACK_ENDS

FORMAT = 3
_TYPES = {"GIMPLE": "tree", "RTL": "rtl", "IPA": "ipa", "SIMPLE_IPA": "ipa"}
_GCC_PASS = re.compile(r'pass_data \w+ =\s*\{\s*(\w+)_PASS,[^"}]*"([^"*]+)"')
_GCC_COUNTER = re.compile(r"dbg_cnt \((\w+)\)")
_LLVM_NAMES = re.compile(
    r'(\w+Pass)::run\(|INITIALIZE_PASS\w*\(\s*\w+,[^,]+,\s*"([^"]+)"'
    r'|getPassName\(\) const[\w ]*\{\s*return "([^"]+)"|#define \w*(?:NAME|DESC)[\s\\]+"([^" ]+ [^"]+)"'
)
_REGISTERED = re.compile(r'_PASS(?:_WITH_PARAMS)?\(\s*"([\w-]+)",\s*"?(\w+Pass)\b')
#: Each of LLVM's back ends spreads these two stages over files with these names.
_SELECTORS, _EMITTERS = ("ISelDAGToDAG.cpp", "ISelLowering.cpp"), ("AsmPrinter.cpp", "MCInstLower.cpp")
#: Stages whose name does not lead to their code: its files, and how those of the back end are named.
_STAGE_FILES = {
    FRONT_END: (("clang/lib/CodeGen/CGAtomic.cpp", "clang/lib/CodeGen/CGBuiltin.cpp"), ()),
    "Expand Atomic instructions": (("llvm/lib/CodeGen/AtomicExpandPass.cpp",), _SELECTORS[1:]),
    ".*Instruction Selection": ((), _SELECTORS),
    EMISSION: ((), _EMITTERS),
}
_TARGETS = "llvm/lib/Target/"
_LLVM_FOLDERS = (
    "Transforms",
    "CodeGen",
    *(f"Target/{name}" for name in BACK_ENDS),
)
#: GCC's files ended in .c before this release.
_FIRST_WITH_CC = 12


@dataclass(frozen=True)
class PassFiles:
    names: Mapping[str, list[str]]  # by file
    back_end: str = ""  # LLVM's, for the failing compile, if the table has its files

    def of(self, name: str) -> list[str]:
        """A pass may be named with the number of its place, and a crash leaves out ``tree-`` or ``rtl-``."""
        for stage, (own, parts) in _STAGE_FILES.items():
            if re.fullmatch(stage, name):
                return [*own, *self._in_back_end(parts)]
        for spelling in (name, name[:-1] if name[-1:].isdigit() else name, name.rstrip(string.digits)):
            if files := [file for file, names in self.names.items() if spelling in names]:
                return [file for file in files if not self._foreign(file)]
        return self.named(name)

    def back_end_files(self) -> list[str]:
        """Where a back end chooses and writes its instructions, whichever passes are off."""
        return self._in_back_end((_SELECTORS[1], *_EMITTERS))

    def around(self, stage: str) -> tuple[str, ...]:
        """The folders of the code that one of Clang's stages may run."""
        if stage == FRONT_END:
            return ("clang/lib/CodeGen/",)
        if self.lowers(stage) or stage == EMISSION:
            return ("llvm/lib/CodeGen/", self._folder, "llvm/include/llvm/Support/")
        folders = [f"{Path(file).parent}/" for file in self.of(stage)]
        return (*folders, "llvm/lib/Analysis/", "llvm/lib/IR/", "llvm/include/llvm/Support/")

    def lowers(self, stage: str) -> bool:
        """Whether it is a pass of the code generator."""
        optimises = any(file.startswith("llvm/lib/Transforms/") for file in self.of(stage))
        return stage not in (FRONT_END, EMISSION) and not optimises

    @property
    def _folder(self) -> str:
        return f"{_TARGETS}{self.back_end}/"

    def _foreign(self, file: str) -> bool:
        """Whether it is of a back end that did not run, whose pass may have the name of one that did."""
        return file.startswith(_TARGETS) and not file.startswith(self._folder)

    def _in_back_end(self, parts: Sequence[str]) -> list[str]:
        return [file for file in self.names if file.startswith(self._folder) and file.endswith(tuple(parts))]

    def named(self, stem: str) -> list[str]:
        return [file for file in self.names if Path(file).stem == stem]


def pass_files(compiler: Compiler, source: Path | None) -> PassFiles:
    back_ends = (name for name, arch in BACK_ENDS.items() if arch_named(arch).family == compiler.arch.family)
    back_end = "" if compiler.family.name == "gcc" else next(back_ends, "")
    if source and source.is_dir():
        key = ("pass-files", FORMAT, str(source), source.stat().st_mtime_ns)
        return PassFiles(remember(key, lambda: scan(source)), back_end)
    table = resources.files(__package__).joinpath("gcc.tsv" if compiler.family.name == "gcc" else "llvm.tsv")
    rows = (line.split("\t") for line in table.read_text().splitlines())
    release = compiler.version.partition(".")[0]
    old = compiler.family.name == "gcc" and release.isdigit() and int(release) < _FIRST_WITH_CC
    return PassFiles(
        {re.sub(r"\.cc$", ".c", file) if old else file: names for file, *names in rows}, back_end
    )


def scan(source: Path) -> dict[str, list[str]]:
    found = defaultdict(set)
    for path, name in (*_of_gcc(source), *_of_llvm(source)):
        found[str(path.relative_to(source))].add(name)
    return {file: sorted(names) for file, names in sorted(found.items())}


def _of_gcc(source: Path) -> Iterator[tuple[Path, str]]:
    for pattern in ("gcc/*.c*", "gcc/config/*/*.c*"):
        for path in filter(Path.is_file, source.glob(pattern)):
            text = path.read_text(errors="replace")
            yield from ((path, f"{_TYPES[kind]}-{name}") for kind, name in _GCC_PASS.findall(text))
            # What a generator prints belongs to the description that it reads.
            owner = path.with_name("match.pd") if path.stem == "genmatch" else path
            yield from ((owner, name) for name in _GCC_COUNTER.findall(text))


def _of_llvm(source: Path) -> Iterator[tuple[Path, str]]:
    """Newer releases print the name that a pass has in a pipeline, in place of its class."""
    registry, short = source / "llvm/lib/Passes/PassRegistry.def", defaultdict(list)
    for name, kind in _REGISTERED.findall(registry.read_text(errors="replace") if registry.is_file() else ""):
        short[kind].append(name)
    for folder in _LLVM_FOLDERS:
        for path in (source / "llvm/lib" / folder).rglob("*.cpp"):
            if path.name.endswith((*_SELECTORS, *_EMITTERS)):
                yield path, path.stem
            for name in map("".join, _LLVM_NAMES.findall(path.read_text(errors="replace"))):
                yield from ((path, each) for each in (name, *short[name]))
