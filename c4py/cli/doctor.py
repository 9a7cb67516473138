"""``c4py doctor``: show what works on this machine."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from c4py.api.doctor import Check, Health, examine, require_usable
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config

_QEMU = "qemu-"


@click.command("doctor")
@click.option("--cc", "commands", multiple=True, metavar="CMD", help="Try only this compiler. Repeatable.")
@options.machine
@options.config
@options.as_json
def command(
    commands: tuple[str, ...], machine_name: str | None, config_path: Path | None, as_json: bool
) -> Status:
    """Show what works: the machines, each compiler from source to verdict, optional tools and toolchains.

    With no --cc it takes the config's compilers, or else those on PATH, here and on MACHINE. It exits
    with 3 if a machine or compiler that was named fails, or if no compiler works.
    """
    output, config = Output(as_json), load_config(config_path)

    emulators: list[Check] = []

    def show(check: Check) -> None:
        if not as_json and check.check == "tool" and check.name.startswith(_QEMU):
            emulators.append(check)
            return
        for each in (*_merged(emulators), check):
            advice = (f"{'':9}- {line}" for line in each.advice)
            output.result(asdict(each), "\n".join([f"{each.status:8} {each.name}: {each.detail}", *advice]))
        emulators.clear()

    if not examine(config, commands, machine_name, show):
        return Status.ENVIRONMENT
    if config_path and not commands and not machine_name:
        require_usable(config, config_path)
    return Status.CLEAN


def _merged(emulators: Sequence[Check]) -> Iterator[Check]:
    """One line for those that are present, and one for the rest."""
    for health, state, advice in ((Health.OK, "", []), (Health.LIMITED, "absent ", ["install qemu-user"])):
        if names := [each.name.removeprefix(_QEMU) for each in emulators if each.status is health]:
            yield Check("tool", "qemu-user", health, f"{state}for {', '.join(names)}", advice)
