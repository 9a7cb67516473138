"""What a cat file's expressions stand for while it is expanded."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass

from litmus.cat.algebra import TermError
from litmus.cat.grammar import Node
from litmus.cat.terms import Op, Term


@dataclass(frozen=True, eq=False)
class Function:
    """A function, or a procedure if its body is a block. It takes one argument for each pattern in turn."""

    patterns: tuple[Node, ...]
    body: Node
    scope: "Scope"
    file: str


@dataclass(frozen=True)
class Tag:
    name: str


@dataclass(frozen=True)
class Listed:
    """A set whose elements do not depend on the execution. One with none is the empty term."""

    elements: tuple["Value", ...]


@dataclass(frozen=True)
class Orders:
    """All the ways to order some events at each location, so as to extend a relation."""

    events: Term
    extending: Term


Value = Term | Function | Tag | Listed | Orders | Callable[["Value"], "Value"] | tuple["Value", ...]
Scope = ChainMap[str, Value]

_KINDS = {
    tuple: "tuple",
    Tag: "tag",
    Listed: "set with listed elements",
    Orders: "set of orders",
}


def as_term(value: Value) -> Term:
    if not isinstance(value, Term):
        raise TermError(f"a set or a relation is needed, not a {_KINDS.get(type(value), 'function')}")
    return value


def elements(value: Value, construct: str) -> tuple[Value, ...]:
    if isinstance(value, Listed):
        return value.elements
    if isinstance(value, Term) and value.op is Op.EMPTY:
        return ()
    if isinstance(value, Term | Orders):
        raise TermError(f"unsupported construct: {construct} a set that depends on the execution")
    raise TermError(f"a set is needed, not a {_KINDS.get(type(value), 'function')}")


def bind(pattern: Node, value: Value) -> dict[str, Value]:
    names = [str(name) for name in pattern.children]
    values = value if len(names) != 1 and isinstance(value, tuple) else (value,)
    if len(values) != len(names):
        raise TermError(f"({', '.join(names)}) takes {len(names)} values, not {len(values)}")
    return {name: part for name, part in zip(names, values, strict=True) if name != "_"}
