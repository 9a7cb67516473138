"""What to draw of an execution: a column of events and code for each thread, and the arrows between them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from litmus.cat.terms import BASE_RELATIONS, BASE_SETS, Demand, Role
from litmus.explain.breach import Breach, Chain, Edge
from litmus.explain.search import Witness
from litmus.oracle.graph import NO_THREAD, Access

_UNSHOWN_TAGS = BASE_RELATIONS | BASE_SETS | {"A", "RMW"}
_SHOWN_RELATIONS = ("rmw", "addr", "data")


@dataclass(frozen=True)
class Row:
    """``name`` is an event's letter and ``action`` what it does. A row of code alone has neither."""

    name: str = ""
    action: str = ""
    code: str = ""


@dataclass(frozen=True)
class Column:
    title: str
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Arrow:
    relation: str
    source: str
    target: str
    marked: bool = False  # a part of what breaks an axiom


@dataclass(frozen=True)
class Picture:
    """Program order runs down a column, and has an arrow only where that is marked."""

    title: str
    columns: tuple[Column, ...] = ()
    arrows: tuple[Arrow, ...] = ()
    notes: tuple[str, ...] = ()


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("a") + number % 26)


def _edges(witness: Witness) -> list[Edge]:
    """Reads-from, the immediate coherence and from-read edges, and the dependencies."""
    execution, events = witness.execution, witness.graph.events
    writes = sorted(execution.coherence, key=lambda e: (events[e].cell, execution.coherence[e]))
    after = {a: b for a, b in pairwise(writes) if events[a].cell == events[b].cell}
    edges = [Edge("rf", write, read) for read, write in execution.reads_from.items()]
    edges += [Edge("co", a, b) for a, b in after.items()]
    related = {Edge(name, a, b) for name, a, b, _ in witness.facts if b is not None}
    own = [edge for name in _SHOWN_RELATIONS for edge in sorted(related) if edge.name == name]
    edges += [
        Edge("fr", read, after[write])
        for read, write in execution.reads_from.items()
        if write in after and Edge("rmw", read, after[write]) not in own
    ]
    return edges + own


def _action(witness: Witness, event: int, accessed: Callable[[int], str]) -> str:
    access, thread, *_ = witness.graph.events[event]
    tags = dict.fromkeys(
        fact.name for fact in witness.facts if fact.source == event and fact.name not in _UNSHOWN_TAGS
    )
    words = [access.name[0], *(tag.lower() for tag in tags if thread != NO_THREAD)]
    if access is not Access.FENCE:
        words.append(accessed(event))
    source = witness.execution.reads_from.get(event, event)
    if thread != NO_THREAD and witness.graph.events[source].thread == NO_THREAD:
        words.append("(initial)")
    return " ".join(words)


def _notes(breach: Breach, names: Mapping[int, str]) -> list[str]:
    def words(chain: Chain) -> str:
        steps = "".join(f" -{edge.name}-> {names[edge.target]}" for edge in chain.edges)
        return f"  {names[chain.edges[0].source]}{steps}"

    axiom = breach.axiom
    what = "the axiom" if axiom.role is Role.AXIOM else "the rule against undefined behaviour"
    shown = "with" if axiom.demand is Demand.EMPTY else "with the cycle"
    chains = [chain for chain in breach.chains if chain.edges]
    derived: dict[tuple[int, int], list[str]] = defaultdict(list)
    for name, a, b in dict.fromkeys(edge for chain in chains for edge in chain.derived):
        derived[a, b].append(name)
    return [
        f"It breaks {what} '{axiom.name}' ({'~' * axiom.negated}{axiom.demand.value})"
        + (f" {shown}" if chains else ""),
        *map(words, chains),
        *(f"    {names[a]} to {names[b]} is in {', '.join(found)}" for (a, b), found in derived.items()),
    ]


def picture_of(
    title: str,
    witness: Witness,
    code: Callable[[int, int], str],
    listings: Sequence[Sequence[int]] | None = None,
    show: Callable[[int], str] = str,
    accessed: Callable[[int], str] | None = None,
    hidden: Set[int] = frozenset(),
) -> Picture:
    """``code`` gives the text at a thread and an event's origin, and ``show`` that of a value.

    ``listings`` are the origins of all of each thread's code. With them, the events are drawn over it.
    ``accessed`` gives a read's or write's object and value, where the cell's name and ``show`` will not do.
    The ``hidden`` events are drawn only if they help to break an axiom.
    """
    events = witness.graph.events

    def cell_and_value(event: int) -> str:
        return f"{witness.graph.cells[events[event].cell].name}={show(witness.execution.values[event])}"

    marked = [edge for breach in witness.breaches for chain in breach.chains for edge in chain.edges]
    hidden = hidden - {event for edge in marked for event in edge[1:]}
    # Arrows from the initial writes would cross the whole picture, and say little.
    others = [edge for edge in _edges(witness) if events[edge.source].thread != NO_THREAD]
    edges = list(dict.fromkeys([*marked, *(edge for edge in others if hidden.isdisjoint(edge[1:]))]))
    joined = {event for edge in edges for event in edge[1:]}
    shown = [e for e in witness.execution.values if events[e].thread != NO_THREAD or e in joined]
    shown = sorted(
        (e for e in shown if e not in hidden), key=lambda e: (events[e].thread == NO_THREAD, events[e].thread)
    )
    names = {event: _letters(number) for number, event in enumerate(shown)}
    columns = []
    # A thread that shares no memory has no event, and its code may still be what is wrong.
    for thread in sorted({events[e].thread for e in shown}.union(range(len(listings or ())))):
        own = [e for e in shown if events[e].thread == thread]
        lines: list[tuple[int, int | None]] = [(events[e].origin, e) for e in own]
        if listings and thread != NO_THREAD:
            places = {origin: place for place, origin in enumerate(listings[thread])}
            lines += [(origin, None) for origin in places.keys() - {origin for origin, _ in lines}]
            lines.sort(key=lambda line: places.get(line[0], len(places)))
        rows, last = [], None
        for origin, event in lines:
            text = "" if origin == last or thread == NO_THREAD else code(thread, origin)
            rows.append(
                Row(code=text)
                if event is None
                else Row(names[event], _action(witness, event, accessed or cell_and_value), text)
            )
            last = origin
        columns.append(Column("initially" if thread == NO_THREAD else f"P{thread}", tuple(rows)))
    arrows = [Arrow(edge.name, names[edge.source], names[edge.target], edge in marked) for edge in edges]
    notes = [note for breach in witness.breaches for note in _notes(breach, names)]
    return Picture(title, tuple(columns), tuple(arrows), tuple(notes))
