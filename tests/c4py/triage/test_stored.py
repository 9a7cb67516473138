"""Finding folders that are edited or damaged, and failures that take long to show."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.cli import main
from c4py.finding.finding import Finding, Origin
from c4py.finding.folder import load_finding, save_finding
from c4py.finding.signature import Signature
from c4py.triage.report import with_report
from c4py.triage.stored import open_finding
from harness.judge import case_of
from harness.observation import Observation, Verdict
from harness.target import Partner, Target
from litmus.cat import load_model
from litmus.errors import InputError

SWAPS = "atomic_store(y, 1); atomic_exchange(x, 2);"
FORBIDDEN = Observation(Verdict.FORBIDDEN, {(7,): 1}, frozenset([(7,)]), 1, 0.1)


def claimed(lab, seen=FORBIDDEN, cc="gcc", body=SWAPS, **target):
    test = lab.litmus(body, observed="x;")
    case, origin = case_of(test, load_model("c11")), Origin(test.name, test.text)
    return Finding(Signature(cc, "title"), case, seen, Target(cc, **target), (), "", "", "c11", origin)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("seconds", "1", "seconds must be a number"),
        ("seconds", float("nan"), "seconds must be finite"),
        ("iterations", None, "iterations must be a whole number"),
        ("flags", "-g", "flags must be a list"),
        ("flags", [1], "flags must be a string"),
        ("message", None, "message must be a string"),
        ("kind", "ok", "kind must be a failure"),
        ("target", {"cc": 1}, "target.cc must be a string"),
        ("target", {"cc": "gcc", "compile_seconds": -1}, "compile_seconds must be"),
        ("target", {"cc": "gcc", "family": {"name": "own", "macro": "("}}, "bad pattern"),
        ("origin", {}, "origin.source is missing"),
        ("allowed", [{"y": 0}], "a state has no value for x"),
        ("text", "C t\n{ }\nP0(int* x) { ? }", "text, line 3"),
        ("model", "c99", "no such model"),
        ("allowed", [], "does not hold"),
        ("text", "C t\n{ }\nP0(int* x) { *x = 2; }\nP1(int* x) { *x = 2; }\nexists (x=7)", "data race"),
    ],
)
def test_a_damaged_record_is_refused(key, value, cause, lab):
    record = save_finding(claimed(lab), lab.folder) / "finding.json"
    assert open_finding(record).seen == FORBIDDEN
    record.write_text(json.dumps({**json.loads(record.read_text()), key: value}))
    with pytest.raises(InputError, match=f"finding.json: .*{cause}"):
        open_finding(record)


@pytest.mark.parametrize(
    ("kind", "title", "signature"),
    [
        ("forbidden", "gcc: forbidden with a, b c", Signature("gcc", "forbidden", ("a", "b c"))),
        ("forbidden", "gcc: forbidden in SB", Signature("gcc", "forbidden in SB")),
        ("run-crash", "gcc: ended with 4 with a", Signature("gcc", "ended with 4", ("a",))),
        ("compiler-crash", "gcc: verify: mode with b, a", Signature("gcc", "verify: mode with b, a")),
        ("forbidden", "my own: words with a", Signature("", "my own: words with a")),
    ],
)
@pytest.mark.parametrize("has_group", [False, True])
def test_an_older_or_edited_title_is_kept_and_gets_a_signature(lab, kind, title, signature, has_group):
    path = save_finding(claimed(lab), lab.folder) / "finding.json"
    record = {**json.loads(path.read_text()), "kind": kind, "title": title}
    path.write_text(json.dumps({key: each for key, each in record.items() if has_group or key != "group"}))
    assert (load_finding(path).signature, signature.title) == (signature, title)


def test_a_stored_case_is_read_back_whole(lab):
    finding = claimed(lab)
    folder = save_finding(finding, lab.folder)
    assert finding.case.follows_orders
    assert load_finding(folder).case == open_finding(folder).case == finding.case


def test_a_compiler_that_is_right_to_refuse_the_test_has_no_finding(lab):
    folder = save_finding(claimed(lab, body="int odd = 1;"), lab.folder)
    status, said = lab.c4py("replay", folder, "--cc", "gcc -Dodd=1")
    assert (status, "invalid C" in said) == (2, True)


def test_reducing_keeps_edits_and_leaves_no_file_of_the_larger_test(lab):
    failure = lab.failure(lab.litmus(SWAPS), lab.crashing("bad", "grep -qs atomic_exchange test.c"))
    folder = save_finding(replace(failure, files={"test-2.s": "stale"}), lab.folder)
    assert lab.c4py("reduce", folder)[0] == 1
    assert not [*folder.glob("*.s"), *folder.glob("*.edited-*")]
    (folder / "test.c").write_text("by C-Vise")
    assert lab.c4py("reduce", folder)[0] == 1
    assert [each.read_text() for each in folder.glob("*.edited-*")] == ["by C-Vise"]


def test_a_finding_takes_no_option_that_it_would_ignore(lab):
    status, said = lab.c4py("reduce", save_finding(claimed(lab), lab.folder), "--model", "sc")
    assert (status, "are for a file" in said) == (2, True)


def test_too_little_time_to_try_is_no_pass(lab):
    status, said = lab.c4py("reduce", save_finding(claimed(lab), lab.folder), "--time", "0.000001s")
    assert (status, "more --time" in said) == (3, True)


def test_a_compiler_s_hang_is_reduced_under_a_shorter_limit(lab, monkeypatch):
    limits = []

    def observe(cases, compiler, machine, compile_seconds, effort):
        limits.append(compile_seconds)
        hangs = ["exchange" in case.test.text for case in cases]
        return [Observation(Verdict.COMPILER_TIMEOUT if each else Verdict.OK) for each in hangs]

    monkeypatch.setattr("harness.stress.method.observe", observe)
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    folder = save_finding(claimed(lab, Observation(Verdict.COMPILER_TIMEOUT)), lab.folder)
    with pytest.raises(SystemExit) as stop:
        main(["reduce", str(folder), "--time", "60s"])  # less than one proof of a hang takes
    finding = load_finding(folder)
    assert (stop.value.code, finding.reduced, "store" in finding.case.test.text) == (1, True, False)
    assert (set(limits[:-1]), limits[-1]) == ({0.2}, 10)


def test_a_c_file_that_hangs_is_reduced_and_its_folder_can_be_given_again(lab):
    cc = lab.wrapper("slow", "grep -qs forever test.c && exec sleep 60")
    (lab.folder / "c4py.toml").write_text("[limits]\ncompile_time = '0.1s'\n")
    (lab.folder / "in.i").write_text("forever\n" + "/* a large file */\n" * 60_000)
    status, (record,) = lab.c4py("reduce", "in.i", "--cc", cc, "--config", "c4py.toml", "--no-tools")
    assert (status, record["kind"], record["reduced"]) == (1, "compiler-timeout", True)
    assert Path(record["path"], "test.c").read_text() == "forever\n"
    assert lab.c4py("reduce", record["path"], "--cc", "gcc")[1].count("does not crash") == 1


def test_the_report_of_mixed_code_shows_each_compiler_s_file(lab):
    files = {"test.c": "first part", "test-2.c": "second part", "test.s": "\tnop"}
    mixed = replace(claimed(lab, method="check", partners=(Partner("other"),)), files=files)
    report = with_report(mixed).files["report.md"]
    assert "gcc -c test.c\nother -c test-2.c" in report and "second part" in report
