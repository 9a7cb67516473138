"""The file in which each pass of a compiler is written, and in which each debug counter is asked.

The tables beside this file serve when there is no source. ``scripts/pass-homes`` writes them.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from targets import Compiler
from targets.memo import remember

FORMAT = 1
_TYPES = {"GIMPLE": "tree", "RTL": "rtl", "IPA": "ipa", "SIMPLE_IPA": "ipa"}
_GCC_PASS = re.compile(r'pass_data \w+ =\s*\{\s*(\w+)_PASS,[^"}]*"([^"*]+)"')
_GCC_COUNTER = re.compile(r"dbg_cnt \((\w+)\)")
_LLVM_NAMES = re.compile(
    r'(\w+Pass)::run\(|INITIALIZE_PASS\w*\(\s*\w+,[^,]+,\s*"([^"]+)"'
    r'|getPassName\(\) const[\w ]*\{\s*return "([^"]+)"|#define \w*(?:NAME|DESC)[\s\\]+"([^" ]+ [^"]+)"'
)
_LLVM_FOLDERS = (
    "Transforms",
    "CodeGen",
    *(f"Target/{name}" for name in ("X86", "AArch64", "PowerPC", "RISCV")),
)
#: GCC's files ended in .c before this release.
_FIRST_WITH_CC = 12


@dataclass(frozen=True)
class Homes:
    names: Mapping[str, list[str]]  # by file

    def of(self, name: str) -> list[str]:
        """A pass may be named with the number of its place, and a crash leaves out ``tree-`` or ``rtl-``."""
        for spelling in (name, name[:-1] if name[-1:].isdigit() else name, name.rstrip(string.digits)):
            if files := [file for file, names in self.names.items() if spelling in names]:
                return files
        return []

    def named(self, stem: str) -> list[str]:
        return [file for file in self.names if Path(file).stem == stem]


def homes_for(compiler: Compiler, source: Path | None) -> Homes:
    if source and source.is_dir():
        key = ("homes", FORMAT, str(source), source.stat().st_mtime_ns)
        if found := remember(key, lambda: scan(source)):
            return Homes(found)
    table = resources.files(__package__).joinpath("gcc.tsv" if compiler.family.name == "gcc" else "llvm.tsv")
    rows = (line.split("\t") for line in table.read_text().splitlines())
    release = compiler.version.partition(".")[0]
    old = compiler.family.name == "gcc" and release.isdigit() and int(release) < _FIRST_WITH_CC
    return Homes({re.sub(r"\.cc$", ".c", file) if old else file: names for file, *names in rows})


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
            home = path.with_name("match.pd") if path.stem == "genmatch" else path
            yield from ((home, name) for name in _GCC_COUNTER.findall(text))


def _of_llvm(source: Path) -> Iterator[tuple[Path, str]]:
    for folder in _LLVM_FOLDERS:
        for path in (source / "llvm/lib" / folder).rglob("*.cpp"):
            yield from (
                (path, "".join(name)) for name in _LLVM_NAMES.findall(path.read_text(errors="replace"))
            )
