"""Shrink C and C++: the order of the passes."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from transforms.shrink.text.c import local, names
from transforms.shrink.text.c.outline import Outline
from transforms.shrink.text.c.pruning import Pruner
from transforms.shrink.text.search import Edit, Fails, Search

#: Each with whether most of its edits are likely to hold.
_Passes = Iterable[tuple[Callable[[Outline], Iterable[Edit]], bool]]
_COARSE: _Passes = (
    (local.delete_bodies, True),
    (local.delete_statements, True),
    (local.delete_initialisers, True),
    (local.delete_unused, True),
    (names.delete_decoration, True),
)
_MEDIUM: _Passes = (
    (names.dissolve_namespaces, True),
    (names.shorten_names, True),
    (local.unwrap, False),
    (local.delete_elements, True),
    (names.delete_parameters, False),
    (names.replace_names, False),
    (local.simplify_expressions, False),
)
_FINE: _Passes = (
    (local.delete_items, False),
    (local.simplify_words, True),
    (local.open_brackets, False),
    (local.delete_tokens, False),
)
#: A round starts again, with the passes that gain most, once it has got to this share of the size.
_START_AGAIN = 0.7


def shrink_text(source: str, fails: Fails, width: int = 1) -> Iterator[str]:
    """Ever shorter sources that fail. ``fails`` gets ``width`` at a time at most."""
    search, outline = Search(source, fails, width), lru_cache(1)(Outline)
    pruner = Pruner(search)

    def one_round() -> Iterator[str]:
        yield from pruner.prune(outline(search.best), roots_too=True)
        for passes in (_COARSE, _MEDIUM, _FINE):
            size = len(search.best)
            for edits_of, bulk in passes:
                code = outline(before := search.best)
                yield from search.apply(code.words, edits_of(code), code.render, bulk)
                if search.best is not before and passes is not _FINE:
                    yield from pruner.prune(outline(search.best))
            if len(search.best) < _START_AGAIN * size:
                return

    def laid_out(text: str) -> str:
        return outline(text).render(list(outline(text).words))

    yield from search.rounds(laid_out(source), one_round)
    # The last edit was laid out with what was known of the source before it.
    if len(tidy := laid_out(search.best)) < len(search.best) and fails([tidy])[0]:
        yield tidy
