"""``c4py fuzz``: the campaign."""

import contextlib
import os
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import click

from c4py import cores
from c4py.bench import open_bench
from c4py.campaign.coordinator import Coordinator
from c4py.campaign.progress import Progress
from c4py.campaign.rota import host_of
from c4py.commands import options
from c4py.commands.output import Output
from c4py.config import MAX_STEPS, Config, Entry, load_config
from c4py.pool import Pool, usable_cores
from c4py.quantities import plural, show_count, show_duration
from c4py.status import Status, Stopped, signals_held
from c4py.store import Store
from litmus.cat import built_in_models, load_model
from litmus.errors import EnvironmentFailure, InputError
from targets import find_compilers, machine_for

#: qemu-user shows its host's ordering, so it can find only wrong values and crashes.
_EMULATED_WEIGHT = 0.15
#: One job runs on the host while the other is prepared here.
_REMOTE_WORKERS = 2
_ALSO_COUNTED = {
    "unknown": "unknown",
    "racy": "racy tests left out",
    "baseline": "failures that the baseline shares",
    "suppressed": "failures suppressed",
    "untriaged": "failures await triage (run again with the same --out)",
    "faults": "faults in c4py's own transforms",
    "lost_jobs": "jobs lost",
}


@click.command("fuzz")
@click.argument("paths", metavar="[TESTS]...", nargs=-1, type=options.PATH)
@click.option("--cc", "commands", multiple=True, metavar="CMD", help="A compiler, with any flags to keep. Repeatable.")
@click.option("--time", "seconds", type=options.DURATION, help="How long to run (10m).")
@click.option("--seed", type=options.SEED, metavar="N", help="By default that of the last session in DIR, or a random one.")
@click.option("--out", type=options.PATH, metavar="DIR", help="The campaign's folder (c4py-out). The same one resumes.")
@options.config
@options.machine
@click.option("--model", "model_name", metavar="MODEL", help="c11 (the default), rc11, sc or a .cat file.")
@click.option("--steps", type=click.IntRange(0, MAX_STEPS), metavar="N", help="Grow a test by at most N transforms (100).")
@click.option("--baseline", metavar="CMD", help="Report only what this compiler passes.")
@click.option("--max-findings", type=click.IntRange(1), metavar="N", help="Stop after N new findings.")
@click.option("--no-reduce", is_flag=True, help="Save failures as they are found.")
@click.option("--jobs", "-j", type=click.IntRange(1, 4096), metavar="N", help="Worker processes (one for each core).")
@options.as_json
def command(
    paths: tuple[Path, ...],
    commands: tuple[str, ...],
    seconds: float | None,
    seed: int | None,
    out: Path | None,
    config_path: Path | None,
    machine_name: str | None,
    model_name: str | None,
    steps: int | None,
    baseline: str | None,
    max_findings: int | None,
    no_reduce: bool,
    jobs: int | None,
    as_json: bool,
) -> Status:
    """Run a campaign: grow tests, compile them with random flags, run them, and keep what fails.

    With no TESTS it generates them. With no --cc it takes the config's compilers, or else those on PATH.
    """
    started, output, config = time.monotonic(), Output(as_json), load_config(config_path)
    limits = config.limits
    config = replace(
        config,
        tests=paths or config.tests,
        model=_model(model_name or config.model),
        seconds=seconds or config.seconds,
        seed=config.seed if seed is None else seed,
        out=out or config.out,
        steps=config.steps if steps is None else steps,
        limits=replace(limits, workers=jobs or limits.workers, triage_share=0 if no_reduce else limits.triage_share),
    )
    files = list(dict.fromkeys(output.test_files(config.tests)))
    if config.tests and not files:
        return Status.BAD_INPUT
    config = replace(config, entries=_entries(config, commands, machine_name, baseline))
    with Store(config.out) as store:
        known = [each for each in (config.seed, store.last_seed(), secrets.randbelow(2**31)) if each is not None]
        return _campaign(replace(config, seed=known[0]), files, store, output, started, max_findings)


def _model(name: str) -> str:
    load_model(name)
    return name if name in built_in_models() else os.path.abspath(name)


def _entries(config: Config, commands: Sequence[str], machine: str | None, baseline: str | None) -> tuple[Entry, ...]:
    if commands:
        entries = [Entry(config.target(cc, machine)) for cc in commands]
    elif config.entries and machine:
        host = config.target("", machine).machine
        entries = [entry for entry in config.entries if entry.target.machine == host or (host, entry.target.machine) == ("local", "")]
        if not entries:
            raise InputError(f"the config has no compiler on {machine}; give --cc")
    else:
        entries = list(config.entries) or _on_path(config, machine)
    entries = [replace(entry, baseline=baseline or entry.baseline) for entry in entries]
    for entry in entries:
        # A mistake in a command shows before anything is written. Remote hosts may be down, and are left to the jobs.
        if host_of(entry) == cores.LOCAL:
            bench = open_bench(entry.target)
            if entry.baseline:
                bench.with_cc(entry.baseline)
    return tuple({entry.target.name: entry for entry in entries}.values())


def _on_path(config: Config, machine: str | None) -> list[Entry]:
    entries = []
    for compiler in find_compilers():
        with contextlib.suppress(EnvironmentFailure):
            emulated = not machine and machine_for(compiler).facts().emulated
            entries.append(Entry(config.target(compiler.text, machine), _EMULATED_WEIGHT if emulated else 1.0))
    if not entries:
        raise EnvironmentFailure("no C compiler on PATH has a machine to run on; install gcc or clang, or give --cc")
    return entries


def _campaign(
    config: Config, files: list[Path], store: Store, output: Output, started: float, max_findings: int | None
) -> Status:
    usable = usable_cores()
    hosts = {host_of(entry) for entry in config.entries}
    slots = {host: config.workers.get(host, _REMOTE_WORKERS) for host in hosts}
    if cores.LOCAL in hosts:
        slots[cores.LOCAL] = config.limits.workers or config.workers.get(cores.LOCAL, len(usable))
    locks = config.out.absolute() / ".locks"
    locks.mkdir(exist_ok=True)
    progress = Progress(output)
    names = ", ".join(entry.target.name for entry in config.entries)
    output.note(f"Testing {names} for {show_duration(config.seconds)}, with seed {config.seed}, in {config.out}")
    with Pool(sum(slots.values()), partial(cores.join_lane, locks, usable)) as pool, contextlib.closing(progress):
        campaign = Coordinator(config, files, store, pool, slots, progress, started)
        stopped = False
        try:
            campaign.run(max_findings)
        except Stopped:
            stopped = True
        with signals_held():
            campaign.finish(max_findings)
            progress.close()
            _summarise(campaign, config, store, output)
    if campaign.ledger.findings:
        return Status.FINDING
    if not stopped:
        _check_health(campaign, output)
    return output.status()


def _summarise(campaign: Coordinator, config: Config, store: Store, output: Output) -> None:
    now, totals = campaign.snapshot(), store.totals()
    counts = {**dict.fromkeys(_ALSO_COUNTED, 0), **now.counts, "untriaged": now.waiting}
    subjects, iterations = now.counts["subjects"], now.counts["iterations"]
    fields = {
        "subjects": subjects,
        "iterations": iterations,
        "findings": [asdict(found) for found in now.findings],
        "seconds": round(now.elapsed, 3),
        "seed": config.seed,
        **{name: counts[name] for name in _ALSO_COUNTED},
        "total": {"subjects": totals["subjects"], "iterations": totals["iterations"], "seconds": round(store.seconds(), 3)},
    }
    lines = [
        f"{plural(subjects, 'subject')} and {show_count(iterations)} iterations in {show_duration(now.elapsed)}"
        + f" ({totals['subjects']:,} subjects over all sessions)" * (totals["subjects"] != subjects),
        *(f"{counts[name]:,} {meaning}" for name, meaning in _ALSO_COUNTED.items() if counts[name]),
        plural(len(now.findings), "finding") if now.findings else "No findings",
        *(f"  {found.path}\n    {found.title}" for found in now.findings),
    ]
    output.result(fields, "\n".join(lines))


def _check_health(campaign: Coordinator, output: Output) -> None:
    """Finding nothing means something only if every compiler was tested."""
    for place in campaign.rota.places:
        if place.retired or (place.trouble and not place.worked):
            raise EnvironmentFailure(f"{place.entry.target.name} could not be tested: {place.trouble}")
    if campaign.out_of_tests and not campaign.counts["subjects"]:
        output.note("c4py: none of the tests can be judged")
    elif not campaign.counts["subjects"]:
        raise EnvironmentFailure("the time ran out before any subject was judged")
