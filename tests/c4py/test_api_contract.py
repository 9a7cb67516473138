"""What the Python API promises for ever: its names, its types and its manners."""

import dataclasses
import importlib
import inspect
import os
import pkgutil
import re
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

import c4py
from harness import observation

ROOT = Path(__file__).resolve().parents[2]
MANUAL = (ROOT / "docs/api.md").read_text()
SIGNATURES = {
    "parse": "(source)",
    "outcomes": "(test, *, model='c11', time=60.0, cc=None)",
    "generate": "(*, model='c11', events=6, threads=4, count=None, seed=0, against=None, variants=False, "
    "int128=False, sweep=False)",
    "transform": "(test, *, seed=0, steps=100, count=1, weights=None, gnu=True, int128=False)",
    "run": "(tests, *, cc, iterations=None, time=None, on=None, model='c11', config=None, seed=None)",
    "check": "(tests, *, cc, time=None, model='c11', config=None)",
    "isolate": "(path, *, cc=None, good=None, level=None, time=None, witnesses=None, seed=0, coverage=True, "
    "config=None, checkout=None, commit=None)",
    "fuzz": "(tests=(), *, cc=(), time=None, seed=None, out=None, on=None, model=None, method=(), "
    "steps=None, baseline=None, max_findings=None, reduce=True, jobs=None, config=None)",
    "findings": "(path, *, config=None)",
    "replay": "(path, *, cc=None, time=None, on=None, config=None)",
    "reduce": "(path, *, cc=None, good=None, time=600.0, out='c4py-reduced', method=None, on=None, "
    "model='c11', tools=True, config=None)",
    "bisect": "(path, *, cc=(), good=None, time=None, config=None, checkout=None, good_commit=None, "
    "bad_commit=None, build=None, work_dir=None)",
}
FIELDS = {
    "Test": "name text file",
    "Outcomes": "test file verdict states racy flags reason execution lines executions",
    "Grown": "test source actions",
    "RunResult": "test file verdict iterations seconds states forbidden reason message gaps lines",
    "StateCount": "state count allowed",
    "CheckResult": "test file verdict kind states forbidden reason message execution mixes gaps holds lines "
    "executions",
    "Isolation": "reproduced ranking kind cc toolchain guilty_pass stack witnesses notes seconds "
    "step reduced",
    "Suspect": "file function score evidence lines",
    "Campaign": "findings doubt subjects iterations seconds seed counts reasons notes",
    "Finding": "id kind cc path title target test reduced hits experimental affected",
    "Replay": "id test cc verdict kind reproduced iterations seconds states reason notes",
    "Reduction": "path reproduced id kind cc title reduced file text statements_before statements "
    "characters_before characters inputs notes groups",
    "Bisection": "tried first_bad last_good optimisation reason passing_flags failing_flags notes "
    "commit subject changes candidates",
    "Tried": "cc command verdict result reason commit subject",
}
#: Runs the example in a thread, where to install a signal handler is an error.
IN_A_THREAD = """
import os, runpy, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
os.fork = None
try:
    ThreadPoolExecutor().submit(runpy.run_path, sys.argv[1]).result()
finally:
    assert not [name for _, _, names in os.walk(tempfile.gettempdir()) for name in names]
"""
TYPED = """
from typing import assert_type
import c4py
assert_type(c4py.run("a.litmus", cc="gcc"), c4py.RunResult)
assert_type(c4py.check(["a.litmus"], cc=["gcc", "clang"]), list[c4py.CheckResult])
assert_type(c4py.outcomes(c4py.parse("")).states[0]["x"], int | str)
assert_type(c4py.InputError("").line, int | None)
assert_type(c4py.EnvironmentFailure(), c4py.EnvironmentFailure)
c4py.mutants  # type: ignore[attr-defined]
"""


def python(*words, **options):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_the_names_are_these():
    names = sorted([*SIGNATURES, *FIELDS, "State", "Verdict", "InputError", "EnvironmentFailure"])
    assert sorted(c4py.__all__) == [name for name in dir(c4py) if not name.startswith("_")] == names
    assert all(hasattr(c4py, name) and f"`{name}" in MANUAL for name in names)
    assert not hasattr(c4py, "mutants")


def test_no_module_can_hide_a_name():
    for name in {module.name for module in pkgutil.iter_modules(c4py.__path__)} & set(c4py.__all__):
        importlib.import_module(f"c4py.{name}")
        assert inspect.isfunction(getattr(c4py, name))


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_signatures_are_these(name):
    parameters = inspect.signature(getattr(c4py, name)).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    assert str(bare) == SIGNATURES[name]


@pytest.mark.parametrize(
    ("name", "required"),
    [
        ("outcomes", ["a"]),
        ("generate", ["--out", "a"]),
        ("transform", []),
        ("run", ["a", "--cc", "a"]),
        ("check", ["a", "--cc", "a"]),
        ("isolate", ["a"]),
        ("replay", ["a"]),
        ("bisect", ["a"]),
    ],
)
def test_the_defaults_are_those_of_the_command(name, required):
    command = importlib.import_module(f"c4py.cli.{name}").command
    parsed = command.make_context(name, required).params
    flags = {each.opts[0].removeprefix("--").replace("-", "_"): parsed[each.name] for each in command.params}
    flags |= {"weights": flags.get("weight") or None, "coverage": not flags.get("no_coverage")}
    parameters = inspect.signature(getattr(c4py, name)).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    assert defaults == {key: flags[key] for key in defaults}


@pytest.mark.parametrize("name", FIELDS)
def test_the_fields_are_these(name):
    kind, names = getattr(c4py, name), FIELDS[name].split()
    assert [each.name for each in dataclasses.fields(kind)] == names
    assert f"| `{name}` | `{'`, `'.join(names)}` |" in MANUAL
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(kind(**dict.fromkeys(names)), names[0], 1)


def test_the_verdicts_are_those_of_the_commands():
    assert {each: each.failed for each in c4py.Verdict} == {
        "compiled": False,
        **{each.plain: each.failed for each in observation.Verdict},
    }


def test_importing_it_imports_nothing_else():
    code = "import sys, typing; before = set(sys.modules); import c4py; print(*set(sys.modules) - before)"
    assert python("-c", code) == "c4py\n"


def test_threads_may_be_the_first_to_use_it():
    code = (
        "import c4py, concurrent.futures as futures\n"
        "print(len(list(futures.ThreadPoolExecutor(20).map(lambda name: getattr(c4py, name), c4py.__all__))))"
    )
    assert int(python("-c", code)) == len(c4py.__all__)


def test_the_example_runs_in_a_thread_and_leaves_nothing_behind(need, tmp_path):
    need("gcc")
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    said = python("-c", IN_A_THREAD, ROOT / "examples/tour.py", cwd=tmp_path, env=environment)
    assert said.startswith("C allows SB 3 states\nA stress run is ok:\n")
    assert said.count(" is ok\n") == 10 and "gcc/tree-ssa-sccvn.cc" in said
    assert not list(tmp_path.iterdir())


def test_the_manuals_snippets_run_and_print_nothing(need, tmp_path):
    need("gcc")
    snippets = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join(snippets))
    assert len(snippets) == 3 and python("manual.py", cwd=tmp_path) == ""


def test_a_user_of_the_wheel_sees_no_any(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    venv.create(tmp_path / "venv", symlinks=True)
    (wheel,), (packages,) = tmp_path.glob("*.whl"), tmp_path.glob("venv/lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    (tmp_path / "typed.py").write_text(TYPED)
    strictest = ("--strict", "--disallow-any-expr", "--disallow-any-unimported", "--cache-dir", os.devnull)
    files = ("typed.py", ROOT / "examples/tour.py")
    said = python("-m", "mypy", "--python-executable", "venv/bin/python", *strictest, *files, cwd=tmp_path)
    assert said.startswith("Success")


def test_the_version_is_that_of_the_command():
    assert python("-m", "c4py", "--version") == f"c4py {c4py.__version__}\n"


@pytest.mark.parametrize(("hider", "script"), [("targets.py", "script.py"), ("harness.py", "harness.py")])
def test_a_module_that_hides_one_of_ours_is_named(tmp_path, hider, script):
    for name in (hider, script):
        (tmp_path / name).write_text("import c4py\nc4py.check\n")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert f"ImportError: {tmp_path / hider} hides c4py's package" in done.stderr
