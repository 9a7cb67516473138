"""The mutation driver, on gcc behind a wrapper whose faults a variable selects."""

import json
import math
import os
import shlex
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.campaign import difference
from c4py.campaign.entries import CompilerOptions
from c4py.campaign.job import plan_job
from c4py.campaign.mutation import results
from c4py.campaign.mutation.compiler import built_in, parse_ids, users_own
from c4py.campaign.mutation.results import Kill, Result, Score
from c4py.campaign.mutation.trial import Trials
from c4py.campaign.runner import run_job
from c4py.cli.output import Output
from c4py.cli.progress import MutantProgress
from c4py.config import Config, Limits
from c4py.finding.folder import load_finding
from c4py.report.mutants import mutants_page, read_rows
from litmus.errors import InputError
from targets.toolchains import llvm_mutants
from targets.toolchains.mutants import Mutant
from targets.toolchains.record import Toolchain

WRAPPER = """#!/bin/sh
case $FAULT in
1) set -- -U__ATOMIC_SEQ_CST -D__ATOMIC_SEQ_CST=0 "$@";;
2) if grep -qs atomic_exchange test.c; then echo "test.c:1:1: internal compiler error: in f" >&2; exit 4; fi;;
3) set -- "$@" -fstack-protector-all -fno-omit-frame-pointer -fcf-protection;;
6) echo "no licence" >&2; exit 1;;
esac
if [ -n "$FAULT_LOG" ]; then printf '1\\n2\\n3\\n4\\n' >> "$FAULT_LOG"; fi
exec gcc "$@"
"""
QUICK = ("--method", "check", "--steps", 0, "--seed", 1, "--json")


def wrapper(folder, text=WRAPPER):
    folder.mkdir(exist_ok=True)
    (path := folder / "mutated").write_text(text)
    path.chmod(0o755)
    return "--cc", f"{shlex.quote(str(path))} -O1", "--variable", "FAULT"


@pytest.fixture(scope="module")
def trial(c4py, litmus, tools, tmp_path_factory):
    """Its command and its folder, with the record of each mutant and the summary."""
    out = tmp_path_factory.mktemp("mutants")
    command = ("mutants", litmus, *wrapper(tools), *QUICK, "--out", out, "--time", "1s")
    ended = c4py(*command, "--ids", "1-6", env={"FAULT": "1"})
    assert ended.status == 0, ended.stderr
    return command, out, {record["id"]: record for record in ended.records[:-1]}, ended.summary


def test_each_mutant_meets_its_fate(trial):
    *_, records, summary = trial
    fates = {n: (each["fate"], each["hit"], each["changed"], each["method"]) for n, each in records.items()}
    assert fates == {
        1: ("killed", True, True, "check"),
        2: ("killed", True, True, "crash"),
        3: ("survived", True, True, None),
        4: ("survived", True, False, None),
        5: ("survived", False, False, None),
        6: ("unknown", None, False, None),
    }
    assert "no licence" in records[6]["reason"]
    assert [summary[key] for key in ("mutants", "hit", "killed", "equivalent", "unknown")] == [6, 4, 2, 0, 1]


def test_a_kill_is_a_reduced_finding_that_replays(c4py, trial):
    path = trial[2][1]["path"]
    finding = load_finding(Path(path))
    assert finding.reduced and "FAULT=1" in finding.cc and "FAULT_LOG" not in finding.cc
    assert c4py("replay", path).status == 1


@pytest.mark.slow
def test_it_resumes_and_gives_only_survivors_more_time(c4py, trial):
    command, _, before, _ = trial
    assert c4py(*command, "--ids", "1,5").records[:2] == [before[1], before[5]]
    killed, survivor, _ = c4py(*command, "--ids", "1,5", "--time", before[5]["seconds"] * 1.2 + 0.5).records
    assert killed == before[1]
    assert survivor["subjects"] > before[5]["subjects"]


def test_results_of_other_terms_are_not_mixed_in(c4py, trial):
    ended = c4py(*trial[0], "--ids", "1", "--seed", 2)
    assert ended.status == 2 and "another seed" in ended.stderr


def test_the_report_has_the_matrix_the_plot_and_the_test(c4py, trial):
    assert c4py("report", trial[1], "--out", "page.html").status == 0
    page = Path("page.html").read_text()
    assert "Killed 2 of 6" in page and "2 kills, the last after" in page and "memory_order_seq_cst" in page
    assert "<b>[red]" not in page and "&lt;b&gt;[red]" in page


@pytest.mark.slow
def test_a_bug_that_the_plain_compiler_has_is_no_kill(c4py, litmus, tmp_path):
    always = wrapper(tmp_path, WRAPPER.replace("case $FAULT", "case 1"))
    record, summary = c4py("mutants", litmus, *always, *QUICK, "--ids", 1, "--time", "1s").records
    assert (record["fate"], summary["killed"]) == ("survived", 0)
    with Path("c4py-mutants/mutants/1/result.json").open() as stored:
        assert json.load(stored)["subjects"] > 0


@pytest.mark.slow
def test_a_mutant_that_is_interrupted_is_no_survivor(c4py, litmus, tools, until_jobs):
    process = c4py.start("mutants", litmus, *wrapper(tools), *QUICK, "--ids", 4, "--time", "1h")
    until_jobs(process, Path("c4py-mutants/mutants/4"), 1)
    os.kill(process.pid, signal.SIGINT)
    (summary,) = c4py.end(process).records
    assert (summary["mutants"], summary["stopped"]) == (0, True)


def trials_of(folder, files):
    seeded = users_own([wrapper(folder)[1]], "FAULT", [1])
    config = Config(out=folder, seed=1, steps=0, seconds=50, limits=Limits(batch=1))
    return Trials(seeded, config, files, CompilerOptions(methods=("check",)), MutantProgress(Output(True)))


def test_an_edited_test_is_not_taken_from_the_cache(litmus, tmp_path):
    path, text = tmp_path / "a.litmus", (litmus / "stores.litmus").read_text()
    trials = trials_of(tmp_path, [path])
    (entry,) = trials.entries(list(trials.seeded.commands), trials.seeded.mutants[0])
    entry = replace(entry, baseline_cache=tmp_path / "plain", random_flags=False)
    for order, fails in (("relaxed", False), ("seq_cst", True)):
        path.write_text(text.replace("seq_cst", order))
        assert bool(run_job(plan_job(trials.config, entry, 1, [path], math.inf)).failures) == fails


def test_another_releases_subjects_are_not_taken_from_the_cache(litmus, tmp_path, monkeypatch):
    files = [litmus / "stores.litmus"]
    trials = trials_of(tmp_path, files)
    (entry,) = trials.entries(list(trials.seeded.commands), trials.seeded.mutants[0])
    entry = replace(entry, baseline_cache=tmp_path / "plain", random_flags=False)
    job, sources_of = plan_job(trials.config, entry, 1, files, math.inf), difference.sources_of
    with monkeypatch.context() as older:
        older.setattr(difference, "version", lambda name: "0.0.1")
        older.setattr(difference, "sources_of", lambda *given: {0: sources_of(*given)[0] + "\n"})
        assert run_job(job).failures
    assert run_job(job).failures


def test_time_lost_to_trouble_is_given_again(tmp_path, monkeypatch):
    trials, asked = trials_of(tmp_path, []), []
    (mutant,) = trials.seeded.mutants
    results.save_result(tmp_path, Result(mutant, mutant.arches, 50, 0, 0, trouble="no licence"))
    monkeypatch.setattr(Trials, "_campaign", lambda *arguments: asked.append(arguments[-1]))
    trials.run(mutant)
    assert asked == [True]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("--cc", "gcc"), 2, "needs all of"),
        (("--cc", "gcc", "--variable", "A B", "--ids", "1"), 2, "not the name"),
        (("--list", "--family", "fence"), 2, "no family 'fence'"),
        ((), 3, "c4py toolchain build llvm-mutants"),
    ],
)
def test_a_mistake_is_explained(c4py, tmp_path, arguments, status, message):
    ended = c4py("mutants", *arguments, env={"C4PY_CACHE": str(tmp_path / "empty")})
    assert ended.status == status and message in ended.stderr
    assert not Path("c4py-mutants").exists()


def test_ids():
    assert parse_ids("3, 7-9,0..1,8") == [3, 7, 8, 9, 0, 1]
    for text in ("", "9-7", "1-", "a", "-1", "1-999999999999"):
        with pytest.raises(InputError):
            parse_ids(text)


def test_an_architecture_keeps_its_own_mutants_and_the_shared_ones():
    seeded = built_in(listing=True).only((), (), ["riscv64"])
    assert list(seeded.commands.values()) == ["riscv64"]
    families = {mutant.family for mutant in seeded.mutants}
    assert {"riscv", "orders"} <= families and "x86" not in families


def test_a_build_with_one_back_end_is_asked_for_no_other(monkeypatch):
    toolchain = Toolchain("llvm-mutants", "clang", "clang", "19", ("aarch64",), "source", "build")
    monkeypatch.setattr(llvm_mutants, "current", lambda: toolchain)
    seeded = built_in().only((), (), ())
    assert list(seeded.commands.values()) == ["aarch64"]
    assert all("aarch64" in mutant.arches for mutant in seeded.mutants)


def stored(out, number, equivalent="", kill=None):
    mutant = Mutant(number, f"m{number}", "fences", ("x86-64",), "a.cpp", "f", "drops <it>", equivalent)
    results.save_result(out, result := Result(mutant, mutant.arches, number, 10, 0, kill))
    return result


def test_a_kill_refutes_an_equivalence(tmp_path):
    kill = Kill("check", "x86-64", "forbidden-0")
    score = Score.of([stored(tmp_path, 1, "stronger", kill), stored(tmp_path, 2, "stronger")])
    assert (score.killed, score.equivalent, score.killable, score.median_seconds) == (1, 1, 1, 1)


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 2}', '{"version": 1, "mutant": 3}'])
def test_a_damaged_result_is_named_and_hides_no_other(tmp_path, text):
    for number in (1, 2):
        stored(tmp_path, number)
    (tmp_path / "mutants/m1/result.json").write_text(text)
    complaints = []
    page = mutants_page(tmp_path, read_rows(tmp_path, lambda path, error: complaints.append(str(error))))
    assert len(complaints) == 1 and "m1/result.json" in complaints[0]
    assert "Killed 0 of 1" in page and "drops &lt;it&gt;" in page


@pytest.mark.parametrize("damage", [{"seconds": math.nan}, {"subjects": math.inf}, {"kill": {"method": "?"}}])
def test_a_value_out_of_range_is_damage(tmp_path, damage):
    stored(tmp_path, 1, kill=Kill("check", "x86-64", "forbidden-0"))
    record = json.loads((path := tmp_path / "mutants/m1/result.json").read_text())
    path.write_text(json.dumps(record | damage | {"kill": record["kill"] | damage.get("kill", {})}))
    with pytest.raises(InputError, match="damaged"):
        results.load_result(path.parent)
