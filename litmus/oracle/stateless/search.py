"""Explore a whole program under a model."""

import math
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from litmus.cat.terms import Check, Model, Role
from litmus.oracle.bytecode import fact_names
from litmus.oracle.engine import stateless_library
from litmus.oracle.explorer import MAX_STATES
from litmus.oracle.graph import MAX_EVENTS
from litmus.oracle.laws import laws_of
from litmus.oracle.stateless.answers import Answers
from litmus.oracle.stateless.code import Code, code_of, with_whole_accesses
from litmus.oracle.stateless.host import Host, Question
from litmus.oracle.stateless.protocol import Doubt, Failed, Restart, Threads
from litmus.oracle.stateless.results import Counts, Exploration, Failure, Raised, Trace
from litmus.unknown import Cause, TooLarge, Undecided, Unknown

#: What the process may grow by.
MAX_MEBIBYTES = 800
_PROGRESS_SECONDS = 0.2
#: After a doubt only a fault changes the answer. One is sought for so much more work: about a second's.
_WORK_AFTER_DOUBT = 2500
_WORK = {Question.STEP: 1, Question.PROGRESS: 25}
_GIVEN_UP = {
    Question.NOT_EXTENSIBLE: Unknown(
        Cause.UNSUPPORTED,
        "the model forbids an access that follows the latest write, and the search needs that",
    ),
    Question.TOO_LONG: Unknown(Cause.LIMIT, f"an execution is over the limit of {MAX_EVENTS} events"),
    Question.NO_MEMORY: Unknown(Cause.LIMIT, "the search ran out of memory"),
}

Progress = Callable[[Counts], None]


class _Stop(Exception):
    """The answer is known."""


def _peak_mebibytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def _misuse(trace: Trace, thread: int, freeing: int, write: int) -> Failure:
    end = Failed(trace.actions[freeing].misuse, trace.actions[write].origin)
    return Failure(replace(trace, ends={**trace.ends, thread: end}), thread)


class _Limits:
    """Time is ``time.thread_time``, so that a busy machine does not change an answer."""

    def __init__(self, seconds: float, progress: Progress | None) -> None:
        now = time.thread_time()
        self._deadline, self._next_report = now + seconds, now + _PROGRESS_SECONDS
        self._mebibytes, self._progress = _peak_mebibytes() + MAX_MEBIBYTES, progress

    def check(self, counts: Callable[[], Counts]) -> None:
        now = time.thread_time()
        if now > self._deadline:
            raise Undecided(Unknown(Cause.TIME, "the search ran out of time"))
        if now >= self._next_report:
            self._next_report = now + _PROGRESS_SECONDS
            if _peak_mebibytes() > self._mebibytes:
                raise TooLarge(f"the search is over the limit of {MAX_MEBIBYTES} MiB")
            if self._progress:
                self._progress(counts())


class _Search:
    """It lasts until the threads ask for a restart."""

    def __init__(self, model: Model, limits: _Limits, exhaustive: bool, restarts: int) -> None:
        self._model, self._limits, self._exhaustive, self._restarts = model, limits, exhaustive, restarts
        self._host, self.found = Host(), Exploration()
        self._raised = frozenset[Check]()
        self._steps = 0
        self._work_left = math.inf

    def counts(self) -> Counts:
        host = self._host
        return Counts(
            host.executions, host.blocked, host.cyclic, self._steps, host.model_runs, self._restarts
        )

    def run(self, threads: Threads[Any]) -> None:
        self._answers = Answers(threads, fact_names(self._model).keys())
        self._compile()
        self._host.run(self._answers, self._answer)

    def _compile(self) -> None:
        self._code: Code = code_of(self._model, tuple(self._answers.used), self._raised)
        self._host.use(self._code, self._answers.used)

    def _answer(self, question: Question, subject: int, a: int, b: int) -> int:
        self._work_left -= _WORK.get(question, 0)
        if self._work_left < 0:
            raise _Stop
        if question is Question.STEP:
            self._limits.check(self.counts)
            row = self._answers.follow(subject, a)
            self._steps = self._answers.steps
            if len(self._answers.used) != self._host.names:
                self._compile()
            return row
        if question is Question.PROGRESS:
            self._limits.check(self.counts)
        elif reason := _GIVEN_UP.get(question):
            raise Undecided(reason)
        else:
            self._note(question, subject, a, b)
            if question is Question.DOUBT and not self._exhaustive:
                self._work_left = _WORK_AFTER_DOUBT
        return 0

    def _note(self, question: Question, subject: int, a: int, b: int) -> None:
        found, shown = self.found, self._host.snapshot(self._answers)
        if question is Question.OUTCOME:
            if len(found.outcomes) == MAX_STATES:
                raise TooLarge(f"there are more than {MAX_STATES} outcomes")
            found.outcomes.setdefault(shown.outcome(), shown.trace)
        elif question is Question.HANG:
            found.hang = shown.trace()
        elif question is Question.DOUBT:
            doubt = shown.ends()[subject]
            assert isinstance(doubt, Doubt)
            found.unknown = doubt.reason
        elif question is Question.FAILURE:
            found.fault = found.fault or Failure(shown.trace(), subject)
        elif question is Question.MISUSE:
            found.fault = found.fault or _misuse(shown.trace(), subject, *shown.events(a), *shown.events(b))
        else:
            raised = Raised(shown.trace(), self._code.check_at(subject), shown.events(a, b))
            if raised.check.role is Role.FLAG:
                found.flags.append(raised)
            else:
                found.fault = found.fault or raised
            self._raised |= {raised.check}
            self._compile()
        if found.fault and not self._exhaustive:
            raise _Stop


def explore(
    threads: Threads[Any],
    model: Model,
    seconds: float = 10.0,
    progress: Progress | None = None,
    exhaustive: bool = False,
) -> Exploration:
    """After ``seconds`` of CPU time the answer is unknown. An ``exhaustive`` search goes on after a fault."""
    model = with_whole_accesses(model)
    stateless_library(), laws_of(model)  # the first calls build the engines, which is not this program's time
    limits, restarts = _Limits(seconds, progress), 0
    while True:
        search = _Search(model, limits, exhaustive, restarts)
        try:
            limits.check(search.counts)
            search.run(threads)
        except Restart:
            restarts += 1
            continue
        except Undecided as trouble:
            search.found.unknown = search.found.unknown or trouble.reason
        except _Stop:
            pass
        search.found.counts = search.counts()
        return search.found
