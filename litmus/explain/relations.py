"""Evaluate a model's terms on one finished execution."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import or_

from litmus.cat.terms import Fixpoint, Model, Op, Term
from litmus.oracle.explorer import Execution
from litmus.oracle.graph import NO_CELL, NO_THREAD, Access, Fact, Graph

#: Row ``a`` has bit ``b`` set if the relation leads from event ``a`` to ``b``. A set is its identity.
Rows = tuple[int, ...]


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def base_relations(graph: Graph, execution: Execution, facts: Iterable[Fact]) -> dict[str, Rows]:
    """``facts`` are those whose guards hold."""
    events = {e: graph.events[e] for e in execution.values}
    places = execution.coherence
    together = [(a, b) for a in events for b in events if events[a].thread == events[b].thread != NO_THREAD]
    same_cell = [(a, b) for a in events for b in events if events[a].cell == events[b].cell != NO_CELL]
    pairs = {
        "_": [(e, e) for e in events],
        "si": [(e, e) for e in events],
        "IW": [(e, e) for e in events if events[e].thread == NO_THREAD],
        "int": together,
        "po": [(a, b) for a, b in together if events[a].step < events[b].step],
        "loc": same_cell,
        "co": [(a, b) for a, b in same_cell if a in places and b in places and places[a] < places[b]],
        "rf": [(write, read) for read, write in execution.reads_from.items()],
        **{kind.name[0]: [(e, e) for e in events if events[e].access is kind] for kind in Access},
    }
    for name, source, target, _ in facts:
        pairs.setdefault(name, []).append((source, source if target is None else target))

    def rows(edges: list[tuple[int, int]]) -> Rows:
        found = [0] * len(graph.events)
        for a, b in edges:
            found[a] |= (a in events and b in events) << b
        return tuple(found)

    return {name: rows(edges) for name, edges in pairs.items()}


def _then(left: Rows, right: Rows) -> Rows:
    return tuple(reduce(or_, (right[middle] for middle in members(row)), 0) for row in left)


def _closure(rows: Rows) -> Rows:
    closed = list(rows)
    for middle in range(len(closed)):
        closed = [row | closed[middle] if row >> middle & 1 else row for row in closed]
    return tuple(closed)


class Relations:
    """``assumed`` gives ``let rec`` names the values that they have part of the way to their fixed point."""

    def __init__(
        self, model: Model, base: Mapping[str, Rows], assumed: Mapping[Term, Rows] | None = None
    ) -> None:
        self.model, self.base = model, base
        self._nothing: Rows = (0,) * len(base["_"])
        self._known = dict(assumed or {})
        self._rounds: dict[Term, list[Relations]] = {}

    def __getitem__(self, term: Term) -> Rows:
        if term not in self._known:
            self._known[term] = self._evaluate(term)
        return self._known[term]

    def holds(self, term: Term, source: int, target: int) -> bool:
        return bool(self[term][source] >> target & 1)

    def unrolled(self, name: Term, source: int, target: int) -> tuple["Relations", Term]:
        """A ``let rec`` name's definition, in the first round that gives it this pair."""
        body = dict(self._group(name))[name]
        return next(each for each in self._rounds[name] if each.holds(body, source, target)), body

    def _group(self, name: Term) -> Fixpoint:
        return next(group for group in self.model.fixpoints if name in dict(group))

    def _fixpoint(self, name: Term) -> Rows:
        group, rounds = dict(self._group(name)), list[Relations]()
        values = dict.fromkeys(group, self._nothing)
        while True:
            rounds.append(this := Relations(self.model, self.base, values))
            this._rounds = dict.fromkeys(group, rounds)
            values, before = {each: this[body] for each, body in group.items()}, values
            if values == before:
                self._rounds |= this._rounds
                return values[name]

    def _evaluate(self, term: Term) -> Rows:
        if term.op is Op.RECURSIVE:
            return self._fixpoint(term)
        if not term.args:
            return self.base.get(term.name, self._nothing)
        left, right = self[term.args[0]], self[term.args[-1]]
        events = range(len(left))
        match term.op:
            case Op.UNION:
                return tuple(a | b for a, b in zip(left, right, strict=True))
            case Op.INTERSECTION:
                return tuple(a & b for a, b in zip(left, right, strict=True))
            case Op.DIFFERENCE:
                return tuple(a & ~b for a, b in zip(left, right, strict=True))
            case Op.SEQUENCE:
                return _then(left, right)
            case Op.CLOSURE:
                return _closure(left)
            case Op.INVERSE:
                return tuple(sum((left[a] >> b & 1) << a for a in events) for b in events)
            case Op.PRODUCT:
                targets = reduce(or_, right, 0)
                return tuple(targets if row else 0 for row in left)
            case Op.DOMAIN:
                return tuple(bool(left[e]) << e for e in events)
            case Op.RANGE:
                targets = reduce(or_, left, 0)
                return tuple(targets & 1 << e for e in events)
        return left
