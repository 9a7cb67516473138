"""Probe which kinds of atomics a compiler can build, so that a missing one is not taken for a bug."""

import functools

from litmus.capabilities import Capabilities
from litmus.errors import EnvironmentFailure
from targets.compilers.choose import machine_for
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.dialect import without_dialect
from targets.compilers.flags import target_only
from targets.compilers.link import LinkError, link, link_flags, link_with, trusted_compiler, trusted_object
from targets.machines.machine import HostDown, Machine
from targets.memo import remember

_GNU = "int x; int main(void) { return __atomic_load_n(&x, __ATOMIC_ACQUIRE) + __sync_fetch_and_add(&x, 1); }"
_WIDE = "_Atomic __int128 x; int main(void) { x = 1; x += 2; return x == 3; }"
_WIDE_SYNC = "__int128 x; int main(void) { return __sync_fetch_and_add(&x, 1) == 2; }"
_EXTREMES = "int x; int main(void) { return __atomic_fetch_max(&x, 1, 0) + __atomic_min_fetch(&x, 1, 0); }"
_ANY_SIZE = (
    "_Atomic struct { char a[24]; } x, y; _Atomic float f; int main(void) { x = y; f *= 2; return 0; }"
)
_FLOATING = "float x; int main(void) { return __atomic_fetch_add(&x, 1, 0) + __atomic_fetch_max(&x, 1, 0); }"
_ASSIGNED = "_Atomic int x; int main(void) { int value = x += 1; return value; }"
_LONG = "_Atomic long long x; int main(void) { x = 1; x += 2; return x == 3; }"
_LONG_SYNC = _WIDE_SYNC.replace("__int128", "long long")
_PROBES = (_LONG, _LONG_SYNC, _GNU, _WIDE, _WIDE_SYNC, _EXTREMES, _ANY_SIZE, _FLOATING, _ASSIGNED)
#: C++ has no _Atomic. Its libraries use these builtins, which take no time to parse.
_IN_CXX = {
    _LONG: "long long x; int main() { return __atomic_add_fetch(&x, 2, 5) == 3; }",
    _WIDE: "__int128 x; int main() { __atomic_store_n(&x, 1, 5); return __atomic_add_fetch(&x, 2, 5) == 3; }",
    _ANY_SIZE: "struct { char a[24]; } x, y; int main() { __atomic_store(&x, &y, 5); return 0; }",
    _ASSIGNED: "int main() { return 0; }",
}
# Exits with 1 if a 16-byte compare-exchange never succeeds, as POWER's stqcx. never does in qemu 7.2.
_WIDE_UPDATE = """
__int128 wide = -1;
int main(void) {
    __int128 seen = -1;
    for (int tries = 0; tries < 1000; tries++)
        if (__atomic_compare_exchange_n(&wide, &seen, 1, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return 0;
    return 1;
}
"""


def supports(compiler: Compiler, machine: Machine | None = None) -> Capabilities:
    """What compiles, links and works on ``machine``. Where nothing could run the code, what compiles."""
    compiler = target_only(compiler)
    if compiler.cxx:  # the probes use no library, so one answer serves every standard
        compiler = without_dialect(compiler)
    try:
        home = machine or machine_for(compiler)
        linker, flags = trusted_compiler(home), link_flags(home)
    except HostDown:
        raise
    except EnvironmentFailure:
        linker, flags = None, ()

    def builds(source: str) -> list[bool]:
        """Whether it does, and whether it needs no library."""
        compiled = attempt(compiler, _IN_CXX.get(source, source) if compiler.cxx else source, PROBE_SECONDS)
        if not compiled.output.startswith(b"\x7fELF"):
            # A crash is a finding and not a lack, so the tests that meet it must go ahead.
            return [compiled.status is not Status.ERROR] * 2
        inline = b"\0__atomic_" not in compiled.output and b"\0__sync_" not in compiled.output
        return [inline or not linker or _links(linker, compiled.output, flags), inline]

    answers = remember(
        ("support", _PROBES, compiler.key, linker and linker.key, flags),
        lambda: [builds(source) for source in _PROBES],
    )
    built, inline = (dict(zip(_PROBES, column, strict=True)) for column in zip(*answers, strict=True))
    wide_works = not (machine and linker and breaks_wide_atomics(machine))
    return Capabilities(
        gnu_builtins=built[_GNU],
        atomic128=wide_works and built[_WIDE],
        # libatomic may take a lock, which an inlined operation would ignore.
        sync128=wide_works and built[_WIDE_SYNC] and inline[_WIDE_SYNC] == inline[_WIDE],
        extremes=inline[_EXTREMES],
        any_size=wide_works and built[_ANY_SIZE],
        floating_fetch=inline[_FLOATING],
        assigned_values=built[_ASSIGNED],
        int128=compiler.arch.layout.has_int128,
        sync64=built[_LONG_SYNC] and inline[_LONG_SYNC] and inline[_LONG],
    )


@functools.cache
def breaks_wide_atomics(machine: Machine) -> bool:
    if not machine.facts().emulated or not machine.facts().arch.layout.has_int128:
        return False
    try:
        probe = link([trusted_object(machine, _WIDE_UPDATE)], machine)
    except LinkError:
        return False
    return machine.run(["./probe"], inputs={"probe": probe}).status == 1


def _links(linker: Compiler, code: bytes, flags: tuple[str, ...]) -> bool:
    try:
        link_with(linker, [code], flags)
    except LinkError as error:
        # Other symbols come from the compiler's own libraries, which `link` falls back on.
        return not any(name.startswith(("__sync_", "__atomic_")) for name in error.undefined)
    return True
