"""Measure c4py beside litmus7 and herd7 in one run. They come from PATH; nothing else should be running."""

import argparse
import os
import platform
import shutil
import subprocess
import sys

_PARTS = {
    "Stress runs, beside litmus7": ("harness",),
    "C tests, beside herd7": ("oracle",),
    "Assembly tests, beside herd7": ("machine", "herd"),
}


def main() -> int:
    argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__).parse_args()
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
    for peer in ("litmus7", "herd7"):
        if shutil.which(peer):
            version = subprocess.run([peer, "-version"], capture_output=True, text=True).stdout
            print(peer, version.partition(",")[0].strip())
        else:
            print(f"{peer} is not on PATH, so c4py is measured without it")
    failed = False
    for title, (module, *arguments) in _PARTS.items():
        print(f"\n{title}", flush=True)
        # Each part pins itself to cores, so each has its own process.
        failed |= subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments]).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
