"""Explore each piece of machine code once, though many compilers, flags and mixes give the same."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache

from harness.check.builds import Build, Mix
from harness.check.sequences import sequences_of
from litmus.oracle import Outcomes
from targets.code.program import MachineProgram
from targets.code.summary import Summaries

#: Set to anything, it turns off the cache and the summaries of threads.
OFF = "C4PY_NO_VERDICT_CACHE"
_MOST_KEYS, _MOST_STATES = 4096, 512


@dataclass(frozen=True)
class Explored:
    outcomes: Outcomes
    #: See ``sequences_of``.
    sequences: frozenset[str]
    cached: bool = False


@lru_cache(maxsize=_MOST_KEYS)
def _answers(key: Hashable) -> list[tuple[dict[str, bool | None], Explored]]:
    """For each exploration of the code: the features that it asked about, and what it then found."""
    return []


def explore(build: Build, mix: Mix, seconds: float, summaries: Summaries | None = None) -> Explored:
    """Only complete answers are kept. Raises ``InputError`` where the compiler left no code."""
    if build.compilers[0].emits_ir or os.environ.get(OFF):
        return _explore(build.program(mix), seconds)
    code = build.linked(mix)
    answers, promises = _answers(code.key), code.processor.promises
    for features, explored in answers:
        if all(promises(feature) == promised for feature, promised in features.items()):
            return explored
    asked: dict[str, bool | None] = {}
    program = code.program(lambda feature: asked.setdefault(feature, promises(feature)))
    program.summaries = summaries
    explored = _explore(program, seconds)
    found = explored.outcomes
    if not found.unknown and len(found.states) <= _MOST_STATES and code.covers(program):
        answers.append((asked, replace(explored, cached=True)))
    return explored


def _explore(program: MachineProgram, seconds: float) -> Explored:
    return Explored(program.outcomes(seconds=seconds), sequences_of(program))
