"""Each test's part of a translation unit, and the threads that several tests have in common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.shape import Shape, shape_of
from harness.sources import render
from litmus.emit import emit
from litmus.test import Test

#: Below this share of repeated threads, the saving is not worth a wasted compile if the batch fails.
_WORTH_SHARING = 0.1


@dataclass(frozen=True)
class Piece:
    number: int
    code: str  # the test itself
    table: str  # by which the runtime finds its threads
    shape: Shape

    @property
    def prefix(self) -> str:
        return _prefix(self.number)

    @property
    def source(self) -> str:
        return self.code + self.table


def piece_of(test: Test, number: int) -> Piece:
    prefix = _prefix(number)
    emitted = emit(test, prefix)
    table = render("table.c.j2", prefix=prefix, index=number, threads=len(test.threads))
    return Piece(number, emitted.source, table, shape_of(test, emitted))


def _prefix(number: int) -> str:
    return f"t{number}_"


def without_repeats(pieces: Sequence[Piece]) -> list[str] | None:
    """The sources, with a thread that repeats an earlier test's word for word as an alias of that one.

    A compiler's time goes by the function, and about half of the threads of a corpus are repeats. These
    sources compile only together. None, if too little is saved.
    """
    earlier: dict[str, str] = {}
    sources, threads, repeats = [], 0, 0
    for piece in pieces:
        prelude, *parts = re.split(rf"^void ({piece.prefix}P\d+)(?=\()", piece.code, flags=re.MULTILINE)
        functions = dict(zip(parts[::2], parts[1::2], strict=True))
        threads += len(functions)
        if prelude:  # it may give the same words another meaning
            sources.append(piece.source)
            continue
        texts = [
            render("alias.c.j2", name=name, original=earlier[rest])
            if rest in earlier
            else f"void {name}{rest}"
            for name, rest in functions.items()
        ]
        sources.append("".join(texts) + piece.table)
        repeats += sum(rest in earlier for rest in functions.values())
        for name, rest in functions.items():
            earlier.setdefault(rest, name)
    return sources if repeats > _WORTH_SHARING * threads else None
