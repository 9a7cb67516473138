"""One fault has one cause in all its forms, and a second fault has another."""

import math
from dataclasses import replace
from pathlib import Path

import pytest

from c4py.finding.cause import RootCause
from c4py.finding.record import pack, unpack
from c4py.triage.causes.crashes import gist
from c4py.triage.causes.known import Fate, known_from
from c4py.triage.causes.measuring import with_cause
from c4py.triage.causes.presence import survey
from c4py.triage.causes.recognition import Recogniser
from c4py.triage.examining import examine
from c4py.triage.reduction.trial import Trial
from c4py.triage.reduction.verification import verified
from harness.bench import open_bench
from harness.observation import Verdict
from harness.target import Partner, Target
from litmus.syntax import parse_test, read_test
from transforms.shrink.patterns import Pattern

BUGS = Path(__file__).resolve().parents[3] / "docs" / "bugs"
RISCV = "riscv64-linux-gnu-gcc-12 -O2"
PLENTY = 600


def measured(lab, test, cc):
    return with_cause(lab.failure(test, cc, method="check"))


def explanation(failure, known):
    found = Recogniser(known, failure.bench(), "c11").explain(failure)
    return found and found.id


def alone(statement, ctype="int"):
    return parse_test(f"C t\n{{ x = 4; }}\nP0(_Atomic {ctype}* x) {{ {statement} }}\nlocations [x;]")


def passing(write, read="atomic_load_explicit(y, memory_order_acquire)", ctype="int"):
    parameters = f"atomic_int* x, _Atomic {ctype}* y"
    return parse_test(
        f"C MP\n{{ }}\nP0({parameters}) {{ atomic_store_explicit(x, 1, memory_order_relaxed); {write}; }}\n"
        f"P1({parameters}) {{ int r0 = {read}; int r1 = atomic_load_explicit(x, memory_order_relaxed); }}\n"
        "locations [1:r0; 1:r1;]"
    )


@pytest.mark.parametrize(
    ("cc", "names"),
    [
        ("clang-14 -O2", ["unused-neutral-fetch", "neutral-fetch", "unused-exchange", "bool-sum"]),
        (RISCV, ["cas-without-release", "cas-acquire-on-sc", "cas-expected-not-extended"]),
    ],
)
def test_real_faults_of_one_operation_do_not_explain_each_other(lab, need, cc, names):
    need(cc.split()[0])
    found = {name: measured(lab, read_test(BUGS / f"{name}.litmus"), cc) for name in names}
    known = [known_from(name, finding) for name, finding in found.items()]
    for name, finding in found.items():
        assert unpack(pack(finding), "").cause == finding.cause
        assert [each.id for each in known if each.is_cause_of(finding)] == [name]
        assert explanation(finding, known) == name
        assert explanation(finding, [each for each in known if each.id != name]) is None


def test_an_ignored_order_is_one_fault_across_widths_orders_and_paths(lab, need):
    def weak(name):
        cc = lab.redefining(name, "atomic_store_explicit(p, v, o)", "__atomic_store_n(p, v, 0)")
        return cc.replace("gcc", need("aarch64-linux-gnu-gcc-12"), 1)

    first = measured(lab, passing("atomic_store_explicit(y, 1, memory_order_release)"), weak("one"))
    assert first.cause.summary == "release store"
    known = [known_from("store", first)]
    other = passing("atomic_store_explicit(y, 1, memory_order_seq_cst)", ctype="short")
    assert explanation(lab.failure(other, weak("two"), method="check"), known) == "store"
    fixed = open_bench(Target("aarch64-linux-gnu-gcc-12", method="check"))
    assert survey(known, fixed, "c11") == {"store": False}
    assert survey(known, open_bench(Target("gcc", method="check")), "c11") == {}


def test_a_second_fault_does_not_shrink_into_the_first(lab):
    add = "atomic_fetch_add_explicit(x, 1, memory_order_relaxed);"
    cc = lab.redefining("add", "atomic_fetch_add_explicit(p, v, o)", "__atomic_fetch_add(p, (v) + 1, o)")
    known = [known_from("add", measured(lab, alone(add), cc))]
    assert explanation(lab.failure(alone(add, "long"), cc, method="check"), known) == "add"

    with (lab.folder / "add.h").open("a") as header:
        header.write("#undef atomic_fetch_xor_explicit\n")
        header.write("#define atomic_fetch_xor_explicit(p, v, o) __atomic_fetch_xor(p, (v) + 1, o)\n")
    both = lab.failure(alone(add + add.replace("add", "xor").replace("1", "8")), cc, method="check")
    result = examine(both, PLENTY, known)
    assert (result.duplicate_of, result.finding.cause.summary) == ("", "fetch_xor")


@pytest.mark.parametrize(("wider", "fate"), [("0", Fate.SHARED), ("sizeof *(p) == 8", None)])
def test_a_fault_of_the_baseline_is_not_reported_in_a_rarer_shape(lab, wider, fate):
    def compiler(name, condition):
        wrong = f"__atomic_fetch_or(p, (v) + ({condition}), o)"
        return lab.redefining(name, "atomic_fetch_or_explicit(p, v, o)", wrong)

    old = compiler("old", "sizeof *(p) == 4 && (o) == 0")
    new = compiler("new", f"sizeof *(p) == 4 || {wider}")
    test = alone("atomic_fetch_or_explicit(x, 1, memory_order_seq_cst);", "int" if fate else "long")
    result = examine(replace(lab.failure(test, new, method="check"), baseline=old), math.inf, [])
    assert {each.id: each.fate for each in result.shared}.get(result.duplicate_of) == fate


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        (
            "unable to map instruction: %N:_(s32) = G_LOAD %N:gprb(p0) (in function: _)",
            "unable to map instruction: %N:_(s64) = G_LOAD %N:_(p0) :: (load (s64) from %ir.N)",
            "unable to map instruction: G_FENCE N, N (in function: _)",
        ),
        (
            "Cannot select: i32,ch = AtomicLoadMin",
            "Cannot select: AtomicLoadUMax",
            "Cannot select: AtomicLoad",
        ),
        ("in expand, at expr.c", "in expand, at expr.cc", "in fold, at expr.cc"),
    ],
)
def test_a_crash_is_told_by_its_words_without_operands_and_types(one, same, other):
    assert gist(one) == gist(same) != gist(other)
    assert gist("SIGSEGV") == ""


def test_a_wrong_promise_is_one_fault_whatever_it_breaks():
    store, fetch = (
        RootCause(Verdict.FORBIDDEN, "opt", "x86", mechanism="A marks it", operations=(Pattern((name,)),))
        for name in ("store", "fetch")
    )
    assert store.covers(fetch)
    assert not store.covers(replace(store, mechanism="B marks it"))
    assert not store.covers(replace(fetch, mechanism=""))


def test_a_fault_of_adding_to_a_pointer_is_that_of_subtracting_from_it(lab):
    def moving(name):
        thread = f"P0(int *_Atomic* x, int* y) {{ atomic_fetch_{name}(x, 1); }}"
        return parse_test(f"C t\n{{ int *_Atomic x = &y[1]; int y[3] = {{0}}; }}\n{thread}\nlocations [x;]")

    added, subtracted = (measured(lab, moving(name), "gcc -O2") for name in ("add", "sub"))
    assert added.cause.operations[0].names == ("fetch_add", "fetch_sub")
    assert added.cause.covers(subtracted.cause)


def test_a_fault_of_an_experimental_selector_is_one_fault_whatever_it_breaks(lab, need):
    cc = f"{need('clang-19')} --target=aarch64-linux-gnu -O2 -mllvm -fast-isel"
    added, swapped = (
        measured(lab, test, cc).cause
        for test in (alone("*x += 1;", "double"), read_test(BUGS / "fast-isel-no-retry.litmus"))
    )
    assert not added.operations[0].covers(swapped.operations[0])
    assert added.covers(swapped)


def test_a_pass_that_dies_on_one_operation_is_one_fault_wherever_it_dies():
    one = RootCause(
        Verdict.COMPILER_CRASH, "clang", "power", message="SIGSEGV in a", mechanism="A dies on min"
    )
    assert one.covers(replace(one, message="SIGSEGV in b"))
    assert one.covers(replace(one, mechanism="A dies on max"))
    assert not one.covers(replace(one, message="SIGSEGV in b", mechanism="A dies on max"))


def test_a_failure_of_a_mix_that_one_compiler_has_alone_is_that_ones(lab):
    weak = lab.redefining("weak", "atomic_thread_fence(o)", "(void)0")
    failure = lab.failure(lab.buffering("atomic_thread_fence(memory_order_seq_cst);"), weak, method="check")
    mixed = replace(failure, target=replace(failure.target, cc="gcc -O2", partners=(Partner(weak),)))
    found = examine(mixed, PLENTY, []).finding
    assert (found.target.cc, found.target.partners, found.reduced) == (weak, (), True)
    assert "+" not in found.title


def test_a_finding_whose_wrong_long_double_no_test_can_spell_is_read_back(lab, need):
    stored = "__c11_atomic_store(p, (v) * 0x1p-16000L, o)"
    cc = lab.redefining("tiny", "atomic_store_explicit(p, v, o)", stored).replace("gcc", need("clang-19"), 1)
    test = alone("atomic_store_explicit(x, 3, memory_order_relaxed);", "long double")
    failure = lab.failure(test, cc, method="check")
    found = verified(failure, [(test, failure.bench())], Trial(failure, math.inf), math.inf)
    assert unpack(pack(found), "").seen.forbidden == found.seen.forbidden
