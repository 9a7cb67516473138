"""``fuzz``: run a campaign."""

from collections.abc import Callable, Iterable
from pathlib import Path
from time import monotonic

from c4py.api import arguments
from c4py.api.arguments import StrPath
from c4py.api.errors import environment_failures, refuse_file
from c4py.api.findings import as_finding
from c4py.api.settings import fresh_config
from c4py.api.triage_results import Campaign
from c4py.campaign.entries import CompilerOptions
from c4py.campaign.progress import Snapshot
from c4py.campaign.session import Overrides, run_session
from c4py.campaign.store import StoreReader
from c4py.config import MAX_STEPS, Config
from c4py.finding.folder import Listed
from litmus.errors import EnvironmentFailure, InputError


def fuzz(
    tests: StrPath | Iterable[StrPath] = (),
    *,
    cc: str | Iterable[str] = (),
    time: float | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    on: str | None = None,
    model: StrPath | None = None,
    method: str | Iterable[str] = (),
    steps: int | None = None,
    baseline: str | None = None,
    max_findings: int | None = None,
    reduce: bool = True,
    jobs: int | None = None,
    config: StrPath | None = None,
) -> Campaign:
    """Grow tests, compile them with random flags, judge them, and keep what fails in the folder ``out``.

    ``tests`` are files or folders; with none it generates them. What is not given is the config's.
    """
    started, optional = monotonic(), arguments.optional
    given = Overrides(
        paths=tuple(arguments.path("tests", each) for each in arguments.several("tests", tests)),
        seconds=None if time is None else arguments.seconds(time),
        seed=None if seed is None else arguments.seed(seed),
        out=optional(arguments.path, "out", out),
        model=optional(arguments.model, "model", model),
        steps=None if steps is None else arguments.integer("steps", steps, 0, MAX_STEPS),
        max_findings=optional(arguments.integer, "max_findings", max_findings),
        no_reduce=not arguments.switch("reduce", reduce),
        jobs=optional(arguments.integer, "jobs", jobs),
    )
    compilers = CompilerOptions(
        tuple(arguments.words("cc", each) for each in arguments.several("cc", cc)),
        optional(arguments.machine, "on", on),
        optional(arguments.words, "baseline", baseline),
        tuple(arguments.method("method", each) for each in arguments.several("method", method)),
    )
    with environment_failures():
        settings, progress = given.applied_to(fresh_config(config)), _Quiet()
        summary = run_session(settings, compilers, progress, started, heed_signals=False)
        assert summary  # a bad file has raised
        if summary.trouble:
            raise EnvironmentFailure(summary.trouble)
        with StoreReader(settings.out) as store:
            hits = store.hits()
    return Campaign(
        findings=tuple(as_finding(found, max(1, hits[found.id])) for found in summary.findings),
        doubt=summary.doubt,
        subjects=summary.subjects,
        iterations=summary.iterations,
        seconds=summary.seconds,
        seed=summary.seed,
        counts=summary.counts,
        reasons=summary.reasons,
        notes=tuple(progress.notes),
    )


class _Quiet:
    def __init__(self) -> None:
        self.notes: list[str] = []

    def begin(self, config: Config) -> None:
        pass

    def update(self, snapshot: Callable[[], Snapshot]) -> None:
        pass

    def note(self, text: str) -> None:
        self.notes.append(text)

    def bad_file(self, path: Path, error: InputError) -> None:
        refuse_file(path, error)

    def finding(self, found: Listed) -> None:
        pass

    def close(self) -> None:
        pass
