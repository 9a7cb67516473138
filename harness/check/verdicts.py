"""Hold the states that a test's machine code or IR may reach to those that its source allows."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from harness.check.builds import Build, Mix, build
from harness.check.cache import explore
from harness.check.mixing import mixes
from harness.gaps import sort_out
from harness.observation import Case, Effort, Observation, Verdict
from litmus.condition import State
from litmus.errors import InputError
from litmus.oracle import Outcomes
from litmus.types import INT
from litmus.unknown import Cause, Unknown
from targets.code.slots import ENDLESS
from targets.compilers.compiler import PROBE_SECONDS, Compiler
from targets.compilers.front_end import front_end
from targets.machines import cores

_SECONDS = 10.0
#: However late it is, a test that was compiled is worth this long.
_SHORTEST = 0.1
#: Of a test's time, for libatomic's own code.
_LIBATOMIC_SHARE = 0.2
_TOO_MUCH = (Cause.TIME, Cause.LOOP, Cause.LIMIT)
_RACE = "the IR has a data race that the source has not, so any state may result"
_SMALL_TYPES = Unknown(Cause.UNSUPPORTED, "the test may mean something else where int has 16 bits")
_NEVER_ENDS = Unknown(Cause.ENDLESS, f"{ENDLESS}: no execution reaches its end")


@dataclass(frozen=True)
class Checked:
    """The histogram of ``seen`` has each state that the code may reach, with a count of 0."""

    seen: Observation
    build: Build
    #: The code that reaches the forbidden states, if there are any.
    witness: Mix | None = None
    mixes: int = 0  # that were explored, beside each compiler's own code
    complete: bool = False  # the code has no state beyond the histogram


def check(
    cases: Sequence[Case], compilers: Sequence[Compiler], compile_seconds: float, effort: Effort
) -> Iterator[Checked]:
    """Each test has ``effort.seconds`` of CPU time. Several compilers are also mixed."""
    builds = build([case.test for case in cases], compilers, compile_seconds)
    for case, each in zip(cases, builds, strict=True):
        cores.give_way()
        if failure := each.failure():
            compiler, compiled = failure
            if len(compilers) > 1:
                compiled = replace(compiled, messages=f"{compiler.text}:\n{compiled.messages}")
            yield Checked(Observation.of_compile(compiled), each)
        else:
            yield _Search(case, each, effort).run()


class _Search:
    def __init__(self, case: Case, build: Build, effort: Effort) -> None:
        self._case, self._build, self._most_mixes = case, build, effort.mixes
        self._seconds = effort.seconds or _SECONDS
        if effort.deadline is not None:
            self._seconds = min(self._seconds, max(_SHORTEST, effort.deadline - time.time()))
        self._started = time.thread_time()
        self._states: set[State] = set()
        self._gaps: frozenset[State] = frozenset()
        self._doubts: list[Unknown] = []
        self._mixes = 0
        self._by_contract = self._racy = False
        self._digests: list[str] = []
        self._sequences: frozenset[str] = frozenset()
        self._cached = True
        self._summaries = build.summaries()

    def run(self) -> Checked:
        try:
            found = self._alone(0) or self._mixed()
        except InputError as error:
            found = None
            self._doubts.append(Unknown(Cause.UNSUPPORTED, error.cause))
        if found:
            return found
        passed = self._checked(Verdict.OK)
        return replace(passed, seen=passed.seen.undecided(self._doubts[0])) if self._doubts else passed

    def _alone(self, operations: int) -> Checked | None:
        """Each compiler by itself, with this many operations behind calls."""
        compilers = self._build.compilers
        for number, compiler in enumerate(compilers):
            mix = Mix((number,) * len(self._build.test.threads), (number,) * operations)
            if not operations and not compiler.emits_ir:
                self._digests.append(self._build.linked(mix).digest)
            if forbidden := self._explore(mix):
                blame = f"{compiler.text} shows it alone" if len(compilers) > 1 else ""
                return self._checked(Verdict.FORBIDDEN, _RACE if self._racy else blame, mix, forbidden)
        return None

    def _mixed(self) -> Checked | None:
        if len(self._build.compilers) == 1 or self._doubts:
            return None
        for mix in itertools.islice(mixes(self._build), self._most_mixes):
            if self._spent >= self._seconds:
                self._doubts.append(Unknown(Cause.TIME, f"not every mix was explored in {self._seconds:g} s"))
                break
            self._mixes += 1
            if forbidden := self._explore(mix):
                return self._blamed(mix, forbidden)
        return None

    def _blamed(self, mix: Mix, forbidden: frozenset[State]) -> Checked:
        """An operation behind a call is other code than it was in its thread, and may be wrong by itself."""
        self._doubts.clear()
        self._seconds += self._spent
        if mix.operations and (alone := self._alone(len(mix.operations))):
            return alone
        verdict = Verdict.FORBIDDEN if self._doubts else Verdict.ABI_MISMATCH
        return self._checked(verdict, self._build.describe(mix), mix, forbidden)

    def _explore(self, mix: Mix) -> frozenset[State]:
        """Returns the wrong states. They are real even if other executions have no answer."""
        found = self._outcomes(mix)
        self._states |= found.states
        if found.unknown or (self._case.allowed and not found.states):
            self._doubts.append(found.unknown or _NEVER_ENDS)
        compiler = self._build.compilers[0]
        self._racy = found.racy
        if found.racy and found.states <= self._case.allowed:
            self._doubts.append(Unknown(Cause.UNDEFINED, _RACE))
        if compiler.emits_ir:
            return self._faults_of_ir(found.states - self._case.allowed)
        blame = sort_out(self._case, found.states - self._gaps, compiler.arch)
        self._gaps |= blame.gaps
        if blame.doubt and not blame.faults:
            self._doubts.append(blame.doubt)
        return blame.faults

    def _faults_of_ir(self, forbidden: frozenset[State]) -> frozenset[State]:
        """IR has C's own orders, so no mapping can be to blame. But a target's small types may be."""
        compiler, test = self._build.compilers[0], self._case.test
        if forbidden and compiler.arch.layout.int_size < INT.size:
            (plain,) = build([test], [front_end(compiler)], PROBE_SECONDS)
            found = None if plain.failure() else plain.program(Mix(())).outcomes(seconds=self._left)
            if not found or found.unknown or not found.states <= self._case.allowed:
                self._doubts.append(_SMALL_TYPES)
                return frozenset()
        return forbidden

    def _outcomes(self, mix: Mix) -> Outcomes:
        """libatomic's loops within loops may be too much to explore. It is then taken by its contract."""
        if not self._by_contract:
            if self._build.compilers[0].emits_ir or not self._build.linked(mix).calls_libatomic:
                return self._within(self._left, mix)
            found = self._within(max(_SHORTEST, round(self._left * _LIBATOMIC_SHARE, 1)), mix)
            allowed = found.states <= self._case.allowed | self._gaps
            if not (found.unknown and found.unknown.cause in _TOO_MUCH and allowed):
                return found
            self._by_contract = True
        return self._within(self._left, replace(mix, by_contract=True))

    def _within(self, seconds: float, mix: Mix) -> Outcomes:
        explored = explore(self._build, mix, seconds, self._summaries)
        self._sequences |= explored.sequences
        self._cached &= explored.cached
        return explored.outcomes

    @property
    def _left(self) -> float:
        return max(_SHORTEST, round(self._seconds - self._spent, 1))

    @property
    def _spent(self) -> float:
        return time.thread_time() - self._started

    def _checked(
        self,
        verdict: Verdict,
        message: str = "",
        witness: Mix | None = None,
        forbidden: frozenset[State] = frozenset(),
    ) -> Checked:
        states = dict.fromkeys(self._states & self._case.allowed | self._gaps | forbidden, 0)
        seen = Observation(
            verdict,
            states,
            forbidden,
            seconds=self._spent,
            message=message,
            gaps=self._gaps,
            digest="".join(self._digests),
            atomics=self._sequences,
            cached=self._cached and bool(self._digests),
        )
        # A fault ends the search, which leaves other compilers and mixes unexplored.
        complete = not self._doubts and (not forbidden or len(self._build.compilers) == 1)
        witness = witness and replace(witness, by_contract=self._by_contract)
        return Checked(seen, self._build, witness, self._mixes, complete)
