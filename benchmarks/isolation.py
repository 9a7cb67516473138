"""Write the kills of a mutation trial as a labelled set, for ``c4py evaluate``.

It takes every Nth killed mutant by id, and reduces its finding if the trial did not.
"""

import argparse
import json
from pathlib import Path

from c4py.campaign.backlog import run_triage
from c4py.campaign.mutation.results import Result, load_result, result_folders
from c4py.config import Limits
from c4py.finding.folder import FINDINGS, load_finding, update_finding
from c4py.system.pool import Pool, usable_cores


def _labelled(found: tuple[Path, Result]) -> dict[str, object]:
    trial, result = found
    assert result.kill is not None
    folder, mutant = trial / FINDINGS / result.kill.finding, result.mutant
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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.isolation", description=__doc__)
    parser.add_argument("trial", type=Path, help="the --out of c4py mutants")
    parser.add_argument("--every", type=int, default=8, metavar="N")
    parser.add_argument("--first", type=int, default=0, help="how many to pass over at the start")
    given = parser.parse_args()
    results = ((folder, load_result(folder)) for folder in result_folders(given.trial))
    killed = sorted(
        ((at, each) for at, each in results if each and each.kill), key=lambda at: at[1].mutant.id
    )
    with Pool(len(usable_cores())) as pool:
        for record in pool.map(_labelled, killed[given.first :: given.every]):
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main()
