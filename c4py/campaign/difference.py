"""Tell which subjects a patch changes. Code that the baseline makes too can show nothing of the patch."""

from collections.abc import Mapping, Sequence

from harness.digest import code_digests
from litmus.emit import HEADER, emit
from litmus.test import Test
from targets import Compiler, compile_batch


def sources_of(tests: Sequence[Test]) -> dict[int, str]:
    return {number: emit(test, f"t{number}_").source for number, test in enumerate(tests)}


def codes_of(sources: Mapping[int, str], compiler: Compiler, seconds: float) -> dict[int, str | None]:
    """A digest of what each compiles to, or None if that is no machine code."""
    units = compile_batch(compiler, HEADER, list(sources.values()), seconds).units
    digests = {prefix: digest for unit in units for prefix, digest in code_digests(unit.code).items()}
    return {number: digests.get(f"t{number}_") for number in sources}


def differences(tests: Sequence[Test], one: Compiler, other: Compiler, seconds: float) -> list[bool | None]:
    """For each test, whether the two make different code. None if neither makes any."""
    sources = sources_of(tests)
    ours, theirs = (codes_of(sources, compiler, seconds) for compiler in (one, other))
    return [ours[at] != theirs[at] if ours[at] or theirs[at] else None for at in sources]
