"""Variables that threads name, allocate, over-align or keep to themselves, under stress."""

import pytest

from harness.bench import open_bench
from harness.judge import case_of
from harness.observation import Effort, Verdict
from harness.target import Target
from litmus.cat import load_model
from litmus.syntax import parse_test

COUNTERS = """C counters
{ y = 0; }
static atomic_int x = 5;
_Thread_local int own = 1;
P0(atomic_int* y) { int r0 = x++; *y += own++; }
P1(atomic_int* y) { int r0 = x++; *y += own++; }
P2(atomic_int* y) { static int calls; int r0 = ++calls; *y += 700; }
locations [x; y; 0:r0; 2:r0;]
"""


@pytest.mark.parametrize("cc", ["gcc -O2", "g++ -O1"])
@pytest.mark.parametrize("cores", [1, 2])
def test_each_instance_has_the_named_variables_afresh(need, cc, cores):
    need(cc.split()[0])
    bench, case = open_bench(Target(cc)), case_of(parse_test(COUNTERS), load_model("c11"))
    (seen,) = bench.observe([case], Effort(iterations=2000, seconds=20, cores=cores))
    assert (seen.histogram.keys(), seen.iterations) == (case.allowed, 2000)


def test_one_thread_that_hangs_among_named_variables_is_a_hang(batch, faulty):
    cc = faulty({"+= 700;": "+= 700; static int n; if (++n > 20) for (volatile int spin = 1; spin;) {}"})
    (seen,) = batch([parse_test(COUNTERS)], cc).run(500, hang_seconds=0.02)
    assert seen.verdict is Verdict.RUN_TIMEOUT


@pytest.mark.parametrize("size", [64, 4096])
def test_blocks_that_are_never_freed_are_used_again(batch, faulty, litmus, size):
    """It gives 1 if the process has grown by more than one round's blocks, or a block has its last value."""
    growth = f"""void *sbrk(long); static char *first; char *now = sbrk(0), *p = __builtin_malloc({size});
        if (!first) first = now;
        r0 = now - first > 4096 * {size} + (1 << 20) || *(volatile char *)p == 1; *(volatile char *)p = 1;"""
    test = litmus("x", "int r0 = 700; r0 = 1;", show="0:r0")
    (seen,) = batch([test], faulty({"r0 = 1;": growth})).run(100_000, 20)
    assert seen.histogram == {(0,): 100_000}


@pytest.mark.parametrize("align", [32, 64, 256])
def test_a_location_has_its_alignment(batch, faulty, align):
    text = f"""C t
    {{ }}
    struct s {{ _Alignas({align}) atomic_int v; }};
    P0(atomic_char* a, struct s* x, struct s* y) {{ *a = x->v + y->v; int r0 = 700; }}
    locations [0:r0;]
    """
    cc = faulty({"= 700;": f"= 700 + ((long)c4_loc[1] | (long)c4_loc[2]) % {align};"})
    (seen,) = batch([parse_test(text)], cc).run(20000, 5)
    assert seen.histogram.keys() == {(700,)}


def test_all_nans_are_one_state(batch, faulty):
    test = parse_test("C t\n{ }\nP0(int* x) { double r0 = NAN; }\nlocations [0:r0;]")
    cc = faulty({'= __builtin_nanf("");': '= __builtin_nanf(""); static int n; if (++n % 2) r0 = -r0;'})
    (seen,) = batch([test], cc).run(1000, stop_after=1)
    assert seen.histogram == {("nan",): 1000}


@pytest.mark.parametrize(
    ("fault", "verdict"), [({}, Verdict.OK), ({"_acquire": "_relaxed"}, Verdict.RUN_CRASH)]
)
def test_thread_sanitizer_sees_only_races_of_the_test(batch, faulty, monkeypatch, fault, verdict):
    monkeypatch.setenv("TSAN_OPTIONS", "halt_on_error=1")
    text = """C t
    { }
    int named;
    P0(int* _Atomic* p) { int *q = malloc(4); *q = named = 1; *p = q; }
    P1(int* _Atomic* p) { int *q = atomic_load_explicit(p, memory_order_acquire), r0 = q ? *q + named : 0; }
    locations [1:r0;]
    """
    built = batch([parse_test(text)], f"{faulty(fault)} -fsanitize=thread")
    (seen,) = built.run(5000, 5)
    assert seen.verdict is verdict, seen.message
