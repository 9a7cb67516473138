"""Measure what a job brought that its campaign had not met: code for an atomic, and the compiler's own."""

import functools
import heapq
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from c4py.campaign.difference import sources_of
from c4py.campaign.job import Gains
from c4py.campaign.novelty import Reached
from c4py.campaign.supply import Subject
from harness.bench import Bench
from harness.observation import Observation, Verdict
from harness.programs.program import WholeProgram
from isolate.coverage import open_meter, toolchain_for
from isolate.coverage.profile import Invocation, Meter
from litmus.emit import header_for
from litmus.errors import EnvironmentFailure, InputError
from targets.compilers.batch import unit_source
from targets.compilers.command import program_words
from targets.compilers.compiler import Compiler
from targets.machines.janitor import scratch_folder
from targets.machines.machine import Local

MOST_FAVOURITES = 8
#: In characters. A favourite is grown again, and may become a favourite again.
_LONGEST_FAVOURITE = 3000
#: So many of a job's subjects are compiled once more to read the counters, and share what is new in them.
_METERED = 6


def gains_of(observed: Sequence[tuple[Subject, Observation]], bench: Bench, reached: Reached) -> Gains:
    """Only subjects that passed count, or the campaign would be drawn to what it cannot judge or knows."""
    passed = [
        (subject, seen)
        for subject, seen in observed
        if seen.verdict is Verdict.OK and not isinstance(subject.original, WholeProgram)
    ]
    metered = [subject for subject, _ in passed[-_METERED:]]
    covered = reached.count_new(bench.base.build, _coverage(metered, bench))
    gains, arch = Gains(), bench.base.arch.name
    for subject, seen in passed:
        gain = reached.count_new(arch, seen.atomics) + (covered / len(metered) if subject in metered else 0)
        text, actions = subject.case.test.text, subject.trace.actions if subject.trace else []
        gains.total += gain
        if gain and len(text) <= _LONGEST_FAVOURITE:
            gains.favourites.append((gain / len(text), text))
        for action in actions:
            gains.brought[action] += bool(gain) / len(actions)
            gains.cost[action] += len(text) / len(actions)
    gains.favourites = heapq.nlargest(MOST_FAVOURITES, gains.favourites)
    return gains


def _coverage(subjects: Sequence[Subject], bench: Bench) -> Iterator[str]:
    """The lines that a compiler with counters runs for them, or else the functions."""
    if not subjects or not (meter := _meter(bench.base)):
        return
    compiler, language = bench.compiler, bench.language
    sources = list(sources_of([each.case.test for each in subjects], language).values())
    flags = (*compiler.command[len(program_words(compiler.command)) :], *compiler.family.quiet_flags)
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        Path(folder, compiler.source).write_text(unit_source(header_for(language), sources), errors="replace")
        arguments = [*flags, "-w", "-c", compiler.source, "-o", "test.o"]
        try:
            _, profile = meter.measure(Invocation(arguments, Path(folder), bench.target.compile_seconds))
        except EnvironmentFailure:  # it was built again
            _meter.cache_clear()
            return
    if profile.lines:
        yield from (f"{file}:{line}" for file, lines in profile.lines.items() for line in lines)
    else:
        yield from (f"{each.file} {each.name}" for each in profile.functions)


@functools.lru_cache(maxsize=64)
def _meter(compiler: Compiler) -> Meter | None:
    """Only of a toolchain that the command itself runs."""
    toolchain = toolchain_for(compiler) if compiler.host == Local() else None
    if not toolchain or not set(shlex.split(toolchain.cc)) <= set(compiler.command):
        return None
    try:
        return open_meter(toolchain)
    except (EnvironmentFailure, InputError):
        return None
