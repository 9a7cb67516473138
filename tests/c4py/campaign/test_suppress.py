"""``c4py suppress``, and what a campaign does with a fault that it knows."""

import json
import math
import random
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.campaign.job import plan_job
from c4py.campaign.recorder import Recorder
from c4py.campaign.runner import run_job
from c4py.campaign.steering import steer
from c4py.campaign.store import Store
from c4py.campaign.supply import Subject
from c4py.cli import group
from c4py.cli.output import Output
from c4py.cli.progress import ConsoleProgress
from c4py.config import Config, Entry, Limits, load_config
from c4py.finding.folder import listed, load_finding, save_finding
from c4py.triage.causes.known import known_from
from c4py.triage.causes.measuring import with_cause
from c4py.triage.causes.probe import CHECKING
from c4py.triage.examining import Examined
from harness.target import Target
from litmus.errors import InputError


def job_for(config, cc, litmus, known=(), number=0):
    entry = Entry(Target(cc, method="check"), random_flags=False)
    return replace(plan_job(config, entry, number, [litmus / "stores.litmus"], math.inf), known_faults=known)


def session(config, litmus, *compilers):
    """The recorder after a job for each compiler, the counts, and how many failures wait."""
    config = replace(config, seed=1, steps=0, out=Path("out"), limits=Limits(batch=1))
    with Store(config.out) as store:
        recorder = Recorder(config, store, ConsoleProgress(Output(True)))
        for cc in compilers:
            job = job_for(config, cc, litmus, recorder.faults.all(), store.open_job(1, f"check {cc}"))
            recorder.record(job, run_job(job))
        return recorder, store.totals(), store.waiting()


@pytest.fixture(scope="module")
def weak(need, weakening_cc):
    need("gcc")
    return f"{weakening_cc} -O1"


@pytest.fixture(scope="module")
def finding(weak, litmus, tmp_path_factory):
    config = Config(seed=1, steps=0, limits=Limits(batch=1))
    (failure,) = run_job(job_for(config, weak, litmus)).failures
    return save_finding(replace(with_cause(failure), reduced=True), tmp_path_factory.mktemp("findings"))


def suppress(finding, *more, config="c4py.toml"):
    return group.main(["suppress", str(finding), "--config", config, *more], standalone_mode=False)


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b'\xef\xbb\xbf# mine\r\n[[suppress]]  # old\r\ntitle = "x"\r\n\r\n# small\r\n[limits]\r\nbatch = 4',
        b'suppress = [{title = "x"}]  # inline\n',
    ],
)
def test_an_entry_is_added_once_and_the_rest_of_the_file_stays(finding, text):
    path, reason = Path("c4py.toml"), 'a "b"\n\\ # c\n[d]'
    path.write_bytes(text)
    path.chmod(0o600)
    assert suppress(finding, "--reason", reason, "--url", "https://example.org/1") == 0
    written, rule = path.read_bytes(), load_config(path).suppressions[-1]
    assert written.startswith(text) or written.endswith(b"]  # inline\n")
    assert (rule.cause, rule.url, rule.reason) == (listed(finding).cause, "https://example.org/1", reason)
    assert path.stat().st_mode & 0o777 == 0o600
    assert suppress(finding) == 0
    assert path.read_bytes() == written


def test_a_config_that_cannot_be_read_is_left_alone(finding):
    Path("c4py.toml").write_text("tiem = 3\n")
    with pytest.raises(InputError, match="did you mean 'time'"):
        suppress(finding)
    assert [path.read_text() for path in Path().iterdir()] == ["tiem = 3\n"]


def test_a_finding_with_no_cause_whose_compiler_is_gone_is_matched_by_its_id(finding):
    old = load_finding(finding)
    folder = save_finding(replace(old, cause=None, target=Target("no-such-cc")), Path())
    assert [suppress(folder, config="new/c4py.toml") for _ in range(2)] == [0, 0]
    assert tomllib.loads(Path("new/c4py.toml").read_text())["suppress"] == [{"id": old.id}]


@pytest.mark.parametrize(("cc", "hidden", "passing"), [("{} -g", 1, []), ("gcc -O2", 0, [("gcc -O2",)])])
def test_a_suppressed_fault_is_quiet_in_another_build_and_its_fix_is_noticed(
    finding, weak, litmus, monkeypatch, cc, hidden, passing
):
    monkeypatch.setattr("c4py.campaign.steering._MOST_STEERED", 0)
    suppress(finding)
    recorder, counts, waiting = session(load_config(Path("c4py.toml")), litmus, cc.format(weak))
    assert (counts["suppressed"], waiting) == (hidden, 0)
    assert [each.passing for each in recorder.faults.unmatched()] == passing


def test_a_finding_lists_the_other_compilers_that_have_its_fault(finding, weak, litmus):
    Path("out/findings").mkdir(parents=True)
    folder = save_finding(load_finding(finding), Path("out/findings"))
    _, _, waiting = session(Config(), litmus, "gcc", f"{weak} -g")
    affected = json.loads((folder / "finding.json").read_text())["affected"]
    assert (waiting, [each["cc"] for each in affected]) == (0, [f"{weak} -g"])


def test_another_cause_under_the_same_title_is_another_finding(finding):
    first = load_finding(finding)
    second = replace(first, cause=replace(first.cause, operations=()))
    with Store(Path("out")) as store:
        recorder = Recorder(Config(out=Path("out")), store, ConsoleProgress(Output(True)))
        saved = [recorder.settle("waiting", Examined(each)) for each in (first, second, first)]
    assert [bool(each) for each in saved] == [True, True, False]


def test_most_tests_get_the_workaround_of_a_common_fault_and_some_stay(finding):
    found = load_finding(finding)
    subjects, known = [Subject(found.case.test, found.case)] * 30, known_from("store", found)
    common, rare = (steer(subjects, [replace(known, hit_rate=rate)], random.Random(1)) for rate in (0.5, 0))
    assert 0 < common.tried["store"] < 15 < len(common.subjects) == rare.tried["store"]
    rewritten = list({each.case for each in common.subjects if each.rewritten})
    assert [each.verdict for each in found.bench().observe(rewritten, CHECKING)] == ["ok"]
