"""Write how threads come by a cell that has no name or parameter of its own."""

from pycparser import c_ast

from litmus.atomics import Order
from litmus.generator.body import Body
from litmus.generator.draft import LENT, Cell, Draft, Site, Style
from litmus.generator.placement import declared_type
from litmus.syntax.literals import number
from litmus.tree import call, declaration
from litmus.types import INT, Pointer, with_atomic


def _cells(draft: Draft, body: Body) -> list[Cell]:
    return list(dict.fromkeys(step.cell for step in draft.threads[body.index] if step.cell in draft.cells))


def _atomic(function: str, address: c_ast.Node, *rest: c_ast.Node, order: Order) -> c_ast.Node:
    return call(f"atomic_{function}_explicit", address, *rest, c_ast.ID(order.c_name))


def _box(body: Body, cell: Cell) -> c_ast.Node:
    """The location through which the cell's address is published."""
    return body.address(body.memory.add(cell, "p", Pointer(declared_type(cell), atomic=True), 0))


def begin(draft: Draft, body: Body) -> None:
    """Each such cell is reached through a local pointer of its name."""
    cells = _cells(draft, body)
    for cell in (cell for cell in cells if cell.site is Site.ELEMENT):
        element = c_ast.ArrayRef(body.address(body.memory.array_of(cell)), body.opaque(cell, "n", 1))
        body.add(declaration(Pointer(declared_type(cell)), cell.name, c_ast.UnaryOp("&", element)))
    lent = [cell for cell in cells if cell.site in LENT]
    for cell in (cell for cell in lent if cell.owner == body.index and not cell.maker):
        make(body, cell)
        if not cell.lent_late:
            publish(body, cell)
    for cell in (cell for cell in lent if cell.owner != body.index):
        body.add(declaration(Pointer(declared_type(cell)), cell.name, number(0)))
        if not cell.lent_late:
            borrow(body, cell)


def make(body: Body, cell: Cell) -> None:
    ctype, own = declared_type(cell), f"own_{cell.name}"
    address = c_ast.UnaryOp("&", c_ast.ID(own))
    if cell.site is Site.HEAP:
        address = call("malloc", number(ctype.size))
    elif cell.site is Site.LOCAL:
        body.add(declaration(ctype, own))
    else:
        body.memory.define(cell, own, ["_Thread_local"])
    body.add(declaration(Pointer(ctype), cell.name, address))
    value = body.wrapped(cell, number(cell.initial))
    if cell.style is Style.ATOMIC:
        body.add(call("atomic_init", c_ast.ID(cell.name), value))
    else:
        body.add(c_ast.Assignment("=", body.lvalue(cell), value))


def publish(body: Body, cell: Cell) -> None:
    """One that is lent late is ordered only by what the test is about."""
    order = Order.RELAXED if cell.lent_late else Order.RELEASE
    body.add(_atomic("store", _box(body, cell), c_ast.ID(cell.name), order=order))


def borrow(body: Body, cell: Cell) -> None:
    load = _atomic("load", _box(body, cell), order=Order.RELAXED if cell.lent_late else Order.ACQUIRE)
    turn = c_ast.Compound([c_ast.Assignment("=", c_ast.ID(cell.name), load)])
    body.add(c_ast.While(c_ast.UnaryOp("!", c_ast.ID(cell.name)), turn))


def end(draft: Draft, body: Body) -> None:
    """An owner waits for the others, if the cell would not outlive it or has a final value to record."""
    cells = [cell for cell in _cells(draft, body) if cell.site in LENT]
    counters = {
        cell: body.memory.add(cell, "u", with_atomic(INT, True), 0)
        for cell in cells
        if cell.recorded or cell.site is not Site.HEAP
    }
    for cell, counter in counters.items():
        if cell.owner != body.index:
            body.add(_atomic("fetch_add", body.address(counter), number(1), order=Order.RELEASE))
    for at, cell in enumerate(cell for cell in counters if cell.owner == body.index):
        others = sum(any(step.cell is cell for step in thread) for thread in draft.threads) - 1
        done = _atomic("load", body.address(counters[cell]), order=Order.ACQUIRE)
        body.add(c_ast.While(c_ast.BinaryOp("!=", done, number(others)), c_ast.Compound([])))
        if cell.recorded:
            body.turn_to(-1 - at, True)
            value = body.lvalue(cell)
            if cell.style is Style.ATOMIC:
                value = _atomic("load", body.address(cell), order=Order.RELAXED)
            body.keep("value", cell.type, body.unwrapped(cell, value), cell.final)
