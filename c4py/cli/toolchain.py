"""``c4py toolchain``: build and list instrumented compilers."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console

from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.quantities import show_duration
from c4py.system.pool import usable_cores
from litmus.errors import InputError
from targets.arch import arch_named
from targets.toolchains.llvm_stock import MAJOR, release_of
from targets.toolchains.recipes import RECIPES, build_toolchain
from targets.toolchains.record import Toolchain, installed_toolchains
from targets.toolchains.workdir import BuildOptions, OnProgress, open_workdir

_SECONDS_BETWEEN_LINES = 15.0


@click.group("toolchain")
def command() -> None:
    """Build instrumented compilers into the cache, where `mutants` and `isolate` find them."""


@command.command("build")
@click.argument("name", metavar="NAME", type=click.Choice(list(RECIPES)))
@click.option("--source", type=options.PATH, metavar="DIR", help="Your own source, in place of Debian's.")
@click.option("--build", "tree", type=options.PATH, metavar="DIR", help="LLVM: your build of that source.")
@click.option("--arch", metavar="ARCH", help="GCC: build a cross compiler for this architecture.")
@click.option("--release", type=click.IntRange(MAJOR), metavar="N", help=f"llvm-coverage: Clang N ({MAJOR}).")
@click.option(
    "--lines", multiple=True, metavar="PATTERN", help="llvm-coverage: count lines in these files. Repeatable."
)
@click.option("--seed", type=options.SEED, metavar="N", help="llvm-drawn: what draws the mutants (1).")
@options.jobs("Compilers at once")
@options.as_json
def build(
    name: str,
    source: Path | None,
    tree: Path | None,
    arch: str | None,
    release: int | None,
    lines: tuple[str, ...],
    seed: int | None,
    jobs: int | None,
    as_json: bool,
) -> Status:
    """Build a compiler, which takes minutes. The same command resumes.

    \b
    NAME is one of:
      llvm-mutants   Clang 19 with the faults that `c4py mutants` seeds
      llvm-drawn     Clang 19 with faults drawn at random, for `c4py mutants --drawn`
      llvm-coverage  Clang 19 or 22 that counts calls and lines, for `c4py isolate`
      gcc-coverage   The gcc on PATH, with line coverage, for `c4py isolate`
    """
    arch = arch and arch_named(arch).name
    if arch and name != "gcc-coverage":
        raise click.UsageError(f"{name} has every back end, so it takes no --arch.")
    if tree and (name == "gcc-coverage" or not source):
        raise click.UsageError("--build is for LLVM, together with --source.")
    if (release or lines) and name != "llvm-coverage":
        raise click.UsageError("--release and --lines are for llvm-coverage.")
    if seed is not None and name != "llvm-drawn":
        raise click.UsageError("--seed is for llvm-drawn.")
    for folder in (source, tree):
        if folder and not folder.is_dir():
            raise InputError("no such folder", str(folder))
    output, seed = Output(as_json), BuildOptions.seed if seed is None else seed
    asked = BuildOptions(jobs or len(usable_cores()), source, tree, arch, release, lines, seed)
    with _progress(output) as report, open_workdir(_full_name(name, asked), report) as work:
        toolchain = build_toolchain(name, work, asked)
        if toolchain.coverage:
            report("Measuring ordinary compiles", 0, 0)
            _measure_background(toolchain)
    _show(toolchain, output)
    return Status.CLEAN


@command.command("list")
@options.as_json
def list_built(as_json: bool) -> Status:
    """List what has been built, with the command that runs each."""
    output, found = Output(as_json), installed_toolchains()
    for toolchain in found:
        _show(toolchain, output)
    if not found:
        output.note("Nothing is built; see `c4py toolchain build --help`.")
    return Status.CLEAN


def _full_name(name: str, asked: BuildOptions) -> str:
    """Builds for other targets and releases are kept side by side."""
    if name == "llvm-coverage" and (release := release_of(asked)) != MAJOR:
        return f"{name}-{release}"
    return f"{name}-{asked.arch}" if asked.arch else name


def _measure_background(toolchain: Toolchain) -> None:
    """It takes minutes for GCC, which the first isolation should not have to spend."""
    from isolate.coverage import open_meter
    from isolate.coverage.background import background

    background(open_meter(toolchain))


def _show(toolchain: Toolchain, output: Output) -> None:
    output.result(asdict(toolchain), f"{toolchain.name} {toolchain.version}: {toolchain.cc}")


@contextlib.contextmanager
def _progress(output: Output) -> Iterator[OnProgress]:
    """A live line on a terminal; elsewhere a line for each step, and one now and then within it."""
    console, started = Console(stderr=True, markup=False, highlight=False), time.monotonic()
    last = ("", 0.0)

    def report(title: str, done: int, total: int) -> None:
        nonlocal last
        now = time.monotonic()
        text = f"{show_duration(max(1, round(now - started))):>6}  {title}"
        text += f" {done}/{total}" if total else f" {done}" if done else ""
        if title != last[0] or (not console.is_terminal and now - last[1] > _SECONDS_BETWEEN_LINES):
            console.print(text, soft_wrap=True)
            last = (title, now)
        status.update(text)

    with console.status("") as status:
        yield report
