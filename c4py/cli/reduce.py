"""``c4py reduce``: shrink a finding, a litmus test that fails, a source file or a folder of crashes."""

from dataclasses import asdict
from pathlib import Path

import click

from c4py.api.reduce import reductions
from c4py.api.reducing import OUT, Listener, Request
from c4py.api.triage_results import Reduction
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from c4py.finding.folder import RECORD, listed
from c4py.quantities import plural
from harness.target import METHODS

_KEYS = ("id", "kind", "cc", "path", "title", "reproduced", "reduced", "file", "notes")
#: A source that is still longer is not printed.
_LONGEST_SHOWN = 10_000


@click.command("reduce")
@click.argument("path", metavar="FINDING|FILE|FOLDER", type=options.PATH)
@options.compiler("The compiler and its flags, for a file: a driver, clang -cc1, opt or llc.")
@click.option("--good", metavar="CMD", help="A command under which a program is right (--cc with -O0).")
@click.option(
    "--time", "seconds", type=options.DURATION, default="10m", help="Stop after about this long (10m)."
)
@click.option(
    "--out",
    type=options.PATH,
    default=OUT,
    metavar="DIR",
    help="Where a file's result goes (c4py-reduced).",
)
@click.option(
    "--method", type=click.Choice(list(METHODS)), help="How a .litmus file fails. By default each is tried."
)
@click.option("--no-tools", is_flag=True, help="Do not let C-Vise or llvm-reduce go on with the result.")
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
    no_tools: bool,
    machine_name: str | None,
    model_name: str,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Shrink a finding in place. Exits with 1 if its failure shows.

    A FILE is a .litmus test that fails, or C, C++ or LLVM IR that a compiler crashes on, hangs on or
    miscompiles. Clang's crash script and GCC's -freport-bug file need no --cc. A FOLDER of crashes is
    grouped, and one of each group is reduced. Files are left alone, and a result goes into a new folder.
    """
    output, found = Output(as_json), False
    request = Request(cc, good, seconds, out, method, machine_name, model_name, not no_tools)
    for result in reductions(path, request, load_config(config_path), Listener(output.note, output.bad_file)):
        found |= result.reproduced
        output.caution(result.notes)
        output.result(*_shown(result))
    return output.status(found)


def _shown(result: Reduction) -> tuple[dict[str, object], str]:
    if not result.reproduced:
        said = f"{result.path}: no failure showed, so there is nothing to reduce"
        return {"path": result.path, "reproduced": False}, said
    if (Path(result.path) / RECORD).exists():
        keys = ["statements_before", "statements", "characters_before", "characters"]
        ending = "" if result.reduced else "; `c4py reduce` on its folder goes on from here"
        more = {"group": asdict(listed(Path(result.path)).group)}
        lines = [result.cc, f"From {plural(result.statements_before, 'statement')} to {result.statements}"]
    else:
        keys, more, ending = ["characters_before", "characters", "inputs"], {}, ""
        lines = [f"Shown by {', '.join(result.inputs)}"] if len(result.inputs) > 1 else []
        lines.append(f"From {plural(result.characters_before, 'character')} to {result.characters:,}")
    text = [result.text] if len(result.text) <= _LONGEST_SHOWN else []
    fields = {key: getattr(result, key) for key in (*_KEYS, *keys)}
    return fields | more, "\n".join([*text, result.title, *lines]) + f": {result.file}{ending}"
