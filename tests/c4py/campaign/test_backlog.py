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
from c4py.finding.finding import Finding, Origin
from c4py.finding.folder import REPORT
from c4py.finding.signature import Signature
from c4py.triage.examining import Examined
from harness.judge import case_of
from harness.observation import Observation, Verdict
from harness.target import Target
from isolate.settings import Isolating
from litmus.cat import load_model
from litmus.syntax import parse_test
from tests.samples import STORE_BUFFERING

LOST_ORDER, WRONG_VALUE = (0, 0), (0, 7)


def failure(name, state):
    text = STORE_BUFFERING.format(name=name, write="atomic_store_explicit")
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


@pytest.mark.parametrize(
    ("fruitful", "waiting", "left", "served"),
    [(True, 4, 1000, 4), (False, 4, 1000, 2), (False, 4, 30, 4), (False, 20, 10_000, 4)],
)
def test_triage_that_brings_nothing_new_keeps_to_its_share_unless_failures_would_be_left(
    queue, monkeypatch, fruitful, waiting, left, served
):
    config, store, recorder = queue(*(failure(f"t{number}", LOST_ORDER) for number in range(waiting)))
    clock = [0.0]
    monkeypatch.setattr(backlog_module, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))

    class Slow:
        size, calls, idle = 1, 0, True

        def free(self, host):
            return self.idle

        def submit(self, host, call):
            self.calls, self.idle = self.calls + 1, False
            signature = Signature("gcc", "forbidden", (f"fault {self.calls * fruitful}",))
            finding = replace(call.args[0], signature=signature, reduced=True, files={REPORT: ""})
            (future := Future()).set_result(Examined(finding))
            return future

    backlog = Backlog(config, store, recorder, workers := Slow(), ConsoleProgress(Output(True)))
    for _ in range(4):
        workers.idle = True
        list(backlog.advance(left))
        clock[0] += 100 if workers.calls < 3 else 0
    assert workers.calls == served
