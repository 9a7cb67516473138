"""z3's enumeration, against brute force, and its cache."""

import functools
import json
import random
import subprocess
import sys
import time
from itertools import accumulate, pairwise, permutations, product

import pytest

from litmus.atomics import LOAD_ORDERS, STORE_ORDERS, UPDATE_ORDERS
from litmus.cat import load_model
from litmus.generator import cache
from litmus.generator.evaluate import Axioms
from litmus.generator.execution import NONE, Access, Event, canonical, drops, reductions, splits
from litmus.generator.names import named
from litmus.generator.sampling import sample
from litmus.generator.search import enumerate_shape

ORDERS = {
    Access.LOAD: LOAD_ORDERS,
    Access.STORE: STORE_ORDERS,
    Access.UPDATE: UPDATE_ORDERS,
    Access.FENCE: UPDATE_ORDERS[1:],
}
READS, WRITES = (Access.LOAD, Access.UPDATE), (Access.STORE, Access.UPDATE)


def skeletons(size):
    """Every choice of accesses, locations, coherence orders and reads-from."""
    for kinds, places in product(product(Access, repeat=size), product(range(NONE, size), repeat=size)):
        used = list(dict.fromkeys(place for place in places if place != NONE))
        if used != list(range(len(used))) or [k is Access.FENCE for k in kinds] != [
            p == NONE for p in places
        ]:
            continue
        writers = [[i for i in range(size) if places[i] == at and kinds[i] in WRITES] for at in used]
        sources = [
            range(len(writers[at]) + 1) if k in READS else [NONE] for k, at in zip(kinds, places, strict=True)
        ]
        for chains, reads in product(product(*map(permutations, writers)), product(*sources)):
            values = {i: value for chain in chains for value, i in enumerate(chain, 1)}
            if all(values.get(i) != reads[i] for i in range(size)):
                yield [(kinds[i], places[i], reads[i], values.get(i, NONE)) for i in range(size)]


def only_just_forbidden(allow, execution):
    return (
        not allow(execution) and all(map(allow, reductions(execution))) and all(map(allow, splits(execution)))
    )


def brute_force(model, shape):
    allow = functools.cache(Axioms(model).allow)
    bounds = list(pairwise([0, *accumulate(shape)]))

    def execution(skeleton, orders):
        events = [Event(*event, order) for event, order in zip(skeleton, orders, strict=True)]
        return tuple(tuple(events[start:end]) for start, end in bounds)

    found = set()
    for skeleton in skeletons(sum(shape)):
        choices = [ORDERS[event[0]] for event in skeleton]
        # Stronger orders forbid no less, so these two rule out every choice of orders at once.
        if not all(map(allow, drops(execution(skeleton, [orders[0] for orders in choices])))):
            continue
        if allow(execution(skeleton, [orders[-1] for orders in choices])):
            continue
        candidates = (execution(skeleton, orders) for orders in product(*choices))
        found |= {canonical(each) for each in candidates if only_just_forbidden(allow, each)}
    return sorted(found)


@pytest.mark.parametrize(
    ("name", "shape", "count"),
    [
        ("c11", (2,), 3),
        ("c11", (1, 1), 1),
        ("c11", (3,), 1),
        ("c11", (2, 1), 5),
        ("c11", (1, 1, 1), 1),
        ("c11", (2, 2), 7),
        ("sc", (2, 1), 5),
    ],
)
def test_z3_finds_exactly_what_brute_force_does(name, shape, count):
    found = enumerate_shape(load_model(name), shape)
    assert found == brute_force(load_model(name), shape)
    assert len(found) == count


def test_a_recursive_definition_is_unrolled_far_enough(tmp_path):
    """Each round adds one edge to a path, so the first unrolling cannot see a cycle of four."""
    step = "let step = po | rf | co | fr\nempty rmw & (fr; co)\n"
    (tmp_path / "rec.cat").write_text(f"{step}let rec path = step | path; step\nirreflexive path")
    assert enumerate_shape(load_model(tmp_path / "rec.cat"), (2, 2)) == enumerate_shape(
        load_model("sc"), (2, 2)
    )


def test_five_events_have_wrc_and_rwc():
    names = [name for name, _ in named(cache.executions(load_model("c11"), (2, 2, 1)))]
    assert {"WRC", "RWC", "WWC"} <= set(names)
    assert len(set(names)) == len(names)


def test_samples_are_only_just_forbidden_and_follow_the_seed():
    axioms = Axioms(load_model("c11"))
    first, again, other = (list(sample(axioms, 7, 3, random.Random(seed), 150)) for seed in (1, 1, 2))
    assert first == again != other
    assert len(set(first)) > 3
    for execution in first:
        assert sum(map(len, execution)) == 7 and len(execution) <= 3
        assert only_just_forbidden(axioms.allow, execution)


def test_samples_are_among_what_z3_finds():
    model = load_model("c11")
    drawn = {
        each for each in sample(Axioms(model), 5, 2, random.Random(1), 300) if len(max(each, key=len)) == 3
    }
    assert drawn and drawn <= set(cache.executions(model, (3, 2)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("C4PY_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_loaded", {})
    return tmp_path / f"executions-{cache.FORMAT}"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff\0[]",
        lambda data: b"[1]",
        lambda data: json.dumps(json.loads(data) | {"executions": []}).encode(),
    ],
)
def test_a_damaged_cache_is_rebuilt(folder, damage):
    expected = cache.executions(load_model("c11"), (2,))
    (path,) = folder.glob("*.json")
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    cache._loaded.clear()
    assert cache.executions(load_model("c11"), (2,)) == expected
    assert path.read_bytes() == whole


def test_processes_share_one_search(folder):
    code = (
        "import sys; from litmus.cat import load_model; from litmus.generator.cache import executions;"
        "print(len(executions(load_model('c11'), (2, 2))), 'z3' in sys.modules)"
    )
    workers = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(3)
    ]
    assert sorted(worker.communicate()[0] for worker in workers) == ["7 False\n", "7 False\n", "7 True\n"]


def test_a_search_that_passes_its_deadline_stores_nothing(folder):
    with pytest.raises(TimeoutError):
        cache.executions(load_model("c11"), (2, 2, 2), time.time() + 0.5)
    assert not list(folder.glob("*.json"))
