"""A ranking as text for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from c4py.report.text import visible
from isolate.ranking.accuracy import places
from isolate.ranking.results import Ranked, Suspect

_WIDTH = 100


def as_text(ranked: Ranked, rows: Sequence[Suspect], most: int) -> str:
    return visible("\n".join(_lines(ranked, rows, most)))


def _lines(ranked: Ranked, rows: Sequence[Suspect], most: int) -> Iterator[str]:
    yield ranked.cc
    yield ranked.basis
    if ranked.guilty_pass:
        yield f"Guilty pass: {ranked.guilty_pass}"
    if ranked.step and not (ranked.guilty_pass and ranked.step.endswith(ranked.guilty_pass)):
        yield f"Narrowed to {ranked.step}"
    if ranked.reduced:
        yield f"Reduced first, to {len(ranked.reduced):,} characters; --json has the program."
    if ranked.stack:
        yield textwrap.shorten(f"Stack: {' < '.join(ranked.stack)}", 2 * _WIDTH, placeholder=" ...")
    yield ""
    yield "rank    score  suspect" if rows else "Nothing points to a file of the compiler."
    indent = " " * 17
    for place, row in zip(places(rows), rows[:most], strict=False):
        yield f"{place:4} {row.score:8.3f}  {row.file}" + (f"  {row.function}" if row.function else "")
        for text in ("; ".join(row.evidence), row.to_read and f"read {row.to_read}"):
            yield from textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent)
    if len(rows) > most:
        yield f"and {len(rows) - most:,} more; see --top"
    closing = [ranked.llm.summary] if ranked.llm else []
    closing += [f"Note: {note}" for note in ranked.notes]
    yield from ["", *closing] if closing else ()
