"""Make a clang from the stock libraries, with some of their files changed."""

import json
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from litmus.errors import InputError
from targets.toolchains import llvm_lines, llvm_tables
from targets.toolchains.cxx_names import versions_of
from targets.toolchains.llvm_objects import Objects, Unit
from targets.toolchains.llvm_stock import BACK_ENDS, MAJOR, Stock
from targets.toolchains.llvm_tree import content, overlay, put, text_of
from targets.toolchains.record import Toolchain
from targets.toolchains.workdir import WorkDir

_DRIVER = "clang/tools/driver"
_AFTER_THE_DRIVER_IS_MADE = "TheDriver.setTargetAndMode("
_TARGET_LISTS = {"Targets": "LLVM_TARGET", "AsmPrinters": "LLVM_ASM_PRINTER", "AsmParsers": "LLVM_ASM_PARSER"}


@dataclass(frozen=True)
class Changes:
    texts: Mapping[str, str] = field(default_factory=dict)  # by path from the source root
    users: Sequence[str] = ()  # unchanged files to compile too
    header: Path | None = None  # read before each changed file
    runtime: Path | None = None  # linked in


def compile_parts(
    work: WorkDir, stock: Stock, changes: Changes, lined: Set[str], jobs: int
) -> Mapping[str, Path]:
    """The objects to link before the libraries, by source file. The names of ours have no folder.

    Those of ``lined`` can count their basic blocks.
    """
    tree = tree_in(work)
    for name in changes.users:
        if not (stock.source / name).is_file():
            raise InputError(f"there is no {name} to recompile", str(stock.source))
    driver = f"{_DRIVER}/driver.cpp"
    texts = dict(changes.texts)
    texts[driver] = _with_stock_folders(texts.get(driver) or text_of(stock.source / driver), stock)
    overlay(stock.source, tree, texts)
    named = {name for name in (*changes.texts, *changes.users) if name.endswith(".cpp")}
    named = {name for name in named if llvm_tables.back_end_of(name) in (None, *stock.back_ends)}
    names = llvm_tables.prepare(work, stock, tree, texts, named, jobs)
    headers = [f"-I{path}" for path in (tree / "llvm/include", tree / "clang/include", *stock.includes)]
    units = []
    if changes.header and changes.runtime:
        for path in (changes.header, changes.runtime):
            put(work.folder / "runtime" / path.name, text_of(path))
        headers += ["-include", str(work.folder / "runtime" / changes.header.name)]
        runtime = work.folder / "runtime" / changes.runtime.name
        units.append(Unit(runtime.name, runtime, ("-xc++", "-O1", *headers)))
    for name in names:
        folders = [(tree / name).parent, (stock.build / name.replace("clang/", "tools/clang/", 1)).parent]
        if back_end := llvm_tables.back_end_of(name):
            folders += [tree / "llvm/lib/Target" / back_end, llvm_tables.folder_for(work)]
        # Any other file is optimised as the libraries are, so that it looks like them in a profile.
        flags = [*(() if name in lined else ("-O2", *headers)), *(f"-I{path}" for path in folders)]
        units.append(Unit(name, tree / name, tuple(flags), shares=name in lined))
    units += _driver(work, stock)  # last, as its copies of inline functions are the stock ones
    common = [*llvm_lines.counting_flags(work.folder / "runtime"), *headers]
    return Objects(work, stock, work.folder / "objects").compile(units, jobs, common)


def lld() -> str | None:
    return next(iter(versions_of("ld.lld")), None)


def link(work: WorkDir, stock: Stock, objects: Iterable[Path], output: Path, *options: str) -> None:
    """Our objects come first, so a changed inline function wins over the libraries' copies of it."""
    flags = [f"--ld-path={lld()}"] if lld() else []
    flags += [flag for flag in stock.flags if flag.startswith("-stdlib")]
    # With nothing to relocate and few libraries to load, it starts in a fraction of the stock one's time.
    flags += ["-no-pie", "-static-libstdc++", "-static-libgcc", "-Wl,--gc-sections", "-Wl,--as-needed"]
    flags += ["-Wl,--wrap=_ZN4llvm14CreateZ3SolverEv"]  # see llvm_main.cpp
    libraries = ["-Wl,--start-group", *map(str, stock.libraries), "-Wl,--end-group", *stock.system_libraries]
    work.run([stock.cxx, *flags, *options, *objects, *libraries, "-pthread", "-o", output])


def link_and_install(work: WorkDir, stock: Stock, objects: Collection[Path]) -> None:
    """A clang with no debug information. Nothing is done if its parts are as they were."""
    linked = work.folder / "clang.new"

    def make() -> None:
        link(work, stock, objects, linked, "-Wl,--strip-debug")
        install(work, stock, linked)

    work.step("Linking", (stock.stamp, [content(path) for path in objects]), make, makes=clang_in(work))


def tree_in(work: WorkDir) -> Path:
    """The source as it is compiled."""
    return work.folder / "tree"


def clang_in(work: WorkDir) -> Path:
    return work.folder / "bin/clang"


def install(work: WorkDir, stock: Stock, binary: Path) -> None:
    """Renamed into place, so that a compile that is running keeps the old one."""
    clang_in(work).parent.mkdir(exist_ok=True)
    symbolizer = clang_in(work).with_name("llvm-symbolizer")  # names the functions in a crash's stack
    symbolizer.unlink(missing_ok=True)
    if stock.tool(symbolizer.name).exists():
        symbolizer.symlink_to(stock.tool(symbolizer.name))
    binary.replace(clang_in(work))


def describe(work: WorkDir, stock: Stock, coverage: str = "") -> Toolchain:
    arches = tuple(BACK_ENDS[name] for name in stock.back_ends if name in BACK_ENDS)
    command = shlex.quote(str(clang_in(work)))
    return Toolchain(
        work.name, command, "clang", stock.version, arches, str(stock.source), str(stock.build), coverage
    )


def _driver(work: WorkDir, stock: Stock) -> list[Unit]:
    """The program around the libraries. It reads no changed header, so it is compiled once."""
    lists = work.folder / "targets"
    for name, macro in _TARGET_LISTS.items():
        entries = "".join(f"{macro}({back_end})\n" for back_end in stock.back_ends)
        put(lists / f"llvm/Config/{name}.def", f"{entries}#undef {macro}\n")
    folders = (lists, stock.source / "llvm/include", stock.source / "clang/include", *stock.includes)
    flags = ("-O1", *(f"-I{path}" for path in folders))
    main = work.folder / "runtime/main.cpp"
    put(main, text_of(Path(__file__).with_name("llvm_main.cpp")))
    paths = sorted((tree_in(work) / _DRIVER).glob("*.cpp"))
    return [Unit(main.name, main, flags), *(Unit(f"{_DRIVER}/{path.name}", path, flags) for path in paths)]


def _with_stock_folders(driver: str, stock: Stock) -> str:
    """It uses the stock clang's headers and tools, since debug information records their paths."""
    if driver.count(_AFTER_THE_DRIVER_IS_MADE) != 1:
        raise InputError(f"its {_DRIVER}/driver.cpp is unlike LLVM {MAJOR}'s", str(stock.source))
    folders = {"ResourceDir": stock.resources, "Dir": str(stock.build / "bin")}
    added = "".join(
        f"TheDriver.{key} = {json.dumps(path, ensure_ascii=False)}; " for key, path in folders.items()
    )
    return driver.replace(_AFTER_THE_DRIVER_IS_MADE, added + _AFTER_THE_DRIVER_IS_MADE)
