"""Mach-O and COFF objects, and the conventions of their systems."""

import random
import subprocess

import pytest

from litmus.emit import emit
from litmus.errors import InputError
from litmus.syntax import parse_test
from targets.arch import arch_named
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.objects import read_object

ROWS = ["aarch64-apple", "x86-64-apple", "aarch64-windows", "x86-64-mingw"]
RESULT = "C t\n{ int x = 2; } P0(int* x) { long long r = *x; } locations [0:r]"
#: Each term of the sum needs another relocation, symbol or routine.
SOURCE = """
__attribute__((weak)) int overridden(void) { return -1; }
__attribute__((weak)) int kept = 1000;
int common[3];
static int table[4] = {1, 2, 3, 4}, *volatile inside = &table[2];
static _Thread_local int zeroed[2000], own = 20;
static const char *volatile words[] = {"a", "bc"};
__attribute__((noinline)) static int use(volatile int *p) { return p[9]; }
void t_P0(int **loc, long long *out) {
  int n = *loc[0], large[3000];
  volatile __int128 wide = (__int128)3 << 70;
  volatile long double half = 0.5;
  for (int i = 0; i < 20 * n; i++) large[i] = 7;
  switch (n) { case 0: own++; case 1: table[1]++; case 2: common[2] = 300; case 3: zeroed[1999] += n;
               case 4: table[3] *= n; case 5: own += n; }
  *out = overridden() + kept + common[2] + *inside + table[3] + zeroed[1999] + own + words[1][1] + use(large)
      + (long long)(wide / ((__int128)n << 68)) + (long long)(__int128)(half * 8 * n);
}
"""


@pytest.fixture
def compiled(need):
    def build(row, text, *flags):
        command = [
            need("clang-19"),
            f"--target={arch_named(row).triple}",
            *flags,
            "-c",
            "-xc",
            "-",
            "-o",
            "-",
        ]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout

    return build


def explored(row, *objects):
    arch = arch_named(row)
    test = parse_test(RESULT, layout=arch.layout)
    return compiled_program(test, emit(test, "t_"), "t_", Binary(*objects, arch=arch)).outcomes(seconds=60)


@pytest.mark.parametrize("row", ROWS)
def test_objects_are_linked_and_their_routines_called(compiled, row):
    first = compiled(row, SOURCE, "-O1", "-fcommon", "-fstack-protector-all", "-g")
    found = explored(row, first, compiled(row, "int overridden(void) { return 50000; }"))
    assert (found.unknown, found.states) == (None, {(50000 + 1000 + 300 + 3 + 8 + 2 + 22 + 99 + 7 + 6 + 8,)})


@pytest.mark.parametrize(
    ("row", "instruction", "register"),
    [
        ("aarch64-apple", "mov x18, 1", "x18"),
        ("aarch64-windows", "mov x18, 1", "x18"),
        ("x86-64-windows", "xorps %xmm6, %xmm6", "xmm6"),
    ],
)
def test_a_register_that_the_system_keeps_must_be_restored(compiled, row, instruction, register):
    found = explored(row, compiled(row, f'void t_P0(void) {{ __asm__ volatile("{instruction}"); }}'))
    assert f"without restoring {register}" in str(found.unknown)


@pytest.mark.parametrize("row", ["aarch64-apple", "x86-64-mingw"])
def test_damaged_objects_raise_only_our_error(compiled, row):
    code, rng, refused = compiled(row, SOURCE), random.Random(1), 0
    for _ in range(60):
        damaged = bytearray(code)
        for _ in range(8):
            damaged[rng.randrange(len(code))] = rng.randrange(256)
        try:
            read_object(bytes(damaged[: rng.choice((len(code), rng.randrange(len(code))))]))
        except InputError:
            refused += 1
    assert 0 < refused < 60
