"""The Clang that turns C into the IR which a compiler starts from."""

import functools
from dataclasses import replace

from litmus.errors import EnvironmentFailure
from targets.compilers.compiler import Compiler, identify
from targets.compilers.llvm_commands import target_flags
from targets.compilers.release import tool_of


def clang_for(tool: Compiler) -> Compiler:
    """The Clang of the release of ``opt`` or ``llc``, for the same target and processor."""
    if not (clang := tool_of(tool, "clang")):
        major = tool.version.partition(".")[0]
        raise EnvironmentFailure(f"{tool.text} reads IR, and there is no Clang {major} to make that from C")
    return _identify((clang, *target_flags(tool.command)), tool.host)


def front_end(compiler: Compiler) -> Compiler:
    """It emits the unoptimised IR that ``opt`` or ``llc`` is given, or that a Clang's own passes are."""
    if compiler.reads_ir:
        return replace(front_end(clang_for(compiler)), weakenings=compiler.weakenings)
    # At -O0 every function would be marked as not to be optimised or inlined, and have no alias tags.
    flags = ["-O2", *compiler.clang_flags("-disable-llvm-passes")]
    return compiler.with_flags([*flags, *([] if compiler.emits_ir else ["-emit-llvm"])])


_identify = functools.lru_cache(maxsize=256)(identify)
