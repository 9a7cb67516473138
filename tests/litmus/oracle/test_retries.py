"""A retry loop whose failed turns repeat a store has an exact answer."""

import random

import pytest

import c4py

NODES = "struct node { struct node *next; struct node *_Atomic link; int tag; };"
STACK = {"prelude": NODES, "memory": "struct node *_Atomic *top, struct node *a, struct node *b"}
CAS = "weak(top, &old, n, REL, RLX)"
PUSHES = {
    "do": f"do n->next = old; while (!{CAS});",
    "while": f"n->next = old; while (!{CAS}) n->next = old;",
    "for": f"for (;;) {{ old = load(top, RLX); n->tag = 1; n->next = old; if ({CAS}) break; }}",
    "goto": f"again: n->next = old; if (!{CAS}) goto again;",
    "expected": "while (!weak(top, &n->next, n, REL, RLX)) {}",
    "fence": "do { n->next = old; fence(REL); } while (!weak(top, &old, n, RLX, RLX));",
    "atomic": f"do store(&n->link, old, RLX); while (!{CAS}); n->next = load(&n->link, RLX);",
}


def pushers(form):
    return [f"struct node *n = {node}, *old = load(top, RLX); {PUSHES[form]}" for node in "ab"]


@pytest.mark.parametrize("form", PUSHES)
def test_two_pushes_make_a_list(states, form):
    assert states(*pushers(form), show="a.next b.next top", **STACK) == {(0, "a", "b"), ("b", 0, "a")}


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "powerpc64le", "riscv64"])
def test_the_compiled_pushes_are_judged(write, need, target):
    for form in PUSHES:
        test = write(*pushers(form), show="top a.next b.next", **STACK)
        result = c4py.check(c4py.parse(test.text), cc=f"{need('clang-19')} --target={target}-linux-gnu -O2")
        assert result.verdict == "ok", (form, result)


def test_a_repeated_store_counts_if_another_thread_writes_there(solve):
    retry = "int e = 0; do store(y, 1, RLX); while (!weak(x, &e, 1, RLX, RLX));"
    other = "int a = swap(y, 0, RLX); int b = swap(y, 0, RLX); int c = swap(y, 0, RLX);"
    found = solve(retry, other, show="1:a 1:b 1:c", seconds=4)
    assert "bound" in str(found.unknown) and (1, 1, 1) in found.states


def test_a_repeated_store_counts_if_it_releases_less(solve):
    retry = "*d = 1; int e = 0; store(y, 1, REL); while (!weak(x, &e, 1, RLX, RLX)) store(y, 1, RLX);"
    reader = "int a = 0; if (load(x, RLX) && load(y, ACQ)) a = *d;"
    assert solve(retry, reader, show="1:a", memory="atomic_int* x, atomic_int* y, int* d").racy


def test_a_repeated_plain_store_races_after_a_release(solve):
    retry = "int e = 0; do { *d = 1; store(y, 1, REL); } while (!weak(x, &e, 1, RLX, RLX));"
    reader = "int a = 0; if (load(y, ACQ) && load(x, RLX)) a = *d;"
    assert solve(retry, reader, show="1:a", seconds=4, memory="atomic_int* x, atomic_int* y, int* d").racy


def compare_with_counted(solve, seed, count):
    """A loop with a counter has no turn dropped. Returns how many had an answer."""
    rng, exact = random.Random(seed), 0
    own = [
        "*d = 1;",
        "*d = e;",
        "store(y, 1, RLX);",
        "store(y, 1, REL);",
        "store(y, e, SC);",
        "fence(REL);",
        "",
    ]
    others = [
        "load(x, RLX)",
        "load(x, ACQ)",
        "load(y, RLX)",
        "load(y, ACQ)",
        "swap(y, 2, RLX)",
        "add(x, 2, AR)",
    ]
    for _ in range(count):
        before, first, second, last = (rng.choice(own) for _ in range(4))
        turn = f"{first} {second} if (weak(x, &e, 1, {rng.choice(['RLX', 'REL'])}, RLX)) break; {last}"
        other = f"int a = {rng.choice(others)}; int b = {rng.choice(others)}; int c = 0;"
        other += f"if (a == 1 && b == 1) c = {rng.choice(['*d', '*d = 2', *others])};"
        rest = {"memory": "atomic_int* x, atomic_int* y, int* d", "show": "0:cut 0:e 1:a 1:b 1:c d x y"}
        start = f"int e = 0, cut = 0; {before}"
        found = solve(f"{start} for (;;) {{ {turn} }}", other, seconds=0.2, **rest)
        if found.unknown:
            continue
        loop = f"{start} for (int n = 0;; n++) {{ if (n == 4) {{ cut = 1; break; }} {turn} }}"
        counted = solve(loop, other, **rest)
        assert found.racy == counted.racy, (loop, other)
        assert found.racy or found.states == {state for state in counted.states if not state[0]}, (
            loop,
            other,
        )
        exact += 1
    return exact


def test_dropping_turns_loses_no_state_and_no_race(solve):
    assert compare_with_counted(solve, 1, 20) > 4
