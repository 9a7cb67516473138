"""Run the ordinary campaign against one mutant, until it finds what the plain compiler does not show."""

import contextlib
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from c4py.campaign.backlog import run_triage
from c4py.campaign.coordinator import Coordinator
from c4py.campaign.entries import CompilerOptions, choose_entries
from c4py.campaign.job import plan_job
from c4py.campaign.mutation.compiler import MutatedCompiler
from c4py.campaign.mutation.results import Kill, Result, folder_for, load_result, save_result
from c4py.campaign.mutation.sites import sites_in
from c4py.campaign.progress import Progress
from c4py.campaign.runner import run_job
from c4py.campaign.store import Store, judged
from c4py.campaign.workers import LocalWorkers
from c4py.config import Config, Entry
from c4py.finding.folder import finding_folders, load_finding, update_finding
from litmus.errors import EnvironmentFailure, InputError
from targets.toolchains.mutants import Mutant

_LOG, _BASELINE_CACHE = "sites.txt", "plain"
#: A survivor is not taken up again for less than this part of the limit.
_WORTH_RESUMING = 0.1


class Interrupted(Exception):
    """The user stopped the campaign, which has kept what it did."""


@dataclass(frozen=True)
class Trials:
    """``config.out`` is the folder of all of them, and ``config.seconds`` the limit of each."""

    seeded: MutatedCompiler
    config: Config
    files: Sequence[Path]
    request: CompilerOptions  # its commands are not used
    progress: Progress

    def try_plain_compiler(self) -> None:
        """Shows that the plain compiler works, and loads once what each campaign would load again."""
        config = replace(self.config, limits=replace(self.config.limits, batch=2))
        for entry in self.entries(list(self.seeded.commands)):
            run_job(plan_job(config, entry, 0, self.files, math.inf))

    def entries(self, commands: Sequence[str], mutant: Mutant | None = None) -> tuple[Entry, ...]:
        wanted = []
        for cc in commands:
            selected = self.seeded.selecting(mutant, cc) if mutant else cc
            wanted.append(
                Entry(
                    self.config.target(selected, self.request.machine),
                    baseline=cc,
                    baseline_is_same_build=True,
                )
            )
        return choose_entries(
            replace(self.config, entries=tuple(wanted)), replace(self.request, machine=None)
        )

    def finished(self, mutant: Mutant) -> Result | None:
        """Its stored result, unless there is more to do for it."""
        result = load_result(folder_for(self.config.out, mutant))
        if not result or result.trouble:
            return None
        enough = result.seconds >= (1 - _WORTH_RESUMING) * self.config.seconds
        if result.kill or (enough and set(self._arches(mutant)) <= set(result.arches)):
            return replace(result, mutant=mutant)
        return None

    def run(self, mutant: Mutant) -> Result:
        folder, arches = folder_for(self.config.out, mutant), self._arches(mutant)
        earlier, trouble = load_result(folder), ""
        try:
            if not finding_folders(folder):
                # Time spent on other architectures, or lost to trouble, is no reason to give these less.
                afresh = bool(earlier and (earlier.trouble or not set(arches) <= set(earlier.arches)))
                self._campaign(mutant, folder, afresh)
        except (EnvironmentFailure, InputError) as error:
            self.try_plain_compiler()  # raises if the mutant is not to blame
            trouble = str(error)
        with Store(folder) as store:
            counts, seconds = store.totals(), round(store.seconds(), 2)
        arches = tuple(dict.fromkeys((*(earlier.arches if earlier else ()), *arches)))
        result = Result(mutant, arches, seconds, counts["subjects"], counts["unknown"])
        if found := finding_folders(folder):
            result = replace(result, kill=self._kill(found[0]), hit=True, changed=True)
        elif trouble:
            result = replace(result, trouble=trouble)
        else:
            logged, changed = sites_in(folder / _LOG), bool(counts["changed"])
            result = replace(
                result, hit=changed or (mutant.id in logged if logged else None), changed=changed
            )
        save_result(self.config.out, result)
        return result

    def _arches(self, mutant: Mutant) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.seeded.commands[cc] for cc in self.seeded.commands_for(mutant)))

    def _campaign(self, mutant: Mutant, folder: Path, afresh: bool) -> None:
        started = time.monotonic()
        entries = self.entries(self.seeded.commands_for(mutant), mutant)
        watch = f"{self.seeded.log_variable}={folder.absolute() / _LOG}"
        cache = self.config.out.absolute() / _BASELINE_CACHE
        with contextlib.ExitStack() as stack:
            store = stack.enter_context(Store(folder))
            limit = self.config.seconds
            config = replace(
                self.config,
                out=folder,
                entries=tuple(replace(entry, watch=watch, baseline_cache=cache) for entry in entries),
                seconds=limit if afresh else max(_WORTH_RESUMING * limit, limit - store.seconds()),
                limits=replace(self.config.limits, findings=1, triage_share=0),
            )
            stack.callback(sites_in, folder / _LOG)
            workers = stack.enter_context(contextlib.closing(LocalWorkers(folder.absolute() / ".locks")))
            progress = stack.enter_context(contextlib.closing(self.progress))
            campaign = Coordinator(config, self.files, store, workers, progress, started)
            campaign.run()
        if campaign.stopped:
            raise Interrupted
        if not campaign.recorder.findings:
            if trouble := campaign.trouble():
                raise EnvironmentFailure(trouble)
            if not judged(campaign.counts):
                raise EnvironmentFailure(f"no subject was judged: {next(iter(campaign.reasons), 'no test')}")

    def _kill(self, folder: Path) -> Kill:
        finding, limits = load_finding(folder), self.config.limits
        if limits.triage_share and not finding.reduced:
            try:
                if not (result := run_triage(finding, limits.triage_seconds)).duplicate_of:
                    update_finding(result.finding, folder)
            except (EnvironmentFailure, InputError) as error:
                self.progress.note(f"cannot reduce {folder}, so it is kept as it is: {error}")
        method = "crash" if finding.kind.at_compile_time else finding.target.method
        return Kill(method, finding.architecture, folder.name)
