"""Calls to libatomic: into its code, and by its contract."""

import pytest

from harness.bench import open_bench
from harness.check.builds import Mix, build
from harness.observation import Case, Effort, Verdict
from harness.target import Partner, Target
from litmus.cat import load_model
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from targets.compilers.compiler import identify
from tests.samples import HOSTED_ARCHS

#: Each has the same states in C as on every processor.
CALLS = {
    "wide": """{ x = 1; } P0(_Atomic __int128* x) {
          __int128 r = atomic_fetch_add(x, ((__int128)1 << 64) + 2); }
        P1(_Atomic __int128* x) { __int128 e = 1; int r = atomic_compare_exchange_strong(x, &e, -8); }
        locations [x; 0:r; 1:r; 1:e]""",
    "narrow": """{ x = 250; } P0(_Atomic unsigned char* x) { int r = atomic_fetch_add(x, 9); }
        P1(_Atomic unsigned char* x) { int r = atomic_exchange(x, 200); } locations [x; 0:r; 1:r]""",
    "buffering": """{ } struct s { long a, b, c; };
        P0(_Atomic struct s* x, atomic_int* y) { *x = (struct s){1, 2, 3}; int r = *y; }
        P1(_Atomic struct s* x, atomic_int* y) { *y = 1; struct s r = *x; } locations [0:r; 1:r.a; 1:r.c]""",
    "a spin under its lock": """{ } struct s { long a, b, c; };
        static void add(_Atomic struct s* x, int* n) { struct s held = {1}, seen;
          do { seen = atomic_exchange(x, held); } while (seen.a); *n += 1; *x = (struct s){0}; }
        P0(_Atomic struct s* x, int* n) { add(x, n); } P1(_Atomic struct s* x, int* n) { add(x, n); }
        locations [n]""",
    "padding": """{ } struct s { char a; long b, c; };
        P0(_Atomic struct s* x) { struct s r = *x, v;
          do { v.a = r.a + 1; v.b = v.c = r.b + 2; } while (!atomic_compare_exchange_weak(x, &r, v)); }
        P1(_Atomic struct s* x) { struct s v; v.a = 3; v.b = v.c = 4; *x = v; }
        locations [0:r.b; x.a; x.c]""",
}
PASSING = """C t\n{ } P0(_Atomic __int128* x, atomic_int* y) {
    atomic_store_explicit(y, 1, memory_order_relaxed); atomic_store_explicit(x, 1, memory_order_%s); }
    P1(_Atomic __int128* x, atomic_int* y) { long r = *x; int s = *y; } locations [1:r; 1:s]"""


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
@pytest.mark.parametrize("by_contract", [False, True], ids=["code", "contract"])
def test_a_call_has_the_states_of_its_source(differences, arch, by_contract):
    assert differences(f"{arch.cross_gcc} -O1 -fno-inline-atomics", CALLS, by_contract) == {}


@pytest.mark.parametrize(("order", "ordered"), [("relaxed", False), ("release", True)])
def test_the_contract_gives_no_more_order_than_was_asked_for(need, order, ordered):
    (made,) = build([parse_test(PASSING % order)], [identify(f"{need('aarch64-linux-gnu-gcc')} -O1")], 60)
    found = made.program(Mix((0, 0), by_contract=True)).outcomes(seconds=60)
    assert (found.unknown, (1, 0) not in found.states) == (None, ordered)


def _checked(text, *commands):
    test = parse_test(f"C t\n{text}")
    bench = open_bench(Target(commands[0], method="check", partners=tuple(map(Partner, commands[1:]))))
    (checked,) = bench.check([Case(test, outcomes(test, load_model("c11"), 60).states)], Effort(seconds=60))
    return checked


def test_each_choice_of_a_resolver_is_explored(need):
    """The same store takes a lock, or is a cmpxchg16b, or a vector move."""
    (made,) = build([parse_test(PASSING % "release")], [identify(f"{need('x86_64-linux-gnu-gcc')} -O1")], 60)
    program, fetched = made.program(Mix((0, 0))), set()
    unfold, code = program.unfold, program.threads[0].code

    def noting(bounds):
        graph = unfold(bounds)
        fetched.update(
            code.fetch(event.origin).text.split()[0] for event in graph.events if event.thread == 0
        )
        return graph

    program.unfold = noting
    assert program.outcomes(seconds=60).unknown is None
    assert fetched >= {"pthread_mutex_lock", "lock", "vmovdqa"}


def test_inline_code_ignores_the_lock_of_a_library(need):
    """GCC 12's library for AArch64 has no lock-free code for 16 bytes."""
    text = "{ } P0(_Atomic __int128* x) { *x += 1; } P1(_Atomic __int128* x) { *x += 2; } locations [x]"
    locked, inline = (
        f"{need('aarch64-linux-gnu-gcc-12')} -O1",
        f"{need('clang-19')} --target=aarch64-linux-gnu -O1",
    )
    assert _checked(text, locked, inline).seen.verdict is Verdict.ABI_MISMATCH


@pytest.mark.parametrize(
    ("text", "mixes"),
    [
        ("P0(atomic_int* x) { *x = 1; } P1(atomic_int* x) { int r = *x; }", 2),
        ("static atomic_int x; P0() { x = 1; } P1() { int r = x; }", 0),
        (
            "struct s { char c[3]; }; P0(_Atomic struct s* x) { *x = (struct s){{1}}; }"
            " P1(_Atomic struct s* x) { struct s v = *x; int r = v.c[0]; }",
            0,
        ),
    ],
    ids=["a location", "a named variable", "an atomic of two sizes"],
)
def test_threads_are_mixed_only_where_they_agree_on_their_memory(need, text, mixes):
    checked = _checked(
        f"{{ }} {text} locations [1:r]", f"{need('x86_64-linux-gnu-gcc')} -O1", f"{need('clang-19')} -O1"
    )
    assert (checked.seen.verdict, checked.mixes) == (Verdict.OK, mixes)
