"""Tell which subjects a patch changes. Code that the baseline makes too can show nothing of the patch."""

import contextlib
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from c4py import cores
from c4py.campaign.drawing import Drawing, Subject
from c4py.campaign.job import Job
from c4py.campaign.subjects import positions
from harness.digest import code_digests
from litmus.emit import HEADER, emit
from litmus.test import Test
from targets import Compiler, compile_batch
from targets.memo import digest

#: One job in so many is judged whole, since a patch can also change data or what is linked.
_WHOLE_PERIOD = 32


@dataclass(frozen=True)
class _Plain:
    """A job's subjects as C, and what the baseline makes of them."""

    sources: Mapping[int, str]
    codes: Mapping[int, str | None]


def sources_of(tests: Sequence[Test]) -> dict[int, str]:
    return {number: emit(test, f"t{number}_").source for number, test in enumerate(tests)}


def codes_of(sources: Mapping[int, str], compiler: Compiler, seconds: float) -> dict[int, str | None]:
    """A digest of what each compiles to, or None if that is no machine code."""
    with cores.working(compiler.host.name):
        units = compile_batch(compiler, HEADER, list(sources.values()), seconds).units
    digests = {prefix: digest for unit in units for prefix, digest in code_digests(unit.code).items()}
    return {number: digests.get(f"t{number}_") for number in sources}


def worth_judging(job: Job, drawing: Drawing, counts: Counter[str]) -> list[Subject]:
    """All of a job's subjects, unless its baseline is of the same release. The others are only counted."""
    ours, theirs = drawing.bench.compiler, drawing.baseline and drawing.baseline.compiler
    if not theirs or (theirs.family, theirs.version) != (ours.family, ours.version):
        return list(drawing.subjects())
    seconds, path, subjects = drawing.bench.target.compile_seconds, _shelved(job, theirs), None
    if not (plain := _load(path)):
        subjects = list(drawing.subjects())
        sources = sources_of([each.case.test for each in subjects])
        plain = _Plain(sources, codes_of(sources, theirs, seconds))
        if path and len(subjects) == len(positions(job.number, job.limits.batch)):
            _save(plain, path)
    watched = replace(ours, command=("env", job.entry.watch, *ours.command)) if job.entry.watch else ours
    codes = codes_of(plain.sources, watched, seconds)
    counts["changed"] += sum(codes[at] != plain.codes[at] for at in codes)
    whole = job.number % _WHOLE_PERIOD == 0
    same = {source for at, source in plain.sources.items() if codes[at] and codes[at] == plain.codes[at]}
    if len(same) == len(codes) and not whole:
        counts.update(subjects=len(same), unchanged=len(same))
        return []
    subjects = list(drawing.subjects()) if subjects is None else subjects
    sources = sources_of([each.case.test for each in subjects])
    chosen = [each for at, each in enumerate(subjects) if whole or sources[at] not in same]
    counts.update(subjects=len(subjects) - len(chosen), unchanged=len(subjects) - len(chosen))
    return chosen


def _shelved(job: Job, baseline: Compiler) -> Path | None:
    if not job.entry.shelf:
        return None
    span = positions(job.number, job.limits.batch)
    return job.entry.shelf / digest(baseline.key, job.entry.target.method, job.seed, span.start, span.stop)


def _load(path: Path | None) -> _Plain | None:
    """One that is damaged or half written fails its checksum, and is made again."""
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError, zlib.error):
        if path:
            sources, codes = json.loads(gzip.decompress(path.read_bytes()))
            return _Plain(dict(enumerate(sources)), dict(enumerate(codes)))
    return None


def _save(plain: _Plain, path: Path) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        text = json.dumps([[*plain.sources.values()], [*plain.codes.values()]])
        path.write_bytes(gzip.compress(text.encode()))
