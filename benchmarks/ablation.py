"""Mutants killed by C4's way, by ours, and by ours less each of its parts, with the same time for each.

Until its kill, a mutant's campaign does what the plain compiler's does. So each job is run once with no
mutant, to time it. It is then judged with many mutants selected at once, and the subjects that fail are
judged again with each half of those, down to one. That is far quicker than as many real campaigns. One mutant
can hide another, so the counts may be a little low. The same --out keeps the columns that are done.
"""

import argparse
import contextlib
import gc
import hashlib
import itertools
import json
import math
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.cpu import cpu_seconds
from c4py.campaign.difference import codes_of, sources_of
from c4py.campaign.digests import object_digests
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
from harness.language import common_language
from harness.observation import Effort, Verdict
from litmus.emit import header_for
from litmus.errors import EnvironmentFailure
from litmus.syntax import find_tests
from targets.compilers.batch import unit_source
from targets.compilers.compile import attempt
from targets.compilers.diagnosis import Status
from targets.compilers.dialect import language_of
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
#: A compile that takes this many times the plain compiler's time, and the usual limit more, is a loop.
_SLOWER = 2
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
    """One job, under any choice of mutants. The same code is read only once."""

    def __init__(self, seeded: MutatedCompiler, runner: Runner, subjects: Sequence[Subject]) -> None:
        self._seeded, self._runner, self._cases = seeded, runner, [each.case for each in subjects]
        self._compiler, self._reader = runner.bench.compiler.crashing_quickly(), runner.bench.reader()
        self._sources = sources_of([case.test for case in self._cases], common_language([self._compiler]))
        self._verdicts: dict[tuple[int, str], Verdict] = {}
        log, began = scratch_folder() / "sites", time.monotonic()
        log.unlink(missing_ok=True)
        with environment_with(seeded.log_variable, str(log)):
            plain = codes_of(self._sources, self._compiler, Limits.compile_seconds)
        self._plain = {at: code for at, code in plain.items() if code is not None}
        self._limit = Limits.compile_seconds + _SLOWER * (time.monotonic() - began)
        self.reached = sites_in(log)
        #: Those that make the compiler loop. That is no kill, since its proof would outlast the budget.
        self.looping: set[Mutant] = set()

    def killed(self, mutants: Sequence[Mutant]) -> Iterator[Mutant]:
        reached = [each for each in mutants if each.id in self.reached]
        for start in range(0, len(reached), _AT_ONCE):
            yield from self._narrowed(reached[start : start + _AT_ONCE], list(self._plain))

    def _narrowed(self, mutants: Sequence[Mutant], among: Sequence[int]) -> Iterator[Mutant]:
        with environment_with(self._seeded.variable, ",".join(str(each.id) for each in mutants)):
            text = unit_source(header_for(language_of(self._compiler)), [self._sources[at] for at in among])
            compiled = attempt(self._compiler, text, self._limit)
            changed = self._changed(compiled.output, among) if compiled.status is Status.OK else None
        suspects = among if changed is None else [at for at in changed if self._passes_without(at)]
        if len(mutants) > 1:
            for half in (mutants[::2], mutants[1::2]) if suspects else ():
                yield from self._narrowed(half, suspects)
        elif compiled.status is Status.TIMEOUT:
            self.looping.update(mutants)
        elif suspects and self._shows(mutants[0], suspects):
            yield mutants[0]

    def _changed(self, code: bytes, among: Sequence[int]) -> list[int]:
        """The subjects whose code differs from the plain compiler's, and can fail."""
        digests, whole = object_digests(code, True), hashlib.sha1(code).hexdigest()
        keys = [(at, digests.get(f"t{at}_", whole)) for at in among]
        keys = [(at, each) for at, each in keys if each != self._plain[at]]
        if new := [key for key in keys if key not in self._verdicts]:
            seen = self._reader.observe([self._cases[at] for at, _ in new], _READING)
            self._verdicts |= zip(new, (each.verdict for each in seen), strict=True)
        return [key[0] for key in keys if self._verdicts[key].failed]

    def _shows(self, mutant: Mutant, suspects: Sequence[int]) -> bool:
        """To the job's own method. A test that hangs is no kill either."""
        # A run's budget goes by the number of subjects, so each gets what it would in the whole job.
        bench = self._runner.bench
        effort = replace(self._runner.effort(1), hang_seconds=_HANG_SECONDS)
        for at in suspects:
            with environment_with(self._seeded.variable, str(mutant.id)):
                verdict = bench.observe([self._cases[at]], effort)[0].verdict
            if verdict.failed and verdict is not Verdict.RUN_TIMEOUT and self._passes_without(at):
                return True
        return False

    def _passes_without(self, at: int) -> bool:
        if (key := (at, self._plain[at])) not in self._verdicts:
            self._verdicts[key] = self._reader.observe([self._cases[at]], _READING)[0].verdict
        return self._verdicts[key] is Verdict.OK


def _killed(trials: Trials, mutants: Sequence[Mutant], seconds: float) -> list[int]:
    """The streams of jobs take turns. Each has its share of the time of each mutant that it can reach."""
    reached, looping = set[int](), set[Mutant]()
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
                alive = [each for each in alive if budget[each] >= spent[entry] and each not in looping]
                random.Random(number).shuffle(alive)
                replay = Replay(trials.seeded, runner, subjects)
                for each in replay.killed(alive):
                    killed.add(each)
                    took = seconds * spent[entry] / budget[each]
                    print(f"{each.id} dies in {took:.1f} s, on {entry.target.name}", file=sys.stderr)
                reached |= replay.reached
                looping |= replay.looping
            except EnvironmentFailure as error:  # a campaign too loses the job, and goes on
                print(f"job {number} of {entry.target.name} is lost: {error}", file=sys.stderr)
        print(f"{trials.config.out.name}: {len(killed)} killed by job {number}", file=sys.stderr)
        if not budgets:
            break
    print("Never reached:", *(each.id for each in mutants if each.id not in reached), file=sys.stderr)
    print("The compiler loops:", *sorted(each.id for each in looping), file=sys.stderr)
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
