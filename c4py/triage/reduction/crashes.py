"""Reduce a C file that makes a compiler crash or hang, as text."""

import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from c4py.findings.folder import REPORT, parent_with_room
from c4py.system.disk import write_whole
from c4py.triage.c_files import Crash
from c4py.triage.interestingness import SCRIPT, interestingness_script
from c4py.triage.reduction.trial import OutOfTime, hurried, stepping_back
from c4py.triage.report import c_file_report
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import attempt
from targets.compilers.diagnosis import Status
from transforms.shrink import shrink_text


def reduce_crash(crash: Crash, seconds: float, workers: int, on_smaller: Callable[[str], None]) -> Crash:
    """The smallest source found within ``seconds`` that fails in the same way, also when compiled again."""
    deadline, history, finished = time.time() + seconds, [], False
    limit = HANG_FACTOR * hurried(crash.seconds) if crash.compiled.status is Status.TIMEOUT else crash.seconds

    def shows(source: str) -> bool:
        return crash.same(attempt(crash.compiler, source, limit))

    with ThreadPoolExecutor(workers) as pool, suppress(OutOfTime):

        def fails(sources: Sequence[str]) -> list[bool]:
            if time.time() > deadline:
                raise OutOfTime
            return list(pool.map(shows, sources))

        for source in shrink_text(crash.source, fails, workers):
            history.append(source)
            on_smaller(source)
        finished = True
    # Under the short limit a hang may have slid into a compile that is only slow.
    for back, source in stepping_back(history):
        if crash.same(again := attempt(crash.compiler, source, HANG_FACTOR * crash.seconds)):
            return replace(crash, source=source, compiled=again, reduced=finished and not back)
    return crash


def save_crash(crash: Crash, original: Path, out: Path) -> Path:
    """Makes a new folder under ``out``."""
    compiler, compiled = crash.compiler, crash.compiled
    name = crash.signature.id(compiled.status)
    folder = parent_with_room(out, name) / name
    (folder / "origin").mkdir(parents=True)
    shutil.copyfile(original, folder / "origin" / original.name)
    write_whole(folder / compiler.source, crash.source)
    write_whole(folder / REPORT, c_file_report(crash.signature, crash.source, compiler, compiled))
    script = interestingness_script(
        compiler, compiled.status, compiled.title, compiled.messages, crash.seconds
    )
    write_whole(folder / SCRIPT, script, executable=True)
    return folder
