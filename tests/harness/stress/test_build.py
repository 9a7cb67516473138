"""What the compiler under test is given, and what is kept between runs."""

import json
import re
import subprocess

import pytest

from harness.stress import tuning
from harness.stress.pieces import piece_of, without_repeats
from harness.stress.runtime import runtime_source
from litmus.syntax import parse_test
from targets.machines.machine import Local


def test_the_compiler_sees_no_caller_and_no_added_ordering(store_buffering):
    source = piece_of(store_buffering("relaxed"), 0).source
    assert set(re.findall(r"(\w+)\(", source)) == {
        *("t0_P0", "t0_P1", "atomic_store_explicit", "atomic_load_explicit", "__attribute__")
    }
    assert source.count("t0_P0(") == 1
    assert not re.search("volatile|asm|seq_cst", source)


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
def test_the_runtime_is_clean_c11(need, cc):
    argv = [need(cc), "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", "-xc", "-"]
    done = subprocess.run(argv, input=runtime_source(Local()), text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("cc", ["gcc -O2", "clang-14 -O2", "gcc -O2 -flto", "powerpc64le-linux-gnu-gcc -O2"])
def test_tests_that_share_a_thread_keep_their_own_states(batch, litmus, cc):
    tests = [litmus("x y", f"*x = {x};", f"*y = {y};", show="x y") for x in (1, 2) for y in (3, 4)]
    assert "".join(without_repeats([piece_of(test, n) for n, test in enumerate(tests)])).count("alias") == 4
    results = batch(tests, cc).run(100)
    assert [result.histogram for result in results] == [{(x, y): 100} for x in (1, 2) for y in (3, 4)]


def test_the_same_words_under_another_prelude_are_not_shared(batch):
    text = "C t\n{{ x = 0; }}\nenum {{ K = {} }};\nP0(atomic_int* x) {{ *x = K; }}\nexists (x=1)\n"
    results = batch([parse_test(text.format(k), "t") for k in (1, 2)]).run(10)
    assert [result.histogram for result in results] == [{(1,): 10}, {(2,): 10}]


def test_digests_follow_the_machine_code(batch, litmus):
    bodies = ["*x = 1;", "*x = 3 - 2;", "*x = 2;", "*x = 1;"]
    built = batch([litmus("x", body, show="x") for body in bodies]).tests
    one, folded, other, repeated = (test.digest for test in built)
    assert one == folded == repeated != other


def test_some_tests_run_without_another_build(batch, litmus):
    built = batch([litmus("x", f"*x = {value};", show="x") for value in (1, 2, 3)])
    built.tests = [built.tests[2], built.tests[0]]
    results = built.run(5)
    assert [result.histogram for result in results] == [{(3,): 5}, {(1,): 5}]


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 1, "settings": [[1], 2]}', '{"version": 99}'])
def test_tuning_is_kept_and_survives_damage(batch, store_buffering, monkeypatch, tmp_path, damage):
    built = batch([store_buffering("relaxed")])
    monkeypatch.setattr(tuning, "cache_dir", lambda name: tmp_path)
    built.run(1000)
    [stored] = tmp_path.iterdir()
    assert len(tuning.load(Local())) == len(json.loads(stored.read_text())["settings"]) > 0
    stored.write_text(damage)
    assert tuning.load(Local()) == []
    assert built.run(1000)[0].iterations == 1000
