"""Run a cat file's definitions, functions and includes, leaving only checks over terms."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from litmus.cat.algebra import Algebra, TermError, signed_terms
from litmus.cat.grammar import Node, line_of
from litmus.cat.terms import Check, Demand, Fixpoint, Op, Role, Term
from litmus.cat.values import Function, Listed, Orders, Scope, Tag, Value, as_term, bind, elements
from litmus.errors import InputError

MAX_NESTING = 100
MAX_STEPS = 200_000

#: Given the name in an ``include`` and the including file: the statements to run, if any, and their file.
Includer = Callable[[str, str], tuple[Node, str] | None]

_CHAINS = {
    "union": Op.UNION,
    "sequence": Op.SEQUENCE,
    "difference": Op.DIFFERENCE,
    "intersection": Op.INTERSECTION,
    "product": Op.PRODUCT,
}
_ROLES = {None: Role.AXIOM, "flag": Role.FLAG, "assert": Role.FLAG, "undefined_unless": Role.UNDEFINED}
_PRIMITIVES = frozenset(
    {"linearisations", "partition", "classes", "classes-loc", "lift", "delift", "bisimulation", "fromto"}
    | {"tag2events", "tag2instrs", "tag2scope", "loc2events", "cross", "co_locs"}
)
#: Before a name, that of what replaces any definition of it which rests on something that executions lack.
_INSTEAD = "instead-of-"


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
        self.scope: Scope = ChainMap(
            {
                **base,
                "domain": partial(self._project, Op.DOMAIN),
                "range": partial(self._project, Op.RANGE),
                "generate_orders": _orders,
            }
        )
        self._algebra = algebra
        self._base, self._events = base, base["_"]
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
                return self._chain(_CHAINS[node.data], [self._visit(part, scope) for part in _parts(node)])
            value: Value | None = getattr(self, f"_on_{node.data}")(scope, *_parts(node))
            return () if value is None else value
        except TermError as error:
            raise InputError(str(error), self._file, line_of(node)) from None
        finally:
            self._nesting -= 1

    def _term(self, node: Node, scope: Scope) -> Term:
        return as_term(self._visit(node, scope))

    def _apply(self, op: Op, *args: Term) -> Term:
        term = self._algebra.apply(op, *args)
        return self._aliases.get(term, term)

    def _chain(self, op: Op, operands: list[Value]) -> Value:
        if op is Op.UNION and any(isinstance(operand, Listed) for operand in operands):
            return self._listed(*(each for operand in operands for each in elements(operand, "`|` with")))
        return reduce(partial(self._apply, op), map(as_term, operands))

    def _listed(self, *values: Value) -> Value:
        self._steps += len(values)
        return Listed(tuple(dict.fromkeys(values))) if values else self._algebra.empty(True)

    def _project(self, op: Op, relation: Value) -> Term:
        return self._apply(op, as_term(relation))

    # Statements

    def _on_block(self, scope: Scope, *statements: Node) -> None:
        for statement in statements:
            self._visit(statement, scope)

    def _on_let(self, scope: Scope, bindings: Node) -> None:
        bound: dict[str, Value] = {}
        for binding in _parts(bindings):
            target, *patterns, body = _parts(binding)
            value = self._on_fun(scope, *patterns, body) if patterns else self._visit(body, scope)
            bound |= bind(target, value)
        for name, value in bound.items():
            lacks = isinstance(value, Term) and value in self._algebra.lacking
            scope[name] = scope.get(_INSTEAD + name, value) if lacks else value

    def _on_let_rec(self, scope: Scope, bindings: Node, check: Node | None = None) -> None:
        bodies: dict[str, Node] = {}
        functions: dict[str, Function] = {}
        for binding in _parts(bindings):
            target, *patterns, body = _parts(binding)
            if len(target.children) != 1:
                raise TermError("unsupported construct: a recursive tuple")
            if patterns or body.data == "fun":
                parts = (*patterns, body) if patterns else _parts(body)
                functions[str(target.children[0])] = self._on_fun(scope, *parts)
            else:
                bodies[str(target.children[0])] = body
        if functions and bodies:
            raise TermError("unsupported construct: a `let rec` of both functions and relations")
        for seen in (scope, *(function.scope for function in functions.values())):
            seen.update(functions)
        if bodies:
            self._fix(scope, bodies)
        if check:
            self._visit(check, scope)

    def _fix(self, scope: Scope, bodies: dict[str, Node]) -> None:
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
            self._algebra.inherit(term, (definition for _, definition in group))
        self.fixpoints.append(group)
        scope.update(names)

    def _on_check(
        self, scope: Scope, role: str | None, negation: str | None, word: str, body: Node, name: str | None
    ) -> None:
        demand, term = Demand(str(word)), self._term(body, scope)
        if demand is not Demand.EMPTY:
            term = self._algebra.expect(term, False, f"`{word}`")
        if lacking := self._algebra.lacking.get(term):
            raise TermError(f"unsupported construct: a check that needs `{lacking}`, which only herd7 has")
        label = str(name or f"{role if role == 'assert' else word}-{len(self.checks) + 1}")
        # An assertion is a flag that is raised where it fails.
        negated = (negation is not None) != (role == "assert")
        if term.op is not Op.EMPTY or _ROLES[role] is not Role.FLAG or not negated:
            self.checks.append(Check(label, _ROLES[role], demand, negated, term))

    def _on_enum(self, scope: Scope, name: str, *tags: str) -> None:
        scope[str(name)] = self._listed(*(Tag(str(tag)) for tag in tags))

    def _on_forall(self, scope: Scope, name: str, source: Node, block: Node) -> None:
        for element in elements(self._visit(source, scope), "`forall` over"):
            self._visit(block, scope.new_child({str(name): element}))

    def _on_with_from(self, scope: Scope, name: str, source: Node) -> None:
        """The only choice that the oracle makes is that of the coherence order."""
        found = self._visit(source, scope)
        if isinstance(found, Orders):
            scope[str(name)] = self._coherence(found)
        elif len(choices := elements(found, "`with ... from`")) == 1:
            scope[str(name)] = choices[0]
        else:
            raise TermError(f"unsupported construct: `with ... from` a set of {len(choices)} elements")

    def _coherence(self, orders: Orders) -> Term:
        apply, co, writes = self._apply, self._base["co"], self._base["W"]
        # The oracle always puts an initial write first.
        if orders.events is not writes or as_term(self.scope["co0"]) not in _summands(orders.extending):
            raise TermError(
                "unsupported construct: `with ... from` orders but those of `W` that extend `co0`"
            )
        pairs = apply(Op.INTERSECTION, self._base["loc"], apply(Op.PRODUCT, writes, writes))
        wanted = apply(Op.INTERSECTION, orders.extending, pairs)
        against = apply(Op.UNION, wanted, apply(Op.SEQUENCE, wanted, co))
        self.checks.append(Check("coherence-order", Role.AXIOM, Demand.IRREFLEXIVE, False, against))
        return co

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
            self.checks[first:] = [replace(check, name=str(label)) for check in self.checks[first:]]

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

    def _on_fun(self, scope: Scope, *parts: Node) -> Function:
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

    def _on_match_block(self, scope: Scope, subject: Node, *clauses: Node) -> Value:
        value = self._visit(subject, scope)
        for case, body in zip(clauses[::2], clauses[1::2], strict=True):
            first, *rest = map(str, case.children)
            if rest and (found := elements(value, "`match` on")):
                return self._visit(
                    body, scope.new_child({first: found[0], rest[0]: self._listed(*found[1:])})
                )
            if not rest and (
                not elements(value, "`match` on") if first == "{" else first == "_" or value == Tag(first)
            ):
                return self._visit(body, scope)
        raise TermError("no case of this `match` fits")

    def _on_tag(self, scope: Scope, name: str) -> Value:
        return Tag(str(name))

    def _on_listed(self, scope: Scope, _: str, *parts: Node) -> Value:
        return self._listed(*(self._visit(part, scope) for part in parts))

    def _on_addition(self, scope: Scope, first: Node, rest: Node) -> Value:
        return self._listed(self._visit(first, scope), *elements(self._visit(rest, scope), "`++` with"))

    def _on_tuple(self, scope: Scope, *parts: Node) -> Value:
        return tuple(self._visit(part, scope) for part in parts)

    def _on_unit(self, scope: Scope, _: str) -> Value:
        return ()

    def _on_group(self, scope: Scope, _: str, inner: Node) -> Value:
        return self._visit(inner, scope)

    def _on_name(self, scope: Scope, name: Any) -> Value:
        if name not in scope and name in _PRIMITIVES:
            raise TermError(f"unsupported construct: herd7's function `{name}`")
        if name not in scope:
            raise _Undefined(f"`{name}` is not defined", self._file, name.line)
        return scope[name]

    def _on_no_pairs(self, scope: Scope, _: str) -> Value:
        return self._algebra.empty(False)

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
        if callable(function):
            return function(argument)
        if not isinstance(function, Function) or function.body.data == "block":
            raise TermError("only a function can be applied; is an operator missing?")
        return self._enter(function, argument)

    def _enter(self, function: Function, argument: Value) -> Value:
        scope = function.scope.new_child(bind(function.patterns[0], argument))
        if function.patterns[1:]:
            return Function(function.patterns[1:], function.body, scope, function.file)
        return self._in_file(function.file, function.body, scope)


def _orders(argument: Value) -> Orders:
    if not isinstance(argument, tuple) or len(argument) != 2:
        raise TermError("`generate_orders` takes a set and a relation")
    return Orders(as_term(argument[0]), as_term(argument[1]))


def _summands(term: Term) -> set[Term]:
    found, pending = set(), [term]
    while pending:
        if (term := pending.pop()) not in found:
            found.add(term)
            pending += term.args if term.op is Op.UNION else ()
    return found


def _holds(variant: Node) -> bool:
    """No variant is ever on."""
    if variant.data == "named":
        return False
    parts = map(_holds, _parts(variant))
    return all(parts) if variant.data == "all_on" else any(parts) != (variant.data == "off")
