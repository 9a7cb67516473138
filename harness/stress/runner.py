"""Runs built tests, pins each crash or hang on one of them, and carries on with the rest."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from harness.observation import Effort, Observation, Verdict
from harness.stress import tuning
from harness.stress.build import BuiltTest
from harness.stress.protocol import RunLog, Stop, Visit, read_log, write_plan
from litmus.errors import EnvironmentFailure, InputError
from litmus.unknown import Cause
from targets.compilers.compiler import Compiler
from targets.compilers.flags import runnable
from targets.machines.machine import Machine, own_fault
from targets.machines.process import Completed

#: How much further a test may go when it runs alone to confirm a failure.
CONFIRMATION = 10
#: Of the limit for a hang, once no more hangs are to be proven.
_AFTER_ONE_HANG = 1 / 20
#: In seconds. A round of a sound test can take a good part of this under an emulator.
_SHORTEST_STALL = 0.2
#: Allowed for a program to start and end, beyond a hard limit.
_START_SECONDS = 1.0
_RUNTIME_BROKEN = 70
_NO_ITERATION = Observation.unknown(Cause.TIME, "no iteration ended in time")


def run(
    tests: Sequence[BuiltTest], compiler: Compiler, machine: Machine, effort: Effort
) -> list[Observation]:
    """One for each test, whether or not it compiled. A verdict says only how the run ended."""
    _require_limits(effort)
    effort = effort_on(machine, effort)
    groups: dict[bytes, list[int]] = {}
    for index, test in enumerate(tests):
        if not test.failure:
            groups.setdefault(test.executable, []).append(index)
    runner = _Runner(tests, compiler, machine, effort.seed)
    total = sum(map(len, groups.values()))
    for members in groups.values():
        runner.run_all(members, replace(effort, budget=effort.budget * len(members) / total))
    return [test.failure or runner.observation(index) for index, test in enumerate(tests)]


def effort_on(machine: Machine, effort: Effort) -> Effort:
    """An emulator gets one core. On two, qemu lets AArch64's ``ldar`` overtake ``stlr``, and so shows states
    that the real processor cannot."""
    return replace(effort, cores=1) if machine.facts().emulated else effort


def _require_limits(effort: Effort) -> None:
    """The runtime takes zero for no limit."""
    if effort.iterations is None and effort.seconds is None:
        raise InputError("a run needs a limit on its iterations or its time")
    for name in ("iterations", "seconds", "stop_after", "hang_seconds", "cores"):
        limit = getattr(effort, name)
        if limit is not None and not 0 < limit < math.inf:
            raise InputError(f"the limit '{name}' must be above zero, not {limit}")
    if not 0 <= effort.budget < math.inf:
        raise InputError(f"the budget must be zero or more, not {effort.budget}")


@dataclass
class _Runner:
    tests: Sequence[BuiltTest]
    compiler: Compiler
    machine: Machine
    seed: int
    visits: dict[int, list[Visit]] = field(default_factory=dict)
    failures: dict[int, Observation] = field(default_factory=dict)

    def observation(self, index: int) -> Observation:
        test, visits = self.tests[index], self.visits.get(index, [])
        counts: Counter[bytes] = Counter()
        for visit in visits:
            counts.update(visit.counts)
        iterations = sum(visit.iterations for visit in visits)
        ended = Observation(Verdict.OK, message=test.note) if iterations else _NO_ITERATION
        return replace(
            self.failures.get(index, ended),
            histogram={test.shape.decode(words): count for words, count in counts.items()},
            iterations=iterations,
            seconds=sum(visit.seconds for visit in visits),
        )

    def run_all(self, members: list[int], effort: Effort) -> None:
        todo = members
        while todo:
            began = time.monotonic()
            log = self.execute(todo, replace(effort, hang_seconds=self.stall_seconds(effort)))
            if not log.stop:
                return
            if log.stop.position is None and len(todo) > 1:
                # The runtime could not say which test it was in, so no two may share a process.
                for index in todo:
                    if index not in self.visits:
                        self.run_all([index], replace(effort, budget=0))
                return
            spent = sum(visit.seconds for visit in log.visits)
            failed = todo[log.stop.position or 0]
            alone = len(todo) == 1 and log.stop.position is not None
            used = time.monotonic() - began - spent
            self.failures[failed] = self.confirmed(failed, log.stop, effort, alone, used)
            effort = replace(effort, budget=max(0.0, effort.budget - spent))
            left = [index for index in todo if index not in self.failures]
            todo = [index for index in left if index not in self.visits]
            if effort.budget:
                todo += [index for index in left if index in self.visits]

    def stall_seconds(self, effort: Effort) -> float:
        """Processor time without progress after which a test is stopped, to be confirmed alone."""
        if self.has_its_hang(effort):
            return effort.hang_seconds * _AFTER_ONE_HANG
        if effort.hard_limit and effort.seconds:
            # Every thread must spin for this long, and those that share a core take turns.
            threads = max(len(test.case.test.threads) for test in self.tests)
            turns = max(1, threads / (effort.cores or self.machine.facts().cores))
            return min(effort.hang_seconds, max(_SHORTEST_STALL, effort.seconds / 2 / turns))
        return effort.hang_seconds

    def has_its_hang(self, effort: Effort) -> bool:
        return effort.one_hang and any(each.verdict is Verdict.RUN_TIMEOUT for each in self.failures.values())

    def confirmed(self, index: int, stop: Stop, effort: Effort, alone: bool, used: float) -> Observation:
        """Wrong code can damage the process for a later test, so a failure must show with no other there.

        The test has had ``used`` seconds so far.
        """
        if stop.position is not None and not stop.seen.verdict.failed:
            return stop.seen
        longer, deadline = _longer(effort), None
        if effort.hard_limit and effort.seconds:
            left = max(_SHORTEST_STALL, effort.seconds - used)
            longer, deadline = replace(longer, seconds=left), left + _START_SECONDS
        if stop.seen.verdict is Verdict.RUN_TIMEOUT:
            if self.tests[index].case.waits:
                return Observation.unknown(
                    Cause.UNCONFIRMED, "it stalled, and a thread of the test may wait for ever by itself"
                )
            if self.has_its_hang(effort):
                return Observation.unknown(
                    Cause.UNCONFIRMED, "it stalled, and another test of its batch hangs"
                )
            if deadline and deadline < longer.hang_seconds:
                return Observation.unknown(
                    Cause.UNCONFIRMED,
                    f"it stalled, and the time limit leaves less than the {longer.hang_seconds:g} s "
                    "that prove a hang",
                )
        proven = alone and stop.seen.verdict is Verdict.RUN_CRASH
        repeated = stop if proven else self.execute([index], longer, deadline).stop
        if not repeated:
            return Observation.unknown(
                Cause.UNCONFIRMED, f"{stop.seen.title} once, but not again when the test ran alone"
            )
        if repeated.illegal_instruction and (why := runnable(self.compiler, self.machine)):
            return Observation.unknown(Cause.MACHINE, why)
        return repeated.seen

    def execute(self, members: list[int], effort: Effort, deadline: float | None = None) -> RunLog:
        """One process, killed after ``deadline`` seconds. What it counted is kept, however it ended."""
        tests = [self.tests[index] for index in members]
        self.seed += 1
        plan = write_plan(
            [(test.number, test.shape, test.case) for test in tests],
            replace(effort, seed=self.seed),
            tuning.load(self.machine, effort.cores),
        )
        seconds = deadline or _deadline(effort, len(members))
        done = self.machine.run(["./stress"], plan.encode(), seconds, {"stress": tests[0].executable})
        log = read_log(done.stdout)
        for visit in log.visits:
            self.visits.setdefault(members[visit.position], []).append(visit)
        if log.stop and log.stop.illegal_instruction and self.machine.facts().emulated:
            # Rows list only the features whose absence would give a wrong value or stop most tests.
            reason = f"the test has an instruction that {self.machine.name} does not know, or a trap"
            log.stop = Stop(log.stop.position, Observation.unknown(Cause.MACHINE, reason))
        if log.ended:
            tuning.save(self.machine, effort.cores, log.settings)
        elif not log.stop:
            log.stop = Stop(None, self.unreported_end(done, log.started, hurried=bool(deadline)))
        return log

    def unreported_end(self, done: Completed, started: bool, hurried: bool) -> Observation:
        """Of a process whose runtime printed neither its end nor a crash or a hang."""
        if done.timed_out and hurried:
            return Observation.unknown(Cause.TIME, "the time limit ended before a failure was confirmed")
        if done.timed_out:
            return Observation.unknown(Cause.MACHINE, "the machine was too busy to finish the run")
        if done.killed_from_outside:
            return Observation.unknown(Cause.MACHINE, f"the run was stopped from outside by {done.ending}")
        complaint = done.stderr.decode(errors="replace").strip()[-2000:]
        if not started or done.status == _RUNTIME_BROKEN:
            cause = complaint or done.ending
            raise EnvironmentFailure(f"the stress program cannot run on {self.machine.name}: {cause}")
        if self.machine.facts().emulated and (fault := own_fault(done.stderr)):
            return Observation.unknown(Cause.MACHINE, f"{self.machine.name} itself failed: {fault}")
        title = f"ended by {done.ending}"
        return Observation(Verdict.RUN_CRASH, message=f"{title}\n{complaint}".strip(), title=title)


def _longer(effort: Effort) -> Effort:
    """Long enough to meet again what this effort met once, and no more than a minute longer."""
    iterations = effort.iterations and effort.iterations * CONFIRMATION
    seconds = effort.seconds and min(effort.seconds * CONFIRMATION, effort.seconds + 60)
    hang_seconds = effort.hang_seconds * CONFIRMATION
    return replace(effort, iterations=iterations, seconds=seconds, stop_after=None, hang_seconds=hang_seconds)


def _deadline(effort: Effort, tests: int) -> float:
    """Only for a runtime that is itself stuck: it finds a test's hang by processor time, long before this."""
    each = effort.seconds or 1 + (effort.iterations or 0) * 0.01
    return min(60 + 100 * effort.hang_seconds + 2 * (effort.budget + tests * each), 1e6)
