"""The model as the search runs it: without the tags and relations that no thread has used yet."""

from array import array
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

from litmus.cat.specialise import specialised
from litmus.cat.terms import BASE_RELATIONS, C_TAGS, Check, Demand, Model, Op, Role, Term
from litmus.oracle.bytecode import compile_exact, fact_names
from litmus.oracle.explorer import Laws
from litmus.oracle.laws import causal_orders, laws_of


@dataclass(frozen=True)
class Code:
    """The ``parts`` are the axioms, the other ``checks``, and the causal order if there is load buffering."""

    parts: tuple["array[int] | None", ...]
    checks: tuple[Check, ...]
    ends: list[int]
    laws: Laws

    def check_at(self, instruction: int) -> Check:
        return self.checks[bisect_right(self.ends, instruction)]


def _relation(op: Op, *args: Term | str) -> Term:
    return Term(op, False, tuple(Term(Op.BASE, False, name=a) if isinstance(a, str) else a for a in args))


def _united(term: Term) -> set[str]:
    """The base relations that a term holds in full."""
    if term.op in (Op.UNION, Op.CLOSURE):
        return {name for arg in term.args for name in _united(arg)}
    return {term.name}


@lru_cache(maxsize=64)
def _guarantees(model: Model, absent: frozenset[str]) -> tuple[Laws, Model | None]:
    """The model's laws, and a model whose one check is on its causal order."""
    model = specialised(model, absent) if absent else model
    laws, orders = laws_of(model), list(causal_orders(model))
    if any({"po", "rf"} <= _united(order) for order in orders if order.op is Op.CLOSURE):
        return laws, None
    if laws.coherent:
        same_cell = _relation(Op.INTERSECTION, "po", "loc")
        orders.append(_relation(Op.CLOSURE, _relation(Op.UNION, same_cell, "rf")))
    order = reduce(lambda a, b: _relation(Op.UNION, a, b), orders, _relation(Op.EMPTY))
    return laws, replace(model, checks=(Check("order", Role.AXIOM, Demand.EMPTY, False, order),))


@lru_cache(maxsize=64)
def with_whole_accesses(model: Model) -> Model:
    """A model that does not know ``si`` was written for accesses of one cell, which cannot be torn."""
    if "si" in fact_names(model):
        return model
    from_read = _relation(Op.SEQUENCE, _relation(Op.INVERSE, "rf"), "co")
    order = _relation(Op.UNION, _relation(Op.UNION, "rf", "co"), from_read)
    pieces = _relation(Op.DIFFERENCE, "si", Term(Op.IDENTITY, False, (Term(Op.BASE, True, name="_"),)))
    between = _relation(Op.SEQUENCE, _relation(Op.CLOSURE, order), pieces)
    return replace(
        model, checks=(*model.checks, Check("single-copy", Role.AXIOM, Demand.ACYCLIC, False, between))
    )


@lru_cache(maxsize=256)
def code_of(model: Model, used: tuple[str, ...], raised: frozenset[Check]) -> Code:
    """Facts are numbered by their place in ``used``. The checks that were ``raised`` are left out."""
    names = {name: number for number, name in enumerate(used)}
    absent = fact_names(model).keys() - names
    # A model may give up coherence only for a tag of its own, as LLVM's does for unordered accesses.
    unusual = frozenset() if all(laws_of(model)) else frozenset(absent - C_TAGS - BASE_RELATIONS)
    laws, order = _guarantees(model, unusual)
    axioms = tuple(check for check in model.checks if check.role is Role.AXIOM)
    checks = tuple(check for check in model.checks if check.role is not Role.AXIOM and check not in raised)
    axiom_words, _ = compile_exact(specialised(replace(model, checks=axioms), absent), names)
    check_words, ends = compile_exact(specialised(replace(model, checks=checks), absent), names)
    # A read that takes another write has other edges of fr, and that write may move in co.
    order_words = compile_exact(specialised(order, absent | {"co"}), names)[0] if order else None
    return Code((axiom_words, check_words if checks else None, order_words), checks, ends, laws)
