"""A campaign's endless supply of varied tests."""

import contextlib
import functools
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from litmus.capabilities import Capabilities
from litmus.cat import Model
from litmus.data_layout import LP64, DataLayout
from litmus.errors import InputError
from litmus.generator.cache import executions
from litmus.generator.evaluate import Axioms
from litmus.generator.execution import Access, Execution, Shape, shapes
from litmus.generator.finish import Generated, finish, moved
from litmus.generator.forms import forms
from litmus.generator.names import named
from litmus.generator.sampling import sample
from litmus.generator.sweep import SIDE, sweep
from litmus.generator.variants import variant
from litmus.generator.variants.bare import bare_variant, bare_weight

T = TypeVar("T")

#: The weight of each number of events, and of threads. Most faults show in the smallest tests, which the
#: variants enlarge anyway, and which two cores run best.
_EVENTS = {2: 1, 3: 5, 4: 66, 5: 18, 6: 10}
_THREADS = {1: 0.3, 2: 1.0, 3: 0.25, 4: 0.1}
#: Coherence alone is hard for a compiler to break.
_ONE_LOCATION = 0.2
#: Every processor lets a load overtake a store, so any machine can show that such an order was lost.
_STORE_THEN_LOAD = 2.0
#: The share of tests that are sampled, which needs no z3, and their sizes.
_SAMPLED, _SAMPLED_EVENTS = 0.04, (5, 6, 6, 7, 8)
#: The share of tests with plain data. Few executions can have any, so they are drawn until one can.
_PLAIN, _PLAIN_TRIES = 0.25, 30
#: The share of tests that are bare, and of those, that have two threads. They cost little, and a back end has
#: other code for each operation, width, order and use, which larger tests would meet too seldom.
_BARE, _BARE_PAIRS = 0.5, 0.6
#: Of the rest, the share that have one operation: until a first array of the sweep is done, and after that.
_SWEPT = (0.4, 0.2)
#: Where nothing observes an order, and one operation that a target cannot compile would hide the others.
_SWEPT_IF_ONLY_COMPILED = 0.9
_FIRST_SHAPES = ((2, 2), (2, 1), (1, 1), (2,))
#: How many jobs lie before each further shape joins, which keeps z3 to a small share of a campaign's time.
_JOBS_BETWEEN = {3: 2, 4: 4, 5: 25, 6: 200}
_MOST_MISSES = 300


@functools.cache
def _schedule() -> list[tuple[Shape, int, int]]:
    """Each shape, with the job that has z3 enumerate it and the first job that draws from it."""
    rows: list[tuple[Shape, int, int]] = [(shape, 0, 0) for shape in _FIRST_SHAPES]
    later = [shape for events in _JOBS_BETWEEN for threads in _THREADS for shape in shapes(events, threads)]
    later.sort(key=lambda shape: (sum(shape), len(shape) == 1 or shape[-1] == 1, shape[0]))
    job = 0
    for shape in later:
        if shape not in _FIRST_SHAPES:
            gap = _JOBS_BETWEEN[sum(shape)]
            # The two lie apart so that no job waits for another.
            rows.append((shape, job + gap // 2, job + gap))
            job += gap
    return rows


def _shapes_of(model: Model, job: int, deadline: float | None) -> Iterator[Shape]:
    for shape, preparer, first in _schedule():
        if first <= job or preparer == job:
            with contextlib.suppress(TimeoutError):
                executions(model, shape, deadline if first else None)
                if first <= job:
                    yield shape


@functools.lru_cache(maxsize=128)
def _named(model: Model, shape: Shape) -> list[tuple[str, Execution]]:
    return list(named(executions(model, shape)))


@functools.lru_cache(maxsize=4)
def _choices(model: Model, ready: tuple[Shape, ...]) -> tuple[list[tuple[str, Execution]], list[float]]:
    """The executions, with their cumulative weights."""
    found = [pair for shape in ready for pair in _named(model, shape)]
    weights = [(sum(map(len, execution)), _weight(execution)) for _, execution in found]
    totals = defaultdict[int, float](float)
    for size, weight in weights:
        totals[size] += weight
    return found, list(itertools.accumulate(_EVENTS[size] * each / totals[size] for size, each in weights))


def _weight(execution: Execution) -> float:
    """Among the executions of its size."""
    accesses = [[event for event in thread if event.access is not Access.FENCE] for thread in execution]
    weight = _THREADS[len(execution)]
    if len({event.location for thread in accesses for event in thread}) == 1:
        return weight * _ONE_LOCATION
    pairs = (pair for thread in accesses for pair in itertools.pairwise(thread))
    buffered = any((one.access, other.access) == (Access.STORE, Access.LOAD) for one, other in pairs)
    return weight * (_STORE_THEN_LOAD if buffered else 1)


def stream(
    model: Model,
    seed: int,
    job: int,
    capabilities: Capabilities | None = None,
    deadline: float | None = None,
    varied: bool = True,
    layout: DataLayout = LP64,
    only_compiled: bool = False,
) -> Iterator[Generated]:
    """The tests of one job. They depend on nothing but the arguments, and later jobs draw on more shapes.

    A shape that z3 cannot finish by ``deadline``, a ``time.time()``, is left out. Unless ``varied``, the
    tests have only the plain forms.
    """
    capabilities = capabilities or Capabilities()
    others = from_executions(model, seed, job, capabilities, deadline, varied)
    return interleaved(
        sweep(model, seed, job, capabilities, layout, bare=True),
        (each and moved(each, layout, model) for each in bare_variants(model, seed, job, capabilities)),
        sweep(model, seed, job, capabilities, layout),
        (moved(each, layout, model) for each in others),
        seed,
        job,
        varied,
        only_compiled,
    )


def interleaved(
    bare_single: Iterator[T | None],
    bare_pairs: Iterator[T | None],
    single: Iterator[T | None],
    others: Iterator[T | None],
    seed: int,
    job: int,
    varied: bool,
    only_compiled: bool,
) -> Iterator[T]:
    """The bare tests of each kind, the sweep's and the others, each in their share."""
    usual = _SWEPT_IF_ONLY_COMPILED if only_compiled else _SWEPT[job >= SIDE]
    rng, share = random.Random(f"{seed} {job} shares"), usual if varied else 0
    while True:
        if varied and rng.random() < _BARE:
            source = bare_single if only_compiled or rng.random() > _BARE_PAIRS else bare_pairs
        else:
            source = single if rng.random() < share else others
        if test := next(source):
            yield test


def bare_variants(
    model: Model, seed: int, job: int, capabilities: Capabilities
) -> Iterator[Generated | None]:
    """Endless, with None for each that loses what its execution shows, or if the model forbids none."""
    found = [pair for pair in _named(model, _FIRST_SHAPES[0]) if bare_weight(pair[1])]
    weights = [bare_weight(execution) for _, execution in found]
    rng = random.Random(f"{seed} {job} bare")
    while True:
        yield bare_variant(*rng.choices(found, weights)[0], rng, capabilities, model) if found else None


def from_executions(
    model: Model,
    seed: int,
    job: int,
    capabilities: Capabilities,
    deadline: float | None = None,
    varied: bool = True,
) -> Iterator[Generated]:
    """Those of the job's tests that are made from forbidden executions."""
    found, weights = _choices(model, tuple(_shapes_of(model, job, deadline)))
    axioms, rng = Axioms(model), random.Random(f"{seed} {job} tests")
    misses, plain = 0, False
    while misses < _MOST_MISSES:
        plain = rng.random() < _PLAIN if not misses else plain and misses < _PLAIN_TRIES
        if found and (plain or rng.random() > _SAMPLED):
            name, execution = rng.choices(found, cum_weights=weights)[0]
        else:
            samples = sample(axioms, rng.choice(_SAMPLED_EVENTS), max(_THREADS), rng, tries=30)
            name, execution = next(named(samples), ("", ()))
        if execution and not varied:
            form, draft = rng.choice(list(forms(execution)))
            test = finish(draft, name + form, model)
        else:
            test = variant(name, execution, rng, capabilities, model, plain=plain) if execution else None
        misses = 0 if test else misses + 1
        if test:
            yield test
    raise InputError(f"the model {model.name} forbids nothing that a small test can show")
