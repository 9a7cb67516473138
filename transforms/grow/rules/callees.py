"""Move whole statements into a function, which reaches the thread's locals through pointers."""

from collections.abc import Sequence
from itertools import takewhile

from litmus.types import LONG, VOID
from transforms.grow import captures, nodes, places
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit

#: No target passes more integers than this in registers.
_REGISTER_ARGUMENTS = 8


def _move(edit: Edit, specifiers: Sequence[str], unused: int = 0) -> None:
    sites = edit.site.block.sites
    start = sites.index(edit.site)
    moved = list(takewhile(captures.can_move, sites[start : start + edit.rng.between(1, 4)]))
    for site in moved:
        edit.split_declaration(site)
    body, given = captures.move(moved)
    name, padding = edit.fresh("callee"), [nodes.declare(edit.fresh("a"), LONG) for _ in range(unused)]
    parameters = [*padding, *(each.parameter for each in given)]
    edit.test.prelude.append(nodes.function(name, VOID, parameters, body, specifiers))
    for access in edit.test.accesses:
        access.gone |= access.site in moved
    for site in moved[1:]:
        site.node, site.movable, site.leaf = None, False, False
    edit.replace(nodes.call(name, *map(nodes.number, range(unused)), *(each.argument for each in given)))


@transform(Where.ANYWHERE, captures.can_move, weight=0.4, limit=4)
def callee_inlined(edit: Edit) -> None:
    """Move statements into a static inline function, which may be always_inline.

    It is called once in their place, on the same objects.
    """
    forced = edit.rng.chance(50) and edit.test.capabilities.gnu_builtins
    _move(edit, ["static", "inline", *(["__attribute__((always_inline))"] if forced else [])])


@transform(Where.ANYWHERE, captures.can_move, weight=0.3, limit=3, gnu=True)
def callee_noinline(edit: Edit) -> None:
    """Move statements into a function that is never inlined, so that the caller relies on a summary of it.

    It is called once in their place, on the same objects.
    """
    _move(edit, ["static", "__attribute__((noinline))"])


@transform(Where.ANYWHERE, captures.can_move, weight=0.3, limit=3, gnu=True)
def callee_weak(edit: Edit) -> None:
    """Move statements into a weak function, of which the caller knows as little as of one in another unit.

    It is called once in their place, on the same objects, and nothing else defines it.
    """
    _move(edit, [places.FOREIGN])


@transform(Where.ANYWHERE, captures.can_move, weight=0.1, effect=Effect.WRITES, limit=1, gnu=True)
def callee_stacked(edit: Edit) -> None:
    """Move statements into a weak function that has so many parameters that its pointers come on the stack.

    It is called once in their place, on the same objects, and ignores the other arguments.
    """
    _move(edit, [places.FOREIGN], _REGISTER_ARGUMENTS)
