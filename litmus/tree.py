"""Copy, walk and build C syntax trees."""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from pycparser import c_ast

from litmus.types import Array, CType, Int, Pointer, Void, spelling_of

Tree = TypeVar("Tree")
#: The operators ``++`` and ``--``, before and after their operand.
STEPS = ("++", "--", "p++", "p--")
_LEAVES = frozenset({c_ast.ID, c_ast.Constant, c_ast.IdentifierType})


@cache
def _slots(kind: Any) -> tuple[str, ...]:
    return tuple(name for name in kind.__slots__ if name not in ("coord", "__weakref__"))


@cache
def _branches(kind: Any) -> tuple[str, ...]:
    """The slots that may hold nodes, last first. pycparser takes ``align`` for text, though it holds some."""
    return tuple(name for name in reversed(_slots(kind)) if name == "align" or name not in kind.attr_names)


def clone(node: Tree) -> Tree:
    """A deep copy of a node, or of a list or tuple of nodes, many times quicker than ``copy.deepcopy``."""
    kind: Any = type(node)
    source: Any = node
    copy: Any
    if kind is c_ast.ID:
        copy = kind(source.name, source.coord)
    elif kind is c_ast.IdentifierType:
        copy = kind(source.names[:], source.coord)
    elif isinstance(node, c_ast.Node):
        copy = kind.__new__(kind)
        copy.coord = source.coord
        for name in _slots(kind):
            value = getattr(node, name)
            if not value:
                value = [] if type(value) is list else value
            elif type(value) is not str:
                value = clone(value)
            setattr(copy, name, value)
    elif kind is list or kind is tuple:
        copy = kind(map(clone, source))
    else:
        copy = node
    result: Tree = copy
    return result


def _push_children(node: c_ast.Node, stack: list[c_ast.Node]) -> None:
    for name in _branches(node.__class__):
        if value := getattr(node, name):
            if type(value) is list:
                stack += value[::-1]
            else:
                stack.append(value)


def children(node: c_ast.Node) -> list[c_ast.Node]:
    found: list[c_ast.Node] = []
    _push_children(node, found)
    return found[::-1]


def walk(node: c_ast.Node) -> Iterator[c_ast.Node]:
    """The node and all below it, parents first and in source order. It does not recurse."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if type(node) not in _LEAVES:
            _push_children(node, stack)


def type_node(ctype: CType, name: str | None = None) -> c_ast.Node:
    """The declarator of ``name`` with this type."""
    quals = ["_Atomic"] if ctype.atomic else []
    if isinstance(ctype, Pointer):
        return c_ast.PtrDecl(quals, type_node(ctype.target, name))
    if isinstance(ctype, Array):
        return c_ast.ArrayDecl(type_node(ctype.element, name), c_ast.Constant("int", str(ctype.length)), [])
    words = ["void"] if isinstance(ctype, Void) else spelling_of(ctype).split()
    if isinstance(ctype, Int) and ctype.atomic and ctype.spelling in ("int", "atomic_flag"):
        words, quals = ["atomic_int" if ctype.spelling == "int" else "atomic_flag"], []
    record = {"struct": c_ast.Struct, "union": c_ast.Union}.get(words[0])
    base = record(words[1], None) if record else c_ast.IdentifierType(words)
    return c_ast.TypeDecl(name, quals, None, base)


def declaration(ctype: CType, name: str, init: c_ast.Node | None = None) -> c_ast.Decl:
    return c_ast.Decl(name, [], [], [], [], type_node(ctype, name), init, None)


def call(function: str, *arguments: c_ast.Node) -> c_ast.Node:
    return c_ast.FuncCall(c_ast.ID(function), c_ast.ExprList(list(arguments)) if arguments else None)


def parameters(function: c_ast.FuncDef | c_ast.Decl) -> list[c_ast.Node]:
    """The parameters of a function or prototype: none for ``f(void)``."""
    args = getattr(function, "decl", function).type.args
    found: list[c_ast.Node] = args.params if args else []
    if len(found) == 1 and isinstance(found[0], c_ast.Typename):
        base = found[0].type.type
        if isinstance(base, c_ast.IdentifierType) and isinstance(found[0].type, c_ast.TypeDecl):
            return [] if base.names == ["void"] else found
    return found
