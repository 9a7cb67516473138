"""What the built-in models and the standard mappings promise about each other."""

import random

import pytest

from litmus.cat import load_model
from litmus.oracle import outcomes
from litmus.syntax import parse_test
from targets.arch import ARCHS
from tests.samples import rows

MIXED = "int* a, int* b, atomic_int* x, atomic_int* y"


@pytest.mark.parametrize(
    "threads",
    [
        ("int r = *a; if (r) *b = 1;", "int r = *b; if (r) *a = 1;"),
        ("int r = *a; if (r) *b = r;", "int r = *b; if (r) *a = r;"),
        ("int r = *a; if (r) store(x, 1, SC);", "int r = load(x, SC); if (r) *a = 1;"),
        ("int r = *a; if (r) store(x, 1, RLX);", "int r = load(x, RLX); if (r) *a = 1;"),
        ("int r = *a; if (r) *b = 1; store(x, 1, RLX);", "int r = *b; load(x, RLX); if (r) *a = 1;"),
        ("int r = *a; while (r) { *b = 1; r = *a - 1; }", "int r = *b; if (r) *a = 1;"),
    ],
)
def test_a_race_is_not_its_own_cause(states, threads):
    assert states(*threads, show="0:r 1:r a", memory=MIXED) == {(0, 0, 0)}


def test_relaxed_load_buffering_stays_beside_a_plain_cycle(states):
    threads = (
        "int r = load(x, RLX); if (*a) *b = 1; store(y, 1, RLX);",
        "int r = load(y, RLX); if (*b) *a = 1; store(x, 1, RLX);",
    )
    assert states(*threads, show="0:r 1:r a", memory=MIXED) == {(r, s, 0) for r in (0, 1) for s in (0, 1)}


@pytest.mark.parametrize(
    "threads",
    [
        ("int r = *a; *b = 1;", "if (*b) *a = 1;"),
        # C11's visible writes make this one race-free, and so forbid merging its first two threads.
        (
            "*a = 1; int r = 0;",
            "if (load(x, RLX) && *a) store(y, 1, RLX);",
            "if (load(y, RLX)) store(x, 1, RLX);",
        ),
    ],
)
def test_other_races_stay(solve, threads):
    assert solve(*threads, show="0:r", memory=MIXED).racy


def _guarded_thread(rng):
    reads = ["*a", "*b", "load(x, SC)", "load(y, SC)", "swap(x, 0, SC)"]
    writes = ["*a = 1;", "*b = 1;", "*a = r;", "store(x, 1, SC);", "store(y, r, SC);"]
    steps = [
        f"r = {rng.choice(reads)}; {'if (r) ' if rng.random() < 0.8 else ''}{rng.choice(writes)}"
        for _ in range(rng.randint(1, 2))
    ]
    return f"int r; {' '.join(steps)}"


def test_plain_and_seq_cst_accesses_race_only_if_an_interleaving_does(write):
    rng, races = random.Random(1), []
    for _ in range(300):
        test = write(
            *(_guarded_thread(rng) for _ in range(rng.randint(2, 3))), show="0:r 1:r a b", memory=MIXED
        )
        weak, interleaved = (outcomes(test, load_model(name)) for name in ("c11", "sc"))
        assert weak.racy == interleaved.racy, test.text
        assert weak.racy or weak == interleaved, test.text
        races.append(weak.racy)
    assert 50 < sum(races) < 250


@pytest.mark.parametrize("arch", {arch.mapping: arch for arch in ARCHS if arch.mapping}.values(), ids=str)
def test_a_standard_mapping_lies_between_sc_and_c11(arch):
    weaker = 0
    for row in [row for row in rows("drawn") if not row["c11"]["racy"]][::2]:
        test = parse_test(row["text"])
        models = load_model("sc"), load_model(arch.mapping), load_model("c11")
        interleaved, mapped, allowed = (outcomes(test, model).states for model in models)
        assert interleaved <= mapped <= allowed, row["name"]
        weaker += interleaved < mapped
    assert weaker
