"""``c4py generate``: write the tests that a model only just constrains."""

from pathlib import Path

import click

from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.quantities import plural
from c4py.system.disk import Stems, make_output_folder, write_output
from c4py.system.pool import Pool, usable_cores
from litmus.capabilities import Capabilities
from litmus.cat import load_model
from litmus.errors import InputError
from litmus.generator import Suite, generate, swept
from litmus.generator.suite import EXHAUSTIVE_EVENTS, MAX_EVENTS, MAX_THREADS

#: There are few enough shapes that more workers would idle.
_MOST_WORKERS = 8


@click.command("generate")
@click.option("--out", "folder", type=options.PATH, required=True, metavar="DIR", help="Where the tests go.")
@options.model
@click.option(
    "--events",
    type=options.integer(2, MAX_EVENTS),
    default=EXHAUSTIVE_EVENTS,
    metavar="N",
    help=f"At most N events, up to {MAX_EVENTS} ({EXHAUSTIVE_EVENTS}). "
    f"Tests of more than {EXHAUSTIVE_EVENTS} are sampled.",
)
@click.option(
    "--threads",
    type=options.integer(2, MAX_THREADS),
    default=MAX_THREADS,
    metavar="N",
    help=f"At most N threads, from 2 to {MAX_THREADS} ({MAX_THREADS}).",
)
@click.option("--count", type=options.COUNT, metavar="N", help="Stop after N tests.")
@click.option(
    "--seed", type=options.SEED, default=0, metavar="N", help="The seed of samples, variants and order (0)."
)
@click.option("--against", metavar="MODEL", help="Only the tests that tell this model from the other.")
@click.option(
    "--variants",
    is_flag=True,
    help="Vary operations, orders, types and values as a campaign does. It may add events.",
)
@click.option("--sweep", is_flag=True, help="Write tests of one operation, on every type and in every place.")
@click.option("--int128", is_flag=True, help="Let variants or the sweep have 128-bit locations.")
@options.as_json
def command(
    folder: Path,
    model_name: str,
    events: int,
    threads: int,
    count: int | None,
    seed: int,
    against: str | None,
    variants: bool,
    sweep: bool,
    int128: bool,
    as_json: bool,
) -> Status:
    """Write tests that a model only just constrains, each with a `forall` of every allowed state."""
    if sweep and (variants or against):
        raise click.UsageError("--sweep goes with neither --variants nor --against.")
    if int128 and not (variants or sweep):
        raise click.UsageError("--int128 needs --variants or --sweep.")
    for name in (model_name, against):
        if name is not None:
            load_model(name)  # a bad model is reported before anything is written
    make_output_folder(folder)
    capabilities = Capabilities(atomic128=int128) if variants else None
    request = Suite(model_name, events, threads, count, seed, against, capabilities)
    output, stems, written = Output(as_json), Stems(), 0
    with Pool(min(len(usable_cores()), _MOST_WORKERS)) as pool:
        tests = swept(load_model(model_name), seed, count, int128) if sweep else generate(request, pool.map)
        for each in tests:
            path = folder / f"{stems.fresh(each.test.name)}.litmus"
            try:
                write_output(path, each.test.text)
            except InputError as error:
                output.bad_file(path, error)
                continue
            output.result({"test": each.test.name, "path": str(path)}, str(path))
            written += 1
    short = ": there are no more within these bounds" if written + output.bad_files < (count or 1) else ""
    output.note(f"c4py: wrote {plural(written, 'test')} to {folder}{short}")
    return output.status()
