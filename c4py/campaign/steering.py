"""Keep most of a job's subjects from hitting the faults that its compiler is known to have.

A subject that has such a fault's operation gets the workaround, and so still tests all else about the
operation. Where there is none, it is left out. Some stay as they are, for faults that the workaround hides.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from c4py.campaign.supply import Subject
from c4py.triage.causes.known import Known, may_show
from harness.observation import Verdict
from transforms.shrink.workarounds import Workaround, worked_around

_MOST_STEERED = 0.8
#: The share that is steered is the fault's hit rate times this, so a fault that seldom shows costs no tests.
#: It is lower where a failure costs little and steering costs the whole test.
_FACTOR, _FACTOR_TO_LEAVE_OUT = 10, 2


@dataclass
class Steered:
    subjects: list[Subject] = field(default_factory=list)
    left_out: int = 0
    tried: Counter[str] = field(default_factory=Counter)  # by fault, the subjects that may still hit it


def steer(subjects: Sequence[Subject], known: Sequence[Known], rng: random.Random) -> Steered:
    result = Steered()
    for subject in subjects:
        near, draw = [each for each in known if may_show(each.cause, subject.case.test)], rng.random()
        # The first is never steered, so that a job always judges something.
        avoided = [each for each in near if draw < _share(each)] if result.subjects else []
        if any(map(_has_no_workaround, avoided)):
            result.left_out += 1
            continue
        if (rewritten := _rewritten(subject, avoided)) is subject:
            avoided = []
        result.subjects.append(rewritten)
        result.tried.update(each.id for each in near if each not in avoided)
    return result


def _has_no_workaround(known: Known) -> bool:
    return known.cause.kind.at_compile_time or Workaround.REMOVE in known.cause.workarounds


def _share(known: Known) -> float:
    kind = known.cause.kind
    if kind in (Verdict.COMPILER_TIMEOUT, Verdict.RUN_TIMEOUT):  # its hits mostly go unproved and uncounted
        return _MOST_STEERED
    is_cheap = _has_no_workaround(known) and not kind.at_compile_time
    return min(_MOST_STEERED, known.hit_rate * (_FACTOR_TO_LEAVE_OUT if is_cheap else _FACTOR))


def _rewritten(subject: Subject, known: Sequence[Known]) -> Subject:
    test = original = subject.case.test
    for cause in (each.cause for each in known):
        test = worked_around(test, cause.operations, cause.workarounds[:1]) or test
    if test is original or test.variables != original.variables:
        return subject
    return replace(subject, original=test, case=replace(subject.case, test=test), trace=None, rewritten=True)
