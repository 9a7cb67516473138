"""Which compilers may be mixed, and the ways to share a test out between them."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

from harness.abi import abi_difference, agree_on_atomics
from harness.check.builds import Build, Mix
from litmus.errors import InputError
from targets.code.binary import Binary
from targets.compilers.compile import compile_source
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.memo import remember

_DATUM = "extern char c4_datum;\nchar c4_datum = 1;\n"


def require_one_abi(compilers: Sequence[Compiler]) -> None:
    """Code of different ABIs is not meant to work together, so its failure would prove nothing."""
    first, *others = compilers
    for other in others:
        if other.arch != first.arch:
            cause = f"one compiles for {first.arch} and the other for {other.arch}"
        elif difference := abi_difference(first, other):
            cause = f"their ABIs differ in {difference}"
        else:
            continue
        raise InputError(f"{first.text} and {other.text} cannot be mixed: {cause}")
    for compiler in compilers:
        _require_code(compiler)


def _require_code(compiler: Compiler) -> None:
    def probe() -> str:
        compiled = compile_source(compiler, _DATUM, PROBE_SECONDS)
        if compiled.status is Status.OK and "c4_datum" in Binary(compiled.output, arch=compiler.arch).symbols:
            return ""
        return compiled.title or "it makes no machine code, as with -flto and no linker for it"

    if cause := remember(("makes code", compiler.key), probe):
        raise InputError(f"{compiler.text} cannot be mixed: {cause}")


def mixes(build: Build) -> Iterator[Mix]:
    """Every one, by threads and by operations in turn. Each start of the sequence is a fair sample."""
    if not agree_on_atomics(build.test, build.compilers):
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
