"""Run a cat file's definitions, functions and includes, leaving only checks over terms."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from litmus.cat.algebra import Algebra, TermError, signed_terms
from litmus.cat.grammar import Node, line_of
from litmus.cat.terms import Check, Demand, Fixpoint, Op, Role, Term
from litmus.errors import InputError

MAX_NESTING = 100
MAX_STEPS = 200_000


@dataclass(frozen=True)
class Function:
    """A function, or a procedure if its body is a block. It takes one argument for each pattern in turn."""

    patterns: tuple[Node, ...]
    body: Node
    scope: "Scope"
    file: str


Value = Term | Function | Op | tuple["Value", ...]
Scope = ChainMap[str, Value]
#: Given the name in an ``include`` and the including file: the statements to run, if any, and their file.
Includer = Callable[[str, str], tuple[Node, str] | None]

_CHAINS = {
    "union": Op.UNION,
    "sequence": Op.SEQUENCE,
    "difference": Op.DIFFERENCE,
    "intersection": Op.INTERSECTION,
    "product": Op.PRODUCT,
}
_ROLES = {None: Role.AXIOM, "flag": Role.FLAG, "undefined_unless": Role.UNDEFINED}


class _Undefined(InputError):
    """The one error that ``try`` catches."""


def _parts(node: Node) -> list[Any]:
    """The children, whose kinds the grammar fixes."""
    return node.children


class Expander:
    """``base`` has the terms of the predefined names; ``aliases`` replaces terms as they are built."""

    def __init__(
        self, algebra: Algebra, base: dict[str, Term], aliases: dict[Term, Term], include: Includer
    ) -> None:
        self.checks: list[Check] = []
        self.fixpoints: list[Fixpoint] = []
        self.scope: Scope = ChainMap({**base, "domain": Op.DOMAIN, "range": Op.RANGE})
        self._algebra = algebra
        self._events = base["_"]
        self._aliases = aliases
        self._include = include
        self._file = ""
        self._nesting = self._steps = 0
        self._open: set[Term] = set()  # the names of the ``let rec`` groups that are being defined

    def run(self, block: Node, file: str) -> None:
        self._in_file(file, block, self.scope)

    def _in_file(self, file: str, node: Node, scope: Scope) -> Value:
        outer, self._file = self._file, file
        try:
            return self._visit(node, scope)
        finally:
            self._file = outer

    def _visit(self, node: Node, scope: Scope) -> Value:
        self._nesting += 1
        self._steps += 1
        try:
            if self._nesting > MAX_NESTING:
                raise TermError(f"the model is over the nesting limit of {MAX_NESTING} levels")
            if self._steps > MAX_STEPS:
                raise TermError(f"the model is over the expansion limit of {MAX_STEPS} steps")
            if node.data in _CHAINS:
                operands = [self._term(part, scope) for part in _parts(node)]
                return reduce(lambda left, right: self._apply(_CHAINS[node.data], left, right), operands)
            value: Value | None = getattr(self, f"_on_{node.data}")(scope, *_parts(node))
            return () if value is None else value
        except TermError as error:
            raise InputError(str(error), self._file, line_of(node)) from None
        finally:
            self._nesting -= 1

    def _term(self, node: Node, scope: Scope) -> Term:
        return _as_term(self._visit(node, scope))

    def _apply(self, op: Op, *args: Term) -> Term:
        term = self._algebra.apply(op, *args)
        return self._aliases.get(term, term)

    # Statements

    def _on_block(self, scope: Scope, *statements: Node) -> None:
        for statement in statements:
            self._visit(statement, scope)

    def _on_let(self, scope: Scope, bindings: Node) -> None:
        bound: dict[str, Value] = {}
        for binding in _parts(bindings):
            target, *patterns, body = _parts(binding)
            value = self._on_fun(scope, *patterns, body) if patterns else self._visit(body, scope)
            bound |= _match(target, value)
        scope.update(bound)

    def _on_let_rec(self, scope: Scope, bindings: Node) -> None:
        bodies: dict[str, Node] = {}
        for binding in _parts(bindings):
            target, *patterns, body = _parts(binding)
            if patterns or body.data == "fun" or len(target.children) != 1:
                raise TermError("unsupported construct: a recursive function or tuple")
            bodies[str(target.children[0])] = body
        # Each name's kind is that of its definition when all start empty; a round settles at least one more.
        kinds = dict.fromkeys(bodies, False)
        for _ in bodies:
            trial = scope.new_child({name: self._algebra.empty(kind) for name, kind in kinds.items()})
            before, kinds = kinds, {name: self._term(body, trial).is_set for name, body in bodies.items()}
            if kinds == before:
                break
        names = {name: Term(Op.RECURSIVE, kind, name=name) for name, kind in kinds.items()}
        enclosing, self._open = self._open, self._open | set(names.values())
        try:
            inner = scope.new_child(dict(names))
            group = tuple(
                (term, self._algebra.expect(self._term(bodies[name], inner), term.is_set, f"`{name}`"))
                for name, term in names.items()
            )
        finally:
            self._open = enclosing
        used = signed_terms((definition for _, definition in group), {})
        self._steps += len(used)
        if any(term in enclosing for term, _ in used):
            raise TermError("unsupported construct: a `let rec` that uses the names of one around it")
        for name, term in names.items():
            if (term, False) in used:
                raise TermError(f"unsupported construct: recursive `{name}` under `~` or right of `\\`")
        self.fixpoints.append(group)
        scope.update(names)

    def _on_check(
        self, scope: Scope, role: str | None, negation: str | None, word: str, body: Node, name: str | None
    ) -> None:
        demand, term = Demand(str(word)), self._term(body, scope)
        if demand is not Demand.EMPTY:
            term = self._algebra.expect(term, False, f"`{word}`")
        label = str(name or f"{word}-{len(self.checks) + 1}")
        self.checks.append(Check(label, _ROLES[role], demand, negation is not None, term))

    def _on_show(self, scope: Scope, *shown: Node) -> None:
        """It concerns herd's pictures only."""

    def _on_include(self, scope: Scope, name: str) -> None:
        if found := self._include(name[1:-1], self._file):
            self._in_file(found[1], found[0], scope)

    def _on_procedure(self, scope: Scope, name: str, pattern: Node, block: Node) -> None:
        scope[str(name)] = self._on_fun(scope, pattern, block)

    def _on_call(self, scope: Scope, name: str, argument: Node, label: str | None) -> None:
        procedure = self._on_name(scope, name)
        if not isinstance(procedure, Function) or procedure.body.data != "block":
            raise TermError(f"`{name}` is not a procedure")
        first = len(self.checks)
        self._enter(procedure, self._visit(argument, scope))
        if label:
            self.checks[first:] = [
                Check(str(label), check.role, check.demand, check.negated, check.term)
                for check in self.checks[first:]
            ]

    def _on_variant_block(self, scope: Scope, variant: Node, then: Node, otherwise: Node | None) -> None:
        if block := then if _holds(variant) else otherwise:
            self._visit(block, scope)

    # Expressions

    def _on_let_in(self, scope: Scope, bindings: Node, body: Node) -> Value:
        inner = scope.new_child()
        self._on_let(inner, bindings)
        return self._visit(body, inner)

    def _on_let_rec_in(self, scope: Scope, bindings: Node, body: Node) -> Value:
        inner = scope.new_child()
        self._on_let_rec(inner, bindings)
        return self._visit(body, inner)

    def _on_fun(self, scope: Scope, *parts: Node) -> Value:
        # A later ``let`` of the same name must not change what the function sees.
        seen: dict[str, Value] = {}
        for names in reversed(scope.maps):
            seen.update(names)
        self._steps += len(seen) // 100
        return Function(parts[:-1], parts[-1], ChainMap(seen), self._file)

    def _on_attempt(self, scope: Scope, first: Node, fallback: Node) -> Value:
        try:
            return self._visit(first, scope)
        except _Undefined:
            return self._visit(fallback, scope)

    def _on_choice(self, scope: Scope, variant: Node, then: Node, otherwise: Node) -> Value:
        return self._visit(then if _holds(variant) else otherwise, scope)

    def _on_tuple(self, scope: Scope, *parts: Node) -> Value:
        return tuple(self._visit(part, scope) for part in parts)

    def _on_unit(self, scope: Scope, _: str) -> Value:
        return ()

    def _on_group(self, scope: Scope, _: str, inner: Node) -> Value:
        return self._visit(inner, scope)

    def _on_name(self, scope: Scope, name: Any) -> Value:
        if name not in scope:
            raise _Undefined(f"`{name}` is not defined", self._file, name.line)
        return scope[name]

    def _on_no_pairs(self, scope: Scope, _: str) -> Value:
        return self._algebra.empty(False)

    def _on_no_events(self, scope: Scope, _: str) -> Value:
        return self._algebra.empty(True)

    def _on_identity(self, scope: Scope, _: str, inner: Node) -> Value:
        return self._apply(Op.IDENTITY, self._term(inner, scope))

    def _on_complement(self, scope: Scope, _: str, inner: Node) -> Value:
        term = self._term(inner, scope)
        whole = self._events if term.is_set else self._apply(Op.PRODUCT, self._events, self._events)
        return self._apply(Op.DIFFERENCE, whole, term)

    def _on_suffixed(self, scope: Scope, inner: Node, suffix: str) -> Value:
        term = self._algebra.expect(self._term(inner, scope), False, f"`{suffix}`")
        if suffix.startswith("^"):
            return self._apply(Op.INVERSE, term)
        if suffix != "?":
            term = self._apply(Op.CLOSURE, term)
        return term if suffix == "+" else self._apply(Op.UNION, term, self._apply(Op.IDENTITY, self._events))

    def _on_apply(self, scope: Scope, head: Node, tail: Node) -> Value:
        function, argument = self._visit(head, scope), self._visit(tail, scope)
        if isinstance(function, Op):
            return self._apply(function, _as_term(argument))
        if not isinstance(function, Function) or function.body.data == "block":
            raise TermError("only a function can be applied; is an operator missing?")
        return self._enter(function, argument)

    def _enter(self, function: Function, argument: Value) -> Value:
        scope = function.scope.new_child(_match(function.patterns[0], argument))
        if function.patterns[1:]:
            return Function(function.patterns[1:], function.body, scope, function.file)
        return self._in_file(function.file, function.body, scope)


def _as_term(value: Value) -> Term:
    if not isinstance(value, Term):
        found = "tuple" if isinstance(value, tuple) else "function"
        raise TermError(f"a set or a relation is needed, not a {found}")
    return value


def _match(pattern: Node, value: Value) -> dict[str, Value]:
    names = [str(name) for name in pattern.children]
    values = value if len(names) != 1 and isinstance(value, tuple) else (value,)
    if len(values) != len(names):
        raise TermError(f"({', '.join(names)}) takes {len(names)} values, not {len(values)}")
    return {name: part for name, part in zip(names, values, strict=True) if name != "_"}


def _holds(variant: Node) -> bool:
    """No variant is ever on, so only a negated one holds."""
    return variant.children[0] is not None
