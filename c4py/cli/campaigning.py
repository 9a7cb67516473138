"""The options of the commands that run campaigns, which override the config."""

from dataclasses import replace
from pathlib import Path

import click

from c4py.cli import options
from c4py.config import MAX_STEPS, Config
from harness.target import METHODS

methods = click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(list(METHODS)),
    help="Run the code under stress, check it against the processor's model, or only compile it. "
    "By default run and check, or compile where neither can be done.",
)
steps = click.option(
    "--steps",
    type=options.integer(0, MAX_STEPS),
    metavar="N",
    help="Grow a test by at most N transforms (100).",
)
no_reduce = click.option("--no-reduce", is_flag=True, help="Save failures as they are found.")
workers = options.jobs("Worker processes")


def overridden(
    config: Config,
    paths: tuple[Path, ...],
    seed: int | None,
    steps: int | None,
    no_reduce: bool,
    jobs: int | None,
) -> Config:
    limits = config.limits
    return replace(
        config,
        tests=paths or config.tests,
        seed=config.seed if seed is None else seed,
        steps=config.steps if steps is None else steps,
        limits=replace(
            limits, workers=jobs or limits.workers, triage_share=0 if no_reduce else limits.triage_share
        ),
    )
