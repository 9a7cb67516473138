"""Whether subjects reach a mutant's site, and whether it changes their code."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from c4py.campaign.drawing import Drawing
from c4py.campaign.job import Job
from harness.digest import code_digests
from litmus.emit import HEADER, emit
from litmus.test import Test
from targets import Compiler, compile_batch
from targets.process import scratch_folder


@contextlib.contextmanager
def environment_with(variable: str, value: str) -> Iterator[None]:
    """For the compilers that start meanwhile. It stays out of the commands that findings keep."""
    os.environ[variable] = value
    try:
        yield
    finally:
        del os.environ[variable]


def sites_in(log: Path) -> set[int]:
    """Rewrites the log without its repeats, of which a campaign makes a great many."""
    if not log.exists():
        return set()
    with log.open("rb") as lines:
        sites = {int(line) for line in set(lines) if line.strip().isdigit()}
    log.write_text("".join(f"{site}\n" for site in sorted(sites)))
    return sites


def sources_of(tests: Sequence[Test]) -> dict[int, str]:
    return {number: emit(test, f"t{number}_").source for number, test in enumerate(tests)}


def codes_of(sources: Mapping[int, str], compiler: Compiler, seconds: float) -> dict[int, str | None]:
    """A digest of what each compiles to, or None if it does not compile."""
    units = compile_batch(compiler, HEADER, list(sources.values()), seconds).units
    digests = {prefix: digest for unit in units for prefix, digest in code_digests(unit.code).items()}
    return {number: digests.get(f"t{number}_") for number in sources}


def revisit(log_variable: str, job: Job) -> tuple[set[int], bool]:
    """The sites that a job reaches, and whether its compiler and its baseline differ on it."""
    drawing, log = Drawing(job), scratch_folder() / "sites"
    sources = sources_of([subject.case.test for subject in drawing.subjects()])
    seconds = job.limits.compile_seconds
    log.unlink(missing_ok=True)
    with environment_with(log_variable, str(log)):
        mutated = codes_of(sources, drawing.bench.compiler, seconds)
    return sites_in(log), mutated != codes_of(sources, drawing.probed.compiler, seconds)
