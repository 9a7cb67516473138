"""The step of Clang's compile that is measured, and the ranking of a wrong state within it."""

import math
import subprocess

import numpy as np
import pytest

from harness.stages.stage import Part, Stage
from isolate.coverage.profile import Profile
from isolate.failure import Failure, Kind
from isolate.families.witness import Witness
from isolate.passes.clues import Diagnostics
from isolate.passes.llvm_steps import llvm_steps
from isolate.passes.losses import EMISSION, Loss, losses
from isolate.passes.steps import Step
from isolate.ranking.evidence import Evidence
from isolate.ranking.fusion import fuse
from isolate.ranking.order_words import order_words
from isolate.ranking.spectrum import Spectrum
from isolate.settings import Level
from targets.compilers.compiler import identify
from targets.toolchains.record import SourceFunction

LOAD = "int f(int *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }\n"
EXPAND = "Expand Atomic instructions"
ENABLER = Step("SROAPass", "the pass SROAPass", (), ())


@pytest.mark.parametrize(
    ("stage", "lost", "name"),
    [
        (Stage(Part.BACK_END, EXPAND), [], EXPAND),
        (Stage(Part.BACK_END), [Loss(EMISSION, "")], "X86 Assembly Printer"),
        (Stage(Part.BACK_END), [], "X86 DAG->DAG Instruction Selection"),
    ],
)
def test_a_required_stage_runs_only_after_its_step(need, tmp_path, stage, lost, name):
    compiler = identify(f"{need('clang-19')} --target=x86_64-linux-gnu -O2")
    (step,) = llvm_steps(Failure(LOAD, compiler, Kind.WRONG_CODE, judge=None), ENABLER, stage, lost, math.inf)

    def runs(flags):
        argv = [*compiler.command, *flags, "-mllvm", "-debug-pass=Executions", "-xc", "-c", "-"]
        said = subprocess.run(argv, input=LOAD, cwd=tmp_path, capture_output=True, text=True, check=True)
        return f"Executing Pass '{name}'" in said.stderr

    assert (runs(step.before), runs(step.after)) == (False, True)


def test_a_module_pass_of_the_back_end_does_not_hide_where_an_order_is_lost(need):
    compiler = identify(f"{need('clang-19')} --target=aarch64-linux-gnu -O2")
    failure = Failure(LOAD.replace("ACQUIRE", "SEQ_CST"), compiler, Kind.WRONG_CODE, judge=None)
    (loss,) = losses(failure, [Witness(LOAD, "weaker")], math.inf)
    assert loss.stage == "AArch64 Instruction Selection"


def test_a_wrong_state_is_sought_where_the_step_asks_for_an_order(tmp_path):
    (tmp_path / "a.cpp").write_text(
        "if (L->isUnordered())\nmove(); // atomic\nerase();\nif (S->isUnordered())\n"
    )
    functions = [("guard", 1, 1), ("transform", 2, 3), ("elsewhere", 4, 4)]
    lines = {"a.cpp": dict.fromkeys(range(1, 5), 1)}
    profile = Profile({SourceFunction("a.cpp", *each): 1 for each in functions}, lines)
    spectrum = Spectrum(profile)
    evidence = Evidence(profile, spectrum, spectrum.run(profile), usual=np.array([1.0, 0, 0, 0]))
    evidence.steps[ENABLER] = np.array([1.0, 1, 1, 0])
    evidence.order_words = order_words(spectrum, tmp_path)
    rows = fuse(Diagnostics((), {}), evidence)[Level.FUNCTION]
    assert [row.function for row in rows] == ["guard", "transform", "elsewhere"]
    assert rows[0].lines == (1,) and "it deals with orders or fences" in rows[0].evidence
