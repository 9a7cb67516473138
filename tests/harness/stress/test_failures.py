"""A crash or a hang is pinned on the one test that caused it, and the rest still run."""

import pytest

from harness.observation import Verdict
from litmus.errors import InputError

LIMITS = {"iterations": 500, "hang_seconds": 0.05}


@pytest.fixture(scope="module")
def tests(litmus):
    """The first thread is the same in all, so the batch is first tried with aliases."""
    return [litmus("x y", "*y = 1;", f"int r0 = {700 + number}; *x = r0;", show="x") for number in range(6)]


def verdicts(results):
    """Those of the tests that did not run in full, with their own value."""
    return {
        number: result.verdict
        for number, result in enumerate(results)
        if (result.verdict, result.histogram) != (Verdict.OK, {(700 + number,): 500})
    }


def test_each_failure_is_pinned_on_its_test(batch, faulty, tests):
    cc = faulty(
        {
            "= 700;": "= *(volatile int *)0;",
            "= 701;": "= CRASH;",
            "= 703;": "= 0; for (volatile int spin = 1; spin;) {}",
            "= 704;": "= undeclared;",
        }
    )
    results = batch(tests, cc).run(**LIMITS)
    assert verdicts(results) == {
        0: Verdict.RUN_CRASH,
        1: Verdict.COMPILER_CRASH,
        3: Verdict.RUN_TIMEOUT,
        4: Verdict.COMPILE_ERROR,
    }
    assert results[0].title == "crashed with SIGSEGV"


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("extern void _exit(int); _exit(0);", Verdict.RUN_CRASH),
        ("__builtin_trap();", Verdict.RUN_CRASH),
        ("for (;;) *(volatile char *)__builtin_alloca(1024 + r0) = 0;", Verdict.RUN_CRASH),
        ("extern void nowhere(void); nowhere();", Verdict.UNKNOWN),
    ],
)
def test_other_ways_to_fail(batch, faulty, tests, fault, verdict):
    assert verdicts(batch(tests, faulty({"= 702;": f"= 702; {fault}"})).run(**LIMITS)) == {2: verdict}


def test_a_stall_that_ends_within_ten_times_the_limit_is_no_hang(batch, faulty, tests):
    stall = "long clock(void); static int n; if (!n++) for (long t = clock(); clock() < t + 900000;) {}"
    built = batch(tests, faulty({"= 702;": f"= 702; {stall}"}))
    results = built.run(500, hang_seconds=0.2, cores=1)
    assert results[2].verdict in (Verdict.UNKNOWN, Verdict.OK)
    assert set(verdicts(results)) <= {2}


@pytest.mark.parametrize(("one_hang", "others"), [(False, Verdict.RUN_TIMEOUT), (True, Verdict.UNKNOWN)])
def test_hangs_after_the_first_are_proven_only_if_wanted(batch, faulty, tests, one_hang, others):
    cc = faulty({f"= {value};": "= 0; for (volatile int spin = 1; spin;) {}" for value in (701, 702, 704)})
    results = batch(tests, cc).run(500, hang_seconds=0.1, one_hang=one_hang)
    assert [results[number].verdict for number in (1, 2, 4)] == [Verdict.RUN_TIMEOUT, others, others]
    assert all(results[number].verdict is not Verdict.RUN_TIMEOUT for number in (0, 3, 5))


def test_a_crash_that_needs_another_test_is_unknown(batch, faulty, tests):
    shared = "extern int poison; "
    cc = faulty(
        {
            "void t0_P0(": "int poison; void t0_P0(",
            "= 701;": f"= 701; {shared} poison = 1;",
            "= 703;": f"= 703; {shared} if (poison) __builtin_trap();",
        }
    )
    assert verdicts(batch(tests, cc).run(**LIMITS)) == {3: Verdict.UNKNOWN}


def test_a_compiler_crash_that_needs_company_is_noted(batch, faulty, tests):
    results = batch(tests, faulty({"};\n\nvoid t1_P0": "CRASH"})).run(**LIMITS)
    assert verdicts(results) == {}
    assert "no test of it alone" in results[0].message


@pytest.mark.parametrize("limits", [{}, {"iterations": 0}, {"seconds": -1}, {"seconds": 1, "budget": -1}])
def test_bad_limits_are_refused(batch, limits):
    with pytest.raises(InputError):
        batch([]).run(**limits)


@pytest.mark.parametrize(
    ("seconds", "hang", "verdict"), [(60, 0.02, Verdict.RUN_TIMEOUT), (0.4, 60, Verdict.UNKNOWN)]
)
def test_a_hard_limit_proves_a_hang_only_if_it_has_the_time(batch, faulty, tests, seconds, hang, verdict):
    built = batch(tests, faulty({"= 703;": "= 0; for (volatile int spin = 1; spin;) {}"}))
    results = built.run(500, seconds, hang_seconds=hang, hard_limit=True)
    assert results[3].verdict is verdict
    assert all(result.iterations for number, result in enumerate(results) if number != 3)


def test_a_test_that_does_not_link_costs_no_other(batch, faulty, tests):
    cc = faulty({"= 701;": '= 701; __asm__(".globl main; main:");'})
    assert verdicts(batch(tests[:2], cc).run(**LIMITS)) == {1: Verdict.UNKNOWN}
