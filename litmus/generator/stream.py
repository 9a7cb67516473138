"""A campaign's endless supply of varied tests."""

import contextlib
import functools
import itertools
import random
from collections.abc import Iterator

from litmus.cat import Model
from litmus.errors import InputError
from litmus.generator.cache import Part, executions
from litmus.generator.draft import Dialect, Draft
from litmus.generator.execution import Execution, Shape, shapes
from litmus.generator.finish import Generated, finish
from litmus.generator.names import named
from litmus.generator.variants import vary

#: The share of tests that each number of events, and of threads, gets. Most faults show in the smallest
#: tests, which the variants enlarge anyway, and which two cores run best.
_EVENTS = {2: 1, 3: 5, 4: 62, 5: 18, 6: 11, 7: 3}
_THREADS = {1: 0.3, 2: 1.0, 3: 0.25, 4: 0.1}
#: Coherence alone is hard for a compiler to break.
_ONE_LOCATION = 0.25
#: How many jobs lie before each larger shape joins, which keeps z3 to a small share of a campaign's time.
_JOBS_BETWEEN = {3: 1, 4: 2, 5: 20, 6: 150, 7: 600}
#: One job finds a shape's executions so many jobs before others need them.
_LEAD = 0.9
_TRIES = 4
_MOST_MISSES = 2000

Choices = tuple[list[tuple[str, Execution]], list[float]]


@functools.cache
def _schedule() -> list[tuple[Shape, int, int]]:
    """Each shape, with the job that prepares it and the first that draws from it."""
    rows: list[tuple[Shape, int, int]] = [(shape, 0, 0) for shape in ((2, 2), (2, 1), (1, 1), (2,))]
    later = [shape for events in _EVENTS for threads in _THREADS for shape in shapes(events, threads)]
    # The more events a thread has, the fewer cycles need them all.
    later.sort(key=lambda shape: (sum(shape), len(shape) == 1 or shape[-1] == 1, shape[0]))
    job = 0
    for shape in later:
        if all(shape != known for known, _, _ in rows):
            gap = _JOBS_BETWEEN.get(sum(shape), 1)
            job += gap
            rows.append((shape, job - int(_LEAD * gap), job))
    return rows


@functools.lru_cache(maxsize=8)
def _choices(model: Model, parts: tuple[Part, ...]) -> Choices:
    """The executions, with their cumulative weights."""
    found = [pair for part in parts for pair in named(executions(model, part))]
    sizes = [sum(map(len, execution)) for _, execution in found]
    weights = [
        _THREADS[len(execution)]
        * (1 if any(event.location > 0 for thread in execution for event in thread) else _ONE_LOCATION)
        for _, execution in found
    ]
    totals = dict.fromkeys(sizes, 0.0)
    for size, weight in zip(sizes, weights, strict=True):
        totals[size] += weight
    shares = (_EVENTS[size] * weight / totals[size] for size, weight in zip(sizes, weights, strict=True))
    return found, list(itertools.accumulate(shares))


def _parts(model: Model, seed: int, job: int, deadline: float | None) -> tuple[Part, ...]:
    ready: list[Part] = []
    for shape, prepared, first in _schedule():
        part = Part.of(shape, seed)
        # A model that forbids nothing small has to be searched further at once.
        needed = first <= job or not any(executions(model, each) for each in ready)
        if needed or prepared == job:
            with contextlib.suppress(TimeoutError):
                executions(model, part, deadline if first else None)
                if needed:
                    ready.append(part)
    return tuple(ready)


def stream(
    model: Model, seed: int, job: int, dialect: Dialect | None = None, deadline: float | None = None
) -> Iterator[Generated]:
    """The tests of one job. They depend on nothing but the arguments, and later jobs have more shapes.

    A shape that z3 cannot finish by ``deadline``, a ``time.time()``, is left out.
    """
    found, weights = _choices(model, _parts(model, seed, job, deadline))
    rng = random.Random(f"{seed} {job} tests")
    misses = 0
    while found and misses < _MOST_MISSES:
        ((name, execution),) = rng.choices(found, cum_weights=weights)
        test = variant(name, execution, rng, dialect or Dialect(), model)
        misses = 0 if test else misses + 1
        if test:
            yield test
    if deadline is None or found:
        raise InputError(f"the model {model.name} forbids nothing that a small test can show")


def variant(
    name: str,
    execution: Execution,
    rng: random.Random,
    dialect: Dialect,
    model: Model,
    against: Model | None = None,
) -> Generated | None:
    """One random variant, unless several tries all lost what the execution shows."""
    for _ in range(_TRIES):
        draft = Draft(execution)
        vary(draft, rng, dialect)
        if test := finish(draft, f"{name}+v{rng.getrandbits(32):08x}", model, against):
            return test
    return None
