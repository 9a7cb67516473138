"""How much of a compiler's own code for atomics does a blind campaign run?

The functions that count are all those in cc1, or in Clang with its four back ends, whose qualified name has
atomic, sync_, fence, memmodel or compare_and_swap in it, in any case. Generated ones count too. gcc-coverage
gives the share of their lines, and llvm-coverage the share of the functions. Only compiles of tests are
counted, and not c4py's probes.
"""

import argparse
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from litmus.errors import EnvironmentFailure
from targets.arch import arch_named
from targets.toolchains.call_counters import VARIABLE
from targets.toolchains.call_index import read_index
from targets.toolchains.record import Toolchain, find_toolchain

_COUNTED = "(?i)atomic|sync_|fence|memmodel|compare_and_swap"
#: Two more figures leave out these. First GCC's decision trees, which spell out each way to write a pattern.
_DECISION_TREE = re.compile(r"(gimple|generic)-match")
#: Then other languages, and names that match by chance, as a scheduler's fences do.
_UNRELATED = re.compile(
    r"(?i)(?<![a-z])omp|open(mp|acc|cl)|oacc|objc|hlsl|cuda|async_|sel-sched|trans-mem|(?-i:OMP|ACC)|amdgpu|nvptx"
)
#: It counts a compile only if the source has a thread of a test.
_WRAPPER = """#!/bin/sh
if grep -qs '_P0 *(' test.c test.cpp; then {variables} exec {counting} "$@"; fi
exec {plain} "$@"
"""


@dataclass(frozen=True)
class Function:
    """Where only calls are counted, all of its lines are reached or none."""

    name: str
    file: str
    lines: frozenset[int]
    reached: frozenset[int]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reach", description=__doc__)
    parser.add_argument("toolchains", nargs="*", default=["gcc-coverage", "llvm-coverage"])
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1], help="whose c4py to run")
    parser.add_argument("--time", default="3m")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--show", type=int, default=40, help="how many functions to list")
    given = parser.parse_args()
    for name in given.toolchains:
        try:
            toolchain = find_toolchain(name)
        except EnvironmentFailure as error:
            sys.exit(str(error))
        with tempfile.TemporaryDirectory(prefix="c4py-reach-") as scratch:
            campaign = Campaign(given.checkout.resolve(), given.time, given.seed, Path(scratch))
            measure = _gcc_lines if toolchain.coverage == "gcov" else _llvm_calls
            _report(toolchain, list(measure(toolchain, campaign)), given.show)
    return 0


@dataclass(frozen=True)
class Campaign:
    checkout: Path
    time: str
    seed: str
    folder: Path

    def run(self, toolchain: Toolchain, variables: Mapping[str, str], flags: Iterable[str] = ("",)) -> None:
        """With a compiler for each of ``flags``. The driver alone is the same release, and counts nothing."""
        wrapper = self.folder / "cc"
        settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
        plain = shlex.quote(shlex.split(toolchain.cc)[0])
        wrapper.write_text(_WRAPPER.format(variables=settings, counting=toolchain.cc, plain=plain))
        wrapper.chmod(0o755)
        argv = [sys.executable, "-m", "c4py", "fuzz", "--time", self.time, "--seed", self.seed, "--no-reduce"]
        argv += [word for each in flags for word in ("--cc", f"{shlex.quote(str(wrapper))} {each}".strip())]
        env = {**os.environ, "PYTHONPATH": str(self.checkout), "C4PY_CACHE": str(self.folder / "cache")}
        done = subprocess.run(argv, cwd=self.folder, env=env, capture_output=True, text=True)
        summary = re.search(r"(?m)^[\d,]+ subjects and .*", done.stdout + done.stderr)
        if done.returncode not in (0, 1, 3) or not summary:
            sys.exit(f"the campaign failed:\n{done.stderr[-2000:]}")
        print(f"{toolchain.name}, with the c4py in {self.checkout}: {summary[0]}")


def _gcc_lines(toolchain: Toolchain, campaign: Campaign) -> Iterator[Function]:
    """An inline function has a copy in many objects, and a line is reached if it ran in any."""
    counters = campaign.folder / "counters"
    campaign.run(toolchain, {"GCOV_PREFIX": str(counters), "GCOV_PREFIX_STRIP": "0"})
    ran: dict[tuple[str, str], dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    for data in sorted(counters.rglob("*.gcda")):
        notes = "/" / data.relative_to(counters).with_suffix(".gcno")
        if not re.search(_COUNTED.encode(), notes.read_bytes()):
            continue
        data.with_suffix(".gcno").symlink_to(notes)
        argv = ["gcov", "--json-format", "--stdout", data.name]
        files = json.loads(subprocess.run(argv, cwd=data.parent, capture_output=True, check=True).stdout)[
            "files"
        ]
        names = {each["name"]: _bare(each["demangled_name"]) for file in files for each in file["functions"]}
        for file in files:
            for line in file["lines"]:
                name = names.get(line.get("function_name"), "")
                if re.search(_COUNTED, name):
                    ran[name, Path(file["file"]).name][line["line_number"]] |= line["count"] > 0
    for (name, file), lines in ran.items():
        yield Function(name, file, frozenset(lines), frozenset(filter(lines.get, lines)))


def _bare(demangled: str) -> str:
    """Without the types of its parameters and its template's arguments."""
    name = demangled.replace("(anonymous namespace)::", "").partition("(")[0]
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name.rpartition(" ")[2] if "operator" not in name else name


def _llvm_calls(toolchain: Toolchain, campaign: Campaign) -> Iterator[Function]:
    index = read_index(Path(shlex.split(toolchain.cc)[0]))
    functions, blocks = index.functions, index.lines.blocks
    counters = campaign.folder / "counters"
    counters.write_bytes(bytes(8 * (blocks + len(functions))))
    targets = [f"--target={arch_named(name).triple}" for name in toolchain.arches]
    campaign.run(toolchain, {VARIABLE: str(counters)}, targets)
    for function, calls in zip(functions, np.fromfile(counters, "<i8")[blocks:].tolist(), strict=True):
        if re.search(_COUNTED, _bare(function.name)):
            size = range(function.first_line, function.last_line + 1)
            yield Function(function.name, function.file, frozenset(size), frozenset(size if calls else ()))


def _report(toolchain: Toolchain, functions: list[Function], show: int) -> None:
    by_line = toolchain.coverage == "gcov"
    outside = [each for each in functions if not _DECISION_TREE.match(each.file)]
    related = [each for each in outside if not _UNRELATED.search(f"{each.name} {each.file}")]
    parts = {"Reach": functions, **({"Less match.pd's decision trees": outside} if by_line else {})}
    for title, part in (parts | {"Less other languages and chance matches": related}).items():
        called = sum(bool(each.reached) for each in part)
        reached, whole = (sum(len(each.reached) for each in part), sum(len(each.lines) for each in part))
        of_lines = f"{_share(reached, whole)} lines, " if by_line else ""
        print(f"  {title}: {of_lines}{_share(called, len(part))} functions")
    print("  Lines not reached, with a * where the last figure leaves the function out:")
    for each in sorted(functions, key=lambda each: (-len(each.lines - each.reached), each.name))[:show]:
        if missed := sorted(each.lines - each.reached):
            where = f"{each.file}:{_spans(missed, sorted(each.lines))}"
            mark = " " if each in related else "*"
            print(f"  {len(missed):5} of {len(each.lines):<4} {mark} {each.name}  {where}")


def _share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.1%} ({part:,} of {whole:,})"


def _spans(missed: list[int], lines: list[int]) -> str:
    """A span goes on over lines that hold no code."""
    runs = (list(run) for is_missed, run in itertools.groupby(lines, set(missed).__contains__) if is_missed)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


if __name__ == "__main__":
    sys.exit(main())
