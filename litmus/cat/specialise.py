"""Simplify a model for executions that lack some of its tags and relations."""

from collections.abc import Set
from dataclasses import replace
from functools import cache

from litmus.cat.algebra import Algebra
from litmus.cat.terms import Model, Op, Term


def specialised(model: Model, absent: Set[str]) -> Model:
    """The base terms named in ``absent`` are empty, but for ``si``, which relates each event to itself."""
    algebra = Algebra()
    identity = algebra.apply(Op.IDENTITY, algebra.base("_", True))

    @cache
    def simple(term: Term) -> Term:
        if term.op is Op.RECURSIVE:
            return term
        if term.op is Op.EMPTY or (term.op is Op.BASE and term.name in absent):
            return identity if term.name == "si" else algebra.empty(term.is_set)
        if term.op is Op.BASE:
            return algebra.base(term.name, term.is_set)
        args = [simple(arg) for arg in term.args]
        if term.op is Op.SEQUENCE and identity in args:
            return args[args[0] is identity]
        if term.op is Op.DIFFERENCE and args[0] is args[1]:
            return algebra.empty(term.is_set)
        if term.op is Op.CLOSURE and args[0].op in (Op.CLOSURE, Op.IDENTITY):
            return args[0]
        return algebra.apply(term.op, *args)

    return replace(
        model,
        checks=tuple(replace(check, term=simple(check.term)) for check in model.checks),
        fixpoints=tuple(tuple((name, simple(body)) for name, body in group) for group in model.fixpoints),
        names={},
    )
