"""Probe what a compiler can build, so that a missing feature is not taken for a bug."""

import functools
from typing import NamedTuple

from litmus.capabilities import Capabilities
from litmus.errors import EnvironmentFailure
from targets.compilers.choose import machine_for
from targets.compilers.compile import attempt
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.dialect import without_dialect
from targets.compilers.flag_value import flag_value
from targets.compilers.flags import target_only
from targets.compilers.link import Linker, LinkError, link, linker_for, trusted_object
from targets.machines.machine import HostDown, Machine
from targets.memo import remember

#: C++ has no _Atomic. Its libraries use the builtins, which take no time to parse.
_HEAD = """#ifdef __cplusplus
#define ATOMIC
#define STORE(x, y) __atomic_store(&x, &y, 5)
#define ADD(x) __atomic_add_fetch(&x, 2, 5)
#define _Thread_local thread_local
#else
#define ATOMIC _Atomic
#define STORE(x, y) x = y
#define ADD(x) x += 2
#endif
int main(void) { return 0; }
"""
_GNU = "int g; int gnu(void) { return __atomic_load_n(&g, __ATOMIC_ACQUIRE) + __sync_fetch_and_add(&g, 1); }"
_NARROW = "ATOMIC char c; ATOMIC short s; void narrow(void) { ADD(c); ADD(s); }"
_FLOATS = "double floats(float f, double d, int i) { return f * f < d ? d / f : i; }"
_THREAD_LOCAL = "_Thread_local int t; int thread_local_(void) { return t++; }"
_VARYING = "int varying(int n) { volatile int a[n]; a[0] = n; return a[n / 2]; }"
_HEAP = "void *heap(void *p) { __builtin_free(p); return __builtin_calloc(1, 8); }"
_LONG = "ATOMIC long long l, m; void long_(void) { STORE(l, m); ADD(l); }"
_LONG_SYNC = "long long k; int long_sync(void) { return __sync_fetch_and_add(&k, 1) == 2; }"
_WIDE = "ATOMIC __int128 x, y; int wide(void) { STORE(x, y); ADD(x); return x == 3; }"
_WIDE_SYNC = "__int128 x; int wide_sync(void) { return __sync_fetch_and_add(&x, 1) == 2; }"
_EXTREMES = "int x; int ends(void) { return __atomic_fetch_max(&x, 1, 0) + __atomic_min_fetch(&x, 1, 0); }"
_ANY_SIZE = "ATOMIC struct s { char a[24]; } x, y; ATOMIC float f; void any(void) { STORE(x, y); f *= 2; }"
_FLOATING = "float x; int sum(void) { return __atomic_fetch_add(&x, 1, 0) + __atomic_fetch_max(&x, 1, 0); }"
_ASSIGNED = "ATOMIC int x; int assigned(void) { int value = x += 1; return value; }"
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


class _Built(NamedTuple):
    works: bool
    calls_atomic: bool = False  # a routine of libatomic
    calls_sync: bool = False

    @property
    def inline(self) -> bool:
        return self.works and not (self.calls_atomic or self.calls_sync)


def supports(compiler: Compiler, machine: Machine | None = None) -> Capabilities:
    """What compiles, links and works on ``machine``. With none, and no C library at hand, what compiles."""
    compiler = target_only(compiler)
    if compiler.cxx:  # the probes use no library, so one answer serves every standard
        compiler = without_dialect(compiler)
    linker, has_int128 = _linker(compiler, machine), compiler.arch.layout.has_int128
    built = functools.partial(_built, compiler, linker)
    # Most compilers have all of a group, and one compile then tells so.
    usual = (_GNU, _NARROW, _FLOATS, _THREAD_LOCAL, _VARYING, _HEAP)
    gnu, narrow, floats, thread_locals, varying, heap = (
        built(*usual).works or built(each).works for each in usual
    )
    long_is_inline = built(_LONG, _LONG_SYNC).inline
    wide_works = not (machine and linker and breaks_wide_atomics(machine))
    wide, wide_sync = (
        built(each) if has_int128 and wide_works else _Built(False) for each in (_WIDE, _WIDE_SYNC)
    )
    return Capabilities(
        gnu_builtins=gnu,
        atomic128=wide.works,
        # libatomic may take a lock, which an inlined operation would ignore.
        sync128=wide_sync.works and not wide_sync.calls_sync and wide_sync.inline == wide.inline,
        extremes=built(_EXTREMES).inline,
        narrow=narrow,
        any_size=wide_works and built(_ANY_SIZE).works,
        floating_fetch=floats and built(_FLOATING).inline,
        assigned_values=built(_ASSIGNED).works,
        int128=has_int128,
        atomic64=long_is_inline or built(_LONG).works,
        sync64=long_is_inline,
        floats=floats,
        thread_locals=thread_locals,
        varying_arrays=varying,
        heap=heap,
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


def _built(compiler: Compiler, linker: Linker | None, *parts: str) -> _Built:
    source = _HEAD + "\n".join(parts)

    def probe() -> list[bool]:
        compiled = attempt(compiler.crashing_quickly(), source, PROBE_SECONDS)
        if compiled.status is not Status.OK:
            # A crash is a finding and not a lack, so the tests that meet it must go ahead.
            return [compiled.status is not Status.ERROR]
        # Every object format has its symbols' names as text, and so has assembly.
        calls = [name in compiled.output for name in (b"__atomic_", b"__sync_")]
        return [not linker or not (any(calls) or linker.library) or _links(linker, compiled.output), *calls]

    return _Built(
        *remember(
            ("support", source, compiler.key, linker and (linker.compiler.key, linker.flags, linker.library)),
            probe,
        )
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


def _links(linker: Linker, code: bytes) -> bool:
    try:
        linker.link([code])
    except LinkError as error:
        # With a C library, other symbols come from the compiler's own libraries, which `link` falls back on.
        lacking = (
            name for name in error.undefined if linker.library or name.startswith(("__sync_", "__atomic_"))
        )
        return not any(lacking)
    return True
