"""Tell which subjects a patch changes. Code that the baseline makes too can show nothing of the patch."""

import contextlib
import functools
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from c4py.campaign.benches import Benches
from c4py.campaign.digests import object_digests
from c4py.campaign.job import Job
from c4py.campaign.subjects import Sampler, Source, positions
from c4py.campaign.supply import Subject
from harness.language import common_language, in_language
from harness.programs.program import suffix_of
from litmus.emit import emit, header_for
from litmus.errors import InputError
from litmus.language import C, Language
from litmus.records import convert, parse_json
from litmus.test import Test
from targets.compilers.batch import compile_batch
from targets.compilers.compiler import Compiler
from targets.compilers.dialect import language_of
from targets.machines import cores
from targets.memo import digest

#: One job in so many is judged whole, since a patch can also change what is linked.
_WHOLE_PERIOD = 32
_FORMAT = 5  # of the cached digests


@dataclass(frozen=True)
class _BaselineCode:
    """A job's subjects as C, and what the baseline makes of them."""

    sources: dict[int, str]
    codes: dict[int, str | None]


def sources_of(tests: Sequence[Test], language: Language = C) -> dict[int, str]:
    return {
        number: emit(in_language(test, language), f"t{number}_").source for number, test in enumerate(tests)
    }


def codes_of(
    sources: Mapping[int, str], compiler: Compiler, seconds: float, same_libraries: bool = True
) -> dict[int, str | None]:
    """A digest of what each compiles to. It is empty if that cannot be compared, and None after a failure."""
    with cores.working(compiler.host.name):
        batch = compile_batch(compiler, header_for(language_of(compiler)), list(sources.values()), seconds)
    digests: dict[str, str] = {}
    for unit in batch.units:
        digests |= object_digests(unit.code, same_libraries)
    return {
        number: None if at in batch.failures else digests.get(f"t{number}_", "")
        for at, number in enumerate(sources)
    }


def worth_judging(job: Job, benches: Benches, sampler: Sampler, counts: Counter[str]) -> list[Subject]:
    """A job's subjects, less those that compile to the baseline's code and data, which are only counted."""
    ours, theirs = benches.tested.compiler, benches.baseline and benches.baseline.compiler
    has_programs = any(suffix_of(each.path) for each in job.recipe.sources)
    if not theirs or has_programs or _release_and_processor(theirs) != _release_and_processor(ours):
        return list(sampler.subjects())
    seconds, path = benches.tested.target.compile_seconds, _cache_file(job, theirs)
    # If the baseline's code is cached, the subjects are made only when one must be judged.
    subjects = functools.cache(lambda: list(sampler.subjects()))
    sources = functools.cache(
        lambda: sources_of([each.case.test for each in subjects()], common_language([ours]))
    )
    if not (plain := _load(path)):
        plain = _BaselineCode(
            sources(), codes_of(sources(), theirs, seconds, job.entry.baseline_is_same_build)
        )
        if path and len(subjects()) == job.recipe.count:
            _save(plain, path)
    watched = replace(ours, command=("env", job.entry.watch, *ours.command)) if job.entry.watch else ours
    compiled = {at: source for at, source in plain.sources.items() if plain.codes[at] is not None}
    codes = codes_of(compiled, watched, seconds, job.entry.baseline_is_same_build)
    counts["changed"] += sum(codes[at] != plain.codes[at] for at in codes)
    if job.number % _WHOLE_PERIOD == 0:
        return subjects()
    same = {compiled[at] for at, code in codes.items() if code and code == plain.codes[at]}
    counts.update(subjects=len(same), unchanged=len(same))
    if len(same) == len(plain.sources):
        return []
    wanted = set(plain.sources.values()) - same
    return [each for at, each in enumerate(subjects()) if sources()[at] in wanted]


def _release_and_processor(compiler: Compiler) -> tuple[object, ...]:
    """The same instructions may be atomic on one processor and not on another."""
    processor = [word for word in compiler.command if word.startswith("-m") and word != "-mllvm"]
    return compiler.family, compiler.version, processor, language_of(compiler)


def _cache_file(job: Job, baseline: Compiler) -> Path | None:
    if not job.entry.baseline_cache:
        return None
    span = positions(job.batch, job.limits.batch)
    texts = [
        each.text or Source.shipped(each.path).text for each in job.recipe.sources
    ]  # a user may edit them
    key = (baseline.key, job.entry.target.method, job.seed, span.start, span.stop, *texts)
    # Another release draws other subjects, and none of them would be judged.
    return job.entry.baseline_cache / digest(version("c4py"), _FORMAT, *key)


def _load(path: Path | None) -> _BaselineCode | None:
    """One that is damaged or half written fails its checksum, and is made again."""
    with contextlib.suppress(OSError, EOFError, InputError, zlib.error):
        if path:
            return convert(_BaselineCode, parse_json(gzip.decompress(path.read_bytes())), "cache")
    return None


def _save(plain: _BaselineCode, path: Path) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(json.dumps(vars(plain)).encode()))
