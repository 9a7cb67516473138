"""One real campaign whose every name is hostile, a way to copy it, and a real browser."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from selenium import webdriver

from c4py.cli import group
from c4py.finding.folder import finding_folders, load_finding, save_finding
from c4py.finding.signature import Signature
from tests.samples import STORE_BUFFERING

#: Whatever obeys any of this leaves a file named ``pwned``, or a page with an element too many.
HOSTILE = 'it\'s "a" $(touch pwned) `touch pwned` <script>pwned=1<script> &amp; {{7*7}} ]]>'
NAME = "a'b\"c$(touch${IFS}pwned)`id`*/int(pwned);/*</script><script>pwned=1</script>"
OUTPUT = f"{HOSTILE} </pre></script><img src=x onerror=pwned=1>"
#: It crashes on any exchange, and makes seq_cst stores relaxed.
COMPILER = """#!/bin/sh
if grep -qs atomic_exchange test.c; then cat "$0.txt" >&2; exit 4; fi
exec gcc -include "$0.h" "$@"
"""
WEAKENING = """#include <stdatomic.h>
#undef atomic_store_explicit
#define atomic_store_explicit(p, v, order) __atomic_store_n(p, v, memory_order_relaxed)
"""
CONFIG = "[[compilers]]\ncc = {cc}\nrandom_flags = false\n[limits]\nbatch = 2\n"
BROWSER_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    "disable-sync disable-dev-shm-usage window-size=1280,900"
)


@dataclass(frozen=True)
class Real:
    """``crash`` and ``forbidden`` are the folders of the campaign's two findings."""

    root: Path
    out: Path
    cc: str
    junit: Path
    crash: Path
    forbidden: Path
    name: str = NAME
    output: str = OUTPUT


@pytest.fixture(scope="session")
def c4py():
    def run(*arguments, env=None, cwd=None):
        words = [sys.executable, "-m", "c4py", *map(str, arguments)]
        environment = {**os.environ, "C4PY_DEBUG": "1", **(env or {})}
        ended = subprocess.run(words, capture_output=True, text=True, timeout=400, env=environment, cwd=cwd)
        assert "Traceback" not in ended.stderr
        return ended

    return run


@pytest.fixture(scope="session")
def real(c4py, need, tmp_path_factory):
    need("gcc")
    root = tmp_path_factory.mktemp("real")
    (place := root / HOSTILE).mkdir()
    (place / "cc").write_text(COMPILER)
    (place / "cc").chmod(0o755)
    (place / "cc.h").write_text(WEAKENING)
    crash = f"test.c:1:1: internal compiler error: in swap_it, at expand.cc:12\n{OUTPUT}\nbell\a, end\x1f\n"
    (place / "cc.txt").write_text(crash)
    for write in ("store", "exchange"):
        text = STORE_BUFFERING.format(name=NAME + write, write=f"atomic_{write}_explicit")
        (place / f"{HOSTILE} {write}.litmus").write_text(text)
    cc = f"{shlex.quote(str(place / 'cc'))} -O2"
    (place / "c4py.toml").write_text(CONFIG.format(cc=json.dumps(cc)))
    out, junit = place / f"out {HOSTILE}", place / "new" / f"{HOSTILE}.xml"
    ended = c4py(
        *("fuzz", place, "--config", place / "c4py.toml", "--out", out, "--junit", junit, "--seed", 1),
        *("--method", "check", "--steps", 0, "--no-reduce", "--max-findings", 2, "--time", "5m", "--jobs", 1),
        cwd=root,
    )
    assert ended.returncode == 1, ended.stderr
    return Real(root, out, cc, junit, *finding_folders(out))


@pytest.fixture
def copy(real, tmp_path):
    """Of the real campaign, to change."""
    return Path(shutil.copytree(real.out, tmp_path / "copy"))


@pytest.fixture
def add_findings(real):
    """Adds so many crashes to a campaign's folder, and returns their ids."""

    def add(out, count):
        crash = load_finding(real.crash)
        findings = [
            replace(crash, signature=Signature("", f"crash in pass_{number}_"), files={})
            for number in range(count)
        ]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "fsync", lambda descriptor: None)
            return [save_finding(finding, out / "findings").name for finding in findings]

    return add


@pytest.fixture(scope="module")
def _chromium(need):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which(need("chromium"))
    for flag in BROWSER_FLAGS.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which(need("chromedriver")))) as driver:
        yield driver


@pytest.fixture
def show(_chromium, c4py, tmp_path):
    """Reports on a folder, and returns the browser at that page. The browser must have no complaint."""

    def open_report(folder, *arguments, status=0, env=None):
        page = tmp_path / "page.html"
        words = ["report", str(folder), "--out", str(page), *map(str, arguments)]
        ended = c4py(*words, env=env).returncode if env else group.main(words, standalone_mode=False)
        assert ended == status
        _chromium.get(page.as_uri())
        return _chromium

    yield open_report
    _chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    _chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert _chromium.get_log("browser") == []
