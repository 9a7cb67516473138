"""The verdict cache, which must know the same code and tell apart all that differs."""

import pytest

from harness.check import cache
from harness.check.verdicts import check
from harness.judge import case_of
from harness.observation import Effort, Verdict
from litmus.cat import load_model
from litmus.syntax import parse_test
from targets.compilers.compiler import identify

PASSING = """{ } P0(atomic_int* x, int* y) { *y = 1; atomic_store(x, 1); }
P1(atomic_int* x, int* y) { int r = atomic_load(x) ? *y : 2; } locations [1:r]"""
#: The instructions of each stay the same whatever the digit is.
WITH_DATA = (
    "{ } static volatile int v = DIGIT; P0(int* x) { *x = v; } locations [x]",
    "{ } static _Thread_local volatile int v = DIGIT; P0(int* x) { *x = v; } locations [x]",
    "{ x = 1; } static const int t[3] = {9, DIGIT, 7}; P0(int* x) { *x = t[*x]; } locations [x]",
    "{ double x = 1024; } P0(double* x) { *x = *x * DIGIT00001.5; } locations [x]",
    "{ } __attribute__((noinline)) static int f(int a) { return a + DIGIT; }"
    " P0(int* x) { *x = f(*x); } locations [x]",
)
WIDE = """{ } P0(_Atomic __int128* x) { atomic_store(x, -1); }
P1(_Atomic __int128* x) { __int128 r = atomic_load(x); } locations [1:r]"""
PAIRS = """#include <stdatomic.h>
#undef atomic_load
#undef atomic_store
#define atomic_load(p) ({ unsigned long a, b; \\
  __asm__ volatile("ldp %0, %1, [%2]" : "=&r"(a), "=r"(b) : "r"(p)); (unsigned __int128)b << 64 | a; })
#define atomic_store(p, v) __asm__ volatile("stp %0, %0, [%1]" : : "r"((long)(v)), "r"(p))
"""


@pytest.fixture
def seen(need):
    cache._answers.cache_clear()

    def observe(command, *texts):
        need(command.split()[0])
        cases = [case_of(parse_test(f"C t\n{text}"), load_model("c11")) for text in texts]
        return [each.seen for each in check(cases, [identify(command)], 60, Effort(seconds=60))]

    return observe


def test_the_same_code_is_explored_once_wherever_it_stands(seen, monkeypatch):
    data = WITH_DATA[2].replace("DIGIT", "1")
    (first,) = seen("gcc -O2", PASSING)
    _, again = seen("gcc -O2 -Wall", data, PASSING)
    (other,) = seen("gcc -O0", PASSING)
    assert [each.cached for each in (first, again, other)] == [False, True, False]
    assert first.digest == again.digest != other.digest
    assert (first.histogram, first.atomics) == (again.histogram, again.atomics)
    assert first.atomics
    assert seen("gcc -O2", data)[0].cached
    monkeypatch.setenv(cache.OFF, "1")
    assert not seen("gcc -O2", PASSING)[0].cached


@pytest.mark.parametrize(
    "command",
    [
        "x86_64-linux-gnu-gcc -O2",
        "aarch64-linux-gnu-gcc -O2",
        "powerpc64le-linux-gnu-gcc -O2",
        "clang-19 --target=riscv64-linux-gnu -O2",
    ],
)
def test_other_data_or_helpers_make_other_code(seen, command):
    """A stale state would be forbidden for the second digit."""
    for digit in "12":
        found = seen(command, *(text.replace("DIGIT", digit) for text in WITH_DATA))
        assert [(each.verdict, each.cached) for each in found] == [(Verdict.OK, False)] * len(WITH_DATA)


def test_the_same_code_may_be_wrong_on_another_processor(seen, desk):
    command = f"clang-19 --target=aarch64-linux-gnu -O2 -include {desk.write('pairs.h', PAIRS)} -march=armv8"
    found = [seen(command + version, WIDE)[0] for version in (".4-a", "-a", ".5-a")]
    assert len({each.digest for each in found}) == 1
    assert [each.verdict for each in found] == [Verdict.OK, Verdict.FORBIDDEN, Verdict.OK]
    assert [each.cached for each in found] == [False, False, True]


def test_an_unknown_is_not_kept(seen, desk):
    header = desk.write(
        "trap.h", "#include <stdatomic.h>\n#undef atomic_store\n#define atomic_store(p, v) __builtin_trap()"
    )
    found = [seen(f"gcc -O2 -include {header}", PASSING)[0] for _ in range(2)]
    assert [(each.verdict, each.cached) for each in found] == [(Verdict.UNKNOWN, False)] * 2


def test_data_that_no_relocation_names_is_not_trusted(seen, desk):
    """The thread reads far past the place that its relocation names."""
    text = "{ } P0(atomic_int* x) { atomic_store(x, 1); } locations [x]"
    found = []
    for number in (1, 2):
        header = f"""#include <stdatomic.h>
            __asm__(".pushsection .rodata; table: .fill 16, 4, 0; .long {number}; .popsection");
            #undef atomic_store
            #define atomic_store(p, v) \\
              __asm__ volatile("lea table(%%rip), %%rax; mov 64(%%rax), %%eax; mov %%eax, (%0)" \\
                : : "r"(p) : "rax")
        """
        found += seen(f"x86_64-linux-gnu-gcc -O2 -include {desk.write(f'{number}.h', header)}", text)
    assert found[0].digest == found[1].digest
    assert [each.verdict for each in found] == [Verdict.OK, Verdict.FORBIDDEN]
