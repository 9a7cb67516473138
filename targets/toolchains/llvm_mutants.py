"""A clang that holds every mutant, of which a variable chooses one at run time."""

import contextlib

from litmus.errors import EnvironmentFailure
from targets.toolchains import llvm_clang, llvm_lines, mutants
from targets.toolchains.llvm_clang import Changes
from targets.toolchains.llvm_stock import Stock, obtain
from targets.toolchains.llvm_tree import put
from targets.toolchains.record import Toolchain, find_toolchain
from targets.toolchains.workdir import BuildOptions, WorkDir

NAME = "llvm-mutants"
_RULES = "rules.digest"


def build(work: WorkDir, asked: BuildOptions) -> Toolchain:
    stock = obtain(work, asked)
    lined = llvm_lines.files_with_lines(stock)
    objects = llvm_clang.compile_parts(work, stock, changes(stock), lined, asked.jobs)
    llvm_clang.link_and_install(work, stock, objects.values())
    put(work.folder / _RULES, mutants.fingerprint())
    return llvm_clang.describe(work, stock)


def changes(stock: Stock) -> Changes:
    return Changes(
        mutants.patched(stock.source), mutants.users(), mutants.RUNTIME_HEADER, mutants.RUNTIME_SOURCE
    )


def current() -> Toolchain:
    """A build from other rules is refused: its ids would name other mutants."""
    toolchain = find_toolchain(NAME)
    with contextlib.suppress(OSError, ValueError):
        if (toolchain.folder / _RULES).read_text() == mutants.fingerprint():
            return toolchain
    raise EnvironmentFailure(f"{NAME} was built from other rules; run `c4py toolchain build {NAME}`")


def is_built_from(stock: Stock) -> bool:
    try:
        built = current()
    except EnvironmentFailure:
        return False
    return (built.source, built.build) == (str(stock.source), str(stock.build))
