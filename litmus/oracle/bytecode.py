"""Compile a model into the engine's instructions, which bound each term from below and from above.

While an execution is only partly decided, a term has pairs that it must hold and pairs that it may hold.
A check that already fails on the former rules out every way to finish the execution.
"""

from array import array
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache

from litmus.cat.algebra import signed_terms
from litmus.cat.terms import Check, Demand, Model, Op, Role, Term


class Code(IntEnum):
    """Numbered as in ``engine/model.h``. An instruction is a code, a target slot and two operands."""

    BUILT_IN = 0
    FACTS = 1
    UNION = 2
    INTERSECTION = 3
    DIFFERENCE = 4
    SEQUENCE = 5
    FROM_SET = 6
    TO_SET = 7
    PRODUCT = 8
    INVERSE = 9
    CLOSURE = 10
    IDENTITY = 11
    DOMAIN = 12
    RANGE = 13
    CLEAR = 14
    ASSIGN = 15
    REPEAT = 16
    REQUIRE = 17
    SKIP = 18


_BUILT_IN = ("_", "R", "W", "F", "IW", "po", "loc", "int", "rf", "co")
_DEMANDS = (Demand.EMPTY, Demand.IRREFLEXIVE, Demand.ACYCLIC)

#: A check, and whether executions are to pass it or to fail it.
Requirement = tuple[Check, bool]


@lru_cache(maxsize=64)
def axioms(model: Model) -> tuple[Requirement, ...]:
    return tuple((check, True) for check in model.checks if check.role is Role.AXIOM)


@lru_cache(maxsize=64)
def fact_names(model: Model) -> dict[str, int]:
    """Numbers for the tags and relations that the model takes from a graph's facts."""
    definitions = {name: body for group in model.fixpoints for name, body in group}
    terms = signed_terms([check.term for check in model.checks], definitions)
    names = {term.name for term, _ in terms if term.op is Op.BASE} - set(_BUILT_IN)
    return {name: number for number, name in enumerate(["rmw", *sorted(names - {"rmw"})])}


class _Compiler:
    def __init__(self, model: Model, names: Mapping[str, int], exact: bool = False) -> None:
        self.model, self._names, self._exact = model, names, exact
        self.code: list[int] = []
        self.is_set: list[bool] = []
        self._slots: dict[tuple[Term, bool], int] = {}

    def _new(self, term: Term, may: bool) -> int:
        self._slots[term, may] = len(self.is_set)
        self.is_set.append(term.is_set)
        return len(self.is_set) - 1

    def slot(self, term: Term, may: bool) -> int:
        may = may and not self._exact
        if (term, may) not in self._slots:
            if term.op is Op.RECURSIVE:
                self._fixpoint(term, may)
            elif term.op is Op.EMPTY:
                self._new(term, may)
            else:
                code, a, b = self._instruction(term, may)
                self.code += (code, self._new(term, may), a, b)
        return self._slots[term, may]

    def _instruction(self, term: Term, may: bool) -> tuple[Code, int, int]:
        if term.op is Op.BASE:
            if term.name in _BUILT_IN:
                return Code.BUILT_IN, _BUILT_IN.index(term.name), may
            return Code.FACTS, self._names[term.name], may
        left, right = term.args[0], term.args[-1]
        if term.op is Op.SEQUENCE and left.op is Op.IDENTITY:
            return Code.FROM_SET, self.slot(right, may), self.slot(left.args[0], may)
        if term.op is Op.SEQUENCE and right.op is Op.IDENTITY:
            return Code.TO_SET, self.slot(left, may), self.slot(right.args[0], may)
        return Code[term.op.name], self.slot(left, may), self.slot(right, may != (term.op is Op.DIFFERENCE))

    def require(self, check: Check, holds: bool) -> None:
        r"""``empty (a & b) \ c`` is met as soon as ``a`` is empty, so ``b`` and ``c`` wait for that."""
        lefts, term = [], check.term
        while holds and check.demand is Demand.EMPTY and term.op in (Op.INTERSECTION, Op.DIFFERENCE):
            term = term.args[0]
            lefts.append(term)
        skips, computed = [], None
        for left in reversed(lefts):
            slot = self.slot(left, may=False)
            computed = computed or dict(self._slots)
            skips.append(len(self.code) + 2)
            self.code += (Code.SKIP, slot, 0, 0)
        slot = self.slot(check.term, may=not holds)
        self.code += (Code.REQUIRE, slot, _DEMANDS.index(check.demand), holds)
        for skip in skips:
            self.code[skip] = len(self.code) // 4
        # A later check cannot use what may have been skipped.
        self._slots = computed or self._slots

    def _fixpoint(self, term: Term, may: bool) -> None:
        group = next(group for group in self.model.fixpoints if any(name is term for name, _ in group))
        for name, _ in group:
            self.code += (Code.CLEAR, self._new(name, may), 0, 0)
        start = len(self.code) // 4
        for name, body in group:
            source = self.slot(body, may)
            self.code += (Code.ASSIGN, self._slots[name, may], source, source)
        self.code += (Code.REPEAT, self._slots[group[0][0], may], len(group), start)

    def words(self) -> "array[int]":
        """The counts of slots and instructions, then which slots are sets, then the instructions."""
        return array("i", [len(self.is_set), len(self.code) // 4, *self.is_set, *self.code])


@lru_cache(maxsize=256)
def compile_model(model: Model, requirements: tuple[Requirement, ...]) -> "array[int]":
    compiler = _Compiler(model, fact_names(model))
    for check, passes in requirements:
        compiler.require(check, passes != check.negated)
    return compiler.words()


def compile_exact(model: Model, names: Mapping[str, int]) -> tuple["array[int]", list[int]]:
    """For executions in which all is decided: code that stops at the first check to be broken or raised.

    Also gives where each check's instructions end.
    """
    compiler, ends = _Compiler(model, names, exact=True), []
    for check in model.checks:
        compiler.require(check, (check.role is Role.FLAG) == check.negated)
        ends.append(len(compiler.code) // 4)
    return compiler.words(), ends
