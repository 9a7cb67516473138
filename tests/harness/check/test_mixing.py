"""Threads and single operations from different compilers."""

import itertools

import pytest

from harness.bench import open_bench
from harness.observation import Case, Effort, Verdict
from harness.target import Partner, Target
from litmus.capabilities import Capabilities
from litmus.cat import load_model
from litmus.generator.stream import from_executions
from litmus.syntax import parse_test

#: POWER's trailing-fence mapping of seq_cst. GCC and Clang put the sync before the access.
TRAILING_FENCES = """#include <stdatomic.h>
#undef atomic_store_explicit
#undef atomic_load_explicit
#define SYNC __asm__ volatile("sync" ::: "memory")
#define LWSYNC __asm__ volatile("lwsync" ::: "memory")
#define atomic_store_explicit(p, v, order) ({ LWSYNC; __atomic_store_n(p, v, __ATOMIC_RELAXED); SYNC; })
#define atomic_load_explicit(p, order) ({ int c4_v = __atomic_load_n(p, __ATOMIC_RELAXED); SYNC; c4_v; })
"""


def test_operations_that_are_each_right_alone_are_a_mismatch(desk, x86, leading):
    test = desk.buffering()
    assert desk.c4py("check", test, "--cc", leading).returncode == 0
    for first, second in ((x86, leading), (leading, x86)):
        done = desk.c4py("check", test, "--cc", first, "--cc", second, "--json")
        (record,) = done.records
        assert (done.returncode, record["verdict"], record["kind"]) == (1, "forbidden", "abi-mismatch")
        assert record["forbidden"] == [{"0:r0": 0, "1:r0": 0}]
        lines = record["reason"].splitlines()
        assert any("atomic_store" in line and line.endswith(leading) for line in lines)
        assert any("atomic_load" in line and line.endswith(x86) for line in lines)


def test_leading_and_trailing_fences_do_not_mix_on_power(desk, need):
    leading = need("powerpc64le-linux-gnu-gcc") + " -O1"
    trailing = f"{leading} -include {desk.write('trailing.h', TRAILING_FENCES)}"
    (record,) = desk.c4py("check", desk.buffering(), "--cc", leading, "--cc", trailing, "--json").records
    assert record["kind"] == "abi-mismatch"


def test_whole_threads_are_mixed_too(desk, need):
    """Neither macro is an operation that can be outlined, and the compilers disagree on their encoding."""
    cc = need("x86_64-linux-gnu-gcc")
    header = """#include <stdatomic.h>
#undef atomic_init
#define atomic_init(p, v) (*(int *)(p) = -(v))
#undef kill_dependency
#define kill_dependency(v) (-(v))
"""
    test = desk.litmus(
        "MP",
        "atomic_init(x, 1); *y = 1;",
        "int r0 = 1; if (*y) r0 = kill_dependency(*x);",
        "1:r0=1",
    )
    negating = f"{cc} -include {desk.write('negating.h', header)}"
    (record,) = desk.c4py("check", test, "--cc", cc, "--cc", negating, "--json").records
    assert (record["kind"], record["forbidden"]) == ("abi-mismatch", [{"1:r0": -1}])
    assert [line[:2] for line in record["reason"].splitlines()] == ["P0", "P1"]


def test_a_compiler_that_fails_alone_is_blamed(desk, x86, fenceless):
    (record,) = desk.c4py("check", desk.buffering(), "--cc", x86, "--cc", fenceless, "--json").records
    assert (record["kind"], record["reason"]) == ("forbidden", f"{fenceless} shows it alone")


@pytest.mark.parametrize(
    ("other", "cause"),
    [("aarch64-linux-gnu-gcc", "aarch64"), ("x86_64-linux-gnu-gcc -fpack-struct", "layout")],
)
def test_two_abis_are_not_mixed(desk, x86, need, other, cause):
    need(other.split()[0])
    done = desk.c4py("check", desk.buffering(), "--cc", x86, "--cc", other)
    assert done.returncode == 2
    assert "cannot be mixed" in done.stderr
    assert cause in done.stderr


def test_too_many_mixes_are_unknown_and_not_ok(desk, x86):
    test = desk.buffering(extra="atomic_thread_fence(memory_order_seq_cst);" * 20)
    (record,) = desk.c4py("check", test, "--cc", x86, "--cc", f"{x86} -O0", "--time", "2s", "--json").records
    assert (record["verdict"], record["reason"]) == ("unknown", "not every mix was explored in 2 s")


@pytest.mark.slow
def test_every_kind_of_operation_can_stand_behind_a_call(need):
    clang = f"{need('clang-19')} --target=aarch64-linux-gnu -O1"
    bench = open_bench(Target(clang, method="check", partners=(Partner(f"{clang} -march=armv8.4-a"),)))
    tests = itertools.islice(from_executions(load_model("c11"), 1, 0, Capabilities(atomic128=True)), 30)
    results = list(bench.check([Case(each.test, each.states) for each in tests], Effort(seconds=20, mixes=4)))
    # With LSE2 this Clang's seq_cst load of 128 bits can pass an earlier store (LLVM 81978).
    others = [each.seen.message for each in results if each.seen.verdict is not Verdict.OK]
    assert len(others) < 3 and all(each.endswith("armv8.4-a shows it alone") for each in others)
    assert sum(each.mixes for each in results) > 60


def test_a_sync_routine_of_another_test_does_not_set_locks_against_built_in_updates(need):
    def case(update, states):
        threads = "".join(f"P{number}(__int128* x) {{ {update}; }}\n" for number in range(2))
        return Case(parse_test(f"C t\n{{ }}\n{threads}locations [x;]"), frozenset(states))

    partner = Partner(f"{need('clang-19')} --target=riscv64-linux-gnu -O1")
    target = Target(f"{need('riscv64-linux-gnu-gcc-12')} -O1", method="check", partners=(partner,))
    updates = ("__atomic_fetch_add(x, 1, __ATOMIC_RELAXED)", "__sync_fetch_and_add(x, 1)")
    seen, _ = open_bench(target).observe([case(each, [(2,)]) for each in updates], Effort(seconds=20))
    assert seen.verdict is Verdict.OK
