"""Shrink LLVM IR: the order of the passes."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from transforms.shrink.text.ir import passes
from transforms.shrink.text.ir.mending import mended
from transforms.shrink.text.ir.reading import Module, normalised
from transforms.shrink.text.search import Edit, Fails, Search

#: Each with whether most of its edits are likely to hold.
_PASSES = (
    (passes.delete_bodies, True),
    (passes.delete_decoration, True),
    (passes.delete_instructions, True),
    (passes.delete_globals, True),
    (passes.delete_branches, True),
    (passes.join_blocks, True),
    (passes.delete_debug_fields, True),
    (passes.delete_elements, True),
    (passes.choose_branches, False),
    (passes.delete_parameters, True),
    (passes.return_early, False),
    (passes.shorten_names, True),
    (passes.replace_values, False),
)


def shrink_ir(source: str, fails: Fails, width: int = 1) -> Iterator[str]:
    """Ever shorter modules that fail. ``fails`` gets ``width`` at a time at most."""
    search, module = Search(source, fails, width), lru_cache(1)(Module)

    def run(edits_of: Callable[[Module], Iterable[Edit]], bulk: bool) -> Iterator[str]:
        code = module(search.best)
        return search.apply(code.tokens, edits_of(code), mended, bulk)

    def one_round() -> Iterator[str]:
        for edits_of, bulk in _PASSES:
            yield from run(edits_of, bulk)
            yield from run(passes.delete_unreferenced, False)

    return search.rounds(mended([normalised(source)]), one_round)
