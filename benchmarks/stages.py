"""Whether the stage that is named for each killed mutant is the one that holds the mutant.

python -m benchmarks.stages MUTANTS-FOLDER
"""

import argparse
from collections import Counter
from pathlib import Path, PurePath

from benchmarks.cpu import cpu_seconds
from c4py.campaign.mutation.results import load_result, result_folders
from c4py.finding.folder import load_finding
from harness.stages.litmus_tests import stage_of
from harness.stages.stage import Part, Stage
from isolate.passes.files import PassFiles, pass_files
from targets.toolchains.mutants import catalogue

#: Any pass may call the code in these.
_SHARED = ("llvm/lib/Analysis/", "llvm/lib/IR/", "llvm/include/")


def grade(stage: Stage | None, file: str, passes: PassFiles) -> str:
    """``file`` holds the mutant."""
    if not stage:
        return "no stage"
    if file.startswith(_SHARED):
        # The stock opt has no mutant, so a command that works would show that the pass did not need it.
        return "a user of the shared code" if stage.name and not stage.command else "not confirmed"
    lowers = file.startswith(("llvm/lib/CodeGen/", "llvm/lib/Target/"))
    part = Part.FRONT_END if file.startswith("clang/") else Part.BACK_END if lowers else Part.OPTIMISER
    if stage.part is not part:
        return "wrong"
    if not stage.name:
        return "the right part"
    # InstCombine and SimplifyCFG have their code in files that are named after the one that holds the pass.
    family = stage.name.removesuffix("Pass")
    return (
        "the right pass"
        if file in passes.of(stage.name) or family in PurePath(file).parts[-2] + PurePath(file).stem
        else "wrong"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stages", description=__doc__)
    parser.add_argument("folder", type=Path, help="of c4py mutants")
    mutants, grades, began = {each.id: each for each in catalogue()}, Counter[str](), cpu_seconds()
    for folder in result_folders(parser.parse_args().folder):
        if not (result := load_result(folder)) or not result.kill:
            continue
        mutant, finding = mutants[result.mutant.id], load_finding(folder / "findings" / result.kill.finding)
        stage = stage_of(finding.case, finding.seen, bench := finding.bench())
        grades[found := grade(stage, mutant.file, pass_files(bench.compiler, None))] += 1
        print(
            mutant.id, PurePath(mutant.file).name, stage.title if stage else "", found, sep="\t", flush=True
        )
    print(dict(grades), f"{(cpu_seconds() - began) / max(1, grades.total()):.1f} s of CPU each")


if __name__ == "__main__":
    main()
