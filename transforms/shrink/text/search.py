"""Try a pass's edits, many at a time where most of them are likely to hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count, islice, product
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

T = TypeVar("T")
#: Says which of some sources still fail.
Fails = Callable[[Sequence[str]], Sequence[bool]]
_CONTEXT = 2


class Splice(NamedTuple):
    """Puts ``text`` in the place of the tokens from ``start`` up to ``end``."""

    start: int
    end: int
    text: str = ""


Edit = Sequence[Splice]


class Search:
    """``best`` is the smallest source so far that fails. ``fails`` gets ``width`` at a time at most."""

    def __init__(self, source: str, fails: Fails, width: int) -> None:
        self.best, self._fails, self._width = source, fails, width
        self._passed: set[int] = set()
        self._tried_edits: set[int] = set()

    def rounds(self, layout: str, one_round: Callable[[], Iterator[str]]) -> Iterator[str]:
        """Until no edit holds. If the source does not fail in the ``layout`` of the passes, lines go whole.

        An edit that was refused is seldom taken later, so it waits until the others have run out.
        """
        if layout != self.best and not self._fails([layout])[0]:
            one_round = self._delete_lines
        else:
            self.best = layout
            yield layout
        while True:
            before, tries_all = self.best, not self._tried_edits
            yield from one_round()
            if self.best is before:
                if tries_all:
                    return
                self._tried_edits.clear()

    def take(self, source: str) -> bool:
        """Makes it the best if it is smaller and fails."""
        return bool(self._first([(True, source)]))

    def apply(
        self, tokens: Sequence[str], edits: Iterable[Edit], render: Callable[[list[str]], str], bulk: bool
    ) -> Iterator[str]:
        """In ``bulk``, all edits are tried at once. A refusal halves the step, and a gain doubles it."""
        left = [edit for edit in edits if edit and _key(tokens, edit) not in self._tried_edits]
        current, step = list(tokens), 1 << (len(left) - 1).bit_length() if bulk else 1

        def candidates(at: int, size: int) -> Iterator[tuple[tuple[int, int, list[str]], str]]:
            while at < len(left):
                if size == 1:
                    self._tried_edits.add(_key(tokens, left[at]))
                if changed := _edited(tokens, current, left[at : at + size]):
                    yield (at + size, size, changed), render([token for token in changed if token])
                    at, size = (at, size // 2) if size > 1 else (at + 1, 1)
                else:
                    at += size

        done = 0
        while found := self._first(candidates(done, step)):
            done, size, current = found
            step = 2 * size if bulk and size == step else size
            yield self.best

    def _first(self, candidates: Iterable[tuple[T, str]]) -> T | None:
        limit = _size(self.best)

        def is_new(candidate: tuple[T, str]) -> bool:
            known = hash(candidate[1]) in self._passed
            self._passed.add(hash(candidate[1]))
            return not known and _size(candidate[1]) < limit

        fresh = filter(is_new, candidates)
        while batch := list(islice(fresh, self._width)):
            if failing := list(compress(batch, self._fails([source for _, source in batch]))):
                self._passed.difference_update(hash(source) for _, source in failing)
                found, self.best = failing[0]
                return found
        return None

    def _delete_lines(self) -> Iterator[str]:
        lines = self.best.splitlines(keepends=True)
        edits = ([Splice(at, at + 1)] for at in reversed(range(len(lines))))
        return self.apply(lines, edits, "".join, bulk=True)


def short_names() -> Iterator[str]:
    return ("".join(letters) for length in count(1) for letters in product(ascii_lowercase, repeat=length))


def _size(source: str) -> tuple[int, str]:
    """Layout does not count. Of two that are as long, one with a digit for a letter is smaller."""
    squeezed = source.replace(" ", "").replace("\n", "")
    return len(squeezed), squeezed


def _key(tokens: Sequence[str], edit: Edit) -> int:
    """The same in a later round, if nothing near the edit has changed."""
    around = (
        (tokens[max(0, at - _CONTEXT) : at], text, tokens[at : end + _CONTEXT], end - at)
        for at, end, text in edit
    )
    return hash(repr(list(around)))


def _edited(original: Sequence[str], current: list[str], edits: Iterable[Edit]) -> list[str] | None:
    """Each token keeps its position, so a splice is left out only if an earlier one took an end of it."""
    changed = None
    for start, end, text in (splice for edit in edits for splice in edit):
        now = changed or current
        if start < end and now[start] == original[start] and now[end - 1] == original[end - 1]:
            changed = changed or current.copy()
            changed[start:end] = [text, *[""] * (end - start - 1)]
    return changed
