"""Reduce a source file, or one of each group in a folder of them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from c4py.api.reducing import Listener, Request
from c4py.api.triage_results import Reduction
from c4py.config import Config
from c4py.quantities import plural
from c4py.system.disk import make_output_folder
from c4py.system.signals import Stopped
from c4py.triage.reduction.files import reduce_file, save_file
from c4py.triage.user_files import FileFailure, failure_in
from isolate.inputs.source_files import open_source_file
from litmus.errors import EnvironmentFailure, InputError

#: Progress is told each time that the size has fallen to this share.
_TOLD_AT = 0.7


def reduce_source_file(path: Path, request: Request, config: Config, listener: Listener) -> Reduction:
    deadline = time.time() + request.seconds
    if not (failure := _failure(path, request, config)):
        return Reduction(path=str(path.absolute()), reproduced=False)
    return _reduce_group([failure], deadline, request, listener)


def reduce_files(
    files: Sequence[Path], request: Request, config: Config, listener: Listener
) -> Iterator[Reduction]:
    """The groups share the time, and what one leaves goes to the rest."""
    deadline, groups, unjudged = time.time() + request.seconds, dict[object, list[FileFailure]](), []
    for path in files:
        try:
            failure = _failure(path, request, config)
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
    for done, group in enumerate(groups.values()):
        share = (deadline - time.time()) / (len(groups) - done)
        yield _reduce_group(group, time.time() + share, request, listener)


def _failure(path: Path, request: Request, config: Config) -> FileFailure | None:
    return failure_in(open_source_file(path), request.cc, request.good, config.limits.compile_seconds)


def _reduce_group(
    group: Sequence[FileFailure], deadline: float, request: Request, listener: Listener
) -> Reduction:
    first = min(group, key=lambda failure: len(failure.source))
    make_output_folder(request.out)
    best, told = first.source, len(first.source)

    def on_smaller(source: str) -> None:
        nonlocal best, told
        if len(best := source) < _TOLD_AT * told:
            listener.progress(f"  {plural(told := len(source), 'character')}")

    listener.progress(f"Reducing {plural(told, 'character')} of {first.file.path}")
    try:
        result = reduce_file(first, deadline, request.tools, on_smaller)
    except (KeyboardInterrupt, Stopped, EnvironmentFailure):
        if best is not first.source:
            listener.progress(
                f"The best so far is kept in {save_file(replace(first, source=best), request.out)}"
            )
        raise
    last, folder = result.failure, save_file(result.failure, request.out).absolute()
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
        inputs=tuple(str(each.file.path.absolute()) for each in group),
        notes=result.notes,
    )
