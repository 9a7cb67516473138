"""Mutants killed by C4's way, by ours, and by ours less each of its parts, with the same time for each.

Until its kill, a mutant's campaign does what the plain compiler's does. So each job is run once with no
mutant, to time it. It is then judged with many mutants selected at once, and the subjects that fail are
judged again with each half of those, down to one. That is far quicker than as many real campaigns. One mutant
can hide another, so the counts may be a little low. The same --out keeps the columns that are done.
"""

import argparse
import contextlib
import gc
import itertools
import json
import math
import os
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.cpu import cpu_seconds
from c4py.campaign.difference import codes_of, sources_of
from c4py.campaign.entries import CompilerOptions
from c4py.campaign.job import plan_job
from c4py.campaign.mutation.compiler import MutatedCompiler, built_in, drawn, parse_ids
from c4py.campaign.mutation.sites import sites_in
from c4py.campaign.mutation.trial import Trials
from c4py.campaign.runner import Runner
from c4py.campaign.supply import Subject
from c4py.cli.output import Output
from c4py.cli.progress import MutantProgress
from c4py.config import Config, Entry, Limits
from c4py.system.disk import safe_stem
from c4py.system.pool import Pool
from harness.observation import Case, Effort, Verdict
from litmus.errors import EnvironmentFailure
from litmus.syntax import find_tests
from targets.machines.janitor import scratch_folder
from targets.toolchains.mutants import Mutant

CORES = 2
#: C4's kinds: dead code and jumps, branches and loops around code, new variables and accesses to them,
#: redundant accesses, fences and stronger orders.
_C4_KINDS = ("guards", "unreached", "jumps", "branches", "loops", "fresh", "redundant", "fence", "strengthen")
_BEYOND_C4 = ("vector-loops", "if-similar", "dead-echo", "branch-hint")
_C4_WEIGHTS = {"*": 0.0} | dict.fromkeys(_C4_KINDS, 1.0) | dict.fromkeys(_BEYOND_C4, 0.0)


#: The more are selected together, the likelier one hides another.
_AT_ONCE = 24
_HANG_SECONDS = 0.02
_READING = Effort(seconds=0.5)


@dataclass(frozen=True)
class Arm:
    config: Config
    methods: tuple[str, ...] = ()  # by default both
    corpus: bool = False


ARMS = {
    "C4's way": Arm(Config(weights=_C4_WEIGHTS), ("run",), corpus=True),
    "C4's way with check": Arm(Config(weights=_C4_WEIGHTS), corpus=True),
    "No check": Arm(Config(), ("run",)),
    "No variants": Arm(Config(variants=False)),
    "No transforms": Arm(Config(steps=0)),
    "Ours": Arm(Config()),
}


@contextlib.contextmanager
def environment_with(variable: str, value: str) -> Iterator[None]:
    os.environ[variable] = value
    try:
        yield
    finally:
        del os.environ[variable]


class Replay:
    """One job, under any choice of mutants. The same code is judged only once."""

    def __init__(self, seeded: MutatedCompiler, runner: Runner, subjects: Sequence[Subject]) -> None:
        self._seeded, self._runner, self._cases = seeded, runner, [each.case for each in subjects]
        self._sources = sources_of([case.test for case in self._cases])
        self._verdicts: dict[tuple[int, str | None], Verdict] = {}
        self._reader = runner.bench.reader()
        log = scratch_folder() / "sites"
        log.unlink(missing_ok=True)
        with environment_with(seeded.log_variable, str(log)):
            self._plain = self._codes(range(len(subjects)))
        self._reached = sites_in(log)

    def killed(self, mutants: Sequence[Mutant], met: set[Mutant]) -> Iterator[Mutant]:
        """One that no job has ``met`` is tried alone, since it may break everything."""
        reached = [each for each in mutants if each.id in self._reached]
        known = [each for each in reached if each in met]
        groups = [[each] for each in reached if each not in met]
        groups += [known[start : start + _AT_ONCE] for start in range(0, len(known), _AT_ONCE)]
        met.update(reached)
        for group in groups:
            yield from self._narrowed(group, [at for at, code in self._plain.items() if code is not None])

    def _narrowed(self, mutants: Sequence[Mutant], among: Sequence[int]) -> Iterator[Mutant]:
        with environment_with(self._seeded.variable, ",".join(str(each.id) for each in mutants)):
            changed = [(at, code) for at, code in self._codes(among).items() if code != self._plain[at]]
            if new := [each for each in changed if each not in self._verdicts]:
                self._verdicts |= zip(new, self._judged([self._cases[at] for at, _ in new]), strict=True)
        failing = [at for at, code in changed if self._verdicts[at, code].failed and self._passes_without(at)]
        if len(mutants) == 1:
            yield from mutants if failing else ()
        elif failing:
            yield from self._narrowed(mutants[::2], failing)
            yield from self._narrowed(mutants[1::2], failing)

    def _judged(self, cases: Sequence[Case]) -> list[Verdict]:
        """Only code that can fail is run. A hang is no kill, since its proof would outlast the budget."""
        verdicts = [each.verdict for each in self._reader.observe(cases, _READING)]
        doomed = [at for at, verdict in enumerate(verdicts) if verdict is Verdict.FORBIDDEN]
        if doomed and self._runner.bench.target.runs:
            # A run's budget goes by the number of subjects, so each gets what it would in the whole job.
            effort = replace(self._runner.effort(len(doomed)), hang_seconds=_HANG_SECONDS)
            runs = self._runner.bench.observe([cases[at] for at in doomed], effort)
            for at, seen in zip(doomed, runs, strict=True):
                verdicts[at] = Verdict.UNKNOWN if seen.verdict is Verdict.RUN_TIMEOUT else seen.verdict
        return verdicts

    def _passes_without(self, at: int) -> bool:
        if (key := (at, self._plain[at])) not in self._verdicts:
            self._verdicts[key] = self._reader.observe([self._cases[at]], _READING)[0].verdict
        return self._verdicts[key] is Verdict.OK

    def _codes(self, among: Sequence[int]) -> dict[int, str | None]:
        chosen = {at: self._sources[at] for at in among}
        return codes_of(chosen, self._runner.bench.compiler, Limits.compile_seconds)


def _killed(trials: Trials, mutants: Sequence[Mutant], seconds: float) -> list[int]:
    """The streams of jobs take turns. Each has its share of the time of each mutant that it can reach."""
    met: set[Mutant] = set()
    entries = {cc: trials.entries([cc]) for cc in trials.seeded.commands}
    budgets: dict[Entry, dict[Mutant, float]] = defaultdict(dict)
    for mutant in mutants:
        own = [entry for cc in trials.seeded.commands_for(mutant) for entry in entries[cc]]
        for entry in own:
            budgets[entry][mutant] = CORES * seconds * entry.weight / sum(each.weight for each in own)
    spent, killed = dict.fromkeys(budgets, 0.0), set[Mutant]()
    for number in itertools.count():
        for entry, budget in list(budgets.items()):
            if not (alive := [each for each in budget if budget[each] > spent[entry] and each not in killed]):
                del budgets[entry]
                continue
            job, began = plan_job(trials.config, entry, number, trials.files, math.inf), cpu_seconds()
            runner = Runner(job)
            try:
                try:
                    runner.judge(subjects := list(runner.sampler.subjects()))
                finally:
                    spent[entry] += cpu_seconds() - began
                random.Random(number).shuffle(alive)
                for each in Replay(trials.seeded, runner, subjects).killed(alive, met):
                    killed.add(each)
                    took = seconds * spent[entry] / budget[each]
                    print(f"{each.id} dies in {took:.1f} s, on {entry.target.name}", file=sys.stderr)
            except EnvironmentFailure as error:  # a campaign too loses the job, and goes on
                print(f"job {number} of {entry.target.name} is lost: {error}", file=sys.stderr)
        print(f"{trials.config.out.name}: {len(killed)} killed by job {number}", file=sys.stderr)
        if not budgets:
            break
    print("Never reached:", *(each.id for each in mutants if each not in met), file=sys.stderr)
    return sorted(each.id for each in killed)


def _column(trials: Trials, mutants: Sequence[Mutant], seconds: float) -> list[int]:
    gc.freeze()
    gc.set_threshold(20_000)  # as in a campaign's worker
    file = trials.config.out / "killed.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        trials.try_plain_compiler()
        file.write_text(json.dumps(_killed(trials, mutants, seconds)))
    return list(json.loads(file.read_text()))


def _table(killed: Mapping[str, Sequence[int]], mutants: Sequence[Mutant]) -> Iterator[str]:
    yield "| Family | Mutants | " + " | ".join(killed) + " |"
    yield "|---" * (len(killed) + 2) + "|"
    for family in [*dict.fromkeys(each.family for each in mutants), "All"]:
        members = [each for each in mutants if family in (each.family, "All")]
        counts = (sum(each.id in ids for each in members) for ids in killed.values())
        yield f"| {family} | {len(members)} | " + " | ".join(map(str, counts)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, default=Path("../shared/litmus/c4-corpora"))
    parser.add_argument("--seconds", type=float, default=5, help=f"for each mutant, on {CORES} cores")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--arm", action="append", choices=list(ARMS))
    parser.add_argument("--ids", type=parse_ids, help="by default, all that are not equivalent")
    parser.add_argument("--drawn", action="store_true", help="the mutants of llvm-drawn")
    parser.add_argument("--jobs", type=int, default=CORES)
    given = parser.parse_args()
    seeded = drawn() if given.drawn else built_in()
    wanted = given.ids or [each.id for each in seeded.mutants if not each.equivalent]
    mutants = [each for each in seeded.mutants if each.id in wanted]
    columns = {}
    with Pool(given.jobs) as pool:
        for name in given.arm or ARMS:
            arm, out = ARMS[name], given.out / safe_stem(name)
            config = replace(arm.config, seed=given.seed, out=out)
            files = list(find_tests([given.corpus])) if arm.corpus else []
            trials = Trials(
                seeded, config, files, CompilerOptions(methods=arm.methods), MutantProgress(Output(False))
            )
            columns[name] = pool.submit(partial(_column, trials, mutants, given.seconds))
        killed = {name: pool.result(future) for name, future in columns.items()}
    print(*_table(killed, mutants), sep="\n")


if __name__ == "__main__":
    main()
