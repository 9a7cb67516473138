"""Each test's part of a translation unit, and the threads that several tests have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.rendering import render
from harness.stress.shape import Shape, shape_of
from litmus.data_layout import DataLayout
from litmus.emit import emit, header_for
from litmus.test import Test

#: Below this share of repeated threads, the saving is not worth a wasted compile if the batch fails.
_WORTH_SHARING = 0.1
_ALIAS, _TABLE = "stress/templates/alias.c.j2", "stress/templates/table.c.j2"


@dataclass(frozen=True)
class Piece:
    number: int
    prefix: str  # of its names
    prelude: str
    threads: tuple[str, ...]
    table: str  # by which the runtime finds its threads, after the functions that start and end a run
    shape: Shape
    cxx: bool

    @property
    def source(self) -> str:
        return "".join([self.prelude, *self.threads, self.table])


def piece_of(test: Test, number: int, target: DataLayout | None = None) -> Piece:
    prefix = f"t{number}_"
    emitted = emit(test, prefix, target=target)
    names = [f"P{thread}" for thread in range(len(test.threads))] + (["end", "start"] if emitted.ends else [])
    cxx = bool(test.language.cxx)
    table = emitted.ends + render(_TABLE, prefix=prefix, index=number, names=names, cxx=cxx)
    return Piece(number, prefix, emitted.prelude, emitted.threads, table, shape_of(test, emitted), cxx)


def source_of(test: Test) -> str:
    """The source that the compiler under test is given for one test alone."""
    source = piece_of(test, 0).source
    return "\n".join([header_for(test.language, source), source])


def without_repeats(pieces: Sequence[Piece]) -> list[str] | None:
    """The sources, with a thread that repeats an earlier one word for word as an alias of that one.

    A compiler's time goes by the function, and about half of the threads of a corpus are repeats. These
    sources compile only together. None, if too little is saved.
    """
    earlier: dict[str, str] = {}  # a thread's name, by its body
    sources, repeats = [], 0
    for piece in pieces:
        if piece.prelude:  # it may give the same words another meaning
            sources.append(piece.source)
            continue
        texts = []
        for number, text in enumerate(piece.threads):
            name = f"{piece.prefix}P{number}"
            original = earlier.setdefault(text.partition("\n")[2], name)
            texts.append(
                text if original == name else render(_ALIAS, name=name, original=original, cxx=piece.cxx)
            )
            repeats += original != name
        sources.append("".join([*texts, piece.table]))
    return sources if repeats > _WORTH_SHARING * sum(len(piece.threads) for piece in pieces) else None
