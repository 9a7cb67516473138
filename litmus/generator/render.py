"""Write a draft as a C test, and work out the final state of its forbidden execution."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from pycparser import c_ast

from litmus.condition import Condition, State, in_state_order
from litmus.generator import lending
from litmus.generator.accesses import write_access
from litmus.generator.body import Body
from litmus.generator.callees import Part, outline
from litmus.generator.draft import LENT, Draft, Step
from litmus.generator.placement import Placement, declared_type
from litmus.syntax.literals import number
from litmus.test import Location, Test
from litmus.tree import declaration, type_node, walk
from litmus.types import INT, VOID, Array, Pointer

#: Steps with their places in the thread. A step and its dead copy share a place, and so their registers.
_Placed = Sequence[tuple[int, Step]]


def render(draft: Draft, name: str) -> tuple[Test, State]:
    """The test's condition only names its variables."""
    memory = Placement(draft)
    bodies = [Body(memory, index, draft.reads_early) for index in range(len(draft.threads))]
    for body, steps in zip(bodies, draft.threads, strict=True):
        lending.begin(draft, body)
        _thread(body, _after_maker(body, list(enumerate(steps))))
        lending.end(draft, body)
    blocks = [body.finish() for body in bodies]
    locations, prelude = memory.finish()
    variables = in_state_order(memory.state)
    threads = tuple(_function(body, block, locations) for body, block in zip(bodies, blocks, strict=True))
    for body, thread in zip(bodies, threads, strict=True):
        for at, part in enumerate(body.callees):
            outer = {node.name: node for node in walk(thread) if type(node) is c_ast.Decl}
            prelude += (outline(part, f"part{body.index}_{at}", outer),)
    test = Test(name, locations, threads, Condition(locations=variables), prelude)
    return test, tuple(memory.state[variable] for variable in variables)


def _function(body: Body, block: c_ast.Compound, locations: Sequence[Location]) -> c_ast.FuncDef:
    parameters = [
        declaration(Pointer(each.type.element if isinstance(each.type, Array) else each.type), each.name)
        for each in locations
        if each.name in body.used
    ]
    name = f"P{body.index}"
    signature = c_ast.FuncDecl(c_ast.ParamList(parameters), type_node(VOID, name))
    return c_ast.FuncDef(c_ast.Decl(name, [], [], [], [], signature, None, None), None, block)


def _after_maker(body: Body, steps: _Placed) -> _Placed:
    """Writes the steps that a cell's maker holds, if the thread has one. Returns the others."""
    for at, step in steps:
        for cell in (cell for cell in step.publishes if cell.maker):
            assert cell.maker
            pointer = Pointer(declared_type(cell))
            body.add(declaration(pointer, cell.name, number(0)))
            with body.nested() as block:
                lending.make(body, cell)
                _sequence(body, steps[:at])
            body.add(block)
            body.callees.append(Part(block, cell.maker, (cell.name, pointer)))
            return steps[at:]
    return steps


def _thread(body: Body, steps: _Placed) -> None:
    at, step = next(((at, step) for at, step in steps if step.dead_copy and step.dead_copy.whole), (0, None))
    if not (step and step.dead_copy):
        return _sequence(body, steps)
    arms = []
    for each in (replace(step, dead_copy=None), step.dead_copy.step):
        with body.nested() as arm:
            _sequence(body, [*steps[:at], (at, each), *steps[at + 1 :]])
        arms.append(arm)
    return _branch(body, "whole", arms, step.dead_copy.first)


def _branch(body: Body, purpose: object, arms: Sequence[c_ast.Node], dead_first: bool) -> None:
    body.add(c_ast.If(body.opaque(purpose, "c", int(not dead_first)), arms[dead_first], arms[not dead_first]))


def _sequence(body: Body, steps: _Placed) -> None:
    if not steps:
        return
    (at, step), rest = steps[0], steps[1:]
    if step.loop:
        count = _extent(steps, step.loop)
        _loop(body, [(at, replace(step, loop=0)), *steps[1:count]])
        return _sequence(body, steps[count:])
    if step.callee:
        count = _extent(steps, step.callee[1])
        with body.nested() as block:
            _sequence(body, [(at, replace(step, callee=None)), *steps[1:count]])
        body.add(block)
        body.callees.append(Part(block, step.callee[0]))
        return _sequence(body, steps[count:])
    for cell in step.publishes:
        lending.publish(body, cell)
    if step.cell.site in LENT and step.cell.lent_late and step.cell.owner != body.index:
        lending.borrow(body, step.cell)
    body.turn_to(at, step.only_if is not False)
    if step.waits:
        with body.nested() as turn:
            _step(body, step)
        body.add(c_ast.DoWhile(_outcome(body, "!="), turn))
    elif step.only_if is not None:
        with body.nested() as arm:
            _step(body, step)
        body.add(c_ast.If(body.opaque(at, "c", int(step.only_if)), arm, None))
    else:
        _step(body, step)
    consumed = body.result("value") if step.consumes else None
    with body.offset_by(consumed[0], folds=True) if consumed else contextlib.nullcontext():
        if step.branches and (body.result("value") or body.result("success")):
            condition = _outcome(body, "==")
            with body.nested() as arm:
                _sequence(body, rest)
            body.add(c_ast.If(condition, arm, None))
        else:
            _sequence(body, rest)
    return None


def _extent(steps: _Placed, count: int) -> int:
    """A guard holds all the rest of its thread, so a loop or a helper cannot end before that does."""
    return len(steps) if any(each.branches for _, each in steps[:count]) else count


def _loop(body: Body, steps: _Placed) -> None:
    """It runs once, but only the test's initial state says so."""
    at, first = steps[0]
    turns, counter = body.local(INT, body.opaque(at, "n", 1)), body.fresh("i")
    outer, body.counter = body.counter, counter if first.counted else body.counter
    with body.nested() as turn, body.offset_by(counter) if first.indexed else contextlib.nullcontext():
        _sequence(body, steps)
    body.counter = outer
    start = c_ast.DeclList([declaration(INT, counter, number(0))])
    test = c_ast.BinaryOp("<", c_ast.ID(counter), c_ast.ID(turns))
    body.add(c_ast.For(start, test, c_ast.UnaryOp("p++", c_ast.ID(counter)), turn))


def _outcome(body: Body, comparison: str) -> c_ast.Node:
    """Compares the result of the step in hand with that of the forbidden execution."""
    register, value = body.result("value") or body.result("success") or ("", 0)
    return c_ast.BinaryOp(comparison, c_ast.ID(register), number(value))


def _step(body: Body, step: Step) -> None:
    supplied = {role: body.supplied(role, step.cell.type, *supply) for role, supply in step.supplies.items()}
    if not step.dead_copy:
        return write_access(body, step, supplied)
    arms = []
    for each in (step, step.dead_copy.step):
        with body.nested() as arm:
            write_access(body, each, supplied)
        arms.append(arm)
    return _branch(body, (body.place, "copy"), arms, step.dead_copy.first)
