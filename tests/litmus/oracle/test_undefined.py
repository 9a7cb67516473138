"""Each kind of undefined behaviour is unknown, and its nearest defined neighbour has its state."""

import tracemalloc
from dataclasses import replace

import pytest

from litmus.cat import load_model
from litmus.data_layout import LP64
from litmus.oracle import outcomes
from litmus.syntax import parse_test

PRELUDE = """
struct a { int f; int v[2]; int g; };
struct b { int f; };
struct outer { char c; struct b in; };
struct bits { unsigned low : 16, high : 16; };
enum colour { RED, GREEN };
int *own(void) { int local = 1; return &local; }
int *same(int *p) { return p; }
int bump(int *p) { return ++*p; }
int some(int n) { if (n) return n; }
void spin(int n) { for (;;) if (n) break; }
"""
ROWS = "int m[2][2] = {{1, 2}, {3, 4}};"
STRUCT = "struct a t = {1, {2, 3}, 4};"
TWICE = "for (int i = 0; i < 2; i++)"


@pytest.fixture(params=["1", "load(x, RLX)"], ids=["constant", "read"])
def answer(solve, request):
    """``ONE`` is 1, either plainly or as what a thread reads from another."""

    def of(code):
        body = (
            f"int r = 0; while (!load(x, RLX)) {{}} int one = {request.param}; {code.replace('ONE', 'one')}"
        )
        return solve(body, "store(x, 1, RLX);", show="0:r", prelude=PRELUDE, memory="atomic_int* x, int* d")

    return of


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (f"{STRUCT} r = ((struct b *)&t)->f;", "'struct b'"),
        ("r = ((struct b *)d)->f;", "'struct b'"),
        ("struct a *p = 0; int *q = &p->g;", "null"),
        (f"{ROWS} r = (*(int (*)[4])m)[ONE];", "mistyped"),
        ("int *p = d; r = *(long **)&p != 0;", "mistyped"),
        ("int *p = d; *(void **)&p = 0;", "mistyped"),
        ("char c = ONE; r = *(bool *)&c;", "mistyped"),
        ("struct bits s = {1, 2}; r = *(unsigned *)&s;", "mistyped"),
        (f"{ROWS} r = m[0][ONE + 1];", "out of bounds"),
        (f"{ROWS} r = m[1][-ONE];", "out of bounds"),
        (f"{ROWS} int *p = m[0] + ONE; p++; r = *p;", "out of bounds"),
        (f"{ROWS} int *p = m[0] + 3 * ONE;", "out of bounds"),
        (f"{ROWS} r = *m[2 * ONE];", "out of bounds"),
        (f"{ROWS} r = m[ONE] - m[0];", "one array"),
        (f"{STRUCT} r = t.v[2 * ONE];", "out of bounds"),
        (f"{STRUCT} r = (&t.f)[ONE];", "out of bounds"),
        ("r = *(d - ONE + 1);", "out of bounds"),
        ("int *p = 0; p += ONE - 1;", "null"),
        ("int *p = 0; r = p < p;", "one object"),
        ("int *_Atomic p = d; atomic_fetch_add(&p, 2 * ONE);", "out of bounds"),
        ("int *p = d; __atomic_fetch_add(&p, ONE, 0);", "part of an element"),
        ("int *_Atomic p = d + ONE; int *e = &r; cas(&p, &e, d, SC, SC);", "where they lie"),
        ("int *p; { int n = 1; p = &n; } r = *p;", "lifetime"),
        ("int *p = d; if (ONE) { int n; p = &n; } r = p != 0;", "lifetime"),
        ("int *p = d; if (ONE) p = &(int){5}; r = *p;", "lifetime"),
        ("int *p; if ((p = &(int){5})) {} r = *p;", "lifetime"),
        ("int *p[2]; { int n[2]; p[ONE] = n + ONE; goto out; } out: r = *p[1];", "lifetime"),
        (f"int *p = d; {TWICE} {{ int n = i; r = *p; p = &n; }}", "lifetime"),
        ("int *p = d; again: { int n = 1; r += *p; p = &n; if (!r) goto again; }", "lifetime"),
        ("r = own() != 0;", "lifetime"),
        ("int n = *same(&n);", "indeterminate"),
        (f"{TWICE} switch (i) {{ int n; case 0: n = 5; break; case 1: r = n; }}", "indeterminate"),
        ("bool b; *(char *)&b = 2 * ONE; r = b;", "neither 0 nor 1"),
        ("int *p = (int *)((char *)d + ONE);", "misaligned"),
        ("char c[8]; int *p = (void *)c;", "misaligned"),
        ("int *p = &r; *p = r++;", "no set order"),
        ("*d = (*d)++;", "no set order"),
        ("r = (*d = 1) + *same(d);", "no set order"),
        ("r = (*d = 1) + (d[ONE - 1] = 2);", "no set order"),
        ("int n = 0, *p = &n; r = (n++ + load(x, SC)) + (++*p + load(x, SC));", "no set order"),
        ("while (ONE) {}", "never end"),
        ("while (!*d) {}", "never end"),
        ("do *d = 1; while (ONE);", "never end"),
        ("while (ONE) if (r) load(x, RLX);", "never end"),
        ("while (!r) spin(ONE - 1);", "never end"),
        ("int e = 0; cas(x, &e, 1, ONE - 1, 2 * ONE);", "failure order"),
        ("int e = 0; cas(x, &e, 1, 4 * ONE, 5 * ONE);", "failure order"),
    ],
)
def test_undefined_behaviour_is_unknown(answer, code, reason):
    assert reason in str(answer(code).unknown)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        (f"{STRUCT} r = *(int *)&t + ((struct a *)&t.f)->g + *(unsigned *)&t.g;", 9),
        ("struct outer o = {7}; r = ((struct outer *)((char *)&o.in - 4 * ONE))->c;", 7),
        (f"{ROWS} r = m[ONE][ONE] + (m[0] + 2 * ONE)[-1] + (*(m + ONE))[0];", 9),
        (f"{ROWS} for (int *p = m[0]; p < &m[0][2 * ONE]; p++) r += *p;", 3),
        (f"{ROWS} r = (m[0] + 2 * ONE == m[1]) + (m[0] + 2 * ONE - m[0]) + (&m[2] - m);", 5),
        (f"{STRUCT} r = &t.f < &t.v[ONE];", 1),
        ("int *p; { int n = 1; p = &n; r = *p; } p = &r; r = *p + 1;", 2),
        ("int *p = &(int){5}; if (ONE) r = *same(p);", 5),
        ("int n; int *p = &n; again: if (++*p < 2 + ONE) goto again; r = n;", 3),
        ("int n, v[2]; r = n + v[ONE] + some(0);", 0),
        ("switch (ONE) { int n; case 1: r = n + 1; }", 1),
        (f"{TWICE} switch (i) {{ int n; default: n = 2; r += n; }}", 4),
        ("bool b; *(char *)&b = ONE; r = b + *(char *)&b;", 2),
        ("enum colour c = 7 * ONE; r = c;", 7),
        ("r = (r++, r + 1); r = bump(&r); r = some(r++); r = r++ ? r : 0;", 4),
        ("*d = bump(d); r = *d;", 1),
        ("while (!ONE) {}", 0),
        ("int e = 0; r = cas(x, &e, 1, 3 * ONE, 2 * ONE);", 0),
    ],
)
def test_defined_behaviour_has_its_state(answer, code, value):
    found = answer(code)
    assert (found.unknown, found.states) == (None, {(value,)})


def test_a_loop_with_a_constant_condition_may_run_for_ever(states):
    waiter = "int r = load(x, RLX); for (;;) if (r) break;"
    assert states(waiter, "store(x, 1, RLX);", show="0:r") == {(1,)}


@pytest.mark.parametrize("loop", ["for (;;) {}", "while (!load(x, RLX)) {}"])
def test_a_test_that_never_ends_is_unknown(solve, loop):
    assert "ends" in str(solve(loop, show="x").unknown)


@pytest.mark.parametrize(("index", "reason"), [(1, None), (2, "out of bounds")])
def test_a_published_pointer_keeps_its_row(solve, index, reason):
    found = solve(
        f"store(p, &m[0][{index}], REL);",
        "int *q = load(p, ACQ); int r = q ? *q + q[-1] : 0;",
        memory="int *_Atomic *p, int (*m)[2]",
        init="int m[2][2] = {{1, 2}, {3, 4}};",
        show="1:r",
    )
    assert reason in str(found.unknown) if reason else (found.unknown, found.states) == (None, {(0,), (3,)})


def test_a_variable_of_the_prelude_may_point_to_another(solve, states):
    prelude = "int m[2][2] = {{1, 2}, {3, 4}}; int *row = &m[1][0], *none = (void *)0;"
    assert states("int r = row[1] + !none;", prelude=prelude, show="0:r") == {(5,)}
    assert "out of bounds" in str(solve("int r = row[-1];", prelude=prelude, show="0:r").unknown)


def test_a_local_array_costs_only_what_is_used_of_it(write, solve):
    arrays = " ".join(
        f"char a{n}[16][4096] = {{{{1}}}}; a{n}[9][{n}] = 2; r += a{n}[9][0];" for n in range(8)
    )
    solve("", show="x")
    tracemalloc.start()
    try:
        assert solve(f"int r = 0; {arrays}", show="0:r").states == {(2,)}
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_an_index_that_was_read_costs_only_its_row(states):
    reader = "char a[512][128] = {{1, 2}}; int r = a[0][load(x, RLX)];"
    assert states(reader, "store(x, 1, RLX);", show="0:r") == {(1,), (2,)}


def test_what_overflows_goes_by_the_data_layout():
    text = """C t
    { int a[2]; int *p = &a[1]; }
    P0(int **p, int *a) { long r = 2147483647L + (*p - a); long s = sizeof *p + (-1L < 1U); }
    locations [0:r; 0:s]"""
    model, narrow = load_model("c11"), replace(LP64, pointer_size=4, long_size=4)
    assert outcomes(parse_test(text), model).states == {(1 << 31, 9)}
    found = outcomes(parse_test(text, layout=narrow), model)
    assert "overflow" in str(found.unknown) and found.states == {(-1 << 31, 4)}
