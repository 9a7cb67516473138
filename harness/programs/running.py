"""Link a program, run it many times, and hold what it did to its source."""

import re
import signal
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from harness.observation import Effort, Observation, Verdict
from harness.programs.build import Build
from harness.programs.doubts import doubt_about, gaps_among
from harness.programs.exploring import explore_code
from harness.programs.program import Failing, is_failure
from harness.programs.search import Search
from harness.programs.verdicts import Judgement, compile_failure, judge_source
from litmus.condition import State, sorted_states
from litmus.errors import EnvironmentFailure, InputError
from litmus.unknown import Cause, Undecided, Unknown
from targets.compilers.link import LinkError, linker_for
from targets.machines import cores
from targets.machines.machine import Machine, own_fault
from targets.machines.process import OUTSIDE_SIGNALS, signal_name

_HANG_SECONDS, _START_SECONDS = 10, 30
_NO_LIMIT = 10**9
_NEW = re.compile(rb"new (\d+) (\d+)\n")
_COUNT = re.compile(rb"count (\d+) (\d+) (\d+)\n")
_FAILING = {signal.SIGABRT.value: Failing.ASSERTION, signal.SIGALRM.value: Failing.HANG}


@dataclass(frozen=True)
class _Runs:
    counts: Counter[State]
    said: dict[State, str]  # how a failure first showed
    seconds: float


def run(build: Build, machine: Machine, effort: Effort, search: Search) -> Judgement:
    """A failure is the compiler's only if the source is known to be free of it."""
    if failed := compile_failure(build):
        return failed
    source = judge_source(build, search)
    if source.seen.verdict is Verdict.RACY:
        return replace(source, seen=replace(source.seen, histogram={}))
    try:
        runs = _runs(_linked(build, machine), machine, effort)
    except Undecided as error:
        return replace(source, seen=Observation(Verdict.UNKNOWN).undecided(error.reason))
    seen = replace(source.seen, histogram=runs.counts, iterations=runs.counts.total(), seconds=runs.seconds)
    if seen.reason:
        failures = sum(runs.counts[state] for state in runs.said)
        how = f"{failures:,} runs failed ({min(runs.said.values())})" if failures else "no run failed"
        seen = seen.undecided(replace(seen.reason, context=f"{how}, and the source has no answer: "))
    elif seen.verdict is Verdict.OK:
        seen = _blamed(seen, runs, source.allowed, build, search)
    if seen.verdict is Verdict.OK and not (machine.facts().parallel or machine.facts().emulated):
        reason = f"no run failed, but {machine.name} has one core, so no threads ran at once"
        seen = seen.undecided(Unknown(Cause.MACHINE, reason))
    return replace(source, seen=seen)


def _blamed(
    seen: Observation, runs: _Runs, allowed: frozenset[State], build: Build, search: Search
) -> Observation:
    """The source was explored with our model of the C library. Addresses, clocks and a slow machine make a
    real run differ from that under any compiler, so the machine code must agree with the run."""
    known = set(map(_unordered, allowed))
    if not (new := [state for state in sorted_states(runs.counts) if _unordered(state) not in known]):
        return seen
    code = explore_code(build, search)
    reached = {_unordered(state): state for state in code.endings.keys() - allowed}
    # The search of the code stops at its first failure, and may run out of time before that.
    may_fail = code.unknown or any(map(is_failure, code.endings))
    stopping = (Failing.ASSERTION.state, Failing.CRASH.state) if may_fail else ()
    confirmed = {
        each: reached.get(_unordered(each), each)
        for each in new
        if _unordered(each) in reached or each in stopping
    }
    statuses = {status for status, _ in allowed}
    if not (suspects := list(confirmed) or [state for state in new if state[0] not in statuses]):
        return seen
    state = min(suspects, key=lambda each: not is_failure(each))
    said = runs.said.get(state) or "a run ended with a status or an output that the source cannot give"
    if not confirmed:
        return seen.undecided(Unknown(Cause.UNCONFIRMED, f"{said}, but no execution of the code does that"))
    if gaps_among(frozenset([confirmed[state]]), build, search):
        return replace(seen, gaps=frozenset(confirmed))
    if doubt := doubt_about(confirmed[state], build, search):
        return seen.undecided(doubt)
    return replace(seen, verdict=Verdict.FORBIDDEN, forbidden=frozenset(confirmed), message=said)


def _unordered(state: State) -> State:
    """The output of several threads may be mixed in any way."""
    return state[0], "".join(sorted(str(state[1])))


def _linked(build: Build, machine: Machine) -> bytes:
    linker, compiler = linker_for(machine), build.compiler
    if linker.library:
        raise Undecided(Unknown(Cause.MACHINE, f"there is no C library to link with for {compiler.arch}"))
    repeat = linker.compile(Path(__file__).with_name("repeat.c").read_text())
    more = ["-Wl,--wrap=pthread_create"]
    if compiler.cxx or b"_Z" in build.compiled.output:
        more += ["-lc++" if "-stdlib=libc++" in compiler.command else "-lstdc++", "-lm"]
    try:
        return linker.link([build.compiled.output, repeat], None if compiler.reads_ir else compiler, more)
    except LinkError as error:
        if error.undefined:
            cause = f"it cannot be linked alone: nothing defines {', '.join(error.undefined[:8])}"
            raise InputError(cause, build.program.file or None) from None
        raise


def _runs(program: bytes, machine: Machine, effort: Effort) -> _Runs:
    seconds = effort.seconds or _NO_LIMIT / 1000
    limits = f"{effort.iterations or _NO_LIMIT} {round(1000 * seconds)} {effort.seed % 2**32} {_HANG_SECONDS}"
    with cores.alone(machine.host.name):
        done = machine.run(
            ["./program"], limits.encode(), seconds + _HANG_SECONDS + _START_SECONDS, {"program": program}
        )
    texts, at = [], 0
    while found := _NEW.match(done.stdout, at):
        middle = found.end() + int(found[1])
        at = middle + int(found[2])
        texts.append((done.stdout[found.end() : middle], done.stdout[middle:at]))
    rows = [tuple(map(int, row)) for row in _COUNT.findall(done.stdout, at)]
    if not done.ok or not rows or len(rows) != len(texts):
        cause = done.stderr.decode(errors="replace").strip() or done.ending
        raise EnvironmentFailure(f"{machine.name} could not run the program: {cause}")
    runs = _Runs(Counter(), {}, done.seconds)
    for (count, status, number), (output, errors) in zip(rows, texts, strict=True):
        if trouble := own_fault(errors) or (number in OUTSIDE_SIGNALS and signal_name(number)):
            raise Undecided(Unknown(Cause.MACHINE, f"a run on {machine.name} was ended by {trouble}"))
        state: State = (status, output.decode(errors="replace"))
        if number:
            state = _FAILING.get(number, Failing.CRASH).state
            runs.said.setdefault(state, _said(number, errors))
        runs.counts[state] += count
    return runs


def _said(number: int, errors: bytes) -> str:
    if number == signal.SIGALRM:
        return f"a run had not ended after {_HANG_SECONDS} s"
    lines = [line for line in errors.decode(errors="replace").splitlines() if not line.startswith("qemu: ")]
    return lines[-1].removeprefix("program: ") if lines else f"a run ended with {signal_name(number)}"
