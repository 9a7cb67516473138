"""Atomics that are no integers. Each is written before some statements, and checked after them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pycparser import c_ast

from litmus.atomics import Order
from litmus.types import (
    DOUBLE,
    FLOAT,
    LONG_DOUBLE,
    Array,
    CType,
    Pointer,
    has_odd_size,
    integer,
    with_atomic,
)
from litmus.widths import atomic_floats, atomic_widths
from transforms.grow import checks, nodes, places, variables
from transforms.grow.catalogue import Effect, Where, transform
from transforms.grow.edit import Edit
from transforms.grow.nodes import Node

#: A store, an exchange, a CAS and an operator each give the object its next value.
_VALUES = 4
#: The bits of each member, and how many there are.
_SMALL_STRUCTS = ((8, 2), (8, 4), (16, 2), (16, 4), (32, 1), (32, 2))


@dataclass(frozen=True)
class _Values:
    """``parts(n)`` are the scalars of the type's n-th value: those of its ``members``, or else itself."""

    type: CType
    parts: Callable[[int], list[Node]]
    members: tuple[str, ...] = ()
    #: An assignment operator and its operand, which lead from each value to the next.
    step: tuple[str, int] | None = None

    def declare(self, edit: Edit, stem: str, number: int) -> Node:
        parts = self.parts(number)
        return nodes.declare(edit.fresh(stem), self.type, c_ast.InitList(parts) if self.members else parts[0])

    def expect(self, edit: Edit, value: Node, number: int) -> list[Node]:
        held = nodes.declare(edit.fresh("e"), self.type, value)
        found = [c_ast.StructRef(nodes.name(held.name), ".", nodes.name(each)) for each in self.members]
        pairs = zip(found or [nodes.name(held.name)], self.parts(number), strict=True)
        return [held, *(checks.expect(edit, *pair) for pair in pairs)]


def _place(edit: Edit) -> places.Place:
    """Seldom one that slows a stress run down."""
    options: list[places.Place] = [places.location, places.location, places.local]
    if (can := edit.test.capabilities).gnu_builtins:
        slow = [places.file_scope, *[places.heap] * can.heap, *[places.thread_local] * can.thread_locals]
        options = [*slow, *[*options, places.lent] * 4]
    return edit.rng.pick(options)


def _writes(edit: Edit, values: _Values, placed: places.Placed) -> tuple[list[Node], int]:
    """Statements that give the object one value after another, and the number of the last."""
    rng, number = edit.rng, 0
    first = values.declare(edit, "d", number)
    statements = [first, edit.atomic("atomic_store_explicit", None, placed.address(), nodes.name(first.name))]
    if rng.chance(60):
        new = values.declare(edit, "d", number + 1)
        call = edit.atomic("atomic_exchange_explicit", None, placed.address(), nodes.name(new.name))
        statements += [new, *values.expect(edit, call, number)]
        number += 1
    # A CAS compares padding too.
    if rng.chance(60) and values.type != LONG_DOUBLE and not has_odd_size(with_atomic(values.type, True)):
        old, new = values.declare(edit, "e", number), values.declare(edit, "d", number + 1)
        operands = placed.address(), nodes.unary("&", nodes.name(old.name)), nodes.name(new.name)
        call = edit.atomic("atomic_compare_exchange_strong_explicit", None, *operands)
        statements += [old, new, checks.expect(edit, call, nodes.number(1))]
        number += 1
    if rng.chance(40) and values.step:
        operator, operand = values.step
        edit.count_events()
        statements.append(nodes.assign(nodes.unary("*", placed.address()), nodes.number(operand), operator))
        number += 1
    return statements, number


def _exercise(edit: Edit, values: _Values) -> None:
    body, placed = edit.enclose(), _place(edit)(edit, with_atomic(values.type, True))
    before, number = _writes(edit, values, placed)
    load = edit.atomic("atomic_load_explicit", None, placed.address(), orders=[Order.RELAXED])
    edit.insert(nodes.braces(*before, body.node, *values.expect(edit, load, number)), body)


def _floating(edit: Edit, ctype: CType, step: tuple[str, int] | None = None) -> _Values:
    """There is no sum, after which the oracle would allow for fusing the test's own products."""
    start = edit.rng.between(1, 100) + edit.rng.pick((0, 0.25, 0.5))
    return _Values(ctype, lambda number: [nodes.floating(start * 2**number)], step=step)


def _struct(edit: Edit, bits: int, count: int) -> _Values:
    ctype, names = integer(bits, edit.rng.chance(50)), tuple(f"part{index}" for index in range(count))
    table = [[variables.any_value(edit.rng, ctype) for _ in names] for _ in range(_VALUES)]
    struct = variables.new_struct(edit, [nodes.declare(name, ctype) for name in names])
    return _Values(struct, lambda number: [nodes.number(each) for each in table[number]], names)


@transform(Where.LIVE, checks.can_check_after, weight=0.15, effect=Effect.BARRIER, limit=1)
def atomic_pointer(edit: Edit) -> None:
    """Store, exchange, compare and step an added atomic pointer, and check its values.

    No other thread uses it, it stays within an added array, and nothing follows it.
    """
    element = variables.any_type(edit.rng)
    array = places.location(edit, Array(element, _VALUES))

    def parts(number: int) -> list[Node]:
        return [nodes.binary("+", array.address(), nodes.number(number))]

    _exercise(edit, _Values(Pointer(element), parts, step=("+=", 1)))


@transform(Where.LIVE, checks.can_check_after, weight=0.15, effect=Effect.BARRIER, limit=1)
def atomic_struct(edit: Edit) -> None:
    """Store, exchange and compare an added atomic struct of 2 to 8 bytes, and check its members.

    No other thread uses it, and it has no padding that could fail the CAS.
    """
    widths = atomic_widths(edit.test.capabilities)
    shapes = [each for each in _SMALL_STRUCTS if math.prod(each) in widths]
    _exercise(edit, _struct(edit, *edit.rng.pick(shapes)))


@transform(
    Where.LIVE,
    checks.can_check_after,
    weight=0.025,
    effect=Effect.BARRIER,
    limit=1,
    suits=lambda can: can.floats,
)
def atomic_float(edit: Edit) -> None:
    """Store, exchange and compare an added atomic float or double, and check its values.

    No other thread uses it, and every value is exact.
    """
    _exercise(edit, _floating(edit, edit.rng.pick(atomic_floats(edit.test.capabilities)[:2])))


@transform(
    Where.LIVE,
    checks.can_check_after,
    weight=0.04,
    effect=Effect.BARRIER,
    limit=1,
    suits=lambda can: can.any_size,
)
def atomic_library(edit: Edit) -> None:
    """Check an atomic that may need libatomic: a new struct of 3 to 32 bytes, or a float that is doubled.

    No other thread uses it, every value is exact, and one that may have padding gets no CAS.
    """
    if edit.rng.chance(35) and edit.test.capabilities.floats:
        _exercise(edit, _floating(edit, edit.rng.pick((FLOAT, DOUBLE, LONG_DOUBLE)), step=("*=", 2)))
    else:
        _exercise(edit, _struct(edit, *edit.rng.pick(((8, 3), (16, 3), (32, 3), (64, 2), (64, 3), (64, 4)))))
