"""Draw mutants of LLVM at random, kill them, and write their reduced findings as a set for ``c4py evaluate``.

Each job of a blind campaign, with the machine-code check alone, is judged under all the drawn mutants that
still live, which is far quicker than a campaign for each. A survivor has no finding to isolate, so it is
only named. The same --out resumes.
"""

import argparse
import itertools
import json
import math
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.ablation import Replay
from c4py.campaign.backlog import run_triage
from c4py.campaign.entries import CompilerOptions
from c4py.campaign.job import plan_job
from c4py.campaign.mutation.compiler import built_in
from c4py.campaign.mutation.trial import Trials
from c4py.campaign.runner import Runner
from c4py.cli.output import Output
from c4py.cli.progress import MutantProgress
from c4py.config import Config, Limits
from c4py.finding.folder import FINDINGS, finding_folders, load_finding, save_finding, update_finding
from targets.toolchains.mutants import Mutant

#: Each round takes the next as its most transforms for a test. Small tests are quick to check and to reduce.
_STEPS = (0, 10, 0, 30)


def _kill(trials: Trials, mutants: Sequence[Mutant], number: int) -> None:
    """Saves a finding for each that one job on each target kills."""
    config = replace(trials.config, steps=_STEPS[number % len(_STEPS)])
    for cc, arch in trials.seeded.commands.items():
        alive = [each for each in mutants if arch in each.arches and not _finding(config.out, each)]
        if not alive:
            continue
        runner = Runner(plan_job(config, trials.entries([cc])[0], number, (), math.inf))
        subjects = list(runner.sampler.subjects())
        for mutant in list(Replay(trials.seeded, runner, subjects).killed(alive)):
            job = plan_job(config, trials.entries([cc], mutant)[0], number, (), math.inf)
            for failure in Runner(job).judge(subjects).failures[:1]:
                save_finding(failure, config.out / mutant.name / FINDINGS)


def _finding(out: Path, mutant: Mutant) -> Path | None:
    return next(iter(finding_folders(out / mutant.name)), None)


def _labelled(mutant: Mutant, folder: Path) -> dict[str, object]:
    if not (finding := load_finding(folder)).reduced:
        update_finding(run_triage(finding, Limits.triage_seconds).finding, folder)
    function = mutant.function.removeprefix("(anonymous namespace)::")
    return {
        "id": mutant.name,
        "kind": mutant.family,
        "finding": str(folder.absolute()),
        "faulty_files": [mutant.file],
        "faulty_functions": [f"{mutant.file}:{function}"],
    }


def _kills(out: Path, mutants: Sequence[Mutant]) -> Iterator[dict[str, object]]:
    for mutant in mutants:
        if folder := _finding(out, mutant):
            yield _labelled(mutant, folder)
        else:
            print(f"{mutant.name} survived", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.isolation", description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, required=True, help="of the draw and of the campaign")
    parser.add_argument("--draw", type=int, default=60, help="how many mutants to try")
    parser.add_argument(
        "--keep", type=int, default=40, help="how many of the kills, in the order of the draw"
    )
    parser.add_argument("--rounds", type=int, default=9, help="jobs for each target")
    given = parser.parse_args()
    seeded = built_in()
    drawn = [each for each in seeded.mutants if not each.equivalent]
    random.Random(given.seed).shuffle(drawn)
    del drawn[given.draw :]
    config, request = Config(seed=given.seed, out=given.out), CompilerOptions(methods=("check",))
    trials = Trials(seeded, config, (), request, MutantProgress(Output(False)))
    for number in range(given.rounds):
        if not (done := given.out / f"round-{number}").exists():
            _kill(trials, drawn, number)
            done.mkdir(parents=True)
    # The odd and the even lines come from their own halves of the draw, so one can be tuned on at any time.
    halves = zip(_kills(given.out, drawn[::2]), _kills(given.out, drawn[1::2]), strict=False)
    for pair in itertools.islice(halves, given.keep // 2):
        print(*map(json.dumps, pair), sep="\n", flush=True)


if __name__ == "__main__":
    main()
