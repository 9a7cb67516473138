"""Ordinary compiles keep to an isolation's time, and none is made twice."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from isolate.coverage import background as module
from isolate.coverage.background import ALL, background
from isolate.coverage.profile import Profile
from isolate.engine import isolate
from isolate.failure import Failure, Kind, Outcome, Ruling
from isolate.settings import Plan
from targets.compilers.compiler import identify
from targets.toolchains.record import SourceFunction

MAIN = SourceFunction("a.cc", "main")


class Meter:
    """Each compile runs a line that tells its level, and takes one tick of the survey's clock."""

    def __init__(self, build):
        self.toolchain = SimpleNamespace(name="toy", cc="gcc", source=str(build), build=str(build))
        self.compiled = []

    def measure(self, call):
        self.compiled.append(tuple(call.arguments))
        lines = {"a.cc": {1: 5, 2 + ("-O0" in call.arguments): 1}}
        return SimpleNamespace(ok=True), Profile({MAIN: 1}, lines)


@pytest.fixture
def meter(tmp_path, monkeypatch, need):
    need("gcc")
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path / "cache"))
    return Meter(tmp_path)


@pytest.mark.parametrize("torn", [False, True])
def test_a_survey_that_meets_its_deadline_is_taken_up_again(meter, tmp_path, monkeypatch, torn):
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: len(meter.compiled)))
    assert background(meter, (), -1) == (Profile({}, {}), False)
    half = {1: ALL, 2: ALL // 2, 3: ALL // 2}
    assert background(meter, (), 1) == (Profile({MAIN: ALL}, {"a.cc": half}), False)
    (draft,) = (tmp_path / "cache/background").iterdir()
    if torn:
        draft.write_text(draft.read_text()[:-5])
    assert background(meter) == background(meter, (), -1) == background(Meter(tmp_path / "other"))
    assert len(meter.compiled) - len(set(meter.compiled)) == 2 * torn and not draft.exists()


def test_new_headers_do_not_make_the_survey_start_again(meter, tmp_path):
    (headers := tmp_path / "include").mkdir()
    meter.toolchain.cc = f"gcc -isystem {headers}"
    first = background(meter)
    (headers / "new").mkdir()
    os.utime(headers, (0, 0))
    assert background(meter, (), -1) == first


def test_an_isolation_does_not_wait_for_them(meter):
    failure = Failure("int a;", identify("gcc"), Kind.CRASH, lambda *_: Ruling(Outcome.FAIL))
    found = isolate(failure, meter, plan=Plan(seconds=0))
    assert not any(Path(arguments[-1]).parent.name == "ordinary" for arguments in meter.compiled)
    assert found.ranking()[0].file == "a.cc" and "ordinary programs" in found.notes[0]
