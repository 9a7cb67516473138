"""Probe what a compiler can build, so that a missing feature is not taken for a bug."""

import functools
from collections import defaultdict

from litmus.capabilities import Capabilities
from litmus.errors import EnvironmentFailure
from targets.compilers.choose import machine_for
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import without_dialect
from targets.compilers.flag_value import flag_value
from targets.compilers.flags import target_only
from targets.compilers.link import Linker, LinkError, link, linker_for, trusted_object
from targets.compilers.samples import Built, build_samples
from targets.machines.machine import HostDown, Machine

_GNU = "int g; int SAMPLE(void) { return __atomic_load_n(&g, 2) + __sync_fetch_and_add(&g, 1); }"
_NARROW = "ATOMIC char c; ATOMIC short s; void SAMPLE(void) { ADD(c); ADD(s); }"
_FLOATS = "double SAMPLE(float f, double d, int i) { return f * f < d ? d / f : i; }"
_THREAD_LOCAL = "_Thread_local int t; int SAMPLE(void) { return t++; }"
_VARYING = "int SAMPLE(int n) { volatile int a[n]; a[0] = n; return a[n / 2]; }"
_HEAP = "void *SAMPLE(void *p) { __builtin_free(p); return __builtin_calloc(1, 8); }"
_ASSIGNED = "ATOMIC int a; int SAMPLE(void) { int value = a += 1; return value; }"
#: Most compilers have them all.
_USUAL = (_GNU, _NARROW, _FLOATS, _THREAD_LOCAL, _VARYING, _HEAP, _ASSIGNED)
_LONG = "ATOMIC long long l, m; void SAMPLE(void) { STORE(l, m); ADD(l); }"
_LONG_SYNC = "long long k; int SAMPLE(void) { return __sync_fetch_and_add(&k, 1) == 2; }"
_WIDE = "ATOMIC __int128 x, y; int SAMPLE(void) { STORE(x, y); ADD(x); return x == 3; }"
_WIDE_SYNC = "__int128 z; int SAMPLE(void) { return __sync_fetch_and_add(&z, 1) == 2; }"
_EXTREMES = "int e; int SAMPLE(void) { return __atomic_fetch_max(&e, 1, 0) + __atomic_min_fetch(&e, 1, 0); }"
_ANY_SIZE = "ATOMIC struct r { char a[24]; } p, q; ATOMIC float f; void SAMPLE(void) { STORE(p, q); f *= 2; }"
_FLOATING = (
    "float h; int SAMPLE(void) { return __atomic_fetch_add(&h, 1, 0) + __atomic_fetch_max(&h, 1, 0); }"
)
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
    """What compiles, links and works on ``machine``. With none, and no C library at hand, what compiles."""
    compiler = target_only(compiler)
    if compiler.cxx:  # the probes use no library, so one answer serves every standard
        compiler = without_dialect(compiler)
    linker, has_int128 = _linker(compiler, machine), compiler.arch.layout.has_int128
    wide_works = not (machine and linker and breaks_wide_atomics(machine))
    wide_samples = [*([_WIDE, _WIDE_SYNC] if has_int128 else []), _ANY_SIZE] if wide_works else []
    others = (_LONG, _LONG_SYNC, _EXTREMES, _FLOATING, *wide_samples)
    built = defaultdict(Built, build_samples(compiler, linker, [_USUAL, *zip(others)]))
    wide, wide_sync = built[_WIDE], built[_WIDE_SYNC]
    return Capabilities(
        gnu_builtins=built[_GNU].works,
        atomic128=wide.works,
        # libatomic may take a lock, which an inlined operation would ignore.
        sync128=wide_sync.works and not wide_sync.calls_sync and wide_sync.inline == wide.inline,
        extremes=built[_EXTREMES].inline,
        narrow=built[_NARROW].works,
        any_size=built[_ANY_SIZE].works,
        floating_fetch=built[_FLOATS].works and built[_FLOATING].inline,
        assigned_values=built[_ASSIGNED].works,
        int128=has_int128,
        atomic64=built[_LONG].works,
        sync64=built[_LONG].inline and built[_LONG_SYNC].inline,
        floats=built[_FLOATS].works,
        thread_locals=built[_THREAD_LOCAL].works,
        varying_arrays=built[_VARYING].works,
        heap=built[_HEAP].works,
        sets_one=flag_value(compiler) == 1,
    )


def _linker(compiler: Compiler, machine: Machine | None) -> Linker | None:
    """Code that is not run lacks nothing for want of a library: the checker knows the routines itself."""
    if compiler.emits_ir:
        return None
    try:
        linker = linker_for(machine or machine_for(compiler))
    except HostDown:
        raise
    except EnvironmentFailure:
        return None
    return linker if machine or not linker.library else None


@functools.cache
def breaks_wide_atomics(machine: Machine) -> bool:
    if not machine.facts().emulated or not machine.facts().arch.layout.has_int128:
        return False
    try:
        probe = link([trusted_object(machine, _WIDE_UPDATE)], machine)
    except LinkError:
        return False
    return machine.run(["./probe"], inputs={"probe": probe}).status == 1
