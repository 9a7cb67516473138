"""How small failures get, and which of them share a title."""

from dataclasses import replace

import pytest

from c4py.finding.record import to_record
from c4py.finding.signature import Signature
from c4py.triage.causes.known import known_from
from c4py.triage.examining import examine
from c4py.triage.groups import first_signature, untriaged_signature
from c4py.triage.reduction.steps import reduce
from harness.bench import Bench
from harness.judge import case_of
from harness.observation import Effort, Observation, Verdict
from harness.stress import runner
from harness.target import Partner
from litmus.cat import load_model
from litmus.condition import holds
from litmus.syntax import parse_test
from transforms.shrink import count_statements

NEUTRAL = "atomic_fetch_add_explicit(z, 0, memory_order_acq_rel);"
EXCHANGE = (
    "atomic_thread_fence(memory_order_release); atomic_exchange_explicit(z, 1, memory_order_relaxed); "
    "atomic_thread_fence(memory_order_acquire);"
)
FENCE = "atomic_thread_fence(memory_order_seq_cst);"
PLENTY = 600


def reduced(failure, known=()):
    return examine(failure, PLENTY, known).finding


def assert_real(finding):
    """What is stored, read back from its text, is race-free and forbids the state that it names."""
    test = parse_test(finding.case.test.text)
    allowed = case_of(test, load_model("c11")).allowed
    assert finding.reduced
    assert allowed == finding.case.allowed
    assert finding.seen.forbidden
    assert allowed.isdisjoint(finding.seen.forbidden)
    assert not any(
        holds(test.condition.proposition, dict(zip(test.variables, each, strict=True))) for each in allowed
    )


def test_a_grown_failure_shrinks_to_its_original_and_loses_its_idle_flags(lab, clang):
    original = lab.buffering(NEUTRAL)
    failure = lab.failure(original, "clang-14", ["-g", "-O2", "-fno-plt"], steps=100)
    finding = reduced(failure)
    assert_real(finding)
    assert (
        count_statements(finding.case.test)
        <= count_statements(original)
        < count_statements(failure.case.test)
    )
    assert (finding.title, finding.flags) == ("clang-14: forbidden with unused neutral fetch", ("-O2",))
    assert finding.origin == failure.origin
    report = finding.files["report.md"]
    for part in (
        finding.case.test.text,
        "clang-14 -O2 -c test.c",
        "P1(_Atomic int *x",
        f"{finding.seen.hits:,} of",
        "FORBIDDEN",
    ):
        assert part in report


@pytest.mark.slow
def test_a_known_fault_is_told_at_once_and_does_not_hide_another(lab, clang):
    known = [known_from("neutral", reduced(lab.failure(lab.buffering(NEUTRAL), clang, method="check")))]
    same = lab.failure(lab.buffering("atomic_fetch_and_explicit(z, -1, memory_order_acq_rel);"), clang)
    assert examine(same, 0, known).duplicate_of == "neutral"

    other = lab.failure(lab.buffering(EXCHANGE), clang)
    both = lab.failure(lab.buffering(NEUTRAL, EXCHANGE), clang)
    finding = reduced(both, known)
    assert_real(finding)
    assert finding.title == f"{clang}: forbidden with unused exchange"
    assert "exchange" in finding.case.test.text
    assert examine(other, 0, [*known, known_from("exchange", finding)]).duplicate_of == "exchange"


def test_a_lost_fence_has_one_title_whatever_the_other_thread_does(lab, reordering):
    cc = lab.redefining("fenceless", "atomic_thread_fence(order)", "__atomic_signal_fence(order)")
    strong = "atomic_store(y, 1); int r0 = atomic_load(x);"
    weak = f"atomic_store_explicit(x, 1, memory_order_relaxed); {FENCE} int r0 = atomic_load(y);"
    mixed = lab.failure(lab.litmus(weak, strong, observed="0:r0; 1:r0;"), cc)
    finding = reduced(mixed)
    assert_real(finding)
    assert finding.title == f"{cc}: forbidden with seq_cst fence"
    again = lab.failure(lab.buffering(FENCE), cc)
    assert examine(again, 0, [known_from("fence", finding)]).duplicate_of == "fence"


@pytest.mark.slow
def test_a_failure_that_shows_once_in_a_million_runs(lab):
    wrong = "({ static int n; __atomic_fetch_xor(p, (v) + (++n % 1000000 == 0), order); })"
    cc = lab.redefining("rare", "atomic_fetch_xor_explicit(p, v, order)", wrong)
    test = lab.litmus(
        "atomic_store(y, 1); atomic_fetch_xor_explicit(x, 1, memory_order_relaxed);", observed="x;"
    )
    failure = lab.failure(test, cc, seconds=PLENTY)
    assert failure.seen.iterations >= 1_000_000 * failure.seen.hits
    finding = reduced(failure)
    assert_real(finding)
    assert count_statements(finding.case.test) == 1
    assert finding.title == f"{cc}: forbidden with relaxed fetch_xor"


def test_a_crash_that_growth_brought_in_keeps_its_title_and_does_not_slide_into_another(lab):
    other = lab.crashing("other", "grep -qs t0_P0 test.c && ! grep -qs atomic_ test.c", "elsewhere")
    cc = lab.wrapper(
        "both",
        f'grep -qs "while\\|for (" test.c && grep -qs "atomic_" test.c && kill -SEGV $$\nexec {other} "$@"',
    )
    failure = lab.failure(lab.buffering(FENCE), cc, steps=20)
    finding = reduced(failure)
    assert finding.signature == untriaged_signature(failure)
    assert finding.seen.title == "SIGSEGV"
    assert count_statements(finding.case.test) <= 2
    assert "interesting.sh" in finding.files


def test_a_program_that_crashes_is_titled_by_its_signal_and_its_operation(lab):
    cc = lab.redefining("wild", "atomic_exchange_explicit(p, v, order)", "(*(volatile int *)0 = 1)")
    finding = reduced(lab.failure(lab.buffering(EXCHANGE), cc))
    assert count_statements(finding.case.test) == 1
    assert finding.title == f"{cc}: {finding.seen.title} with relaxed exchange"
    assert "SIGSEGV" in finding.title


def test_a_failure_that_does_not_show_again_is_kept_as_it_came(lab):
    failure = lab.failure(
        lab.buffering(FENCE), lab.crashing("once", f"grep -qs fence test.c && [ ! -e {lab.folder}/off ]")
    )
    (lab.folder / "off").touch()
    result = reduce(failure, failure.bench(), PLENTY)
    assert (result.reproduced, result.finding) == (
        False,
        replace(failure, signature=first_signature(failure)),
    )


@pytest.fixture
def reading(monkeypatch):
    """A method that runs nothing, and finds an impossible value wherever there is a release fence."""

    def observe(bench, cases, effort):
        batches.append(len(cases))
        wrong = [(99,) * len(case.test.variables) for case in cases]
        return [
            Observation(Verdict.FORBIDDEN, {state: 0}, frozenset([state]))
            if state and "fence(memory_order_release)" in case.test.text
            else Observation(Verdict.OK)
            for case, state in zip(cases, wrong, strict=True)
        ]

    batches = []
    monkeypatch.setattr(Bench, "observe", observe)
    monkeypatch.setattr(Bench, "reproducer", lambda *given: {"P0.s": "\tnop\n"})
    return batches


def test_a_method_without_iterations_is_asked_in_batches(lab, reading):
    finding = reduced(lab.failure(lab.buffering(EXCHANGE), "gcc", method="check", steps=10))
    assert_real(finding)
    assert count_statements(finding.case.test) == 2
    assert finding.title == "gcc: forbidden with release fence"
    assert max(reading) > 10
    assert "Nothing was run" in finding.files["report.md"]


def test_only_the_needed_extension_stays_and_is_said_to_be_experimental(lab, need):
    header = lab.folder / "weak.h"
    header.write_text("#ifdef __riscv_zalasr\n#undef __ATOMIC_SEQ_CST\n#define __ATOMIC_SEQ_CST 0\n#endif\n")
    cc = f"{need('clang-19')} --target=riscv64-linux-gnu -O1 -include {header}"
    enable = "-menable-experimental-extensions"
    stores = [
        f"atomic_store_explicit({own}, 1, memory_order_seq_cst); "
        f"int r0 = atomic_load_explicit({other}, memory_order_seq_cst);"
        for own, other in ("xy", "yx")
    ]
    flags = [enable, "-march=rv64gc_zabha_zalasr0p1_zbb", "-mllvm", "-fast-isel"]
    failure = lab.failure(lab.litmus(*stores, observed="0:r0; 1:r0;"), cc, flags, method="check")
    assert failure.experimental == (enable, "-mllvm -fast-isel")
    finding = reduced(failure)
    assert finding.flags == (enable, "-march=rv64gc_zalasr0p1")
    assert to_record(finding).experimental == (enable,)
    assert f"experimental or internal: `{enable}`." in finding.files["report.md"]


@pytest.mark.slow
def test_machine_code_that_is_only_read_reduces_with_its_partner_s_flags(lab, need):
    clang = f"{need('clang-14')} --target=x86_64-linux-gnu"
    failure = lab.failure(lab.buffering(NEUTRAL + "int idle = 3;"), clang, ["-g", "-O2"], method="check")
    mixed = replace(failure.target, partners=(Partner(clang, ("-O2", "-fno-plt")),))
    finding = reduced(replace(failure, target=mixed))
    assert_real(finding)
    assert count_statements(finding.case.test) == 6
    assert [*finding.flags, *finding.target.partners[0].flags] == ["-O2", "-O2"]


def test_with_no_time_a_failure_is_titled_by_its_source(lab, reading):
    failure = lab.failure(lab.buffering(EXCHANGE), "gcc", method="check", steps=10)
    assert examine(failure, 0, ()).finding == replace(failure, signature=Signature("gcc", "forbidden in SB"))
    assert first_signature(failure) != first_signature(
        lab.failure(lab.buffering(EXCHANGE), "gcc", method="check")
    )


@pytest.mark.slow
def test_a_program_s_hang_is_searched_in_a_hurry_and_proved_in_full(lab, monkeypatch):
    monkeypatch.setattr(Effort, "hang_seconds", 0.1)
    cc = lab.redefining(
        "stuck", "atomic_exchange_explicit(p, v, o)", "({ for (volatile int i = 1; i;); 0; })"
    )
    failure = lab.failure(lab.buffering(EXCHANGE), cc)
    limits, run = [], runner.run
    monkeypatch.setattr(
        "harness.stress.method.run", lambda *given: limits.append(given[-1].hang_seconds) or run(*given)
    )
    finding = reduced(failure)
    assert (finding.reduced, count_statements(finding.case.test)) == (True, 1)
    assert finding.title.endswith("run-timeout with relaxed exchange")
    assert (set(limits[:-1]), limits[-1]) == ({0.02}, 0.1)


def test_a_fault_that_needs_a_hidden_operand_is_still_reduced(lab):
    lost = "__atomic_exchange_n(p, __builtin_constant_p(v) ? (v) : 0, o)"
    cc = lab.redefining("lost", "atomic_exchange_explicit(p, v, o)", lost)
    swap = "atomic_exchange_explicit(x, v, memory_order_relaxed);"
    test = lab.litmus(f"volatile int v = 1; {FENCE} {swap} {FENCE}", FENCE, observed="x;")
    finding = reduced(lab.failure(test, cc, method="check"))
    assert_real(finding)
    assert count_statements(finding.case.test) <= 2
    assert finding.title.endswith("forbidden with relaxed exchange")
