"""The runtime on a 32-bit big-endian target, and what an emulator cannot be trusted with."""

import subprocess

import pytest

from harness.observation import Verdict
from harness.stress.misrun import misrun
from litmus.syntax import parse_test
from targets.arch import arch_named
from targets.compilers.compile import compile_source
from targets.compilers.compiler import identify
from targets.machines.machine import Qemu
from tests.harness.stress.test_reproducer import written

CC = "clang-19 --target=mips-linux-gnu -O1"
VALUES = """C values
{ struct bits s; int x = 1; int* _Atomic p; _Atomic short h = -2; double d = -0.5; long long w = -1; }
struct bits { int low : 3; unsigned high : 9; };
_Thread_local int own = 5;
P0(struct bits* s, int* _Atomic* p, int* x, long long* w) {
  s->low -= 2; s->high += 300; *p = x; *w *= 1LL << 40;
}
P1(_Atomic short* h, double* d) { int* made = malloc(4); *made = own++; short r0 = (*h -= *made); *d *= 3; }
locations [s.low; s.high; p; w; 1:r0; d;]
exists (true)
"""


def test_values_of_every_kind_come_back_whole(batch, need):
    need("ld.lld-19")
    built = batch([parse_test(VALUES, "t", layout=arch_named("mips").layout)], CC)
    [result], [test] = built.run(2000), built.tests
    assert (result.verdict, set(result.histogram)) == (Verdict.OK, test.case.allowed)
    assert result.iterations == 2000


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        ("*(volatile int *)0;", Verdict.RUN_CRASH, "SIGSEGV"),
        ('__asm__(".word 0x0000003f");', Verdict.UNKNOWN, "does not know"),
        ("extern void nowhere(void); nowhere();", Verdict.UNKNOWN, "needs nowhere"),
    ],
)
def test_a_failure_costs_only_its_test(batch, faulty, litmus, fault, verdict, words):
    tests = [litmus("x", f"int r0 = {value}; *x = r0;", show="x") for value in (700, 701)]
    failed, sound = batch(tests, faulty({"= 700;": f"= 700; {fault}"}, CC)).run(10)
    assert (failed.verdict, words in failed.message, sound.verdict) == (verdict, True, Verdict.OK)


def test_a_reproducer_brings_its_own_library(tmp_path, litmus, need):
    need("ld.lld-19")
    compiler = identify(f"{need('clang-19')} --target=riscv32-linux-gnu")
    script = written(tmp_path, litmus("x", "*x = 700;", show="x"), compiler, at_compile_time=True)
    done = subprocess.run([script], text=True, capture_output=True)
    assert (done.returncode, "x=700;" in done.stdout, (tmp_path / "libc.c").exists()) == (0, True, True)


@pytest.mark.parametrize(
    ("target", "wrong", "right"),
    [
        ("s390x-linux-gnu", "mdebr %f0, %f2", "mdbr %f0, %f2"),
        ("sparc64-linux-gnu -mhard-quad-float", "stq %f4, [%o0]", "std %f4, [%o0]"),
        ("powerpc64-linux-gnu -mcpu=power8", "stqcx. 6, 0, 3", "stbcx. 6, 0, 3"),
    ],
)
def test_an_instruction_that_qemu_gets_wrong_is_found_in_its_test(need, target, wrong, right):
    compiler = identify(f"{need('clang-19')} --target={target}")
    source = f'void t0_P0(void) {{ __asm__("{right}"); }} void t1_P0(void) {{ __asm__("{wrong}"); }}'
    assert list(misrun([compile_source(compiler, source).output], Qemu(compiler.arch))) == ["t1_"]
