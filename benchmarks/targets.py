"""Run a short campaign on every target that a Clang has, and print a row for each."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.compiler import identify

#: What follows --target= for the back ends whose own name is no triple, or gives no usable default.
_TRIPLES = {
    "aarch64_32": "aarch64_32-apple-watchos",
    "arm64_32": "arm64_32-apple-watchos",
    "arm64": "arm64-apple-macos11",
    "amdgcn": "amdgcn-amd-amdhsa",
    "arm": "arm-linux-gnueabihf",
    "armeb": "armebv7-linux-gnueabihf",
    "thumb": "thumbv7-linux-gnueabihf",
    "thumbeb": "thumbebv7m-none-eabi",
    "mips64": "mips64-linux-gnuabi64",
    "mips64el": "mips64el-linux-gnuabi64",
    "nvptx": "nvptx-nvidia-cuda",
    "nvptx64": "nvptx64-nvidia-cuda",
    "ppc32": "powerpc-linux-gnu",
    "ppc32le": "powerpcle-linux-gnu",
    "ppc64": "powerpc64-linux-gnu",
    "ppc64le": "powerpc64le-linux-gnu",
    "sparcv9": "sparc64-linux-gnu",
    "systemz": "s390x-linux-gnu",
    "x86": "i686-linux-gnu",
    "x86-64": "x86_64-linux-gnu",
}
_ON_LINUX = re.compile(r"aarch64|loongarch|m68k|mips|riscv|sparc$")


@dataclass(frozen=True)
class Row:
    target: str
    level: str = "none"
    subjects: int = 0
    unknown: int = 0
    findings: int = 0
    errors: str = ""


def triples(clang: str) -> dict[str, str]:
    """By the name of each back end."""
    listed = subprocess.run(
        [*shlex.split(clang), "--print-targets"], capture_output=True, text=True, check=True
    )
    names = re.findall(r"(?m)^ +(\S+) +- ", listed.stdout)
    return {
        name: _TRIPLES.get(name, f"{name}-linux-gnu" if _ON_LINUX.match(name) else name) for name in names
    }


def campaign(triple: str, options: argparse.Namespace, out: Path) -> Row:
    words = [sys.executable, "-m", "c4py", "fuzz", "--cc", f"{options.clang} --target={triple}", "--json"]
    words += ["--jobs", "1", "--time", options.time, "--seed", options.seed, "--out", str(out / triple)]
    done = subprocess.run([*words, *["--no-reduce"] * options.no_reduce], capture_output=True, text=True)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    notes = done.stderr.splitlines()
    errors = notes[-1:] if done.returncode not in (0, 1) else []
    errors += [line for line in notes if "internal error" in line or "a fault in c4py" in line]
    summary = next((each for each in records if "targets" in each), None)
    if not summary:
        return Row(triple, errors="; ".join(errors))
    errors += [each["trouble"] for each in summary["targets"] if each["trouble"]]
    level = next((each["level"] for each in summary["targets"] if each["level"]), "none")
    counts = summary["subjects"], summary["unknown"], len(summary["findings"])
    return Row(triple, level, *counts, "; ".join(dict.fromkeys(errors)))


def _lacks_row(clang: str, triple: str) -> bool:
    try:
        return not identify(f"{clang} --target={triple}").has_row
    except (EnvironmentFailure, InputError):
        return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang")
    parser.add_argument("--time", default="60s", help="of each campaign (60s)")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--at-once", type=int, default=1, help="how many campaigns run side by side (1)")
    parser.add_argument("--only", help="a pattern for the back ends' names")
    parser.add_argument("--without-row", action="store_true", help="only those that can only be compiled for")
    parser.add_argument("--no-reduce", action="store_true")
    parser.add_argument("--out", type=Path, help="keep the campaigns' folders here")
    options = parser.parse_args()
    chosen = [
        triple
        for name, triple in triples(options.clang).items()
        if re.fullmatch(options.only or ".*", name)
        and (not options.without_row or _lacks_row(options.clang, triple))
    ]
    print("| Target | Level | Subjects | Unknown | Findings | Errors |\n|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.at_once) as pool:
        for row in pool.map(lambda triple: campaign(triple, options, options.out or Path(scratch)), chosen):
            print(f"| {' | '.join(map(str, astuple(row)))} |", flush=True)


if __name__ == "__main__":
    main()
