"""``c4py findings``: list a campaign's findings."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from c4py.campaign.store import StoreReader, why_inconclusive
from c4py.cli import options
from c4py.cli.output import Output
from c4py.cli.status import Status
from c4py.config import load_config
from c4py.findings.folder import finding_folders, listed, require_campaign
from c4py.quantities import plural
from litmus.errors import EnvironmentFailure, InputError


@click.command("findings")
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.config
@options.as_json
def command(folder: Path, config_path: Path | None, as_json: bool) -> Status:
    """List a campaign's findings, one a group, less those that the config suppresses.

    Exits with 1 if there are any, and with 3 if nothing was judged or failures await triage.
    It is safe while the campaign runs.
    """
    output, config = Output(as_json), load_config(config_path)
    require_campaign(folder)
    hits, totals, waiting = _from_store(folder, output)
    shown = 0
    for path in finding_folders(folder):
        try:
            found = listed(path)
        except InputError as error:
            output.bad_file(path, error)
            continue
        if not config.suppresses(found):
            shown, seen = shown + 1, max(1, hits[found.id])
            about = f"seen in {plural(seen, 'subject')}{'' if found.reduced else ', not reduced'}"
            about += ", with experimental options" if found.experimental else ""
            text = f"{found.id}  ({about})\n  {found.title}\n  {found.cc}\n  {found.path}"
            output.result({**asdict(found), "hits": seen}, text)
    output.note(plural(shown, "finding") + (f"; {plural(waiting, 'failure')} to triage" if waiting else ""))
    return Status.FINDING if shown else output.verdict(why_inconclusive(totals, waiting))


def _from_store(folder: Path, output: Output) -> tuple[Counter[str], Counter[str], int]:
    """The folders stand alone, so a store that is lost or damaged costs only these counts."""
    try:
        with StoreReader(folder) as store:
            return store.hits(), store.totals(), store.waiting()
    except (EnvironmentFailure, InputError) as error:
        output.note(f"c4py: {error}")
        return Counter(), Counter(), 0
