"""Find out what a model implies, such as coherence, by showing it the patterns that would break that."""

import time
from functools import lru_cache

from litmus.cat import terms
from litmus.cat.terms import BASE_RELATIONS, Check, Demand, Model, Role, Term
from litmus.oracle.bytecode import Requirement, fact_names
from litmus.oracle.explorer import Explorer, Laws
from litmus.oracle.graph import Access, Graph
from litmus.oracle.guards import ALWAYS
from litmus.oracle.values import Op
from litmus.unknown import Undecided

# Threads on one cell that starts at 0: ``W1`` writes 1, ``R1`` reads 1, and ``U1`` writes 1 as the second
# half of an update. The number is the cell's final value.
_INCOHERENT = (
    ("W1 W2", 1),
    ("R1 W1", 1),
    ("R1 W2 | W1", 1),
    ("R1 U2 | W1", 1),
    ("W1 R0", 1),
    ("W1 W2 R1", 2),
    ("W1 R2 | W2", 1),
    ("R1 R0 | W1", 1),
    ("R2 R1 | W1 W2", 2),
    ("R2 R1 | W1 | W2", 2),
    ("W1 R2 R1 | W2", 2),
)
_INTERRUPTED = (("R0 U2 | W1", 2), ("R1 U3 | W1 W2", 3), ("W1 R1 U3 | W2 | R1 R2", 3))


def _may_allow(
    model: Model, pattern: str, final: int, requirements: tuple[Requirement, ...] | None = None
) -> bool:
    """Whether the model allows the pattern with any tags at all on its events."""
    graph = Graph()
    values = graph.values
    cell = graph.add_cell("x", 8, values.constant(0))
    seen = [values.apply(Op.EQ, values.final(cell, 8, False), values.constant(final))]
    for thread, accesses in enumerate(pattern.split("|")):
        for access in accesses.split():
            number, event = values.constant(int(access[1])), len(graph.events)
            if access[0] == "R":
                graph.add(Access.READ, thread, cell, ALWAYS, values.read(event, 8, False))
                seen.append(values.apply(Op.EQ, graph.events[event].value, number))
            else:
                graph.add(Access.WRITE, thread, cell, ALWAYS, number)
            if access[0] == "U":
                graph.relate("rmw", event - 1, event)
                graph.relate("amo", event - 1, event, graph.guards.truth(values.choice()))
    for name in sorted(fact_names(model).keys() - BASE_RELATIONS):
        for event in range(len(graph.events)):
            graph.tag(name, event, graph.guards.truth(values.choice()))
    try:
        explorer = Explorer(graph, model, Laws(), time.thread_time() + 0.1, seen)
        return explorer.find(dict.fromkeys(seen, True), requirements) is not None
    except Undecided:
        return True


@lru_cache(maxsize=64)
def laws_of(model: Model) -> Laws:
    coherent = not any(_may_allow(model, *pattern) for pattern in _INCOHERENT)
    return Laws(coherent, coherent and not any(_may_allow(model, *pattern) for pattern in _INTERRUPTED))


def _holds_reads_from(model: Model, term: Term) -> bool:
    """Whether the term leads from a write to any read of it in another thread."""
    missed = Term(terms.Op.DIFFERENCE, False, (Term(terms.Op.BASE, False, name="rf"), term))
    return not _may_allow(model, "W1 | R1", 1, ((Check("", Role.AXIOM, Demand.EMPTY, False, missed), False),))


@lru_cache(maxsize=64)
def causal_orders(model: Model) -> tuple[Term, ...]:
    """Relations such as happens-before: no read takes another thread's write that it precedes in one."""
    found = []
    for check in model.checks:
        term = check.term
        if check.role is not Role.AXIOM or check.negated or check.demand is Demand.EMPTY:
            continue
        if check.demand is Demand.ACYCLIC or term.op is terms.Op.CLOSURE:
            if _holds_reads_from(model, term):
                found.append(Term(terms.Op.CLOSURE, False, (term,)))
        elif term.op is terms.Op.SEQUENCE:
            found += [rest for part, rest in (term.args, term.args[::-1]) if _holds_reads_from(model, part)]
    return tuple(found)
