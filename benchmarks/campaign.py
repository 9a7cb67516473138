"""Measure campaigns: what kill -9 costs, how a long one holds up, and how much one coordinator absorbs.

python -m benchmarks.campaign kills [--count 20]
python -m benchmarks.campaign [--keep DIR] soak [--time 30m] [-- ARGUMENTS OF c4py fuzz]
python -m benchmarks.campaign capacity [--time 10s] [--scheduler ADDRESS]
"""

import argparse
import contextlib
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.cpu import Meter
from c4py.campaign.cluster import Cluster
from c4py.campaign.coordinator import Coordinator
from c4py.campaign.job import Job, JobResult
from c4py.campaign.store import FILE, Store, StoreReader, TargetRow
from c4py.campaign.workers import LocalWorkers, Workers
from c4py.cli.output import Output
from c4py.cli.progress import ConsoleProgress
from c4py.config import Config, Entry, Limits
from c4py.finding.folder import finding_folders, load_finding
from c4py.quantities import parse_duration
from harness.target import Target

FUZZ = (sys.executable, "-m", "c4py", "fuzz", "--json")
#: Each test that it crashes on gets a message of its own, so that findings keep coming.
_CRASHING = """#!/bin/sh
if grep -qs 'atomic_fetch_sub' test.c; then
    echo "test.c:1:1: internal compiler error: in pass_$(cksum <test.c | tr '0-9 ' 'g-p_'), at fold.cc:1" >&2
    exit 4
fi
exec gcc "$@"
"""


def leftovers(scratch: Path, patience: float = 10.0) -> list[str]:
    """The processes and files that remain of a campaign whose TMPDIR was ``scratch``."""
    deadline = time.monotonic() + patience
    while True:
        found = [path.name for path in scratch.iterdir()]
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                places = [process.environ().get("TMPDIR", ""), *process.cmdline()]
                if any(place.startswith(str(scratch)) for place in places):
                    found.append(" ".join(process.cmdline()))
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.1)


@dataclass(frozen=True)
class Kills:
    announced: int
    jobs: int
    lost: list[str]
    duplicated: list[str]
    miscounted_jobs: int
    leftovers: list[str]


def kills(folder: Path, count: int, seed: int = 0) -> Kills:
    """Kill and resume a campaign ``count`` times. Every other kill comes soon after a finding."""
    rng, out, scratch, cc = random.Random(seed), folder / "out", folder / "tmp", folder / "cc"
    scratch.mkdir()
    cc.write_text(_CRASHING)
    cc.chmod(0o755)
    command = [*FUZZ, "--cc", f"{cc} -O1", "--out", str(out), "--seed", "1", "--no-reduce", "--method=run"]
    start = partial(
        subprocess.Popen,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TMPDIR": str(scratch)},
    )
    lines: list[bytes] = []
    for number in range(count):
        with start([*command, "--time", "2m"]) as campaign:
            assert campaign.stdout
            if number % 2 == 0:
                lines.append(campaign.stdout.readline())
            time.sleep(rng.uniform(0, 6) if number % 2 else 2 * rng.random() ** 3)
            campaign.kill()
            lines += campaign.stdout.readlines()
    with start([*command, "--time", "1s"]) as campaign:
        *last, summary = campaign.communicate()[0].splitlines()
    announced = Counter(json.loads(line)["id"] for line in lines + last)
    saved = {load_finding(path).id for path in finding_folders(out)}
    listed = {found["id"] for found in json.loads(summary)["findings"]}
    with contextlib.closing(sqlite3.connect(out / FILE)) as db:
        closed = "SELECT (SELECT sum(next_job) FROM streams) - (SELECT count(*) FROM open_jobs)"
        ((closed_jobs,),) = db.execute(closed)
    with StoreReader(out) as store:
        jobs = store.totals()["jobs"]
    return Kills(
        len(announced),
        jobs,
        sorted(announced.keys() - (saved & listed)),
        [name for name, times in announced.items() if times > 1],
        abs(closed_jobs - jobs),
        leftovers(scratch),
    )


def soak(folder: Path, seconds: float, arguments: Sequence[str]) -> None:
    """Prints each sixth of a real campaign, and where its processor time went."""
    out, scratch = folder / "out", folder / "tmp"
    scratch.mkdir()
    campaign = psutil.Popen(
        [*FUZZ, "--out", str(out), "--time", str(seconds), *arguments],
        stdout=(folder / "stdout").open("w"),
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TMPDIR": str(scratch)},
    )
    meter = Meter(campaign)
    gauges: list[tuple[float, int]] = []
    while campaign.poll() is None:
        with contextlib.suppress(psutil.Error):
            ours = meter.sample()
            memory = sum(each.memory_full_info().pss for each in ours) / 2**20
            gauges.append((memory, sum(each.num_fds() for each in ours)))
        time.sleep(min(1.0, seconds / 100))
    if campaign.returncode not in (0, 1):
        sys.exit(f"the campaign ended with status {campaign.returncode}")
    with StoreReader(out) as store:
        samples = store.samples()
    print("until   subjects/s  iterations/s   MiB  open files")
    for part in range(6):
        first, last = (samples[(len(samples) - 1) * k // 6] for k in (part, part + 1))
        span = max(last.seconds - first.seconds, 1e-9)
        now = gauges[len(gauges) * part // 6 : len(gauges) * (part + 1) // 6]
        memory, files = map(statistics.median, zip(*now, strict=True))
        subjects, iterations = last.subjects - first.subjects, last.iterations - first.iterations
        print(
            f"{last.seconds:5.0f}s {subjects / span:11.1f} {iterations / span:13,.0f} "
            f"{memory:5.0f} {files:11.0f}"
        )
    summary = json.loads((folder / "stdout").read_text().splitlines()[-1])
    size = sum(path.lstat().st_blocks for path in out.rglob("*")) / 2
    print(
        f"{summary['subjects'] / summary['seconds']:.1f} subjects/s; "
        f"{len(summary['findings'])} findings; {size:.0f} KiB on disk"
    )
    for found in summary["findings"]:
        print(f"  {found['title']}")
    print(f"cores busy: {meter.seconds / summary['seconds'] / len(os.sched_getaffinity(0)):.0%}")
    print(f"processor time in compilers, linkers and test runs: {meter.share_of_others:.0%}")
    print(f"left behind: {', '.join(leftovers(scratch)) or 'nothing'}")


def _instant_result(job: Job) -> JobResult:
    """As large as a real job's."""
    counts = Counter(jobs=1, subjects=job.limits.batch, ok=job.limits.batch, iterations=10**7)
    row = TargetRow("gcc", "gcc", "", "x86_64", "local", "run")
    return JobResult(row, counts, Counter({f"transform-{number}": 5 for number in range(80)}))


class _Instant:
    """Real workers whose jobs take no time, so that only the coordinator limits the rate."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers

    def submit(self, host: str, call: Callable[[], JobResult]) -> Future[JobResult]:
        assert isinstance(call, partial)
        return self._workers.submit(host, partial(_instant_result, *call.args))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._workers, name)


def capacity(folder: Path, seconds: float, scheduler: str | None) -> None:
    config = Config(
        seconds=seconds, seed=1, out=folder, entries=(Entry(Target("gcc")),), workers={"local": 64}
    )
    workers = Cluster(scheduler) if scheduler else LocalWorkers(folder / "locks")
    with Store(folder) as store, contextlib.closing(workers):
        began, used = time.monotonic(), time.process_time()
        campaign = Coordinator(config, [], store, _Instant(workers), ConsoleProgress(Output(True)), began)
        campaign.run()
        jobs, took, used = campaign.counts["jobs"], time.monotonic() - began, time.process_time() - used
    print(
        f"{jobs / took:.0f} results/s ({jobs * Limits.batch / took:,.0f} subjects/s) "
        f"from {workers.size} workers"
    )
    print(f"{1000 * used / jobs:.2f} ms of the coordinator's processor time for each")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    topics = parser.add_subparsers(dest="topic", required=True)
    topics.add_parser("kills").add_argument("--count", type=int, default=20)
    soaking, absorbing = topics.add_parser("soak"), topics.add_parser("capacity")
    soaking.add_argument("--time", type=parse_duration, default="30m")
    soaking.add_argument("fuzz", nargs="*")
    absorbing.add_argument("--time", type=parse_duration, default="10s")
    absorbing.add_argument("--scheduler")
    given = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory(prefix="c4py-benchmark-") as name:
        folder = (given.keep or Path(name, "work")).absolute()
        folder.mkdir(parents=True)
        if given.topic == "soak":
            soak(folder, given.time, given.fuzz)
        elif given.topic == "capacity":
            capacity(folder, given.time, given.scheduler)
        else:
            print(found := kills(folder, given.count))
            sys.exit(bool(found.lost or found.duplicated or found.miscounted_jobs or found.leftovers))


if __name__ == "__main__":
    main()
