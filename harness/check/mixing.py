"""Which compilers may be mixed, and the ways to share a test out between them."""

import itertools
import math
import random
import re
from collections.abc import Iterator, Sequence

from harness.check.builds import Build, Mix
from litmus.errors import InputError
from litmus.types import Pointer, has_odd_size, within
from targets.code.binary import Binary
from targets.compilers.compile import compile_source
from targets.compilers.compiler import PROBE_SECONDS, Compiler, macros_of
from targets.compilers.diagnosis import Status
from targets.compilers.flags import target_only
from targets.memo import remember

_TYPES = """struct c4_pair { char c; long l; };
struct c4_fields { char c; int b : 3; short s : 3; };
struct c4_odd { char c[3]; };
enum c4_enum { c4_one };
#ifdef __cplusplus
#include <atomic>
#define C4_ATOMIC_ALIGN(type) alignof(std::atomic<type>)
extern
#else
#define C4_ATOMIC_ALIGN(type) _Alignof(_Atomic type)
#endif
"""
_LAYOUTS = {
    "the layout of a struct": "sizeof(struct c4_pair)",
    "the layout of bit-fields": "sizeof(struct c4_fields)",
    "the size of an enum": "sizeof(enum c4_enum)",
    "the alignment of an atomic": "C4_ATOMIC_ALIGN(long)",
}
_ODD_LAYOUT = {"the alignment of an atomic struct": "C4_ATOMIC_ALIGN(struct c4_odd)"}
_ABI_MACRO = re.compile(r"_abi_|^_CALL_ELF$")


def require_one_abi(compilers: Sequence[Compiler]) -> None:
    """Code of different ABIs is not meant to work together, so its failure would prove nothing."""
    first, *others = compilers
    for other in others:
        if other.arch != first.arch:
            cause = f"one compiles for {first.arch} and the other for {other.arch}"
        elif differing := sorted({name for name, _ in _abi(first).items() ^ _abi(other).items()}):
            cause = f"their ABIs differ in {differing[0]}"
        else:
            continue
        raise InputError(f"{first.text} and {other.text} cannot be mixed: {cause}")


def _abi(compiler: Compiler) -> dict[str, str]:
    macros = {name: value for name, value in macros_of(compiler).items() if _ABI_MACRO.search(name)}
    return macros | _measure(compiler, _LAYOUTS)


def _measure(compiler: Compiler, layouts: dict[str, str]) -> dict[str, str]:
    def probe() -> dict[str, str]:
        source = f"{_TYPES}const unsigned char c4_abi[] = {{{', '.join(layouts.values())}}};\n"
        compiled = compile_source(compiler, source, PROBE_SECONDS)
        binary = Binary(compiled.output) if compiled.status is Status.OK else None
        if not binary or "c4_abi" not in binary.symbols:
            cause = compiled.title or "it makes no machine code, as with -flto and no linker for it"
            raise InputError(f"{compiler.text} cannot be mixed: {cause}")
        return {
            name: str(binary.constant(binary.symbols["c4_abi"] + at, 1)) for at, name in enumerate(layouts)
        }

    return remember(("abi", compiler.key, _TYPES, layouts), probe)


def _agree_on_types(build: Build) -> bool:
    """GCC and Clang differ on the size of some atomic structs, and mix well on all else."""
    types = {
        each.target if isinstance(each, Pointer) else each for each in build.test.typed.node_types.values()
    }
    if not any(has_odd_size(part) for ctype in types for part in within(ctype)):
        return True
    first, *others = (_measure(target_only(compiler), _ODD_LAYOUT) for compiler in build.compilers)
    return all(other == first for other in others)


def mixes(build: Build) -> Iterator[Mix]:
    """Every one, by threads and by operations in turn. Each start of the sequence is a fair sample."""
    if not _agree_on_types(build):
        return iter(())
    threads, everyone = len(build.test.threads), range(len(build.compilers))
    # With one order for all, a campaign would try the same few mixes of a test under every set of flags.
    seed = " ".join(compiler.text for compiler in build.compilers)
    makers = () if build.names_variables else _shuffled([everyone] * threads, seed)
    by_thread = (Mix(each) for each in makers if len(set(each)) > 1)
    versions = build.versions()
    by_operation = (Mix((0,) * threads, each) for each in _shuffled(versions, seed) if any(each))
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(by_thread, by_operation)))


def _shuffled(choices: Sequence[Sequence[int]], seed: str) -> Iterator[tuple[int, ...]]:
    """Their product, in the order that the seed decides."""
    total, rng = math.prod(map(len, choices)), random.Random(seed)
    seen: set[tuple[int, ...]] = set()
    while len(seen) < total:
        if (drawn := tuple(map(rng.choice, choices))) not in seen:
            seen.add(drawn)
            yield drawn
