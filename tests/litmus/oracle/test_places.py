"""Variables that threads name directly, the heap, thread-local variables and locals that escape."""

import pytest

from litmus.errors import InputError

POINTER = "int *_Atomic *p, atomic_int *y"
READER = "int r = -1; int *q = load(p, {}); if (q) r = *q;"


def test_a_variable_at_file_scope_that_a_thread_writes_is_a_location(states, solve):
    named = {"prelude": "static int data = 3; atomic_int flag;", "show": "1:r data", "memory": ""}
    reader = "int r = 0; if (load(&flag, ACQ)) r = data;"
    assert states("data++; store(&flag, 1, REL);", reader, **named) == {(0, 4), (4, 4)}
    assert solve("data++; store(&flag, 1, RLX);", reader, **named).racy


def test_two_named_atomics_in_one_expression_are_read_in_either_order(states):
    found = states("a = 1; b = 2;", "int r = a + b;", prelude="atomic_int a, b;", show="1:r")
    assert found == {(0,), (1,), (2,), (3,)}


def test_the_initial_state_gives_a_named_variable_its_value(states, write):
    assert states("n++;", prelude="int n;", init="n = 4;", show="n") == {(5,)}
    assert states("", prelude="double d;", init="d = -inf;", show="d") == {("-inf",)}
    with pytest.raises(InputError, match="300 does not fit"):
        write("n++;", prelude="uint8_t n;", init="n = 300;", show="n")
    with pytest.raises(InputError, match="one initial value"):
        write("n++;", prelude="int n = 1;", init="n = 4;", show="n")


def test_a_static_local_is_shared_and_a_thread_local_is_not(states):
    threads = ["int r = next();"] * 2
    helper = "int next(void) {{ static {} atomic_int n = 1; return n++; }}"
    assert states(*threads, prelude=helper.format(""), show="0:r 1:r") == {(1, 2), (2, 1)}
    assert states(*threads, prelude=helper.format("_Thread_local"), show="0:r 1:r") == {(1, 1)}


@pytest.mark.parametrize("first", [0, 1])
def test_heap_memory_is_published_like_any_other(first, solve):
    def run(order):
        threads = [f"int *c = malloc(sizeof(int)); *c = 7; store(p, c, {order});", READER.format("ACQ")]
        return solve(*(threads[::-1] if first else threads), memory=POINTER, show=f"{1 - first}:r")

    found = run("REL")
    assert (found.states, found.racy, found.unknown) == ({(-1,), (7,)}, False, None)
    assert run("RLX").racy


def test_each_allocation_is_another_object(states):
    body = "int *a[2]; for (int i = 0; i < 2; i++) { a[i] = malloc(4); *a[i] = i; } int r = *a[0] - *a[1];"
    assert states(body, show="0:r") == {(-1,)}


@pytest.mark.parametrize(
    ("prelude", "own"), [("", "int n = 7;"), ("_Thread_local int n = 7;", ""), ("", "int m[2] = {7};")]
)
def test_an_address_may_be_lent_for_as_long_as_its_owner_waits(prelude, own, states, solve):
    lend = f"{own} store(p, {'m' if 'm' in own else '&n'}, REL);"
    borrow = "int *q; while (!(q = load(p, ACQ))) {} int r = *q; store(y, 1, REL);"
    given = {"memory": POINTER, "prelude": prelude, "show": "1:r"}
    assert states(f"{lend} while (!load(y, ACQ)) {{}}", borrow, **given) == {(7,)}
    assert solve(f"{lend} while (!load(y, RLX)) {{}}", borrow, **given).racy
    assert solve(lend, borrow, **given).racy


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("int *c = malloc(4); int r = *c;", "indeterminate"),
        ("int *c = calloc(1, 4); free(c); int r = *c;", "lifetime has ended"),
        ("int *c = calloc(1, 4); free(c); free(c);", "lifetime has ended"),
        ("int n; free(&n);", "no allocation gave"),
        ("int *c = calloc(2, 4); int r = c[2];", "out of bounds"),
        ("long *c = malloc(4);", "does not suit"),
        ("int *a = malloc(4); free(a); int *b = malloc(4); int r = a == b;", "where they lie"),
        ("{ int n; store(p, &n, RLX); } int *q = load(p, RLX); int r = *q;", "lifetime has ended"),
        ("int n = 2; int a[n]; int r = a[2];", "out of bounds"),
        ("int n = 0; int a[n];", "not from 1 to 16"),
        ("int a[2]; memcpy(a, a, 4);", "overlap"),
    ],
)
def test_what_is_undefined_is_unknown(body, why, solve):
    assert why in str(solve(body, memory=POINTER, show="y").unknown)


def test_an_array_has_the_length_that_was_read(states, solve):
    body = "int n = load(x, RLX) + 1; int a[n]; a[{}] = 5; int r = a[n - 1] + n;"
    assert states(body.format("n - 1"), "store(x, 2, RLX);", show="0:r") == {(6,), (8,)}
    assert states("int n = 1; int a[n]; switch (n) { case 1: a[0] = 4; } int r = *a;", show="0:r") == {(4,)}
    assert solve(body.format("2"), "store(x, 2, RLX);", show="0:r").unknown


def test_a_test_may_have_a_function_of_a_library_name(states):
    assert states("int r = free(2);", prelude="static int free(int n) { return n + 1; }", show="0:r") == {
        (3,)
    }


def test_a_retry_loop_on_a_private_atomic_ends(states):
    body = "atomic_int own = 1; int e = 1; while (!weak(&own, &e, 2, RLX, RLX)) {} int r = own;"
    assert states(body, show="0:r") == {(2,)}
