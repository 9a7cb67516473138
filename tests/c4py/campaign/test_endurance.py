"""A campaign outlasts kills, a full disk, and the loss of a host, a worker or its compiler."""

import json
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from benchmarks.campaign import kills
from c4py.campaign.scheduler import Scheduler
from c4py.campaign.store import StoreReader
from c4py.config import Entry
from harness.target import Target


@pytest.fixture
def closed_port():
    """Ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.slow
def test_kills_lose_and_duplicate_nothing(need, tmp_path):
    need("gcc")
    found = kills(tmp_path, 3)
    assert found.announced >= 2
    assert (found.lost, found.duplicated, found.miscounted_jobs, found.leftovers) == ([], [], 0, [])


def test_a_full_disk_stops_it_cleanly_and_it_resumes(c4py, crashing_cc, litmus, tmp_path):
    (tmp_path / "disk").mkdir()
    mount = ["unshare", "-rm", "sh", "-c"]
    small = "mount -t tmpfs -o size=128k none disk"
    if subprocess.run(["env", *mount, small], capture_output=True).returncode:
        pytest.skip("cannot mount a private tmpfs here")
    script = f'{small}; "$@"; status=$?; cp -a disk/out roomy; exit $status'
    arguments = ("fuzz", "--method=run", litmus, "--cc", crashing_cc, "--steps", "0", "--no-reduce", "--json")
    full = c4py(*arguments, "--out", "disk/out", "--time", "1m", before=[*mount, script, "sh"])
    assert (full.status, full.stdout) == (3, "")
    assert any(words in full.stderr.splitlines()[-1] for words in ("disk is full", "No space left"))
    assert not list((tmp_path / "roomy" / "findings").iterdir())
    assert c4py(*arguments, "--out", "roomy", "--time", "1m", "--max-findings", "1").status == 1


def test_the_jobs_of_a_host_that_is_down_go_to_another(
    c4py, litmus, config, closed_port, until_jobs, tmp_path
):
    (tmp_path / "ssh_config").write_text(
        "IdentityAgent none\nIdentityFile absent\nUserKnownHostsFile hosts\n"
    )
    text = f"""
        machines.far = {{address = "ssh:127.0.0.1:{closed_port}", ssh_config = "ssh_config", workers = 1}}
        compilers = [{{cc = "gcc", machine = "far", weight = 2}}, {{cc = "gcc"}}]
    """
    campaign = c4py.start(
        "fuzz", "--method=run", litmus, "--config", config(text), "--seed", "1", "--time", "1h", "--json"
    )
    try:
        while "trying again" not in (line := campaign.stderr.readline()):
            assert line
        until_jobs(campaign, tmp_path / "c4py-out", 1)
        with StoreReader(tmp_path / "c4py-out") as store:
            while 0 in store.open_jobs(1, "run gcc"):  # the first went to the host with more weight
                assert campaign.poll() is None
                time.sleep(0.05)
    finally:
        campaign.terminate()
    summary = c4py.end(campaign).summary
    far, near = summary["targets"]
    assert (far["subjects"], near["trouble"], summary["findings"], summary["lost_jobs"]) == (0, None, [], 0)
    assert str(closed_port) in far["trouble"]


def test_a_campaign_whose_only_host_is_down_fails(c4py, litmus, config, closed_port, tmp_path):
    (tmp_path / "ssh_config").write_text("IdentityAgent none\n")
    text = f'machines.far = {{address = "ssh:127.0.0.1:{closed_port}", ssh_config = "ssh_config"}}'
    ended = c4py(
        "fuzz", "--method=run", litmus, "--config", config(text), "--cc", "gcc", "--on", "far", "--time", "1h"
    )
    assert ended.status == 3
    assert "could not be tested" in ended.stderr


def test_the_job_of_a_killed_worker_is_run_again(c4py, litmus, config, until_jobs, tmp_path):
    campaign = c4py.start(
        "fuzz", "--method=run", litmus, "--cc", "gcc", "--config", config(), "-j1", "--time", "1h", "--json"
    )
    try:
        jobs = until_jobs(campaign, tmp_path / "c4py-out", 1)
        (worker,) = (each for each in psutil.Process(campaign.pid).children() if "fuzz" in each.cmdline())
        worker.kill()
        until_jobs(campaign, tmp_path / "c4py-out", jobs + 3)
    finally:
        campaign.terminate()
    ended = c4py.end(campaign)
    assert (ended.status, ended.summary["lost_jobs"]) == (0, 0)
    assert "works again" in ended.stderr


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and its two workers."""
    pytest.importorskip("distributed")
    processes = []

    def start(*words):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *words, *local]
        processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        note = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", note)
        for _ in range(2):
            start("worker", "--scheduler-file", note, "--nthreads", "1", "--no-nanny")
        while not (note.exists() and note.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        yield json.loads(note.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_dask_cluster_survives_the_loss_of_a_worker(
    c4py, dask, crashing_cc, litmus, config, until_jobs, tmp_path
):
    address, (_, *workers) = dask
    options = ("--config", config(), "--steps", "0", "--time", "1h", "--json")
    campaign = c4py.start(
        "fuzz", "--method=run", litmus, "--cc", crashing_cc, "--scheduler", address, *options
    )
    try:
        found = json.loads(campaign.stdout.readline())
        while not all(psutil.Process(worker.pid).children() for worker in workers):  # each has had a job
            time.sleep(0.05)
        assert not psutil.Process(campaign.pid).children()
        workers[0].send_signal(signal.SIGKILL)
        out = tmp_path / "c4py-out"
        until_jobs(campaign, out, until_jobs(campaign, out, 1) + 4)
    finally:
        campaign.terminate()
    ended = c4py.end(campaign)
    assert (ended.status, ended.summary["findings"], ended.summary["lost_jobs"]) == (1, [found], 0)
    with StoreReader(out) as store:
        assert len(store.open_jobs(ended.summary["seed"], f"run {crashing_cc}")) <= 2


def test_time_is_shared_by_weight():
    scheduler = Scheduler([Entry(Target("a"), weight=3), Entry(Target("b"))])
    for _ in range(400):
        place = scheduler.choose(0, lambda host: True)
        scheduler.started(place, 0)
        scheduler.ended(place, 0, 2.0 if place is scheduler.targets[0] else 0.5)
    assert scheduler.targets[0].spent / scheduler.targets[1].spent == pytest.approx(3, rel=0.05)


def test_pauses_double_up_to_a_minute_and_end_with_the_trouble():
    scheduler = Scheduler([Entry(Target("gcc", machine="ssh:far"))])
    (place,), now, pauses = scheduler.targets, 0.0, []
    scheduler.succeeded(place)
    for _ in range(10):
        pauses.append(scheduler.failed(place, "down", now, temporary=True))
        assert scheduler.choose(now, lambda host: True) is None
        now += pauses[-1]
        assert scheduler.choose(now, lambda host: host == "ssh:far") is place
    assert pauses == [0.5, 1, 2, 4, 8, 16, 32, 60, 60, 60]
    assert not scheduler.none_can_work
    scheduler.succeeded(place)
    assert scheduler.failed(place, "down", now, temporary=True) == 0.5
