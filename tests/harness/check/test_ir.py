"""Commands that stop at IR."""

import subprocess
from itertools import islice
from pathlib import Path

import pytest

import c4py
from benchmarks import ir
from harness.bench import open_bench
from harness.judge import case_of
from harness.levels import architecture_of, level_of
from harness.target import Target
from litmus.cat import load_model
from litmus.syntax import parse_test

ROOT = Path(__file__).parents[3]
EXCHANGE, NEUTRAL = (ROOT / "docs/bugs" / f"{name}.litmus" for name in ("unused-exchange", "neutral-fetch"))
PUBLISH = """C publish
{ }
P0(int* x, atomic_int* y) { *x = 1; atomic_store_explicit(y, 1, memory_order_release); }
P1(int* x, atomic_int* y) { int r0 = 2; if (atomic_load_explicit(y, memory_order_acquire)) r0 = *x; }
exists (1:r0=0)
"""


def bench(cc):
    return open_bench(Target(f"{cc} -emit-llvm", method="check"))


@pytest.mark.parametrize("target", ["bpfeb", "wasm32", "amdgcn-amd-amdhsa"])
def test_faults_of_the_optimiser_show_on_any_target(need, target):
    tests = [c4py.parse(path.read_text()) for path in (EXCHANGE, NEUTRAL)]
    for clang, verdict in (("clang-14", "forbidden"), ("clang-19", "ok")):
        results = c4py.check(tests, cc=f"{need(clang)} --target={target} -O2 -emit-llvm")
        assert [each.verdict for each in results] == [verdict] * 2


@pytest.mark.parametrize("cc", ["clang-14 -O0 -S", "clang-19 -O0 --target=powerpc-linux-gnu"])
def test_unoptimised_ir_has_the_states_of_the_source(need, tmp_path, cc):
    need(cc.split()[0])
    results = ir.compare(bench(cc), list(islice(ir.cases(bench(cc), 3), 12)), tmp_path, 10)
    assert results.keys() <= ir.EXPLAINED and results["equal"] >= 10


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "avr"])
def test_a_source_with_plain_accesses_is_ok(need, target):
    (result,) = c4py.check([c4py.parse(PUBLISH)], cc=f"{need('clang-19')} --target={target} -O2 -emit-llvm")
    assert result.verdict == "ok"


def test_a_lost_release_is_a_race_with_evidence(need, tmp_path):
    weakened = bench(f"{need('clang-19')} -O2 -U__ATOMIC_RELEASE -D__ATOMIC_RELEASE=0")
    case = case_of(parse_test(PUBLISH), load_model("c11"))
    files = weakened.reproducer(case)
    assert "'race'" in files["execution.txt"] and "store atomic i32 1" in files["execution.txt"]
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert subprocess.run(["sh", tmp_path / "reproduce.sh"], capture_output=True).returncode == 1


def test_the_level_says_that_no_back_end_was_judged(need):
    level = level_of(architecture_of(bench(need("clang-19")).base), ["check"])
    assert level.name == "ir" and "no back end" in level.meaning
