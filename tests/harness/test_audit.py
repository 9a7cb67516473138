"""What a machine did, our model of its processor must allow."""

import os
import platform

import pytest

from harness.audit import contradictions
from harness.bench import open_bench
from harness.judge import case_of
from harness.observation import Effort
from harness.target import Target
from litmus.cat import load_model
from litmus.syntax import read_test
from targets.isa.base import Isa


def test_a_model_that_forbids_what_the_machine_did_is_our_fault(desk, fenceless, monkeypatch):
    if platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two x86 cores")
    case, bench = case_of(read_test(desk.buffering()), load_model("c11")), open_bench(Target(fenceless))
    (seen,) = bench.observe([case], Effort(seconds=60, stop_after=1))
    assert seen.forbidden
    assert not list(contradictions([(case, seen)], bench))
    strict = desk.write("strict.cat", '"SC"\nacyclic po | rf | co | fr as sc\n')
    monkeypatch.setattr(Isa, "model", lambda isa, *_: load_model(strict, isa.tags))
    monkeypatch.setattr("harness.audit._RERUN", Effort(seconds=60, stop_after=1))
    ((_, cause),) = contradictions([(case, seen)], bench)
    assert "0:r0=0; 1:r0=0;" in cause
