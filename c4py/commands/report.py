"""``c4py report``: a campaign as one HTML page, and as JUnit XML."""

from pathlib import Path

import click

from c4py.commands import options
from c4py.commands.output import Output
from c4py.config import load_config
from c4py.mutation.results import TERMS
from c4py.report.campaign import read_campaign
from c4py.report.junit import as_junit
from c4py.report.mutants import mutants_page
from c4py.report.page import as_html
from c4py.report.saving import prepare, save
from c4py.status import Status


@click.command("report")
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help="Write the page here (DIR/report.html).")
@click.option("--junit", type=options.PATH, metavar="FILE", help="Also write JUnit XML here.")
@options.config
@options.as_json
def command(
    folder: Path, out: Path | None, junit: Path | None, config_path: Path | None, as_json: bool
) -> Status:
    """Write a campaign's findings and figures, or the fates of mutants, as one self-contained HTML page.

    It is safe while the campaign runs. Findings do not change the exit status: see `c4py findings`.
    """
    output, page = Output(as_json), (out or folder / "report.html").absolute()
    if (folder / TERMS).is_file():
        if junit:
            raise click.UsageError("JUnit XML is for campaigns, and this is a folder of mutants.")
        prepare(page)
        save(page, mutants_page(folder, output.bad_file))
        output.result({"path": str(page)}, str(page))
        return output.status()
    campaign = read_campaign(folder, load_config(config_path))
    if junit and junit.resolve() == page.resolve():
        raise click.UsageError("The page and the JUnit XML need different files.")
    prepare(page)
    if junit:
        prepare(junit)
        save(junit, as_junit(campaign, {}))
    save(page, as_html(campaign))
    if campaign.store_trouble:
        output.note(f"c4py: the report has no counts: {campaign.store_trouble}")
    for path, error in campaign.damaged.items():
        output.bad_file(path, error)
    fields = {"path": str(page), "junit": junit and str(junit.absolute()), "findings": len(campaign.findings)}
    output.result(fields, str(page))
    return output.status()
