"""How fast, and how far, a failing test shrinks again after it was grown.

python -m benchmarks.triage TEST.litmus --cc CMD [--steps 100] [--count 5] [--no-trace]
"""

import argparse
import itertools
import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from c4py.finding.finding import Finding
from c4py.triage.intake import failure_of
from c4py.triage.reduction.steps import reduce
from harness.bench import Bench, open_bench
from harness.judge import case_of
from harness.observation import Case, Effort
from harness.target import Target
from litmus.cat import load_model
from transforms import grow
from transforms.shrink import count_statements

_BATCH, _MOST_SEEDS = 8, 400


def grown_failures(original: Finding, bench: Bench, steps: int) -> Iterator[Finding]:
    """Growth may add a fence that hides the fault, so only some seeds give a failure."""
    model = load_model(original.model)
    for start in range(0, _MOST_SEEDS, _BATCH):
        grown = {seed: grow(original.case.test, seed, steps) for seed in range(start, start + _BATCH)}
        cases = [replace(original.case, test=each.test) for each in grown.values()]
        observations = bench.observe(cases, Effort(seconds=0.05, stop_after=20))
        for (seed, each), seen in zip(grown.items(), observations, strict=True):
            if seen.verdict is original.kind and isinstance(case := case_of(each.test, model), Case):
                trace = json.dumps(each.trace.to_json())
                origin = replace(original.origin, grown=each.test.text, trace=trace, seed=seed)
                yield replace(original, case=case, seen=seen, origin=origin)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("test", type=Path, help="a test that the compiler fails")
    parser.add_argument("--cc", required=True)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--count", type=int, default=5, help="how many grown tests to reduce")
    parser.add_argument("--time", type=float, default=120, help="seconds for each")
    parser.add_argument("--no-trace", action="store_true", help="as for a file, whose growth is not known")
    arguments = parser.parse_args()
    bench = open_bench(Target(arguments.cc))
    original = failure_of(arguments.test, [bench], "c11", 10)
    if original is None:
        parser.exit(1, f"{arguments.cc} does not fail {arguments.test}\n")
    print(f"{original.case.test.name} has {count_statements(original.case.test)} statements")
    print(f"{'seed':>5} {'grown':>6} {'reduced':>8} {'seconds':>8}  title")
    for failure in itertools.islice(grown_failures(original, bench, arguments.steps), arguments.count):
        if arguments.no_trace:
            failure = replace(failure, origin=replace(failure.origin, trace=""))
        started = time.monotonic()
        finding = reduce(failure, bench, arguments.time).finding
        took = time.monotonic() - started
        before, after = (count_statements(each.case.test) for each in (failure, finding))
        print(f"{failure.origin.seed:>5} {before:>6} {after:>8} {took:>8.1f}  {finding.title}", flush=True)


if __name__ == "__main__":
    main()
