"""Make a finding of a litmus file or a whole program that a user brings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from c4py.finding.finding import Finding, Origin
from c4py.finding.signature import UNGROUPED
from c4py.triage.groups import untriaged_signature
from c4py.triage.retrial import why_no_state_shows
from harness.bench import Bench, open_bench
from harness.judge import case_of, confirm
from harness.language import in_language, layout_of
from harness.observation import Case, Effort, Verdict
from harness.programs.program import read_program, suffix_of
from harness.target import METHODS, Target
from litmus.cat import load_model
from litmus.errors import EnvironmentFailure, InputError
from litmus.syntax import read_test

_ENOUGH_SIGHTINGS = 20
_ORACLE_SECONDS = 60.0


def benches_for(target: Target, method: str | None) -> list[Bench]:
    """That of the method or the machine that was asked for, or else each that works, in the order to try."""
    if method or target.machine:
        return [open_bench(replace(target, method=method or target.method))]
    benches: list[Bench] = []
    obstacles = []
    for each in METHODS:
        try:
            if not (benches and replace(target, method=each).only_compiles):
                benches.append(open_bench(replace(target, method=each)))
        except EnvironmentFailure as obstacle:
            obstacles.append(obstacle)
    if not benches:
        raise obstacles[0]
    # A run under qemu-user cannot show a missing fence and would use up its time, so check goes first.
    return sorted(benches, key=lambda bench: bench.target.runs and bench.machine.facts().emulated)


def failure_of(path: Path, benches: Sequence[Bench], model: str, seconds: float) -> Finding | None:
    """On the first bench where the test fails within ``seconds``. None if there is no such bench."""
    case, doubts = _case_at(path, benches[0], model), []
    for bench in benches:
        (seen,) = bench.observe([case], Effort(seconds=seconds, stop_after=_ENOUGH_SIGHTINGS))
        seen = confirm(case, seen, bench)
        if seen.verdict in (Verdict.RACY, Verdict.ASSERTION_FAILS):
            raise InputError(
                f"no compiler is to blame, since the source is at fault: {seen.message}", str(path)
            )
        if seen.verdict.failed:
            stored = str(Path(model).absolute()) if Path(model).is_file() else model
            case = bench.own(case)
            base, origin = bench.base, Origin(case.test.name, case.test.text)
            failure = Finding(
                UNGROUPED, case, seen, bench.target, (), base.banner, base.arch.name, stored, origin
            )
            return replace(failure, signature=untriaged_signature(failure))
        if seen.verdict is Verdict.UNKNOWN:
            doubts.append(seen.message)
        elif weakness := why_no_state_shows(case, bench):
            doubts.append(weakness)
    if len(doubts) == len(benches):
        raise EnvironmentFailure(f"{path}: the test could not be judged: {'; '.join(doubts)}")
    return None


def _case_at(path: Path, bench: Bench, model: str) -> Case:
    if suffix_of(path):  # its states depend on the compiler's macros and target, so the bench finds them
        return Case(read_program(path), frozenset(), model=model)
    test = in_language(read_test(path, layout_of(bench.base)), bench.language)
    case = case_of(test, load_model(model), _ORACLE_SECONDS)
    if not isinstance(case, Case):
        raise InputError(f"the test cannot be judged: {case.message}", str(path))
    return case
