"""Trouble around a compiler makes no finding, and loses none."""

import contextlib
import os
import sqlite3
import time
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.campaign import recorder as recorder_module
from c4py.campaign.backlog import Backlog
from c4py.campaign.coordinator import Coordinator
from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.campaign.job import plan_job
from c4py.campaign.recorder import Recorder
from c4py.campaign.runner import run_job
from c4py.campaign.scheduler import Scheduler
from c4py.campaign.store import FILE, Store
from c4py.campaign.summary import summarise
from c4py.cli.output import Output
from c4py.cli.progress import ConsoleProgress
from c4py.cli.summary import conclude
from c4py.config import Config, Entry, Limits, Suppression, load_config
from c4py.finding.signature import Signature
from c4py.triage.examining import Examined
from harness.target import Target
from litmus.errors import EnvironmentFailure, InputError

ICE = 'grep -qs atomic_exchange test.c && { echo "internal compiler error: in swap" >&2; exit 4; }'


@pytest.fixture
def cc(need, tmp_path):
    """gcc, after whatever ``cc.first`` holds."""
    need("gcc")
    (tmp_path / "cc.first").write_text("")
    (tmp_path / "cc").write_text('#!/bin/sh\n. "$0.first"\nexec gcc "$@"\n')
    (tmp_path / "cc").chmod(0o755)
    return str(tmp_path / "cc")


def behave(cc, script):
    Path(f"{cc}.first").write_text(script)


@pytest.fixture
def job(cc, litmus, tmp_path):
    config = Config(seed=1, steps=0, out=tmp_path, limits=Limits(batch=1))
    entry = Entry(Target(cc), random_flags=False)
    return plan_job(config, entry, 0, [litmus / "swaps.litmus"], time.time() + 600)


class Inline:
    """Workers that make each call at once."""

    size = 1

    def allot(self, host, slots):
        pass

    def free(self, host):
        return True

    def submit(self, host, call):
        future = Future()
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        return future


@pytest.fixture
def waiting(cc, job, tmp_path):
    """A store in which a crash awaits triage, its recorder and its backlog."""
    behave(cc, ICE)
    config, progress = Config(out=tmp_path / "out"), ConsoleProgress(Output(True))
    with Store(config.out) as store:
        recorder = Recorder(config, store, progress)
        store.open_job(job.seed, job.entry.stream)
        recorder.record(job, run_job(job))
        assert store.waiting() == 1
        yield store, recorder, Backlog(config, store, recorder, Inline(), progress)


def test_a_compiler_that_begins_to_crash_on_everything_is_out_of_order(cc, job):
    assert run_job(job).counts["ok"] == 1
    behave(cc, 'case "$*" in *-c*) kill -BUS $$;; esac')  # as while its library is overwritten
    with pytest.raises(EnvironmentFailure, match="trivial program"):
        run_job(job)


def test_a_compiler_that_always_crashed_on_everything_is_a_finding(cc, job):
    behave(cc, 'case "$*" in *-c*) kill -SEGV $$;; esac')
    assert [failure.kind for failure in run_job(job).failures] == ["compiler-crash"]


@pytest.mark.parametrize(
    ("times", "failing"), [(3, "echo 'error: the server is away' >&2; exit 1"), (1, "kill -SEGV $$")]
)
def test_a_failure_that_passes_is_no_finding(cc, job, times, failing):
    early = f'echo >>"$0.calls" && [ "$(wc -l <"$0.calls")" -le {times} ]'
    behave(cc, f"if grep -qs atomic_exchange test.c && {early}; then {failing}; fi")
    result = run_job(job)
    assert (result.failures, result.counts["unknown"]) == ([], 1)


def test_a_finding_names_the_version_that_failed(cc, job):
    run_job(job)
    behave(cc, f'[ "$1" = --version ] && {{ echo "gcc 99.1"; exit; }}\n{ICE}')
    assert [failure.banner for failure in run_job(job).failures] == ["gcc 99.1"]


def test_a_hang_is_proven_only_once(cc, job):
    behave(cc, "grep -qs atomic_exchange test.c && exec sleep 600")
    job = replace(job, entry=replace(job.entry, target=Target(cc, compile_seconds=0.05)))
    (hang,) = run_job(job).failures
    later = run_job(replace(job, known=[hang.signature]))
    assert (hang.kind, later.failures, later.counts["unknown"]) == ("compiler-timeout", [], 1)


def test_a_suppressed_crash_is_settled(cc, job, tmp_path):
    behave(cc, ICE)
    config = Config(out=tmp_path / "out", suppressions=(Suppression(kind="compiler-crash"),))
    with Store(config.out) as store:
        recorder = Recorder(config, store, ConsoleProgress(Output(True)))
        store.open_job(job.seed, job.entry.stream)
        recorder.record(job, run_job(job))
    assert (recorder.findings, recorder.catalogue.signatures) == ([], [Signature(str(cc), "in swap")])


def test_a_host_that_comes_up_late_may_refuse_us_while_it_boots():
    scheduler = Scheduler([Entry(Target("gcc", machine="ssh:far"))])
    (place,), retired = scheduler.targets, []
    for minute in range(15):
        scheduler.failed(place, "no", 60.0 * minute, temporary=minute < 10)
        retired.append(place.retired)
    assert retired == [False] * 14 + [True]


def test_a_missing_baseline_shows_before_a_failure_needs_it(job):
    with pytest.raises(EnvironmentFailure, match="no-such-baseline"):
        run_job(replace(job, entry=replace(job.entry, baseline="no-such-baseline")))


def test_triage_waits_for_a_compiler_that_is_away(cc, waiting):
    store, _, backlog = waiting
    os.remove(cc)
    assert [found for _ in range(2) for found in backlog.advance(600)] == []
    assert store.waiting() == 1
    assert [found.kind for found in backlog.finish()] == ["compiler-crash"]


@pytest.mark.parametrize("ending", [False, True])
def test_a_damaged_failure_in_the_store_does_not_stop_the_campaign(waiting, ending):
    store, _, backlog = waiting
    with contextlib.closing(sqlite3.connect(store.path)) as db, db:
        db.execute("UPDATE pending SET failure = x'00'")
    assert list(backlog.finish() if ending else backlog.advance(600)) == []
    assert store.waiting() == 0


def test_failures_that_cannot_be_reduced_do_not_fill_the_list(waiting, monkeypatch):
    monkeypatch.setattr(recorder_module, "MOST_UNREDUCED", 2)
    store, recorder, _ = waiting
    ((title, *_),) = store.pending_titles()
    crash = recorder.failure(title)
    rare = replace(crash, seen=replace(crash.seen, verdict=crash.kind.RUN_TIMEOUT))

    def is_saved(failure, name):
        return bool(
            recorder.settle(name, Examined(replace(failure, signature=Signature("gcc", name), cause=None)))
        )

    assert [is_saved(rare, f"run-timeout in {number}") for number in range(3)] == [True, True, False]
    assert is_saved(replace(rare, reduced=True), "run-timeout with a fence")
    assert all(is_saved(crash, f"in pass {number}") for number in range(3))
    assert store.totals()["dropped"] == 1


def test_a_damaged_finding_and_an_unused_machine_are_reported(c4py, cc, litmus, config, tmp_path):
    (tmp_path / "c4py-out" / "findings" / "forbidden-0123456789").mkdir(parents=True)
    path = config(f'machines.spare.address = "qemu-aarch64"\ncompilers = [{{cc = "{cc}"}}]')
    ended = c4py("fuzz", "--method=run", litmus, "--config", path, "--time", "0.1s", "--json")
    assert ended.status == 2
    assert "nothing runs on spare" in ended.stderr
    assert "finding.json" in ended.records[0]["error"]


def test_findings_outlast_a_store_that_has_lost_its_tables(c4py, waiting, tmp_path):
    store, _, backlog = waiting
    (found,) = backlog.finish()
    with contextlib.closing(sqlite3.connect(store.path)) as db, db:
        db.execute("DROP TABLE groups")
    listing = c4py("findings", tmp_path / "out", "--json")
    assert (listing.status, listing.summary["id"]) == (1, found.id)
    assert f"{FILE}: no such table: groups; move it away" in listing.stderr


def test_a_campaign_that_ends_with_nothing_working_has_failed(tmp_path):
    config = Config(seed=1, out=tmp_path, entries=(Entry(Target("a")), Entry(Target("b"))))
    with Store(tmp_path) as store:
        campaign = Coordinator(config, [], store, Inline(), ConsoleProgress(Output(True)), 0)
        campaign.counts["subjects"] = 1
        for place in campaign.scheduler.targets:
            campaign.scheduler.succeeded(place)
            place.judged = 1
        for place in campaign.scheduler.targets:
            assert conclude(summarise(campaign, store), Output(True)) == 0
            for now in (0, 100):
                campaign.scheduler.failed(place, "it is gone", now, temporary=True)
        with pytest.raises(EnvironmentFailure, match="it is gone"):
            conclude(summarise(campaign, store), Output(True))


def test_a_flag_set_that_the_compiler_refuses_is_a_mistake(config, need):
    path = config(f'[[compilers]]\ncc = "{need("gcc")}"\nflag_sets = ["-O1", "-O2 -fno-such-flag"]')
    with pytest.raises(InputError, match="no-such-flag"):
        choose_entries(load_config(path), CompilerOptions())
