"""The same operation, spelled so that it takes another way through the compiler."""

from litmus.atomics import Kind, Order
from litmus.spellings import function_for
from litmus.tree import clone
from litmus.types import Pointer
from litmus.widths import widest_sync
from transforms.grow import nodes, operations, shapes, variables
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node
from transforms.grow.state import Access

_INVERSES = {"+": "-", "-": "+", "^": "^"}


def _plain_pointer(access: Access) -> Node:
    """Clang refuses GCC's builtins on a pointer to an _Atomic type."""
    ctype = variables.plain(shapes.object_of(access).type)
    return nodes.cast(Pointer(ctype), access.operands[0], access.volatile)


def _respelled(access: Access, **traits: bool) -> str:
    """The function with these traits that makes the same access."""
    return function_for(access.kind, access.operation.operator, **traits)


def _gnu_tail(access: Access) -> list[Node]:
    weak = [nodes.number(int(access.operation.weak))] if access.kind is Kind.CAS else []
    return [*weak, *(nodes.order(each, gnu=True) for each in access.orders)]


@transform(
    Where.ACCESS,
    lambda access: shapes.standard(access) and access.operation.orders,
    weight=0.4,
    effect=Effect.BARRIER,
)
def implicit_order(edit: Edit, access: Access) -> None:
    """Use the function that takes no order, such as atomic_load.

    It is seq_cst, the top of the lattice.
    """
    access.become(_respelled(access, ordered=False, weak=access.operation.weak), *access.operands)


def _has_operator(access: Access) -> bool:
    if not shapes.standard(access, Kind.LOAD, Kind.STORE, Kind.FETCH) or not shapes.alone(access):
        return False
    ctype = shapes.object_of(access).type
    may_overflow = ctype.signed and access.operation.operator in ("+", "-")
    return ctype.atomic and not may_overflow and shapes.unused(access) == (access.kind is not Kind.LOAD)


@transform(Where.ACCESS, _has_operator, weight=0.6, effect=Effect.BARRIER)
def operator(edit: Edit, access: Access) -> None:
    """Use C's operators on the atomic object: r = *x, *x = v, *x |= v.

    They are seq_cst. Signed += and -= are left out, since they may overflow where a fetch wraps.
    """
    target = nodes.unary("*", access.operands[0])
    if access.kind is Kind.LOAD:
        shapes.lower(edit, access, [], target)
    else:
        value = nodes.cast(variables.plain(shapes.object_of(access).type), access.operands[1])
        shapes.lower(edit, access, [nodes.assign(target, value, f"{access.operation.operator}=")], None)


@transform(Where.ACCESS, shapes.standard, gnu=True)
def gnu_builtin(edit: Edit, access: Access) -> None:
    """Use GCC's __atomic builtin, such as __atomic_load_n.

    It is the same operation with the same orders.
    """
    access.become(
        _respelled(access, gnu=True), _plain_pointer(access), *access.operands[1:], *_gnu_tail(access)
    )


@transform(
    Where.ACCESS,
    lambda access: shapes.standard(access, Kind.LOAD, Kind.STORE, Kind.EXCHANGE) and shapes.alone(access),
    weight=0.5,
    gnu=True,
)
def gnu_generic(edit: Edit, access: Access) -> None:
    """Use GCC's generic __atomic_load, __atomic_store or __atomic_exchange, which take values by pointer.

    It is the same operation with the same order, and the pointers are to new locals.
    """
    ctype = shapes.object_of(access).type
    held = [operations.temporary(edit, "d", ctype, value) for value in access.operands[1:]]
    if access.kind is not Kind.STORE:
        held.append(operations.temporary(edit, "e", ctype, nodes.number(0)))
    pointers = [nodes.unary("&", nodes.name(each.name)) for each in held]
    function = _respelled(access, gnu=True, by_pointer=True)
    call = nodes.call(function, _plain_pointer(access), *pointers, *_gnu_tail(access))
    shapes.lower(edit, access, [*held, call], nodes.name(held[-1].name))


@transform(
    Where.ACCESS,
    lambda access: (
        shapes.standard(access, Kind.FETCH)
        and shapes.alone(access)
        and (shapes.unused(access) or access.operation.operator in _INVERSES)
    ),
    weight=0.7,
    gnu=True,
)
def gnu_op_fetch(edit: Edit, access: Access) -> None:
    """Use __atomic_add_fetch and its kin, which return the new value.

    It is the same update. Where the old value is used, the inverse operation recovers it.
    """
    ctype, sign = shapes.object_of(access).type, access.operation.operator
    operand = operations.temporary(edit, "d", ctype, access.operands[1])
    arguments = _plain_pointer(access), nodes.name(operand.name), *_gnu_tail(access)
    call = nodes.call(_respelled(access, gnu=True, returns_new=True), *arguments)
    if shapes.unused(access):
        shapes.lower(edit, access, [operand, call], None)
    else:
        shapes.lower(
            edit,
            access,
            [operand],
            operations.wrapping(ctype, _INVERSES[sign], call, nodes.name(operand.name)),
        )


def _syncable(access: Access, *kinds: Kind) -> bool:
    """No library has the __sync functions of 128 bits, nor RISC-V's a narrow __sync_lock_test_and_set."""
    widths = (32, 64) if access.kind is Kind.EXCHANGE else (8, 16, 32, 64)
    widest = widest_sync(access.site.block.thread.test.capabilities)
    return (
        shapes.standard(access, *kinds)
        and (bits := shapes.object_of(access).type.bits) in widths
        and bits <= widest
    )


@transform(
    Where.ACCESS, lambda access: _syncable(access, Kind.FETCH), weight=0.5, effect=Effect.BARRIER, gnu=True
)
def sync_fetch(edit: Edit, access: Access) -> None:
    """Use __sync_fetch_and_add and its kin.

    They are seq_cst, the top of the lattice.
    """
    access.become(_respelled(access, gnu=True, ordered=False), _plain_pointer(access), access.operands[1])


@transform(
    Where.ACCESS,
    lambda access: _syncable(access, Kind.EXCHANGE) and Order.ACQUIRE.includes(access.orders[0]),
    weight=0.5,
    gnu=True,
)
def sync_exchange(edit: Edit, access: Access) -> None:
    """Use __sync_lock_test_and_set for a relaxed or an acquire exchange.

    It is an acquire exchange, and no more.
    """
    access.become("__sync_lock_test_and_set", _plain_pointer(access), access.operands[1])


@transform(
    Where.ACCESS,
    lambda access: _syncable(access, Kind.CAS) and shapes.alone(access) and shapes.expected_object(access),
    effect=Effect.BARRIER,
    gnu=True,
)
def sync_cas(edit: Edit, access: Access) -> None:
    """Use __sync_val_compare_and_swap.

    It is a strong seq_cst CAS. As before, only a failure writes the expected value back.
    """
    ctype, holder = shapes.object_of(access).type, shapes.expected_object(access)
    wanted = operations.temporary(edit, "w", ctype, holder)
    arguments = _plain_pointer(access), nodes.name(wanted.name), access.operands[2]
    seen = operations.temporary(edit, "e", ctype, nodes.call("__sync_val_compare_and_swap", *arguments))
    same = nodes.binary("==", nodes.name(seen.name), nodes.name(wanted.name))
    hand_back = nodes.when(nodes.unary("!", clone(same)), nodes.assign(clone(holder), nodes.name(seen.name)))
    shapes.lower(edit, access, [wanted, seen, hand_back], same)


@transform(
    Where.ACCESS,
    lambda access: access.kind is Kind.FENCE and not access.operation.gnu and access.orders,
    weight=0.5,
    effect=Effect.BARRIER,
    gnu=True,
)
def gnu_fence(edit: Edit, access: Access) -> None:
    """Use __atomic_thread_fence or __sync_synchronize.

    The first has the same order, and the second is seq_cst.
    """
    if edit.rng.chance(50):
        access.become("__sync_synchronize")
    else:
        access.become("__atomic_thread_fence", *_gnu_tail(access))
