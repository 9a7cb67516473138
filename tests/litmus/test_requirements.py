"""What a test requires of a compiler."""

from dataclasses import replace
from itertools import islice

import pytest

from litmus.capabilities import NONE, Capabilities
from litmus.cat import load_model
from litmus.generator import stream
from litmus.requirements import required_by
from litmus.syntax import parse_test
from transforms import grow


@pytest.mark.parametrize(
    ("ctype", "statement", "needs"),
    [
        ("atomic_long", "atomic_fetch_add(x, 1);", "atomic64"),
        ("long", "__sync_fetch_and_add(x, (__int128)1);", "gnu_builtins atomic64 sync64 int128"),
        (
            "int",
            "static _Thread_local int t; float f[*x + 1]; t = f[0];",
            "thread_locals floats varying_arrays",
        ),
        ("int", "int *p = malloc(4);", "gnu_builtins heap"),
        ("atomic_char", "atomic_store(x, atomic_load(x));", ""),
        ("atomic_char", "*x |= 1;", "narrow"),
        ("_Atomic __int128", "if (0) *x = 1;", "atomic128"),
        ("int", "if (*x) __builtin_trap();", "gnu_builtins"),
        ("int", "__atomic_fetch_max(x, 1, __ATOMIC_RELAXED);", "gnu_builtins extremes"),
        ("__int128", "__sync_fetch_and_add(x, 1);", "gnu_builtins atomic128 sync128"),
    ],
)
def test_each_need_is_seen(ctype, statement, needs):
    test = parse_test(f"C t\n{{ x = 0; }}\nP0({ctype}* x) {{ {statement} }}\nexists (x=1)\n")
    assert required_by(test) == replace(NONE, **dict.fromkeys(needs.split(), True))


@pytest.mark.parametrize(
    "have", [NONE, Capabilities(), Capabilities(narrow=False, extremes=True), Capabilities(atomic128=True)]
)
def test_a_compiler_can_take_what_was_made_for_it(have):
    for seed, made in enumerate(islice(stream(load_model("c11"), 1, 0, have), 40)):
        assert have.meets(required_by(grow(made.test, seed, 40, capabilities=have).test))
