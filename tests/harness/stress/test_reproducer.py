"""A reproducer needs only a shell and the compiler."""

import os
import subprocess
from dataclasses import replace

import pytest

from harness.judge import case_of
from harness.stress.reproducer import reproducer
from litmus.cat import load_model
from litmus.syntax import parse_test
from targets.compilers.choose import machine_for
from targets.compilers.compiler import identify


def written(folder, test, compiler, at_compile_time=False):
    """Returns the script."""
    case = case_of(test, load_model("c11"))
    folder.mkdir(exist_ok=True)
    for name, text in reproducer(case, compiler, machine_for(compiler), 10.0, at_compile_time, 0.1).items():
        (folder / name).write_text(text)
    (folder / "reproduce.sh").chmod(0o755)
    return folder / "reproduce.sh"


@pytest.fixture
def reproduce(tmp_path, litmus):
    def run(cc, name="t", **environment):
        test, compiler = replace(litmus("x", "int r0 = 700; *x = r0;", show="x"), name=name), identify(cc)
        script = written(tmp_path / "a finding", test, compiler)
        environment = {"PATH": os.environ["PATH"], **environment}
        return subprocess.run([script], cwd=tmp_path, env=environment, text=True, capture_output=True)

    return run


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("= 701;", "x=701;  forbidden"),
        ("= CRASH;", "compiler failed"),
        ("= *(volatile int *)0;", "crashed with SIGSEGV"),
    ],
)
def test_it_shows_the_fault(reproduce, faulty, fault, words):
    done = reproduce(faulty({"= 700;": fault}))
    assert done.returncode == 1
    assert words in done.stdout


def test_another_compiler_passes_and_a_name_stays_text(reproduce, faulty, tmp_path):
    name = "$(touch${IFS}made)'`%s"
    done = reproduce(faulty({"= 700;": "= 701;"}), name, CC="gcc")
    assert done.returncode == 0
    assert f"Test {name}\n" in done.stdout and "x=700;" in done.stdout
    assert not (tmp_path / "made").exists()


def test_a_missing_compiler_is_no_fault(reproduce, need):
    assert reproduce(need("gcc"), CC="no-such-cc").returncode == 3


def test_it_runs_under_qemu(reproduce, need):
    done = reproduce(need("aarch64-linux-gnu-gcc"))
    assert (done.returncode, "x=700;" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("cc", "launcher", "at_compile_time", "status"),
    [
        ("gcc", ["taskset", "-c", str(min(os.sched_getaffinity(0)))], False, 3),
        ("aarch64-linux-gnu-gcc", [], False, 3),
        ("aarch64-linux-gnu-gcc", [], True, 0),
    ],
)
def test_threads_that_never_ran_at_once_prove_nothing(tmp_path, need, cc, launcher, at_compile_time, status):
    test = parse_test("C t\n{ }\nP0(int* x) { *x = 1; }\nP1(int* y) { *y = 1; }\nexists (x=0)\n")
    script = written(tmp_path, test, identify(need(cc)), at_compile_time)
    done = subprocess.run([*launcher, script], text=True, capture_output=True)
    assert (done.returncode, "x=1;" in done.stdout) == (status, True)


def test_a_compiler_with_a_flag_of_its_own_keeps_the_others(reproduce, need):
    assert "gcc -O2 -fno-plt -g " in reproduce(f"{need('gcc')} -O2 -fno-plt", CC="gcc -g").stdout
