"""Hand a finding, or a bug of a labelled set, to ``isolate``."""

import hashlib

from c4py.finding.finding import Finding
from c4py.triage.retrial import effort_to_see, retrial_of
from c4py.triage.stored import open_finding
from harness.observation import Effort, Verdict
from harness.programs.program import WholeProgram
from isolate.failure import Failure
from isolate.isolation import Isolated, isolate_file, isolate_program, isolate_test
from isolate.judging.litmus_tests import LitmusTrial
from isolate.judging.whole_programs import program_failure
from isolate.ranking.labelled import Bug
from isolate.settings import Plan
from litmus.errors import EnvironmentFailure, InputError

#: The least and the most time for a run to show a failure that comes by chance.
_RUN_SECONDS = (0.3, 10.0)


def trial_of(finding: Finding) -> LitmusTrial:
    effort = effort_to_see(finding, *_RUN_SECONDS)
    return LitmusTrial(finding.case, finding.seen, finding.target, finding.flags, finding.model, effort)


def isolate_finding(finding: Finding, plan: Plan, cc: str | None = None) -> tuple[Failure, Isolated] | None:
    """With ``cc`` in place of its own compiler. None if the test passes."""
    retrial = retrial_of(finding, cc)
    if isinstance(program := finding.case.test, WholeProgram):
        trial = None
        failure = program_failure(retrial.finding.bench().build(program), finding.model, finding.kind)
    else:
        trial = trial_of(retrial.finding)
        failure = trial.failure()
    if not failure:
        seen = retrial.observe(trial.effort if trial else Effort())
        if seen.verdict is Verdict.OK:
            return None
        reason = (
            seen.message
            if seen.verdict is Verdict.UNKNOWN
            else f"{seen.verdict} showed, but not when it was to be measured"
        )
        raise EnvironmentFailure(f"the test could not be judged: {reason}")
    isolated = isolate_test(trial, failure, plan) if trial else isolate_program(failure, plan)
    if not finding.reduced:
        isolated = isolated.noting("the finding is not reduced; after `c4py reduce` its ranking is sharper")
    if finding.target.partners:
        isolated = isolated.noting(f"of the mixed compilers, only {isolated.cc} was examined")
    return failure, isolated


def isolate_bug(bug: Bug, plan: Plan) -> tuple[Failure, Isolated] | None:
    """None if the failure does not show."""
    if not bug.cc:
        return isolate_finding(open_finding(bug.path), plan)
    if not bug.path.is_file():
        raise InputError("no such file; is --root right?", str(bug.path))
    if bug.sha256 and hashlib.sha256(bug.path.read_bytes()).hexdigest() != bug.sha256.lower():
        raise InputError("it is not the file that was labelled: its sha256 differs", str(bug.path))
    # The label says that the compiler is at fault, whatever the sanitizers think of the test.
    return isolate_file(bug.path, bug.cc, bug.good, plan, sanitize=False)
