"""Mutants killed by C4's way, by ours, and by ours less each of its parts, with the same time for each.

Until its kill, a mutant's campaign does what the plain compiler's does. So each stream of jobs is run once,
with no mutant, to time it and to learn which sites each job reaches. A job is then compiled with each mutant
that it reaches, and the subjects whose code has changed are judged as a campaign judges them. That is far
quicker than as many real campaigns. Measurements are kept, so the same --out resumes.
"""

import argparse
import json
import math
import resource
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from c4py.campaign.drawing import Drawing, Subject
from c4py.campaign.entries import Request
from c4py.campaign.job import Job, plan_job
from c4py.campaign.runner import Runner
from c4py.commands.output import Output
from c4py.config import Config, Entry
from c4py.mutation.reach import codes_of, logging_sites, sites_in, sources_of
from c4py.mutation.seeded import built_in, parse_ids
from c4py.mutation.trial import Trials
from c4py.pool import Pool
from litmus.syntax import find_tests
from targets.mutants import Mutant
from targets.process import scratch_folder

CORES = 2
#: C4's kinds: dead code and jumps, branches and loops around code, new variables and accesses to them,
#: redundant accesses, fences and stronger orders.
_C4_KINDS = ("guards", "unreached", "jumps", "branches", "loops", "fresh", "redundant", "fence", "strengthen")
_BEYOND_C4 = ("vector-loops", "if-similar", "dead-echo", "branch-hint")
_C4_WEIGHTS = {"*": 0.0} | dict.fromkeys(_C4_KINDS, 1.0) | dict.fromkeys(_BEYOND_C4, 0.0)


@dataclass(frozen=True)
class Arm:
    subjects: str
    methods: tuple[str, ...] = ("run", "check")


ARMS = {
    "C4's way": Arm("corpus", ("run",)),
    "C4's way with check": Arm("corpus"),
    "No check": Arm("ours", ("run",)),
    "No variants": Arm("plain"),
    "No transforms": Arm("small"),
    "Ours": Arm("ours"),
}


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _kills(job: Job, subjects: Sequence[Subject], entry: Entry) -> bool:
    """A run's budget goes by the number of subjects, so each gets what it would in the whole job."""
    return bool(subjects and Runner(replace(job, entry=entry)).judge(subjects).failures)


def _stream(trials: Trials, cc: str, method: str, budgets: Mapping[Mutant, float], file: Path) -> None:
    """Records, for each mutant, the CPU seconds of this stream's jobs up to its kill, or up to its budget."""
    trials = replace(trials, request=Request(methods=(method,)))
    (plain,), log = trials.entries([cc]), scratch_folder() / "sites"
    state = json.loads(file.read_text()) if file.exists() else {"costs": [], "next": {}, "kills": {}}
    costs, following, kills = state["costs"], state["next"], state["kills"]
    entries: dict[Mutant, Entry] = {}
    for number in range(10**6):
        spent = sum(costs[:number])
        alive = [each for each, budget in budgets.items() if spent < budget and each.name not in kills]
        if not alive:
            return
        if not (due := [each for each in alive if following.get(each.name, 0) <= number]):
            continue
        job, began = plan_job(trials.config, plain, number, trials.files, math.inf), _cpu()
        drawing = Drawing(job)
        subjects = list(drawing.subjects())
        if number == len(costs):
            Runner(job).judge(subjects)
            costs.append(_cpu() - began)
        sources, seconds = sources_of([each.case.test for each in subjects]), job.limits.compile_seconds
        log.unlink(missing_ok=True)
        with logging_sites(trials.seeded.log_variable, log):
            before = codes_of(sources, drawing.bench.compiler, seconds)
        reached = sites_in(log)
        for mutant in due:
            following[mutant.name] = number + 1
            if mutant.id not in reached:
                continue
            mutated = replace(drawing.bench.compiler, command=_selecting(trials, mutant, drawing))
            after = codes_of(sources, mutated, seconds)
            if changed := [each for each, a, b in zip(subjects, before, after, strict=True) if a != b]:
                if mutant not in entries:
                    (entries[mutant],) = trials.entries([cc], mutant)
                state.setdefault("changed", {}).setdefault(mutant.name, []).append(len(changed))
                if _kills(job, changed, entries[mutant]):
                    kills[mutant.name] = spent + costs[number]
        state["reached"] = sorted({*state.get("reached", ()), *reached})
        file.write_text(json.dumps(state))


def _selecting(trials: Trials, mutant: Mutant, drawing: Drawing) -> tuple[str, ...]:
    return ("env", f"{trials.seeded.variable}={mutant.id}", *drawing.bench.compiler.command)


def _shares(trials: Trials, arm: Arm, mutant: Mutant, weights: Mapping[tuple[str, str], float]) -> dict:
    """Each stream's share of the mutant's campaign."""
    streams = [(cc, method) for cc in trials.seeded.commands_for(mutant) for method in arm.methods]
    return {stream: weights[stream] / sum(map(weights.__getitem__, streams)) for stream in streams}


def _table(times: Mapping[str, Mapping[Mutant, float]], mutants: Sequence[Mutant]) -> Iterator[str]:
    yield "| Family | Mutants | " + " | ".join(times) + " |"
    yield "|---" * (len(times) + 2) + "|"
    for family in [*dict.fromkeys(each.family for each in mutants), "All"]:
        members = [each for each in mutants if family in (each.family, "All")]
        counts = (sum(each in killed for each in members) for killed in times.values())
        yield f"| {family} | {len(members)} | " + " | ".join(map(str, counts)) + " |"
    medians = (f"{statistics.median(each.values()):.1f} s" if each else "" for each in times.values())
    yield "| Median time to a kill | | " + " | ".join(medians) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, default=Path("../shared/litmus/c4-corpora"))
    parser.add_argument("--seconds", type=float, default=10, help=f"for each mutant, on {CORES} cores")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--arm", action="append", choices=list(ARMS))
    parser.add_argument("--ids", type=parse_ids, help="by default, all that are not equivalent")
    parser.add_argument("--jobs", type=int, default=CORES)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    seeded, base = built_in(), Config(seed=given.seed)
    mutants = [
        each for each in seeded.mutants if (each.id in given.ids if given.ids else not each.equivalent)
    ]
    configs = {
        "ours": base,
        "plain": replace(base, variants=False),
        "small": replace(base, steps=0),
        "corpus": replace(base, weights=_C4_WEIGHTS, tests=(given.corpus,)),
    }
    arms = {name: ARMS[name] for name in given.arm or ARMS}
    trials = {}
    for name in {arm.subjects for arm in arms.values()}:
        (given.out / name).mkdir(exist_ok=True)
        config = replace(configs[name], out=given.out / name)
        trials[name] = Trials(seeded, config, list(find_tests(config.tests)), Request(), Output(False))
    some = next(iter(trials.values()))
    some.rehearse()
    weights = {(cc, each.target.method): each.weight for cc in seeded.commands for each in some.entries([cc])}
    budgets: dict[tuple[str, str, str], dict[Mutant, float]] = {}
    for arm in arms.values():
        for mutant in mutants:
            for stream, share in _shares(some, arm, mutant, weights).items():
                budget = budgets.setdefault((arm.subjects, *stream), {})
                budget[mutant] = max(budget.get(mutant, 0), CORES * given.seconds * share)
    files = {key: given.out / key[0] / f"{seeded.commands[key[1]]}-{key[2]}.json" for key in budgets}
    with Pool(given.jobs) as pool:
        calls = [partial(_stream, trials[key[0]], *key[1:], budgets[key], files[key]) for key in budgets]
        for future in list(map(pool.submit, calls)):
            pool.result(future)
    kills = {key: json.loads(file.read_text())["kills"] for key, file in files.items()}
    times: dict[str, dict[Mutant, float]] = {name: {} for name in arms}
    for name, arm in arms.items():
        for mutant in mutants:
            shares = _shares(some, arm, mutant, weights).items()
            costs = (kills[arm.subjects, *each].get(mutant.name, math.inf) / share for each, share in shares)
            if (soonest := min(costs) / CORES) <= given.seconds:
                times[name][mutant] = soonest
    print(*_table(times, mutants), sep="\n")


if __name__ == "__main__":
    main()
