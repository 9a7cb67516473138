"""Time how long a blind campaign takes to report each known bug.

python -m benchmarks.rediscovery ../shared/known-bugs/index.json [--seeds 1 2 3] [--time 10m] [--only NAME]

The campaign gets only the bad compiler, or the bad mix. A finding is the same fault if the terms of its title
hold those that c4py gives the bug's own test, or are among them, and if the good compiler passes it. A crash
must have the same title. A command may name a variable of the environment, as ``$NAME``.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from c4py.cli.status import Status
from c4py.quantities import parse_duration

C4PY = (sys.executable, "-m", "c4py")


@dataclass(frozen=True)
class Bug:
    name: str
    bad: tuple[str, ...]
    good: str
    title: str
    terms: frozenset[str]

    def is_named_by(self, title: str, terms: Sequence[str]) -> bool:
        if not self.terms or not terms:
            return title == self.title
        return self.terms <= set(terms) or self.terms >= set(terms)


def read_bugs(index: Path, only: Sequence[str], folder: Path) -> Iterator[Bug]:
    for entry in json.loads(index.read_text()):
        if only and entry["name"] not in only:
            continue
        test = index.with_name(f"{entry['name']}.litmus")
        commands = [entry["bad"]] if isinstance(entry["bad"], str) else entry["bad"]
        bad, good = tuple(map(os.path.expandvars, commands)), os.path.expandvars(entry["good"])
        done = _reduce(test, bad, folder / entry["name"])
        if done.returncode == Status.FINDING:
            found = json.loads(done.stdout.splitlines()[0])
            terms = frozenset(found["group"]["terms"])
            yield Bug(entry["name"], bad, good, found["title"], terms)
        else:
            print(f"{entry['name']}: left out, as its own test does not fail: {done.stderr.strip()}")


def _reduce(test: Path, commands: Sequence[str], out: Path) -> subprocess.CompletedProcess[str]:
    words = ["reduce", "--cc", commands[0]]
    if len(commands) > 1:  # only a campaign reduces the failure of a mix
        config = out.with_suffix(".toml")
        config.parent.mkdir(parents=True, exist_ok=True)
        tables = (f"[[compilers]]\ncc = {json.dumps(cc)}\nrandom_flags = false\n" for cc in commands)
        config.write_text("".join(tables))
        words = ["fuzz", "--config", str(config), "--steps", "0", "--max-findings", "1", "--time", "1m"]
    words += [str(test), "--json", "--out", str(out)]
    return subprocess.run([*C4PY, *words], capture_output=True, text=True)


def campaign(bugs: Sequence[Bug], seed: int, seconds: float, folder: Path) -> dict[Bug, float]:
    """Seconds from its start, with an empty cache, until each is announced. The bugs have one `bad`."""
    compilers = [word for cc in bugs[0].bad for word in ("--cc", cc)]
    fuzz = [*C4PY, "fuzz", *compilers, "--seed", str(seed), "--time", str(seconds), "--json"]
    environment = {**os.environ, "C4PY_CACHE": str(folder / "cache")}
    announced: dict[Bug, tuple[float, str]] = {}
    started = time.monotonic()
    with subprocess.Popen(
        [*fuzz, "--out", str(folder / "out")],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as running:
        assert running.stdout
        for found in map(json.loads, running.stdout):
            now = time.monotonic() - started
            for bug in bugs:
                if "group" in found and bug.is_named_by(found["title"], found["group"]["terms"]):
                    announced.setdefault(bug, (now, found["path"]))
            if len(announced) == len(bugs):
                running.terminate()
                running.communicate()
                break
    return {bug: took for bug, (took, path) in announced.items() if _passes(path, bug.good)}


def _passes(finding: str, cc: str) -> bool:
    check = [*C4PY, "check", str(Path(finding, "test.litmus")), "--cc", cc, "--json"]
    return json.loads(subprocess.run(check, capture_output=True).stdout)["verdict"] in ("ok", "compiled")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--time", type=parse_duration, default="10m")
    parser.add_argument("--only", action="append", default=[], metavar="NAME")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    given = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory(prefix="c4py-benchmark-") as name:
        folder = (given.keep or Path(name)).absolute()
        bugs = list(read_bugs(given.index, given.only, folder / "known"))
        for number, cc in enumerate(dict.fromkeys(bug.bad for bug in bugs)):
            own = [bug for bug in bugs if bug.bad == cc]
            rounds = [campaign(own, seed, given.time, folder / f"{number}-{seed}") for seed in given.seeds]
            for bug in own:
                times = [each.get(bug, math.inf) for each in rounds]
                each = ", ".join(f"{took:.0f}" for took in times)
                print(
                    f"{bug.name}: median {statistics.median(times):.0f} s ({each}); {bug.title}", flush=True
                )


if __name__ == "__main__":
    main()
