"""The formulas, our fusion and the scores, on coverage small enough to work out by hand."""

import math

import pytest

from isolate.coverage.profile import OTHER_PASSES, Profile
from isolate.passes.clues import Clue, Diagnostics, read_crash
from isolate.ranking.accuracy import Accuracy, ranks_of
from isolate.ranking.evidence import Evidence
from isolate.ranking.formulas import by_execution_coverage, by_test_coverage
from isolate.ranking.fusion import fuse
from isolate.ranking.results import Suspect
from isolate.ranking.spectrum import Spectrum
from isolate.ranking.topics import relevance
from isolate.settings import Formula, Level
from targets.toolchains.record import SourceFunction


def profile(**files):
    """Each line is a function of its own."""
    lines = {f"{name}.cc": dict.fromkeys(numbers, 1) for name, numbers in files.items()}
    return Profile({SourceFunction(file, f"f{n}", n, n): 1 for file in lines for n in lines[file]}, lines)


FAILING = profile(a=[1, 2], b=[1, 2], diagnostic=[1, 2, 3])
SPECTRUM = Spectrum(FAILING)
PASSING = [SPECTRUM.run(each) for each in (profile(a=[1, 2], b=[1]), profile(a=[1, 2, 3], c=[1]))]


def scores(rows):
    return {row.file: row.score for row in rows}


def test_test_coverage_is_the_mean_over_a_files_lines():
    found = scores(by_test_coverage(SPECTRUM, PASSING, Formula.OCHIAI, Level.FILE))
    assert found == pytest.approx({"a.cc": 3**-0.5, "b.cc": (2**-0.5 + 1) / 2, "diagnostic.cc": 1})


@pytest.mark.parametrize(
    ("formula", "score"),
    [
        ("wong2", -1),
        ("ochiai", 2 / math.sqrt(14)),
        ("dstar2", 4 / 7),
        ("barinel", 2 / 7),
        ("tarantula", 2 / 4.5),
    ],
)
def test_execution_coverage_counts_a_files_functions(formula, score):
    rows = by_execution_coverage(SPECTRUM, SPECTRUM.run(FAILING), PASSING, Formula(formula), Level.FILE)
    assert scores(rows)["a.cc"] == pytest.approx(score)


def evidence(usual=None, **more):
    shares = SPECTRUM.counts(usual or profile())
    return Evidence(FAILING, SPECTRUM, SPECTRUM.run(FAILING), shares, witnesses=PASSING, **more)


def test_the_fusion_passes_over_the_code_that_reports_a_crash():
    first = fuse(Diagnostics((), {}), evidence())[Level.FUNCTION][0]
    assert (first.file, first.function) == ("b.cc", "f2") and first.lines == (2,)
    assert first.evidence == ("most passing witnesses skip them",)


def test_code_is_cleared_if_ordinary_compiles_run_it_or_a_failing_one_does_not():
    def lead(found):
        ranked = scores(fuse(Diagnostics((), {}), found)[Level.FILE])
        return ranked["b.cc"] / ranked["diagnostic.cc"]

    failing_variant = SPECTRUM.run(profile(a=[1, 2], diagnostic=[1, 2, 3]))
    assert (
        lead(evidence(profile(b=[1, 2])))
        < lead(evidence(failing_variants=[failing_variant]))
        < lead(evidence())
    )


def test_what_the_guilty_pass_runs_comes_first_and_says_so():
    passes = {"tree-x": SPECTRUM.counts(profile(a=[2])), OTHER_PASSES: SPECTRUM.counts(FAILING)}
    found = Evidence(FAILING, SPECTRUM, SPECTRUM.run(FAILING), SPECTRUM.counts(profile()), passes=passes)
    first = fuse(Diagnostics((), {"tree-x": 1.0}), found)[Level.FILE][0]
    assert (first.file, first.evidence, first.lines) == ("a.cc", ("it runs in the pass tree-x",), (2,))


def test_lines_are_shown_as_ranges():
    shown = [Suspect("a", None, 0, lines=lines).to_read for lines in ((), (4,), (3, 4, 5, 9))]
    assert shown == ["", "line 4", "lines 3-5, 9"]


def test_without_coverage_the_clues_rank_and_one_source_counts_once():
    clues = [Clue("a.cc", f"f{n}", "stack", 0.5, "frame") for n in range(3)]
    clues += [Clue("b.cc", None, source, 0.3, source) for source in ("pass", "during")]
    assert [row.file for row in fuse(Diagnostics(tuple(clues), {}), None)[Level.FILE]] == ["b.cc", "a.cc"]


def test_a_crash_tells_its_pass_its_file_and_its_function():
    crash = read_crash(
        "during RTL pass: combine\nt.c:1:1: internal compiler error: in f, at config/x/x.cc:12\n"
    )
    assert (crash.during, crash.file, crash.stack) == ("rtl-combine", "gcc/config/x/x.cc", ("f",))


def test_ties_take_the_worst_rank():
    rows = [Suspect(file, f"n::{name}", score) for file, name, score in ("af3", "bg2", "ch2", "bi1")]
    assert ranks_of(rows, ["b", "absent", "a"]) == [1, 3]
    assert (ranks_of(rows, ["b:i"]), ranks_of(rows, ["b:m::i"]), ranks_of(rows, ["a:i"])) == ([4], [], [])


def test_a_bug_with_no_rank_misses_every_top():
    assert Accuracy.of([[1, 9], [6], []]) == Accuracy(3, 2, {1: 1, 5: 1, 10: 2, 20: 2}, 3.5, 5.5)


def test_a_function_is_relevant_by_the_words_of_the_programs_builtins():
    functions = [("AtomicOrdering.h", "isStronger"), ("a.cpp", "visitFenceInst"), ("a.cpp", "parseReturn")]
    first, second, third = relevance(
        "void f(void) { atomic_thread_fence(memory_order_acquire); return; }", functions
    )
    assert 1 == first > second > third == 0
