"""Compare the stateless search with the symbolic one, on random programs under each model."""

import argparse
import sys
import time
from collections import Counter
from random import Random

from benchmarks.searches.agreement import compare
from benchmarks.searches.drawing import MACHINES, draw
from litmus.unknown import Undecided


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.searches", description=__doc__)
    parser.add_argument("--model", action="append", choices=MACHINES, help="by default all")
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--accesses", type=int, default=7, choices=range(4, 13))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    differences = 0
    for name in options.model or MACHINES:
        tally, started = Counter[str](), time.thread_time()
        for seed in range(options.seed, options.seed + options.programs):
            try:
                difference, counts = compare(
                    draw(Random(seed), MACHINES[name], options.accesses), MACHINES[name]
                )
            except Undecided:
                tally["unknown"] += 1
                continue
            tally["differ" if difference else "agree"] += 1
            tally.update({"with load buffering": int(counts.cyclic > 0), "executions": counts.executions})
            if difference:
                print(f"{name}, seed {seed}: the stateless search {difference}")
        differences += tally["differ"]
        figures = ", ".join(f"{count} {what}" for what, count in sorted(tally.items()))
        print(f"{name}: {figures}; {time.thread_time() - started:.1f} s of CPU", flush=True)
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
