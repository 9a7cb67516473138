"""Machine code: ``outcomes`` beside herd7, and the semantics against real runs."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.compilers import LEVELS, commands_for
from benchmarks.machine_code.differential import Tally, compare, integers
from benchmarks.oracle import measure
from targets.arch import CHECKED_ARCHS, Arch, arch_named
from targets.compilers.compiler import Compiler, identify

CORPORA = Path(__file__).resolve().parents[2] / "shared/litmus/machine"
_PARTS = ("herd", "semantics")
_SIZES = tuple(f"{sign}int{bits}_t" for bits in (8, 16, 32, 64) for sign in ("", "u"))
#: What each architecture is tried with beside its default, all of which qemu runs.
_EXTENDED = {
    "x86-64": "-march=x86-64-v2",
    "aarch64": "-march=armv8.3-a",
    "ppc64le": "-mcpu=power9",
    "riscv64": "-march=rv64gc_zba_zbb_zbs",
}


def compilers(arch: Arch, options: argparse.Namespace) -> Iterator[Compiler]:
    for command in commands_for(arch, options.cc):
        if (compiler := identify(command)).arch == arch:
            yield from (compiler.with_flags([level]) for level in options.level or LEVELS)


def beside_herd(arch: Arch, options: argparse.Namespace) -> None:
    corpus = next(
        (path for path in CORPORA.glob("*.jsonl") if arch.name.replace("-", "_").startswith(path.stem)), None
    )
    if not corpus or not shutil.which("herd7"):
        print(f"herd7 is not on PATH or {CORPORA} is absent, so {arch} is left out")
        return
    with tempfile.TemporaryDirectory(prefix="c4py-") as folder:
        rows = [json.loads(line) for line in corpus.read_text().splitlines()][: options.count]
        files = [Path(folder, f"{row['name']}.litmus") for row in rows]
        for path, row in zip(files, rows, strict=True):
            path.write_text(row["text"])
        ours = measure((sys.executable, "-m", "c4py", "outcomes"), files)
        theirs = measure(("herd7",), files)
    same, both = ours.agreement(theirs)
    print(
        f"{arch}: {len(files)} tests, c4py {1000 * ours.seconds / len(files):.1f} ms a test, "
        f"herd7 {1000 * theirs.seconds / len(files):.1f}; the same states on {same} of the {both} "
        "that both decide"
    )


def against_runs(arch: Arch, options: argparse.Namespace) -> None:
    plain = list(compilers(arch, options))
    every = plain if options.cc else [*plain, *(each.with_flags([_EXTENDED[arch.name]]) for each in plain)]
    tally, share = Tally(), -(-(options.count or 2200) // max(1, len(every)))
    for index, compiler in enumerate(every):
        # GCC 12 calls libatomic for RISC-V's small atomics.
        sizes = _SIZES[4:] if "riscv64-linux-gnu-gcc" in compiler.text else _SIZES
        first = options.seed + index * share
        compare(compiler, range(first, first + share), tally, partial(integers, sizes))
    print(
        f"{arch}: {tally.agreed} programs agree, {len(tally.wrong)} differ, {tally.unknown.total()} unknown"
    )
    print("".join(f"  {line}\n" for line in tally.wrong), end="")
    for reason, count in tally.unknown.most_common():
        print(f"  {count:>5}  {reason}")


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=_PARTS, help="all by default")
    parser.add_argument("--arch", action="append", type=arch_named, help="all by default")
    parser.add_argument("--cc", action="append", help="in place of the cross GCC and Clang")
    parser.add_argument("--level", action="append", help="such as --level=-O2; -O0 to -O3 by default")
    parser.add_argument("--count", type=int, help="of programs or tests an architecture")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    for part, run in zip(_PARTS, (beside_herd, against_runs), strict=True):
        for arch in (options.arch or CHECKED_ARCHS) if options.part in (None, part) else ():
            run(arch, options)


if __name__ == "__main__":
    main(sys.argv[1:])
