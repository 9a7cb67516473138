"""The stage that is named for real faults of LLVM, and for faults that a wrapper adds."""

import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness.bench import open_bench
from harness.choices import choices_of, with_choices
from harness.judge import case_of
from harness.observation import Effort, Verdict
from harness.stages.crashes import stage_of_crash
from harness.stages.dumps import Dump
from harness.stages.litmus_tests import stage_of
from harness.stages.promises import misdescribed
from harness.stages.stage import BEFORE, Part
from harness.stages.steps import faulty_step
from harness.target import Target
from litmus.cat import load_model
from litmus.syntax import parse_test
from targets.compilers.weakening import Weakening

KNOWN = Path(__file__).parents[2] / "data" / "known-bugs"
FENCED = """C MP
{ x = 0; y = 0; }
P0(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  atomic_thread_fence(memory_order_release);
  atomic_store_explicit(y, 1, memory_order_relaxed);
}
P1(atomic_int* x, atomic_int* y) {
  int r0 = atomic_load_explicit(y, memory_order_acquire);
  int r1 = atomic_load_explicit(x, memory_order_relaxed);
}
exists (1:r0=1 /\\ 1:r1=0)
"""


def observed(text, bench):
    case = case_of(parse_test(text), load_model("c11"))
    return case, bench.observe([case], Effort(seconds=10))[0], bench


def checking(cc):
    return open_bench(Target(cc, method="check"))


@pytest.mark.parametrize(
    "cc", ["clang-14 -O2 --target=x86_64-linux-gnu", "opt-14 -passes=sroa,dse,instcombine,gvn"]
)
def test_a_pass_is_named_with_a_command_that_shows_it(need, cc, tmp_path):
    need("opt-14")
    stage = stage_of(*observed((KNOWN / "llvm-60418.litmus").read_text(), checking(cc)))
    assert (stage.part, stage.name) == (Part.OPTIMISER, "InstCombinePass")
    assert stage.after.count("atomicrmw") < stage.before.count("atomicrmw")
    (tmp_path / BEFORE).write_text(stage.before)
    made = subprocess.run(shlex.split(stage.command), cwd=tmp_path, capture_output=True, text=True).stdout
    assert made.count("atomicrmw") < stage.before.count("atomicrmw")


def test_a_pass_that_only_prepares_the_code_is_not_blamed(need):
    """The back end drops an ``or`` of 0, which instcombine rightly makes of an ``add`` of 0."""
    bench = checking(f"{need('clang-19')} -O2 --target=x86_64-linux-gnu")
    stage = stage_of(*observed((KNOWN / "llvm-101551.litmus").read_text(), bench))
    assert stage.title == "the back end"
    assert "atomicrmw or" in stage.before
    assert stage.command.startswith("llc-19 -O2")


def test_the_front_end_is_named_if_no_pass_is_needed(need, tmp_path):
    (header := tmp_path / "lose.h").write_text("#define __c11_atomic_thread_fence(order)\n")
    bench = checking(f"{need('clang-19')} -O2 -emit-llvm -include {header}")
    assert stage_of(*observed(FENCED, bench)).part is Part.FRONT_END


def test_gcc_has_no_stage(fenceless, desk):
    case, seen, bench = observed(desk.buffering().read_text(), checking(fenceless))
    assert seen.verdict is Verdict.FORBIDDEN
    assert stage_of(case, seen, bench) is None


def test_opt_is_held_to_the_states_of_its_input(need):
    plain = checking(f"{need('opt-19')} -passes=sroa")
    case, seen, bench = observed(FENCED, plain.with_weakenings([Weakening.SINGLETHREAD_ODD_FENCES]))
    assert seen.verdict is Verdict.OK
    assert set(seen.histogram) == bench.own(case).allowed > case.allowed == plain.own(case).allowed


def test_a_reduction_can_drop_one_pass_or_one_weakening(need):
    bench = checking(need("opt-19")).with_flags(["-passes=sroa,function(gvn,dse),adce"])
    first, _, third, _, kept = choices_of(bench.with_weakenings(list(Weakening)[:2]))
    smaller = with_choices(bench, [first, third, kept])
    assert (smaller.flags, smaller.compiler.weakenings) == (("-passes=sroa,adce",), (kept,))


@pytest.mark.parametrize(
    ("answers", "name", "suspects"),
    [("RRRRWWW", "4", ""), ("R???RW?W", "5", ""), ("RR??WW", "", "2, 3, 4"), (f"RRW{'?' * 40}W", "2", "")],
)
def test_the_search_steps_around_what_cannot_be_judged(answers, name, suspects):
    modules = [Dump(str(at), str(at)) for at in range(len(answers))]
    step = faulty_step(modules, lambda text: {"R": False, "W": True}.get(answers[int(text)]))
    stage = step.stage(Part.OPTIMISER)
    assert stage.name == name
    assert suspects in stage.note


def test_an_attribute_that_denies_a_fence():
    module = """define internal void @f(ptr %p) #0 {{
  fence {}acquire
  ret void
}}
define void @g() #1 {{
  call void @f(ptr null)
  ret void
}}
attributes #0 = {{ nounwind {} }}
attributes #1 = {{ nounwind }}
"""
    assert misdescribed(module.format("", "memory(argmem: readwrite)")) == {"@f"}
    assert not misdescribed(module.format("", "norecurse"))
    assert not misdescribed(module.format('syncscope("singlethread") ', "nosync"))


def test_a_crash_has_the_pass_of_its_stack_dump(need):
    bench = checking(need("opt-19"))
    crashing = replace(bench, flags=("-passes=function(trigger-crash-function)",))
    assert stage_of(*observed(FENCED, crashing)).part is Part.OPTIMISER
    dump = """Stack dump:
0.\tProgram arguments: clang -c test.c
1.\t<eof> parser at end of file
2.\tCode generation
3.\tRunning pass 'Function Pass Manager' on module 'test.c'.
4.\tRunning pass 'X86 DAG->DAG Instruction Selection' on function '@f'
"""
    assert stage_of_crash(dump).title == "X86 DAG->DAG Instruction Selection in the back end"
    assert stage_of_crash("".join(dump.splitlines(keepends=True)[:3])).part is Part.FRONT_END
    assert stage_of_crash("internal compiler error: in f, at expr.cc:1") is None


def test_opt_is_not_blamed_for_what_clang_gets_wrong(need):
    """Clang 19 stores 2 in the bool, and says of the load that it gives 0 or 1."""
    text = "C bool\n{ x = 1; }\nP0(_Atomic _Bool* x) { _Bool r0 = *x += 1; }\nexists (0:r0=0)\n"
    assert not observed(text, checking(f"{need('opt-19')} -O2"))[1].verdict.failed
