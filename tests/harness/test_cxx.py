"""A C++ compiler gets each test as C++, which means to it what the test means to the oracle."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness.bench import open_bench
from harness.judge import case_of, confirm
from harness.observation import Effort, Verdict
from harness.target import Partner, Target
from litmus.cat import load_model
from litmus.emit import emit, header_for
from litmus.errors import EnvironmentFailure, InputError
from litmus.language import Language
from litmus.syntax import parse_test, read_test
from targets.compilers.compiler import identify
from targets.compilers.dealer import Dealer
from targets.compilers.dialect import draw_dialect, language_of
from tests.samples import STORE_BUFFERING, rows
from transforms import grow

SAMPLES = Path(__file__).parents[1] / "litmus" / "samples"
LIBCXX = "clang++-19 -stdlib=libc++"
SB = parse_test(STORE_BUFFERING.format(name="sb", write="atomic_store_explicit"))


def bench_for(need, cc, method="check", **more):
    need(cc.split()[0])
    return open_bench(Target(cc, method=method, **more))


def case(test):
    return case_of(test, load_model("c11"), 60)


@pytest.fixture(scope="module")
def samples():
    return [case(read_test(path)) for path in sorted(SAMPLES.glob("*.litmus"))]


@pytest.mark.parametrize(
    "cc",
    [
        "g++ -std=c++11 -O0",
        "gcc -x c++ -std=gnu++20 -O2",
        f"{LIBCXX} -std=c++2b -O1",
        "clang++-14 -std=c++17 -O0 -fsanitize=address,undefined -fno-sanitize-recover=all",
    ],
)
def test_the_samples_compute_what_the_oracle_does(need, samples, cc):
    observed = bench_for(need, cc, "run").observe(samples, Effort(iterations=20, seconds=10))
    assert [(seen.verdict, seen.message) for seen in observed] == [(Verdict.OK, "")] * len(samples)


@pytest.mark.parametrize("cc", ["g++ -std=c++11", f"{LIBCXX} -std=c++20"])
def test_reference_and_grown_tests_compile(need, cc):
    need(cc.split()[0])
    language = language_of(identify(cc))
    tests = [parse_test(row["text"]) for row in rows("drawn")[::8] + rows("reported")]
    tests += [grow(test, seed, 30).test for seed, test in enumerate(tests[:20])]
    parts = (emit(replace(test, language=language), f"t{at}_").source for at, test in enumerate(tests))
    source = header_for(language) + "".join(parts)
    done = subprocess.run(
        [*cc.split(), "-fsyntax-only", "-xc++", "-"], input=source, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


def test_members_operators_functions_and_references_are_all_printed():
    tests = [parse_test(row["text"]) for row in rows("drawn")[:60]] + [read_test(SAMPLES / "stricter.litmus")]
    old, new = (
        "".join(emit(replace(test, language=language), "t_").source for test in tests)
        for language in (Language(2011), Language(2020, atomic_ref=True))
    )
    forms = (r"->load\(", r"std::atomic_\w+_explicit\(", r"\+\+\*p", "c4_update", "__atomic_")
    assert [form for form in forms if not re.search(form, old)] == []
    assert "std::atomic_ref<" in new
    assert "std::atomic_ref<" not in old


@pytest.mark.parametrize(
    "cc",
    [
        "g++ -O0 -D_GLIBCXX_ASSERTIONS",
        f"{LIBCXX} -O0",
        "clang++-16 --target=riscv64-linux-gnu -std=c++20 -O0",
    ],
)
def test_calls_that_the_library_leaves_are_checked(need, cc):
    (seen,) = bench_for(need, cc).observe([case(SB)], Effort(seconds=10))
    assert (seen.verdict, seen.message) == (Verdict.OK, "")


def test_a_loop_that_never_ends_is_not_assumed_to(need):
    body = "int r0 = atomic_load(x); if (!r0) for (;;) {}"
    test = parse_test(
        f"C t\n{{}}\nP0(atomic_int* x) {{ {body} }}\nP1(atomic_int* x) {{ *x = 1; }}\nexists (0:r0=0)"
    )
    (seen,) = bench_for(need, "clang++-19 -O2").observe([case(test)], Effort(seconds=10))
    assert set(seen.histogram) == {(1,)}


@pytest.fixture
def weak_library(tmp_path, need):
    """g++ with an <atomic> whose seq_cst is relaxed."""
    header = "#include_next <atomic>\n#define memory_order_seq_cst memory_order_relaxed\n"
    (tmp_path / "atomic").write_text(header)
    return f"{need('g++')} -O2 -isystem {tmp_path}"


def test_a_fault_in_the_library_shows_and_has_a_reproducer(need, weak_library, tmp_path):
    bench = bench_for(need, weak_library)
    (seen,) = bench.observe([case(SB)], Effort(seconds=10))
    assert seen.forbidden == {(0, 0)}
    files = bench.reproducer(case(SB))
    assert "std::atomic<int>" in files["test.cpp"]
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert subprocess.run(["sh", tmp_path / "reproduce.sh"], capture_output=True).returncode == 1


PADDED = """C padded
{ _Atomic struct gap x = {1, 2}; }
struct gap { char c; int i; };
P0(_Atomic struct gap* x) {
  struct gap seen;
  memset(&seen, 0x55, sizeof seen);
  seen.c = 1;
  seen.i = 2;
  int r0 = atomic_compare_exchange_strong(x, &seen, seen);
}
exists (0:r0=0)
"""


def test_only_from_cxx20_must_a_compare_exchange_ignore_padding(need):
    """libstdc++ compares padding where the compiler, like Clang 14, has no builtin to clear it."""
    old, new = (bench_for(need, f"clang++-14 -O1 -std=c++{year}", "run") for year in (17, 20))
    in_c = case(parse_test(PADDED))
    in_new = new.own(in_c)
    assert (in_c.allowed, in_new.allowed) == ({(0,), (1,)}, {(1,)})
    assert new.observe([in_c], Effort(iterations=10))[0].forbidden == {(0,)}
    assert old.observe([in_new], Effort(iterations=10))[0].verdict is Verdict.OK


def test_c_and_cxx_are_mixed(need):
    bench = bench_for(need, "g++ -O2", partners=(Partner(f"{need('clang-19')} -O2"),))
    (checked,) = bench.check([case(SB)], Effort(seconds=10))
    assert (checked.seen.verdict, checked.mixes) == (Verdict.OK, 2)


def test_a_refusal_is_a_finding_only_if_a_kindred_compiler_disagrees(need, tmp_path):
    script = tmp_path / "picky++"
    refusal = "grep -qs t0_P1 test.cpp && { echo 'test.cpp:1:1: error: no' >&2; exit 1; }"
    script.write_text(f'#!/bin/sh\n{refusal}\nexec {need("g++")} "$@"\n')
    script.chmod(0o755)
    picky, redefined = bench_for(need, str(script)), bench_for(need, "g++ -Dr0=0")
    (seen,) = picky.observe([case(SB)], Effort())
    assert confirm(case(SB), seen, picky).verdict is Verdict.COMPILE_ERROR
    with pytest.raises(InputError, match="invalid"):
        confirm(case(SB), redefined.observe([case(SB)], Effort())[0], redefined)


def test_the_language_comes_from_the_compiler(need):
    assert language_of(identify(need("gcc"))) == Language()
    assert language_of(identify(f"{need('g++')} -std=c++14")) == Language(2014)
    assert language_of(identify("g++ -O2 -std=gnu++20")) == Language(2020, atomic_ref=True, float_fetch=True)
    with pytest.raises(InputError, match="no atomics"):
        language_of(identify("g++ -std=c++98"))
    with pytest.raises(EnvironmentFailure, match="<atomic>"):
        language_of(identify("g++ -nostdinc++"))


def test_a_standard_and_a_library_are_drawn_unless_the_command_has_them(need):
    def drawn(cc):
        compiler = identify(cc)
        return {flag for turn in range(4) for flag in draw_dialect(compiler, Dealer(1, turn))}

    assert len([flag for flag in drawn(need("g++")) if flag.startswith("-std=")]) >= 3
    assert not drawn("g++ -std=c++11")
    assert drawn(f"{need('clang++-19')} -std=c++17") == {"-stdlib=libc++"}
    assert not drawn("clang++-19 -std=c++17 -stdlib=libstdc++") | drawn("gcc")
