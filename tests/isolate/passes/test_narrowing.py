"""From GCC's real passes and debug counters to one step, with a judge that reads only the flags."""

import math
from types import SimpleNamespace

from isolate.failure import Configuration, Failure, Kind, Outcome, Ruling
from isolate.passes import configurations
from isolate.passes.clues import blamed_pass, diagnostics_of, guilty_step, read_crash
from isolate.passes.configurations import Search, search_configurations
from isolate.passes.files import pass_files
from targets.compilers.compiler import identify


def judge(compiler, source):
    """It needs the third step of the vectoriser, and a loop that an earlier pass has prepared."""
    limits = [word.partition(":")[2] for word in compiler.command if word.startswith("-fdbg-cnt=vect_loop:")]
    first, _, last = (limits or ["9"])[-1].rpartition("-")
    off = {"-O0", "-fdisable-tree-vect", "-fdisable-tree-ch2"} & {*compiler.command}
    return Ruling(Outcome.FAIL if int(first or 1) <= 3 <= int(last) and not off else Outcome.PASS)


def test_a_failure_is_narrowed_to_one_step_of_the_last_pass_that_it_needs(need):
    failure = Failure("int a;", identify(f"{need('gcc')} -O2"), Kind.WRONG_CODE, judge)
    search = search_configurations(failure, math.inf)
    assert [flag.knob.name for flag in search.disabling] == ["vect_loop", "tree-ch2", "tree-vect"]
    step = guilty_step(
        search, blamed_pass(search, read_crash(""), [], None), pass_files(failure.compiler, None)
    )
    assert (step.name, step.title) == ("tree-vect", "step 3 of the debug counter vect_loop")
    assert (step.before[-1], step.after[-1]) == ("-fdbg-cnt=vect_loop:0", "-fdbg-cnt=vect_loop:3-3")


def test_a_search_that_runs_out_of_time_keeps_the_passes_that_it_found(need, monkeypatch):
    asked = []
    monkeypatch.setattr(configurations, "time", SimpleNamespace(monotonic=lambda: len(asked)))
    failure = Failure(
        "int a;", identify(need("gcc")), Kind.WRONG_CODE, lambda *both: asked.append(1) or judge(*both)
    )
    search = search_configurations(failure, 16)
    assert not search.finished and [flag.knob.name for flag in search.disabling] == ["tree-vect"]


def diagnosed(need, said, verified=""):
    search = Search((), (), (Configuration((), Ruling(Outcome.FAIL, said)),), True, verified=verified)
    return diagnostics_of(search, read_crash(said), [], pass_files(identify(need("gcc")), None), None, None)


def test_the_pass_that_made_invalid_ir_weighs_more_than_the_one_that_crashed_on_it(need):
    found = diagnosed(
        need,
        "during RTL pass: combine\nt.c:1:1: internal compiler error: in f, at combine.cc:12\n",
        "during GIMPLE pass: sink\nt.c:1:1: internal compiler error: verify_ssa failed\n",
    )
    assert found.passes["tree-sink"] > found.passes["rtl-combine"]
    assert max(found.clues, key=lambda clue: clue.weight).file == "gcc/tree-ssa-sink.cc"
    assert [clue.line for clue in found.clues if clue.line] == [12]


def test_an_unrecognised_instruction_is_not_laid_on_the_code_that_looked_it_up(need):
    found = diagnosed(
        need,
        "t.c:1:1: error: unrecognizable insn:\nduring RTL pass: vregs\n"
        "t.c:1:1: internal compiler error: in extract_insn, at recog.cc:9\n",
    )
    assert ([*found.passes], found.folders) == (["rtl-expand"], ("gcc/config/",))
    assert [clue.file for clue in found.clues] == ["gcc/cfgexpand.cc"]
