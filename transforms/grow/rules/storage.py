"""Integers in other places than behind a parameter. Later steps use them as they do any added location."""

from transforms.grow import checks, nodes, places, variables
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit
from transforms.grow.state import Role, Variable


def _add(edit: Edit, place: places.Place) -> None:
    """Enter a new integer in one of the thread's pools, and store to it."""
    rng, atomic = edit.rng, edit.rng.chance(80)
    checked = atomic and checks.can_check(edit.site) and rng.chance(50)
    ctype = variables.atomic_type(edit, rng) if atomic else variables.any_type(rng)
    name, pointee, path, volatile = place(edit, ctype)
    role = Role.MIRRORED if checked else Role.SCRATCH
    variable = Variable(name, ctype, role, 0, pointee, path, volatile, by_parameter=False)
    value = nodes.number(variables.any_value(rng, ctype))
    if checked:
        variables.mirrored.members(edit.thread).append(variables.add_mirror(edit, variable))
        store = edit.write(variable, nodes.name(variable.mirror))
        check = checks.expect(edit, edit.read(variable), nodes.name(variable.mirror))
        edit.insert(nodes.braces(nodes.assign(nodes.name(variable.mirror), value), store, check))
    else:
        (variables.scratch_atomic if atomic else variables.scratch_plain).members(edit.thread).append(
            variable
        )
        edit.insert(edit.write(variable, value))


@transform(Where.LIVE, weight=0.025, effect=Effect.WRITES, limit=2, gnu=True)
def static_variable(edit: Edit) -> None:
    """Add a variable at file scope, which may be static, volatile or over-aligned, and store to it.

    No other thread uses it, and the state does not show it.
    """
    _add(edit, places.file_scope)


@transform(
    Where.LIVE, weight=0.1, effect=Effect.WRITES, limit=2, gnu=True, suits=lambda can: can.thread_locals
)
def thread_local_variable(edit: Edit) -> None:
    """Add a thread-local variable, which may be static, volatile or over-aligned, and store to it.

    No other thread uses it, and the state does not show it.
    """
    _add(edit, places.thread_local)


@transform(Where.LIVE, weight=0.02, effect=Effect.WRITES, limit=1, gnu=True, suits=lambda can: can.heap)
def heap_variable(edit: Edit) -> None:
    """Allocate a variable as the thread starts, store to it, and free it as the thread ends.

    No other thread gets its address, and the state does not show it.
    """
    _add(edit, places.heap)


@transform(
    Where.LIVE,
    lambda site: not site.block.thread.jumps,
    weight=0.25,
    effect=Effect.WRITES,
    limit=1,
    gnu=True,
    suits=lambda can: can.varying_arrays,
)
def varying_array(edit: Edit) -> None:
    """Give a thread a variable-length array of an opaque length, and store to an element.

    The length is above the index, and the thread has no jump that could enter the array's scope.
    """
    _add(edit, places.varying)


@transform(Where.LIVE, weight=0.2, effect=Effect.WRITES, limit=2, gnu=True)
def lent_local(edit: Edit) -> None:
    """Add a local, maybe volatile or over-aligned, give its address to a weak function, and store to it.

    The function does nothing, so no other thread gets the address.
    """
    _add(edit, places.lent)
