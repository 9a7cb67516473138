"""A reproducer needs only a shell and the compiler."""

import os
import subprocess
from dataclasses import replace

import pytest

import harness
from targets import identify, machine_for


@pytest.fixture
def reproduce(tmp_path, litmus, expect):
    def run(cc, name="t", **environment):
        test, compiler = replace(litmus("x", "int r0 = 700; *x = r0;", show="x"), name=name), identify(cc)
        folder = tmp_path / "a finding"
        script = harness.write_reproducer(folder, test, compiler, machine_for(compiler), expect(test), 0.1)
        environment = {"PATH": os.environ["PATH"], **environment}
        return subprocess.run([script], cwd=tmp_path, env=environment, text=True, capture_output=True)

    return run


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("= 701;", "x=701;  forbidden"),
        ("= CRASH;", "compiler failed"),
        ("= *(volatile int *)0;", "signal 11"),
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
