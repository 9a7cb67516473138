"""Write one step as C: its call or operator, and what becomes of its results."""

import operator
from collections.abc import Mapping
from dataclasses import replace

from pycparser import c_ast

from litmus.atomics import OPERATIONS, Kind, Order
from litmus.generator.body import Body
from litmus.generator.draft import OPERATOR, Step
from litmus.generator.placement import held_type
from litmus.generator.spelling import function_of, orders_of, result_of
from litmus.syntax.literals import number
from litmus.tree import call
from litmus.types import INT

_PROBES = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "&": operator.and_}


def write_access(body: Body, step: Step, supplied: Mapping[str, str]) -> None:
    """``supplied`` names the locals that hold its ``operand`` or ``expected`` value, if any do."""
    operand = c_ast.ID(supplied["operand"]) if "operand" in supplied else number(step.operand)
    if body.counter and step.kind is Kind.STORE:
        operand = c_ast.BinaryOp("+", operand, c_ast.ID(body.counter))
    operand = body.wrapped(step.cell, operand) if step.writes or step.fails else operand
    if step.copies:
        load = Step(Kind.LOAD, Order.RELAXED, step.cell)
        operand = c_ast.ID(body.local(held_type(step.cell), _apply(body, load)))
    if function_of(step) == OPERATOR:
        target = body.lvalue(step.cell)
        result = c_ast.Assignment(f"{step.operator}=", target, operand) if step.writes else target
        if step.increments and step.operator in ("+", "-") and step.operand == 1:
            result = c_ast.UnaryOp(("p" if step.read & 1 else "") + 2 * step.operator, target)
    elif step.kind is Kind.CAS:
        expected = c_ast.ID(supplied["expected"]) if "expected" in supplied else number(step.expected)
        return _compare_exchange(body, step, body.wrapped(step.cell, expected), operand)
    elif OPERATIONS[function_of(step)].by_pointer:
        given = [body.address(step.operand_in)] if step.operand_in else []
        given = given or ([_address(body.local(step.cell.type, operand))] if step.writes else [])
        taken = [body.local(step.cell.type, number(0))] if step.reads else []
        body.add(_apply(body, step, *given, *map(_address, taken)))
        return _keep_value(body, step, c_ast.ID(taken[0])) if taken and step.keeps_value else None
    else:
        result = _apply(body, step, *([operand] if OPERATIONS[function_of(step)].operands == 2 else []))
    return _keep_value(body, step, result) if step.reads and step.keeps_value else body.add(result)


def _address(name: str) -> c_ast.Node:
    return c_ast.UnaryOp("&", c_ast.ID(name))


def _apply(body: Body, step: Step, *operands: c_ast.Node) -> c_ast.Node:
    function = function_of(step)
    form = OPERATIONS[function]
    arguments = [] if step.kind is Kind.FENCE else [body.address(step.cell), *operands]
    if form.weak_argument:
        arguments.append(number(int(step.weak)))
    if form.orders:
        arguments += [_order(body, step, order, form.gnu) for order in orders_of(step)]
    return call(function, *arguments)


def _order(body: Body, step: Step, order: Order, gnu: bool) -> c_ast.Node:
    if step.late_orders:
        return c_ast.ID(body.local(INT, body.opaque(body.place, "o", int(order))))
    return c_ast.ID(order.gnu_name if gnu else order.c_name)


def _compare_exchange(body: Body, step: Step, expected: c_ast.Node, desired: c_ast.Node) -> None:
    form, ctype, local = OPERATIONS[function_of(step)], held_type(step.cell), None
    if step.operand_in:
        expected = body.address(step.operand_in)
    elif step.expected_in_memory:
        expected = body.address(shared := body.scalar(body.place, "e", ctype, step.expected))
        if step.keeps_value:
            body.memory.record(shared, step.read)
    elif not form.expected_by_value:
        expected = _address(local := body.local(ctype, expected))
    made = _apply(body, step, expected, _address(body.local(ctype, desired)) if form.by_pointer else desired)
    if step.retries:
        body.add(c_ast.While(c_ast.UnaryOp("!", made), c_ast.Compound([])))
    elif form.returns_old and step.keeps_value:
        _keep_value(body, step, made)
    elif step.keeps_success and not form.returns_old:
        body.keep("success", INT, made, int(not step.fails))
    else:
        body.add(made)
    if local and step.keeps_value:
        _keep_value(body, step, c_ast.ID(local))


def _keep_value(body: Body, step: Step, result: c_ast.Node) -> None:
    value, own, result = result_of(step), step.cell.type, body.unwrapped(step.cell, result)
    if step.probe:
        symbol, constant = step.probe
        result = c_ast.BinaryOp(symbol, result, number(constant))
        if symbol == "&":
            result = c_ast.BinaryOp("!=", result, number(0))
        body.keep("value", INT, result, int(bool(_PROBES[symbol](value, constant))))
    else:
        ctype = step.result_type or (INT if own.is_bool else replace(own, atomic=False))
        body.keep("value", ctype, result, ctype.convert(value), step.late_use)
