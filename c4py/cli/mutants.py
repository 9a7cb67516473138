"""``c4py mutants``: run the campaign against each fault that was seeded in a compiler."""

import contextlib
import os
import secrets
from dataclasses import asdict, replace
from pathlib import Path

import click

from c4py.campaign.entries import CompilerOptions
from c4py.campaign.mutation import results
from c4py.campaign.mutation.compiler import MutatedCompiler, built_in, drawn, parse_ids, users_own
from c4py.campaign.mutation.results import METHODS, Result, Score
from c4py.campaign.mutation.trial import Interrupted, Trials
from c4py.campaign.session import Overrides
from c4py.cli import campaigning, options
from c4py.cli.output import Output
from c4py.cli.progress import MutantProgress
from c4py.cli.status import Status
from c4py.config import Config, load_config
from c4py.finding.folder import FINDINGS
from c4py.quantities import plural
from c4py.report.mutants import mutants_page, read_rows
from c4py.report.saving import prepare, save_report
from c4py.system.signals import Stopped
from targets.arch import arch_named

_SECONDS = 60.0
_PAGE = "report.html"


@click.command("mutants")
@click.argument("paths", metavar="[TESTS]...", nargs=-1, type=options.PATH)
@click.option("--time", "seconds", type=options.DURATION, help="The limit for each mutant (1m).")
@click.option(
    "--out",
    type=options.PATH,
    default="c4py-mutants",
    metavar="DIR",
    help="Where the results go (c4py-mutants). The same folder resumes.",
)
@click.option(
    "--family", "families", multiple=True, metavar="NAME", help="Only this family of --list. Repeatable."
)
@click.option("--arch", "arches", multiple=True, metavar="ARCH", help="Only this architecture. Repeatable.")
@click.option("--ids", metavar="LIST", help="Only these mutants, as in 1-160 or 3,7-9.")
@click.option("--skip-equivalent", is_flag=True, help="Give no time to those that cannot add a behaviour.")
@click.option("--list", "listing", is_flag=True, help="List the mutants, and run nothing.")
@click.option("--drawn", "are_drawn", is_flag=True, help="Those of `c4py toolchain build llvm-drawn`.")
@click.option("--cc", "commands", multiple=True, metavar="CMD", help="Your own mutated compiler. Repeatable.")
@click.option("--variable", metavar="NAME", help="The environment variable that selects a mutant of --cc.")
@click.option("--seed", type=options.SEED, metavar="N", help="By default that of DIR, or a random one.")
@options.config
@options.machine
@campaigning.methods
@campaigning.steps
@campaigning.no_reduce
@campaigning.workers
@options.as_json
def command(
    paths: tuple[Path, ...],
    seconds: float | None,
    out: Path,
    families: tuple[str, ...],
    arches: tuple[str, ...],
    ids: str | None,
    skip_equivalent: bool,
    listing: bool,
    are_drawn: bool,
    commands: tuple[str, ...],
    variable: str | None,
    seed: int | None,
    config_path: Path | None,
    machine_name: str | None,
    methods: tuple[str, ...],
    steps: int | None,
    no_reduce: bool,
    jobs: int | None,
    as_json: bool,
) -> Status:
    """Run a blind campaign against each mutant, to learn which faults a campaign would find.

    The mutants are those of `c4py toolchain build llvm-mutants`, or yours, given --cc, --variable and --ids.
    """
    output, chosen = Output(as_json), [] if ids is None else parse_ids(ids)
    if (commands or variable) and not (commands and variable and chosen):
        raise click.UsageError("Your own compiler needs all of --cc, --variable and --ids.")
    if variable and are_drawn:
        raise click.UsageError("Give --drawn or your own compiler, not both.")
    if variable:
        os.environ.pop(variable, None)
        every = users_own(commands, variable, chosen)
    else:
        every = drawn() if are_drawn else built_in(listing)
    os.environ.pop(every.variable, None)  # or else the plain compiler would have a mutant too
    seeded = every.only(chosen, families, [arch_named(name).name for name in arches])
    if listing:
        for mutant in seeded.mutants:
            note = f" Equivalent: {mutant.equivalent}" if mutant.equivalent else ""
            output.result(
                asdict(mutant), f"{mutant.id:>4} {mutant.family:<10} {mutant.name}: {mutant.change}{note}"
            )
        return Status.CLEAN
    given = Overrides(paths, seed=seed, steps=steps, no_reduce=no_reduce, jobs=jobs)
    config = given.applied_to(load_config(config_path))
    seeds = (config.seed, results.stored_terms(out).get("seed"), secrets.randbelow(2**31))
    config = replace(
        config,
        out=out,
        seconds=seconds or _SECONDS,
        seed=next(each for each in seeds if isinstance(each, int)),
    )
    files = output.test_files(config.tests)
    if output.bad_files:
        return Status.BAD_INPUT
    trials = Trials(
        seeded, config, files, CompilerOptions(machine=machine_name, methods=methods), MutantProgress(output)
    )
    if (out / _PAGE).exists():
        prepare(out / _PAGE)
    trials.try_plain_compiler()
    results.agree_on_terms(out, _terms(every, config, methods, machine_name))
    done = _run(trials, skip_equivalent, output)
    return output.verdict("" if any(result.judged for result in done) else "no mutant was judged")


def _terms(
    seeded: MutatedCompiler, config: Config, methods: tuple[str, ...], machine: str | None
) -> dict[str, object]:
    return {
        "compiler": sorted(seeded.commands),
        "variable": seeded.variable,
        "seed": config.seed,
        "set of tests": sorted(os.path.abspath(path) for path in config.tests),
        "model": config.model,
        "choice of variants": config.variants,
        "choice of transforms": {"steps": config.steps, "weights": config.weights},
        "choice of methods": sorted(set(methods)),
        "machine": machine,
    }


def _run(trials: Trials, skip_equivalent: bool, output: Output) -> list[Result]:
    out, mutants = trials.config.out, trials.seeded.mutants
    output.note(f"Trying {plural(len(mutants), 'mutant')}, with seed {trials.config.seed}, in {out}")
    done: list[Result] = []
    with contextlib.suppress(Interrupted, Stopped):
        for number, mutant in enumerate(mutants, 1):
            result = trials.finished(mutant)
            if not result and skip_equivalent and mutant.equivalent:
                result = Result(mutant, (), 0, 0, 0)
                if not results.load_result(results.folder_for(out, mutant)):
                    results.save_result(out, result)
            done.append(result or trials.run(mutant))
            fields = _fields(done[-1], out)
            output.result(fields, f"{number:>4}/{len(mutants)} {mutant.name}: {_describe(done[-1])}")
    save_report(page := out.absolute() / _PAGE, mutants_page(out, read_rows(out, output.bad_file)))
    score, left = Score.of(done), len(mutants) - len(done)
    median = f", in {score.median_seconds:.1f} s at the median" if score.median_seconds is not None else ""
    lines = [
        f"{plural(score.mutants, 'mutant')}: {score.hit} reached, {score.changed} changed the code",
        f"Killed {score.killed} of the {score.killable} that are not equivalent{median}",
        f"{score.unknown} could not be tried" if score.unknown else "",
        f"Stopped with {left} to go; the same command resumes" if left else "",
        str(page),
    ]
    fields = {**asdict(score), "stopped": left > 0, "report": str(page)}
    output.result(fields, "\n".join(filter(None, lines)))
    return done


def _fields(result: Result, out: Path) -> dict[str, object]:
    mutant, kill = result.mutant, result.kill
    return {
        "id": mutant.id,
        "name": mutant.name,
        "family": mutant.family,
        "fate": result.fate,
        "hit": result.hit,
        "changed": result.changed,
        "killed": bool(kill),
        "seconds": result.seconds,
        "subjects": result.subjects,
        "method": kill and kill.method,
        "architecture": kill and kill.architecture,
        "path": kill and str(results.folder_for(out, mutant).absolute() / FINDINGS / kill.finding),
        "reason": result.trouble or mutant.equivalent or None,
    }


def _describe(result: Result) -> str:
    if kill := result.kill:
        refuted = ", although it is said to be equivalent" if result.mutant.equivalent else ""
        return f"killed in {result.seconds:.1f} s ({METHODS[kill.method]}, {kill.architecture}){refuted}"
    if result.trouble:
        return f"unknown: {result.trouble}"
    return f"{result.fate}; {result.reach}"
