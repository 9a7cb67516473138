"""``c4py findings``: list a campaign's findings."""

from dataclasses import asdict
from pathlib import Path

import click

from c4py.api.findings import read_listing
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from c4py.quantities import plural


@click.command("findings")
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.config
@options.as_json
def command(folder: Path, config_path: Path | None, as_json: bool) -> Status:
    """List a campaign's findings, one a group, less those that the config suppresses.

    Exits with 1 if there are any, and with 3 if nothing was judged or failures await triage.
    It is safe while the campaign runs.
    """
    output = Output(as_json)
    listing = read_listing(folder, load_config(config_path), output.bad_file)
    output.caution(filter(None, [listing.trouble]))
    for found, hits in listing.findings:
        about = f"seen in {plural(hits, 'test')}{'' if found.reduced else ', not reduced'}"
        about += ", with experimental options" if found.experimental else ""
        others = [f"also in: {', '.join(each.cc for each in found.affected)}"] if found.affected else []
        lines = [f"{found.id}  ({about})", found.title, found.cc, *others, found.path]
        output.result({**asdict(found), "hits": hits}, "\n  ".join(lines))
    waiting = f"; {plural(listing.waiting, 'failing test')} to examine" if listing.waiting else ""
    output.note(plural(len(listing.findings), "finding") + waiting)
    return Status.FINDING if listing.findings else output.verdict(listing.doubt)
