"""The variables of a thread that a statement uses, and how a function that takes the statement gets them."""

from collections.abc import Collection
from typing import NamedTuple

from pycparser import c_ast

from litmus.atomics import ORDER_NAMES
from litmus.tree import clone, walk
from transforms.grow import nodes, variables
from transforms.grow.nodes import Node
from transforms.grow.state import Site, Thread

_JUMPS = (c_ast.Break, c_ast.Continue, c_ast.Goto, c_ast.Return)


class Capture(NamedTuple):
    """The function's parameter, which has the variable's name, and the argument for it."""

    parameter: Node
    argument: Node

    @property
    def by_pointer(self) -> bool:
        return isinstance(self.argument, c_ast.UnaryOp)


def _uses(statement: Node) -> list[Node]:
    """The names in it, other than those of members and functions."""
    found, others = [], set()
    for node in walk(statement):
        if isinstance(node, c_ast.StructRef):
            others.add(node.field)
        elif isinstance(node, c_ast.FuncCall):
            others.add(node.name)
        elif isinstance(node, c_ast.NamedInitializer):
            others.update(node.name)
        elif isinstance(node, c_ast.ID) and node not in others:
            found.append(node)
    return found


def _capture(thread: Thread, declaration: Node) -> Capture:
    name, declarator = declaration.name, clone(declaration.type)
    argument = nodes.name(name)
    if name not in thread.parameters:
        if isinstance(declarator, c_ast.ArrayDecl):
            declarator = c_ast.PtrDecl([], declarator.type)
        else:
            declarator, argument = c_ast.PtrDecl([], declarator), nodes.unary("&", argument)
    return Capture(c_ast.Decl(name, [], [], [], [], declarator, None, None), argument)


def _declarations(site: Site) -> dict[str, Node] | None:
    """Of the thread's variables that the statement uses. None if a function could not be given them all."""
    thread, statement = site.block.thread, site.statement
    inner = {node.name for node in walk(statement) if isinstance(node, c_ast.Decl)}
    outer = thread.locals | {each.name: each for each in thread.head if isinstance(each, c_ast.Decl)}
    outer |= thread.parameters
    # The oracle must see at a glance that nothing writes to a guard's location.
    pinned = thread.pinned | {each.name for each in variables.fixed_location.members(thread)}
    lasting = {getattr(each, "name", None) for each in thread.test.prelude}
    found = {}
    for name in (node.name for node in _uses(statement)):
        if name in pinned:
            return None
        if name in inner:
            continue
        if name in outer:
            found[name] = outer[name]
        elif name not in lasting and name not in thread.test.taken and name not in ORDER_NAMES:
            return None  # the counter of an added loop
    return found


def can_move(site: Site) -> bool:
    """Its statement would mean the same in another function."""
    if not site.leaf or (used := _declarations(site)) is None:
        return False
    for node in walk(site.statement):
        if isinstance(node, _JUMPS) or getattr(node, "op", None) in ("sizeof", "_Alignof"):
            return False
        if isinstance(node, c_ast.UnaryOp) and node.op == "&" and isinstance(node.expr, c_ast.ID):
            whole = used.get(node.expr.name)
            if whole and isinstance(whole.type, c_ast.ArrayDecl):
                return False
    declared = site.node.name if isinstance(site.node, c_ast.Decl) else None
    return declared not in site.block.thread.pinned


def move(sites: Collection[Site]) -> tuple[Node, list[Capture]]:
    """A function's body that does what these statements do, and what it must be given."""
    captures = {
        name: _capture(site.block.thread, declaration)
        for site in sites
        for name, declaration in (_declarations(site) or {}).items()
    }
    body = nodes.braces(*(clone(site.statement) for site in sites))
    pointers = {node for node in _uses(body) if node.name in captures and captures[node.name].by_pointer}
    for parent in list(walk(body)):
        for slot in parent.__slots__:
            child = getattr(parent, slot, None)
            if isinstance(child, list):
                child[:] = [nodes.unary("*", each) if each in pointers else each for each in child]
            elif isinstance(child, c_ast.ID) and child in pointers:
                setattr(parent, slot, nodes.unary("*", child))
    return body, list(captures.values())
