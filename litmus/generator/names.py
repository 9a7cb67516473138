"""Name executions as the literature does. The table only names what z3 has found."""

import functools
import hashlib
from collections.abc import Iterable, Iterator

from litmus.atomics import Order
from litmus.generator.execution import NONE, Access, Event, Execution, Thread, renamings

#: ``Wx2`` is the second write to x in coherence order, and ``Rx2`` a read of it.
_CLASSICS = {
    "CoWW": "Wx2 Wx1",
    "CoRW1": "Rx1 Wx1",
    "CoWR0": "Wx1 Rx0",
    "CoRR": "Wx1 | Rx1 Rx0",
    "CoWR": "Wx1 | Wx2 Rx1",
    "CoRW2": "Wx2 | Rx2 Wx1",
    "SB": "Wx1 Ry0 | Wy1 Rx0",
    "MP": "Wx1 Wy1 | Ry1 Rx0",
    "LB": "Rx1 Wy1 | Ry1 Wx1",
    "R": "Wx1 Wy1 | Wy2 Rx0",
    "S": "Wx2 Wy1 | Ry1 Wx1",
    "2+2W": "Wx2 Wy1 | Wy2 Wx1",
    "WRC": "Wx1 | Rx1 Wy1 | Ry1 Rx0",
    "RWC": "Wx1 | Rx1 Ry0 | Wy1 Rx0",
    "WWC": "Wx2 | Rx2 Wy1 | Ry1 Wx1",
    "WRW+WR": "Wx1 | Rx1 Wy1 | Wy2 Rx0",
    "WRR+2W": "Wx2 | Rx2 Ry0 | Wy1 Wx1",
    "WRW+2W": "Wx2 | Rx2 Wy1 | Wy2 Wx1",
    "ISA2": "Wx1 Wy1 | Ry1 Wz1 | Rz1 Rx0",
    "W+RWC": "Wx1 Wy1 | Ry1 Rz0 | Wz1 Rx0",
    "3.SB": "Wx1 Ry0 | Wy1 Rz0 | Wz1 Rx0",
    "3.LB": "Rx1 Wy1 | Ry1 Wz1 | Rz1 Wx1",
    "3.2W": "Wx2 Wy1 | Wy2 Wz1 | Wz2 Wx1",
    "IRIW": "Wx1 | Rx1 Ry0 | Wy1 | Ry1 Rx0",
    "IRRWIW": "Wx2 | Rx2 Ry0 | Wy1 | Ry1 Wx1",
    "IRWIW": "Wx2 | Rx2 Wy1 | Wy2 | Ry2 Wx1",
}


@functools.cache
def _families() -> dict[Execution, str]:
    def event(word: str) -> Event:
        location, value = "xyz".index(word[1]), int(word[2])
        if word[0] == "W":
            return Event(Access.STORE, location, NONE, value, Order.RELAXED)
        return Event(Access.LOAD, location, value, NONE, Order.RELAXED)

    return {
        tuple(tuple(map(event, thread.split())) for thread in text.split("|")): name
        for name, text in _CLASSICS.items()
    }


def _skeleton(thread: Thread) -> Thread:
    return tuple(event._replace(order=Order.RELAXED) for event in thread if event.access is not Access.FENCE)


def _fences(thread: Thread) -> str:
    orders = [event.order.tag.lower().replace("_", "") for event in thread if event.access is Access.FENCE]
    return "-".join(f"f{order}" for order in orders) or "po"


def _name(execution: Execution) -> tuple[str, Execution]:
    for renamed in renamings(execution):
        if family := _families().get(tuple(map(_skeleton, renamed))):
            fences = [_fences(thread) for thread in renamed if len(thread) > 1]
            return "+".join([family, *fences]) if set(fences) != {"po"} else family, renamed
    return "-".join("".join("WRUF"[event.access] for event in thread) for thread in execution), execution


def named(executions: Iterable[Execution]) -> Iterator[tuple[str, Execution]]:
    """Each under a name of its own; a classic one with its threads in the usual order."""
    taken = set()
    for execution in executions:
        name, arranged = _name(execution)
        if name in taken:
            numbers = [[tuple(map(int, event)) for event in thread] for thread in execution]
            name += "." + hashlib.sha256(repr(numbers).encode()).hexdigest()[:6]
        taken.add(name)
        yield name, arranged
