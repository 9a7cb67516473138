"""Hold all that a program's compiled code may do to what its source may."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.observation import Observation, Verdict
from harness.programs.build import Build
from harness.programs.doubts import doubt_about, gaps_among
from harness.programs.exploring import Ending, Explored, explore_code, explore_source
from harness.programs.program import is_failure
from harness.programs.search import Search
from litmus.condition import State, sorted_states
from litmus.explain import Picture
from litmus.unknown import Cause, Undecided, Unknown
from targets.code.code import Line

_STOPPED_AT_GAP = Unknown(
    Cause.UNCONFIRMED,
    ("the code can fail, but so can any that follows the standard mapping: no compiler is at fault"),
)


@dataclass(frozen=True)
class Judgement:
    """``seen`` has the states of the compiled code, or else of the source. Its message gives the reason."""

    seen: Observation
    allowed: frozenset[State] = frozenset()
    lines: tuple[Line, ...] = ()  # of a race, or of what fails
    picture: Callable[[], Picture] | None = None
    executions: int = 0


def undecided(reason: Unknown) -> Judgement:
    return Judgement(Observation(Verdict.UNKNOWN).undecided(reason))


def judge_source(build: Build, search: Search) -> Judgement:
    """It is ``ok`` only if no execution has a race or fails, and ``allowed`` then has all its states."""
    try:
        found = explore_source(build, search)
    except Undecided as error:
        return undecided(error.reason)
    seen = Observation(Verdict.OK, dict.fromkeys(found.endings, 0))
    judged = Judgement(seen, frozenset(found.endings), executions=found.executions)
    if found.race:
        return _shown(judged, Verdict.RACY, found.race)
    if failing := sorted_states(filter(is_failure, found.endings)):
        return _shown(judged, Verdict.ASSERTION_FAILS, found.endings[failing[0]]())
    return replace(judged, seen=seen.undecided(found.unknown)) if found.unknown else judged


def compile_failure(build: Build) -> Judgement | None:
    try:
        failure = build.failure()
    except Undecided as error:
        return undecided(error.reason)
    return Judgement(failure) if failure else None


def check(build: Build, search: Search) -> Judgement:
    """The source and the code each have the time of the ``search``."""
    if failed := compile_failure(build):
        return failed
    source = judge_source(build, search)
    if source.seen.verdict is not Verdict.OK:
        return source
    return _compared(build, search, source.allowed, explore_code(build, search))


def _compared(build: Build, search: Search, allowed: frozenset[State], code: Explored) -> Judgement:
    new = frozenset(code.endings.keys() - allowed)
    gaps = gaps_among(new, build, search)
    seen = Observation(Verdict.OK, dict.fromkeys(code.endings, 0), new - gaps, gaps=gaps)
    judged = Judgement(seen, allowed, executions=code.executions)
    if not seen.forbidden:
        return (
            judged if code.complete else replace(judged, seen=seen.undecided(code.unknown or _STOPPED_AT_GAP))
        )
    state = min(sorted_states(seen.forbidden), key=lambda each: not is_failure(each))
    if doubt := doubt_about(state, build, search):
        return replace(judged, seen=replace(seen, forbidden=frozenset()).undecided(doubt))
    return _shown(judged, Verdict.FORBIDDEN, code.endings[state]())


def _shown(judged: Judgement, verdict: Verdict, ending: Ending) -> Judgement:
    seen = replace(judged.seen, verdict=verdict, message=ending.reason)
    return replace(judged, seen=seen, lines=ending.lines, picture=ending.picture)
