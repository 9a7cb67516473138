"""Measure whether each fault is one finding, and whether a suppressed one stays quiet.

python -m benchmarks.grouping hunt --config hunt.toml [--time 1h]
python -m benchmarks.grouping quiet --cc clang-14 [--time 10m] [--again 2m] [--seeds 2 3 4]

`hunt` lists a campaign's findings with their causes, to be sorted into faults by reading. `quiet` suppresses
all that a campaign finds, runs others, and last one with a fault added.
Arguments that it does not know go to `c4py fuzz`.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

C4PY = (sys.executable, "-m", "c4py")


#: A fault to add to a Clang.
_RELAXED_STORES = """#include <stdatomic.h>
#undef atomic_store_explicit
#define atomic_store_explicit(p, v, o) __c11_atomic_store(p, v, 0)
"""


class Lab:
    def __init__(self, folder: Path, more: Sequence[str]) -> None:
        self.config, self._folder, self._more = folder / "c4py.toml", folder, more
        self.config.write_text("[isolate]\nenabled = false\n")

    def with_fault(self, cc: str) -> str:
        (header := self._folder / "fault.h").write_text(_RELAXED_STORES)
        return f"{cc} -include {shlex.quote(str(header))}"

    def fuzz(self, name: str, cc: str | None, time: str, seed: int) -> list[dict[str, Any]]:
        """Prints what it found. A --config among the further arguments replaces ours."""
        own = ["--config", str(self.config), "--out", str(self._folder / name), "--seed", str(seed)]
        words = [*C4PY, "fuzz", *own, *(["--cc", cc] if cc else []), "--time", time, "--json", *self._more]
        done = subprocess.run(words, capture_output=True, text=True)
        if not done.stdout:
            sys.exit(done.stderr)
        summary = json.loads(done.stdout.splitlines()[-1])
        counts = ", ".join(
            f"{summary[key]} {key}" for key in ("subjects", "suppressed", "steered", "untriaged")
        )
        print(f"{name}: exit {done.returncode}, {len(summary['findings'])} findings, {counts}", flush=True)
        for found in summary["findings"]:
            cause = found["cause"] or {}
            print(f"  {found['id']}  {found['title']}  (and {len(found['affected'])} other compilers)")
            print(f"    {json.dumps({key: value for key, value in cause.items() if value})}", flush=True)
        return list(summary["findings"])

    def suppress(self, findings: Sequence[dict[str, Any]]) -> None:
        for found in findings:
            subprocess.run([*C4PY, "suppress", found["path"], "--config", str(self.config)], check=True)


def quiet(lab: Lab, given: argparse.Namespace) -> None:
    lab.suppress(lab.fuzz("first", given.cc, given.time, 1))
    for seed in given.seeds:
        lab.fuzz(f"seed-{seed}", given.cc, given.again, seed)
    findings = lab.fuzz("added", lab.with_fault(given.cc), given.again, 1)
    operations = (each for found in findings for each in (found["cause"] or {}).get("operations", ()))
    caught = any(each["names"][0] == "store" and "32-bit" in each["types"] for each in operations)
    print(f"The added fault was {'caught' if caught else 'MISSED'}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["hunt", "quiet"])
    parser.add_argument("--cc")
    parser.add_argument("--time")
    parser.add_argument("--again", default="2m", help="for each campaign after the first")
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    given, more = parser.parse_known_args(arguments)
    if given.part != "hunt" and not given.cc:
        parser.error(f"{given.part} needs --cc")
    given.time = given.time or {"hunt": "1h", "quiet": "10m"}[given.part]
    with tempfile.TemporaryDirectory(prefix="c4py-benchmark-") as name:
        (folder := (given.keep or Path(name)).absolute()).mkdir(exist_ok=True)
        lab = Lab(folder, more)
        if given.part == "hunt":
            lab.fuzz("hunt", given.cc, given.time, 6)
        else:
            quiet(lab, given)


if __name__ == "__main__":
    main()
