"""The things that a compiler lets us turn off, one at a time."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from isolate.passes.blame import counts_passes, switches_of
from targets.compilers.command import program_words
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, TRIVIAL, Compiler
from targets.memo import digest, remember

_LISTED_PASS = re.compile(r"^ +((?:tree|rtl|ipa)-\S.*?) *: +(?:ON|OFF|FORCED_\w+)$", re.MULTILINE)
_LISTED_COUNTER = re.compile(r"^ +(\w+) +\d+ +unset$", re.MULTILINE)
#: GCC's passes that lower or emit code, or only hold others. Without one the code is not merely slower.
_ESSENTIAL = re.compile(
    r"(tree-(omp.*|oacc.*|lower.*|eh|ehdisp|resx|cfg|ssa|fixup_cfg|local-fnsummary|early_optimizations"
    r"|release_ssa|adjust_alignment|cplxlower|veclower|switchlower.*|isel|optimized|fix_loops|(no_)?loop"
    r"|loopinit|loopdone|crited|sanopt|simduid|coro.*|tm.*|graphite0)"
    r"|ipa-(visibility|build_ssa_passes|opt_local_passes|whole-program|(free-)?fnsummary|inline|emutls"
    r"|targetclone|simdclone|ipa_oacc.*|remove_symbols)"
    r"|rtl-(expand|vregs|(into|outof)_cfglayout|jump|dfinit|dfinish|no-opt|reginfo|loop2(_init|_done)?|split"
    r"|mode_sw|asmcons|ira|reload|pro_and_epilogue|stack|alignments|mach|barriers|eh_ranges|shorten"
    r"|nothrow|dwarf2|final|zero_call_used_regs|endbr.*))\d*"
)
#: Each gives a meaning to more programs, or keeps the compiler from an assumption.
_CAUTIOUS = ("-fwrapv", "-fno-builtin")
_GCC_CAUTIOUS = ("-fstack-reuse=none", "-fno-delete-null-pointer-checks", "-ffp-contract=off")
_CLANG_SWITCHES = (
    "-fno-strict-aliasing",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-fno-inline",
    "-fno-jump-tables",
    "-fno-optimize-sibling-calls",
    "-fno-omit-frame-pointer",
)
#: They change what the program means, or only how it is laid out.
_LEFT_ALONE = re.compile(
    r"-fno-(signed-zeros|trapping-math|math-errno|plt|align-.*|.*unwind-tables|fp-int.*)"
)


class KnobKind(StrEnum):
    PASS = "pass"
    SWITCH = "switch"
    COUNTER = "counter"  # of one kind of transformation, which stops when the counter runs out


@dataclass(frozen=True)
class Knob:
    kind: KnobKind
    name: str
    flags: tuple[str, ...]  # that turn it off


def counter_at(name: str, limit: int | str) -> Knob:
    """``limit`` is the last step to let through, or a range of steps."""
    return Knob(KnobKind.COUNTER, name, (f"-fdbg-cnt={name}:{limit}",))


def knobs_of(compiler: Compiler) -> list[Knob]:
    """Passes come first, the latest first, so that the earliest that suffice for a failure are kept."""
    passes = _LISTED_PASS.findall(_said(compiler, "-fdump-passes"))
    if not passes:
        flags = (*_CLANG_SWITCHES, *_CAUTIOUS) if not compiler.reads_ir and counts_passes(compiler) else ()
        return [Knob(KnobKind.SWITCH, flag, (flag,)) for flag in flags]
    optional = (name for name in reversed(passes) if not _ESSENTIAL.fullmatch(name))
    switches = (flag for flag in switches_of(compiler) if not _LEFT_ALONE.fullmatch(flag))
    return [
        *(Knob(KnobKind.PASS, name, (f"-fdisable-{name}",)) for name in optional),
        *(Knob(KnobKind.SWITCH, flag, (flag,)) for flag in (*switches, *_GCC_CAUTIOUS, *_CAUTIOUS)),
        *(counter_at(name, 0) for name in _LISTED_COUNTER.findall(_said(compiler, "-fdbg-cnt-list"))),
    ]


def other_ways(compiler: Compiler) -> list[tuple[str, ...]]:
    """Flags that send the program down another path as a whole."""
    ways: list[tuple[str, ...]] = [(level,) for level in ("-O0", "-O1", "-O2", "-O3", "-Os", "-Og")]
    if compiler.family.name == "clang":
        ways += [("-mllvm", "-fast-isel"), ("-mllvm", "-fast-isel=false"), ("-fglobal-isel",)]
        ways += [("-fno-global-isel",), ("-Xclang", "-disable-llvm-passes")]
    return ways


def gates(compiler: Compiler, switch: str) -> bool:
    """Whether the switch turns off a pass, which is a knob already. A GCC is asked only once."""
    if switch in (*_GCC_CAUTIOUS, *_CAUTIOUS):
        return False
    places = (word for word in compiler.command if word.startswith("-B") and word != "-B")
    bare = replace(compiler, command=(*program_words(compiler.command), *places))

    def running(*flags: str) -> str:
        return digest(re.findall(r"(\S+) *: +ON$", _said(bare, "-O3", *flags, "-fdump-passes"), re.M))

    usual = remember(("passes", bare.key), running)
    return remember(
        ("gates", compiler.banner, compiler.arch.name, usual, switch), lambda: running(switch) != usual
    )


def _said(compiler: Compiler, *flags: str) -> str:
    return attempt(compiler.with_flags(flags), TRIVIAL, PROBE_SECONDS).messages
