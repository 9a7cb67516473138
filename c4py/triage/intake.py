"""Make a finding of a litmus file that a user brings."""

from dataclasses import replace
from pathlib import Path

from c4py.bench import Bench
from c4py.finding import Finding, Origin
from c4py.judge import case_of, confirm
from c4py.observation import Case, Effort, Verdict
from c4py.triage.titles import untriaged_title
from litmus.cat import load_model
from litmus.errors import EnvironmentFailure, InputError
from litmus.syntax import read_test

_ENOUGH_SIGHTINGS = 20
_ORACLE_SECONDS = 60.0


def failure_of(path: Path, bench: Bench, model: str, seconds: float) -> Finding | None:
    """None if the test does not fail within ``seconds``."""
    test = read_test(path)
    case = case_of(test, load_model(model), _ORACLE_SECONDS)
    if not isinstance(case, Case):
        raise InputError(f"the test cannot be judged: {case.message}", str(path))
    (seen,) = bench.observe([case], Effort(seconds=seconds, stop_after=_ENOUGH_SIGHTINGS))
    seen = confirm(case, seen, bench)
    if seen.verdict is Verdict.UNKNOWN:
        raise EnvironmentFailure(f"{path}: the test could not be judged: {seen.message}")
    if not seen.verdict.failed:
        return None
    stored = str(Path(model).absolute()) if Path(model).is_file() else model
    base = bench.base
    failure = Finding(
        "", case, seen, bench.target, (), base.banner, base.arch.name, stored, Origin(test.name, test.text)
    )
    return replace(failure, title=untriaged_title(failure))
