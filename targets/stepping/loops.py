"""End a thread's history where a shorter one has all of its futures, as after an idle turn of a loop."""

from collections.abc import Hashable, Iterator, Sequence

from litmus.atomics import Order
from litmus.oracle.graph import Access
from litmus.oracle.stateless.protocol import Action, Doubt, Excluded, Finished, Idle, Reading, Step
from targets.stepping.counters import note_counter, run_blurred
from targets.stepping.cpu import Stepper
from targets.stepping.point import Point, Seen, Status, paused_at

#: The most turns that a loop may take to come back to a state.
_MAX_PERIOD = 3
#: With how many earlier reads of its cell a read is compared.
_MAX_EARLIER_READS = 2


def advance(cpu: Stepper, point: Point, answer: Hashable) -> Step:
    """As ``cpu.run``."""
    is_first = answer is not None and not point.answers
    step = run_blurred(cpu, _with_visit(point, answer) if is_first else point, answer)
    status, acted_on, idle = cpu.status, cpu.acted_on, _idle(cpu, step)
    if is_first and not idle and (retried := _retried(cpu, point, answer, step)):
        return retried
    step = idle or step
    if status.spurious_failures == point.status.spurious_failures:
        acted_on += _before_wait(status.seen, step)
    cpu.world.own_locks.acted_on.update(each[:2] for each in acted_on)
    return step


def _before_wait(seen: Sequence[Seen], step: Step) -> list[Seen]:
    """A thread that stops here might later use what it read, unless it waits for just that to change."""
    if not isinstance(step.then, Idle | Excluded):
        return []
    earlier = (each for each in seen if isinstance(step.then, Excluded) or each.event < step.then.since)
    return [each for each in earlier if each[:2] != seen[-1][:2]]


def _with_visit(point: Point, answer: Hashable) -> Point:
    status = point.status
    visit = point._replace(status=status._replace(visits={}), answers=(answer,))
    visits = {**status.visits, point.site: (visit, *status.visits.get(point.site, ())[: _MAX_PERIOD - 1])}
    return point._replace(status=status._replace(visits=visits))


def _idle(cpu: Stepper, step: Step) -> Step | None:
    """If the thread is back where it was, and nothing live has changed, it does not read there again."""
    point = paused_at(step)
    if not point or point.answers:
        return None
    now = point.status
    visits = now.visits.get(point.site, ())
    for visit in visits:
        then = visit.status
        # A spurious failure is not explored if all that it does is to repeat some stores.
        stores = (
            now.repeated_stores != then.repeated_stores and now.spurious_failures == then.spurious_failures
        )
        reserved = [status.reservation and status.reservation.reads for status in (now, then)]
        same_reservation = isinstance(step.then, Reading) or reserved[0] == reserved[1]
        if stores or not same_reservation or not _is_undone(cpu, then, now):
            continue
        if _is_same(cpu, point, visit):
            _note_skipped(cpu, then, now)
            before = max(0, len(step.actions) - (point.given - point.events))
            end = Doubt(now.doubt) if now.doubt else Idle(visit.events, cpu.world.sites.number(point.site))
            return Step(step.actions[:before], end, step.retags)
        if visit is visits[-1] and point.read and _repeats(visits):
            note_counter(cpu, point, visits[0])
    return None


def _repeats(visits: Sequence[Point]) -> bool:
    """Whether each of the last turns has read the same value from the same cell."""
    reads = {(visit.read and visit.read.cell, visit.answers) for visit in visits}
    return len(visits) == _MAX_PERIOD and len(reads) == 1


def _note_skipped(cpu: Stepper, then: Status, now: Status) -> None:
    cpu.world.skipped.turns.add(now.touched[len(then.touched) :])


def _is_undone(cpu: Stepper, then: Status, now: Status) -> bool:
    """Whether the thread has let go of each lock that it has taken in between."""
    same = (now.held, now.updated) == (then.held, then.updated)
    return same and cpu.world.own_locks.are_locks(now.put_back[len(then.put_back) :])


def _is_same(cpu: Stepper, a: Point, b: Point) -> bool:
    return cpu.liveness.is_dead(a.site, cpu.slots_of(a.layers).differences(b.layers))


def _retried(cpu: Stepper, point: Point, answer: Hashable, step: Step) -> Step | None:
    """If an earlier read of the cell would have led to the same state with this answer, that one takes it.

    So it is when a compare-exchange fails and gives the next try its value, or a loop's first turn is peeled.
    """
    if not isinstance(step.then, Reading | Finished):
        return None
    earlier = sorted(_weaker_reads(cpu, point), key=lambda visit: -visit.events)
    for visit in earlier[:_MAX_EARLIER_READS]:
        if _leads_to_same(cpu, step, cpu.run(visit._replace(answers=()), answer)):
            _note_skipped(cpu, visit.status, point.status)
            has_waited = visit.answers == (answer,)
            return Step(
                (), Idle(visit.events, cpu.world.sites.number(point.site)) if has_waited else Excluded()
            )
    return None


def _weaker_reads(cpu: Stepper, point: Point) -> Iterator[Point]:
    """The visits that read the same cell, and order no more than this read does."""
    if (read := point.read) and read.cell >= 0 and not point.status.doubt:
        tags = {*read.tags, Order.RELAXED.tag}
        for visit in (visit for visits in point.status.visits.values() for visit in visits):
            same_cell = visit.read and visit.read.cell == read.cell and tags.issuperset(visit.read.tags)
            now, then = point.status, visit.status
            if same_cell and now.repeated_stores == then.repeated_stores and _is_undone(cpu, then, now):
                yield visit


def _leads_to_same(cpu: Stepper, step: Step, shorter: Step) -> bool:
    if step.retags != shorter.retags or not _adds_only_fences(step.actions, shorter.actions):
        return False
    a, b = paused_at(step), paused_at(shorter)
    if not a or not b:
        return step.then == shorter.then
    if a.answers or b.answers or not b.read or a.site != b.site:
        return False
    return a.status.is_like(b.status) and _is_same(cpu, a, b)


def _adds_only_fences(actions: Sequence[Action], fewer: Sequence[Action]) -> bool:
    wanted = [_gist(action) for action in reversed(fewer)]
    for action in actions:
        if wanted and _gist(action) == wanted[-1]:
            wanted.pop()
        elif action.access is not Access.FENCE:
            return False
    return not wanted


def _gist(action: Action) -> tuple[object, ...]:
    return action.access, action.cell, action.value, action.tags, action.starts, "rmw" in dict(action.edges)
