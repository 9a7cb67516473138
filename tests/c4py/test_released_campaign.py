"""A campaign that release bff07ae stored, with a finding of each kind, still works in every command.

``released/out.tar.xz`` is its folder. It stopped with two failures of ``faulty-cc -O2`` waiting for triage.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import JUnitXml

RELEASED = Path(__file__).with_name("released")
RISCV_GCC, RISCV_CLANG = "riscv64-linux-gnu-gcc-12 -O2", "clang-16 --target=riscv64-linux-gnu -O2"
TITLES = {
    "abi-mismatch-1e42a5678d": f"{RISCV_GCC} + {RISCV_CLANG}: abi-mismatch in SB+v87319c10_reduced",
    "compile-error-0d554b1ccc": "faulty-cc: no such store",
    "compiler-crash-cc22060f6a": "faulty-cc: in store_it, at expand.cc",
    "compiler-crash-f96e60379f": "faulty-cc -O2: in store_it, at expand.cc",
    "compiler-timeout-262619aea5": "faulty-cc: time-out",
    "forbidden-c41ff6d9d0": f"{RISCV_GCC}: forbidden with release/relaxed compare-exchange",
    "forbidden-c8dc9954ba": "faulty-cc: forbidden with relaxed load, relaxed store",
    "run-crash-fceecbc2e1": "faulty-cc: crashed with SIGILL with relaxed store",
    "run-timeout-aca8b8cfba": "faulty-cc: run-timeout with relaxed store",
}
SUPPRESSED = {"compile-error-0d554b1ccc", "run-crash-fceecbc2e1"}


@pytest.fixture
def c4py(tmp_path, monkeypatch, need):
    for tool in ("gcc", "riscv64-linux-gnu-gcc-12", "clang-16"):
        need(tool)
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    subprocess.run(["tar", "xf", "out.tar.xz"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", "c4py", *words, "--json"], capture_output=True, text=True
        )
        assert "internal error" not in done.stderr
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    return run


def titles(c4py, *options):
    status, rows = c4py("findings", "out", *options)
    assert status == 1
    return {row["id"]: row["title"] for row in rows}


def test_it_lists_and_its_config_still_suppresses(c4py):
    assert titles(c4py) == TITLES
    assert titles(c4py, "--config", "c4py.toml").keys() == TITLES.keys() - SUPPRESSED


def test_the_listing_counts_tests_as_fuzz_does(c4py):
    done = subprocess.run([sys.executable, "-m", "c4py", "findings", "out"], capture_output=True, text=True)
    assert len(re.findall(r"\(seen in [\d,]+ tests?\b", done.stdout)) == len(TITLES)
    assert "2 failing tests to examine" in done.stderr


@pytest.mark.parametrize("finding", TITLES)
def test_each_finding_replays(c4py, finding):
    status, (row,) = c4py("replay", f"out/findings/{finding}")
    assert (status, row["id"], row["reproduced"]) == (1, finding, True)


@pytest.mark.parametrize(
    "finding", ["compiler-crash-cc22060f6a", "forbidden-c41ff6d9d0", "run-crash-fceecbc2e1"]
)
def test_reducing_again_keeps_the_id(c4py, finding):
    status, (row,) = c4py("reduce", f"out/findings/{finding}", "--time", "10s")
    assert (status, row["reproduced"]) == (1, True)
    assert titles(c4py) == TITLES


def test_it_reports(c4py):
    c4py("report", "out", "--out", "page.html", "--junit", "junit.xml")
    page = Path("page.html").read_text()
    assert all(finding in page for finding in TITLES)
    assert JUnitXml.fromfile("junit.xml").failures == len(TITLES)


def test_it_resumes_with_its_queue_and_finds_nothing_twice(c4py):
    tests = [f"litmus/store-{value}.litmus" for value in (701, 702, 706)]
    options = ["--config", "c4py.toml", "--cc", "faulty-cc -O2", "--method", "run", "--max-findings", "2"]
    status, (*found, summary) = c4py("fuzz", *tests, *options, "--time", "3m")
    assert (status, summary["seed"]) == (1, 1)
    assert summary["subjects"] >= 194
    assert {row["title"] for row in found} == {
        "faulty-cc -O2: no such store",
        "faulty-cc -O2: forbidden with relaxed load, relaxed store",
    }
    assert titles(c4py).items() >= TITLES.items()
