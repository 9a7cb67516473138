"""The shrinker on other types than integers and other places than locations, and the terms for them."""

import itertools
import random
import re

import pytest

from litmus.atomics import Kind
from litmus.capabilities import ALL
from litmus.cat import load_model
from litmus.generator.sweep import sweep
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from litmus.types import Float, Int, Struct, declare
from transforms.shrink import places, retyping, shrink, terms
from transforms.shrink.canonical import canonical
from transforms.shrink.edit import Edit
from transforms.shrink.parts import operand_type, record_class
from transforms.shrink.search import STAGES, edited

MODEL = load_model("c11")
RGB = "struct rgb { unsigned char r, g, b; };"


def written(body, parameters="", prelude="", init="", observed=""):
    return parse_test(
        f"C t\n{{ {init} }}\n{prelude}\nP0({parameters}) {{ {body} }}\nlocations [{observed}]\n"
    )


def smallest(test, wanted):
    """With an operation that is ``wanted``, and no undefined behaviour."""

    def fails(tests):
        return [
            any(wanted(each, atomic) for atomic in each.typed.atomics.values())
            and not outcomes(each, MODEL).unknown
            for each in tests
        ]

    *_, last = test, *shrink(test, fails)
    return last


def states(test):
    found = outcomes(test, MODEL)
    assert not found.racy
    assert not found.unknown
    return [dict(zip(found.variables, state, strict=True)) for state in sorted(found.states)]


def first(each_pass, test):
    return edited(next(iter(each_pass(test))), test)


EXCHANGES = {
    "static": written("atomic_exchange(&g, 3);", prelude="static _Alignas(64) volatile atomic_long g = 5;"),
    "thread-local": written(
        "f();",
        prelude="_Thread_local atomic_int g; "
        "__attribute__((noinline)) void f(void) { atomic_exchange(&g, 2); }",
    ),
    "function-static": written("static _Atomic float v = 2.5; atomic_exchange(&v, 0.5f);"),
    "heap": written("atomic_int* p = malloc(4); atomic_init(p, 1); atomic_exchange(p, 2); free(p);"),
    "varying": written("atomic_int v[*n]; atomic_exchange(&v[1], 2);", "int* n", init="n = 2;"),
    "element": written(
        "f(a);",
        "atomic_short* a",
        "void f(atomic_short* p) { atomic_exchange(&p[0], 1); }",
        "atomic_short a[4];",
    ),
    "struct": written("atomic_exchange(x, (struct rgb){1, 2, 3});", "_Atomic struct rgb* x", RGB),
    "complex": written("atomic_exchange(x, CMPLX(1, 2));", "_Atomic float _Complex* x"),
    "enum": written("atomic_exchange(x, B);", "_Atomic enum e* x", "enum e { A, B };"),
    "pointer": written(
        "atomic_exchange(x, &a[1]);", "_Atomic(long*)* x, long* a", init="long a[3]; long* _Atomic x = &a[2];"
    ),
}


@pytest.mark.parametrize("name", EXCHANGES)
def test_a_type_or_a_place_that_the_failure_does_not_need_goes(name):
    left = smallest(EXCHANGES[name], lambda test, atomic: atomic.kind is Kind.EXCHANGE)
    assert (
        "{ x = 0; }\n\nP0(atomic_int* x) {\n  atomic_exchange_explicit(x, 0, memory_order_relaxed);\n}"
        in left.text
    )


@pytest.mark.parametrize(
    "test",
    [
        written("long r = (g *= *k) < 0;", "float* k", "static _Atomic short g = 4;", "k = 2.5;", "0:r"),
        written(
            "for (int i = 0; i < 2; i++) s->v /= 0.25L;",
            "struct h* s",
            "struct h { char c; atomic_ulong v; };",
        ),
    ],
)
def test_an_operator_keeps_only_the_sort_of_its_operand(test):
    def mixed(test, atomic):
        return isinstance(atomic.type, Int) and isinstance(operand_type(test, atomic), Float)

    left = smallest(test, lambda test, atomic: atomic.kind is Kind.FETCH and mixed(test, atomic))
    assert "P0(atomic_int* x) {\n  *x += 0.5;\n}" in left.text
    assert terms.all_terms(left) == {"int += double"}


@pytest.mark.parametrize("record", ["struct v { short a, b, c; }", "union v { char a[11]; char b; }"])
def test_records_of_one_class_come_down_to_one_struct(record):
    name = record.partition(" {")[0]
    test = written(f"static _Atomic {name} g; {name} r = atomic_load(&g);", prelude=f"{record};")

    def odd(_, atomic):
        return isinstance(atomic.type, Struct) and record_class(atomic.type.plain) == "odd-sized"

    left = smallest(test, odd)
    assert "struct s { unsigned char a[3]; };" in left.text
    assert terms.all_terms(left) == {"relaxed odd-sized struct load"}


def test_a_variable_becomes_a_location_with_its_value_even_in_a_helper():
    prelude = "static _Atomic double g = 2.5; static void f(void) { g += 1; }"
    moved = first(places.pass_variables, written("f();", prelude=prelude, observed="g"))
    assert states(moved) == [{moved.locations[0].name: "3.5"}]
    assert terms.all_terms(moved) == {"call", "double += int"}


def test_memory_that_is_published_becomes_one_location_of_both_threads():
    test = parse_test("""C t
        { }
        P0(atomic_int* _Atomic* p) { atomic_int* v = malloc(4); atomic_init(v, 7); *p = v; }
        P1(atomic_int* _Atomic* p) { atomic_int* v = 0; while (!v) v = atomic_load(p); int r = *v; }
        locations [1:r]""")
    moved = first(places.pass_pointers, test)
    assert "heap object" in terms.all_terms(test) - terms.all_terms(moved)
    assert [each["1:r"] for each in states(moved)] == [7]


def test_an_array_that_a_needed_helper_reaches_becomes_one_element():
    def in_helper(test, atomic):
        return atomic.kind is Kind.EXCHANGE and not test.typed.threads[0].atomics

    left = smallest(EXCHANGES["element"], in_helper)
    assert [declare(each.type) for each in left.locations] == ["_Atomic int"]


def test_a_struct_gives_way_to_its_first_member_in_code_values_and_state():
    body = "struct rgb r = atomic_exchange(x, (struct rgb){4, 5, 6}); int g = r.g;"
    test = written(body, "_Atomic struct rgb* x", RGB, "_Atomic struct rgb x = {1, 2, 3};", "x.b; 0:r.r; 0:g")
    assert states(first(retyping.collapse_records, test)) == [{"0:g": 1, "0:r": 1, "x": 4}]
    assert states(first(retyping.drop_members, test)) == [{"0:g": 2, "x.b": 6}]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (written("g = 1;", prelude="int g;"), {"global variable", "plain access"}),
        (
            written(
                "if (*x) f();",
                "atomic_int* x",
                "static int g; void f(void) { g = 1; atomic_thread_fence(5); }",
            ),
            {"static variable", "plain access", "call"},
        ),
        (written("g++;", prelude="static atomic_bool g;"), {"static variable", "bool ++"}),
        (EXCHANGES["thread-local"], {"thread-local variable", "call", "seq_cst exchange"}),
        (EXCHANGES["varying"], {"variable-length array", "seq_cst exchange"}),
        (EXCHANGES["complex"], {"seq_cst complex float exchange"}),
        (
            written("int v; *p = &v; *p = 0;", "int* _Atomic* p"),
            {"lent local", "plain access"},
        ),
        (written("*x = 0.5;", "double* x"), {"floating point", "plain access"}),
        (written("*x += 1;", "atomic_bool* x"), {"bool += int"}),
    ],
)
def test_terms_name_the_types_and_places(test, expected):
    assert terms.all_terms(test) == expected


def test_every_pass_takes_the_tests_of_the_sweep():
    rng, made = random.Random(0), 0
    for each in itertools.islice(filter(None, sweep(MODEL, 0, 0, ALL)), 12):
        test = edited(Edit(), each.test)
        assert len(edited(Edit(), canonical(test)).variables) == len(each.test.variables)
        edits = [edit for each_pass in itertools.chain(*STAGES) for edit in each_pass(test)]
        for candidate in filter(None, (edited(edit, test) for edit in rng.sample(edits, 10))):
            assert parse_test(candidate.text).variables == candidate.variables
            made += 1
    assert made > 40


@pytest.mark.parametrize(
    "test",
    [
        written("atomic_flag_clear(x);", "atomic_flag* x", init="x = 1;", observed="x"),
        written("atomic_flag_clear(&g);", prelude="atomic_flag g = ATOMIC_FLAG_INIT;"),
        written("__atomic_clear(x, __ATOMIC_SEQ_CST);", "unsigned char* x", init="x = 1;", observed="x"),
        written("__sync_lock_release(x);", "long* x", init="x = 1;", observed="x"),
    ],
)
def test_a_clear_that_fails_as_any_store_does_becomes_a_store(test):
    small = smallest(test, lambda _, atomic: atomic.kind in (Kind.CLEAR, Kind.STORE))
    assert "atomic_store_explicit(" in small.text and not re.search("flag|clear|release\\(", small.text)


def test_a_flag_stays_if_the_fault_needs_it():
    test = written(
        "int r = atomic_flag_test_and_set(x); atomic_flag_clear(x);", "atomic_flag* x", observed="0:r"
    )
    as_integer = first(retyping.simplify_flags, test)
    assert "flag" not in as_integer.text and states(as_integer) == states(test)
    assert "test_and_set" in smallest(test, lambda _, atomic: atomic.kind is Kind.TEST_AND_SET).text
