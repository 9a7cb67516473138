"""A clang with mutants that were drawn by a seed, in every back end whose code can be checked."""

import json
from dataclasses import asdict, replace

from litmus.errors import EnvironmentFailure, InputError
from litmus.files import read_text
from litmus.records import convert, parse_json
from targets.toolchains import llvm_clang, mutants
from targets.toolchains.llvm_clang import Changes
from targets.toolchains.llvm_stock import obtain
from targets.toolchains.llvm_tree import put
from targets.toolchains.mutants import Mutant, draw
from targets.toolchains.record import Toolchain, find_toolchain, forget
from targets.toolchains.workdir import BuildOptions, WorkDir

NAME = "llvm-drawn"
COUNT = 120
#: A mutant in a back end is tried on all of its architectures, and any other on the first of each.
_BACK_ENDS = {
    "X86": ("x86-64", "i686"),
    "AArch64": ("aarch64",),
    "PowerPC": ("ppc64le", "ppc32"),
    "RISCV": ("riscv64", "riscv32"),
    "ARM": ("arm",),
    "LoongArch": ("loongarch64",),
    "Mips": ("mips", "mips64el"),
    "SystemZ": ("s390x",),
    "Sparc": ("sparc64",),
}
_LIST = "drawn.json"


def build(work: WorkDir, asked: BuildOptions) -> Toolchain:
    stock = obtain(work, asked, _BACK_ENDS)
    work.report("Drawing", 0, 0)
    arches: dict[str | None, tuple[str, ...]] = {name: _BACK_ENDS[name] for name in stock.back_ends}
    arches[None] = tuple(first for first, *_ in arches.values())
    drawn = draw.draw(draw.population(stock.source, stock.back_ends), asked.seed, COUNT, arches)
    texts = draw.patched(drawn, stock.source)
    changes = Changes(texts, (), mutants.RUNTIME_HEADER, mutants.RUNTIME_SOURCE)
    objects = llvm_clang.compile_parts(work, stock, changes, texts.keys(), asked.jobs)
    forget(NAME)  # its list is about to name other mutants
    llvm_clang.link_and_install(work, stock, objects.values())
    put(work.folder / _LIST, json.dumps([asdict(each) for each in drawn], indent=1))
    every = dict.fromkeys(arch for each in arches.values() for arch in each)
    return replace(llvm_clang.describe(work, stock), arches=tuple(every))


def current() -> tuple[Toolchain, list[Mutant]]:
    toolchain = find_toolchain(NAME)
    try:
        return toolchain, convert(list[Mutant], parse_json(read_text(toolchain.folder / _LIST)), "list")
    except InputError:
        raise EnvironmentFailure(f"{NAME} is damaged; run `c4py toolchain build {NAME}`") from None
