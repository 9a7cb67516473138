"""Move a block of a thread into a helper function."""

from collections.abc import Mapping
from typing import NamedTuple

from pycparser import c_ast

from litmus.generator.draft import Callee
from litmus.tree import STEPS, call, clone, type_node, walk
from litmus.types import VOID, CType

_SPECIFIERS = {
    Callee.INLINED: (["static"], ["inline"]),
    Callee.CALLED: (["static"], ["__attribute__((noinline))"]),
    Callee.FOREIGN: ([], ["__attribute__((weak, noinline))"]),
}


class Part(NamedTuple):
    """A block that is to become a helper. It may return a variable of its own to one of that name outside."""

    block: c_ast.Compound
    kind: Callee
    result: tuple[str, CType] | None = None


def outline(part: Part, name: str, outer: Mapping[str, c_ast.Decl]) -> c_ast.FuncDef:
    """The block becomes a call of the helper. ``outer`` are the thread's variables, by name."""
    block, kind, result = part
    nodes = list(walk(block))
    own = {node.name for node in nodes if type(node) is c_ast.Decl}
    members = {node.field for node in nodes if type(node) is c_ast.StructRef}
    uses = [node for node in nodes if type(node) is c_ast.ID and node not in members]
    used = dict.fromkeys(node.name for node in uses if node.name in outer and node.name not in own)
    targets = (
        node.lvalue if type(node) is c_ast.Assignment else node.expr
        for node in nodes
        if type(node) is c_ast.Assignment or (type(node) is c_ast.UnaryOp and node.op in ("&", *STEPS))
    )
    changed = {target.name for target in targets if type(target) is c_ast.ID} & used.keys()
    replaced = {node for node in uses if node.name in changed}
    for node in nodes:
        _follow(node, replaced)
    parameters, arguments = [], []
    for variable in used:
        declared, by_pointer = clone(outer[variable].type), variable in changed
        declared = c_ast.PtrDecl([], declared) if by_pointer else declared
        parameters.append(c_ast.Decl(variable, [], [], [], [], declared, None, None))
        arguments.append(c_ast.UnaryOp("&", c_ast.ID(variable)) if by_pointer else c_ast.ID(variable))
    body, block.block_items = c_ast.Compound(block.block_items), [call(name, *arguments)]
    returns = type_node(VOID, name)
    if result:
        body.block_items.append(c_ast.Return(c_ast.ID(result[0])))
        block.block_items = [c_ast.Assignment("=", c_ast.ID(result[0]), *block.block_items)]
        returns = type_node(result[1], name)
    nothing = c_ast.Typename(None, [], None, type_node(VOID))
    signature = c_ast.FuncDecl(c_ast.ParamList(parameters or [nothing]), returns)
    storage, words = map(list, _SPECIFIERS[kind])
    return c_ast.FuncDef(c_ast.Decl(name, [], [], storage, words, signature, None, None), None, body)


def _follow(parent: c_ast.Node, pointers: set[c_ast.Node]) -> None:
    """Put a ``*`` before each child that is one of these names."""
    for slot in parent.__slots__:
        child = getattr(parent, slot, None)
        if isinstance(child, list):
            child[:] = [c_ast.UnaryOp("*", item) if item in pointers else item for item in child]
        elif isinstance(child, c_ast.Node) and child in pointers:
            setattr(parent, slot, c_ast.UnaryOp("*", child))
