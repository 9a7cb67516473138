"""Which failure triage takes next, and for how long it may go on."""

from concurrent.futures import Future
from dataclasses import replace

import pytest

from c4py.campaign import backlog as backlog_module
from c4py.campaign.backlog import Backlog
from c4py.campaign.job import JobResult, plan_job
from c4py.campaign.recorder import Recorder
from c4py.campaign.store import Store, TargetRow
from c4py.cli.output import Output
from c4py.cli.progress import ConsoleProgress
from c4py.config import Config, Entry
from c4py.findings.finding import Finding, Origin
from c4py.findings.signature import Signature
from c4py.triage.groups import resembles, traits
from harness.judge import case_of
from harness.observation import Observation, Verdict
from harness.target import Target
from isolate.settings import Isolating
from litmus.cat import load_model
from litmus.syntax import parse_test
from tests.samples import STORE_BUFFERING

LOST_ORDER, WRONG_VALUE = (0, 0), (0, 7)


def failure(name, state, ctype="atomic_int"):
    text = STORE_BUFFERING.format(name=name, write="atomic_store_explicit").replace("atomic_int", ctype)
    case = case_of(parse_test(text), load_model("c11"))
    seen = Observation(Verdict.FORBIDDEN, {state: 1}, frozenset([state]), 1)
    signature = Signature("gcc", f"forbidden in {name}")
    return Finding(signature, case, seen, Target("gcc"), (), "", "x86-64", "c11", Origin(name, text))


@pytest.fixture
def queue(need, tmp_path):
    need("gcc")
    config = Config(seed=1, out=tmp_path / "out", isolating=Isolating(enabled=False))
    with Store(config.out) as store:
        recorder, entry = Recorder(config, store, ConsoleProgress(Output(True))), Entry(Target("gcc"))

        def add(*failures):
            job = plan_job(config, entry, store.open_job(1, entry.stream), [], 0)
            recorder.record(job, JobResult(TargetRow("gcc", "gcc", "", "", "", "run"), failures=[*failures]))
            return config, store, recorder

        yield add


@pytest.mark.parametrize(("flood", "odd"), [(LOST_ORDER, WRONG_VALUE), (WRONG_VALUE, LOST_ORDER)])
def test_the_first_failure_with_another_symptom_goes_ahead_of_smaller_ones(queue, flood, odd):
    _, store, _ = queue(
        failure("a", flood), failure("bb", flood), failure("long", odd), failure("longer", odd)
    )
    assert [title.split()[-1] for title, *_ in store.pending_titles()] == ["long", "a", "bb", "longer"]


@pytest.mark.parametrize(("ctype", "familiar"), [("atomic_long", True), ("_Atomic __int128", False)])
def test_a_known_operation_is_familiar_at_another_width_below_128_bits(ctype, familiar):
    marks = traits(failure("wide", LOST_ORDER, ctype))
    assert resembles(marks, [Signature("gcc", "forbidden", ("seq_cst store",))]) is familiar


def test_plain_data_in_a_place_is_familiar_only_once_a_group_names_that_place():
    text = "C t\n{}\nstatic int d;\nP0(atomic_int* x) { d = 1; atomic_store(x, 1); }\nP1() {}\nlocations [d]"
    marks = traits(replace(failure("t", LOST_ORDER), case=case_of(parse_test(text), load_model("c11"))))
    groups = [("seq_cst store",), ("heap object", "plain access"), ("plain access", "static variable")]
    assert [resembles(marks, [Signature("gcc", "forbidden", each)]) for each in groups] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(("fruitful", "served"), [(True, 4), (False, 2)])
def test_only_triage_that_brings_nothing_new_uses_up_its_share(queue, monkeypatch, fruitful, served):
    config, store, recorder = queue(*(failure(name, LOST_ORDER) for name in "abcd"))
    clock = [0.0]
    monkeypatch.setattr(backlog_module, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))

    class Slow:
        size, calls = 1, 0

        def free(self, host):
            return True

        def submit(self, host, call):
            self.calls += 1
            signature = Signature("gcc", "forbidden", (f"fault {self.calls * fruitful}",))
            (future := Future()).set_result(replace(call.args[0], signature=signature, reduced=True))
            return future

    backlog = Backlog(config, store, recorder, workers := Slow(), ConsoleProgress(Output(True)))
    for _ in range(4):
        list(backlog.advance(1000))
        clock[0] += 100 if workers.calls < 3 else 0
    assert workers.calls == served
