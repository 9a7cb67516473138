"""Explore a program's source or its compiled code, and say what was found in the user's terms."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial

from harness.check.ir import ir_code
from harness.programs.build import Build
from harness.programs.executions import Executions
from harness.programs.program import Failing
from harness.programs.search import DEFAULT_SECONDS, Search
from harness.programs.text import line_at, shown
from litmus.cat import Model, load_model
from litmus.cat.terms import Role
from litmus.condition import State
from litmus.errors import InputError
from litmus.explain import Picture
from litmus.oracle.stateless.protocol import Failed, Idle
from litmus.oracle.stateless.results import Counts, Failure, Outcome, Raised, Trace
from litmus.unknown import Cause, Unknown
from targets.code.binary import Binary
from targets.code.code import Line
from targets.code.promises import processor_of
from targets.compilers.flags import target_only
from targets.stepping.ends import Fault, FaultKind, Result
from targets.stepping.program import SteppedProgram

_MOST_REMEMBERED = 8
_NEVER_ENDS = Unknown(Cause.ENDLESS, "no execution reaches the end of main")
_PRINTING = re.compile(r"@\w*(print|put|fwrite|cout)")


@dataclass(frozen=True)
class Ending:
    reason: str
    lines: tuple[Line, ...]
    picture: Callable[[], Picture]


@dataclass(frozen=True)
class Explored:
    """The search stops at a race, or at a failure other than a hang. It is then not ``complete``."""

    #: Finding the lines of machine code takes a compile, so each ending is worked out only if asked for.
    endings: Mapping[State, Callable[[], Ending]] = field(default_factory=dict)
    race: Ending | None = None
    unknown: Unknown | None = None
    executions: int = 0
    complete: bool = False
    prints: bool = True  # whether the states have the output


#: With the time that each had. Most flags leave the source's IR as it was, and many the code too.
_remembered: dict[tuple[object, ...], tuple[float, Explored]] = {}


def explore_source(build: Build, search: Search) -> Explored:
    """Raises ``Undecided`` if Clang cannot read it."""
    ir = build.reference.ir

    def explore(prints: bool, seconds: float) -> Explored:
        program = SteppedProgram(build.source_code, prints=prints)
        # IR's own model is C's, and also knows what only IR can say.
        model = program.model if search.model == "c11" else load_model(search.model)
        return _Explorer(program, model, build, "the source").explore(seconds, search)

    found = _once((ir, search.model, True), partial(explore, True), search)
    # A loop that prints while it waits has no end of outputs.
    if found.unknown and found.unknown.cause is Cause.LIMIT and _PRINTING.search(ir):
        silent = _once((ir, search.model, False), partial(explore, False), search)
        return found if silent.unknown else replace(silent, prints=False)
    return found


def explore_code(build: Build, search: Search, module: str = "") -> Explored:
    """The build must have compiled. A ``module`` is the IR at some stage of that, to explore in its place."""
    compiler, prints = build.compiler, explore_source(build, search).prints
    output = module.encode(errors="replace") or build.compiled.output

    def explore(seconds: float) -> Explored:
        try:
            if module or compiler.emits_ir:
                program = SteppedProgram(ir_code(output, compiler), prints=prints)
            else:
                program = SteppedProgram(Binary(output, arch=compiler.arch), processor_of([compiler]), prints)
        except InputError as error:
            return Explored(unknown=Unknown(Cause.UNSUPPORTED, f"the code cannot be read: {error.cause}"))
        model = load_model(search.processor_model) if search.processor_model else _racing(program.model)
        return _Explorer(program, model, build, "the compiled code").explore(seconds, search)

    key = (output, target_only(compiler).key, build.program.source, search.processor_model, prints)
    return _once(key, explore, search)


@cache
def _racing(model: Model) -> Model:
    """An optimiser may add a racing load whose value it does not use. One that matters gives a new state."""
    axioms = tuple(check for check in model.checks if check.role is Role.AXIOM)
    return model if axioms == model.checks else replace(model, checks=axioms, digest=f"{model.digest}-axioms")


def _once(key: tuple[object, ...], explore: Callable[[float], Explored], search: Search) -> Explored:
    seconds = search.seconds or DEFAULT_SECONDS
    had, found = _remembered.pop(key, (0.0, None))
    if not found or (had < seconds and found.unknown and found.unknown.cause is Cause.TIME):
        had, found = seconds, explore(seconds)
    _remembered[key] = had, found
    if len(_remembered) > _MOST_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return found


def _state(outcome: Outcome) -> State:
    """Threads print in any order, so their output is joined in that of their creation, with main's last."""
    ended = (result for _, result in outcome.results if isinstance(result, Result))
    results = sorted(ended, key=lambda each: (not each.lineage, each.lineage))
    status = next((each.status for each in results if each.status is not None), 0)
    return status, "".join(each.text for each in results)


class _Explorer:
    def __init__(self, program: SteppedProgram, model: Model, build: Build, subject: str) -> None:
        self._program, self._model, self._name, self._subject = program, model, build.program.name, subject
        self._executions = Executions(program, model, build)

    def explore(self, seconds: float, search: Search) -> Explored:
        def report(counts: Counts) -> None:
            search.progress.text = f"{self._name}: {counts.executions:,} executions of {self._subject}"

        found = self._program.explore(self._model, seconds, report)
        endings: dict[State, Callable[[], Ending]] = {
            _state(outcome): partial(self._result, trace) for outcome, trace in found.outcomes.items()
        }
        if found.hang:
            endings[Failing.HANG.state] = partial(self._hang, found.hang)
        if isinstance(found.fault, Failure):
            end = found.fault.trace.ends[found.fault.thread]
            assert isinstance(end, Failed) and isinstance(end.detail, Fault)
            failing = Failing.CRASH if end.detail.kind is FaultKind.MEMORY else Failing.ASSERTION
            endings[failing.state] = partial(self._failure, found.fault, end.detail, end.origin)
        race = self._race(found.fault) if isinstance(found.fault, Raised) else None
        reason = found.unknown or (None if endings or race else _NEVER_ENDS)
        unknown = reason and self._placed(reason)
        return Explored(endings, race, unknown, found.counts.executions, not (found.fault or unknown))

    def _result(self, trace: Callable[[], Trace]) -> Ending:
        return self._ending("ends with a status or an output that the source cannot give", trace(), {})

    def _hang(self, trace: Trace) -> Ending:
        waits = {thread: end.origin for thread, end in trace.ends.items() if isinstance(end, Idle)}
        return self._ending("can wait for ever", trace, waits, "waits for ever")

    def _failure(self, failure: Failure, fault: Fault, origin: int) -> Ending:
        what = (
            f"can fail the assertion `{fault.text}`"
            if fault.kind is FaultKind.ASSERTION
            else f"can fail: {fault.text}"
        )
        line = fault.line and line_at(*fault.line)
        return self._ending(what, failure.trace, {failure.thread: origin}, "fails", line)

    def _ending(
        self, what: str, trace: Trace, ends: Mapping[int, int], how: str = "", line: Line | None = None
    ) -> Ending:
        lines = (line,) if line in self._executions.own_lines else self._executions.lines(ends.values())
        at = f" at {' and '.join(map(shown, dict.fromkeys(lines)))}" if lines else ""
        picture = partial(self._executions.picture, trace, dict.fromkeys(ends, how), ends)
        return Ending(f"{self._subject} {what}{at}", tuple(dict.fromkeys(lines)), picture)

    def _race(self, raised: Raised) -> Ending:
        graph = raised.trace.graph
        events = [graph.events[event] for event in raised.events]
        lines = self._executions.lines(event.origin for event in events)
        cell = f" on {graph.cells[events[0].cell].name}" if events else ""
        between = f" between {' and '.join(map(shown, lines))}" if lines else ""
        kind = "a data race" if raised.check.name == "race" else f"undefined behaviour ({raised.check.name})"
        return Ending(kind + cell + between, lines, partial(self._executions.picture, raised.trace, {}, {}))

    def _placed(self, reason: Unknown) -> Unknown:
        place = self._executions.with_line(reason.place)
        return replace(reason, place=place, context=f"in {self._subject}, {reason.context}")
