"""Which files of LLVM are compiled again to count their basic blocks, and with what flags.

The choice reads only the stock source, so it cannot tell where a mutant is.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from litmus.errors import InputError
from targets.toolchains.cxx_source import code_of
from targets.toolchains.llvm_stock import Stock
from targets.toolchains.llvm_tables import back_end_of
from targets.toolchains.llvm_tree import put, text_of

_FOLDERS = (
    "clang/lib/CodeGen",
    "llvm/lib/IR",
    "llvm/lib/Analysis",
    "llvm/lib/Transforms",
    "llvm/lib/CodeGen",
)
#: Code that makes an atomic operation, or asks whether an access may be moved or dropped.
_ORDERING = re.compile(
    r"AtomicOrdering|[iI]sAtomic|ATOMIC_|\batomic[A-Z]|AtomicRMW|AtomicCmpXchg|FenceInst"
    r"|isUnordered\(\)|OrderedMemoryRef|mayWriteToMemory"
)
#: The last steps of a back end, which every instruction goes through.
_EMISSION = re.compile(r"/Target/.*(Expand\w*Pseudo|MCInstLower|AsmPrinter)")
#: What a compile of C or C++ does not run by default, and what only reads, prints or verifies code.
_OFF_THE_PATH = re.compile(
    r"Instrumentation|Coroutines|ObjC|OpenMP|Swift|Microsoft|Attributor|Statepoints|Hardening|StackTagging"
    r"|Targets/|(X86|RISCV|PowerPC)/GISel|Parser|Dumper|Writer|Verifier|Remark|Upgrade|Core\.cpp"
)
#: How the names of LLVM's containers and casts begin. Most blocks that run are theirs.
_PLUMBING = """SmallVector SmallPtrSet DenseMap ArrayRef StringRef Twine ilist iterator_ Pointer isa cast
    dyn_cast CastInfo CastIsPossible simplify_type ConstStripping DefaultDoCast NullableValueCast detail"""


def files_with_lines(stock: Stock) -> set[str]:
    """By their paths from the source root."""
    names = _units(stock, (*_FOLDERS, *(f"llvm/lib/Target/{name}" for name in stock.back_ends)))
    return {name for name in names if not _OFF_THE_PATH.search(name) and _matters(stock.source, name)}


def files_named(stock: Stock, patterns: Sequence[str]) -> set[str]:
    """Those whose path ends as one of the user's shell patterns does."""
    every, chosen = list(_units(stock, ("llvm/lib", "clang/lib"))), set[str]()
    for pattern in patterns:
        if not (found := [name for name in every if fnmatchcase(f"/{name}", f"*/{pattern}")]):
            raise InputError(f"no .cpp file of LLVM or Clang matches {pattern!r}", str(stock.source))
        chosen.update(found)
    return chosen


def counting_flags(folder: Path) -> list[str]:
    """Nothing is optimised: that is quick to compile, inlines nothing, and keeps each line in its block."""
    scopes = ["St", "9__gnu_cxx"]
    scopes += [f"4llvm{length}{name}" for name in _PLUMBING.split() for length in ("[0-9]", "[0-9][0-9]")]
    ignored = folder / "uncounted.txt"
    put(ignored, "fun:_ZSt*\n" + "".join(f"fun:_ZN{scope}*\nfun:_ZNK{scope}*\n" for scope in scopes))
    return [
        *("-O0", "-gline-tables-only", "-gno-column-info"),
        "-fsanitize-coverage=bb,no-prune,trace-pc-guard,pc-table",
        f"-fsanitize-coverage-ignorelist={ignored}",
    ]


def _units(stock: Stock, folders: Sequence[str]) -> Iterator[str]:
    paths = (path for folder in folders for path in (stock.source / folder).rglob("*.cpp"))
    names = (str(path.relative_to(stock.source)) for path in paths)
    return (name for name in names if back_end_of(name) in (None, *stock.back_ends))


def _matters(source: Path, name: str) -> bool:
    text = text_of(source / name)
    return bool(_EMISSION.search(name) or (_ORDERING.search(text) and _ORDERING.search(code_of(text))))
