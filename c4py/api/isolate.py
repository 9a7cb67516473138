"""``isolate``: rank the compiler's source files or functions to blame."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, keywords_for_flags
from c4py.api.results import Isolation, Suspect
from c4py.api.settings import fresh_config
from c4py.config import Config
from c4py.finding.finding import Finding
from c4py.finding.folder import RECORD
from c4py.triage.kept_commit import commit_for
from c4py.triage.stored import edit_warning, open_finding
from c4py.triage.user_files import doubt_a_run_of_threads, source_file_at
from isolate.failure import Failure
from isolate.settings import LEVELS, MAX_WITNESSES, Level, Plan
from litmus.errors import InputError

if TYPE_CHECKING:
    from isolate.isolation import Isolated


def isolate(
    path: StrPath,
    *,
    cc: str | None = None,
    good: str | None = None,
    level: Literal["file", "function"] | None = None,
    time: float | None = None,
    witnesses: int | None = None,
    seed: int = 0,
    coverage: bool = True,
    config: StrPath | None = None,
    checkout: StrPath | None = None,
    commit: str | None = None,
) -> Isolation:
    """Rank what is to blame for a finding's folder, or for a file that ``cc`` crashes on or miscompiles.

    ``level``, ``time`` and ``witnesses`` are by default the config's, or else "file", 120 seconds and 20.
    What a ``commit`` of ``checkout`` changed is evidence; by default, the one that `bisect` kept.
    """
    path = arguments.path("path", path, "the path of a source file or of a finding's folder")
    cc = arguments.optional(arguments.words, "cc", cc)
    good = arguments.optional(arguments.words, "good", good)
    if level not in (None, *LEVELS):
        raise arguments.refusal("level", "'file' or 'function'", level)
    time = None if time is None else arguments.seconds(time)
    witnesses = None if witnesses is None else arguments.integer("witnesses", witnesses, 0, MAX_WITNESSES)
    seed, coverage = arguments.seed(seed), arguments.switch("coverage", coverage)
    checkout = arguments.optional(arguments.path, "checkout", checkout)
    commit = arguments.optional(arguments.revision, "commit", commit)
    with environment_failures(), keywords_for_flags():
        settings = fresh_config(config)
        plan = plan_of(settings, time, witnesses, seed, coverage)
        found, notes = _inquire(path, cc, good, replace(plan, commit=commit_for(path, checkout, commit)))
        if not found:
            doubt_a_run_of_threads(path, cc, plan.compile_seconds)
            return Isolation(reproduced=False, notes=notes)
        (failure, inquiry), chosen = found, Level(level or settings.isolating.level)
        ranked = inquiry.refined(failure, chosen, settings.llm) if settings.llm else inquiry.ranked()
    return Isolation(
        reproduced=True,
        ranking=tuple(Suspect(**vars(row)) for row in ranked.rows(chosen)),
        kind=failure.kind.value,
        cc=ranked.cc,
        toolchain=ranked.toolchain,
        guilty_pass=ranked.guilty_pass,
        stack=ranked.stack,
        witnesses=ranked.witnesses,
        notes=(*notes, *ranked.notes),
        seconds=ranked.seconds,
        step=ranked.step,
        reduced=ranked.reduced,
    )


def _inquire(
    path: Path, cc: str | None, good: str | None, plan: Plan
) -> tuple[tuple[Failure, "Isolated"] | None, tuple[str, ...]]:
    """With the warnings that the command would print."""
    from c4py.triage.isolation import isolate_finding  # slow to load, and the API loads this module
    from isolate.isolation import isolate_file

    if file := source_file_at(path):
        return isolate_file(file, cc, good, plan), ()
    finding = open_to_isolate(path)
    if good:
        raise InputError("good is for a source file; a finding is judged by its model", str(path))
    warning = edit_warning(finding, path)
    return isolate_finding(finding, plan, cc), (warning,) if warning else ()


def plan_of(config: Config, seconds: float | None, witnesses: int | None, seed: int, coverage: bool) -> Plan:
    """What is given overrides the config."""
    wanted = config.isolating
    witnesses = wanted.witnesses if witnesses is None else witnesses
    return Plan(
        seconds or wanted.seconds, witnesses, wanted.builds, coverage, seed, config.limits.compile_seconds
    )


def open_to_isolate(path: Path) -> Finding:
    if path.is_file() and path.name != RECORD:
        hint = "; `c4py reduce FILE --cc CMD` makes a finding of a test" if path.suffix == ".litmus" else ""
        raise InputError(f"neither a finding's folder nor a source of C, C++ or IR{hint}", str(path))
    return open_finding(path)
