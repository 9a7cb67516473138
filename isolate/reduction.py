"""Shrink a failing file before it is measured, so that less of the compiler runs for no reason."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from isolate.failure import Failure, Kind, Outcome
from isolate.judging.miscompiles import SameMiscompile
from isolate.judging.sanitizers import WARNINGS, doubts_in, with_warnings
from litmus.errors import EnvironmentFailure
from targets.compilers.compile import attempt
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from transforms.shrink import shrink_ir, shrink_text

#: The last few tokens cost most and tell least. So a reduction gets this many tries, and as many again
#: each time that the file is halved.
_TRIES = 40
#: A miscompiled program of fewer characters is left as it is: each gain needs six builds to vouch for it.
_SMALL = 600


def reduced(failure: Failure, forms: Callable[[], Sequence[str]], good: Compiler, deadline: float) -> Failure:
    """It starts from the first of the file's ``forms`` that fails. Under ``good`` the program is right."""
    enough = _SMALL if failure.kind is Kind.WRONG_CODE else 0
    # Of a hang, each gain would take the whole limit of a compile.
    if failure.kind is Kind.HANG or len("".join(failure.source.split())) < enough:
        return failure
    best = failure.source
    with suppress(EnvironmentFailure, TimeoutError):
        guard = _same_miscompile if failure.kind is Kind.WRONG_CODE else _same_symptom
        holds = guard(failure, good)
        if not holds or not (start := next(filter(holds, forms()), None)):
            return failure
        size, tries = len(start), 0

        def fails(sources: Sequence[str]) -> list[bool]:
            nonlocal tries
            tries += len(sources)
            if time.monotonic() > deadline or tries > _TRIES * (1 + math.log2(len(start) / size)):
                raise TimeoutError
            return list(map(holds, sources))

        for best in (shrink_ir if failure.compiler.takes_ir else shrink_text)(start, fails, 1):
            size = min(size, max(1, len(best)))
            if size < enough:
                break
    if best == failure.source or failure.ask(source=best).outcome is not Outcome.FAIL:
        return failure
    return replace(failure, source=best, unreduced=failure.source)


def _same_miscompile(failure: Failure, good: Compiler) -> Callable[[str], bool] | None:
    """None if no sanitizer can keep the program well defined."""
    if failure.compiler.takes_ir:
        return None
    same = SameMiscompile(failure.source, failure.compiler, good, failure.seconds)
    return same if same.referees.able else None


def _same_symptom(failure: Failure, good: Compiler) -> Callable[[str], bool]:
    """A valid program must stay one, or the compiler's recovery from errors would be measured."""
    checking = good if good.takes_ir else with_warnings(good).with_flags(WARNINGS)
    first = attempt(checking, failure.source, failure.seconds)

    def holds(source: str) -> bool:
        if failure.ask(source=source).outcome is not Outcome.FAIL:
            return False
        if first.status is not Status.OK:
            return True
        compiled = attempt(checking, source, failure.seconds)
        return compiled.status is Status.OK and not doubts_in(compiled.messages) - doubts_in(first.messages)

    return holds
