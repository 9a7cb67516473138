"""Measure whether each fault is one finding, and whether a suppressed one stays quiet.

python -m benchmarks.grouping hunt --config hunt.toml [--time 1h]
python -m benchmarks.grouping quiet --cc clang-14 [--time 10m] [--again 2m] [--seeds 2 3 4]
python -m benchmarks.grouping pairs --cc aarch64-linux-gnu-gcc-12 [--time 1m] [--most 10]

`hunt` lists a campaign's findings with their causes, to be sorted into faults by reading. `quiet` suppresses
all that a campaign finds, runs others, and last one with a fault added. `pairs` adds two faults at a time.
Arguments that it does not know go to `c4py fuzz`.
"""

import argparse
import itertools
import json
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

C4PY = (sys.executable, "-m", "c4py")


class Fault(NamedTuple):
    """Another meaning for one function of <stdatomic.h>."""

    function: str
    parameters: str
    definition: str

    @property
    def text(self) -> str:
        return f"#undef {self.function}\n#define {self.function}({self.parameters}) {self.definition}\n"


def _relaxed(operation: str, parameters: str) -> Fault:
    return Fault(f"atomic_{operation}_explicit", f"{parameters}, o", f"BUILTIN({operation})({parameters}, 0)")


FAULTS = {
    "store": _relaxed("store", "p, v"),
    "load": _relaxed("load", "p"),
    "exchange": _relaxed("exchange", "p, v"),
    "fence": Fault("atomic_thread_fence", "o", "atomic_signal_fence(o)"),
    "xor": Fault("atomic_fetch_xor_explicit", "p, v, o", "atomic_fetch_or_explicit(p, v, o)"),
    "and": Fault("atomic_fetch_and_explicit", "p, v, o", "atomic_fetch_or_explicit(p, v, o)"),
}
_HEADER = """#include <stdatomic.h>
#ifdef __clang__
#define BUILTIN(operation) __c11_atomic_##operation
#else
#define BUILTIN(operation) gnu_##operation
#define gnu_type(p) __typeof__((void)0, *(p))
#define gnu_store(p, v, o) ({ __auto_type _p = (p); gnu_type(_p) _v = (v); __atomic_store(_p, &_v, o); })
#define gnu_load(p, o) ({ __auto_type _q = (p); gnu_type(_q) _r; __atomic_load(_q, &_r, o); _r; })
#define gnu_exchange(p, v, o) \\
    ({ __auto_type _x = (p); gnu_type(_x) _n = (v), _o; __atomic_exchange(_x, &_n, &_o, o); _o; })
#endif
"""


class Lab:
    def __init__(self, folder: Path, more: Sequence[str]) -> None:
        self.config, self._folder, self._more = folder / "c4py.toml", folder, more
        self.config.write_text("[isolate]\nenabled = false\n")

    def with_faults(self, cc: str, names: Sequence[str]) -> str:
        header = self._folder / f"{'-'.join(names)}.h"
        header.write_text(_HEADER + "".join(FAULTS[name].text for name in names))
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


def _is_reported(name: str, findings: Sequence[dict[str, Any]]) -> bool:
    """Whether a finding blames the fault's operation."""
    operations = (each for found in findings for each in (found["cause"] or {}).get("operations", ()))
    return any(each["names"][0].removeprefix("fetch_") == name for each in operations)


def quiet(lab: Lab, given: argparse.Namespace) -> None:
    lab.suppress(lab.fuzz("first", given.cc, given.time, 1))
    for seed in given.seeds:
        lab.fuzz(f"seed-{seed}", given.cc, given.again, seed)
    caught = _is_reported("store", lab.fuzz("added", lab.with_faults(given.cc, ["store"]), given.again, 1))
    print(f"The added fault was {'caught' if caught else 'MISSED'}")


def pairs(lab: Lab, given: argparse.Namespace) -> None:
    def finds(*names: str) -> bool:
        found = lab.fuzz("-".join(names), lab.with_faults(given.cc, names), given.time, 1)
        return all(_is_reported(name, found) for name in names)

    every = list(itertools.combinations(filter(finds, FAULTS), 2))
    chosen = random.Random(1).sample(every, min(given.most, len(every)))
    print(f"Both faults were reported in {sum(finds(*pair) for pair in chosen)} of {len(chosen)} pairs")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["hunt", "quiet", "pairs"])
    parser.add_argument("--cc")
    parser.add_argument("--time")
    parser.add_argument("--again", default="2m", help="for each campaign after the first")
    parser.add_argument("--seeds", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--most", type=int, default=15, help="pairs")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    given, more = parser.parse_known_args(arguments)
    if given.part != "hunt" and not given.cc:
        parser.error(f"{given.part} needs --cc")
    given.time = given.time or {"hunt": "1h", "quiet": "10m", "pairs": "1m"}[given.part]
    with tempfile.TemporaryDirectory(prefix="c4py-benchmark-") as name:
        (folder := (given.keep or Path(name)).absolute()).mkdir(exist_ok=True)
        lab = Lab(folder, more)
        if given.part == "hunt":
            lab.fuzz("hunt", given.cc, given.time, 6)
        else:
            {"quiet": quiet, "pairs": pairs}[given.part](lab, given)


if __name__ == "__main__":
    main()
