"""Reduce a source file, or one of each group in a folder of them."""

import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from c4py.api.reducing import Listener, Request
from c4py.api.reducing.tests import reduce_test
from c4py.api.triage_results import Reduction
from c4py.config import Config
from c4py.quantities import plural
from c4py.system.disk import make_output_folder
from c4py.system.signals import Stopped
from c4py.triage.reduction.files import ReducedFile, reduce_file, save_file
from c4py.triage.user_files import FileFailure, failure_in, starts_threads
from isolate.inputs.source_files import open_source_file
from litmus.errors import EnvironmentFailure, InputError

#: Progress is told each time that the size has fallen to this share.
_TOLD_AT = 0.7


def reduce_source_file(path: Path, request: Request, config: Config, listener: Listener) -> Reduction:
    """A program with threads is explored first, and is compared by its runs if that finds no fault."""
    deadline, limit = time.time() + request.seconds, config.limits.compile_seconds
    file, doubt = open_source_file(path), None
    if not request.good and starts_threads(file, request.cc, limit):
        try:
            if (explored := reduce_test(path, request, config, listener)).reproduced:
                return explored
        except (EnvironmentFailure, InputError) as error:
            doubt = error
    if failure := failure_in(file, request.cc, request.good, limit):
        return _saved(failure, _reduced(failure, deadline, request, listener), [failure], request.out)
    if doubt:
        raise doubt
    return Reduction(path=str(path.absolute()), reproduced=False)


def reduce_files(
    files: Sequence[Path], request: Request, config: Config, listener: Listener
) -> Iterator[Reduction]:
    """The groups share the time, and what one leaves goes to the rest."""
    deadline, groups, unjudged = time.time() + request.seconds, dict[object, list[FileFailure]](), []
    limit, may_run = config.limits.compile_seconds, bool(request.good)
    for path in files:
        try:
            failure = failure_in(open_source_file(path), request.cc, request.good, limit, may_run)
        except InputError as error:
            listener.bad_file(path, error)
        except EnvironmentFailure as error:
            unjudged.append(f"{path} could not be judged: {error}")
            listener.progress(unjudged[-1])
        else:
            if failure:
                groups.setdefault(failure.group, []).append(failure)
            else:
                yield Reduction(path=str(path.absolute()), reproduced=False)
    if unjudged and not groups:
        raise EnvironmentFailure(unjudged[0])
    listener.progress(f"{plural(len(groups), 'group')} among {plural(len(files), 'file')}")
    results: dict[tuple[str, str], Reduction] = {}
    for done, group in enumerate(groups.values()):
        first = min(group, key=lambda failure: len(failure.source))
        share = (deadline - time.time()) / (len(groups) - done)
        try:
            reduced = _reduced(first, time.time() + share, request, listener)
        except EnvironmentFailure as error:  # it must not cost the other groups their results
            reduced = ReducedFile(first, notes=(f"{first.file.path} could not be reduced: {error}",))
        # Failures whose titles could not tell are one if they come down to the same source.
        key = (reduced.failure.signature.title, reduced.failure.source)
        if same := results.get(key):
            results[key] = replace(same, inputs=(*same.inputs, *_paths(group)))
        else:
            results[key] = _saved(first, reduced, group, request.out)
            listener.progress(f"  saved in {results[key].path}")
    yield from results.values()


def _reduced(first: FileFailure, deadline: float, request: Request, listener: Listener) -> ReducedFile:
    make_output_folder(request.out)
    best, told = first.source, len(first.source)

    def on_smaller(source: str) -> None:
        nonlocal best, told
        if len(best := source) < _TOLD_AT * told:
            listener.progress(f"  {plural(told := len(source), 'character')}")

    listener.progress(f"Reducing {plural(told, 'character')} of {first.file.path}")
    try:
        return reduce_file(first, deadline, request.tools, on_smaller)
    except (KeyboardInterrupt, Stopped, EnvironmentFailure):
        if best is not first.source:
            listener.progress(
                f"The best so far is kept in {save_file(replace(first, source=best), request.out)}"
            )
        raise


def _paths(group: Sequence[FileFailure]) -> tuple[str, ...]:
    return tuple(str(each.file.path.absolute()) for each in group)


def _saved(first: FileFailure, result: ReducedFile, group: Sequence[FileFailure], out: Path) -> Reduction:
    last, folder = result.failure, save_file(result.failure, out).absolute()
    return Reduction(
        path=str(folder),
        reproduced=True,
        id=folder.name,
        kind=last.kind,
        cc=last.compiler.text,
        title=last.signature.title,
        reduced=result.finished,
        file=str(folder / last.compiler.source),
        text=last.source,
        characters_before=len(first.source),
        characters=len(last.source),
        inputs=_paths(group),
        notes=(
            *result.notes,
            *([_going_on(last, folder)] if result.reducible and not result.finished else []),
        ),
    )


def _going_on(failure: FileFailure, folder: Path) -> str:
    good = ["--good", failure.reference.text] if failure.reference else []
    command = shlex.join(["c4py", "reduce", str(folder), "--cc", failure.compiler.text, *good])
    return f"it may shrink further, and this goes on from here: {command}"
