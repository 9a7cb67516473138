"""Floating, complex, struct and union values."""

from dataclasses import replace

import pytest

from litmus.cat import load_model
from litmus.errors import InputError
from litmus.language import Language
from litmus.oracle import outcomes

PRELUDE = """
struct wide { long a, b, c, d; };
struct gap { char c; int i; };
struct tagged { int *to; long count; };
struct pair { int a[2]; };
struct loose { int first; struct pair inner; };
union shifted { struct pair low; struct loose high; };
union mixed { char c; int i; float f; int *p; };
"""


@pytest.fixture
def on(solve):
    def of(ctype, *threads, show, **rest):
        return solve(*threads, memory=f"{ctype}* x, int* y", prelude=PRELUDE, show=show, **rest)

    return of


def plain(found):
    assert (found.unknown, found.racy) == (None, False)
    return found.states


def test_a_wide_struct_never_tears(on):
    stores = (f"store(x, (struct wide){{{n}, {n}, {n}, {n}}}, RLX);" for n in (1, 2))
    found = on("_Atomic struct wide", *stores, "struct wide r = load(x, RLX);", show="2:r.a 2:r.d x.a x.c")
    assert plain(found) == {(r, r, x, x) for r in (0, 1, 2) for x in (1, 2)}


def test_a_struct_synchronises_and_carries_a_pointer(on):
    reader = "struct tagged t = load(x, ACQ); int r = t.to ? *t.to : -1;"
    writer = "*y = 5; store(x, (struct tagged){{y, 1}}, {});"
    assert plain(on("_Atomic struct tagged", writer.format("REL"), reader, show="1:r")) == {(-1,), (5,)}
    assert on("_Atomic struct tagged", writer.format("RLX"), reader, show="1:r").racy


@pytest.mark.parametrize("ctype", ["wide", "gap"])
def test_a_retry_loop_on_a_struct_loses_no_update(ctype, on):
    body = f"struct {ctype} old = *x, new; do {{ new = old; new.c++; }}"
    body += " while (!atomic_compare_exchange_strong(x, &old, new));"
    assert plain(on(f"_Atomic struct {ctype}", body, body, show="x.c")) == {(2,)}


def test_padding_may_fail_a_compare_exchange_before_cxx20(write):
    body = "struct gap e = {0}; int r = atomic_compare_exchange_strong(x, &e, e);"
    test = write(body, memory="_Atomic struct gap* x", prelude=PRELUDE, show="0:r")
    states = {
        year: outcomes(replace(test, language=Language(year)), load_model("c11")).states
        for year in (0, 2017, 2020)
    }
    assert states == {0: {(0,), (1,)}, 2017: {(0,), (1,)}, 2020: {(1,)}}


def test_a_compare_exchange_compares_bits_and_not_numbers(on):
    body = "double e = {}; int r = atomic_compare_exchange_strong(x, &e, 1);"
    assert plain(on("_Atomic double", body.format("-0.0"), show="0:r")) == {(0,)}
    assert plain(on("_Atomic double", body.format("NAN"), init="x = nan;", show="0:r")) == {(1,)}


def test_floating_updates_interleave(on):
    found = on("_Atomic float", "*x += 0.5;", "*x *= 4;", init="x = 1;", show="x")
    assert plain(found) == {("6.0",), ("4.5",)}


def test_a_sum_is_rounded_as_every_target_does(on):
    assert plain(on("_Atomic double", "*x += 0.2;", init="x = 0.1;", show="x")) == {("0.30000000000000004",)}


def test_a_union_gives_the_bytes_of_another_member(on):
    found = on(
        "_Atomic union mixed", "*x = (union mixed){.f = 1};", "union mixed u = *x; int r = u.i;", show="1:r"
    )
    assert plain(found) == {(0,), (0x3F800000,)}


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("double z = 0; z /= z;", "NaN"),
        ("double z = 3e9; int r = z;", "cannot hold it"),
        ("double z = -1; unsigned r = z;", "cannot hold it"),
        ("long double z = 1; z /= 3;", "up to the target"),
        ("double z = 0.1; z = z * z + 1;", "fuses"),
        ("double complex z = CMPLX(1, 2); z /= CMPLX(3, 4);", "formula"),
        ("union mixed u = {.i = 1}; u.c = 1; int r = u.i;", "unspecified"),
        ("union mixed u = {0}; int r = u.i;", "unspecified"),
        ("union mixed u = {.p = y}; int r = u.i;", "up to the target"),
        ("union mixed u = {.i = 1}; int *q = &u.i; int r = *q;", "mistyped"),
        ("struct loose l; struct pair p; __atomic_load(&l.inner, &p, RLX);", "misaligned"),
        ("union shifted u = {{{1, 2}}}; u.high.inner = u.low;", "overlaps in part"),
        ("struct pair p, q; int *kept = (*y ? p : q).a;", "copy it to a variable"),
        ("struct gap g = {0}; long r; memcpy(&r, &g, 8);", "unspecified"),
        ("struct wide w; __atomic_load(x, &w, RLX); __atomic_load_n(&x->a, RLX);", "different sizes"),
    ],
)
def test_what_may_differ_by_compiler_is_unknown(body, why, on):
    assert why in str(on("struct wide", body, show="y").unknown)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("_Atomic struct gap g; int r = g.i;", "load the whole"),
        ("struct gap g; atomic_load(&g);", "cannot be applied"),
        ("float f; __atomic_load_n(&f, RLX);", "cannot be applied"),
        ("double d; d <<= 1;", "cannot be applied"),
        ("double complex z; int r = z < 1;", "cannot be applied"),
        ("long double d = 0.1L;", "exact as a double"),
        ("float f = 1e39f;", "out of the range"),
        ("double d = (double)y;", "cannot cast"),
        ("union mixed u = {.i = 1, .c = 2};", "two members"),
        ("void *v = y; memset(v, 0, 4);", "own type"),
        ("void *v = malloc(4);", "at once"),
    ],
)
def test_invalid_c_is_refused(body, why, on):
    with pytest.raises(InputError, match=why):
        on("int", body, show="y")
