"""Branches around the statements that are there."""

from pycparser import c_ast

from litmus.atomics import Order
from litmus.spellings import valid_orders
from litmus.tree import clone, walk
from transforms.grow import nodes, values
from transforms.grow.catalogue import Where, transform
from transforms.grow.edit import Edit, can_enclose
from transforms.grow.nodes import Node
from transforms.grow.rules.unreached import fill
from transforms.grow.state import Access, Site

#: A condition of more nodes is left as it is, or it could grow without end.
_SMALL_CONDITION = 30


@transform(Where.ANYWHERE, can_enclose)
def if_true(edit: Edit) -> None:
    """Put statements under an opaque tautology.

    They still run, once.
    """
    body = edit.enclose()
    edit.insert(c_ast.If(values.truth(edit, True), body.node, None), body)


@transform(Where.ANYWHERE, can_enclose)
def if_else_dead(edit: Edit) -> None:
    """Put statements in one arm of an opaque branch, and dead code in the other.

    Their arm is always the one taken.
    """
    live, dead, outcome = edit.enclose(), edit.block(dead=True), edit.rng.chance(50)
    yes, no = (live, dead) if outcome else (dead, live)
    edit.insert(c_ast.If(values.truth(edit, outcome), yes.node, no.node), yes, no)
    fill(edit, dead)


def _copyable(site: Site) -> bool:
    return site.leaf and can_enclose(site)


@transform(Where.ANYWHERE, _copyable, forks=True)
def if_duplicate(edit: Edit) -> None:
    """Branch on any condition, with the same statement in both arms.

    It runs once either way, and the condition reads only locals.
    """
    body = edit.enclose(most=1)
    copy = nodes.braces(clone(body.sites[0].node))
    edit.insert(c_ast.If(values.any_condition(edit), body.node, copy), body)


def _other_orders(access: Access) -> list[tuple[Order, ...]]:
    if not access.orders or not access.operation.orders:
        return []
    return [each for each in valid_orders(access.kind) if each != access.orders]


@transform(Where.ACCESS, lambda access: _copyable(access.site) and _other_orders(access))
def if_similar(edit: Edit, access: Access) -> None:
    """Branch opaquely between an access and a dead copy with other orders, which a careless merge would keep.

    The access as it was is the one that runs.
    """
    body, outcome = edit.enclose(most=1), edit.rng.chance(50)
    statement = access.site.statement
    copy = clone(statement)
    call = next(new for old, new in zip(walk(statement), walk(copy), strict=True) if old is access.call)
    nodes.set_orders(call, edit.rng.pick(_other_orders(access)), access.operation.gnu)
    arms = body.node, nodes.braces(copy)
    edit.insert(c_ast.If(values.truth(edit, outcome), *(arms if outcome else arms[::-1])), body)


def _small_branch(site: Site) -> bool:
    return isinstance(site.node, c_ast.If) and sum(1 for _ in walk(site.node.cond)) < _SMALL_CONDITION


@transform(Where.ANYWHERE, _small_branch)
def if_invert(edit: Edit) -> None:
    """Negate a branch's condition and swap its arms.

    The same arm runs.
    """
    node = edit.site.statement
    # Braces keep an else from pairing with an if inside the arm.
    yes = (
        node.iffalse
        if isinstance(node.iffalse, c_ast.Compound)
        else nodes.braces(*filter(None, [node.iffalse]))
    )
    node.cond, node.iftrue, node.iffalse = nodes.unary("!", node.cond), yes, node.iftrue


@transform(Where.ANYWHERE, _small_branch)
def if_pad(edit: Edit) -> None:
    """Join a branch's condition to an opaque true with &&, or to an opaque false with ||.

    The condition is still evaluated once, and still decides.
    """
    node, outcome = edit.site.statement, edit.rng.chance(50)
    pair = node.cond, values.truth(edit, outcome, alone=False)
    node.cond = nodes.binary("&&" if outcome else "||", *(pair if edit.rng.chance(50) else pair[::-1]))


@transform(Where.ANYWHERE, _small_branch, gnu=True)
def branch_hint(edit: Edit) -> None:
    """Mark a branch as likely or unlikely, rightly or not.

    __builtin_expect returns its first argument.
    """
    node = edit.site.statement
    truth = nodes.unary("!", nodes.unary("!", node.cond))
    node.cond = nodes.call("__builtin_expect", truth, nodes.number(edit.rng.below(2)))


def _case(label: int | None, *statements: Node) -> Node:
    body = list(statements)
    return c_ast.Default(body) if label is None else c_ast.Case(nodes.number(label), body)


@transform(Where.ANYWHERE, can_enclose, jumps=True)
def switch(edit: Edit) -> None:
    """Put statements in one case of a switch on an opaque value, dense or sparse, among dead cases.

    The value selects their case, which ends in a break.
    """
    rng, live = edit.rng, edit.enclose(switch=True)
    count, stride = rng.pick((2, 2, 3, 6)), rng.pick((1, 1, 37))
    chosen, default = rng.below(count), rng.below(count + 1)
    blocks = [live if index == chosen else edit.block(dead=True, switch=True) for index in range(count)]
    cases = [
        _case(None if index == default else index * stride, block.node, c_ast.Break())
        for index, block in enumerate(blocks)
    ]
    edit.insert(
        c_ast.Switch(values.equal_to(edit, chosen * stride, alone=True), nodes.braces(*cases)), *blocks
    )
    for block in blocks:
        if block is not live:
            fill(edit, block, most=1)


@transform(Where.ANYWHERE, can_enclose, weight=0.7, jumps=True)
def switch_fall_through(edit: Edit) -> None:
    """Reach statements by falling from one case of a switch into the next, below a dead case.

    The switch enters below the dead case and above the statements.
    """
    live, dead, empty = edit.enclose(switch=True), edit.block(dead=True, switch=True), edit.block(switch=True)
    cases = _case(0, dead.node), _case(1, empty.node), _case(edit.rng.pick((2, None)), live.node)
    edit.insert(c_ast.Switch(values.equal_to(edit, 1, alone=True), nodes.braces(*cases)), dead, empty, live)
    fill(edit, dead)
