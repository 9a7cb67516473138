"""Tests of one atomic operation, which cover every pair of features in turn.

Many faults need no second event: only a certain type, operand or place. The rows of an orthogonal array give
each feature of one kind with each of any other, once in ``SIDE`` squared tests (Bose, Sankhya 3, 1938).
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace

from litmus.capabilities import Capabilities
from litmus.cat import Model
from litmus.data_layout import LP64, DataLayout
from litmus.generator.finish import Generated, listed
from litmus.generator.sweep.features import FEATURES, SIDE, Row
from litmus.generator.sweep.program import program
from litmus.oracle import outcomes
from litmus.requirements import in_least_language, required_by
from litmus.syntax import parse_test

__all__ = ["SIDE", "Row", "of_row", "rows", "sweep", "swept"]

#: Values are drawn again if they make the operation undefined.
_TRIES = 4
_ORACLE_SECONDS = 1.0


def rows(seed: int, job: int, bare: bool = False) -> Iterator[dict[str, int]]:
    """A job has one line of an array, which holds each feature once. Then it goes on in other arrays."""
    lap, slope = divmod(job, SIDE)
    for array in itertools.count(-1, -1) if bare else itertools.count():
        rng = random.Random(f"{seed} {lap} {array} sweep")
        columns = {name: rng.sample(range(SIDE), SIDE) for name in FEATURES}
        for start in random.Random(f"{seed} {job} {array}").sample(range(SIDE), SIDE):
            yield {
                name: column[(start + at * slope) % SIDE] for at, (name, column) in enumerate(columns.items())
            }


def sweep(
    model: Model,
    seed: int,
    job: int,
    capabilities: Capabilities,
    layout: DataLayout = LP64,
    bare: bool = False,
) -> Iterator[Generated | None]:
    """A test for each row, or None where no values were found that suit it."""
    rng = random.Random(f"{seed} {job} {'bare ' * bare}values")
    for numbers in rows(seed, job, bare):
        yield of_row(Row(numbers, rng, capabilities, layout=layout, bare=bare), model)


def of_row(row: Row, model: Model) -> Generated | None:
    tests = (_test(replace(row, mild=tries > 0), model) for tries in range(_TRIES))
    return next(filter(None, tests), None)


def swept(model: Model, seed: int, count: int | None, int128: bool) -> Iterator[Generated]:
    """Tests that both GCC and Clang build. With no ``count``, those of one array."""
    capabilities = Capabilities(atomic128=int128, any_size=True, assigned_values=True)
    jobs = itertools.count() if count else range(SIDE)
    lines = (itertools.islice(sweep(model, seed, job, capabilities), SIDE) for job in jobs)
    found = itertools.takewhile(bool, (list(filter(None, line)) for line in lines))
    return itertools.islice(itertools.chain.from_iterable(found), count)


def _test(row: Row, model: Model) -> Generated | None:
    test = in_least_language(parse_test(program(row), layout=row.layout))
    if not row.capabilities.meets(required_by(test)):
        return None
    found = outcomes(test, model, _ORACLE_SECONDS)
    return None if found.racy or found.unknown else listed(test, found)
