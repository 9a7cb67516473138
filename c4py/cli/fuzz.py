"""``c4py fuzz``: the campaign."""

from pathlib import Path

import click

from c4py.campaign.entries import CompilerOptions
from c4py.campaign.session import Overrides, run_session
from c4py.cli import campaigning, options
from c4py.cli.output import Output
from c4py.cli.progress import ConsoleProgress
from c4py.cli.status import Status
from c4py.cli.summary import conclude
from c4py.config import load_config
from c4py.finding.folder import FINDINGS
from c4py.report.saving import prepare, save_report
from litmus.errors import InputError


@click.command("fuzz")
@click.argument("paths", metavar="[TESTS]...", nargs=-1, type=options.PATH)
@click.option(
    "--cc", "commands", multiple=True, metavar="CMD", help="A compiler, with any flags to keep. Repeatable."
)
@click.option("--time", "seconds", type=options.DURATION, help="How long to run (10m).")
@click.option(
    "--seed", type=options.SEED, metavar="N", help="By default that of DIR's last session, or a random one."
)
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="The campaign's folder (c4py-out). The same one resumes."
)
@options.config
@options.machine
@click.option("--model", "model_name", metavar="MODEL", help="c11 (the default), rc11, sc or a .cat file.")
@campaigning.methods
@campaigning.steps
@click.option("--baseline", metavar="CMD", help="Report only what this compiler passes.")
@click.option("--max-findings", type=options.COUNT, metavar="N", help="Stop after N new findings.")
@campaigning.no_reduce
@campaigning.workers
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
@click.option("--junit", type=options.PATH, metavar="FILE", help="Write JUnit XML here at the end.")
@options.as_json
@click.pass_obj
def command(
    started: float,
    paths: tuple[Path, ...],
    commands: tuple[str, ...],
    seconds: float | None,
    seed: int | None,
    out: Path | None,
    config_path: Path | None,
    machine_name: str | None,
    model_name: str | None,
    methods: tuple[str, ...],
    steps: int | None,
    baseline: str | None,
    max_findings: int | None,
    no_reduce: bool,
    jobs: int | None,
    scheduler: str | None,
    junit: Path | None,
    as_json: bool,
) -> Status:
    """Run a campaign: grow tests, compile them with random flags, run them, and keep what fails.

    With no TESTS it generates them. With no --cc it takes the config's compilers, or else those on PATH.
    """
    output = Output(as_json)
    given = Overrides(paths, seconds, seed, out, model_name, steps, max_findings, no_reduce, jobs, scheduler)
    config = given.applied_to(load_config(config_path))
    if junit:
        if junit.resolve() in (config.out.resolve(), (config.out / FINDINGS).resolve()):
            raise InputError("it is a folder; name a file", str(junit))
        prepare(junit)
    compilers = CompilerOptions(commands, machine_name, baseline, methods)
    if not (summary := run_session(config, compilers, ConsoleProgress(output), started, heed_signals=True)):
        return Status.BAD_INPUT
    if junit:
        from c4py.report.campaign import read_campaign  # slow to load
        from c4py.report.junit import as_junit

        save_report(junit, as_junit(read_campaign(config.out, config), summary.idle))
    return conclude(summary, output)
