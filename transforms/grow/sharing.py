"""Which variables of a test other threads may reach without a parameter."""

from pycparser import c_ast

from litmus import typed
from litmus.atomics import Kind, Spelling
from litmus.test import Test
from litmus.types import Array, Pointer, within


def shared_names(test: Test, thread: typed.Function) -> set[str]:
    """The lasting variables that may be written, and the locals that the thread may lend to another."""
    tree = test.typed
    names = {each.name for each in tree.written}
    memory = [each.type for each in test.locations] + [each.type for each in tree.written]
    memory += tree.allocations.values()
    if any(isinstance(part, Pointer) for ctype in memory for part in within(ctype)):
        for each in (*thread.parameters, *thread.locals):
            if each in tree.addressed or any(isinstance(part, Array) for part in within(each.type)):
                names.add(each.name)
    return names


def atomic_only(tree: typed.TypedTree, variable: typed.Variable) -> bool:
    """Every use of the variable's name is as the object of an atomic operation."""
    objects = set()
    for each in tree.atomics.values():
        if each.operands and each.kind is not Kind.INIT:
            first = each.operands[0]
            if each.spelling is Spelling.OPERATOR:
                objects.add(first)
            elif isinstance(first, c_ast.UnaryOp) and first.op == "&":
                objects.add(first.expr)
    return objects.issuperset(tree.uses[variable])
