"""See through the counters of loops that only wait, such as one that yields after so many tries.

What changes in turn after turn, while the thread reads the same, is taken to be a counter. It is *blurred*:
it gets any value, so the turn is idle. A branch on it is followed both ways, and both must come to the same
events and the same state. If they do not, or the value is used in any other way, it is no mere counter. Then
the search begins again without blurring it.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import NoReturn

from litmus.oracle.stateless.protocol import Choosing, Doubt, Reading, Restart, Step
from targets.stepping.cpu import Stepper
from targets.stepping.ends import Partial
from targets.stepping.liveness import Site
from targets.stepping.point import Point, Status, paused_at

#: Between two reads of shared memory.
_MAX_BRANCHES = 64


def note_counter(cpu: Stepper, point: Point, earlier: Point) -> None:
    """The thread has come back to a read, with other values."""
    known = cpu.counters.get(point.site)
    if (
        point.site not in cpu.no_counters
        and _widen(cpu, point, earlier)
        and cpu.counters[point.site] != known
    ):
        raise Restart


def run_blurred(cpu: Stepper, point: Point, answer: Hashable) -> Step:
    """As ``cpu.run``."""
    step, counter = cpu.run(point, answer), point.status.counter
    if counter:
        step, *others = _both_ways(cpu, step, counter)
        stores_any = any(isinstance(action.value, Partial) for action in step.actions)
        in_doubt = cpu.status.doubt or isinstance(step.then, Doubt)
        if stores_any or in_doubt or not all(_can_merge(cpu, step, other) for other in others):
            _refute(cpu, counter)
    end = paused_at(step)
    if not end or end.site not in cpu.counters or cpu.is_alone:
        return step
    assert isinstance(step.then, Reading | Choosing)
    end = _blurred(cpu, end)._replace(status=end.status._replace(counter=end.site))
    return step._replace(then=replace(step.then, point=end))


def _both_ways(cpu: Stepper, first: Step, counter: Site) -> list[Step]:
    """Each way to the next real read or choice. The processor is left with the status of the first."""
    ends: list[tuple[Step, Status]] = []
    pending, acted_on = [(first, cpu.status, cpu.is_guessing)], cpu.acted_on
    passed: dict[Hashable, Point] = {}
    for count, (step, status, is_guess) in enumerate(pending):
        if count > _MAX_BRANCHES or (status.doubt and count):
            _refute(cpu, counter)
        if not is_guess or not (point := paused_at(step)):
            ends.append((step, status))
            continue
        if not point.answers:  # a delay is a loop of such branches
            earlier = passed.get(key := (point.site, tuple(step.actions), step.retags))
            if earlier and earlier.status.is_like(point.status) and not _widen(cpu, point, earlier):
                continue
            point = passed[key] = _blurred(cpu, point)
        for way in (0, 1):
            more = cpu.run(point, way)
            whole = Step([*step.actions, *more.actions], more.then, step.retags or more.retags)
            pending.append((whole, cpu.status, cpu.is_guessing))
            acted_on += cpu.acted_on
    if not ends:
        _refute(cpu, counter)
    cpu.status, cpu.acted_on = ends[0][1], acted_on
    return [step for step, _ in ends]


def _can_merge(cpu: Stepper, step: Step, other: Step) -> bool:
    """What the two ways leave different is a counter too."""
    if (list(step.actions), step.retags) != (list(other.actions), other.retags):
        return False
    a, b = paused_at(step), paused_at(other)
    if not a or not b:
        return step.then == other.then
    if (a.site, a.answers) != (b.site, b.answers) or not a.status.is_like(b.status):
        return False
    if a.site not in cpu.no_counters:
        _widen(cpu, a, b)
    return cpu.liveness.is_dead(a.site, _differences(cpu, a, b))


def _widen(cpu: Stepper, a: Point, b: Point) -> bool:
    """Whether they differ in something live, even when blurred. That is blurred from now on."""
    changed = _differences(cpu, a, b)
    if cpu.liveness.is_dead(a.site, changed):
        return False
    cpu.counters[a.site] = cpu.counters.get(a.site, 0) | cpu.liveness.live(a.site, changed)
    return True


def _differences(cpu: Stepper, a: Point, b: Point) -> int:
    return cpu.slots_of(_blurred(cpu, a).layers).differences(_blurred(cpu, b).layers)


def _blurred(cpu: Stepper, point: Point) -> Point:
    slots = cpu.slots_of(point.layers)
    slots.blur(cpu.counters.get(point.site, 0))
    return point._replace(layers=slots.frozen())


def _refute(cpu: Stepper, site: Site) -> NoReturn:
    cpu.counters.pop(site, None)
    cpu.no_counters.add(site)
    raise Restart
