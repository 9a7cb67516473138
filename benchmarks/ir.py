"""Hold the states of a test's IR to those of our C oracle. Unoptimised IR must have just the same."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from c4py.campaign.subjects import EARLY_JOBS, steps_for
from c4py.config import Config
from harness.bench import Bench, open_bench
from harness.judge import case_of
from harness.observation import Case, Effort, Observation, Verdict
from harness.target import Target
from litmus.cat import load_model
from litmus.generator import stream
from targets.compilers.support import supports
from transforms import grow

_BATCH = 50
#: Jobs this early draw on the shapes that z3 enumerates within seconds.
_JOBS = 8


def cases(bench: Bench, seed: int) -> Iterator[Case]:
    """As a campaign's first jobs draw and grow them. A grown test has the states that the oracle gives it."""
    rng, model, capabilities = random.Random(seed), load_model("c11"), supports(bench.base, None)
    for job in count():
        tests = stream(model, rng.getrandbits(31), job % _JOBS, capabilities, layout=bench.language.layout)
        for made in islice(tests, _BATCH):
            if not (steps := steps_for(rng, Config.steps, EARLY_JOBS - 1)):
                yield Case(made.test, made.states, made.waits)
                continue
            grown = grow(made.test, rng.getrandbits(63), steps, capabilities=capabilities)
            if isinstance(case := case_of(grown.test, model), Case):
                yield case


def result_of(case: Case, seen: Observation) -> str:
    if seen.verdict is Verdict.OK:
        return "equal" if seen.histogram.keys() == case.allowed else "fewer states"
    return f"unknown: {seen.reason.gist}" if seen.reason else seen.verdict.value


def compare(bench: Bench, batch: Sequence[Case], out: Path, seconds: float) -> Counter[str]:
    """The tests that differ are saved."""
    results: Counter[str] = Counter()
    for case, seen in zip(batch, bench.observe(batch, Effort(seconds=seconds)), strict=True):
        results[result := result_of(bench.own(case), seen)] += 1
        if result != "equal":
            out.mkdir(parents=True, exist_ok=True)
            path = out / f"{len(list(out.iterdir()))}.litmus"
            path.write_text(case.test.text)
            print(f"{path}: {result}", flush=True)
    return results


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cc", default="clang -O0", help="-emit-llvm is added")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--time", type=float, default=10.0, help="CPU seconds for a test")
    parser.add_argument("--out", type=Path, default=Path("c4py-out/ir"), help="for the tests that differ")
    options = parser.parse_args(arguments)
    bench = open_bench(Target(f"{options.cc} -emit-llvm", method="check"))
    drawn, results, spent = islice(cases(bench, options.seed), options.count), Counter[str](), 0.0
    while batch := list(islice(drawn, _BATCH)):
        started = time.process_time()
        results += compare(bench, batch, options.out, options.time)
        spent += time.process_time() - started
    for result, number in results.most_common():
        print(f"{number:6}  {result}")
    print(f"{1000 * spent / options.count:.0f} ms of CPU for each test's IR, without the compiler")
    return int(results.keys() != {"equal"})


if __name__ == "__main__":
    raise SystemExit(main())
