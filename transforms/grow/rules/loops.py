"""Loops that run once, or a counted number of times."""

from pycparser import c_ast

from litmus.tree import clone
from litmus.types import INT, UINT, Array, integer
from transforms.grow import checks, nodes, operations, values, variables
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit, can_enclose
from transforms.grow.state import Site

#: The oracle unfolds every turn, so loops within loops may make no more than this many.
_MAX_TRIPS = 8


@transform(Where.ANYWHERE, can_enclose)
def for_once(edit: Edit) -> None:
    """Put statements in a counted loop whose opaque count is 1.

    They run once, and nothing else writes the counter.
    """
    body = edit.enclose(loop=True)
    edit.insert(nodes.count_up(edit.fresh("i"), values.equal_to(edit, 1), body.node), body)


@transform(Where.ANYWHERE, can_enclose)
def do_once(edit: Edit) -> None:
    """Put statements in a do loop with an opaque false condition.

    They run once.
    """
    body = edit.enclose(loop=True)
    edit.insert(c_ast.DoWhile(values.truth(edit, False), body.node), body)


@transform(Where.ANYWHERE, can_enclose, weight=0.7)
def while_once(edit: Edit) -> None:
    """Put statements in an endless loop that an opaque break leaves.

    The break is taken at the end of the first turn.
    """
    body = edit.enclose(loop=True)
    leave = nodes.when(values.truth(edit, True), c_ast.Break())
    edit.insert(c_ast.While(nodes.number(1), nodes.braces(body.node, leave)), body)


@transform(Where.ANYWHERE, can_enclose, weight=0.7)
def for_one_turn(edit: Edit) -> None:
    """Put statements in a loop of several turns, under a test for one opaque turn.

    They run once, so a CAS among them never meets an expected value that it changed itself.
    """
    body, counter, count = edit.enclose(loop=True), edit.fresh("i"), edit.rng.between(2, 4)
    turn = nodes.binary("==", nodes.name(counter), values.equal_to(edit, edit.rng.below(count)))
    limit = nodes.number(count) if edit.rng.chance(50) else values.equal_to(edit, count)
    edit.insert(nodes.count_up(counter, limit, nodes.braces(c_ast.If(turn, body.node, None))), body)


def _has_room(site: Site) -> bool:
    return site.block.trips * 2 <= _MAX_TRIPS


def _count(edit: Edit) -> int:
    return edit.rng.between(2, min(4, _MAX_TRIPS // edit.site.block.trips))


@transform(Where.ANYWHERE, _has_room, effect=Effect.WRITES)
def for_counted(edit: Edit) -> None:
    """Add a loop of a few turns, constant or opaque, over an atomic of the thread's own. Later steps fill it.

    It holds only added code, each piece of which may run any number of times.
    """
    count, counter = _count(edit), edit.fresh("i")
    body = edit.block(trips=count, loop=True)
    limit = nodes.number(count) if edit.rng.chance(40) else values.equal_to(edit, count)
    edit.insert(nodes.count_up(counter, limit, body.node), body)
    edit.move_to(body.sites[-1])
    variable = variables.scratch_atomic(edit)
    if edit.rng.chance(50):
        edit.insert(operations.keep(edit, edit.read(variable)))
    else:
        edit.insert(edit.write(variable, nodes.name(counter)))


@transform(Where.ANYWHERE, _has_room, weight=0.7, effect=Effect.WRITES)
def for_conditional_store(edit: Edit) -> None:
    """Add a loop that stores on some turns only, which tempts store promotion.

    No other thread uses the location.
    """
    count, counter, variable = _count(edit), edit.fresh("i"), variables.scratch_plain(edit)
    turn = nodes.binary(edit.rng.pick(("<", "==")), nodes.name(counter), values.equal_to(edit, 1))
    store = nodes.when(turn, edit.write(variable, nodes.name(counter)))
    edit.insert(nodes.count_up(counter, values.equal_to(edit, count), nodes.braces(store)))


@transform(
    Where.LIVE,
    checks.can_check_after,
    weight=0.3,
    effect=Effect.BARRIER,
    limit=2,
)
def vector_loops(edit: Edit) -> None:
    """Fill a local array before some statements, and sum and check it after them, in loops that vectorise.

    The array is the thread's own, and the sum is known.
    """
    rng, body = edit.rng, edit.enclose()
    element, length = integer(rng.pick((8, 16, 32, 32)), False), rng.pick((8, 16, 17))
    count, factor, start = length - rng.below(2), rng.between(1, 9), rng.below(200)
    array, total, index = edit.fresh("lanes"), edit.fresh("sum"), edit.fresh("i")
    limit = nodes.number(count) if rng.chance(50) else values.equal_to(edit, count)
    bound = operations.temporary(edit, "n", INT, limit)
    lane = c_ast.ArrayRef(nodes.name(array), nodes.name(index))
    ramp = nodes.binary(
        "+", nodes.binary("*", nodes.name(index), nodes.number(factor)), values.equal_to(edit, start)
    )
    wanted = sum(element.convert(turn * factor + start) for turn in range(count))
    statements = (
        bound,
        nodes.declare(array, Array(element, length), c_ast.InitList([nodes.number(0)])),
        nodes.declare(total, UINT, nodes.number(0)),
        nodes.count_up(index, nodes.name(bound.name), nodes.braces(nodes.assign(lane, ramp))),
        body.node,
        nodes.count_up(
            index, nodes.name(bound.name), nodes.braces(nodes.assign(nodes.name(total), clone(lane), "+="))
        ),
        checks.expect(edit, nodes.name(total), nodes.unsigned(wanted)),
    )
    edit.insert(nodes.braces(*statements), body)
