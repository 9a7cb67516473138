"""Stack frames and live values that make a compiler address and spill in other ways."""

from functools import reduce

from pycparser import c_ast

from litmus.types import DOUBLE, FLOAT, ULONG, Array
from transforms.grow import checks, nodes, places, values
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit


def _hold_array(edit: Edit, length: int, alignment: int) -> None:
    """It stays on the stack while the statements run, and its last element is checked after them."""
    body, name, value = edit.enclose(), edit.fresh("frame"), edit.rng.between(1, 100)
    stored, found = (c_ast.ArrayRef(nodes.name(name), nodes.number(length - 1)) for _ in range(2))
    statements = (
        nodes.aligned(nodes.declare(name, Array(ULONG, length)), alignment),
        nodes.assign(stored, values.equal_to(edit, value)),
        places.lend(edit, nodes.name(name)),
        body.node,
        checks.expect(edit, found, nodes.number(value)),
    )
    edit.insert(nodes.braces(*statements), body)


@transform(Where.LIVE, checks.can_check_after, weight=0.15, effect=Effect.BARRIER, limit=1, gnu=True)
def aligned_frame(edit: Edit) -> None:
    """Keep an over-aligned array on the stack across some statements, so that the stack is realigned.

    The array is the thread's own, and the weak function that gets its address does nothing.
    """
    _hold_array(edit, edit.rng.between(1, 4), edit.rng.pick((32, 64, 256)))


@transform(Where.LIVE, checks.can_check_after, weight=0.06, effect=Effect.BARRIER, limit=1, gnu=True)
def large_frame(edit: Edit) -> None:
    """Keep an array of up to 4 KB on the stack across some statements, so that offsets outgrow an immediate.

    The array is the thread's own, and the weak function that gets its address does nothing.
    """
    _hold_array(edit, edit.rng.pick((40, 70, 260, 520)), ULONG.align)


@transform(
    Where.LIVE,
    checks.can_check_after,
    weight=0.02,
    effect=Effect.WRITES,
    limit=1,
    suits=lambda can: can.floats,
)
def float_pressure(edit: Edit) -> None:
    """Keep up to 34 floating values alive across some statements, so that registers spill. Then check them.

    They are new locals, read from a volatile one, so they are all equal.
    """
    rng, body = edit.rng, edit.enclose()
    ctype, count = rng.pick((FLOAT, DOUBLE)), rng.pick((4, 10, 18, 34))
    source = nodes.declare(edit.fresh("v"), ctype, nodes.floating(rng.below(100) + 0.5), volatile=True)
    *held, last = (nodes.declare(edit.fresh("h"), ctype, nodes.name(source.name)) for _ in range(count + 1))
    terms = [nodes.binary("!=", nodes.name(each.name), nodes.name(last.name)) for each in held]
    total = reduce(lambda left, right: nodes.binary("|", left, right), terms)
    edit.insert(
        nodes.braces(source, *held, body.node, last, checks.expect(edit, total, nodes.number(0))), body
    )
