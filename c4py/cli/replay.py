"""``c4py replay``: reproduce a finding, or confirm its fix."""

from dataclasses import asdict
from pathlib import Path

import click

from c4py.api.replay import replay_finding
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from c4py.finding.finding import Finding
from c4py.quantities import plural
from harness.observation import Observation, Verdict
from litmus.errors import EnvironmentFailure
from litmus.logs import histogram_lines

_ONLY_IF_SET = ("kind", "reason", "notes")


@click.command("replay")
@click.argument("path", metavar="FINDING", type=options.PATH)
@options.compiler("Another compiler. It gets each of the finding's flags that CMD does not override.")
@click.option(
    "--time",
    "seconds",
    type=options.DURATION,
    help="Give up after this long. By default 5s to 60s, by how rare the failure was.",
)
@click.option(
    "--on",
    "machine_name",
    metavar="MACHINE",
    help="Run on local, qemu-ARCH, ssh:HOST or a machine of the config. By default where it was found.",
)
@options.config
@options.as_json
def command(
    path: Path,
    cc: str | None,
    seconds: float | None,
    machine_name: str | None,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Compile a finding's test again and look for its failure. Exits with 1 if it shows.

    FINDING is a folder that `c4py findings` lists, such as c4py-out/findings/ID.
    """
    output = Output(as_json)
    replayed = replay_finding(path, cc, seconds, machine_name, load_config(config_path))
    result, finding, seen = replayed.result, replayed.finding, replayed.seen
    output.caution(result.notes)
    fields = {key: value for key, value in asdict(result).items() if value or key not in _ONLY_IF_SET}
    lines = [
        finding.title,
        f"{result.cc}  ({replayed.banner})",
        *histogram_lines(finding.case.test.variables, seen.histogram, seen.forbidden),
        *seen.message.splitlines(),
        _conclusion(finding, seen),
    ]
    output.result(fields, "\n".join(lines))
    if seen.verdict is Verdict.UNKNOWN:  # exit status 0 would say that it is fixed
        raise EnvironmentFailure(f"the test could not be judged: {seen.message}")
    return Status.FINDING if seen.verdict.failed else Status.CLEAN


def _conclusion(finding: Finding, seen: Observation) -> str:
    if seen.verdict is finding.kind:
        return f"Reproduced: {seen.verdict}"
    if seen.verdict is Verdict.UNKNOWN:
        return "Not judged"
    if seen.verdict is not Verdict.OK:
        return f"Not the finding's {finding.kind}, but {seen.verdict}"
    if finding.kind.at_compile_time:
        return "Not reproduced: the test compiles"
    if not finding.target.runs:
        return "Not reproduced: the compiled code allows no forbidden state"
    return f"Not reproduced in {plural(seen.iterations, 'iteration')}"
