"""``c4py run`` beside litmus7: weak outcomes a second, and tests a second from source to verdict."""

import argparse
import itertools
import json
import os
import platform
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

STORE_BUFFERING = """C SB
{ x = 0; y = 0; }
P0(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(y, memory_order_relaxed);
}
P1(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
}
exists (0:r0=0 /\\ 1:r0=0)
"""
ITERATIONS = 10_000

_C4PY = (sys.executable, "-m", "c4py", "run", "--cc", "gcc -O2", "--json")
_ARCH = {"x86_64": "X86_64", "aarch64": "AArch64", "ppc64le": "PPC", "riscv64": "RISCV"}
_LITMUS7 = (
    "-c11",
    "true",
    "-affinity",
    "incr1",
    "-mem",
    "direct",
    "-stride",
    "16",
    "-ccopts",
    "-O2",
    "-a",
    "2",
)
# litmus7's best settings differ between machines, so they are searched for.
_BUILDS = (("-barrier", "userfence"), ("-barrier", "user"), ("-barrier", "userfence", "-preload", "no"))
_STRIDES, _SIZES = (1, 16, 31, 133), (1_000, 10_000, 100_000)
_OPERATIONS = (
    ("atomic_store_explicit({x}, {value}, memory_order_{order});", ("relaxed", "release", "seq_cst")),
    ("int {r} = atomic_load_explicit({x}, memory_order_{order});", ("relaxed", "acquire", "seq_cst")),
    ("int {r} = atomic_exchange_explicit({x}, {value}, memory_order_{order});", ("relaxed", "acq_rel")),
    ("int {r} = atomic_fetch_add_explicit({x}, {value}, memory_order_{order});", ("relaxed", "seq_cst")),
    ("atomic_thread_fence(memory_order_{order});", ("acquire", "release", "seq_cst")),
)


def drawn_test(number: int) -> str:
    """Two threads of two or three operations, in the dialect that both tools read."""
    rng, values = random.Random(number), itertools.count(1)
    lines, observed = [f"C t{number}", "{ x = 0; y = 0; }"], ["x", "y"]
    for thread in range(2):
        lines.append(f"P{thread}(atomic_int* x, atomic_int* y) {{")
        for step in range(rng.randint(2, 3)):
            form, orders = rng.choices(_OPERATIONS, (4, 4, 1, 1, 1))[0]
            location = "xy"[(thread + step) % 2]
            lines.append(form.format(x=location, r=f"r{step}", value=next(values), order=rng.choice(orders)))
            observed += [f"{thread}:r{step}"] * ("{r}" in form)
        lines.append("}")
    condition = " /\\ ".join(f"{variable}=0" for variable in observed)
    return "\n".join([*lines, f"exists ({condition})", ""])


def _output(argv: Sequence[str | Path], folder: Path) -> str:
    return subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True).stdout


def _build_litmus7(files: Sequence[Path], folder: Path, options: Sequence[str]) -> None:
    folder.mkdir()
    _output(
        ["litmus7", "-o", folder, "-carch", _ARCH[platform.machine()], *_LITMUS7, *options, *files], folder
    )
    _output(["make", "-j2"], folder)


def our_weak_rate(test: Path, seconds: float) -> tuple[float, float]:
    """Weak outcomes and iterations a second."""
    row = json.loads(_output([*_C4PY, test, "--time", f"{seconds}s"], test.parent))
    weak = sum(each["count"] for each in row["states"] if not any(each["state"].values()))
    return weak / row["seconds"], row["iterations"] / row["seconds"]


@dataclass(frozen=True)
class Tuning:
    """One way to run litmus7."""

    executable: Path
    build: tuple[str, ...]
    stride: int
    size: int

    def __str__(self) -> str:
        return f"{' '.join(self.build)} -stride {self.stride} -s {self.size}"

    def rates(self, iterations: float) -> tuple[float, float]:
        """Weak outcomes and iterations a second."""
        runs = max(1, round(iterations / self.size))
        options = f"-st {self.stride} -s {self.size} -r {runs}".split()
        started = time.perf_counter()
        log = _output([self.executable, *options], self.executable.parent)
        took = time.perf_counter() - started
        return int(re.findall(r"Positive: (\d+)", log)[0]) / took, runs * self.size / took


def best_tunings(test: Path) -> list[tuple[Tuning, float]]:
    """The three best in a short trial, each with its iterations a second."""
    trials = {}
    for number, build in enumerate(_BUILDS):
        folder = test.parent / f"build{number}"
        _build_litmus7([test], folder, build)
        for stride, size in itertools.product(_STRIDES, _SIZES):
            tuning = Tuning(folder / f"{test.stem}.exe", build, stride, size)
            trials[tuning] = tuning.rates(300_000)
    return [(tuning, trials[tuning][1]) for tuning in sorted(trials, key=trials.__getitem__)[-3:]]


def our_seconds(files: Sequence[Path]) -> float:
    started = time.perf_counter()
    log = _output([*_C4PY, *files, "--iterations", str(ITERATIONS)], files[0].parent)
    took = time.perf_counter() - started
    done = [(row["verdict"], row["iterations"]) for row in map(json.loads, log.splitlines())]
    if done != [("ok", ITERATIONS)] * len(files):
        raise SystemExit("c4py did not run and pass every test")
    return took


def their_seconds(files: Sequence[Path]) -> float:
    """This leaves out herd7, which litmus7 would need to say whether a state is allowed."""
    started, folder = time.perf_counter(), files[0].parent / "batch"
    _build_litmus7(files, folder, ("-barrier", "userfence", "-s", str(ITERATIONS), "-r", "1"))
    log = _output(["sh", "run.sh"], folder)
    if log.count("\nObservation ") != len(files):
        raise SystemExit("litmus7 did not run every test")
    return time.perf_counter() - started


def our_memory(files: Sequence[Path]) -> int:
    """The most bytes resident at once in all of c4py's processes. Sampling needs a run of its own."""
    runner = threading.Thread(target=our_seconds, args=(files,))
    runner.start()
    peak = 0
    while runner.is_alive():
        peak = max(peak, sum(map(_resident, _descendants(os.getpid()))))
        time.sleep(0.02)
    return peak


def _descendants(process: int) -> list[int]:
    try:
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return []
    children = [int(word) for words in lists for word in words.split()]
    return [*children, *(each for child in children for each in _descendants(child))]


def _resident(process: int) -> int:
    try:
        return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def compare_weak_outcomes(test: Path, seconds: float, peer: bool) -> None:
    """The tools take turns, since a virtual machine's cores drift nearer and further apart."""
    ours, theirs = [], []
    for tuning, pace in best_tunings(test) if peer else []:
        theirs.append((tuning.rates(seconds * pace)[0], str(tuning)))
        ours.append(our_weak_rate(test, seconds))
    weak, iterations = max(ours or [our_weak_rate(test, seconds)])
    print(f"Store buffering, c4py: {weak:,.0f} weak outcomes and {iterations:,.0f} iterations a second")
    if peer:
        best, options = max(theirs)
        print(f"Store buffering, litmus7 {options}: {best:,.0f} weak outcomes a second")
        print(f"Store buffering, ratio: {weak / best:.1f}" if best else "litmus7 showed no weak outcome")


def compare_throughput(folder: Path, count: int, peer_count: int) -> None:
    """litmus7 takes the same time for each test, so it may be given only the first ``peer_count``."""
    files = [folder / f"t{number}.litmus" for number in range(count)]
    for number, path in enumerate(files):
        path.write_text(drawn_test(number))
    ours = our_seconds(files)
    print(f"{count} tests, c4py: {count / ours:.1f} a second, in {our_memory(files) / 2**20:.0f} MiB")
    if theirs := files[:peer_count]:
        rate = len(theirs) / their_seconds(theirs)
        print(f"{len(theirs)} tests, litmus7: {rate:.1f} a second")
        print(f"{count} tests, ratio: {count / ours / rate:.1f}")


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=500, help="in the batch; 0 leaves it out")
    parser.add_argument("--their-tests", type=int, help="give litmus7 only so many of them")
    parser.add_argument("--seconds", type=float, default=3, help="of store buffering; 0 leaves it out")
    parser.add_argument("--alone", action="store_true", help="leave litmus7 out")
    options = parser.parse_args(arguments)
    peer = not options.alone and bool(shutil.which("litmus7") and shutil.which("make"))
    if not peer and not options.alone:
        print("litmus7 or make is not on PATH, so c4py is measured alone")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory(prefix="c4py-") as name:
        test = Path(name) / "sb.litmus"
        test.write_text(STORE_BUFFERING)
        our_weak_rate(test, 0.1)  # the first run on a machine builds the runtime and the oracle's engine
        if options.seconds:
            compare_weak_outcomes(test, options.seconds, peer)
        if options.tests:
            compare_throughput(
                Path(name), options.tests, (options.their_tests or options.tests) if peer else 0
            )


if __name__ == "__main__":
    main(sys.argv[1:])
