"""Shrink a test for as long as it fails, asking about many candidates at a time."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from litmus.errors import InputError
from litmus.test import Test
from transforms.shrink import details, initial, layout, operations, places, retyping, single, structure
from transforms.shrink.canonical import canonical
from transforms.shrink.edit import Edit, apply
from transforms.shrink.repair import repaired
from transforms.shrink.size import size

T = TypeVar("T")
#: For each test, whether it shows the failure. This is also where the oracle has its say.
Fails = Callable[[Sequence[Test]], Sequence[bool]]
Pass = Callable[[Test], Iterable[Edit]]

_RETYPING: tuple[Pass, ...] = (
    retyping.simplify_floats,
    retyping.collapse_records,
    retyping.simplify_flags,
    retyping.simplify_pointers,
)
#: The passes of a stage share their batches. After any gain, the search starts again from the first stage.
STAGES: tuple[tuple[Pass, ...], ...] = (
    (single.single_out_operations,),
    (layout.delete_threads, structure.delete_names, structure.delete_statements),
    (places.pass_pointers, places.pass_variables, *_RETYPING),
    (
        structure.unwrap_statements,
        structure.inline_helpers,
        structure.inline_variables,
        structure.inline_elements,
        structure.delete_unused,
    ),
    (details.simplify_expressions, layout.split_locations, layout.shorten_arrays, layout.observe_less),
    (
        operations.respell_operations,
        operations.respell_operators,
        details.simplify_types,
        details.drop_qualifiers,
        retyping.drop_members,
        initial.lower_values,
    ),
    (
        layout.mirror_threads,
        layout.join_threads,
        operations.weaken_orders,
        operations.simplify_operations,
        operations.simplify_operators,
        operations.simplify_compare_exchanges,
        operations.absorb_fences,
    ),
    (
        details.lower_constants,
        details.lower_floats,
        layout.join_locations,
        initial.forward_values,
        initial.forward_operands,
        initial.absorb_writes,
    ),
)


def shrink(test: Test, fails: Fails, width: int = 16) -> Iterator[Test]:
    """Ever smaller tests that fail, and at last a canonical one. ``fails`` gets up to ``width`` at once."""
    search = _Search(repaired(test) or test, fails, width)
    stage = 0
    while stage < len(STAGES):
        before = search.best
        yield from search.exhaust(STAGES[stage])
        stage = stage + 1 if search.best is before else 0
    if (tidy := repaired(canonical(search.best))) and tidy != search.best and fails([tidy])[0]:
        yield tidy


def with_plainer_types(test: Test, fails: Fails, width: int = 16) -> Iterator[Test]:
    """Ever smaller tests that fail, and have the same statements on types that are nearer to ``int``."""
    return _Search(test, fails, width).exhaust(_RETYPING)


def mirrors(test: Test) -> list[Test]:
    """Each thread against a copy of itself, whether or not that is smaller. The smallest comes first."""
    return sorted(filter(None, (edited(edit, test) for edit in layout.mirror_threads(test))), key=size)


def edited(edit: Edit, test: Test) -> Test | None:
    return repaired(apply(edit, test))


class _Search:
    def __init__(self, test: Test, fails: Fails, width: int) -> None:
        self.best, self._fails, self._width = test, fails, width
        self._tried = {test.text}

    def exhaust(self, passes: Sequence[Pass]) -> Iterator[Test]:
        """Go through the edits once. After a gain, go on from the same place among the new test's."""
        done = 0
        while True:
            edits = itertools.chain.from_iterable(each(self.best) for each in passes)
            candidates = self._candidates(itertools.islice(enumerate(edits), done, None))
            while not (good := self._failing(batch := list(itertools.islice(candidates, self._width)))):
                if not batch:
                    return
            done = batch[-1][0] + 1 - len(good)
            good.sort(key=lambda each: size(each[2]))
            base, self.best = self.best, good[0][2]
            yield self.best
            if together := self._together([edit for _, edit, _ in good], base):
                self.best = together
                yield together

    def _together(self, edits: list[Edit], base: Test) -> Test | None:
        """The smallest that fails of all the edits at once, the best half of them, and so on."""
        joined = list(itertools.accumulate(edits, operator.or_))
        counts = [count for shift in range(3) if (count := len(edits) >> shift) > 1]
        good = self._failing(list(self._candidates(((0, joined[count - 1]) for count in counts), base)))
        return min((test for _, _, test in good), key=size, default=None)

    def _candidates(
        self, edits: Iterable[tuple[int, Edit]], base: Test | None = None
    ) -> Iterator[tuple[int, Edit, Test]]:
        limit = size(self.best)
        for position, edit in edits:
            draft = apply(edit, base or self.best)
            try:
                text = draft.text
            except InputError:
                continue
            if text not in self._tried:
                self._tried.add(text)
                if (test := repaired(draft)) and size(test) < limit:
                    yield position, edit, test

    def _failing(self, batch: list[tuple[int, Edit, Test]]) -> list[tuple[int, Edit, Test]]:
        answers = self._fails([test for _, _, test in batch]) if batch else []
        return list(itertools.compress(batch, answers))


def sublists(
    items: Sequence[T], hold: Callable[[Sequence[Sequence[T]]], Sequence[bool]], width: int = 1
) -> Iterator[Sequence[T]]:
    """Ever shorter parts of ``items`` that hold. No item of the last can be left out."""
    tried: set[tuple[int, ...]] = set()
    kept: Sequence[int] = range(len(items))

    def first(choices: Iterable[Sequence[int]]) -> Sequence[int] | None:
        fresh = (each for each in map(tuple, choices) if each not in tried)
        while batch := list(dict.fromkeys(itertools.islice(fresh, width))):
            tried.update(batch)
            if good := list(itertools.compress(batch, hold([[items[at] for at in each] for each in batch]))):
                return min(good, key=len)
        return None

    # Nothing at all is the likeliest answer, and worth a question of its own.
    if items and first([()]) is not None:
        yield []
        return
    length = (len(kept) + 1) // 2
    while length and len(kept) > 1:
        starts = range(0, len(kept), length)
        alone = (kept[start : start + length] for start in starts if length < len(kept) <= 4 * length)
        without = ([*kept[:start], *kept[start + length :]] for start in starts)
        if (shorter := first(itertools.chain(alone, without))) is not None:
            kept, length = shorter, min(length, (len(shorter) + 1) // 2)
            yield [items[at] for at in kept]
        else:
            length //= 2
