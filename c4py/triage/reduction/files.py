"""Reduce a user's file that crashes a compiler, hangs it or is miscompiled, and save the result."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from c4py.finding.folder import REPORT, parent_with_room
from c4py.system.disk import write_whole
from c4py.system.pool import usable_cores
from c4py.triage.interestingness import SCRIPT, interestingness_script
from c4py.triage.reduction.crashes import SameCrash, with_fewer_options
from c4py.triage.reduction.sources import reduce_source
from c4py.triage.reduction.tools import tool_for
from c4py.triage.reduction.trial import stepping_back
from c4py.triage.report import c_file_report
from c4py.triage.user_files import FileFailure
from isolate.judging.miscompiles import SameMiscompile
from isolate.judging.programs import ALIASING
from targets.compilers.compile import Compiled


@dataclass(frozen=True)
class ReducedFile:
    failure: FileFailure
    finished: bool = False
    notes: tuple[str, ...] = ()
    reducible: bool = True


def reduce_file(
    failure: FileFailure, deadline: float, with_tools: bool, on_smaller: Callable[[str], None]
) -> ReducedFile:
    """The smallest source found by the ``deadline`` that fails in the same way, also when tried again."""

    def reduced(
        interesting: Callable[[str], bool],
        verified: Callable[[str], Compiled | None],
        on_smaller: Callable[[str], None],
    ) -> ReducedFile:
        name, workers = failure.compiler.source, len(usable_cores())
        tool = tool_for(failure.compiler, name) if with_tools else None
        shrunk = reduce_source(failure.source, name, interesting, deadline, workers, on_smaller, tool)
        for back, source in stepping_back(shrunk.history):
            if compiled := verified(source):
                return ReducedFile(
                    replace(failure, source=source, compiled=compiled), shrunk.finished and not back
                )
        return ReducedFile(failure, shrunk.finished and not shrunk.history)

    if not failure.reference:
        crash = SameCrash(failure)
        result = reduced(crash, crash.verified, on_smaller)
        return replace(result, failure=with_fewer_options(result.failure, deadline))
    if failure.compiler.takes_ir:
        note = "it is not reduced, since no sanitizer can keep IR well defined"
        return ReducedFile(failure, notes=(note,), reducible=False)
    same = SameMiscompile(failure.source, failure.compiler, failure.reference, failure.seconds)
    notes = (*same.referees.notes, *([ALIASING] if same.needs_aliasing else []))

    def keep(source: str) -> None:
        same.keep(source)
        on_smaller(source)

    if same.referees.able:
        result = reduced(same, lambda source: failure.compiled if same(source) else None, keep)
    else:
        result = ReducedFile(failure, reducible=False)
        notes = (*notes, "it is not reduced, since no sanitizer passes it")
    compared = replace(
        failure.compiled, messages="\n\n".join([same.comparison(result.failure.source), *notes])
    )
    return replace(result, failure=replace(result.failure, compiled=compared), notes=notes)


def save_file(failure: FileFailure, out: Path) -> Path:
    """Makes a new folder under ``out``."""
    compiler, compiled = failure.compiler, failure.compiled
    name = failure.signature.id(failure.kind)
    folder = parent_with_room(out, name) / name
    (folder / "origin").mkdir(parents=True)
    for original in {failure.file.path, failure.file.source_path}:
        shutil.copyfile(original, folder / "origin" / original.name)
    write_whole(folder / compiler.source, failure.source)
    write_whole(folder / REPORT, c_file_report(failure.signature, failure.source, compiler, compiled))
    if not failure.reference:
        symptom = failure.signature.symptom
        script = interestingness_script(
            compiler, compiled.status, symptom, compiled.messages, failure.seconds
        )
        write_whole(folder / SCRIPT, script, executable=True)
    return folder
