import os
import signal
import subprocess
import time
from functools import partial

import pytest

from c4py.system.pool import Pool, WorkerLost, usable_cores
from targets.machines.cores import alone, aside, join_lane, lanes, working
from tests.sshd import eventually
from tests.targets.machines.test_machines import alive


def test_results_come_in_order():
    with Pool(3) as pool:
        assert list(pool.map(abs, range(0, -50, -1))) == list(range(50))


def test_an_exception_reaches_the_caller():
    with Pool(1) as pool, pytest.raises(ValueError, match="invalid literal"):
        pool.result(pool.submit(partial(int, "x")))


def stopped_in_a_finaliser():
    class Dying:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    Dying()
    time.sleep(20)


def test_a_signal_that_arrives_in_a_finaliser_stops_the_worker_quietly(capfd):
    with Pool(1) as pool, pytest.raises(WorkerLost):
        pool.result(pool.submit(stopped_in_a_finaliser))
    assert capfd.readouterr().err == ""


def test_a_dead_worker_is_replaced():
    with Pool(1) as pool:
        with pytest.raises(WorkerLost):
            pool.result(pool.submit(partial(signal.raise_signal, signal.SIGKILL)))
        assert pool.result(pool.submit(partial(abs, -2))) == 2


def test_closing_ends_running_calls_and_their_children(tmp_path):
    note = tmp_path / "pid"
    with Pool(1) as pool:
        pool.submit(partial(subprocess.run, ["sh", "-c", 'echo $$ > "$0"; exec sleep 600', note]))
        while not (note.exists() and note.read_text()):
            time.sleep(0.01)
    assert eventually(lambda: not alive(note.read_text()))  # a killed process ends when it next gets a core


@pytest.mark.parametrize(("cores", "widths"), [(1, [1]), (2, [2]), (7, [7]), (8, [4, 4]), (13, [4, 4, 5])])
def test_lanes_share_out_every_core(cores, widths):
    found = lanes(range(cores))
    assert [len(lane) for lane in found] == widths
    assert [core for lane in found for core in lane] == list(range(cores))


def test_nothing_builds_or_runs_beside_a_run(tmp_path):
    log = os.open(tmp_path / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def take_turns(number):
        join_lane(tmp_path, usable_cores()[:2], number)
        for _ in range(5):
            for turn, marks in ((working, (b"(", b")")), (alone, (b"[", b"]"))):
                with turn():
                    os.write(log, marks[0])
                    time.sleep(0.01)
                    os.write(log, marks[1])

    with Pool(3, start=take_turns) as pool:
        list(pool.map(abs, range(3)))
    turns = (tmp_path / "log").read_text()
    assert turns.count("[]") == 15
    assert all(builds.count("(") == builds.count(")") for builds in turns.split("[]"))
    assert "((" in turns


def _hang_at_work(note):
    with working():
        note.touch()
        time.sleep(600)


def _run():
    with alone():
        return "ran"


def test_a_hung_compile_does_not_stop_its_lane(tmp_path, monkeypatch):
    monkeypatch.setattr("targets.machines.cores.PATIENCE", 0.1)
    with Pool(2, start=partial(join_lane, tmp_path, usable_cores()[:2])) as pool:
        hung = pool.submit(partial(_hang_at_work, tmp_path / "began"))
        while not (tmp_path / "began").exists():
            pool.wait(0.01)
        assert pool.result(pool.submit(_run)) == "ran"
        assert not hung.done()


def _hang_aside(began):
    with working(), aside():
        began.touch()
        time.sleep(600)


def test_no_run_waits_for_work_that_stands_aside(tmp_path, monkeypatch):
    monkeypatch.setattr("targets.machines.cores.PATIENCE", 600)
    with Pool(2, start=partial(join_lane, tmp_path, usable_cores()[:2])) as pool:
        hung = pool.submit(partial(_hang_aside, tmp_path / "began"))
        while not (tmp_path / "began").exists():
            pool.wait(0.01)
        assert pool.result(pool.submit(_run)) == "ran"
        assert not hung.done()
