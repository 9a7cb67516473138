"""``c4py isolate``: rank the compiler's source files and functions to blame for a failure."""

from dataclasses import asdict, replace
from pathlib import Path

import click

from c4py.api.isolate import open_to_isolate
from c4py.cli import isolating, options
from c4py.cli.model_options import Given, language_model
from c4py.cli.output import Output
from c4py.cli.ranking_table import as_text
from c4py.cli.status import Status
from c4py.config import load_config
from c4py.finding.finding import Finding
from c4py.finding.folder import folder_of
from c4py.triage.isolation import isolate_finding
from c4py.triage.kept_commit import commit_for
from c4py.triage.ranking import save_ranked
from c4py.triage.stored import edit_warning
from c4py.triage.user_files import doubt_a_run_of_threads, source_file_at
from isolate.isolation import Isolated, isolate_file
from isolate.ranking.results import Ranked

_RANKINGS = ("fused", "test-coverage", "execution-coverage", "baseline")
_SHOWN = 10


@click.command("isolate")
@click.argument("path", metavar="FINDING|FILE", type=options.PATH)
@options.compiler("The failing command. For a finding, another compiler, which gets its flags.")
@click.option("--good", metavar="CMD", help="A command under which FILE is right (CMD with -O0).")
@click.option(
    "--ranking", type=click.Choice(_RANKINGS), default="fused", help="Which ranking to give (fused)."
)
@click.option("--top", type=options.COUNT, metavar="N", help=f"Rows to give ({_SHOWN}; in JSON, all).")
@click.option("--commit", metavar="REV", help="The first bad commit (the one that `c4py bisect` kept).")
@click.option("--checkout", type=options.PATH, metavar="DIR", help="The git checkout that has it.")
@isolating.plan_options
@language_model()
@options.config
@options.as_json
def command(
    path: Path,
    cc: str | None,
    good: str | None,
    ranking: str,
    top: int | None,
    commit: str | None,
    checkout: Path | None,
    asked: isolating.Asked,
    llm: Given,
    config_path: Path | None,
    as_json: bool,
) -> Status:
    """Rank the compiler's source files or functions to blame for a finding, or for C, C++ or LLVM IR
    that it crashes on or miscompiles. Exits with 1 if the failure shows.

    It measures a matching build from `c4py toolchain build`, or the one that --coverage-cc names. With
    neither, it gives what the stock compiler tells.
    """
    output, config = Output(as_json), load_config(config_path)
    plan, chosen, model = asked.plan(config), asked.level_in(config), llm.over(config.llm)
    plan = replace(plan, commit=commit_for(path, checkout, commit))
    finding = None
    if file := source_file_at(path):
        output.note(f"Isolating {file}")
        found = isolate_file(file, cc, good, plan)
    else:
        finding = _finding(path, good, output)
        output.note(f"Isolating {finding.title}")
        found = isolate_finding(finding, plan, cc)
    if not found:
        doubt_a_run_of_threads(path, cc, plan.compile_seconds)
        said = f"{path}: the failure does not show, so there is nothing to isolate"
        output.result({"ranking": [], "reproduced": False, "notes": [said]}, said)
        return Status.CLEAN
    failure, inquiry = found[0], _by(found[1], ranking)
    ranked = inquiry.refined(failure, chosen, model) if model else inquiry.ranked()
    if finding and not cc and ranking == "fused" and plan.coverage:
        _keep(ranked, finding, folder_of(path), output)
    rows = ranked.rows(chosen)
    fields = {key: value for key, value in vars(ranked).items() if key not in ("files", "functions")}
    fields = {"ranking": list(map(asdict, rows[:top])), "reproduced": True, "kind": failure.kind, **fields}
    fields |= {"llm": ranked.llm and asdict(ranked.llm), "level": chosen}
    output.result(fields, as_text(ranked, rows, top or _SHOWN))
    return Status.FINDING


def _finding(path: Path, good: str | None, output: Output) -> Finding:
    finding = open_to_isolate(path)
    if good:
        raise click.UsageError("--good is for a source file; a finding is judged by its model.")
    if warning := edit_warning(finding, path):
        output.note(warning)
    return finding


def _by(inquiry: Isolated, ranking: str) -> Isolated:
    """With this ranking in the fused one's place."""
    found = inquiry.isolation
    if ranking != "fused" and not found.profile:
        return inquiry.noting(f"the ranking {ranking} needs coverage, so this is the fused one")
    name = ranking.replace("-", "_")
    rankings = {level: replace(each, fused=getattr(each, name)) for level, each in found.rankings.items()}
    return replace(inquiry, isolation=replace(found, rankings=rankings))


def _keep(ranked: Ranked, finding: Finding, folder: Path, output: Output) -> None:
    try:
        save_ranked(ranked, finding, folder)
    except OSError as error:
        output.note(f"c4py: the ranking is not kept in {folder}: {error.strerror}")
