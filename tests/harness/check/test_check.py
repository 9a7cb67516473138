"""``c4py check`` with one compiler."""

import json
import shutil

import pytest

import c4py
from tests.samples import DATA, HOSTED_ARCHS

BOTH_ZERO = {"0:r0": 0, "1:r0": 0}


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
def test_clang_needs_no_sysroot_and_a_sound_mapping_is_ok(desk, need, arch):
    done = desk.c4py(
        "check", desk.buffering(), "--cc", f"{need('clang-16')} --target={arch.triple}", "--json"
    )
    (record,) = done.records
    assert (done.returncode, record["verdict"], record["forbidden"]) == (0, "ok", [])
    assert record["states"] == [{"0:r0": 0, "1:r0": 1}, {"0:r0": 1, "1:r0": 0}, {"0:r0": 1, "1:r0": 1}]


def test_a_forbidden_state_comes_with_its_execution(desk, fenceless):
    done = desk.c4py("check", desk.buffering(), "--cc", fenceless, "--json")
    (record,) = done.records
    assert (done.returncode, record["verdict"], record["kind"]) == (1, "forbidden", "forbidden")
    assert record["forbidden"] == [BOTH_ZERO]
    assert BOTH_ZERO in record["states"]
    text = desk.c4py("check", "SB.litmus", "--cc", fenceless).stdout
    assert "Forbidden SB 0:r0=0; 1:r0=0;" in text
    assert any("W x=1" in line and "mov" in line for line in text.splitlines())


def test_code_that_never_ends_is_not_ok(desk, x86):
    header = desk.write(
        "wrong.h", "#include <stdatomic.h>\n#undef atomic_store\n#define atomic_store(p, v) (*p = 2)"
    )
    test = desk.litmus("wait", "atomic_store(x, 1);", "while (atomic_load(x) != 1) {}", "x=1")
    (record,) = desk.c4py("check", test, "--cc", f"{x86} -include {header}", "--json").records
    assert record["verdict"] == "unknown"
    assert "no execution reaches its end" in record["reason"]


def test_the_model_decides_what_is_forbidden(desk, x86):
    test = desk.buffering()
    test.write_text(test.read_text().replace("seq_cst", "relaxed"))
    assert desk.c4py("check", test, "--cc", x86).returncode == 0
    assert desk.c4py("check", test, "--cc", x86, "--model", "sc").returncode == 1


def test_a_forbidden_state_counts_beside_an_unknown_path(desk, x86, fenceless):
    test = desk.buffering(extra='if (r0) { getenv("C4PY_OFF"); }')
    x86, fenceless = (f"{cc} -Dgetenv=elsewhere" for cc in (x86, fenceless))
    (unknown,) = (done := desk.c4py("check", test, "--cc", x86, "--json")).records
    assert (done.returncode, unknown["verdict"]) == (3, "unknown")
    assert "call of an unknown function: elsewhere" in unknown["reason"]
    assert desk.c4py("check", test, "--cc", fenceless, "--json").records[0]["forbidden"] == [BOTH_ZERO]


def test_bad_and_racy_files_do_not_stop_the_rest(desk, x86):
    desk.write("a.litmus", "C broken\n{ x = ; }\n")
    desk.write("b.litmus", "C racy\n{ }\nP0(int* x) { *x = 1; }\nP1(int* x) { *x = 2; }\nexists (x=1)\n")
    desk.buffering("c")
    done = desk.c4py("check", desk.folder, "--cc", x86, "--json")
    assert "a.litmus:2" in done.records[0]["error"]
    assert [record["verdict"] for record in done.records[1:]] == ["racy", "ok"]
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "3 tests: 1 ok, 1 racy, 1 bad file")


def test_a_call_of_an_unknown_function_is_unknown_and_no_compiler_is_the_environment(desk, need):
    cc = f"{need('clang-14')} -fsanitize=thread"
    (record,) = desk.c4py("check", desk.buffering(), "--cc", cc, "--json").records
    assert record["verdict"] == "unknown"
    assert desk.c4py("check", "SB.litmus", "--cc", "no-such-cc").returncode == 3


@pytest.mark.parametrize(
    "cc", ["x86_64-linux-gnu-gcc -flto", "aarch64-linux-gnu-gcc -flto", "clang-19 -flto=thin"]
)
def test_code_from_link_time_optimisation_is_checked(desk, need, cc):
    need(cc.split()[0])
    weak = "-U__ATOMIC_SEQ_CST -D__ATOMIC_SEQ_CST=0"
    commands = (f"{cc} -O2", f"{cc} -O2 {weak}")
    records = [desk.c4py("check", desk.buffering(), "--cc", each, "--json").records[0] for each in commands]
    assert [record["verdict"] for record in records] == ["ok", "forbidden"]


def test_a_crash_is_pinned_on_its_own_test(desk, x86):
    said = "test.c:1:1: internal compiler error: in swap_it, at expand.cc:12"
    script = f'#!/bin/sh\ngrep -qs atomic_exchange test.c && echo "{said}" >&2 && exit 4\nexec {x86} "$@"\n'
    desk.write("cc", script).chmod(0o755)
    for name, extra in (("a", ""), ("b", "atomic_exchange(x, 2);"), ("c", ""), ("d", "")):
        desk.buffering(name, extra)
    done = desk.c4py("check", desk.folder, "--cc", desk.folder / "cc", "--json")
    assert [record["verdict"] for record in done.records] == ["ok", "compiler-crash", "ok", "ok"]


def test_each_known_bug_shows_with_the_bad_compiler_only():
    bugs = json.loads((DATA / "known-bugs/index.json").read_text())
    cases = [
        (bug["name"], bug[side], verdict)
        for bug in bugs
        for side, verdict in (("bad", "forbidden"), ("good", "ok"))
        if shutil.which(bug[side].split()[0])
    ]
    if not cases:
        pytest.skip("none of their compilers is on PATH")
    for name, cc, verdict in cases:
        assert c4py.check(DATA / f"known-bugs/{name}.litmus", cc=cc).verdict == verdict, (name, cc)


@pytest.mark.parametrize("command", ["outcomes", "check", "run"])
def test_a_test_that_may_not_observe_what_was_meant_gets_a_warning(desk, x86, command):
    threads = ("atomic_store(x, 1);", "if (atomic_load(x)) { int r0 = 1; }")
    desk.litmus("typo", *threads, "1:r0=1 /\\ 1:r9=0")
    desk.litmus("blind", *threads, "true")
    desk.litmus("sound", *threads, "1:r0=1")
    done = desk.c4py(command, ".", "--json", *["--cc", x86] * (command != "outcomes"))
    assert (done.returncode, len(done.records)) == (0, 3)
    assert [line for line in done.stderr.splitlines() if line.startswith("c4py: ") and ".litmus" in line] == [
        "c4py: blind.litmus: the test observes no variable, so no state of it can be forbidden",
        "c4py: typo.litmus:5: P1 never mentions r9, which is therefore 0",
    ]
