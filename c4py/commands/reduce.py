"""``c4py reduce``: shrink a finding, a litmus test that fails, or a C file that crashes a compiler."""

import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import click

from c4py.bench import METHODS, open_bench
from c4py.commands import options
from c4py.commands.output import Output
from c4py.config import load_config
from c4py.disk import make_output_folder, write_whole
from c4py.finding import Finding
from c4py.folder import TEST, folder_of, listed, load_finding, save_finding, update_finding
from c4py.pool import usable_cores
from c4py.quantities import plural
from c4py.status import Status
from c4py.target import Target
from c4py.triage import plain, with_report
from c4py.triage.intake import failure_of
from c4py.triage.reduction import Reduced, reduce
from litmus.test import Test
from targets import identify
from targets.compile import SOURCE
from transforms.shrink import count_statements

#: The longest wait for a file's failure to show for the first time.
_FIRST_LOOK = 20.0


@click.command("reduce")
@click.argument("path", metavar="FINDING", type=options.PATH)
@click.option("--cc", metavar="CMD", help="The compiler and its flags, for a .litmus or a C file.")
@click.option(
    "--time", "seconds", type=options.DURATION, default="10m", help="Stop after about this long (10m)."
)
@click.option(
    "--out",
    type=options.PATH,
    default="c4py-reduced",
    metavar="DIR",
    help="Where a file's result goes (c4py-reduced).",
)
@click.option(
    "--method", type=click.Choice(list(METHODS)), default="run", help="How a .litmus file fails (run)."
)
@options.machine
@options.model
@options.config
@options.as_json
def command(
    path: Path,
    cc: str | None,
    seconds: float,
    out: Path,
    method: str,
    machine_name: str | None,
    model_name: str,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Shrink a finding in place. Exits with 1 if its failure shows.

    With --cc, FINDING is instead a .litmus file that fails, or a C file that crashes or hangs the compiler.
    The file is left alone, and the result goes into a new folder.
    """
    output = Output(as_json)
    if path.suffix.lower() not in (".litmus", *plain.SUFFIXES) or path.is_dir():
        if cc or machine_name:
            raise click.UsageError("a finding has its own compiler and machine; --cc and --on are for a file")
        return _reduce_folder(folder_of(path), seconds, output)
    if cc is None:
        raise click.UsageError("a file needs --cc, the compiler that fails on it")
    target = replace(load_config(config_path).target(cc, machine_name), method=method)
    if path.suffix.lower() in plain.SUFFIXES:
        return _reduce_c(path, target, seconds, out, output)
    failure = failure_of(path, open_bench(target), model_name, min(_FIRST_LOOK, seconds / 2))
    if failure is None:
        return _not_reproduced(path, output)
    make_output_folder(out)
    finding = _complete(_reduced(failure, seconds, output).finding)
    return _announce(failure, finding, save_finding(finding, _free_parent(out, finding.id)), output)


def _reduce_folder(folder: Path, seconds: float, output: Output) -> Status:
    failure = load_finding(folder)
    result = _reduced(failure, seconds, output)
    if not result.reproduced:
        return _not_reproduced(folder, output)
    if not result.verified:
        output.note("No smaller test failed again when it was verified, so the finding stays as it was.")
        return _announce(failure, failure, folder, output)
    update_finding(_complete(result.finding), folder)
    return _announce(failure, result.finding, folder, output)


def _reduced(failure: Finding, seconds: float, output: Output) -> Reduced:
    told = count_statements(failure.case.test)

    def tell(test: Test) -> None:
        nonlocal told
        if (count := count_statements(test)) < told:
            output.note(f"  {plural(told := count, 'statement')}")

    output.note(f"Reducing {plural(told, 'statement')}")
    return reduce(failure, failure.bench(), seconds, tell=tell)


def _complete(finding: Finding) -> Finding:
    return with_report(finding.with_reproducer(finding.bench()))


def _announce(before: Finding, after: Finding, folder: Path, output: Output) -> Status:
    counts = [count_statements(each.case.test) for each in (before, after)]
    fields = {
        "id": listed(folder).id,
        "kind": after.kind.value,
        "cc": after.cc,
        "path": str(folder.absolute()),
        "title": after.title,
        "reproduced": True,
        "reduced": after.reduced,
        "statements_before": counts[0],
        "statements": counts[1],
    }
    ending = "" if after.reduced else "; `c4py reduce` on its folder goes on from here"
    summary = f"From {plural(counts[0], 'statement')} to {counts[1]}: {folder / TEST}{ending}"
    output.result(fields, "\n".join([after.case.test.text, after.title, after.cc, summary]))
    return Status.FINDING


def _reduce_c(path: Path, target: Target, seconds: float, out: Path, output: Output) -> Status:
    compiler = identify(target.cc, target.place(target.host), target.family)
    before = plain.read_crash(path, compiler, target.compile_seconds)
    if before is None:
        return _not_reproduced(path, output)
    make_output_folder(out)
    told = len(before.source)

    def tell(source: str) -> None:
        nonlocal told
        if len(source) < 0.7 * told:
            output.note(f"  {plural(told := len(source), 'character')}")

    output.note(f"Reducing {plural(told, 'character')}")
    crash = plain.reduce_crash(before, seconds, len(usable_cores()), tell)
    folder = _free_parent(out, crash.id) / crash.id
    (folder / "origin").mkdir(parents=True)
    shutil.copyfile(path, folder / "origin" / path.name)
    for name, text in plain.crash_files(crash).items():
        write_whole(folder / name, text, executable=text.startswith("#!"))
    fields = {
        "id": crash.id,
        "kind": crash.compiled.status.value,
        "cc": compiler.text,
        "path": str(folder.absolute()),
        "title": crash.title,
        "reproduced": True,
        "characters_before": len(before.source),
        "characters": len(crash.source),
    }
    summary = f"From {plural(len(before.source), 'character')} to {len(crash.source):,}: {folder / SOURCE}"
    output.result(fields, "\n".join([crash.source, crash.title, summary]))
    return Status.FINDING


def _free_parent(out: Path, name: str) -> Path:
    """An earlier result of the same title stays where it is."""
    choices = itertools.chain([out], (out / str(number) for number in itertools.count(2)))
    return next(parent for parent in choices if not (parent / name).exists())


def _not_reproduced(path: Path, output: Output) -> Status:
    fields = {"path": str(path.absolute()), "reproduced": False}
    output.result(fields, f"{path}: no failure showed, so there is nothing to reduce")
    return Status.CLEAN
