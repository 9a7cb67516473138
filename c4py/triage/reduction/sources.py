"""Reduce C, C++ or IR under any test of interest: by our own passes, and then by a tool that is installed."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass

from c4py.triage.reduction.tools import Tool, run_tool
from targets.compilers.compiler import IR_SOURCE
from transforms.shrink import shrink_ir, shrink_text

#: Of the time that is left. Our passes then tidy what the tool made.
_TOOLS_SHARE = 0.85


@dataclass(frozen=True)
class Shrunk:
    history: list[str]  # each is interesting, and shorter than those before
    finished: bool  # no pass of ours can make the last one smaller


def reduce_source(
    source: str,
    name: str,
    interesting: Callable[[str], bool],
    deadline: float,
    workers: int = 1,
    on_smaller: Callable[[str], None] = lambda source: None,
    tool: Tool | None = None,
) -> Shrunk:
    """``name`` is the file's, which tells its language. ``deadline`` goes by ``time.time()``.

    ``interesting`` is called from ``workers`` threads.
    """
    shrink = shrink_ir if name == IR_SOURCE else shrink_text
    history: list[str] = []
    finished = False

    def last_of(sources: Iterator[str], best: str) -> str:
        for best in sources:
            if len(best) < len(history[-1] if history else source):
                history.append(best)
                on_smaller(best)
        return best

    with ThreadPoolExecutor(workers) as pool, suppress(TimeoutError):

        def fails(sources: Sequence[str]) -> list[bool]:
            if time.time() > deadline:
                raise TimeoutError
            return list(pool.map(interesting, sources))

        def by_tool(tool: Tool, best: str) -> Generator[str, None, None]:
            until = time.time() + _TOOLS_SHARE * (deadline - time.time())
            with suppress(TimeoutError):
                yield from run_tool(tool, best, fails, until, workers)

        ours, finished = last_of(shrink(source, fails, workers), source), True
        if tool:
            with closing(by_tool(tool, ours)) as found:
                theirs = last_of(found, ours)
            if theirs != ours:
                last_of(shrink(theirs, fails, workers), theirs)
    return Shrunk(history, finished)
