"""Nothing that a user wrote in a finding's folder is lost, and a report leaks no value of a variable."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.finding.folder import load_finding, save_finding, update_finding
from c4py.finding.signature import Signature
from c4py.triage.ranking import FILE, load_ranked, save_ranked
from c4py.triage.report import with_report
from isolate.ranking.results import Ranked

SWAPS = "atomic_store(y, 1); atomic_exchange(x, 2);"


@pytest.fixture
def finding(lab):
    failure = lab.failure(lab.litmus(SWAPS), lab.crashing("bad", "grep -qs atomic_exchange test.c"))
    return replace(failure, files={"report.md": "first", "reproduce.sh": "first", "test.s": "first"})


def texts(folder, pattern="*"):
    return {path.name: path.read_text() for path in folder.glob(pattern) if path.is_file()}


def without_digests(folder):
    """As the first release wrote it."""
    record = json.loads((folder / "finding.json").read_text())
    del record["digests"]
    (folder / "finding.json").write_text(json.dumps(record))


def test_reduce_keeps_an_edited_report_every_time(cli, lab, finding):
    folder = save_finding(finding, lab.folder)
    (folder / "report.md").write_text("mine")
    for _ in range(2):
        assert cli("reduce", folder)[0] == 1
        update_finding(load_finding(folder), folder)
        assert (folder / "report.md").read_text() == "mine"
    assert not [*folder.glob("*.edited-*"), *folder.glob("*.old-*")]
    assert (folder / "test.litmus").read_text() in (folder / "report.new.md").read_text()


@pytest.mark.parametrize("older", [False, True])
def test_every_edited_or_added_file_survives(lab, finding, older):
    folder = save_finding(finding, lab.folder)
    if older:
        without_digests(folder)
    names = ["report.md", "reproduce.sh", "test.s", "command.txt", "test.litmus", "notes.txt", "plan.txt"]
    for name in names:
        (folder / name).write_text(f"my {name}")
    os.utime(folder / "finding.json", (0, 0))
    new = dict.fromkeys(["report.md", "reproduce.sh", "plan.txt"], "second")
    update_finding(replace(finding, files=new), folder)
    after = texts(folder)
    assert {f"my {name}" for name in names} <= set(after.values())
    assert [after[name] for name in new] == ["my report.md", "second", "second"]
    assert (after["notes.txt"], after["report.new.md"]) == ("my notes.txt", "second")


@pytest.mark.parametrize(("older", "kept"), [(False, []), (True, ["report.md.old-1", "test.s.old-1"])])
def test_files_that_were_not_edited_are_replaced(lab, finding, older, kept):
    folder = save_finding(finding, lab.folder)
    if older:
        without_digests(folder)
    update_finding(replace(finding, files={"report.md": "second", "reproduce.sh": "first"}), folder)
    assert (sorted(texts(folder, "*-1")), texts(folder, "*.md")) == (kept, {"report.md": "second"})
    assert not (folder / "test.s").exists()


def test_an_edited_ranking_is_kept(lab, finding):
    folder, ranked = save_finding(finding, lab.folder), Ranked("cc", "", (), (), "pass", (), 0, ("é",), 0.1)
    for _ in range(2):
        save_ranked(ranked, finding, folder)
    assert not texts(folder, "*-1")
    (folder / FILE).write_text(mine := (folder / FILE).read_text().replace('"pass"', '"mine"'))
    save_ranked(ranked, finding, folder)
    assert (texts(folder, "*-1"), load_ranked(finding, folder)) == ({f"{FILE}.edited-1": mine}, ranked)


def test_a_report_names_a_variable_without_its_value_and_the_finding_replays(cli, lab):
    cc = lab.crashing("bad", '[ -n "$KEY" ] && grep -qs exchange test.c && echo "$KEY" >&2', "$KEY")
    cc = f"env 'KEY=top  secret' {cc}"
    failure = lab.failure(lab.litmus(SWAPS), cc)
    folder = save_finding(with_report(replace(failure, signature=Signature(cc, "crash"))), lab.folder)
    (lab.folder / "in.c").write_text("exchange\n")
    reduced = Path(cli("reduce", "in.c", "--cc", cc, "--no-tools")[1][0]["path"])
    for report in (folder / "report.md", reduced / "report.md"):
        assert ("KEY=$KEY" in report.read_text(), "secret" in report.read_text()) == (True, False)
    assert cli("replay", folder)[0] == 1
