"""``c4py suppress``: add a finding's fault to a config's known ones."""

from pathlib import Path

import click

from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import Config
from c4py.config.adding import add_suppression, existing_config
from c4py.finding.finding import Finding
from c4py.finding.folder import Listed, folder_of, listed, load_finding
from c4py.triage.causes.known import known_from
from c4py.triage.reduction.steps import reduce
from c4py.triage.stored import open_finding
from harness.programs.program import WholeProgram
from litmus.errors import EnvironmentFailure, InputError


@click.command("suppress")
@click.argument("path", metavar="FINDING", type=options.PATH)
@click.option(
    "--config",
    "config_path",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="The config to add to. It is made if it does not exist.",
)
@click.option("--url", default="", metavar="URL", help="Where the fault was reported.")
@click.option("--reason", default="", metavar="TEXT", help="Why it is suppressed.")
@options.as_json
def command(path: Path, config_path: Path, url: str, reason: str, as_json: bool) -> Status:
    """Keep a finding's fault quiet in the campaigns that use this config.

    The entry matches by cause, so it holds for other seeds, other shapes and other builds of the compiler.
    """
    output, folder = Output(as_json), folder_of(path)
    found, config = listed(folder), existing_config(config_path)

    def is_needed(config: Config) -> bool:
        rules = config.suppressions_of(found)
        return not any(rule.is_by_cause_alone or (rule.id and not found.cause) for rule in rules)

    finding = load_finding(folder)
    if isinstance(finding.case.test, WholeProgram):
        output.note("c4py: a whole program has no cause to measure, so the entry matches only its id")
    elif is_needed(config) and not (finding.cause and finding.reduced):
        finding = _measured(folder, config.limits.triage_seconds, output) or finding
    added = add_suppression(config_path, _entry(found, finding, url, reason), is_needed)
    fields = {"id": found.id, "config": str(config_path), "added": added}
    output.result(fields, f"{config_path} {'now' if added else 'already'} suppresses {found.id}")
    return Status.CLEAN


def _entry(found: Listed, finding: Finding, url: str, reason: str) -> dict[str, object]:
    notes = {"reason": reason, "url": url}
    if not finding.cause:
        return {"id": found.id, **notes}
    known = known_from(found.id, finding)
    return {"finding": found.id, **notes, "cause": known.cause, "witness": known.witness}


def _measured(folder: Path, seconds: float, output: Output) -> Finding | None:
    """For a finding that was not reduced, or that an earlier release made. Its folder stays as it is."""
    output.note("Measuring the finding's cause")
    failure, obstacle = (
        open_finding(folder),
        "the failure did not show again, or could not be reduced in time",
    )
    try:
        if (finding := reduce(failure, failure.bench(), seconds).finding).cause:
            return finding
    except (EnvironmentFailure, InputError) as error:
        obstacle = str(error)
    output.note(f"c4py: it could not be measured, so the entry may miss other forms of the fault: {obstacle}")
    return None
