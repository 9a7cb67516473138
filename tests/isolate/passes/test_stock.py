"""What real compilers tell with no instrumented build."""

import math

import pytest

from isolate.engine import isolate
from isolate.failure import Failure, Kind, Outcome
from isolate.families.witness import Witness
from isolate.judging.programs import failure_of
from isolate.passes.files import pass_files
from isolate.passes.knobs import gates
from isolate.passes.losses import losses
from litmus.errors import InputError
from targets.compilers.compiler import identify

#: It breaks the rule on aliasing, and so stands in for a miscompile that a known switch turns off.
PUNNING = """__attribute__((noinline)) int f(int *a, long *b) { *a = 1; *b = 0; return *a; }
int main(void) { static long cell; long *volatile p = &cell; return f((int *)p, p); }
"""
LOAD = "int other(int *p) { return *p; }\nint f(int *p) { return __atomic_load_n(p, __ATOMIC_%s); }\n"


def test_gcc_names_the_switch_and_the_pass(need):
    failure = failure_of(PUNNING, identify(f"{need('gcc')} -O1 -fstrict-aliasing"))
    found = isolate(failure)
    passing = [each.flags for each in found.configurations if each.ruling.outcome is Outcome.PASS]
    assert failure.kind is Kind.WRONG_CODE and ("-fno-strict-aliasing",) in passing
    assert found.guilty_pass.startswith("tree-fre") and found.ranking()[0].file == "gcc/tree-ssa-sccvn.cc"


def test_clang_names_the_first_pass_after_which_it_fails(need):
    found = isolate(failure_of(PUNNING, identify(f"{need('clang-14')} -O2")))
    assert found.guilty_pass == "InstCombinePass"
    assert found.ranking()[0].file == "llvm/lib/Transforms/InstCombine/InstructionCombining.cpp"


def test_a_sound_compile_is_no_failure_and_a_bad_program_is_bad_input(need):
    assert failure_of(PUNNING, identify(f"{need('gcc')} -O0")) is None
    with pytest.raises(InputError, match=r"line 3: .* refuses the file"):
        failure_of("int a;\n\nint b c;\n", identify("gcc"))


@pytest.mark.parametrize(
    ("flags", "weaker", "stages"),
    [
        ("--target=x86_64-linux-gnu", "RELAXED", ["X86 DAG->DAG Instruction Selection"]),
        ("--target=aarch64-linux-gnu", "CONSUME", ["front end"]),
        ("--target=aarch64-linux-gnu", "RELAXED", []),
    ],
)
def test_the_stage_that_forgets_an_order_is_found(need, flags, weaker, stages):
    compiler = identify(f"{need('clang-19')} -O2 -g {flags}")
    failure = Failure(LOAD % "ACQUIRE", compiler, Kind.WRONG_CODE, judge=None)
    assert [loss.stage for loss in losses(failure, [Witness(LOAD % weaker, "weaker")], math.inf)] == stages


def test_a_pass_is_not_sought_in_another_back_end(need):
    located = pass_files(identify(f"{need('clang-14')} --target=riscv64-linux-gnu"), None)
    assert located.of("Machine code sinking") == ["llvm/lib/CodeGen/MachineSink.cpp"]
    assert located.of("RISC-V Merge Base Offset") == ["llvm/lib/Target/RISCV/RISCVMergeBaseOffset.cpp"]


def test_a_switch_gates_a_pass_whatever_the_commands_own_flags(need, tmp_path, monkeypatch):
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path))
    assert gates(identify(f"{need('gcc')} -O1 -fno-tree-ch"), "-fno-tree-ch")
    assert not gates(identify("gcc -O1 -fstrict-aliasing"), "-fno-strict-aliasing")
