"""Dead blocks, behind guards that the compiler cannot see through."""

from pycparser import c_ast

from transforms.grow import nodes, values, variables
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node
from transforms.grow.rules.unreached import fill

#: Whoever sets this variable brings dead code to life.
NEVER_SET = "C4PY_NEVER_SET"


def _dead_if(edit: Edit, condition: Node) -> None:
    body = edit.block(dead=True)
    edit.insert(c_ast.If(condition, body.node, None), body)
    fill(edit, body)


@transform(Where.LIVE, weight=2.5)
def if_false(edit: Edit) -> None:
    """Add a dead branch, behind a false condition over external variables, locations and locals.

    The condition reads only values that nothing can have changed.
    """
    _dead_if(edit, values.truth(edit, False))


@transform(Where.LIVE, lambda site: not site.block.thread.test.at_event_limit)
def if_parameter(edit: Edit) -> None:
    """Add a dead branch, behind a comparison of what a new parameter points to.

    No code writes that location, dead code included, so dead blocks cannot justify each other.
    """
    _dead_if(edit, values.compare(edit, variables.fixed_location(edit), False))


@transform(
    Where.LIVE,
    lambda site: "getenv" not in site.block.thread.names,
    weight=0.3,
    effect=Effect.BARRIER,
    limit=2,
)
def if_getenv(edit: Edit) -> None:
    """Add a dead branch, behind a call of getenv.

    The variable C4PY_NEVER_SET is not in the environment.
    """
    _dead_if(edit, nodes.call("getenv", c_ast.Constant("string", f'"{NEVER_SET}"')))


@transform(Where.LIVE)
def while_false(edit: Edit) -> None:
    """Add a while loop that never runs.

    Its condition is false the first time.
    """
    body = edit.block(dead=True, loop=True)
    edit.insert(c_ast.While(values.truth(edit, False), body.node), body)
    fill(edit, body)


@transform(Where.LIVE)
def for_never(edit: Edit) -> None:
    """Add a counted loop whose opaque count is 0.

    Its body never runs.
    """
    body = edit.block(dead=True, loop=True)
    edit.insert(nodes.count_up(edit.fresh("i"), values.equal_to(edit, 0), body.node), body)
    fill(edit, body)


@transform(Where.LIVE, weight=0.7, jumps=True)
def goto_over(edit: Edit) -> None:
    """Add a dead block, and an opaque goto that skips it.

    The goto is always taken.
    """
    label, body = edit.fresh("skip"), edit.block(dead=True)
    jump = nodes.when(values.truth(edit, True), c_ast.Goto(label))
    edit.insert(nodes.braces(jump, body.node, nodes.label(label)), body)
    fill(edit, body)
