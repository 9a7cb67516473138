"""Jumps that are never taken."""

from pycparser import c_ast

from transforms.grow import nodes, values
from transforms.grow.catalogue import Where, transform
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node


def _never(edit: Edit, jump: Node) -> None:
    condition = values.any_condition(edit) if edit.site.block.dead else values.truth(edit, False)
    edit.insert(nodes.when(condition, jump))


@transform(Where.ANYWHERE, weight=0.7, jumps=True)
def dead_return(edit: Edit) -> None:
    """Add a return, in dead code or behind an opaque false.

    It is never taken.
    """
    _never(edit, c_ast.Return(None))


@transform(Where.ANYWHERE, lambda site: site.block.in_loop or site.block.in_switch, weight=0.7)
def dead_break(edit: Edit) -> None:
    """Add a break to a loop or a switch, in dead code or behind an opaque false.

    It is never taken.
    """
    _never(edit, c_ast.Break())


@transform(Where.ANYWHERE, lambda site: site.block.in_loop, weight=0.7)
def dead_continue(edit: Edit) -> None:
    """Add a continue to a loop, in dead code or behind an opaque false.

    It is never taken.
    """
    _never(edit, c_ast.Continue())


@transform(Where.ANYWHERE, weight=0.7, jumps=True)
def dead_goto(edit: Edit) -> None:
    """Add a goto to anywhere, backwards and into blocks too, in dead code or behind an opaque false.

    It is never taken.
    """
    label, here = edit.fresh("to"), edit.site
    edit.move_to(edit.rng.pick(edit.thread.sites))
    edit.insert(nodes.label(label), leaf=False)
    edit.move_to(here)
    _never(edit, c_ast.Goto(label))


@transform(Where.ANYWHERE, weight=0.3, gnu=True)
def dead_end(edit: Edit) -> None:
    """Add __builtin_trap or __builtin_unreachable, in dead code or behind an opaque false.

    It is never reached, so what the compiler infers from it is true.
    """
    _never(edit, nodes.call(edit.rng.pick(("__builtin_trap", "__builtin_unreachable"))))


@transform(Where.ANYWHERE, weight=0.2, jumps=True)
def label(edit: Edit) -> None:
    """Add a label.

    Nothing jumps to it.
    """
    edit.insert(nodes.label(edit.fresh("at")), leaf=False)
