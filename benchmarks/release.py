"""Measure this checkout beside an earlier revision, in one run. Nothing else should be running.

check     tests a second of `c4py check`, on files that the earlier revision generates
campaign  subjects a second of `c4py fuzz --method check`, the distinct code judged, and the compilers' share
cache     whether a campaign's subjects get the same verdicts with the verdict cache on and off
"""

import argparse
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
import venv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import psutil

from benchmarks.cpu import Meter, children_seconds
from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.campaign.job import jobs_of, plan_job
from c4py.campaign.runner import Runner
from c4py.config import Config, Entry
from c4py.quantities import parse_duration
from c4py.system.pool import Pool, usable_cores
from harness.check import cache as verdict_cache
from harness.observation import Observation
from harness.stress.digest import code_digests
from litmus.unknown import Cause

_HERE = Path(__file__).resolve().parent
_PARTS = ("check", "campaign", "cache")
_CLANGS = tuple(f"clang-{release} --target=aarch64-linux-gnu" for release in (14, 16, 19, 22))
_SAMPLE_SECONDS = 0.2
_WHOLE_TEST = re.compile(r"t\d+_")  # the prefix of its names; a test that is outlined has another

Figures = Mapping[str, float]


@dataclass(frozen=True)
class Side:
    """One c4py, with a cache and a working folder of its own."""

    name: str
    python: str
    checkout: Path | None  # or else it is installed for that Python
    folder: Path

    def start(self, *words: object) -> psutil.Popen:
        """The words are Python's own. Its output goes to files, which cannot fill up as a pipe does."""
        self.folder.mkdir(parents=True, exist_ok=True)
        env = {**os.environ, "PYTHONPATH": str(self.checkout or ""), "C4PY_CACHE": str(self.folder / "cache")}
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as err:
            argv = [self.python, "-P", *map(str, words)]
            return psutil.Popen(argv, cwd=self.folder, env=env, stdout=out, stderr=err)

    def finish(self, process: psutil.Popen) -> list[str]:
        if process.wait() not in (0, 1) or "Traceback" in (self.folder / "stderr").read_text():
            sys.exit(f"{self.name} failed:\n{(self.folder / 'stderr').read_text()[-2000:]}")
        return (self.folder / "stdout").read_text().splitlines()

    def c4py(self, *words: object) -> list[str]:
        return self.finish(self.start("-m", "c4py", *words))


def installed(revision: str, folder: Path) -> Side:
    venv.create(folder / "venv", with_pip=True)
    python = str(folder / "venv" / "bin" / "python")
    commit = subprocess.check_output(["git", "-C", _HERE, "rev-parse", revision], text=True).strip()
    wanted = f"git+{_HERE.parent.as_uri()}@{commit}"
    subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", wanted], check=True)
    return Side(revision, python, None, folder)


def check(side: Side, tests: Path, given: argparse.Namespace) -> Figures:
    """The best of the rounds, of which the first also fills the cache of probes."""
    words, rounds = ("check", tests, "--cc", given.check_cc, "--json"), []
    for _ in range(given.rounds):
        began, used = time.perf_counter(), children_seconds()
        verdicts = [json.loads(line).get("verdict") for line in side.c4py(*words)]
        rounds.append((time.perf_counter() - began, children_seconds() - used))
    (seconds, used), judged = min(rounds), sum(each in ("ok", "forbidden") for each in verdicts)
    return {
        "Tests judged": judged,
        "Tests a second": judged / seconds,
        "Tests a second of CPU": judged / used,
    }


def campaign(side: Side, given: argparse.Namespace) -> Figures:
    """A campaign with another seed comes first, and fills the cache of probes and executions."""
    words = ["fuzz", "--method=check", "--json", *(f"--cc={cc}" for cc in given.cc), *shlex.split(given.fuzz)]
    with tempfile.TemporaryDirectory(prefix="c4py-") as name:
        if given.warm_up:
            side.c4py(*words, "--seed", given.seed + 1, "--time", given.warm_up, "--out", Path(name, "first"))
        (objects := Path(name, "objects")).mkdir()
        words += ["--seed", given.seed, "--time", given.time, "--out", Path(name, "out")]
        meter = Meter(process := side.start(_HERE / "keeping_objects.py", objects, *words))
        while process.poll() is None:
            meter.sample()
            time.sleep(_SAMPLE_SECONDS)
        summary = json.loads(side.finish(process)[-1])
        pieces = len(set(_pieces(objects)))
    return {
        "Subjects": summary["subjects"],
        "Of them unknown": summary["unknown"],
        "Findings": len(summary["findings"]),
        "Subjects a second": summary["subjects"] / summary["seconds"],
        "Subjects a second of CPU": summary["subjects"] / meter.seconds,
        "Distinct pieces of code": pieces,
        "Distinct pieces a second of CPU": pieces / meter.seconds,
        "Percent of the CPU in compilers": 100 * meter.share_of_others,
    }


def _pieces(objects: Path) -> Iterator[str]:
    """One digest serves both sides. Two tests that compile to the same instructions count once."""
    for path in objects.iterdir():
        digests = code_digests(path.read_bytes())
        yield from (digest for prefix, digest in digests.items() if _WHOLE_TEST.fullmatch(prefix))


def cache(given: argparse.Namespace) -> bool:
    """Whether no verdict differs."""
    config, counts = Config(seed=given.seed), Counter[str]()
    entries = choose_entries(config, CompilerOptions(given.cc, methods=("check",)))
    with Pool(len(usable_cores())) as pool:
        for each in pool.map(partial(_compared, config, entries), range(given.checks)):
            counts += each
            if counts["checks"] >= given.checks:
                break
    print(
        f"\nOf {counts['checks']:,} checks, {counts['cached']:,} came from the cache. Without it,"
        f" {counts['different']} differ, and {counts['late']} are out of time on one side."
    )
    return not counts["different"]


def _compared(config: Config, entries: Sequence[Entry], batch: int) -> Counter[str]:
    counts = Counter[str]()
    for job in (
        plan_job(config, each, at, (), math.inf) for each in entries for at in jobs_of(batch, each.turns)
    ):
        runner = Runner(job)
        cases = [each.case for each in runner.sampler.subjects()]
        observe = partial(runner.bench.observe, cases, runner.effort(len(cases)))
        cached = observe()
        with mock.patch.dict(os.environ, {verdict_cache.OFF: "1"}):
            fresh = observe()
        for case, one, other in zip(cases, cached, fresh, strict=True):
            counts.update(checks=1, cached=one.cached)
            if _answer(one) == _answer(other):
                continue
            if any(each.reason and each.reason.cause is Cause.TIME for each in (one, other)):
                counts["late"] += 1
            else:
                counts["different"] += 1
                print(
                    f"job {job.number} of {job.entry.target.name}, {case.test.name}: {one} {other}",
                    file=sys.stderr,
                )
    return counts


def _answer(seen: Observation) -> object:
    return seen.verdict, set(seen.histogram), seen.forbidden, seen.gaps, seen.reason and seen.reason.cause


def _print_table(title: str, sides: Sequence[Side], before: Figures, now: Figures) -> None:
    print(f"\n| {title} | {' | '.join(side.name for side in sides)} | Ratio |\n|---|---|---|---|")
    for name in before:
        ratio = f"{now[name] / before[name]:.2f}" if before[name] else "-"
        print(f"| {name} | {round(before[name], 1):,} | {round(now[name], 1):,} | {ratio} |", flush=True)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.release", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--part", action="append", choices=_PARTS, help="repeatable; by default all")
    add("--revision", default="bff07ae", help="is installed from git into a new virtual environment")
    add("--checkout", type=Path, help="in its place, run this folder with the present Python")
    add("--keep", type=Path, metavar="DIR", help="work here, so that a later run finds warm caches")
    add("--seed", type=int, default=1)
    add("--files", type=int, default=600, help="for check")
    add("--rounds", type=int, default=3, help="of check")
    add("--check-cc", default="clang-19 --target=aarch64-linux-gnu -O2", metavar="CMD")
    add("--cc", action="append", metavar="CMD", help="of the campaign; by default four Clangs for AArch64")
    add("--time", type=parse_duration, default="2m", help="of each campaign")
    add("--warm-up", type=float, default=30, metavar="SECONDS", help="of a campaign before each")
    add("--fuzz", default="", metavar="WORDS", help="more arguments, as in --fuzz='--no-reduce --jobs 1'")
    add("--checks", type=int, default=20_000, help="for cache")
    given = parser.parse_args()
    given.part, given.cc = given.part or _PARTS, given.cc or _CLANGS
    return given


def _compare_sides(folder: Path, given: argparse.Namespace) -> None:
    if given.checkout:
        earlier = Side(given.checkout.name, sys.executable, given.checkout.resolve(), folder / "earlier")
    else:
        earlier = installed(given.revision, folder / "earlier")
    sides = earlier, Side("Now", sys.executable, _HERE.parent, folder / "now")
    if "check" in given.part:
        with tempfile.TemporaryDirectory(prefix="c4py-") as tests:
            earlier.c4py("generate", "--out", tests, "--count", given.files, "--seed", given.seed)
            _print_table("check", sides, *(check(side, Path(tests), given) for side in sides))
    if "campaign" in given.part:
        _print_table("fuzz", sides, *(campaign(side, given) for side in sides))


def main() -> int:
    given = _arguments()
    if set(given.part) != {"cache"}:
        with tempfile.TemporaryDirectory(prefix="c4py-release-") as scratch:
            _compare_sides((given.keep or Path(scratch)).absolute(), given)
    return int("cache" in given.part and not cache(given))


if __name__ == "__main__":
    sys.exit(main())
