"""Passes over initial values, which can do the work of code that only prepares a location."""

from collections.abc import Iterator
from dataclasses import replace

from pycparser import c_ast

from litmus.atomics import FETCH_OPERATORS, Kind
from litmus.syntax.literals import number
from litmus.test import Location, Test
from litmus.typed import Atomic
from litmus.types import Float, Int
from transforms.shrink.edit import Edit, swap
from transforms.shrink.parts import all_nodes, calls, inner
from transforms.shrink.values import contents, expression, holding


def lower_values(test: Test) -> Iterator[Edit]:
    for location in test.locations:
        for lower in range(3 if any(location.values) else 0):
            held = {path: lower for path, value in contents(location).items() if not isinstance(value, str)}
            yield Edit(locations={location.name: holding(location.name, location.type, held)})


def forward_values(test: Test) -> Iterator[Edit]:
    """A load gives way to the initial value. Other passes try only 0 and 1."""
    for call, _, _, value in _accesses(test):
        if call.kind is Kind.LOAD:
            yield swap(call.node, number(value))


def forward_operands(test: Test) -> Iterator[Edit]:
    """A plain read of a location gives way to the initial value. Other passes try only 0 and 1."""
    named = {
        each.name: each
        for each in test.locations
        if isinstance(each.type, Int | Float) and not each.type.atomic
    }
    for node in all_nodes(test):
        match node:
            case c_ast.UnaryOp(op="*", expr=c_ast.ID(name=name)) if name in named:
                if not isinstance(value := contents(named[name]).get("", 0), str):
                    yield swap(node, expression(value, named[name].type))


def absorb_writes(test: Test) -> Iterator[Edit]:
    """A location starts with what a statement would have made of it."""
    types, whole = test.typed.types, {each for thread in test.threads for each in inner(thread.body)}
    for call, location, ctype, value in _accesses(test):
        operator, written = call.operation.operator, call.operands[-1]
        if operator in FETCH_OPERATORS.values():
            written = c_ast.BinaryOp(operator, number(value), written)
        elif call.kind not in (Kind.STORE, Kind.INIT, Kind.EXCHANGE):
            continue
        if call.node in whole and (new := types.constant(written)) is not None:
            yield Edit({call.node: ()}, {location.name: replace(location, values=(ctype.convert(new),))})


def _accesses(test: Test) -> Iterator[tuple[Atomic, Location, Int, int]]:
    """The calls on a location that is one integer, each with its type and initial value."""
    named = {location.name: location for location in test.locations}
    for call in calls(test):
        if call.operands and isinstance(call.operands[0], c_ast.ID) and not call.operation.by_pointer:
            match named.get(call.operands[0].name):
                case Location(type=Int() as ctype, values=(int(value),)) as location:
                    yield call, location, ctype, value
