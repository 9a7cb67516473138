"""``c4py reduce``: shrink a finding, a litmus test that fails, or a C file that crashes a compiler."""

from dataclasses import asdict
from pathlib import Path

import click
from click.core import ParameterSource

from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from c4py.findings.finding import Finding
from c4py.findings.folder import TEST, folder_of, listed, parent_with_room, save_finding, update_finding
from c4py.quantities import plural
from c4py.system.disk import make_output_folder
from c4py.system.pool import usable_cores
from c4py.triage import c_files
from c4py.triage.intake import benches_for, failure_of
from c4py.triage.reduction.crashes import reduce_crash, save_crash
from c4py.triage.reduction.steps import Reduced, proving_seconds, reduce, with_new_files
from c4py.triage.retrial import last_look
from c4py.triage.stored import open_finding
from harness.observation import Verdict
from harness.target import METHODS, Target
from isolate.failure import Kind
from isolate.judging.files import read_c_file
from litmus.errors import EnvironmentFailure
from litmus.test import Test
from transforms.shrink import count_statements

#: The longest wait for a file's failure to show for the first time.
_FIRST_LOOK = 20.0
_FOR_A_FILE = ("good", "cc", "machine_name", "method", "model_name", "out")


@click.command("reduce")
@click.argument("path", metavar="FINDING|FILE", type=options.PATH)
@options.compiler("The compiler and its flags, for a .litmus or a C file.")
@click.option("--good", metavar="CMD", help="A command under which a C file is right (--cc with -O0).")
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
    "--method", type=click.Choice(list(METHODS)), help="How a .litmus file fails. By default each is tried."
)
@options.machine
@options.model
@options.config
@options.as_json
def command(
    path: Path,
    cc: str | None,
    good: str | None,
    seconds: float,
    out: Path,
    method: str | None,
    machine_name: str | None,
    model_name: str,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Shrink a finding in place. Exits with 1 if its failure shows.

    With --cc it takes a FILE: a .litmus file that fails, or a C file that crashes or hangs the compiler.
    The file is left alone, and the result goes into a new folder.
    """
    output, source = Output(as_json), c_files.c_file(path)
    if not source and (path.suffix.lower() != ".litmus" or path.is_dir()):
        folder, given = folder_of(path), click.get_current_context().get_parameter_source
        if any(given(name) is not ParameterSource.DEFAULT for name in _FOR_A_FILE):
            raise click.UsageError(
                "A finding shrinks in place, as it was found; --cc, --good, --on, --method, --model "
                f"and --out are for a file, such as its {TEST}."
            )
        return _reduce_folder(folder, seconds, output)
    if cc is None:
        raise click.UsageError("A file needs --cc, the compiler that fails on it.")
    config = load_config(config_path)
    target = config.target(cc, machine_name)
    if source:
        reference = config.target(good, machine_name) if good else None
        return _reduce_c(source, target, reference, seconds, out, output)
    if good:
        raise click.UsageError("--good is for a C file; a test is judged by its model.")
    failure = failure_of(path, benches_for(target, method), model_name, min(_FIRST_LOOK, seconds / 2))
    if failure is None:
        return _not_reproduced(path, output)
    make_output_folder(out)
    finding = with_new_files(_reduced(failure, seconds, output).finding)
    return _announce(failure, finding, save_finding(finding, parent_with_room(out, finding.id)), output)


def _reduce_folder(folder: Path, seconds: float, output: Output) -> Status:
    failure = open_finding(folder)
    result = _reduced(failure, seconds, output)
    if not result.reproduced and result.out_of_time:  # exit status 0 would say that it is fixed
        raise EnvironmentFailure(f"{folder}: the time ran out before the test was judged; give more --time")
    if not result.reproduced:
        return _judge_unreduced(failure, folder, output)
    if not result.verified:
        output.note("No smaller test failed again when it was verified, so the finding stays as it was.")
        return _announce(failure, failure, folder, output)
    for note in update_finding(with_new_files(result.finding), folder):
        output.note(note)
    return _announce(failure, result.finding, folder, output)


def _judge_unreduced(failure: Finding, folder: Path, output: Output) -> Status:
    seen = last_look(failure)
    if seen.verdict is Verdict.OK:
        return _not_reproduced(folder, output)
    if not seen.verdict.failed:
        raise EnvironmentFailure(f"{folder}: the test could not be judged: {seen.message}")
    output.note(
        f"The test gives {seen.verdict}, but not as it was found, so the finding stays as it was. "
        f"To reduce what shows here, give its {TEST} with --cc."
    )
    return _announce(failure, failure, folder, output)


def _reduced(failure: Finding, seconds: float, output: Output) -> Reduced:
    shown = count_statements(failure.case.test)

    def show(test: Test) -> None:
        nonlocal shown
        if (count := count_statements(test)) < shown:
            output.note(f"  {plural(shown := count, 'statement')}")

    output.note(f"Reducing {plural(shown, 'statement')}")
    if proving := proving_seconds(failure):
        output.note(f"Proving that the result still hangs will take another {proving:g} s")
    return reduce(failure, failure.bench(), seconds + proving, on_smaller=show)


def _announce(before: Finding, after: Finding, folder: Path, output: Output) -> Status:
    counts = [count_statements(each.case.test) for each in (before, after)]
    fields = {
        "id": listed(folder).id,
        "kind": after.kind.value,
        "cc": after.cc,
        "path": str(folder.absolute()),
        "title": after.title,
        "group": asdict(after.signature),
        "reproduced": True,
        "reduced": after.reduced,
        "statements_before": counts[0],
        "statements": counts[1],
    }
    ending = "" if after.reduced else "; `c4py reduce` on its folder goes on from here"
    summary = f"From {plural(counts[0], 'statement')} to {counts[1]}: {folder / TEST}{ending}"
    output.result(fields, "\n".join([after.case.test.text, after.title, after.cc, summary]))
    return Status.FINDING


def _reduce_c(
    path: Path, target: Target, good: Target | None, seconds: float, out: Path, output: Output
) -> Status:
    compiler = target.compiler()
    before = c_files.read_crash(path, compiler, target.compile_seconds)
    if before is None:
        if c_files.is_miscompiled(path, compiler, good.compiler() if good else None, target.compile_seconds):
            return _miscompiled(path, compiler.text, output)
        return _not_reproduced(path, output)
    make_output_folder(out)
    shown = len(before.source)

    def show(source: str) -> None:
        nonlocal shown
        if len(source) < 0.7 * shown:
            output.note(f"  {plural(shown := len(source), 'character')}")

    output.note(f"Reducing {plural(shown, 'character')}")
    crash = reduce_crash(before, seconds, len(usable_cores()), show)
    folder = save_crash(crash, path, out)
    fields = {
        "id": folder.name,
        "kind": crash.compiled.status.value,
        "cc": compiler.text,
        "path": str(folder.absolute()),
        "title": crash.signature.title,
        "reproduced": True,
        "reduced": crash.reduced,
        "characters_before": len(before.source),
        "characters": len(crash.source),
    }
    file = folder / crash.compiler.source
    summary = f"From {plural(len(before.source), 'character')} to {len(crash.source):,}: {file}"
    ending = "" if crash.reduced else "; `c4py reduce` on that file goes on from here"
    output.result(fields, "\n".join([crash.source, crash.signature.title, summary + ending]))
    return Status.FINDING


def _miscompiled(path: Path, cc: str, output: Output) -> Status:
    said = (
        f"{path}: {cc} miscompiles it. It is not reduced, since c4py cannot keep a C file "
        "free of undefined behaviour while it shrinks; `c4py bisect` and `c4py isolate` take it as it is"
    )
    size = len(read_c_file(path))
    found = {"kind": Kind.WRONG_CODE, "cc": cc, "path": str(path.absolute()), "reproduced": True}
    output.result({**found, "reduced": False, "characters_before": size, "characters": size}, said)
    return Status.FINDING


def _not_reproduced(path: Path, output: Output) -> Status:
    fields = {"path": str(path.absolute()), "reproduced": False}
    output.result(fields, f"{path}: no failure showed, so there is nothing to reduce")
    return Status.CLEAN
