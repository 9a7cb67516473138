"""Checked failures in a campaign, and all that works on their folders."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.config import Config

ONE_FINDING = ("--method", "check", "--max-findings", "1", "--time", "5m", "--seed", "1", "--json")


def found(desk, *commands, steps=3, isolating="enabled = false"):
    test = desk.buffering(extra="atomic_fetch_add(x, 0);")
    tables = "".join(f"[[compilers]]\ncc = {json.dumps(cc)}\nrandom_flags = false\n" for cc in commands)
    config = desk.write("c.toml", f"{tables}[limits]\nbatch = 2\nworkers = 1\n[isolate]\n{isolating}\n")
    done = desk.c4py("fuzz", test, "--config", config, *ONE_FINDING, f"--steps={steps}")
    assert done.returncode == 1
    (finding,) = done.records[-1]["findings"]
    return finding, Path(finding["path"])


def wrapped(desk, cc):
    """Another compiler would inherit the flag that gives this one its fault."""
    path = Path(desk.write("wrapped-cc", f'#!/bin/sh\nexec {cc} "$@"\n'))
    path.chmod(0o755)
    return str(path)


def reproduce(folder, **variables):
    done = subprocess.run([folder / "reproduce.sh"], capture_output=True, env={**os.environ, **variables})
    return done.returncode


@pytest.mark.slow
def test_no_evidence_holds_the_value_of_a_variable(desk, x86, fenceless):
    _, folder = found(
        desk, f"env -u UNSET TOKEN=hidden123 {wrapped(desk, fenceless)}", isolating='time = "2s"'
    )
    holders = {path.name for path in folder.iterdir() if path.is_file() and "hidden123" in path.read_text()}
    assert holders <= {"finding.json", "isolation.json", "command.txt", "reproduce.sh"}
    assert "TOKEN=$TOKEN" in (folder / "disassembly.txt").read_text()


def test_a_checked_finding_stands_alone_replays_and_bisects(desk, x86, fenceless):
    fenceless = wrapped(desk, fenceless)
    finding, folder = found(desk, fenceless)
    assert (finding["kind"], finding["reduced"]) == ("forbidden", True)
    assert "fetch_add" not in (folder / "test.litmus").read_text()
    assert "W x=" in (folder / "execution.txt").read_text()
    assert "<svg" in (folder / "execution.svg").read_text()
    assert "mov" in (folder / "disassembly.txt").read_text()
    assert "## Execution" in (folder / "report.md").read_text()
    assert [reproduce(folder), reproduce(folder, CC=x86), reproduce(folder, CC="no-such-cc")] == [1, 3, 3]
    assert desk.c4py("replay", folder).returncode == 1
    assert desk.c4py("replay", folder, "--cc", x86).returncode == 0
    last = desk.c4py("bisect", folder, "--cc", x86, "--cc", fenceless, "--json").records[-1]
    assert (last["last_good"], last["first_bad"]) == (x86, fenceless)


@pytest.mark.slow
def test_a_campaign_mixes_its_compilers(desk, x86, leading):
    # Growth could spell a load in a way that the header leaves alone, which would fail without mixing.
    finding, folder = found(desk, x86, leading, steps=0)
    assert finding["kind"] == "abi-mismatch"
    assert finding["cc"] == f"{x86} + {leading}"
    assert json.loads((folder / "finding.json").read_text())["target"]["partners"][0]["cc"] == leading
    assert [reproduce(folder), reproduce(folder, CC2="no-such-cc")] == [1, 3]
    (again,) = desk.c4py("replay", folder, "--json").records
    assert (again["verdict"], again["kind"], again["reproduced"]) == ("forbidden", "abi-mismatch", True)
    assert desk.c4py("reduce", folder, "--json").records[-1]["kind"] == "abi-mismatch"


def test_a_target_with_no_machine_is_checked_and_only_one_abi_is_mixed(need):
    commands = [f"{need('clang-16')} --target=aarch64-linux-gnu -march=armv9.2-a+sme", need("gcc")]
    targets = [entry.target for entry in choose_entries(Config(), CompilerOptions(commands))]
    assert [each.method for each in targets if each.cc == "gcc" and not each.partners] == ["run", "check"]
    assert [each.method for each in targets if each.cc != "gcc" and not each.partners] == ["check"]
    assert all(partner.cc == each.cc for each in targets for partner in each.partners)


def test_reduce_checks_a_file_whose_failure_no_run_here_can_show(desk, need):
    weakened = f"{need('clang-16')} --target=aarch64-linux-gnu -O1 -D__ATOMIC_SEQ_CST=0"
    done = desk.c4py("reduce", desk.buffering(), "--cc", weakened, "--json")
    (record,) = done.records
    assert (done.returncode, record["kind"], record["statements"]) == (1, "forbidden", 4)
    assert desk.c4py("explain", record["path"], "--json").records[0]["answer"] == "forbidden"
