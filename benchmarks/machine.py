"""Machine code: ``outcomes`` beside herd7, and the semantics against real runs."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.compilers import LEVELS, commands_for
from benchmarks.machine_code.differential import Subject, Tally, compare, integers
from benchmarks.machine_code.float_subjects import float_subjects
from benchmarks.oracle import measure
from targets.arch import CHECKED_ARCHS, Arch, arch_named
from targets.compilers.compiler import Compiler, identify

CORPORA = Path(__file__).resolve().parents[2] / "shared/litmus/machine"
_PARTS = ("herd", "semantics")
#: The checker on programs over integers, and on those over floats and structs; and the oracle on the latter.
_KINDS = ("integers", "floats", "oracle")
_SIZES = tuple(f"{sign}int{bits}_t" for bits in (8, 16, 32, 64) for sign in ("", "u"))
#: The flags that an architecture is tried with, one at a time, beside its default. qemu runs them all.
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
    if not arch.qemu:
        return
    plain = list(compilers(arch, options))
    extended = [] if options.cc else _EXTENDED.get(arch.name, "").split()
    every = [*plain, *(each.with_flags([flag]) for flag in extended for each in plain)]
    share = -(-(options.count or 2200) // max(1, len(every)))
    for kind in options.kind or _KINDS:
        tally = Tally()
        for index, compiler in enumerate(every):
            first = options.seed + index * share
            compare(compiler, range(first, first + share), tally, _subjects(kind, compiler))
        _report(f"{arch}, {kind}", tally, share * len(every))


def _subjects(kind: str, compiler: Compiler) -> Callable[[int], Subject]:
    if kind != "integers":
        return float_subjects(compiler, for_oracle=kind == "oracle")
    # GCC 12 calls libatomic for RISC-V's small atomics.
    return partial(
        integers, compiler.arch.layout, _SIZES[4:] if "riscv64-linux-gnu-gcc" in compiler.text else _SIZES
    )


def _report(title: str, tally: Tally, count: int) -> None:
    unknown, wrong, faulty = tally.unknown.total(), len(tally.wrong), len(tally.faulty)
    print(
        f"{title}: {tally.agreed} programs agree, {wrong} differ, {unknown} unknown, {faulty} crash or hang, "
        f"{count - tally.agreed - wrong - unknown - faulty} cannot be run"
    )
    print("".join(f"  {line}\n" for line in (*tally.wrong, *tally.faulty)), end="")
    for reason, times in tally.unknown.most_common():
        print(f"  {times:>5}  {reason}")


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=_PARTS, help="all by default")
    parser.add_argument("--arch", action="append", type=arch_named, help="all by default")
    parser.add_argument("--cc", action="append", help="in place of the cross GCC and Clang")
    parser.add_argument("--level", action="append", help="such as --level=-O2; -O0 to -O3 by default")
    parser.add_argument("--kind", action="append", choices=_KINDS, help="of semantics; all by default")
    parser.add_argument("--count", type=int, help="of programs or tests an architecture")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    for part, run in zip(_PARTS, (beside_herd, against_runs), strict=True):
        for arch in (options.arch or CHECKED_ARCHS) if options.part in (None, part) else ():
            run(arch, options)


if __name__ == "__main__":
    main(sys.argv[1:])
