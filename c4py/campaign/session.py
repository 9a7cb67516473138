"""Set up one session of a campaign from what its user asked for, and run it."""

import contextlib
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from c4py.campaign.cluster import Cluster
from c4py.campaign.coordinator import Coordinator
from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.campaign.isolator import prepare_builds
from c4py.campaign.progress import Progress
from c4py.campaign.store import Store
from c4py.campaign.summary import Summary, summarise
from c4py.campaign.workers import LocalWorkers
from c4py.config import Config
from harness.programs.program import read_source, suffix_of
from litmus.cat import built_in_models, load_model
from litmus.errors import InputError
from litmus.syntax import find_tests, read_test

#: Of the campaign's time, and in seconds: how long files are read at the start, to report bad ones early.
_READING_SHARE, _READING_BOUNDS = 0.05, (0.5, 3.0)


@dataclass(frozen=True)
class Overrides:
    """What the user gave beside the config, and in its place."""

    paths: tuple[Path, ...] = ()
    seconds: float | None = None
    seed: int | None = None
    out: Path | None = None
    model: str | None = None
    steps: int | None = None
    max_findings: int | None = None
    no_reduce: bool = False
    jobs: int | None = None
    scheduler: str | None = None

    def applied_to(self, config: Config) -> Config:
        limits, model = config.limits, self.model or config.model
        load_model(model)
        return replace(
            config,
            tests=self.paths or config.tests,
            model=model if model in built_in_models() else os.path.abspath(model),
            seconds=self.seconds or config.seconds,
            seed=config.seed if self.seed is None else self.seed,
            out=self.out or config.out,
            scheduler=self.scheduler or config.scheduler,
            steps=config.steps if self.steps is None else self.steps,
            limits=replace(
                limits,
                findings=self.max_findings or limits.findings,
                workers=self.jobs or limits.workers,
                triage_share=0 if self.no_reduce else limits.triage_share,
            ),
        )


def run_session(
    config: Config, compilers: CompilerOptions, progress: Progress, started: float, heed_signals: bool
) -> Summary | None:
    """None if every file that the config names is bad.

    ``started`` is by ``time.monotonic``. Only the main thread can ``heed_signals``.
    """
    files = list(_usable_files(config, progress))
    if config.tests and not files:
        return None
    choose = partial(choose_entries, config, compilers)
    with contextlib.ExitStack() as stack:
        cluster = (
            stack.enter_context(contextlib.closing(Cluster(config.scheduler))) if config.scheduler else None
        )
        config = replace(config, entries=cluster.ask(choose) if cluster else choose())
        if files and all(map(suffix_of, files)):  # a whole program is one file, which compilers cannot share
            config = replace(
                config, entries=tuple(each for each in config.entries if not each.target.partners)
            )
        store = stack.enter_context(Store(config.out))
        seeds = (config.seed, store.last_seed(), secrets.randbelow(2**31))
        config = replace(config, seed=next(each for each in seeds if each is not None))
        workers = cluster or stack.enter_context(
            contextlib.closing(LocalWorkers(config.out.absolute() / ".locks"))
        )
        started += 0 if cluster else prepare_builds(config, progress)
        progress.begin(config)
        for name in [] if compilers.commands or compilers.machine else _unused_machines(config):
            progress.note(f"nothing runs on {name}; give it a [[compilers]] entry with machine = {name!r}")
        with contextlib.closing(progress):
            campaign = Coordinator(config, files, store, workers, progress, started)
            campaign.run(heed_signals)
        return summarise(campaign, store)


def _unused_machines(config: Config) -> list[str]:
    used = {place for entry in config.entries for place in (entry.target.host, entry.target.machine)}
    return [name for name, machine in config.machines.items() if machine.address not in used]


def _usable_files(config: Config, progress: Progress) -> Iterator[Path]:
    """A bad file that there is no time to read now is reported by the first job that draws it."""
    shortest, longest = _READING_BOUNDS
    enough = time.process_time() + min(longest, max(shortest, _READING_SHARE * config.seconds))
    for path in dict.fromkeys(_test_files(config.tests, progress)):
        try:
            if suffix_of(path):
                read_source(path)
            elif time.process_time() < enough:
                for caution in read_test(path).cautions:
                    progress.note(caution)
        except InputError as error:
            progress.bad_file(path, error)
        else:
            yield path


def _test_files(paths: Sequence[Path], progress: Progress) -> Iterator[Path]:
    for path in paths:
        try:
            yield from find_tests([path])
        except InputError as error:
            progress.bad_file(path, error)
