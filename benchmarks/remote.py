"""A campaign's throughput over SSH on loopback, beside the same campaign run locally."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from c4py.quantities import parse_duration
from tests.sshd import Sshd, find_sshd

TARGET = 0.8
_WAYS = {
    "local": "",
    "ssh, compiled there": 'machine = "far"\ncompile = "there"',
    "ssh, compiled here": 'machine = "far"\ncompile = "here"',
}


def campaign(sshd: Sshd, cc: str, way: str, seconds: float, seed: int) -> tuple[float, float]:
    """Subjects and iterations a second."""
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
        config = Path(folder, "c4py.toml")
        config.write_text(
            f'[machines.far]\naddress = "{sshd.machine.name}"\nssh_config = "{sshd.config}"\n'
            f'[[compilers]]\ncc = {json.dumps(cc)}\nmethods = ["run"]\n{_WAYS[way]}\n'
        )
        options = ["--config", str(config), "--time", f"{seconds}s", "--seed", str(seed), "--json"]
        done = subprocess.run(
            [sys.executable, "-m", "c4py", "fuzz", *options, "--no-reduce"],
            cwd=folder,
            capture_output=True,
            text=True,
        )
    if done.returncode > 1:
        sys.exit(done.stderr)
    summary = json.loads(done.stdout.splitlines()[-1])
    return summary["subjects"] / summary["seconds"], summary["iterations"] / summary["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=parse_duration, default=30.0, help="of each campaign (30s)")
    parser.add_argument("--rounds", type=int, default=3, help="the ways take turns, so that drift hits all")
    parser.add_argument("--cc", default="gcc")
    arguments = parser.parse_args()
    if not find_sshd() or not shutil.which("ssh"):
        print("OpenSSH's sshd or ssh is absent, so nothing was measured.")
        return
    rates: dict[str, list[tuple[float, float]]] = {way: [] for way in _WAYS}
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder, Sshd(Path(folder)) as sshd:
        for seed in range(arguments.rounds):
            for way in _WAYS:
                rates[way].append(campaign(sshd, arguments.cc, way, arguments.time, seed))
        leftovers = sshd.leftovers()
    means = {way: [statistics.fmean(column) for column in zip(*rates[way], strict=True)] for way in _WAYS}
    print(f"{'':20} {'subjects/s':>10} {'of local':>9} {'iterations/s':>13} {'of local':>9}")
    for way, (subjects, iterations) in means.items():
        shares = subjects / means["local"][0], iterations / means["local"][1]
        print(f"{way:20} {subjects:10.1f} {shares[0]:9.0%} {iterations:13,.0f} {shares[1]:9.0%}")
    print(f"The target is {TARGET:.0%}. Processes and files left on the far side: {len(leftovers)}")


if __name__ == "__main__":
    main()
