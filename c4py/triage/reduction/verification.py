"""Turn the result of shrinking into a finding, once it has failed again as it will be stored."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from c4py.finding.finding import Finding
from c4py.triage.reduction.trial import THOROUGH, OutOfTime, Sighting, Trial, stepping_back, with_limit
from harness.bench import Bench
from harness.judge import confirm
from harness.observation import Effort
from litmus.condition import Condition, Quantifier, one_of_states, sorted_states
from litmus.errors import InputError
from litmus.syntax import parse_test
from litmus.test import Test

_SUFFIX = "_reduced"
_SIGHTINGS, _SECONDS = 1000, 1.0


def verified(
    failure: Finding, history: Sequence[tuple[Test, Bench]], trial: Trial, deadline: float
) -> Finding | None:
    """The smallest test of ``history`` that fails alone, with nothing made opaque, under the full limits."""
    trial.deadline, trial.hang_seconds = max(deadline, time.time() + _SECONDS), Effort.hang_seconds
    with suppress(OutOfTime):
        for back, (test, bench) in stepping_back(history):
            test = replace(test, name=failure.origin.source.removesuffix(_SUFFIX) + _SUFFIX)
            if found := _measured(test, with_limit(bench, failure.target.compile_seconds), trial):
                target = replace(
                    failure.target, partners=bench.target.partners, weakenings=bench.target.weakenings
                )
                finding = replace(failure, target=target, flags=bench.flags, reduced=not back)
                return _with_condition(replace(finding, case=found.case, seen=found.seen))
    return None


def _measured(test: Test, bench: Bench, trial: Trial) -> Sighting | None:
    (found,) = trial.look([test], bench, trial.long_effort(_SECONDS / 2, _SIGHTINGS))
    if not found and trial.by_chance:
        (found,) = trial.look([test], bench, trial.effort(THOROUGH**2))
    with suppress(InputError):  # the compiler was right to refuse it
        if found and confirm(found.case, found.seen, bench).verdict.failed:
            return found
    return None


def _with_condition(finding: Finding) -> Finding:
    """The test's condition names the commonest forbidden state, for people and for herd7."""
    test, seen = finding.case.test, finding.seen
    if not seen.forbidden:
        return finding
    state = max(sorted_states(seen.forbidden), key=lambda each: seen.histogram.get(each, 0))
    condition = Condition(Quantifier.EXISTS, one_of_states(test.variables, [state]))
    named = replace(test, condition=condition)
    try:
        parse_test(named.text, layout=test.layout)
    except InputError:  # a wrong long double may be one that no test can spell
        return finding
    return replace(finding, case=replace(finding.case, test=named))
