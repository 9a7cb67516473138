"""``reduce``: shrink a finding, a litmus test that fails, a source file or a folder of crashes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, keywords_for_flags, refuse_file
from c4py.api.reducing import OUT, SECONDS, Listener, Request
from c4py.api.reducing.files import reduce_files, reduce_source_file
from c4py.api.reducing.tests import reduce_finding, reduce_test
from c4py.api.settings import fresh_config
from c4py.api.triage_results import Reduction
from c4py.config import Config
from c4py.finding.folder import FINDINGS, RECORD, TEST, folder_of
from c4py.triage.user_files import source_file_at
from isolate.inputs.source_files import source_files_under
from litmus.errors import InputError


def reduce(
    path: StrPath,
    *,
    cc: str | None = None,
    good: str | None = None,
    time: float = SECONDS,
    out: StrPath = OUT,
    method: str | None = None,
    on: str | None = None,
    model: StrPath = "c11",
    tools: bool = True,
    config: StrPath | None = None,
) -> Reduction:
    """Shrink a finding in place, or a file into a new folder under ``out``.

    A folder of crashes gives one of each kind, as the result's ``groups``.
    """
    path, optional = (
        arguments.path("path", path, "a finding, or the path of a file or folder"),
        arguments.optional,
    )
    request = Request(
        optional(arguments.words, "cc", cc),
        optional(arguments.words, "good", good),
        arguments.seconds(time),
        arguments.path("out", out),
        optional(arguments.method, "method", method),
        optional(arguments.machine, "on", on),
        arguments.model("model", model),
        arguments.switch("tools", tools),
    )
    with environment_failures(), keywords_for_flags():
        results = list(
            reductions(path, request, fresh_config(config), Listener(lambda text: None, refuse_file))
        )
        if not _crashes_in(path):
            return results[0]
    groups = tuple(each for each in results if each.reproduced)
    return Reduction(
        path=str((request.out if groups else path).absolute()),
        reproduced=bool(groups),
        reduced=bool(groups) and all(each.reduced for each in groups),
        inputs=tuple(file for each in groups for file in each.inputs),
        groups=groups,
    )


def reductions(path: Path, request: Request, config: Config, listener: Listener) -> Iterator[Reduction]:
    """One, unless ``path`` is a folder of crashes."""
    if source := source_file_at(path):
        yield reduce_source_file(source, request, config, listener)
    elif files := _crashes_in(path):
        earlier = request.out.resolve()
        files = [file for file in files if earlier == path.resolve() or earlier not in file.resolve().parents]
        if not files:
            raise InputError(f"it has no source file but the earlier results in {request.out}", str(path))
        yield from reduce_files(files, request, config, listener)
    elif path.suffix.lower() == ".litmus" and not path.is_dir():
        yield reduce_test(path, request, config, listener)
    elif path.is_file() and path.name != RECORD:
        raise InputError(
            "not a .litmus file, a source of C, C++ or IR, or a compiler's crash report", str(path)
        )
    else:
        folder = folder_of(path)
        if replace(request, seconds=SECONDS, tools=True) != Request():
            raise InputError(
                "a finding shrinks in place, as it was found; --cc, --good, --on, --method, --model "
                f"and --out are for a file, such as its {TEST}",
                str(path),
            )
        yield reduce_finding(folder, request.seconds, listener)


def _crashes_in(path: Path) -> list[Path]:
    is_ours = any((path / name).exists() for name in (RECORD, TEST, FINDINGS)) or source_file_at(path)
    return source_files_under(path) if path.is_dir() and not is_ours else []
