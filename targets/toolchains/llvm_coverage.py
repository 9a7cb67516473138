"""A clang that counts the calls of all its functions, and the basic blocks of the files that matter.

It holds the mutants, if they have been built.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from litmus.errors import EnvironmentFailure
from targets.machines.process import run_process
from targets.toolchains import call_counters, llvm_clang, llvm_lines, llvm_mutants
from targets.toolchains.block_lines import LineTable, block_lines, read_line_table
from targets.toolchains.call_counters import LinkedProgram, Symbol
from targets.toolchains.call_index import CallIndex
from targets.toolchains.cxx_names import demangle, read_name, tool
from targets.toolchains.llvm_objects import Objects, Unit
from targets.toolchains.llvm_places import Places
from targets.toolchains.llvm_stock import MAJOR, Stock, obtain
from targets.toolchains.llvm_tree import content
from targets.toolchains.record import SourceFunction, Toolchain
from targets.toolchains.workdir import BuildOptions, WorkDir, open_workdir

#: About twice as many functions as are counted.
_CAPACITY = 1 << 19
_INPUT_SECTION = re.compile(r"(?m)^ *([0-9a-f]+) +[0-9a-f]+ +[0-9a-f]+ +\d+ {9}(\S.*):\(\.text")
_MEMBER = re.compile(r".*/(lib(?:LLVM|clang)\w+)\.a\((.*)\)")

_Located = list[tuple[Symbol, SourceFunction]]


def build(work: WorkDir, asked: BuildOptions) -> Toolchain:
    if not llvm_clang.lld():
        raise EnvironmentFailure(f"the build needs lld; run `apt-get install lld-{MAJOR}`")
    tool("llvm-nm")
    dumper, stock = tool("llvm-dwarfdump"), obtain(work, asked)
    lined = llvm_lines.files_named(stock, asked.lines) if asked.lines else llvm_lines.files_with_lines(stock)
    if mutated := not asked.lines and llvm_mutants.is_built_from(stock):
        # In its folder, the files that it has compiled need not be compiled again.
        with open_workdir(llvm_mutants.NAME, work.report) as home:
            changes = llvm_mutants.changes(stock)
            changes = replace(changes, users=sorted({*changes.users, *lined}))
            parts = llvm_clang.compile_parts(home, stock, changes, lined, asked.jobs)
    else:
        home = work
        parts = llvm_clang.compile_parts(
            work, stock, llvm_clang.Changes(users=sorted(lined)), lined, asked.jobs
        )
    unit = Unit(call_counters.RUNTIME.name, call_counters.RUNTIME, ("-O1", f"-DCAPACITY={_CAPACITY}"))
    parts = {**parts, **Objects(work, stock, work.folder / "objects").compile([unit], 1)}
    linked, layout, dump = (work.folder / f"clang.{ending}" for ending in ("new", "map", "lines"))

    def make() -> None:
        work.report("Linking " + ("with the mutants" if mutated else "without mutants"), 0, 0)
        options = (*call_counters.LINK_OPTIONS, f"-Wl,-Map={layout}", "-Wl,--no-demangle")
        llvm_clang.link(work, stock, parts.values(), linked, *options)
        work.report("Finding the source of each function and block", 0, 0)
        work.run([dumper, "--debug-line", linked, "-o", dump])
        table = read_line_table(dump, llvm_clang.tree_in(home))
        instrument(linked, layout, table, parts, Places(stock.source, work.folder / "definitions.json"))
        layout.unlink()
        dump.unlink()
        llvm_clang.install(work, stock, linked)

    work.step("Making the counting clang", _inputs(stock, parts), make, makes=llvm_clang.clang_in(work))
    return llvm_clang.describe(work, stock, "calls")


def instrument(
    linked: Path, layout: Path, table: LineTable, parts: Mapping[str, Path], places: Places
) -> None:
    """``layout`` is lld's map of the program, and ``parts`` are its objects that are in no library."""
    program = LinkedProgram(linked)
    every, blocks = program.functions(), program.blocks()
    with_blocks = set(blocks.tolist())
    # A thunk only adjusts a pointer and goes on to the function, which would be counted twice.
    symbols = [each for each in every if not each.name.startswith(("_ZTh", "_ZTv", "_ZTc"))]
    symbols = [each for each in symbols if each.address in with_blocks or not table.covers(each)]
    starts = {each: start for each in symbols if (start := table.start_of(each))}
    located = _by_line(starts, places)
    located += _by_name([each for each in symbols if each not in starts], layout, parts, places)
    located.sort(key=lambda pair: pair[0].address)
    indexes: dict[SourceFunction, int] = {}
    numbers = np.array([indexes.setdefault(place, len(indexes)) for _, place in located], np.int64)
    calls = program.count([symbol for symbol, _ in located], len(blocks) + numbers) - len(blocks)
    del program
    lines = block_lines(table, blocks, every)
    CallIndex(list(indexes), calls[calls[:, 0] != calls[:, 1]], lines).append_to(linked)


def _by_line(starts: Mapping[Symbol, tuple[str, int]], places: Places) -> _Located:
    names = map(read_name, demangle([symbol.name for symbol in starts]))
    return [(symbol, places.at(name, *starts[symbol])) for symbol, name in zip(starts, names, strict=True)]


def _by_name(symbols: Sequence[Symbol], layout: Path, parts: Mapping[str, Path], places: Places) -> _Located:
    sections = sorted((int(at, 16), origin) for at, origin in _INPUT_SECTION.findall(layout.read_text()))
    starts = [at for at, _ in sections]
    names = map(read_name, demangle([symbol.name for symbol in symbols]))
    by_origin = defaultdict(list)
    for symbol, name in zip(symbols, names, strict=True):
        by_origin[sections[bisect_right(starts, symbol.address) - 1][1]].append((symbol, name))
    recompiled = {str(path): name for name, path in parts.items()}
    libraries = {origin.rpartition("(")[0] for origin in by_origin if _MEMBER.fullmatch(origin)}
    strong = _strong([*sorted(libraries), *recompiled])
    located = []
    for origin, functions in by_origin.items():
        if member := _MEMBER.fullmatch(origin):
            units = places.units(
                member[2], member[1], [name for symbol, name in functions if symbol.name in strong]
            )
        elif "/" in recompiled.get(origin, ""):
            units = [recompiled[origin]]
        elif origin in recompiled:  # our own, which may yet have supplied an inline function of LLVM's
            units, functions = [], [(symbol, name) for symbol, name in functions if symbol.name not in strong]
        else:
            continue
        located += [
            (symbol, at)
            for symbol, name in functions
            if (at := places.place(name, units, symbol.name not in strong))
        ]
    return located


def _strong(files: Sequence[str]) -> set[str]:
    """All but inline functions and templates' instances. In the program, hidden ones look local."""
    done = run_process(
        [tool("llvm-nm"), "--no-weak", "--defined-only", "--no-sort", "-j", *files], seconds=600
    )
    if not done.ok:
        raise EnvironmentFailure(f"llvm-nm failed: {done.stderr.decode(errors='replace').strip()[:200]}")
    return set(done.stdout.decode(errors="replace").splitlines())


def _inputs(stock: Stock, parts: Mapping[str, Path]) -> object:
    """They include the code that makes the index, so a new c4py makes it again."""
    here = Path(__file__).parent
    code = [*here.glob("c[ax]*.py"), here / "llvm_places.py", here / "block_lines.py", Path(__file__)]
    return stock.stamp, str(stock.source), [content(path) for path in (*parts.values(), *sorted(code))]
