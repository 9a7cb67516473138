"""Tell whether a known fault explains a failure, in a few compiles and with no reduction.

It does if the compiler fails the fault's own test under the same flags, and if the failure is cured by just
what cures that test.
"""

from collections.abc import Iterator, Sequence

from c4py.finding.cause import RootCause
from c4py.finding.finding import Finding
from c4py.triage.causes.crashes import crash_cause
from c4py.triage.causes.known import Known, may_show, options_in
from c4py.triage.causes.presence import survey, witness_case
from c4py.triage.causes.probe import Probe
from harness.bench import Bench
from harness.observation import Case, Verdict
from litmus.test import Test
from transforms.shrink.terms import plain_hidings
from transforms.shrink.workarounds import Workaround, fully_fenced, worked_around


class Recogniser:
    """For one compiler with its flags."""

    def __init__(self, known: Sequence[Known], bench: Bench, model: str) -> None:
        compilers, options = bench.target.compilers, set(options_in(bench))
        self._bench, self._model = bench, model
        self._known = [each for each in known if each.holds_for(compilers)]
        self.surveyed = survey(known, bench, model)
        #: Those that the compiler has.
        self.present = [
            each
            for each in self._known
            if self.surveyed.get(each.id, each.presence.get(compilers)) and options >= set(each.cause.options)
        ]
        self._shown: dict[tuple[str, str], bool | None] = {}  # by a fault's id and a method

    def suspects(self, test: Test) -> list[Known]:
        return [each for each in self.present if not each.cause.message and may_show(each.cause, test)]

    def explain(self, failure: Finding) -> Known | None:
        suspects = self.suspects(failure.case.test)
        if failure.kind.at_compile_time:
            if (cause := crash_cause(failure.seen, self._bench)).message:
                return next((each for each in self._known if each.cause.covers(cause)), None)
            return next((each for each in suspects if each.cause.kind is failure.kind), None)
        if not (suspects := [each for each in suspects if not each.cause.kind.at_compile_time]):
            return None
        probe = Probe(failure, self._bench)
        suspects = [each for each in suspects if each.cause.kind is probe.failure.kind]
        if (
            probe.failure.kind is Verdict.RUN_TIMEOUT
        ):  # each question would take as long as the proof of a hang
            return next(iter(suspects), None)
        suspects = self._showing(suspects, probe)
        alone = (each for each in suspects if is_cured_alike(each.cause, probe))
        return next(alone, None) or _together(suspects, probe)

    def _showing(self, known: Sequence[Known], probe: Probe) -> list[Known]:
        method, layout = probe.bench.target.method, self._bench.language.layout
        untried = [each for each in known if (each.id, method) not in self._shown]
        answers = probe.fails([witness_case(each.witness.test, layout, self._model) for each in untried])
        self._shown |= {(each.id, method): fails for each, fails in zip(untried, answers, strict=True)}
        return [each for each in known if self._shown[each.id, method]]


def is_cured_alike(cause: RootCause, probe: Probe) -> bool:
    """Each of the cause's workarounds cures the failure, and no narrower one does."""
    cures = [probe.with_workaround(cause.operations, each) for each in cause.workarounds]
    if Workaround.REMOVE not in cause.workarounds and not all(cures):
        return False
    # Nothing is left to judge of a test that has a race or never ends without the operation.
    expected = [*((case, False) for case in cures if case), *_other_answers(cause, probe)]
    return probe.fails([case for case, _ in expected]) == [fails for _, fails in expected]


def _other_answers(cause: RootCause, probe: Probe) -> Iterator[tuple[Case, bool]]:
    for each in plain_hidings(probe.test, cause.operations[0]):
        if each not in cause.workarounds and (case := probe.with_workaround(cause.operations, each)):
            yield case, True
    if Workaround.REMOVE in cause.workarounds and (case := probe.refined(fully_fenced(probe.test))):
        yield case, not cause.ordering


def _together(known: Sequence[Known], probe: Probe) -> Known | None:
    """The first of several, each of which would make the test fail without the others."""
    if len(known) < 2:
        return None
    test = probe.test
    for each in known:
        test = worked_around(test, each.cause.operations, each.cause.workarounds[:1]) or test
    alone = [probe.with_workaround(each.cause.operations, each.cause.workarounds[0]) for each in known]
    *singly, jointly = probe.fails([*alone, case := probe.judged(test)])
    return known[0] if all(singly) and (jointly is False or not case) else None
