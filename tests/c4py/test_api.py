"""The Python API gives the answers of the commands, and refuses what they refuse."""

import dataclasses
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import c4py
from c4py.cli import _status_of

TWO_THREADS = """C {0}
{{ x = 0; y = 0; z = 0; }}
P0(atomic_int* x, atomic_int* y, atomic_int* z) {{ {1} }}
P1(atomic_int* x, atomic_int* y, atomic_int* z) {{ {2} }}
exists (0:r0=0 /\\ 1:r0=0)
"""


def buffering(name, order, between=""):
    threads = (
        f"atomic_store_explicit({own}, 1, memory_order_{order}); {between}"
        f"int r0 = atomic_load_explicit({other}, memory_order_{order});"
        for own, other in ("xy", "yx")
    )
    return TWO_THREADS.format(name, *threads)


TESTS = {
    "SB": buffering("SB", "seq_cst"),
    "idle": buffering("idle", "relaxed", "atomic_fetch_add_explicit(z, 0, memory_order_acq_rel); "),
    "racy": "C racy\n{ x = 0; }\nP0(int* x) { *x = 1; }\nP1(int* x) { *x = 2; }\nexists (x=1)\n",
    "overflow": "C overflow\n{ x = 2147483647; }\nP0(int* x) { *x += 1; }\nexists (x=1)\n",
    "filtered": "C filtered\n{ x = 0; y = 0; }\nP0(atomic_int* x, atomic_int* y) "
    "{ atomic_store(x, 1); atomic_store(y, 1); }\nfilter (y=1)\nexists (x=1)\n",
    "arm": "AArch64 arm\n{ 0:X1=x; }\nP0;\nMOV W0,#1;\nSTR W0,[X1];\nexists (x=1)\n",
}
HEADERS = {
    "wrong": "#undef atomic_store\n#define atomic_store(p, v) (*(p) = (v) + 1)\n",
    "invalid": "#undef atomic_store\n#define atomic_store(p, v) undeclared\n",
    # Right alone, and wrong beside x86's usual mapping, whose fence comes with the store.
    "leading": "#undef atomic_store_explicit\n#undef atomic_load_explicit\n"
    "#define atomic_store_explicit(p, v, o) __atomic_store_n(p, v, __ATOMIC_RELEASE)\n"
    "#define atomic_load_explicit(p, o) (__atomic_thread_fence(5), __atomic_load_n(p, __ATOMIC_ACQUIRE))\n",
}
WEAK = {"0:r0": 0, "1:r0": 0}
MISCOMPILED = Path(__file__).resolve().parents[2] / "examples/provenance.c"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, need):
    need("gcc")
    monkeypatch.chdir(tmp_path)
    for name, text in TESTS.items():
        Path(f"{name}.litmus").write_text(text)
    for name, text in HEADERS.items():
        Path(f"{name}.h").write_text(f"#include <stdatomic.h>\n{text}")


@pytest.fixture
def command(capsys):
    """The JSON Lines of a command."""

    def records(*arguments):
        _status_of([*map(str, arguments), "--json"])
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return records


@pytest.fixture
def clang(need):
    return f"{need('clang-14')} --target=x86_64-linux-gnu -O2"


def agree(result, record, *apart):
    """Each field is the JSON's, or is empty where that has no such key."""
    fields = json.loads(json.dumps(dataclasses.asdict(result)))
    wanted = {key: value for key, value in record.items() if key not in apart}
    assert {
        key: value for key, value in fields.items() if key not in apart and (value or key in record)
    } == wanted


def test_parse_takes_text_or_a_path():
    text, file = c4py.parse(TESTS["SB"]), c4py.parse(Path("SB.litmus"))
    assert (text.name, text.text, text.file, file.file) == ("SB", TESTS["SB"], "", "SB.litmus")
    assert len({text, file, pickle.loads(pickle.dumps(text))}) == 1


def test_a_bad_test_has_its_file_line_and_cause():
    Path("bad.litmus").write_text(bad := TESTS["racy"].replace("= 2", "="))
    for source, file in ((bad, None), (Path("bad.litmus"), "bad.litmus")):
        with pytest.raises(c4py.InputError) as caught:
            c4py.parse(source)
        assert (caught.value.file, caught.value.line) == (file, 4)
        assert str(caught.value) == f"{'bad.litmus:4' if file else 'line 4'}: {caught.value.cause}"


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("SB", "ok"), ("filtered", "ok"), ("arm", "ok"), ("racy", "racy"), ("overflow", "unknown")],
)
def test_outcomes_agree(command, name, verdict):
    found, (record,) = c4py.outcomes(f"{name}.litmus"), command("outcomes", f"{name}.litmus")
    assert found.verdict == verdict and not found.verdict.failed
    agree(found, {"verdict": verdict, **record})


def test_a_path_is_never_a_built_in_model():
    Path("sc").write_text("acyclic po\n")
    assert WEAK in c4py.outcomes("SB.litmus", model=Path("sc")).states
    assert WEAK not in c4py.outcomes("SB.litmus", model="sc").states


@pytest.mark.parametrize("variants", [False, True])
def test_generate_agrees(command, variants):
    tests = c4py.generate(events=4, threads=2, count=6, seed=3, variants=variants)
    flags = ("--events", 4, "--threads", 2, "--count", 6, "--seed", 3, *["--variants"] * variants)
    records = command("generate", "--out", "out", *flags)
    assert len(tests) == 6 and tests == [c4py.parse(Path(each["path"])) for each in records]


def test_transform_agrees(command):
    grown = c4py.transform("SB.litmus", seed=5, steps=8, count=2, weights={"fence": 0}, gnu=False)
    flags = ("--seed", 5, "--steps", 8, "--count", 2, "--weight", "fence=0", "--no-gnu")
    records = command("transform", "SB.litmus", "--out", "out", *flags)
    assert len({each.test for each in grown}) == 2
    assert [(each.test, each.source, list(each.actions)) for each in grown] == [
        (c4py.parse(Path(each["path"])), each["source"], each["actions"]) for each in records
    ]


@pytest.mark.parametrize(
    ("name", "cc", "verdict"),
    [
        ("filtered", "gcc -O2", "ok"),
        ("filtered", "gcc -O2 -include wrong.h", "forbidden"),
        ("racy", "gcc", "racy"),
        ("overflow", "gcc", "unknown"),
    ],
)
def test_run_agrees(command, name, cc, verdict):
    result = c4py.run(f"{name}.litmus", cc=cc, iterations=50)
    assert result.verdict == verdict and result.verdict.failed == bool(result.forbidden)
    agree(result, *command("run", f"{name}.litmus", "--cc", cc, "--iterations", 50), "seconds")


def test_check_agrees_on_a_real_miscompile(command, clang):
    files = [f"{name}.litmus" for name in ("SB", "racy", "idle", "overflow")]
    results = c4py.check(iter(files), cc=clang)
    assert [each.verdict for each in results] == ["ok", "racy", "forbidden", "unknown"]
    assert results[2].forbidden == (WEAK,) and results[2].execution and results[3].reason
    for result, record in zip(results, command("check", *files, "--cc", clang), strict=True):
        agree(result, record, "execution")  # its symbols are numbered by their place in a batch
    agree(c4py.check(files[2], cc=clang), *command("check", files[2], "--cc", clang))


def test_check_agrees_on_mixed_compilers(command, need):
    usual = f"{need('x86_64-linux-gnu-gcc')} -O1"
    leading = f"{usual} -include leading.h"
    result = c4py.check("SB.litmus", cc=[usual, leading])
    assert (result.verdict, result.kind) == ("forbidden", "abi-mismatch") and result.mixes
    agree(result, *command("check", "SB.litmus", "--cc", usual, "--cc", leading))


@pytest.mark.parametrize("name", ["run", "check"])
def test_a_refusal_is_confirmed_before_it_is_a_fault(command, name):
    """The compiler is to blame only if its kin accept the test under the same macros."""
    judge, cc = getattr(c4py, name), "gcc -include invalid.h"
    result = judge("filtered.litmus", cc=cc)
    assert result.verdict == "compile-error" and "undeclared" in result.reason
    agree(result, *command(name, "filtered.litmus", "--cc", cc), "message")

    cc = "gcc -D__atomic_store=undeclared+"
    with pytest.raises(c4py.InputError, match=r"^filtered: .* invalid C"):
        judge([c4py.parse(TESTS["racy"]), c4py.parse(TESTS["filtered"])], cc=cc)
    assert "invalid C" in command(name, "filtered.litmus", "--cc", cc)[0]["error"]


def test_results_keep_their_order_over_several_batches():
    tests = [c4py.parse(TESTS[name]) for name in ("SB", *["racy"] * 99, "filtered", "overflow")]
    assert [each.test for each in c4py.check(tests, cc="gcc -O1")] == [each.name for each in tests]
    assert c4py.run([], cc="gcc") == []


def test_a_command_is_looked_up_at_each_call(monkeypatch):
    Path("other").mkdir()
    Path("mapping.h").touch()
    shutil.copy("wrong.h", "other/mapping.h")
    test = c4py.parse(TESTS["filtered"])
    assert c4py.check(test, cc="gcc -include mapping.h").verdict == "ok"
    monkeypatch.chdir("other")
    assert c4py.check(test, cc="gcc -include mapping.h").verdict == "forbidden"


def test_threads_get_the_answers_that_one_does():
    def work(seed):
        (grown,) = c4py.transform("SB.litmus", seed=seed, steps=10)
        return grown, c4py.outcomes(grown.test), c4py.check(grown.test, cc="gcc -O1")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == list(map(work, range(4)))


def test_isolate_agrees_on_a_finding(command, clang):
    fuzz = ("fuzz", "idle.litmus", "--cc", clang, "--method", "check", "--steps", 0, "--max-findings", 1)
    Path("c.toml").write_text("[isolate]\nenabled = false\n")
    folder = Path(command(*fuzz, "--no-reduce", "--seed", 1, "--jobs", 1, "--config", "c.toml")[0]["path"])
    before = sorted(folder.iterdir())
    found = c4py.isolate(folder, coverage=False, time=0.001)
    assert (found.reproduced, found.kind) == (True, "wrong-code")
    assert sorted(folder.iterdir()) == before
    agree(found, *command("isolate", folder, "--no-coverage", "--time", "1ms"), "seconds", "level", "llm")


@pytest.mark.slow
def test_isolate_agrees_on_a_c_file(command):
    cc = "gcc -O1"
    found = c4py.isolate(MISCOMPILED, cc=cc, level="function", coverage=False)
    assert found.guilty_pass.startswith("tree-fre")
    assert {row.file for row in found.ranking} == {"gcc/tree-ssa-sccvn.cc", "gcc/tree-ssa-structalias.cc"}
    (record,) = command("isolate", MISCOMPILED, "--cc", cc, "--level", "function", "--no-coverage")
    agree(found, record, "seconds", "level", "llm")


def test_isolate_says_when_nothing_fails():
    assert c4py.isolate(MISCOMPILED, cc="gcc -O0") == c4py.Isolation(reproduced=False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: c4py.parse("SB.litmus"), r"write parse\(Path"),
        (lambda: c4py.parse(b"C SB"), "source must be a test's text or a Path"),
        (lambda: c4py.parse(Path("gone.litmus")), "gone.litmus: No such file"),
        (lambda: c4py.outcomes(TESTS["SB"]), r"give a test's text to parse\(\)"),
        (lambda: c4py.outcomes(c4py.Test(name="SB", text=b"C SB")), "text must be a str"),
        (lambda: c4py.outcomes("a\0b"), "must be a Test or a path"),
        (lambda: c4py.outcomes("a\ud800"), "must be a Test or a path"),
        (lambda: c4py.check("SB.litmus", cc="gcc -D\ud800"), "cc must be a string"),
        (lambda: c4py.outcomes("SB.litmus", model="c12"), "the built-in models are"),
        (lambda: c4py.outcomes("SB.litmus", time=float("nan")), "time must be a number of seconds"),
        (lambda: c4py.generate(events=99), "events must be an int from 2 to 12"),
        (lambda: c4py.generate(count=0), "count must be an int from 1"),
        (lambda: c4py.generate(int128=True), "needs variants"),
        (lambda: c4py.generate(variants="no"), "True or False"),
        (lambda: c4py.transform("SB.litmus", weights={"fense": 0}), "^no transform .* 'fence'"),
        (lambda: c4py.transform("SB.litmus", weights=["fence"]), "weights must be a mapping"),
        (lambda: c4py.transform("SB.litmus", gnu=False, int128=True), "needs gnu"),
        (lambda: c4py.transform("arm.litmus"), "arm.litmus:1: expected a C test"),
        (lambda: c4py.run(".", cc="gcc"), "this is a folder"),
        (lambda: c4py.run(c4py.transform("SB.litmus", steps=1), cc="gcc"), "give its .test"),
        (lambda: c4py.run(None, cc="gcc"), "must be a Test or a path, not None"),
        (lambda: c4py.run("SB.litmus", cc=["gcc", "-O2"]), "cc must be a string"),
        (lambda: c4py.run("SB.litmus", cc="gcc", time="5s"), "time must be a number of seconds"),
        (lambda: c4py.run("SB.litmus", cc="gcc", iterations=True), "iterations must be an int"),
        (lambda: c4py.run("SB.litmus", cc="gcc", on="moon"), "unknown machine"),
        (lambda: c4py.run("SB.litmus", cc="gcc", seed=-1), "seed must be an int from 0"),
        (lambda: c4py.check("SB.litmus", cc=[]), "cc must be a string"),
        (lambda: c4py.check("SB.litmus", cc=["gcc", "-O2"]), "several whole commands"),
        (lambda: c4py.check("SB.litmus", cc="gcc", config="gone.toml"), "gone.toml"),
        (lambda: c4py.check(["SB.litmus", "arm.litmus"], cc="gcc"), "arm.litmus:1: expected a C test"),
        (lambda: c4py.isolate(MISCOMPILED), "needs cc"),
        (lambda: c4py.isolate(MISCOMPILED, cc="gcc", level="line"), "'file' or 'function'"),
        (lambda: c4py.isolate("SB.litmus", cc="gcc"), "c4py reduce"),
    ],
)
def test_a_bad_argument_is_explained(call, cause):
    with pytest.raises(c4py.InputError, match=cause):
        call()


def test_trouble_outside_the_input_is_an_environment_failure():
    with pytest.raises(c4py.EnvironmentFailure, match="no-such-cc"):
        c4py.check("SB.litmus", cc="no-such-cc")
    with pytest.raises(c4py.EnvironmentFailure, match="too long"):
        c4py.isolate("x" * 300 + ".c", cc="gcc")
