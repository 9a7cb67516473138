"""Switch on two mutants of llvm-mutants at once, and see whether each gets a finding of its own.

python -m benchmarks.pairs [--arch aarch64] [--mutants 12] [--pairs 20] [--alone 15s] [--together 90s]

Mutants are drawn by the seed until enough are killed alone. A campaign is at -O2, and stops as soon as it
has reported them.
"""

import argparse
import itertools
import json
import random
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import tomlkit

import c4py
from c4py.campaign.mutation.compiler import built_in


def reported(plain: str, variable: str, ids: Sequence[int], time: str, seed: int) -> bool:
    """Whether each has its own finding, whose test fails with that mutant alone."""
    shown: dict[int, set[str]] = {each: set() for each in ids}

    def selecting(*chosen: int) -> str:
        return f"{variable}={','.join(map(str, chosen))} {plain}"

    def is_complete() -> bool:
        return any(len(set(each)) == len(ids) for each in itertools.product(*shown.values()))

    with tempfile.TemporaryDirectory(prefix="c4py-benchmark-") as out:
        config = Path(out, "c4py.toml")
        compiler = {"cc": selecting(*ids), "baseline": plain, "random_flags": False}
        config.write_text(tomlkit.dumps({"compilers": [compiler], "isolate": {"enabled": False}}))
        words = [sys.executable, "-m", "c4py", "fuzz", "--config", config, "--out", out, "--json"]
        words += ["--method", "check", "--time", time, "--seed", str(seed)]
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as campaign:
            for found in (each for each in map(json.loads, campaign.stdout) if "path" in each):
                for each in ids:
                    if c4py.replay(found["path"], cc=selecting(each)).reproduced:
                        shown[each].add(found["id"])
                if is_complete():
                    campaign.send_signal(signal.SIGTERM)
                    campaign.communicate()
                    break
    print(selecting(*ids).split()[0], {each: sorted(found) for each, found in shown.items()}, flush=True)
    return is_complete()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--arch", default="aarch64")
    parser.add_argument("--mutants", type=int, default=12, help="how many that are killed alone to pair")
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--alone", default="15s", help="the longest campaign on one mutant")
    parser.add_argument("--together", default="90s", help="and on two")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    seeded, rng = built_in().only((), (), [given.arch]), random.Random(given.seed)
    plain = f"{next(iter(seeded.commands))} -O2"
    ids = [each.id for each in seeded.mutants if not each.equivalent]
    drawn = rng.sample(ids, len(ids))
    killed = (each for each in drawn if reported(plain, seeded.variable, [each], given.alone, given.seed))
    every = list(itertools.combinations(itertools.islice(killed, given.mutants), 2))
    chosen = rng.sample(every, min(given.pairs, len(every)))
    both = sum(reported(plain, seeded.variable, pair, given.together, given.seed) for pair in chosen)
    print(f"Both mutants were reported in {both} of {len(chosen)} pairs")


if __name__ == "__main__":
    main()
