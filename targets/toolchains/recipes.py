"""The toolchains that can be built."""

import importlib

from targets.toolchains.record import Toolchain
from targets.toolchains.workdir import BuildOptions, WorkDir

#: The module here whose ``build`` makes each. Only the one in use is imported.
RECIPES = {
    "llvm-mutants": "llvm_mutants",
    "llvm-drawn": "llvm_drawn",
    "llvm-coverage": "llvm_coverage",
    "gcc-coverage": "gcc",
}


def build_toolchain(name: str, work: WorkDir, asked: BuildOptions) -> Toolchain:
    toolchain: Toolchain = importlib.import_module(f"{__package__}.{RECIPES[name]}").build(work, asked)
    toolchain.save()
    return toolchain
