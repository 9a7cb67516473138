"""Build shared, well-typed terms, and walk them."""

from collections.abc import Iterable, Mapping

from litmus.cat.terms import Op, Term

MAX_DEPTH = 150
MAX_TERMS = 20_000


class TermError(Exception):
    """A term cannot be built. Whoever knows the line turns this into an ``InputError``."""


class Algebra:
    """Makes the terms of one model, each of them once."""

    def __init__(self) -> None:
        self._made: dict[tuple[Op, bool, tuple[Term, ...], str], Term] = {}
        self._depth: dict[Term, int] = {}
        #: For each term that rests on something which executions do not have, the name of that.
        self.lacking: dict[Term, str] = {}

    def _make(self, op: Op, is_set: bool, *args: Term, name: str = "") -> Term:
        key = (op, is_set, args, name)
        if key not in self._made:
            depth = 1 + max((self._depth.get(arg, 1) for arg in args), default=0)
            if depth > MAX_DEPTH:
                raise TermError(f"the expression is over the nesting limit of {MAX_DEPTH} operators")
            if len(self._made) >= MAX_TERMS:
                raise TermError(f"the model is over the expansion limit of {MAX_TERMS} terms")
            self._made[key] = term = Term(op, is_set, args, name)
            self._depth[term] = depth
            self.inherit(term, args)
        return self._made[key]

    def inherit(self, term: Term, sources: Iterable[Term]) -> None:
        for source in sources:
            if source in self.lacking:
                self.lacking.setdefault(term, self.lacking[source])

    def base(self, name: str, is_set: bool) -> Term:
        return self._make(Op.BASE, is_set, name=name)

    def empty(self, is_set: bool) -> Term:
        return self._make(Op.EMPTY, is_set)

    def expect(self, term: Term, is_set: bool, user: str) -> Term:
        """Only the empty term is both a set and a relation."""
        if term.op is Op.EMPTY:
            return self.empty(is_set)
        if term.is_set != is_set:
            wanted, found = ("set", "relation") if is_set else ("relation", "set")
            raise TermError(f"{user} needs a {wanted}, not a {found}")
        return term

    def apply(self, op: Op, *args: Term) -> Term:
        user = _SYMBOLS[op]
        if op in (Op.UNION, Op.INTERSECTION, Op.DIFFERENCE):
            takes_sets = gives_set = args[args[0].op is Op.EMPTY].is_set
        else:
            takes_sets, gives_set = op in (Op.PRODUCT, Op.IDENTITY), op in (Op.DOMAIN, Op.RANGE)
        args = tuple(self.expect(arg, takes_sets, user) for arg in args)
        nothing = self.empty(takes_sets)
        if op is Op.UNION and (nothing in args or args[0] is args[1]):
            return args[args[0] is nothing]
        if op is Op.DIFFERENCE and args[1] is nothing:
            return args[0]
        if nothing in args:
            return self.empty(gives_set)
        return self._make(op, gives_set, *args)


_SYMBOLS = {
    Op.UNION: "`|`",
    Op.INTERSECTION: "`&`",
    Op.DIFFERENCE: "`\\`",
    Op.SEQUENCE: "`;`",
    Op.PRODUCT: "the product `*`",
    Op.INVERSE: "`^-1`",
    Op.CLOSURE: "a closure",
    Op.IDENTITY: "`[...]`",
    Op.DOMAIN: "`domain`",
    Op.RANGE: "`range`",
}


def signed_terms(roots: Iterable[Term], definitions: Mapping[Term, Term]) -> set[tuple[Term, bool]]:
    """Every term that the roots use, with whether they grow (True) or shrink (False) as it grows."""
    seen: set[tuple[Term, bool]] = set()
    pending = [(root, True) for root in roots]
    while pending:
        item = term, grows = pending.pop()
        if item in seen:
            continue
        seen.add(item)
        if term in definitions:
            pending.append((definitions[term], grows))
        for index, arg in enumerate(term.args):
            pending.append((arg, grows != (term.op is Op.DIFFERENCE and index == 1)))
    return seen
