"""Tests of one batch share the threads that they have in common."""

from harness.check.builds import build
from harness.check.evidence import picture
from harness.check.verdicts import check
from harness.judge import case_of
from harness.observation import Effort, Verdict
from litmus.cat import load_model
from litmus.explain import as_text
from litmus.syntax import parse_test
from targets.compilers.compiler import identify

STORE = "atomic_store_explicit({}, 1, memory_order_seq_cst); int r0 = atomic_load({});"


def cases(desk, *threads):
    texts = (desk.litmus("t", *pair, "0:r0=0 /\\ 1:r0=0").read_text() for pair in threads)
    return [case_of(parse_test(text), load_model("c11")) for text in texts]


def test_a_borrowed_thread_is_judged_and_named_as_the_tests_own(desk, fenceless):
    first, second, idle = STORE.format(*"xy"), STORE.format(*"yx"), "int r0 = 1;"
    given = cases(desk, (first, idle), (first, second), (second, first))
    _, _, last = checked = list(check(given, [identify(fenceless)], 60, Effort(seconds=60)))
    assert [each.seen.verdict for each in checked] == [Verdict.OK, Verdict.FORBIDDEN, Verdict.FORBIDDEN]
    assert [name for name, _, _ in last.build.functions(last.witness)] == ["t1_P1", "t0_P0"]
    drawn = as_text(picture(last))
    assert drawn.index("t2_P0+") < drawn.index("t2_P1+")
    assert "t0_" not in drawn


def test_a_test_does_not_fail_with_the_one_that_it_borrowed_from(desk, x86):
    header = desk.write(
        "no.h", "#include <stdatomic.h>\n#undef atomic_exchange\n#define atomic_exchange(p, v) )"
    )
    good, bad = STORE.format(*"xy"), "int r0 = atomic_exchange(x, 2);"
    tests = [case.test for case in cases(desk, (good, bad), (good, "int r0 = 1;"), ("int r0 = 2;", bad))]
    builds = build(tests, [identify(f"{x86} -include {header}")], 60)
    assert [bool(each.failure()) for each in builds] == [True, False, True]
