"""The command contract of fuzz, findings and replay."""

import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from benchmarks.campaign import leftovers
from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.campaign.store import StoreReader
from c4py.config import Config
from c4py.finding.folder import listed
from targets.compilers.compiler import identify


@pytest.fixture(scope="module")
def caught(c4py, weakening_cc, tmp_path_factory):
    """A campaign that was given no tests."""
    folder = tmp_path_factory.mktemp("caught")
    (folder / "c4py.toml").write_text('[limits]\ntriage_time = "3s"\n[isolate]\nenabled = false\n')
    options = ("--config", "c4py.toml", "--time", "1m", "--seed", "1", "--max-findings", "1", "--json")
    return c4py("fuzz", "--method=run", "--cc", weakening_cc, *options, cwd=folder)


def test_a_bare_campaign_catches_weakened_stores(caught, weakening_cc):
    announced, summary = caught.records
    assert caught.status == 1
    assert summary["findings"] == [announced]
    assert announced["kind"] == "forbidden"
    assert announced["cc"].startswith(weakening_cc)
    assert summary["iterations"] > summary["subjects"] > 0
    assert [path.name for path in Path(announced["path"]).rglob("*.litmus")] == ["test.litmus"]


def test_a_finding_stands_alone(caught, tmp_path):
    folder = shutil.copytree(caught.records[0]["path"], tmp_path / "moved")
    assert "FORBIDDEN" in (folder / "histogram.txt").read_text()
    assert "gcc" in (folder / "command.txt").read_text().splitlines()[1]
    done = subprocess.run([folder / "reproduce.sh"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "FAULT: a forbidden state showed")
    assert not list(tmp_path.rglob("pwned"))


def test_replay_reproduces_and_confirms_a_fix(c4py, caught):
    found = caught.records[0]
    again = c4py("replay", found["path"], "--time", "1m", "--json")
    assert (again.status, again.summary["verdict"], again.summary["cc"]) == (1, "forbidden", found["cc"])
    fixed = c4py("replay", found["path"], "--cc", "gcc", "--time", "0.2s", "--json")
    assert (fixed.status, fixed.summary["verdict"]) == (0, "ok")


def test_findings_lists_what_fuzz_found_even_with_no_store(c4py, caught, tmp_path):
    found = caught.records[0]
    listing = c4py("findings", Path(found["path"]).parents[1], "--json")
    assert listing.status == 1
    assert [found.items() <= record.items() for record in listing.records] == [True]
    shutil.copytree(found["path"], tmp_path / "findings" / found["id"])
    (tmp_path / "findings" / "damaged").mkdir()
    damaged, whole = c4py("findings", tmp_path, "--json").records
    assert ("error" in damaged, whole["id"]) == (True, found["id"])


def test_crashes_make_one_group_and_the_other_tests_still_run(c4py, crashing_cc, litmus, config, tmp_path):
    arguments = (
        "fuzz",
        "--method=run",
        litmus,
        "--cc",
        crashing_cc,
        "--config",
        config(),
        "--steps",
        "0",
        "--json",
    )
    ended = c4py(*arguments, "--time", "1m", "--max-findings", "1", "--no-reduce")
    (found,) = ended.summary["findings"]
    assert (ended.status, found["kind"]) == (1, "compiler-crash")
    assert "in swap_it" in Path(found["path"], "output.txt").read_text()
    assert c4py("replay", found["path"]).status == 1

    resumed = c4py(*arguments, "--time", "0.1s")
    assert (resumed.status, len(resumed.records)) == (1, 1)
    assert [each["path"] for each in resumed.summary["findings"]] == [found["path"]]
    assert resumed.summary["seed"] == ended.summary["seed"]
    assert resumed.summary["subjects"] == ended.summary["subjects"] + resumed.summary["session"]["subjects"]
    with StoreReader(tmp_path / "c4py-out") as store:
        assert store.totals()["ok"] > 0
        assert store.hits()[found["id"]] > 1


def test_a_resume_reduces_a_finding_in_its_folder(c4py, crashing_cc, litmus):
    arguments = (
        "fuzz",
        "--method=run",
        litmus / "swaps.litmus",
        "--cc",
        crashing_cc,
        "--steps",
        "0",
        "-j1",
        "--json",
    )
    found, _ = c4py(*arguments, "--time", "0.1s", "--no-reduce").records
    folder = Path(found["path"])
    before = (folder / "test.litmus").read_text()
    campaign = c4py.start(*arguments, "--time", "1h")
    try:
        while not listed(folder).reduced:
            assert campaign.poll() is None
            time.sleep(0.05)
    finally:
        campaign.terminate()
    (summary,) = c4py.end(campaign).records
    assert [(each["id"], each["reduced"]) for each in summary["findings"]] == [(found["id"], True)]
    assert len((folder / "test.litmus").read_text()) < len(before)


def test_bad_and_racy_files_do_not_stop_the_rest(c4py, litmus, config, tmp_path):
    (tmp_path / "bad.litmus").write_text("C bad\n{ x = 0; }\nP0(int* x) { *x = ; }\nexists (x=1)\n")
    (tmp_path / "racy.litmus").write_text(
        "C racy\n{ x = 0; }\nP0(int* x) { *x = 1; }\nP1(int* x) { *x = 2; }\nexists (x=1)\n"
    )
    files = (tmp_path / "bad.litmus", tmp_path / "absent.litmus", litmus)
    ended = c4py(
        "fuzz", "--method=run", *files, "--cc", "gcc", "--config", config(), "--time", "0.1s", "--json"
    )
    *errors, summary = ended.records
    assert ended.status == 2
    assert {Path(error["file"]).name for error in errors} == {"bad.litmus", "absent.litmus"}
    assert "bad.litmus:3: " in ended.stderr
    assert summary["subjects"] > 0

    racy = c4py(
        "fuzz",
        "--method=run",
        tmp_path / "racy.litmus",
        "--cc",
        "gcc",
        "--out",
        "other",
        "--time",
        "1h",
        "--json",
    )
    assert (racy.status, racy.summary["racy"], racy.summary["subjects"]) == (3, 1, 0)


def test_a_file_that_one_compiler_refuses_still_serves_another(c4py, litmus, config, until_jobs, tmp_path):
    compilers = ("--cc", "gcc -D__atomic_exchange=@", "--cc", "gcc")
    options = ("--config", config(), "--steps", "0", "--time", "1h", "-j1", "--json")
    campaign = c4py.start("fuzz", "--method=run", litmus / "swaps.litmus", *compilers, *options)
    try:
        until_jobs(campaign, tmp_path / "c4py-out", 3)
    finally:
        campaign.terminate()
    error, summary = c4py.end(campaign).records
    assert "invalid C" in error["error"]
    assert summary["findings"] == []
    assert [target["subjects"] > 4 for target in summary["targets"]] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("fuzz", "--cc", "no-such-compiler"), 3, "no-such-compiler"),
        (("fuzz", "--cc", "gcc --no-such-flag"), 2, "--no-such-flag"),
        (("fuzz", "--time", "soon"), 2, "not a duration"),
        (("fuzz", "--cc", "gcc", "--out", os.devnull), 2, "not a folder"),
        (("fuzz", "--scheduler", "nonesuch://127.0.0.1:1"), 2, "not a scheduler's address"),
        (("replay", "."), 2, "not a finding's folder"),
        (("findings", "."), 2, "not a campaign's folder"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(c4py, tmp_path, arguments, status, message):
    ended = c4py(*arguments, "--json")
    assert (ended.status, ended.stdout) == (status, "")
    assert message in ended.stderr
    assert not list(tmp_path.iterdir())


def test_a_second_campaign_is_refused_and_ctrl_c_ends_the_first_cleanly(c4py, litmus, until_jobs, tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    arguments = ("fuzz", "--method=run", litmus, "--cc", "gcc", "--time", "1h", "--json")
    first = c4py.start(*arguments, env={"TMPDIR": str(scratch)}, start_new_session=True)
    try:
        until_jobs(first, tmp_path / "c4py-out", 1)
        second = c4py(*arguments)
    finally:
        os.killpg(first.pid, signal.SIGINT)
    assert second.status == 2
    assert "another campaign is running" in second.stderr
    ended = c4py.end(first)
    assert (ended.status, ended.summary["stopped"]) == (0, True)
    assert leftovers(scratch) == []
    with StoreReader(tmp_path / "c4py-out") as store:
        assert store.totals()["subjects"] == store.samples()[-1].subjects == ended.summary["subjects"]
        assert [(row.cc, row.method) for row in store.targets()] == [("gcc", "run")]
        assert store.transforms().total() > 0


def test_a_signal_to_the_workers_too_is_no_trouble_of_the_compiler(c4py, litmus, until_jobs, tmp_path):
    """As systemd and batch schedulers stop a job."""
    process = c4py.start("fuzz", "--method=run", litmus, "--cc", "gcc", "--time", "1h", "--json")
    until_jobs(process, tmp_path / "c4py-out", 1)
    campaign = psutil.Process(process.pid)
    workers = [each for each in campaign.children() if each.exe() == campaign.exe()]
    for each in (campaign, *workers):
        each.terminate()
    ended = c4py.end(process)
    assert workers and (ended.status, ended.summary["stopped"]) == (0, True)
    assert "died" not in ended.stderr


def test_a_terminal_gets_a_live_table_and_stdout_stays_json(c4py, litmus, config):
    ours, theirs = pty.openpty()
    arguments = (
        "fuzz",
        "--method=run",
        litmus,
        "--cc",
        "gcc -DX=[red]",
        "--config",
        config(),
        "--time",
        "0.1s",
        "--json",
    )
    with c4py.start(*arguments, stderr=theirs, env={"TERM": "xterm", "COLUMNS": "100"}) as campaign:
        os.close(theirs)
        screen = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                screen += chunk
        assert json.loads(campaign.stdout.read())["subjects"] > 0
    assert b"-DX=[red]" in screen.partition(b"machine")[2]
    assert screen.rfind(b"\x1b[?25h") > screen.rfind(b"\x1b[?25l")  # the cursor is back


def test_a_named_machine_gets_only_the_compilers_on_path_that_suit_it(need):
    cross = need("aarch64-linux-gnu-gcc")
    need("qemu-aarch64")
    entries = choose_entries(Config(), CompilerOptions(machine="qemu-aarch64"))
    assert cross in {entry.target.cc for entry in entries}
    assert {identify(entry.target.cc).arch.name for entry in entries} == {"aarch64"}
