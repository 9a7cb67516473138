"""What is plainly undefined or doubtful is refused, and its near neighbours are read."""

import re
from dataclasses import replace

import pytest

from litmus.atomics import ALLOWED_ORDERS, Kind, Order
from litmus.cat import load_model
from litmus.emit import emit
from litmus.errors import InputError
from litmus.language import CXX17
from litmus.oracle import outcomes
from litmus.syntax import parse_test

PRELUDE = "struct s { int a; const int c; int f : 3; }; enum { E }; static int f(int a) { return a; }"


def read(body="", init="", prelude="", condition="", parameters="atomic_int* x"):
    """The init block is on line 2, the prelude on 3, the body on 5 and the condition on 7."""
    return parse_test(
        f"C t\n{{ {init} }}\n{PRELUDE} {prelude}\n"
        f"P0({parameters}) {{ int r = 0, q = 0, a[2]; struct s v;\n{body}\n}}\n{condition}\n",
        "t.litmus",
    )


def refused(line, cause):
    return pytest.raises(InputError, match=rf"^t\.litmus:{line}: .*{re.escape(cause)}")


@pytest.mark.parametrize("success", Order)
def test_a_failure_order_may_not_be_above_the_success_order(success):
    above = {
        Order.RELAXED: {Order.CONSUME, Order.ACQUIRE, Order.SEQ_CST},
        Order.CONSUME: {Order.ACQUIRE, Order.SEQ_CST},
        Order.SEQ_CST: set(),
    }.get(success, {Order.SEQ_CST})
    for failure in ALLOWED_ORDERS[Kind.LOAD]:
        for call in (
            f"atomic_compare_exchange_weak_explicit(x, &r, 1, {success.c_name}, {failure.c_name});",
            f"__atomic_compare_exchange_n(x, &r, 1, 0, {success.gnu_name}, E + {failure.value});",
        ):
            if failure in above:
                with refused(5, "stronger than the success order"):
                    outcomes(read(call), load_model("c11"))
                assert not outcomes(replace(read(call), language=CXX17), load_model("c11")).unknown
            else:
                assert [each.orders for each in read(call).typed.atomics.values()] == [(success, failure)]


@pytest.mark.parametrize(
    "body",
    [
        "r = r++;",
        "r = ++r + 1;",
        "r = (r = 1);",
        "r += (r++, 1);",
        "q = r++ + r;",
        "a[r] = r++;",
        "a[r++] = r;",
        "q = f(r++) + r;",
        "r = q ? r++ : 0;",
        "v.a = v.a--;",
        "a[1] = a[0 + 1]++;",
        "int n = (r = 1) + (r = 2);",
        "if ((r = 1) == r) {}",
        "atomic_store(x + r, r++);",
        "r = atomic_exchange(x, r++);",
    ],
)
def test_an_unsequenced_change_is_refused(body):
    with refused(5, "no sequence point"):
        read(body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("const int c = 1; c = 2;", "'c' is const"),
        ("const int c[2] = {1}; c[0]++;", "is const"),
        ("const int *p = a; *(p + 1) = 1;", "is const"),
        ("int *const p = a; p++;", "'p' is const"),
        ("v.c = 1;", "is const"),
        ("v = v;", "'v' is const"),
        ("const struct s *p = &v; p->a = 1;", "is const"),
        ("const atomic_int *p = x; atomic_store(p, 1);", "write to a const"),
        ("const int c = 0; atomic_compare_exchange_strong(x, &c, 1);", "write to a const"),
        ("int n = n + 1;", "own initialiser"),
        ("{ int r = sizeof r; }", "own initialiser"),
        ("register int n; int *p = &n;", "has no address"),
        ("int E = 1;", "hides an enumerator"),
        ("goto in; { int b[r]; in:; }", "variable-length array"),
        ("r = sizeof(enum { F });", "at file scope"),
        ("r = sizeof(v.f = 1);", "bit-field"),
        ("long *p; r = p == a;", "== cannot be applied"),
        ("r = x > 0;", "> cannot be applied"),
        ("r = '\\777';", "does not fit in a char"),
        ('r = !getenv("HOME");', "depends on the environment"),
        ('r = !getenv("C4PY_SECONDS");', "depends on the environment"),
        ("int b[NULL + 1];", "not a pointer"),
        ("struct other *p;", "at file scope"),
        ("atomic_int b[1] = {{1}};", "no braces"),
        ("r = (atomic_int){1};", "no compound literal"),
        ("void *p; atomic_fetch_add(&p, 1);", "cannot be applied"),
        ("r = abs(r);", "unknown function"),
        ("r = __builtin_expect_with_probability(r, 0, 1);", "unknown function"),
    ],
)
def test_invalid_or_doubtful_c_is_refused(body, cause):
    with refused(5, cause):
        read(body)


@pytest.mark.parametrize(
    "body",
    [
        "r = r + 1; r += r; q = r = 1;",
        "r = (r++, 1); r = r++ ? 1 : 2; r = r++ && 1; q = r++ || r;",
        "r = f(r++); a[r] = q++; a[0] = a[1]++; r = sizeof(r++);",
        "r = atomic_compare_exchange_strong(x, &r, r + 1);",
        "const int *p = a; p++; int *const n = a; *n = *p; v.a = v.c;",
        "const atomic_int *p = x; r = atomic_load(p);",
        "void *p = &p; int n = sizeof n;",
        'r = x != 0 && !getenv("C4PY_OFF");',
    ],
)
def test_its_defined_neighbour_is_read(body):
    test = read(body)
    assert parse_test(test.text) == test


@pytest.mark.parametrize(
    ("prelude", "cause"),
    [
        ("int kill_dependency(int a) { return 1; }", "belongs to the C library"),
        ("int __builtin_clz(int a) { return 1; }", "belongs to the C library"),
        ("enum s { F };", "declared twice"),
        ("enum e { F }; struct e *p;", "tag of an enum"),
        ("int g(int a, int a);", "name of its own"),
        ("int g(volatile int *p); int g(int *p) { return 1; }", "two types"),
        ("int n = 1; int m = (int)&n;", "must be constant"),
        ("__attribute__((weak)) static void g(void) {}", "both static and weak"),
        ("__attribute__((aligned(3))) static void g(void) {}", "'aligned(3)' is not supported"),
        ("__attribute__((always_inline)) int g(int a) { return g(a); }", "is recursive"),
        ("int getenv(int);", "two types"),
        ("typedef const int fixed; void g(fixed a) { a = 1; }", "'a' is const"),
        *(
            (f"void {name}(void) {{}}", "looks like a thread")
            for name in ("p1", "P01", "P_1", "Thread1", "T1")
        ),
        ("int main(void) { return 0; }", "looks like a thread"),
        ("void P1(atomic_int* x);", "looks like a thread"),
        ("void writer(atomic_int* x) { *x = 1; }", "looks like a thread"),
        ("void p1(void) { p1(); }", "looks like a thread"),
        ("void P2(void) {}", "but no P1"),
    ],
)
def test_a_doubtful_prelude_is_refused(prelude, cause):
    with refused(3, cause):
        read(prelude=prelude)


def test_a_helper_may_be_unused_or_have_any_name_if_it_is_called():
    prelude = "static void set(atomic_int* x) {} void t1(atomic_int* x) {} void g(atomic_int* x) { t1(x); }"
    assert read("g(x);", prelude=prelude).typed.reachable == {"g", "t1"}


@pytest.mark.parametrize(
    "init",
    [
        "x = 99999999999",
        "x = 2147483648",
        "x = -2147483649",
        "x = 0x100000000",
        "x = 1L << 40",
        "uint8_t y = 256",
        "uint8_t y = -129",
        "bool y = 2",
        f"__int128 y = {1 << 127}",
        "short y[2] = {1, 70000}",
        "struct s y = {.f = 4}",
        "0:r = 99999999999",
        "int8_t 0:n = 128",
    ],
)
def test_an_initial_value_must_fit(init):
    with refused(2, "does not fit"):
        read(init=init)


def test_a_value_may_spell_the_bits_of_the_other_sign():
    test = read(init="x = 0xffffffff; uint8_t y = -1", condition="exists (x=4294967295 /\\ y=-1)")
    assert [location.values for location in test.locations] == [(-1,), (255,)]
    assert str(test.condition) == "exists ([x]=-1 /\\ [y]=255)"


@pytest.mark.parametrize("atom", ["x=99999999999", "0:r!=-2147483649", "0:v.f=8"])
def test_a_value_in_the_condition_must_fit(atom):
    with refused(7, "does not fit"):
        read(condition=f"exists ({atom})")


@pytest.mark.parametrize("init", ["int y[2]; y[1] = 1; y[1] = 2", "0:n = 1; 0:n = 2"])
def test_two_initial_values_are_refused(init):
    with refused(2, "two initial values"):
        read(init=init)


def test_a_stored_test_opens_and_is_refused_only_when_it_is_used():
    text = read("r = q++;").text.replace("q++", "r++")
    test = parse_test(text, stored=True)
    assert test.text == text
    with pytest.raises(InputError, match="no sequence point"):
        emit(test, "t_")
