"""CPU time that goes before any test is judged: our start-up, a compiler's, and the probes of drawn flags."""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness import STORE_BUFFERING, drawn_test
from litmus.emit import HEADER, emit
from litmus.syntax import parse_test
from targets.compilers.compile import compile_source
from targets.compilers.compiler import TRIVIAL, Compiler, identify
from targets.compilers.dealer import Dealer
from targets.compilers.support import supports
from targets.flags.draw import draw_flags

_SIZES = (12, 48, 200)


def children_seconds(work: Callable[[], object], times: int = 1) -> float:
    """The least CPU time that the processes of one call took."""

    def so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once() -> float:
        before = so_far()
        work()
        return so_far() - before

    return min(once() for _ in range(times))


def show_start_up(cc: str, folder: Path) -> None:
    (test := folder / "sb.litmus").write_text(STORE_BUFFERING)
    for words in (["--help"], ["outcomes", test], ["check", test, "--cc", cc], ["fuzz", "--help"]):
        command = partial(
            subprocess.run, [sys.executable, "-m", "c4py", *words], capture_output=True, check=True
        )
        print(f"c4py {words[0]}: {children_seconds(command, 3):.2f} s")


def show_batches(compiler: Compiler) -> None:
    tests = [emit(parse_test(drawn_test(at), ""), f"t{at}_").source for at in range(max(_SIZES))]
    sources = {"one function": TRIVIAL, "with the header": HEADER + TRIVIAL}
    sources |= {f"{size} tests": HEADER + "".join(tests[:size]) for size in _SIZES}
    for name, source in sources.items():
        print(f"{name}: {1000 * children_seconds(partial(compile_source, compiler, source), 2):.0f} ms")


def show_probes(compiler: Compiler, jobs: int) -> None:
    def draw() -> None:
        for job in range(jobs):
            supports(compiler.with_flags(draw_flags(compiler, None, random.Random(job), Dealer(1, job))))

    for cache in ("an empty", "a full"):
        print(f"probes for {jobs} jobs, with {cache} cache: {children_seconds(draw):.1f} s")


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cc", default="clang-19", help="with no -O level")
    parser.add_argument("--jobs", type=int, default=20, help="whose flags are drawn; 0 leaves that out")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
        show_start_up(f"{options.cc} -O2", Path(folder))
        show_batches(identify(f"{options.cc} -O2"))
        if options.jobs:
            os.environ["C4PY_CACHE"] = folder
            show_probes(identify(options.cc), options.jobs)


if __name__ == "__main__":
    main(sys.argv[1:])
