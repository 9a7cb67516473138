"""``c4py outcomes`` beside herd7, on one core: a corpus of small tests, and random ones of growing size."""

import argparse
import itertools
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[2] / "shared/litmus/c4-corpora/rc11/large"
_OURS = (sys.executable, "-m", "c4py", "outcomes", "--model", "rc11")
_THEIRS = ("herd7", "-model", "rc11.cat")
_OPERATIONS = (
    ("atomic_store_explicit({x}, {value}, memory_order_{order});", ("relaxed", "release", "seq_cst")),
    ("int {r} = atomic_load_explicit({x}, memory_order_{order});", ("relaxed", "acquire", "seq_cst")),
    ("int {r} = atomic_exchange_explicit({x}, {value}, memory_order_{order});", ("relaxed", "acq_rel")),
    ("atomic_thread_fence(memory_order_{order});", ("acquire", "release", "seq_cst")),
)


@dataclass(frozen=True)
class Measure:
    seconds: float  # of CPU, start-up included
    mebibytes: float
    states: dict[str, frozenset[str]]  # of the tests that were decided

    def agreement(self, other: "Measure") -> tuple[int, int]:
        """How many tests have the same states in both, and how many both decided."""
        both = self.states.keys() & other.states.keys()
        return sum(self.states[name] == other.states[name] for name in both), len(both)


def drawn_test(events: int, number: int) -> str:
    """Up to four threads on four locations. The state has every register."""
    rng, values = random.Random(f"{events} {number}"), itertools.count(1)
    threads = min(4, max(2, events // 4))
    lines, observed = [f"C e{events}n{number}", "{ x = 0; y = 0; z = 0; w = 0; }"], ["x"]
    for thread in range(threads):
        lines.append(f"P{thread}({', '.join(f'atomic_int* {name}' for name in 'xyzw')}) {{")
        for step in range(thread, events, threads):
            form, orders = rng.choices(_OPERATIONS, (8, 8, 1, 2))[0]
            place, order = rng.choice("xyzw"), rng.choice(orders)
            lines.append(form.format(x=place, r=f"r{step}", value=next(values), order=order))
            observed += [f"{thread}:r{step}"] * ("{r}" in form)
        lines.append("}")
    return "\n".join([*lines, f"locations [{'; '.join(observed)}]", "exists (x=0)", ""])


def measure(command: Sequence[str], files: Sequence[Path]) -> Measure:
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*command, *files], stdout=log, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        log.seek(0)
        found = re.findall(r"^Test (\S+).*\nStates \d+\n((?:.*;\n)*)(?:Ok|No)$", log.read(), re.MULTILINE)
    states = {name: frozenset(" ".join(sorted(s.split())) for s in text.splitlines()) for name, text in found}
    return Measure(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, states)


def compare(title: str, files: Sequence[Path], limit: float | None, repeats: int) -> None:
    """herd7 gets ``limit`` seconds a test. Where it gives up, its time and the ratio are lower bounds."""
    commands = [_OURS, (*_THEIRS, "-timeout", str(limit))] if limit else [_OURS]
    rounds = [[measure(command, files) for command in commands] for _ in range(repeats)]
    ours, *others = (min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True))
    cells = [title, str(len(files)), f"{1000 * ours.seconds / len(files):.1f}", f"{ours.mebibytes:.0f}"]
    cells.append(f"{sum(map(len, ours.states.values())) / max(1, len(ours.states)):.0f}")
    for theirs in others:
        same, both = ours.agreement(theirs)
        over = ">" * (len(theirs.states) < len(ours.states))
        cells += [f"{over}{1000 * theirs.seconds / len(files):.1f}", f"{theirs.mebibytes:.0f}"]
        cells.append(f"{over}{theirs.seconds / ours.seconds:.1f}")
        cells.append(f"{same} of {both}")
    print(f"| {' | '.join(cells)} |", flush=True)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPUS, help="a folder of tests")
    parser.add_argument("--events", type=int, nargs="*", default=[8, 12, 16, 20, 24])
    parser.add_argument("--tests", type=int, default=30, help="of each size")
    parser.add_argument("--limit", type=float, default=1, help="herd7's seconds a test; 0 leaves it out")
    parser.add_argument(
        "--repeats", type=int, default=1, help="the tools take turns, and their best runs count"
    )
    options = parser.parse_args(arguments)
    limit = options.limit if shutil.which("herd7") else None
    if limit is None:
        print("herd7 is not on PATH, so c4py is measured alone")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    print("| Tests | Count | c4py ms a test | MiB | States | herd7 ms a test | MiB | Ratio | Same states |")
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:

        def write(events: int, number: int) -> Path:
            path = Path(folder, f"e{events}n{number}.litmus")
            path.write_text(drawn_test(events, number))
            return path

        measure(_OURS, [write(4, 0)])  # the first run on a machine builds the engine and the model
        if corpus := sorted(options.corpus.rglob("*.litmus")):
            compare(options.corpus.name, corpus, limit, options.repeats)
        else:
            print(f"{options.corpus} holds no test, so the corpus is left out")
        for events in options.events:
            files = [write(events, number) for number in range(options.tests)]
            compare(f"{events} events", files, limit if events <= 20 else None, options.repeats)
    os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    main(sys.argv[1:])
