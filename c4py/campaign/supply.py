"""What a worker has made for a batch, which every compiler and set of flags that takes the batch shares."""

import functools
import itertools
import random
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from harness.observation import Case
from litmus.capabilities import Capabilities
from litmus.cat import load_model
from litmus.data_layout import DataLayout
from litmus.explain.gaps import follows_orders
from litmus.generator import Generated
from litmus.generator.finish import moved
from litmus.generator.stream import bare_variants, from_executions, interleaved
from litmus.generator.sweep import Row, of_row, rows, sweep
from litmus.requirements import required_by
from litmus.test import Test
from targets.memo import digest
from transforms import Trace

T = TypeVar("T")


@dataclass(frozen=True)
class Subject:
    """A test with its allowed states. Any compiler that has what it requires can take it."""

    original: Test
    case: Case
    trace: Trace | None = None  # how it was grown
    path: Path | None = None  # the user's file that it came from
    rewritten: bool = False  # to avoid a known fault
    bare: bool = False  # it is meant to be cheap, and is not grown

    @property
    def is_changed(self) -> bool:
        """Its allowed states are then those of the test that it was made from."""
        return bool(self.trace) or self.rewritten

    @functools.cached_property
    def required(self) -> Capabilities:
        return required_by(self.case.test)

    @functools.cached_property
    def digest(self) -> str:
        return digest(self.case.test.text)


class Supply:
    """What it gives depends only on its arguments, and not on what it was asked for before."""

    def __init__(self, model: str, seed: int, batch: int, varied: bool) -> None:
        self._name, self._model = model, load_model(model)
        self._seed, self._batch, self._varied = seed, batch, varied
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def generated(
        self, can: Capabilities, layout: DataLayout, only_compiled: bool, deadline: float
    ) -> Iterator[Subject]:
        """Endless. They are made for all compilers that are like this one, and it gets those it can build."""
        bare, single = self._swept(can, layout, bare=True), self._swept(can, layout, bare=False)
        wide, drawn = _widened(can), (self._model, self._seed, self._batch)
        pairs = self._ported(bare_variants(*drawn, wide), can, layout, bare=True)
        others = self._ported(from_executions(*drawn, wide, deadline, self._varied), can, layout, bare=False)
        return interleaved(bare, pairs, single, others, self._seed, self._batch, self._varied, only_compiled)

    def _ported(
        self, fresh: Iterator[Generated | None], can: Capabilities, layout: DataLayout, bare: bool
    ) -> Iterator[Subject | None]:
        made = self._replayed(("made", _widened(can), bare), fresh)
        ported = (self._subject(each and moved(each, layout, self._model), bare) for each in made)
        shared = self._replayed(("ported", _widened(can), layout, bare), ported)
        return (each if each and can.meets(each.required) else None for each in shared)

    def _swept(self, can: Capabilities, layout: DataLayout, bare: bool) -> Iterator[Subject | None]:
        """A row is written again for a compiler that cannot build it, so that no pair of features is lost."""
        wide = _widened(can)
        line = sweep(self._model, self._seed, self._batch, wide, layout, bare)
        shared = self._replayed(("swept", wide, layout, bare), (self._subject(each, bare) for each in line))
        for at, (numbers, each) in enumerate(zip(rows(self._seed, self._batch, bare), shared, strict=True)):
            if each and not can.meets(each.required):
                rng = random.Random(f"{self._seed} {self._batch} {at}")
                row = Row(numbers, rng, can, layout=layout, bare=bare)
                each = self.once(("row", at, can, layout, bare), functools.partial(self._of_row, row))
            yield each

    def _of_row(self, row: Row) -> Subject | None:
        return self._subject(of_row(row, self._model), row.bare)

    def _subject(self, made: Generated | None, bare: bool = False) -> Subject | None:
        if not made:
            return None
        case = Case(made.test, made.states, made.waits, follows_orders(self._model), self._name)
        return Subject(made.test, case, bare=bare)

    def _replayed(self, key: Hashable, fresh: Iterator[T]) -> Iterator[T]:
        """From its start, the first iterator that came with this key. Each of its items is computed once."""
        self._made[key], replay = itertools.tee(self._made.get(key, fresh))
        return replay


#: The one that its worker is on, and one more for a job that is taken up again.
supply_for = functools.lru_cache(maxsize=2)(Supply)


def _widened(can: Capabilities) -> Capabilities:
    """With the features in which compilers and flags for one target differ, and which few tests require."""
    return replace(can, extremes=True, assigned_values=True, floating_fetch=can.floats, sync128=can.atomic128)
