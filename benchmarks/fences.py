"""Time how long a blind campaign takes to catch a compiler whose fences are deleted, on each checked target.

python -m benchmarks.fences clang-22 [--arch NAME] [--time 60s] [--seed N]

The plain compiler is the baseline, so a fault of its own does not count.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from c4py.quantities import parse_duration
from targets.arch import CHECKED_ARCHS, Arch, arch_named

_FENCE = r"dmb|dbar|fence|mfence|membar|sync|lwsync|isync|bcr\s+1[45], *%r0|lock\s+or\w*\s+\$0,"
#: It compiles to assembly, deletes those lines, and assembles the rest.
_WRAPPER = """#!/bin/sh
case " $* " in *" -c "*) ;; *) exec {cc} "$@" ;; esac
{cc} "$@" -Qunused-arguments -S -o whole.s || exit
sed -zE 's/lock\\s+/lock /g' whole.s | sed -E '/^\\s*({fence})/d' >cut.s
exec {cc} -c cut.s -o test.o
"""


def seconds_to_catch(clang: str, arch: Arch, seconds: float, seed: int, folder: Path) -> float | None:
    plain, wrapper, config = f"{clang} --target={arch.triple}", folder / "fenceless", folder / "c4py.toml"
    wrapper.write_text(_WRAPPER.format(cc=plain, fence=_FENCE))
    wrapper.chmod(0o755)
    cc, baseline = (json.dumps(f"{command} -O2") for command in (shlex.quote(str(wrapper)), plain))
    config.write_text(f"[[compilers]]\ncc = {cc}\nbaseline = {baseline}\nrandom_flags = false\n")
    options = [
        "--method",
        "check",
        "--max-findings",
        "1",
        "--time",
        str(seconds),
        "--seed",
        str(seed),
        "--json",
    ]
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "c4py", "fuzz", "--config", config, "--out", folder / "out", *options],
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        raise RuntimeError(done.stderr)
    findings = json.loads(done.stdout.splitlines()[-1])["findings"]
    return time.monotonic() - started if any(each["kind"] == "forbidden" for each in findings) else None


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clang")
    parser.add_argument("--arch", action="append", type=arch_named, help="all by default")
    parser.add_argument("--time", type=parse_duration, default="60s")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args(arguments)
    for arch in given.arch or CHECKED_ARCHS:
        with tempfile.TemporaryDirectory(prefix="c4py-benchmark-") as name:
            took = seconds_to_catch(given.clang, arch, given.time, given.seed, Path(name))
        print(f"{arch}: {'not caught' if took is None else f'{took:.0f} s'}", flush=True)


if __name__ == "__main__":
    main()
