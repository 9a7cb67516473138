"""The options of the commands that run campaigns, which override the config."""

import click

from c4py.cli import options
from c4py.config import MAX_STEPS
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
